// Every function of files.h rejects a null pointer, and creates no file.
#include "support/fixture.h"

#include <unistd.h>

#include "runnel/files.h"

#define assert_invalid(call) assert_int_equal(call, RN_INVALID)

static void test_null_arguments_are_rejected(void **state) {
    RnContext *context = get_test_context(state);
    const RnFlowDef def = make_periodic_def(8, 8);
    RnSim *sim = create_flow(context, &def);
    RnScene *scene;
    RnFieldSeries *series;
    assert_ok(context, rn_scene_load(context, nullptr, &scene));
    char directory[] = "/tmp/runnel-null-XXXXXX";
    assert_non_null(mkdtemp(directory));
    assert_int_equal(chdir(directory), 0);

    assert_error(context, rn_bytes_save(context, nullptr, 4, "file"), RN_INVALID, "\"bytes\"");
    assert_invalid(rn_bytes_save(nullptr, nullptr, 4, "file"));
    assert_invalid(rn_bytes_save(context, "text", 4, nullptr));
    assert_null(rn_find_built_in_scene(nullptr, nullptr));
    assert_invalid(rn_scene_load(nullptr, "pipe", &(RnScene *){nullptr}));
    assert_invalid(rn_scene_load(context, "pipe", nullptr));
    assert_invalid(rn_scene_set_yaml(nullptr, scene, "seed", "1", "test"));
    assert_invalid(rn_scene_set_yaml(context, nullptr, "seed", "1", "test"));
    assert_invalid(rn_scene_set_yaml(context, scene, nullptr, nullptr, nullptr));
    assert_invalid(rn_scene_save(context, nullptr, "file"));
    assert_invalid(rn_scene_save(context, scene, nullptr));
    assert_error(context, rn_checkpoint_save(context, nullptr, "file"), RN_INVALID, "\"sim\"");
    assert_invalid(rn_checkpoint_save(context, sim, nullptr));
    assert_error(context, rn_checkpoint_load(context, nullptr, "file"), RN_INVALID, "\"sim\"");
    assert_invalid(rn_checkpoint_load(context, sim, nullptr));
    assert_invalid(rn_field_save(context, nullptr, "u", "file"));
    assert_invalid(rn_field_save(context, sim, nullptr, "file"));
    assert_invalid(rn_field_save(context, sim, "u", nullptr));
    assert_invalid(rn_points_save(context, nullptr, "tracers", "file"));
    assert_invalid(rn_points_save(context, sim, nullptr, "file"));
    assert_invalid(rn_map_save(context, nullptr, "pressure", nullptr, "file"));
    assert_invalid(rn_map_save(context, sim, nullptr, nullptr, "file"));
    assert_invalid(rn_map_save(context, sim, "pressure", nullptr, nullptr));
    assert_invalid(rn_picture_save(context, nullptr, "file"));
    assert_invalid(rn_picture_save(context, &(RnPicture){.width = 1, .height = 1}, "file"));
    assert_invalid(rn_mesh_save(context, nullptr, RN_MESH_PLY, "file"));
    assert_invalid(rn_mesh_save(context, &(RnMesh){.vertex_count = 1}, RN_MESH_PLY, "file"));
    assert_invalid(rn_check_writers(context, nullptr));

    const RnFieldSeriesDef null_name = {.path = "file", .fields = {1, (const char *[]){nullptr}}};
    assert_invalid(rn_field_series_open(context, sim, &null_name, &series));
    assert_invalid(rn_field_series_open(context, nullptr, &null_name, &series));
    assert_invalid(rn_field_series_open(context, sim, nullptr, &series));
    assert_invalid(rn_field_series_append(nullptr));
    assert_invalid(rn_field_series_take(nullptr));
    assert_invalid(rn_field_series_write(context, nullptr));
    assert_invalid(rn_field_series_trim(nullptr));
    rn_field_series_close(nullptr);

    assert_ok(context, rn_bytes_save(context, nullptr, 0, "empty"));
    assert_int_equal(unlink("empty"), 0);
    assert_int_equal(rmdir(directory), 0); // fails unless it is empty
    rn_scene_destroy(scene);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_CPU(test_null_arguments_are_rejected)};
    return RUN_TESTS(tests);
}
