// Selects each step's coarse cells, and converts between particles and particle-free mass.

#include <math.h>

#include "core/exact_math.h"
#include "models/liquid/adaptive/adaptive.h"
#include "models/liquid/forces.h"
#include "models/liquid/inlets.h"
#include "models/liquid/pressure.h"
#include "models/liquid/time_step.h"

static_assert((int)OLD_VELOCITY == COARSE_STATE_CHANNEL_COUNT, "the scratch follows the state");

// On a smaller grid, the buffer layers leave too few cells to coarsen.
enum { MIN_AUTO_CELLS = 32 };

// Coarse cells are inviscid. Up to this nu dt / h^2, viscosity is far below the transfer's
// dissipation.
static constexpr double MAX_DIFFUSION_NUMBER = 0.01;
static constexpr double CALM_WAVE_FRACTION = 0.07;
static constexpr double CALM_SCENE_FRACTION = 0.02;
static constexpr double POINTER_RANGE = 3;              // radii
static constexpr double MAX_SOLID_DISPLACEMENT = 2;     // cells
static constexpr double DYNAMIC_SOLID_DISPLACEMENT = 1; // cells: the limit of an adaptive step

void rn_configure_adaptivity(RnLiquid *liquid) {
    const RnLiquidDef *def = &liquid->def;
    RnAdaptiveGrid *adaptive = &liquid->adaptive;
    const int shortest = rn_min_int(def->cells[0], rn_min_int(def->cells[1], def->cells[2]));
    adaptive->is_enabled = def->adaptive == RN_ADAPTIVE_ON ||
                           (def->adaptive == RN_ADAPTIVE_AUTO && shortest >= MIN_AUTO_CELLS);
    adaptive->grids = (GridLevels){.fine = liquid->grid, .coarse = liquid->grid};
    for (int axis = 0; axis < 3; axis++)
        adaptive->grids.coarse.cells[axis] = (def->cells[axis] + 1) / 2;
    adaptive->grids.coarse.tile_shift = COARSE_TILE_SHIFT;
}

// The most nearly cubic lattice with about the particle count of a coarse cell.
static RestLattice compute_rest_lattice(const RnLiquid *liquid) {
    const double particle_count =
        8 * liquid->cell_volume / rn_get_liquid_host_state(liquid)->particle_volume;
    const int side = rn_min_int(10, rn_max_int(1, (int)(rn_cube_root(particle_count) + 0.5)));
    return (RestLattice){
        .particle_count = (float)particle_count,
        .counts = {side, rn_min_int(10, rn_max_int(1, (int)(particle_count / (side * side) + 0.5))),
                   side}};
}

// reseed_particles reads the offset after each cell's.
static uint64_t count_offset_words(int cell_count) {
    return (uint64_t)rn_get_padded_scan_length(cell_count);
}

// Air is important, unless the importance is frozen at its initial zero.
void rn_reserve_coarse_grid(RnLiquid *liquid) {
    static const float AIR[COARSE_CELL_CHANNEL_COUNT] = {[COARSE_CELL_IMPORTANCE] = 1};
    RnAdaptiveGrid *adaptive = &liquid->adaptive;
    RnBlockTable *blocks = &liquid->coarse_blocks;
    if (!adaptive->is_enabled)
        return;
    adaptive->rest_lattice = compute_rest_lattice(liquid);
    const float *background = liquid->def.adaptivity.freeze_importance ? nullptr : AIR;
    rn_add_sparse_field(blocks, &adaptive->grids.coarse_state, COARSE_CHANNEL_COUNT,
                        RN_SPARSE_STATE, nullptr);
    rn_add_sparse_field(blocks, &adaptive->grids.coarse_cells, COARSE_CELL_CHANNEL_COUNT,
                        RN_SPARSE_STATE, background);
    rn_add_sparse_field(blocks, &adaptive->proposed_cells, COARSE_CELL_CHANNEL_COUNT,
                        RN_SPARSE_STATE, background);
    adaptive->reseed_capacity = rn_get_cell_capacity(blocks);
    rn_reserve_scan(blocks->storage, &adaptive->reseed_scan, adaptive->reseed_capacity, 0);
    rn_reserve_array(blocks->storage, &adaptive->reseed_offsets,
                     count_offset_words(adaptive->reseed_capacity));
}

RnStatus rn_fit_reseed_buffers(RnLiquid *liquid) {
    RnAdaptiveGrid *adaptive = &liquid->adaptive;
    const int capacity = rn_get_cell_capacity(&liquid->coarse_blocks);
    if (adaptive->is_enabled && capacity != adaptive->reseed_capacity)
        RN_TRY(rn_resize_scan(&liquid->model.storage, &adaptive->reseed_scan, capacity, 0,
                              &adaptive->reseed_offsets, count_offset_words(capacity)));
    adaptive->reseed_capacity = capacity;
    return RN_OK;
}

// Without gravity, the scene's prescribed speeds are the only scale.
double rn_get_calm_speed(const RnLiquid *liquid) {
    const RnLiquidDef *def = &liquid->def;
    if (def->adaptivity.calm_speed > 0)
        return def->adaptivity.calm_speed;
    return liquid->wave_speed > 0
               ? CALM_WAVE_FRACTION * liquid->wave_speed
               : fmax(CALM_SCENE_FRACTION * rn_compute_speed_scale(liquid), 1e-12);
}

// The coarse cells that contain a box of fine ones, from the start of a segment.
static Box3 get_coarse_box(Box3 box) {
    for (int axis = 0; axis < 3; axis++) {
        box.first[axis] /= 2;
        box.end[axis] = (box.end[axis] + 1) / 2;
    }
    box.first[0] -= box.first[0] % SEGMENT_WIDTH;
    return box;
}

static void exclude_inlets(const RnLiquid *liquid, double dt) {
    for (int k = 0; k < liquid->def.inlets.count; k++) {
        const RnForm sphere = rn_get_inlet_sphere(liquid, k, dt, false);
        const double radius = sphere.radius / liquid->max_spacing + INLET_CLEARANCE;
        const ExcludeSphere args = {.grids = liquid->adaptive.grids,
                                    .box = get_coarse_box(rn_compute_index_box(
                                        liquid, sphere.center, sphere.center, radius)),
                                    .center = rn_convert_point_to_cells(liquid, sphere.center),
                                    .radius = (float)radius};
        launch_exclude_sphere(liquid->model.device, rn_get_box_extent(args.box), &args);
    }
}

void rn_evaluate_refinement_criteria(RnLiquid *liquid, double dt) {
    const RnLiquidDef *def = &liquid->def;
    const RnPointer *pointer = &liquid->model.pointer;
    EvaluateRefinement args = {
        .grids = liquid->adaptive.grids,
        .velocity = liquid->velocity,
        .displacement = liquid->correction,
        .pressure = liquid->pressure,
        .density = liquid->density,
        .sdf = rn_get_liquid_sdf(liquid),
        .has_solids = def->solids.count > 0,
        .has_drains = def->drains.count > 0,
        .clearance =
            (float)(HALF_DIAGONAL +
                    fmin(fmax(rn_get_max_solid_speed(liquid, dt) * dt / liquid->max_spacing,
                              rn_has_dynamic_solids(liquid) * DYNAMIC_SOLID_DISPLACEMENT),
                         MAX_SOLID_DISPLACEMENT)),
        .separation_pressure = rn_get_hydrostatic_pressure(liquid, RN_SEPARATION_DEPTH),
        .dt_over_dx = rn_get_dt_over_dx(liquid, dt),
        .inverse_calm_speed = (float)(1 / rn_get_calm_speed(liquid))};
    const double range =
        POINTER_RANGE * rn_get_pointer_radius(liquid) + HALF_DIAGONAL * liquid->max_spacing;
    for (int axis = 0; axis < 3; axis++) {
        args.pointer[axis] =
            pointer->down
                ? (float)fmin(
                      fmax(rn_convert_to_cells(liquid, axis, pointer->position[axis]), -1e18), 1e18)
                : -2;
        args.inverse_pointer_range[axis] =
            pointer->down ? (float)(liquid->spacing[axis] / range) : 1;
    }
    launch_evaluate_refinement(liquid->model.device, rn_get_coarse_extent(liquid), &args);
    exclude_inlets(liquid, dt);
}

bool rn_is_coarsening_allowed(const RnLiquid *liquid, double dt) {
    const double h = liquid->min_spacing;
    return !liquid->def.adaptivity.force_fine &&
           !rn_get_liquid_host_state(liquid)->has_new_overlap &&
           liquid->def.kinematic_viscosity * fmax(dt, liquid->model.nominal_step) <=
               MAX_DIFFUSION_NUMBER * h * h &&
           rn_get_max_solid_speed(liquid, dt) * dt <= MAX_SOLID_DISPLACEMENT * liquid->max_spacing;
}

void rn_propose_coarse_cells(RnLiquid *liquid, double dt) {
    RnDevice *device = liquid->model.device;
    const RnAdaptiveGrid *adaptive = &liquid->adaptive;
    const RnAdaptivityDef *def = &liquid->def.adaptivity;
    if (!adaptive->has_proposal)
        return;
    rn_evaluate_refinement_criteria(liquid, dt);
    const ProposeCoarseCells args = {.grids = adaptive->grids,
                                     .proposed_cells = adaptive->proposed_cells,
                                     .counts = adaptive->reseed_scan.counts,
                                     .feedback = liquid->feedback.report.data,
                                     .rest_lattice = adaptive->rest_lattice,
                                     .dt_over_dx = rn_get_dt_over_dx(liquid, dt),
                                     .band = (float)rn_ceil_div(def->band, 2),
                                     .force_fine = !rn_is_coarsening_allowed(liquid, dt),
                                     .freeze_importance = def->freeze_importance,
                                     .remove_particles = !def->keep_particles,
                                     .step_tag = rn_get_step_tag(&liquid->model)};
    launch_select_coarse_cells(device, rn_get_coarse_extent(liquid), &args);
    launch_select_particle_free_cells(device, rn_get_coarse_extent(liquid), &args);
    launch_update_mass_balance(device, rn_get_coarse_extent(liquid), &args);
    rn_run_scan(device, &adaptive->reseed_scan,
                &(RnScanDef){.count = liquid->coarse_blocks.segment_count * SEGMENT_WIDTH,
                             .offsets = adaptive->reseed_offsets,
                             .totals = liquid->feedback.report.data});
}

void rn_reseed_coarse_cells(RnLiquid *liquid) {
    RnDevice *device = liquid->model.device;
    const RnAdaptiveGrid *adaptive = &liquid->adaptive;
    RnParticles *particles = &liquid->particles;
    if (!adaptive->max_reseed_count)
        return;
    const ReseedParticles args = {.grids = adaptive->grids,
                                  .proposed_cells = adaptive->proposed_cells,
                                  .offsets = adaptive->reseed_offsets,
                                  .feedback = liquid->feedback.report.data,
                                  .particles = particles->records.data,
                                  .counters = particles->counters.data,
                                  .rest_lattice = adaptive->rest_lattice,
                                  .capacity = particles->capacity,
                                  .step_tag = rn_get_step_tag(&liquid->model)};
    launch_reseed_particles(device, rn_get_coarse_extent(liquid), &args);
    launch_count_reseeded(device, (RnExtent){.x = 1, .shared_words = 1, .workgroup_size = 1},
                          &args);
    particles->count_bound =
        rn_min_int(particles->count_bound + adaptive->max_reseed_count, particles->capacity);
    rn_get_liquid_host_state(liquid)->has_reseeded = true;
}

void rn_commit_coarse_cells(RnLiquid *liquid) {
    RnDevice *device = liquid->model.device;
    RnAdaptiveGrid *adaptive = &liquid->adaptive;
    if (!adaptive->has_proposal)
        return;
    launch_commit_coarse_cells(device, rn_get_coarse_extent(liquid),
                               &(CommitCoarseCells){.grids = adaptive->grids,
                                                    .proposed_cells = adaptive->proposed_cells,
                                                    .sort_buffer = liquid->particles.sort_buffer,
                                                    .counters = liquid->particles.counters.data,
                                                    .sort_layout = liquid->particles.sort_layout});
    const Field old = adaptive->grids.coarse_cells;
    adaptive->grids.coarse_cells = adaptive->proposed_cells;
    adaptive->proposed_cells = old;
    rn_get_liquid_host_state(liquid)->is_coarsening = adaptive->will_be_coarsening;
}

void rn_clear_interior_flags(RnLiquid *liquid, Box3 box) {
    const ClearInteriorFlags args = {.grids = liquid->adaptive.grids,
                                     .box = get_coarse_box(box),
                                     .first_column = box.first[0] / 2};
    launch_clear_interior_flags(liquid->model.device, rn_get_box_extent(args.box), &args);
}

void rn_reduce_coarse_cells(const RnLiquid *liquid) {
    const GridLevels grids = liquid->adaptive.grids;
    const RnReducer *reducer = &liquid->model.reduction;
    const RnReduction reduction = rn_begin_grid_reduction(reducer, grids.coarse, REFINED_COUNT,
                                                          COARSE_RESULT_COUNT - REFINED_COUNT);
    launch_reduce_coarse_cells(liquid->model.device, reduction.extent,
                               &(ReduceCoarseCells){.grids = grids,
                                                    .velocity = liquid->velocity,
                                                    .counters = liquid->particles.counters.data,
                                                    .partials = reduction.partials});
    rn_all_reduce(reducer, &reduction, RN_LIQUID_SLOT_COARSE);
}
