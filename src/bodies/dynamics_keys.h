// The scene keys of RnDynamics, for the tables of the models' bodies.
#pragma once

#include "core/keys.h"
#include "runnel/bodies.h"

extern const char *const rn_lock_names[]; // by the bit of RnDynamics.locked_axes
extern const RnKeys rn_spring_keys;

#define RN_DYNAMICS_MEMBER(type, member) .offset = offsetof(type, dynamics.member)
#define RN_DYNAMICS_FLAG(type, member) .presence_flag = (1 + offsetof(type, dynamics.member))

// `type_name` is a struct with the member `dynamics`.
// clang-format off
#define RN_COMMON_DYNAMICS_KEYS(type_name, mass_unit, dimensions)                                  \
    {{"density", RN_POSITIVE, .unit = "kg/m3", .help = "Makes the body dynamic."},                 \
     RN_DYNAMICS_MEMBER(type_name, density)},                                                      \
    {{"mass", RN_POSITIVE, .unit = (mass_unit),                                                    \
      .help = "Makes the body dynamic. Default: the density times the volume."},                   \
     RN_DYNAMICS_MEMBER(type_name, mass)},                                                         \
    {{"center_of_mass", .count = (dimensions), RN_ANY, .unit = "m",                                \
      .help = "In the domain's coordinates. Default: the shape's centroid."},                      \
     RN_DYNAMICS_MEMBER(type_name, center_of_mass),                                                \
     RN_DYNAMICS_FLAG(type_name, has_center_of_mass)},                                             \
    {{"locked_axes", .type = RN_KEY_FLAGS, .choices = rn_lock_names,                               \
      .help = "The translations and rotations that a dynamic body does not make."},                \
     RN_DYNAMICS_MEMBER(type_name, locked_axes)},                                                  \
    {{"spring", .type = RN_KEY_MAP,                                                                \
      .help = "`stiffness` in N/m and `damping` in N s/m, towards the initial position."},         \
     RN_DYNAMICS_MEMBER(type_name, spring), .members = &rn_spring_keys},                           \
    {{"friction", RN_NOT_NEGATIVE,                                                                 \
      .help = "The Coulomb coefficient of contacts. Default: 0.5 for a dynamic body."},            \
     RN_DYNAMICS_MEMBER(type_name, friction), RN_DYNAMICS_FLAG(type_name, has_friction)},          \
    {{"restitution", .fallback = "0", RN_RANGE(0, 1),                                              \
      .help = "The rebound speed divided by the impact speed."},                                   \
     RN_DYNAMICS_MEMBER(type_name, restitution)},                                                  \
    {{"ignores_contacts", .type = RN_KEY_BOOLEAN, .fallback = "false",                             \
      .help = "The body touches only the fluid."},                                                 \
     RN_DYNAMICS_MEMBER(type_name, ignores_contacts)}

#define RN_DYNAMICS_KEYS(type_name)                                                                \
    RN_COMMON_DYNAMICS_KEYS(type_name, "kg", 3),                                                   \
    {{"inertia", .type = RN_KEY_DIAGONAL, .count = 3, RN_RANGE(0, 1e30), .above_low = true,        \
      .unit = "kg m2", .help = "About the center of mass: xx, yy and zz, in the shape's axes."},   \
     RN_DYNAMICS_MEMBER(type_name, inertia)},                                                      \
    {{"inertia_products", .count = 3, RN_RANGE(-1e30, 1e30), .unit = "kg m2",                      \
      .help = "The inertia tensor's elements yz, zx and xy."},                                     \
     RN_DYNAMICS_MEMBER(type_name, inertia_products)}

// For a body in the xy plane, per metre of depth.
#define RN_PLANAR_DYNAMICS_KEYS(type_name)                                                         \
    RN_COMMON_DYNAMICS_KEYS(type_name, "kg/m", 2),                                                 \
    {{"inertia", RN_RANGE(0, 1e30), .above_low = true, .unit = "kg m",                             \
      .help = "About the center of mass."},                                                        \
     RN_DYNAMICS_MEMBER(type_name, inertia[2])}
// clang-format on
