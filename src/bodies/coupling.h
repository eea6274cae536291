// The bodies' part of a pressure solve; coupling_kernels.h has the equations. After a model's
// kernel has built the rows with rows.kernel.h, and after rn_accelerate_bodies, a projection is:
//     assemble the right-hand side, which is minus the fluid's net outflow
//     rn_subtract_body_outflow
//     solve, with rn_get_coupling_term in the options
//     rn_apply_body_pressure
// All the solver's vectors must have one layout. A cell's equation is its outflow per unit volume,
// so a weight is an area over the cell's volume, in the table's units.
#pragma once

#include "bodies/body_set.h"
#include "solvers/pcg/pcg.h"

enum { RN_MAX_BODY_SUMS = 28 };

// One workgroup for each body, with memory for `quantity_count` sums, at most RN_MAX_BODY_SUMS.
RnExtent rn_get_body_workgroup_extent(const RnBodySet *set, int quantity_count);
// The same for a kernel whose workgroups store partial results, and share all bodies between them.
RnExtent rn_get_body_partials_extent(const RnBodySet *set, int quantity_count);
void rn_reserve_coupling_workgroups(const RnBodySet *set);

CoupledBodies rn_get_coupled_bodies(const RnBodySet *set);

// If `rhs` already has the outflow of BODY_DRIFT_VELOCITY, only the change is subtracted.
void rn_subtract_body_outflow(const RnBodySet *set, Field rhs, bool has_drift_outflow);

// Adds the term's diagonal to the solver's matrix, or removes it again, and makes the term omit it.
// The preconditioner then includes it, which small bodies need for few iterations. `vector_pages`
// and `diagonal_pages` have the same cells, and `vector_origin` is that of the solver's vectors.
void rn_change_matrix_diagonal(const RnBodySet *set, int vector_origin, Field vector_pages,
                               Field diagonal_pages, bool is_removed);

// It has no functions if the set is empty. The set must not move during the solve.
RnPcgTerm rn_get_coupling_term(const RnBodySet *set);

// `dt` is that of rn_accelerate_bodies.
void rn_apply_body_pressure(const RnBodySet *set, Field solution, double dt);
