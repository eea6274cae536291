// A straight shallow-water channel that runs towards any side of the domain.
#pragma once

#include "support/shallow.h"

// Positions count cells from the upstream end, and lines count across the channel.
typedef struct Channel {
    int outlet; // an RnSide
    int length, width;
    double spacing;
} Channel;

static inline size_t get_channel_cell_count(Channel channel) {
    return (size_t)channel.length * (size_t)channel.width;
}

static inline int get_channel_index(Channel channel, int position, int line) {
    const int along = channel.outlet % 2 ? position : channel.length - 1 - position;
    return channel.outlet < 2 ? line * channel.length + along : along * channel.width + line;
}

// With an open outlet. `bed` is in the order of get_channel_index.
static inline RnShallowDef make_channel_def(Channel channel, const float *bed) {
    RnShallowDef def = rn_shallow_defaults();
    def.cells[channel.outlet / 2] = channel.length;
    def.cells[1 - channel.outlet / 2] = channel.width;
    for (int axis = 0; axis < 2; axis++)
        def.size[axis] = def.cells[axis] * channel.spacing;
    def.bed = (RnFieldValue){.values = bed, .count = get_channel_cell_count(channel)};
    def.boundary[channel.outlet].type = RN_BOUNDARY_OPEN;
    return def;
}

static inline double read_channel_value(RnSim *sim, Channel channel, const char *name, int position,
                                        int line) {
    return read_plane(sim, name, 0).values[get_channel_index(channel, position, line)];
}
