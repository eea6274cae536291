#include "bodies/dynamics_keys.h"

const char *const rn_lock_names[] = {"x",          "y",          "z",    "rotation_x",
                                     "rotation_y", "rotation_z", nullptr};

static const RnKey spring_keys[] = {
    {{"stiffness", .fallback = "0", RN_NOT_NEGATIVE}, .offset = offsetof(RnSpring, stiffness)},
    {{"damping", .fallback = "0", RN_NOT_NEGATIVE}, .offset = offsetof(RnSpring, damping)},
};

const RnKeys rn_spring_keys = {spring_keys, RN_COUNT(spring_keys)};
