// Initialization and time step of the dye.
#include "models/flow/flow.h"

#include <math.h>

#include "core/exact_math.h"
#include "core/table.h"
#include "grid/waves.h"
#include "models/flow/dye_kernels.h"

static constexpr double POINTER_COLOUR_PERIOD = 9; // s for one cycle through the three channels

static RnWavePhase make_band_phase(const RnFlow *flow, int axis) {
    const uint64_t seed = flow->def.seed;
    return (RnWavePhase){.cycles = flow->def.dye.bands[axis],
                         .shift = rn_random_uniform(seed, RN_SEED_BANDS, 3 * axis),
                         .modulation =
                             0.12 + 0.1 * rn_random_uniform(seed, RN_SEED_BANDS, 3 * axis + 1),
                         .modulation_cycles = 2 - axis,
                         .modulation_shift = rn_random_uniform(seed, RN_SEED_BANDS, 3 * axis + 2)};
}

RnStatus rn_initialize_dye(RnFlow *flow) {
    RnDevice *device = flow->model.device;
    const RnDyeDef *def = &flow->def.dye;
    const RnWavePhase phases[2] = {make_band_phase(flow, 0), make_band_phase(flow, 1)};
    RN_TRY(rn_upload_wave(device, &flow->dye_bands, 0, def->cells, 0.5, phases));
    if (rn_is_value_set(&def->initial))
        rn_set_initial_value(&flow->model, "dye", &def->initial);
    else
        launch_initialize_dye_bands(
            device, rn_get_field_extent(flow->dye),
            &(InitializeDyeBands){.dye = flow->dye, .bands = flow->dye_bands});
    rn_fill_dye_ghosts(flow, flow->dye);
    return RN_OK;
}

static DyeAdvection make_dye_advection(const RnFlow *flow, double dt) {
    const RnFlowDef *def = &flow->def;
    return (DyeAdvection){.velocity = flow->velocity,
                          .ratio = {(float)((double)def->cells[0] / def->dye.cells[0]),
                                    (float)((double)def->cells[1] / def->dye.cells[1])},
                          .half_dt_over_dx = (float)(0.5 * dt / flow->grid.spacing[0]),
                          .half_dt_over_dy = (float)(0.5 * dt / flow->grid.spacing[1]),
                          .dt_over_dye_dx = (float)(dt * def->dye.cells[0] / def->size[0]),
                          .dt_over_dye_dy = (float)(dt * def->dye.cells[1] / def->size[1])};
}

// The pointer's colour cycles with simulation time, so that a replay reproduces it.
static Brush make_pointer_brush(const RnFlow *flow) {
    const RnModel *model = &flow->model;
    Brush brush =
        rn_make_flow_brush(flow, flow->dye, model->pointer.position,
                           flow->def.pointer.dye_radius * rn_get_shorter_side_length(flow));
    for (int channel = 0; channel < 3; channel++) {
        const double cosine =
            rn_sincos_turns(model->time / POINTER_COLOUR_PERIOD - channel / 3.0).re;
        brush.amount[channel] = (float)fmin(fmax(2 * cosine - 0.5, 0), 1);
    }
    return brush;
}

static DyeSources make_dye_sources(const RnFlow *flow, double dt) {
    const RnDyeDef *def = &flow->def.dye;
    return (DyeSources){.bands = flow->dye_bands,
                        .source = (float)(1 - rn_exp_negative(def->source * dt)),
                        // Keeps every channel non-negative.
                        .sharpening = (float)((1 - rn_exp_negative(3 * def->sharpening * dt)) / 3),
                        .decay_factor = (float)rn_exp_negative(def->fade * dt),
                        .pointer = flow->model.pointer.down ? make_pointer_brush(flow) : (Brush){0},
                        .pointer_fraction = (float)(flow->def.pointer.dye_rate * dt)};
}

// Launches only over the brush's support, unless that crosses a periodic boundary.
static void apply_emitter(RnFlow *flow, const RnEmitter *emitter, double dt) {
    const double time = flow->model.time;
    EmitDye args = {.dye = flow->dye,
                    .brush = rn_make_flow_brush(flow, flow->dye, emitter->center, emitter->radius),
                    .exposure = (float)rn_integrate_table(&emitter->rate, time, time + dt)};
    for (int channel = 0; channel < 3; channel++)
        args.brush.amount[channel] = (float)emitter->dye[channel];
    const double centre[2] = {args.brush.x, args.brush.y};
    const double support[2] = {BRUSH_CUTOFF / args.brush.inverse_radius_x + 2,
                               BRUSH_CUTOFF / args.brush.inverse_radius_y + 2};
    int low[2], high[2];
    bool needs_full_grid = false;
    for (int axis = 0; axis < 2; axis++) {
        const int cells = flow->def.dye.cells[axis];
        low[axis] = (int)fmin(fmax(centre[axis] - support[axis], 0), cells);
        high[axis] = (int)fmin(fmax(centre[axis] + support[axis], 0), cells);
        needs_full_grid =
            needs_full_grid ||
            (rn_is_periodic_axis(flow, axis) &&
             (low[axis] < RN_MAX_VECTOR_WIDTH || high[axis] > cells - RN_MAX_VECTOR_WIDTH));
    }
    RnExtent extent = rn_get_field_extent(args.dye);
    if (!needs_full_grid) {
        args.dye.periodic_axes = 0;
        args.first_i = low[0] / RN_MAX_VECTOR_WIDTH * RN_MAX_VECTOR_WIDTH;
        args.first_j = low[1];
        extent = (RnExtent){.x = high[0] - args.first_i, .y = high[1] - low[1]};
    }
    if (extent.x > 0 && extent.y > 0)
        launch_emit_dye(flow->model.device, extent, &args);
}

void rn_step_dye(RnFlow *flow, double dt) {
    RnDevice *device = flow->model.device;
    const bool is_masked = flow->model.body_count > 0;
    const Field dye = flow->dye, predicted = flow->predicted_dye, corrected = flow->next_dye;
    const Field mask = is_masked ? flow->dye_mask : flow->placeholder;
    launch_predict_dye(device, rn_get_field_extent(dye),
                       &(PredictDye){.advection = make_dye_advection(flow, dt),
                                     .dye = dye,
                                     .mask = mask,
                                     .predicted = predicted,
                                     .trajectories = corrected.data,
                                     .is_masked = is_masked});
    rn_fill_dye_ghosts(flow, predicted);
    launch_correct_dye(device, rn_get_field_extent(dye),
                       &(CorrectDye){.dye = dye,
                                     .predicted = predicted,
                                     .mask = mask,
                                     .corrected = corrected,
                                     .sources = make_dye_sources(flow, dt),
                                     .is_masked = is_masked});
    rn_swap_fields(&flow->dye, &flow->next_dye);
    for (int k = 0; k < flow->def.dye.emitters.count; k++)
        apply_emitter(flow, &flow->def.dye.emitters.items[k], dt);
    rn_fill_dye_ghosts(flow, flow->dye);
}
