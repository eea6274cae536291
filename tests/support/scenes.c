#include "support/scenes.h"

#include <stdio.h>

#include "runnel/files.h"
#include "simulation/sim.h"

const char *const SCHEMES[4] = {"conservative", "semi-lagrangian", "maccormack", "bfecc"};

RnStatus try_start_model(RnContext *context, RnSim **sim, const char *model, const char *format,
                         ...) {
    char text[4096], source[32];
    snprintf(text, sizeof text, "model: %s\n", model);
    snprintf(source, sizeof source, "%s.yaml", model);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + strlen(text), sizeof text - strlen(text), format, arguments);
    va_end(arguments);
    RnScene *scene;
    RN_TRY(rn_scene_create(context, &scene));
    RnStatus status = rn_scene_set_yaml(context, scene, "", text, source);
    if (status == RN_OK)
        status = rn_scene_start(scene, nullptr, sim);
    rn_scene_destroy(scene);
    return status;
}

void copy_state(RnSim *from, RnSim *to) {
    size_t size;
    assert_ok(from->context, rn_snapshot_size(from, &size));
    void *snapshot = allocate_for_test(size, 1);
    assert_ok(from->context, rn_snapshot(from, snapshot, size));
    assert_ok(to->context, rn_restore(to, snapshot, size));
}

int64_t run_to(RnSim *sim, double time) {
    assert_ok(sim->context, rn_set_work_limit(sim, 100000));
    assert_ok(sim->context, rn_advance_to(sim, time, nullptr));
    assert_ok(sim->context, rn_wait(sim));
    return sim->model->step_count;
}

Plane read_array(RnSim *sim, const char *name) {
    RnFieldInfo info;
    assert_ok(sim->context, rn_find_field(sim, name, &info));
    float *values = allocate_for_test(info.count, sizeof *values);
    assert_ok(sim->context, rn_read_field(sim, name, values, info.count));
    const int width = info.shape[info.rank - 1];
    const Plane plane = allocate_plane(width, (int)info.count / width);
    for (size_t k = 0; k < info.count; k++)
        plane.values[k] = values[k];
    return plane;
}

void write_array(RnSim *sim, const char *name, Plane values) {
    const size_t count = (size_t)values.nx * (size_t)values.ny;
    float *rounded = allocate_for_test(count, sizeof *rounded);
    for (size_t k = 0; k < count; k++)
        rounded[k] = (float)values.values[k];
    assert_ok(sim->context, rn_write_field(sim, name, rounded, count));
}

double sample_field_at(RnSim *sim, const char *name, double x, double y) {
    float values[3];
    assert_ok(sim->context,
              rn_sample(sim, &(RnSamples){&name, 1, (double[]){x, y}, 1, values, nullptr}));
    return values[0];
}

RnLoad get_load(RnSim *sim, int solid) {
    RnLoad *loads = allocate_for_test((size_t)sim->model->body_count, sizeof *loads);
    assert_ok(sim->context, rn_loads(sim, loads, sim->model->body_count));
    return loads[solid];
}

double compute_max_abs_in_columns(Plane plane, int first, int end) {
    double max_abs = 0;
    for (int j = 0; j < plane.ny; j++)
        for (int i = first; i < end; i++)
            max_abs = fmax(max_abs, fabs(*get_plane_cell(plane, i, j)));
    return max_abs;
}
