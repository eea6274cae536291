// The soil's parameters and state, and the launch of the infiltration kernel.
#include "models/shallow/shallow.h"

#include <float.h>
#include <string.h>

#include "models/shallow/hydrology_keys.h"

static_assert((int)INFILTRATION_CURVE_NUMBER == (int)RN_INFILTRATION_CURVE_NUMBER,
              "the kernels' names agree with the host's");

typedef struct SoilKey {
    const char *name;
    size_t offset; // in RnInfiltrationDef
    RnInfiltrationType type;
    int parameter;
    float max_value;
} SoilKey;

#define MEMBER(name) offsetof(RnInfiltrationDef, name)

static const SoilKey SOIL_KEYS[] = {
    {"infiltration.rate_mm_per_hour", MEMBER(rate), RN_INFILTRATION_CONSTANT, SOIL_CAPACITY,
     RN_MAX_INTENSITY},
    {"infiltration.conductivity_mm_per_hour", MEMBER(conductivity), RN_INFILTRATION_GREEN_AMPT,
     SOIL_CAPACITY, RN_MAX_INTENSITY},
    {"infiltration.suction_head", MEMBER(suction_head), RN_INFILTRATION_GREEN_AMPT,
     SOIL_SUCTION_HEAD, RN_MAX_SUCTION_HEAD},
    {"infiltration.moisture_deficit", MEMBER(moisture_deficit), RN_INFILTRATION_GREEN_AMPT,
     SOIL_MOISTURE_DEFICIT, 1},
    {"infiltration.curve_number", MEMBER(curve_number), RN_INFILTRATION_CURVE_NUMBER, SOIL_CAPACITY,
     100},
};

static const RnFieldValue *get_soil_value(const RnShallow *shallow, const SoilKey *key) {
    return (const RnFieldValue *)((const char *)&shallow->def.infiltration + key->offset);
}

// A curve number becomes the retention S = 1000 / CN - 10 inches.
static float convert_soil_value(const SoilKey *key, double value) {
    if (key->type == RN_INFILTRATION_CURVE_NUMBER)
        return value > 0 ? (float)fmin(0.254 * (100 / value - 1), 1e6) : 0;
    return (float)(key->parameter == SOIL_CAPACITY ? value / RN_RAIN_UNITS_PER_M_S : value);
}

static bool is_soil_packed(const RnShallow *shallow) {
    const RnInfiltrationDef *def = &shallow->def.infiltration;
    return def->suction_head.values && def->moisture_deficit.values;
}

static uint32_t pack_soil_values(float suction_head, float moisture_deficit) {
    const float biased = suction_head + 0x1p-9f;
    uint32_t bits;
    memcpy(&bits, &biased, sizeof bits);
    return (bits - SUCTION_BIAS_BITS + (1 << (SUCTION_SHIFT - 1))) >> SUCTION_SHIFT
                                                                          << DEFICIT_BITS |
           (uint32_t)floor((double)moisture_deficit * MAX_PACKED_DEFICIT + 0.5);
}

static void pack_soil(const RnShallow *shallow, void *words) {
    const RnInfiltrationDef *def = &shallow->def.infiltration;
    for (size_t cell = 0; cell < rn_get_cell_count(shallow); cell++) {
        const uint32_t word =
            pack_soil_values(def->suction_head.values[cell], def->moisture_deficit.values[cell]);
        memcpy((char *)words + cell * sizeof word, &word, sizeof word);
    }
}

static RnStatus validate_soil_value(const RnShallow *shallow, const SoilKey *key) {
    RnContext *context = shallow->model.device->context;
    const RnInfiltrationType type = shallow->def.infiltration.type;
    const RnFieldValue *value = get_soil_value(shallow, key);
    if (key->type == type && !rn_is_value_set(value))
        return RN_INVALID_ARGUMENT(context, "infiltration.type",
                                   "\"infiltration.type\" is \"%s\", which needs \"%s\"",
                                   rn_infiltration_names[type], key->name);
    if (key->type != type && (value->values || value->constant > 0))
        return RN_INVALID_ARGUMENT(
            context, key->name,
            "\"%s\" is set, but \"infiltration.type\" is \"%s\", expected \"%s\"", key->name,
            rn_infiltration_names[type], rn_infiltration_names[key->type]);
    return rn_check_cell_values(shallow, key->name, value, key->max_value);
}

// A checkpoint without these fields starts from an unwetted soil.
static void register_soil_fields(RnShallow *shallow) {
    RnModel *model = &shallow->model;
    model->fields[model->field_count++] = (RnModelField){"infiltration",
                                                         "m",
                                                         &shallow->infiltration.soil,
                                                         .channels = 1,
                                                         .offset = {0.5, 0.5},
                                                         .max_value = 1e6f,
                                                         .style = RN_STYLE_SEQUENTIAL,
                                                         .is_primary = true,
                                                         .is_optional = true};
    model->fields[model->field_count++] = (RnModelField){"infiltrated_volumes",
                                                         "",
                                                         &shallow->infiltration.volumes,
                                                         .channels = 2,
                                                         .min_value = -FLT_MAX,
                                                         .max_value = FLT_MAX,
                                                         .is_hidden = true,
                                                         .is_optional = true};
}

RnStatus rn_plan_infiltration(RnShallow *shallow) {
    RnInfiltration *infiltration = &shallow->infiltration;
    int channel_count = 1;
    for (const SoilKey *key = SOIL_KEYS; key < SOIL_KEYS + RN_COUNT(SOIL_KEYS); key++) {
        RN_TRY(validate_soil_value(shallow, key));
        const RnFieldValue *value = get_soil_value(shallow, key);
        if (key->type == shallow->def.infiltration.type)
            infiltration->parameters[key->parameter] =
                value->values ? (SoilParameter){.channel = channel_count++}
                              : (SoilParameter){.value = convert_soil_value(key, value->constant)};
    }
    if (shallow->def.infiltration.type == RN_INFILTRATION_NONE)
        return RN_OK;
    if (is_soil_packed(shallow)) { // they have the last two channels
        infiltration->parameters[SOIL_MOISTURE_DEFICIT].channel--;
        channel_count--;
    }
    RnStorage *storage = &shallow->model.storage;
    const RnGrid grid = shallow->grid;
    rn_reserve_field_with_ghosts(storage, &infiltration->soil, grid.nx, grid.ny, channel_count,
                                 RN_GHOST_ROWS);
    rn_reserve_field_with_ghosts(storage, &infiltration->volumes, grid.nx,
                                 rn_ceil_div(grid.ny, BLOCK_HEIGHT), 2, 1);
    register_soil_fields(shallow);
    return RN_OK;
}

void rn_upload_soil(RnShallow *shallow, float *scratch) {
    RnDevice *device = shallow->model.device;
    const RnInfiltration *infiltration = &shallow->infiltration;
    if (shallow->def.infiltration.type == RN_INFILTRATION_NONE)
        return;
    rn_rescale_field(device, infiltration->soil, 0, 0);
    rn_rescale_field(device, infiltration->volumes, 0, 0);
    for (const SoilKey *key = SOIL_KEYS; key < SOIL_KEYS + RN_COUNT(SOIL_KEYS); key++) {
        const float *values = get_soil_value(shallow, key)->values;
        if (!values)
            continue;
        if (key->parameter == SOIL_MOISTURE_DEFICIT && is_soil_packed(shallow))
            pack_soil(shallow, scratch);
        else
            for (size_t cell = 0; cell < rn_get_cell_count(shallow); cell++)
                scratch[cell] = convert_soil_value(key, values[cell]);
        const int channel = infiltration->parameters[key->parameter].channel;
        rn_upload_field(device, rn_get_channel(infiltration->soil, channel), scratch,
                        RN_NO_DUPLICATE_FACES);
    }
}

// A Weyl sequence in [-0.5, 0.5]. `increment` is an irrational fraction of 2^32.
static float compute_dither(const RnShallow *shallow, uint32_t increment) {
    const uint64_t phase = (uint64_t)(uint32_t)shallow->model.step_count * increment;
    return (float)((double)(uint32_t)phase * 0x1p-32 - 0.5);
}

void rn_infiltrate(RnShallow *shallow, const AddRain *rain, double dt) {
    const RnInfiltration *infiltration = &shallow->infiltration;
    RnExtent extent = rn_get_field_extent(infiltration->volumes);
    extent.extra_rows = BLOCK_HEIGHT - 1;
    launch_infiltrate(
        shallow->model.device, extent,
        &(Infiltrate){.surface = *rain,
                      .soil = infiltration->soil,
                      .volumes = infiltration->volumes,
                      .type = (int)shallow->def.infiltration.type,
                      .capacity = infiltration->parameters[SOIL_CAPACITY],
                      .suction_head = infiltration->parameters[SOIL_SUCTION_HEAD],
                      .moisture_deficit = infiltration->parameters[SOIL_MOISTURE_DEFICIT],
                      .dt = (float)dt,
                      .depth_dither = compute_dither(shallow, 0x9e3779b9),  // the golden ratio
                      .soil_dither = compute_dither(shallow, 0x6a09e667)}); // sqrt(2)
}
