// Particle advection, with collisions against walls and solids.
#include "grid/stencil_cache.kernel.h"
#include "models/liquid/advect_kernels.h"
#include "models/liquid/state.kernel.h"
#include "particles/particles.kernel.h"

static const float CLEARANCE = 0.1f; // minimum distance from a wall or solid, in cells

// Stops one cell outside the domain, so that the fixed-point sum cannot overflow.
KERNEL_FUNCTION Position displace_position(Grid3 grid, Position p, Vector3 cells, Real fraction) {
    Position result;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Ints offset = cells_to_fixed(cells.xyz[axis] * fraction);
        const Ints max_offset = (grid.cells[axis] + 1) * UNITS_PER_CELL - p.xyz[axis];
        result.xyz[axis] = p.xyz[axis] + min_ints(offset, max_offset);
    }
    return result;
}

KERNEL_FUNCTION Position select_position(Mask mask, Position if_true, Position if_false) {
    Position result;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        result.xyz[axis] = select_ints(mask, if_true.xyz[axis], if_false.xyz[axis]);
    return result;
}

KERNEL_FUNCTION Position push_out_of_solid(Grid3 grid, Position p, Interpolant distance) {
    Vector3 normal;
    Real length_squared = splat(1e-12f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        normal.xyz[axis] = distance.gradient.xyz[axis] * get_laplacian_weight(grid, axis);
        length_squared += normal.xyz[axis] * distance.gradient.xyz[axis];
    }
    const Real depth = saturate_real(CLEARANCE - distance.value);
    return clamp_to_domain(grid,
                           displace_position(grid, p, normal, depth / sqrt_real(length_squared)));
}

// Slides one substep along the tangent plane at its start. The gradient inside a solid is
// unreliable, because it may point to another face.
KERNEL_FUNCTION Position slide_along_solid(Grid3 grid, Position p, Interpolant distance,
                                           Vector3 path, Real fraction) {
    Interpolant predicted = distance;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        predicted.value += distance.gradient.xyz[axis] * (path.xyz[axis] * fraction);
    return push_out_of_solid(grid, displace_position(grid, p, path, fraction), predicted);
}

// Moves a particle with the nearest solid first, so that the solid cannot tunnel past it. The
// relative displacement follows in substeps, each projected out along the normal. A substep that
// still ends inside, as in a sharp corner, is rejected.
KERNEL_PHASE Position advect_near_solids(Grid3 grid, Field sdf, float dt_over_dx, Position from,
                                         Vector3 displacement, Mask is_near) {
    Vector3 solid_displacement, relative;
    Real length = splat(0.0f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        solid_displacement.xyz[axis] = (dt_over_dx * grid.inverse_spacing[axis]) *
                                       interpolate_sdf(grid, sdf, SDF_VELOCITY + axis, from);
        relative.xyz[axis] = displacement.xyz[axis] - solid_displacement.xyz[axis];
        length = max_real(length, abs_real(relative.xyz[axis]));
    }
    const Real substep_count = floor_real(clamp_real(3.0f * length, 0.0f, 3000.0f)) + 1.0f;
    Position p =
        clamp_to_domain(grid, displace_position(grid, from, solid_displacement, splat(1.0f)));
    Interpolant distance = interpolate_distance(grid, sdf, p);
    for (int substep = 0; any_lane(is_near & (substep_count > to_float(substep))); substep++) {
        const Position next = slide_along_solid(grid, p, distance, relative, 1.0f / substep_count);
        const Position corrected =
            push_out_of_solid(grid, next, interpolate_distance(grid, sdf, next));
        const Interpolant new_distance = interpolate_distance(grid, sdf, corrected);
        const Mask is_accepted =
            (substep_count > to_float(substep)) &
            (new_distance.value >= min_real(distance.value, splat(0.3f * CLEARANCE)));
        p = select_position(is_accepted, corrected, p);
        distance.value = select_real(is_accepted, new_distance.value, distance.value);
        distance.gradient = select_vector(is_accepted, new_distance.gradient, distance.gradient);
    }
    return p;
}

KERNEL_FUNCTION Mask is_past_open_side(Grid3 grid, Position p) {
    Mask is_past = get_empty_mask();
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        if (is_side_open(grid, 2 * axis))
            is_past = is_past | (p.xyz[axis] <= 0);
        if (is_side_open(grid, 2 * axis + 1))
            is_past = is_past | (p.xyz[axis] >= grid.cells[axis] * UNITS_PER_CELL - 1);
    }
    return is_past;
}

// The clearance applies only to closed sides.
KERNEL_FUNCTION Position clamp_to_walls(Grid3 grid, Position p) {
    const int margin = to_int(CLEARANCE * to_float(UNITS_PER_CELL));
    Position result;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        result.xyz[axis] =
            clamp_ints(p.xyz[axis], margin * bool_to_int(!is_side_open(grid, 2 * axis)),
                       grid.cells[axis] * UNITS_PER_CELL - 1 -
                           (margin - 1) * bool_to_int(!is_side_open(grid, 2 * axis + 1)));
    return result;
}

// A position outside the stored blocks, as a damaged checkpoint may have, gives the first sink.
KERNEL_FUNCTION Ints get_sink_word(const AdvectParticles *args, Position p) {
    const Ints number =
        gather_cell_numbers(get_coarse_grid(args->grid), args->sort_buffer,
                            args->sort_layout.sink_numbering, p.xyz[0] >> (FRACTION_BITS + 1),
                            p.xyz[1] >> (FRACTION_BITS + 1), p.xyz[2] >> (FRACTION_BITS + 1));
    return args->sort_layout.sink_offset + max_ints(number, splat_int(0));
}

enum { DISTANCE_PLANE = 3 }; // of the cache, after those of the displacement

typedef struct ParticleMotion {
    Vector3 displacement;
    Real solid_distance;
} ParticleMotion;

KERNEL_FUNCTION ParticleMotion interpolate_motion(const AdvectParticles *args, Workgroup group,
                                                  StencilCache cache, Position from) {
    const Grid3 grid = args->grid;
    ParticleMotion motion;
    motion.solid_distance = splat(0.0f);
    if (LANES > 1 && cache.is_used) {
        UNROLLED
        for (int axis = 0; axis < 3; axis++)
            motion.displacement.xyz[axis] =
                evaluate_stencil(gather_cached_stencil(grid, group, cache, axis, from, axis)).value;
        if (args->has_solids != 0)
            motion.solid_distance =
                evaluate_stencil(
                    gather_cached_stencil(grid, group, cache, DISTANCE_PLANE, from, NODE_CENTERED))
                    .value;
        return motion;
    }
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        motion.displacement.xyz[axis] =
            interpolate_value(grid, args->displacement, axis, from, axis);
    if (args->has_solids != 0)
        motion.solid_distance = interpolate_sdf(grid, args->sdf, SDF_DISTANCE, from);
    return motion;
}

// Returns each particle's bin for the sort. A particle-free coarse cell is the sink of the
// particles that begin the step in it.
KERNEL_FUNCTION Ints advect_vector(const AdvectParticles *args, Quad particle,
                                   ParticleMotion motion, int first, int old_count, int count) {
    const Position from = get_particle_position(particle);
    const Vector3 displacement =
        select_vector(iota(first) < old_count, motion.displacement, splat_vector(0.0f, 0.0f, 0.0f));
    Position to = displace_position(args->grid, from, displacement, splat(1.0f));
    if (args->has_solids != 0) {
        const Real length = (abs_real(displacement.xyz[0]) + abs_real(displacement.xyz[1])) +
                            abs_real(displacement.xyz[2]);
        const Mask is_near = motion.solid_distance < length + CLEARANCE;
        if (any_lane(is_near))
            to = select_position(is_near,
                                 advect_near_solids(args->grid, args->sdf, args->dt_over_dx, from,
                                                    displacement, is_near),
                                 to);
    }
    Ints remaining =
        select_ints(is_past_open_side(args->grid, to), splat_int(0), count - iota(first));
    to = clamp_to_walls(args->grid, to);
    store_quad(args->advected, first, count, make_particle(to, particle.w));
    if (args->has_drains != 0)
        remaining =
            select_ints(interpolate_sdf(args->grid, args->sdf, SDF_DRAIN_DISTANCE, to) < 0.0f,
                        splat_int(0), remaining);
    const Ints cell = select_ints(
        remaining > 0, get_cell_number(args->grid, args->sort_buffer, args->sort_layout, to),
        splat_int(-1));
    if (args->has_coarse_cells == 0)
        return cell;
    const Ints sink = get_sink_word(args, from);
    return select_ints((gather(args->sort_buffer, sink) != 0.0f) & (iota(first) < old_count), sink,
                       cell);
}

// Consecutive particles that share a cache.
typedef struct ParticleBatch {
    int end;
    StencilCache cache;
} ParticleBatch;

// The particles are sorted by layer and row, so a batch that ends with its layer is compact.
KERNEL_FUNCTION ParticleBatch prepare_batch(const AdvectParticles *args, Workgroup group, int start,
                                            int end) {
    ParticleBatch batch;
    batch.end = end;
    if (LANES == 1)
        return batch;
    Position p = get_particle_position(load_particles(args->particles, start, end));
    PositionBounds bounds = {p, p};
    const int layer = load_int(args->particles, 4 * start + 2) >> FRACTION_BITS;
    for (int first = start + LANES; first < batch.end; first += LANES) {
        p = get_particle_position(load_particles(args->particles, first, end));
        if (any_lane(p.xyz[2] >> FRACTION_BITS != layer))
            batch.end = first;
        else
            bounds = include_position(bounds, p);
    }
    batch.cache = plan_stencil_cache(args->grid, reduce_bounds(bounds), batch.end - start, 0,
                                     MAX_CACHED_DISPLACEMENTS);
    if (!batch.cache.is_used)
        return batch;
    for (int axis = 0; axis < 3; axis++)
        fill_stencil_cache(args->grid, group, batch.cache, axis, args->displacement, axis, axis);
    if (args->has_solids != 0)
        fill_stencil_cache(args->grid, group, batch.cache, DISTANCE_PLANE, args->sdf, SDF_DISTANCE,
                           NODE_CENTERED);
    return batch;
}

WORKGROUP_KERNEL advect_particles(const AdvectParticles *args, Workgroup group) {
    const int old_count = load_int(args->counters, COUNTER_PARTICLES),
              count = old_count - min_int(-args->emitted_count, 0),
              end = min_int((group.index + 1) * args->particles_per_workgroup, count);
    int start = group.index * args->particles_per_workgroup;
    while (start < end) {
        const ParticleBatch batch = prepare_batch(args, group, start, end);
        for (int first = start + group.invocation_index * LANES; first < batch.end;
             first += WORKGROUP_SIZE * LANES) {
            prefetch_particles(args->particles, first + PARTICLES_PER_ROW);
            prefetch_particles(args->advected, first);
            const Quad particle = load_particles(args->particles, first, count);
            const Ints bin = advect_vector(
                args, particle,
                interpolate_motion(args, group, batch.cache, get_particle_position(particle)),
                first, old_count, count);
            if (args->emitted_count >= 0)
                assign_sort_slots(args->counts, args->sort_buffer, args->sort_layout, first, bin);
        }
        start = batch.end;
    }
}
