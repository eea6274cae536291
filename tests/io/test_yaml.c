// Scenes follow the YAML and JSON specifications where libyaml alone does not.
#include "support/fixture.h"

#include "io/yaml_read.h"
#include "io/yaml_write.h"
#include "runnel/files.h"

static RnScene *read_scene(RnContext *context, const char *text) {
    RnScene *scene;
    assert_ok(context, rn_scene_create(context, &scene));
    assert_ok(context, rn_read_yaml(context, scene, "", text, strlen(text), "scene.yaml"));
    return scene;
}

static void test_empty_value_is_null(void **state) {
    RnContext *context = get_test_context(state);
    RnScene *scene = read_scene(
        context,
        "model: shallow\ndomain: {size: [8, 8], cells: [8, 8]}\nfoam:\noutput:\ngravity:\n");
    assert_ok(context, rn_scene_check(scene, nullptr));
    assert_null(rn_scene_find(scene, "foam"));
    assert_near(strtod(rn_scene_find(scene, "gravity")->text, nullptr), 9.81, 0.01);
    rn_scene_destroy(scene);
}

static void test_empty_string_survives_saving(void **state) {
    RnContext *context = get_test_context(state);
    RnScene *scene = read_scene(context, "foam: ''"), *saved;
    assert_ok(context, rn_scene_save(context, scene, "empty_string.yaml"));
    assert_ok(context, rn_scene_load(context, "empty_string.yaml", &saved));
    assert_non_null(rn_scene_find(saved, "foam"));
    rn_scene_destroy(scene);
    rn_scene_destroy(saved);
}

static void test_scene_saved_by_first_release_keeps_foam(void **state) {
    RnScene *scene =
        read_scene(get_test_context(state),
                   "model: shallow\ndomain: {size: [8, 8], cells: [8, 8]}\nfoam:\nmaterial: null\n"
                   "version: 1\noutput: {exposure: 0, colour_bar: false}\n");
    assert_ok(get_test_context(state), rn_scene_check(scene, nullptr));
    assert_non_null(rn_scene_find(scene, "foam"));
    assert_null(rn_scene_find(scene, "material"));
    rn_scene_destroy(scene);
}

static void test_json_surrogate_pair_is_one_character(void **state) {
    RnScene *scene = read_scene(
        get_test_context(state),
        "{\"a\": \"\\u00e9\\ud83c\\udf0a\\uD840\\uDC00\", \"b\": \"\\\\ud83c\\\\udf0a\"}");
    assert_string_equal(rn_scene_find(scene, "a")->text,
                        "\xc3\xa9\xf0\x9f\x8c\x8a\xf0\xa0\x80\x80");
    assert_string_equal(rn_scene_find(scene, "b")->text, "\\ud83c\\udf0a");
    rn_scene_destroy(scene);
}

static void test_writer_normalizes_exponents_of_numbers_only(void **state) {
    RnContext *context = get_test_context(state);
    RnScene *scene;
    assert_ok(context, rn_scene_create(context, &scene));
    assert_ok(context, rn_scene_set(scene, "bed", "2east.npy"));
    assert_ok(context, rn_scene_set(scene, "gravity", "1e3"));
    char text[64] = "";
    FILE *file = fmemopen(text, sizeof text, "w");
    assert_true(rn_emit_scene(scene, false, file));
    fclose(file);
    assert_string_equal(text, "bed: 2east.npy\ngravity: 1.0e+3\n");
    rn_scene_destroy(scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_writer_normalizes_exponents_of_numbers_only),
        ON_CPU(test_empty_value_is_null),
        ON_CPU(test_empty_string_survives_saving),
        ON_CPU(test_scene_saved_by_first_release_keeps_foam),
        ON_CPU(test_json_surrogate_pair_is_one_character),
    };
    return RUN_TESTS(tests);
}
