// The time axis of a NetCDF variable: its unit, calendar and bounds, by the CF conventions.
#include <math.h>

#include "io/gdal/calendar.h"
#include "io/gdal/netcdf.h"
#include "io/units.h"

enum { MAX_FRAME_COUNT = 1 << 24 };
constexpr double MAX_GAP = 0.01; // of an interval: files end one at 00:29:59

typedef struct TimeReader {
    RnGdal *gdal;
    GDALMDArrayH variable;
    RnTimeAxis *axis;
    size_t frame_count;
    RnCalendar calendar;
    double unit, epoch; // s
} TimeReader;

bool rn_is_time_dimension(GDALDimensionH dimension) {
    const char *name = rn_libgdal.GDALDimensionGetName(dimension);
    GDALMDArrayH variable = rn_libgdal.GDALDimensionGetIndexingVariable(dimension);
    const bool has_epoch = variable && strstr(rn_libgdal.GDALMDArrayGetUnit(variable), " since ");
    rn_libgdal.GDALMDArrayRelease(variable);
    return has_epoch || strcasecmp(name, "t") == 0 || strcasecmp(name, "time") == 0;
}

bool rn_has_time_bounds(GDALDimensionH dimension) {
    GDALMDArrayH variable = rn_libgdal.GDALDimensionGetIndexingVariable(dimension);
    const bool has_bounds = variable && *rn_read_text_attribute(variable, "bounds").text;
    rn_libgdal.GDALMDArrayRelease(variable);
    return has_bounds;
}

static RnStatus read_unit(TimeReader *reader) {
    RnGdal *gdal = reader->gdal;
    const RnAttributeText calendar = rn_read_text_attribute(reader->variable, "calendar");
    if (!rn_parse_calendar(calendar.text, &reader->calendar))
        return RN_INVALID_FILE(gdal,
                               " has the calendar \"%s\", expected standard, proleptic_gregorian, "
                               "julian, noleap, all_leap or 360_day",
                               calendar.text);
    const char *text = rn_libgdal.GDALMDArrayGetUnit(reader->variable);
    const char *since = strstr(text, " since ");
    char unit[RN_MAX_UNIT_LENGTH];
    snprintf(unit, sizeof unit, "%.*s", since ? (int)(since - text) : (int)sizeof unit - 1, text);
    RnUnitConversion conversion;
    RN_TRY(rn_find_unit_conversion(gdal->context, unit, "s", &conversion));
    reader->unit = conversion.scale;
    reader->axis->has_dates = since && strpbrk(since, "0123456789"); // unlike "hours since start"
    if (conversion.match == RN_UNIT_CONVERTIBLE &&
        (!reader->axis->has_dates ||
         rn_parse_calendar_date(reader->calendar, since + strlen(" since "), &reader->epoch)))
        return RN_OK;
    return RN_INVALID_FILE(gdal,
                           " has its times in \"%.80s\", expected units such as \"hours since "
                           "2024-05-01 00:00:00\" or, from the start of the run, \"s\"",
                           text);
}

// Rounding removes the error of fractions such as 1/24 of a day.
static RnStatus read_seconds(const TimeReader *reader, GDALMDArrayH array, size_t count,
                             double *seconds) {
    RN_TRY(rn_read_array_box(reader->gdal, array, (GUInt64[2]){},
                             (size_t[]){reader->frame_count, 2}, GDT_Float64, seconds));
    int is_packed;
    const double packed_scale = rn_libgdal.GDALMDArrayGetScale(array, &is_packed);
    const double offset = rn_libgdal.GDALMDArrayGetOffset(array, nullptr);
    const double ticks_per_second =
        rn_get_array_type(array) == GDT_Float32 && reader->unit >= 3600 ? 1 : 1000;
    for (size_t k = 0; k < count; k++) {
        const double value = (seconds[k] * (is_packed ? packed_scale : 1) + offset) * reader->unit;
        seconds[k] = round(value * ticks_per_second) / ticks_per_second + reader->epoch;
    }
    return RN_OK;
}

static RnStatus read_bounds(const TimeReader *reader, GDALMDArrayH bounds) {
    const size_t count = reader->frame_count;
    size_t rank = 0;
    GDALDimensionH *dimensions = rn_libgdal.GDALMDArrayGetDimensions(bounds, &rank);
    const bool is_valid = rank == 2 && rn_libgdal.GDALDimensionGetSize(dimensions[0]) == count &&
                          rn_libgdal.GDALDimensionGetSize(dimensions[1]) == 2;
    rn_libgdal.GDALReleaseDimensions(dimensions, rank);
    if (!is_valid)
        return RN_INVALID_FILE(reader->gdal, " has time bounds whose shape is not [%zu, 2]", count);
    double *times = reader->axis->times;
    RN_TRY(read_seconds(reader, bounds, 2 * count, times));
    for (size_t k = 1; k < count; k++) {
        const double gap = times[2 * k] - times[2 * k - 1];
        if (!(fabs(gap) <= MAX_GAP * (times[2 * k + 1] - times[2 * k])))
            return RN_INVALID_FILE(reader->gdal,
                                   " has time bounds with %s of %.10g s before frame %zu, expected "
                                   "each interval to start where the last one ends",
                                   gap > 0 ? "a gap" : "an overlap", fabs(gap), k);
        times[k] = times[2 * k];
    }
    times[count] = times[2 * count - 1];
    reader->axis->count = (int)count + 1;
    return RN_OK;
}

// An interval that the times leave open is as long as its neighbour. Rates are not extended unless
// the scene says so, as the last of them may be only the end of the series.
static RnStatus read_stamps(const TimeReader *reader, RnTimeStamps stamps) {
    const size_t count = reader->frame_count;
    RnTimeAxis *axis = reader->axis;
    if (count < 2)
        return RN_INVALID_FILE(reader->gdal,
                               " has one time and no time bounds, so its interval is unknown");
    double *times = axis->times + (stamps == RN_STAMPS_END);
    RN_TRY(read_seconds(reader, reader->variable, count, times));
    if (stamps == RN_STAMPS_END)
        times[-1] = 2 * times[0] - times[1];
    if (stamps == RN_STAMPS_START)
        times[count] = 2 * times[count - 1] - times[count - 2];
    axis->count = (int)count + (stamps == RN_STAMPS_START || stamps == RN_STAMPS_END);
    axis->is_stepwise = stamps != RN_STAMPS_INSTANT;
    return RN_OK;
}

// Intervals keep their lengths, and the run's start is the same date in both calendars.
static RnStatus convert_calendar(const TimeReader *reader, double start_date) {
    double *times = reader->axis->times, calendar_start;
    const RnText date = isnan(start_date) ? rn_format_calendar_date(reader->calendar, times[0])
                                          : rn_format_date(start_date);
    if (!rn_parse_date(date.text, &start_date) ||
        !rn_parse_calendar_date(reader->calendar, date.text, &calendar_start))
        return RN_INVALID_FILE(
            reader->gdal, " starts at %.40s, which is not a Gregorian date; set \"time.start\"",
            date.text);
    for (int k = 0; k < reader->axis->count; k++)
        times[k] += start_date - calendar_start;
    return RN_OK;
}

static RnStatus read_times(TimeReader *reader, GDALGroupH root, RnTimeStamps stamps,
                           RnTimeStamps default_stamps) {
    RnTimeAxis *axis = reader->axis;
    RN_TRY(read_unit(reader));
    axis->times = calloc(2 * reader->frame_count + 1, sizeof *axis->times);
    if (!axis->times)
        return RN_READER_OUT_OF_MEMORY(reader->gdal);
    const RnAttributeText bounds_name = rn_read_text_attribute(reader->variable, "bounds");
    GDALMDArrayH bounds =
        *bounds_name.text && stamps == RN_STAMPS_AUTO
            ? rn_libgdal.GDALGroupResolveMDArray(root, bounds_name.text, "/", nullptr)
            : nullptr;
    const RnStatus status =
        bounds ? read_bounds(reader, bounds)
               : read_stamps(reader, stamps == RN_STAMPS_AUTO ? default_stamps : stamps);
    rn_libgdal.GDALMDArrayRelease(bounds);
    RN_TRY(status);
    for (int k = 1; k < axis->count; k++)
        if (!(axis->times[k] > axis->times[k - 1] &&
              fabs(axis->times[k]) + fabs(axis->times[0]) < 1e15))
            return RN_INVALID_FILE(reader->gdal,
                                   " has a time step of %.10g s near frame %d, expected finite, "
                                   "ascending times",
                                   axis->times[k] - axis->times[k - 1], k);
    return RN_OK;
}

RnStatus rn_read_time_axis(RnGdal *gdal, GDALGroupH root, GDALMDArrayH array,
                           GDALDimensionH dimension, const RnFileRequest *request,
                           bool holds_accumulations, RnTimeAxis *axis) {
    *axis = (RnTimeAxis){.is_stepwise = true};
    TimeReader reader = {gdal, .axis = axis,
                         .frame_count = (size_t)rn_libgdal.GDALDimensionGetSize(dimension)};
    if (!reader.frame_count || reader.frame_count > MAX_FRAME_COUNT)
        return RN_INVALID_FILE(gdal, " has %zu times, expected 1 to %d", reader.frame_count,
                               MAX_FRAME_COUNT);
    if (holds_accumulations && request->time_stamps == RN_STAMPS_INSTANT)
        return RN_INVALID_FILE(gdal, " has amounts over intervals, so \"time_stamps\" must be "
                                     "start or end, not instant");
    const bool is_instant =
        strstr(rn_read_text_attribute(array, "cell_methods").text, "time: point");
    reader.variable = rn_libgdal.GDALDimensionGetIndexingVariable(dimension);
    const RnStatus status =
        reader.variable && rn_libgdal.GDALMDArrayGetDimensionCount(reader.variable) == 1
            ? read_times(&reader, root, request->time_stamps,
                         holds_accumulations ? RN_STAMPS_END
                         : is_instant        ? RN_STAMPS_INSTANT
                                             : RN_STAMPS_AUTO)
            : RN_INVALID_FILE(gdal, " has no coordinates for its dimension \"%s\"",
                              rn_libgdal.GDALDimensionGetName(dimension));
    rn_libgdal.GDALMDArrayRelease(reader.variable);
    RN_TRY(status);
    return axis->has_dates && reader.calendar >= RN_CALENDAR_JULIAN
               ? convert_calendar(&reader, request->start_date)
               : RN_OK;
}
