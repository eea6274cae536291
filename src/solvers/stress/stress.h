// Solves A u = b for the matrix of stress_kernels.h, by multigrid-preconditioned conjugate
// gradients on sparse fields. docs/liquid-viscosity.md describes the method.
#pragma once

#include "grid/block_table.h"
#include "solvers/pcg/pcg.h"
#include "solvers/stress/stress_kernels.h"

enum { RN_MAX_STRESS_LEVELS = 12 };

typedef struct RnStressLevel {
    RnBlockTable blocks;
    Field matrix, activity, vectors;
    int shifts[3]; // 1 along each axis that the next level coarsens, otherwise 0
} RnStressLevel;

// A diffusion number is the ratio of a full cell's shear weight to a full face's inertia.
typedef struct RnStressSolver {
    const RnBlockTable *source; // the finest level stores the same blocks
    RnStressLevel *levels;
    int level_count;  // 0 unless the solver is reserved
    bool is_implicit; // otherwise it can only take explicit steps
    RnPcg pcg;
} RnStressSolver;

// Neither struct may move until the storage is released. Above `max_diffusion_number`, a solve
// needs more iterations, or an explicit step diffuses too little.
[[nodiscard]] RnStatus rn_reserve_stress_solver(RnStressSolver *solver, const RnBlockTable *source,
                                                double max_diffusion_number, RnArena **arena);

// These are the functions of grid/block_table.h, and follow the same call for `source`. They do
// nothing unless the solver is reserved.
void rn_reset_stress_fields(const RnStressSolver *solver);
[[nodiscard]] RnStatus rn_prepare_stress_blocks(const RnStressSolver *solver);
void rn_update_stress_blocks(const RnStressSolver *solver);

// The fields retain stale values, which must be finite. Call this after a failed step.
void rn_clear_stress_fields(const RnStressSolver *solver);

// Further unknowns, which set the velocities of fixed faces, such as those of rigid bodies. They
// have their own preconditioner, so the V-cycle takes those faces as fixed.
typedef struct RnStressExtension {
    // Computes their residual or, unless `is_start`, their rows of A z, and completes A z in
    // STRESS_SCRATCH. Returns the count of its partial results. An explicit step has no array for
    // them.
    int (*reduce)(const void *user, Partials partials, bool is_start);
    void (*expand)(const void *user); // stores z on their faces, in STRESS_CORRECTION
    void (*update)(const void *user); // see PcgUpdate; it also preconditions their new residual
    const void *user;
} RnStressExtension;

// The caller writes, in every stored cell of level 0, the matrix's weights and inertia, and
// wherever a face is part of the system, STRESS_RHS and the initial guess, STRESS_SOLUTION. The
// tolerances are for the energy norm. Its scale is the kinetic part of the guess's, with
// `min_speed` added in quadrature. A small diffusion number gets one explicit step instead. Returns
// the first channel of the result. Any other channel but STRESS_SOLUTION is then free.
int rn_solve_stress(RnStressSolver *solver, double diffusion_number, float min_speed,
                    RnPcgOptions options, const RnStressExtension *extension /* or null */);
