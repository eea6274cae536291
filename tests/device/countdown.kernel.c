// kernelc resolves every include from src/.
#include "../tests/device/countdown_kernels.h"
#include "device/language.h"

// The checksum depends on the order and the parity of all iterations.
LANE_KERNEL count_down(const CountDown *args, Index2 idx) {
    const int remaining = load_int(args->state, COUNTDOWN_REMAINING);
    if (idx.i != 0 || remaining == 0)
        return;
    store_int(args->state, COUNTDOWN_REMAINING, remaining - 1);
    store_int(args->state, COUNTDOWN_ITERATIONS, load_int(args->state, COUNTDOWN_ITERATIONS) + 1);
    store_int(args->state, COUNTDOWN_CHECKSUM,
              (31 * load_int(args->state, COUNTDOWN_CHECKSUM) + 2 * remaining + args->parity) %
                  1000003);
}
