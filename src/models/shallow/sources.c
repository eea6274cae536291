// Sources and sinks, which add or remove water in a disc.
#include "core/table.h"
#include "models/shallow/ellipse.h"
#include "models/shallow/local_forcing_kernels.h"

// Returns the number of fluid cells in the footprint, with the same f32 arithmetic as the kernel.
// The footprint is centred on a cell, so that it contains at least one.
static int get_source_footprint(const RnShallow *shallow, const RnSource *source,
                                Ellipse *footprint) {
    const RnGrid grid = shallow->grid;
    const double radius = fmax(source->radius, 0.25 * shallow->min_spacing);
    double center[2];
    for (int axis = 0; axis < 2; axis++) {
        const int cell = rn_clamp_cell_index(rn_get_cell_coordinate(shallow, source->center, axis),
                                             rn_get_axis_cell_count(shallow, axis) - 1);
        center[axis] = grid.origin[axis] + (cell + 0.5) * grid.spacing[axis];
    }
    *footprint = rn_make_ellipse(shallow, center, (RnComplex){1, 0},
                                 (double[]){1.0001 * radius, 1.0001 * radius}, 1.001 * radius);
    int count = 0;
    for (int j = footprint->box.bottom; j < footprint->box.top; j++) {
        for (int i = footprint->box.left; i < footprint->box.right; i++) {
            const float x =
                ((float)(i - footprint->box.left) + (0.5f - footprint->x)) * footprint->along_x;
            const float y =
                ((float)(j - footprint->box.bottom) + (0.5f - footprint->y)) * footprint->across_y;
            count += x * x + y * y <= 1 && !rn_is_solid(shallow, rn_get_cell_index(shallow, i, j));
        }
    }
    return count;
}

int rn_count_source_cells(const RnShallow *shallow, const RnSource *source) {
    Ellipse footprint;
    return get_source_footprint(shallow, source, &footprint);
}

void rn_pin_sources(RnShallow *shallow) {
    for (int k = 0; k < shallow->def.sources.count; k++) {
        Ellipse footprint;
        get_source_footprint(shallow, &shallow->def.sources.items[k], &footprint);
        for (int j = footprint.box.bottom; j <= footprint.box.top; j++)
            for (int i = footprint.box.left; i <= footprint.box.right; i++)
                rn_pin_cell(shallow, i, j);
    }
}

void rn_apply_sources(RnShallow *shallow, double dt) {
    for (int k = 0; k < shallow->def.sources.count; k++) {
        const RnSource *source = &shallow->def.sources.items[k];
        const double volume =
            rn_integrate_table(&source->discharge, shallow->model.time, shallow->model.time + dt);
        if (volume == 0)
            continue;
        ApplySource args = {.water = shallow->water,
                            .boundary_state = shallow->boundary_state,
                            .flags = shallow->flags,
                            .blocks = shallow->blocks,
                            .source = k,
                            .is_drain = volume < 0};
        const int cell_count = get_source_footprint(shallow, source, &args.footprint);
        if (cell_count == 0)
            continue;
        rn_accumulate_source_depth(&rn_get_shallow_host_state(shallow)->accumulated_sources[k],
                                   fabs(volume) / (cell_count * rn_get_cell_area(shallow)),
                                   &args.before, &args.after);
        launch_apply_source(shallow->model.device, rn_get_single_workgroup(), &args);
    }
}
