// The sweep: every feature, on grid sizes that no kernel was tuned for.
#pragma once

#include "benchmark.h"

enum { SAMPLE_POINT_COUNT = 10000 };

// A running simulation, and the inputs and outputs of an operation on it.
typedef struct OperationState {
    const Operation *operation;
    RnContext *context;
    RnScene *scene;
    RnSim *sim;
    RnSimInfo info;
    const char *operand; // the field or file
    char path[PATH_MAX]; // of that file
    const int *pixels;   // the width and height of a picture
    void *buffer;        // allocated by `prepare`
    size_t count;        // of the values or bytes in `buffer`
    double item_count;   // processed by one call: the cell count, unless `prepare` changes it
    double bytes;        // the minimum memory traffic of one call, or 0 if unknown
} OperationState;

struct Operation {
    const char *name, *item;
    RnStatus (*call)(OperationState *state); // nullptr for a step
    RnStatus (*prepare)(OperationState *state);
};

typedef struct Feature {
    const char *name;    // OPERATION/VARIANT, or MODEL/VARIANT for a step
    const char *keys;    // YAML, in which *cells is the grid and %d is one point per cell
    const char *operand; // for a step, the point list whose length is the item count
} Feature;

extern const Feature FEATURES[]; // ends with one that has no name

// operations.c. Returns the operation whose name is the prefix of `name`, or else the step.
const Operation *find_operation(const char *name);

// Prepares the operation on the run's simulation, and times it. Initializes `state`.
RnStatus time_operation(const Run *run, const Operation *operation, OperationState *state,
                        Timing *timing);

// sweep.c. Like get_benchmark.
bool get_sweep_benchmark(int index, Benchmark *benchmark, char name[MAX_NAME_LENGTH]);

// Loads `keys` with a domain of `cells`, and writes the text to yaml[MAX_SCENE_LENGTH]. The
// caller destroys *scene, also after a failure.
RnStatus load_on_grid(RnContext *context, const char *keys, const int cells[3], RnScene **scene,
                      char *yaml);
