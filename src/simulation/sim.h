// The simulation layer: the public API over any model.
#pragma once

#include "device/autotuner.h"
#include "grid/packed_values.h"
#include "models/model.h"

typedef struct RnClock {
    // With a fixed step, time = base_time + (step_count - base_step_count) * step, without drift.
    double base_time;
    int64_t base_step_count;
    double remainder; // requested time that does not yet fill a step
} RnClock;

// A ring buffer of CFL speeds, numbered from 0. A step uses the speed from before the previous
// step, so the GPU always has a step queued while the host waits.
enum { RN_CFL_HISTORY_LENGTH = 4 };

typedef struct RnCflHistory {
    int64_t requested_count, received_count;
    int64_t required_index; // for the next step
    double values[RN_CFL_HISTORY_LENGTH];
} RnCflHistory;

struct RnSim {
    RnContext *context;
    RnModel *model;
    RnClock clock;
    RnCflHistory cfl;
    bool has_pending_edits;
    int work_limit;
    RnAutotuner autotuner;
    bool is_profiling;
    RnProfiler profiler;

    int pending_read_count; // of every kind
    bool is_error_read_pending;
    bool is_error_flag_stale; // kernels that can fail were queued since the last read
    int64_t error_read_step;  // the step count at that read
    int64_t failed_step;      // 0 while the state is finite
    int failure_kind;         // FAILURE_STATE or another

    Array output_staging;                 // RN_STAGING_WORDS for samples and pictures
    Array point_staging;                  // sample coordinates
    Array body_staging;                   // records for update_host_forces
    float *absolute_views[RN_MAX_FIELDS]; // for rn_view_field: stored values plus their datum
};

enum { RN_STAGING_WORDS = 256 * 1024 };

// create.c
[[nodiscard]] RnStatus rn_plan_model(RnDevice *device, const RnModelType *type, const void *def,
                                     RnModel **model);
[[nodiscard]] RnStatus rn_create_sim(RnContext *context, const RnModelType *type, const void *def,
                                     RnSim **sim);
// `step_count` is the expected length of the run.
[[nodiscard]] RnStatus rn_create_sim_for_steps(RnContext *context, const RnModelType *type,
                                               const void *def, double step_count, RnSim **sim);

void rn_release_model(RnModel *model);
[[nodiscard]] RnStatus rn_reset_sim(RnSim *sim, const void *def);

// backend.c. Seconds per step, with start-up amortized, for a model planned on the CPU.
typedef struct RnCostEstimate {
    double cpu, gpu;
} RnCostEstimate;
RnCostEstimate rn_estimate_step_cost(const RnModel *model, double step_count);
double rn_get_plan_number(const RnPlan *plan, const char *name); // NaN if it has none
double rn_estimate_step_count(const RnPlan *plan);               // infinite if that is not known

// requests.c
void rn_clear_failure(RnSim *sim);
void rn_request_error_flag(RnSim *sim);
[[nodiscard]] RnStatus rn_allocate_staging(RnSim *sim, Array *array,
                                           int words); // allocates on first use

// Queues a readback, which counts as pending until `callback` decrements pending_read_count.
void rn_request_words(RnSim *sim, Array array, size_t first, size_t words, RnReadCallback *callback,
                      void *user);

// The element type of a caller's array.
typedef enum RnValueType { RN_VALUE_FLOAT, RN_VALUE_DOUBLE, RN_VALUE_INTEGER } RnValueType;

// One readback of a request. Chunks complete in order, and no callback runs after a failure.
typedef struct RnReadbackChunk RnReadbackChunk;
struct RnReadbackChunk {
    // Set by the prototype.
    void (*on_complete)(const RnReadbackChunk *chunk, const float *words);
    void *out; // the caller's memory
    RnValueType out_type;
    const RnModelField *field;
    size_t first; // `on_complete` defines the meaning of these three
    int count, column;
    double datum;            // the field's, at the time of the request
    RnSparseReadback sparse; // likewise
    int32_t shape[3];        // likewise, of a state field

    // Set by rn_begin_request.
    RnSim *sim;
    int64_t step_count; // at the time of the request, like `time`
    double time;
    void *request;    // zeroed memory that the request's chunks share
    void *allocation; // set on the last chunk, which releases it
};

// Allocates copies of `prototype` that share `request_bytes`. Each must then be passed to
// rn_read_chunk.
[[nodiscard]] RnStatus rn_begin_request(RnSim *sim, RnReadbackChunk prototype, size_t chunk_count,
                                        size_t request_bytes, RnReadbackChunk **first);
void rn_read_chunk(RnReadbackChunk *chunk, Array array, size_t first, size_t words);
void rn_read_field_chunk(RnReadbackChunk *chunk, const RnModelField *field);

// Stores element `index` of the chunk's `out`.
void rn_store_value(const RnReadbackChunk *chunk, size_t index, double value);

// The blocking form of a request.
static inline RnStatus rn_wait_if_ok(RnSim *sim, RnStatus status) {
    return status == RN_OK ? rn_wait(sim) : status;
}

// fields.c: the size of `values` is not checked.
[[nodiscard]] RnStatus rn_request_model_field(RnSim *sim, const RnModelField *field, void *values,
                                              RnValueType type);

// pictures.c
// Queues the work that all bands of a valid picture share. The drawing excludes the colour bar, and
// its pixels are the output staging buffer.
RnDrawing rn_begin_drawing(RnSim *sim, const RnPicture *picture);

// records.c
[[nodiscard]] RnStatus rn_request_records(RnSim *sim, const RnModelField *field, int count,
                                          void *values, RnValueType type);

// sample.c: if `doubles` is set, it receives the values instead of `samples->values`.
RN_PRIVATE_API RN_NODISCARD RnStatus rn_request_points(RnSim *sim, const RnSamples *samples,
                                                       double *doubles);

// advance.c: call after anything other than a step changes the velocity or its forcing.
// Returns rn_get_status.
RnStatus rn_invalidate_state(RnSim *sim);
// For an edit of which a caller may make thousands in a row. rn_finish_edits then invalidates the
// state once; it precedes every step, and everything else that uses the state.
RnStatus rn_defer_invalidation(RnSim *sim);
void rn_finish_edits(RnSim *sim);
void rn_restore_cfl_speed(RnSim *sim, double speed); // no readback may be pending

// ---- Argument checks of public functions. They return from the caller on failure. ----

// arguments.c. A null `sim` gives RN_INVALID without a message, as it has no context.
RN_PRIVATE_API RN_NODISCARD RnStatus rn_reject_null(const RnSim *sim, const char *function,
                                                    const char *parameter);
RN_PRIVATE_API RN_NODISCARD RnStatus rn_check_model_type(const RnSim *sim, const char *function,
                                                         const RnModelType *type);
[[nodiscard]] RnStatus rn_check_body_index(const RnSim *sim, const char *function,
                                           const char *parameter, int index);
[[nodiscard]] RnStatus rn_check_body_count(const RnSim *sim, const char *function, int body_count);

#define RN_REJECT(sim, format, ...)                                                                \
    RN_FAIL((sim)->context, RN_INVALID, "%s: " format, __func__, __VA_ARGS__)
#define RN_REQUIRE_SIM(sim) RN_TRY((sim) ? RN_OK : RN_INVALID)
#define RN_REQUIRE(sim, pointer)                                                                   \
    do {                                                                                           \
        if (!(sim) || !(pointer))                                                                  \
            return rn_reject_null(sim, __func__, #pointer);                                        \
    } while (0)
#define RN_REQUIRE_MODEL(sim, type)                                                                \
    RN_TRY((sim) ? rn_check_model_type(sim, __func__, &(type)) : RN_INVALID)
#define RN_REQUIRE_BODY(sim, index) RN_TRY(rn_check_body_index(sim, __func__, #index, index))
