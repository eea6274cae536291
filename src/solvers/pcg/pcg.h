// Preconditioned conjugate gradients (PCG) for A x = b, with A symmetric and positive
// (semi-)definite. The solver owns the iteration, its scalars and the convergence test. The
// operator owns the vectors and their layout. docs/pressure.md describes how to add one.
#pragma once

#include "grid/reduction.h"
#include "solvers/pcg/pcg_kernels.h"

// Queues a pass that reduces into `partials`, whose array also holds the scalars. Returns the
// number of workgroups that store a partial result.
typedef int RnPcgPass(const void *user, Partials partials, int iteration);

// The passes over the unknowns, which use pass.kernel.h and updates.kernel.h. `iteration` counts
// from 0, and may only select between two alternating sets of launches. The sums in brackets are
// needed only if A is singular or the options have computes_mean.
typedef struct RnPcgOperator {
    RnPcgPass *start; // x = 0, r = b; max |r| [the unknown count, the sum of r]
    // If is_solver_running: z = M^-1 r; r . z and z . A z [the sums of r and z]. If A is singular,
    // r stands for r - PCG_RHS_MEAN here.
    RnPcgPass *precondition;
    void (*update)(const void *user, int iteration); // see PcgUpdate; calls report_residual
} RnPcgOperator;

enum { RN_MAX_TERM_WORKGROUPS = 256 }; // partial results beyond `max_workgroup_count`

// A symmetric positive semi-definite matrix B that is added to the operator's. The preconditioner
// omits it, so it should have a low rank. Its vectors have the operator's layout.
typedef struct RnPcgTerm {
    // Stores partial results in which only z . B z is not zero, and returns their count.
    int (*measure)(const void *user, Partials partials, Field preconditioned);
    void (*update)(const void *user, Array scalars, Field residual); // r -= alpha B p
    const void *user;
} RnPcgTerm;

// With r0 the initial max |r|, a solve has converged when
//     max |r| <= max(min(absolute_tolerance scale, relative_tolerance r0),
//                    min_absolute_tolerance scale, min_relative_tolerance r0).
typedef struct RnPcgOptions {
    float relative_tolerance, min_relative_tolerance;
    float absolute_tolerance, min_absolute_tolerance;
    Array results;
    int scale_slot; // the word of `results` in which an earlier kernel stored the scale
    // The caller has subtracted A times a guess from b, and the word after the scale holds the
    // earlier max |b|. That is then r0 in `relative_tolerance r0`, so the guess does not change the
    // threshold. Unless the residual is below the minimum tolerances, there is at least one
    // iteration.
    bool has_initial_guess;
    int iterations_slot; // the word that receives the iteration count as a float, or -1
    bool computes_mean;  // of x, in scalars[PCG_MEAN], which is otherwise 0
    Array error_flag;    // if word 0 is zero, a failed solve stores {step_tag, FAILURE_SOLVE}
    int step_tag;
    int fixed_iterations; // if not 0, stops after this many without failing
    // The tolerances apply to sqrt(r . z), which estimates the energy norm of the error, instead of
    // max |r|. The scale is the square root of the start pass's sum, and min_absolute_tolerance is
    // unused. The iteration that meets them is completed, and the update reports no residual. A
    // breakdown ends the solve without failing it, since no iteration increases that norm.
    bool uses_energy_norm;
    RnPcgTerm term; // none if its functions are null
    int kind; // from 0 to 255: a GPU predicts the iteration count from earlier solves of this kind
} RnPcgOptions;

typedef struct RnPcg {
    RnDevice *device;
    Array scalars; // see scalars_kernels.h; the partial results follow them
    int max_workgroup_count;
    const Field *preconditioned, *residual; // the operator sets these if it accepts a term
} RnPcg;

// A launch of `count` workgroups that reduce, and need no other workgroup memory.
static inline RnExtent rn_get_pcg_extent(int count) {
    return (RnExtent){.x = count,
                      .shared_words = PCG_QUANTITY_COUNT * VIRTUAL_LANES,
                      .workgroup_size = VIRTUAL_LANES};
}

// Neither struct may move until the storage is released.
void rn_reserve_pcg(RnPcg *pcg, int max_workgroup_count, RnStorage *storage);

void rn_solve_pcg(RnPcg *pcg, const RnPcgOperator *passes, const void *user,
                  const RnPcgOptions *options);
