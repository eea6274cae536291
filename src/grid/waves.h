// Lookup tables of separable waves, with which a kernel needs one complex product instead of a
// sine.
#pragma once

#include "device/storage.h"
#include "grid/waves_kernels.h"

// A phase-modulated wave along one axis. With s from 0 to 1 across the domain, the phase in turns
// is
// cycles * s + shift + modulation * sin(2 pi (modulation_cycles * s + modulation_shift)).
typedef struct RnWavePhase {
    int cycles, modulation_cycles;
    double shift, modulation, modulation_shift;
} RnWavePhase;

void rn_reserve_waves(Waves *waves, int wave_count, const int cells[2], RnStorage *storage);

// Tabulates one wave at s = (index + offset) / cells.
[[nodiscard]] RnStatus rn_upload_wave(RnDevice *device, const Waves *waves, int wave_index,
                                      const int cells[2], double offset,
                                      const RnWavePhase phases[2]);
