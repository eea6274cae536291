// Accumulates the foam coverage of each pixel. Integer counts make the sum independent of order.
#include "models/liquid/view/rays.kernel.h"

static const float FOAM_RADIUS = 0.0016f;   // Relative to the volume's `scale`.
static const float MAX_SPLAT_RADIUS = 5.0f; // In pixels.

// Inside a wall that is one cell thick the distance may be barely negative, so a ray that comes
// this close, in cells, is blocked.
static const float BLOCKING_DISTANCE = 0.08f;

// Sphere tracing, which unlike the fixed steps of trace_occlusion cannot miss a thin wall.
KERNEL_FUNCTION Mask is_blocked_by_solid(ViewVolume volume, Ray ray, Real limit, Mask is_active) {
    const Real last = min_real(intersect_domain(volume, ray).last, limit);
    Real distance = splat(0.0f);
    Mask is_marching = is_active, is_blocked = get_empty_mask();
    for (int step_index = 0; step_index < volume.max_step_count && any_lane(is_marching);
         step_index++) {
        const Real gap = sample_opaque_distance(volume, get_ray_point(ray, distance));
        is_blocked = is_blocked | (is_marching & (gap < BLOCKING_DISTANCE));
        distance += gap;
        is_marching = is_marching & (gap >= BLOCKING_DISTANCE) & (distance < last);
    }
    return is_blocked;
}

// Solids occlude a foam particle, and liquid attenuates it.
KERNEL_FUNCTION Real compute_visibility(const SplatFoam *args, Vector3 position, Vector3 offset,
                                        Mask is_visible) {
    const Ray view_ray = {position, normalize_vector(scale_vector(offset, splat(-1.0f)))};
    const Real limit = sqrt_real(dot_vectors(offset, offset));
    const Occlusion occlusion = trace_occlusion(args->volume, view_ray, limit, is_visible);
    const Real visibility =
        occlusion.visibility /
        (1.0f + (10.0f / args->volume.attenuation_length) * occlusion.liquid_length);
    if (args->volume.has_solids == 0)
        return visibility;
    const Mask may_be_blocked =
        is_visible & (visibility > 0.0f) & (occlusion.min_solid_distance < 0.6f);
    return zero_if(is_blocked_by_solid(args->volume, view_ray, limit, may_be_blocked), visibility);
}

LANE_KERNEL splat_foam(const SplatFoam *args, Index2 idx) {
    const ViewCamera camera = args->camera;
    Vector3 position = load_vector(args->foam, FOAM_POSITION, idx);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        position.xyz[axis] /= args->volume.grid.inverse_spacing[axis];
    const Real life = load_cell(get_channel(args->foam, FOAM_LIFETIME), idx.i, idx.j);
    const Vector3 offset = add_scaled_vector(position, splat_float3(camera.eye), splat(-1.0f));
    const Real depth = dot_vectors(offset, splat_float3(camera.forward));
    const Real pixels_per_unit = 1.0f / (camera.pixel_size * max_real(depth, splat(1e-3f)));
    const Real across = clamp_displacement(pixels_per_unit *
                                           dot_vectors(offset, splat_float3(camera.right))),
               down = clamp_displacement(-pixels_per_unit *
                                         dot_vectors(offset, splat_float3(camera.up)));
    const Real x = camera.center_i + across, y = camera.center_j + down;
    const Real true_radius = (FOAM_RADIUS * args->volume.scale) * pixels_per_unit,
               radius = clamp_real(true_radius, 0.5f, MAX_SPLAT_RADIUS),
               support_radius = radius + 0.5f;
    const Mask is_visible = (life > 0.0f) & (depth > 0.0f) & (x > -support_radius) &
                            (y > -support_radius) & (x < to_float(camera.width) + support_radius) &
                            (y < to_float(camera.row_count) + support_radius);
    if (!any_lane(is_visible))
        return;

    // Opacity falls for a particle that is smaller than a pixel or near the end of its life.
    const Real radius_ratio = min_real(true_radius / radius, splat(1.0f));
    const Real opacity = compute_visibility(args, position, offset, is_visible) *
                         (radius_ratio * radius_ratio) *
                         min_real((3.0f / args->lifetime) * life, splat(1.0f));
    const Real dither =
        to_real(hash_ints(iota(idx.j * POINTS_PER_ROW + idx.i)) & 255) * (1.0f / 256.0f);
    const Ints left = floor_to_ints(x - support_radius) + 1,
               top = floor_to_ints(y - support_radius) + 1;
    for (int j = 0; any_lane(is_visible & (2.0f * support_radius > to_float(j))); j++) {
        for (int i = 0; any_lane(is_visible & (2.0f * support_radius > to_float(i))); i++) {
            const Ints column = left + i, row = top + j;
            const Real dx = to_real(column) - x, dy = to_real(row) - y;
            const Real counts =
                dither + to_float(COUNTS_PER_LAYER) * opacity *
                             saturate_real(support_radius - sqrt_real(dx * dx + dy * dy));
            const Mask inside = is_visible & (column >= 0) & (column < camera.width) & (row >= 0) &
                                (row < camera.row_count);
            for (int count = 1; any_lane(inside & (counts >= to_float(count))); count++)
                atomic_fetch_increment(args->coverage, row * camera.pitch + column,
                                       inside & (counts >= to_float(count)));
        }
    }
}
