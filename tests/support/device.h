// Direct access to a context's device, for tests of the layers below the models.
#pragma once

#include "support/fixture.h"

#include "device/storage.h"

static inline RnDevice *get_test_device(RnContext *context) {
    if (context->def.backend == RN_BACKEND_CPU)
        return context->cpu;
    if (!context->gpu)
        assert_ok(context, rn_gpu_open(context, true, &context->gpu));
    return context->gpu;
}

// Returns the first `count` words of `array`, in memory that lasts until the tests end.
static inline void *read_array(RnDevice *device, Array array, int count) {
    void *words = allocate_for_test((size_t)count, sizeof(float));
    rn_read_words(device, array, 0, (size_t)count, words);
    assert_ok(device->context, rn_get_device_status(device));
    return words;
}
