// The integers that the host reads from the device before a step.
#pragma once

#include "models/liquid/state_kernels.h"

// The header starts with the counters of the particles to reseed. A record for each stored segment
// of the coarse grid follows it.
enum {
    FEEDBACK_HAS_COARSE_CELLS = COUNTER_COUNT,
    FEEDBACK_HAS_CANDIDATES,
    FEEDBACK_WILL_COARSEN, // the next proposal may make a candidate active
    FEEDBACK_IS_REJECTED,  // the proposal needs more blocks or particles than the step has
    FEEDBACK_PARTICLE_COUNT,
    FEEDBACK_HEADER_WORDS = 16
};

// A record has the segment's list entry, a bit for each of its cells with CELL_HAS_LIQUID and above
// those with CELL_HAS_FINE_CELLS, and the maximum of their words.
enum { RECORD_ENTRY, RECORD_CELL_BITS, RECORD_MAXIMUM, FEEDBACK_RECORD_WORDS };

// With dynamic solids, a record for each solid follows. Its first two words are the first and the
// last cell of the solid's bounds, with RECORD_BOX_BITS for each axis, and the third has its
// displacement. The first is negative, unlike a list entry. A solid that is not dynamic, or is far
// from the domain, has a last cell of -1.
enum { RECORD_BOX_BITS = 10 };

// The word of a coarse cell: these flags, and above them its displacement in units of
// 1 / DISPLACEMENT_UNITS cells, rounded up.
enum {
    CELL_HAS_LIQUID = 1,     // outside the interior
    CELL_HAS_FINE_CELLS = 2, // it is not interior, before this step or in it
    CELL_HAS_COARSE_STATE = 4,
    CELL_DISPLACEMENT_SHIFT = 3
};
enum { DISPLACEMENT_UNITS = 8 };

// Runs over the coarse cells, and writes their words from `first_word`.
typedef struct FlagCells {
    Grid3 grid;
    CoarseInterior interior;
    FieldIn proposed_cells;
    FieldIn list; // any field of the coarse grid
    FieldIn velocity, density;
    ArrayOut feedback;
    int first_word;
    int may_reject; // the blocks cannot change before the proposal is committed
    float dt_over_dx;
} FlagCells;

// One lane for each segment.
typedef struct PackFeedback {
    FieldIn list;
    ArrayIn counters;
    ArrayOut feedback;
    int first_word, segment_count;
    int max_particle_count; // after reseeding; more rejects the proposal
} PackFeedback;

enum { RECORDS_PER_ROW = 256 };

RN_KERNEL(flag_cells, FlagCells);
RN_KERNEL(pack_feedback, PackFeedback);
