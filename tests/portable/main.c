// The golden hashes at every lane width, for builds that have no test framework.
#include <inttypes.h>
#include <stdio.h>

#include "portable/replay.h"

int main(void) {
    RnContextDef def = rn_context_defaults();
    RnContext *context;
    RnProcessorInfo processor;
    if (rn_context_create(&def, &context) != RN_OK ||
        rn_processor_info(context, &processor) != RN_OK)
        return 1;
    rn_context_destroy(context);
    int mismatch_count = 0;
    for (def.lanes = 4; def.lanes <= processor.lanes; def.lanes *= 2) {
        for (const Replay *replay = REPLAYS; replay < REPLAYS + REPLAY_COUNT; replay++) {
            const uint64_t hash = compute_replay_hash(replay, &def);
            printf("%s gives 0x%016" PRIx64 " for %s with %d lanes, expected 0x%016" PRIx64 "\n",
                   processor.instruction_set, hash, replay->model, def.lanes, replay->golden_hash);
            mismatch_count += hash != replay->golden_hash;
        }
    }
    return mismatch_count > 0;
}
