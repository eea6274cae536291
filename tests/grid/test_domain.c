// The local and global boxes, the halo exchange and the all-reduce, in one process.
#include "grid/domain.h"
#include "grid/fields.h"
#include "grid/reduction.h"
#include "support/device.h"

static void test_coordinates_include_offset_of_local_box(void **state) {
    (void)state;
    RnGridDomain domain = rn_make_domain(2, (int[]){8, 4}, (double[]){2, 3}, (double[]){10, 20});
    assert_memory_equal(&domain.local, &domain.global, sizeof domain.local);
    assert_true(rn_get_domain_coordinate(&domain, 1, 2) == 21.5);
    domain.local = (RnCellBox){.first = {0, 2}, .cells = {8, 2}};
    assert_true(rn_get_domain_coordinate(&domain, 1, 0) == 21.5);
}

static void test_halo_exchange_fills_only_periodic_ghost_cells(void **state) {
    enum { NX = 19, NY = 5, DEPTH = 2 };
    RnDevice *device = get_test_device(get_test_context(state));
    for (int axes = 0; axes <= (PERIODIC_X | PERIODIC_Y); axes++) {
        RnStorage storage = {.device = device};
        Field field;
        rn_reserve_field(&storage, &field, NX, NY, 1, axes);
        assert_ok(device->context, rn_storage_allocate(&storage));
        const int word_count = field.origin + (NY + DEPTH) * field.pitch;
        float *words = allocate_for_test((size_t)word_count, sizeof *words);
        for (int j = 0; j < NY; j++)
            for (int i = 0; i < NX; i++)
                words[field.origin + j * field.pitch + i] = (float)(1 + i + NX * j);
        rn_write_words(device, field.data, 0, words, word_count);
        rn_exchange_halo(device, field);
        rn_read_words(device, field.data, 0, (size_t)word_count, words);
        for (int j = -DEPTH; j < NY + DEPTH; j++) {
            for (int i = -DEPTH; i < NX + DEPTH; i++) {
                const int owner_i = (i + NX) % NX, owner_j = (j + NY) % NY;
                const bool has_owner =
                    (i == owner_i || axes & PERIODIC_X) && (j == owner_j || axes & PERIODIC_Y);
                assert_int_equal((int)words[field.origin + j * field.pitch + i],
                                 has_owner ? 1 + owner_i + NX * owner_j : 0);
            }
        }
        rn_storage_release(&storage);
    }
}

// There are more bands than virtual lanes, and the last band is incomplete.
static void test_all_reduce_covers_first_and_last_band(void **state) {
    enum { NX = 3, NY = 16 * VIRTUAL_LANES + 21, SLOT = 5 };
    RnDevice *device = get_test_device(get_test_context(state));
    RnStorage storage = {.device = device};
    Field field;
    RnReducer reducer;
    rn_reserve_field(&storage, &field, NX, NY, 1, 0);
    rn_reserve_reducer(&reducer, NY, &storage);
    assert_ok(device->context, rn_storage_allocate(&storage));
    float *values = allocate_for_test((size_t)NX * NY, sizeof *values);
    const int peak_indices[] = {0, NX * NY - 1};
    for (int k = 0; k < COUNT(peak_indices); k++) {
        values[peak_indices[k]] = (float)(-2 - k);
        rn_upload_field(device, field, values, RN_NO_DUPLICATE_FACES);
        rn_reduce_max_abs(&reducer, field, SLOT);
        float actual = 0;
        rn_read_words(device, reducer.results, SLOT, 1, &actual);
        assert_true(actual == (float)(2 + k));
    }
    rn_storage_release(&storage);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_coordinates_include_offset_of_local_box),
        ON_BOTH(test_halo_exchange_fills_only_periodic_ghost_cells),
        ON_BOTH(test_all_reduce_covers_first_and_last_band),
    };
    return RUN_TESTS(tests);
}
