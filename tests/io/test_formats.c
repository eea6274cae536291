#include "support/fixture.h"

#include <png.h>
#include <stdio.h>

#include "io/npy.h"

static void write_npy(const char *dictionary, const void *data, size_t size) {
    FILE *file = fopen("array.npy", "wb");
    if (!file)
        abort();
    fprintf(file, "\x93NUMPY%c%c%c%c%-117s\n", 1, 0, 118, 0, dictionary);
    assert_int_equal(fwrite(data, 1, size, file), size);
    fclose(file);
}

static void assert_npy_decodes(RnContext *context, const char *dictionary, const void *data,
                               size_t size) {
    const float expected[6] = {1, -2, 3, 4, 5, 6};
    RnLoadedArray array = {0};
    write_npy(dictionary, data, size);
    assert_ok(context, rn_npy_load(context, "array.npy", false, &array));
    assert_true(array.rank == 2 && array.shape[0] == 2 && array.shape[1] == 3);
    assert_memory_equal(array.values, expected, sizeof expected);
    free((void *)array.values);
}

static void test_npy_is_read_in_any_dtype_and_order(void **state) {
    RnContext *context = get_test_context(state);
    assert_npy_decodes(context, "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }",
                       (float[]){1, -2, 3, 4, 5, 6}, 24);
    assert_npy_decodes(context, "{'descr': '<f8', 'fortran_order': True, 'shape': (2, 3), }",
                       (double[]){1, 4, -2, 5, 3, 6}, 48);
    assert_npy_decodes(context, "{\"shape\":(2,3),\"fortran_order\":False,\"descr\":\"<i8\"}",
                       (int64_t[]){1, -2, 3, 4, 5, 6}, 48);
    assert_npy_decodes(context, "{'descr': '>i2', 'fortran_order': False, 'shape': (2, 3), }",
                       "\0\1\377\376\0\3\0\4\0\5\0\6", 12);
}

static void test_invalid_npy_is_rejected_with_cause(void **state) {
    static const char *const cases[][2] = {
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (2, 4), }",
         "requires 32 bytes of data, but it has 24"},
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (2000000000, 2000000000), }",
         "truncated"},
        {"{'descr': '<c8', 'fortran_order': False, 'shape': (3,), }",
         "expected f32, f64, integers"},
        {"{'descr': '|O', 'fortran_order': False, 'shape': (3,), }", "expected f32, f64, integers"},
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3", "corrupt header"},
    };
    RnContext *context = get_test_context(state);
    RnLoadedArray array;
    for (int k = 0; k < COUNT(cases); k++) {
        write_npy(cases[k][0], (float[6]){0}, 24);
        assert_error(context, rn_npy_load(context, "array.npy", false, &array), RN_INVALID,
                     cases[k][1]);
    }
    assert_ok(context, rn_bytes_save(context, "1,2,3\n4,5,6\n7,8,9\n", 18, "array.npy"));
    assert_error(context, rn_npy_load(context, "array.npy", false, &array), RN_INVALID,
                 "not a .npy file");
}

static void test_saved_npy_and_png_round_trip(void **state) {
    RnContext *context = get_test_context(state);
    const RnFlowDef def = make_undertow_def(8, 6, 2);
    RnSim *sim = create_flow(context, &def);
    float dye[3][12][16];
    RnLoadedArray array = {0};
    assert_ok(context, rn_read_field(sim, "dye", &dye[0][0][0], sizeof dye / sizeof(float)));
    assert_ok(context, rn_field_save(context, sim, "dye", "array.npy"));
    assert_ok(context, rn_npy_load(context, "array.npy", false, &array));
    assert_true(array.rank == 3 && array.shape[0] == 3 && array.shape[1] == 12 &&
                array.shape[2] == 16);
    assert_memory_equal(array.values, dye, sizeof dye);
    free((void *)array.values);

    uint8_t rendered[5][7][4], decoded[5][7][4];
    const RnPicture picture = {"dye", 7, 5, .pixels = &rendered[0][0][0]};
    assert_ok(context, rn_render(sim, &picture));
    assert_ok(context, rn_picture_save(context, &picture, "picture.png"));
    png_image image = {.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_file(&image, "picture.png"));
    image.format = PNG_FORMAT_RGBA;
    assert_true(image.width == 7 && image.height == 5 &&
                png_image_finish_read(&image, nullptr, decoded, 0, nullptr));
    assert_memory_equal(decoded, rendered, sizeof rendered);
    assert_error(context, rn_picture_save(context, &picture, "no/such/directory.png"),
                 RN_CANNOT_WRITE, "no/such/directory.png");
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_npy_is_read_in_any_dtype_and_order),
        ON_CPU(test_invalid_npy_is_rejected_with_cause),
        ON_CPU(test_saved_npy_and_png_round_trip),
    };
    return RUN_TESTS(tests);
}
