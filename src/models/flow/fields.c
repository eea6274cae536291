// The field table of the flow model, and point sampling.
#include "models/flow/flow.h"

#include <float.h>

#include "grid/fields.h"
#include "models/flow/diagnostics_kernels.h"

static void compute_derived_field(RnModel *model, const RnModelField *field) {
    RnFlow *flow = (RnFlow *)model;
    const Walls walls = rn_get_walls(flow);
    flow->derived = rn_get_channel(flow->stage, 0);
    launch_derive_field(model->device, rn_get_field_extent(flow->derived),
                        &(DeriveField){.flow = rn_get_staggered_velocity(flow),
                                       .sdf = walls.sdf,
                                       .derived = flow->derived,
                                       .has_solids = walls.is_present,
                                       .quantity = field->variant,
                                       .inverse_min_spacing = (float)(1 / flow->min_spacing)});
    rn_fill_zero_gradient_ghosts(flow, flow->derived);
}

static RnModelField describe_velocity_field(const RnFlow *flow, int axis) {
    const float max_speed = 2e19f; // above any speed whose square fits in f32
    RnModelField field = {.name = axis ? "v" : "u",
                          .unit = "m/s",
                          .source = &flow->velocity,
                          .first_channel = axis,
                          .channels = 1,
                          .offset = {0.5 * axis, 0.5 * !axis},
                          .min_value = -max_speed,
                          .max_value = max_speed,
                          .style = RN_STYLE_DIVERGING_LIGHT,
                          .write = rn_write_velocity,
                          .is_primary = true};
    (rn_is_periodic_axis(flow, axis) ? field.periodic_face : field.extra_face)[axis] = 1;
    return field;
}

static void add_field(RnFlow *flow, RnModelField field) {
    flow->model.fields[flow->model.field_count++] = field;
}

static void add_cell_field(RnFlow *flow, const char *name, const char *unit, const Field *source,
                           RnModelField field) {
    field.name = name;
    field.unit = unit;
    field.source = source;
    field.channels = source->channels;
    field.offset[0] = field.offset[1] = 0.5;
    add_field(flow, field);
}

static void add_derived_field(RnFlow *flow, const char *name, const char *unit, RnRenderStyle style,
                              int variant) {
    add_cell_field(
        flow, name, unit, &flow->derived,
        (RnModelField){.style = style, .derive = compute_derived_field, .variant = variant});
}

static void add_particle_field(RnFlow *flow, const RnTracers *tracers) {
    if (tracers->count > 0)
        add_field(flow, (RnModelField){.name = tracers->key,
                                       .unit = "m",
                                       .source = &tracers->state,
                                       .channels = 3,
                                       .min_value = -FLT_MAX,
                                       .max_value = FLT_MAX,
                                       .point_count = tracers->count,
                                       .is_primary = true});
}

void rn_register_flow_fields(RnFlow *flow) {
    const RnFlowHostState *host_state = rn_get_flow_host_state(flow);
    add_field(flow, describe_velocity_field(flow, 0));
    add_field(flow, describe_velocity_field(flow, 1));
    add_cell_field(flow, "pressure", "Pa", &flow->pressure,
                   (RnModelField){.min_value = -FLT_MAX,
                                  .max_value = FLT_MAX,
                                  .style = RN_STYLE_DIVERGING_LIGHT,
                                  .datum = &host_state->pressure_datum,
                                  .is_primary = true});
    add_derived_field(flow, "speed", "m/s", RN_STYLE_SEQUENTIAL, DERIVE_SPEED);
    add_derived_field(flow, "vorticity", "1/s", RN_STYLE_DIVERGING_DARK, DERIVE_VORTICITY);
    add_derived_field(flow, "divergence", "1/s", RN_STYLE_DIVERGING_LIGHT, DERIVE_DIVERGENCE);
    if (rn_has_dye(flow))
        add_cell_field(flow, "dye", "", &flow->dye,
                       (RnModelField){.max_value = 1, .style = RN_STYLE_DYE, .is_primary = true});
    if (flow->has_heat)
        add_cell_field(flow, "temperature", "K", &flow->temperature,
                       (RnModelField){.min_value = -4e15f,
                                      .max_value = 4e15f,
                                      .style = RN_STYLE_DIVERGING_LIGHT,
                                      .datum = &host_state->temperature_datum,
                                      .write = rn_write_temperature,
                                      .is_primary = true});
    add_derived_field(flow, "solid", "", RN_STYLE_NONE, DERIVE_SOLID);
    add_particle_field(flow, &flow->tracers);
    add_particle_field(flow, &flow->leaves);
    add_cell_field(flow, "potential", "m/s", &flow->stored_potential,
                   (RnModelField){.min_value = -FLT_MAX,
                                  .max_value = FLT_MAX,
                                  .max_rows = flow->grid.ny,
                                  .is_hidden = true,
                                  .is_optional = true});
}

// Near a boundary, interpolation uses the ghost cells.
void rn_sample_flow_field(RnModel *model, const RnModelField *field, const SampleField *sampling,
                          RnExtent extent) {
    RnFlow *flow = (RnFlow *)model;
    SampleField ghosted = *sampling;
    const int x = !(flow->periodic_axes & PERIODIC_X), y = !(flow->periodic_axes & PERIODIC_Y);
    ghosted.field.origin -= y * ghosted.field.pitch + x;
    ghosted.field.nx += 2 * x;
    ghosted.field.ny += 2 * y;
    ghosted.offset_x -= (float)x;
    ghosted.offset_y -= (float)y;
    launch_sample_field(model->device, extent, &ghosted);
    if (model->body_count && field->style != RN_STYLE_NONE)
        rn_sample_near_solids(flow, sampling, field->source == &flow->pressure, extent);
}
