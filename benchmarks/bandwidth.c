// The memory bandwidth that kernels reach, as the bytes that they must read and write.
#include "benchmark.h"

RnStatus measure_copy_bandwidth(Run *run) {
    TRY(rn_measure_copy_bandwidth(run->sim, &run->value));
    run->value *= 1e-12;
    return RN_OK;
}

RnStatus measure_stencil_bandwidth(Run *run) {
    TRY(rn_measure_stencil_bandwidth(run->sim, &run->value));
    run->value *= 1e-12;
    return RN_OK;
}
