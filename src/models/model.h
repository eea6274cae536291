// The interface between a model and the simulation layer. A model queues kernels; it does not
// depend on the back end.
#pragma once

#include "bodies/body_set.h"
#include "core/archive.h"
#include "core/keys.h"
#include "device/storage.h"
#include "grid/block_table.h"
#include "grid/domain.h"
#include "grid/fields_kernels.h"
#include "grid/reduction.h"
#include "render/picture.h"
#include "runnel/boundaries.h"

typedef struct RnModel RnModel;

// A model's table of fields drives reading, writing, sampling, pictures, snapshots and the hash.
typedef struct RnModelField RnModelField;
struct RnModelField {
    const char *name, *unit;
    const Field *source;
    int first_channel, channels;
    double offset[2];           // sample location within the cell, in cells
    int periodic_face[2];       // 1 if public arrays repeat the first column or row at the end
    float min_value, max_value; // the range that may be written
    RnRenderStyle style;
    int extra_face[2]; // 1 if the last face is stored separately
    int variant;       // selects the field in `derive`

    int max_rows; // if the row count varies; deserializing the host state resizes the storage

    int point_count;     // for a point list, whose first channels are coordinates in cells
    const double *datum; // if set, stored values are relative to it

    // For a field of a 3D grid: its table, and the shape of its values. A snapshot has
    // the packed values of state, and deserializing the host state sets their mask.
    const RnBlockTable *blocks;
    int shape[3];
    const uint32_t *restored_mask;

    // For a list of variable length, `derive` writes a four-word record for each item, in any
    // order: three values, then the item's ID. With no channels, the list holds the IDs. The host
    // generates any items beyond the device's, in order and with higher IDs.
    const Array *records;
    int (*count_records)(RnModel *model);
    int (*count_device_records)(RnModel *model);
    RnStatus (*generate_host_records)(RnModel *model, const RnModelField *field, int count,
                                      int32_t *records);
    int64_t (*count_issued_ids)(const RnModel *model);

    int units_per_cell; // if the values are fixed-point coordinates relative to the origin
    bool is_integer;    // integer state, in rows without padding

    bool has_periodic_copy; // a stored last face must equal the first
    bool is_primary;
    bool is_probed;   // although it is not primary
    bool is_hidden;   // state that appears only in snapshots
    bool is_optional; // state that is zero if a snapshot lacks it, and not hashed
    bool is_picture_only;
    bool is_viewable;         // has a view although it is derived, or relative to a datum
    bool is_sampled_directly; // by the model, without deriving it
    void (*derive)(RnModel *model, const RnModelField *field); // fills `source`; null for state
    // Receives validated values instead of a plain upload, and makes a derived field writable.
    RnStatus (*write)(RnModel *model, const RnModelField *field, const float *values);
};

// What one step costs, in seconds, fitted to the built-in scenes on a Xeon and its H100.
typedef struct RnStepCost {
    double cpu;             // on one thread with 16 lanes
    double synchronization; // of 16 threads
    double gpu;             // without the launch overhead
    double launch_overhead; // on a GPU
    double gpu_start;       // once: with a warm shader cache, plus an allowance for a cold one
} RnStepCost;

// Converts a model's host state to and from its sections of a checkpoint.
typedef struct RnHostStateCodec {
    void (*serialize)(const RnModel *model, RnArchiveWriter *writer);
    // Validates the sections, and then applies all of them or, on failure, nothing. It also resizes
    // the storage for the checkpoint's fields. `time` is the checkpoint's.
    RnStatus (*deserialize)(RnModel *model, RnArchiveReader *reader, double time);
    // Rewrites the host state of a format 1 checkpoint. Returns false if `size` does not match it.
    bool (*migrate_format1)(const RnModel *model, const char *bytes, size_t size,
                            RnArchiveWriter *writer);
} RnHostStateCodec;

typedef struct RnWordRange {
    Array array;
    size_t first, count;
} RnWordRange;

// A model's gauges are sums of meters on the device, which the host adds up after a readback.
typedef struct RnGaugeReader {
    // The words that `add_diagnostics` needs, or else those that `compute_readings` needs.
    RnWordRange (*locate_meters)(const RnModel *model, bool is_for_diagnostics);
    void (*compute_readings)(const RnModel *model, const float *words, RnGaugeReading *readings);
    // Follows `compute_diagnostics`.
    void (*add_diagnostics)(const RnModel *model, const float *words, RnDiagnostics *diagnostics);
} RnGaugeReader;

enum { RN_MAX_CYCLE_LENGTH = 8 };

typedef struct RnModelType {
    const char *name;
    const RnKeys *keys;
    const RnHostStateCodec *host_state_codec;
    const RnGaugeReader *gauges; // or null
    size_t def_size, size;
    int dimensions;
    bool has_mesh; // rn_liquid_mesh accepts it

    // Validates what the key table cannot, fills the RnModel, and reserves the storage.
    RnStatus (*plan)(RnModel *model, const void *def);
    void (*describe)(const RnModel *model, RnPlan *plan); // adds the dimensionless numbers
    RnStatus (*initialize)(RnModel *model);               // sets the initial conditions
    void (*step)(RnModel *model, double dt);
    RnStepCost (*estimate_cost)(const RnModel *model, double cell_count);

    // Reduces the maximum signal speed into slot 0 of the reduction. It is used one step later.
    void (*reduce_cfl_speed)(RnModel *model);
    double (*compute_stable_step)(const RnModel *model, double cfl_speed);

    void (*reduce_diagnostics)(RnModel *model); // fills the reduction's results
    void (*compute_diagnostics)(const RnModel *model, const void *host_state, const float *totals,
                                RnDiagnostics *diagnostics);

    RnStatus (*apply_stroke)(RnModel *model, const RnStroke *stroke);

    // Optional callbacks.
    // Precedes each cycle, whose duration is `dt`. An error cancels the cycle.
    RnStatus (*prepare_step)(RnModel *model, double dt);
    // A cycle is a run of equal adaptive steps between which the state may be inconsistent, as with
    // local time steps. Returns the longest one that may start now: a power of two, at most
    // RN_MAX_CYCLE_LENGTH.
    int (*choose_cycle_length)(const RnModel *model, double cfl_speed);
    void (*on_field_written)(RnModel *model);
    // Does the work that edits have deferred, if any, before the state is used.
    void (*finish_edits)(RnModel *model);

    // The start of the state hash: a hash of the host state that the fields do not determine.
    uint64_t (*hash_host_state)(const RnModel *model);
    void (*on_restored)(RnModel *model);
    void (*release)(RnModel *model);
    // Replaces deriving and interpolating the field. A point in a solid gives NaN.
    void (*sample)(RnModel *model, const RnModelField *field, const SampleField *sampler,
                   RnExtent extent);
    void (*compute_loads)(RnModel *model); // fills `loads`
    RnBodyGetter *get_body;                // its `user` is the model
    // Gives a body the pose and the velocities of `body`, or changes nothing. A body that is not
    // dynamic then keeps those velocities.
    RnStatus (*set_body)(RnModel *model, int index, const RnBody *body);
    // For RN_STYLE_CAMERA: queues the work that all bands share, and draws as rn_draw_band does.
    RnStatus (*prepare_drawing)(RnModel *model);
    void (*draw)(RnModel *model, const RnPicture *picture, Array pixels, int pitch, int first_row,
                 int rows);
} RnModelType;

// The words of one body's record in RnModel.loads.
enum {
    RN_LOAD_FORCE_X,
    RN_LOAD_FORCE_Y,
    RN_LOAD_FORCE_Z,
    RN_LOAD_TORQUE_Z,
    RN_LOAD_LEVEL,
    RN_LOAD_HEAT,
    RN_LOAD_TORQUE_X,
    RN_LOAD_TORQUE_Y,
    RN_LOAD_WORDS
};

enum { RN_MAX_FIELDS = 44 };

typedef struct RnProfiler {
    RnStepProfile totals;
    // The boundaries between the phases that `totals` does not include yet.
    int boundary_count;
    RnQuantity *phases[RN_MAX_TIMESTAMPS]; // that follow them, or null
    int64_t times[RN_MAX_TIMESTAMPS];      // ns
} RnProfiler;

// The first member of each model's own struct.
struct RnModel {
    const RnModelType *type;
    RnDevice *device;
    RnStorage storage;

    RnGridDomain domain;
    uint64_t seed;
    double fixed_step; // 0 for adaptive time steps
    int field_count;
    RnModelField fields[RN_MAX_FIELDS];

    const char *main_picture;
    WaterScene water_view; // for RN_STYLE_WATER, once that field is derived
    RnOverlay overlay;
    Array palette;
    int body_count;
    const char *body_key;    // the scene key of the body list
    RnBodySet bodies;        // the simulation layer releases it, and stores its state in snapshots
    RnModelField body_state; // follows `fields` in a snapshot, if `bodies` is not empty
    bool has_body_storage;   // its arrays depend on its bodies, so a reset cannot reuse them
    RnNames gauge_names;
    Array loads;
    const double *load_level_datum; // if set, RN_LOAD_LEVEL is relative to it

    RnArena *arena; // host memory
    void *host_state;
    // The total, and the prefix that diagnostics read.
    size_t host_state_bytes, diagnostic_state_bytes;

    RnReducer reduction;
    Array error_flag; // sticky: the failed step's tag, and the kind of failure

    // Maintained by the simulation layer.
    double time;
    int64_t step_count;
    RnPointer pointer;
    double nominal_step;           // the fixed step, or the stability limit of the current step
    double cfl_speed;              // from which an adaptive step was chosen
    int cycle_length, cycle_index; // the steps of the current cycle, and those already taken
    RnProfiler *profiler;          // null unless a profiled step is in progress
};

// Ends the current phase, and begins the phase `name` unless that is null.
void rn_switch_phase(RnModel *model, const char *name);

// Attributes the following part of a step to `name`, a string literal, for rn_get_profile.
static inline void rn_begin_phase(RnModel *model, const char *name) {
    if (model->profiler)
        rn_switch_phase(model, name);
}

static inline Field rn_get_field_view(const RnModelField *field) {
    Field view = *field->source;
    view.origin += field->first_channel * view.channel_stride;
    view.channels = field->channels;
    view.nx += field->extra_face[0];
    view.ny += field->extra_face[1];
    return view;
}

static inline double rn_get_datum(const RnModelField *field) {
    return field->datum ? *field->datum : 0;
}

enum { RN_STEP_TAG_PERIOD = 1 << 30 };

// The non-zero value that the current step writes to the error flag if it fails.
static inline int rn_get_step_tag(const RnModel *model) {
    return (int)(model->step_count % RN_STEP_TAG_PERIOD) + 1;
}

// Returns null and sets the error if no field has this name.
const RnModelField *rn_find_model_field(const RnModel *model, const char *name, bool as_picture);

// A list of records is described with one row.
RnFieldInfo rn_describe_field(const RnModelField *field);

[[nodiscard]] RnStatus rn_check_value_count(RnContext *context, const char *key, RnFieldInfo info,
                                            size_t count);

// Validates a caller's array: its count, its range, and the equality of periodic faces.
[[nodiscard]] RnStatus rn_check_field_values(const RnModel *model, const RnModelField *field,
                                             const char *key, const float *values, size_t count);

// Validates a definition's array, if it has one, against the shape and the range of `field`.
[[nodiscard]] RnStatus rn_check_defined_array(const RnModel *model, const RnModelField *field,
                                              const char *key, const RnFieldValue *value);

// Validate and apply the initial value that a definition gives for the field `name`.
[[nodiscard]] RnStatus rn_check_initial_value(const RnModel *model, const char *name,
                                              const char *key, const RnFieldValue *value);
void rn_set_initial_value(RnModel *model, const char *name, const RnFieldValue *value);

static inline bool rn_is_value_set(const RnFieldValue *value) {
    return value->values || !__builtin_isnan(value->constant);
}

static inline double rn_get_cell_value(const RnFieldValue *value, size_t cell) {
    return value->values ? value->values[cell] + value->offset : value->constant;
}

static inline void rn_add_diagnostic(RnDiagnostics *diagnostics, const char *name, double value) {
    diagnostics->quantities[diagnostics->count++] = (RnQuantity){name, value};
}

// Rejects a grid with more than `max_cells` along an axis, and reports the memory it would need.
[[nodiscard]] RnStatus rn_check_grid_size(RnContext *context, const char *key, const int cells[2],
                                          int max_cells, int floats_per_cell);

[[nodiscard]] RnStatus rn_check_periodic_pairs(RnContext *context, const RnBoundary boundary[4]);

// Replaces the items with a copy in the model's arena.
[[nodiscard]] RnStatus rn_copy_list_to_arena(RnModel *model, RnList *list, size_t item_size);
const void *rn_copy_to_arena(RnModel *model, const void *bytes, size_t size); // null on failure

double rn_get_value_max_abs(const RnFieldValue *value);
void rn_get_value_range(const RnFieldValue *value, double fallback, double range[2]);
float rn_find_max_abs(const float *values, size_t count);

// Returns whether one of `count` floats, which need not be aligned, is outside the field's range.
// If so, it stores the first such index.
bool rn_find_invalid_value(const RnModelField *field, const void *values, size_t count,
                           size_t *index);

// Whether the origin makes f32 coordinates round by more than a thousandth of a cell.
static inline bool rn_needs_double_coordinates(const RnModel *model) {
    bool is_far = false;
    for (int axis = 0; axis < model->domain.dimensions; axis++)
        is_far = is_far || __builtin_fabs(model->domain.origin[axis]) >
                               16384 * model->domain.size[axis] / model->domain.global.cells[axis];
    return is_far;
}

// The boundary counts as inside, with a rounding tolerance.
static inline bool rn_is_in_interval(double origin, double size, double coordinate) {
    const double distance = coordinate - origin, tolerance = 1e-9 * size;
    return distance >= -tolerance && distance <= size + tolerance;
}

static inline bool rn_is_in_domain(const RnModel *model, const double *point) {
    bool inside = true;
    for (int axis = 0; axis < model->domain.dimensions; axis++)
        inside &=
            rn_is_in_interval(model->domain.origin[axis], model->domain.size[axis], point[axis]);
    return inside;
}
