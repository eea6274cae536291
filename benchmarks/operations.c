// The operations that the sweep times, each one call of the public API.
#include "sweep.h"

#include <stdlib.h>
#include <string.h>

static RnStatus allocate_buffer(OperationState *state, size_t count, size_t element_size) {
    state->count = count;
    state->buffer = calloc(count + 1, element_size);
    return state->buffer
               ? RN_OK
               : FAIL(state->context, RN_NO_MEMORY, "out of memory: failed to allocate %zu bytes",
                      count * element_size);
}

static RnStatus count_state_bytes(OperationState *state) {
    state->bytes = (double)state->info.memory_bytes;
    if (!state->operand)
        return RN_OK;
    RnFieldInfo points;
    TRY(rn_find_field(state->sim, state->operand, &points));
    state->item_count = points.shape[0];
    return RN_OK;
}

static RnStatus create_and_destroy(OperationState *state) {
    RnSim *sim;
    TRY(rn_scene_start(state->scene, nullptr, &sim));
    const RnStatus status = rn_wait(sim);
    rn_sim_destroy(sim);
    return status;
}

static RnStatus allocate_pixels(OperationState *state) {
    state->item_count = state->pixels[0] * state->pixels[1];
    return allocate_buffer(state, (size_t)state->item_count, 4);
}

static RnPicture make_picture(const OperationState *state, const char *field) {
    return (RnPicture){.field = field,
                       .width = state->pixels[0],
                       .height = state->pixels[1],
                       .pixels = state->buffer};
}

static RnStatus draw_picture(OperationState *state) {
    const RnPicture picture = make_picture(state, state->operand);
    return rn_render(state->sim, &picture);
}

static RnStatus make_mesh(OperationState *state) {
    RnMesh mesh;
    TRY(rn_liquid_mesh(state->sim, &mesh));
    rn_mesh_release(state->context, &mesh);
    return RN_OK;
}

// The buffer holds the points, followed by their values.
static RnStatus generate_points(OperationState *state) {
    const size_t axis_count = (size_t)state->info.dimensions;
    state->item_count = SAMPLE_POINT_COUNT;
    TRY(allocate_buffer(state, SAMPLE_POINT_COUNT, (axis_count + 1) * sizeof(double)));
    double *points = state->buffer;
    for (size_t k = 0; k < axis_count * SAMPLE_POINT_COUNT; k++)
        points[k] =
            state->info.size[k % axis_count] * (double)(k * k * 2654435761u % 1000003) / 1000003;
    return RN_OK;
}

static RnStatus sample_points(OperationState *state) {
    double *points = state->buffer;
    float *values = (float *)(points + state->count * (size_t)state->info.dimensions);
    return rn_sample(state->sim,
                     &(RnSamples){&state->operand, 1, points, state->count, values, nullptr});
}

static RnStatus read_field(OperationState *state) {
    return rn_read_field(state->sim, state->operand, state->buffer, state->count);
}

static RnStatus write_field(OperationState *state) {
    return rn_write_field(state->sim, state->operand, state->buffer, state->count);
}

static RnStatus prepare_field_values(OperationState *state) {
    RnFieldInfo field;
    TRY(rn_find_field(state->sim, state->operand, &field));
    state->item_count = (double)field.count;
    state->bytes = 2 * sizeof(float) * state->item_count;
    TRY(allocate_buffer(state, field.count, sizeof(float)));
    return read_field(state);
}

static RnStatus apply_stroke(OperationState *state) {
    return rn_stroke(state->sim, &(RnStroke){{0.3, 0.4}, {0.6, 0.5}, 0.1, .strength = 1e-3});
}

static RnStatus read_diagnostics(OperationState *state) {
    return rn_diagnostics(state->sim, &(RnDiagnostics){0});
}

static RnStatus read_loads(OperationState *state) {
    return rn_loads(state->sim, &(RnLoad){0}, 1);
}

static RnStatus read_state_hash(OperationState *state) {
    return rn_state_hash(state->sim, &(uint64_t){0});
}

static RnStatus take_snapshot(OperationState *state) {
    return rn_snapshot(state->sim, state->buffer, state->count);
}

static RnStatus restore_snapshot(OperationState *state) {
    return rn_restore(state->sim, state->buffer, state->count);
}

static RnStatus prepare_snapshot(OperationState *state) {
    size_t size;
    TRY(rn_snapshot_size(state->sim, &size));
    state->bytes = 2 * (double)size;
    TRY(allocate_buffer(state, size, 1));
    return take_snapshot(state);
}

// ---- Files, which are named FIELD.FORMAT ----

static RnStatus save_mesh(OperationState *state, RnMeshFormat format) {
    RnMesh mesh;
    TRY(rn_liquid_mesh(state->sim, &mesh));
    const RnStatus status = rn_mesh_save(state->context, &mesh, format, state->path);
    rn_mesh_release(state->context, &mesh);
    return status;
}

static RnStatus save_series(OperationState *state, const char *field) {
    const RnFieldSeriesDef def = {.path = state->path, .fields = {1, &field}};
    RnFieldSeries *series;
    TRY(rn_field_series_open(state->context, state->sim, &def, &series));
    const RnStatus status = rn_field_series_append(series);
    rn_field_series_close(series);
    return status;
}

static RnStatus save_file(OperationState *state) {
    RnContext *context = state->context;
    const char *path = state->path;
    char field[32], format[8];
    sscanf(state->operand, "%31[^.].%7s", field, format);
    if (!strcmp(field, "mesh"))
        return save_mesh(state, strcmp(format, "obj") ? RN_MESH_PLY : RN_MESH_OBJ);
    if (!strcmp(format, "nc"))
        return save_series(state, field);
    if (!strcmp(format, "npy"))
        return rn_field_save(context, state->sim, field, path);
    if (!strcmp(format, "tif"))
        return rn_map_save(context, state->sim, field, nullptr, path);
    if (!strcmp(format, "ply"))
        return rn_points_save(context, state->sim, field, path);
    if (!strcmp(format, "rnl"))
        return rn_checkpoint_save(context, state->sim, path);
    const RnPicture picture = make_picture(state, field);
    TRY(rn_render(state->sim, &picture));
    return rn_picture_save(context, &picture, path);
}

static RnStatus prepare_save(OperationState *state) {
    return strstr(state->operand, ".png") ? allocate_pixels(state) : RN_OK;
}

// A scene caches the files that it has read, so each call creates a new scene.
static RnStatus open_file(OperationState *state) {
    const char *path = state->path;
    if (strstr(state->operand, ".rnl"))
        return rn_checkpoint_load(state->context, state->sim, path);
    const bool is_mesh = state->info.dimensions == 3;
    char yaml[MAX_SCENE_LENGTH];
    RnScene *scene = nullptr;
    RnStatus status = load_on_grid(state->context,
                                   is_mesh ? "model: liquid\ninitial: {liquid: [{shape: file}]}\n"
                                           : "model: shallow\n",
                                   state->info.cells, &scene, yaml);
    if (status == RN_OK)
        status = rn_scene_set(scene, is_mesh ? "initial.liquid.0.file" : "bed", path);
    if (status == RN_OK)
        status = rn_scene_check(scene, nullptr);
    rn_scene_destroy(scene);
    return status;
}

// clang-format off
static const Operation OPERATIONS[] = {
    {"step",        "cell",  nullptr, count_state_bytes},
    {"start",       "cell",  create_and_destroy, count_state_bytes},
    {"draw",        "pixel", draw_picture, allocate_pixels},
    {"mesh",        "cell",  make_mesh, nullptr},
    {"sample",      "point", sample_points, generate_points},
    {"read",        "value", read_field, prepare_field_values},
    {"write",       "value", write_field, prepare_field_values},
    {"stroke",      "cell",  apply_stroke, nullptr},
    {"diagnostics", "cell",  read_diagnostics, nullptr},
    {"loads",       "cell",  read_loads, nullptr},
    {"hash",        "cell",  read_state_hash, nullptr},
    {"snapshot",    "cell",  take_snapshot, prepare_snapshot},
    {"restore",     "cell",  restore_snapshot, prepare_snapshot},
    {"save",        "cell",  save_file, prepare_save},
    {"open",        "cell",  open_file, save_file},
};
// clang-format on

const Operation *find_operation(const char *name) {
    for (int index = 0; index < COUNT(OPERATIONS); index++)
        if (strncmp(name, OPERATIONS[index].name, strlen(OPERATIONS[index].name)) == 0)
            return &OPERATIONS[index];
    return &OPERATIONS[0];
}

static RnStatus repeat_call(void *user, int repeat_count) {
    OperationState *state = user;
    if (!state->operation->call)
        return run_steps(state->sim, repeat_count);
    for (int k = 0; k < repeat_count; k++)
        TRY(state->operation->call(state));
    return rn_wait(state->sim);
}

RnStatus time_operation(const Run *run, const Operation *operation, OperationState *state,
                        Timing *timing) {
    *state = (OperationState){operation,
                              run->context,
                              run->scene,
                              run->sim,
                              .operand = run->benchmark->operand,
                              .pixels = run->benchmark->pixels};
    snprintf(state->path, sizeof state->path, "%s/%s", run->directory,
             state->operand ? state->operand : "");
    TRY(rn_sim_info(state->sim, &state->info));
    const int *cells = state->info.cells;
    state->item_count = (double)cells[0] * cells[1] * (cells[2] ? cells[2] : 1);
    RnStatus status = operation->prepare ? operation->prepare(state) : RN_OK;
    if (status == RN_OK)
        status = time_work_with(repeat_call, state, timing);
    free(state->buffer);
    return status;
}
