// The coarse grid. A coarse cell covers 2 x 2 x 2 fine cells, its children, and replaces them while
// it is active.
//
// A buffer of one coarse cell separates active cells from anything but full, calm liquid. An active
// cell whose neighbors are all active may be particle-free; the other active cells keep their
// particles. A particle-free cell whose neighbors are all particle-free is interior, and needs no
// fine storage.
#pragma once

#include "grid/reduction_kernels.h"
#include "models/liquid/feedback_kernels.h"

// What every kernel over coarse cells takes: both grids, and the fields of the coarse one.
typedef struct GridLevels {
    Grid3 fine, coarse;
    FieldOut coarse_cells; // the refinement state: COARSE_CELL_* channels
    FieldOut coarse_state; // the flow state, and scratch
} GridLevels;

// Further channels of `coarse_state`, which are scratch within a step.
enum {
    OLD_VELOCITY = 9, // these three: the state at the start of the step
    OLD_DISPLACEMENT = 12,
    OLD_PRESSURE = 15,
    COARSE_SCENE_MARK,      // 1 in `adaptivity.regions`; persistent
    COARSE_OLD_DISTANCE,    // the previous COARSE_CELL_DISTANCE, or 0 if ineligible
    COARSE_VELOCITY_SPREAD, // of the children, relative to the calm speed
    COARSE_VORTICITY,       // times the cell size, relative to the calm speed
    COARSE_CHANNEL_COUNT,
    COARSE_RESEED_SIDE = COARSE_OLD_DISTANCE, // side that emits particles, or -1 for the whole cell
    COARSE_SURPLUS = COARSE_VELOCITY_SPREAD,  // stored mass above that of a full cell
    COARSE_DENSITY_ERROR = COARSE_OLD_DISTANCE,  // relative density minus 1
    COARSE_SHARED_ERROR = COARSE_VELOCITY_SPREAD // the part passed to each neighbor with particles
};

// Cells from a coarse cell's center to a corner, rounded up.
static const float HALF_DIAGONAL = 1.75f;

// Cells from an inlet's sphere to the center of a cell that may be coarse.
static const float INLET_CLEARANCE = 3.5f;

enum { STEPS_TO_COARSEN = 8 };

typedef struct EvaluateRefinement {
    GridLevels grids;
    FieldIn velocity, displacement, pressure, density, sdf;
    SpecConstant has_solids, has_drains;
    float clearance;           // minimum distance from the center to solids, in max_spacing
    float separation_pressure; // Pa, below which liquid may leave a wall
    float dt_over_dx, inverse_calm_speed;
    float pointer[3], inverse_pointer_range[3]; // in cells, and in 1 / cells
} EvaluateRefinement;

// The particle count of a coarse cell at rest density, and the lattice that best approximates it.
typedef struct RestLattice {
    float particle_count;
    int counts[3];
} RestLattice;

// A prime above any lattice size, so that a partial lattice is spread over the whole cell.
enum { LATTICE_STRIDE = 1009 };

// For the three kernels that fill `proposed_cells`.
typedef struct ProposeCoarseCells {
    GridLevels grids;
    FieldOut proposed_cells;
    ArrayOut counts, feedback;
    RestLattice rest_lattice;
    float dt_over_dx;
    float band; // in coarse cells
    int force_fine, freeze_importance, remove_particles;
    int step_tag;
} ProposeCoarseCells;

typedef struct ReseedParticles {
    GridLevels grids;
    FieldOut proposed_cells;
    ArrayIn offsets, feedback;
    ArrayOut particles, counters;
    RestLattice rest_lattice;
    int capacity, step_tag;
} ReseedParticles;

typedef struct CommitCoarseCells {
    GridLevels grids;
    FieldIn proposed_cells;
    ArrayOut sort_buffer;
    Counters counters;
    SortLayout sort_layout;
} CommitCoarseCells;

// Makes the coarse cells whose centers are in a sphere ineligible.
typedef struct ExcludeSphere {
    GridLevels grids;
    Box3 box;      // of coarse cells
    Float3 center; // in fine cells
    float radius;  // in max_spacing
} ExcludeSphere;

typedef struct ClearInteriorFlags {
    GridLevels grids;
    Box3 box; // of coarse cells; along x it starts at the segment that contains first_column
    int first_column;
} ClearInteriorFlags;

typedef struct UpdateCoarseVelocity {
    GridLevels grids;
    FieldIn density_sums, pressure;
    FieldOut velocity;
    ArrayOut counts;
    SortLayout sort_layout;
    RestLattice rest_lattice;
    float dt_over_dx, decay_factor;
    Float3 gravity_kick;
    float pressure_scale; // dt / (density max_spacing)
} UpdateCoarseVelocity;

typedef struct AssembleCoarsePressure {
    GridLevels grids;
    FieldOut matrix, rhs;
    float regularization;
    float density_noise; // errors up to this are counting noise, and are ignored
} AssembleCoarsePressure;

// For the velocity, or for the density correction, which starts from zero.
typedef struct SubtractCoarsePressure {
    GridLevels grids;
    FieldIn matrix, potential, pressure;
    FieldOut faces;
    float gain; // Pa per unit of potential
} SubtractCoarsePressure;

// prolong_faces reads the faces of adjacent rows, so each launch takes one color of a checkerboard
// of rows.
typedef struct Prolong {
    GridLevels grids;
    FieldOut faces, pressure, density;
    int first_channel; // in coarse_state; for write_interior_output, the quantity
    int color, interior_only;
} Prolong;

typedef struct AuditCoarseCells {
    GridLevels grids;
    Solids solids;
    FieldIn velocity;
    ArrayIn pcg_scalars;
    ArrayOut error_flag;
    float speed_scale; // m/s: the minimum for the rounding tolerance
    int step_tag;
} AuditCoarseCells;

// The sums before SUM_STORED_MASS are those of diagnostics_kernels.h.
enum {
    SUM_STORED_MASS = 7,
    SUM_COARSE_CELLS,
    SUM_JUNCTIONS,
    REFINED_COUNT,
    COARSENED_COUNT,
    COARSE_RESULT_COUNT
};

typedef struct ReduceCoarseCells {
    GridLevels grids;
    FieldIn velocity;
    ArrayIn counters;
    Partials partials;
} ReduceCoarseCells;

RN_KERNEL(evaluate_refinement, EvaluateRefinement);
RN_KERNEL(select_coarse_cells, ProposeCoarseCells);
RN_KERNEL(select_particle_free_cells, ProposeCoarseCells);
RN_KERNEL(update_mass_balance, ProposeCoarseCells);
RN_KERNEL(reseed_particles, ReseedParticles);
RN_KERNEL(count_reseeded, ReseedParticles);
RN_KERNEL(commit_coarse_cells, CommitCoarseCells);
RN_KERNEL(update_coarse_velocity, UpdateCoarseVelocity);
RN_KERNEL(assemble_coarse_pressure, AssembleCoarsePressure);
RN_KERNEL(assemble_coarse_density_error, AssembleCoarsePressure);
RN_KERNEL(subtract_coarse_pressure, SubtractCoarsePressure);
RN_KERNEL(compute_coarse_correction, SubtractCoarsePressure);
RN_KERNEL(restore_coarse_velocity, GridLevels);
RN_KERNEL(prolong_faces, Prolong);
RN_KERNEL(prolong_cells, Prolong);
RN_KERNEL(write_interior_output, Prolong);
RN_KERNEL(exclude_sphere, ExcludeSphere);
RN_KERNEL(clear_interior_flags, ClearInteriorFlags);
RN_KERNEL(audit_coarse_cells, AuditCoarseCells);
RN_KERNEL(reduce_coarse_cells, ReduceCoarseCells);
