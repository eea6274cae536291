// dx/dt = u(x) + settling + flutter by the midpoint rule, plus a random walk.
#include "grid/paths.kernel.h"
#include "grid/random.kernel.h"
#include "grid/stencil.kernel.h"
#include "models/flow/tracers_kernels.h"

static const float CLEARANCE = 0.05f;        // minimum distance to a solid, in cells
static const float FLUTTER_FREQUENCY = 1.1f; // Hz

// A parabolic approximation of a sine, accurate to 6%. The phase is in turns.
KERNEL_FUNCTION Real approximate_sine(Real turns) {
    const Real x = 2.0f * split_coordinate(clamp_displacement(turns)).fraction - 1.0f;
    return 4.0f * x * (1.0f - abs_real(x));
}

KERNEL_FUNCTION Displacement2 load_position(Field particles, Index2 idx) {
    return (Displacement2){load_channel_at(particles, TRACER_X, idx),
                           load_channel_at(particles, TRACER_Y, idx)};
}

KERNEL_FUNCTION Displacement2 select_position(Mask mask, Displacement2 a, Displacement2 b) {
    return (Displacement2){select_real(mask, a.x, b.x), select_real(mask, a.y, b.y)};
}

KERNEL_FUNCTION Real confine_coordinate(Real cells, int count, bool is_periodic) {
    const float period = to_float(count);
    if (is_periodic)
        return clamp_real(cells -
                              period * to_real(floor_to_ints(clamp_displacement(cells / period))),
                          0.0f, period);
    return clamp_real(cells, 0.0f, period);
}

KERNEL_FUNCTION Displacement2 confine_position(Field velocity, Displacement2 position) {
    return (Displacement2){
        confine_coordinate(position.x, velocity.nx, (velocity.periodic_axes & PERIODIC_X) != 0),
        confine_coordinate(position.y, velocity.ny, (velocity.periodic_axes & PERIODIC_Y) != 0)};
}

KERNEL_FUNCTION Displacement2 sample_particle_velocity(Field velocity, Displacement2 position) {
    const Index2 ghosts = offset_for_ghosts(velocity, (Index2){0, 0});
    const Displacement2 confined_position = confine_position(velocity, position);
    const Real x = confined_position.x + to_float(ghosts.i),
               y = confined_position.y + to_float(ghosts.j);
    return (Displacement2){interpolate(include_ghosts(get_u(velocity)), split_coordinate(x),
                                       split_coordinate(y - 0.5f)),
                           interpolate(include_ghosts(get_v(velocity)), split_coordinate(x - 0.5f),
                                       split_coordinate(y))};
}

KERNEL_FUNCTION Real sample_tracer_distance(const AdvectTracers *args, Real x, Real y) {
    const Displacement2 position = confine_position(args->velocity, (Displacement2){x, y});
    return sample_solid_distance(args->sdf, position.x, position.y);
}

// Splits the path into short segments, and projects each end out of the solids along the normal. A
// segment that would still end inside, as in a sharp corner, is skipped.
KERNEL_FUNCTION Displacement2 resolve_solid_collision(const AdvectTracers *args, Displacement2 from,
                                                      Displacement2 to) {
    if (args->has_solids == 0)
        return to;
    const Real start_distance = sample_tracer_distance(args, from.x, from.y);
    const Real length = abs_real(to.x - from.x) + abs_real(to.y - from.y);
    const Mask is_near = start_distance < length + CLEARANCE;
    if (!any_lane(is_near))
        return to;
    const Real segment_count =
        to_real(floor_to_ints(clamp_real(3.0f * length, 0.0f, 1023.0f))) + 1.0f;
    Displacement2 position = from;
    Real current_distance = start_distance;
    for (int segment = 0; any_lane(is_near & (segment_count > to_float(segment))); segment++) {
        const Real x = position.x + (to.x - from.x) / segment_count,
                   y = position.y + (to.y - from.y) / segment_count;
        const Real slope_x = sample_tracer_distance(args, position.x + 0.25f, position.y) -
                             sample_tracer_distance(args, position.x - 0.25f, position.y);
        const Real slope_y = sample_tracer_distance(args, position.x, position.y + 0.25f) -
                             sample_tracer_distance(args, position.x, position.y - 0.25f);
        const Real push_out = positive_part(CLEARANCE - sample_tracer_distance(args, x, y)) /
                              sqrt_real(slope_x * slope_x + slope_y * slope_y + 1e-6f);
        const Displacement2 projected = {x + push_out * slope_x, y + push_out * slope_y};
        const Real new_distance = sample_tracer_distance(args, projected.x, projected.y);
        const Mask is_accepted =
            (segment_count > to_float(segment)) &
            (new_distance >= min_real(current_distance, splat(0.5f * CLEARANCE)));
        position = select_position(is_accepted, projected, position);
        current_distance = select_real(is_accepted, new_distance, current_distance);
    }
    return select_position(is_near, position, to);
}

KERNEL_FUNCTION Mask is_outside_domain(const AdvectTracers *args, Displacement2 position) {
    return ((position.x < 0.0f) & (splat_int(args->is_permeable[0]) != 0)) |
           ((position.y < 0.0f) & (splat_int(args->is_permeable[2]) != 0)) |
           ((position.x > to_float(args->velocity.nx)) & (splat_int(args->is_permeable[1]) != 0)) |
           ((position.y > to_float(args->velocity.ny)) & (splat_int(args->is_permeable[3]) != 0));
}

KERNEL_FUNCTION Real load_swarm_parameter(const AdvectTracers *args, Index2 idx, int word) {
    return gather(args->swarms,
                  floor_to_ints(load_channel_at(args->origins, ORIGIN_SWARM, idx)) * SWARM_WORDS +
                      word);
}

// The position of a free particle after one step. Random displacements are uniform, with variance 2
// diffusivity dt.
KERNEL_FUNCTION Displacement2 integrate_position(const AdvectTracers *args, Index2 idx,
                                                 Displacement2 position,
                                                 Displacement2 fluid_velocity, Real age, Ints key) {
    const Ints draws = key ^ args->step_seed;
    const Real settling = load_swarm_parameter(args, idx, SWARM_SETTLING);
    Displacement2 slip_velocity = {settling * args->down_x, settling * args->down_y};
    if (args->are_leaves != 0) {
        const Real turns = age * (FLUTTER_FREQUENCY + 0.3f * draw_signed_uniform(key, 1)) +
                           draw_signed_uniform(key, 2);
        Real airborne_weight = min_real(position.y, splat(1.0f)); // a landed leaf does not flutter
        if (args->has_solids != 0)
            airborne_weight =
                min_real(airborne_weight,
                         positive_part(sample_tracer_distance(args, position.x, position.y) -
                                       2.0f * CLEARANCE));
        const Real lateral_speed = load_swarm_parameter(args, idx, SWARM_FLUTTER) *
                                   approximate_sine(turns) * airborne_weight;
        slip_velocity = (Displacement2){slip_velocity.x - lateral_speed * args->down_y,
                                        slip_velocity.y + lateral_speed * args->down_x};
    }
    const float x = args->dt * args->inverse_dx, y = args->dt * args->inverse_dy;
    const Displacement2 middle = sample_particle_velocity(
        args->velocity,
        (Displacement2){position.x + 0.5f * x * (fluid_velocity.x + slip_velocity.x),
                        position.y + 0.5f * y * (fluid_velocity.y + slip_velocity.y)});
    const Real walk_scale = args->sqrt_dt * load_swarm_parameter(args, idx, SWARM_WALK_SCALE);
    return (Displacement2){position.x + clamp_displacement(x * (middle.x + slip_velocity.x) +
                                                           args->inverse_dx * walk_scale *
                                                               draw_signed_uniform(draws, 3)),
                           position.y + clamp_displacement(y * (middle.y + slip_velocity.y) +
                                                           args->inverse_dy * walk_scale *
                                                               draw_signed_uniform(draws, 4))};
}

// The detachment threshold varies by 30% between leaves. The timer resets when the speed drops
// below it.
KERNEL_FUNCTION Real update_detachment_timer(const AdvectTracers *args, Index2 idx,
                                             Displacement2 fluid_velocity, Real age, Ints key) {
    const Real threshold =
        load_swarm_parameter(args, idx, SWARM_GRIP) * (1.0f + 0.3f * draw_signed_uniform(key, 5));
    return select_real(fluid_velocity.x * fluid_velocity.x + fluid_velocity.y * fluid_velocity.y >
                           threshold * threshold,
                       age + args->dt, -load_swarm_parameter(args, idx, SWARM_HOLD));
}

// A tracer that exits or expires restarts at its origin. A leaf that exits stays outside.
LANE_KERNEL advect_tracers(const AdvectTracers *args, Index2 idx) {
    UNROLLED
    for (int channel = 0; channel < 3; channel++) { // the rows are too short for hardware prefetch
        prefetch(get_channel(args->state, channel), idx.i, idx.j + 2);
        prefetch(get_channel(args->origins, channel), idx.i, idx.j + 2);
    }
    const Displacement2 position = load_position(args->state, idx);
    const Displacement2 fluid_velocity = sample_particle_velocity(args->velocity, position);
    const Real age = load_channel_at(args->state, TRACER_AGE, idx);
    const Ints key = hash_ints(iota(idx.j * POINTS_PER_ROW + idx.i) ^
                               args->particle_seed); // for its random numbers
    const Displacement2 destination = resolve_solid_collision(
                            args, position,
                            integrate_position(args, idx, position, fluid_velocity, age, key)),
                        wrapped = confine_position(args->velocity, destination);
    Displacement2 next;
    Real new_age = age + args->dt;
    if (args->are_leaves != 0) {
        const Mask is_stationary = (age < 0.0f) | is_outside_domain(args, position),
                   is_exiting = is_outside_domain(args, destination);
        next = select_position(is_stationary, position,
                               select_position(is_exiting, destination, wrapped));
        new_age = select_real(
            age < 0.0f, update_detachment_timer(args, idx, fluid_velocity, age, key), new_age);
    } else {
        const Real lifetime = load_swarm_parameter(args, idx, SWARM_LIFETIME);
        const Mask has_expired = (lifetime > 0.0f) & (new_age >= lifetime),
                   is_reseeded = has_expired | is_outside_domain(args, destination);
        next = select_position(is_reseeded, load_position(args->origins, idx), wrapped);
        new_age = select_real(has_expired, min_real(new_age - lifetime, splat(args->dt)),
                              select_real(is_reseeded, splat(0.0f), new_age));
    }
    store_channel_at(args->state, TRACER_X, idx, next.x);
    store_channel_at(args->state, TRACER_Y, idx, next.y);
    store_channel_at(args->state, TRACER_AGE, idx, new_age);
}
