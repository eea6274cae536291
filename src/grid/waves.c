#include "grid/waves.h"

#include "core/exact_math.h"

void rn_reserve_waves(Waves *waves, int wave_count, const int cells[2], RnStorage *storage) {
    waves->count = wave_count;
    waves->padded_width = rn_round_up(cells[0] + 1, RN_MAX_VECTOR_WIDTH); // includes the last face
    waves->stride = 2 * waves->padded_width + rn_round_up(2 * cells[1] + 2, RN_MAX_VECTOR_WIDTH);
    rn_reserve_array(storage, &waves->table, (uint64_t)wave_count * (uint64_t)waves->stride);
}

static RnComplex evaluate_wave(const RnWavePhase *phase, double s) {
    const double modulation =
        phase->modulation *
        rn_sincos_turns(phase->modulation_cycles * s + phase->modulation_shift).im;
    return rn_sincos_turns(phase->cycles * s + phase->shift + modulation);
}

RnStatus rn_upload_wave(RnDevice *device, const Waves *waves, int wave_index, const int cells[2],
                        double offset, const RnWavePhase phases[2]) {
    float *words = rn_allocate(device->context, (size_t)waves->stride * sizeof *words);
    if (!words)
        return RN_NO_MEMORY;
    for (int i = 0; i <= cells[0]; i++) {
        const RnComplex value = evaluate_wave(&phases[0], (i + offset) / cells[0]);
        words[i] = (float)value.re;
        words[waves->padded_width + i] = (float)value.im;
    }
    for (int j = 0; j <= cells[1]; j++) {
        const RnComplex value = evaluate_wave(&phases[1], (j + offset) / cells[1]);
        const int row = 2 * (waves->padded_width + j);
        words[row] = (float)value.re;
        words[row + 1] = (float)value.im;
    }
    rn_write_words(device, waves->table, (size_t)wave_index * (size_t)waves->stride, words,
                   waves->stride);
    rn_release(device->context, words);
    return RN_OK;
}
