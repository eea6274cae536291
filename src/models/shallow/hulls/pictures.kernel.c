// Draws the hulls from above, over the picture of the water.
#include "models/shallow/hulls/footprint.kernel.h"
#include "render/colour.kernel.h"

// The top of a hull on a vertical line. Its distances are in the hull's half extents.
typedef struct HullHit {
    Real height;    // over the middle of its box
    Real margin;    // the length of the line inside the hull; negative if it misses
    Vector3 point;  // in [-1, 1]^3
    Vector3 normal; // in the same coordinates
} HullHit;

// The line is origin + height direction. A half ellipsoid is the unit ball about (0, 0, 1), with z
// doubled, inside the box.
KERNEL_FUNCTION HullHit intersect_hull(Vector3 origin, Vector3 direction, bool is_box) {
    Real top = splat(1e20f), bottom = splat(-1e20f);
    HullHit hit;
    hit.normal = splat_vector(0.0f, 0.0f, 1.0f);
    UNROLLED
    for (int k = 0; k < 3; k++) {
        const Real slope = direction.xyz[k],
                   inverse = 1.0f / select_real(abs_real(slope) < 1e-9f, splat(1e-9f), slope);
        const Real exit = abs_real(inverse) - origin.xyz[k] * inverse;
        Vector3 normal = splat_vector(0.0f, 0.0f, 0.0f);
        normal.xyz[k] = slope;
        hit.normal = select_vector(exit < top, normal, hit.normal);
        top = min_real(top, exit);
        bottom = max_real(bottom, exit - 2.0f * abs_real(inverse));
    }
    if (!is_box) {
        const Vector3 start =
                          make_vector(origin.xyz[0], origin.xyz[1], 0.5f * origin.xyz[2] - 0.5f),
                      step =
                          make_vector(direction.xyz[0], direction.xyz[1], 0.5f * direction.xyz[2]);
        const Real a = dot_vectors(step, step), b = dot_vectors(start, step),
                   discriminant = b * b - a * (dot_vectors(start, start) - 1.0f),
                   root = sqrt_real(positive_part(discriminant)), exit = (root - b) / a;
        Vector3 normal = add_scaled_vector(start, step, exit);
        normal.xyz[2] *= 0.5f;
        hit.normal = select_vector(exit < top, normal, hit.normal);
        top = min_real(top, exit);
        bottom = select_real(discriminant > 0.0f, max_real(bottom, -(root + b) / a), splat(1e20f));
    }
    hit.height = top;
    hit.margin = top - bottom;
    hit.point = add_scaled_vector(origin, direction, top);
    return hit;
}

// Boxes have one of six colours. A half ellipsoid has a pale deck with a red rim and bottom.
KERNEL_FUNCTION Colour get_hull_colour(HullHit hit, int hull, bool is_box) {
    const Vector3 p = hit.point;
    if (!is_box)
        return lerp_colour(
            splat_colour(0.5f, 0.05f, 0.03f), splat_colour(0.8f, 0.7f, 0.5f),
            zero_unless((p.xyz[2] > 0.999f) & (p.xyz[0] * p.xyz[0] + p.xyz[1] * p.xyz[1] < 0.7f),
                        splat(1.0f)));
    const int bits = 1 + hull % 6;
    const Colour paint =
        splat_colour(0.05f + 0.65f * to_float(bits % 2), 0.06f + 0.4f * to_float(bits / 2 % 2),
                     0.04f + 0.55f * to_float(bits / 4));
    // The median of the three distances from the center is greatest along the edges.
    const Real x = abs_real(p.xyz[0]), y = abs_real(p.xyz[1]), z = abs_real(p.xyz[2]),
               median = max_real(min_real(x, y), min_real(max_real(x, y), z));
    return scale_colour(paint, 1.0f - 0.6f * smooth_step(median, 0.8f, 0.95f));
}

// The thickness of the water over an elevation, in attenuation depths.
KERNEL_FUNCTION Real measure_water_over(const DrawHulls *args, Real x, Real y, Real elevation) {
    const Ints i = floor_to_ints(clamp_real(x, 0.0f, to_float(args->grid.cells[0] - 1))),
               j = floor_to_ints(clamp_real(y, 0.0f, to_float(args->grid.cells[1] - 1)));
    const Real depth = gather_cell(args->water, get_peak_channel(args->water), i, j),
               level = gather_cell(args->ground, BED, i, j) + depth +
                       gather_cell(args->ground, args->grid.displacement_channel, i, j);
    return args->inverse_attenuation_depth * positive_part(level - elevation);
}

KERNEL_FUNCTION void blend_pixel(Canvas canvas, Index2 idx, Colour colour, Real opacity) {
    const int word = idx.j * canvas.pitch + idx.i;
    const Ints background = load_ints(canvas.pixels, word);
    const Ints foreground = encode_srgb(colour.red) | (encode_srgb(colour.green) << 8) |
                            (encode_srgb(colour.blue) << 16);
    Ints rgb = splat_int(0);
    for (int shift = 0; shift < 24; shift += 8)
        rgb |= floor_to_ints(lerp(to_real((background >> shift) & 255),
                                  to_real((foreground >> shift) & 255), opacity) +
                             0.5f)
               << shift;
    store_ints(canvas.pixels, word, rgb - 0x1000000);
}

// `center` is that of the hull's box, in the table's units. Each pixel has four samples.
KERNEL_FUNCTION void draw_hull_pixels(const DrawHulls *args, int hull, HullBox inverse_box,
                                      Vector3 center, Index2 idx) {
    const bool is_box = load_float(args->records, RECORD_IS_BOX * RECORD_PITCH + hull) > 0.0f;
    const Real x = get_pixel_x(args->canvas, idx), y = get_pixel_y(args->canvas, idx);
    Colour sum = splat_colour(0.0f, 0.0f, 0.0f);
    Real count = splat(0.0f), height_sum = splat(0.0f);
    int sample_index = 0;
    while (sample_index < 4) {
        const Vector3 arm =
            make_vector((x + (0.25f * to_float(sample_index) - 0.375f) * args->canvas.step_x) *
                                args->grid.spacing[0] -
                            center.xyz[0],
                        (y + (0.25f * to_float((0x8d >> (2 * sample_index)) & 3) - 0.375f) *
                                 args->canvas.step_y) *
                                args->grid.spacing[1] -
                            center.xyz[1],
                        splat(0.0f));
        Vector3 origin, direction;
        for (int k = 0; k < 3; k++) {
            origin.xyz[k] = dot_vectors(inverse_box.half_axes[k], arm);
            direction.xyz[k] = inverse_box.half_axes[k].xyz[2];
        }
        const HullHit hit = intersect_hull(origin, direction, is_box);
        Vector3 normal = splat_vector(0.0f, 0.0f, 0.0f);
        for (int k = 0; k < 3; k++)
            normal = add_scaled_vector(normal, inverse_box.half_axes[k], hit.normal.xyz[k]);
        const Real light =
            0.35f + 0.75f * positive_part(dot_vectors(normalize_vector(normal),
                                                      splat_vector(-0.3f, 0.4f, 0.866f)));
        const Colour colour = scale_colour(get_hull_colour(hit, hull, is_box), light);
        const Mask is_hit = hit.margin > 0.0f;
        sum = (Colour){sum.red + zero_unless(is_hit, colour.red),
                       sum.green + zero_unless(is_hit, colour.green),
                       sum.blue + zero_unless(is_hit, colour.blue)};
        count += zero_unless(is_hit, splat(1.0f));
        height_sum += zero_unless(is_hit, hit.height);
        sample_index++;
    }
    if (!any_lane(count > 0.0f))
        return;
    const Real scale = 1.0f / max_real(count, splat(1.0f)),
               thickness = measure_water_over(
                   args, x, y, (center.xyz[2] + scale * height_sum) / args->grid.inverse_unit);
    blend_pixel(args->canvas, idx, scale_colour(sum, args->brightness * scale),
                0.25f * count * (1.0f - 0.4f * smooth_step(thickness, 0.0f, 0.05f)) /
                    (1.0f + thickness));
}

// The pixels along an axis that may show the hull, within [0, count].
KERNEL_FUNCTION int locate_pixel(float cells, float first, float step, int margin, int count) {
    return clamp_index(
        to_int(first_lane(clamp_displacement(splat((cells - first) / step)))) + margin, count);
}

// `shift` is that of a periodic image, in cells.
KERNEL_FUNCTION void draw_hull(const DrawHulls *args, Workgroup group, int hull, Index2 shift) {
    const Canvas canvas = args->canvas;
    float bounds[4];
    for (int k = 0; k < 4; k++)
        bounds[k] = load_body_float(args->table, hull, BODY_BOUNDS + k % 2 + 3 * (k / 2)) /
                    args->grid.spacing[k % 2];
    const int first_row = group.index * HULL_BAND_HEIGHT,
              end_row = min_int(first_row + HULL_BAND_HEIGHT, args->row_count);
    const CellBox box = {
        locate_pixel(bounds[0] + to_float(shift.i), canvas.left, canvas.step_x, -1, args->width),
        locate_pixel(bounds[2] + to_float(shift.i), canvas.left, canvas.step_x, 2, args->width),
        -min_int(
            -locate_pixel(bounds[3] + to_float(shift.j), canvas.top, canvas.step_y, -1, end_row),
            -first_row),
        locate_pixel(bounds[1] + to_float(shift.j), canvas.top, canvas.step_y, 2, end_row)};
    if (box.bottom >= box.top || box.left >= box.right)
        return;
    const Ints hulls = splat_int(hull);
    HullBox inverse_box = gather_hull_box(args->table, args->records, hulls);
    Vector3 center =
        add_scaled_vector(inverse_box.center,
                          splat_vector(to_float(shift.i) * args->grid.spacing[0],
                                       to_float(shift.j) * args->grid.spacing[1], 0.0f),
                          splat(1.0f));
    for (int k = 0; k < 3; k++) {
        const Vector3 axis = inverse_box.half_axes[k];
        inverse_box.half_axes[k] = scale_vector(axis, 1.0f / dot_vectors(axis, axis));
        center.xyz[k] += gather_hull_position(args->table, hulls, k);
    }
    const InvocationCells cells = select_invocation_cells(box, group);
    for (int j = cells.start.j; j < box.top; j += cells.row_step)
        for (int i = cells.start.i; i < box.right; i += cells.column_step)
            draw_hull_pixels(args, hull, inverse_box, center, (Index2){i, j});
}

// One workgroup for each band of pixels. A later hull covers an earlier one.
WORKGROUP_KERNEL draw_hulls(const DrawHulls *args, Workgroup group) {
    const int reach_x = args->grid.is_periodic[0], reach_y = args->grid.is_periodic[1];
    for (int hull = 0; hull < args->hull_count; hull++)
        for (int y = -reach_y; y <= reach_y; y++)
            for (int x = -reach_x; x <= reach_x; x++)
                draw_hull(args, group, hull,
                          (Index2){x * args->grid.cells[0], y * args->grid.cells[1]});
}
