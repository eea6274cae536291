// Overlays the grid's resolution on the picture where rays cross the section plane.
#pragma once

#include "models/liquid/view/light.kernel.h"

// Samples the coarse cell at `offset` coarse cells from a position, clamped to the domain.
KERNEL_FUNCTION Real sample_coarse_cell(const RenderLiquid *args, int channel, Position position,
                                        Index3 offset) {
    if (args->section.has_coarse_cells == 0)
        return splat(0.0f);
    const Grid3 grid = args->volume.grid;
    const Ints i = clamp_ints((position.xyz[0] >> (FRACTION_BITS + 1)) + offset.i, 0,
                              (grid.cells[0] - 1) / 2),
               j = clamp_ints((position.xyz[1] >> (FRACTION_BITS + 1)) + offset.j, 0,
                              (grid.cells[1] - 1) / 2),
               k = clamp_ints((position.xyz[2] >> (FRACTION_BITS + 1)) + offset.k, 0,
                              (grid.cells[2] - 1) / 2);
    return gather_sparse(get_coarse_grid(grid), args->section.coarse_cells, channel, i, j, k);
}

// The fraction of a pixel covered by grid lines that are `cells` fine cells apart.
KERNEL_FUNCTION Real compute_grid_line_coverage(Section section, Position position, Real cells,
                                                Real pixel_size) {
    Real coverage = splat(0.0f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Real along = fixed_to_cells(position.xyz[axis]) / cells;
        const Real line_distance = abs_real(along - floor_real(along + 0.5f)) * cells;
        if (axis != section.axis)
            coverage = max_real(coverage, saturate_real(1.0f - line_distance / pixel_size));
    }
    return coverage * saturate_real(0.25f * cells / pixel_size);
}

// Active coarse cells are green, and darker if they are particle-free. Fine cells beside them are
// orange.
KERNEL_PHASE Colour overlay_section(const RenderLiquid *args, Ray ray, Colour background) {
    Real distance = splat(0.0f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        if (axis == args->section.axis)
            distance = (0.5f * args->volume.size.xyz[axis] + 0.01f - ray.origin.xyz[axis]) /
                       select_real(abs_real(ray.direction.xyz[axis]) < 1e-9f, splat(1e-9f),
                                   ray.direction.xyz[axis]);
    const RayInterval interval = intersect_domain(args->volume, ray);
    const Position position = to_grid_position(args->volume, get_ray_point(ray, distance));
    const Index3 no_offset = {0, 0, 0};
    const Mask is_coarse =
        sample_coarse_cell(args, COARSE_CELL_ACTIVE, position, no_offset) != 0.0f;
    Real coarse_neighbor_count = splat(0.0f);
    UNROLLED
    for (int side = 0; side < 6; side++)
        coarse_neighbor_count += sample_coarse_cell(args, COARSE_CELL_ACTIVE, position,
                                                    get_neighbor_index(no_offset, side));
    const Colour green = select_colour(
        sample_coarse_cell(args, COARSE_CELL_PARTICLE_FREE, position, no_offset) != 0.0f,
        splat_colour(0.03f, 0.32f, 0.08f), splat_colour(0.2f, 0.7f, 0.15f));
    const Mask is_tinted = is_coarse | (coarse_neighbor_count > 0.0f);
    const Mask is_wet =
        is_tinted | (sample_level_set(args->volume, get_ray_point(ray, distance)) < 0.0f);
    const Colour tinted =
        lerp_colour(background, select_colour(is_coarse, green, splat_colour(0.95f, 0.35f, 0.03f)),
                    zero_unless(is_tinted, splat(0.8f)));
    const Real edge = compute_grid_line_coverage(
        args->section, position, select_real(is_coarse, splat(2.0f), splat(1.0f)),
        args->camera.pixel_size * max_real(distance, splat(1e-6f)));
    return select_colour(is_wet & (distance > interval.first) & (distance < interval.last),
                         scale_colour(tinted, 1.0f - 0.7f * edge), background);
}
