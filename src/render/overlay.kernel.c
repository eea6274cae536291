// Draws solids and points over a rendered picture.
#include "grid/fields_kernels.h"
#include "grid/paths.kernel.h"
#include "render/canvas.kernel.h"

// Slate grey with a darker outline, antialiased over one pixel.
LANE_KERNEL draw_solids(const DrawSolids *args, Index2 idx) {
    const Real pixel_size = max_real(splat(args->canvas.step_x), splat(-args->canvas.step_y));
    const Field distances = args->distances;
    const PixelSample pixels = make_pixel_sample(
        distances, clamp_node_coordinate(get_pixel_x(args->canvas, idx), distances.nx),
        clamp_node_coordinate(get_pixel_y(args->canvas, idx), distances.ny));
    const Real depth = -sample_pixels(distances, pixels) / min_real(pixel_size, splat(2.0f));
    const Real coverage = clamp_real(depth + 0.5f, 0.0f, 1.0f);
    if (!any_lane(coverage > 0.0f))
        return;
    const int word = idx.j * args->canvas.pitch + idx.i;
    const Ints background = load_ints(args->canvas.pixels, word);
    const Real grey = 92.0f + 36.0f * clamp_real(depth - 1.0f, 0.0f, 1.0f);
    Ints rgb = splat_int(0);
    UNROLLED
    for (int channel = 0; channel < 3; channel++) {
        const Real blended = lerp(to_real((background >> (8 * channel)) & 255),
                                  grey + 7.0f * to_float(channel), coverage);
        rgb |= floor_to_ints(blended + 0.5f) << (8 * channel);
    }
    store_ints(args->canvas.pixels, word, rgb - 0x1000000);
}

// All discs of a launch have the same colour, so the result is independent of their order.
LANE_KERNEL draw_points(const DrawPoints *args, Index2 idx) {
    const Real x = (load_cell(get_channel(args->positions, 0), idx.i, idx.j) - args->canvas.left) /
                   args->canvas.step_x;
    const Real y = (load_cell(get_channel(args->positions, 1), idx.i, idx.j) - args->canvas.top) /
                   args->canvas.step_y;
    const Mask is_visible = (iota(idx.j * POINTS_PER_ROW + idx.i) < args->count) &
                            (y > -args->radius) & (y < to_float(args->row_count) + args->radius);
    if (!any_lane(is_visible))
        return;
    const Ints left = floor_to_ints(clamp_displacement(x - args->radius)) + 1,
               top = floor_to_ints(clamp_displacement(y - args->radius)) + 1;
    const int diameter = to_int(2.0f * args->radius) + 1;
    for (int k = 0; k < diameter * diameter; k++) {
        const Ints column = left + k % diameter, row = top + k / diameter;
        const Real dx = to_real(column) - x, dy = to_real(row) - y;
        scatter_ints(
            args->canvas.pixels, row * args->canvas.pitch + column, splat_int(args->colour),
            is_visible & (dx * dx + dy * dy <= args->radius * args->radius) & (column >= 0) &
                (column < args->width) & (row >= 0) & (row < args->row_count));
    }
}
