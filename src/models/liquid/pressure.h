// The stages around the pressure projection, which share its matrix, its solver and its face
// conductances.
#pragma once

#include "models/liquid/liquid.h"

static constexpr double RN_SEPARATION_DEPTH = 0.1; // cells; shallower liquid may leave a wall
static constexpr double RN_SUBMERGED_DEPTH = 1.6;  // cells; a deeper cell is never air

static inline float rn_get_hydrostatic_pressure(const RnLiquid *liquid, double depth_in_cells) {
    return (float)(depth_in_cells * liquid->def.density * liquid->gravity * liquid->max_spacing);
}

// Under suction, a thick liquid neither leaves a wall nor opens a cavity. Valid after
// rn_begin_viscous_step.
static inline bool rn_is_liquid_thick(const RnLiquid *liquid) {
    return liquid->viscosity.stokes_weight > 0.5f;
}

// The side of a cell that gravity points to most.
static inline int rn_find_down_side(const double gravity[3]) {
    int axis = 1;
    for (int other = 0; other < 3; other += 2)
        if (__builtin_fabs(gravity[other]) > __builtin_fabs(gravity[axis]))
            axis = other;
    return 2 * axis + (gravity[axis] > 0);
}

typedef struct RnClassifyOptions {
    bool allow_separation;  // of the liquid from walls
    bool keep_density_sums; // instead of replacing them with the density
    bool is_initial; // the initial pressure is that of an inviscid liquid, and moves no solid
    bool have_solids_moved;
    double time; // s, of the particles' positions
} RnClassifyOptions;

// indicator.c. It marks the liquid cells, and applies the previous pressure gradient over `dt`.
void rn_classify_cells(RnLiquid *liquid, double dt, RnClassifyOptions options);

// pressure.c
RnPcgOptions rn_get_liquid_pcg_options(RnLiquid *liquid, RnLiquidSolve kind);
void rn_prepare_solver(RnLiquid *liquid, bool has_coarse_cells);
// Solves for the pressure increment, which also accelerates dynamic solids if `moves_solids`.
void rn_project_liquid(RnLiquid *liquid, double dt, bool moves_solids);
// Fails the step if a sealed volume is compressed. It reads the density correction's solution.
void rn_detect_compression(RnLiquid *liquid, double dt, bool has_inflow);

// extrapolate.c
void rn_extrapolate_velocity(RnLiquid *liquid, double dt);

// density.c
void rn_correct_density(RnLiquid *liquid);
