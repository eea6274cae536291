#pragma once

#include "grid/grid.kernel.h"
#include "render/picture_kernels.h"

// Linear RGB.
typedef struct Colour {
    Real red, green, blue;
} Colour;

// Approximates 1.055 x^(1 / 2.4) - 0.055 by a cubic in x^(1/4), with an error of 0.06 / 255.
KERNEL_FUNCTION Ints encode_srgb(Real linear_value) {
    const Real x = clamp_real(linear_value, 0.0f, 1.0f), root = sqrt_real(x), t = sqrt_real(root);
    const Real curve = (65.227685f * t - 17.79897f) + root * (242.90693f - 34.890356f * t);
    return floor_to_ints(select_real(x < 0.0031308f, 3294.6f * x + 0.5f, curve));
}

KERNEL_FUNCTION void store_pixel(Canvas canvas, Index2 idx, Colour colour) {
    const Ints rgb = encode_srgb(colour.red) | (encode_srgb(colour.green) << 8) |
                     (encode_srgb(colour.blue) << 16);
    store_ints(canvas.pixels, idx.j * canvas.pitch + idx.i, rgb - 0x1000000); // sets alpha to 255
}

KERNEL_FUNCTION Real get_pixel_x(Canvas canvas, Index2 idx) {
    return canvas.left + to_real(iota(idx.i)) * canvas.step_x;
}

KERNEL_FUNCTION Real get_pixel_y(Canvas canvas, Index2 idx) {
    return splat(canvas.top + to_float(idx.j) * canvas.step_y);
}

// The position of a row of pixels in a field, or in any other field of the same size.
typedef struct PixelSample {
    RowWindow window;
    Real fraction_x, fraction_y;
} PixelSample;

KERNEL_FUNCTION PixelSample make_pixel_sample(Field field, Coordinate x, Coordinate y) {
    return (PixelSample){locate_row_window(field, x.index, y.index), x.fraction, y.fraction};
}

KERNEL_FUNCTION PixelSample locate_pixels(Field field, Real x, Real y) {
    return make_pixel_sample(field, clamp_coordinate(field, x, field.nx),
                             clamp_coordinate(field, y, field.ny));
}

// Interpolates along y first, where all lanes have one fraction, which halves the permutations.
KERNEL_FUNCTION Real blend_window(PixelSample pixels, Corners c) {
    const Real west = lerp(c.south_west, c.north_west, pixels.fraction_y),
               east = lerp(c.south_east, c.north_east, pixels.fraction_y);
    return lerp(permute_row_window(pixels.window, west), permute_row_window(pixels.window, east),
                pixels.fraction_x);
}

KERNEL_FUNCTION Real sample_pixels(Field field, PixelSample pixels) {
    return blend_window(pixels, load_row_window(field, pixels.window));
}
