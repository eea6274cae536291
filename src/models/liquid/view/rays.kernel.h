// Intersects rays with the domain, the liquid and the solids.
#pragma once

#include "models/liquid/surface/surface.kernel.h"
#include "models/liquid/view/view_kernels.h"

static const float NO_HIT = 1e18f;
static const float BEVEL_WIDTH = 0.12f; // of the shading at a box's edges
enum { NO_BOX = 0x7ffffffe };

typedef struct Ray {
    Vector3 origin, direction; // `direction` has unit length.
} Ray;

KERNEL_FUNCTION Vector3 get_ray_point(Ray ray, Real distance) {
    return add_scaled_vector(ray.origin, ray.direction, distance);
}

KERNEL_FUNCTION Position to_grid_position(ViewVolume volume, Vector3 point) {
    return to_position(scale_to_cells(volume.grid, point));
}

KERNEL_PHASE Real sample_level_set(ViewVolume volume, Vector3 point) {
    return sample_surface(volume.grid, volume.surface, scale_to_cells(volume.grid, point)).level;
}

KERNEL_FUNCTION Real sample_solids(ViewVolume volume, int channel, Vector3 point) {
    if (volume.has_solids == 0)
        return splat(MAX_SDF_DISTANCE);
    return interpolate_sdf(volume.grid, volume.sdf, channel, to_grid_position(volume, point));
}

// The index of the solid that is nearest to `point`, or 0.
KERNEL_FUNCTION Ints sample_owner(ViewVolume volume, Vector3 point) {
    const Position position = to_grid_position(volume, point);
    Ints node[3];
    for (int axis = 0; axis < 3; axis++)
        node[axis] = clamp_ints((position.xyz[axis] + UNITS_PER_CELL / 2) >> FRACTION_BITS, 0,
                                volume.grid.cells[axis]);
    return floor_to_ints(positive_part(
        gather_sparse(volume.grid, volume.sdf, SDF_OWNER, node[0], node[1], node[2])));
}

// A word of that solid's material.
KERNEL_FUNCTION Real sample_material(ViewVolume volume, int word, Vector3 point) {
    return gather(volume.materials, sample_owner(volume, point) * MATERIAL_WORDS + word);
}

// The distance to that solid's rounded box, or NO_HIT, and the direction in which it grows.
// Adjacent rays see few solids, so it takes one at a time.
KERNEL_PHASE Interpolant sample_box(ViewVolume volume, Vector3 point) {
    Interpolant result = {splat(NO_HIT), splat_vector(0.0f, 0.0f, 0.0f)};
    Ints remaining = sample_owner(volume, point) * BOX_WORDS + volume.first_box_word;
    while (any_lane(remaining < NO_BOX)) {
        const int box = get_min_lane(remaining);
        const float radius = load_float(volume.materials, box + BOX_RADIUS);
        Vector3 outward = splat_vector(0.0f, 0.0f, 0.0f);
        Real max_excess = splat(-NO_HIT), outside_squared = splat(0.0f);
        for (int row = 0; row < 3; row++) {
            const int word = box + BOX_AXES + 3 * row;
            const Vector3 axis = splat_vector(load_float(volume.materials, word),
                                              load_float(volume.materials, word + 1),
                                              load_float(volume.materials, word + 2));
            const Real local = dot_vectors(point, axis),
                       below = load_float(volume.materials, box + BOX_LOW + row) - local,
                       above = local - load_float(volume.materials, box + BOX_HIGH + row),
                       outside = positive_part(max_real(below, above));
            max_excess = max_real(max_excess, max_real(below, above));
            outside_squared += outside * outside;
            outward = add_scaled_vector(outward, axis,
                                        positive_part(above + BEVEL_WIDTH) -
                                            positive_part(below + BEVEL_WIDTH));
        }
        const Mask is_box = (remaining == box) & (splat(radius) >= 0.0f);
        result.value = select_real(
            is_box, sqrt_real(outside_squared) + min_real(max_excess, splat(0.0f)) - radius,
            result.value);
        result.gradient = select_vector(is_box, outward, result.gradient);
        remaining = select_ints(remaining == box, splat_int(NO_BOX), remaining);
    }
    return result;
}

// The distance to the opaque solids or, near glass, a positive step that is safe.
KERNEL_FUNCTION Real sample_opaque_distance(ViewVolume volume, Vector3 point) {
    Real distance = sample_solids(volume, SDF_DISTANCE, point);
    if (volume.has_boxes != 0 && any_lane(distance < 1.0f))
        distance = select_real(distance < 1.0f, min_real(distance, sample_box(volume, point).value),
                               distance);
    if (volume.has_materials == 0 || !any_lane(distance < 0.5f))
        return distance;
    return select_real(sample_material(volume, MATERIAL_IS_GLASS, point) != 0.0f,
                       max_real(distance, splat(0.5f)), distance);
}

// The part of a ray inside the domain, and the outward normals of the boundaries at its ends.
typedef struct RayInterval {
    Real first, last;
    Vector3 entry_normal, exit_normal;
} RayInterval;

KERNEL_FUNCTION RayInterval intersect_domain(ViewVolume volume, Ray ray) {
    RayInterval interval = {splat(0.0f), splat(NO_HIT), splat_vector(0.0f, 0.0f, 0.0f),
                            splat_vector(0.0f, 0.0f, 0.0f)};
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Real direction_sign =
            select_real(ray.direction.xyz[axis] < 0.0f, splat(-1.0f), splat(1.0f));
        const Real inverse_direction =
            direction_sign / max_real(abs_real(ray.direction.xyz[axis]), splat(1e-9f));
        const Real low = -ray.origin.xyz[axis] * inverse_direction,
                   high = (volume.size.xyz[axis] - ray.origin.xyz[axis]) * inverse_direction;
        const Vector3 side =
            splat_vector(to_float(bool_to_int(axis == 0)), to_float(bool_to_int(axis == 1)),
                         to_float(bool_to_int(axis == 2)));
        const Real entry = min_real(low, high), exit = max_real(low, high);
        interval.entry_normal = select_vector(
            entry > interval.first, scale_vector(side, -direction_sign), interval.entry_normal);
        interval.exit_normal = select_vector(
            exit < interval.last, scale_vector(side, direction_sign), interval.exit_normal);
        interval.first = max_real(interval.first, entry);
        interval.last = min_real(interval.last, exit);
    }
    return interval;
}

// The smallest cell spacing in length units, which bounds a level set's unit.
KERNEL_FUNCTION Real get_min_spacing(ViewVolume volume) {
    return 1.0f / max_real(splat(volume.grid.inverse_spacing[0]),
                           max_real(splat(volume.grid.inverse_spacing[1]),
                                    splat(volume.grid.inverse_spacing[2])));
}

// The distance along a ray from `point`, in cells, to just beyond the brick that contains it.
KERNEL_FUNCTION Real get_brick_exit_distance(Vector3 point, Vector3 direction) {
    Real distance = splat(NO_HIT);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Real fraction =
            fraction_real((point.xyz[axis] + 0.5f) * (1.0f / to_float(BRICK_CELLS)));
        distance =
            min_real(distance, select_real(direction.xyz[axis] < 0.0f, fraction, 1.0f - fraction) /
                                   max_real(abs_real(direction.xyz[axis]), splat(1e-9f)));
    }
    return to_float(BRICK_CELLS) * distance + 0.05f;
}

typedef struct RaySample {
    Real distance;       // along the ray
    Real solid_distance; // a lower bound, which is exact near a solid
    Real gap;            // to the nearest interface, and negative beyond it
    Real step_length;    // that crosses no interface unnoticed
} RaySample;

// Far from the solids, the distance to them is bounded from the previous sample.
KERNEL_FUNCTION Real bound_solid_distance(ViewVolume volume, Vector3 point, Real bound,
                                          Mask is_active) {
    const Mask is_sampled = is_active & (bound < 1.0f);
    if (!any_lane(is_sampled))
        return bound;
    return select_real(is_sampled, sample_opaque_distance(volume, point), bound);
}

// `side` is -1 in the liquid and 1 in the air. The level set is only roughly a distance, and a drop
// may be half a cell wide.
KERNEL_FUNCTION RaySample sample_ray(ViewVolume volume, Ray ray, RaySample previous, Real distance,
                                     Real side, Mask is_active) {
    const Vector3 point = get_ray_point(ray, distance), cells = scale_to_cells(volume.grid, point);
    const SurfaceSample liquid = sample_surface(volume.grid, volume.surface, cells);
    const Real min_spacing = get_min_spacing(volume);
    RaySample result = {distance, splat(0.0f), side * liquid.level,
                        min_spacing * (0.2f + side * liquid.level)};
    if (any_lane(invert_mask(liquid.is_stored)))
        result.step_length =
            select_real(liquid.is_stored, result.step_length,
                        get_brick_exit_distance(cells, scale_to_cells(volume.grid, ray.direction)));
    if (volume.has_solids != 0) {
        result.solid_distance = bound_solid_distance(
            volume, point, previous.solid_distance - abs_real(distance - previous.distance),
            is_active);
        result.gap = min_real(result.gap, result.solid_distance);
        result.step_length =
            min_real(result.step_length, 0.25f * min_spacing + result.solid_distance);
    }
    return result;
}

// Returns the distance to the first interface within the interval, or NO_HIT. Sphere tracing
// brackets the root, and regula falsi refines it.
KERNEL_PHASE Real march_ray(ViewVolume volume, Ray ray, RayInterval interval, Real side,
                            Mask is_active) {
    Real before = interval.first, after = interval.first, gap_before = splat(1.0f),
         gap_after = splat(1.0f);
    Mask is_marching = is_active & (interval.first < interval.last);
    RaySample next = {interval.first, splat(0.0f), splat(0.0f), splat(0.0f)};
    for (int step_index = 0; step_index < volume.max_step_count && any_lane(is_marching);
         step_index++) {
        next = sample_ray(volume, ray, next, after, side, is_marching);
        gap_after = select_real(is_marching, next.gap, gap_after);
        is_marching = is_marching & (gap_after >= 0.0f) & (after < interval.last);
        before = select_real(is_marching, after, before);
        gap_before = select_real(is_marching, gap_after, gap_before);
        after = select_real(is_marching, min_real(after + next.step_length, interval.last), after);
    }
    const Mask is_hit = gap_after < 0.0f;
    Real distance = after;
    for (int pass = 0; pass < 4 && any_lane(is_hit); pass++) {
        distance = lerp(before, after, gap_before / max_real(gap_before - gap_after, splat(1e-9f)));
        next = sample_ray(volume, ray, next, distance, side, is_hit);
        const Real gap = next.gap;
        before = select_real(gap < 0.0f, before, distance);
        gap_before = select_real(gap < 0.0f, gap_before, gap);
        after = select_real(gap < 0.0f, distance, after);
        gap_after = select_real(gap < 0.0f, gap, gap_after);
    }
    return select_real(is_hit, distance, splat(NO_HIT));
}

// What a straight shadow or view ray passes through. The liquid is measured by its density, which
// is cheaper than the surface, and counts the spray that the steps would miss.
typedef struct Occlusion {
    Real liquid_length;
    Real visibility; // The fraction of a narrow cone that passes the solids.
    Real min_solid_distance;
    Real exit_distance; // To the ray's last exit from the liquid inside the domain, or 0.
} Occlusion;

KERNEL_PHASE Occlusion trace_occlusion(ViewVolume volume, Ray ray, Real limit, Mask is_active) {
    const RayInterval interval = intersect_domain(volume, ray);
    const Real step_length = 0.9f * get_min_spacing(volume), last = min_real(interval.last, limit);
    Occlusion occlusion = {splat(0.0f), splat(1.0f), splat(MAX_SDF_DISTANCE), splat(0.0f)};
    Real distance = interval.first, level_before = splat(1.0f), solid_distance = splat(0.0f);
    Mask is_marching = is_active & (distance < last);
    for (int step_index = 0; step_index < volume.max_step_count && any_lane(is_marching);
         step_index++) {
        const Real step = min_real(step_length, last - distance), middle = distance + 0.5f * step;
        const Vector3 point = get_ray_point(ray, middle);
        const Real level = 0.5f - interpolate_value(volume.grid, volume.cells, CELL_DENSITY,
                                                    to_grid_position(volume, point), CELL_CENTERED);
        occlusion.liquid_length += zero_unless(is_marching, step * saturate_real(0.5f - level));
        occlusion.exit_distance =
            select_real(is_marching & (level_before < 0.0f) & (level >= 0.0f),
                        middle - 0.5f * (step_length + step) * level /
                                     max_real(level - level_before, splat(1e-9f)),
                        occlusion.exit_distance);
        if (volume.has_solids != 0) {
            const Real cone = clamp_real(0.08f * middle, 0.1f, 1.0f);
            solid_distance =
                bound_solid_distance(volume, point, solid_distance - step_length, is_marching);
            const Real visibility = saturate_real(0.5f + solid_distance / cone);
            occlusion.min_solid_distance =
                select_real(is_marching, min_real(occlusion.min_solid_distance, solid_distance),
                            occlusion.min_solid_distance);
            occlusion.visibility = select_real(
                is_marching, min_real(occlusion.visibility, visibility), occlusion.visibility);
        }
        level_before = level;
        distance += step_length;
        is_marching = is_marching & (distance < last) & (occlusion.visibility > 0.0f);
    }
    return occlusion;
}

typedef struct SurfaceGeometry {
    Vector3 normal; // Pointing out of the liquid or the solid.
    Real curvature; // Sum of the principal curvatures, positive on a crest.
} SurfaceGeometry;

KERNEL_FUNCTION Real sample_surface_field(ViewVolume volume, bool is_solid, Vector3 point) {
    if (is_solid)
        return sample_solids(volume, SDF_DISTANCE, point);
    return sample_level_set(volume, point);
}

// Uses central differences, which unlike the trilinear gradient are continuous across cells.
// `spacing` is in cells.
KERNEL_FUNCTION SurfaceGeometry compute_surface_geometry(ViewVolume volume, bool is_solid,
                                                         Vector3 point, float spacing) {
    const Real center = sample_surface_field(volume, is_solid, point);
    SurfaceGeometry geometry;
    geometry.curvature = splat(0.0f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        Vector3 low = point, high = point;
        low.xyz[axis] -= spacing / volume.grid.inverse_spacing[axis];
        high.xyz[axis] += spacing / volume.grid.inverse_spacing[axis];
        const Real below = sample_surface_field(volume, is_solid, low),
                   above = sample_surface_field(volume, is_solid, high);
        geometry.normal.xyz[axis] = (above - below) * volume.grid.inverse_spacing[axis];
        geometry.curvature += ((above - center) + (below - center)) / (spacing * spacing);
    }
    geometry.normal = normalize_vector(geometry.normal);
    return geometry;
}

KERNEL_PHASE SurfaceGeometry compute_liquid_geometry(ViewVolume volume, Vector3 point,
                                                     float spacing) {
    return compute_surface_geometry(volume, false, point, spacing);
}

KERNEL_PHASE SurfaceGeometry compute_solid_geometry(ViewVolume volume, Vector3 point) {
    SurfaceGeometry geometry = compute_surface_geometry(volume, true, point, 0.5f);
    if (volume.has_boxes != 0) {
        const Interpolant box = sample_box(volume, point);
        geometry.normal = select_vector(abs_real(box.value) < BEVEL_WIDTH,
                                        normalize_vector(box.gradient), geometry.normal);
    }
    return geometry;
}
