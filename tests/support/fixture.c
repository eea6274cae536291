#include "support/fixture.h"

#include <stdio.h>

const RnBackend cpu_backend = RN_BACKEND_CPU, gpu_backend = RN_BACKEND_GPU;
const int test_grids[5][2] = {{16, 16}, {32, 32}, {128, 128}, {256, 256}, {96, 160}};

static RnContext *contexts[2];
static void **allocations;

RnContext *get_context(RnBackend backend) {
    RnContext **context = &contexts[backend];
    if (!*context)
        assert_int_equal(rn_context_create(&(RnContextDef){.backend = backend}, context), RN_OK);
    RnAdapterInfo adapter;
    int count;
    if (backend == RN_BACKEND_GPU && rn_list_adapters(*context, &adapter, 1, &count) != RN_OK) {
        if (getenv("CI"))
            fail_msg("%s", rn_last_error(*context));
        print_message("skipped: %s\n", rn_last_error(*context));
        skip();
    }
    return *context;
}

RnContext *get_test_context(void **state) {
    return get_context(*(const RnBackend *)*state);
}

void *allocate_for_test(size_t count, size_t size) {
    void **block = calloc(1, 16 + count * size);
    if (!block)
        abort();
    block[0] = allocations;
    allocations = block;
    return (char *)block + 16;
}

int destroy_contexts(void **state) {
    (void)state;
    rn_context_destroy(contexts[0]);
    rn_context_destroy(contexts[1]);
    for (void **next; allocations; allocations = next) {
        next = allocations[0];
        free(allocations);
    }
    return 0;
}

RnFlowDef make_periodic_def(int nx, int ny) {
    RnFlowDef def = rn_flow_defaults();
    def.cells[0] = nx;
    def.cells[1] = ny;
    def.size[0] = 2;
    def.size[1] = 1;
    for (int side = 0; side < 4; side++)
        def.boundary[side].type = RN_BOUNDARY_PERIODIC;
    return def;
}

RnFlowDef make_undertow_def(int nx, int ny, int dye_ratio) {
    RnFlowDef def = make_periodic_def(nx, ny);
    def.seed = 0x7e57ab1e0c0ffee5;
    def.step = 1.0 / 60;
    def.advection = RN_ADVECTION_SEMI_LAGRANGIAN;
    def.kinematic_viscosity = 4e-6;
    def.damping = 0.1;
    def.initial_stream = (RnModes){{6, {{1, 1}, {1, 2}, {2, 1}, {2, 2}, {3, 1}, {3, 2}}}, 0.018};
    def.forcing = (RnModes){{6, {{4, 3}, {5, 4}, {6, 5}, {7, 3}, {4, 4}, {5, 5}}}, 0.004};
    def.forcing_drift[0] = 0.12;
    def.forcing_drift[1] = 0.36;
    def.dye.cells[0] = dye_ratio * nx;
    def.dye.cells[1] = dye_ratio * ny;
    def.dye.source = dye_ratio ? 0.018 : 0;
    def.dye.fade = dye_ratio ? 0.006 : 0;
    return def;
}

RnSim *create_flow(RnContext *context, const RnFlowDef *def) {
    RnSim *sim = nullptr;
    assert_ok(context, rn_flow_create(context, def, &sim));
    return sim;
}

Plane allocate_plane(int nx, int ny) {
    return (Plane){nx, ny, allocate_for_test((size_t)nx * (size_t)ny, sizeof(double))};
}

// In periodic flow, also checks that the last column or row of faces equals the first.
Plane read_plane(RnSim *sim, const char *name, int channel) {
    RnFieldInfo info;
    assert_int_equal(rn_find_field(sim, name, &info), RN_OK);
    float *values = allocate_for_test(info.count, sizeof *values);
    assert_int_equal(rn_read_field(sim, name, values, info.count), RN_OK);
    const int width = info.shape[info.rank - 1], height = info.shape[info.rank - 2];
    RnSimInfo sim_info;
    assert_int_equal(rn_sim_info(sim, &sim_info), RN_OK);
    const bool has_periodic_faces = strcmp(sim_info.model, "flow") == 0;
    const Plane plane = allocate_plane(width - (has_periodic_faces && strcmp(name, "u") == 0),
                                       height - (has_periodic_faces && strcmp(name, "v") == 0));
    for (int k = 0; k < width * height; k++) {
        const int i = k % width, j = k / width;
        double *value = &plane.values[j % plane.ny * plane.nx + i % plane.nx];
        if (i < plane.nx && j < plane.ny)
            *value = values[channel * width * height + k];
        else
            assert_true(*value == values[k]);
    }
    return plane;
}

Velocity read_velocity(RnSim *sim) {
    RnSimInfo info;
    assert_int_equal(rn_sim_info(sim, &info), RN_OK);
    return (Velocity){read_plane(sim, "u", 0), read_plane(sim, "v", 0),
                      info.size[0] / info.cells[0], info.size[1] / info.cells[1]};
}

static void write_faces(RnSim *sim, const char *name, Plane plane, int width, int height) {
    const size_t count = (size_t)width * (size_t)height;
    float *values = allocate_for_test(count, sizeof *values);
    for (int k = 0; k < width * height; k++)
        values[k] = (float)plane.values[k / width % plane.ny * plane.nx + k % width % plane.nx];
    assert_int_equal(rn_write_field(sim, name, values, count), RN_OK);
}

void write_velocity(RnSim *sim, Velocity velocity) {
    write_faces(sim, "u", velocity.u, velocity.u.nx + 1, velocity.u.ny);
    write_faces(sim, "v", velocity.v, velocity.v.nx, velocity.v.ny + 1);
}

uint64_t get_state_hash(RnSim *sim) {
    uint64_t hash = 0;
    assert_int_equal(rn_state_hash(sim, &hash), RN_OK);
    return hash;
}

double get_diagnostic(RnSim *sim, const char *name) {
    RnDiagnostics diagnostics;
    assert_int_equal(rn_diagnostics(sim, &diagnostics), RN_OK);
    return rn_diagnostic(&diagnostics, name);
}

double compute_max_difference(Plane a, Plane b) {
    double max_difference = 0;
    for (int k = 0; k < a.nx * a.ny; k++) {
        const double difference = fabs(a.values[k] - b.values[k]);
        max_difference = isnan(difference) ? INFINITY : fmax(max_difference, difference);
    }
    return max_difference;
}

double compute_velocity_difference(Velocity a, Velocity b) {
    return fmax(compute_max_difference(a.u, b.u), compute_max_difference(a.v, b.v));
}

double generate_noise(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (double)(state >> 40) / (1 << 23) - 1;
}
