// The table of culverts, and the launches of their kernels.
#include "models/shallow/shallow.h"

#include <stdio.h>

#include "core/exact_math.h"

static constexpr double DEFAULT_MANNING = 0.013; // concrete

// The entrance loss in velocity heads, and the constants of inlet control.
typedef struct Entrance {
    float loss, k, m, c, y;
} Entrance;

// From FHWA HDS-5, by RnCulvertEntrance.
static const Entrance PIPE_ENTRANCES[] = {{0.5f, 0.0098f, 2.0f, 0.0398f, 0.67f},
                                          {0.2f, 0.0018f, 2.5f, 0.0300f, 0.74f},
                                          {0.9f, 0.0340f, 1.5f, 0.0553f, 0.54f}};
static const Entrance BOX_ENTRANCES[] = {{0.5f, 0.061f, 0.75f, 0.0400f, 0.80f},
                                         {0.4f, 0.026f, 1.0f, 0.0347f, 0.81f},
                                         {0.7f, 0.061f, 0.75f, 0.0423f, 0.82f}};

typedef struct EndRecord {
    int32_t first_cell, cell_count, has_invert;
    float invert;
} EndRecord;

typedef struct CulvertRecord {
    EndRecord ends[2];
    int32_t has_flap_gate;
    float height, aspect, length, discharge_scale, friction;
    Entrance entrance;
} CulvertRecord;

static_assert(sizeof(CulvertRecord) == CULVERT_WORDS * sizeof(int32_t));

static RnStatus validate_end(const RnShallow *shallow, const char *key, const char *end,
                             const double point[2]) {
    const size_t cell = rn_get_cell_index(
        shallow,
        rn_clamp_cell_index(rn_get_cell_coordinate(shallow, point, 0), shallow->grid.nx - 1),
        rn_clamp_cell_index(rn_get_cell_coordinate(shallow, point, 1), shallow->grid.ny - 1));
    const char *cause = !rn_is_in_domain(&shallow->model, point) ? "outside the domain"
                        : rn_is_nodata(shallow, cell)            ? "in a NODATA cell of the bed"
                        : rn_is_solid(shallow, cell)             ? "in a solid"
                                                                 : nullptr;
    return cause ? RN_INVALID_ARGUMENT(shallow->model.device->context, key,
                                       "the \"%s\" of \"%s\", (%.10g, %.10g), is %s; expected a "
                                       "point in an open cell",
                                       end, key, point[0], point[1], cause)
                 : RN_OK;
}

static RnStatus validate_culvert(const RnShallow *shallow, int index) {
    RnContext *context = shallow->model.device->context;
    const RnCulvert *culvert = &shallow->def.culverts.items[index];
    char key[RN_KEY_LENGTH];
    snprintf(key, sizeof key, "culverts.%d", index);
    const bool is_pipe = culvert->diameter > 0;
    if ((culvert->width > 0) == is_pipe || (culvert->height > 0) == is_pipe)
        return RN_INVALID_ARGUMENT(context, key,
                                   "\"%s\" has \"diameter\" %g, \"width\" %g and \"height\" %g; "
                                   "expected either a diameter, or a width and a height",
                                   key, culvert->diameter, culvert->width, culvert->height);
    if (culvert->inlet[0] == culvert->outlet[0] && culvert->inlet[1] == culvert->outlet[1])
        return RN_INVALID_ARGUMENT(context, key,
                                   "the \"inlet\" and the \"outlet\" of \"%s\" are both (%.10g, "
                                   "%.10g), expected two different points",
                                   key, culvert->inlet[0], culvert->inlet[1]);
    RN_TRY(validate_end(shallow, key, "inlet", culvert->inlet));
    return validate_end(shallow, key, "outlet", culvert->outlet);
}

// All but the ends.
static CulvertRecord describe_barrel(const RnShallow *shallow, const RnCulvert *culvert) {
    const bool is_pipe = culvert->diameter > 0;
    const double g = shallow->def.gravity, height = is_pipe ? culvert->diameter : culvert->height;
    const double area = rn_max_int(culvert->barrel_count, 1) * height *
                        (is_pipe ? RN_TAU / 8 * height : culvert->width);
    const double dx = culvert->outlet[0] - culvert->inlet[0],
                 dy = culvert->outlet[1] - culvert->inlet[1];
    const double length =
                     fmax(culvert->length > 0 ? culvert->length : sqrt(dx * dx + dy * dy), 1e-9),
                 manning = culvert->manning > 0 ? culvert->manning : DEFAULT_MANNING;
    CulvertRecord record = {
        .has_flap_gate = culvert->flap_gate,
        .height = (float)height,
        .aspect = (float)(culvert->width / height),
        .length = (float)length,
        .discharge_scale = (float)(area * sqrt(g * height) / rn_get_cell_area(shallow)),
        .friction = (float)(2 * g * manning * manning * length / (height * rn_cube_root(height))),
        .entrance = (is_pipe ? PIPE_ENTRANCES : BOX_ENTRANCES)[culvert->entrance]};
    if (culvert->entrance_loss > 0)
        record.entrance.loss = (float)culvert->entrance_loss;
    return record;
}

static RnStatus append_culvert(RnShallow *shallow, int index) {
    RnStructures *structures = &shallow->structures;
    const RnCulvert *culvert = &shallow->def.culverts.items[index];
    CulvertRecord *record = rn_append_record(shallow, &structures->culverts);
    if (!record)
        return RN_NO_MEMORY;
    *record = describe_barrel(shallow, culvert);
    int cells[2][2];
    rn_locate_culvert_end(shallow, culvert->inlet, cells[0]);
    rn_locate_culvert_end(shallow, culvert->outlet, cells[1]);
    if (cells[0][0] == cells[1][0] && cells[0][1] == cells[1][1])
        rn_log(shallow->model.device->context,
               "both ends of \"culverts.%d\" are in cell (%d, %d), so it carries no water; "
               "move them apart, and set its \"length\"",
               index, cells[0][0], cells[0][1]);

    const double span =
        rn_max_int(culvert->barrel_count, 1) * fmax(culvert->diameter, culvert->width);
    double centers[2][2];
    for (int end = 0; end < 2; end++) {
        const int first_cell = structures->footprint_cells.count;
        RN_TRY(rn_append_footprint(shallow, cells[end], cells[1 - end], span, record->height));
        record->ends[end] = (EndRecord){
            first_cell, structures->footprint_cells.count - first_cell,
            end ? culvert->has_outlet_invert : culvert->has_inlet_invert,
            (float)((end ? culvert->outlet_invert : culvert->inlet_invert) - structures->datum)};
        for (int axis = 0; axis < 2; axis++)
            centers[end][axis] =
                shallow->grid.origin[axis] + (cells[end][axis] + 0.5) * shallow->grid.spacing[axis];
    }
    RN_TRY(rn_add_gauge(shallow, "culverts", index, culvert->name, 1, &(int){0}));
    return rn_link_gauge(shallow, centers[0], centers[1]);
}

RnStatus rn_plan_culverts(RnShallow *shallow) {
    RnStructures *structures = &shallow->structures;
    structures->culverts.record_size = sizeof(CulvertRecord);
    structures->footprint_cells.record_size = sizeof(RnFootprintCell);
    structures->first_culvert_meter = shallow->gauges.meter_count;
    for (int k = 0; k < shallow->def.culverts.count; k++) {
        RN_TRY(validate_culvert(shallow, k));
        RN_TRY(append_culvert(shallow, k));
    }
    return rn_link_shared_footprint_cells(shallow);
}

void rn_pin_culverts(RnShallow *shallow) {
    const RnRecordTable *table = &shallow->structures.footprint_cells;
    const RnFootprintCell *cells = table->records;
    for (int k = 0; k < table->count; k++) {
        rn_pin_cell(shallow, cells[k].i, cells[k].j);
        rn_pin_cell(shallow, cells[k].i + 1, cells[k].j); // which hold the cell's high faces
        rn_pin_cell(shallow, cells[k].i, cells[k].j + 1);
    }
}

void rn_transfer_through_culverts(RnShallow *shallow, double dt) {
    const RnStructures *structures = &shallow->structures;
    const RnRecordTable *culverts = &structures->culverts, *cells = &structures->footprint_cells;
    if (culverts->count == 0)
        return;
    launch_compute_culvert_transfers(
        shallow->model.device, rn_get_list_extent(culverts->count),
        &(ComputeCulvertTransfers){.terrain = rn_get_structure_terrain(shallow),
                                   .water = shallow->water,
                                   .intermediate = shallow->intermediate,
                                   .culverts = culverts->array,
                                   .cells = cells->array,
                                   .meters = shallow->gauges.meters,
                                   .culvert_count = culverts->count,
                                   .first_meter = structures->first_culvert_meter,
                                   .dt = (float)dt});
    launch_apply_culvert_transfers(shallow->model.device, rn_get_list_extent(cells->count),
                                   &(ApplyCulvertTransfers){.water = shallow->water,
                                                            .cells = cells->array,
                                                            .cell_count = cells->count});
    for (int axis = 0; axis < 2; axis++)
        if (rn_is_axis_periodic(shallow, axis)) // the changed cells may have images
            rn_fill_shallow_ghosts(shallow, axis, 0);
}
