#include "models/flow/flow.h"

#include <math.h>

#include "bodies/dynamics_keys.h"

#define DEF_OFFSET(member) offsetof(RnFlowDef, member)
#define LENGTH_RANGE RN_RANGE(1e-12, 1e12)
// Validation rejects large grids, and reports the memory that they would need.
#define CELL_RANGE RN_RANGE(RN_MIN_FLOW_CELLS, 1e9)
#define CYCLE_RANGE RN_RANGE(-4096, 4096)

#define RATE_RANGE RN_RANGE(-1e12, 1e12)
#define SETS_FLAG(type, member) .presence_flag = (1 + offsetof(type, member))

const char *const rn_flow_boundary_names[] = {"wall", "periodic", "slip",     "open", "",
                                              "",     "inflow",   "pressure", nullptr};
static const char *const profile_names[] = {"plug", "parabolic", nullptr};
static const char *const advection_names[] = {"conservative", "semi-lagrangian", "maccormack",
                                              "bfecc", nullptr};

// clang-format off
static const RnKey boundary_keys[] = {
    {{"type", .type = RN_KEY_CHOICE, .required = true, .choices = rn_flow_boundary_names},
     .offset = offsetof(RnBoundary, type)},
    {{"value", .type = RN_KEY_TABLE, RN_ANY}, .offset = offsetof(RnBoundary, value)},
    {{"velocity", .type = RN_KEY_TABLE, .count = 2, .fallback = "0", RATE_RANGE, .unit = "m/s"},
     .offset = offsetof(RnBoundary, velocity)},
    {{"profile", .type = RN_KEY_CHOICE, .fallback = "plug", .choices = profile_names},
     .offset = offsetof(RnBoundary, profile)},
    {{"temperature", .type = RN_KEY_TABLE, RN_ANY, .unit = "K"},
     .offset = offsetof(RnBoundary, temperature), SETS_FLAG(RnBoundary, heated)},
    {{"dye", .count = 3, .fallback = "0", RN_RANGE(0, 1)}, .offset = offsetof(RnBoundary, dye)},
};

#define SIDE(name, side)                                                                           \
    {{"boundary." name, .type = RN_KEY_BOUNDARY, .fallback = "wall",                               \
      .choices = rn_flow_boundary_names,                                                           \
      .help = "A type, or a mapping with `type` and its values; see the flow model."},             \
     .offset = DEF_OFFSET(boundary[side]), .members = RN_KEYS(boundary_keys)}

static const RnKey solid_keys[] = {
    RN_SHAPE_KEYS(offsetof(RnSolid, shape)),
    {{"velocity", .type = RN_KEY_TABLE, .count = 2, .fallback = "0", RATE_RANGE, .unit = "m/s"},
     .offset = offsetof(RnSolid, velocity)},
    {{"path", .type = RN_KEY_TABLE, .count = 2, .fallback = "0", RN_ANY, .unit = "m"},
     .offset = offsetof(RnSolid, path)},
    {{"spin", .type = RN_KEY_TABLE, .fallback = "0", RATE_RANGE, .unit = "rad/s"},
     .offset = offsetof(RnSolid, spin)},
    {{"pivot", .count = 2, RN_ANY}, .offset = offsetof(RnSolid, pivot), SETS_FLAG(RnSolid, has_pivot)},
    {{"temperature", .type = RN_KEY_TABLE, RN_ANY, .unit = "K"},
     .offset = offsetof(RnSolid, temperature), SETS_FLAG(RnSolid, heated)},
    {{"name", .type = RN_KEY_TEXT}, .offset = offsetof(RnSolid, name)},
    RN_PLANAR_DYNAMICS_KEYS(RnSolid),
};

const RnKeys rn_solid_keys = {solid_keys, RN_COUNT(solid_keys)};

static const RnKey motion_keys[] = {
    {{"offset", .count = 2, RN_ANY}, .offset = offsetof(RnMotion, offset)},
    {{"angle", RN_ANY}, .offset = offsetof(RnMotion, angle)},
    {{"velocity", .count = 2, RATE_RANGE}, .offset = offsetof(RnMotion, velocity)},
    {{"spin", RATE_RANGE}, .offset = offsetof(RnMotion, spin)},
};

const RnKeys rn_motion_keys = {motion_keys, RN_COUNT(motion_keys)};

static const RnKey wind_keys[] = {
    {{"center", .count = 2, .required = true, RN_ANY}, .offset = offsetof(RnWind, center)},
    {{"radius", .required = true, LENGTH_RANGE}, .offset = offsetof(RnWind, radius)},
    {{"acceleration", .type = RN_KEY_TABLE, .count = 2, .required = true, RATE_RANGE,
      .unit = "m/s2"},
     .offset = offsetof(RnWind, acceleration)},
};

static const RnKey emitter_keys[] = {
    {{"center", .count = 2, .required = true, RN_ANY}, .offset = offsetof(RnEmitter, center)},
    {{"radius", .required = true, LENGTH_RANGE}, .offset = offsetof(RnEmitter, radius)},
    {{"dye", .count = 3, .required = true, RN_RANGE(0, 1)}, .offset = offsetof(RnEmitter, dye)},
    {{"rate", .type = RN_KEY_TABLE, .fallback = "25", RN_NOT_NEGATIVE, .unit = "1/s"},
     .offset = offsetof(RnEmitter, rate)},
};

#define SWARM_KEYS                                                                                 \
    RN_SHAPE_KEYS(offsetof(RnSwarm, shape)),                                                       \
    {{"count", .type = RN_KEY_INTEGER, .required = true, RN_RANGE(1, RN_MAX_TRACERS)},             \
     .offset = offsetof(RnSwarm, count)},                                                                      \
    {{"settling", .fallback = "0", RATE_RANGE}, .offset = offsetof(RnSwarm, settling)},                        \
    {{"diffusivity", .fallback = "0", RN_NOT_NEGATIVE}, .offset = offsetof(RnSwarm, diffusivity)}

static const RnKey tracer_keys[] = {
    SWARM_KEYS,
    {{"lifetime", .fallback = "0", RN_NOT_NEGATIVE}, .offset = offsetof(RnSwarm, lifetime)},
};

static const RnKey leaf_keys[] = {
    SWARM_KEYS,
    {{"grip", .required = true, RN_RANGE(0, 1e12)}, .offset = offsetof(RnSwarm, grip)},
    {{"hold", .fallback = "0.1", RN_NOT_NEGATIVE}, .offset = offsetof(RnSwarm, hold)},
    {{"flutter", .fallback = "0", RN_RANGE(0, 1e12)}, .offset = offsetof(RnSwarm, flutter)},
};

#define TERM(name, what)                                                                           \
    {{"terms." #name, .type = RN_KEY_BOOLEAN, .fallback = "true", .help = (what)},                 \
     .offset = DEF_OFFSET(terms.name)}

static const RnKey keys[] = {
    {{"domain.size", .count = 2, .required = true, LENGTH_RANGE, .unit = "m",
      .help = "The domain's width and height."}, .offset = DEF_OFFSET(size)},
    {{"domain.cells", .type = RN_KEY_INTEGER, .count = 2, .required = true, CELL_RANGE,
      .help = "Cells along x and y, up to 8192 each."}, .offset = DEF_OFFSET(cells)},
    RN_ORIGIN_KEY(DEF_OFFSET(origin)),
    SIDE("x_min", RN_X_MIN),
    SIDE("x_max", RN_X_MAX),
    SIDE("y_min", RN_Y_MIN),
    SIDE("y_max", RN_Y_MAX),
    {{"seed", .type = RN_KEY_SEED, .fallback = "0000000000000000",
      .help = "Random seed of the mode phases, the dye bands and the tracers."},
     .offset = DEF_OFFSET(seed)},
    RN_STEP_KEY(DEF_OFFSET(step)),
    {{"time.courant", .fallback = "1", RN_RANGE(1e-3, 1e3),
      .help = "Courant number of adaptive steps: at most 1.5 with `conservative`."},
     .offset = DEF_OFFSET(courant)},
    {{"advection", .type = RN_KEY_CHOICE, .fallback = "conservative", .choices = advection_names,
      .help = "The advection scheme. All but `conservative` are unconditionally stable."},
     .offset = DEF_OFFSET(advection)},
    {{"fluid.kinematic_viscosity", .fallback = "0", RN_NOT_NEGATIVE, .unit = "m2/s",
      .help = "Water has 1e-6 and air 1.5e-5."}, .offset = DEF_OFFSET(kinematic_viscosity)},
    {{"fluid.density", .fallback = "1", RN_RANGE(1e-9, 1e9), .unit = "kg/m3",
      .help = "Scales the pressure and the kinetic energy."}, .offset = DEF_OFFSET(density)},
    {{"damping", .fallback = "0", RN_NOT_NEGATIVE, .unit = "1/s",
      .help = "Linear drag on the velocity."}, .offset = DEF_OFFSET(damping)},
    {{"gravity", .type = RN_KEY_GRAVITY, .count = 2, .fallback = "9.81", RN_ANY, .unit = "m/s2",
      .help = "Drives buoyancy, settling and dynamic solids. `pressure` excludes the hydrostatic part."},
     .offset = DEF_OFFSET(gravity)},
    {{"initial.u", .type = RN_KEY_FIELD, .fallback = "0", RN_ANY, .unit = "m/s",
      .help = "A constant, or an array [ny, nx + 1]."}, .offset = DEF_OFFSET(initial_u)},
    {{"initial.v", .type = RN_KEY_FIELD, .fallback = "0", RN_ANY, .unit = "m/s",
      .help = "A constant, or an array [ny + 1, nx]."}, .offset = DEF_OFFSET(initial_v)},
    {{"initial.stream.modes", .type = RN_KEY_WAVENUMBERS, .fallback = "[]", CYCLE_RANGE,
      .help = "Up to 16 modes [kx, ky] of a stream function added to the initial velocity."},
     .offset = DEF_OFFSET(initial_stream.wavenumbers)},
    {{"initial.stream.amplitude", .fallback = "0", RN_ANY, .unit = "m2/s",
      .help = "Amplitude of each mode, times the length of its k."},
     .offset = DEF_OFFSET(initial_stream.amplitude)},
    {{"forcing.modes", .type = RN_KEY_WAVENUMBERS, .fallback = "[]", CYCLE_RANGE,
      .help = "Up to 16 modes [kx, ky] of the force's stream function."},
     .offset = DEF_OFFSET(forcing.wavenumbers)},
    {{"forcing.amplitude", .fallback = "0", RN_ANY, .unit = "m2/s2",
      .help = "Amplitude of each mode, times the length of its k."},
     .offset = DEF_OFFSET(forcing.amplitude)},
    {{"forcing.drift", .count = 2, .fallback = "0", RN_ANY, .unit = "rad/s",
      .help = "Range of the seeded drift rates of the phases."},
     .offset = DEF_OFFSET(forcing_drift)},
    {{"dye.cells", .type = RN_KEY_INTEGER, .count = 2, CELL_RANGE,
      .help = "Resolution of the dye grid, up to 8192 each. Setting it enables dye."},
     .offset = DEF_OFFSET(dye.cells)},
    {{"dye.initial", .type = RN_KEY_FIELD, RN_RANGE(0, 1),
      .help = "A constant, or an array [3, ny, nx]. The default is the seeded bands."},
     .offset = DEF_OFFSET(dye.initial),
     RN_INPUT(RN_USE_DYE, .cells_key = "dye.cells")},
    {{"dye.bands", .type = RN_KEY_INTEGER, .count = 2, .fallback = "2", CYCLE_RANGE,
      .help = "Cycles of the three colour bands across the domain, along x and y."},
     .offset = DEF_OFFSET(dye.bands)},
    {{"dye.source", .fallback = "0", RN_NOT_NEGATIVE, .unit = "1/s",
      .help = "Relaxation rate towards the bands."}, .offset = DEF_OFFSET(dye.source)},
    {{"dye.sharpening", .fallback = "0", RN_NOT_NEGATIVE, .unit = "1/s",
      .help = "Rate at which a mixture converts to its dominant channel, which keeps contrast."},
     .offset = DEF_OFFSET(dye.sharpening)},
    {{"dye.fade", .fallback = "0", RN_NOT_NEGATIVE, .unit = "1/s",
      .help = "Exponential decay rate."}, .offset = DEF_OFFSET(dye.fade)},
    {{"pointer.strength", .fallback = "18", RN_NOT_NEGATIVE, .unit = "1/s",
      .help = "Acceleration under the pointer, per unit of pointer velocity."},
     .offset = DEF_OFFSET(pointer.strength)},
    {{"pointer.radius", .fallback = "0.05", RN_RANGE(1e-6, 1),
      .help = "The 1/e radius of its force, as a fraction of the shorter side."},
     .offset = DEF_OFFSET(pointer.radius)},
    {{"pointer.dye_rate", .fallback = "25", RN_NOT_NEGATIVE, .unit = "1/s",
      .help = "Relaxation rate towards the pointer's colour."},
     .offset = DEF_OFFSET(pointer.dye_rate)},
    {{"pointer.dye_radius", .fallback = "0.028", RN_RANGE(1e-6, 1),
      .help = "The 1/e radius of its dye, as a fraction of the shorter side."},
     .offset = DEF_OFFSET(pointer.dye_radius)},
    {{"dye.emitters", .type = RN_KEY_LIST, .fallback = "[]", .high = RN_MAX_EMITTERS,
      .help = "Each has `center`, `radius`, `dye` (three numbers) and `rate` (default 25/s)."},
     .offset = DEF_OFFSET(dye.emitters), .members = RN_KEYS(emitter_keys),
     .item_size = sizeof(RnEmitter)},
    {{"solids", .type = RN_KEY_LIST, .fallback = "[]", .high = RN_MAX_SOLIDS,
      .help = "Shapes, which may have `velocity`, `path`, `spin`, `pivot`, `temperature` and `density`."},
     .offset = DEF_OFFSET(solids), .members = &rn_solid_keys, .item_size = sizeof(RnSolid)},
    {{"initial.temperature", .type = RN_KEY_FIELD, RN_ANY, .unit = "K",
      .help = "A constant, or an array [ny, nx]. The default is `heat.reference`."},
     .offset = DEF_OFFSET(initial_temperature),
     RN_INPUT(RN_USE_CELLS, .nodata_fill = NAN)},
    {{"heat.diffusivity", .fallback = "0", RN_NOT_NEGATIVE, .unit = "m2/s",
      .help = "Water has 1.4e-7 and air 2.1e-5."}, .offset = DEF_OFFSET(heat.diffusivity)},
    {{"heat.expansion", .fallback = "0", RN_ANY, .unit = "1/K",
      .help = "The upward acceleration is gravity x expansion x (T - reference)."},
     .offset = DEF_OFFSET(heat.expansion)},
    {{"heat.reference", .fallback = "0", RN_ANY, .unit = "K",
      .help = "The temperature of zero buoyancy."}, .offset = DEF_OFFSET(heat.reference)},
    {{"heat.capacity", .fallback = "1", RN_POSITIVE, .unit = "J/(kg K)",
      .help = "Specific heat capacity. It only scales the reported heat fluxes."},
     .offset = DEF_OFFSET(heat.capacity)},
    {{"body_force", .type = RN_KEY_TABLE, .count = 2, .fallback = "0", RATE_RANGE, .unit = "m/s2",
      .help = "A uniform acceleration."}, .offset = DEF_OFFSET(body_force)},
    {{"winds", .type = RN_KEY_LIST, .fallback = "[]", .high = RN_MAX_WINDS,
      .help = "Gaussian body forces: `center`, `radius` and `acceleration` (a vector or a table)."},
     .offset = DEF_OFFSET(winds), .members = RN_KEYS(wind_keys), .item_size = sizeof(RnWind)},
    {{"tracers", .type = RN_KEY_LIST, .fallback = "[]", .high = RN_MAX_SWARMS,
      .help = "Shapes with `count`, and `settling`, `diffusivity` and `lifetime` (all 0)."},
     .offset = DEF_OFFSET(tracers), .members = RN_KEYS(tracer_keys), .item_size = sizeof(RnSwarm)},
    {{"leaves", .type = RN_KEY_LIST, .fallback = "[]", .high = RN_MAX_SWARMS,
      .help = "Shapes with `count`, `grip`, `hold` (0.1 s), `settling`, `flutter`, `diffusivity`."},
     .offset = DEF_OFFSET(leaves), .members = RN_KEYS(leaf_keys), .item_size = sizeof(RnSwarm)},
    TERM(convection, "Enables the advection of momentum."),
    TERM(viscosity, "Enables viscosity. Without it, walls are free-slip."),
    TERM(pressure, "Enables the projection, which keeps the flow divergence-free."),
    TERM(buoyancy, "Enables the buoyancy due to temperature."),
    TERM(force, "Enables the body force, winds, forcing, pointer and damping."),
    {{"pressure.tolerance", .fallback = "1e-5", RN_RANGE(1e-7, 1e-2),
      .help = "Multigrid tolerance on divergence x smaller spacing / maximum speed."},
     .offset = DEF_OFFSET(pressure_tolerance)},
};
// clang-format on

const RnKeys rn_flow_keys = {keys, RN_COUNT(keys)};
