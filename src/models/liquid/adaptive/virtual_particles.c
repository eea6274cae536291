// Represents particle-free cells in particle output, as a lattice with the interpolated velocity.
#include <math.h>
#include <string.h>

#include "grid/packed_values.h"
#include "grid/runs.h"
#include "models/liquid/adaptive/adaptive.h"
#include "models/liquid/fields_kernels.h"

// The identifiers of stored particles are below this.
static constexpr uint32_t FIRST_VIRTUAL_ID = 1U << 31;

// Host copies of the refinement state and of the coarse velocity.
typedef struct CoarseState {
    RnSparseReadback cells, velocity;
    const float *cell_words, *velocity_words;
} CoarseState;

int rn_get_virtual_particle_count(const float results[COARSE_RESULT_COUNT]) {
    return results[SUM_COARSE_CELLS] > 0 ? (int)fmax(results[SUM_STORED_MASS] + 0.5, 0) : 0;
}

// The tiny weight of other active cells matters only if no particle-free cell can take the
// remainder.
static double get_weight(const CoarseState *state, const int index[3]) {
    const float *values = rn_find_sparse_value(&state->cells, state->cell_words, index);
    const ptrdiff_t stride = state->cells.field.channel_stride;
    return 1e-9 * values[COARSE_CELL_ACTIVE * stride] +
           values[COARSE_CELL_PARTICLE_FREE * stride] * fmax(values[COARSE_CELL_MASS * stride], 0);
}

static float interpolate_velocity(const CoarseState *state, const int index[3], int axis,
                                  double fraction) {
    const int next[3] = {index[0] + (axis == 0), index[1] + (axis == 1), index[2] + (axis == 2)};
    const ptrdiff_t channel = (ptrdiff_t)axis * state->velocity.field.channel_stride;
    const float low = rn_find_sparse_value(&state->velocity, state->velocity_words, index)[channel],
                high = rn_find_sparse_value(&state->velocity, state->velocity_words, next)[channel];
    return low + (high - low) * (float)fraction;
}

// Particles beyond one full lattice are offset between its points.
static void write_record(const RnLiquid *liquid, const CoarseState *state, const int index[3],
                         int n, int quantity, int32_t *record) {
    const int *lattice = liquid->adaptive.rest_lattice.counts,
              point_count = lattice[0] * lattice[1] * lattice[2], pass = n / point_count;
    int point = n % point_count * LATTICE_STRIDE % point_count;
    for (int axis = 0; axis < 3; point /= lattice[axis++]) {
        const double fraction =
            (point % lattice[axis] + fmod(0.5 + 0.382 * pass, 1)) / lattice[axis];
        record[axis] = (int32_t)(2 * UNITS_PER_CELL * (index[axis] + fraction));
        if (quantity == RECORD_VELOCITIES) {
            const float velocity = interpolate_velocity(state, index, axis, fraction);
            memcpy(record + axis, &velocity, sizeof velocity);
        }
    }
}

// Distributes `count` records over the cells in proportion to their weights, whose total it
// returns. With a total_weight of 0 it writes none.
static double distribute_records(const RnLiquid *liquid, const CoarseState *state, int quantity,
                                 int count, double total_weight, int32_t *records) {
    const RnBlockTable *blocks = &liquid->coarse_blocks;
    const int *cells = blocks->grid.cells;
    double weight = 0;
    int written_count = 0;
    for (RnRunIterator run = rn_begin_runs(blocks, blocks->stored_mask); rn_find_next_run(&run);) {
        const int end_column =
            run.j < cells[1] && run.k < cells[2] ? rn_min_int(run.end, cells[0]) : 0;
        for (int index[3] = {run.first, run.j, run.k}; index[0] < end_column; index[0]++) {
            weight += get_weight(state, index);
            const int end = total_weight > 0 ? (int)(count * (weight / total_weight) + 0.5) : 0;
            for (int n = 0; written_count < end; n++, written_count++) {
                int32_t *record = records + (ptrdiff_t)4 * written_count;
                write_record(liquid, state, index, n, quantity, record);
                record[3] = (int32_t)(FIRST_VIRTUAL_ID + (uint32_t)written_count);
            }
        }
    }
    return weight;
}

RnStatus rn_write_virtual_particles(RnModel *model, const RnModelField *field, int count,
                                    int32_t *records) {
    const RnLiquid *liquid = (const RnLiquid *)model;
    RnDevice *device = model->device;
    const GridLevels grids = liquid->adaptive.grids;
    CoarseState state = {
        .cells = rn_describe_sparse_readback(&liquid->coarse_blocks, grids.coarse_cells),
        .velocity = rn_describe_sparse_readback(&liquid->coarse_blocks, grids.coarse_state)};
    const size_t cell_word_count = state.cells.word_count;
    float *words =
        rn_allocate(device->context, (cell_word_count + state.velocity.word_count) * sizeof *words);
    if (!words)
        return RN_NO_MEMORY;
    rn_read_words(device, grids.coarse_cells.data, 0, cell_word_count, words);
    rn_read_words(device, grids.coarse_state.data, 0, state.velocity.word_count,
                  words + cell_word_count);
    state.cell_words = words;
    state.velocity_words = words + cell_word_count;
    const double total_weight = distribute_records(liquid, &state, 0, 0, 0, records);
    distribute_records(liquid, &state, field->variant, count, total_weight, records);
    rn_release(device->context, words);
    return RN_OK;
}
