// Look-ups in the subgrid tables. Each reads consecutive cells, with no search and no gather.
#pragma once

#include "models/shallow/subgrid_kernels.h"
#include "models/shallow/water.kernel.h"

KERNEL_FUNCTION Mask is_bed_edited(Subgrid subgrid, Field ground, Index2 idx) {
    return load_channel_at(ground, subgrid.ground_channel + GROUND_IS_EDITED, idx) != 0.0f;
}

typedef struct CellStorage {
    Real peak_depth; // over the cell's lowest ground
    Real wet_fraction;
} CellStorage;

// `depth` is the volume per cell area, or negative in a solid. All terms of the sum are positive,
// so the peak depth is accurate to a few units in the last place.
KERNEL_FUNCTION CellStorage look_up_storage(Subgrid subgrid, Field ground, Index2 idx, Real depth) {
    if (subgrid.segment_count == 0)
        return (CellStorage){depth, splat(1.0f)};
    Real peak_depth = splat(0.0f), start = splat(0.0f), own_slope = splat(1.0f);
    for (int k = 0; k < MAX_SEGMENT_COUNT; k++) {
        if (k < subgrid.segment_count) {
            const Real slope = load_channel_at(subgrid.tables, TABLE_STORAGE + 2 * k, idx);
            Real end = depth;
            if (k + 1 < subgrid.segment_count)
                end = min_real(depth,
                               load_channel_at(subgrid.tables, TABLE_STORAGE + 2 * k + 1, idx));
            peak_depth += slope * (end - start);
            own_slope = select_real(end > start, slope, own_slope);
            start = end;
        }
    }
    const Mask is_plain = is_bed_edited(subgrid, ground, idx) | (depth < 0.0f);
    return (CellStorage){select_real(is_plain, depth, peak_depth),
                         select_real(is_plain, splat(1.0f), 1.0f / own_slope)};
}

KERNEL_FUNCTION Real load_section_value(Subgrid subgrid, Face face, int channel) {
    return load_channel_at(subgrid.tables,
                           TABLE_STORAGE + 2 * subgrid.segment_count - 1 +
                               face.axis * (2 * subgrid.strip_count + 1) + channel,
                           face.cell);
}

KERNEL_FUNCTION Real load_table_sill(Subgrid subgrid, Face face) {
    return force_rounding(load_section_value(subgrid, face, SECTION_SILL) + subgrid.datum_shift,
                          subgrid.zero);
}

// The wet part of a face. The area and the width are divided by the face's length.
typedef struct FaceSection {
    Real area, width;
    Real friction_depth; // R such that the conveyance is area R^(2/3) / n
} FaceSection;

KERNEL_FUNCTION FaceSection make_flat_section(Real depth) {
    return (FaceSection){positive_part(depth), splat(1.0f), positive_part(depth)};
}

// `depth` is the water level over the sill. The conveyance is the sum of width depth^(5/3) over the
// strips. That sum is interpolated geometrically between those of the powers 3/2 and 2, which is
// exact for a rectangle and a few percent high at most. Lanes in `is_flat` ignore the table.
KERNEL_FUNCTION FaceSection look_up_section(Subgrid subgrid, Face face, Real depth, Mask is_flat) {
    Real area = splat(0.0f), width = splat(0.0f), root_moment = splat(0.0f), moment = splat(0.0f);
    for (int k = 0; k < MAX_STRIP_COUNT; k++) {
        if (k < subgrid.strip_count) {
            Real strip_depth = depth;
            if (k > 0)
                strip_depth -= load_section_value(subgrid, face, SECTION_SILL + 2 * k);
            const Real strip_width = zero_unless(
                strip_depth > 0.0f, load_section_value(subgrid, face, SECTION_WIDTH + 2 * k));
            const Real strip_area = strip_width * strip_depth;
            width += strip_width;
            area += strip_area;
            root_moment += strip_area * sqrt_real(abs_real(strip_depth));
            moment += strip_area * strip_depth;
        }
    }
    const Real inverse_area = 1.0f / max_real(area, splat(1e-20f));
    const FaceSection flat = make_flat_section(depth);
    return (FaceSection){
        select_real(is_flat, flat.area, area), select_real(is_flat, flat.width, width),
        select_real(is_flat, flat.friction_depth,
                    root_moment * inverse_area * sqrt_real(moment * inverse_area))};
}

// The next two are for a face between `cell` and the outside, with or without tables. The first
// returns the height of its sill over the cell's lowest ground.
KERNEL_FUNCTION Real load_edge_sill_height(Subgrid subgrid, Field ground, Face face, Index2 cell) {
    if (subgrid.strip_count == 0)
        return splat(0.0f);
    return select_real(
        is_bed_edited(subgrid, ground, cell), splat(0.0f),
        force_rounding(load_table_sill(subgrid, face) - load_channel_at(ground, BED, cell),
                       subgrid.zero));
}

KERNEL_FUNCTION FaceSection look_up_edge_section(Subgrid subgrid, Field ground, Face face,
                                                 Index2 cell, Real sill_depth) {
    if (subgrid.strip_count == 0)
        return make_flat_section(sill_depth);
    return look_up_section(subgrid, face, sill_depth, is_bed_edited(subgrid, ground, cell));
}
