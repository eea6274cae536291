// The shallow-water time step.
#include "models/shallow/shallow.h"

#include <math.h>

#include "core/exact_math.h"

// A fixed step above this Courant number is reported as diverged.
static constexpr double DIVERGED_COURANT = 1.5;

enum { MIN_CELLS_FOR_WHOLE_BLOCKS = 1 << 20 };

// The period is a multiple of the last place of every f32 depth under 8192 m.
void rn_accumulate_source_depth(double *accumulated, double amount, float *before, float *after) {
    const double period = 0x1p-10, new_total = *accumulated + amount;
    *before = (float)*accumulated;
    *after = (float)new_total;
    *accumulated = new_total - period * floor(new_total / period);
}

// A discharge boundary lowers the bed of its ghost cells.
static bool has_varying_bed(const RnShallow *shallow) {
    bool has_inlet = false;
    for (int side = 0; side < 4; side++)
        has_inlet = has_inlet || shallow->def.boundary[side].type == RN_BOUNDARY_DISCHARGE;
    return has_inlet || rn_get_shallow_host_state(shallow)->has_varying_bed;
}

// An adaptive step cannot anticipate the first water on a dry slope, and may be far too long for
// it. Nothing else crosses two cells in a step, and this cap keeps such a film below free fall.
static float compute_speed_cap(const RnShallow *shallow, double dt) {
    const double user_cap = shallow->def.speed_cap > 0 ? shallow->def.speed_cap : 1e30;
    if (shallow->model.fixed_step > 0 || dt == 0)
        return (float)user_cap;
    return (float)fmin(user_cap, 2 * fmax(shallow->grid.spacing[0], shallow->grid.spacing[1]) / dt);
}

// The depth h at which the friction length, h^(4/3) / (g n^2), is a quarter of a cell. With a
// roughness channel, the kernels scale that of n = 1.
static double compute_film_depth(const RnShallow *shallow) {
    const RnShallowDef *def = &shallow->def;
    const double root = sqrt(0.25 * shallow->min_spacing * def->gravity) *
                        (shallow->roughness_channel ? 1 : def->manning);
    return root * sqrt(root);
}

static StepParameters make_step_parameters(const RnShallow *shallow, double dt, int due_level) {
    const RnShallowDef *def = &shallow->def;
    const double dt_over_dx = dt / shallow->grid.spacing[0],
                 dt_over_dy = dt / shallow->grid.spacing[1];
    return (StepParameters){
        .kick = {.ground = shallow->ground,
                 .has_varying_bed = has_varying_bed(shallow),
                 .has_friction = rn_has_friction(shallow),
                 .has_pressure = shallow->has_pressure,
                 .roughness_channel = shallow->roughness_channel,
                 .gravity = {(float)(0.5 * def->gravity * dt_over_dx),
                             (float)(0.5 * def->gravity * dt_over_dy)},
                 .friction =
                     (float)(0.5 * dt * def->gravity *
                             (shallow->roughness_channel ? 1 : def->manning * def->manning)),
                 .decay_factor = (float)rn_exp_negative(0.5 * def->damping * dt),
                 .speed_cap = compute_speed_cap(shallow, dt),
                 .minimum_depth = (float)def->minimum_depth},
        .blocks = shallow->blocks,
        .barriers = shallow->geometry.barriers,
        .due_level = due_level,
        .period = 1,
        .dt_over_spacing = {(float)dt_over_dx, (float)dt_over_dy},
        .gravity = (float)def->gravity,
        .film_depth = (float)compute_film_depth(shallow)};
}

// The highest time level whose steps start or end after `step_count` steps of the current cycle.
static int find_due_level(const RnModel *model, int step_count) {
    return __builtin_ctz((unsigned)(step_count | model->cycle_length));
}

// 1, or 0 between walls, whose ghost columns never change.
static int get_margin(const RnShallow *shallow, double dt) {
    return dt == 0 || !rn_is_axis_closed(shallow, 0);
}

// The cells of the grid, with `low_rows` ghost rows below it and `high_count` ghost cells above. A
// GPU takes `short_row_count` rows for each index, unless whole blocks are enough to occupy it.
static PassRegion make_region(const RnShallow *shallow, double dt, int low_rows, int high_count,
                              int short_row_count) {
    const int margin = get_margin(shallow, dt);
    const bool is_short = shallow->model.device->capabilities.has_parallel_invocations &&
                          rn_get_cell_count(shallow) < MIN_CELLS_FOR_WHOLE_BLOCKS;
    return (PassRegion){{.left = low_rows > 0 ? -margin * MARGIN_COLUMNS : 0,
                         .right = shallow->grid.nx + margin * high_count,
                         .bottom = -low_rows,
                         .top = shallow->grid.ny + high_count},
                        is_short ? short_row_count : BLOCK_HEIGHT};
}

static RnExtent get_region_extent(PassRegion region) {
    return (RnExtent){.x = region.box.right - region.box.left,
                      .y = rn_ceil_div(-region.box.bottom, region.row_count) +
                           rn_ceil_div(region.box.top, region.row_count),
                      .extra_rows = region.row_count - 1};
}

// The first pass: half a kick, and the mass flux through each face.
static void compute_mass_fluxes(RnShallow *shallow, const StepParameters *step, double dt) {
    ComputeMassFluxes args = {.step = *step,
                              .water = shallow->water,
                              .intermediate = shallow->intermediate,
                              .flags = shallow->flags,
                              .flood_maps = shallow->flood_maps,
                              .records_flow = dt > 0 && shallow->model.cycle_index == 0,
                              .flood_depth = (float)shallow->def.flood_depth,
                              .banks = shallow->banks,
                              .has_banks = rn_has_banks(shallow)};
    args.step.region = make_region(shallow, dt, MARGIN_ROWS, MARGIN_ROWS + 1, 2);
    const RnExtent extent = get_region_extent(args.step.region);
    if (shallow->subgrid.is_present)
        launch_compute_subgrid_fluxes(
            shallow->model.device, extent,
            &(ComputeSubgridFluxes){.step = args.step,
                                    .subgrid = rn_get_subgrid_view(shallow),
                                    .water = shallow->water,
                                    .intermediate = shallow->intermediate,
                                    .flags = shallow->flags,
                                    .flood_maps = shallow->flood_maps,
                                    .records_flow = args.records_flow,
                                    .flood_depth = args.flood_depth});
    else
        launch_compute_mass_fluxes(shallow->model.device, extent, &args);
}

// The second pass.
static void update_depth(RnShallow *shallow, const StepParameters *step, double dt) {
    UpdateDepth update = {.blocks = shallow->blocks,
                          .intermediate = shallow->intermediate,
                          .water = shallow->water,
                          .flood_maps = shallow->flood_maps,
                          .flags = shallow->flags,
                          .region = make_region(shallow, dt, 1, 1, 1),
                          .due_level = step->due_level,
                          .time = (float)(shallow->model.time + dt)};
    launch_update_depth(shallow->model.device, get_region_extent(update.region), &update);
    rn_update_due_peak_depths(shallow, step->due_level);
}

static void advect_along_banks(RnShallow *shallow, StepParameters step, double dt) {
    step.region = make_region(shallow, dt, 0, 1, 1);
    rn_advect_along_banks(shallow, &step, get_region_extent(step.region));
}

// The last pass: momentum transport, and the second half kick.
static void update_momentum(RnShallow *shallow, const StepParameters *step, double dt) {
    const RnModel *model = &shallow->model;
    const RnGrid grid = shallow->grid;
    UpdateMomentum args = {
        .step = *step,
        .intermediate = shallow->intermediate,
        .water = shallow->water,
        .cfl_speeds = shallow->cfl_speeds,
        .flags = shallow->flags,
        .error_flag = model->error_flag,
        .is_semi_lagrangian = shallow->def.advection == RN_ADVECTION_SEMI_LAGRANGIAN,
        .step_tag = rn_get_step_tag(model),
        .weight_x = (float)(shallow->min_spacing / grid.spacing[0]),
        .weight_y = (float)(shallow->min_spacing / grid.spacing[1]),
        .wave_weight = (float)rn_compute_wave_cfl_speed(shallow, sqrt(shallow->def.gravity)),
        .diverged_cfl_speed = model->fixed_step > 0 && dt > 0
                                  ? (float)(DIVERGED_COURANT * shallow->min_spacing / dt)
                                  : 1e18f};
    args.step.region = make_region(shallow, dt, 0, 1, BLOCK_HEIGHT);
    const RnExtent extent = get_region_extent(args.step.region);
    if (shallow->subgrid.is_present)
        launch_advect_subgrid_momentum(model->device, extent, &args);
    else
        launch_update_momentum(model->device, extent, &args);
    if (dt > 0)
        advect_along_banks(shallow, *step, dt);
    rn_limit_levee_velocities(shallow, dt);
    rn_clear_border_ghosts(shallow);
}

// A step with dt = 0 closes the faces that cannot carry water, and measures every block's CFL
// speed.
void rn_refresh_shallow_state(RnModel *model) {
    RnShallow *shallow = (RnShallow *)model;
    rn_refresh_subgrid_state(shallow);
    if (model->time == 0) // writes before the first step are initial conditions
        rn_classify_open_sides(shallow, true);
    rn_get_shallow_host_state(shallow)->speed_history = (RnSpeedHistory){};
    rn_rebuild_head(shallow);
    rn_fill_shallow_ghosts(shallow, 0, 0);
    rn_fill_shallow_ghosts(shallow, 1, 0);
    rn_select_blocks(shallow, true, 0, 0);
    const StepParameters step = make_step_parameters(shallow, 0, 0);
    compute_mass_fluxes(shallow, &step, 0);
    rn_limit_levee_fluxes(shallow, 0);
    rn_apply_listed_boundaries(shallow, 0);
    update_depth(shallow, &step, 0);
    update_momentum(shallow, &step, 0);
    rn_restore_boundary_velocities(shallow);
    shallow->activates_all_blocks = true;
}

// Each step fills the ghost cells of the sides that are not walls.
void rn_resume_shallow_state(RnModel *model) {
    RnShallow *shallow = (RnShallow *)model;
    rn_upload_restored_meters(shallow);
    rn_refresh_subgrid_state(shallow);
    rn_upload_crests(shallow);
    if (shallow->hulls.has_head_field && !shallow->hulls.is_head_stale)
        rn_restore_displacement(shallow, false);
    else
        rn_rebuild_head(shallow);
    for (int axis = 0; axis < 2; axis++)
        if (rn_is_axis_closed(shallow, axis))
            rn_fill_shallow_ghosts(shallow, axis, 0);
    rn_restore_boundary_velocities(shallow);
    shallow->activates_all_blocks = true;
}

static void apply_local_forcing(RnShallow *shallow, double dt) {
    double *stroke_speeds = rn_get_shallow_host_state(shallow)->stroke_speeds;
    stroke_speeds[1] = stroke_speeds[0];
    stroke_speeds[0] = 0;
    rn_apply_pointer_stroke(shallow, dt);
    rn_apply_sources(shallow, dt);
    rn_step_kinematic_hulls(shallow, dt);
}

static void apply_boundary_conditions(RnShallow *shallow, double dt) {
    rn_classify_open_sides(shallow, false);
    for (int axis = 0; axis < 2; axis++) {
        if (rn_is_axis_periodic(shallow, axis)) // before its ghost cells copy them
            rn_restore_boundary_velocities(shallow);
        if (!rn_is_axis_closed(shallow, axis)) // a wall's ghost cells never change
            rn_fill_shallow_ghosts(shallow, axis, dt);
    }
    if (shallow->model.cycle_index > 0 || !rn_is_axis_closed(shallow, 0) ||
        !rn_is_axis_closed(shallow, 1))
        rn_restore_boundary_velocities(shallow);
}

// Rain follows the flow, so that the next cycle records in the flood maps the very state that a
// readback sees.
static void finish_cycle(RnShallow *shallow, double dt) {
    RnModel *model = &shallow->model;
    shallow->activates_all_blocks = false;
    rn_restore_boundary_velocities(shallow);
    rn_advect_debris(shallow, model->time + dt, (model->cycle_index + 1) * dt);
    rn_begin_phase(model, "forcing");
    rn_apply_rain_and_infiltration(shallow, model->time - model->cycle_index * dt,
                                   (model->cycle_index + 1) * dt);
    rn_update_level_map(shallow);
}

void rn_step_shallow(RnModel *model, double dt) {
    RnShallow *shallow = (RnShallow *)model;

    rn_begin_phase(model, "forcing");
    apply_local_forcing(shallow, dt);
    rn_begin_phase(model, "boundaries");
    rn_classify_banks(shallow,
                      make_step_parameters(shallow, dt, 0)); // before a border has ghost cells
    apply_boundary_conditions(shallow, dt);
    if (model->cycle_index == 0) {
        rn_begin_phase(model, "active_blocks");
        rn_record_cfl_speed(shallow);
        rn_select_blocks(shallow, shallow->activates_all_blocks, find_due_level(model, 0), dt);
    }
    if (rn_has_tracers(shallow)) {
        rn_begin_phase(model, "tracers");
        rn_advance_surface_tracers(shallow, dt);
    }
    rn_begin_phase(model, "mass_flux");
    StepParameters step =
        make_step_parameters(shallow, dt, find_due_level(model, model->cycle_index));
    compute_mass_fluxes(shallow, &step, dt);
    if (model->cycle_length > 1)
        rn_limit_held_fluxes(shallow, step.due_level);
    rn_apply_face_lists(shallow, dt);
    rn_begin_phase(model, "depth");
    step.due_level = find_due_level(model, model->cycle_index + 1);
    update_depth(shallow, &step, dt);
    rn_move_dynamic_hulls(shallow, dt);
    rn_begin_phase(model, "momentum");
    update_momentum(shallow, &step, dt);
    rn_accelerate_dynamic_hulls(shallow, dt);
    if (model->cycle_index + 1 >= model->cycle_length)
        finish_cycle(shallow, dt);
}
