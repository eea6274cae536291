// The libFuzzer entry point for Runnel's own parsers. FUZZ_READER selects one; see scripts/fuzz.sh.
#include <stdlib.h>
#include <string.h>

#include "core/hash.h"
#include "io/assimp/preprocess.h"
#include "io/npy.h"
#include "io/raster/image.h"
#include "io/reader.h"
#include "io/shape/triangles.h"
#include "io/table/table.h"
#include "io/yaml_read.h"
#include "runnel/shallow.h"

static RnContext *context;

static const char *write_input_file(const uint8_t *data, size_t size, const char *path) {
    remove(path); // truncating a file makes some file systems flush to disk
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
    return path;
}

// Checking a scene visits its cells, which on a large grid would take nearly all of the time.
static void shrink_grid(RnScene *scene) {
    static const char *const keys[] = {"domain.cells.0", "domain.cells.1", "domain.cells.2"};
    for (int axis = 0; axis < RN_COUNT(keys); axis++) {
        const RnNode *node = rn_scene_find(scene, keys[axis]);
        const double cells = node && node->text ? strtod(node->text, nullptr) : 0;
        if (cells > 16 && cells <= RN_MAX_SHALLOW_CELLS)
            (void)rn_scene_set(scene, keys[axis], "12");
    }
}

// The scene has no file reader, so it cannot open files.
static void fuzz_scene(const uint8_t *data, size_t size) {
    RnScene *scene;
    if (rn_scene_create(context, &scene) != RN_OK)
        abort();
    if (rn_read_yaml(context, scene, "", (const char *)data, size, "fuzz") == RN_OK) {
        shrink_grid(scene);
        (void)rn_scene_check(scene, nullptr);
    }
    rn_scene_destroy(scene);
}

static RnSim *start_small_scene(const char *name, const char *cells) {
    RnScene *scene = nullptr;
    RnSim *sim = nullptr;
    if (rn_scene_load(context, name, &scene) != RN_OK ||
        rn_scene_set_yaml(context, scene, "domain.cells", cells, "fuzz") != RN_OK ||
        rn_scene_start(scene, nullptr, &sim) != RN_OK)
        abort();
    rn_scene_destroy(scene);
    return sim;
}

// The input is a list of patches to a valid checkpoint: a 2-byte word offset and a 4-byte value
// each. The checksum is then recomputed, so that the patched data reaches the parser.
static void fuzz_checkpoint(const uint8_t *data, size_t size) {
    static const char *const scenes[][2] = {
        {"harbour", "[12, 8]"}, {"cylinder", "[44, 8]"}, {"moving-ball", "[6, 6, 6]"}};
    if (!size)
        return;
    RnSim *sim = start_small_scene(scenes[*data % 3][0], scenes[*data % 3][1]);
    size_t length = 0;
    (void)rn_snapshot_size(sim, &length);
    uint8_t *bytes = malloc(length + 1);
    if (!bytes || rn_snapshot(sim, bytes, length) != RN_OK)
        abort();
    const size_t body_size = length - sizeof(uint64_t);
    for (size_t k = 1; k + 6 <= size; k += 6)
        memcpy(bytes + 4 * (size_t)(data[k] | data[k + 1] << 8) % body_size, data + k + 2, 4);
    memcpy(bytes + body_size, &(uint64_t){rn_hash(0, bytes, body_size)}, sizeof(uint64_t));
    if (rn_restore(sim, bytes, length) == RN_OK && rn_set_work_limit(sim, 2) == RN_OK) {
        (void)rn_advance(sim, 0.05, nullptr);
        (void)rn_diagnostics(sim, &(RnDiagnostics){0});
    }
    free(bytes);
    rn_sim_destroy(sim);
}

static void load_table(const char *path, const RnFileRequest *request) {
    RnLoadedArray array = {0};
    (void)(request->use == RN_USE_LOOKUP ? rn_lookup_load : rn_table_load)(context, path, request,
                                                                           &array);
    rn_free_loaded_array(&array);
}

static void fuzz_table(const uint8_t *data, size_t size) {
    const char *path = write_input_file(data, size, "input.csv");
    load_table(path, &(RnFileRequest){RN_USE_TABLE, .unit = "mm/h", .value_count = 1});
    load_table(path,
               &(RnFileRequest){RN_USE_TABLE, .unit = "m", .value_count = 1, .columns = {"rain"}});
    load_table(path, &(RnFileRequest){RN_USE_TABLE, .unit = "m/s", .value_count = 3});
    load_table(path, &(RnFileRequest){RN_USE_CURVE, .unit = "m3/s", .value_count = 1,
                                      .argument_name = "level", .argument_unit = "m"});
    load_table(path, &(RnFileRequest){RN_USE_LOOKUP, .unit = "mm/h", .value_count = 1});
    load_table(path,
               &(RnFileRequest){RN_USE_LOOKUP, .unit = "m", .value_count = 1, .columns = {"rain"}});
}

static void fuzz_npy(const uint8_t *data, size_t size) {
    RnLoadedArray array = {0};
    (void)rn_npy_load(context, write_input_file(data, size, "input.npy"), false, &array);
    rn_free_loaded_array(&array);
}

static void fuzz_aerofoil(const uint8_t *data, size_t size) {
    RnLoadedArray array = {0};
    rn_aerofoil_load(context, write_input_file(data, size, "input.dat"),
                     &(RnFileRequest){.chord = 1}, &array);
    rn_free_loaded_array(&array);
}

static void fuzz_grid(const uint8_t *data, size_t size) {
    const RnFileRequest request = {
        RN_USE_TERRAIN,
        {.cells = {7, 5}, .origin = {__builtin_nan(""), __builtin_nan("")}},
        .scale = {1},
        .unit = "m"};
    RnLoadedArray array = {0};
    rn_raster_load(context, write_input_file(data, size, "./input.asc"), &request, &array);
    rn_free_loaded_array(&array);
}

// Checks a small shallow-water scene whose `key` names an input file.
static void check_shallow_key(const char *key, const char *yaml) {
    RnScene *scene;
    if (rn_scene_load(context, nullptr, &scene) != RN_OK ||
        rn_scene_set_yaml(
            context, scene, "",
            "{model: shallow, domain: {size: [12, 8], cells: [12, 8]}, time: {end: 2}}",
            "fuzz") != RN_OK ||
        rn_scene_set_yaml(context, scene, key, yaml, "fuzz") != RN_OK)
        abort();
    (void)rn_scene_check(scene, nullptr);
    rn_scene_destroy(scene);
}

// GDAL parses each vector format to the same geometries, so GeoJSON stands for all three.
static void fuzz_features(const uint8_t *data, size_t size) {
    static const char *const lists[] = {"solids", "friction.zones", "levees", "cross_sections",
                                        "culverts"};
    write_input_file(data, size, "input.geojson");
    for (int k = 0; k < RN_COUNT(lists); k++)
        check_shallow_key(lists[k], "[{file: input.geojson}]");
}

// The input replaces the time's unit, and then the coordinates and values at the end of a valid
// file. A corrupt header would test only netCDF's own parser.
static void fuzz_series(const uint8_t *data, size_t size) {
    enum { UNIT_LENGTH = 33, DATA_BYTES = 104 };
    RnBytes file;
    if (size != UNIT_LENGTH + DATA_BYTES)
        return;
    if (rn_read_file(context, "template.nc", RN_MAX_SCENE_BYTES, &file) != RN_OK)
        abort();
    char *unit = memmem(file.bytes, file.size, "seconds since", strlen("seconds since"));
    if (!unit)
        abort();
    memcpy(unit, data, UNIT_LENGTH);
    memcpy(file.bytes + file.size - DATA_BYTES, data + UNIT_LENGTH, DATA_BYTES);
    write_input_file((const uint8_t *)file.bytes, file.size, "input.nc");
    free(file.bytes);
    check_shallow_key("rain_mm_per_hour", "input.nc");
}

static void fuzz_orientation(const uint8_t *data, size_t size) {
    rn_read_tiff_tag(write_input_file(data, size, "input.tif"), RN_TAG_ORIENTATION);
}

// Fuzzes the checks that precede assimp, and then the geometry, with one byte per coordinate.
static void fuzz_mesh(const uint8_t *data, size_t size) {
    enum { GRID_SIZE = 12 };
    static const char *const names[] = {"a.stl", "a.ply", "a.obj"};
    for (int k = 0; k < RN_COUNT(names); k++) {
        char *copy = calloc(size + 1, 1);
        if (!copy)
            abort();
        RnBytes content = {memcpy(copy, data, size), size}, recentered = {0};
        if (rn_sanitize_mesh_file(context, names[k], &content) == RN_OK)
            (void)rn_recenter_mesh_file(context, names[k], content, (double[]){1, 2, 3},
                                        &recentered);
        free(recentered.bytes);
        free(copy);
    }
    RnTriangles mesh = {calloc(size / 9 + 1, sizeof(RnTriangle)), .count = size / 9}, closed = {0};
    for (size_t k = 0; mesh.items && k < 9 * mesh.count; k++)
        mesh.items[k / 9].corners[k / 3 % 3][k % 3] = 2 + (float)data[k] * (GRID_SIZE - 5) / 255;
    const RnSampleGrid grid = {{GRID_SIZE, GRID_SIZE, GRID_SIZE}, 1};
    uint8_t winding_numbers[GRID_SIZE * GRID_SIZE * GRID_SIZE];
    float distances[GRID_SIZE * GRID_SIZE * GRID_SIZE];
    if (mesh.items && mesh.count && rn_repair_mesh(&mesh, &closed)) {
        rn_compute_winding_numbers(&closed, &grid, winding_numbers);
        rn_compute_signed_distances(context, &mesh, &grid, winding_numbers, distances);
        if (!rn_is_watertight(&closed) || winding_numbers[sizeof winding_numbers - 1])
            abort();
    }
    free(mesh.items);
    free(closed.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct {
        const char *name;
        void (*read)(const uint8_t *data, size_t size);
    } readers[] = {{"scene", fuzz_scene},       {"checkpoint", fuzz_checkpoint},
                   {"table", fuzz_table},       {"npy", fuzz_npy},
                   {"aerofoil", fuzz_aerofoil}, {"grid", fuzz_grid},
                   {"mesh", fuzz_mesh},         {"orientation", fuzz_orientation},
                   {"features", fuzz_features}, {"series", fuzz_series}};
    const RnContextDef def = {.threads = 1, .lanes = 4, .memory_limit = 1 << 28};
    const char *name = getenv("FUZZ_READER");
    if (!name || (!context && rn_context_create(&def, &context) != RN_OK))
        abort();
    for (int k = 0; k < RN_COUNT(readers); k++) {
        if (strcmp(readers[k].name, name) == 0) {
            readers[k].read(data, size);
            return 0;
        }
    }
    abort();
}
