// The prefix sum, the particle buffers and the counting sort, without a model.
#include "support/device.h"

#include "particles/particles.h"

// More than two upload batches, in a grid of more than one scan segment.
enum { NX = 19, NY = 17, NZ = 15, PARTICLE_COUNT = 33333 };
enum { ROW_LENGTH = 32, CELL_COUNT = ROW_LENGTH * (NY + 1) * (NZ + 1) }; // in the numbering

typedef struct Fixture {
    RnContext *context;
    RnDevice *device;
    RnStorage storage;
    RnArena *arena;
    RnBlockTable blocks;
    RnParticles particles;
} Fixture;

typedef int32_t Record[4];

static void test_scan_matches_serial_sum_and_clears_counts(void **state) {
    RnContext *context = get_test_context(state);
    const int lengths[] = {1, SCAN_SEGMENT_SIZE - 1, SCAN_SEGMENT_SIZE, 17 * SCAN_SEGMENT_SIZE + 5};
    for (int trial = 0; trial < COUNT(lengths); trial++) {
        const int length = lengths[trial];
        RnStorage storage = {.device = get_test_device(context)};
        RnScan scan;
        Array offsets, totals;
        rn_reserve_scan(&storage, &scan, length, 0);
        rn_reserve_array(&storage, &offsets, (uint64_t)rn_get_padded_scan_length(length));
        rn_reserve_array(&storage, &totals, SCAN_TOTAL_WORDS);
        assert_ok(context, rn_storage_allocate(&storage));
        int *counts = allocate_for_test((size_t)length, sizeof *counts);
        for (int k = 0; k < length; k++)
            counts[k] = 1 + (int)(9 * fabs(generate_noise()));
        rn_write_words(storage.device, scan.counts, 0, counts, length);
        rn_write_words(storage.device, totals, SCAN_TOTAL, &(int){40}, 1);

        const bool is_inclusive = trial % 2;
        rn_run_scan(storage.device, &scan, &(RnScanDef){length, offsets, totals, 2, is_inclusive});
        const int *actual = read_array(storage.device, offsets, length + 1),
                  *cleared = read_array(storage.device, scan.counts, length),
                  *actual_totals = read_array(storage.device, totals, SCAN_TOTAL_WORDS);
        int expected = 0;
        for (int k = 0; k < length; expected += counts[k++]) {
            assert_int_equal(actual[k], expected + is_inclusive * counts[k]);
            assert_int_equal(cleared[k], 0);
        }
        assert_int_equal(actual[length], expected);
        assert_int_equal(actual_totals[SCAN_TOTAL], expected);
        assert_int_equal(actual_totals[SCAN_PREVIOUS_TOTAL], 42);
        rn_storage_release(&storage);
    }
}

// Every third particle is in one cell. Some lie outside the grid.
static double get_coordinate(int id, int axis) {
    return id % 3 == 0 ? 4.25 : (id * (7 + 4 * axis) % 173) * 0.125 - 1;
}

static Fixture *create_fixture(void **state) {
    Fixture *fixture = allocate_for_test(1, sizeof *fixture);
    fixture->context = get_test_context(state);
    fixture->storage.device = fixture->device = get_test_device(fixture->context);
    RnBlockTable *blocks = &fixture->blocks;
    assert_ok(fixture->context, rn_initialize_block_table(
                                    blocks, &fixture->storage, &fixture->arena,
                                    (Grid3){.cells = {NX, NY, NZ}, .tile_shift = FINE_TILE_SHIFT}));
    rn_fill_mask(&blocks->shape, blocks->required_mask, true);
    rn_store_required_blocks(blocks);
    const RnParticlesDef def = {
        .blocks = blocks, .capacity = PARTICLE_COUNT, .counter_count = SCAN_TOTAL_WORDS};
    assert_ok(fixture->context,
              rn_reserve_particles(&fixture->particles, &fixture->storage, &fixture->arena, &def));
    assert_ok(fixture->context, rn_storage_allocate(&fixture->storage));
    rn_reset_sparse_fields(blocks);
    rn_write_sort_numberings(&fixture->particles, RN_TABLE_UNDEFINED);
    for (int id = 0; id < PARTICLE_COUNT; id++)
        rn_stage_particle_row(
            &fixture->particles,
            (double[3]){get_coordinate(id, 0), get_coordinate(id, 1), get_coordinate(id, 2)}, 0, 1,
            id);
    assert_int_equal(rn_append_particles(&fixture->particles), PARTICLE_COUNT);
    return fixture;
}

static void destroy_fixture(Fixture *fixture) {
    rn_storage_release(&fixture->storage);
    rn_arena_release(fixture->context, &fixture->arena);
}

static Record *read_records(const Fixture *fixture, int count) {
    return read_array(fixture->device, fixture->particles.records.data, 4 * count);
}

static int get_cell(const Record record) {
    return record[0] / UNITS_PER_CELL +
           ROW_LENGTH * (record[1] / UNITS_PER_CELL + (NY + 1) * (record[2] / UNITS_PER_CELL));
}

static void assert_staged_records(const Fixture *fixture) {
    Record *records = read_records(fixture, PARTICLE_COUNT);
    for (int id = 0; id < PARTICLE_COUNT; id++) {
        for (int axis = 0; axis < 3; axis++)
            assert_int_equal(records[id][axis],
                             (int)fmin(fmax(get_coordinate(id, axis) * UNITS_PER_CELL, 0),
                                       fixture->particles.grid.cells[axis] * UNITS_PER_CELL - 1));
        assert_int_equal(records[id][3], id);
    }
}

static void test_appended_particles_are_clamped_and_survive_resize(void **state) {
    Fixture *fixture = create_fixture(state);
    assert_staged_records(fixture);
    assert_ok(fixture->context, rn_resize_particles(&fixture->particles, 3 * PARTICLE_COUNT));
    assert_in_range(fixture->particles.capacity, 3 * PARTICLE_COUNT,
                    3 * PARTICLE_COUNT + PARTICLES_PER_ROW);
    assert_staged_records(fixture);
    destroy_fixture(fixture);
}

static void test_staged_row_is_evenly_spaced_across_upload_batches(void **state) {
    Fixture *fixture = create_fixture(state);
    const double spacing = 1.0 / 16384;
    rn_stage_particle_row(&fixture->particles, (double[3]){0.5, 1.25, 2.5}, spacing, PARTICLE_COUNT,
                          7);
    assert_int_equal(rn_append_particles(&fixture->particles), PARTICLE_COUNT);
    Record *records = read_records(fixture, PARTICLE_COUNT);
    for (int k = 0; k < PARTICLE_COUNT; k++) {
        const Record expected = {(int)((0.5 + k * spacing) * UNITS_PER_CELL),
                                 5 * UNITS_PER_CELL / 4, 5 * UNITS_PER_CELL / 2, 7 + k};
        assert_memory_equal(records[k], expected, sizeof expected);
    }
    destroy_fixture(fixture);
}

// Does the work of assign_sort_slots, in reverse order as atomics may, and removes every fifth.
static int assign_reversed_slots(Fixture *fixture, Record *records) {
    RnParticles *particles = &fixture->particles;
    int *counts = allocate_for_test(CELL_COUNT, sizeof *counts),
        *slots = allocate_for_test(PARTICLE_COUNT, sizeof *slots), retained_count = 0;
    for (int id = PARTICLE_COUNT - 1; id >= 0; id--) {
        slots[id] = id % 5 ? counts[get_cell(records[id])]++ : -1;
        retained_count += slots[id] >= 0;
    }
    particles->sort_layout.is_serial = false;
    rn_write_words(fixture->device, particles->scan.counts, 0, counts, CELL_COUNT);
    rn_write_words(fixture->device, particles->sort_buffer,
                   (size_t)particles->sort_layout.order_offset, slots, PARTICLE_COUNT);
    return retained_count;
}

static void test_sort_is_stable_for_any_slot_order_and_drops_removed_particles(void **state) {
    Fixture *fixture = create_fixture(state); // which leaves a copy of the records in `scratch`
    Record *unsorted = read_records(fixture, PARTICLE_COUNT);
    const int retained_count = assign_reversed_slots(fixture, unsorted);
    rn_sort_particles(&fixture->particles, PARTICLE_COUNT);
    rn_reorder_particles(&fixture->particles);

    assert_int_equal(rn_read_particle_count(&fixture->particles), retained_count);
    Record *sorted = read_records(fixture, retained_count);
    const int *offsets =
        read_array(fixture->device, fixture->particles.sort_buffer, CELL_COUNT + 1);
    for (int rank = 0; rank < retained_count; rank++) {
        const int id = sorted[rank][3], cell = get_cell(sorted[rank]);
        assert_true(id % 5 != 0);
        assert_memory_equal(sorted[rank], unsorted[id], sizeof(Record));
        assert_in_range(rank, offsets[cell], offsets[cell + 1] - 1);
        assert_true(rank == offsets[cell] || sorted[rank - 1][3] < id);
    }
    destroy_fixture(fixture);
}

static void test_clamp_repairs_invalid_count_and_positions(void **state) {
    Fixture *fixture = create_fixture(state);
    RnParticles *particles = &fixture->particles;
    rn_write_words(fixture->device, particles->records.data, 0, (Record){-5, INT32_MAX, 77, 9}, 4);
    rn_write_words(fixture->device, particles->counters.data, COUNTER_PARTICLES, &(int){INT32_MAX},
                   1);
    rn_clamp_particles(particles);
    const Record expected = {0, NY * UNITS_PER_CELL - 1, 77, 9};
    assert_memory_equal(read_records(fixture, 1), expected, sizeof expected);
    assert_int_equal(*(int *)read_array(fixture->device, particles->counters.data, 1),
                     particles->capacity);
    destroy_fixture(fixture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_scan_matches_serial_sum_and_clears_counts),
        ON_BOTH(test_appended_particles_are_clamped_and_survive_resize),
        ON_BOTH(test_staged_row_is_evenly_spaced_across_upload_batches),
        ON_BOTH(test_sort_is_stable_for_any_slot_order_and_drops_removed_particles),
        ON_BOTH(test_clamp_repairs_invalid_count_and_positions),
    };
    return RUN_TESTS(tests);
}
