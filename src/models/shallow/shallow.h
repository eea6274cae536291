// Internal state and functions of the shallow-water model.
#pragma once

#include <math.h>

#include "geometry/shapes.h"
#include "grid/fields.h"
#include "models/model.h"
#include "models/shallow/debris.h"
#include "models/shallow/ellipse_kernels.h"
#include "models/shallow/face_lists.h"
#include "models/shallow/gauges.h"
#include "models/shallow/hulls/hulls.h"
#include "models/shallow/hydrology.h"
#include "models/shallow/listed_boundaries.h"
#include "models/shallow/structures.h"
#include "models/shallow/subgrid.h"
#include "runnel/shallow.h"

extern const RnModelType rn_shallow_type;
extern const RnHostStateCodec rn_shallow_codec;
extern const RnKeys rn_shallow_keys, rn_hull_keys;

// The host's terms of the volume balance, in m3.
typedef struct RnVolumeBalance {
    double initial_volume, rain_volume;
    double datum; // m: zero level of the potential energy
} RnVolumeBalance;

// What decides the length of the next cycle.
typedef struct RnSpeedHistory {
    double cfl_speed; // that sized the last cycle
    int64_t cycle_length, steady_step_count;
} RnSpeedHistory;

// Host state, which checkpoints store.
typedef struct RnShallowHostState {
    RnVolumeBalance balance;
    // m: every stored elevation, on the device and here, is relative to this, except a hull's keel.
    double elevation_datum;
    // m: accumulated depths, modulo a period.
    double accumulated_rain, accumulated_sources[RN_MAX_SOURCES];
    // Of the frames of a rain series that have been read: their maximum in mm/h, and their end in
    // s.
    double max_series_intensity, series_horizon;
    double level_quantum;       // m: levels are multiples of this, unless it is 0
    double min_boundary_bed[4]; // m, along each side
    double shore_level, terrain_height, optical_depth; // m: scales for rendering
    int64_t fluid_cell_count;
    int64_t has_varying_bed;     // nonzero if the bed is, or ever was, not flat
    int64_t has_level_map;       // nonzero once the bed has changed during the run
    int64_t recorded_step_count; // at the last edit, up to which the flood maps are complete
    RnSpeedHistory speed_history;
    double stroke_speeds[2]; // m/s that strokes may have added after, and before, the last step
    uint8_t solid[];         // one bit for each cell
} RnShallowHostState;

static constexpr double RN_RAIN_UNITS_PER_M_S = 3.6e6; // 1 m/s of rain, in mm/h

enum { RN_SHALLOW_GHOST_ROWS = 5 }; // the flux pass reads two rows beyond its margin

// Tables derived from the solid mask and the definition's shapes. The words are uploaded to
// `flags`.
typedef struct RnShallowGeometry {
    uint8_t *nodata; // one bit for each cell, or nullptr
    Span data[2];    // bounding box of the cells with data
    int32_t *pin_words, *line_words, *barrier_words;
    float *line_scratch; // one value for each line of a side
    int line_origin, line_pitch;
    size_t barrier_word_count;
    Barriers barriers;
    bool has_barriers, has_nodata_border[2];
} RnShallowGeometry;

// The first channels of the other views of `intermediate`, all of which a step overwrites.
typedef enum RnScratchChannel {
    RN_SCRATCH_TRACERS = 0, // up to three, from the tracers' advection until they are copied back
    RN_SCRATCH_DERIVED = 0, // one, or three for the water picture, until the next field is derived
    RN_SCRATCH_DEPTH = 3,   // these two outlast other derived fields, for rn_view_field
    RN_SCRATCH_LEVEL = 4
} RnScratchChannel;

// The maxima over time of the inflow tables, which limit the time step.
typedef struct RnInflowBounds {
    double rain_rate, source_rate; // m/s at which rain, and the strongest source, raise the depth
    double boundary_values[4];     // a level with its swell, or a discharge
} RnInflowBounds;

typedef struct RnShallow {
    RnModel model;
    RnShallowDef def; // only its tables, sources and solids are valid after `initialize`
    RnGrid grid;
    double min_spacing; // m

    Field water, ground, flood_maps, tracers, boundary_state;
    Field intermediate;    // the results of a step's first pass; see RnScratchChannel
    bool has_pressure;     // `ground` has the channels HEAD and APPLIED_PRESSURE
    int roughness_channel; // of `ground`, with the square of Manning's n; 0 if n is uniform
    Field cfl_speeds, banks;
    Array flags;
    Blocks blocks;
    RnShallowGeometry geometry;
    RnFaceLists face_lists;
    RnListedBoundaries listed_boundaries;
    RnGauges gauges;
    RnStructures structures;
    RnSubgrid subgrid;
    RnRunoff runoff;
    RnGriddedRain gridded_rain;
    RnInfiltration infiltration;
    RnLevelMap level_map;
    Field edited_depth; // two words: the compensated sum of what writes of the depth have added
    RnInflowBounds inflow_bounds;

    RnHullList hulls;
    RnDebris debris;
    bool activates_all_blocks; // in the next cycle
} RnShallow;

static inline RnShallowHostState *rn_get_shallow_host_state(const RnShallow *shallow) {
    return shallow->model.host_state;
}

static inline double rn_get_elevation_datum(const RnShallow *shallow) {
    return rn_get_shallow_host_state(shallow)->elevation_datum;
}

static inline double rn_to_stored_elevation(const RnShallow *shallow, double elevation) {
    return elevation - rn_get_elevation_datum(shallow);
}

static inline size_t rn_get_cell_count(const RnShallow *shallow) {
    return (size_t)shallow->grid.nx * (size_t)shallow->grid.ny;
}

static inline int rn_get_axis_cell_count(const RnShallow *shallow, int axis) {
    return axis ? shallow->grid.ny : shallow->grid.nx;
}

// The number of rows or columns that meet a side.
static inline int rn_get_side_line_count(const RnShallow *shallow, int side) {
    return rn_get_axis_cell_count(shallow, side < 2);
}

static inline size_t rn_get_cell_index(const RnShallow *shallow, int i, int j) {
    return (size_t)j * (size_t)shallow->grid.nx + (size_t)i;
}

static inline double rn_get_cell_coordinate(const RnShallow *shallow, const double point[2],
                                            int axis) {
    return (point[axis] - shallow->grid.origin[axis]) / shallow->grid.spacing[axis];
}

static inline int rn_clamp_cell_index(double cells, int count) {
    return (int)fmin(fmax(cells, 0), count);
}

static inline double rn_get_cell_area(const RnShallow *shallow) {
    return shallow->grid.spacing[0] * shallow->grid.spacing[1];
}

// The size of each of the blocks' arrays.
static inline int rn_count_block_words(const RnShallow *shallow) {
    return shallow->blocks.pitch * (shallow->blocks.count_y + 2 * BLOCK_RING);
}

static inline size_t rn_get_mask_bytes(const RnShallow *shallow) {
    return (rn_get_cell_count(shallow) + 7) / 8;
}

static inline bool rn_get_bit(const uint8_t *bits, size_t index) {
    return bits[index / 8] >> index % 8 & 1;
}

static inline void rn_set_bit(uint8_t *bits, size_t index) {
    bits[index / 8] |= (uint8_t)(1 << index % 8);
}

static inline bool rn_is_solid(const RnShallow *shallow, size_t cell) {
    return rn_get_bit(rn_get_shallow_host_state(shallow)->solid, cell);
}

static inline bool rn_is_nodata(const RnShallow *shallow, size_t cell) {
    return shallow->geometry.nodata && rn_get_bit(shallow->geometry.nodata, cell);
}

static inline bool rn_has_data(const RnShallow *shallow, int i, int j) {
    return i >= 0 && j >= 0 && i < shallow->grid.nx && j < shallow->grid.ny &&
           !rn_is_nodata(shallow, rn_get_cell_index(shallow, i, j));
}

// Whether the side's ghost cells are solid, as they are also behind a listed boundary.
static inline bool rn_is_wall(const RnShallow *shallow, int side) {
    const RnBoundaryType type = shallow->def.boundary[side].type;
    return type == RN_BOUNDARY_WALL || type == RN_BOUNDARY_SLIP || rn_is_listed_type(type);
}

static inline bool rn_is_axis_closed(const RnShallow *shallow, int axis) {
    return rn_is_wall(shallow, 2 * axis) && rn_is_wall(shallow, 2 * axis + 1);
}

static inline bool rn_is_axis_periodic(const RnShallow *shallow, int axis) {
    return shallow->def.boundary[2 * axis + 1].type == RN_BOUNDARY_PERIODIC;
}

static inline bool rn_has_rain(const RnShallow *shallow) {
    return shallow->def.rain.count || shallow->def.rain.constant > 0 ||
           shallow->gridded_rain.planes.channels > 0;
}

static inline bool rn_has_friction(const RnShallow *shallow) {
    return shallow->def.manning > 0 || shallow->roughness_channel;
}

static inline bool rn_has_tracers(const RnShallow *shallow) {
    return shallow->def.foam.on || shallow->def.material.on;
}

// Hulls and tracers need every step everywhere, and a small grid has too few blocks to gain.
static inline bool rn_can_use_time_levels(const RnShallow *shallow) {
    return shallow->def.step == 0 && shallow->model.body_count == 0 && !rn_has_tracers(shallow) &&
           rn_get_cell_count(shallow) >= 8192;
}

static inline Field rn_get_channels(Field field, int first, int count) {
    field = rn_get_channel(field, first);
    field.channels = count;
    return field;
}

// One channel, with its ghost cells.
static inline Field rn_get_padded_channel(Field field, int channel) {
    field = rn_get_channel(field, channel);
    field.origin -= field.ghost_rows * field.pitch + RN_MAX_VECTOR_WIDTH;
    field.nx = field.channel_stride;
    field.ny += 2 * field.ghost_rows;
    return field;
}

// validate.c
[[nodiscard]] RnStatus rn_validate_shallow_def(const RnShallow *shallow);
[[nodiscard]] RnStatus rn_validate_initial_fields(const RnShallow *shallow); // once registered
// Checks the shape of an array [ny, nx], and that its values are within 0 to `max_value`.
[[nodiscard]] RnStatus rn_check_cell_values(const RnShallow *shallow, const char *key,
                                            const RnFieldValue *value, float max_value);

// datum.c. Chooses the datum from the definition, which must be valid.
void rn_set_elevation_datum(RnShallow *shallow);

// initial_state.c
// Converts an absolute elevation to a stored one, rounded as the initial levels are.
double rn_quantize_level(const RnShallow *shallow, double elevation);
[[nodiscard]] RnStatus rn_initialize_shallow_state(RnModel *model);

// geometry.c. Returns the number of words that the tables occupy in `flags`, from `first_word`.
uint64_t rn_lay_out_geometry(RnShallow *shallow, int first_word);
// Builds the tables on the host, and rejects inflows that can reach no cell.
[[nodiscard]] RnStatus rn_build_geometry(RnShallow *shallow);
void rn_upload_geometry(RnShallow *shallow);
// `solid` has one bit for each cell. On failure the model is unchanged.
[[nodiscard]] RnStatus rn_replace_solid_mask(RnShallow *shallow, const uint8_t *solid);

// blocks.c. Returns the number of words that the blocks' arrays occupy at the start of `flags`.
int rn_lay_out_blocks(RnShallow *shallow);
// Keeps the cell's block active and at time level 0, from the next rn_upload_geometry. The cell may
// be a ghost cell.
void rn_pin_cell(RnShallow *shallow, int i, int j);
void rn_reset_pins(RnShallow *shallow); // to those of the sides and the sources
// Starts a cycle of 2^max_level steps of length dt.
void rn_select_blocks(RnShallow *shallow, bool activates_all, int max_level, double dt);
void rn_limit_held_fluxes(RnShallow *shallow, int due_level);

// barriers.c. A face is the low face of cell (i, j) along `axis`.
void rn_block_crossed_faces(RnShallow *shallow, bool is_mask_edited); // and unblocks all others
void rn_block_face(RnShallow *shallow, int axis, int i, int j);
void rn_copy_periodic_barriers(RnShallow *shallow);
bool rn_is_face_blocked(const RnShallow *shallow, int axis, int i, int j);
// With levees, a second table has their faces too, so that no sample interpolates across them.
void rn_reset_sampling_barriers(RnShallow *shallow); // to the blocked faces
void rn_add_sampling_barrier(RnShallow *shallow, int axis, int i, int j);
Barriers rn_get_sampling_barriers(const RnShallow *shallow);
bool rn_crosses_barrier(const RnShallow *shallow, const double from[2], const double to[2]);

// nodata_border.c. A line is a row or column that meets a side; `distance` counts cells from the
// edge of the domain.
void rn_measure_nodata_borders(RnShallow *shallow);
// These two are valid between measuring the borders and locating the boundaries.
int rn_get_border_thickness(const RnShallow *shallow, int side, int line);
int rn_find_max_border_thickness(const RnShallow *shallow, int side); // that belongs to the side
void rn_locate_boundaries(RnShallow *shallow);                        // after measuring the borders
int rn_get_line_offset(const RnShallow *shallow, int side, int line); // -1 if closed
int rn_wrap_index(const RnShallow *shallow, int axis, int index);     // on a periodic axis
size_t rn_get_side_cell(const RnShallow *shallow, int side, int distance, int line);

// outlet.c
int rn_get_outlet_fit_length(int cell_count); // in cells, for an axis of that many
void rn_upload_outlet_slopes(RnShallow *shallow, const float *bed);

// boundary_validation.c
[[nodiscard]] RnStatus rn_validate_boundary_conditions(const RnShallow *shallow);

// boundary.c. A level is evaluated at the start of the step. A discharge is averaged over it, and
// divided by `width`.
SideCondition rn_evaluate_boundary(const RnShallow *shallow, const RnBoundary *boundary,
                                   double width, double dt);
void rn_fill_shallow_ghosts(RnShallow *shallow, int axis, double dt);
void rn_accumulate_boundary_fluxes(RnShallow *shallow, double dt);
void rn_clear_border_ghosts(RnShallow *shallow);
void rn_classify_open_sides(RnShallow *shallow, bool is_start);

// terrain.c. Writes `base` plus the procedural terrain on `grid`, as [ny, nx] stored
// elevations.
void rn_generate_bed(const RnShallow *shallow, RnGrid grid, const RnFieldValue *base, float *bed);
double rn_evaluate_bed(const RnShallow *shallow, size_t cell); // the same for a cell of `def.bed`

// step.c
void rn_step_shallow(RnModel *model, double dt);
void rn_refresh_shallow_state(RnModel *model);
void rn_resume_shallow_state(RnModel *model);

// Adds `amount` to an accumulated depth. Writes the values before and after, for
// quantize_source_increment.
void rn_accumulate_source_depth(double *accumulated, double amount, float *before, float *after);

// tracer.c
void rn_advance_surface_tracers(RnShallow *shallow, double dt);

// banks.c
void rn_reserve_banks(RnShallow *shallow); // after the blocks are laid out
bool rn_has_banks(const RnShallow *shallow);
void rn_classify_banks(RnShallow *shallow, StepParameters step); // if it is due
void rn_advect_along_banks(RnShallow *shallow, const StepParameters *step, RnExtent extent);

// run_estimate.c
void rn_describe_shallow(const RnModel *model, RnPlan *plan);

// time_step.c
RnInflowBounds rn_compute_inflow_bounds(const RnShallow *shallow);
void rn_find_min_boundary_beds(RnShallow *shallow, const float *bed); // `bed` is [ny, nx]
double rn_compute_wave_cfl_speed(const RnShallow *shallow, double speed);
void rn_reduce_shallow_cfl_speed(RnModel *model);
double rn_compute_shallow_time_step(const RnModel *model, double cfl_speed);
void rn_record_cfl_speed(RnShallow *shallow); // at the start of a cycle
int rn_choose_shallow_cycle_length(const RnModel *model, double cfl_speed);
[[nodiscard]] RnStatus rn_validate_shallow_step(const RnShallow *shallow);

// strokes.c
[[nodiscard]] RnStatus rn_apply_shallow_stroke(RnModel *model, const RnStroke *stroke);
void rn_apply_pointer_stroke(RnShallow *shallow, double dt);

// sources.c
int rn_count_source_cells(const RnShallow *shallow, const RnSource *source);
void rn_pin_sources(RnShallow *shallow);
void rn_apply_sources(RnShallow *shallow, double dt);

// edit.c
// Adds the sum of the depths, times `sign`, to the volume balance's term for edits.
void rn_accumulate_edited_depth(RnShallow *shallow, int sign);
[[nodiscard]] RnStatus rn_write_depth(RnModel *model, const RnModelField *field,
                                      const float *values);
[[nodiscard]] RnStatus rn_write_bed(RnModel *model, const RnModelField *field, const float *values);
[[nodiscard]] RnStatus rn_write_face_velocity(RnModel *model, const RnModelField *field,
                                              const float *values);
[[nodiscard]] RnStatus rn_write_solid(RnModel *model, const RnModelField *field,
                                      const float *values);

// fields.c
struct WaterView rn_get_water_view(const RnShallow *shallow); // see diagnostics_kernels.h
void rn_register_shallow_fields(RnShallow *shallow);
void rn_sample_shallow_field(RnModel *model, const RnModelField *field, const SampleField *sampling,
                             RnExtent extent);

// diagnostics.c
void rn_measure_shallow(RnModel *model);
void rn_compute_shallow_diagnostics(const RnModel *model, const void *host_state,
                                    const float *totals, RnDiagnostics *diagnostics);
