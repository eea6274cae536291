// Manning's n as a field. The kernels read its square, from a channel of `ground`.
#include "models/shallow/shallow.h"

#include <stdio.h>

#include "models/shallow/diagnostics_kernels.h"
#include "models/shallow/hydrology_keys.h"

RnStatus rn_validate_roughness(const RnShallow *shallow) {
    const RnShallowDef *def = &shallow->def;
    for (int k = 0; k < def->friction_zones.count; k++) {
        char key[32];
        snprintf(key, sizeof key, "friction.zones.%d", k);
        RN_TRY(rn_check_shape(shallow->model.device->context, key,
                              &def->friction_zones.items[k].shape, shallow->grid));
    }
    return rn_check_cell_values(shallow, "friction.manning", &def->manning_field, RN_MAX_MANNING);
}

// `squares` may be the same array as `manning`.
static void upload_squares(RnShallow *shallow, const float *manning, float *squares) {
    for (size_t cell = 0; cell < rn_get_cell_count(shallow); cell++)
        squares[cell] = manning[cell] * manning[cell];
    rn_upload_field(shallow->model.device,
                    rn_get_channel(shallow->ground, shallow->roughness_channel), squares,
                    RN_NO_DUPLICATE_FACES);
}

static RnStatus write_manning(RnModel *model, const RnModelField *, const float *values) {
    RnShallow *shallow = (RnShallow *)model;
    float *squares =
        rn_allocate(model->device->context, rn_get_cell_count(shallow) * sizeof(float));
    if (!squares)
        return RN_NO_MEMORY;
    upload_squares(shallow, values, squares);
    rn_release(model->device->context, squares);
    return RN_OK;
}

static void derive_manning(RnModel *model, const RnModelField *field) {
    const RnShallow *shallow = (const RnShallow *)model;
    launch_derive_manning(
        model->device, rn_get_field_extent(shallow->ground),
        &(DeriveManning){.squares = rn_get_channel(shallow->ground, shallow->roughness_channel),
                         .manning = rn_get_field_view(field)});
}

void rn_register_roughness_fields(RnShallow *shallow) {
    RnModel *model = &shallow->model;
    if (!shallow->roughness_channel)
        return;
    // clang-format off
    model->fields[model->field_count++] = (RnModelField){
        "manning", "s/m^(1/3)", &shallow->intermediate, RN_SCRATCH_DERIVED, 1, .offset = {0.5, 0.5},
        .max_value = RN_MAX_MANNING, .style = RN_STYLE_SEQUENTIAL, .derive = derive_manning,
        .write = write_manning};
    model->fields[model->field_count++] = (RnModelField){
        "squared_manning", "", &shallow->ground, shallow->roughness_channel, 1,
        .max_value = RN_MAX_MANNING * RN_MAX_MANNING, .is_hidden = true};
    // clang-format on
}

typedef struct ZoneFill {
    float *manning;
    float value;
} ZoneFill;

static void fill_zone_cell(void *user, size_t cell) {
    const ZoneFill *fill = user;
    fill->manning[cell] = fill->value;
}

void rn_upload_roughness(RnShallow *shallow, float *scratch) {
    const RnShallowDef *def = &shallow->def;
    if (!shallow->roughness_channel)
        return;
    const float *values = def->manning_field.values;
    for (size_t cell = 0; cell < rn_get_cell_count(shallow); cell++)
        scratch[cell] = values ? values[cell] : (float)def->manning;
    for (int k = 0; k < def->friction_zones.count; k++) {
        const RnFrictionZone *zone = &def->friction_zones.items[k];
        rn_visit_cells(&zone->shape, shallow->grid, fill_zone_cell,
                       &(ZoneFill){scratch, (float)zone->manning});
    }
    upload_squares(shallow, scratch, scratch);
}
