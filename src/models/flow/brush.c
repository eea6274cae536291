// Gaussian brushes, and strokes.
#include "models/flow/flow.h"

#include <math.h>

#include "models/flow/solids/solids_kernels.h"

enum { MAX_STROKE_LENGTH = 16 }; // in domain widths

double rn_get_shorter_side_length(const RnFlow *flow) {
    return fmin(flow->def.size[0], flow->def.size[1]);
}

Brush rn_make_flow_brush(const RnFlow *flow, Field field, const double position[2], double radius) {
    const RnFlowDef *def = &flow->def;
    const int cells[2] = {field.nx, field.ny};
    float centre[2], period[2], radii[2];
    for (int axis = 0; axis < 2; axis++) {
        const double fraction = (position[axis] - def->origin[axis]) / def->size[axis];
        const bool is_periodic = rn_is_periodic_axis(flow, axis);
        centre[axis] =
            (float)((is_periodic ? fraction - floor(fraction) : fmin(fmax(fraction, -1e6), 1e6)) *
                    cells[axis]);
        period[axis] = is_periodic ? (float)cells[axis] : NON_PERIODIC_LENGTH;
        radii[axis] = (float)(def->size[axis] / cells[axis] / radius);
    }
    return (Brush){.is_down = true,
                   .x = centre[0],
                   .y = centre[1],
                   .period_x = period[0],
                   .period_y = period[1],
                   .inverse_radius_x = radii[0],
                   .inverse_radius_y = radii[1]};
}

static void apply_stroke_segment(RnFlow *flow, const RnStroke *stroke, const double middle[2],
                                 const double direction[2], double length) {
    const double impulse = stroke->strength * stroke->radius;
    const double amounts[3][3] = {{impulse * direction[0]},
                                  {impulse * direction[1]},
                                  {stroke->dye[0], stroke->dye[1], stroke->dye[2]}};
    const char *const names[3] = {"u", "v", "dye"};
    const bool has_dye =
        rn_has_dye(flow) && (stroke->dye[0] != 0 || stroke->dye[1] != 0 || stroke->dye[2] != 0);
    for (int k = 0; k < (has_dye ? 3 : 2); k++) {
        const RnModelField *field = rn_find_model_field(&flow->model, names[k], false);
        StrokeField args = {.field = rn_get_field_view(field),
                            .brush =
                                rn_make_flow_brush(flow, *field->source, middle, stroke->radius),
                            .direction_x = (float)direction[0],
                            .direction_y = (float)direction[1],
                            .half_length = (float)(0.5 * length / stroke->radius),
                            .offset_x = (float)field->offset[0],
                            .offset_y = (float)field->offset[1],
                            .low = field->min_value,
                            .high = field->max_value};
        for (int channel = 0; channel < 3; channel++)
            args.brush.amount[channel] = (float)amounts[k][channel];
        launch_stroke_field(flow->model.device, rn_get_field_extent(args.field), &args);
    }
}

RnStatus rn_apply_flow_stroke(RnModel *model, const RnStroke *stroke) {
    RnFlow *flow = (RnFlow *)model;
    RnContext *context = model->device->context;
    const double displacement[2] = {stroke->to[0] - stroke->from[0],
                                    stroke->to[1] - stroke->from[1]};
    const double widths = fmax(fabs(displacement[0]) / model->domain.size[0],
                               fabs(displacement[1]) / model->domain.size[1]);
    const double shorter_side = rn_get_shorter_side_length(flow);
    if (widths > MAX_STROKE_LENGTH)
        return RN_INVALID_ARGUMENT(
            context, "",
            "the stroke from \"from\" to \"to\" is %g domain widths long, expected at most %d",
            widths, MAX_STROKE_LENGTH);
    if (stroke->radius < 1e-6 * shorter_side || stroke->radius > shorter_side)
        return RN_INVALID_ARGUMENT(context, "",
                                   "the stroke's \"radius\" is %g m, expected %g to %g m",
                                   stroke->radius, 1e-6 * shorter_side, shorter_side);

    // A cell sees only the nearest periodic image of a segment, so segments are much shorter than
    // the domain.
    const double length =
        sqrt(displacement[0] * displacement[0] + displacement[1] * displacement[1]);
    const int segment_count = length > 0 ? (int)ceil(8 * widths) : 0;
    rn_mark_velocity_edited(flow);
    rn_convert_cut_faces(flow, CONVERT_TO_VELOCITIES, RN_BOTH_COMPONENTS, 0);
    for (int segment = 0; segment < segment_count; segment++) {
        const double fraction = (segment + 0.5) / segment_count;
        const double middle[2] = {stroke->from[0] + fraction * displacement[0],
                                  stroke->from[1] + fraction * displacement[1]};
        const double direction[2] = {displacement[0] / length, displacement[1] / length};
        apply_stroke_segment(flow, stroke, middle, direction, length / segment_count);
    }
    rn_convert_cut_faces(flow, CONVERT_TO_MEANS, RN_BOTH_COMPONENTS, 0);
    rn_fill_state_ghosts(flow, model->time);
    return RN_OK;
}
