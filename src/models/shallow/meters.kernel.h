// Scalar access to the meters, which face_list_kernels.h describes.
#pragma once

#include "models/shallow/face_list_kernels.h"
#include "models/shallow/volume_balance.kernel.h"

KERNEL_FUNCTION int get_meter_word(Meters meters, int channel, int meter) {
    return get_word_index(get_channel(meters.values, channel), meter % METERS_PER_ROW,
                          meter / METERS_PER_ROW);
}

KERNEL_FUNCTION float load_meter(Meters meters, int channel, int meter) {
    return load_float(meters.values.data, get_meter_word(meters, channel, meter));
}

KERNEL_FUNCTION void store_meter(Meters meters, int channel, int meter, float value) {
    store_float(meters.values.data, get_meter_word(meters, channel, meter), value);
}

// As record_transfer, without adding to the meter's volume.
KERNEL_FUNCTION void record_discharge(Meters meters, int meter, float depth) {
    const float discharge =
        meters.retention * load_meter(meters, METER_DISCHARGE, meter) + meters.weight * depth;
    store_meter(meters, METER_DISCHARGE, meter, first_lane(flush_tiny(splat(discharge))));
}

// Call once in each step for each meter, even if `depth` is 0.
KERNEL_FUNCTION void record_transfer(Meters meters, int meter, float depth) {
    record_discharge(meters, meter, depth);
    add_compensated(meters.values.data, get_meter_word(meters, METER_VOLUME, meter),
                    get_meter_word(meters, METER_REMAINDER, meter), depth, meters.zero);
}
