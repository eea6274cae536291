// Face lists: the tables of faces along lines, whose kernels run between the passes of a step.
// The size of a table does not depend on the solid mask, so an edit of the mask allocates nothing.
#pragma once

#include "device/storage.h"
#include "models/shallow/face_list_kernels.h"
#include "models/shallow/record_table.h"
#include "runnel/values.h"

typedef struct RnFaceLists {
    RnStorage storage; // of the tables and the meters: separate, so that a reset may resize them
    RnRecordTable section_faces;
    int first_section_meter;
} RnFaceLists;

static inline RnExtent rn_get_list_extent(int record_count) {
    return (RnExtent){.x = rn_ceil_div(record_count, RECORDS_PER_WORKGROUP),
                      .shared_words =
                          RECORDS_PER_WORKGROUP, // unused, but the cost for CPU scheduling
                      .workgroup_size = RECORDS_PER_WORKGROUP};
}

// face_lists.c
[[nodiscard]] RnStatus rn_plan_face_lists(RnShallow *shallow); // builds the tables on the host
void rn_update_face_lists(RnShallow *shallow);                 // whenever the geometry is rebuilt
[[nodiscard]] RnStatus rn_allocate_face_lists(RnShallow *shallow);
void rn_upload_face_lists(RnShallow *shallow);
void rn_release_face_lists(RnShallow *shallow);
void rn_apply_face_lists(RnShallow *shallow, double dt);

// Rejects the `points` of item `index` of a list unless they span some length.
[[nodiscard]] RnStatus rn_check_polyline(const RnShallow *shallow, const char *list_key, int index,
                                         RnPoints line);

// cross_sections.c
[[nodiscard]] RnStatus rn_plan_cross_sections(RnShallow *shallow);
void rn_measure_cross_sections(RnShallow *shallow);
