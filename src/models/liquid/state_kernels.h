// The layout of the liquid's state, shared by the host and the kernels.
#pragma once

#include "particles/particles_kernels.h"

// Marks a face with no liquid nearby.
static const float UNKNOWN_VELOCITY = 1e30f;
static const float MAX_KNOWN_SPEED = 1e15f;

// The pressure of a cell that has separated from a wall, in Pa. It is negligible, but counts as
// suction, so that the cell stays separated while it moves away from the wall.
static const float SEPARATED_PRESSURE = -1e-20f;

// The depth, in cells, that estimate_depth gives for a density of 1. In air it is the negative.
static const float MAX_ESTIMATED_DEPTH =
    0.5f * (1.3333333f + 0.25f * (1.05f + 0.25f * (2.7f + 110.0f * 0.0625f)));

// The first identifier of particles reseeded from particle-free coarse cells.
enum { FIRST_RESEEDED_ID = 0x40000000 };

// Cumulative counters, after those of particles_kernels.h.
enum { COUNTER_RESEEDED = SCAN_TOTAL_WORDS, COUNTER_REFINED, COUNTER_COARSENED, COUNTER_COUNT };

// Channels of the solids' signed distance field, at the nodes. Distances are clamped to
// MAX_SDF_DISTANCE. The last channel exists only if there are drains.
enum { SDF_DISTANCE, SDF_OWNER, SDF_VELOCITY, SDF_DRAIN_DISTANCE = 5, SDF_CHANNEL_COUNT };
static const float MAX_SDF_DISTANCE = 4.0f;

// Channels of the open fractions: the area of each low face, then the volume under the density
// kernel.
enum { OPEN_VOLUME = 3, OPEN_CHANNEL_COUNT };

typedef struct Solids {
    FieldIn sdf, open_fractions;
    SpecConstant is_present;
} Solids;

// The coarse cells, for kernels that run over fine cells. See adaptive/adaptive_kernels.h.
typedef struct Coarsening {
    FieldIn coarse_cells;
    int has_coarse_cells;
} Coarsening;

// Channels of the flow state on coarse cells and their low faces. In interior cells this is the
// only state, and the fine fields are at most a copy.
enum {
    COARSE_VELOCITY = 0,
    COARSE_DISPLACEMENT = 3,
    COARSE_PRESSURE = 6,
    COARSE_DENSITY,
    COARSE_INTERIOR, // COARSE_CELL_INTERIOR, until a stroke changes the fine velocity
    COARSE_STATE_CHANNEL_COUNT
};

// The state of interior coarse cells, for kernels that read the whole liquid.
typedef struct CoarseInterior {
    FieldIn coarse_state;
    SpecConstant is_present;
} CoarseInterior;

// Channels of the refinement state. A ghost cell is particle-free or interior if all of its
// neighbors in the domain are.
enum {
    COARSE_CELL_ACTIVE,        // 1 if it replaces its eight fine cells, else 0
    COARSE_CELL_PARTICLE_FREE, // 1 if it is active and has no particles
    COARSE_CELL_INTERIOR,      // 1 if it and all its neighbors are particle-free
    COARSE_CELL_AGE,           // consecutive steps in which it met the coarsening criteria
    COARSE_CELL_DISTANCE,      // coarse cells to the nearest ineligible one; grows by 1 per step
    COARSE_CELL_IMPORTANCE,    // 1 or more refines; 0.5 or less allows coarsening
    COARSE_CELL_MASS,          // mass that has no particles, in particle masses
    COARSE_CELL_CHANNEL_COUNT
};
