// Rain from a raster, or from a series of rasters of which the device holds two frames.
#include "models/shallow/shallow.h"

#include <string.h>

#include "core/table.h"
#include "models/shallow/hydrology_keys.h"

static const char KEY[] = "rain_mm_per_hour";

// s: a raster's accumulated depth restarts at this interval, which bounds its rounding step.
static constexpr double ACCUMULATION_PERIOD = 16384;

// How far an adaptive step may enter an interval of a series whose intensities are not known yet.
static constexpr double UNREAD_FRACTION = 0x1p-10;

// ---- Planning ----

static int count_times(const RnRainSeries *series) {
    return series->frame_count + series->is_stepwise;
}

static RnStatus validate_series(RnContext *context, const RnRainSeries *series) {
    const int min_count = series->is_stepwise ? 1 : 2, max_count = 1 << 24;
    if (series->frame_count < min_count || series->frame_count > max_count)
        return RN_INVALID_ARGUMENT(context, KEY,
                                   "the series of \"%s\" has %d frames, expected %d to %d", KEY,
                                   series->frame_count, min_count, max_count);
    if (!series->times || !series->read_frame)
        return RN_INVALID_ARGUMENT(context, KEY,
                                   "the series of \"%s\" has frames, but its \"%s\" is NULL", KEY,
                                   series->times ? "read_frame" : "times");
    for (int k = 0; k < count_times(series); k++)
        if (!(fabs(series->times[k]) <= 1e15) ||
            (k > 0 && series->times[k] <= series->times[k - 1]))
            return RN_INVALID_ARGUMENT(context, KEY,
                                       "the series of \"%s\" has the time %.10g at index %d, "
                                       "expected finite times in ascending order",
                                       KEY, series->times[k], k);
    return RN_OK;
}

static RnStatus plan_series(RnShallow *shallow) {
    RnModel *model = &shallow->model;
    RnRainSeries *series = &shallow->def.rain_series;
    RN_TRY(validate_series(model->device->context, series));
    series->times =
        rn_copy_to_arena(model, series->times, (size_t)count_times(series) * sizeof(double));
    if (!series->times)
        return RN_NO_MEMORY;
    if (series->retain)
        series->retain(series->user);
    shallow->gridded_rain.is_series_retained = true;
    return RN_OK;
}

// The host keeps the raster, because its runoff is routed again whenever the solids change.
static RnStatus plan_raster(RnShallow *shallow) {
    RnFieldValue *raster = &shallow->def.rain_field;
    RN_TRY(rn_check_cell_values(shallow, KEY, raster, RN_MAX_INTENSITY));
    shallow->gridded_rain.max_raster_intensity = rn_find_max_abs(raster->values, raster->count);
    raster->values =
        rn_copy_to_arena(&shallow->model, raster->values, raster->count * sizeof(float));
    return raster->values ? RN_OK : RN_NO_MEMORY;
}

RnStatus rn_plan_gridded_rain(RnShallow *shallow) {
    RnShallowDef *def = &shallow->def;
    const bool has_series = def->rain_series.frame_count != 0;
    if (!has_series && !def->rain_field.values)
        return RN_OK;
    if (has_series && def->rain_field.values)
        return RN_INVALID_ARGUMENT(shallow->model.device->context, KEY,
                                   "\"%s\" has both a raster and a series, expected at most one",
                                   KEY);
    RN_TRY(has_series ? plan_series(shallow) : plan_raster(shallow));
    def->rain = (RnTable){};
    rn_reserve_field(&shallow->model.storage, &shallow->gridded_rain.planes, shallow->grid.nx,
                     shallow->grid.ny, 1 + has_series, 0);
    rn_invalidate_rain_planes(shallow);
    return RN_OK;
}

void rn_release_rain_series(RnShallow *shallow) {
    const RnRainSeries *series = &shallow->def.rain_series;
    if (shallow->gridded_rain.is_series_retained && series->release)
        series->release(series->user);
}

// ---- Frames ----

static RnStatus read_frame(const RnShallow *shallow, int index, float *intensities) {
    RnContext *context = shallow->model.device->context;
    const RnRainSeries *series = &shallow->def.rain_series;
    const size_t count = rn_get_cell_count(shallow);
    if (series->frame_count == 0) {
        memcpy(intensities, shallow->def.rain_field.values, count * sizeof *intensities);
        return RN_OK;
    }
    char error[RN_ERROR_LENGTH] = "";
    if (series->read_frame(series->user, index, intensities, error, sizeof error) != RN_OK)
        return RN_INVALID_ARGUMENT(context, KEY, "cannot read frame %d of \"%s\", at %.10g s: %s",
                                   index, KEY, series->times[index], error);
    size_t cell;
    if (rn_find_invalid_value(&(RnModelField){.max_value = RN_MAX_INTENSITY}, intensities, count,
                              &cell))
        return RN_INVALID_ARGUMENT(
            context, KEY,
            "frame %d of \"%s\" has the value %g in cell (%zu, %zu), expected 0 to %d", index, KEY,
            intensities[cell], cell % (size_t)shallow->grid.nx, cell / (size_t)shallow->grid.nx,
            RN_MAX_INTENSITY);
    return RN_OK;
}

void rn_invalidate_rain_planes(RnShallow *shallow) {
    for (int plane = 0; plane < RAIN_PLANE_COUNT; plane++)
        shallow->gridded_rain.frame_indices[plane] = -1;
}

// Returns the sum of the intensities over the open cells.
static double upload_plane(const RnShallow *shallow, Field planes, int plane,
                           const float *intensities) {
    rn_upload_field(shallow->model.device, rn_get_channel(planes, plane), intensities,
                    RN_NO_DUPLICATE_FACES);
    double sum = 0;
    for (size_t cell = 0; cell < rn_get_cell_count(shallow); cell++)
        sum += rn_is_solid(shallow, cell) ? 0 : intensities[cell];
    return sum;
}

static RnStatus upload_frame(RnShallow *shallow, int plane, int index, float *intensities) {
    RnGriddedRain *rain = &shallow->gridded_rain;
    RN_TRY(read_frame(shallow, index, intensities));
    const float *fractions = shallow->subgrid.data_fractions;
    for (size_t cell = 0; fractions && cell < rn_get_cell_count(shallow); cell++)
        intensities[cell] *= fractions[cell];
    rain->frame_indices[plane] = -1;
    rain->max_intensities[plane] = rn_find_max_abs(intensities, rn_get_cell_count(shallow));
    rain->intensity_sums[plane] = upload_plane(shallow, rain->planes, plane, intensities);
    if (shallow->runoff.roof_cell_count > 0) {
        RN_TRY(rn_route_runoff(shallow, intensities));
        rain->intensity_sums[plane] +=
            upload_plane(shallow, shallow->runoff.planes, plane, intensities);
    }
    rain->frame_indices[plane] = index;
    return RN_OK;
}

static RnStatus load_frame(RnShallow *shallow, int plane, int index) {
    if (shallow->gridded_rain.frame_indices[plane] == index)
        return RN_OK;
    float *intensities =
        rn_allocate(shallow->model.device->context, rn_get_cell_count(shallow) * sizeof(float));
    const RnStatus status =
        intensities ? upload_frame(shallow, plane, index, intensities) : RN_NO_MEMORY;
    rn_release(shallow->model.device->context, intensities);
    return status;
}

// ---- Steps ----

// The depth in m that 1 mm/h in frame `index` has contributed by `time`.
static double integrate_frame_weight(const RnRainSeries *series, int index, double time) {
    const double *times = series->times;
    const int first = series->is_stepwise ? index : rn_max_int(index - 1, 0),
              last = rn_min_int(index + 1, count_times(series) - 1);
    double rows[3][2];
    for (int k = first; k <= last; k++) {
        rows[k - first][0] = times[k];
        rows[k - first][1] = series->is_stepwise || k == index;
    }
    const RnTable weight = {.rows = rows[0], .count = last - first + 1};
    return rn_integrate_table(&weight, times[first], fmin(time, times[last])) /
           RN_RAIN_UNITS_PER_M_S;
}

// The interval of the series in which a step starts or, if `is_end`, ends at `time`.
static int find_interval(const RnRainSeries *series, double time, bool is_end) {
    int low = 0, high = count_times(series) - 2;
    while (low < high) {
        const int middle = (low + high + 1) / 2;
        if (is_end ? series->times[middle] < time : series->times[middle] <= time)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

// A run with a fixed step may pass its end time by less than that step.
static RnStatus check_coverage(const RnShallow *shallow, double dt) {
    const RnModel *model = &shallow->model;
    const RnRainSeries *series = &shallow->def.rain_series;
    const double first = series->times[0], last = series->times[count_times(series) - 1];
    const double tolerance = 1e-9 * (last - first);
    if (model->time >= first - tolerance &&
        model->time + dt <= last + tolerance + 0.995 * model->fixed_step)
        return RN_OK;
    return RN_INVALID_ARGUMENT(model->device->context, KEY,
                               "the series of \"%s\" covers %.10g to %.10g s, but not the step "
                               "from %.10g to %.10g s",
                               KEY, first, last, model->time, model->time + dt);
}

// Frames alternate between the planes.
static RnStatus select_frame(RnShallow *shallow, int index, double dt) {
    const RnRainSeries *series = &shallow->def.rain_series;
    RnRainIncrement *increment = &shallow->gridded_rain.increment;
    const int plane = index % RAIN_PLANE_COUNT;
    increment->before[plane] = integrate_frame_weight(series, index, shallow->model.time);
    increment->after[plane] = integrate_frame_weight(series, index, shallow->model.time + dt);
    return load_frame(shallow, plane, index);
}

static double compute_step_weight(const RnShallow *shallow, int index, double dt) {
    const RnRainSeries *series = &shallow->def.rain_series;
    return integrate_frame_weight(series, index, shallow->model.time + dt) -
           integrate_frame_weight(series, index, shallow->model.time);
}

static void blend_planes(RnShallow *shallow, int target, double target_weight,
                         double source_weight) {
    RnGriddedRain *rain = &shallow->gridded_rain;
    const Field fields[] = {rain->planes, shallow->runoff.planes};
    for (int k = 0; k < 1 + (shallow->runoff.roof_cell_count > 0); k++)
        launch_blend_rain_planes(shallow->model.device, rn_get_field_extent(fields[k]),
                                 &(BlendRainPlanes){.planes = fields[k],
                                                    .target = target,
                                                    .target_weight = (float)target_weight,
                                                    .source_weight = (float)source_weight});
    rain->intensity_sums[target] = target_weight * rain->intensity_sums[target] +
                                   source_weight * rain->intensity_sums[1 - target];
    rain->frame_indices[target] = -1;
}

// For a step that needs more than two frames: sums the depths of the frames from `first` to `last`
// in the plane of `last`.
static RnStatus merge_frames(RnShallow *shallow, int first, int last, double dt) {
    const int target = last % RAIN_PLANE_COUNT;
    RN_TRY(load_frame(shallow, target, last));
    for (int index = last - 1; index >= first; index--) {
        RN_TRY(load_frame(shallow, 1 - target, index));
        blend_planes(shallow, target,
                     index == last - 1 ? compute_step_weight(shallow, last, dt) : 1,
                     compute_step_weight(shallow, index, dt));
    }
    shallow->gridded_rain.increment.after[target] = 1;
    return RN_OK;
}

static RnStatus prepare_series(RnShallow *shallow, double dt) {
    const RnRainSeries *series = &shallow->def.rain_series;
    RN_TRY(check_coverage(shallow, dt));
    const int first = find_interval(series, shallow->model.time, false),
              last = find_interval(series, shallow->model.time + dt, true) + !series->is_stepwise;
    if (last - first >= RAIN_PLANE_COUNT)
        RN_TRY(merge_frames(shallow, first, last - 1, dt));
    else if (first < last)
        RN_TRY(select_frame(shallow, first, dt));
    RN_TRY(select_frame(shallow, last, dt));

    RnShallowHostState *host_state = rn_get_shallow_host_state(shallow);
    for (int index = rn_max_int(first, last - 1); index <= last; index++)
        host_state->max_series_intensity =
            fmax(host_state->max_series_intensity,
                 shallow->gridded_rain.max_intensities[index % RAIN_PLANE_COUNT]);
    host_state->series_horizon = series->times[last + series->is_stepwise];
    return RN_OK;
}

static RnStatus prepare_raster(RnShallow *shallow, double dt) {
    const double elapsed = fmod(shallow->model.time, ACCUMULATION_PERIOD);
    shallow->gridded_rain.increment.before[0] = elapsed / RN_RAIN_UNITS_PER_M_S;
    shallow->gridded_rain.increment.after[0] = (elapsed + dt) / RN_RAIN_UNITS_PER_M_S;
    return load_frame(shallow, 0, 0);
}

RnStatus rn_prepare_gridded_rain(RnModel *model, double dt) {
    RnShallow *shallow = (RnShallow *)model;
    RnGriddedRain *rain = &shallow->gridded_rain;
    if (rain->planes.channels == 0)
        return RN_OK;
    RnRainIncrement *increment = &rain->increment;
    *increment = (RnRainIncrement){};
    RN_TRY(rain->planes.channels > 1 ? prepare_series(shallow, dt) : prepare_raster(shallow, dt));
    for (int plane = 0; plane < RAIN_PLANE_COUNT; plane++)
        increment->volume += (increment->after[plane] - increment->before[plane]) *
                             rain->intensity_sums[plane] * rn_get_cell_area(shallow);
    return RN_OK;
}

double rn_get_max_gridded_intensity(const RnShallow *shallow) {
    return shallow->def.rain_series.frame_count
               ? rn_get_shallow_host_state(shallow)->max_series_intensity
               : shallow->gridded_rain.max_raster_intensity;
}

double rn_get_max_series_step(const RnShallow *shallow) {
    const RnRainSeries *series = &shallow->def.rain_series;
    if (series->frame_count == 0)
        return INFINITY;
    const double horizon =
        fmax(rn_get_shallow_host_state(shallow)->series_horizon, shallow->model.time);
    const double *interval = series->times + find_interval(series, horizon, false);
    return horizon - shallow->model.time + UNREAD_FRACTION * (interval[1] - interval[0]);
}
