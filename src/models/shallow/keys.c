#include "models/shallow/shallow.h"

#include <math.h>

#include "bodies/dynamics_keys.h"
#include "models/shallow/boundary_keys.h"
#include "models/shallow/hydrology_keys.h"
#include "models/shallow/structure_keys.h"

#define DEF_OFFSET(member) offsetof(RnShallowDef, member)
#define ELEVATION_RANGE RN_RANGE(-1e6, 1e6)
#define SPEED_RANGE RN_RANGE(-1e4, 1e4)
#define SIZE_RANGE RN_RANGE(1e-9, 1e9)

static const char *const advection_names[] = {"conservative", "semi-lagrangian", nullptr};
static const char *const hull_shape_names[] = {"half_ellipsoid", "box", nullptr};

// clang-format off
static const RnDefaultMap flood_maps[] = {
    {.field = "max_depth"}, {.field = "max_speed"}, {.field = "max_level"}, {.field = "max_hazard"},
    {"arrival_time", "arrival_depth"}, {}};

static const RnKey solid_keys[] = {RN_SHAPE_KEYS(0)};

static const RnKey patch_keys[] = {
    RN_SHAPE_KEYS(offsetof(RnPatch, shape)),
    {{"level", .required = true, ELEVATION_RANGE}, .offset = offsetof(RnPatch, level)},
};

static const RnKey source_keys[] = {
    {{"center", .count = 2, .required = true, RN_ANY}, .offset = offsetof(RnSource, center)},
    {{"radius", .fallback = "0", RN_NOT_NEGATIVE}, .offset = offsetof(RnSource, radius)},
    {{"discharge", .type = RN_KEY_TABLE, .required = true, RN_RANGE(-1e9, 1e9), .unit = "m3/s"},
     .offset = offsetof(RnSource, discharge)},
};

static const RnKey hull_keys[] = {
    {{"center", .count = 2, .required = true, RN_ANY}, .offset = offsetof(RnHull, center)},
    {{"keel", ELEVATION_RANGE,
      .help = "Required unless the hull is dynamic, which by default starts on the bed or afloat."},
     .offset = offsetof(RnHull, keel), .absent_is_nan = true},
    {{"length", .required = true, SIZE_RANGE}, .offset = offsetof(RnHull, length)},
    {{"beam", .required = true, SIZE_RANGE}, .offset = offsetof(RnHull, beam)},
    {{"height", .required = true, RN_RANGE(1e-9, 1e4)}, .offset = offsetof(RnHull, height)},
    {{"heading", .fallback = "0", RN_RANGE(-1e9, 1e9)}, .offset = offsetof(RnHull, heading)},
    {{"velocity", .count = 2, .fallback = "0", SPEED_RANGE}, .offset = offsetof(RnHull, velocity)},
    {{"turn_rate", .fallback = "0", SPEED_RANGE}, .offset = offsetof(RnHull, turn_rate)},
    {{"drag", RN_RANGE(0, 1000)}, .offset = offsetof(RnHull, drag), .absent_is_nan = true},
    {{"name", .type = RN_KEY_TEXT}, .offset = offsetof(RnHull, name)},
    {{"shape", .type = RN_KEY_CHOICE, .fallback = "half_ellipsoid", .choices = hull_shape_names,
      .help = "Of the size `length` by `beam` by `height`."}, .offset = offsetof(RnHull, shape)},
    {{"vertical_velocity", .fallback = "0", SPEED_RANGE, .unit = "m/s", .help = "Upwards."},
     .offset = offsetof(RnHull, vertical_velocity)},
    {{"pitch", .fallback = "0", RN_RANGE(-1e3, 1e3), .unit = "rad",
      .help = "Of a dynamic hull: positive with the bow down."}, .offset = offsetof(RnHull, pitch)},
    {{"roll", .fallback = "0", RN_RANGE(-1e3, 1e3), .unit = "rad",
      .help = "Of a dynamic hull: positive with the port side up."},
     .offset = offsetof(RnHull, roll)},
    {{"spin", .count = 3, .fallback = "0", SPEED_RANGE, .unit = "rad/s",
      .help = "Of a dynamic hull, about the domain's axes. `turn_rate` adds to the last."},
     .offset = offsetof(RnHull, spin)},
    {{"drag_coefficient", RN_RANGE(0, 100), .above_low = true,
      .help = "Of a dynamic hull. Default: 1 for a box, and otherwise 0.4."},
     .offset = offsetof(RnHull, drag_coefficient)},
    {{"thrust", .fallback = "0", SPEED_RANGE, .unit = "m/s2",
      .help = "Of a dynamic hull: its propeller's force, divided by its mass."},
     .offset = offsetof(RnHull, thrust)},
    {{"rudder", .fallback = "0", SPEED_RANGE, .unit = "rad/s2",
      .help = "Of a dynamic hull: its anticlockwise torque, divided by its inertia."},
     .offset = offsetof(RnHull, rudder)},
    RN_DYNAMICS_KEYS(RnHull),
};

static const RnKey debris_keys[] = {
    RN_SHAPE_KEYS(offsetof(RnDebrisGroup, shape)),
    {{"count", .type = RN_KEY_INTEGER, .required = true, RN_RANGE(1, RN_MAX_DEBRIS)},
     .offset = offsetof(RnDebrisGroup, count)},
    {{"draft", .fallback = "0", RN_RANGE(0, 1e4), .unit = "m",
      .help = "The objects are aground in water that is no deeper."},
     .offset = offsetof(RnDebrisGroup, draft)},
    {{"response_time", .fallback = "0", RN_NOT_NEGATIVE, .unit = "s",
      .help = "In which their velocity relaxes to the water's."},
     .offset = offsetof(RnDebrisGroup, response_time)},
    {{"release_time", .fallback = "0", RN_NOT_NEGATIVE, .unit = "s",
      .help = "Until which they do not move."}, .offset = offsetof(RnDebrisGroup, release_time)},
    {{"wind_drift", .count = 2, .fallback = "0", SPEED_RANGE, .unit = "m/s",
      .help = "Added to the water's velocity."}, .offset = offsetof(RnDebrisGroup, wind_drift)},
    {{"diffusivity", .fallback = "0", RN_RANGE(0, 1e6), .unit = "m2/s",
      .help = "Of a random walk."}, .offset = offsetof(RnDebrisGroup, diffusivity)},
};

const RnKeys rn_hull_keys = {hull_keys, RN_COUNT(hull_keys)};

static const RnKey foam_keys[] = {
    {{"decay", .fallback = "0.65", RN_RANGE(0, 1000)}, .offset = offsetof(RnFoamDef, decay)},
};

static const RnKey material_keys[] = {
    {{"decay", .fallback = "0.035", RN_RANGE(0, 1000)}, .offset = offsetof(RnMaterialDef, decay)},
    {{"limit", SIZE_RANGE}, .offset = offsetof(RnMaterialDef, limit)},
};

static const RnKey keys[] = {
    {{"domain.size", .count = 2, .required = true, SIZE_RANGE, .unit = "m",
      .help = "The domain's extent along x and y."}, .offset = DEF_OFFSET(size)},
    {{"domain.cells", .type = RN_KEY_INTEGER, .count = 2, .required = true, RN_RANGE(1, 1e9),
      .help = "Cells along x and y, up to 16384 each."}, .offset = DEF_OFFSET(cells)},
    RN_ORIGIN_KEY(DEF_OFFSET(origin)),
    RN_BOUNDARY_KEYS,
    {{"seed", .type = RN_KEY_SEED, .fallback = "0000000000000000",
      .help = "Random seed of the procedural terrain."}, .offset = DEF_OFFSET(seed)},
    RN_STEP_KEY(DEF_OFFSET(step)),
    {{"time.courant", .fallback = "0.9", RN_RANGE(1e-3, 1),
      .help = "Adaptive steps, as a fraction of the longest stable step."},
     .offset = DEF_OFFSET(courant)},
    {{"advection", .type = RN_KEY_CHOICE, .fallback = "conservative", .choices = advection_names,
      .help = "The advection scheme. `semi-lagrangian` gives bores the wrong speed."},
     .offset = DEF_OFFSET(advection)},
    {{"gravity", .fallback = "9.81", RN_RANGE(1e-6, 1000), .unit = "m/s2",
      .help = "Gravitational acceleration, normal to the plane."}, .offset = DEF_OFFSET(gravity)},
    {{"fluid.density", .fallback = "1000", RN_RANGE(1e-9, 1e9), .unit = "kg/m3",
      .help = "Scales the energy and the forces on hulls."}, .offset = DEF_OFFSET(density)},
    // Keys are read in order. Every other key that takes a file needs the georeference of `bed`.
    {{"bed", .type = RN_KEY_FIELD, .fallback = "0", ELEVATION_RANGE, .unit = "m",
      .help = "Bed elevation: a constant, a raster, or an array [ny, nx] or [k ny, m nx]."},
     .offset = DEF_OFFSET(bed),
     RN_INPUT(RN_USE_TERRAIN, .is_elevation = true, .nodata_fill = NAN,
              .nodata_mask_offset = DEF_OFFSET(nodata), .default_maps = flood_maps,
              .pixels_offset = DEF_OFFSET(fine_bed), .pixels_key = "subgrid")},
    {{"subgrid", .type = RN_KEY_BOOLEAN, .fallback = "true",
      .help = "Keeps the crests, channels and storage of a bed that is finer than the grid."},
     .offset = DEF_OFFSET(subgrid)},
    {{"terrain.slope", .count = 2, .fallback = "0", RN_RANGE(-100, 100),
      .help = "Adds a plane through the origin, with this gradient, to the bed."},
     .offset = DEF_OFFSET(terrain.slope)},
    {{"terrain.hills", .fallback = "0", RN_RANGE(0, 1e4), .unit = "m",
      .help = "Adds fractal noise of about this amplitude to the bed."},
     .offset = DEF_OFFSET(terrain.hills)},
    {{"terrain.hill_size", .fallback = "100", SIZE_RANGE, .unit = "m",
      .help = "Length scale of the largest hills."}, .offset = DEF_OFFSET(terrain.hill_size)},
    {{"terrain.valley_depth", .fallback = "0", RN_RANGE(0, 1e4), .unit = "m",
      .help = "Depth of a valley along x."}, .offset = DEF_OFFSET(terrain.valley_depth)},
    {{"terrain.valley_width", .fallback = "100", SIZE_RANGE, .unit = "m",
      .help = "Width of the valley at half its depth."},
     .offset = DEF_OFFSET(terrain.valley_width)},
    {{"terrain.meander", .fallback = "0", RN_NOT_NEGATIVE, .unit = "m",
      .help = "Lateral amplitude of the valley's centreline."},
     .offset = DEF_OFFSET(terrain.meander)},
    {{"solids", .type = RN_KEY_LIST, .fallback = "[]", .high = RN_MAX_FEATURES,
      .help = "Impermeable shapes."},
     .offset = DEF_OFFSET(solids), .members = RN_KEYS(solid_keys), .item_size = sizeof(RnShape),
     RN_INPUT(RN_USE_SHAPE, .finds_crossings = true), .geometry = RN_GEOMETRY_AREA},
    {{"initial.level", .type = RN_KEY_FIELD, ELEVATION_RANGE, .unit = "m",
      .help = "Initial surface elevation. Cells whose bed is higher are dry."},
     .offset = DEF_OFFSET(initial_level),
     RN_INPUT(RN_USE_CELLS, .is_elevation = true, .nodata_fill = -1e6 /* dry */)},
    {{"initial.depth", .type = RN_KEY_FIELD, RN_RANGE(0, 1e5), .unit = "m",
      .help = "An alternative to `initial.level`. With neither, the domain starts dry."},
     .offset = DEF_OFFSET(initial_depth),
     RN_INPUT(RN_USE_CELLS)},
    {{"initial.u", .type = RN_KEY_FIELD, .fallback = "0", SPEED_RANGE, .unit = "m/s",
      .help = "A constant, or an array [ny, nx + 1]."}, .offset = DEF_OFFSET(initial_u)},
    {{"initial.v", .type = RN_KEY_FIELD, .fallback = "0", SPEED_RANGE, .unit = "m/s",
      .help = "A constant, or an array [ny + 1, nx]."}, .offset = DEF_OFFSET(initial_v)},
    {{"initial.patches", .type = RN_KEY_LIST, .fallback = "[]", .high = RN_MAX_FEATURES,
      .help = "Shapes that each have their own `level`."},
     .offset = DEF_OFFSET(patches), .members = RN_KEYS(patch_keys), .item_size = sizeof(RnPatch),
     .geometry = RN_GEOMETRY_AREA},
    {{"minimum_depth", RN_RANGE(1e-12, 1000), .unit = "m",
      .help = "The dry threshold. The default is 1e-6 of the smaller spacing."},
     .offset = DEF_OFFSET(minimum_depth)},
    {{"friction.manning", .type = RN_KEY_FIELD, .fallback = "0", RN_RANGE(0, RN_MAX_MANNING),
      .unit = "s/m^(1/3)",
      .help = "Manning's n: about 0.03 for a river. A raster of land cover takes a `lookup`."},
     .offset = DEF_OFFSET(manning), .field_offset = DEF_OFFSET(manning_field),
     RN_INPUT(RN_USE_CELLS, .nodata_fill = NAN)},
    RN_FRICTION_ZONES_KEY,
    {{"damping", .fallback = "0", RN_RANGE(0, 1000), .unit = "1/s",
      .help = "Linear drag on the velocity."}, .offset = DEF_OFFSET(damping)},
    {{"speed_cap", RN_RANGE(0, 1e4), .above_low = true, .unit = "m/s",
      .help = "A bound on each component of the velocity."}, .offset = DEF_OFFSET(speed_cap)},
    {{"rain_mm_per_hour", .type = RN_KEY_TABLE, .fallback = "0", RN_RANGE(0, 1e7), .unit = "mm/h",
      .help = "Rain intensity. Rain on a solid runs off to the nearest open cells."},
     .offset = DEF_OFFSET(rain), .field_offset = DEF_OFFSET(rain_field),
     .series_offset = DEF_OFFSET(rain_series), RN_INPUT(RN_USE_SERIES, .nodata_fill = NAN)},
    RN_INFILTRATION_KEYS,
    {{"sources", .type = RN_KEY_LIST, .fallback = "[]", .high = RN_MAX_SOURCES,
      .help = "Sources and sinks: `center`, `radius`, `discharge` (m3/s, negative for a sink)."},
     .offset = DEF_OFFSET(sources), .members = RN_KEYS(source_keys), .item_size = sizeof(RnSource)},
    RN_BOUNDARY_LINES_KEY,
    RN_STRUCTURE_KEYS,
    RN_CROSS_SECTIONS_KEY,
    {{"hulls", .type = RN_KEY_LIST, .fallback = "[]", .high = RN_MAX_HULLS,
      .help = "Ships, vehicles and containers, which float if they have a `density` or a `mass`."},
     .offset = DEF_OFFSET(hulls), .members = &rn_hull_keys, .item_size = sizeof(RnHull)},
    {{"debris", .type = RN_KEY_LIST, .fallback = "[]", .high = RN_MAX_DEBRIS_GROUPS,
      .help = "Shapes, each with a `count` of small objects that drift. Adds the field `debris`."},
     .offset = DEF_OFFSET(debris), .members = RN_KEYS(debris_keys),
     .item_size = sizeof(RnDebrisGroup), .geometry = RN_GEOMETRY_AREA},
    {{"pressure", .type = RN_KEY_FIELD, RN_RANGE(-1e6, 1e6), .unit = "m2/s2",
      .help = "Surface pressure / density. Setting it adds the field `pressure`."},
     .offset = DEF_OFFSET(pressure),
     RN_INPUT(RN_USE_CELLS)},
    {{"arrival_depth", RN_RANGE(1e-9, 1e4), .unit = "m",
      .help = "Adds `arrival_time`: when each cell first gains this much depth."},
     .offset = DEF_OFFSET(arrival_depth)},
    RN_FLOOD_DEPTH_KEY,
    {{"foam", .type = RN_KEY_GROUP,
      .help = "Adds the field `foam`. The default `decay` is 0.65/s."},
     .offset = DEF_OFFSET(foam), .members = RN_KEYS(foam_keys)},
    {{"material", .type = RN_KEY_GROUP,
      .help = "Adds the field `material`. The default `decay` is 0.035/s, and `limit` a third "
              "of the domain's longer side."},
     .offset = DEF_OFFSET(material), .members = RN_KEYS(material_keys)},
    {{"pointer.strength", RN_RANGE(0, 1000), .unit = "1/s",
      .help = "Strength of the pointer's stroke. The default is 1.15 sqrt(gravity / radius)."},
     .offset = DEF_OFFSET(pointer_strength), .absent_is_nan = true},
    {{"pointer.radius", SIZE_RANGE, .unit = "m",
      .help = "Radius of the pointer's stroke. The default is a tenth of the shorter side."},
     .offset = DEF_OFFSET(pointer_radius)},
};
// clang-format on

const RnKeys rn_shallow_keys = {keys, RN_COUNT(keys)};
