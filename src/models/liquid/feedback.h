// What the host learns from the device for each step: the particle count, the outcome of the
// refinement criteria, and where the liquid and the dynamic solids are. feedback_kernels.h has the
// format.
//
// A CPU reads it before the step. A GPU would idle during that read, so there it is delayed: a step
// is sized from the previous step's feedback, with margins. The device enforces them, by limiting
// the displacement and by rejecting a proposal of coarse cells that does not fit. The step after a
// rejection, like that after a stroke, waits for its own feedback.
#pragma once

#include "models/liquid/liquid.h"

void rn_reserve_feedback(RnLiquid *liquid);
[[nodiscard]] RnStatus rn_initialize_feedback(RnLiquid *liquid); // once the storage is allocated
void rn_release_feedback(RnLiquid *liquid);

// For prepare_step: the first before it sizes anything, and the second last.
[[nodiscard]] RnStatus rn_obtain_feedback(RnLiquid *liquid, double dt);
[[nodiscard]] RnStatus rn_finish_feedback(RnLiquid *liquid, double dt, int emitted_count);

// For a step that is delayed, once it has updated its blocks.
void rn_request_feedback(RnLiquid *liquid, double dt);

// The first fits the buffers to the restored host state; the second follows the fields' upload.
[[nodiscard]] RnStatus rn_restore_feedback(RnLiquid *liquid);
void rn_read_restored_feedback(RnLiquid *liquid);

// These two overwrite `mask` with the blocks within `margin` cells, along x, of such cells.
void rn_mark_reported_liquid(const RnLiquid *liquid, uint32_t *mask, int margin);
void rn_mark_reported_fine_cells(const RnLiquid *liquid, uint32_t *mask, int margin);

void rn_mark_reported_coarse_state(const RnLiquid *liquid, uint32_t *mask);

// Adds the blocks of the dynamic solids, as rn_mark_obstacle_blocks does.
void rn_mark_reported_solids(const RnLiquid *liquid, uint32_t *mask, double margin);
