// Subgrid tables: the storage of each cell and the section of each face, from a terrain that is
// finer than the grid (Casulli 2009; van Ormondt and others 2025).
#pragma once

#include "core/context.h"
#include "models/shallow/subgrid_kernels.h"
#include "runnel/values.h"

typedef struct RnShallow RnShallow;

// Each cell has the same number of samples along an axis: one for each pixel that it overlaps, and
// then copies of the last with no weight.
typedef struct RnSampleAxis {
    int count;      // in each cell
    int *pixels;    // for each sample; -1 outside the raster
    float *weights; // the fraction of the cell's side
} RnSampleAxis;

typedef struct RnSubgrid {
    bool is_present;
    RnSampleAxis axes[2];
    Subgrid view;
    double datum; // m: of the tables' elevations
    // [ny, nx]: the fraction of each cell that has data, or nullptr if all are 0 or 1.
    const float *data_fractions;
    double missing_area; // in cells: the part of the open cells that has no data
} RnSubgrid;

// The tables on the host, as [channels, ny + 2 margin, nx + 2 margin]. The margin holds the last
// faces, and the images of a periodic axis.
enum { RN_SUBGRID_MARGIN = 3 };

// The point of a cell whose level its water has: the lowest opening in its perimeter.
typedef struct RnAnchor {
    float elevation;     // infinite in a cell without data
    float centre_access; // the level from which water joins it to the cell's centre
    float unevenness;    // see TABLE_UNEVENNESS
    int open_sides;      // a mask of the cell's sides that are on a boundary other than a wall
    float position[2];   // in cells, from the cell's low corner
} RnAnchor;

typedef struct RnSubgridTables {
    float *values;
    RnAnchor *anchors; // in the layout of a channel, and in the allocation of `values`
    size_t pitch, channel_stride;
} RnSubgridTables;

static inline size_t rn_get_table_index(const RnSubgridTables *tables, int i, int j) {
    return (size_t)(j + RN_SUBGRID_MARGIN) * tables->pitch + (size_t)(i + RN_SUBGRID_MARGIN);
}

static inline float *rn_get_table_entry(const RnSubgridTables *tables, int channel, int i, int j) {
    return tables->values + (size_t)channel * tables->channel_stride +
           rn_get_table_index(tables, i, j);
}

// The first channel of the section of the low face along `axis`. Axis 2 gives the channel count.
static inline int rn_get_section_channel(const Subgrid *view, int axis) {
    return TABLE_STORAGE + 2 * view->segment_count - 1 + axis * (2 * view->strip_count + 1);
}

// fine_bed.c. If the definition has a fine bed, validates it, and replaces the definition's `bed`
// and `nodata` with each cell's mean and mask.
[[nodiscard]] RnStatus rn_plan_fine_bed(RnShallow *shallow);
// Fills [ny, nx] with each cell's lowest pixel or, without tables, with its bed.
void rn_generate_lowest_bed(const RnShallow *shallow, float *bed);

// subgrid_tables.c. Fills all but the mean bed and the data fraction. The caller releases
// `tables->values`.
[[nodiscard]] RnStatus rn_build_subgrid_tables(const RnShallow *shallow, RnSubgridTables *tables);
// The inverse of the storage curve: the volume per cell area under a peak depth.
double rn_compute_stored_depth(const RnShallow *shallow, const RnSubgridTables *tables, int i,
                               int j, double peak_depth);

// subgrid.c. Uploads the tables and the field `bed`. `scratch` is [ny, nx].
void rn_upload_subgrid_tables(RnShallow *shallow, const RnSubgridTables *tables, float *scratch);
// The others may also be called without tables.
void rn_reserve_subgrid(RnShallow *shallow, int ground_channel);
Subgrid rn_get_subgrid_view(const RnShallow *shallow);
Field rn_get_mean_bed(const RnShallow *shallow);   // the field `bed`
void rn_sum_missing_area(RnShallow *shallow);      // after a change to the solid mask
void rn_refresh_subgrid_state(RnShallow *shallow); // after a change to any field
void rn_update_peak_depth(RnShallow *shallow);     // after a change to DEPTH
// The same for the blocks that the second pass has just updated.
void rn_update_due_peak_depths(RnShallow *shallow, int due_level);
