#pragma once

#include "device/launch.h"

// Channels of `water` (the first three) and of `intermediate` (the last four), which holds the
// results of a step's first pass. A flux is the depth transferred in one step. A negative depth
// marks a solid cell.
enum { DEPTH, VELOCITY_X, VELOCITY_Y, FLUX_X, FLUX_Y };

// With subgrid tables, DEPTH is the volume per cell area and BED is the cell's lowest ground.
// `water` then has this further channel, with the depth over BED.
enum { PEAK_DEPTH = 3 };

// Channels of `ground`. HEAD is the surface pressure / (density g), including that of hulls. The
// last two are optional, and so is a further channel with the square of Manning's n.
enum { BED, HEAD, APPLIED_PRESSURE };

// Channels of `flood_maps`. The speed and the hazard are stored as the squares of twice their
// values. The last is optional; until the water arrives it holds the negated threshold depth, and
// then the time.
enum { MAP_MAX_DEPTH, MAP_MAX_SPEED, MAP_MAX_HAZARD, MAP_ARRIVAL };

// Blocks of cells at rest are skipped. A ring of padding blocks surrounds the grid.
enum { BLOCK_WIDTH = 32, BLOCK_HEIGHT = 8, BLOCK_RING = 5 };

// A block's state is its activity plus two time levels. The faces of a block of level k take one
// step of 2^k times the length, and its depths are updated as often as those of any adjacent block.
enum { BLOCK_INACTIVE = 0, BLOCK_HALO = 16, BLOCK_ACTIVE = 32 };
enum { FACE_LEVEL_SHIFT = 0, DEPTH_LEVEL_SHIFT = 2, MAX_TIME_LEVEL = 3 };

// The first pass starts this far outside the grid, because the others read its results there.
enum { MARGIN_COLUMNS = 16, MARGIN_ROWS = 2 };

// `flags` starts with each block's state, and has three more arrays of the same shape.
typedef struct Blocks {
    int count_x, count_y, pitch;
    int stamp_origin; // the stamp of the last cycle in which the block moved
    int level_origin; // the time level that its signal speeds allow
    int pin_origin;   // nonzero if it is always active, at level 0
    int stamp;        // of this cycle
} Blocks;

// The blocked faces between open cells, as bits in `flags`. Each row has one word for each axis and
// each group of BARRIER_COLUMNS columns, starting one group before the grid. Bit k is the low face
// of the group's column k - 1, so a word also covers one column of each neighbouring group.
enum { BARRIER_COLUMNS = 16 };

typedef struct Barriers {
    SpecConstant is_present; // a face is blocked
    int origin;              // the word for cell (0, 0) and axis 0
    int pitch;
} Barriers;

// Channels of `cfl_speeds`, with maxima over each column of each block. The second leaves out the
// waves.
enum { CFL_SPEED, FLOW_SPEED };

// The cells in [left, right) x [bottom, top); `left` is a multiple of the maximum lane count.
typedef struct CellBox {
    int left, right, bottom, top;
} CellBox;

// The cells that a pass covers. Each launch index is one column of `row_count` rows of a block.
typedef struct PassRegion {
    CellBox box;
    SpecConstant row_count;
} PassRegion;

// The artificial viscosity at a bore, divided by the wave speed and the spacing.
static const float BORE_VISCOSITY = 0.3f;

// The parameters of half a step of gravity and friction.
typedef struct Kick {
    FieldIn ground;
    SpecConstant has_friction;
    SpecConstant has_varying_bed; // 0 over a flat bed, which is then not read
    SpecConstant has_pressure;
    SpecConstant roughness_channel; // of `ground`, or 0 if Manning's n is uniform
    float gravity[2];               // g dt / (2 spacing)
    float friction;                 // g n^2 dt / 2, without n^2 if that has a channel
    float decay_factor;             // exp(-damping dt / 2)
    float speed_cap;
    float minimum_depth;
    int zero; // always 0, but opaque to the GPU compiler: see force_rounding
} Kick;

typedef struct StepParameters {
    Kick kick;
    Blocks blocks;
    Barriers barriers;
    PassRegion region;
    int due_level; // the highest time level whose step starts, or ends, with this one
    float period;  // the number of steps that the parameters cover
    float dt_over_spacing[2];
    float gravity;
    float film_depth; // below this, friction dominates inertia in a cell; 0 without friction
} StepParameters;

typedef struct ComputeMassFluxes {
    StepParameters step;
    FieldIn water;
    FieldOut intermediate; // the velocity and the flux of each west and south face
    ArrayIn flags;
    FieldOut flood_maps;
    int records_flow; // in the flood maps
    float flood_depth;
    FieldIn banks; // see banks_kernels.h
    SpecConstant has_banks;
} ComputeMassFluxes;

typedef struct UpdateDepth {
    Blocks blocks;
    FieldIn intermediate;
    FieldOut water, flood_maps;
    ArrayIn flags;
    PassRegion region;
    int due_level;
    float time;
} UpdateDepth;

typedef struct UpdateMomentum {
    StepParameters step;
    FieldIn intermediate;
    FieldOut water;
    FieldOut cfl_speeds;
    ArrayOut flags, error_flag;
    SpecConstant is_semi_lagrangian;
    int step_tag;
    float weight_x, weight_y; // min_spacing / spacing
    float wave_weight;        // the CFL speed of a wave in water of unit depth
    float diverged_cfl_speed;
} UpdateMomentum;

RN_KERNEL(compute_mass_fluxes, ComputeMassFluxes);
RN_KERNEL(update_depth, UpdateDepth);
RN_KERNEL(update_momentum, UpdateMomentum);
