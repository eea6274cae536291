// Times each feature on each grid, and compares it with the device's copy bandwidth.
#include "sweep.h"

#include <math.h>
#include <string.h>

static constexpr int WARM_UP_STEP_COUNT = 8;
static constexpr int PICTURE_WIDTH = 1001;
static constexpr int PICTURE_HEIGHT = 701;

// "round" has ten times the cells of "usual", and "huge" ten times as many again. The others have
// prime sides, and "large" is the neighbour of "round".
static const struct {
    const char *name;
    int cells_2d[3], cells_3d[3];
} GRIDS[] = {
    {"tiny", {11, 7, 1}, {7, 5, 5}},        {"usual", {256, 256, 1}, {32, 32, 32}},
    {"prime", {251, 263, 1}, {31, 37, 29}}, {"long", {2111, 31, 1}, {199, 13, 13}},
    {"tall", {31, 2111, 1}, {13, 13, 199}}, {"round", {800, 810, 1}, {64, 64, 80}},
    {"large", {809, 811, 1}, {67, 67, 73}}, {"huge", {2560, 2560, 1}, {144, 144, 160}},
};
static constexpr int GRID_COUNT = COUNT(GRIDS);

RnStatus load_on_grid(RnContext *context, const char *keys, const int cells[3], RnScene **scene,
                      char *yaml) {
    const bool is_3d = cells[2] > 1;
    const double shortest_side = fmin(fmin(cells[0], cells[1]), cells[is_3d ? 2 : 0]);
    const int length =
        is_3d ? sprintf(yaml, "domain: {cells: [%d, %d, %d], size: [%.9g, %.9g, %.9g]}\n", cells[0],
                        cells[1], cells[2], cells[0] / shortest_side, cells[1] / shortest_side,
                        cells[2] / shortest_side)
              : sprintf(yaml, "domain: {cells: &cells [%d, %d], size: [%.9g, %.9g]}\n", cells[0],
                        cells[1], cells[0] / shortest_side, cells[1] / shortest_side);
    snprintf(yaml + length, (size_t)(MAX_SCENE_LENGTH - length), keys,
             (int)fmin(cells[0] * cells[1], RN_MAX_TRACERS));
    TRY(rn_scene_load(context, nullptr, scene));
    return rn_scene_set_yaml(context, *scene, "", yaml, "the benchmark");
}

// The step count is fixed, so that every device and front end times the same interval of the run.
static Timing choose_timing(const Benchmark *benchmark) {
    if (benchmark->operation->call)
        return (Timing){.seconds = 0.01};
    const int *cells = benchmark->cells;
    const double work = (double)cells[0] * cells[1] * cells[2] * (cells[2] > 1 ? 10 : 1);
    return (Timing){.repeat_count = (int)ceil(2e6 / (work + 1e4))};
}

static RnStatus start_feature(Run *run) {
    TRY(load_on_grid(run->context, run->benchmark->scene, run->benchmark->cells, &run->scene,
                     run->yaml));
    TRY(rn_scene_start(run->scene, nullptr, &run->sim));
    return run_steps(run->sim, WARM_UP_STEP_COUNT);
}

static RnStatus time_feature(Run *run) {
    static double bandwidths[RN_BACKEND_AUTO]; // each back end is measured once
    OperationState state;
    Timing timing = choose_timing(run->benchmark);
    TRY(time_operation(run, run->benchmark->operation, &state, &timing));
    double *bandwidth = &bandwidths[state.info.backend];
    if (*bandwidth == 0)
        TRY(rn_measure_copy_bandwidth(run->sim, bandwidth));
    const int *cells = run->benchmark->cells;
    run->value = 1e6 * timing.milliseconds / state.item_count;
    run->item_count = state.item_count;
    run->repeat_count = timing.repeat_count;
    run->bandwidth = *bandwidth;
    run->bandwidth_fraction = 1e3 * state.bytes / timing.milliseconds / *bandwidth;
    run->cell_bytes = (double)state.info.memory_bytes / cells[0] / cells[1] / cells[2];
    return RN_OK;
}

bool get_sweep_benchmark(int index, Benchmark *benchmark, char name[MAX_NAME_LENGTH]) {
    const Feature *feature = &FEATURES[index / GRID_COUNT];
    if (!feature->name)
        return false;
    const bool is_3d = strstr(feature->keys, "model: liquid");
    const int *cells =
        is_3d ? GRIDS[index % GRID_COUNT].cells_3d : GRIDS[index % GRID_COUNT].cells_2d;
    snprintf(name, MAX_NAME_LENGTH, "%s:%s", feature->name, GRIDS[index % GRID_COUNT].name);
    *benchmark = (Benchmark){name,
                             "ns",
                             start_feature,
                             time_feature,
                             feature->keys,
                             {cells[0], cells[1], cells[2]},
                             .operation = find_operation(feature->name),
                             .operand = feature->operand,
                             .pixels = {PICTURE_WIDTH, PICTURE_HEIGHT},
                             .threads = 1,
                             .is_large = cells[0] * cells[1] * cells[2] > 100000};
    return true;
}
