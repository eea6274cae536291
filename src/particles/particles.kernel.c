#include "particles/particles.kernel.h"

LANE_KERNEL append_particles(const AppendParticles *args, Index2 idx) {
    const int first = get_first_particle(idx), count = load_int(args->counters, COUNTER_PARTICLES);
    if (first < args->count)
        store_quad(args->particles, count + first, count + args->count,
                   load_particles(args->new_particles, first, args->count));
}

LANE_KERNEL clamp_particles(const ClampParticles *args, Index2 idx) {
    const int first = get_first_particle(idx);
    if (first >= args->count)
        return;
    const Quad particle = load_particles(args->particles, first, args->count);
    const Position p = clamp_to_domain(args->grid, get_particle_position(particle));
    store_quad(args->particles, first, args->count, make_particle(p, particle.w));
}
