// Hydraulic structures of the shallow-water model: levees and culverts. docs/flood-structures.md
// gives their equations.
#ifndef RUNNEL_STRUCTURES_H
#define RUNNEL_STRUCTURES_H

#include "runnel/values.h"

// A wall without thickness along a polyline, which overtops as a broad-crested weir.
typedef struct RnLevee {
    RnPoints points;
    RnPointValues crest_elevation; // m; linear between the points
    // m^0.5/s: C in the free discharge per metre, C H^1.5. 0 selects (2/3)^1.5 sqrt(g), or 1.705.
    double weir_coefficient;
} RnLevee;

typedef struct RnLevees {
    const RnLevee *items;
    int count;
} RnLevees;

// The shape of both ends of a culvert, which selects its constants from FHWA HDS-5.
typedef enum RnCulvertEntrance {
    RN_ENTRANCE_HEADWALL,   // a square edge in a headwall
    RN_ENTRANCE_FLARED,     // a pipe's bevelled ring, or a box's wingwalls at 30 to 75 degrees
    RN_ENTRANCE_PROJECTING, // a thin pipe that projects from the fill, or a box's straight sides
} RnCulvertEntrance;

// A pipe or a box between two points. Its discharge is positive from `inlet` to `outlet`.
typedef struct RnCulvert {
    const char *name; // NULL selects "culvert_INDEX"
    double inlet[2], outlet[2];
    double diameter;      // m, of a pipe; 0 for a box
    double width, height; // m, of a box; 0 for a pipe

    // m: elevations of the barrel's floor. Without its flag, an end's invert is the ground there.
    double inlet_invert, outlet_invert;
    bool has_inlet_invert, has_outlet_invert;

    bool flap_gate;   // stops flow from `outlet` to `inlet`
    int barrel_count; // 0 selects 1
    RnCulvertEntrance entrance;
    double entrance_loss; // in velocity heads; 0 selects the value for `entrance`
    double manning;       // s/m^(1/3); 0 selects 0.013, for concrete
    double length;        // m; 0 selects the distance between the ends
} RnCulvert;

typedef struct RnCulverts {
    const RnCulvert *items;
    int count;
} RnCulverts;

#endif
