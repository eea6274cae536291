#pragma once

#include "models/liquid/state_kernels.h"

// A face's conductance is its ghost-fluid coefficient: 1 between two liquid cells, more at the
// surface and 0 in the air. Negative values are markers. This one is for a face on a closed side.
static const float WALL_FACE = -1.0f;
static const float COARSE_FACE = -2.0f; // a face of an active coarse cell
static const float INLET_FACE = -3.0f;  // its velocity is that of a nozzle

static const float COARSE_INDICATOR = 1e8f, PARTICLE_FREE_INDICATOR = 2e8f;

enum { MAX_SEARCH_STEPS = 32 }; // for the far-field level; see contact.kernel.h

// The indicator is the density relative to the rest density; above 1/2 a cell is liquid. It is
// negated in a cell that separates from a wall (below -1/2), and in air at a contact line (-1/2 to
// 0).
typedef struct ComputeIndicator {
    Grid3 grid;
    Coarsening coarsening;
    Solids solids;
    FieldIn density_sums, velocity, pressure;
    FieldOut indicator;
    SpecConstant has_drains;   // if so, solids.sdf is bound even without solids
    SpecConstant has_meniscus; // surface tension shapes the contact line, not gravity
    SpecConstant is_thick;     // viscosity dominates inertia on the scale of a cell
    float density_per_particle;
    float separation_speed, separation_pressure; // m/s and Pa
    float submerged_pressure;                    // Pa, above which a cell is too deep to be air
    Float3 gravity_kick;                         // m/s added in this step
    float inverse_wave_speed;                    // 1 / sqrt(g h)
    float particle_spacing;                      // cells
    float cell_pressure;     // Pa, at a depth of one cell if there are dynamic solids; otherwise 0
    int down_side;           // of a cell: the side that gravity points to most
    Float3 up, horizontal;   // unit vectors opposite and normal to gravity, or zero
    int moving_search_steps; // the limit of a search from a moving solid
} ComputeIndicator;

// Also applies the previous pressure gradient, so that the solve is for the pressure increment.
typedef struct ComputeConductances {
    Grid3 grid;
    Coarsening coarsening;
    FieldIn open_fractions, indicator, pressure;
    FieldOut conductances, velocity, density;
    SpecConstant has_solids;
    int keep_density_sums;
    float pressure_scale;       // dt / (density max_spacing)
    Float3 gravity_kick;        // m/s added in this step
    float friction, rest_speed; // fraction of a slow drift removed per step; m/s
    Float3 surface_rest_speeds; // m/s along each axis, if greater, under this pressure in Pa:
    float submerged_pressure;
} ComputeConductances;

typedef struct FillUncoveredPressure {
    Grid3 grid;
    Solids solids;
    FieldIn indicator;
    FieldOut pressure, estimates;
    Float3 hydrostatic_step; // Pa, from a cell to the next along each axis
    int is_first_pass;
} FillUncoveredPressure;

RN_KERNEL(fill_uncovered_pressure, FillUncoveredPressure);
RN_KERNEL(compute_indicator, ComputeIndicator);
RN_KERNEL(compute_conductances, ComputeConductances);
