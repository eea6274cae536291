#include "bodies/dirty_region.h"

bool rn_is_box_empty(Box3 box) {
    return box.first[0] >= box.end[0] || box.first[1] >= box.end[1] || box.first[2] >= box.end[2];
}

Box3 rn_intersect_boxes(Box3 a, Box3 b) {
    for (int axis = 0; axis < 3; axis++) {
        a.first[axis] = rn_max_int(a.first[axis], b.first[axis]);
        a.end[axis] = rn_min_int(a.end[axis], b.end[axis]);
    }
    return a;
}

Box3 rn_merge_boxes(Box3 a, Box3 b) {
    if (rn_is_box_empty(a))
        return b;
    for (int axis = 0; axis < 3 && !rn_is_box_empty(b); axis++) {
        a.first[axis] = rn_min_int(a.first[axis], b.first[axis]);
        a.end[axis] = rn_max_int(a.end[axis], b.end[axis]);
    }
    return a;
}

void rn_add_dirty_box(RnDirtyRegion *region, Box3 box) {
    if (rn_is_box_empty(box))
        return;
    if (region->count == RN_MAX_DIRTY_BOXES)
        box = rn_merge_boxes(region->boxes[--region->count], box);
    region->boxes[region->count++] = box;
}
