// Glass is drawn over the finished picture. Rays pass through it without refraction, and each wall
// that a primary ray enters adds a tint and a Fresnel reflection of the sky.
#pragma once

#include "models/liquid/view/light.kernel.h"

enum { MAX_GLASS_WALL_COUNT = 6 };

// The liquid overlaps the solids, so a wall may begin this far behind the first hit.
static const float GLASS_OVERLAP = 1.0f;

// The first point in [first, last] at which the ray enters a solid, or NO_HIT. A ray that starts in
// a solid leaves it first.
KERNEL_FUNCTION Real find_solid_entry(ViewVolume volume, Ray ray, Real first, Real last,
                                      Mask is_active) {
    const Real min_spacing = get_min_spacing(volume);
    Real distance = first, previous_gap = splat(-1.0f), step = splat(0.0f), entry = splat(NO_HIT);
    Mask is_marching = is_active & (first < last);
    for (int index = 0; index < volume.max_step_count && any_lane(is_marching); index++) {
        const Real gap = sample_solids(volume, SDF_DISTANCE, get_ray_point(ray, distance));
        const Mask enters = is_marching & (gap < 0.0f) & (previous_gap >= 0.0f);
        entry = select_real(
            enters, distance + step * gap / max_real(previous_gap - gap, splat(1e-9f)), entry);
        previous_gap = gap;
        step = min_spacing * (0.15f + abs_real(gap));
        distance += step;
        is_marching = is_marching & invert_mask(enters) & (distance < last);
    }
    return entry;
}

// `limit` is the distance of the ray's first hit, and `background` the light from there.
KERNEL_PHASE Colour overlay_glass(ViewVolume volume, Ray ray, Real limit, Colour background,
                                  Mask is_active) {
    const RayInterval interval = intersect_domain(volume, ray);
    const Real last = min_real(interval.last, limit + GLASS_OVERLAP);
    Colour reflected = splat_colour(0.0f, 0.0f, 0.0f), throughput = splat_colour(1.0f, 1.0f, 1.0f);
    Real distance = interval.first;
    Mask is_tracing = is_active;
    for (int wall = 0; wall < MAX_GLASS_WALL_COUNT && any_lane(is_tracing); wall++) {
        const Real entry = find_solid_entry(volume, ray, distance, last, is_tracing);
        const Vector3 point =
            get_ray_point(ray, select_real(entry < NO_HIT, entry, interval.first));
        is_tracing = (entry < NO_HIT) & (sample_material(volume, MATERIAL_IS_GLASS, point) != 0.0f);
        if (any_lane(is_tracing)) {
            const Vector3 normal = compute_solid_geometry(volume, point).normal;
            const Real cosine = saturate_real(-dot_vectors(ray.direction, normal)),
                       grazing = (1.0f - cosine) * (1.0f - cosine);
            // Schlick's approximation, for both faces of a wall.
            const Real reflectance = zero_unless(is_tracing, 0.07f + 0.6f * grazing * grazing);
            const Colour sky = get_sky_colour(
                             add_scaled_vector(ray.direction, normal, 2.0f * cosine)),
                         tint = sample_material_colour(volume, point);
            reflected = add_colours(reflected,
                                    multiply_colours(throughput, scale_colour(sky, reflectance)));
            // A grazing ray has a longer path in the wall.
            const Colour transmittance =
                lerp_colour(tint, multiply_colours(tint, multiply_colours(tint, tint)), grazing);
            throughput = select_colour(
                is_tracing,
                scale_colour(multiply_colours(throughput, transmittance), 1.0f - reflectance),
                throughput);
        }
        distance = select_real(is_tracing, entry + 0.3f, distance);
    }
    return add_colours(reflected, multiply_colours(throughput, background));
}
