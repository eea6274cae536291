// The last stage of decoding a row of land cover or of rain. It sees only the pixels that the
// domain uses, so that a value elsewhere in the file is not an error.
#include <math.h>

#include "core/text.h"
#include "io/gdal/raster.h"
#include "scene/lookup.h"

constexpr double MAX_NEGATIVE_RAIN = 0.01; // mm/h: weather models leave errors below this
constexpr double MAX_RAIN = 1e7;           // mm/h: the limit of the key

// "row 3, column 5 (x 500055, y 5200005)"
static RnText format_position(const RnRasterValues *values, int row, int column) {
    const double *transform = values->metadata.transform, x = column + 0.5, y = row + 0.5;
    RnText position;
    snprintf(position.text, sizeof position.text,
             values->metadata.has_transform ? "row %d, column %d (x %.10g, y %.10g)"
                                            : "row %d, column %d",
             row, column, transform[0] + x * transform[1] + y * transform[2],
             transform[3] + x * transform[4] + y * transform[5]);
    return position;
}

static RnStatus look_up_row(RnRasterValues *values, RnPixelWindow row, const float *classes) {
    const size_t index =
        rn_look_up_classes(values->request, classes, (size_t)row.width, values->row);
    if (index == (size_t)row.width)
        return RN_OK;
    return RN_INVALID_FILE(
        values->gdal, " has the class %.9g at %s, which is missing from \"lookup\"", classes[index],
        format_position(values, row.row, row.column + (int)index).text);
}

static void extend_window(RnPixelWindow *window, RnPixelWindow row) {
    const int first = window->height ? rn_min_int(window->row, row.row) : row.row;
    const int end = rn_max_int(window->row + window->height, row.row + 1);
    *window = (RnPixelWindow){row.column, first, row.width, end - first};
}

// NODATA is replaced before resampling, so that it does not spread its neighbours' rain.
static RnStatus convert_rain_row(RnRasterValues *values, RnPixelWindow row, const float *pixels) {
    const double gap_value = values->request->gap_value;
    // Packing rounds 0 to a neighbouring step.
    const double tolerance = MAX_NEGATIVE_RAIN + (values->offset != 0 ? fabs(values->scale) : 0);
    RnRainStatistics *statistics = &values->rain;
    extend_window(&statistics->window, row);
    statistics->pixel_count += row.width;
    for (int k = 0; k < row.width; k++) {
        const float value = pixels[k];
        if (value < -tolerance || value > MAX_RAIN)
            return RN_INVALID_FILE(values->gdal,
                                   " has %g mm/h of rain at %s, expected 0 to %g; if that marks "
                                   "missing data, write {file: ..., nodata: %.7g}",
                                   value, format_position(values, row.row, row.column + k).text,
                                   MAX_RAIN, (value - values->offset) / values->scale);
        statistics->missing_count += isnan(value) != 0;
        values->row[k] = value > 0                           ? value
                         : isnan(value) && !isnan(gap_value) ? (float)gap_value
                                                             : 0;
    }
    return RN_OK;
}

const float *rn_convert_pixel_row(RnRasterValues *values, RnPixelWindow row, const float *pixels) {
    if (values->request->lookup && look_up_row(values, row, pixels) != RN_OK)
        return nullptr;
    pixels = values->request->lookup ? values->row : pixels;
    if (values->request->use != RN_USE_SERIES)
        return pixels;
    return convert_rain_row(values, row, pixels) == RN_OK ? values->row : nullptr;
}

RnStatus rn_report_missing_rain(const RnRasterValues *values) {
    const RnRainStatistics *statistics = &values->rain;
    if (!statistics->missing_count || !isnan(values->request->gap_value))
        return RN_OK;
    if (statistics->missing_count == statistics->pixel_count)
        return RN_INVALID_FILE(values->gdal, " has only NODATA over the domain; if that means no "
                                             "rain, write {file: ..., fill: 0}");
    rn_log(values->gdal->context,
           "%s: %.3g%% of the values over the domain are NODATA, and count as no rain",
           values->gdal->path,
           100.0 * (double)statistics->missing_count / (double)statistics->pixel_count);
    return RN_OK;
}
