// A stable counting sort of the particles by cell, in two forms that give the same order.
//
// In the parallel form an atomic increment assigns slots in arbitrary order, so each cell's
// particles are then ranked by their previous index. The serial form does a quarter of that work.
#include "particles/particles.kernel.h"

enum { FIRST_IN_CELL = 0x40000000 }; // flags a cell's first entry in the unranked list

enum { RANK_BATCH_SIZE = 1024 };

// The serial kernels run as one workgroup of one invocation.
WORKGROUP_KERNEL count_particles(const SortSerially *args, Workgroup group) {
    const int count = load_int(args->counters, COUNTER_PARTICLES) + args->appended_count;
    for (int particle = group.index; particle < count; particle++) {
        const int bin = load_int(args->sort_buffer, args->sort_layout.unranked_offset + particle);
        if (bin >= 0)
            store_int(args->counts, bin, load_int(args->counts, bin) + 1);
    }
}

// Fills each cell from its end, which the scan has stored, and so leaves the offset of its start.
// Ranks replace a batch's bins first: a store at a rank would delay the next particle's loads.
WORKGROUP_KERNEL order_particles(const SortSerially *args, Workgroup group) {
    const int list = args->sort_layout.unranked_offset;
    for (int end = load_int(args->counters, COUNTER_UNSORTED); end > group.index;
         end -= RANK_BATCH_SIZE) {
        const int first = end - min_int(end, RANK_BATCH_SIZE);
        for (int particle = end - 1; particle >= first; particle--) {
            const int bin = load_int(args->sort_buffer, list + particle);
            int rank = -1;
            if (bin >= 0 && bin < args->sort_layout.sink_offset) {
                rank = load_int(args->sort_buffer, bin) - 1;
                store_int(args->sort_buffer, bin, rank);
            }
            store_int(args->sort_buffer, list + particle, rank);
        }
        for (int particle = first; particle < end; particle++) {
            const int rank = load_int(args->sort_buffer, list + particle);
            if (rank >= 0)
                store_int(args->sort_buffer, args->sort_layout.order_offset + rank, particle);
        }
    }
}

LANE_KERNEL bin_particles(const SortParticles *args, Index2 idx) {
    const int first = get_first_particle(idx), count = load_int(args->counters, COUNTER_UNSORTED);
    if (first >= count)
        return;
    prefetch_particles(args->advected, first);
    const Ints slot = load_ints(args->sort_buffer, args->sort_layout.order_offset + first);
    const Position p = get_particle_position(load_particles(args->advected, first, count));
    const Ints cell = get_cell_number(args->grid, args->sort_buffer, args->sort_layout, p);
    const Ints start = to_bits(gather(args->sort_buffer, max_ints(cell, splat_int(0))));
    const Mask is_retained = (slot >= 0) & (iota(first) < count);
    scatter_ints(
        args->sort_buffer,
        args->sort_layout.unranked_offset + start + select_ints(is_retained, slot, splat_int(0)),
        iota(first) | select_ints(slot == 0, splat_int(FIRST_IN_CELL), splat_int(0)), is_retained);
}

// The rank is the slot, less the earlier slots with a larger index, plus the later ones with a
// smaller index.
LANE_KERNEL rank_particles(const SortParticles *args, Index2 idx) {
    const int first = get_first_particle(idx), count = load_int(args->counters, COUNTER_PARTICLES),
              list = args->sort_layout.unranked_offset + first;
    if (first >= count)
        return;
    const Mask is_valid = iota(first) < count;
    const Ints entry = load_ints(args->sort_buffer, list), particle = entry & (FIRST_IN_CELL - 1);
    Ints rank = iota(first);
    Mask is_searching = is_valid & (entry < FIRST_IN_CELL);
    for (int behind = 1; any_lane(is_searching); behind++) {
        const Ints other = load_ints(args->sort_buffer, list - behind);
        rank -= select_ints(is_searching & ((other & (FIRST_IN_CELL - 1)) > particle), splat_int(1),
                            splat_int(0));
        is_searching = is_searching & (other < FIRST_IN_CELL);
    }
    is_searching = is_valid;
    for (int ahead = 1; any_lane(is_searching); ahead++) {
        const Ints other = load_ints(args->sort_buffer, list + ahead);
        is_searching = is_searching & (other < FIRST_IN_CELL) & (iota(first + ahead) < count);
        rank += select_ints(is_searching & (other < particle), splat_int(1), splat_int(0));
    }
    scatter_ints(args->sort_buffer, args->sort_layout.order_offset + rank, particle, is_valid);
}

LANE_KERNEL reorder_particles(const ReorderParticles *args, Index2 idx) {
    const int first = get_first_particle(idx), count = load_int(args->counters, COUNTER_PARTICLES);
    if (first >= count)
        return;
    const Ints particle =
        select_ints(iota(first) < count,
                    load_sorted_indices(args->sort_buffer, args->sort_layout, first), splat_int(0));
    prefetch_particles(args->particles, first);
    for (int lane = 0; LANES > 1 && lane < LANES; lane += 4)
        prefetch_quad(args->advected, load_sorted_index(args->sort_buffer, args->sort_layout,
                                                        min_int(first + 128 + lane, count - 1)));
    store_quad(args->particles, first, count, gather_quad(args->advected, particle));
}
