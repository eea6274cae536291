// Line plots side by side, as SVG.
#include "validate.h"

enum { WIDTH = 330, HEIGHT = 240, LEFT = 52, RIGHT = 14, TOP = 44, BOTTOM = 40 };

typedef struct Axis {
    double low, high, tick;
} Axis;

static Axis compute_axis(const Panel *panel, bool vertical) {
    double low = INFINITY, high = -INFINITY;
    for (const Curve *curve = panel->curves; curve < panel->curves + 2; curve++) {
        for (int k = 0; k < curve->count; k++) {
            const double value = vertical ? curve->y[k] : curve->x[k];
            low = fmin(low, value);
            high = fmax(high, value);
        }
    }
    const double raw_tick = (high - low) / 6, decade = pow(10, floor(log10(raw_tick)));
    const double tick = decade * (raw_tick > 5 * decade ? 10 : raw_tick > 2 * decade ? 5 : 2);
    return (Axis){tick * floor(low / tick + 1e-3), tick * ceil(high / tick - 1e-3), tick};
}

static double convert_to_pixel_x(Axis axis, double value) {
    return LEFT + (WIDTH - LEFT - RIGHT) * (value - axis.low) / (axis.high - axis.low);
}

static double convert_to_pixel_y(Axis axis, double value) {
    return HEIGHT - BOTTOM - (HEIGHT - TOP - BOTTOM) * (value - axis.low) / (axis.high - axis.low);
}

static void draw_axes(FILE *file, const Panel *panel, Axis x, Axis y) {
    fprintf(file, "<text x='%d' y='16' font-weight='bold'>%s</text>\n", LEFT, panel->title);
    fprintf(file, "<text x='%d' y='%d' text-anchor='middle'>%s</text>\n", (WIDTH + LEFT) / 2,
            HEIGHT - 6, panel->x_label);
    for (long k = lround(x.low / x.tick); k <= lround(x.high / x.tick); k++)
        fprintf(file, "<text x='%.1f' y='%d' text-anchor='middle'>%g</text>\n",
                convert_to_pixel_x(x, (double)k * x.tick), HEIGHT - BOTTOM + 15,
                (double)k * x.tick);
    for (long k = lround(y.low / y.tick); k <= lround(y.high / y.tick); k++) {
        const double pixel_y = convert_to_pixel_y(y, (double)k * y.tick);
        fprintf(file,
                "<path d='M%d %.1fH%d' stroke='#e4e4e4'/><text x='%d' y='%.1f' "
                "text-anchor='end'>%g</text>\n",
                LEFT, pixel_y, WIDTH - RIGHT, LEFT - 6, pixel_y + 4, (double)k * y.tick);
    }
}

// A dot is a stroke of no length with round ends.
static void draw_curve(FILE *file, const Curve *curve, Axis x, Axis y) {
    static const char *const styles[] = {
        [COMPUTED_LINE] = "stroke='#14427c' stroke-width='1.2'",
        [COMPUTED_DOTS] = "stroke='#14427c' stroke-width='5' stroke-linecap='round'",
        [REFERENCE_LINE] = "stroke='#f0b35c' stroke-width='4'",
        [REFERENCE_DOTS] = "stroke='#f0b35c' stroke-width='8' stroke-linecap='round'"};
    const bool dots = curve->style == COMPUTED_DOTS || curve->style == REFERENCE_DOTS;
    const int legend = curve->style >= REFERENCE_LINE ? LEFT : LEFT + 140;
    fprintf(file, "<path fill='none' stroke-linejoin='round' %s d='M%d 30%s", styles[curve->style],
            legend, dots ? "m8 0h0" : "h16M");
    for (int k = 0; k < curve->count; k++)
        fprintf(file, dots ? "M%.1f %.1fh0" : "%.1f %.1f ", convert_to_pixel_x(x, curve->x[k]),
                convert_to_pixel_y(y, curve->y[k]));
    fprintf(file, "'/><text x='%d' y='34'>%s</text>\n", legend + 21, curve->label);
}

void write_plot(const char *name, const Panel *panels, int count) {
    const char *path = format_text("%s/%s.svg", validation.figure_directory, name);
    FILE *file = fopen(path, "w");
    if (!file) {
        perror(path);
        exit(1);
    }
    fprintf(file,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
            "font-family='sans-serif' font-size='11' "
            "fill='#333'>\n<rect width='100%%' height='100%%' fill='white'/>\n",
            count * WIDTH, HEIGHT);
    for (int k = 0; k < count; k++) {
        const Axis x = compute_axis(&panels[k], false), y = compute_axis(&panels[k], true);
        fprintf(file, "<g transform='translate(%d)'>\n", k * WIDTH);
        draw_axes(file, &panels[k], x, y);
        draw_curve(file, &panels[k].curves[0], x, y);
        draw_curve(file, &panels[k].curves[1], x, y);
        fputs("</g>\n", file);
    }
    fputs("</svg>\n", file);
    fclose(file);
}
