#pragma once

#include "models/liquid/state_kernels.h"

// A particle's record for one velocity component has the masses of the four faces at its lower x,
// then their momenta, and then the same at its upper x.
enum { MOMENTUM_ROW = 4 };

// A box has (span - 2) x side x side cells.
enum { CPU_BOX_SPAN = 34, CPU_BOX_SIDE = 4 };

// Workgroup memory on a CPU (p2g_scatter.kernel.h): five arrays with a slot of sums for each sample
// of the box and its halo; six coordinates of a batch of particles; and the old velocity's cache.
enum {
    SLOT_WORDS = 8,
    SLOTS_PER_ROW = 38,
    SLOT_ARRAY_WORDS = 7600, // (CPU_BOX_SIDE + 1)^2 rows
    SLOT_ARRAY_COUNT = 5,
    FIRST_COORDINATE_WORD = 38016,
    BATCH_CAPACITY = 4608,
    COORDINATE_ARRAY_WORDS = 4656,
    FIRST_CACHE_WORD = 65952,
    MAX_CACHED_VELOCITIES = 4096,
    CPU_TRANSFER_WORDS = 115104
};

static_assert(SLOT_ARRAY_WORDS ==
                      SLOT_WORDS * SLOTS_PER_ROW * (CPU_BOX_SIDE + 1) * (CPU_BOX_SIDE + 1) &&
                  FIRST_COORDINATE_WORD >= SLOT_ARRAY_COUNT * SLOT_ARRAY_WORDS + SLOT_WORDS &&
                  COORDINATE_ARRAY_WORDS >= BATCH_CAPACITY + RN_MAX_VECTOR_WIDTH &&
                  FIRST_CACHE_WORD == FIRST_COORDINATE_WORD + 6 * COORDINATE_ARRAY_WORDS &&
                  CPU_TRANSFER_WORDS == FIRST_CACHE_WORD + 3 * 4 * MAX_CACHED_VELOCITIES,
              "the parts of workgroup memory must not overlap");

// On a GPU there is one invocation per cell and quantity (three components and the density).
// Workgroup memory has the values of half a round's particles, and later two sums per quantity, for
// the box and a halo of one cell.
enum {
    GPU_BOX_SPAN = 18,
    GPU_BOX_SIDE = 2,
    GPU_BOX_CELLS = 64,
    GPU_BOX_SAMPLES = 288,
    QUANTITY_COUNT = 4,
    PARTICLES_PER_ROUND = 4, // of each cell
    STAGED_SLOT_COUNT = 2,
    STAGED_VALUE_COUNT = 27,
    GPU_TRANSFER_WORDS = 3456
};

typedef struct ClearGridSums {
    Grid3 grid;
    Coarsening coarsening;
    FieldOut momentum, mass, density;
} ClearGridSums;

// A box's particles reach one cell beyond it, so a launch over every second box along each axis
// (one of eight colors) needs no atomics. A workgroup processes `iteration_count` boxes.
typedef struct TransferToGrid {
    Grid3 grid;
    FieldIn velocity;
    QuadsIn particles, advected;
    ArrayIn sort_buffer;
    FieldOut momentum, mass, density;
    SortLayout sort_layout;
    int first[3], box_counts[3], step_x;
    int iteration_count, workgroup_stride, iteration_stride;
    float retention_at_rest; // the fraction of its mixed derivatives that a particle keeps
} TransferToGrid;

RN_KERNEL(clear_grid_sums, ClearGridSums);
RN_KERNEL(transfer_to_grid, TransferToGrid);
