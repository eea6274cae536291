// The step of the dynamic hulls. It has the same launches for any number of them.
#include "models/shallow/shallow.h"

#include "models/shallow/hulls/dynamic.h"

static_assert((int)REPORT_LEVEL == (int)RN_LOAD_LEVEL &&
                  (int)REPORT_TORQUE_X == (int)RN_LOAD_TORQUE_X &&
                  (int)REPORT_TORQUE_Z == (int)RN_LOAD_TORQUE_Z &&
                  (int)REPORT_WORD_COUNT == (int)RN_LOAD_WORDS,
              "the kernels' names agree with the host's");
static_assert((int)HULL_STATE_WORD_COUNT <= (int)MODEL_STATE_WORD_COUNT);

static HullGrid get_hull_grid(const RnShallow *shallow) {
    const RnBodyWorld *world = &shallow->model.bodies.world;
    HullGrid grid = {.cells = {shallow->grid.nx, shallow->grid.ny},
                     .inverse_unit = (float)(1 / world->unit),
                     .minimum_depth = (float)shallow->def.minimum_depth,
                     .displacement_channel = shallow->hulls.displacement_channel,
                     .barriers = rn_get_sampling_barriers(shallow)};
    for (int axis = 0; axis < 2; axis++) {
        grid.is_periodic[axis] = world->periodic_axes >> axis & 1;
        grid.spacing[axis] = (float)(world->spacing[axis] / world->unit);
    }
    for (int side = 0; side < 4; side++)
        grid.is_wall[side] = world->wall_sides >> side & 1;
    return grid;
}

// The bands include one ghost row on each side.
static RnExtent get_grid_band_extent(const RnShallow *shallow) {
    const int row_count = shallow->grid.ny + 2;
    return rn_get_band_extent(row_count, 256 * shallow->hulls.row_count / row_count);
}

typedef enum FootprintSource { FROM_POSES, FROM_POSES_TO_STATE, FROM_STATE } FootprintSource;

static void locate_footprints(RnShallow *shallow, FootprintSource source) {
    const RnBodySet *set = &shallow->model.bodies;
    launch_locate_footprints(shallow->model.device, rn_get_body_lane_extent(set->count),
                             &(LocateFootprints){.table = set->table,
                                                 .records = shallow->hulls.records,
                                                 .grid = get_hull_grid(shallow),
                                                 .hull_count = set->count,
                                                 .loads_state = source == FROM_STATE,
                                                 .stores_state = source == FROM_POSES_TO_STATE});
}

static void rasterize_hulls(RnShallow *shallow, bool updates_head) {
    launch_rasterize_hulls(shallow->model.device, get_grid_band_extent(shallow),
                           &(RasterizeHulls){.ground = shallow->ground,
                                             .flags = shallow->flags,
                                             .records = shallow->hulls.records,
                                             .grid = get_hull_grid(shallow),
                                             .blocks = shallow->blocks,
                                             .hull_count = shallow->model.body_count,
                                             .updates_head = updates_head,
                                             .inverse_gravity = (float)(1 / shallow->def.gravity)});
}

// `mode` is a HULL_LOADS_*.
static void compute_loads(RnShallow *shallow, int mode, double dt) {
    RnModel *model = &shallow->model;
    const RnHullList *list = &shallow->hulls;
    const RnBodyWorld *world = &model->bodies.world;
    launch_sum_footprint_rows(
        model->device,
        (RnExtent){.x = FOOTPRINT_ROWS_PER_LINE,
                   .y = rn_ceil_div(list->row_count, FOOTPRINT_ROWS_PER_LINE),
                   .extra_rows = 8 * list->row_count / model->bodies.dynamic_count},
        &(SumFootprintRows){.water = shallow->water,
                            .ground = shallow->ground,
                            .flags = shallow->flags,
                            .table = model->bodies.table,
                            .records = list->records,
                            .rows = list->rows,
                            .grid = get_hull_grid(shallow),
                            .row_count = list->row_count,
                            .row_pitch = list->row_pitch,
                            .inverse_gravity = (float)(1 / shallow->def.gravity),
                            .dt = (float)dt});
    launch_compute_hull_loads(
        model->device, rn_get_body_lane_extent(model->body_count),
        &(ComputeHullLoads){.table = model->bodies.table,
                            .records = list->records,
                            .loads = model->loads,
                            .rows = list->rows,
                            .grid = get_hull_grid(shallow),
                            .hull_count = model->body_count,
                            .row_pitch = list->row_pitch,
                            .mode = mode,
                            .gravity = (float)(shallow->def.gravity / world->unit),
                            .dt = (float)dt,
                            .force_unit = (float)(rn_get_mass_unit(world) * world->unit)});
}

void rn_initialize_dynamic_hulls(RnShallow *shallow) {
    if (!shallow->model.bodies.count)
        return;
    rn_upload_bodies(&shallow->model.bodies);
    rn_refresh_subgrid_state(shallow);
    rn_rebuild_head(shallow);
    locate_footprints(shallow, FROM_POSES);
    compute_loads(shallow, HULL_LOADS_INITIALIZE, 0);
    locate_footprints(shallow, FROM_POSES_TO_STATE);
    rasterize_hulls(shallow, true);
    rn_accumulate_edited_depth(shallow, -1);
    launch_subtract_displacement(
        shallow->model.device, rn_get_field_extent(shallow->water),
        &(SubtractDisplacement){.water = shallow->water,
                                .ground = shallow->ground,
                                .subgrid = rn_get_subgrid_view(shallow),
                                .displacement_channel = shallow->hulls.displacement_channel});
    rn_accumulate_edited_depth(shallow, 1);
}

// The head then belongs to the time of the new depths, so the coupling is symplectic.
void rn_move_dynamic_hulls(RnShallow *shallow, double dt) {
    if (!shallow->model.bodies.count)
        return;
    rn_begin_phase(&shallow->model, "hulls");
    rn_integrate_body_poses(&shallow->model.bodies, dt);
    locate_footprints(shallow, FROM_POSES_TO_STATE);
    rasterize_hulls(shallow, true);
}

void rn_accelerate_dynamic_hulls(RnShallow *shallow, double dt) {
    RnModel *model = &shallow->model;
    RnBodySet *set = &model->bodies;
    if (!set->count)
        return;
    rn_begin_phase(model, "hulls");
    compute_loads(shallow, HULL_LOADS_STEP, dt);
    rn_accelerate_bodies(set, dt, model->error_flag, rn_get_step_tag(model));
    rn_begin_phase(model, "contacts");
    set->contacts.terrain = (RnContactTerrain){.bed = rn_get_mean_bed(shallow),
                                               .depth = rn_get_channel(shallow->water, DEPTH),
                                               .crests = shallow->hulls.crests};
    rn_resolve_contacts(set, dt);
    rn_begin_phase(model, "hulls");
    launch_apply_hull_drag(model->device, get_grid_band_extent(shallow),
                           &(ApplyHullDrag){.water = shallow->water,
                                            .scratch = shallow->intermediate,
                                            .ground = shallow->ground,
                                            .flags = shallow->flags,
                                            .table = set->table,
                                            .records = shallow->hulls.records,
                                            .grid = get_hull_grid(shallow),
                                            .blocks = shallow->blocks,
                                            .hull_count = set->count,
                                            .dt = (float)dt});
}

void rn_measure_dynamic_hull_loads(RnShallow *shallow) {
    if (!shallow->model.bodies.count)
        return;
    rn_derive_body_words(&shallow->model.bodies, 0, shallow->model.body_count);
    locate_footprints(shallow, FROM_POSES);
    compute_loads(shallow, HULL_LOADS_REPORT, 0);
}

void rn_restore_displacement(RnShallow *shallow, bool updates_head) {
    const int channel = shallow->hulls.displacement_channel;
    if (channel)
        rn_rescale_field(shallow->model.device, rn_get_padded_channel(shallow->ground, channel), 0,
                         0);
    if (!shallow->model.bodies.count)
        return;
    rn_upload_hull_records(shallow);
    locate_footprints(shallow, FROM_STATE);
    rasterize_hulls(shallow, updates_head);
}

void rn_finish_hull_edits(RnModel *model) {
    RnShallow *shallow = (RnShallow *)model;
    rn_upload_hull_records(shallow);
    if (shallow->hulls.is_head_stale)
        rn_rebuild_head(shallow);
}

void rn_draw_hulls(void *model, Canvas canvas, RnExtent extent, float brightness) {
    RnShallow *shallow = model;
    RnBodySet *set = &shallow->model.bodies;
    if (!set->count)
        return;
    rn_derive_body_words(set, 0, set->count);
    launch_draw_hulls(
        shallow->model.device, rn_get_band_extent(extent.y, extent.x),
        &(DrawHulls){.canvas = canvas,
                     .water = shallow->water,
                     .ground = shallow->ground,
                     .table = set->table,
                     .records = shallow->hulls.records,
                     .grid = get_hull_grid(shallow),
                     .hull_count = set->count,
                     .width = extent.x,
                     .row_count = extent.y,
                     .inverse_attenuation_depth =
                         (float)(1 / rn_get_shallow_host_state(shallow)->optical_depth),
                     .brightness = brightness});
}
