// The state of the liquid model.
//
// A particle stores only its position. Its APIC velocity and affine matrix are the value and the
// gradient of the grid velocity at that position, and are interpolated when needed.
#pragma once

#include "grid/block_table.h"
#include "models/liquid/adaptive/adaptive_kernels.h"
#include "models/liquid/diagnostics_kernels.h"
#include "models/liquid/objects/objects.h"
#include "models/liquid/obstacles.h"
#include "models/liquid/viscosity/viscosity.h"
#include "models/model.h"
#include "particles/particles.h"
#include "solvers/composite/composite.h"

extern const RnModelType rn_liquid_type;
extern const RnKeys rn_liquid_keys;
extern const RnKeys rn_liquid_object_keys[RN_OBJECT_LIST_COUNT]; // of the items of each list

// Slots of the reduction results. The CFL reduction uses those before the first.
enum {
    RN_LIQUID_SLOT_PARTICLES = RN_MAX_REDUCED_QUANTITIES,
    RN_LIQUID_SLOT_CELLS = RN_LIQUID_SLOT_PARTICLES + PARTICLE_RESULT_COUNT,
    RN_LIQUID_SLOT_COARSE = RN_LIQUID_SLOT_CELLS + CELL_RESULT_COUNT,
    RN_LIQUID_SLOT_ENERGY = RN_LIQUID_SLOT_COARSE + COARSE_RESULT_COUNT,
    RN_LIQUID_SLOT_ONE = RN_RESULT_SLOT_COUNT - 3,
    RN_LIQUID_SLOT_VISCOUS_ITERATIONS,
    RN_LIQUID_SLOT_ITERATIONS
};

// The serialized host state.
typedef struct RnLiquidHostState {
    double velocity_lead;     // s by which the velocity is ahead of the positions
    double step_end_time;     // s: the exact end time of the last step
    double particle_volume;   // m3
    int64_t next_particle_id; // also the number of particles created so far
    int32_t particle_capacity;
    int16_t is_coarsening; // active coarse cells or candidates exist
    int16_t has_reseeded;
    // The latest feedback. On a GPU the next step selects its blocks from it.
    double feedback_step; // s: the length of the step that requested it, or 0 if the last did not
    int32_t feedback_record_count;
    int32_t emitted_count;         // in the last step
    int16_t is_feedback_outdated;  // the state has changed between steps
    int16_t has_new_overlap;       // a solid has been added or teleported since the last step
    int32_t raised_particle_limit; // for inlets that were added; 0 if none was
} RnLiquidHostState;

typedef enum RnLiquidSolve {
    RN_LIQUID_PRESSURE,
    RN_LIQUID_DENSITY,
    RN_LIQUID_VISCOSITY,
} RnLiquidSolve;

// The channels of `coarse_cells` and then the scene's marks, on the host, until the start.
typedef struct RnInitialCells {
    int *row_starts; // the number of each row's first cell; owns `values`
    float *values;
    int count; // in each channel
} RnInitialCells;

typedef struct RnAdaptiveGrid {
    bool is_enabled;
    GridLevels grids;
    RestLattice rest_lattice;

    Field proposed_cells; // the next `grids.coarse_cells`
    RnScan reseed_scan;
    Array reseed_offsets;
    int reseed_capacity; // in cells
    RnInitialCells initial;
    RnBlockTable output_blocks; // the coarse grid's blocks, on the fine grid

    // Valid during the current step.
    bool has_proposal, has_coarse_cells, will_be_coarsening;
    int max_reseed_count;
} RnAdaptiveGrid;

typedef struct RnBlockSelection {
    double max_sparse_fraction; // of the blocks; from this on, all are stored
    bool is_sparse;             // otherwise every block is stored
    bool is_prepared;           // every table is ready for rn_update_blocks
    uint32_t *scratch_mask;
    uint32_t *restored_fine_mask, *restored_coarse_mask; // of the checkpoint being restored
} RnBlockSelection;

typedef struct RnLiquidFeedback {
    Field report;                // the header and the records, at the start of the device's array
    int32_t *words;              // the host's copy
    int capacity, host_capacity; // in records
    bool is_in_flight;

    // Valid during the current step.
    bool is_available; // `words` describes this step or, if it is delayed, the previous one
    bool is_delayed, is_requested;
    int max_displacement;     // in cells along any axis, from the reported state to the step's end
    float displacement_limit; // in cells, of this step's advection without the correction
} RnLiquidFeedback;

typedef struct RnLiquidSurface RnLiquidSurface;

typedef struct RnLiquid {
    RnModel model;
    // It owns copies of its lists. Those of `objects` have no items, only their current counts.
    RnLiquidDef def;
    RnLiquidObjects objects;
    Grid3 grid;
    double spacing[3], min_spacing, max_spacing; // m
    double cell_volume;                          // m3
    double gravity;                              // m/s2: the magnitude
    double capillary_speed; // m/s: sqrt(surface_tension / (density max_spacing))
    double wave_speed; // m/s: sqrt(gravity max_spacing + capillary_speed^2), of the shortest wave
    Float3 up;         // the unit vector opposite to gravity, or zero

    // Sparse fields of the fine grid. The members of a union are views of one buffer, in the order
    // in which a step uses them. Each is valid from the function named beside it until the next
    // view is written. Only those marked "state" are valid between steps.
    RnBlockTable blocks;
    Field velocity; // state; rn_extrapolate_velocity
    Field pressure; // state; rn_project_liquid
    Field mass;     // rn_transfer_particles_to_grid: the particles' weights on each face
    union {
        Field displacement; // rn_compute_displacement: of this step's advection, in cells
        Field conductances; // rn_classify_cells: the faces' ghost-fluid coefficients
        Field correction;   // state; rn_correct_density: cells, applied by the next advection
    };
    union {
        Field momentum;     // rn_transfer_particles_to_grid
        Field new_velocity; // rn_apply_forces; rn_extrapolate_velocity destroys it
    };
    union {
        Field density_sums; // rn_transfer_particles_to_grid: the particles' weights in each cell
        Field density;      // state; rn_classify_cells: relative to the rest density
    };
    union {
        Field indicator;     // rn_classify_cells: which cells are liquid
        Field density_error; // rn_correct_density
    };

    // The solver's children are in the fine blocks, and its coarse unknowns in the coarse ones.
    RnBlockTable child_blocks, coarse_blocks;
    RnBlockSelection selection;
    RnLiquidFeedback feedback;

    RnBlockTable *output_blocks; // they cover all the liquid
    Field output;                // a derived field, in two channels
    Field heights;               // two-dimensional
    RnLiquidSurface *surface;    // null until the first mesh or picture

    // `particles.scratch` holds a step's uploads, and then its advected particles until they
    // are reordered. Between steps it holds derived particle records.
    RnParticles particles;
    int scene_particle_limit;
    int max_particle_count; // that limit, or the raised one
    int total_count_bound;  // on the particles plus the mass of particle-free cells

    RnAdaptiveGrid adaptive;
    Field curvature, tension_scratch; // only with surface tension; see tension/tension_kernels.h
    Field foam, energy_limiter;       // state
    Field null_field;                 // bound in place of a field that the kernel does not read
    RnMultigrid multigrid;
    RnLiquidViscosity viscosity;

    Field sdf, open_fractions;
    RnLiquidObstacles obstacles;
    RnPosedForm *placed_forms; // the solids, then the initial liquid
    float *sdf_staging;        // upload buffer for a slab of `sdf`
} RnLiquid;

static inline RnLiquidHostState *rn_get_liquid_host_state(const RnLiquid *liquid) {
    return liquid->model.host_state;
}

// `index` counts the solids, then the drains, and then the inlets.
static inline RnLiquidObject *rn_get_object(const RnLiquid *liquid, int index) {
    return &liquid->objects.current.items[index];
}

static inline RnLiquidObject *rn_get_listed_object(const RnLiquid *liquid, RnLiquidList list,
                                                   int index) {
    return rn_get_object(liquid, rn_get_list_start(&liquid->objects.current, (int)list) + index);
}

// The solids and the drains.
static inline int rn_count_obstacles(const RnLiquid *liquid) {
    return liquid->def.solids.count + liquid->def.drains.count;
}

static inline bool rn_has_dynamic_solids(const RnLiquid *liquid) {
    return liquid->objects.max_dynamic_radius > 0;
}

// Returns one bit for each side whose boundary is `type`.
static inline int rn_get_boundary_mask(const RnLiquid *liquid, RnBoundaryType type) {
    int sides = 0;
    for (int side = 0; side < 6; side++)
        sides |= (liquid->def.boundary[side] == type) << side;
    return sides;
}

static inline bool rn_can_lose_particles(const RnLiquid *liquid) {
    return liquid->def.drains.count || liquid->grid.open_sides || liquid->adaptive.is_enabled;
}

// The signed distances of the solids and the drains, if there are any.
static inline Field rn_get_liquid_sdf(const RnLiquid *liquid) {
    return liquid->sdf.channels ? liquid->sdf : liquid->null_field;
}

static inline Solids rn_get_liquid_solids(const RnLiquid *liquid) {
    const bool has_solids = liquid->def.solids.count > 0;
    return (Solids){.sdf = rn_get_liquid_sdf(liquid),
                    .open_fractions = has_solids ? liquid->open_fractions : liquid->null_field,
                    .is_present = has_solids};
}

static inline Coarsening rn_get_coarsening(const RnLiquid *liquid) {
    const RnAdaptiveGrid *adaptive = &liquid->adaptive;
    return (Coarsening){.coarse_cells = adaptive->is_enabled ? adaptive->grids.coarse_cells
                                                             : liquid->null_field,
                        .has_coarse_cells = adaptive->has_coarse_cells};
}

static inline CoarseInterior rn_get_coarse_interior(const RnLiquid *liquid) {
    const RnAdaptiveGrid *adaptive = &liquid->adaptive;
    return (CoarseInterior){.coarse_state = adaptive->is_enabled ? adaptive->grids.coarse_state
                                                                 : liquid->null_field,
                            .is_present = adaptive->is_enabled};
}

// For kernels that run over the stored cells of the fine grid.
static inline RnExtent rn_get_fine_extent(const RnLiquid *liquid) {
    return rn_get_stored_extent(&liquid->blocks);
}

// The number of particles created so far, up to the scene's limit.
static inline double rn_estimate_particle_count(const RnLiquid *liquid) {
    return __builtin_fmin((double)rn_get_liquid_host_state(liquid)->next_particle_id,
                          liquid->max_particle_count);
}

// Converts a velocity in m/s to a displacement over `dt`, in units of max_spacing.
static inline float rn_get_dt_over_dx(const RnLiquid *liquid, double dt) {
    return (float)(dt / liquid->max_spacing);
}

// The fraction of a grid-scale disturbance that a relaxation removes in `dt`. It is proportional to
// dt, and reaches 1 at the longest adaptive step, or once viscosity would have removed it.
static inline float rn_get_relaxation_fraction(const RnLiquid *liquid, double dt) {
    const double h = liquid->max_spacing;
    return (float)__builtin_fmin(
        2 * dt * (liquid->wave_speed + liquid->def.kinematic_viscosity / h) / h, 1);
}

Float3 rn_scale_to_float3(const double v[3], double factor);

// Converts a coordinate in m to cells from the domain's low corner.
static inline double rn_convert_to_cells(const RnLiquid *liquid, int axis, double coordinate) {
    return (coordinate - liquid->def.origin[axis]) / liquid->spacing[axis];
}

Float3 rn_convert_point_to_cells(const RnLiquid *liquid, const double point[3]);

// Returns the indices around the box [low, high], in m, enlarged by `margin` cells.
Box3 rn_compute_index_box(const RnLiquid *liquid, const double low[3], const double high[3],
                          double margin);

// definition.c. It validates `def`, and replaces its lists and tables with copies in the arena.
[[nodiscard]] RnStatus rn_import_liquid_definition(RnLiquid *liquid);

// host_state.c
extern const RnHostStateCodec rn_liquid_codec;
