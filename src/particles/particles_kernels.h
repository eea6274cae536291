// The layout of particles and of their counting sort, shared by the host and the kernels.
#pragma once

#include "grid/grid3_kernels.h"
#include "particles/scan_kernels.h"

// A particle is four integers: its fixed-point position in cells, and an identifier. Particle
// arrays are launched as rows of this length.
enum { PARTICLES_PER_ROW = 1024 };

// The first words of the counters. COUNTER_UNSORTED is the particle count before the last sort.
enum { COUNTER_PARTICLES = SCAN_TOTAL, COUNTER_UNSORTED = SCAN_PREVIOUS_TOTAL };

// The sort buffer holds the offset in the sorted order of each stored cell, by its number. These
// follow.
typedef struct SortLayout {
    // A word for each sink, which is the owner's. At the same offset, the counts have the number of
    // particles that each sink has absorbed, until the owner clears them.
    int sink_offset;
    int cell_numbering, sink_numbering; // see grid3_kernels.h
    // Per rank: the particle's index before the sort. Until the parallel sort has read it, per
    // particle: its slot in its cell.
    int order_offset;
    // The same indices, in arbitrary order within a cell. In the serial sort, per particle: its
    // bin.
    int unranked_offset;
    SpecConstant is_serial; // one thread counts and orders the particles, with no atomics
} SortLayout;

typedef struct AppendParticles {
    QuadsIn new_particles;
    ArrayIn counters;
    QuadsOut particles;
    int count;
} AppendParticles;

typedef struct ClampParticles {
    Grid3 grid;
    QuadsOut particles;
    int count;
} ClampParticles;

typedef struct SortParticles {
    Grid3 grid;
    QuadsIn advected;
    ArrayIn counters;
    ArrayOut sort_buffer;
    SortLayout sort_layout;
} SortParticles;

typedef struct SortSerially {
    ArrayIn counters;
    ArrayOut counts, sort_buffer;
    SortLayout sort_layout;
    int appended_count;
} SortSerially;

typedef struct ReorderParticles {
    QuadsIn advected;
    ArrayIn counters, sort_buffer;
    QuadsOut particles;
    SortLayout sort_layout;
} ReorderParticles;

RN_KERNEL(append_particles, AppendParticles);
RN_KERNEL(clamp_particles, ClampParticles);
RN_KERNEL(count_particles, SortSerially);
RN_KERNEL(order_particles, SortSerially);
RN_KERNEL(bin_particles, SortParticles);
RN_KERNEL(rank_particles, SortParticles);
RN_KERNEL(reorder_particles, ReorderParticles);
