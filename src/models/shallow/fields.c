// The field table of the shallow-water model, derived fields and point sampling.
#include "models/shallow/shallow.h"

#include <float.h>
#include <math.h>

#include "models/shallow/diagnostics_kernels.h"

WaterView rn_get_water_view(const RnShallow *shallow) {
    return (WaterView){.water = shallow->water,
                       .ground = shallow->ground,
                       .inverse_spacing = {(float)(1 / shallow->grid.spacing[0]),
                                           (float)(1 / shallow->grid.spacing[1])},
                       .minimum_depth = (float)shallow->def.minimum_depth};
}

static void compute_derived_field(RnModel *model, const RnModelField *field) {
    RnShallow *shallow = (RnShallow *)model;
    const RnShallowHostState *host_state = rn_get_shallow_host_state(shallow);
    // Scaled so that waves a tenth of the depth high and a dozen cells long are visibly shaded.
    const double slope_scale =
        fmin(fmax(6 * shallow->min_spacing / host_state->optical_depth, 2.5), 8);
    launch_derive_water_field(
        model->device, rn_get_field_extent(shallow->water),
        &(DeriveWaterField){.view = rn_get_water_view(shallow),
                            .flood_maps = shallow->flood_maps,
                            .derived = rn_get_channel(shallow->intermediate, field->first_channel),
                            .quantity = field->variant,
                            .slope_scale = (float)slope_scale});
    model->overlay.draw_bodies = model->bodies.count ? rn_draw_hulls : nullptr;
    model->overlay.user = model;
    model->water_view =
        (WaterScene){.depth = rn_get_channel(shallow->water, DEPTH),
                     .bed = rn_get_mean_bed(shallow),
                     .foam = shallow->tracers,
                     .hulls = shallow->has_pressure ? rn_get_channels(shallow->ground, HEAD, 2)
                                                    : shallow->ground,
                     .slopes = shallow->intermediate,
                     .has_foam = shallow->def.foam.on,
                     .has_hulls = model->body_count > 0 && !model->bodies.count,
                     .inverse_gravity = (float)(1 / shallow->def.gravity),
                     .attenuation_depth = (float)host_state->optical_depth,
                     .shore_elevation = (float)host_state->shore_level,
                     .terrain_height = (float)host_state->terrain_height};
}

void rn_register_shallow_fields(RnShallow *shallow) {
    const RnShallowDef *def = &shallow->def;
    const bool has_pressure = shallow->has_pressure, has_arrival = def->arrival_depth > 0;
    const double *datum = &rn_get_shallow_host_state(shallow)->elevation_datum;
    // clang-format off
#define CELLS(field, first, count) \
    .source = &shallow->field, .first_channel = (first), .channels = (count), .offset = {0.5, 0.5}
#define DERIVED_IN(channel, quantity) \
    CELLS(intermediate, channel, 1), .derive = compute_derived_field, .variant = (quantity)
#define DERIVED(quantity) DERIVED_IN(RN_SCRATCH_DERIVED, quantity)
#define FACES(axis) \
    .source = &shallow->water, .first_channel = VELOCITY_X + (axis), .channels = 1, \
    .offset = {0.5 * (axis), 0.5 * !(axis)}, .extra_face = {!(axis), (axis)}, \
    .has_periodic_copy = rn_is_axis_periodic(shallow, axis), .write = rn_write_face_velocity
#define WITHIN(limit) .min_value = -(limit), .max_value = (limit)
    const struct {
        bool is_present;
        RnModelField field;
    } fields[] = {
        {true, {"depth", "m", DERIVED_IN(RN_SCRATCH_DEPTH, DERIVED_DEPTH), .max_value = 1e5f,
                .style = RN_STYLE_SEQUENTIAL, .write = rn_write_depth, .is_primary = true,
                .is_viewable = true, .is_sampled_directly = true}},
        {true, {"level", "m", DERIVED_IN(RN_SCRATCH_LEVEL, DERIVED_LEVEL), .datum = datum,
                .style = RN_STYLE_DIVERGING_LIGHT, .is_primary = true,
                .is_viewable = true, .is_sampled_directly = true}},
        {true, {"bed", "m", CELLS(ground, shallow->subgrid.view.ground_channel, 1), WITHIN(1e6f), .datum = datum,
                .style = RN_STYLE_DIVERGING_LIGHT, .write = rn_write_bed, .is_primary = true,
                .is_viewable = true}},
        {true, {"u", "m/s", FACES(0), WITHIN(1e18f),
                .style = RN_STYLE_DIVERGING_LIGHT, .is_primary = true}},
        {true, {"v", "m/s", FACES(1), WITHIN(1e18f),
                .style = RN_STYLE_DIVERGING_LIGHT, .is_primary = true}},
        {true, {"max_depth", "m", CELLS(flood_maps, MAP_MAX_DEPTH, 1), .max_value = FLT_MAX,
                .style = RN_STYLE_SEQUENTIAL, .write = rn_write_max_depth, .is_primary = true}},
        {has_arrival, {"arrival_time", "s", DERIVED(DERIVED_ARRIVAL),
                .style = RN_STYLE_SEQUENTIAL, .is_primary = true}},
        {def->foam.on, {"foam", "", CELLS(tracers, 0, 1), .max_value = 1,
                .style = RN_STYLE_SEQUENTIAL, .is_primary = true}},
        {def->material.on, {"material", "m", CELLS(tracers, def->foam.on, 2), WITHIN(1e9f),
                .is_primary = true}},
        {has_pressure, {"pressure", "m2/s2", CELLS(ground, APPLIED_PRESSURE, 1), WITHIN(1e6f),
                .style = RN_STYLE_DIVERGING_LIGHT}},
        {true, {"solid", "", DERIVED(DERIVED_SOLID), WITHIN(FLT_MAX),
                .style = RN_STYLE_SEQUENTIAL, .write = rn_write_solid}},
        {true, {"speed", "m/s", DERIVED(DERIVED_SPEED), .style = RN_STYLE_SEQUENTIAL}},
        {true, {"vorticity", "1/s", DERIVED(DERIVED_VORTICITY), .style = RN_STYLE_DIVERGING_DARK}},
        {true, {"divergence", "1/s", DERIVED(DERIVED_DIVERGENCE),
                .style = RN_STYLE_DIVERGING_LIGHT}},
        {true, {"water", "", DERIVED(DERIVED_SHADING), .style = RN_STYLE_WATER,
                .is_picture_only = true}},
        {true, {"masked_depth", "", CELLS(water, DEPTH, 1), .min_value = -1, .max_value = FLT_MAX,
                .is_hidden = true}},
        {has_arrival, {"stored_arrival_time", "", CELLS(flood_maps, MAP_ARRIVAL, 1),
                WITHIN(FLT_MAX), .is_hidden = true}},
        {has_pressure, {"head", "", CELLS(ground, HEAD, 1), WITHIN(FLT_MAX), .is_hidden = true}},
        {true, {"banks", "", CELLS(banks, 0, shallow->banks.channels), .max_value = 2,
                .is_hidden = true, .is_optional = true}},
        {true, {"flow_speeds", "", CELLS(cfl_speeds, FLOW_SPEED, 1), .max_value = FLT_MAX,
                .is_hidden = true, .is_optional = true}},
        {true, {"cfl_speeds", "", CELLS(cfl_speeds, CFL_SPEED, 1), .max_value = FLT_MAX,
                .is_hidden = true}},
        {true, {"boundary_state", "", CELLS(boundary_state, 0, BOUNDARY_CHANNEL_COUNT),
                WITHIN(FLT_MAX), .is_hidden = true}},
        {true, {"edited_depth", "", CELLS(edited_depth, 0, 1), WITHIN(FLT_MAX), .is_hidden = true,
                .is_optional = true}},
        {true, {"meters", "", CELLS(gauges.meters.values, 0, METER_CHANNEL_COUNT), WITHIN(FLT_MAX),
                .max_rows = INT32_MAX, .is_hidden = true, .is_optional = true}},
    };
    // clang-format on
    for (int k = 0; k < RN_COUNT(fields); k++)
        if (fields[k].is_present)
            shallow->model.fields[shallow->model.field_count++] = fields[k].field;
    rn_register_flood_maps(shallow);
    rn_register_roughness_fields(shallow);
}

// Depth and level are sampled directly from the state, so the cost is independent of the grid size.
void rn_sample_shallow_field(RnModel *model, const RnModelField *field, const SampleField *sampling,
                             RnExtent extent) {
    const RnShallow *shallow = (const RnShallow *)model;
    SampleWater args = {.sampling = *sampling,
                        .depth = rn_get_channel(shallow->water, DEPTH),
                        .flags = shallow->flags,
                        .barriers = rn_get_sampling_barriers(shallow),
                        .adds_depth = field->is_sampled_directly && field->variant == DERIVED_LEVEL,
                        .is_face_field = field->extra_face[0] || field->extra_face[1],
                        .minimum_depth = (float)shallow->def.minimum_depth};
    args.peak_depth =
        rn_get_channel(shallow->water, shallow->subgrid.is_present ? PEAK_DEPTH : DEPTH);
    args.has_subgrid = shallow->subgrid.is_present && field->source != &shallow->ground;
    args.follows_flow = field->is_sampled_directly;
    args.max_depth = rn_get_channel(shallow->flood_maps, MAP_MAX_DEPTH);
    if (field->datum && field->derive && !field->is_sampled_directly) // the maximum level
        args.flood_depth = (float)shallow->def.flood_depth;
    if (field->is_sampled_directly)
        args.sampling.field = args.adds_depth ? rn_get_channel(shallow->ground, BED) : args.depth;
    launch_sample_water(model->device, extent, &args);
}
