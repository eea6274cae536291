// The force and torque on each solid.
#include "models/liquid/liquid.h"

#include "models/liquid/bodies/dynamics.h"
#include "models/liquid/loads_kernels.h"
#include "models/liquid/objects/thin_loads_kernels.h"

static_assert((int)THIN_SUM_COUNT == RN_LOAD_WORDS && (int)THIN_GROSS_FORCE == RN_LOAD_LEVEL &&
              (int)THIN_ONE_SIDED_FORCE == RN_LOAD_HEAT);

// Returns 0 unless the solid is thin.
static int count_element_words(const RnLiquid *liquid, int index) {
    const RnLiquidObject *solid = rn_get_object(liquid, index);
    return solid->def->is_thin[solid->may_rotate] * solid->def->surface.count * ELEMENT_PLANE_COUNT;
}

// Two intermediate loads follow those of the solids.
uint64_t rn_count_load_words(const RnLiquid *liquid) {
    return (uint64_t)(liquid->def.solids.count + 2) * RN_LOAD_WORDS;
}

uint64_t rn_count_surface_words(const RnLiquid *liquid) {
    uint64_t word_count = 0;
    for (int k = 0; k < liquid->def.solids.count; k++)
        word_count += (uint64_t)count_element_words(liquid, k);
    return word_count;
}

void rn_upload_surfaces(const RnLiquid *liquid) {
    for (int k = 0, first = 0; k < liquid->def.solids.count;
         first += count_element_words(liquid, k++))
        if (count_element_words(liquid, k))
            rn_write_words(liquid->model.device, liquid->obstacles.surfaces.array, (size_t)first,
                           rn_get_object(liquid, k)->def->surface.values,
                           count_element_words(liquid, k));
}

// Integrates the stress over the cut cells, into the load at `first_word`.
static void measure_grid_load(const RnLiquid *liquid, int index, double kinematic_viscosity,
                              int first_word) {
    const RnLiquidDef *def = &liquid->def;
    const RnPosedForm exact = rn_get_exact_obstacle_form(liquid, index);
    double pivot[3];
    rn_get_obstacle_pivot(liquid, index, pivot);
    const RnReduction reduction =
        rn_begin_workgroup_reduction(liquid->model.loads, 1, RN_LOAD_WORDS, first_word);
    const MeasureObstacleLoad args = {
        .grid = liquid->grid,
        .solids = rn_get_liquid_solids(liquid),
        .pressure = liquid->pressure,
        .velocity = liquid->velocity,
        .density = liquid->density,
        .box = rn_compute_index_box(liquid, exact.low, exact.high, 3),
        .owner = (float)index,
        .center = rn_convert_point_to_cells(liquid, pivot),
        .weight_gradient = rn_scale_to_float3(def->gravity, def->density * liquid->max_spacing),
        .max_spacing = (float)liquid->max_spacing,
        .face_area = (float)(liquid->cell_volume / liquid->max_spacing),
        .viscosity = (float)(def->density * kinematic_viscosity / liquid->max_spacing),
        .partials = reduction.partials};
    launch_measure_obstacle_load(liquid->model.device, reduction.extent, &args);
}

// Integrates the pressure over the true surface, whose elements start at `first_element_word`.
static void measure_thin_load(const RnLiquid *liquid, int index, int first_element_word,
                              int first_word) {
    const RnPosedForm exact = rn_get_exact_obstacle_form(liquid, index);
    const double unit = liquid->max_spacing;
    const RnReduction reduction =
        rn_begin_workgroup_reduction(liquid->model.loads, 1, THIN_SUM_COUNT, first_word);
    MeasureThinLoad args = {.grid = liquid->grid,
                            .sdf = liquid->sdf,
                            .pressure = liquid->pressure,
                            .density = liquid->density,
                            .elements = liquid->obstacles.surfaces.array,
                            .first_word = first_element_word,
                            .element_count = rn_get_object(liquid, index)->def->surface.count,
                            .up = liquid->up,
                            .weight_gradient =
                                (float)(liquid->def.density * liquid->gravity * unit),
                            .max_spacing = (float)unit,
                            .partials = reduction.partials};
    double pivot[3];
    rn_get_obstacle_pivot(liquid, index, pivot);
    for (int axis = 0; axis < 3; axis++) {
        args.center.xyz[axis] = (float)((exact.center[axis] - liquid->def.origin[axis]) / unit);
        args.center_arm.xyz[axis] = (float)((exact.center[axis] - pivot[axis]) / unit);
        for (int row = 0; row < 3; row++)
            args.axes[3 * row + axis] = (float)exact.axes[row][axis];
    }
    launch_measure_thin_load(liquid->model.device, reduction.extent, &args);
}

// A thin solid keeps the viscous part of the grid's load.
void rn_measure_obstacle_loads(RnModel *model) {
    const RnLiquid *liquid = (const RnLiquid *)model;
    const double viscosity = liquid->def.kinematic_viscosity;
    const int count = liquid->def.solids.count;
    rn_measure_liquid_body_loads(liquid);
    for (int k = 0, first = 0; k < count; first += count_element_words(liquid, k++)) {
        if (model->bodies.count && model->bodies.items[k].mass > 0)
            continue;
        const CorrectThinLoad args = {.loads = model->loads,
                                      .total_word = k * RN_LOAD_WORDS,
                                      .pressure_word = (viscosity > 0 ? count : k) * RN_LOAD_WORDS,
                                      .thin_word = (count + 1) * RN_LOAD_WORDS,
                                      .up = liquid->up};
        measure_grid_load(liquid, k, viscosity, args.total_word);
        if (!count_element_words(liquid, k))
            continue;
        if (viscosity > 0)
            measure_grid_load(liquid, k, 0, args.pressure_word);
        measure_thin_load(liquid, k, first, args.thin_word);
        launch_correct_thin_load(model->device,
                                 (RnExtent){.x = 1, .shared_words = 1, .workgroup_size = 1}, &args);
    }
}
