#include "bodies/coupling.h"

static_assert((int)BODY_ROW_COUNT == BODY_COUPLING &&
              BODY_PRESSURE_IMPULSE + DOF_COUNT <= BODY_WORD_COUNT);

// A GPU's workgroup is large only if a body has rows for it, and its sums fit 16 KiB.
enum { SMALL_WORKGROUP_SIZE = 64, LARGE_WORKGROUP_SIZE = 128, MIN_LARGE_ROW_CAPACITY = 4096 };

static RnExtent get_extent(const RnBodySet *set, int quantity_count, int workgroup_size) {
    const bool is_parallel = set->storage->device->capabilities.has_parallel_invocations;
    const int words = quantity_count * (is_parallel ? workgroup_size : CPU_SUM_LANES) +
                      RN_MAX_VECTOR_WIDTH; // get_sum loads whole vectors
    return (RnExtent){.x = set->count,
                      .shared_words = words,
                      .workgroup_size = workgroup_size,
                      .extra_rows = set->row_count / rn_max_int(set->count, 1) / words};
}

RnExtent rn_get_body_workgroup_extent(const RnBodySet *set, int quantity_count) {
    return get_extent(set, quantity_count,
                      set->max_row_capacity < MIN_LARGE_ROW_CAPACITY ? SMALL_WORKGROUP_SIZE
                                                                     : LARGE_WORKGROUP_SIZE);
}

RnExtent rn_get_body_partials_extent(const RnBodySet *set, int quantity_count) {
    RnExtent extent = rn_get_body_workgroup_extent(set, quantity_count);
    extent.x = rn_get_coupled_bodies(set).workgroup_count;
    extent.extra_rows = (extent.extra_rows + 1) * set->count / extent.x;
    return extent;
}

void rn_reserve_coupling_workgroups(const RnBodySet *set) {
    rn_reserve_workgroups(set->storage, get_extent(set, RN_MAX_BODY_SUMS, LARGE_WORKGROUP_SIZE));
}

CoupledBodies rn_get_coupled_bodies(const RnBodySet *set) {
    return (CoupledBodies){.table = set->table,
                           .rows = set->rows,
                           .count = set->count,
                           .workgroup_count = rn_min_int(set->count, RN_MAX_TERM_WORKGROUPS),
                           .cell_volume = rn_get_relative_cell_volume(&set->world)};
}

void rn_subtract_body_outflow(const RnBodySet *set, Field rhs, bool has_drift_outflow) {
    const float unit = (float)set->world.unit;
    if (set->count)
        launch_add_body_outflow(set->storage->device, rn_get_body_workgroup_extent(set, 0),
                                &(AddBodyOutflow){.bodies = rn_get_coupled_bodies(set),
                                                  .rhs = rhs.data,
                                                  .origin = rhs.origin,
                                                  .velocity_scale = unit,
                                                  .drift_scale = has_drift_outflow ? -unit : 0});
}

void rn_change_matrix_diagonal(const RnBodySet *set, int vector_origin, Field vector_pages,
                               Field diagonal_pages, bool is_removed) {
    launch_change_matrix_diagonal(
        set->storage->device, rn_get_body_workgroup_extent(set, 0),
        &(ChangeMatrixDiagonal){.bodies = rn_get_coupled_bodies(set),
                                .matrix = diagonal_pages.data,
                                .vector_page_offset = vector_pages.origin - vector_origin,
                                .vector_pitch = vector_pages.pitch,
                                .matrix_page_origin = diagonal_pages.origin,
                                .matrix_pitch = diagonal_pages.pitch,
                                .is_removed = is_removed});
}

static int measure_term(const void *user, Partials partials, Field preconditioned) {
    const RnBodySet *set = user;
    const RnExtent extent = rn_get_body_partials_extent(set, MEASURED_SUM_COUNT);
    launch_measure_coupling(set->storage->device, extent,
                            &(MeasureCoupling){.bodies = rn_get_coupled_bodies(set),
                                               .preconditioned = preconditioned.data,
                                               .origin = preconditioned.origin,
                                               .partials = partials});
    return extent.x;
}

static void update_term(const void *user, Array scalars, Field residual) {
    const RnBodySet *set = user;
    launch_update_coupling(set->storage->device, rn_get_body_workgroup_extent(set, 0),
                           &(UpdateCoupling){.bodies = rn_get_coupled_bodies(set),
                                             .scalars = scalars,
                                             .residual = residual.data,
                                             .origin = residual.origin});
}

RnPcgTerm rn_get_coupling_term(const RnBodySet *set) {
    return set->count ? (RnPcgTerm){measure_term, update_term, set} : (RnPcgTerm){};
}

void rn_apply_body_pressure(const RnBodySet *set, Field solution, double dt) {
    if (set->count)
        launch_apply_body_pressure(
            set->storage->device, rn_get_body_workgroup_extent(set, EXTENDED_COUNT),
            &(ApplyBodyPressure){.bodies = rn_get_coupled_bodies(set),
                                 .solution = solution.data,
                                 .origin = solution.origin,
                                 .inverse_unit = (float)(1 / set->world.unit),
                                 .dt = (float)dt});
}
