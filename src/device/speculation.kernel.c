// The kernels of speculative loops. Only a GPU runs them.
#include "device/language.h"
#include "device/speculation_kernels.h"

// It writes the halt flag, so it is the only kernel that must test the flag itself.
LANE_KERNEL check_loop(const CheckLoop *args, Index2 idx) {
    const int is_running = load_int(args->state, args->running_word),
              iterations = load_int(args->state, args->iterations_word);
    if (idx.i != 0 || load_int(args->halt_flag, HALTED_LOOP) != 0)
        return;
    store_int(args->halt_flag, RECENT_ITERATIONS + args->loop_number % RECENT_LOOP_COUNT,
              iterations);
    if (is_running != 0)
        store_int(args->halt_flag, HALTED_LOOP, args->loop_number);
}

LANE_KERNEL copy_staged_rows(const CopyStagedRows *args, Index2 idx) {
    store_int(args->target, args->first + idx.j * args->pitch + idx.i,
              load_int(args->staging, idx.j * args->width + idx.i));
}
