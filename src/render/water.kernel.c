// Top view of water over terrain: the shaded bed with Beer-Lambert absorption, sky reflection, a
// specular highlight and foam.
#include "render/colour.kernel.h"

// Sand at the shore, then grass, then rock.
KERNEL_FUNCTION Colour shade_terrain(WaterScene scene, Real bed, Real light) {
    const Real height = (bed - scene.shore_elevation) * (1.0f / scene.terrain_height);
    const Colour low =
        lerp_colour(splat_colour(0.62f, 0.5f, 0.3f), splat_colour(0.13f, 0.22f, 0.06f),
                    smooth_step(height, 0.08f, 0.4f));
    return scale_colour(
        lerp_colour(low, splat_colour(0.36f, 0.31f, 0.24f), smooth_step(height, 0.55f, 1.0f)),
        0.25f + 1.15f * max_real(light, splat(0.0f)));
}

// A rational approximation of exp(-x) for x >= 0, with an error of 0.003.
KERNEL_FUNCTION Real compute_transmittance(Real x) {
    const Real half = min_real(0.5f * x, splat(100.0f));
    const Real root = 1.0f / (1.0f + half * (1.0f + half * (0.48f + 0.235f * half)));
    return root * root;
}

// Red light is absorbed first.
KERNEL_FUNCTION Colour shade_water(Colour ground, Real thickness, Real slope_x, Real slope_y) {
    const Real inverse_length = 1.0f / sqrt_real(1.0f + slope_x * slope_x + slope_y * slope_y);
    const Real tilt = (0.6f * slope_x - 0.8f * slope_y) * inverse_length; // towards the sun
    const Colour deep = scale_colour(splat_colour(0.006f, 0.085f, 0.2f), 1.0f + 0.9f * tilt);
    const Colour transmitted = {
        lerp(deep.red, 0.45f * ground.red, compute_transmittance(3.5f * thickness)),
        lerp(deep.green, 0.85f * ground.green, compute_transmittance(1.1f * thickness)),
        lerp(deep.blue, 0.9f * ground.blue + 0.14f, compute_transmittance(0.9f * thickness))};
    const Colour with_reflection = lerp_colour(transmitted, splat_colour(0.5f, 0.68f, 0.9f),
                                               0.45f * smooth_step(tilt, -0.05f, 0.9f));
    const Real specular =
        compute_specular((0.3f * slope_x - 0.4f * slope_y + 0.866f) * inverse_length);
    return lerp_colour(with_reflection, splat_colour(1.0f, 0.97f, 0.88f),
                       0.6f * specular * specular * specular);
}

KERNEL_FUNCTION Real interpolate_solid_fraction(PixelSample pixels, Corners depths) {
    const Real one = splat(1.0f);
    return blend_window(pixels, (Corners){zero_unless(depths.south_west < 0.0f, one),
                                          zero_unless(depths.south_east < 0.0f, one),
                                          zero_unless(depths.north_west < 0.0f, one),
                                          zero_unless(depths.north_east < 0.0f, one)});
}

// The fields at a pixel. `thickness` and `hull_draft` are in units of the attenuation depth.
typedef struct WaterSample {
    Real solid, thickness, bed, light, slope_x, slope_y, foam, hull_draft;
} WaterSample;

KERNEL_FUNCTION WaterSample sample_water_scene(WaterScene scene, Real x, Real y) {
    const PixelSample pixels = locate_pixels(scene.depth, x, y);
    const Corners depths = load_row_window(scene.depth, pixels.window);
    const Real solid = interpolate_solid_fraction(pixels, depths); // each solid corner has depth -1
    const Real thickness = max_real(blend_window(pixels, depths) + solid, splat(0.0f)) /
                           (max_real(1.0f - solid, splat(0.01f)) * scene.attenuation_depth);
    Real foam = splat(0.0f), hull_draft = splat(0.0f);
    if (scene.has_foam != 0)
        foam = sample_pixels(scene.foam, pixels);
    if (scene.has_hulls != 0)
        hull_draft = (sample_pixels(get_channel(scene.hulls, 0), pixels) -
                      scene.inverse_gravity * sample_pixels(get_channel(scene.hulls, 1), pixels)) /
                     scene.attenuation_depth;
    return (WaterSample){solid,
                         thickness,
                         sample_pixels(scene.bed, pixels),
                         sample_pixels(get_channel(scene.slopes, 0), pixels),
                         sample_pixels(get_channel(scene.slopes, 1), pixels),
                         sample_pixels(get_channel(scene.slopes, 2), pixels),
                         foam,
                         hull_draft};
}

KERNEL_FUNCTION Colour overlay_water(WaterScene scene, WaterSample sample, Colour ground) {
    if (!any_lane(sample.thickness > 0.001f))
        return ground;
    Colour water = shade_water(ground, sample.thickness, sample.slope_x, sample.slope_y);
    if (scene.has_foam != 0)
        water = lerp_colour(water, splat_colour(0.92f, 0.95f, 0.97f),
                            0.85f * smooth_step(sample.foam, 0.0f, 0.9f));
    return lerp_colour(ground, water, smooth_step(sample.thickness, 0.001f, 0.02f));
}

KERNEL_FUNCTION Colour overlay_hull(Colour background, Real draft) {
    if (!any_lane(draft > 0.02f))
        return background;
    const Colour hull =
        lerp_colour(splat_colour(0.5f, 0.05f, 0.03f), splat_colour(0.8f, 0.7f, 0.5f),
                    smooth_step(draft, 0.12f, 0.2f));
    return lerp_colour(background, hull, smooth_step(draft, 0.02f, 0.05f));
}

KERNEL_FUNCTION Colour overlay_rock(Colour background, Real solid) {
    if (!any_lane(solid > 0.35f))
        return background;
    const Colour rock =
        lerp_colour(splat_colour(0.04f, 0.04f, 0.045f), splat_colour(0.22f, 0.21f, 0.2f),
                    smooth_step(solid, 0.5f, 1.0f));
    return lerp_colour(background, rock, smooth_step(solid, 0.35f, 0.6f));
}

STRIP_KERNEL draw_water(const DrawWater *args, Strip strip) {
    WaterSample samples[STRIP_LENGTH];
    Colour colours[STRIP_LENGTH];
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = get_strip_index(strip, k);
        samples[k] = sample_water_scene(args->water, get_pixel_x(args->canvas, idx),
                                        get_pixel_y(args->canvas, idx));
    }
    FOR_EACH_VECTOR(k, strip) {
        colours[k] = shade_terrain(args->water, samples[k].bed, samples[k].light);
    }
    FOR_EACH_VECTOR(k, strip) {
        colours[k] = overlay_water(args->water, samples[k], colours[k]);
    }
    FOR_EACH_VECTOR(k, strip) {
        const Colour colour =
            overlay_rock(overlay_hull(colours[k], samples[k].hull_draft), samples[k].solid);
        store_pixel(args->canvas, get_strip_index(strip, k),
                    scale_colour(colour, splat(args->exposure)));
    }
}
