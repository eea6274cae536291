// Shading of the sky, the floor, the solids and the liquid's interior.
#pragma once

#include "models/liquid/view/rays.kernel.h"
#include "render/colour.kernel.h"

KERNEL_FUNCTION Vector3 get_sun_direction(void) {
    return splat_vector(-0.48f, 0.8f, 0.36f);
}

KERNEL_FUNCTION Colour multiply_colours(Colour light, Colour filter) {
    return (Colour){light.red * filter.red, light.green * filter.green, light.blue * filter.blue};
}

KERNEL_FUNCTION Colour add_colours(Colour a, Colour b) {
    return (Colour){a.red + b.red, a.green + b.green, a.blue + b.blue};
}

KERNEL_FUNCTION Colour select_colour(Mask mask, Colour if_true, Colour if_false) {
    return (Colour){select_real(mask, if_true.red, if_false.red),
                    select_real(mask, if_true.green, if_false.green),
                    select_real(mask, if_true.blue, if_false.blue)};
}

// The Beer-Lambert law.
KERNEL_FUNCTION Colour compute_transmittance(ViewVolume volume, Real length) {
    const Real thickness = length / volume.attenuation_length;
    return (Colour){exp_negative(volume.absorption.xyz[0] * thickness),
                    exp_negative(volume.absorption.xyz[1] * thickness),
                    exp_negative(volume.absorption.xyz[2] * thickness)};
}

KERNEL_FUNCTION Colour get_scattering_colour(ViewVolume volume) {
    return splat_colour(volume.scattering.xyz[0], volume.scattering.xyz[1],
                        volume.scattering.xyz[2]);
}

KERNEL_FUNCTION Colour get_haze_colour(void) {
    return splat_colour(0.3f, 0.38f, 0.5f);
}

// Includes the sun, and a bright cloud opposite it that gives the liquid a highlight.
KERNEL_FUNCTION Colour get_sky_colour(Vector3 direction) {
    const Colour background = lerp_colour(get_haze_colour(), splat_colour(0.6f, 0.85f, 1.3f),
                                          smooth_step(direction.xyz[1], 0.0f, 0.6f));
    const Real sun =
        40.0f * smooth_step(dot_vectors(direction, get_sun_direction()), 0.985f, 0.998f);
    const Real cloud =
        6.0f *
        smooth_step(dot_vectors(direction, splat_vector(-0.25f, 0.74f, -0.62f)), 0.92f, 0.99f);
    return add_colours(background, scale_colour(splat_colour(1.0f, 0.97f, 0.92f), sun + cloud));
}

// A square wave between -1 and 1, box-filtered over `width` half periods.
KERNEL_FUNCTION Real filter_square_wave(Real x, Real width) {
    const Real low = split_coordinate(clamp_displacement(0.5f * (x - 0.5f * width))).fraction,
               high = split_coordinate(clamp_displacement(0.5f * (x + 0.5f * width))).fraction;
    return 2.0f * (abs_real(low - 0.5f) - abs_real(high - 0.5f)) / width;
}

// A checkerboard that is lighter inside the domain. `footprint` is the length that a pixel covers.
KERNEL_FUNCTION Colour get_floor_colour(ViewVolume volume, Vector3 point, Real footprint) {
    const float inverse_tile_size = 12.0f / volume.scale;
    const Real x = point.xyz[0] - 0.5f * volume.size.xyz[0],
               z = point.xyz[2] - 0.5f * volume.size.xyz[2];
    const Real width = clamp_real(footprint * inverse_tile_size, 0.01f, 100.0f);
    const Real checker = filter_square_wave(x * inverse_tile_size, width) *
                         filter_square_wave(z * inverse_tile_size, width);
    const Real outside =
        max_real(abs_real(x) - 0.5f * volume.size.xyz[0], abs_real(z) - 0.5f * volume.size.xyz[2]);
    return lerp_colour(scale_colour(splat_colour(0.52f, 0.51f, 0.47f), 1.0f + 0.22f * checker),
                       scale_colour(splat_colour(0.17f, 0.175f, 0.19f), 1.0f + 0.07f * checker),
                       saturate_real(0.5f + outside * inverse_tile_size / width));
}

KERNEL_FUNCTION Colour sample_material_colour(ViewVolume volume, Vector3 point) {
    Real channels[3];
    for (int channel = 0; channel < 3; channel++)
        channels[channel] = sample_material(volume, MATERIAL_COLOUR + channel, point);
    return (Colour){channels[0], channels[1], channels[2]};
}

// The default cycles through three colours by solid index.
KERNEL_FUNCTION Colour get_solid_colour(ViewVolume volume, Vector3 point) {
    const Ints palette_index = sample_owner(volume, point) % 3;
    const Colour fallback =
        select_colour(palette_index == 0, splat_colour(0.8f, 0.2f, 0.07f),
                      select_colour(palette_index == 1, splat_colour(0.85f, 0.58f, 0.12f),
                                    splat_colour(0.72f, 0.68f, 0.6f)));
    if (volume.has_materials == 0)
        return fallback;
    const Colour colour = sample_material_colour(volume, point);
    return select_colour(colour.red < 0.0f, fallback, colour);
}

// Shadow rays are not refracted. Caustics are approximated from the surface curvature: crests focus
// the light and troughs spread it.
KERNEL_FUNCTION Colour compute_sunlight(ViewVolume volume, Vector3 point, Mask is_active) {
    const Ray ray = {point, get_sun_direction()};
    const Occlusion occlusion = trace_occlusion(volume, ray, splat(NO_HIT), is_active);
    Real gain = 1.0f - 0.35f * smooth_step(occlusion.liquid_length, 0.0f, 1.5f);
    const Mask is_focused = occlusion.exit_distance > 0.0f;
    if (any_lane(is_focused)) {
        const SurfaceGeometry surface =
            compute_liquid_geometry(volume, get_ray_point(ray, occlusion.exit_distance), 1.0f);
        const Real focus =
            0.3f * min_real(occlusion.liquid_length, splat(8.0f)) * surface.curvature *
            smooth_step(occlusion.liquid_length / max_real(occlusion.exit_distance, splat(0.1f)),
                        0.6f, 0.9f);
        gain *= select_real(is_focused, 1.0f + clamp_real(focus, -0.5f, 0.9f), splat(1.0f));
    }
    return scale_colour(multiply_colours(splat_colour(1.2f, 1.11f, 0.96f),
                                         compute_transmittance(volume, occlusion.liquid_length)),
                        occlusion.visibility * gain);
}

// Diffuse lighting from the sun, and from the sky with ambient occlusion by nearby solids.
KERNEL_FUNCTION Colour compute_irradiance(ViewVolume volume, Vector3 point, Vector3 normal,
                                          Mask is_active) {
    const Real cosine = positive_part(dot_vectors(normal, get_sun_direction()));
    const Colour sun = compute_sunlight(volume, add_scaled_vector(point, normal, splat(0.15f)),
                                        is_active & (cosine > 0.0f));
    const Vector3 above = add_scaled_vector(point, normal, splat(1.5f));
    Real clearance = sample_solids(volume, SDF_DISTANCE, above);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        clearance = max_real(clearance, abs_real(above.xyz[axis] - 0.5f * volume.size.xyz[axis]) -
                                            0.5f * volume.size.xyz[axis]);
    const Real ambient_visibility =
        (0.55f + 0.45f * smooth_step(clearance, -0.5f, 1.5f)) * (0.85f + 0.15f * normal.xyz[1]);
    return add_colours(scale_colour(sun, cosine),
                       scale_colour(splat_colour(0.3f, 0.36f, 0.46f), ambient_visibility));
}
