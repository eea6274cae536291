#pragma once

#include "models/shallow/water_kernels.h"

// The first channels of the subgrid tables, which never change: the cell's lowest and mean ground,
// the fraction of its area that has data, and from 0 to 1 how uneven the slope is by which it
// drains.
enum { TABLE_LOWEST_BED, TABLE_MEAN_BED, TABLE_DATA_FRACTION, TABLE_UNEVENNESS, TABLE_STORAGE };

// The storage curve follows from TABLE_STORAGE: the peak depth as a piecewise linear function of
// DEPTH. Its channels alternate between a segment's slope and the DEPTH at which the segment ends.
// The last segment has no end.
enum { MAX_SEGMENT_COUNT = 6 };

// Then come the sections of the cell's west and south faces. A section is a few horizontal strips,
// in ascending order. Its channels are the notch depth, the elevation of the lowest strip (the
// sill) and that strip's width, and then each other strip's height over the sill and its width.
// Widths are fractions of the face. The notch depth is that of the dip around the sill, and is 0 on
// a plane.
enum { SECTION_NOTCH, SECTION_SILL, SECTION_WIDTH };
enum { MAX_STRIP_COUNT = 5 };

// Channels of `ground` from Subgrid.ground_channel: the field `bed`, and 1 where a write has
// changed it, which makes the cell flat.
enum { GROUND_MEAN_BED, GROUND_IS_EDITED, SUBGRID_GROUND_CHANNEL_COUNT };

// With infiltration, `water` has two more channels: the parts of the cell's area that are wet, and
// that have data.
enum { WET_FRACTION = 4, DATA_FRACTION };

typedef struct Subgrid {
    FieldIn tables;
    SpecConstant segment_count, strip_count; // 0 without tables
    SpecConstant ground_channel;
    float datum_shift; // m: from the tables' elevations to the stored ones
    int zero;          // see force_rounding
} Subgrid;

typedef struct ApplySubgridBed {
    Subgrid subgrid;
    FieldOut ground;
    float datum, level_quantum; // m: they bound the rounding error of an unchanged bed
} ApplySubgridBed;

typedef struct UpdatePeakDepth {
    Subgrid subgrid;
    FieldIn ground;
    FieldOut water;
    ArrayIn flags;
    Blocks blocks;
    int min_activity, due_level; // select the blocks
} UpdatePeakDepth;

typedef struct ComputeSubgridFluxes {
    StepParameters step;
    Subgrid subgrid;
    FieldIn water;
    FieldOut intermediate;
    ArrayIn flags;
    FieldOut flood_maps;
    int records_flow;
    float flood_depth;
} ComputeSubgridFluxes;

RN_KERNEL(apply_subgrid_bed, ApplySubgridBed);
RN_KERNEL(update_peak_depth, UpdatePeakDepth);
RN_KERNEL(compute_subgrid_fluxes, ComputeSubgridFluxes);
RN_KERNEL(advect_subgrid_momentum, UpdateMomentum);
