#include "models/shallow/shallow.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/hash.h"
#include "geometry/polyline.h"

enum { MAX_NAME_BYTES = 100 };

// The fluxes of a very short step are mostly rounding error. So a discharge is a mean over at
// least this fraction of the stable step, with the previous discharge for the missing time.
static constexpr double MIN_AVERAGING_FRACTION = 1.0 / 64;

static const char *const EDGE_GAUGE_NAMES[RN_FIRST_NAMED_GAUGE] = {"",
                                                                   "discharge_x_min",
                                                                   "discharge_x_max",
                                                                   "discharge_y_min",
                                                                   "discharge_y_max",
                                                                   "discharge_nodata"};

typedef struct Link {
    int gauge;
    double from[2], to[2];
} Link;

// Gauge `target` includes `factor` times gauge `source`.
typedef struct Term {
    int target, source, factor;
} Term;

static RnStatus append_gauge(RnShallow *shallow, RnGauge gauge) {
    RnGauges *gauges = &shallow->gauges;
    RnGauge *appended = rn_append_record(shallow, &gauges->table);
    if (!appended)
        return RN_NO_MEMORY;
    gauge.first_meter = gauges->meter_count;
    gauge.name_hash = rn_hash(gauge.list_key != nullptr, gauge.name, strlen(gauge.name));
    gauges->meter_count += gauge.meter_count;
    *appended = gauge;
    return RN_OK;
}

RnStatus rn_add_edge_gauge(RnShallow *shallow, int meter_count) {
    return append_gauge(shallow, (RnGauge){.name = EDGE_GAUGE_NAMES[shallow->gauges.table.count],
                                           .meter_count = meter_count});
}

RnStatus rn_begin_gauges(RnShallow *shallow) {
    shallow->gauges.table.record_size = sizeof(RnGauge);
    shallow->gauges.links.record_size = sizeof(Link);
    shallow->gauges.terms.record_size = sizeof(Term);
    return rn_add_edge_gauge(shallow, 1); // RN_GAUGE_REMOVED_BOUNDARIES
}

RnStatus rn_add_gauge(RnShallow *shallow, const char *list_key, int index, const char *name,
                      int meter_count, int *first_meter) {
    char text[RN_KEY_LENGTH];
    if (name && (!*name || strlen(name) > MAX_NAME_BYTES || strpbrk(name, "\r\n\t"))) {
        snprintf(text, sizeof text, "%s.%d", list_key, index);
        return RN_INVALID_ARGUMENT(shallow->model.device->context, text,
                                   "the \"name\" of \"%s\" must be one line of 1 to %d bytes", text,
                                   MAX_NAME_BYTES);
    }
    if (!name) {
        snprintf(text, sizeof text, "%.*s_%d", (int)strlen(list_key) - 1, list_key, index);
        name = text;
    }
    const char *copy = rn_copy_to_arena(&shallow->model, name, strlen(name) + 1);
    if (!copy)
        return RN_NO_MEMORY;
    *first_meter = shallow->gauges.meter_count;
    return append_gauge(shallow, (RnGauge){copy, list_key, index, .meter_count = meter_count});
}

RnStatus rn_link_gauge(RnShallow *shallow, const double from[2], const double to[2]) {
    Link *link = rn_append_record(shallow, &shallow->gauges.links);
    if (!link)
        return RN_NO_MEMORY;
    *link = (Link){shallow->gauges.table.count - 1, {from[0], from[1]}, {to[0], to[1]}};
    return RN_OK;
}

RnStatus rn_include_linked_gauges(RnShallow *shallow, RnPoints line) {
    RnGauges *gauges = &shallow->gauges;
    for (int k = 0; k < gauges->links.count; k++) {
        const Link *link = (const Link *)gauges->links.records + k;
        const int factor = rn_count_polyline_crossings(line, shallow->grid, link->from, link->to);
        if (factor == 0)
            continue;
        Term *term = rn_append_record(shallow, &gauges->terms);
        if (!term)
            return RN_NO_MEMORY;
        *term = (Term){gauges->table.count - 1, link->gauge, factor};
    }
    return RN_OK;
}

static int compare_gauges(const void *a, const void *b) {
    const RnGauge *first = *(const RnGauge *const *)a, *second = *(const RnGauge *const *)b;
    if (first->name_hash != second->name_hash)
        return first->name_hash < second->name_hash ? -1 : 1;
    return (first > second) - (first < second);
}

static RnStatus check_unique_names(const RnShallow *shallow) {
    const RnGauges *gauges = &shallow->gauges;
    for (int k = 1; k < gauges->table.count; k++) {
        const RnGauge *first = gauges->sorted[k - 1], *second = gauges->sorted[k];
        if (!first->list_key || !second->list_key || strcmp(first->name, second->name) != 0)
            continue;
        char key[RN_KEY_LENGTH];
        snprintf(key, sizeof key, "%s.%d", second->list_key, second->list_index);
        return RN_INVALID_ARGUMENT(
            shallow->model.device->context, key,
            "\"%s.%d\" and \"%s\" are both named \"%s\", expected distinct names", first->list_key,
            first->list_index, key, first->name);
    }
    return RN_OK;
}

RnStatus rn_finish_gauges(RnShallow *shallow) {
    RnModel *model = &shallow->model;
    RnGauges *gauges = &shallow->gauges;
    const size_t count = (size_t)gauges->table.count;
    const char **names = (const char **)rn_arena_allocate(model->device->context, &model->arena,
                                                          2 * count * sizeof(void *));
    if (!names)
        return RN_NO_MEMORY;
    gauges->sorted = (const RnGauge **)(names + count);
    for (int k = 0; k < gauges->table.count; k++) {
        gauges->sorted[k] = rn_get_gauge(gauges, k);
        if (k >= RN_FIRST_NAMED_GAUGE)
            names[k - RN_FIRST_NAMED_GAUGE] = gauges->sorted[k]->name;
    }
    model->gauge_names = (RnNames){gauges->table.count - RN_FIRST_NAMED_GAUGE, names};
    qsort((void *)gauges->sorted, count, sizeof(void *), compare_gauges);
    rn_reserve_field_with_ghosts(&shallow->face_lists.storage, &gauges->meters.values,
                                 METERS_PER_ROW, rn_ceil_div(gauges->meter_count, METERS_PER_ROW),
                                 METER_CHANNEL_COUNT, 1);
    return check_unique_names(shallow);
}

void rn_release_gauges(RnShallow *shallow) {
    RnGauges *gauges = &shallow->gauges;
    rn_release_records(shallow, &gauges->table);
    rn_release_records(shallow, &gauges->links);
    rn_release_records(shallow, &gauges->terms);
    rn_release(shallow->model.device->context, gauges->restored_meters);
}

void rn_begin_gauge_step(RnShallow *shallow, double dt) {
    const RnModel *model = &shallow->model;
    Meters *meters = &shallow->gauges.meters;
    if (model->cycle_index > 0) {
        meters->retention = 1;
        return;
    }
    const double cycle_duration = model->cycle_length * dt;
    double duration = cycle_duration;
    if (model->fixed_step == 0 && isfinite(model->nominal_step))
        duration = fmax(duration, fmin(MIN_AVERAGING_FRACTION * model->nominal_step,
                                       model->time + cycle_duration));
    meters->retention = (float)(1 - cycle_duration / duration);
    meters->weight = (float)fmin(1 / duration, 1e30);
}

static RnWordRange locate_meters(const RnModel *model, bool is_for_diagnostics) {
    const RnGauges *gauges = &((const RnShallow *)model)->gauges;
    const RnGauge *last = rn_get_gauge(
        gauges, (is_for_diagnostics ? gauges->boundary_count : gauges->table.count) - 1);
    const Field values = gauges->meters.values;
    const int row_count = rn_ceil_div(last->first_meter + last->meter_count, METERS_PER_ROW);
    return (RnWordRange){values.data, (size_t)values.origin,
                         (size_t)row_count * (size_t)values.pitch};
}

static RnGaugeReading sum_meters(const RnShallow *shallow, const float *words, int index) {
    const RnGauge *gauge = rn_get_gauge(&shallow->gauges, index);
    double sums[METER_STATE] = {};
    for (int channel = 0; channel < METER_STATE; channel++)
        for (int k = gauge->first_meter; k < gauge->first_meter + gauge->meter_count; k++)
            sums[channel] += rn_get_field_row(shallow->gauges.meters.values, words, channel,
                                              k / METERS_PER_ROW)[k % METERS_PER_ROW];
    const double area = rn_get_cell_area(shallow);
    return (RnGaugeReading){area * sums[METER_DISCHARGE],
                            area * (sums[METER_VOLUME] + sums[METER_REMAINDER])};
}

static void compute_readings(const RnModel *model, const float *words, RnGaugeReading *readings) {
    const RnShallow *shallow = (const RnShallow *)model;
    const RnGauges *gauges = &shallow->gauges;
    for (int k = RN_FIRST_NAMED_GAUGE; k < gauges->table.count; k++)
        readings[k - RN_FIRST_NAMED_GAUGE] = sum_meters(shallow, words, k);
    for (int k = 0; k < gauges->terms.count; k++) {
        const Term *term = (const Term *)gauges->terms.records + k;
        const RnGaugeReading source = readings[term->source - RN_FIRST_NAMED_GAUGE];
        RnGaugeReading *target = &readings[term->target - RN_FIRST_NAMED_GAUGE];
        target->discharge += term->factor * source.discharge;
        target->volume += term->factor * source.volume;
    }
}

// The sides that have ghost cells keep their volumes in `boundary_state`, and not in their meters.
static void add_diagnostics(const RnModel *model, const float *words, RnDiagnostics *diagnostics) {
    const RnShallow *shallow = (const RnShallow *)model;
    double volume = 0;
    for (int k = 0; k < shallow->gauges.boundary_count; k++) {
        const RnGaugeReading reading = sum_meters(shallow, words, k);
        volume += reading.volume;
        if (k >= RN_GAUGE_FIRST_SIDE && k <= RN_GAUGE_NODATA)
            rn_add_diagnostic(diagnostics, EDGE_GAUGE_NAMES[k], reading.discharge);
    }
    for (int k = 0; k < diagnostics->count; k++) {
        RnQuantity *quantity = &diagnostics->quantities[k];
        if (strcmp(quantity->name, "volume_boundary") == 0)
            quantity->value += volume;
        if (strcmp(quantity->name, "volume_error") == 0)
            quantity->value -= volume;
    }
}

const RnGaugeReader rn_shallow_gauge_reader = {locate_meters, compute_readings, add_diagnostics};
