// The shallow-water model's sections of a checkpoint.
#include "models/shallow/format1.h"

#include <string.h>

enum { SECTION_VERSION = 1 };

static const RnMember HOST_STATE_MEMBERS[] = {
    {"initial_volume", RN_SCALAR(RnShallowHostState, balance.initial_volume)},
    {"rain_volume", RN_SCALAR(RnShallowHostState, balance.rain_volume)},
    {"energy_datum", RN_SCALAR(RnShallowHostState, balance.datum)},
    {"elevation_datum", RN_SCALAR(RnShallowHostState, elevation_datum), .min = -4e6, .max = 4e6},
    {"accumulated_rain", RN_SCALAR(RnShallowHostState, accumulated_rain)},
    {"accumulated_sources", RN_VECTOR(RnShallowHostState, accumulated_sources)},
    {"max_series_intensity", RN_SCALAR(RnShallowHostState, max_series_intensity), .max = 1e7},
    {"series_horizon", RN_SCALAR(RnShallowHostState, series_horizon)},
    {"level_quantum", RN_SCALAR(RnShallowHostState, level_quantum)},
    {"min_boundary_bed", RN_VECTOR(RnShallowHostState, min_boundary_bed)},
    {"shore_level", RN_SCALAR(RnShallowHostState, shore_level)},
    {"terrain_height", RN_SCALAR(RnShallowHostState, terrain_height)},
    {"optical_depth", RN_SCALAR(RnShallowHostState, optical_depth)},
    {"fluid_cell_count", RN_SCALAR(RnShallowHostState, fluid_cell_count)},
    {"has_varying_bed", RN_SCALAR(RnShallowHostState, has_varying_bed), .max = 1},
    {"has_level_map", RN_SCALAR(RnShallowHostState, has_level_map), .max = 1},
    {"recorded_step_count", RN_SCALAR(RnShallowHostState, recorded_step_count)},
    {"last_cfl_speed", RN_SCALAR(RnShallowHostState, speed_history.cfl_speed)},
    {"last_cycle_length", RN_SCALAR(RnShallowHostState, speed_history.cycle_length),
     .max = RN_MAX_CYCLE_LENGTH},
    {"steady_step_count", RN_SCALAR(RnShallowHostState, speed_history.steady_step_count),
     .max = 2 * RN_MAX_CYCLE_LENGTH},
    {"stroke_speeds", RN_VECTOR(RnShallowHostState, stroke_speeds)},
    {}};

static void serialize(const RnModel *model, RnArchiveWriter *writer) {
    const RnShallowHostState *host_state = model->host_state;
    rn_begin_section(writer, "shallow", SECTION_VERSION);
    rn_write_members(writer, HOST_STATE_MEMBERS, host_state);
    rn_write_array(writer, "solid_mask", RN_U8, rn_count_solid_mask_bytes((const RnShallow *)model),
                   host_state->solid);
    rn_serialize_hulls((const RnShallow *)model, writer);
    rn_serialize_gauges((const RnShallow *)model, writer);
}

static RnStatus read_host_state(const RnShallow *shallow, RnArchiveReader *reader,
                                RnShallowHostState *host_state) {
    RN_TRY(rn_open_section(reader, "shallow", SECTION_VERSION));
    RN_TRY(rn_read_members(reader, HOST_STATE_MEMBERS, host_state));
    RN_TRY(rn_read_array(reader, "solid_mask", RN_U8, rn_count_solid_mask_bytes(shallow),
                         host_state->solid));
    if ((uint64_t)host_state->fluid_cell_count > rn_get_cell_count(shallow))
        return rn_reject_member(reader, "fluid_cell_count", (double)host_state->fluid_cell_count, 0,
                                (double)rn_get_cell_count(shallow));
    return RN_OK;
}

// The checkpoint's fields have already been validated. With subgrid tables the boundaries keep the
// terrain's lowest ground, which the field `bed` does not hold.
static RnStatus restore_boundary_beds(RnShallow *shallow, RnArchiveReader reader,
                                      double old_datum) {
    RN_TRY(rn_open_section(&reader, "fields", UINT32_MAX));
    if (shallow->subgrid.is_present)
        rn_shift_boundary_beds(shallow, old_datum - rn_get_elevation_datum(shallow));
    else
        rn_set_boundary_beds(shallow, rn_find_member(reader, "bed").values);
    rn_upload_face_lists(shallow);
    return RN_OK;
}

static RnStatus deserialize(RnModel *model, RnArchiveReader *reader, double) {
    RnShallow *shallow = (RnShallow *)model;
    RnShallowHostState *host_state = rn_allocate(reader->context, model->host_state_bytes);
    RnStatus status = host_state ? read_host_state(shallow, reader, host_state) : RN_NO_MEMORY;
    if (status == RN_OK)
        status = rn_deserialize_gauges(shallow, *reader);
    if (status == RN_OK && host_state->has_level_map)
        status = rn_allocate_level_map(shallow);
    if (status == RN_OK)
        status = rn_deserialize_hulls(shallow, *reader, host_state->elevation_datum);
    double *datum = &rn_get_shallow_host_state(shallow)->elevation_datum;
    const double old_datum = *datum;
    if (status == RN_OK) {
        *datum = host_state->elevation_datum; // the geometry's tables depend on it
        status = rn_replace_solid_mask(shallow, host_state->solid);
    }
    if (status == RN_OK)
        memcpy(model->host_state, host_state, model->host_state_bytes);
    else
        *datum = old_datum;
    if (status == RN_OK)
        status = restore_boundary_beds(shallow, *reader, old_datum);
    if (!rn_get_shallow_host_state(shallow)->has_level_map)
        rn_reset_level_map(shallow);
    rn_release(reader->context, host_state);
    return status;
}

const RnHostStateCodec rn_shallow_codec = {serialize, deserialize, rn_migrate_shallow_format1};
