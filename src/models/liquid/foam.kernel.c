// A free slot tries to spawn at one random liquid particle, and reads no other slot. The local
// density classifies a particle: spray in the air, foam at the surface, a bubble below it.
#include "models/liquid/fields.kernel.h"
#include "models/liquid/foam_kernels.h"
#include "models/liquid/state.kernel.h"

// In units of wave_speed and of the time that it takes to cross a cell.
static const float MIN_SPAWN_STRAIN = 0.35f, MAX_SPAWN_STRAIN = 1.0f; // spawning starts; saturates
static const float SPAWN_RATE = 6.0f, DRAG_RATE = 3.0f;
static const float RISING_SPEED = 0.4f, SCATTER_SPEED = 0.8f;

// Groups of 16 slots share the decision whether to try spawning, so that a vector can skip the
// work.
enum { SLOT_GROUP_SHIFT = 4 };

typedef struct FoamParticle {
    Vector3 position, velocity;
    Real lifetime;
} FoamParticle;

// In [0, 1).
KERNEL_FUNCTION Real sample_uniform(Ints key, int stream) {
    return to_real((hash_ints(key ^ (stream << 26)) >> 8) & 0xffffff) * 5.9604645e-8f;
}

KERNEL_FUNCTION Real linear_ramp(Real x, float low, float high) {
    return saturate_real((x - low) / (high - low));
}

typedef struct LocalFlow {
    Vector3 velocity;
    Real strain_rate; // the Frobenius norm, times max_spacing; zero for rigid motion
} LocalFlow;

KERNEL_FUNCTION LocalFlow sample_local_flow(const UpdateFoam *args, Position position) {
    LocalFlow flow;
    Real gradient[9];
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Interpolant sample =
            interpolate_with_gradient(args->grid, args->velocity, axis, position, axis);
        flow.velocity.xyz[axis] = zero_if_unknown(sample.value);
        UNROLLED
        for (int along = 0; along < 3; along++)
            gradient[3 * axis + along] =
                zero_unless(is_known(sample.value) & is_known(sample.gradient.xyz[along]),
                            sample.gradient.xyz[along] * args->grid.inverse_spacing[along]);
    }
    Real norm_squared = splat(0.0f);
    UNROLLED
    for (int k = 0; k < 9; k++) {
        const Real strain = 0.5f * (gradient[k] + gradient[k % 3 * 3 + k / 3]);
        norm_squared += strain * strain;
    }
    flow.strain_rate = sqrt_real(norm_squared);
    return flow;
}

// The probability that a free slot spawns in this step, at full agitation and exposure.
KERNEL_FUNCTION float get_max_spawn_probability(const UpdateFoam *args, int particle_count) {
    return (SPAWN_RATE * args->wave_speed * args->dt_over_dx) *
           (to_float(particle_count) /
            to_float(-min_int(-particle_count, -args->total_particle_count)));
}

// The lifetime is zero if the attempt fails. It succeeds with `gain` times the agitation and the
// exposure as its probability.
KERNEL_FUNCTION FoamParticle spawn_foam(const UpdateFoam *args, Ints key, int particle_count,
                                        Real gain) {
    const Position source = get_particle_position(
        gather_quad(args->particles, (key & 0x7fffffff) % splat_int(particle_count)));
    const LocalFlow flow = sample_local_flow(args, source);
    const Real agitation =
        linear_ramp(flow.strain_rate / args->wave_speed, MIN_SPAWN_STRAIN, MAX_SPAWN_STRAIN);
    const Real threshold = sample_uniform(key, 1);
    FoamParticle foam = {flow.velocity, flow.velocity, splat(0.0f)};
    if (!any_lane(threshold < gain * agitation))
        return foam;
    const Real exposure = linear_ramp(
        interpolate_value(args->grid, args->density, 0, source, CELL_CENTERED), 0.95f, 0.7f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        foam.position.xyz[axis] = fixed_to_cells(source.xyz[axis]);
        foam.velocity.xyz[axis] += (SCATTER_SPEED * args->wave_speed) * agitation *
                                   (2.0f * sample_uniform(key, 3 + axis) - 1.0f);
    }
    foam.lifetime = zero_unless(threshold < gain * agitation * exposure,
                                args->lifetime * (0.5f + sample_uniform(key, 2)));
    return foam;
}

typedef struct LiquidSample {
    Vector3 velocity;
    Real density;
} LiquidSample;

KERNEL_FUNCTION LiquidSample sample_liquid_state(const UpdateFoam *args, Position position) {
    LiquidSample liquid = {
        interpolate_velocity(args->grid, args->velocity, position),
        interpolate_value(args->grid, args->density, 0, position, CELL_CENTERED)};
    if (args->has_coarse_cells == 0)
        return liquid;
    Position coarse_position;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        coarse_position.xyz[axis] = position.xyz[axis] >> 1;
    const Mask is_interior = interpolate_value(args->coarse, args->coarse_state, COARSE_INTERIOR,
                                               coarse_position, CELL_CENTERED) > 0.0f;
    if (!any_lane(is_interior))
        return liquid;
    liquid.density = select_real(is_interior, splat(1.0f), liquid.density);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        liquid.velocity.xyz[axis] =
            select_real(is_interior,
                        interpolate_value(args->coarse, args->coarse_state, COARSE_VELOCITY + axis,
                                          coarse_position, axis),
                        liquid.velocity.xyz[axis]);
    return liquid;
}

// With increasing density, drag replaces gravity. Buoyancy lifts a particle to the surface.
KERNEL_FUNCTION FoamParticle advance_foam(const UpdateFoam *args, FoamParticle before) {
    const Grid3 grid = args->grid;
    const LiquidSample liquid = sample_liquid_state(args, to_position(before.position));
    const Real wetness = linear_ramp(liquid.density, 0.1f, 0.4f);
    const Real drag =
        1.0f - exp_negative((DRAG_RATE * args->wave_speed * args->dt_over_dx) * wetness);
    const Real rising =
        (RISING_SPEED * args->wave_speed) * linear_ramp(liquid.density, 0.42f, 0.8f);

    FoamParticle foam;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        foam.velocity.xyz[axis] = lerp(
            before.velocity.xyz[axis] + (args->dt * args->gravity.xyz[axis]) * (1.0f - wetness),
            liquid.velocity.xyz[axis] + args->up.xyz[axis] * rising, drag);
        foam.position.xyz[axis] =
            before.position.xyz[axis] +
            (args->dt_over_dx * grid.inverse_spacing[axis]) * foam.velocity.xyz[axis];
    }
    foam.lifetime = before.lifetime - args->dt;

    // Spray is removed on contact with a closed side; foam and bubbles slide along it.
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Real inside = clamp_real(foam.position.xyz[axis], 0.0f, to_float(grid.cells[axis]));
        const Mask hits_boundary = inside != foam.position.xyz[axis];
        const Ints side =
            select_ints(inside > 0.0f, splat_int(2 << (2 * axis)), splat_int(1 << (2 * axis)));
        foam.lifetime = zero_if(
            hits_boundary & ((wetness == 0.0f) | ((side & grid.open_sides) != 0)), foam.lifetime);
        foam.velocity.xyz[axis] = zero_if(hits_boundary, foam.velocity.xyz[axis]);
        foam.position.xyz[axis] = inside;
    }
    if (args->sdf.channels > 0) {
        const Position new_position = to_position(foam.position);
        Real clearance = interpolate_sdf(grid, args->sdf, SDF_DISTANCE, new_position);
        if (args->sdf.channels > SDF_DRAIN_DISTANCE)
            clearance = min_real(
                clearance, interpolate_sdf(grid, args->sdf, SDF_DRAIN_DISTANCE, new_position));
        foam.lifetime = zero_unless(clearance >= 0.0f, foam.lifetime);
    }
    return foam;
}

KERNEL_FUNCTION FoamParticle select_foam(Mask mask, FoamParticle if_true, FoamParticle if_false) {
    return (FoamParticle){select_vector(mask, if_true.position, if_false.position),
                          select_vector(mask, if_true.velocity, if_false.velocity),
                          select_real(mask, if_true.lifetime, if_false.lifetime)};
}

LANE_KERNEL update_foam(const UpdateFoam *args, Index2 idx) {
    FoamParticle foam = {load_vector(args->foam, FOAM_POSITION, idx),
                         load_vector(args->foam, FOAM_VELOCITY, idx),
                         load_cell(get_channel(args->foam, FOAM_LIFETIME), idx.i, idx.j)};

    const Ints slot = iota(idx.j * POINTS_PER_ROW + idx.i);
    const int particle_count = load_int(args->counters, COUNTER_PARTICLES);
    const Real max_probability =
        splat(get_max_spawn_probability(args, -min_int(-particle_count, -1)));
    const Mask is_alive = foam.lifetime > 0.0f,
               tries_spawning = (foam.lifetime <= 0.0f) & (slot < args->count) &
                                (sample_uniform(hash_ints(slot >> SLOT_GROUP_SHIFT) ^ args->seed,
                                                6) < max_probability);
    if (any_lane(is_alive))
        foam = select_foam(is_alive, advance_foam(args, foam), foam);
    if (particle_count > 0 && any_lane(tries_spawning))
        foam = select_foam(tries_spawning,
                           spawn_foam(args, hash_ints(hash_ints(slot) ^ args->seed), particle_count,
                                      max_real(max_probability, splat(1.0f))),
                           foam);

    const Mask survives = foam.lifetime > 0.0f;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        store_cell(get_channel(args->foam, FOAM_POSITION + axis), idx.i, idx.j,
                   zero_unless(survives, flush_tiny(foam.position.xyz[axis])));
        store_cell(
            get_channel(args->foam, FOAM_VELOCITY + axis), idx.i, idx.j,
            zero_unless(survives, flush_tiny(clamp_real(foam.velocity.xyz[axis], -MAX_KNOWN_SPEED,
                                                        MAX_KNOWN_SPEED))));
    }
    store_cell(get_channel(args->foam, FOAM_LIFETIME), idx.i, idx.j,
               zero_unless(survives, foam.lifetime));
}
