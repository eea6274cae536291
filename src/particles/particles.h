// Particles on a three-dimensional grid, kept sorted by cell.
//
// To move them, the owner's kernel writes the new records to `scratch` and calls assign_sort_slots
// (particles.kernel.h). rn_sort_particles then computes the new order, and rn_reorder_particles
// replaces the records. Between those two, kernels can read both the old and the new positions.
#pragma once

#include "grid/block_table.h"
#include "particles/particles_kernels.h"
#include "particles/scan.h"

typedef struct RnParticlesDef {
    const RnBlockTable *blocks;      // of the grid; a particle outside them is removed
    const RnBlockTable *sink_blocks; // optional: each cell is a bin whose particles are removed
    int capacity;
    int counter_count;          // COUNTER_PARTICLES, COUNTER_UNSORTED and then the owner's
    uint64_t min_scratch_words; // for the owner's use of `scratch` between moves
} RnParticlesDef;

// It must not move once it is reserved.
typedef struct RnParticles {
    RnStorage *storage;
    Grid3 grid;
    const RnBlockTable *blocks, *sink_blocks;
    int capacity;    // a multiple of PARTICLES_PER_ROW
    int count_bound; // the device's count is at most this; the sort may have removed some
    Field records;   // rows of PARTICLES_PER_ROW particles
    Field counters;
    Array scratch; // one record per particle; overwritten by staging, a move or a resize
    uint64_t min_scratch_words;
    RnScan scan; // of the particles in each cell
    Array sort_buffer;
    SortLayout sort_layout;
    int32_t (*batch)[4]; // host buffer for the last of the staged particles
    int staged_count;
} RnParticles;

static inline RnExtent rn_get_particle_extent(int count) {
    return (RnExtent){.x = PARTICLES_PER_ROW,
                      .y = rn_max_int(1, rn_ceil_div(count, PARTICLES_PER_ROW)),
                      .extra_rows = 3};
}

static inline int rn_round_particle_capacity(int count) {
    return rn_get_particle_extent(count).y * PARTICLES_PER_ROW;
}

[[nodiscard]] RnStatus rn_reserve_particles(RnParticles *particles, RnStorage *storage,
                                            RnArena **arena, const RnParticlesDef *def);

// Keeps the particles that fit. On failure nothing changes.
[[nodiscard]] RnStatus rn_resize_particles(RnParticles *particles, int capacity);

// Raises `min_scratch_words`. On failure nothing changes.
[[nodiscard]] RnStatus rn_fit_particle_scratch(RnParticles *particles, uint64_t word_count);

// Call the first after the capacity of a block table has changed, and the second after its set has.
// On failure nothing changes.
[[nodiscard]] RnStatus rn_fit_sort_buffers(RnParticles *particles);
void rn_write_sort_numberings(const RnParticles *particles, RnTableContents contents);

// Tightens `count_bound` to the device's count, and returns it. Blocks on a GPU.
int rn_read_particle_count(RnParticles *particles);

// Makes untrusted records and counters safe: clamps the count and the positions.
void rn_clamp_particles(RnParticles *particles);

// Stages `count` new particles, `spacing` apart along x from `first`, in cells, clamped to the
// grid. Their identifiers are consecutive, modulo 2^31.
void rn_stage_particle_row(RnParticles *particles, const double first[3], double spacing, int count,
                           int64_t first_id);

// Writes the staged particles, which must fit the capacity, after the counted ones, and returns how
// many they are. They are not counted until the next sort, which takes that number.
int rn_append_particles(RnParticles *particles);

void rn_sort_particles(const RnParticles *particles, int appended_count);
void rn_reorder_particles(const RnParticles *particles);
