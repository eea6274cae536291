// Estimates the time step of a whole run from the definition: the water that enters, where the
// terrain makes it pond, and the normal depth of its streams.
#include "models/shallow/drainage.h"

#include "core/exact_math.h"
#include "core/table.h"

enum { INTERVAL_COUNT = 12, MAX_RAIN_VALUES = 1 << 22 };
static constexpr double DEFAULT_DURATION = 3600; // s, of a scene without an end

// What does not change during the run. Means are over the nodes.
typedef struct Catchment {
    const RnShallow *shallow;
    double duration; // s
    RnDrainage drainage;
    float *initial_depths; // of each node
    double patch_level;    // of the patch being filled
    double initial_depth;  // m: the maximum
    double initial_speed;  // m/s: likewise
    bool is_level;         // the initial water is a lake at rest
    double min_bed, mean_bed;
    double max_bed_step; // m: between adjacent cells
    double manning;
    double rain_intensity;    // mm/h, of a raster or a series
    double infiltration_rate; // m/s
    double retention;         // m: of the curve-number method
} Catchment;

// The state that limits the step.
typedef struct Flow {
    double depth, speed;
} Flow;

static void fill_patch_node(void *user, size_t cell) {
    const Catchment *catchment = user;
    const size_t nx = (size_t)catchment->shallow->grid.nx;
    const RnDrainageNode *node =
        rn_get_drainage_node(&catchment->drainage, (int)(cell % nx), (int)(cell / nx));
    catchment->initial_depths[node - catchment->drainage.nodes] =
        (float)fmax(catchment->patch_level - node->bed, 0);
}

static void sample_initial_water(Catchment *catchment) {
    const RnShallow *shallow = catchment->shallow;
    const RnShallowDef *def = &shallow->def;
    const RnDrainage *drainage = &catchment->drainage;
    const int count = drainage->nx * drainage->ny;
    for (int node = 0; node < count; node++) {
        const size_t cell = rn_get_sampled_cell(shallow, drainage, node);
        const double depth =
            rn_is_value_set(&def->initial_level)
                ? rn_to_stored_elevation(shallow, rn_get_cell_value(&def->initial_level, cell)) -
                      drainage->nodes[node].bed
                : rn_get_cell_value(&def->initial_depth, cell);
        catchment->initial_depths[node] =
            depth > 0 && !rn_is_solid(shallow, cell) ? (float)depth : 0;
    }
    for (int k = 0; k < def->patches.count; k++) {
        catchment->patch_level = rn_to_stored_elevation(shallow, def->patches.items[k].level);
        rn_visit_cells(&def->patches.items[k].shape, shallow->grid, fill_patch_node, catchment);
    }
    catchment->initial_depth = rn_find_max_abs(catchment->initial_depths, (size_t)count);
    catchment->initial_speed =
        fmax(rn_get_value_max_abs(&def->initial_u), rn_get_value_max_abs(&def->initial_v));
    catchment->is_level =
        !def->patches.count && rn_is_value_set(&def->initial_level) && !def->initial_level.values;
}

static double average_over_nodes(const Catchment *catchment, const RnFieldValue *value) {
    const RnDrainage *drainage = &catchment->drainage;
    double sum = 0;
    for (int k = 0; k < drainage->open_count && rn_is_value_set(value); k++)
        sum += rn_get_cell_value(value,
                                 rn_get_sampled_cell(catchment->shallow, drainage,
                                                     (int)(drainage->order[k] - drainage->nodes)));
    return sum / drainage->open_count;
}

// The mean over a few frames of the run, and fewer on a large grid. A frame that cannot be read is
// left for the run to report.
static double average_rain_series(const Catchment *catchment) {
    const RnRainSeries *series = &catchment->shallow->def.rain_series;
    RnContext *context = catchment->shallow->model.device->context;
    const size_t cell_count = rn_get_cell_count(catchment->shallow);
    const int sample_count = rn_min_int(INTERVAL_COUNT, 1 + (int)(MAX_RAIN_VALUES / cell_count));
    float *frame = rn_allocate(context, cell_count * sizeof *frame);
    double sum = 0;
    char error[RN_ERROR_LENGTH];
    for (int k = 0, index = 0; k < sample_count && frame; k++) {
        while (index + 1 < series->frame_count &&
               series->times[index + 1] <= catchment->duration * (k + 0.5) / sample_count)
            index++;
        if (series->read_frame(series->user, index, frame, error, sizeof error) == RN_OK)
            sum += average_over_nodes(catchment, &(RnFieldValue){.values = frame});
    }
    rn_release(context, frame);
    return sum / sample_count;
}

static void measure_surface(Catchment *catchment) {
    const RnShallowDef *def = &catchment->shallow->def;
    const RnInfiltrationDef *soil = &def->infiltration;
    catchment->manning = def->manning_field.values
                             ? average_over_nodes(catchment, &def->manning_field)
                             : def->manning;
    if (def->rain_series.frame_count > 0)
        catchment->rain_intensity = average_rain_series(catchment);
    else if (def->rain_field.values)
        catchment->rain_intensity = average_over_nodes(catchment, &def->rain_field);
    if (soil->type == RN_INFILTRATION_CONSTANT || soil->type == RN_INFILTRATION_GREEN_AMPT)
        catchment->infiltration_rate =
            average_over_nodes(catchment, soil->type == RN_INFILTRATION_CONSTANT
                                              ? &soil->rate
                                              : &soil->conductivity) /
            RN_RAIN_UNITS_PER_M_S;
    if (soil->type == RN_INFILTRATION_CURVE_NUMBER) {
        const double curve_number = average_over_nodes(catchment, &soil->curve_number);
        catchment->retention = curve_number > 0 ? 25.4 / curve_number - 0.254 : 0;
    }
}

static void measure_relief(Catchment *catchment) {
    const RnShallow *shallow = catchment->shallow;
    const RnDrainage *drainage = &catchment->drainage;
    const size_t nx = (size_t)shallow->grid.nx;
    catchment->min_bed = drainage->order[0]->bed;
    for (int k = 0; k < drainage->open_count; k++) {
        const RnDrainageNode *node = drainage->order[k];
        const size_t cell = rn_get_sampled_cell(shallow, drainage, (int)(node - drainage->nodes)),
                     neighbours[] = {cell - (cell % nx > 0), cell - (cell >= nx ? nx : 0)};
        catchment->mean_bed += node->bed / drainage->open_count;
        if (!rn_is_solid(shallow, neighbours[k % 2]))
            catchment->max_bed_step =
                fmax(catchment->max_bed_step,
                     fabs(rn_evaluate_bed(shallow, neighbours[k % 2]) - node->bed));
    }
}

static RnDrainageNode *locate_node(const Catchment *catchment, const double point[2]) {
    const RnShallow *shallow = catchment->shallow;
    return rn_get_drainage_node(
        &catchment->drainage,
        rn_clamp_cell_index(rn_get_cell_coordinate(shallow, point, 0), shallow->grid.nx - 1),
        rn_clamp_cell_index(rn_get_cell_coordinate(shallow, point, 1), shallow->grid.ny - 1));
}

// The depth of rain that has run off by `time`, in m.
static double integrate_runoff(const Catchment *catchment, double time) {
    const RnShallowDef *def = &catchment->shallow->def;
    const double rain = def->rain_series.frame_count > 0 || def->rain_field.values
                            ? catchment->rain_intensity * time
                            : rn_integrate_table(&def->rain, 0, time);
    const double excess = rain / RN_RAIN_UNITS_PER_M_S - catchment->infiltration_rate * time -
                          0.2 * catchment->retention;
    return excess > 0 ? excess * excess / (excess + catchment->retention) : 0;
}

// An interval of the run, and what the boundaries impose in it.
typedef struct Interval {
    double start, end;
    double max_level;   // m: stored elevation
    double inlet_width; // m: of the widest inflow
    bool has_rain;
} Interval;

// A stream subsides slowly, so its discharge is at least half of its mean so far.
static void add_water(RnDrainageNode *node, const Interval *interval, double old_volume,
                      double volume) {
    node->volume += fmax(0.5 * (old_volume + volume), 0);
    node->discharge += fmax(fmax((volume - old_volume) / (interval->end - interval->start),
                                 0.5 * volume / interval->end),
                            0);
}

static void add_inflow(RnDrainageNode *node, const Interval *interval, const RnTable *discharge) {
    add_water(node, interval, rn_integrate_table(discharge, 0, interval->start),
              rn_integrate_table(discharge, 0, interval->end));
}

static bool is_outlet_type(RnBoundaryType type) {
    return type != RN_BOUNDARY_WALL && type != RN_BOUNDARY_SLIP && type != RN_BOUNDARY_PERIODIC &&
           type != RN_BOUNDARY_DISCHARGE;
}

static void apply_boundary(const Catchment *catchment, const RnBoundary *boundary,
                           RnDrainageNode *node, Interval *interval) {
    if (boundary->type == RN_BOUNDARY_DISCHARGE)
        add_inflow(node, interval, &boundary->value);
    node->is_outlet |= is_outlet_type(boundary->type);
    if (boundary->type == RN_BOUNDARY_LEVEL)
        interval->max_level =
            fmax(interval->max_level,
                 rn_to_stored_elevation(
                     catchment->shallow,
                     rn_integrate_table(&boundary->value, interval->start, interval->end) /
                             (interval->end - interval->start) +
                         0.5 * boundary->amplitude));
}

// A discharge enters at the side's lowest node, over the width that is about as low.
static void apply_side(const Catchment *catchment, int side, Interval *interval) {
    const RnShallow *shallow = catchment->shallow;
    const RnBoundary *boundary = &shallow->def.boundary[side];
    const size_t nx = (size_t)shallow->grid.nx;
    RnDrainageNode *lowest = nullptr;
    int low_count = 0;
    for (int line = 0; line < rn_get_side_line_count(shallow, side); line++) {
        const int offset = rn_get_line_offset(shallow, side, line);
        if (offset < 0)
            continue;
        const size_t cell = rn_get_side_cell(shallow, side, offset, line);
        RnDrainageNode *node =
            rn_get_drainage_node(&catchment->drainage, (int)(cell % nx), (int)(cell / nx));
        node->is_outlet |= is_outlet_type(boundary->type);
        low_count = !lowest || node->bed < lowest->bed ? 1 : low_count + (node->bed == lowest->bed);
        lowest = !lowest || node->bed < lowest->bed ? node : lowest;
    }
    if (!lowest)
        return;
    apply_boundary(catchment, boundary, lowest, interval);
    if (boundary->type == RN_BOUNDARY_DISCHARGE)
        interval->inlet_width =
            fmax(interval->inlet_width, low_count * shallow->grid.spacing[side < 2]);
}

static RnRoutedWater route_interval(const Catchment *catchment, Interval *interval) {
    const RnShallowDef *def = &catchment->shallow->def;
    const RnDrainage *drainage = &catchment->drainage;
    RnDrainageNode rain = {};
    add_water(&rain, interval, drainage->node_area * integrate_runoff(catchment, interval->start),
              drainage->node_area * integrate_runoff(catchment, interval->end));
    interval->has_rain = rain.volume > 0;
    for (int node = 0; node < drainage->nx * drainage->ny; node++) {
        drainage->nodes[node].volume =
            rain.volume + drainage->node_area * catchment->initial_depths[node];
        drainage->nodes[node].discharge = rain.discharge;
    }
    for (int k = 0; k < def->sources.count; k++)
        add_inflow(locate_node(catchment, def->sources.items[k].center), interval,
                   &def->sources.items[k].discharge);
    for (int side = 0; side < 4; side++)
        apply_side(catchment, side, interval);
    for (int k = 0; k < def->boundary_lines.count; k++) {
        const RnPoints points = def->boundary_lines.items[k].points;
        const double *first = points.coordinates, *last = first + 2 * (size_t)(points.count - 1);
        apply_boundary(catchment, &def->boundary_lines.items[k].boundary,
                       locate_node(catchment, (double[]){0.5 * (first[0] + last[0]),
                                                         0.5 * (first[1] + last[1])}),
                       interval);
    }
    return rn_route_water(drainage);
}

// x^(1/5) by a fixed-point iteration, which gives the same bits on every platform.
static double compute_fifth_root(double x) {
    double root = 1;
    for (int k = 0; k < 8 && x > 0; k++)
        root = sqrt(sqrt(x / root));
    return x > 0 ? root : 0;
}

// Manning's normal flow, in a channel as wide as a natural one of that discharge: 8 (Q^2 /
// g)^(1/5). It is no faster than a free fall through the relief, plus the critical speed.
static Flow estimate_stream(const Catchment *catchment, double discharge, double inlet_width) {
    const RnShallowDef *def = &catchment->shallow->def;
    if (discharge <= 0)
        return (Flow){};
    const double g = def->gravity, length = fmax(def->size[0], def->size[1]),
                 relief = fmax(catchment->mean_bed - catchment->min_bed, 0),
                 width = fmax(fmin(8 * compute_fifth_root(discharge * discharge / g),
                                   fmin(def->size[0], def->size[1])),
                              fmax(catchment->shallow->min_spacing, inlet_width)),
                 unit_discharge = discharge / width,
                 critical_speed = rn_cube_root(g * unit_discharge);
    const double slope = (relief + critical_speed * critical_speed / g) / length,
                 root = compute_fifth_root(unit_discharge * catchment->manning / sqrt(slope));
    const double depth =
        fmax(root * root * root, unit_discharge / (critical_speed + sqrt(2 * g * relief)));
    return (Flow){depth, unit_discharge / depth};
}

// The flow runs at an unknown angle to the grid.
static double compute_cfl_speed(const RnShallow *shallow, Flow flow) {
    return rn_compute_wave_cfl_speed(shallow, sqrt(shallow->def.gravity * flow.depth)) +
           1.2 * flow.speed;
}

static Flow select_faster_flow(const RnShallow *shallow, Flow a, Flow b) {
    return compute_cfl_speed(shallow, b) > compute_cfl_speed(shallow, a) ? b : a;
}

static Flow estimate_flow(const Catchment *catchment, Interval interval) {
    const RnShallow *shallow = catchment->shallow;
    const RnRoutedWater water = route_interval(catchment, &interval);
    // Water that is released spreads at about its wave speed.
    const double release_depth = catchment->is_level ? 0 : 0.5 * catchment->initial_depth;
    const Flow flows[] = {
        {catchment->initial_depth * (catchment->is_level || interval.start == 0),
         catchment->initial_speed},
        {release_depth, sqrt(shallow->def.gravity * release_depth)},
        {fmax(water.pond_depth, interval.max_level - catchment->min_bed), 0},
        // The step allows for the fall of a film, unless friction holds it.
        {interval.has_rain && catchment->manning == 0 ? 0.5 * catchment->max_bed_step : 0, 0},
        estimate_stream(catchment, water.discharge, interval.inlet_width)};
    Flow fastest = {};
    for (int k = 0; k < RN_COUNT(flows); k++)
        fastest = select_faster_flow(shallow, fastest, flows[k]);
    return fastest;
}

// The step count follows from the mean of the CFL speed over the intervals.
static void describe_run(const Catchment *catchment, RnPlan *plan) {
    const RnShallow *shallow = catchment->shallow;
    const RnShallowDef *def = &shallow->def;
    const double duration = catchment->duration;
    double depth = 0, mean_cfl_speed = 0;
    Flow fastest = {};
    for (int k = 0; k < INTERVAL_COUNT && catchment->drainage.open_count > 0; k++) {
        const Flow flow = estimate_flow(catchment, (Interval){duration * k / INTERVAL_COUNT,
                                                              duration * (k + 1) / INTERVAL_COUNT,
                                                              .max_level = -INFINITY});
        mean_cfl_speed += compute_cfl_speed(shallow, flow) / INTERVAL_COUNT;
        depth = fmax(depth, flow.depth);
        fastest = select_faster_flow(shallow, fastest, flow);
    }
    const double distance = def->courant * shallow->min_spacing,
                 max_cfl_speed = compute_cfl_speed(shallow, fastest),
                 dt = def->step > 0 ? def->step : fmin(distance / mean_cfl_speed, plan->end),
                 shortest_dt =
                     def->step > 0 ? def->step : fmin(distance / max_cfl_speed, plan->end);
    const RnQuantity numbers[] = {
        {"greatest depth", depth},
        {"wave speed", sqrt(def->gravity * depth)},
        {"Froude number",
         fastest.depth > 0 ? fastest.speed / sqrt(def->gravity * fastest.depth) : 0},
        {"Courant number",
         max_cfl_speed > 0 ? max_cfl_speed * shortest_dt / shallow->min_spacing : 0},
        {"time step", dt},
        {"shortest step", shortest_dt},
        {"steps", plan->end > 0 ? ceil(plan->end / dt) : 0},
    };
    for (int k = 0; k < RN_COUNT(numbers) - !isfinite(plan->end); k++)
        plan->numbers[plan->number_count++] = numbers[k];
}

// Without the memory for an estimate, the plan has no numbers.
void rn_describe_shallow(const RnModel *model, RnPlan *plan) {
    RnContext *context = model->device->context;
    Catchment catchment = {.shallow = (const RnShallow *)model,
                           .duration =
                               plan->end > 0 && isfinite(plan->end) ? plan->end : DEFAULT_DURATION};
    const RnDrainage *drainage = &catchment.drainage;
    if (rn_sample_drainage(catchment.shallow, &catchment.drainage))
        catchment.initial_depths =
            rn_allocate(context, (size_t)drainage->nx * (size_t)drainage->ny * sizeof(float));
    if (catchment.initial_depths && drainage->open_count > 0) {
        sample_initial_water(&catchment);
        measure_surface(&catchment);
        measure_relief(&catchment);
    }
    if (catchment.initial_depths)
        describe_run(&catchment, plan);
    rn_release(context, catchment.initial_depths);
    rn_release(context, drainage->nodes);
}
