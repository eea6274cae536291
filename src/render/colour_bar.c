#include "render/colour_bar.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const uint8_t BACKGROUND[4] = {22, 24, 30, 255};
static constexpr int TEXT_INTENSITY = 225;

// Each glyph is a polyline of digit pairs (x, y) on a grid 4 wide and 8 high.
static const char GLYPH_CHARACTERS[] = "0123456789-+.e";
static const char *const GLYPH_POLYLINES[] = {
    "103041473818070110",
    "162820",
    "07183847450040",
    "07183847453424344341301001",
    "30380242",
    "480805354441301001",
    "473818070110304143341403",
    "084810",
    "14050718384745341403011030414334",
    "011030414738180705143445",
    "0444",
    "0444242622",
    "2020",
    "03434435150401103041",
};

typedef struct Image {
    uint8_t *pixels;
    int width, height;
} Image;

// With round caps, antialiased over one pixel.
static void draw_line(Image image, const double from[2], const double to[2], double radius) {
    const double dx = to[0] - from[0], dy = to[1] - from[1], margin = radius + 1;
    const int last_x = (int)fmin(fmax(from[0], to[0]) + margin, image.width - 1);
    const int last_y = (int)fmin(fmax(from[1], to[1]) + margin, image.height - 1);
    for (int y = (int)fmax(fmin(from[1], to[1]) - margin, 0); y <= last_y; y++) {
        for (int x = (int)fmax(fmin(from[0], to[0]) - margin, 0); x <= last_x; x++) {
            const double px = x + 0.5 - from[0], py = y + 0.5 - from[1];
            const double fraction =
                fmin(fmax((px * dx + py * dy) / (dx * dx + dy * dy + 1e-9), 0), 1);
            const double distance = sqrt((px - fraction * dx) * (px - fraction * dx) +
                                         (py - fraction * dy) * (py - fraction * dy));
            const double coverage = fmin(fmax(radius + 0.5 - distance, 0), 1);
            uint8_t *pixel = image.pixels + 4 * ((size_t)y * (size_t)image.width + (size_t)x);
            for (int channel = 0; channel < 3; channel++)
                pixel[channel] = (uint8_t)fmax(
                    pixel[channel],
                    BACKGROUND[channel] + coverage * (TEXT_INTENSITY - BACKGROUND[channel]));
        }
    }
}

static void draw_text(Image image, const char *text, double centre) {
    const double unit = image.height / 28.0, baseline = 25 * unit;
    double left = centre - (3.0 * (double)strlen(text) - 1) * unit;
    for (; *text; text++, left += 6 * unit) {
        // Any other character is the locale's decimal separator.
        const char *glyph = strchr(GLYPH_CHARACTERS, *text);
        for (const char *p = GLYPH_POLYLINES[(glyph ? glyph : strchr(GLYPH_CHARACTERS, '.')) -
                                             GLYPH_CHARACTERS];
             p[2]; p += 2)
            draw_line(image,
                      (double[2]){left + (p[0] - '0') * unit, baseline - (p[1] - '0') * unit},
                      (double[2]){left + (p[2] - '0') * unit, baseline - (p[3] - '0') * unit},
                      0.5 * unit);
    }
}

void rn_label_colour_bar(uint8_t *pixels, int width, int height, RnColourScale scale) {
    const Image image = {pixels, width, height};
    const int margin = rn_get_colour_bar_margin(width), top = height / 6, bottom = height * 3 / 7;
    const bool has_colour_map = scale.style >= RN_STYLE_SEQUENTIAL;
    for (int y = height - 1; y >= 0; y--) {
        for (int x = 0; x < width; x++) {
            const bool in_bar =
                has_colour_map && y >= top && y < bottom && x >= margin && x < width - margin;
            memcpy(pixels + 4 * ((size_t)y * (size_t)width + (size_t)x),
                   in_bar ? pixels + 4 * (size_t)x : BACKGROUND, 4);
        }
    }
    const int interval_count = width < 480 ? 2 : 4;
    const double low = scale.style == RN_STYLE_SEQUENTIAL ? 0 : -scale.range;
    int digits = 3; // plus the digits that the datum takes up
    for (double resolved_magnitude = 10 * scale.range;
         digits < 9 && resolved_magnitude > 0 && resolved_magnitude < 10 * fabs(scale.datum);
         digits++)
        resolved_magnitude *= 10;
    for (int tick = 0; tick <= interval_count && has_colour_map; tick++) {
        const double x = margin + 0.5 + (width - 2 * margin - 1.0) * tick / interval_count;
        char text[32];
        snprintf(text, sizeof text, "%.*g", digits,
                 scale.datum + (low + (scale.range - low) * tick / interval_count));
        draw_line(image, (double[2]){x, bottom + 0.5}, (double[2]){x, bottom + height / 14.0}, 0.5);
        draw_text(image, text, x);
    }
}
