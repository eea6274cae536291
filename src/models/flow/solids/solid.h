// A solid of a flow on the host: its body, its outline and its time tables.
#pragma once

#include "bodies/rigid_body.h"
#include "geometry/outline.h"

enum {
    RN_TRACK_VELOCITY,
    RN_TRACK_PATH = 2,
    RN_TRACK_SPIN = 4,
    RN_TRACK_TEMPERATURE,
    RN_TRACK_COUNT
};

enum { RN_MAX_SOLID_NAME_LENGTH = 100 };

// A solid holds no pointer, so solids are stored consecutively in the model's host state. Lengths
// are in metres from the pivot, in the body frame.
typedef struct RnFlowSolid {
    int32_t edge_count, midline_count, row_counts[RN_TRACK_COUNT];
    int64_t is_heated;
    RnBody body;
    union {
        double constants[RN_TRACK_COUNT]; // The value of a track without rows.
        double spans[RN_TRACK_COUNT];     // The maximum minus the minimum of a track with rows.
    };
    double pivot[2];
    double center[2], radius; // Of a circle, which has no edges.
    double low[2], high[2];
    RnDynamics dynamics;
    bool is_hinged; // A dynamic solid whose pivot was given.
    char name[RN_MAX_SOLID_NAME_LENGTH + 1];
    RnSegment segments[]; // The edges, the midlines of thin parts, then the table rows.
} RnFlowSolid;

size_t rn_get_solid_size(const RnFlowSolid *solid);

static inline RnFlowSolid *rn_get_next_solid(const RnFlowSolid *solid) {
    return (RnFlowSolid *)((char *)solid + rn_get_solid_size(solid));
}

// Whether the solid is a circle centred on its pivot, which covers the same nodes at any angle.
static inline bool rn_is_axisymmetric(const RnFlowSolid *solid) {
    return solid->radius > 0 && solid->center[0] == 0 && solid->center[1] == 0;
}

// Returns the size in bytes of the definition's solid. Unless `solid` is null, also builds it, as
// it is at `time`. Its name is empty unless the definition has one.
size_t rn_build_solid(const RnSolid *definition, RnGrid grid, int periodic_axes, double time,
                      RnFlowSolid *solid);

RnRigidBodyDef rn_describe_solid(const RnFlowSolid *solid);
void rn_set_default_solid_name(RnFlowSolid *solid, int number);

RnTable rn_get_track(const RnFlowSolid *solid, int track);
int rn_advance_solid(RnFlowSolid *solid, double from, double to); // as rn_advance_body
// Unless the solid is dynamic, it then keeps that velocity.
void rn_set_solid_motion(RnFlowSolid *solid, const RnMotion *motion);

// Also stores the maximum speeds along x and y, over all points and times, of the solids that
// are not dynamic.
bool rn_has_moving_solid(const RnFlowSolid *first, int count, double speeds[2]);
