// The particle-to-grid (P2G) transfer.
#include "models/liquid/p2g_kernels.h"
#include "models/liquid/particles.h"

enum { COLOR_COUNT = 8 };
enum { MAX_GPU_WORKGROUPS = 32768 };

static RnExtent get_workgroup_shape(const RnLiquid *liquid) {
    return (RnExtent){.shared_words = liquid->model.device->capabilities.has_parallel_invocations
                                          ? GPU_TRANSFER_WORDS
                                          : CPU_TRANSFER_WORDS,
                      .workgroup_size = QUANTITY_COUNT * GPU_BOX_CELLS,
                      .prefers_8_lanes = true}; // its records have eight words
}

// For the boxes of one color that overlap `bounds`. A box's color does not depend on the bounds, so
// neither do the sums. On a CPU, one workgroup processes a whole row of boxes, in memory order.
static RnExtent configure_launch(const RnLiquid *liquid, Box3 bounds, int color,
                                 TransferToGrid *args) {
    const bool is_vector = !liquid->model.device->capabilities.has_parallel_invocations;
    const int span = is_vector ? CPU_BOX_SPAN : GPU_BOX_SPAN,
              side = is_vector ? CPU_BOX_SIDE : GPU_BOX_SIDE;
    RnExtent extent = get_workgroup_shape(liquid);
    args->step_x = is_vector ? 1 : 2;
    int count = is_vector && color % 2 ? 0 : 1;
    for (int axis = 0; axis < 3; axis++) {
        const int size = axis ? side : span - 2, step = axis ? 2 : args->step_x,
                  first = bounds.first[axis] / size,
                  end = rn_ceil_div(rn_min_int(bounds.end[axis], liquid->grid.cells[axis]), size);
        args->first[axis] = first + (first + (color >> axis)) % step;
        args->box_counts[axis] = rn_ceil_div(rn_max_int(end - args->first[axis], 0), step);
        count *= args->box_counts[axis];
    }
    args->iteration_count =
        is_vector ? rn_max_int(1, args->box_counts[0]) : 1 + count / MAX_GPU_WORKGROUPS;
    extent.x = rn_ceil_div(count, args->iteration_count);
    args->workgroup_stride = is_vector ? args->iteration_count : 1;
    args->iteration_stride = is_vector ? 1 : extent.x;
    return extent;
}

void rn_reserve_transfer(RnLiquid *liquid) {
    rn_reserve_workgroups(&liquid->model.storage, get_workgroup_shape(liquid));
}

void rn_transfer_particles_to_grid(RnLiquid *liquid, double dt) {
    RnDevice *device = liquid->model.device;
    launch_clear_grid_sums(device, rn_get_fine_extent(liquid),
                           &(ClearGridSums){.grid = liquid->grid,
                                            .coarsening = rn_get_coarsening(liquid),
                                            .momentum = liquid->momentum,
                                            .mass = liquid->mass,
                                            .density = liquid->density_sums});
    TransferToGrid args = {.grid = liquid->grid,
                           .velocity = liquid->velocity,
                           .particles = liquid->particles.records.data,
                           .advected = liquid->particles.scratch,
                           .sort_buffer = liquid->particles.sort_buffer,
                           .momentum = liquid->momentum,
                           .mass = liquid->mass,
                           .density = liquid->density_sums,
                           .sort_layout = liquid->particles.sort_layout,
                           .retention_at_rest = 1 - rn_get_relaxation_fraction(liquid, dt)};
    const Box3 bounds = rn_find_mask_bounds(&liquid->blocks.shape, liquid->blocks.stored_mask);
    for (int color = 0; color < COLOR_COUNT; color++) {
        const RnExtent extent = configure_launch(liquid, bounds, color, &args);
        if (extent.x)
            launch_transfer_to_grid(device, extent, &args);
    }
}
