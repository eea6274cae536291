// Builds the initial state on the host.
#include "models/shallow/shallow.h"

#include <math.h>

#include "grid/fields.h"

typedef struct InitialState {
    RnShallow *shallow;
    float *bed, *depth;
    RnSubgridTables tables; // if it has values, `bed` is each cell's lowest ground
    double level;           // of the patch being filled
} InitialState;

static double quantize_stored_elevation(const RnShallow *shallow, double elevation) {
    const double quantum = rn_get_shallow_host_state(shallow)->level_quantum;
    return quantum > 0 ? floor(elevation / quantum + 0.5) * quantum : elevation;
}

double rn_quantize_level(const RnShallow *shallow, double elevation) {
    return quantize_stored_elevation(shallow, rn_to_stored_elevation(shallow, elevation));
}

static void fill_to_level(void *user, size_t cell) {
    const InitialState *initial = user;
    const double depth = rn_quantize_level(initial->shallow, initial->level) - initial->bed[cell];
    const size_t nx = (size_t)initial->shallow->grid.nx;
    initial->depth[cell] =
        !(depth > 0) ? 0
        : initial->tables.values
            ? (float)rn_compute_stored_depth(initial->shallow, &initial->tables, (int)(cell % nx),
                                             (int)(cell / nx), depth)
            : (float)depth;
}

// With subgrid tables, a cell's water may lie across a crest from its centre.
static bool is_centre_connected(const InitialState *initial, int i, int j) {
    return initial->tables.anchors[rn_get_table_index(&initial->tables, i, j)].centre_access <
           rn_to_stored_elevation(initial->shallow, initial->level);
}

static void fill_connected_cell(void *user, size_t cell) {
    const InitialState *initial = user;
    const size_t nx = (size_t)initial->shallow->grid.nx;
    if (!initial->tables.values || is_centre_connected(initial, (int)(cell % nx), (int)(cell / nx)))
        fill_to_level(user, cell);
}

// Of the other cells, a patch covers those whose anchors it contains.
static void fill_disconnected_cells(InitialState *initial, const RnShape *shape) {
    const RnShallow *shallow = initial->shallow;
    const RnGrid grid = shallow->grid;
    double low[2], high[2];
    if (!initial->tables.values || !rn_get_shape_bounds(shape, grid, low, high))
        return;
    int first[2], last[2];
    for (int axis = 0; axis < 2; axis++) {
        const int limit = rn_get_axis_cell_count(shallow, axis) - 1;
        first[axis] = rn_clamp_cell_index(rn_get_cell_coordinate(shallow, low, axis), limit);
        last[axis] = rn_clamp_cell_index(rn_get_cell_coordinate(shallow, high, axis), limit);
    }
    for (int j = first[1]; j <= last[1]; j++) {
        for (int i = first[0]; i <= last[0]; i++) {
            const size_t cell = rn_get_cell_index(shallow, i, j);
            const float *position =
                initial->tables.anchors[rn_get_table_index(&initial->tables, i, j)].position;
            const double point[] = {grid.origin[0] + (i + (double)position[0]) * grid.spacing[0],
                                    grid.origin[1] + (j + (double)position[1]) * grid.spacing[1]};
            if (!is_centre_connected(initial, i, j) && !rn_is_solid(shallow, cell) &&
                (initial->depth[cell] > 0 ||
                 rn_to_stored_elevation(shallow, initial->level) > initial->bed[cell]) &&
                rn_shape_contains(shape, grid, point))
                fill_to_level(initial, cell);
        }
    }
}

static void fill_water(InitialState *initial) {
    const RnShallowDef *def = &initial->shallow->def;
    const bool has_level = rn_is_value_set(&def->initial_level),
               has_depth = rn_is_value_set(&def->initial_depth);
    for (size_t cell = 0; cell < rn_get_cell_count(initial->shallow); cell++) {
        initial->level = rn_get_cell_value(&def->initial_level, cell);
        if (has_level)
            fill_to_level(initial, cell);
        else
            initial->depth[cell] =
                has_depth ? (float)rn_get_cell_value(&def->initial_depth, cell) : 0;
    }
    for (int k = 0; k < def->patches.count; k++) {
        initial->level = def->patches.items[k].level;
        rn_visit_cells(&def->patches.items[k].shape, initial->shallow->grid, fill_connected_cell,
                       initial);
        fill_disconnected_cells(initial, &def->patches.items[k].shape);
    }
}

// The bed and the levels are rounded to the last place of the maximum depth. Then depth plus bed
// equals the level exactly, and a lake at rest stays exactly at rest.
static void fill_bed_and_water(InitialState *initial) {
    const RnShallow *shallow = initial->shallow;
    rn_generate_bed(shallow, shallow->grid, &shallow->def.bed, initial->bed);
    fill_water(initial);
    int exponent;
    if (frexp(1.001 * rn_find_max_abs(initial->depth, rn_get_cell_count(shallow)), &exponent) == 0)
        return;
    rn_get_shallow_host_state(shallow)->level_quantum = ldexp(1, exponent - 24);
    for (size_t cell = 0; cell < rn_get_cell_count(shallow); cell++)
        initial->bed[cell] = (float)quantize_stored_elevation(shallow, initial->bed[cell]);
    fill_water(initial);
}

// The tables keep their own rounding error from moving a lake, so nothing is quantized.
static RnStatus fill_subgrid_water(InitialState *initial) {
    RnShallow *shallow = initial->shallow;
    RN_TRY(rn_build_subgrid_tables(shallow, &initial->tables));
    rn_upload_subgrid_tables(shallow, &initial->tables, initial->bed);
    for (int j = 0; j < shallow->grid.ny; j++)
        for (int i = 0; i < shallow->grid.nx; i++)
            initial->bed[rn_get_cell_index(shallow, i, j)] =
                *rn_get_table_entry(&initial->tables, TABLE_LOWEST_BED, i, j);
    fill_water(initial);
    return RN_OK;
}

static void initialize_host_state(const InitialState *initial) {
    const RnShallow *shallow = initial->shallow;
    const size_t count = rn_get_cell_count(shallow);
    RnShallowHostState *host_state = rn_get_shallow_host_state(shallow);
    double depth_sum = 0, level_sum = 0, wet_count = 0, min_bed = INFINITY, max_bed = -INFINITY;
    for (size_t cell = 0; cell < count; cell++) {
        const double bed = initial->bed[cell], depth = initial->depth[cell];
        min_bed = bed < min_bed ? bed : min_bed;
        max_bed = bed > max_bed ? bed : max_bed;
        depth_sum += depth > 0 ? depth : 0;
        level_sum += depth > 0 ? bed + depth : 0;
        wet_count += depth > 0;
    }
    rn_find_min_boundary_beds(initial->shallow, initial->bed);
    host_state->balance =
        (RnVolumeBalance){.initial_volume = depth_sum * rn_get_cell_area(shallow),
                          .datum = (float)(wet_count > 0 ? level_sum / wet_count : min_bed)};
    host_state->optical_depth =
        wet_count > 0 ? 0.6 * depth_sum / wet_count : fmax(0.05 * (max_bed - min_bed), 0.05);
    host_state->has_varying_bed = max_bed > min_bed || shallow->subgrid.is_present;
    host_state->shore_level = host_state->balance.datum;
    host_state->terrain_height =
        fmax(max_bed - host_state->shore_level, 3 * host_state->optical_depth);
}

static void upload_initial_state(const InitialState *initial) {
    RnShallow *shallow = initial->shallow;
    RnModel *model = &shallow->model;
    RnDevice *device = model->device;
    rn_upload_field(device, rn_get_channel(shallow->ground, BED), initial->bed,
                    RN_NO_DUPLICATE_FACES);
    rn_upload_field(device, rn_get_channel(shallow->water, DEPTH), initial->depth,
                    RN_NO_DUPLICATE_FACES);
    rn_set_initial_value(model, "u", &shallow->def.initial_u);
    rn_set_initial_value(model, "v", &shallow->def.initial_v);
    if (shallow->has_pressure)
        rn_set_initial_value(model, "pressure", &shallow->def.pressure);
    rn_rescale_field(device, shallow->tracers, 0, 0);
    rn_rescale_field(device, shallow->banks, 0, 0);
    rn_rescale_field(device, shallow->boundary_state, 0, 0);
    rn_set_boundary_beds(shallow, initial->bed);
    rn_upload_geometry(shallow);
    rn_upload_outlet_slopes(shallow, initial->bed);
    float *scratch = initial->bed; // the bed has been uploaded
    rn_upload_roughness(shallow, scratch);
    rn_upload_soil(shallow, scratch);
    rn_rescale_field(device, shallow->edited_depth, 0, 0);
    rn_rescale_field(device, shallow->flood_maps, 0, 0);
    rn_reset_level_map(shallow);
    if (shallow->flood_maps.channels > MAP_ARRIVAL) {
        for (size_t cell = 0; cell < rn_get_cell_count(shallow); cell++)
            scratch[cell] = -(fmaxf(initial->depth[cell], 0) + (float)shallow->def.arrival_depth);
        rn_upload_field(device, rn_get_channel(shallow->flood_maps, MAP_ARRIVAL), scratch,
                        RN_NO_DUPLICATE_FACES);
    }
}

RnStatus rn_initialize_shallow_state(RnModel *model) {
    RnShallow *shallow = (RnShallow *)model;
    RnContext *context = model->device->context;
    RN_TRY(rn_allocate_face_lists(shallow));
    RN_TRY(rn_update_runoff(shallow, rn_get_shallow_host_state(shallow)->solid));
    float *bed = rn_allocate(context, 2 * rn_get_cell_count(shallow) * sizeof *bed);
    if (!bed)
        return RN_NO_MEMORY;
    InitialState initial = {
        .shallow = shallow, .bed = bed, .depth = bed + rn_get_cell_count(shallow)};
    RnStatus status = RN_OK;
    if (shallow->subgrid.is_present)
        status = fill_subgrid_water(&initial);
    else
        fill_bed_and_water(&initial);
    rn_release(context, initial.tables.values);
    if (status == RN_OK)
        status = rn_seed_debris(shallow);
    if (status != RN_OK) {
        rn_release(context, bed);
        return status;
    }
    for (size_t cell = 0; cell < rn_get_cell_count(shallow); cell++)
        initial.depth[cell] = rn_is_solid(shallow, cell) ? -1 : initial.depth[cell];
    initialize_host_state(&initial);
    upload_initial_state(&initial);
    rn_release(context, bed);

    rn_initialize_dynamic_hulls(shallow);
    rn_refresh_shallow_state(model);
    return RN_OK;
}
