// The boundaries that act on a list of faces instead of through ghost cells: boundary lines, the
// NODATA edge, and the sides of types normal_depth and rating_curve.
#pragma once

#include "models/shallow/boundary_faces_kernels.h"
#include "models/shallow/record_table.h"
#include "runnel/values.h"

// The layout of BOUNDARY_FACE_WORDS.
typedef struct RnBoundaryFace {
    int32_t i, j, side, meter, listed_sides;
    float length, cell_length, normal[2], slope;
} RnBoundaryFace;

// What only the host needs of a face.
typedef struct RnBoundaryFaceInfo {
    float bed;
    uint8_t planned_sides; // `listed_sides` before any edit of the solid mask
    bool is_blocked;       // by a solid thinner than a cell
} RnBoundaryFaceInfo;

// The layout of TASK_WORDS.
typedef struct RnBoundaryTask {
    int32_t condition, first_face, end_face, lowest_face;
    float length;
    int32_t first_row, row_count;
} RnBoundaryTask;

typedef struct RnListedBoundary {
    RnBoundary condition; // with its own copies of the tables
    int gauge;
    int first_face, end_face, first_task, end_task;
    bool has_slope; // at some face
} RnListedBoundary;

typedef struct RnListedBoundaries {
    RnRecordTable boundaries;        // of RnListedBoundary; none is a wall or lacks faces
    RnRecordTable faces, face_infos; // in the order of the boundaries
    RnRecordTable task_words;        // the tasks, and then the rating curves
    uint8_t *replaced_lines;         // one bit for each line of each side; or null
    double inflow_speed;             // m/s: bounds the signal speed that an inflow brings
} RnListedBoundaries;

static inline RnListedBoundary *rn_get_listed_boundary(const RnListedBoundaries *lists, int index) {
    return (RnListedBoundary *)lists->boundaries.records + index;
}

static inline RnBoundaryFace *rn_get_boundary_face(const RnListedBoundaries *lists, int index) {
    return (RnBoundaryFace *)lists->faces.records + index;
}

static inline RnBoundaryFaceInfo *rn_get_boundary_face_info(const RnListedBoundaries *lists,
                                                            int index) {
    return (RnBoundaryFaceInfo *)lists->face_infos.records + index;
}

static inline RnBoundaryTask *rn_get_boundary_task(const RnListedBoundaries *lists, int index) {
    return (RnBoundaryTask *)lists->task_words.records + index;
}

static inline bool rn_is_listed_type(RnBoundaryType type) {
    return type == RN_BOUNDARY_NORMAL_DEPTH || type == RN_BOUNDARY_RATING_CURVE;
}

// boundary_planning.c. Also adds the gauges of all boundaries.
[[nodiscard]] RnStatus rn_plan_listed_boundaries(RnShallow *shallow);
// Rejects a boundary that cannot act, once the geometry is built.
[[nodiscard]] RnStatus rn_validate_listed_boundaries(RnShallow *shallow);
void rn_release_listed_boundaries(RnShallow *shallow); // the tables that are not uploaded

// listed_boundaries.c. The first four change only the host's tables.
void rn_find_blocked_boundary_faces(
    RnShallow *shallow); // before the sides block faces of their own
void rn_update_listed_boundaries(RnShallow *shallow);
void rn_set_boundary_beds(RnShallow *shallow, const void *bed); // [ny, nx] floats; may be unaligned
void rn_shift_boundary_beds(RnShallow *shallow, double shift);  // after a change of the datum
void rn_apply_listed_boundaries(RnShallow *shallow, double dt);
void rn_restore_boundary_velocities(RnShallow *shallow);
