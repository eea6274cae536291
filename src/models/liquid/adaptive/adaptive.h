// The adaptive grid: coarse cells, and the particle-free region among them. These functions do
// nothing if the grid is uniform or has no active coarse cell in this step.
#pragma once

#include "models/liquid/liquid.h"

static inline RnExtent rn_get_coarse_extent(const RnLiquid *liquid) {
    RnExtent extent = rn_get_stored_extent(&liquid->coarse_blocks);
    extent.extra_rows = 7;
    return extent;
}

// refinement.c
void rn_configure_adaptivity(RnLiquid *liquid);
void rn_reserve_coarse_grid(RnLiquid *liquid);

double rn_get_calm_speed(const RnLiquid *liquid); // m/s
bool rn_is_coarsening_allowed(const RnLiquid *liquid, double dt);
void rn_evaluate_refinement_criteria(RnLiquid *liquid, double dt);
[[nodiscard]] RnStatus rn_fit_reseed_buffers(RnLiquid *liquid); // to the coarse grid's capacity
void rn_propose_coarse_cells(RnLiquid *liquid, double dt);      // changes no state
void rn_reseed_coarse_cells(RnLiquid *liquid);                  // with the blocks of the proposal
void rn_commit_coarse_cells(RnLiquid *liquid);                  // with the step's blocks
void rn_clear_interior_flags(RnLiquid *liquid, Box3 box);       // in the fine cells of `box`
void rn_reduce_coarse_cells(const RnLiquid *liquid); // into the slots from RN_LIQUID_SLOT_COARSE

// virtual_particles.c. The records have the format of write_particle_records, in identifier order.
int rn_get_virtual_particle_count(const float results[COARSE_RESULT_COUNT]);
[[nodiscard]] RnStatus rn_write_virtual_particles(RnModel *model, const RnModelField *field,
                                                  int count,
                                                  int32_t *records); // blocks

// initial_cells.c
typedef struct RnInitialCoarseRow {
    const float *is_particle_free; // nullptr if no coarse cell is active
    float *stored_mass;
} RnInitialCoarseRow;

[[nodiscard]] RnStatus rn_compute_initial_coarse_cells(RnLiquid *liquid);
// `point` is within the bounds of an initial liquid, and so are the valid cells of the row.
RnInitialCoarseRow rn_get_initial_coarse_row(const RnLiquid *liquid, const double point[3]);
// Overwrites `mask` with the blocks within `margin` cells, along x, of a cell that is not interior.
void rn_mark_initial_fine_cells(const RnLiquid *liquid, uint32_t *mask, int margin);
void rn_mark_scene_regions(const RnLiquid *liquid, uint32_t *mask); // `adaptivity.regions`
void rn_upload_initial_coarse_cells(RnLiquid *liquid);

// coarse_pressure.c, in the order of a step
void rn_prolong_interior(RnLiquid *liquid);
void rn_update_coarse_velocity(RnLiquid *liquid, double advection_dt, double dt);
void rn_assemble_coarse_pressure(RnLiquid *liquid, float regularization);
void rn_subtract_coarse_pressure(RnLiquid *liquid, float gain);
void rn_prolong_velocity(RnLiquid *liquid);
void rn_assemble_coarse_density_error(RnLiquid *liquid);
void rn_compute_coarse_correction(RnLiquid *liquid);
void rn_restore_coarse_velocity(RnLiquid *liquid); // after a solve for the pressure alone
void rn_write_interior_output(RnLiquid *liquid, int quantity);
