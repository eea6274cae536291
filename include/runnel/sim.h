// The simulation API that every model shares.
//
// Arrays are f32 in C order, with row 0 at the lowest y and no padding. Units are SI, or any
// consistent set.
#ifndef RUNNEL_SIM_H
#define RUNNEL_SIM_H

#include "runnel/context.h"

typedef struct RnSim RnSim;

typedef struct RnSimInfo {
    const char *model;
    RnBackend backend;  // RN_BACKEND_CPU or RN_BACKEND_GPU
    const char *device; // the instruction set or the adapter
    int threads, lanes; // both 1 on the GPU
    int dimensions;
    int body_count;
    const char *main_picture;
    int cells[3];
    double size[3], origin[3];
    double time;
    int64_t steps;
    uint64_t memory_bytes;
} RnSimInfo;

RN_API RN_NODISCARD RnStatus rn_sim_info(const RnSim *sim, RnSimInfo *info);
RN_API void rn_sim_destroy(RnSim *sim);

// ---- Time ----

typedef struct RnProgress {
    double remaining; // requested time not yet simulated; 0 after RN_OK
    double time;      // of the state
    int steps;        // taken by this call
} RnProgress;

// Advances by `duration`. With a fixed step, the remainder that does not fill a step is added to
// the next call, so the state does not depend on how time is split into calls. Otherwise the last
// step ends exactly at the requested time. On the GPU the call returns once the steps are queued,
// and a later call reports any failure. `progress` may be NULL.
RN_API RN_NODISCARD RnStatus rn_advance(RnSim *sim, double duration, RnProgress *progress);

// Advances to an absolute time; with a fixed step, to the first step at or after it (within a
// hundredth of a step). A time already passed takes no step.
RN_API RN_NODISCARD RnStatus rn_advance_to(RnSim *sim, double time, RnProgress *progress);

enum { RN_DEFAULT_WORK_LIMIT = 4096 };

// Sets the maximum number of steps that one call takes before it returns RN_WORK_LIMIT.
RN_API RN_NODISCARD RnStatus rn_set_work_limit(RnSim *sim, int steps);

// The stability limit of the time step for the current state; infinite if nothing can move. Blocks.
RN_API RN_NODISCARD RnStatus rn_step_limit(RnSim *sim, double *step);

// ---- Interaction ----

typedef struct RnPointer {
    double position[3];
    double velocity[3];
    bool down;
} RnPointer;

// While `down` is set, the pointer applies a force and adds dye in every step.
RN_API RN_NODISCARD RnStatus rn_set_pointer(RnSim *sim, const RnPointer *pointer);

typedef struct RnStroke {
    double from[3], to[3];
    double radius;   // flow: where its Gaussian brush falls to 1/e; shallow: where its brush ends
    double strength; // velocity gained under the brush, per unit of distance travelled
    double dye[3];   // concentration added under the brush, per radius travelled
} RnStroke;

// Applies an impulse along a segment immediately. Subdividing the segment gives the same impulse.
RN_API RN_NODISCARD RnStatus rn_stroke(RnSim *sim, const RnStroke *stroke);

// ---- Fields ----

typedef struct RnFieldInfo {
    const char *name;
    const char *unit;
    int rank;
    int shape[4];
    size_t count; // the product of the shape
    int channels; // values per sample; 0 for a point list, which cannot be sampled
    bool writable;
    bool primary;  // a run saves it at the end
    bool picture;  // rn_render can draw it
    bool probed;   // a run's probes report it
    bool integers; // rn_read_integers gives it exactly
    bool doubles;  // points so far from (0, 0, 0) that only rn_read_doubles resolves them
} RnFieldInfo;

// The model's fields in order; RN_INVALID past the last. A liquid's lists have one row for each
// current particle. On a GPU, counting them blocks if particles can leave the domain.
RN_API RN_NODISCARD RnStatus rn_field_at(const RnSim *sim, int index, RnFieldInfo *info);
RN_API RN_NODISCARD RnStatus rn_find_field(const RnSim *sim, const char *name, RnFieldInfo *info);

// Replaces a writable field. All `count` values are checked before any is written.
RN_API RN_NODISCARD RnStatus rn_write_field(RnSim *sim, const char *name, const float *values,
                                            size_t count);

typedef struct RnFieldView {
    const float *values;
    int strides[4]; // in floats, for each axis of the field's shape
} RnFieldView;

// A zero-copy view of the field, valid until the state changes. `values` is NULL if the field must
// be read instead: on a GPU, or if it is 3D, derived, or stored relative to an offset. Shallow
// water's `depth` and `level` have views.
RN_API RN_NODISCARD RnStatus rn_view_field(RnSim *sim, const char *name, RnFieldView *view);

// ---- Reading ----

typedef struct RnSamples {
    const char *const *fields;
    int field_count;
    const double *points; // [point_count, dimensions]
    size_t point_count;
    float *values; // [point_count, the fields' channels in order]
    // [point_count]: RN_OK, or RN_OUTSIDE or RN_SOLID with the point's values unchanged. If NULL, a
    // point outside the domain is an error and a point in a solid gives NaN.
    RnStatus *statuses;
} RnSamples;

typedef struct RnQuantity {
    const char *name;
    double value;
} RnQuantity;

enum { RN_MAX_QUANTITIES = 48, RN_MAX_PICTURE_SIDE = 16384 };

typedef struct RnDiagnostics {
    int64_t steps; // at the time of the request
    double time;
    int count;
    RnQuantity quantities[RN_MAX_QUANTITIES];
} RnDiagnostics;

// The named quantity, or NaN if the model has none.
RN_API double rn_diagnostic(const RnDiagnostics *diagnostics, const char *name);

typedef struct RnPicture {
    const char *field;
    int width, height;
    uint8_t *pixels; // [height, width, 4], sRGB and opaque alpha, top row first
    double range;    // the magnitude at the colour map's end; 0: fitted to the field
    double exposure; // for dye, water and liquid, in stops
    bool colour_bar; // under a scalar field, in the lowest rn_colour_bar_rows(width) rows
} RnPicture;

RN_API int rn_colour_bar_rows(int width);

// Validates every member but `pixels`, so that the caller can do so before it allocates them.
RN_API RN_NODISCARD RnStatus rn_check_picture(RnSim *sim, const RnPicture *picture);

#ifdef __wasm__
// Renders into a GPU buffer of the browser back end, without a colour bar or a readback. Rows are
// padded to a multiple of 16 pixels. With `linear`, each is three rows of floats: red, green, blue.
RN_API RN_NODISCARD RnStatus rn_render_to_buffer(RnSim *sim, const RnPicture *picture, void *buffer,
                                                 bool linear);
#endif

// The fluid's force (N) on one body and torque (N m) about its centre; in a flow, per metre of
// depth.
typedef struct RnLoad {
    double force[3], torque[3];
    double level; // m: of the water around a hull
    double heat;  // W: from a heated solid to the fluid
} RnLoad;

// Blocking reads. On failure the output is unchanged.
RN_API RN_NODISCARD RnStatus rn_read_field(RnSim *sim, const char *name, float *values,
                                           size_t count);
RN_API RN_NODISCARD RnStatus rn_read_integers(RnSim *sim, const char *name, uint32_t *values,
                                              size_t count);
RN_API RN_NODISCARD RnStatus rn_read_doubles(RnSim *sim, const char *name, double *values,
                                             size_t count); // point lists
RN_API RN_NODISCARD RnStatus rn_sample(RnSim *sim, const RnSamples *samples);
RN_API RN_NODISCARD RnStatus rn_diagnostics(RnSim *sim, RnDiagnostics *diagnostics);
RN_API RN_NODISCARD RnStatus rn_loads(RnSim *sim, RnLoad *loads, int body_count);
RN_API RN_NODISCARD RnStatus rn_render(RnSim *sim, const RnPicture *picture);
RN_API RN_NODISCARD RnStatus rn_state_hash(RnSim *sim, uint64_t *hash);
RN_API RN_NODISCARD RnStatus rn_snapshot(RnSim *sim, void *bytes, size_t size);

// Non-blocking reads of the state at the time of the call. The output must stay valid until rn_poll
// or rn_wait returns RN_OK, and is then complete. Stepping may continue meanwhile.
RN_API RN_NODISCARD RnStatus rn_request_field(RnSim *sim, const char *name, float *values,
                                              size_t count);
RN_API RN_NODISCARD RnStatus rn_request_samples(RnSim *sim, const RnSamples *samples);
RN_API RN_NODISCARD RnStatus rn_request_diagnostics(RnSim *sim, RnDiagnostics *diagnostics);
RN_API RN_NODISCARD RnStatus rn_request_loads(RnSim *sim, RnLoad *loads, int body_count);
RN_API RN_NODISCARD RnStatus rn_request_picture(RnSim *sim, const RnPicture *picture);
RN_API RN_NODISCARD RnStatus rn_request_state_hash(RnSim *sim, uint64_t *hash);
RN_API RN_NODISCARD RnStatus rn_request_snapshot(RnSim *sim, void *bytes, size_t size);

// RN_DIVERGED or RN_DEVICE_LOST if such a failure is already known. It neither polls nor waits.
RN_API RN_NODISCARD RnStatus rn_get_status(RnSim *sim);

// RN_PENDING while a request is outstanding.
RN_API RN_NODISCARD RnStatus rn_poll(RnSim *sim);

// Waits for every queued step and request.
RN_API RN_NODISCARD RnStatus rn_wait(RnSim *sim);

// ---- Profiling ----

enum { RN_MAX_PHASES = 16 };

// Wall-clock totals since profiling was last enabled.
typedef struct RnStepProfile {
    int64_t steps;
    double seconds; // the sum of the phases
    int phase_count;
    RnQuantity phases[RN_MAX_PHASES]; // names and seconds, in the order of their first occurrence
} RnStepProfile;

// Enabling resets the totals. On a GPU each call that steps then waits for its kernels, which is
// not possible with `never_wait`. So does each phase, on an adapter without timestamp queries and
// in a browser. The state is not affected.
RN_API RN_NODISCARD RnStatus rn_set_profiling(RnSim *sim, bool enabled);
RN_API RN_NODISCARD RnStatus rn_get_profile(const RnSim *sim, RnStepProfile *profile);

// Times a plain copy on the simulation's device, and gives the bytes read plus written per second:
// the limit for a memory-bound kernel. It waits, and allocates up to 520 MiB meanwhile.
RN_API RN_NODISCARD RnStatus rn_measure_copy_bandwidth(RnSim *sim, double *bytes_per_second);

// The same for a seven-point stencil on a cube, counting one read and one write for each cell. It
// allocates up to 1.2 GiB.
RN_API RN_NODISCARD RnStatus rn_measure_stencil_bandwidth(RnSim *sim, double *bytes_per_second);

// ---- Snapshots ----

// A snapshot has the format of a checkpoint file. Its size changes with the number of solids, and
// with an adaptive liquid's storage.
RN_API RN_NODISCARD RnStatus rn_snapshot_size(const RnSim *sim, size_t *size);

// Restores a snapshot of the same model, domain and seed, from any back end.
RN_API RN_NODISCARD RnStatus rn_restore(RnSim *sim, const void *bytes, size_t size);

#endif
