// The block table, and the kernels' indexing and interpolation of its fields.
#include "support/device.h"
#include "support/sparse.h"

#include "grid/interpolation3.kernel.h"
#include "grid/runs.h"

enum { NX = 205, NY = 13, NZ = 10, CHANNEL_COUNT = 3, NODE_COUNT = (NX + 1) * (NY + 1) * (NZ + 1) };
static const float BACKGROUND[CHANNEL_COUNT] = {-7, -8, -9};
static const Box3 LOW_BOX = {{0, 2, 2}, {40, 6, 6}}, HIGH_BOX = {{32, 4, 4}, {150, 12, 10}};

typedef struct Fixture {
    RnContext *context;
    RnDevice *device;
    RnStorage storage;
    RnArena *arena;
    RnBlockTable table;
    Field state, scratch;
} Fixture;

static void require_box(RnBlockTable *table, Box3 box) {
    rn_fill_mask(&table->shape, table->required_mask, false);
    rn_mark_blocks(&table->shape, table->required_mask, box);
}

static void require_random_blocks(RnBlockTable *table, double fraction) {
    rn_fill_mask(&table->shape, table->required_mask, false);
    for (int row = 0; row < table->shape.count; row++)
        for (int block = 0; table->shape.all_blocks >> block; block++)
            table->required_mask[row] |= (uint32_t)(fabs(generate_noise()) < fraction) << block;
}

static Index3 get_node_index(int node) {
    return (Index3){node % (NX + 1), node / (NX + 1) % (NY + 1), node / ((NX + 1) * (NY + 1))};
}

static bool is_in_mask(const RnBlockTable *table, const uint32_t *mask, Index3 p) {
    return mask[p.j / 2 + p.k / 2 * table->shape.counts[0]] >> p.i / 32 & 1;
}

// An affine function of the sample's indices, exact in f32.
static float evaluate_field(int channel, double i, double j, double k) {
    return (float)(300 * channel + i + 3 * j - 2 * k);
}

static float *pack_field_values(const RnBlockTable *table, const uint32_t *mask) {
    float *values = allocate_for_test((size_t)CHANNEL_COUNT * NODE_COUNT, sizeof *values);
    size_t count = 0;
    for (int k = 0; k < CHANNEL_COUNT * NODE_COUNT; k++) {
        const Index3 p = get_node_index(k % NODE_COUNT);
        if (is_in_mask(table, mask, p))
            values[count++] = evaluate_field(k / NODE_COUNT, p.i, p.j, p.k);
    }
    assert_int_equal(count, CHANNEL_COUNT * rn_count_packed_values(table, mask));
    return values;
}

static void write_state(Fixture *fixture, const uint32_t *mask) {
    rn_upload_packed_values(&fixture->table, &fixture->state, 0, CHANNEL_COUNT, mask,
                            pack_field_values(&fixture->table, mask));
}

// The scratch has fewer channels than the state, so an update moves the state in two groups.
static Fixture *create_fixture(void **state, Box3 box) {
    Fixture *fixture = allocate_for_test(1, sizeof *fixture);
    RnBlockTable *table = &fixture->table;
    fixture->context = get_test_context(state);
    fixture->storage.device = fixture->device = get_test_device(fixture->context);
    assert_ok(fixture->context, rn_initialize_block_table(
                                    table, &fixture->storage, &fixture->arena,
                                    (Grid3){.cells = {NX, NY, NZ}, .tile_shift = FINE_TILE_SHIFT}));
    require_box(table, box);
    rn_store_required_blocks(table);
    rn_add_sparse_field(table, &fixture->state, CHANNEL_COUNT, RN_SPARSE_STATE, BACKGROUND);
    rn_add_sparse_field(table, &fixture->scratch, 2, RN_SPARSE_CLEARED, BACKGROUND);
    assert_ok(fixture->context, rn_storage_allocate(&fixture->storage));
    rn_reset_sparse_fields(table);
    write_state(fixture, table->stored_mask);
    return fixture;
}

static void destroy_fixture(Fixture *fixture) {
    rn_storage_release(&fixture->storage);
    rn_arena_release(fixture->context, &fixture->arena);
}

// Returns a host copy, which the kernels' functions can read.
static Field download_field(const Fixture *fixture, Field field) {
    field.data.words =
        read_array(fixture->device, field.data,
                   (int)rn_describe_sparse_readback(&fixture->table, field).word_count);
    return field;
}

static uint32_t *copy_stored_mask(const RnBlockTable *table) {
    uint32_t *mask = allocate_for_test((size_t)table->shape.count, sizeof *mask);
    rn_copy_mask(&table->shape, mask, table->stored_mask);
    return mask;
}

static float get_expected_value(const RnBlockTable *table, const uint32_t *written_mask,
                                int channel, Index3 p) {
    return is_in_mask(table, table->stored_mask, p) && is_in_mask(table, written_mask, p)
               ? evaluate_field(channel, p.i, p.j, p.k)
               : BACKGROUND[channel];
}

// A stored vector also reads the right values one column before it and two after it.
static void assert_vector(const RnBlockTable *table, const uint32_t *written_mask, Field field,
                          Index3 p) {
    const bool is_stored = is_in_mask(table, table->stored_mask, p);
    assert_int_equal(is_row_stored(table->grid, field, p), is_stored);
    for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
        for (int offset = -is_stored; offset <= 2 * is_stored; offset++) {
            const Real values =
                load_sparse(table->grid, field, channel, offset_index(p, 0, offset));
            for (int lane = 0; lane < LANES; lane++) {
                const Index3 source = offset_index(p, 0, offset + lane);
                if (source.i >= 0 && source.i <= NX)
                    assert_true(values[lane] ==
                                get_expected_value(table, written_mask, channel, source));
            }
        }
    }
}

// Blocks that are stored now and in `written_mask` have their values. All others are background.
static void assert_state(const Fixture *fixture, const uint32_t *written_mask) {
    const RnBlockTable *table = &fixture->table;
    const Field field = download_field(fixture, fixture->state);
    const float *dense = read_dense_values(table, fixture->state);
    int segment_count = 0;
    for (int node = 0; node < NODE_COUNT; node++) {
        const Index3 p = get_node_index(node);
        assert_true(dense[NODE_COUNT + node] == get_expected_value(table, written_mask, 1, p));
        if (p.i % LANES == 0)
            assert_vector(table, written_mask, field, p);
        if (p.i % SEGMENT_WIDTH == 0 && is_in_mask(table, table->stored_mask, p)) {
            const Index3 listed = get_stored_index(field, (Index2){0, segment_count++});
            const ColumnSpan span =
                get_row_span(table->grid, field, get_row_number3(table->grid, p));
            assert_memory_equal(&listed, &p, sizeof p);
            assert_true(span.first <= p.i && p.i + SEGMENT_WIDTH <= span.end);
        }
    }
    assert_int_equal(rn_get_stored_extent(table).y, segment_count);
}

static void update_blocks(Fixture *fixture, bool expects_change) {
    assert_ok(fixture->context, rn_prepare_block_update(&fixture->table));
    assert_int_equal(rn_apply_block_update(&fixture->table, false), expects_change);
}

static void test_update_keeps_common_blocks_and_fills_new_ones(void **state) {
    Fixture *fixture = create_fixture(state, LOW_BOX);
    RnBlockTable *table = &fixture->table;
    const uint32_t *written_mask = copy_stored_mask(table);
    const int initial_capacity = table->page_capacity;
    assert_int_equal(table->segment_count, 4 * 4 * 4);
    assert_state(fixture, written_mask);

    require_box(table, HIGH_BOX);
    assert_ok(fixture->context, rn_prepare_block_update(table));
    assert_true(table->page_capacity > initial_capacity);
    assert_state(fixture, written_mask); // preparing changes no values
    assert_true(rn_apply_block_update(table, false));
    assert_int_equal(table->segment_count, 8 * 8 * 6);
    assert_state(fixture, written_mask);
    destroy_fixture(fixture);
}

static void test_random_sets_keep_their_values_and_gaps(void **state) {
    Fixture *fixture = create_fixture(state, LOW_BOX);
    RnBlockTable *table = &fixture->table;
    const double fractions[] = {0.5, 0.9, 0.15, 2, 0.6};
    for (int trial = 0; trial < COUNT(fractions); trial++) {
        const uint32_t *written_mask = copy_stored_mask(table);
        require_random_blocks(table, fractions[trial]);
        update_blocks(fixture, true);
        assert_int_equal(rn_are_all_blocks_stored(table), fractions[trial] > 1);
        assert_state(fixture, written_mask);
        const float *scratch = read_dense_values(table, fixture->scratch);
        for (int k = 0; k < 2 * NODE_COUNT; k++)
            assert_true(scratch[k] == BACKGROUND[k / NODE_COUNT]);
        write_state(fixture, table->stored_mask);
    }
    destroy_fixture(fixture);
}

static void append_values(void *user, const float *values, int count) {
    float **out = user;
    memcpy(*out, values, (size_t)count * sizeof *values);
    *out += count;
}

static void test_packed_values_of_subset_round_trip(void **state) {
    Fixture *fixture = create_fixture(state, LOW_BOX);
    RnBlockTable *table = &fixture->table;
    require_random_blocks(table, 0.6);
    update_blocks(fixture, true);
    write_state(fixture, table->stored_mask);
    const RnSparseReadback readback = rn_describe_sparse_readback(table, fixture->state);
    const float *words = download_field(fixture, fixture->state).data.words;
    const size_t count = CHANNEL_COUNT * rn_count_packed_values(table, table->stored_mask);
    float *actual = allocate_for_test(count, sizeof *actual), *end = actual;
    for (int channel = 0; channel < CHANNEL_COUNT; channel++)
        rn_visit_packed_values(&readback, words, channel, append_values, (void *)&end);
    assert_int_equal(end - actual, count);
    assert_memory_equal(actual, pack_field_values(table, table->stored_mask),
                        count * sizeof *actual);

    uint32_t *subset = copy_stored_mask(table);
    require_random_blocks(table, 0.5);
    for (int row = 0; row < table->shape.count; row++)
        subset[row] &= table->required_mask[row];
    write_state(fixture, subset);
    assert_state(fixture, subset);
    destroy_fixture(fixture);
}

static void test_capacity_shrinks_after_the_set(void **state) {
    Fixture *fixture = create_fixture(state, HIGH_BOX);
    const uint32_t *written_mask = copy_stored_mask(&fixture->table);
    const size_t initial_bytes = rn_count_storage_bytes(&fixture->storage);
    require_box(&fixture->table, (Box3){{64, 8, 8}, {70, 10, 10}});
    update_blocks(fixture, true);
    update_blocks(fixture, false); // the old blocks are gone, so now the arrays can shrink
    assert_below(rn_count_storage_bytes(&fixture->storage), 0.3 * initial_bytes);
    assert_state(fixture, written_mask);
    destroy_fixture(fixture);
}

// Each limit fails a later array.
static void test_failed_growth_changes_no_values(void **state) {
    Fixture *fixture = create_fixture(state, LOW_BOX);
    const uint64_t memory_limit = fixture->device->memory_limit;
    require_box(&fixture->table, HIGH_BOX);
    int failure_count = 0;
    for (fixture->device->memory_limit = rn_count_storage_bytes(&fixture->storage);
         rn_prepare_block_update(&fixture->table) == RN_NO_MEMORY;
         fixture->device->memory_limit += 50000) {
        failure_count++;
        assert_false(rn_apply_block_update(&fixture->table, false));
        assert_state(fixture, fixture->table.stored_mask);
    }
    fixture->device->memory_limit = memory_limit;
    assert_true(failure_count >= 3);
    destroy_fixture(fixture);
}

static void test_numbering_counts_stored_cells(void **state) {
    Fixture *fixture = create_fixture(state, LOW_BOX);
    RnBlockTable *table = &fixture->table;
    require_random_blocks(table, 0.5);
    update_blocks(fixture, true);
    const int first_word = 48, word_count = first_word + rn_count_table_words(table);
    Array numbering;
    rn_reserve_array(&fixture->storage, &numbering, (uint64_t)word_count);
    assert_ok(fixture->context, rn_storage_allocate(&fixture->storage));
    rn_write_numbering(table, numbering, first_word, RN_TABLE_UNDEFINED);
    const Array copy = {.words = read_array(fixture->device, numbering, word_count)};
    for (int node = 0, segment = -1; node < NODE_COUNT; node++) {
        const Index3 p = get_node_index(node);
        const int number = load_cell_number(table->grid, copy, first_word, p);
        if (!is_in_mask(table, table->stored_mask, p)) {
            assert_true(number < 0);
            continue;
        }
        segment += p.i % SEGMENT_WIDTH == 0;
        assert_int_equal(number, SEGMENT_WIDTH * segment + p.i % SEGMENT_WIDTH);
    }
    destroy_fixture(fixture);
}

static void test_dilation_marks_rows_within_chebyshev_radius(void **) {
    const RnMaskShape shape =
        rn_get_mask_shape((Grid3){.cells = {NX, 41, 36}, .tile_shift = FINE_TILE_SHIFT});
    const int width = shape.counts[0], seeds[] = {0, 5 + 6 * width, shape.count - 2};
    uint32_t *mask = allocate_for_test((size_t)shape.count, sizeof *mask);
    for (int radius = 0; radius < 25; radius++) {
        rn_fill_mask(&shape, mask, false);
        for (int k = 0; k < COUNT(seeds); k++)
            mask[seeds[k]] = 1U << k;
        rn_dilate_blocks(&shape, mask, radius);
        for (int row = 0; row < shape.count; row++)
            for (int k = 0; k < COUNT(seeds); k++)
                assert_int_equal(mask[row] >> k & 1,
                                 abs(row % width - seeds[k] % width) <= radius &&
                                     abs(row / width - seeds[k] / width) <= radius);
    }
}

// Beyond the outermost samples the value is that at the nearest one.
static void assert_affine_interpolation(const Fixture *fixture, const double low[3],
                                        const double high[3]) {
    const Grid3 grid = fixture->table.grid;
    const Field field = download_field(fixture, fixture->state);
    for (int trial = 0; trial < 1000; trial++) {
        const int stagger = trial % (NODE_CENTERED + 1), channel = trial % CHANNEL_COUNT;
        Vector3 point;
        double indices[3];
        for (int axis = 0; axis < 3; axis++) {
            const float x = (float)(low[axis] + (high[axis] - low[axis]) * fabs(generate_noise()));
            const double offset = stagger == axis || stagger == NODE_CENTERED ? 0 : 0.5;
            point.xyz[axis] = splat(x);
            indices[axis] = fmin(fmax(x - offset, 0), grid.cells[axis] - 2 * offset);
        }
        const Interpolant sample =
            interpolate_with_gradient(grid, field, channel, to_position(point), stagger);
        assert_near((double)first_lane(sample.value),
                    evaluate_field(channel, indices[0], indices[1], indices[2]), 5e-4);
        for (int axis = 0; axis < 3; axis++)
            assert_near(first_lane(sample.gradient.xyz[axis]), ((double[]){1, 3, -2})[axis], 5e-4);
    }
}

static void test_interpolation_reproduces_affine_field_for_every_stagger(void **state) {
    Fixture *sparse = create_fixture(state, HIGH_BOX),
            *dense = create_fixture(state, (Box3){.end = {NX + 1, NY + 1, NZ + 1}});
    assert_true(rn_are_all_blocks_stored(&dense->table));
    assert_affine_interpolation(sparse, (double[3]){33, 5, 5}, (double[3]){158, 10, 8});
    assert_affine_interpolation(dense, (double[3]){-1, -1, -1},
                                (double[3]){NX + 1, NY + 1, NZ + 1});
    destroy_fixture(sparse);
    destroy_fixture(dense);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_update_keeps_common_blocks_and_fills_new_ones),
        ON_BOTH(test_random_sets_keep_their_values_and_gaps),
        ON_BOTH(test_packed_values_of_subset_round_trip),
        ON_BOTH(test_capacity_shrinks_after_the_set),
        ON_CPU(test_failed_growth_changes_no_values),
        ON_BOTH(test_numbering_counts_stored_cells),
        cmocka_unit_test(test_dilation_marks_rows_within_chebyshev_radius),
        ON_CPU(test_interpolation_reproduces_affine_field_for_every_stagger),
    };
    return RUN_TESTS(tests);
}
