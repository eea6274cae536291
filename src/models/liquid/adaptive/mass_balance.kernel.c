// The mass balance of particle-free cells, and reseeding from them.
//
// A coarse cell stores the mass of the particles that it absorbs, and that mass is advected with
// the flow. It becomes particles again: all at once when the cell stops being particle-free, and
// one layer at a time where the flow enters a cell with particles. Mass is therefore conserved.
#include "models/liquid/adaptive/coarse_cells.kernel.h"

static const float WHOLE_CELL = -1.0f; // a value of COARSE_RESEED_SIDE

// A random number in [0, 1) for each coarse cell, step and `stream`.
KERNEL_FUNCTION Real sample_cell_uniform(GridLevels grids, Index3 p, int step_tag, int stream) {
    const int row_length = (grids.coarse.cells[0] / SEGMENT_WIDTH + 1) * SEGMENT_WIDTH;
    const Ints key = hash_ints(iota(p.i + get_row_number3(grids.coarse, p) * row_length) ^
                               hash_ints(splat_int(step_tag)));
    return to_real(hash_ints(key ^ stream) & 0xffffff) * (1.0f / 16777216.0f);
}

// The mass exchange of a particle-free cell in one step.
typedef struct MassExchange {
    Real outflow;    // to other particle-free cells, in cells of displacement
    Real side;       // a random side whose neighbor has particles, weighted by outflow
    Real layer_size; // particles per layer on that side, or 0 if there is none
} MassExchange;

KERNEL_FUNCTION MassExchange compute_mass_exchange(const ProposeCoarseCells *args, Index3 p) {
    const GridLevels proposal = get_proposal(args->grids, args->proposed_cells);
    MassExchange exchange = {splat(0.0f), splat(0.0f), splat(0.0f)};
    Real total_weight = splat(0.0f);
    UNROLLED
    for (int side = 0; side < 6; side++) {
        const Real displacement = get_outward_displacement(args->grids, args->dt_over_dx, p, side);
        const Index3 neighbor = get_neighbor_index(p, side);
        exchange.outflow += zero_unless(is_particle_free_cell(proposal, neighbor), displacement);
        const Mask has_particles = is_particle_cell(proposal, neighbor);
        if (any_lane(has_particles)) {
            const Real weight = zero_unless(has_particles, max_real(displacement, splat(1e-6f)));
            total_weight += weight;
            const Mask is_selected =
                has_particles &
                (sample_cell_uniform(args->grids, p, args->step_tag, side) * total_weight <=
                 weight);
            exchange.side = select_real(is_selected, splat(to_float(side)), exchange.side);
            exchange.layer_size =
                select_real(is_selected,
                            splat(to_float(args->rest_lattice.counts[(side / 2 + 1) % 3] *
                                           args->rest_lattice.counts[(side / 2 + 2) % 3])),
                            exchange.layer_size);
        }
    }
    return exchange;
}

LANE_KERNEL update_mass_balance(const ProposeCoarseCells *args, Index2 idx) {
    const GridLevels grids = args->grids;
    const GridLevels proposal = get_proposal(grids, args->proposed_cells);
    const Index3 p = get_coarse_index(grids, idx);
    const Mask is_particle_free = is_particle_free_cell(proposal, p);
    const float full_mass = args->rest_lattice.particle_count;
    Real stored_mass = load_coarse_cell(grids, COARSE_CELL_MASS, p), interior = splat(0.0f);
    Real reseed_count = splat(0.0f), side = splat(WHOLE_CELL);
    store_coarse_state(grids, COARSE_SURPLUS, p, stored_mass - full_mass);

    // Stochastic rounding, so that the remainders have zero mean.
    const Mask is_refilled = is_particle_free_cell(grids, p) & is_particle_cell(proposal, p);
    if (any_lane(is_refilled))
        reseed_count = zero_unless(
            is_refilled,
            floor_real(clamp_real(stored_mass + sample_cell_uniform(grids, p, args->step_tag, 6),
                                  0.0f, 1e6f)));
    const Real particle_free_flag = load_coarse_cell(proposal, COARSE_CELL_PARTICLE_FREE, p);
    if (any_lane(particle_free_flag != 0.0f)) {
        const MassExchange exchange = compute_mass_exchange(args, p);
        const Real layer_count =
            (stored_mass - full_mass) / max_real(exchange.layer_size, splat(1.0f)) + 0.5f;
        reseed_count = select_real(
            is_particle_free,
            exchange.layer_size * floor_real(clamp_real(layer_count, 0.0f, 16.0f)), reseed_count);
        side = select_real(is_particle_free, exchange.side, side);
        stored_mass -= zero_unless(is_particle_free, (0.5f * full_mass) * exchange.outflow);
        interior =
            find_neighborhood_min(grids, args->proposed_cells, COARSE_CELL_PARTICLE_FREE, p, 1.0f) *
            particle_free_flag;
    }
    store_coarse_cell(proposal, COARSE_CELL_INTERIOR, p, interior);
    store_coarse_cell(proposal, COARSE_CELL_MASS, p, flush_tiny(stored_mass - reseed_count));
    store_coarse_state(grids, COARSE_RESEED_SIDE, p, side);
    store_ints(args->counts, get_stored_number(idx),
               floor_to_ints(zero_unless(is_cell_in_grid(grids.coarse, p), reseed_count)));
}

// ---- Reseeding. Positions are in coarse cells from the cell's low corner. ----

// For an integer `divisor`, and an integer `x` below 2^22.
KERNEL_FUNCTION Real compute_modulo(Real x, Real divisor) {
    return x - divisor * floor_real((x + 0.5f) / divisor);
}

// Particles beyond one full lattice are offset between its points. An emitted layer is one particle
// thick, and lies as far outside the cell as its mass has flowed.
KERNEL_FUNCTION Vector3 compute_reseed_position(const ReseedParticles *args, Index3 p, int n) {
    const Real side = load_coarse_state(args->grids, COARSE_RESEED_SIDE, p);
    Vector3 counts, position;
    Real point_count = splat(1.0f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        counts.xyz[axis] = select_real(floor_real(0.5f * side) == to_float(axis), splat(1.0f),
                                       splat(to_float(args->rest_lattice.counts[axis])));
        point_count *= counts.xyz[axis];
    }
    const Real pass = floor_real((to_float(n) + 0.5f) / point_count);
    const Real start =
        floor_real(point_count * sample_cell_uniform(args->grids, p, args->step_tag, 7));
    Real point = compute_modulo(start + compute_modulo(splat(to_float(n)), point_count) *
                                            to_float(LATTICE_STRIDE),
                                point_count);
    const Real surplus = load_coarse_state(args->grids, COARSE_SURPLUS, p);
    const Real overhang = clamp_real(
        (surplus - (pass + 0.5f) * point_count) / args->rest_lattice.particle_count, 1e-3f, 0.999f);
    const Real phase = select_real(side < 0.0f, 0.5f + 0.382f * pass, splat(0.5f));
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Real index = compute_modulo(point, counts.xyz[axis]);
        point = floor_real((point + 0.5f) / counts.xyz[axis]);
        position.xyz[axis] =
            select_real(side == to_float(2 * axis), -overhang,
                        select_real(side == to_float(2 * axis + 1), 1.0f + overhang,
                                    (index + (phase - floor_real(phase))) / counts.xyz[axis]));
    }
    return position;
}

// The cell keeps its kind for one more step, and the mass that would have become particles.
KERNEL_FUNCTION void reject_proposal(const ReseedParticles *args, Index3 p, Ints reseed_count) {
    const GridLevels proposal = get_proposal(args->grids, args->proposed_cells);
    for (int channel = COARSE_CELL_ACTIVE; channel <= COARSE_CELL_INTERIOR; channel++)
        store_coarse_cell(proposal, channel, p, load_coarse_cell(args->grids, channel, p));
    store_coarse_cell(proposal, COARSE_CELL_MASS, p,
                      load_coarse_cell(proposal, COARSE_CELL_MASS, p) + to_real(reseed_count));
}

LANE_KERNEL reseed_particles(const ReseedParticles *args, Index2 idx) {
    const Index3 p = get_coarse_index(args->grids, idx);
    const int cell = get_stored_number(idx);
    const Ints first = load_ints(args->offsets, cell),
               count = load_ints(args->offsets, cell + 1) - first;
    if (load_int(args->feedback, FEEDBACK_IS_REJECTED) != 0) {
        reject_proposal(args, p, count);
        return;
    }
    const int particle_count = load_int(args->counters, COUNTER_PARTICLES),
              reseeded_count = load_int(args->counters, COUNTER_RESEEDED);
    for (int n = 0; any_lane(count > n); n++) {
        const Vector3 position = compute_reseed_position(args, p, n);
        const Ints particle = particle_count + first + n;
        const Mask is_written = (count > n) & (particle < args->capacity);
        UNROLLED
        for (int axis = 0; axis < 3; axis++)
            scatter_ints(args->particles, 4 * particle + axis,
                         get_axis_index(p, axis) * (2 * UNITS_PER_CELL) +
                             cells_to_fixed(2.0f * position.xyz[axis]),
                         is_written);
        scatter_ints(args->particles, 4 * particle + 3,
                     FIRST_RESEEDED_ID + ((reseeded_count + first + n) & (FIRST_RESEEDED_ID - 1)),
                     is_written);
    }
}

// Runs as one workgroup.
WORKGROUP_KERNEL count_reseeded(const ReseedParticles *args, Workgroup group) {
    if (group.invocation_index != 0 || load_int(args->feedback, FEEDBACK_IS_REJECTED) != 0)
        return;
    const int reseed_count = load_int(args->feedback, COUNTER_PARTICLES);
    store_int(args->counters, COUNTER_PARTICLES,
              min_int(load_int(args->counters, COUNTER_PARTICLES) + reseed_count, args->capacity));
    store_int(args->counters, COUNTER_RESEEDED,
              (load_int(args->counters, COUNTER_RESEEDED) + reseed_count) &
                  (FIRST_RESEEDED_ID - 1));
}
