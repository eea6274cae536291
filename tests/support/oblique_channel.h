// A prismatic river that crosses the grid at an angle, or in a bend, against Manning's formula.
#pragma once

#include "support/shallow.h"

typedef enum BankType { BANK_GROUND, BANK_SOLID, BANK_NODATA, BANK_THIN_WALL } BankType;

typedef struct ObliqueChannel {
    double degrees;        // the direction at the source, anticlockwise from +x
    double curvature;      // 1/m, to the left
    double bank_run;       // m across for each m of height; 0 is vertical
    double width, length;  // m: of the bottom, and from the source to the outlet
    double depth;          // m: the normal depth
    double slope, manning; // of the bed
    double spacing[2];     // m
    BankType bank;
    RnAdvection advection;
} ObliqueChannel;

// The channel of 30 m with a Froude number of 0.67, on cells of 5 m.
static inline ObliqueChannel make_oblique_channel(double degrees, BankType bank, double bank_run) {
    return (ObliqueChannel){degrees,        .bank = bank,    .bank_run = bank_run,
                            .width = 30,    .length = 300,   .depth = 1,
                            .slope = 0.004, .manning = 0.03, .spacing = {5, 5}};
}

// The point at `station` along the centreline from the source, and `offset` to its left.
static inline void locate_channel_point(const ObliqueChannel *channel, double station,
                                        double offset, double point[2]) {
    const double k = channel->curvature, angle = channel->degrees * TAU / 360,
                 along = k ? (1 / k - offset) * sin(k * station) : station,
                 left = k ? 1 / k - (1 / k - offset) * cos(k * station) : offset;
    point[0] = along * cos(angle) - left * sin(angle);
    point[1] = along * sin(angle) + left * cos(angle);
}

// The inverse of locate_channel_point. Returns the station.
static inline double project_on_channel(const ObliqueChannel *channel, double x, double y,
                                        double *offset) {
    const double k = channel->curvature, angle = channel->degrees * TAU / 360,
                 along = x * cos(angle) + y * sin(angle), left = y * cos(angle) - x * sin(angle);
    *offset = k ? 1 / k - hypot(along, 1 / k - left) : left;
    return k ? atan2(along, 1 / k - left) / k : along;
}

// Manning's formula for each vertical, integrated over the trapezoid.
static inline double compute_normal_discharge(const ObliqueChannel *channel) {
    return (channel->width + 0.75 * channel->bank_run * channel->depth) *
           pow(channel->depth, 5.0 / 3) * sqrt(channel->slope) / channel->manning;
}

// The domain covers the channel, which leaves through the open sides that it runs towards.
static inline RnShallowDef make_oblique_domain(const ObliqueChannel *channel) {
    RnShallowDef def = rn_shallow_defaults();
    const double margin = 0.75 * channel->width + 2 * channel->bank_run * channel->depth + 7.3;
    double end[2], beyond[2];
    locate_channel_point(channel, channel->length, 0, end);
    locate_channel_point(channel, channel->length + 1, 0, beyond);
    for (int axis = 0; axis < 2; axis++) {
        const double direction = beyond[axis] - end[axis];
        const bool is_outlet = fabs(direction) > 0.7;
        double range[2] = {-margin, margin}, point[2];
        for (int k = 1; k <= 16; k++) {
            locate_channel_point(channel, k * channel->length / 16, 0, point);
            range[0] = fmin(range[0], point[axis] - 1.5 * margin);
            range[1] = fmax(range[1], point[axis] + 1.5 * margin);
        }
        if (is_outlet)
            range[direction > 0] = end[axis];
        def.cells[axis] = (int)ceil((range[1] - range[0]) / channel->spacing[axis]);
        def.size[axis] = def.cells[axis] * channel->spacing[axis];
        def.origin[axis] = range[0];
        if (is_outlet)
            def.boundary[2 * axis + (direction > 0)].type = RN_BOUNDARY_OPEN;
    }
    return def;
}

// One wall 1 cm thick, round the source and along both banks of a straight channel.
static inline RnShape make_thin_walls(const ObliqueChannel *channel) {
    double *points = allocate_for_test(16, sizeof *points);
    for (int k = 0; k < 8; k++) {
        const int corner = k < 4 ? k : 7 - k;
        const double distance = 0.5 * channel->width + (k < 4 ? 0 : 0.01);
        locate_channel_point(channel, corner % 3 ? -distance : 2 * channel->length,
                             corner < 2 ? distance : -distance, points + (size_t)2 * k);
    }
    return (RnShape){RN_SHAPE_POLYGON, .points = {points, 8}};
}

// The river starts from rest at its normal depth.
static inline RnSim *create_oblique_channel(RnContext *context, const ObliqueChannel *channel) {
    RnShallowDef def = make_oblique_domain(channel);
    const size_t count = (size_t)def.cells[0] * (size_t)def.cells[1];
    float *bed = allocate_for_test(3 * count, sizeof *bed), *depth = bed + count,
          *outside = depth + count;
    for (size_t cell = 0; cell < count; cell++) {
        const size_t i = cell % (size_t)def.cells[0], j = cell / (size_t)def.cells[0];
        double offset;
        const double station =
            project_on_channel(channel, def.origin[0] + ((double)i + 0.5) * channel->spacing[0],
                               def.origin[1] + ((double)j + 0.5) * channel->spacing[1], &offset);
        const double excess = fmax(fabs(offset), -station) - 0.5 * channel->width,
                     height = excess > 0 ? fmin(excess / channel->bank_run, 4 * channel->depth) : 0;
        outside[cell] = excess > 0 ? 1.0f : 0.0f;
        bed[cell] = (float)((channel->bank == BANK_GROUND ? height : 0) - channel->slope * station);
        depth[cell] = (float)fmax(channel->depth - height, 0);
    }
    def.bed = (RnFieldValue){.values = bed, .count = count};
    def.initial_depth = (RnFieldValue){.values = depth, .count = count};
    const RnShape solid =
        channel->bank == BANK_THIN_WALL
            ? make_thin_walls(channel)
            : (RnShape){RN_SHAPE_MASK, .mask = {.values = outside, .count = count}};
    def.solids = (RnShapes){&solid, channel->bank == BANK_SOLID || channel->bank == BANK_THIN_WALL};
    def.nodata = channel->bank == BANK_NODATA ? outside : nullptr;
    const RnSource source = {.radius = 0.4 * channel->width,
                             .discharge.constant = compute_normal_discharge(channel)};
    def.sources = (RnSources){&source, 1};
    def.manning = channel->manning;
    def.advection = channel->advection;
    return create_shallow(context, &def);
}

// The mean depth on the centreline, between two fractions of the length.
static inline double measure_centreline_depth(RnContext *context, RnSim *sim,
                                              const ObliqueChannel *channel, double from,
                                              double to) {
    enum { POINT_COUNT = 32 };
    double points[POINT_COUNT][2], sum = 0;
    float depths[POINT_COUNT];
    for (int k = 0; k < POINT_COUNT; k++)
        locate_channel_point(channel, (from + (to - from) * k / POINT_COUNT) * channel->length, 0,
                             points[k]);
    assert_ok(context, rn_sample(sim, &(RnSamples){.fields = (const char *[]){"depth"},
                                                   .field_count = 1,
                                                   .points = points[0],
                                                   .point_count = POINT_COUNT,
                                                   .values = depths}));
    for (int k = 0; k < POINT_COUNT; k++)
        sum += depths[k];
    return sum / POINT_COUNT;
}

// Twice the time that the water takes to pass through the channel.
static inline double estimate_settling_time(const ObliqueChannel *channel) {
    return 2 * channel->length * channel->manning /
           (pow(channel->depth, 2.0 / 3) * sqrt(channel->slope));
}
