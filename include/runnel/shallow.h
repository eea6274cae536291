// The shallow-water model: depth-averaged flow over an arbitrary bed, with wetting and drying.
//
// x and y are horizontal. docs/scene-keys.md lists the defaults and ranges.
#ifndef RUNNEL_SHALLOW_H
#define RUNNEL_SHALLOW_H

#include "runnel/bodies.h"
#include "runnel/boundaries.h"
#include "runnel/hydrology.h"
#include "runnel/sim.h"
#include "runnel/structures.h"
#include "runnel/values.h"

enum { RN_MAX_SUBGRID_RATIO = 128 }; // pixels of a fine bed along one side of a cell
enum { RN_MAX_SHALLOW_CELLS = 16384, RN_MAX_SOURCES = 32, RN_MAX_HULLS = 1024 };
enum { RN_MAX_DEBRIS_GROUPS = 1024, RN_MAX_DEBRIS = 1 << 24 };

// Procedural terrain, added to the bed.
typedef struct RnTerrain {
    double slope[2];                   // gradient of a plane through the origin
    double hills, hill_size;           // m: amplitude and wavelength of the largest noise octave
    double valley_depth, valley_width; // m: a valley along x
    double meander;                    // m: lateral amplitude of the valley's centreline
} RnTerrain;

// A region with its own initial water level, such as a reservoir.
typedef struct RnPatch {
    RnShape shape;
    double level;
} RnPatch;

// A volume source or, with a negative discharge, a sink that is limited by the available water.
typedef struct RnSource {
    double center[2], radius;
    RnTable discharge; // m3/s
} RnSource;

typedef enum RnHullShape {
    RN_HULL_HALF_ELLIPSOID, // the lower half, with a flat deck
    RN_HULL_BOX
} RnHullShape;

// A ship, a vehicle or a container. Unless `dynamics` gives it a density or a mass, it stays
// upright, and keeps its velocity and `turn_rate` until it is set again.
typedef struct RnHull {
    double center[2];
    double keel;                 // m: elevation of the lowest point, if it is upright
    double length, beam, height; // m; the height is from keel to deck
    double heading;              // rad, anticlockwise from +x
    double velocity[2];          // m/s
    double turn_rate;            // rad/s
    // 1/s: relaxation rate of the displaced water towards the hull's velocity. NaN selects
    // sqrt(g / length) times 0.42 or, for a dynamic hull, whose lowest rate this is, times 0.1.
    double drag;

    RnDynamics dynamics;
    const char *name; // NULL gives one such as "hull_0"
    RnHullShape shape;
    double vertical_velocity; // m/s

    // The remaining members must be 0 unless the hull is dynamic. Its velocities are those of its
    // center of mass. It is rolled about its length (port side up), pitched about its beam (bow
    // down) and turned by `heading`, in that order, about the point at half its height.
    double pitch, roll;      // rad
    double spin[3];          // rad/s, about the domain's axes; `turn_rate` adds to the last
    double drag_coefficient; // on the submerged frontal area; 0: 1 for a box, and otherwise 0.4
    double thrust, rudder;   // as in RnHelm
} RnHull;

// Small floating objects, which drift with the water and do not act on it.
typedef struct RnDebrisGroup {
    RnShape shape; // in whose open cells they start, at random
    int count;
    double draft;         // m: they are aground in water that is no deeper
    double response_time; // s, in which their velocity relaxes to the water's
    double release_time;  // s, until which they do not move
    double wind_drift[2]; // m/s, added to the water's velocity
    double diffusivity;   // m2/s, of a random walk
} RnDebrisGroup;

// The third column of the field "debris".
typedef enum RnDebrisStatus {
    RN_DEBRIS_UNRELEASED,
    RN_DEBRIS_AFLOAT,
    RN_DEBRIS_AGROUND,
    RN_DEBRIS_EXITED // through an open boundary, where it stays
} RnDebrisStatus;

typedef struct RnDebrisGroups {
    const RnDebrisGroup *items;
    int count;
} RnDebrisGroups;

typedef struct RnPatches {
    const RnPatch *items;
    int count;
} RnPatches;

typedef struct RnSources {
    const RnSource *items;
    int count;
} RnSources;

typedef struct RnHulls {
    const RnHull *items;
    int count;
} RnHulls;

typedef struct RnFoamDef {
    bool on;
    double decay; // 1/s
} RnFoamDef;

typedef struct RnMaterialDef {
    bool on;
    double decay; // 1/s
    double limit; // m: bound on each displacement component; 0: a third of the longer side
} RnMaterialDef;

typedef struct RnShallowDef {
    int cells[2];
    double size[2], origin[2]; // m
    RnBoundary boundary[4];    // indexed by RnSide
    uint64_t seed;
    double step;    // s; 0 selects adaptive time steps
    double courant; // target Courant number of adaptive steps
    RnAdvection advection;
    double gravity, density; // m/s2, kg/m3

    RnFieldValue bed; // m, [ny, nx]
    RnTerrain terrain;
    RnShapes solids;
    RnFieldValue initial_level, initial_depth; // m; at most one; neither gives a dry start
    RnFieldValue initial_u, initial_v;
    RnPatches patches;

    double minimum_depth; // m: the dry threshold; 0: 1e-6 of the smaller spacing
    double manning;       // s/m^(1/3)
    double damping;       // 1/s
    double speed_cap;     // m/s on each component; 0: none
    RnTable rain;         // mm/h
    RnSources sources;
    RnHulls hulls;

    // Each of these is optional, and adds a field when it is given.
    RnFieldValue pressure; // m2/s2: surface pressure / density, constant until it is written
    double arrival_depth;  // m
    RnFoamDef foam;
    RnMaterialDef material;

    double pointer_strength; // 1/s: velocity added per metre of travel; NaN: from the radius
    double pointer_radius;   // m; 0: a tenth of the domain's shorter side

    // [ny, nx], nonzero where the bed has no data; or NULL. Such cells are solid and receive no
    // rain. Where they line a side, its boundary condition applies at the first cells with data. A
    // scene derives this mask from `bed`.
    const float *nodata;
    RnBoundaryType nodata_boundary; // between data and NODATA: RN_BOUNDARY_WALL or RN_BOUNDARY_OPEN

    bool subgrid; // keeps `fine_bed` in subgrid tables; otherwise each cell has its mean
    // The terrain at a finer resolution than the grid, which replaces `bed` and `nodata`. A scene
    // sets it from a raster. A `bed` of shape [k ny, m nx] has the same effect.
    RnElevationGrid fine_bed;

    // Arrays [ny, nx] that replace `manning` and `rain` if their `values` are set. Their `constant`
    // is ignored.
    RnFieldValue manning_field, rain_field;
    RnFrictionZones friction_zones;
    RnRainSeries rain_series; // replaces `rain` if it has frames
    RnInfiltrationDef infiltration;
    // m: flood maps leave out water that is no deeper than this. 0 selects 0.01 m, or 1% of the
    // smaller spacing if that is less.
    double flood_depth;

    RnLevees levees;
    RnCulverts culverts;

    RnBoundaryLines boundary_lines;
    RnCrossSections cross_sections;

    RnDebrisGroups debris;
} RnShallowDef;

// Returns the default definition. The caller must set `cells` and `size`.
RN_API RnShallowDef rn_shallow_defaults(void);

RN_API RN_NODISCARD RnStatus rn_shallow_create(RnContext *context, const RnShallowDef *def,
                                               RnSim **sim);

// Restarts from time 0 in the same storage. The definition must have the same grid and the same
// optional fields.
RN_API RN_NODISCARD RnStatus rn_shallow_reset(RnSim *sim, const RnShallowDef *def);

// A new hull has the last index. Removing one lowers the indices of those after it.
RN_API RN_NODISCARD RnStatus rn_shallow_add_hull(RnSim *sim, const RnHull *hull);
RN_API RN_NODISCARD RnStatus rn_shallow_remove_hull(RnSim *sim, int index);

// The first moves, resizes or otherwise changes a hull, except for its name. The second blocks if
// the hull is dynamic. rn_loads returns the forces on the hulls.
RN_API RN_NODISCARD RnStatus rn_shallow_set_hull(RnSim *sim, int index, const RnHull *hull);
RN_API RN_NODISCARD RnStatus rn_shallow_get_hull(const RnSim *sim, int index, RnHull *hull);

typedef struct RnHelm {
    double draft;  // m, at most the hull's height: the equilibrium draft, which sets the mass
    double thrust; // m/s2 along the heading
    double rudder; // rad/s2, anticlockwise
} RnHelm;

// Sets the `thrust` and the `rudder` of a dynamic hull. It does not block.
RN_API RN_NODISCARD RnStatus rn_shallow_steer_hull(RnSim *sim, int index, double thrust,
                                                   double rudder);

// Integrates a hull that is not dynamic as a floating boat over the next `duration`, at most 0.25
// s. The keel relaxes to the water level minus the draft. Surge, sway and yaw follow from `load`
// and `helm`, with grounding and contact with solids and boundaries. `load` comes from rn_loads or,
// on a GPU, from a request that is one or two frames old.
RN_API RN_NODISCARD RnStatus rn_shallow_float_hull(RnSim *sim, int index, const RnLoad *load,
                                                   const RnHelm *helm, double duration);

#endif
