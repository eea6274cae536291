#include "models/shallow/hulls/placement.h"

#include "grid/fields.h"

// Intervals between samples, from a hull's center to its side.
enum { MIN_CURVED_INTERVAL_COUNT = 4, MAX_INTERVAL_COUNT = 32 };
enum { DRAFT_COLUMN_COUNT = 32, DRAFT_BISECTION_COUNT = 32 };

// A point may be below the bed by half the hull's height, plus this times its horizontal distance
// from the center. An upright hull is therefore accepted on a slope.
static constexpr double TOLERATED_SLOPE = 0.25;

// ---- The terrain ----

// Rows of `ground` and `water` from the device. Without them, the definition is evaluated.
typedef struct Terrain {
    const RnShallow *shallow;
    float *ground, *water;
    int first_row;
} Terrain;

// As in contacts, an index beyond the grid wraps along a periodic axis, and is otherwise clamped.
static int resolve_index(const RnShallow *shallow, int axis, double index) {
    const int count = rn_get_axis_cell_count(shallow, axis);
    if (rn_is_axis_periodic(shallow, axis))
        index -= count * floor(index / count);
    return rn_clamp_cell_index(index, count - 1);
}

// The cell that contains `point` after a shift by (shift_x, shift_y) cells.
static size_t find_cell(const RnShallow *shallow, const double point[2], double shift_x,
                        double shift_y) {
    return rn_get_cell_index(
        shallow, resolve_index(shallow, 0, rn_get_cell_coordinate(shallow, point, 0) + shift_x),
        resolve_index(shallow, 1, rn_get_cell_coordinate(shallow, point, 1) + shift_y));
}

static float *read_rows(RnDevice *device, Field field, int first_row, int row_count) {
    field.ny = row_count;
    const size_t word_count = rn_count_field_words(field);
    float *words = rn_allocate(device->context, word_count * sizeof *words);
    if (words)
        rn_read_words(device, field.data,
                      (size_t)field.origin + (size_t)first_row * (size_t)field.pitch, word_count,
                      words);
    return words;
}

// Reads the rows that the hull can cover in any orientation.
static RnStatus read_terrain(Terrain *terrain, const RnHull *hull) {
    const RnShallow *shallow = terrain->shallow;
    RnDevice *device = shallow->model.device;
    const double row = rn_get_cell_coordinate(shallow, hull->center, 1),
                 radius =
                     1 + 0.5 * rn_get_length((double[3]){hull->length, hull->beam, hull->height}) /
                             shallow->grid.spacing[1];
    const int last_row = shallow->grid.ny - 1;
    const bool wraps =
        rn_is_axis_periodic(shallow, 1) && (row - radius < 0 || row + radius > last_row);
    terrain->first_row = wraps ? 0 : rn_clamp_cell_index(row - radius, last_row);
    const int row_count =
        (wraps ? last_row : rn_clamp_cell_index(row + radius, last_row)) + 1 - terrain->first_row;
    terrain->ground = read_rows(device, shallow->ground, terrain->first_row, row_count);
    terrain->water = read_rows(device, shallow->water, terrain->first_row, row_count);
    return terrain->ground && terrain->water ? rn_get_device_status(device) : RN_NO_MEMORY;
}

static double get_cell_word(const Terrain *terrain, Field field, const float *words, int channel,
                            size_t cell) {
    const size_t nx = (size_t)field.nx;
    return rn_get_field_row(field, words, channel,
                            (int)(cell / nx) - terrain->first_row)[cell % nx];
}

static double get_cell_bed(const Terrain *terrain, size_t cell) {
    const RnShallow *shallow = terrain->shallow;
    return rn_get_elevation_datum(shallow) +
           (terrain->ground
                ? get_cell_word(terrain, shallow->ground, terrain->ground,
                                shallow->subgrid.view.ground_channel + GROUND_MEAN_BED, cell)
                : rn_evaluate_bed(shallow, cell));
}

static double evaluate_initial_level(const Terrain *terrain, size_t cell) {
    const RnShallowDef *def = &terrain->shallow->def;
    const RnGrid grid = terrain->shallow->grid;
    const size_t i = cell % (size_t)grid.nx, j = cell / (size_t)grid.nx;
    const double center[2] = {grid.origin[0] + ((double)i + 0.5) * grid.spacing[0],
                              grid.origin[1] + ((double)j + 0.5) * grid.spacing[1]};
    for (int k = def->patches.count - 1; k >= 0; k--)
        if (rn_shape_contains(&def->patches.items[k].shape, grid, center))
            return def->patches.items[k].level;
    if (rn_is_value_set(&def->initial_level))
        return rn_get_cell_value(&def->initial_level, cell);
    return rn_is_value_set(&def->initial_depth)
               ? get_cell_bed(terrain, cell) + rn_get_cell_value(&def->initial_depth, cell)
               : -INFINITY;
}

// The level without the depression that other hulls cause. In a dry cell it is at most the bed.
static double get_cell_level(const Terrain *terrain, size_t cell) {
    const RnShallow *shallow = terrain->shallow;
    if (!terrain->ground)
        return evaluate_initial_level(terrain, cell);
    const double depth = get_cell_word(terrain, shallow->water, terrain->water,
                                       shallow->subgrid.is_present ? PEAK_DEPTH : DEPTH, cell);
    if (depth <= shallow->def.minimum_depth)
        return -INFINITY;
    double level = depth + get_cell_word(terrain, shallow->ground, terrain->ground, BED, cell);
    if (shallow->has_pressure)
        level += get_cell_word(terrain, shallow->ground, terrain->ground, HEAD, cell) -
                 get_cell_word(terrain, shallow->ground, terrain->ground, APPLIED_PRESSURE, cell) /
                     shallow->def.gravity;
    return rn_get_elevation_datum(shallow) + level;
}

// The bilinear bed of contacts, in which a solid cell has the elevation of the lowest open one. It
// is -INFINITY between four solid cells.
static double interpolate_bed(const Terrain *terrain, const double point[2]) {
    double beds[2][2], min_bed = INFINITY, weights[2];
    for (int j = 0; j < 2; j++) {
        for (int i = 0; i < 2; i++) {
            const size_t cell = find_cell(terrain->shallow, point, i - 0.5, j - 0.5);
            beds[j][i] =
                rn_is_solid(terrain->shallow, cell) ? INFINITY : get_cell_bed(terrain, cell);
            min_bed = fmin(min_bed, beds[j][i]);
        }
        const double coordinate = rn_get_cell_coordinate(terrain->shallow, point, j) - 0.5;
        weights[j] = coordinate - floor(coordinate);
    }
    if (isinf(min_bed))
        return -INFINITY;
    double bed = min_bed;
    for (int j = 0; j < 2; j++)
        for (int i = 0; i < 2; i++)
            if (!isinf(beds[j][i]))
                bed += (i ? weights[0] : 1 - weights[0]) * (j ? weights[1] : 1 - weights[1]) *
                       (beds[j][i] - min_bed);
    return bed;
}

// ---- The hull's shape ----

// The segment from the bottom to the deck, along the hull's own vertical. Its ends have the
// domain's x and y, and z from `keel`.
typedef struct HullColumn {
    double ends[2][3];
    double length; // over the hull's height
} HullColumn;

// `along` and `across` are -1 to 1 over the length and the beam.
static HullColumn make_column(const RnHull *hull, RnQuaternion orientation, double along,
                              double across) {
    HullColumn column = {.length = hull->shape == RN_HULL_BOX
                                       ? 1
                                       : sqrt(fmax(1 - along * along - across * across, 0))};
    for (int is_deck = 0; is_deck < 2; is_deck++) {
        double *point = column.ends[is_deck];
        point[0] = 0.5 * along * hull->length;
        point[1] = 0.5 * across * hull->beam;
        point[2] = (is_deck ? 0.5 : 0.5 - column.length) * hull->height;
        rn_rotate_vector(orientation, point);
        point[0] += hull->center[0];
        point[1] += hull->center[1];
        point[2] += 0.5 * hull->height;
    }
    return column;
}

// The height of the waterline above `keel` at which the hull displaces its mass, or INFINITY if it
// sinks. It is exact for an upright box.
static double compute_draft(const RnShallow *shallow, const RnHull *hull,
                            RnQuaternion orientation) {
    const double volume =
        hull->length * hull->beam * hull->height * (hull->shape == RN_HULL_BOX ? 1 : RN_TAU / 12);
    const double density =
        hull->dynamics.mass != 0 ? hull->dynamics.mass / volume : hull->dynamics.density;
    if (density > shallow->def.density)
        return INFINITY;
    struct {
        double bottom, extent, length;
    } columns[DRAFT_COLUMN_COUNT * DRAFT_COLUMN_COUNT];
    double low = INFINITY, high = -INFINITY, total_length = 0;
    for (int k = 0; k < RN_COUNT(columns); k++) {
        const int i = k % DRAFT_COLUMN_COUNT, j = k / DRAFT_COLUMN_COUNT;
        const HullColumn column =
            make_column(hull, orientation, (2.0 * i + 1) / DRAFT_COLUMN_COUNT - 1,
                        (2.0 * j + 1) / DRAFT_COLUMN_COUNT - 1);
        columns[k].bottom = fmin(column.ends[0][2], column.ends[1][2]);
        columns[k].extent = fabs(column.ends[1][2] - column.ends[0][2]);
        columns[k].length = column.length;
        low = fmin(low, columns[k].bottom);
        high = fmax(high, columns[k].bottom + columns[k].extent);
        total_length += column.length;
    }
    for (int iteration = 0; iteration < DRAFT_BISECTION_COUNT; iteration++) {
        const double draft = 0.5 * (low + high);
        double submerged_length = 0;
        for (int k = 0; k < RN_COUNT(columns); k++) {
            const double depth = draft - columns[k].bottom;
            if (depth > 0)
                submerged_length +=
                    columns[k].length * (depth < columns[k].extent ? depth / columns[k].extent : 1);
        }
        if (submerged_length * shallow->def.density < total_length * density)
            low = draft;
        else
            high = draft;
    }
    return high;
}

// ---- Placement ----

static RnStatus reject_solid_cell(const RnShallow *shallow, const char *key,
                                  const double point[2]) {
    const bool is_nodata = rn_is_nodata(shallow, find_cell(shallow, point, 0, 0));
    return RN_INVALID_ARGUMENT(shallow->model.device->context, key,
                               "the dynamic hull \"%s\" starts inside %s at (%.10g, %.10g), "
                               "expected open cells; move its \"center\"",
                               key, is_nodata ? "NODATA cells" : "solid cells", point[0], point[1]);
}

// Whether the cell of `point` and its eight neighbours are solid.
static bool is_deep_in_solid(const RnShallow *shallow, const double point[2]) {
    for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++)
            if (!rn_is_solid(shallow, find_cell(shallow, point, i, j)))
                return false;
    return true;
}

typedef struct Placement {
    Terrain terrain;
    const RnHull *hull;
    const char *key;
    bool checks_bed;
    double grounded_keel;        // m: the lowest `keel` at which no point is below the bed
    double level_sum, depth_sum; // of the wet samples; each level is weighted by its depth
} Placement;

static RnStatus sample_terrain(Placement *placement, const double point[3]) {
    const Terrain *terrain = &placement->terrain;
    const RnShallow *shallow = terrain->shallow;
    const RnHull *hull = placement->hull;
    if (!hull->dynamics.ignores_contacts && is_deep_in_solid(shallow, point))
        return reject_solid_cell(shallow, placement->key, point);
    if (placement->checks_bed) {
        const double bed = interpolate_bed(terrain, point), depth = bed - (hull->keel + point[2]),
                     max_depth =
                         0.5 * hull->height +
                         TOLERATED_SLOPE * rn_get_length((double[3]){point[0] - hull->center[0],
                                                                     point[1] - hull->center[1]});
        if (depth > max_depth)
            return RN_INVALID_ARGUMENT(
                shallow->model.device->context, placement->key,
                "the dynamic hull \"%s\" with a \"keel\" of %g m starts %g m below the bed, whose "
                "elevation at (%.10g, %.10g) is %g m; raise \"keel\", or omit it to start on the "
                "bed or afloat",
                placement->key, hull->keel, depth, point[0], point[1], bed);
    }
    if (!isnan(hull->keel))
        return RN_OK;
    placement->grounded_keel =
        fmax(placement->grounded_keel, interpolate_bed(terrain, point) - point[2]);
    const size_t cell = find_cell(shallow, point, 0, 0);
    const double level = get_cell_level(terrain, cell), depth = level - get_cell_bed(terrain, cell);
    if (depth > 0 && !rn_is_solid(shallow, cell)) {
        placement->level_sum += depth * level;
        placement->depth_sum += depth;
    }
    return RN_OK;
}

// Samples the bottom and the deck, up to their edges, about twice in each cell.
static RnStatus sample_hull(Placement *placement, RnQuaternion orientation) {
    const RnHull *hull = placement->hull;
    const bool is_box = hull->shape == RN_HULL_BOX;
    int counts[2];
    for (int axis = 0; axis < 2; axis++)
        counts[axis] = (int)fmin(
            fmax(ceil((axis ? hull->beam : hull->length) / placement->terrain.shallow->min_spacing),
                 is_box ? 1 : MIN_CURVED_INTERVAL_COUNT),
            MAX_INTERVAL_COUNT);
    for (int j = -counts[1]; j <= counts[1]; j++) {
        for (int i = -counts[0]; i <= counts[0]; i++) {
            const double along = (double)i / counts[0], across = (double)j / counts[1];
            const double scale =
                is_box || (i == 0 && j == 0) // maps the square to the disc
                    ? 1
                    : fmax(fabs(along), fabs(across)) / rn_get_length((double[3]){along, across});
            const HullColumn column = make_column(hull, orientation, scale * along, scale * across);
            RN_TRY(sample_terrain(placement, column.ends[0]));
            RN_TRY(sample_terrain(placement, column.ends[1]));
        }
    }
    return RN_OK;
}

RnStatus rn_place_hull(const RnShallow *shallow, const char *key, RnHull *hull) {
    RnDevice *device = shallow->model.device;
    const RnDynamics *dynamics = &hull->dynamics;
    const bool needs_keel = isnan(hull->keel),
               is_allocated = shallow->model.storage.allocated_count > 0,
               can_read_terrain = !is_allocated || rn_can_wait(device);
    if (needs_keel && dynamics->has_center_of_mass)
        return RN_INVALID_ARGUMENT(device->context, key,
                                   "\"%s\" has a \"center_of_mass\", which is in the domain's "
                                   "coordinates, so its \"keel\" must be given",
                                   key);
    if (needs_keel && !can_read_terrain)
        return RN_INVALID_ARGUMENT(
            device->context, key,
            "the \"keel\" of \"%s\" must be given: the bed is on the GPU, and "
            "the context has \"never_wait\"",
            key);
    if ((needs_keel || !dynamics->ignores_contacts) &&
        rn_is_solid(shallow, find_cell(shallow, hull->center, 0, 0)))
        return reject_solid_cell(shallow, key, hull->center);

    Placement placement = {.terrain.shallow = shallow,
                           .hull = hull,
                           .key = key,
                           .checks_bed = !needs_keel && !dynamics->ignores_contacts &&
                                         !(dynamics->locked_axes & RN_LOCK_Z) && can_read_terrain,
                           .grounded_keel = -INFINITY};
    const RnQuaternion orientation =
        rn_make_hull_body(hull, shallow->def.gravity, nullptr).body.orientation;
    RnStatus status = is_allocated && (needs_keel || placement.checks_bed)
                          ? read_terrain(&placement.terrain, hull)
                          : RN_OK;
    if (status == RN_OK)
        status = sample_hull(&placement, orientation);
    rn_release(device->context, placement.terrain.ground);
    rn_release(device->context, placement.terrain.water);
    if (status == RN_OK && needs_keel)
        hull->keel = fmax(placement.grounded_keel,
                          placement.depth_sum > 0 ? placement.level_sum / placement.depth_sum -
                                                        compute_draft(shallow, hull, orientation)
                                                  : -INFINITY);
    return status;
}
