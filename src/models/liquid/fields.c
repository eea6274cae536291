// The liquid's field table, derived fields and point sampling.
#include <float.h>

#include "grid/fields.h"
#include "models/liquid/adaptive/adaptive.h"
#include "models/liquid/fields_kernels.h"
#include "models/liquid/foam_kernels.h"
#include "models/liquid/output.h"
#include "models/liquid/particles.h"

static GridTransform get_grid_transform(const RnLiquid *liquid) {
    return (GridTransform){rn_scale_to_float3(liquid->model.domain.origin, 1),
                           rn_scale_to_float3(liquid->spacing, 1)};
}

void rn_reserve_output(RnLiquid *liquid) {
    rn_add_sparse_field(liquid->output_blocks, &liquid->output, 2, RN_SPARSE_SCRATCH, nullptr);
    rn_reserve_field(&liquid->model.storage, &liquid->heights, liquid->grid.cells[0],
                     liquid->grid.cells[2], 1, 0);
}

void rn_compute_output_field(RnLiquid *liquid, int quantity, int channel, double scale) {
    rn_set_background(liquid->output_blocks, rn_get_channel(liquid->output, channel),
                      quantity >= OUTPUT_SURFACE ? MAX_ESTIMATED_DEPTH * (float)scale : 0);
    launch_write_liquid_output(liquid->model.device, rn_get_stored_extent(liquid->output_blocks),
                               &(WriteLiquidOutput){.grid = liquid->grid,
                                                    .interior = rn_get_coarse_interior(liquid),
                                                    .velocity = liquid->velocity,
                                                    .pressure = liquid->pressure,
                                                    .density = liquid->density,
                                                    .solids = rn_get_liquid_solids(liquid),
                                                    .output = liquid->output,
                                                    .quantity = quantity,
                                                    .channel = channel,
                                                    .scale = (float)scale});
    if (quantity <= OUTPUT_PRESSURE)
        rn_write_interior_output(liquid, quantity);
}

static void derive_grid_field(RnModel *model, const RnModelField *field) {
    RnLiquid *liquid = (RnLiquid *)model;
    rn_compute_output_field(liquid, field->variant, VALUE_CHANNEL,
                            field->variant >= OUTPUT_SURFACE ? liquid->max_spacing : 1);
}

static void derive_heights(RnModel *model, const RnModelField *) {
    RnLiquid *liquid = (RnLiquid *)model;
    rn_compute_output_field(liquid, OUTPUT_CLIPPED_SURFACE, SURFACE_CHANNEL, liquid->max_spacing);
    launch_write_heights(model->device, rn_get_field_extent(liquid->heights),
                         &(WriteHeights){.grid = liquid->grid,
                                         .output = liquid->output,
                                         .heights = liquid->heights,
                                         .bounds = rn_get_stored_bounds(liquid->output_blocks),
                                         .transform = get_grid_transform(liquid)});
}

static int count_records(RnModel *model) {
    return rn_count_particles((RnLiquid *)model) + rn_count_virtual_particles((RnLiquid *)model);
}

static int count_device_records(RnModel *model) {
    return rn_count_particles((RnLiquid *)model);
}

static int64_t count_issued_ids(const RnModel *model) {
    const RnLiquidHostState *host_state = rn_get_liquid_host_state((const RnLiquid *)model);
    return host_state->has_reseeded ? INT32_MAX : host_state->next_particle_id;
}

static void derive_particle_field(RnModel *model, const RnModelField *field) {
    RnLiquid *liquid = (RnLiquid *)model;
    const int count = rn_count_particles(liquid);
    if (field->variant == RECORD_POSITIONS && field->channels)
        rn_compute_output_positions(liquid);
    launch_write_particle_records(
        model->device, rn_get_particle_extent(count),
        &(WriteParticleRecords){.grid = liquid->grid,
                                .particles = liquid->particles.records.data,
                                .velocity = liquid->velocity,
                                .records = liquid->particles.scratch,
                                .count = count,
                                .quantity = field->variant});
}

static RnModelField describe_grid_field(const RnLiquid *liquid, const char *name, const char *unit,
                                        int quantity) {
    const int *cells = liquid->def.cells;
    RnModelField field = {name,
                          unit,
                          &liquid->output,
                          VALUE_CHANNEL,
                          1,
                          .variant = quantity,
                          .blocks = liquid->output_blocks,
                          .is_probed = quantity <= OUTPUT_PRESSURE,
                          .derive = derive_grid_field};
    for (int axis = 0; axis < 3; axis++)
        field.shape[axis] = cells[axis] + (axis == quantity);
    return field;
}

static RnModelField describe_particle_field(const RnLiquid *liquid, const char *name,
                                            const char *unit, int channels, int quantity) {
    return (RnModelField){name,
                          unit,
                          &liquid->particles.records,
                          0,
                          channels,
                          .variant = quantity,
                          .records = &liquid->particles.scratch,
                          .count_records = count_records,
                          .count_device_records = count_device_records,
                          .generate_host_records = rn_write_virtual_particles,
                          .units_per_cell =
                              quantity == RECORD_POSITIONS && channels ? UNITS_PER_CELL : 0,
                          .count_issued_ids = count_issued_ids,
                          .is_primary = channels > 0,
                          .derive = derive_particle_field};
}

static RnModelField describe_fine_field(const RnLiquid *liquid, const char *name,
                                        const Field *field) {
    return (RnModelField){name,
                          "",
                          field,
                          0,
                          field->channels,
                          .min_value = -FLT_MAX,
                          .max_value = FLT_MAX,
                          .blocks = &liquid->blocks,
                          .restored_mask = liquid->selection.restored_fine_mask,
                          .is_hidden = true};
}

static RnModelField describe_coarse_field(const RnLiquid *liquid, const char *name,
                                          const Field *field, int channels, float min_value,
                                          float max_value) {
    return (RnModelField){name,
                          "",
                          field,
                          0,
                          channels,
                          .min_value = min_value,
                          .max_value = max_value,
                          .blocks = &liquid->coarse_blocks,
                          .restored_mask = liquid->selection.restored_coarse_mask,
                          .is_hidden = true};
}

static RnModelField describe_picture(const RnLiquid *liquid, const char *name) {
    return (RnModelField){
        name, "", &liquid->output, 0, 2, .style = RN_STYLE_CAMERA, .is_picture_only = true};
}

static RnModelField describe_integer_field(const char *name, const Field *storage,
                                           int max_row_count) {
    return (RnModelField){
        name, "", storage, 0, 1, .is_integer = true, .max_rows = max_row_count, .is_hidden = true};
}

// A field whose source has no storage in this scene is left out.
void rn_register_liquid_fields(RnLiquid *liquid) {
    RnModel *model = &liquid->model;

    const RnModelField fields[] = {
        describe_particle_field(liquid, "position", "m", 3, RECORD_POSITIONS),
        describe_particle_field(liquid, "velocity", "m/s", 3, RECORD_VELOCITIES),
        describe_particle_field(liquid, "id", "", 0, RECORD_POSITIONS),
        {"height", "m", &liquid->heights, 0, 1, .variant = OUTPUT_HEIGHT, .is_probed = true,
         .is_sampled_directly = true, .derive = derive_heights},
        describe_grid_field(liquid, "pressure", "Pa", OUTPUT_PRESSURE),
        describe_grid_field(liquid, "u", "m/s", 0),
        describe_grid_field(liquid, "v", "m/s", 1),
        describe_grid_field(liquid, "w", "m/s", 2),
        describe_grid_field(liquid, "density", "", OUTPUT_DENSITY),
        describe_grid_field(liquid, "surface", "m", OUTPUT_SURFACE),
        describe_integer_field("particle_counters", &liquid->particles.counters, 1),
        describe_fine_field(liquid, "grid_velocity", &liquid->velocity),
        describe_fine_field(liquid, "grid_displacement", &liquid->correction),
        describe_fine_field(liquid, "grid_pressure", &liquid->pressure),
        describe_fine_field(liquid, "grid_density", &liquid->density),
        describe_integer_field("particles", &liquid->particles.records,
                               liquid->def.capacity
                                   ? rn_get_max_particle_capacity(liquid) / PARTICLES_PER_ROW
                                   : INT32_MAX),
        {"foam", "m", &liquid->foam, FOAM_POSITION, FOAM_VELOCITY, .max_value = FLT_MAX,
         .point_count = liquid->def.foam_count, .is_primary = true},
        {"foam_velocity", "m/s", &liquid->foam, FOAM_VELOCITY, 3, .min_value = -MAX_KNOWN_SPEED,
         .max_value = MAX_KNOWN_SPEED, .is_hidden = true},
        describe_coarse_field(liquid, "coarse_state", &liquid->adaptive.grids.coarse_state,
                              COARSE_STATE_CHANNEL_COUNT, -FLT_MAX, FLT_MAX),
        describe_coarse_field(liquid, "coarse_cells", &liquid->adaptive.grids.coarse_cells,
                              COARSE_CELL_CHANNEL_COUNT, -1e6f, 1e9f),
        describe_picture(liquid, "liquid"),
        describe_picture(liquid, RN_SECTION_PICTURE),
        {"feedback", "", &liquid->feedback.report, 0, 1, .max_rows = INT32_MAX, .is_integer = true,
         .is_hidden = true, .is_optional = true},
        {"energy_limiter", "", &liquid->energy_limiter, 0, 1, .is_integer = true, .is_hidden = true,
         .is_optional = true},
    };
    for (int k = 0; k < RN_COUNT(fields); k++)
        if (fields[k].source->channels)
            model->fields[model->field_count++] = fields[k];
}

void rn_sample_liquid_field(RnModel *model, const RnModelField *field, const SampleField *sampling,
                            RnExtent extent) {
    RnLiquid *liquid = (RnLiquid *)model;
    SampleField output_sampling = *sampling;
    output_sampling.field = liquid->output;
    Box3 bounds = {};
    if (field->variant == OUTPUT_HEIGHT) {
        rn_compute_output_field(liquid, OUTPUT_CLIPPED_SURFACE, SURFACE_CHANNEL,
                                liquid->max_spacing);
        bounds = rn_get_stored_bounds(liquid->output_blocks);
    }
    launch_sample_liquid(model->device, extent,
                         &(SampleLiquid){.grid = liquid->grid,
                                         .sampling = output_sampling,
                                         .bounds = bounds,
                                         .solids = rn_get_liquid_solids(liquid),
                                         .transform = get_grid_transform(liquid),
                                         .stagger = rn_min_int(field->variant, OUTPUT_PRESSURE),
                                         .quantity = field->variant});
}
