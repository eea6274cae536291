#include "models/flow/solids/solid.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/table.h"

static const size_t ROW_BYTES = 2 * sizeof(double);

size_t rn_get_solid_size(const RnFlowSolid *solid) {
    size_t bytes = sizeof *solid +
                   ((size_t)solid->edge_count + (size_t)solid->midline_count) * sizeof(RnSegment);
    for (int track = 0; track < RN_TRACK_COUNT; track++)
        bytes += (size_t)solid->row_counts[track] * ROW_BYTES;
    return bytes;
}

RnTable rn_get_track(const RnFlowSolid *solid, int track) {
    const double *rows =
        (const double *)(solid->segments + solid->edge_count + solid->midline_count);
    for (int previous_track = 0; previous_track < track; previous_track++)
        rows += 2 * (size_t)solid->row_counts[previous_track];
    return (RnTable){solid->constants[track], rows, solid->row_counts[track]};
}

static RnMotionScript get_script(const RnFlowSolid *solid) {
    RnMotionScript script = {.spin[2] = rn_get_track(solid, RN_TRACK_SPIN)};
    for (int axis = 0; axis < 2; axis++) {
        script.velocity[axis] = rn_get_track(solid, RN_TRACK_VELOCITY + axis);
        script.path[axis] = rn_get_track(solid, RN_TRACK_PATH + axis);
    }
    return script;
}

RnRigidBodyDef rn_describe_solid(const RnFlowSolid *solid) {
    return (RnRigidBodyDef){.name = solid->name,
                            .body = &solid->body,
                            .dynamics = &solid->dynamics,
                            .is_hinged = solid->is_hinged,
                            .pivot = {solid->pivot[0], solid->pivot[1]},
                            .outline = {.edges = solid->segments,
                                        .edge_count = solid->edge_count,
                                        .center = {solid->center[0], solid->center[1]},
                                        .radius = solid->radius}};
}

void rn_set_default_solid_name(RnFlowSolid *solid, int number) {
    snprintf(solid->name, sizeof solid->name, "solid_%d", number);
}

// The shape stays where it is.
static void move_pivot(RnFlowSolid *solid, const double pivot[2]) {
    for (int axis = 0; axis < 2; axis++) {
        const double shift = pivot[axis] - solid->pivot[axis];
        solid->pivot[axis] = pivot[axis];
        solid->center[axis] -= shift;
        solid->low[axis] = solid->center[axis] - solid->radius;
        solid->high[axis] = solid->center[axis] + solid->radius;
        for (RnSegment *segment = solid->segments;
             segment < solid->segments + solid->edge_count + solid->midline_count; segment++) {
            const double from = segment->from[axis] -= shift;
            const double to = segment->to[axis] -= shift;
            solid->low[axis] = fmin(solid->low[axis], fmin(from, to));
            solid->high[axis] = fmax(solid->high[axis], fmax(from, to));
        }
    }
}

size_t rn_build_solid(const RnSolid *definition, RnGrid grid, int periodic_axes, double time,
                      RnFlowSolid *solid) {
    const RnShape *shape = &definition->shape;
    const RnTable tracks[RN_TRACK_COUNT] = {
        definition->velocity[0], definition->velocity[1],
        definition->path[0],     definition->path[1],
        definition->spin,        definition->heated ? definition->temperature : (RnTable){0}};
    RnFlowSolid header = {.is_heated = definition->heated,
                          .radius = shape->type == RN_SHAPE_CIRCLE ? shape->radius : 0,
                          .dynamics = definition->dynamics,
                          .is_hinged =
                              definition->has_pivot && rn_is_dynamic(&definition->dynamics)};
    header.edge_count =
        rn_build_outline(shape, grid, periodic_axes, solid ? solid->segments : nullptr);
    header.midline_count = rn_build_midlines(shape, grid, periodic_axes,
                                             solid ? solid->segments + header.edge_count : nullptr);
    for (int track = 0; track < RN_TRACK_COUNT; track++) {
        header.row_counts[track] = tracks[track].count;
        if (tracks[track].count)
            header.spans[track] = rn_get_table_span(&tracks[track]);
        else
            header.constants[track] = tracks[track].constant;
    }
    if (!solid)
        return rn_get_solid_size(&header);

    *solid = header;
    for (int track = 0; track < RN_TRACK_COUNT; track++)
        if (tracks[track].count)
            memcpy((void *)rn_get_track(solid, track).rows, tracks[track].rows,
                   (size_t)tracks[track].count * ROW_BYTES);
    rn_compute_centroid(shape, grid, solid->center);
    move_pivot(solid, definition->has_pivot ? definition->pivot : solid->center);
    snprintf(solid->name, sizeof solid->name, "%s", definition->name ? definition->name : "");
    const RnMotionScript script = get_script(solid);
    solid->body = rn_make_scripted_body(&script, time);
    if (rn_is_dynamic(&solid->dynamics)) {
        const RnRigidBodyDef def = rn_describe_solid(solid);
        double center_of_mass[3];
        rn_find_center_of_mass(&def, center_of_mass);
        move_pivot(solid, solid->is_hinged ? solid->pivot : center_of_mass);
        solid->body.type = RN_BODY_DYNAMIC;
    }
    return rn_get_solid_size(solid);
}

int rn_advance_solid(RnFlowSolid *solid, double from, double to) {
    if (solid->body.type != RN_BODY_KINEMATIC)
        return 0;
    const RnMotionScript script = get_script(solid);
    return rn_advance_body(&solid->body, &script, from, to);
}

void rn_set_solid_motion(RnFlowSolid *solid, const RnMotion *motion) {
    const RnMotionScript script = get_script(solid);
    solid->body.is_steered = solid->body.type != RN_BODY_DYNAMIC;
    rn_set_body_motion(&solid->body, motion);
    rn_update_body_type(&solid->body, &script);
}

bool rn_has_moving_solid(const RnFlowSolid *first, int count, double speeds[2]) {
    speeds[0] = speeds[1] = 0;
    bool has_dynamic_solid = false;
    for (const RnFlowSolid *solid = first; count-- > 0; solid = rn_get_next_solid(solid)) {
        if (solid->body.type == RN_BODY_DYNAMIC) {
            has_dynamic_solid = true;
            continue;
        }
        const RnMotionScript script = get_script(solid);
        const double x = fmax(-solid->low[0], solid->high[0]),
                     y = fmax(-solid->low[1], solid->high[1]);
        const double bounding_radius = solid->edge_count ? sqrt(x * x + y * y) : fmax(x, y);
        double linear[3], angular[3];
        rn_get_max_body_velocity(&solid->body, &script, linear, angular);
        for (int axis = 0; axis < 2; axis++)
            speeds[axis] = fmax(speeds[axis], linear[axis] + bounding_radius * angular[2]);
    }
    return has_dynamic_solid || speeds[0] + speeds[1] > 0;
}
