// Levees and culverts on the host.
#pragma once

#include "core/context.h"
#include "models/shallow/record_table.h"
#include "models/shallow/structure_kernels.h"
#include "runnel/structures.h"

typedef struct RnStructures {
    RnRecordTable levee_faces, culverts, footprint_cells;
    int first_culvert_meter;
    double datum; // m: of the elevations in the tables
} RnStructures;

// The record of FOOTPRINT_WORDS.
typedef struct RnFootprintCell {
    int32_t i, j;
    float fraction;
    int32_t is_first, next;
    float transfer;
} RnFootprintCell;

// levees.c
StructureTerrain rn_get_structure_terrain(const RnShallow *shallow);
[[nodiscard]] RnStatus rn_plan_levees(RnShallow *shallow);
// Whether the face is blocked or has a levee.
bool rn_is_face_obstructed(const RnShallow *shallow, int axis, int i, int j);
// Gives the low face along `axis` of cell (i, j), and its crest as a stored elevation.
typedef void RnCrestVisitor(void *user, int axis, int i, int j, double elevation);
void rn_visit_levee_crests(const RnShallow *shallow, RnCrestVisitor *visit, void *user);
void rn_mark_levee_faces(RnShallow *shallow);              // as pinned, and as barriers to sampling
void rn_limit_levee_fluxes(RnShallow *shallow, double dt); // after the first pass of a step
void rn_limit_levee_velocities(RnShallow *shallow, double dt); // after the last

// culverts.c. Culverts are planned after the levees.
[[nodiscard]] RnStatus rn_plan_culverts(RnShallow *shallow);
void rn_pin_culverts(RnShallow *shallow);
void rn_transfer_through_culverts(RnShallow *shallow, double dt); // once the fluxes are final

// footprints.c. A footprint is the set of cells with which one end of a culvert exchanges water.
// `point` must be in an open cell.
void rn_locate_culvert_end(const RnShallow *shallow, const double point[2], int cell[2]);
// Appends to `footprint_cells`, starting with `cell`. `span` is the width of all barrels.
[[nodiscard]] RnStatus rn_append_footprint(RnShallow *shallow, const int cell[2],
                                           const int other_end[2], double span, double height);
[[nodiscard]] RnStatus rn_link_shared_footprint_cells(RnShallow *shallow);
