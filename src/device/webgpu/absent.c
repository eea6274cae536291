// Replaces the WebGPU back end in a build without wgpu-native's headers.
#include "device/device.h"

static RnStatus report_missing_backend(RnContext *context) {
    return RN_FAIL(context, RN_NO_DEVICE,
                   "this build has no GPU back end: install wgpu-native and build again");
}

RnStatus rn_gpu_open(RnContext *context, bool, RnDevice **device) {
    *device = nullptr;
    return report_missing_backend(context);
}

RnStatus rn_gpu_list(RnContext *context, RnAdapterInfo *, int, int *count) {
    *count = 0;
    return report_missing_backend(context);
}
