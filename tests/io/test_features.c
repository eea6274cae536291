// Vector files and lookup tables, as the definitions that a scene builds from them.
#include "support/fixture.h"

#include <stdio.h>

#include "io/cache.h"
#include "io/decoded.h"
#include "runnel/runner.h"

#define BASIN "model: shallow\ndomain: {size: [12, 8], cells: [12, 8]}\n"
#define COLLECTION(features) "{\"type\": \"FeatureCollection\", \"features\": [" features "]}"
#define FEATURE(properties, type, coordinates)                                                     \
    "{\"type\": \"Feature\", \"properties\": {" properties "}, \"geometry\": {\"type\": \"" type   \
    "\", \"coordinates\": " coordinates "}}"
#define SQUARE "[[[1, 1], [3, 1], [3, 3], [1, 3], [1, 1]]]"
#define LINE "[[2.2, 0], [2.2, 8]]"
#define CLASS_GRID "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 6\n10 30\n10 0\n"

static RnScene *scene;

static void write_text(RnContext *context, const char *path, const char *text) {
    assert_ok(context, rn_bytes_save(context, text, strlen(text), path));
}

static void load_scene(RnContext *context, const char *keys) {
    char text[2048];
    snprintf(text, sizeof text, BASIN "%s", keys);
    write_text(context, "scene.yaml", text);
    rn_scene_destroy(scene);
    assert_ok(context, rn_scene_load(context, "scene.yaml", &scene));
}

static const RnShallowDef *read_definition(RnContext *context, const char *keys) {
    load_scene(context, keys);
    assert_ok(context, rn_scene_check(scene, nullptr));
    return rn_scene_definition(scene);
}

static void assert_rejected(RnContext *context, const char *keys, const char *message) {
    load_scene(context, keys);
    assert_error(context, rn_scene_check(scene, nullptr), RN_INVALID, message);
}

static RnSim *start_without_scene(RnContext *context, const char *keys) {
    RnSim *sim = nullptr;
    load_scene(context, keys);
    assert_ok(context, rn_scene_start(scene, nullptr, &sim));
    rn_scene_destroy(scene);
    scene = nullptr;
    return sim;
}

static RnContext *get_gdal_context(void **state) {
    RnContext *context = get_test_context(state);
    if (rn_check_writers(context, &(RnPlan){.maps = {.count = 1}}) != RN_OK)
        skip();
    return context;
}

static void test_polygons_keep_their_holes_and_parts(void **state) {
    RnContext *context = get_gdal_context(state);
    write_text(
        context, "houses.geojson",
        COLLECTION(FEATURE(
            "", "MultiPolygon",
            "[[[[1, 1], [6, 1], [6, 6], [1, 6], [1, 1]], [[2, 2], [4, 2], [4, "
            "4], [2, 4], [2, 2]]], [[[8, 1], [20, 1], [20, 2], [8, 2]]]]") "," FEATURE("",
                                                                                       "Polygo"
                                                                                       "n",
                                                                                       "[[[91, "
                                                                                       "1], "
                                                                                       "[93, "
                                                                                       "1], "
                                                                                       "[93, "
                                                                                       "3], "
                                                                                       "[91, "
                                                                                       "1]]]") ","
                                                                                               "{\""
                                                                                               "typ"
                                                                                               "e\""
                                                                                               ": "
                                                                                               "\"F"
                                                                                               "eat"
                                                                                               "ure"
                                                                                               "\","
                                                                                               " \""
                                                                                               "pro"
                                                                                               "per"
                                                                                               "tie"
                                                                                               "s\""
                                                                                               ": "
                                                                                               "{},"
                                                                                               " \""
                                                                                               "geo"
                                                                                               "met"
                                                                                               "ry"
                                                                                               "\":"
                                                                                               " nu"
                                                                                               "ll"
                                                                                               "}"));
    assert_int_equal(read_definition(context, "solids: [{file: houses.geojson}]")->solids.count, 2);
    RnSim *sim = start_without_scene(context, "solids: [{shape: file, file: houses.geojson}]");
    const Plane solid = read_plane(sim, "solid", 0);
    for (int j = 0; j < 8; j++)
        for (int i = 0; i < 12; i++)
            assert_int_equal(solid.values[12 * j + i] != 0,
                             (i >= 1 && i < 6 && j >= 1 && j < 6 && !(i / 2 == 1 && j / 2 == 1)) ||
                                 (i >= 8 && j == 1));
    rn_sim_destroy(sim);
}

static void test_lines_and_thin_polygons_are_watertight(void **state) {
    static const char *const walls[] = {
        COLLECTION(FEATURE("", "LineString", "[[4, -1], [4.5, 3.5], [8.5, 7.5], [8.7, 9]]")),
        COLLECTION(
            FEATURE("", "Polygon", "[[[4.1, -1], [4.11, -1], [7.11, 9], [7.1, 9], [4.1, -1]]]"))};
    RnContext *context = get_gdal_context(state);
    for (int k = 0; k < COUNT(walls); k++) {
        write_text(context, "wall.geojson", walls[k]);
        RnSim *sim = start_without_scene(
            context, "solids: [{file: wall.geojson}]\n"
                     "initial: {patches: [{shape: box, min: [0, 0], max: [3, 8], level: 1}]}");
        assert_ok(context, rn_advance(sim, 10, nullptr));
        const Plane depth = read_plane(sim, "depth", 0);
        assert_true(depth.values[12 * 7 + 5] > 0.1);
        for (int j = 0; j < 8; j++)
            assert_true(depth.values[12 * j + 9] == 0);
        rn_sim_destroy(sim);
    }
}

static void test_members_come_from_scene_then_attribute_then_z(void **state) {
    RnContext *context = get_gdal_context(state);
    write_text(context, "levees.geojson",
               COLLECTION(FEATURE(
                   "\"CREST_ELEV\": 5, \"top\": \"10\"", "LineString",
                   "[[1, 1, 7], [5, 1, 8]]") "," FEATURE("\"CREST_ELEV\": null, \"top\": \"20\"",
                                                         "LineString", "[[1, 3, 2], [5, 3, 4]]")));
    const RnLevee *levees =
        read_definition(context,
                        "levees:\n- {file: levees.geojson}\n"
                        "- {points: [[0, 7], [9, 7]], crest_elevation: [1, 2]}\n"
                        "- {file: levees.geojson, crest_elevation: 3}\n"
                        "- {file: levees.geojson, crest_elevation: {attribute: top, scale: 0.5}}")
            ->levees.items;
    assert_true(levees[0].crest_elevation.constant == 5 && !levees[0].crest_elevation.count);
    assert_memory_equal(levees[1].crest_elevation.values, ((double[]){2, 4}), 2 * sizeof(double));
    assert_memory_equal(levees[1].points.coordinates, ((double[]){1, 3, 5, 3}), 4 * sizeof(double));
    assert_true(levees[2].crest_elevation.values[1] == 2);
    assert_true(levees[4].crest_elevation.constant == 3 && !levees[4].crest_elevation.count);
    assert_true(levees[5].crest_elevation.constant == 5 &&
                levees[6].crest_elevation.constant == 10);
}

static void test_items_from_a_file_have_distinct_names(void **state) {
    RnContext *context = get_gdal_context(state);
    write_text(context, "lines.geojson",
               COLLECTION(FEATURE("\"Name\": \"Brücke\"", "LineString", LINE) "," FEATURE(
                   "\"Name\": \"weir\"", "MultiLineString",
                   "[" LINE "," LINE "]") "," FEATURE("", "LineString", LINE)));
    static const char *const names[] = {"Brücke", "weir_1", "weir_2", "lines_3"};
    const RnShallowDef *def = read_definition(context, "cross_sections: [{file: lines.geojson}]");
    assert_int_equal(def->cross_sections.count, COUNT(names));
    for (int k = 0; k < COUNT(names); k++)
        assert_string_equal(def->cross_sections.items[k].name, names[k]);
}

static void test_culvert_takes_the_ends_of_a_line(void **state) {
    RnContext *context = get_gdal_context(state);
    write_text(context, "pipes.geojson",
               COLLECTION(FEATURE("\"diameter\": 0, \"width\": 2, \"height\": 1, \"inlet_inve\": 0",
                                  "LineString", "[[1.5, 2], [4, 4], [9.5, 3]]")));
    const RnCulvert *culvert =
        read_definition(context, "culverts: [{file: pipes.geojson}]")->culverts.items;
    assert_true(culvert->inlet[0] == 1.5 && culvert->outlet[0] == 9.5 && culvert->outlet[1] == 3);
    assert_true(culvert->diameter == 0 && culvert->width == 2);
    assert_true(culvert->has_inlet_invert && !culvert->has_outlet_invert);
}

static void test_zone_maps_a_class_attribute(void **state) {
    RnContext *context = get_gdal_context(state);
    write_text(context, "zones.geojson",
               COLLECTION(FEATURE("\"use\": \"Mixed forest\"", "Polygon",
                                  SQUARE) "," FEATURE("\"use\": null", "Polygon", SQUARE)));
    write_text(context, "n.csv", "Roughness\nuse;id;Manning\nroad;1;0,015\nmixed forest;2;0,12\n");
    const RnFrictionZone *zones =
        read_definition(context, "friction: {zones: [{file: zones.geojson, manning: {attribute: "
                                 "use, lookup: n.csv, fill: 0.05}}]}")
            ->friction_zones.items;
    assert_true(zones[0].manning == 0.12 && zones[1].manning == 0.05);
    assert_rejected(
        context,
        "friction: {zones: [{file: zones.geojson, manning: {attribute: use, lookup: {road: 1}}}]}",
        "the class \"Mixed forest\" of the attribute \"use\" is missing");
}

static void test_invalid_vector_item_is_rejected_with_cause(void **state) {
    static const char *const cases[][3] = {
        {COLLECTION(FEATURE("\"n\": 1", "Polygon", SQUARE)), "friction: {zones: [{file: a.json}]}",
         "has no attribute \"manning\" (it has n)"},
        {COLLECTION(FEATURE("\"manning\": 1", "Polygon", SQUARE) "," FEATURE("\"manning\": -1",
                                                                             "Polygon", SQUARE)),
         "friction: {zones: [{file: a.json}]}", "in feature 2 of "},
        {COLLECTION(FEATURE("", "LineString", LINE)),
         "initial: {patches: [{file: a.json, level: 1}]}",
         "is a line, but \"initial.patches\" requires polygons"},
        {COLLECTION(FEATURE("", "LineString", "[[1, 1, 0], [5, 1, 0]]")),
         "levees: [{file: a.json}]", "the points have no z"},
        {COLLECTION(FEATURE("", "LineString", "[[1, 1, 2], [5, 1, 1e9]]")),
         "levees: [{file: a.json}]", "scene.yaml:3:10: in feature 1 of "},
        {COLLECTION(FEATURE("", "MultiLineString", "[" LINE "," LINE "]")),
         "solids:\n- {file: a.json}\n- {shape: circle}", "scene.yaml:5:3: "},
        {COLLECTION(FEATURE("", "LineString", "[[151, -33], [152, -33]]")),
         "solids: [{file: a.json}]", "features span (151, -33) to (152, -33)"},
        {COLLECTION(FEATURE("", "Point", "[1, 1]")), "solids: [{file: a.json}]",
         "no polygon or line"},
        {COLLECTION(FEATURE("", "Polygon", SQUARE)), "solids: [{file: a.json, layer: b}]",
         "no layer \"b\""},
        {COLLECTION(FEATURE("", "Polygon", SQUARE)), "solids: [{file: a.json, radius: 1}]",
         "unknown key \"radius\""},
        {"{\"type\": \"FeatureCollection\", \"features\": [" FEATURE("", "Polygon",
                                                                     SQUARE) ", {\"ty",
         "solids: [{file: a.json}]", "corrupt, truncated"},
        {"<OGRVRTDataSource><OGRVRTLayer name=\"b\"><SrcDataSource>b.geojson</SrcDataSource>"
         "</OGRVRTLayer></OGRVRTDataSource>",
         "solids: [{file: a.json}]", "in another format"},
    };
    RnContext *context = get_gdal_context(state);
    write_text(context, "b.geojson", COLLECTION(FEATURE("", "Polygon", SQUARE)));
    for (int k = 0; k < COUNT(cases); k++) {
        write_text(context, "a.json", cases[k][0]);
        assert_rejected(context, cases[k][1], cases[k][2]);
    }
}

static void test_classes_are_looked_up_before_resampling(void **state) {
    RnContext *context = get_gdal_context(state);
    write_text(context, "cover.asc", CLASS_GRID);
    write_text(context, "soil.csv", "soil,rate (cm/h),class\nrock,0,0\nloam,1,10\nsand,2.5,30\n");
    const RnShallowDef *def = read_definition(
        context,
        "friction: {manning: {file: cover.asc, lookup: {0: 0.5, 10: 0.125, 20: 9, 30: 0.25}}}\n"
        "infiltration: {type: constant, rate_mm_per_hour: {file: cover.asc, lookup: soil.csv}}");
    for (int cell = 0; cell < 96; cell++)
        assert_true(def->manning_field.values[cell] == (cell % 12 < 6 ? 0.125f
                                                        : cell < 72   ? 0.5f
                                                                      : 0.25f));
    assert_true(def->infiltration.rate.values[0] == 10 && def->infiltration.rate.values[95] == 25);

    assert_ok(context, rn_scene_set_yaml(context, scene, "domain.cells", "[1, 4]", "test"));
    assert_ok(context, rn_scene_check(scene, nullptr));
    def = rn_scene_definition(scene);
    assert_true(def->manning_field.values[3] == 0.1875f); // and not that of the mean class, 20
}

// The domain starts inside the third column of pixels, and has 1.5 of them in each cell.
static void test_coarse_grid_keeps_terrain_pixels_under_it(void **state) {
    RnContext *context = get_gdal_context(state);
    write_text(context, "bed.asc",
               "ncols 8\nnrows 2\nxllcorner -10\nyllcorner 0\ncellsize 4\nNODATA_value -9999\n"
               "0 0 1 2 3 4 5 0\n0 0 6 -9999 8 9 5 0\n");
    load_scene(context, "bed: bed.asc");
    assert_ok(context, rn_scene_set_yaml(context, scene, "domain",
                                         "{size: [12, 8], cells: [2, 2], origin: [0, 0]}", "test"));
    assert_ok(context, rn_scene_check(scene, nullptr));
    const RnShallowDef *def = rn_scene_definition(scene);
    const RnElevationGrid bed = def->fine_bed;
    assert_true(bed.pixels[0] == 4 && bed.origin[0] == -2 && bed.size[0] == 16);
    assert_true(bed.pixels[1] == 2 && bed.origin[1] == 0 && bed.size[1] == 8);
    assert_true(bed.values[0] == 6 && isnan(bed.values[1]) && bed.values[7] == 4);
    assert_near(def->bed.values[2], (1 + 2 * 2) / 3.0, 1e-6);

    assert_ok(context, rn_scene_set_yaml(context, scene, "subgrid", "false", "test"));
    assert_ok(context, rn_scene_check(scene, nullptr));
    def = rn_scene_definition(scene);
    assert_null(def->fine_bed.values);
}

static void test_invalid_land_cover_is_rejected_with_cause(void **state) {
    static const char *const cases[][2] = {
        {"lookup: {0: 1, 10: 1}", "cover.asc has the class 30 at row 0, column 1 (x 9, y 9)"},
        {"lookup: {0: 1, 10: 1, 30: 11}",
         "for the class 30, \"friction.manning\" must be at most 10"},
        {"lookup: {0: 1, 10: 1, 1e1: 2}", "twice"},
        {"lookup: {forest: 1}", "expected a raster's value"},
        {"lookup: {10: 1, 30: 1}, nodata: 0", "at 36 cells, the first at (6.5, 0.5)"},
        {"lookup: n.csv", "n.csv:2: the row has 2 numbers beside its class"},
        {"lookup: {table: n.csv, column: low}", "n.csv:3: the row is \"10,0,03,1\""},
    };
    RnContext *context = get_gdal_context(state);
    write_text(context, "cover.asc", CLASS_GRID);
    write_text(context, "n.csv", "class,low,high\n0,0.1,0.2\n10,0,03,1\n");
    for (int k = 0; k < COUNT(cases); k++) {
        char keys[256];
        snprintf(keys, sizeof keys, "friction: {manning: {file: cover.asc, %s}}", cases[k][0]);
        assert_rejected(context, keys, cases[k][1]);
    }
    const RnShallowDef *def = read_definition(
        context,
        "friction: {manning: {file: cover.asc, lookup: {10: 1, 30: 1}, nodata: 0, fill: 2}}");
    assert_true(def->manning_field.values[11] == 2);
}

static void test_roughness_needs_no_data_where_terrain_has_none(void **state) {
    RnContext *context = get_gdal_context(state);
    write_text(context, "bed.asc",
               "ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 4\n1 1 -9999\n1 1 -9999\n");
    write_text(context, "n.asc",
               "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 4\n0.5 0.5\n0.5 0.5\n");
    assert_true(read_definition(context, "bed: bed.asc\nfriction: {manning: n.asc}")
                    ->manning_field.values[7] == 0.5f);
    assert_rejected(context, "rain_mm_per_hour: n.asc", "n.asc does not cover the domain");
}

static void test_simulation_reads_rain_frames_after_scene_is_destroyed(void **state) {
    RnContext *context = get_gdal_context(state);
    char keys[512];
    snprintf(keys, sizeof keys, "rain_mm_per_hour: %s/tests/fixtures/rain.nc", getenv("SOURCE"));
    RnSim *sim = start_without_scene(context, keys);
    assert_ok(context, rn_advance(sim, 2, nullptr));
    // The file has 1 to 4 mm/s on four pixels of 24 m2 for a second, and then 5 to 8 mm/s.
    assert_near(get_diagnostic(sim, "volume_rain"), 24 * 0.036, 1e-5);
    rn_sim_destroy(sim);
}

static void compare_decoded_file(void *user, const RnExportedFile *file) {
    RnLoadedArray array = {};
    assert_int_equal(rn_deserialize_decoded_file(file->bytes, file->size, &array), RN_OK);
    if (array.kind == RN_FILE_SERIES) {
        assert_true(array.shape[0] == 2 && array.has_dates &&
                    array.record_bytes == 3 * sizeof(double));
        assert_near((double)array.values[2 * 96 - 1], 8 * 3600, 1e-2);
    } else {
        assert_int_equal(array.kind, RN_FILE_FEATURES);
    }
    ++*(int *)user;
    rn_free_loaded_array(&array);
}

static void test_features_and_series_are_exported_for_a_browser(void **state) {
    RnContext *context = get_gdal_context(state);
    char keys[1000];
    snprintf(keys, sizeof keys,
             "rain_mm_per_hour: %s/tests/fixtures/rain.nc\nlevees: [{file: "
             "%s/tests/fixtures/features.geojson}]",
             getenv("SOURCE"), getenv("SOURCE"));
    load_scene(context, keys);
    int file_count = 0;
    assert_ok(context, rn_scene_export_files(scene, compare_decoded_file, &file_count));
    assert_int_equal(file_count, 2);
    rn_scene_destroy(scene);
    scene = nullptr;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_polygons_keep_their_holes_and_parts),
        ON_CPU(test_lines_and_thin_polygons_are_watertight),
        ON_CPU(test_members_come_from_scene_then_attribute_then_z),
        ON_CPU(test_items_from_a_file_have_distinct_names),
        ON_CPU(test_culvert_takes_the_ends_of_a_line),
        ON_CPU(test_zone_maps_a_class_attribute),
        ON_CPU(test_invalid_vector_item_is_rejected_with_cause),
        ON_CPU(test_classes_are_looked_up_before_resampling),
        ON_CPU(test_coarse_grid_keeps_terrain_pixels_under_it),
        ON_CPU(test_invalid_land_cover_is_rejected_with_cause),
        ON_CPU(test_roughness_needs_no_data_where_terrain_has_none),
        ON_CPU(test_simulation_reads_rain_frames_after_scene_is_destroyed),
        ON_CPU(test_features_and_series_are_exported_for_a_browser),
    };
    return RUN_TESTS(tests);
}
