// What the tests of dynamic hulls share.
#pragma once

#include "support/shallow.h"

static constexpr double DEGREE = TAU / 360;

// `size` is the length, the beam and the height.
static inline RnHull make_box_hull(double x, double y, double keel, const double size[3],
                                   double density) {
    return (RnHull){.center = {x, y},
                    .keel = keel,
                    .length = size[0],
                    .beam = size[1],
                    .height = size[2],
                    .drag = NAN,
                    .dynamics.density = density,
                    .shape = RN_HULL_BOX};
}

// The basin with a level of 0.
static inline RnShallowDef make_pool_def(double depth, const RnHull *hulls, int count) {
    RnShallowDef def = make_basin_def(0);
    def.bed.constant = -depth;
    def.hulls = (RnHulls){hulls, count};
    return def;
}

static inline void make_periodic(RnShallowDef *def) {
    for (int side = 0; side < 4; side++)
        def->boundary[side].type = RN_BOUNDARY_PERIODIC;
}

static inline RnHull get_hull(RnSim *sim, int index) {
    RnHull hull;
    assert_int_equal(rn_shallow_get_hull(sim, index, &hull), RN_OK);
    return hull;
}

static inline double get_hull_speed(const RnHull *hull) {
    return hypot(hypot(hull->velocity[0], hull->velocity[1]), hull->vertical_velocity);
}

// The angle between the hull's own vertical and the domain's.
static inline double get_tilt(const RnHull *hull) {
    return acos(cos(hull->pitch) * cos(hull->roll));
}
