// A series of rain rasters in a scene: its frames, and their times in the run.
#include "scene/scene.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/date.h"

// A copy of an array's frames, which a simulation may keep after the scene is destroyed.
typedef struct FrameArray {
    RnContext *context;
    int reference_count;
    size_t cell_count;
    float values[];
} FrameArray;

static RnStatus read_array_frame(void *user, int index, float *intensities, char *, size_t) {
    const FrameArray *frames = user;
    memcpy(intensities, frames->values + (size_t)index * frames->cell_count,
           frames->cell_count * sizeof *intensities);
    return RN_OK;
}

static void retain_frames(void *user) {
    ((FrameArray *)user)->reference_count++;
}

static void release_frames(void *user) {
    FrameArray *frames = user;
    if (--frames->reference_count == 0)
        rn_release(frames->context, frames);
}

static RnStatus copy_frames(RnScene *scene, const RnKey *key, const RnNode *node,
                            const RnDomain *domain, const RnLoadedArray *array,
                            RnRainSeries *series) {
    if (array->rank != 3 || array->shape[1] != domain->cells[1] ||
        array->shape[2] != domain->cells[0])
        return RN_INVALID_NODE(scene, node, "\"%s\" has the shape %s, expected [frames, %d, %d]",
                               key->info.name, rn_format_shape(array->shape, array->rank).text,
                               domain->cells[1], domain->cells[0]);
    const size_t count = rn_make_field_value(array).count;
    const size_t cell_count = count / (size_t)array->shape[0];
    for (size_t k = 0; k < count; k++) {
        if (array->values[k] >= key->info.low && array->values[k] <= key->info.high)
            continue;
        (void)rn_key_check_number(scene->context, &key->info, array->values[k]);
        return RN_INVALID_NODE(scene, node, "in frame %zu, %s", k / cell_count,
                               scene->context->error);
    }
    FrameArray *frames = rn_allocate(scene->context, sizeof *frames + count * sizeof(float));
    if (!frames)
        return RN_NO_MEMORY;
    *frames = (FrameArray){scene->context, 1, cell_count};
    memcpy(frames->values, array->values, count * sizeof(float));
    *series = (RnRainSeries){array->shape[0], .read_frame = read_array_frame,
                             .retain = retain_frames, .release = release_frames, .user = frames};
    return RN_OK;
}

// If the first time is a date, all must be.
static RnStatus read_times(RnScene *scene, const RnNode *node, double *times, int *count,
                           bool *has_dates) {
    const RnNode *list = rn_find_child(node, "times");
    const int frame_count = *count;
    *count = list && list->kind == RN_NODE_LIST ? list->count : 0;
    if (*count < 2 || (*count != frame_count && *count != frame_count + 1))
        return RN_INVALID_NODE(
            scene, list ? list : node,
            "\"times\" has %d times, expected {file: ..., times: [...]} with one "
            "for each of the %d frames, or the %d limits of their intervals",
            *count, frame_count, frame_count + 1);
    *has_dates = list->children[0]->text && rn_parse_date(list->children[0]->text, &(double){0});
    const RnKey key = {.info = {"times", .type = *has_dates ? RN_KEY_DATE : RN_KEY_NUMBER, RN_ANY}};
    RN_TRY(rn_read_list(scene, &key, list, times, *count));
    for (int k = 1; k < *count; k++)
        if (times[k] <= times[k - 1])
            return RN_INVALID_NODE(scene, list->children[k],
                                   "\"times\" has %.80s after %.80s, expected ascending times",
                                   list->children[k]->text, list->children[k - 1]->text);
    return RN_OK;
}

RnStatus rn_read_rain_series(RnScene *scene, const RnKey *key, const RnNode *node,
                             const RnDomain *domain, const RnLoadedArray *array) {
    RnSceneSeries *source = &scene->rain;
    RnRainSeries *series = (RnRainSeries *)((char *)scene->def + key->series_offset);
    if (array->series) {
        *series = *array->series;
        series->retain(series->user);
    } else {
        RN_TRY(copy_frames(scene, key, node, domain, array, series));
    }
    *source = (RnSceneSeries){series, key, node, array->has_dates};

    int count = series->frame_count;
    double *times = rn_allocate_for_check(scene, (size_t)(count + 1) * sizeof *times);
    if (!times)
        return RN_NO_MEMORY;
    if (array->kind == RN_FILE_SERIES) {
        count += array->record_bytes > (size_t)count * sizeof *times;
        memcpy(times, array->records, (size_t)count * sizeof *times);
    } else {
        RN_TRY(read_times(scene, node, times, &count, &source->has_dates));
    }
    series->times = times;
    series->is_stepwise = count > series->frame_count;
    // The first time takes part in the default of `time.start`, as a table's does.
    const RnLoadedArray first_row = {
        .precise = (double[]){times[0], 0}, .shape = {1, 2}, .has_dates = source->has_dates};
    return rn_store_time_table(scene, key, node, &first_row, &(RnTable){});
}

RnStatus rn_read_run_period(RnScene *scene, RnFileRequest *request) {
    static const char *const names[] = {"time.start", "time.end"};
    RnPlan plan = {.start_date = NAN, .end = NAN};
    for (int k = 0; k < RN_COUNT(names); k++) {
        const RnNode *node = rn_scene_find(scene, names[k]);
        if (node)
            RN_TRY(rn_read_scalar(scene, rn_find_key(scene, names[k]), node, &plan, 0));
    }
    request->start_date = plan.start_date;
    request->end_time = plan.end;
    return RN_OK;
}

static RnText format_time(const RnSceneSeries *source, double time, double start_date) {
    RnText text;
    if (source->has_dates && rn_is_date_in_range(start_date + time))
        return rn_format_date(start_date + time);
    snprintf(text.text, sizeof text.text, "%.10g s", time);
    return text;
}

RnStatus rn_resolve_rain_times(RnScene *scene, const RnPlan *plan) {
    const RnSceneSeries *source = &scene->rain;
    double *times = (double *)source->series->times;
    const int count = source->series->frame_count + source->series->is_stepwise;
    const double start = plan->start_date, end = isfinite(plan->end) ? plan->end : 0;
    for (int k = 0; source->has_dates && k < count; k++)
        times[k] -= start;
    if (times[0] <= 0 && times[count - 1] >= end && times[count - 1] > 0)
        return RN_OK;
    const RnNode *file = rn_find_child(source->node, "file");
    return RN_INVALID_NODE(scene, source->node,
                           "the series of \"%s\" in %s does not cover the run: it spans %s to %s, "
                           "and the run %s to %s; change \"%s\", or extend the series",
                           source->key->info.name, (file ? file : source->node)->text,
                           format_time(source, times[0], start).text,
                           format_time(source, times[count - 1], start).text,
                           format_time(source, 0, start).text, format_time(source, end, start).text,
                           times[0] > 0 || times[count - 1] <= 0 ? "time.start" : "time.end");
}
