#include "models/liquid/liquid.h"

#include "bodies/dynamics_keys.h"

#define DEF_OFFSET(member) offsetof(RnLiquidDef, member)
#define MEMBER(type, member) .offset = offsetof(type, member)
#define LENGTH_RANGE RN_RANGE(1e-12, 1e12)
#define RATE_RANGE RN_RANGE(-1e12, 1e12)
#define CELL_COUNT_RANGE RN_RANGE(RN_MIN_LIQUID_CELLS, 1e9) // validate.c checks the upper limits

static const char *const boundaries[] = {"wall", "", "slip", "open", nullptr};
static const char *const form_types[] = {"sphere", "box", "file", "revolution", nullptr};
static const char *const materials[] = {"opaque", "glass", nullptr};
static const char *const adaptive_modes[] = {"auto", "off", "on", nullptr};

// clang-format off
static const RnKey boundary_keys[] = {
    {{"type", .type = RN_KEY_CHOICE, .required = true, .choices = boundaries}, .offset = 0},
};

#define BOUNDARY_KEY(name, side)                                                                   \
    {{"boundary." name, .type = RN_KEY_BOUNDARY, .fallback = "wall", .choices = boundaries,        \
      .help = "A type, or a mapping with `type`. An open side removes what crosses it."},          \
     .offset = DEF_OFFSET(boundary[side]), .members = RN_KEYS(boundary_keys)}

// RnForm is the first member of every struct that has one.
#define FORM_KEYS                                                                                  \
    {{"shape", .type = RN_KEY_CHOICE, .required = true, .choices = form_types},                    \
     MEMBER(RnForm, type)},                                                                        \
    {{"center", .count = 3, RN_ANY}, MEMBER(RnForm, center)},                                      \
    {{"radius", RN_POSITIVE}, MEMBER(RnForm, radius)},                                             \
    {{"min", .count = 3, RN_ANY}, MEMBER(RnForm, min)},                                            \
    {{"max", .count = 3, RN_ANY}, MEMBER(RnForm, max)},                                            \
    {{"file", .type = RN_KEY_FIELD, RN_ANY}, MEMBER(RnForm, distances),                            \
     RN_INPUT(RN_USE_VOLUME)},                                                                     \
    {{"rotation", .count = 3, .fallback = "0", RN_RANGE(-1e6, 1e6)}, MEMBER(RnForm, rotation)},  \
    {{"points", .type = RN_KEY_POINTS, RN_ANY}, MEMBER(RnForm, points)},                           \
    {{"thickness", LENGTH_RANGE}, MEMBER(RnForm, thickness)},                                      \
    {{"name", .type = RN_KEY_TEXT}, MEMBER(RnForm, name)}

static_assert(offsetof(RnPuddle, form) == 0 && offsetof(RnObstacle, form) == 0, "see FORM_KEYS");

static const RnKey form_keys[] = {FORM_KEYS};

static const RnKey initial_liquid_keys[] = {
    FORM_KEYS,
    {{"velocity", .count = 3, .fallback = "0", RATE_RANGE}, MEMBER(RnPuddle, velocity)},
};

static const RnKey solid_keys[] = {
    FORM_KEYS,
    {{"velocity", .type = RN_KEY_TABLE, .count = 3, .fallback = "0", RATE_RANGE, .unit = "m/s"},
     MEMBER(RnObstacle, velocity)},
    {{"path", .type = RN_KEY_TABLE, .count = 3, .fallback = "0", RN_ANY, .unit = "m"},
     MEMBER(RnObstacle, path)},
    {{"spin", .count = 3, .fallback = "0", RATE_RANGE, .unit = "rad/s"}, MEMBER(RnObstacle, spin),
     .table_offset = offsetof(RnObstacle, spin_table)},
    {{"pivot", .count = 3, RN_ANY}, MEMBER(RnObstacle, pivot),
     .presence_flag = 1 + offsetof(RnObstacle, has_pivot)},
    {{"material", .type = RN_KEY_CHOICE, .fallback = "opaque", .choices = materials},
     MEMBER(RnObstacle, material)},
    {{"color", .count = 3, RN_RANGE(0, 1)}, MEMBER(RnObstacle, color),
     .presence_flag = 1 + offsetof(RnObstacle, has_color)},
    RN_DYNAMICS_KEYS(RnObstacle),
};

static const RnKey inlet_keys[] = {
    {{"center", .count = 3, .required = true, RN_ANY}, MEMBER(RnInlet, center)},
    {{"radius", .required = true, LENGTH_RANGE}, MEMBER(RnInlet, radius)},
    {{"velocity", .count = 3, .required = true, RATE_RANGE, .unit = "m/s"},
     MEMBER(RnInlet, velocity), .table_offset = offsetof(RnInlet, velocity_table)},
    {{"path", .type = RN_KEY_TABLE, .count = 3, .fallback = "0", RN_ANY, .unit = "m"},
     MEMBER(RnInlet, path)},
    {{"start", .fallback = "0", RN_NOT_NEGATIVE}, MEMBER(RnInlet, start)},
    {{"stop", RN_POSITIVE}, MEMBER(RnInlet, stop)},
    {{"name", .type = RN_KEY_TEXT}, MEMBER(RnInlet, name)},
};

static const RnKey keys[] = {
    {{"domain.size", .count = 3, .required = true, LENGTH_RANGE, .unit = "m",
      .help = "Extent along x, y and z."}, .offset = DEF_OFFSET(size)},
    {{"domain.cells", .type = RN_KEY_INTEGER, .count = 3, .required = true, CELL_COUNT_RANGE,
      .help = "Cell count along each axis, at most 1000."}, .offset = DEF_OFFSET(cells)},
    {{"domain.origin", .count = 3, .fallback = "0", RN_ANY, .unit = "m",
      .help = "Coordinates of the low corner."}, .offset = DEF_OFFSET(origin)},
    BOUNDARY_KEY("x_min", 0),
    BOUNDARY_KEY("x_max", 1),
    BOUNDARY_KEY("y_min", 2),
    BOUNDARY_KEY("y_max", 3),
    BOUNDARY_KEY("z_min", 4),
    BOUNDARY_KEY("z_max", 5),
    {{"seed", .type = RN_KEY_SEED, .fallback = "0000000000000000",
      .help = "Random seed. It must match that of a restored checkpoint."},
     .offset = DEF_OFFSET(seed)},
    RN_STEP_KEY(DEF_OFFSET(step)),
    {{"time.courant", .fallback = "2", RN_RANGE(1e-3, 8),
      .help = "CFL number: the maximum displacement in an adaptive step, in cells."},
     .offset = DEF_OFFSET(courant)},
    {{"gravity", .type = RN_KEY_GRAVITY, .count = 3, .fallback = "9.81", RATE_RANGE, .unit = "m/s2",
      .help = "A vector, or a magnitude along -y."}, .offset = DEF_OFFSET(gravity)},
    {{"fluid.kinematic_viscosity", .fallback = "0", RN_NOT_NEGATIVE, .unit = "m2/s",
      .help = "Water has 1e-6 and honey about 1e-2."}, .offset = DEF_OFFSET(kinematic_viscosity)},
    {{"fluid.density", .fallback = "1000", RN_RANGE(1e-9, 1e9), .unit = "kg/m3",
      .help = "Scales the pressure, loads and energies."}, .offset = DEF_OFFSET(density)},
    {{"fluid.surface_tension", .fallback = "0", RN_RANGE(0, 1e9), .unit = "N/m",
      .help = "Water in air has 0.0728."}, .offset = DEF_OFFSET(surface_tension)},
    {{"fluid.contact_angle", .fallback = "90", RN_RANGE(0, 180), .unit = "degrees",
      .help = "At walls and solids, with surface tension. Below 90 the liquid wets them."},
     .offset = DEF_OFFSET(contact_angle)},
    {{"fluid.color", .count = 3, RN_RANGE(0, 1),
      .help = "Linear red, green and blue, in pictures. Without it the liquid looks like water."},
     .offset = DEF_OFFSET(color), .presence_flag = 1 + DEF_OFFSET(has_color)},
    {{"damping", .fallback = "0", RN_NOT_NEGATIVE, .unit = "1/s",
      .help = "Linear drag on the velocity."}, .offset = DEF_OFFSET(damping)},
    {{"particles_per_cell", .type = RN_KEY_INTEGER, .fallback = "8", RN_RANGE(1, 64),
      .help = "Particles per cell at the rest density."}, .offset = DEF_OFFSET(particles_per_cell)},
    {{"particle_capacity", .type = RN_KEY_INTEGER, RN_RANGE(1, RN_MAX_PARTICLES),
      .help = "Maximum particle count. Default: the initial count or, with inlets, a full domain."},
     .offset = DEF_OFFSET(capacity)},
    {{"pressure.tolerance", .fallback = "1e-4", RN_RANGE(1e-7, 1e-1),
      .help = "Maximum residual divergence, relative to the largest initial one."},
     .offset = DEF_OFFSET(pressure_tolerance)},
    {{"density_correction", .type = RN_KEY_BOOLEAN, .fallback = "true",
      .help = "Redistributes particles to conserve the liquid's volume."},
     .offset = DEF_OFFSET(density_correction)},
    {{"adaptive", .type = RN_KEY_CHOICE, .fallback = "auto", .choices = adaptive_modes,
      .help = "Also accepts a boolean. `auto` is on if every axis has at least 32 cells."},
     .offset = DEF_OFFSET(adaptive)},
    {{"adaptivity.calm_speed", RN_RANGE(1e-12, 1e12), .unit = "m/s",
      .help = "Maximum velocity spread of cells that coarsen. Default: 0.07 sqrt(g h)."},
     .offset = DEF_OFFSET(adaptivity.calm_speed)},
    {{"adaptivity.band", .type = RN_KEY_INTEGER, .fallback = "2", RN_RANGE(2, 1000),
      .help = "Width of the fine layer at the surface and solids, in cells."},
     .offset = DEF_OFFSET(adaptivity.band)},
    {{"adaptivity.regions", .type = RN_KEY_LIST, .fallback = "[]", .high = RN_MAX_LIQUID_SHAPES,
      .help = "Shapes that are never coarsened."}, .offset = DEF_OFFSET(adaptivity.regions),
     .members = RN_KEYS(form_keys), .item_size = sizeof(RnForm)},
    {{"adaptivity.force_fine", .type = RN_KEY_BOOLEAN, .fallback = "false",
      .help = "Refines every coarse cell."}, .offset = DEF_OFFSET(adaptivity.force_fine)},
    {{"adaptivity.freeze_importance", .type = RN_KEY_BOOLEAN, .fallback = "false",
      .help = "Holds the importance field constant. The other criteria still apply."},
     .offset = DEF_OFFSET(adaptivity.freeze_importance)},
    {{"adaptivity.keep_particles", .type = RN_KEY_BOOLEAN, .fallback = "false",
      .help = "Coarsens the pressure solve only, and removes no particles."},
     .offset = DEF_OFFSET(adaptivity.keep_particles)},
    {{"adaptivity.audit", .type = RN_KEY_BOOLEAN, .fallback = "false",
      .help = "Checks the coarse cells in every step, and fails on a violation."},
     .offset = DEF_OFFSET(adaptivity.audit)},
    {{"initial.liquid", .type = RN_KEY_LIST, .fallback = "[]", .high = RN_MAX_LIQUID_SHAPES,
      .help = "Shapes (`sphere`, `box`, `revolution` or `file`), with optional `rotation` and `velocity`."},
     .offset = DEF_OFFSET(liquid), .members = RN_KEYS(initial_liquid_keys),
     .item_size = sizeof(RnPuddle)},
    {{"solids", .type = RN_KEY_LIST, .fallback = "[]", .high = RN_MAX_LIQUID_SHAPES,
      .help = "Shapes, with optional `rotation`, `velocity`, `path`, `spin`, `pivot`, `material` and `color`."},
     .offset = DEF_OFFSET(solids), .members = RN_KEYS(solid_keys), .item_size = sizeof(RnObstacle),
     RN_INPUT(RN_USE_SOLID)},
    {{"inlets", .type = RN_KEY_LIST, .fallback = "[]", .high = RN_MAX_INLETS,
      .help = "Nozzles: `center`, `radius`, `velocity` and `path`, and the times `start` and `stop`."},
     .offset = DEF_OFFSET(inlets), .members = RN_KEYS(inlet_keys), .item_size = sizeof(RnInlet)},
    {{"drains", .type = RN_KEY_LIST, .fallback = "[]", .high = RN_MAX_LIQUID_SHAPES,
      .help = "Shapes that remove the liquid that enters them."},
     .offset = DEF_OFFSET(drains), .members = RN_KEYS(form_keys), .item_size = sizeof(RnForm)},
    {{"pointer.radius", LENGTH_RANGE, .unit = "m",
      .help = "Default: a tenth of the shortest side."}, .offset = DEF_OFFSET(pointer_radius)},
    {{"pointer.strength", .fallback = "18", RN_NOT_NEGATIVE, .unit = "1/s",
      .help = "Rate at which the liquid relaxes to the pointer's velocity."},
     .offset = DEF_OFFSET(pointer_strength)},
    {{"foam.count", .type = RN_KEY_INTEGER, .fallback = "0", RN_RANGE(0, 1 << 24),
      .help = "Maximum number of foam particles."}, .offset = DEF_OFFSET(foam_count)},
    {{"foam.lifetime", .fallback = "2", RN_POSITIVE, .unit = "s",
      .help = "Mean lifetime of a foam particle."}, .offset = DEF_OFFSET(foam_lifetime)},
    {{"camera.position", .count = 3, RN_ANY, .unit = "m",
      .help = "Without it and the target, the camera frames the whole domain."},
     .offset = DEF_OFFSET(camera.position)},
    {{"camera.target", .count = 3, RN_ANY, .unit = "m",
      .help = "The point at the center of the picture."}, .offset = DEF_OFFSET(camera.target)},
    {{"camera.field_of_view", .fallback = "35", RN_RANGE(1, 170), .unit = "degrees",
      .help = "Vertical angle of view."}, .offset = DEF_OFFSET(camera.field_of_view)},
};
// clang-format on

const RnKeys rn_liquid_keys = {keys, RN_COUNT(keys)};
const RnKeys rn_liquid_object_keys[] = {{solid_keys, RN_COUNT(solid_keys)},
                                        {form_keys, RN_COUNT(form_keys)},
                                        {inlet_keys, RN_COUNT(inlet_keys)}};
