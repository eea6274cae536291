#include "device/device.h"

#include <string.h>

void rn_launch(RnDevice *device, const RnKernel *kernel, RnExtent extent, const void *arguments) {
    device->ops->launch(device, kernel, extent, arguments);
}

RnStatus rn_get_device_status(RnDevice *device) {
    if (device->is_lost)
        return RN_FAIL(device->context, RN_DEVICE_LOST, "the GPU failed: %s", device->loss_reason);
    return RN_OK;
}

void rn_write_words(RnDevice *device, Array array, size_t first, const void *source, int words) {
    const RnRows rows = {.first = first, .width = words, .rows = 1, .pitch = words};
    device->ops->write(device, array, rows, source, words);
}

typedef struct BlockingRead {
    void *out;
    size_t bytes;
    bool is_complete;
} BlockingRead;

static void copy_words(void *user, const float *words) {
    BlockingRead *request = user;
    if (words)
        memcpy(request->out, words, request->bytes);
    request->is_complete = true;
}

void rn_read_words(RnDevice *device, Array array, size_t first, size_t words, void *out) {
    BlockingRead request = {out, words * sizeof(float), false};
    device->ops->read(device, array, first, words, copy_words, &request);
    while (!request.is_complete)
        rn_poll_device(device, true);
}
