// The subgrid tables on the device, and the launches that keep the state consistent with them.
#include "models/shallow/shallow.h"

// A cell or a face with few pixels needs few segments or strips.
void rn_reserve_subgrid(RnShallow *shallow, int ground_channel) {
    RnSubgrid *subgrid = &shallow->subgrid;
    if (!subgrid->is_present)
        return;
    const int count_x = subgrid->axes[0].count, count_y = subgrid->axes[1].count;
    subgrid->view = (Subgrid){.segment_count = count_x * count_y > 4 ? MAX_SEGMENT_COUNT : 5,
                              .strip_count = rn_max_int(count_x, count_y) > 2 ? MAX_STRIP_COUNT : 3,
                              .ground_channel = ground_channel};
    rn_reserve_field_with_ghosts(&shallow->model.storage, &subgrid->view.tables, shallow->grid.nx,
                                 shallow->grid.ny, rn_get_section_channel(&subgrid->view, 2),
                                 RN_SHALLOW_GHOST_ROWS);
}

// A field without tables is not read, but must still be bound.
Subgrid rn_get_subgrid_view(const RnShallow *shallow) {
    Subgrid view = shallow->subgrid.view;
    if (!shallow->subgrid.is_present)
        view.tables = shallow->edited_depth;
    view.datum_shift = (float)(shallow->subgrid.datum - rn_get_elevation_datum(shallow));
    return view;
}

static_assert(GROUND_MEAN_BED == (int)BED, "without tables, `ground_channel` is 0");

Field rn_get_mean_bed(const RnShallow *shallow) {
    return rn_get_channel(shallow->ground, shallow->subgrid.view.ground_channel + GROUND_MEAN_BED);
}

void rn_upload_subgrid_tables(RnShallow *shallow, const RnSubgridTables *tables, float *scratch) {
    RnSubgrid *subgrid = &shallow->subgrid;
    rn_generate_bed(shallow, shallow->grid, &shallow->def.bed, scratch);
    rn_upload_field(shallow->model.device, rn_get_mean_bed(shallow), scratch,
                    RN_NO_DUPLICATE_FACES);
    for (int j = 0; j < shallow->grid.ny; j++) {
        for (int i = 0; i < shallow->grid.nx; i++) {
            const size_t cell = rn_get_cell_index(shallow, i, j);
            *rn_get_table_entry(tables, TABLE_MEAN_BED, i, j) = scratch[cell];
            if (rn_is_nodata(shallow, cell))
                *rn_get_table_entry(tables, TABLE_LOWEST_BED, i, j) = scratch[cell];
            *rn_get_table_entry(tables, TABLE_DATA_FRACTION, i, j) =
                subgrid->data_fractions ? subgrid->data_fractions[cell] : 1;
        }
    }
    Field padded = subgrid->view.tables;
    padded.origin -= RN_SUBGRID_MARGIN * (padded.pitch + 1);
    padded.nx += 2 * RN_SUBGRID_MARGIN;
    padded.ny += 2 * RN_SUBGRID_MARGIN;
    rn_upload_field(shallow->model.device, padded, tables->values, RN_NO_DUPLICATE_FACES);
    subgrid->datum = rn_get_elevation_datum(shallow);
}

static void update_peak_depths(RnShallow *shallow, int min_activity, int due_level) {
    if (!shallow->subgrid.is_present)
        return;
    launch_update_peak_depth(shallow->model.device, rn_get_field_extent(shallow->water),
                             &(UpdatePeakDepth){.subgrid = rn_get_subgrid_view(shallow),
                                                .ground = shallow->ground,
                                                .water = shallow->water,
                                                .flags = shallow->flags,
                                                .blocks = shallow->blocks,
                                                .min_activity = min_activity,
                                                .due_level = due_level});
}

void rn_update_peak_depth(RnShallow *shallow) {
    update_peak_depths(shallow, BLOCK_INACTIVE, MAX_TIME_LEVEL);
}

void rn_update_due_peak_depths(RnShallow *shallow, int due_level) {
    update_peak_depths(shallow, BLOCK_ACTIVE, due_level);
}

void rn_refresh_subgrid_state(RnShallow *shallow) {
    if (!shallow->subgrid.is_present)
        return;
    launch_apply_subgrid_bed(
        shallow->model.device, rn_get_field_extent(shallow->ground),
        &(ApplySubgridBed){.subgrid = rn_get_subgrid_view(shallow),
                           .ground = shallow->ground,
                           .datum = (float)rn_get_elevation_datum(shallow),
                           .level_quantum =
                               (float)rn_get_shallow_host_state(shallow)->level_quantum});
    rn_update_peak_depth(shallow);
}

void rn_sum_missing_area(RnShallow *shallow) {
    RnSubgrid *subgrid = &shallow->subgrid;
    subgrid->missing_area = 0;
    for (size_t cell = 0; subgrid->data_fractions && cell < rn_get_cell_count(shallow); cell++)
        subgrid->missing_area +=
            rn_is_solid(shallow, cell) ? 0 : 1 - (double)subgrid->data_fractions[cell];
}
