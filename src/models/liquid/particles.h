// The liquid's particles: their capacity, sources, advection and transfer to the grid.
#pragma once

#include "models/liquid/liquid.h"

// particles.c
[[nodiscard]] RnStatus rn_reserve_liquid_particles(RnLiquid *liquid);
int rn_get_max_particle_capacity(const RnLiquid *liquid);
// The default limit of a scene with inlets: the particles of a full domain, and any headroom.
int rn_get_inflow_particle_limit(const RnLiquid *liquid, bool has_outflow);
// Applies the host state's `raised_particle_limit`, and fits the reducer to it.
[[nodiscard]] RnStatus rn_fit_particle_limit(RnLiquid *liquid);
int rn_count_particles(RnLiquid *liquid); // exact, so it blocks on a GPU if they can be removed
[[nodiscard]] RnStatus rn_resize_particle_buffers(RnLiquid *liquid, int capacity);
[[nodiscard]] RnStatus rn_fit_particle_buffers(RnLiquid *liquid, int emitted_count); // for a step

// As rn_stage_particle, for a `point` in m.
// As rn_stage_particle_row, in m.
void rn_stage_liquid_particles(RnLiquid *liquid, const double first[3], double spacing, int count,
                               int64_t first_id);

// Moves the particles by `displacement`, into their scratch. The last `emitted_count` do not move.
void rn_advect_particles(RnLiquid *liquid, int emitted_count, double dt);

// Writes the positions with the pending density correction applied, into the particles' scratch.
void rn_compute_output_positions(RnLiquid *liquid);

// seeding.c
[[nodiscard]] RnStatus rn_count_initial_particles(RnLiquid *liquid);
void rn_seed_particles(RnLiquid *liquid);

// p2g.c
void rn_reserve_transfer(RnLiquid *liquid);

// The particles must be advected and sorted, and not yet reordered.
void rn_transfer_particles_to_grid(RnLiquid *liquid, double dt);
