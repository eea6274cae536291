#include "render/colour.kernel.h"

// ---- Dye ----

typedef struct DyeChannels {
    Real gold, blue, coral;
} DyeChannels;

// Increases contrast by subtracting most of the minimum of the three channels.
KERNEL_FUNCTION DyeChannels sample_dye_contrast(Field dye, Real cells_x, Real cells_y) {
    const PixelSample pixels = locate_pixels(dye, cells_x, cells_y);
    const Real gold = sample_pixels(get_channel(dye, 0), pixels);
    const Real blue = sample_pixels(get_channel(dye, 1), pixels);
    const Real coral = sample_pixels(get_channel(dye, 2), pixels);
    const Real grey = 0.92f * min_real(gold, min_real(blue, coral));
    return (DyeChannels){gold - grey, blue - grey, coral - grey};
}

// Each channel has a different height, so that the relief shading shows the boundary between any
// two.
KERNEL_FUNCTION Real sample_relief_height(Field dye, Real x, Real y) {
    const DyeChannels channels = sample_dye_contrast(dye, x, y);
    return channels.gold + 0.15f * channels.blue + 0.6f * channels.coral;
}

// x^1.35 for x in [0, 1], to 0.06%.
KERNEL_FUNCTION Real apply_contrast_curve(Real x) {
    const Real root = sqrt_real(abs_real(x)), t = sqrt_real(root);
    return x * ((0.50645037f * t - 0.02232082f) + root * (0.66714781f - 0.15183091f * t));
}

// The central difference over twice (step_x, step_y).
KERNEL_FUNCTION Real compute_relief_slope(const DrawDye *args, Index2 idx, float step_x,
                                          float step_y) {
    const Real x = get_pixel_x(args->canvas, idx), y = get_pixel_y(args->canvas, idx);
    return args->relief * (sample_relief_height(args->dye, x + step_x, y + step_y) -
                           sample_relief_height(args->dye, x - step_x, y - step_y));
}

KERNEL_FUNCTION DyeChannels sample_dye_colour(const DrawDye *args, Index2 idx) {
    const DyeChannels channels = sample_dye_contrast(args->dye, get_pixel_x(args->canvas, idx),
                                                     get_pixel_y(args->canvas, idx));
    return (DyeChannels){apply_contrast_curve(channels.gold), apply_contrast_curve(channels.blue),
                         apply_contrast_curve(channels.coral)};
}

KERNEL_FUNCTION Colour shade_dye(const DrawDye *args, DyeChannels channels, Real slope_x,
                                 Real slope_y) {
    const Real gold = channels.gold, blue = channels.blue, coral = channels.coral;
    const Real inverse_length = 1.0f / sqrt_real(1.0f + slope_x * slope_x + slope_y * slope_y);

    // The normal is (-slope_x, -slope_y, 1), and the light comes from the upper left.
    const Real lambert_cosine = (0.48f * slope_x - 0.6f * slope_y + 0.64f) * inverse_length;
    const Real diffuse = 0.12f + 1.35f * max_real(lambert_cosine, splat(0.0f));
    const Real halfway_cosine = (0.4f * slope_x - 0.5f * slope_y + 0.768f) * inverse_length;
    const Real specular = 0.9f * compute_specular(halfway_cosine) * (gold + blue + coral);

    const Real red = 4.2f * gold + 0.002f * blue + 1.7f * coral;
    const Real green = 1.1f * gold + 0.055f * blue + 0.085f * coral;
    const Real blue_light = 0.09f * gold + 0.24f * blue + 0.06f * coral;
    return (Colour){args->exposure * (0.002f + diffuse * red + specular),
                    args->exposure * (0.004f + diffuse * green + specular),
                    args->exposure * (0.012f + diffuse * blue_light + specular)};
}

KERNEL_FUNCTION Real tone_map_reinhard(Real light) {
    return light / (1.0f + light);
}

// Linear RGB is for a host with its own tone mapping.
KERNEL_FUNCTION void store_linear_channel(Canvas canvas, Index2 idx, int channel, Real light) {
    store(canvas.pixels, idx.j * canvas.pitch + channel * (canvas.pitch / 3) + idx.i, light);
}

STRIP_KERNEL draw_dye(const DrawDye *args, Strip strip) {
    DyeChannels channels[STRIP_LENGTH];
    Real slope_x[STRIP_LENGTH], slope_y[STRIP_LENGTH];
    Colour light[STRIP_LENGTH];
    FOR_EACH_VECTOR(k, strip) {
        channels[k] = sample_dye_colour(args, get_strip_index(strip, k));
    }
    FOR_EACH_VECTOR(k, strip) {
        slope_x[k] =
            compute_relief_slope(args, get_strip_index(strip, k), args->difference_step_x, 0.0f);
    }
    FOR_EACH_VECTOR(k, strip) {
        slope_y[k] =
            compute_relief_slope(args, get_strip_index(strip, k), 0.0f, args->difference_step_y);
    }
    FOR_EACH_VECTOR(k, strip) {
        light[k] = shade_dye(args, channels[k], slope_x[k], slope_y[k]);
    }
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = get_strip_index(strip, k);
        if (args->is_linear != 0) {
            store_linear_channel(args->canvas, idx, 0, light[k].red);
            store_linear_channel(args->canvas, idx, 1, light[k].green);
            store_linear_channel(args->canvas, idx, 2, light[k].blue);
        } else {
            store_pixel(args->canvas, idx,
                        (Colour){tone_map_reinhard(light[k].red), tone_map_reinhard(light[k].green),
                                 tone_map_reinhard(light[k].blue)});
        }
    }
}

LANE_KERNEL convert_to_linear(const ConvertToLinear *args, Index2 idx) {
    const Ints rgb = load_ints(args->canvas.pixels, idx.j * args->canvas.pitch + idx.i);
    for (int channel = 0; channel < 3; channel++) {
        const Real encoded = to_real((rgb >> (8 * channel)) & 255) / 255.0f;
        Real light = select_real(encoded < 0.04045f, encoded / 12.92f,
                                 pow_real((encoded + 0.055f) / 1.055f, 2.4f));
        if (args->is_tone_mapped != 0)
            light = light / max_real(1.0f - light, splat(1e-3f));
        store_linear_channel(args->canvas, idx, channel, light);
    }
}

// ---- Scalar fields ----

KERNEL_FUNCTION Real cube(Real x) {
    return x * x * x;
}

// Ottosson 2020.
KERNEL_FUNCTION Colour convert_from_oklab(Real lightness, Real green_red, Real blue_yellow) {
    const Real l = cube(lightness + 0.39633778f * green_red + 0.21580376f * blue_yellow);
    const Real m = cube(lightness - 0.10556135f * green_red - 0.06385417f * blue_yellow);
    const Real s = cube(lightness - 0.08948418f * green_red - 1.2914855f * blue_yellow);
    return (Colour){4.0767417f * l - 3.3077116f * m + 0.23096993f * s,
                    -1.2684380f * l + 2.6097574f * m - 0.34131940f * s,
                    -0.00419609f * l - 0.70341861f * m + 1.7076147f * s};
}

KERNEL_FUNCTION Colour sample_colour_map(ColourMap colours, Real fraction) {
    const Real position = clamp_real(fraction, 0.0f, 1.0f);
    Real lightness = splat(0.0f), green_red = splat(0.0f), blue_yellow = splat(0.0f);
    for (int knot = 0; knot < COLOUR_KNOT_COUNT; knot++) {
        const Real knot_distance =
            abs_real(position * to_float(COLOUR_KNOT_COUNT - 1) - to_float(knot));
        const Real weight = max_real(1.0f - knot_distance, splat(0.0f));
        lightness += weight * colours.lightness[knot];
        green_red += weight * colours.green_red[knot];
        blue_yellow += weight * colours.blue_yellow[knot];
    }
    return convert_from_oklab(lightness, green_red, blue_yellow);
}

STRIP_KERNEL draw_scalar(const DrawScalar *args, Strip strip) {
    float range = args->range;
    if (range == 0.0f)
        range = load_float(args->automatic_range, 0) + 1e-30f;
    const float scale = (1.0f - args->zero_position) / range;
    Real values[STRIP_LENGTH];
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = get_strip_index(strip, k);
        values[k] =
            sample_pixels(args->field, locate_pixels(args->field, get_pixel_x(args->canvas, idx),
                                                     get_pixel_y(args->canvas, idx)));
    }
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = get_strip_index(strip, k);
        const Real fraction = clamp_real(args->zero_position + values[k] * scale, 0.0f, 1.0f);
        store(args->canvas.pixels, idx.j * args->canvas.pitch + idx.i,
              gather(args->palette, floor_to_ints(fraction * to_float(PALETTE_STEPS) + 0.5f)));
    }
}

LANE_KERNEL draw_colours(const DrawColours *args, Index2 idx) {
    store_pixel(args->canvas, idx,
                sample_colour_map(args->colours, get_pixel_x(args->canvas, idx)));
}
