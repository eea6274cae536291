// Each pixel traces two paths: the one refracted at the first liquid surface, and the one reflected
// there. At later surfaces a reflection samples only the environment.
#include "models/liquid/view/glass.kernel.h"
#include "models/liquid/view/section.kernel.h"

static const float REFRACTIVE_INDEX = 1.333f;
static const float RAY_OFFSET = 0.06f; // Moves a secondary ray off its surface.
enum { MAX_BOUNCE_COUNT = 7 };         // Per path.

// Of one segment in the liquid, so that a film or a drop is tinted enough to be seen.
static const float MIN_OPTICAL_DEPTH = 0.12f;

// The end of one straight segment of a path.
typedef struct RayHit {
    Real distance;
    Vector3 normal; // Facing the ray.
    Mask in_liquid;
    Mask is_surface, is_solid; // With neither, the ray reaches the floor or the sky.
} RayHit;

KERNEL_FUNCTION Real intersect_floor(Ray ray) {
    return select_real((ray.direction.xyz[1] < -1e-6f) & (ray.origin.xyz[1] >= 0.0f),
                       ray.origin.xyz[1] / max_real(-ray.direction.xyz[1], splat(1e-6f)),
                       splat(NO_HIT));
}

// The domain boundaries cap the liquid and the solids.
KERNEL_FUNCTION RayHit intersect_scene(ViewVolume volume, Ray ray, Mask is_active) {
    const RayInterval interval = intersect_domain(volume, ray);
    const Mask crosses = is_active & (interval.first < interval.last),
               enters = interval.first > 0.0f;
    RayHit hit = {intersect_floor(ray), splat_vector(0.0f, 1.0f, 0.0f), get_empty_mask(),
                  get_empty_mask(), get_empty_mask()};
    if (!any_lane(crosses))
        return hit;
    hit.in_liquid =
        crosses & (interval.first <= 0.0f) & (sample_level_set(volume, ray.origin) < 0.0f);
    const Real side = select_real(hit.in_liquid, splat(-1.0f), splat(1.0f));
    const Real distance = march_ray(volume, ray, interval, side, crosses);
    const Mask is_hit = distance < NO_HIT;
    if (any_lane(is_hit)) {
        const Vector3 point = get_ray_point(ray, select_real(is_hit, distance, interval.first));
        const Real solid = sample_opaque_distance(volume, point);
        const Real bound = max_real(side * sample_level_set(volume, point), splat(0.01f));
        hit.is_solid = is_hit & (solid < bound);
        hit.is_surface = is_hit & (solid >= bound);
        if (any_lane(hit.is_surface))
            hit.normal = select_vector(
                hit.is_surface,
                scale_vector(compute_liquid_geometry(volume, point, 0.5f).normal, side),
                hit.normal);
        if (volume.has_solids != 0 && any_lane(hit.is_solid))
            hit.normal = select_vector(hit.is_solid, compute_solid_geometry(volume, point).normal,
                                       hit.normal);
        hit.normal =
            select_vector(enters & (distance <= interval.first), interval.entry_normal, hit.normal);
        hit.distance = select_real(is_hit, distance, hit.distance);
    }
    const Mask exits_domain =
        hit.in_liquid & (distance >= NO_HIT) & (interval.exit_normal.xyz[1] >= 0.0f);
    hit.is_surface = hit.is_surface | exits_domain;
    hit.distance = select_real(exits_domain, interval.last, hit.distance);
    hit.normal =
        select_vector(exits_domain, scale_vector(interval.exit_normal, splat(-1.0f)), hit.normal);
    return hit;
}

typedef struct FresnelSplit {
    Ray reflected, refracted;
    Real reflectance; // 1 for total internal reflection.
} FresnelSplit;

// The origin is kept above the floor.
KERNEL_FUNCTION Ray spawn_ray(Vector3 point, Vector3 normal, float offset, Vector3 direction) {
    Vector3 start = add_scaled_vector(add_scaled_vector(point, normal, splat(offset)), direction,
                                      splat(RAY_OFFSET));
    start.xyz[1] = max_real(start.xyz[1], splat(1e-3f));
    return (Ray){start, direction};
}

// Snell's law, and Fresnel's equations for unpolarised light.
KERNEL_FUNCTION FresnelSplit compute_fresnel_split(Ray ray, RayHit hit) {
    const Real ratio =
        select_real(hit.in_liquid, splat(REFRACTIVE_INDEX), splat(1.0f / REFRACTIVE_INDEX));
    const Real facing = -dot_vectors(ray.direction, hit.normal);
    // A smooth normal may face away from a ray that grazes the surface.
    const Vector3 normal = normalize_vector(
        add_scaled_vector(hit.normal, ray.direction, min_real(facing - 0.05f, splat(0.0f))));
    const Real cos_incident = clamp_real(-dot_vectors(ray.direction, normal), 0.01f, 1.0f);
    const Real cos_transmitted =
        sqrt_real(positive_part(1.0f - ratio * ratio * (1.0f - cos_incident * cos_incident)));
    const Real amplitude_s = (ratio * cos_incident - cos_transmitted) /
                             (ratio * cos_incident + cos_transmitted),
               amplitude_p = (cos_incident - ratio * cos_transmitted) /
                             (cos_incident + ratio * cos_transmitted);
    const Vector3 point = get_ray_point(ray, hit.distance);
    return (FresnelSplit){
        spawn_ray(point, normal, RAY_OFFSET,
                  add_scaled_vector(ray.direction, normal, 2.0f * cos_incident)),
        spawn_ray(point, normal, -RAY_OFFSET,
                  add_scaled_vector(scale_vector(ray.direction, ratio), normal,
                                    ratio * cos_incident - cos_transmitted)),
        select_real(cos_transmitted > 0.0f,
                    0.5f * (amplitude_s * amplitude_s + amplitude_p * amplitude_p), splat(1.0f))};
}

KERNEL_FUNCTION Ray select_ray(Mask mask, Ray if_true, Ray if_false) {
    return (Ray){select_vector(mask, if_true.origin, if_false.origin),
                 select_vector(mask, if_true.direction, if_false.direction)};
}

typedef struct Path {
    Ray ray;
    Colour throughput; // The fraction of the ray's radiance that reaches the eye.
    Real length;       // from the eye
} Path;

// The radiance at a path's end: a solid, the floor or the sky.
KERNEL_FUNCTION Colour shade_path_end(const RenderLiquid *args, Path path, RayHit end,
                                      Mask is_active) {
    const ViewVolume volume = args->volume;
    const Mask is_diffuse = is_active & (end.distance < NO_HIT);
    const Colour sky = get_sky_colour(path.ray.direction);
    if (!any_lane(is_diffuse))
        return sky;
    const Real distance = zero_unless(is_diffuse, end.distance);
    const Vector3 point = get_ray_point(path.ray, distance);
    const Real footprint = args->camera.pixel_size * (path.length + distance) /
                           max_real(abs_real(path.ray.direction.xyz[1]), splat(1e-3f));
    const Real x = point.xyz[0] - 0.5f * volume.size.xyz[0],
               z = point.xyz[2] - 0.5f * volume.size.xyz[2];
    const Real relative_distance_squared =
        (x * x + z * z) / dot_vectors(splat_float3(volume.size), splat_float3(volume.size));
    Colour colour = get_floor_colour(volume, point, footprint);
    if (any_lane(end.is_solid))
        colour = select_colour(end.is_solid, get_solid_colour(volume, point), colour);
    colour = multiply_colours(colour, compute_irradiance(volume, point, end.normal, is_diffuse));
    return select_colour(
        is_diffuse,
        lerp_colour(get_haze_colour(), colour, 1.0f / (1.0f + 0.12f * relative_distance_squared)),
        sky);
}

KERNEL_FUNCTION Colour add_light(Colour sum, Mask mask, Colour throughput, Colour light) {
    return select_colour(mask, add_colours(sum, multiply_colours(throughput, light)), sum);
}

typedef struct PathResult {
    Colour colour;
    Path reflection; // At the first surface; zero throughput if there is none.
    Real distance;   // To the first hit.
} PathResult;

KERNEL_PHASE PathResult trace_path(const RenderLiquid *args, Path start, Mask is_active,
                                   bool defers_reflection) {
    const Colour black = splat_colour(0.0f, 0.0f, 0.0f);
    PathResult result = {black, (Path){start.ray, black, splat(0.0f)}, splat(NO_HIT)};
    Path path = start;
    RayHit end = {splat(NO_HIT), start.ray.direction, get_empty_mask(), get_empty_mask(),
                  get_empty_mask()};
    Mask is_tracing = is_active;
    for (int surface = 0; surface < MAX_BOUNCE_COUNT && any_lane(is_tracing); surface++) {
        const RayHit hit = intersect_scene(args->volume, path.ray, is_tracing);
        const Mask ends = is_tracing & invert_mask(hit.is_surface);
        end.distance = select_real(ends, hit.distance, end.distance);
        end.normal = select_vector(ends, hit.normal, end.normal);
        end.is_solid = end.is_solid | hit.is_solid;
        if (surface == 0)
            result.distance = hit.distance;

        const Colour attenuated = multiply_colours(
            path.throughput,
            compute_transmittance(args->volume,
                                  max_real(hit.distance, splat(MIN_OPTICAL_DEPTH *
                                                               args->volume.attenuation_length))));
        const Colour absorbed =
            add_colours(path.throughput, scale_colour(attenuated, splat(-1.0f)));
        result.colour =
            add_light(result.colour, hit.in_liquid, absorbed, get_scattering_colour(args->volume));
        path.throughput = select_colour(hit.in_liquid, attenuated, path.throughput);

        is_tracing = hit.is_surface;
        if (any_lane(is_tracing)) {
            const FresnelSplit split = compute_fresnel_split(path.ray, hit);
            const Mask is_refracted = is_tracing & (split.reflectance < 1.0f);
            const Colour reflected_throughput = select_colour(
                is_refracted, scale_colour(path.throughput, split.reflectance), black);
            path.length += zero_unless(is_tracing, hit.distance);
            if (surface == 0 && defers_reflection) {
                result.reflection = (Path){split.reflected, reflected_throughput, path.length};
            } else {
                const Colour environment = select_colour(
                    hit.in_liquid, scale_colour(get_scattering_colour(args->volume), splat(2.0f)),
                    get_sky_colour(split.reflected.direction));
                result.colour =
                    add_light(result.colour, is_refracted, reflected_throughput, environment);
            }
            path.throughput =
                select_colour(is_refracted, scale_colour(path.throughput, 1.0f - split.reflectance),
                              path.throughput);
            path.ray = select_ray(
                is_tracing, select_ray(is_refracted, split.refracted, split.reflected), path.ray);
        }
    }
    const Colour light =
        select_colour(is_tracing, get_haze_colour(),
                      shade_path_end(args, path, end, is_active & invert_mask(is_tracing)));
    result.colour = add_colours(result.colour, multiply_colours(path.throughput, light));
    return result;
}

// The fraction of a pixel that the domain's twelve edges cover. Edges beyond `limit` are occluded.
KERNEL_FUNCTION Real compute_domain_edge_coverage(const RenderLiquid *args, Ray ray, Real limit) {
    Real coverage = splat(0.0f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const int u = (axis + 1) % 3, v = (axis + 2) % 3;
        const Real inverse_length_squared =
            1.0f / (ray.direction.xyz[u] * ray.direction.xyz[u] +
                    ray.direction.xyz[v] * ray.direction.xyz[v] + 1e-12f);
        UNROLLED
        for (int edge = 0; edge < 4; edge++) {
            const Real du = to_float(edge % 2) * args->volume.size.xyz[u] - ray.origin.xyz[u],
                       dv = to_float(edge / 2) * args->volume.size.xyz[v] - ray.origin.xyz[v];
            const Real distance =
                (du * ray.direction.xyz[u] + dv * ray.direction.xyz[v]) * inverse_length_squared;
            const Real pixel_size = args->camera.pixel_size * max_real(distance, splat(1e-6f));
            const Real edge_distance =
                abs_real(du * ray.direction.xyz[v] - dv * ray.direction.xyz[u]) *
                sqrt_real(inverse_length_squared);
            const Real along = ray.origin.xyz[axis] + distance * ray.direction.xyz[axis];
            const Mask is_visible = (distance > 0.0f) & (distance < limit + 6.0f * pixel_size) &
                                    (along >= 0.0f) & (along <= args->volume.size.xyz[axis]);
            coverage =
                max_real(coverage,
                         zero_unless(is_visible, saturate_real(1.2f - edge_distance / pixel_size)));
        }
    }
    return coverage;
}

LANE_KERNEL render_liquid(const RenderLiquid *args, Index2 idx) {
    const ViewCamera camera = args->camera;
    const Real right = camera.pixel_size * (to_real(iota(idx.i)) - camera.center_i);
    const Real up = splat(camera.pixel_size * (camera.center_j - to_float(idx.j)));
    const Ray ray = {
        splat_float3(camera.eye),
        normalize_vector(add_scaled_vector(
            add_scaled_vector(splat_float3(camera.forward), splat_float3(camera.right), right),
            splat_float3(camera.up), up))};
    // The primary path, and then its first reflection. One call halves a GPU's compile time.
    Path path = {ray, splat_colour(1.0f, 1.0f, 1.0f), splat(0.0f)};
    Mask is_active = iota(idx.i) < camera.width;
    Colour colour = splat_colour(0.0f, 0.0f, 0.0f);
    Real distance = splat(NO_HIT);
    for (int pass = 0; pass < 2 && any_lane(is_active); pass++) {
        const PathResult result = trace_path(args, path, is_active, pass == 0);
        colour = select_colour(is_active, add_colours(colour, result.colour), colour);
        if (pass == 0)
            distance = result.distance;
        path = result.reflection;
        is_active = path.throughput.blue > 0.0f;
    }
    if (args->has_foam != 0) {
        const Real layers = to_real(load_ints(args->pixels, idx.j * camera.pitch + idx.i)) /
                            to_float(COUNTS_PER_LAYER);
        colour = lerp_colour(splat_colour(0.95f, 0.97f, 1.0f), colour, exp_negative(0.8f * layers));
    }
    if (args->volume.has_materials != 0)
        colour = overlay_glass(args->volume, ray, distance, colour, iota(idx.i) < camera.width);
    if (args->section.is_shown != 0)
        colour = overlay_section(args, ray, colour);
    colour = lerp_colour(colour, splat_colour(0.6f, 0.68f, 0.72f),
                         0.45f * compute_domain_edge_coverage(args, ray, distance));
    store_pixel((Canvas){args->pixels, camera.pitch, 0.0f, 0.0f, 0.0f, 0.0f}, idx,
                scale_colour(colour, splat(args->exposure)));
}
