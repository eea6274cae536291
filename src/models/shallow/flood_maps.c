// The maps of maximum speed, hazard and level.
#include "models/shallow/shallow.h"

#include <float.h>

#include "models/shallow/flood_maps_kernels.h"

static_assert(MAP_MAX_SPEED + DERIVED_MAX_HAZARD == MAP_MAX_HAZARD,
              "a quantity selects its channel");

static bool has_level_map(const RnShallow *shallow) {
    return rn_get_shallow_host_state(shallow)->has_level_map;
}

static void derive_flood_map(RnModel *model, const RnModelField *field) {
    const RnShallow *shallow = (const RnShallow *)model;
    launch_derive_flood_map(model->device, rn_get_field_extent(shallow->water),
                            &(DeriveFloodMap){.water = shallow->water,
                                              .ground = shallow->ground,
                                              .flood_maps = shallow->flood_maps,
                                              .levels = shallow->level_map.levels,
                                              .subgrid = rn_get_subgrid_view(shallow),
                                              .derived = rn_get_field_view(field),
                                              .quantity = field->variant,
                                              .has_levels = has_level_map(shallow),
                                              .flood_depth = (float)shallow->def.flood_depth});
}

void rn_register_flood_maps(RnShallow *shallow) {
    // clang-format off
#define DERIVED_MAP(quantity) \
    .source = &shallow->intermediate, .first_channel = RN_SCRATCH_DERIVED, .channels = 1, \
    .offset = {0.5, 0.5}, .derive = derive_flood_map, .variant = (quantity)
    const RnModelField fields[] = {
        {"max_speed", "m/s", DERIVED_MAP(DERIVED_MAX_SPEED), .style = RN_STYLE_SEQUENTIAL,
         .is_primary = true},
        {"max_level", "m", DERIVED_MAP(DERIVED_MAX_LEVEL), .style = RN_STYLE_DIVERGING_LIGHT,
         .datum = &rn_get_shallow_host_state(shallow)->elevation_datum, .is_primary = true},
        {"max_hazard", "m2/s", DERIVED_MAP(DERIVED_MAX_HAZARD), .style = RN_STYLE_SEQUENTIAL,
         .is_primary = true},
        {"flooded", "", DERIVED_MAP(DERIVED_FLOODED), .style = RN_STYLE_SEQUENTIAL},
        {"stored_max_flow", "", &shallow->flood_maps, MAP_MAX_SPEED, 2, .max_value = FLT_MAX,
         .is_hidden = true, .is_optional = true},
        {"stored_max_level", "", &shallow->level_map.levels, 0, 1, .min_value = -FLT_MAX,
         .max_value = FLT_MAX, .is_hidden = true, .is_optional = true},
    };
    // clang-format on
    for (int k = 0; k < RN_COUNT(fields); k++)
        shallow->model.fields[shallow->model.field_count++] = fields[k];
}

// The states between several edits are not recorded.
void rn_record_flow_before_edit(RnShallow *shallow) {
    int64_t *recorded_step_count = &rn_get_shallow_host_state(shallow)->recorded_step_count;
    if (*recorded_step_count == shallow->model.step_count)
        return;
    *recorded_step_count = shallow->model.step_count;
    launch_record_flood_flow(shallow->model.device, rn_get_field_extent(shallow->water),
                             &(RecordFloodFlow){.water = shallow->water,
                                                .flood_maps = shallow->flood_maps,
                                                .flood_depth = (float)shallow->def.flood_depth});
}

// ---- The maximum level over a bed that changes ----

// Records the current levels or, if `restarts`, replaces the map by those of the maximum depths.
static void record_levels(RnShallow *shallow, bool restarts) {
    if (!has_level_map(shallow))
        return;
    launch_record_flood_level(
        shallow->model.device, rn_get_field_extent(shallow->water),
        &(RecordFloodLevel){.depth = restarts ? rn_get_channel(shallow->flood_maps, MAP_MAX_DEPTH)
                                              : rn_get_channel(shallow->water, DEPTH),
                            .ground = shallow->ground,
                            .levels = shallow->level_map.levels,
                            .subgrid = rn_get_subgrid_view(shallow),
                            .restarts = restarts,
                            .flood_depth = (float)shallow->def.flood_depth});
}

RnStatus rn_allocate_level_map(RnShallow *shallow) {
    RnLevelMap *map = &shallow->level_map;
    if (map->storage.allocated_count)
        return RN_OK;
    map->storage.device = shallow->model.device;
    rn_reserve_field(&map->storage, &map->levels, shallow->grid.nx, shallow->grid.ny, 1, 0);
    const RnStatus status = rn_storage_allocate(&map->storage);
    if (status != RN_OK)
        rn_reset_level_map(shallow);
    return status;
}

RnStatus rn_begin_level_map(RnShallow *shallow) {
    if (has_level_map(shallow) || shallow->model.step_count == 0)
        return RN_OK;
    RN_TRY(rn_allocate_level_map(shallow));
    rn_get_shallow_host_state(shallow)->has_level_map = true;
    record_levels(shallow, true);
    return RN_OK;
}

void rn_update_level_map(RnShallow *shallow) {
    record_levels(shallow, false);
}

void rn_reset_level_map(RnShallow *shallow) {
    if (shallow->level_map.storage.allocated_count)
        rn_storage_release(&shallow->level_map.storage);
    shallow->level_map.levels = rn_get_channel(shallow->flood_maps, MAP_MAX_SPEED);
}

// The other maps restart with it, so that no cell has a maximum speed without a depth.
RnStatus rn_write_max_depth(RnModel *model, const RnModelField *field, const float *values) {
    RnShallow *shallow = (RnShallow *)model;
    rn_upload_field(model->device, rn_get_field_view(field), values, RN_NO_DUPLICATE_FACES);
    rn_rescale_field(model->device, rn_get_channels(shallow->flood_maps, MAP_MAX_SPEED, 2), 0, 0);
    record_levels(shallow, true);
    return RN_OK;
}
