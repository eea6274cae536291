#include "models/liquid/feedback.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "grid/fields.h"
#include "models/liquid/adaptive/adaptive.h"
#include "models/liquid/blocks.h"
#include "models/liquid/bodies/raster_kernels.h"
#include "models/liquid/density_kernels.h"
#include "models/liquid/time_step.h"

// A delayed step allows for this growth of the reported displacement, and then for this many more
// cells. Gravity adds at most one in a stable step.
static constexpr double MAX_SPEED_GROWTH = 1.5;
static constexpr double MAX_EXTRA_CELLS = 1;

// It also allows for reseeding this fraction of the particles, and twice the reported number.
static constexpr int RESEED_ALLOWANCE_DIVISOR = 32;

// ---- The records ----

static int count_records(const RnLiquid *liquid) {
    return rn_get_liquid_host_state(liquid)->feedback_record_count;
}

typedef struct Record {
    int row, block; // in a mask
    uint32_t liquid_bits, fine_bits;
    int maximum;
} Record;

static const int32_t *get_record_words(const RnLiquid *liquid, int index) {
    return liquid->feedback.words + FEEDBACK_HEADER_WORDS +
           (ptrdiff_t)FEEDBACK_RECORD_WORDS * index;
}

// The solids' records follow these.
static int count_segment_records(const RnLiquid *liquid) {
    int count = count_records(liquid);
    while (count > 0 && get_record_words(liquid, count - 1)[RECORD_ENTRY] < 0)
        count--;
    return count;
}

// The words may be a checkpoint's, so the indices are clamped.
static Record get_record(const RnLiquid *liquid, int index) {
    const int32_t *words = get_record_words(liquid, index);
    const int32_t entry = words[RECORD_ENTRY];
    const int row = (entry >> LIST_J_SHIFT & LIST_J_MASK) +
                    (entry >> LIST_K_SHIFT & LIST_J_MASK) * liquid->blocks.shape.counts[0];
    return (Record){.row = rn_min_int(row, liquid->blocks.shape.count - 1),
                    .block = entry & 31,
                    .liquid_bits = (uint16_t)words[RECORD_CELL_BITS],
                    .fine_bits = (uint32_t)words[RECORD_CELL_BITS] >> SEGMENT_WIDTH,
                    .maximum = words[RECORD_MAXIMUM]};
}

// `cell_bits` has a bit for each coarse cell of the record's block.
static void mark_cells(const RnLiquid *liquid, uint32_t *mask, Record record, uint32_t cell_bits,
                       int margin) {
    if (!cell_bits)
        return;
    const int first = SEGMENT_WIDTH * record.block + __builtin_ctz(cell_bits),
              end = SEGMENT_WIDTH * record.block + 32 - __builtin_clz(cell_bits);
    mask[record.row] |=
        rn_get_column_bits(&liquid->blocks.shape, 2 * first - margin, 2 * end + margin);
}

void rn_mark_reported_liquid(const RnLiquid *liquid, uint32_t *mask, int margin) {
    rn_fill_mask(&liquid->blocks.shape, mask, false);
    for (int k = 0, count = count_segment_records(liquid); k < count; k++) {
        const Record record = get_record(liquid, k);
        mark_cells(liquid, mask, record, record.liquid_bits, margin);
    }
}

// A block without a record is air.
void rn_mark_reported_fine_cells(const RnLiquid *liquid, uint32_t *mask, int margin) {
    rn_fill_mask(&liquid->blocks.shape, mask, true);
    for (int k = 0, count = count_segment_records(liquid); k < count; k++) {
        const Record record = get_record(liquid, k);
        mask[record.row] &= ~(1U << record.block);
    }
    for (int k = 0, count = count_segment_records(liquid); k < count; k++) {
        const Record record = get_record(liquid, k);
        mark_cells(liquid, mask, record, record.fine_bits, margin);
    }
}

void rn_mark_reported_coarse_state(const RnLiquid *liquid, uint32_t *mask) {
    for (int k = 0, count = count_segment_records(liquid); k < count; k++) {
        const Record record = get_record(liquid, k);
        if (record.maximum & CELL_HAS_COARSE_STATE)
            mask[record.row] |= 1U << record.block & liquid->blocks.shape.all_blocks;
    }
}

static double decode_displacement(int word) {
    return (double)(word >> CELL_DISPLACEMENT_SHIFT) / DISPLACEMENT_UNITS;
}

// A delayed report precedes two steps, and the solid may accelerate in between.
void rn_mark_reported_solids(const RnLiquid *liquid, uint32_t *mask, double margin) {
    enum { FIELD_MASK = (1 << RECORD_BOX_BITS) - 1 };
    for (int k = count_segment_records(liquid); k < count_records(liquid); k++) {
        const int32_t *words = get_record_words(liquid, k);
        if (words[RECORD_CELL_BITS] < 0)
            continue;
        double low[3], high[3], displacement = decode_displacement(words[RECORD_MAXIMUM]);
        for (int axis = 0; axis < 3; axis++) {
            const int shift = axis * RECORD_BOX_BITS;
            low[axis] = liquid->def.origin[axis] +
                        (words[RECORD_ENTRY] >> shift & FIELD_MASK) * liquid->spacing[axis];
            high[axis] =
                liquid->def.origin[axis] +
                ((words[RECORD_CELL_BITS] >> shift & FIELD_MASK) + 1) * liquid->spacing[axis];
        }
        if (liquid->feedback.is_delayed)
            displacement = MAX_EXTRA_CELLS + MAX_SPEED_GROWTH * displacement;
        rn_mark_obstacle_blocks(liquid, mask, low, high, margin + 2 * displacement);
    }
}

// In cells, without the density correction.
static double find_reported_displacement(const RnLiquid *liquid) {
    int maximum = 0;
    for (int k = 0; k < count_records(liquid); k++)
        maximum = rn_max_int(maximum, get_record(liquid, k).maximum);
    return decode_displacement(maximum);
}

// ---- The buffers ----

// The header and the records.
static int count_reported_words(int record_count) {
    return rn_round_up(FEEDBACK_HEADER_WORDS + FEEDBACK_RECORD_WORDS * record_count,
                       FEEDBACK_HEADER_WORDS);
}

static int count_solid_records(const RnLiquid *liquid) {
    return liquid->selection.is_sparse && rn_has_dynamic_solids(liquid) ? liquid->def.solids.count
                                                                        : 0;
}

static int count_record_capacity(const RnLiquid *liquid) {
    return liquid->selection.is_sparse
               ? rn_get_cell_capacity(&liquid->coarse_blocks) / SEGMENT_WIDTH +
                     count_solid_records(liquid)
               : 0;
}

// The cells' words follow the records.
static uint64_t count_device_words(int capacity) {
    return (uint64_t)count_reported_words(capacity) + (uint64_t)capacity * SEGMENT_WIDTH;
}

void rn_reserve_feedback(RnLiquid *liquid) {
    RnLiquidFeedback *feedback = &liquid->feedback;
    feedback->report = rn_get_row_layout(FEEDBACK_HEADER_WORDS);
    feedback->capacity = count_record_capacity(liquid);
    feedback->displacement_limit = FLT_MAX;
    rn_reserve_array(&liquid->model.storage, &feedback->report.data,
                     count_device_words(feedback->capacity));
}

void rn_release_feedback(RnLiquid *liquid) {
    rn_release(liquid->model.device->context, liquid->feedback.words);
}

static void wait_for_feedback(RnLiquid *liquid) {
    while (liquid->feedback.is_in_flight)
        rn_poll_device(liquid->model.device, true);
}

// On failure the contents are unchanged. The host's buffer only grows.
static RnStatus fit_buffers(RnLiquid *liquid, int capacity) {
    RnLiquidFeedback *feedback = &liquid->feedback;
    RnContext *context = liquid->model.device->context;
    wait_for_feedback(liquid);
    if (!feedback->words || capacity > feedback->host_capacity) {
        int32_t *words =
            rn_allocate(context, (size_t)count_reported_words(capacity) * sizeof *words);
        if (!words)
            return RN_NO_MEMORY;
        if (feedback->words)
            memcpy(words, feedback->words,
                   (size_t)count_reported_words(feedback->host_capacity) * sizeof *words);
        rn_release(context, feedback->words);
        feedback->words = words;
        feedback->host_capacity = capacity;
    }
    if (capacity != feedback->capacity)
        RN_TRY(rn_resize_array(&liquid->model.storage, &feedback->report.data,
                               count_device_words(capacity)));
    feedback->capacity = capacity;
    return RN_OK;
}

RnStatus rn_initialize_feedback(RnLiquid *liquid) {
    return fit_buffers(liquid, liquid->feedback.capacity);
}

// ---- Requests ----

static bool can_delay(const RnLiquid *liquid) {
    const RnDevice *device = liquid->model.device;
    return rn_can_wait(device) && !device->capabilities.has_synchronous_readback;
}

static void set_record_count(RnLiquid *liquid, int count) {
    rn_get_liquid_host_state(liquid)->feedback_record_count = count;
    liquid->feedback.report.ny = count_reported_words(count) / FEEDBACK_HEADER_WORDS;
}

static void receive_feedback(void *user, const float *words) {
    RnLiquid *liquid = user;
    RnLiquidFeedback *feedback = &liquid->feedback;
    if (words)
        memcpy(feedback->words, words,
               (size_t)feedback->report.ny * FEEDBACK_HEADER_WORDS * sizeof *words);
    feedback->is_in_flight = false;
    liquid->model.storage.pending_read_count--;
}

static void read_report(RnLiquid *liquid) {
    RnDevice *device = liquid->model.device;
    RnLiquidFeedback *feedback = &liquid->feedback;
    feedback->is_in_flight = true;
    liquid->model.storage.pending_read_count++;
    device->ops->read(device, feedback->report.data, 0,
                      (size_t)feedback->report.ny * FEEDBACK_HEADER_WORDS, receive_feedback,
                      liquid);
}

static void queue_report(RnLiquid *liquid, double dt) {
    RnDevice *device = liquid->model.device;
    const RnLiquidFeedback *feedback = &liquid->feedback;
    const RnAdaptiveGrid *adaptive = &liquid->adaptive;
    const int first_word = count_reported_words(feedback->capacity),
              record_count = liquid->selection.is_sparse ? liquid->coarse_blocks.segment_count : 0;
    set_record_count(liquid, record_count + count_solid_records(liquid));
    if (count_solid_records(liquid))
        launch_report_solids(device, (RnExtent){.x = liquid->def.solids.count, .y = 1},
                             &(ReportSolids){.grid = liquid->grid,
                                             .table = liquid->model.bodies.table,
                                             .feedback = feedback->report.data,
                                             .first_record = record_count,
                                             .count = liquid->def.solids.count,
                                             .dt = (float)dt});
    if (record_count)
        launch_flag_cells(
            device, rn_get_stored_extent(&liquid->coarse_blocks),
            &(FlagCells){.grid = liquid->grid,
                         .interior = rn_get_coarse_interior(liquid),
                         .proposed_cells = adaptive->has_proposal
                                               ? adaptive->proposed_cells
                                               : rn_get_coarsening(liquid).coarse_cells,
                         .list = liquid->multigrid.rhs,
                         .velocity = liquid->velocity,
                         .density = liquid->density,
                         .feedback = feedback->report.data,
                         .first_word = first_word,
                         .may_reject = feedback->is_delayed,
                         .dt_over_dx = rn_get_dt_over_dx(liquid, dt)});
    const RnParticles *particles = &liquid->particles;
    const int max_particle_count =
        rn_min_int(particles->count_bound + adaptive->max_reseed_count,
                   particles->capacity - rn_get_liquid_host_state(liquid)->emitted_count);
    launch_pack_feedback(
        device, (RnExtent){.x = RECORDS_PER_ROW, .y = record_count / RECORDS_PER_ROW + 1},
        &(PackFeedback){.list = liquid->multigrid.rhs,
                        .counters = particles->counters.data,
                        .feedback = feedback->report.data,
                        .first_word = first_word,
                        .segment_count = record_count,
                        .max_particle_count = feedback->is_delayed && adaptive->has_coarse_cells
                                                  ? max_particle_count
                                                  : INT_MAX});
}

// A host that never waits needs no feedback, as it allocates for the worst case.
void rn_request_feedback(RnLiquid *liquid, double dt) {
    RnDevice *device = liquid->model.device;
    const bool is_requested =
        liquid->feedback.is_requested || (device->is_dry_run && rn_can_wait(device));
    if (is_requested)
        rn_fill_ints(device, liquid->feedback.report.data, 0, FEEDBACK_HEADER_WORDS, 0);
    rn_propose_coarse_cells(liquid, dt);
    if (is_requested)
        queue_report(liquid, dt);
    if (is_requested && !device->is_dry_run)
        read_report(liquid);
}

// ---- Sizing a step ----

static int get_count(const RnLiquid *liquid, int word) {
    return rn_min_int(rn_max_int(liquid->feedback.words[word], 0), liquid->particles.capacity);
}

static bool has_reported_coarsening(const RnLiquid *liquid) {
    const int32_t *words = liquid->feedback.words;
    return words[FEEDBACK_HAS_COARSE_CELLS] || words[FEEDBACK_HAS_CANDIDATES] ||
           words[FEEDBACK_IS_REJECTED];
}

static RnStatus fit_request_buffers(RnLiquid *liquid) {
    RN_TRY(rn_fit_reseed_buffers(liquid));
    return liquid->feedback.is_requested ? fit_buffers(liquid, count_record_capacity(liquid))
                                         : RN_OK;
}

static RnStatus use_current_feedback(RnLiquid *liquid, double dt) {
    RnLiquidFeedback *feedback = &liquid->feedback;
    RnAdaptiveGrid *adaptive = &liquid->adaptive;
    rn_get_liquid_host_state(liquid)->is_feedback_outdated = true; // unless the step is taken
    RN_TRY(fit_request_buffers(liquid));
    rn_request_feedback(liquid, dt);
    wait_for_feedback(liquid);
    feedback->is_available = feedback->is_requested;
    adaptive->has_coarse_cells = adaptive->has_proposal;
    adaptive->max_reseed_count = adaptive->has_proposal * liquid->particles.capacity;
    if (!feedback->is_available)
        return RN_OK;
    adaptive->has_coarse_cells = feedback->words[FEEDBACK_HAS_COARSE_CELLS];
    adaptive->max_reseed_count = feedback->words[COUNTER_PARTICLES];
    liquid->particles.count_bound = get_count(liquid, FEEDBACK_PARTICLE_COUNT);
    feedback->max_displacement = (int)ceil(find_reported_displacement(liquid) + MAX_CORRECTION);
    return RN_OK;
}

static void use_previous_feedback(RnLiquid *liquid, double dt) {
    RnLiquidFeedback *feedback = &liquid->feedback;
    RnAdaptiveGrid *adaptive = &liquid->adaptive;
    const RnLiquidHostState *host_state = rn_get_liquid_host_state(liquid);
    adaptive->has_coarse_cells = false;
    adaptive->max_reseed_count = 0;
    if (!feedback->is_available)
        return;
    const int reseed_count = get_count(liquid, COUNTER_PARTICLES),
              count = get_count(liquid, FEEDBACK_PARTICLE_COUNT) + reseed_count +
                      host_state->emitted_count;
    liquid->particles.count_bound = rn_min_int(count, liquid->particles.capacity);
    adaptive->has_coarse_cells =
        adaptive->has_proposal &&
        (feedback->words[FEEDBACK_HAS_COARSE_CELLS] || feedback->words[FEEDBACK_WILL_COARSEN]);
    if (adaptive->has_coarse_cells)
        adaptive->max_reseed_count =
            count / RESEED_ALLOWANCE_DIVISOR + 2 * reseed_count + PARTICLES_PER_ROW;
    if (!liquid->selection.is_sparse)
        return;
    const double previous = find_reported_displacement(liquid),
                 prescribed_speed =
                     fmax(rn_get_prescribed_speed(liquid, dt), rn_get_max_solid_speed(liquid, dt));
    const double limit = fmin(MAX_EXTRA_CELLS + MAX_SPEED_GROWTH * dt *
                                                    fmax(previous / host_state->feedback_step,
                                                         prescribed_speed / liquid->min_spacing),
                              RN_MAX_LIQUID_CELLS);
    feedback->displacement_limit = (float)limit;
    feedback->max_displacement = (int)ceil(previous + limit + 2 * MAX_CORRECTION);
}

// With no candidate, the criteria are evaluated only every STEPS_TO_COARSEN steps. While every
// block is stored, the blocks are reported no more often.
static void schedule_feedback(RnLiquid *liquid) {
    const bool may_wait = rn_can_wait(liquid->model.device),
               is_due = liquid->model.step_count % STEPS_TO_COARSEN == 0;
    liquid->adaptive.has_proposal =
        liquid->adaptive.is_enabled &&
        (!may_wait || is_due || rn_get_liquid_host_state(liquid)->is_coarsening);
    liquid->feedback.is_requested =
        may_wait &&
        (liquid->adaptive.has_proposal || (can_delay(liquid) && liquid->def.inlets.count) ||
         (liquid->selection.is_sparse && (is_due || !rn_are_all_blocks_stored(&liquid->blocks))));
}

RnStatus rn_obtain_feedback(RnLiquid *liquid, double dt) {
    RnLiquidFeedback *feedback = &liquid->feedback;
    RnLiquidHostState *host_state = rn_get_liquid_host_state(liquid);
    wait_for_feedback(liquid); // it precedes the previous step, so the queue stays full
    const bool has_previous = host_state->feedback_step > 0;
    if (has_previous && !host_state->is_feedback_outdated)
        host_state->is_coarsening = has_reported_coarsening(liquid);
    schedule_feedback(liquid);
    // With every block and no coarse cell, a step fits whatever the liquid does.
    const bool always_fits =
        !host_state->is_coarsening && rn_are_all_blocks_stored(&liquid->blocks);
    feedback->is_available =
        has_previous && !host_state->is_feedback_outdated &&
        !feedback->words[FEEDBACK_IS_REJECTED] &&
        !(feedback->words[FEEDBACK_HAS_COARSE_CELLS] && !rn_is_coarsening_allowed(liquid, dt));
    feedback->is_delayed = can_delay(liquid) && (feedback->is_available || always_fits);
    feedback->displacement_limit = FLT_MAX;
    if (!feedback->is_delayed)
        return use_current_feedback(liquid, dt);
    use_previous_feedback(liquid, dt);
    return RN_OK;
}

RnStatus rn_finish_feedback(RnLiquid *liquid, double dt, int emitted_count) {
    RnLiquidFeedback *feedback = &liquid->feedback;
    RnLiquidHostState *host_state = rn_get_liquid_host_state(liquid);
    if (feedback->is_delayed)
        RN_TRY(fit_request_buffers(liquid));
    const bool is_known = feedback->is_requested && !feedback->is_delayed;
    liquid->adaptive.will_be_coarsening =
        is_known ? has_reported_coarsening(liquid) : liquid->adaptive.has_proposal;
    host_state->feedback_step = feedback->is_requested && can_delay(liquid) ? dt : 0;
    host_state->emitted_count = emitted_count;
    host_state->is_feedback_outdated = false;
    if (!host_state->feedback_step)
        set_record_count(liquid, 0);
    return RN_OK;
}

// ---- Checkpoints ----

// Feedback from a grid with other blocks or from another back end is not used.
RnStatus rn_restore_feedback(RnLiquid *liquid) {
    RnLiquidHostState *host_state = rn_get_liquid_host_state(liquid);
    const bool is_usable = can_delay(liquid) && host_state->feedback_step > 0 &&
                           (count_records(liquid) > 0) == liquid->selection.is_sparse;
    const int record_count = is_usable ? count_records(liquid) : 0;
    RN_TRY(fit_buffers(liquid, rn_max_int(record_count, count_record_capacity(liquid))));
    set_record_count(liquid, record_count);
    if (!is_usable)
        host_state->feedback_step = 0;
    return RN_OK;
}

void rn_read_restored_feedback(RnLiquid *liquid) {
    if (rn_get_liquid_host_state(liquid)->feedback_step > 0)
        read_report(liquid);
}
