// The parts of the state that follow from the subgrid tables.
#include "models/shallow/subgrid.kernel.h"

// A cell whose `bed` differs from the terrain's mean by more than rounding becomes flat.
LANE_KERNEL apply_subgrid_bed(const ApplySubgridBed *args, Index2 idx) {
    const Subgrid subgrid = args->subgrid;
    const Real bed = load_channel_at(args->ground, subgrid.ground_channel + GROUND_MEAN_BED, idx),
               mean = load_channel_at(subgrid.tables, TABLE_MEAN_BED, idx) + subgrid.datum_shift,
               lowest =
                   load_channel_at(subgrid.tables, TABLE_LOWEST_BED, idx) + subgrid.datum_shift;
    const Mask is_edited =
        abs_real(bed - mean) >
        4e-7f * (abs_real(mean + args->datum) + abs_real(mean) + abs_real(mean - lowest)) +
            args->level_quantum;
    store_channel_at(args->ground, BED, idx, select_real(is_edited, bed, lowest));
    store_channel_at(args->ground, subgrid.ground_channel + GROUND_IS_EDITED, idx,
                     zero_unless(is_edited, splat(1.0f)));
}

LANE_KERNEL update_peak_depth(const UpdatePeakDepth *args, Index2 idx) {
    const int state = load_int(args->flags, get_block_index(args->blocks, idx));
    if (state < args->min_activity || get_time_level(state, DEPTH_LEVEL_SHIFT) > args->due_level)
        return;
    const Real depth = load_channel_at(args->water, DEPTH, idx);
    const Mask is_wet = is_in_row(args->water, idx.i) & (depth > 0.0f);
    CellStorage storage = {depth, depth};
    if (any_lane(is_wet))
        storage = look_up_storage(args->subgrid, args->ground, idx, depth);
    store_channel_at(args->water, PEAK_DEPTH, idx, select_real(is_wet, storage.peak_depth, depth));
    if (args->water.channels > WET_FRACTION) {
        store_channel_at(args->water, WET_FRACTION, idx, zero_unless(is_wet, storage.wet_fraction));
        store_channel_at(args->water, DATA_FRACTION, idx,
                         load_channel_at(args->subgrid.tables, TABLE_DATA_FRACTION, idx));
    }
}
