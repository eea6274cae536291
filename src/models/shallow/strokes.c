// Strokes and the pointer, which accelerate the water along a segment.
#include "models/shallow/ellipse.h"
#include "models/shallow/local_forcing_kernels.h"

static void apply_stroke(RnShallow *shallow, const double from[2], const double displacement[2],
                         double radius, double strength) {
    const double length =
        sqrt(displacement[0] * displacement[0] + displacement[1] * displacement[1]);
    if (length == 0)
        return;
    const double middle[2] = {from[0] + 0.5 * displacement[0], from[1] + 0.5 * displacement[1]};
    const RnComplex direction = {displacement[0] / length, displacement[1] / length};
    const Ellipse brush = rn_make_ellipse(shallow, middle, direction, (double[]){radius, radius},
                                          0.5 * length + radius);
    if (!rn_is_cell_box_empty(brush.box))
        launch_apply_water_stroke(
            shallow->model.device, rn_get_cell_box_extent(brush.box),
            &(ApplyWaterStroke){.water = shallow->water,
                                .flags = shallow->flags,
                                .blocks = shallow->blocks,
                                .brush = brush,
                                .half_length = (float)(0.5 * length / radius),
                                .impulse_x = (float)(strength * radius * direction.re),
                                .impulse_y = (float)(strength * radius * direction.im)});
}

// Tests, row by row, every cell that the segment touches, even at a corner (its supercover).
static bool crosses_solid(const RnShallow *shallow, const double from[2], const double to[2]) {
    const double x0 = rn_get_cell_coordinate(shallow, from, 0),
                 y0 = rn_get_cell_coordinate(shallow, from, 1),
                 x1 = rn_get_cell_coordinate(shallow, to, 0),
                 y1 = rn_get_cell_coordinate(shallow, to, 1);
    const double tolerance = 1e-9;
    const int last_row = rn_clamp_cell_index(fmax(y0, y1) + tolerance, shallow->grid.ny - 1);
    for (int j = rn_clamp_cell_index(fmin(y0, y1) - tolerance, shallow->grid.ny - 1); j <= last_row;
         j++) {
        const double enter = y0 == y1 ? 0 : fmin(fmax((j - y0) / (y1 - y0), 0), 1);
        const double leave = y0 == y1 ? 1 : fmin(fmax((j + 1 - y0) / (y1 - y0), 0), 1);
        const double a = x0 + enter * (x1 - x0), b = x0 + leave * (x1 - x0);
        for (int i = rn_clamp_cell_index(fmin(a, b) - tolerance, shallow->grid.nx - 1);
             i <= rn_clamp_cell_index(fmax(a, b) + tolerance, shallow->grid.nx - 1); i++)
            if (rn_is_solid(shallow, rn_get_cell_index(shallow, i, j)))
                return true;
    }
    return false;
}

RnStatus rn_apply_shallow_stroke(RnModel *model, const RnStroke *stroke) {
    RnShallow *shallow = (RnShallow *)model;
    RnContext *context = model->device->context;
    if (!rn_is_in_domain(model, stroke->from) || !rn_is_in_domain(model, stroke->to))
        return RN_FAIL(context, RN_OUTSIDE,
                       "the stroke from (%g, %g) to (%g, %g) leaves the domain", stroke->from[0],
                       stroke->from[1], stroke->to[0], stroke->to[1]);
    if (stroke->radius < 1e-3 * shallow->min_spacing ||
        fabs(stroke->strength) * stroke->radius > 1e4)
        return RN_INVALID_ARGUMENT(
            context, "",
            "the stroke has radius %g m and strength %g/s, expected a radius of at least %g m and "
            "|strength| * radius of at most 10000 m/s",
            stroke->radius, stroke->strength, 1e-3 * shallow->min_spacing);
    if (crosses_solid(shallow, stroke->from, stroke->to) ||
        rn_crosses_barrier(shallow, stroke->from, stroke->to))
        return RN_FAIL(context, RN_SOLID, "the stroke from (%g, %g) to (%g, %g) crosses a solid",
                       stroke->from[0], stroke->from[1], stroke->to[0], stroke->to[1]);
    const double displacement[2] = {stroke->to[0] - stroke->from[0],
                                    stroke->to[1] - stroke->from[1]};
    const double length = fabs(displacement[0]) + fabs(displacement[1]);
    rn_get_shallow_host_state(shallow)->stroke_speeds[0] +=
        1.5 * fabs(stroke->strength) * fmin(length, stroke->radius);
    apply_stroke(shallow, stroke->from, displacement, stroke->radius, stroke->strength);
    return RN_OK;
}

void rn_apply_pointer_stroke(RnShallow *shallow, double dt) {
    const RnPointer *pointer = &shallow->model.pointer;
    if (pointer->down)
        apply_stroke(shallow, pointer->position,
                     (double[]){pointer->velocity[0] * dt, pointer->velocity[1] * dt},
                     shallow->def.pointer_radius, shallow->def.pointer_strength);
}
