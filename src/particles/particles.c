#include "particles/particles.h"

#include <string.h>

#include "grid/fields.h"

static constexpr int BUFFER_COUNT = 3;
static constexpr int WORDS_PER_ROW = 4 * PARTICLES_PER_ROW;
static constexpr int BATCH_SIZE = 16384;
static constexpr int MAX_SERIAL_SORT_THREADS = 4; // with more, the parallel sort is faster

static int count_sinks(const RnParticles *particles) {
    return particles->sink_blocks ? rn_get_cell_capacity(particles->sink_blocks) : 0;
}

// For the current capacities of the block tables.
static SortLayout make_sort_layout(const RnParticles *particles, int capacity) {
    const RnDevice *device = particles->storage->device;
    SortLayout layout = {.sink_offset =
                             rn_get_padded_scan_length(rn_get_cell_capacity(particles->blocks)),
                         .is_serial = !device->capabilities.has_parallel_invocations &&
                                      device->threads <= MAX_SERIAL_SORT_THREADS};
    layout.cell_numbering = layout.sink_offset + count_sinks(particles);
    layout.sink_numbering = layout.cell_numbering + rn_count_table_words(particles->blocks);
    layout.order_offset =
        layout.sink_numbering +
        (particles->sink_blocks ? rn_count_table_words(particles->sink_blocks) : 0);
    layout.unranked_offset = layout.order_offset + capacity + RN_MAX_VECTOR_WIDTH;
    return layout;
}

static void compute_buffer_sizes(const RnParticles *particles, int capacity,
                                 uint64_t words[BUFFER_COUNT]) {
    const uint64_t record_words = 4 * (uint64_t)capacity;
    words[0] = record_words + WORDS_PER_ROW;
    words[1] =
        record_words > particles->min_scratch_words ? record_words : particles->min_scratch_words;
    words[2] = (uint64_t)particles->sort_layout.order_offset + 2 * (uint64_t)capacity +
               RN_MAX_VECTOR_WIDTH;
}

static void set_capacity(RnParticles *particles, int capacity) {
    particles->capacity = capacity;
    particles->records.ny = capacity / PARTICLES_PER_ROW;
    particles->sort_layout.unranked_offset =
        particles->sort_layout.order_offset + capacity + RN_MAX_VECTOR_WIDTH;
}

RnStatus rn_reserve_particles(RnParticles *particles, RnStorage *storage, RnArena **arena,
                              const RnParticlesDef *def) {
    *particles = (RnParticles){.storage = storage,
                               .grid = def->blocks->grid,
                               .blocks = def->blocks,
                               .sink_blocks = def->sink_blocks,
                               .records = rn_get_row_layout(WORDS_PER_ROW),
                               .counters = rn_get_row_layout(def->counter_count),
                               .min_scratch_words = def->min_scratch_words};
    rn_reserve_scan(storage, &particles->scan, rn_get_cell_capacity(def->blocks),
                    count_sinks(particles));
    particles->sort_layout = make_sort_layout(particles, 0);
    set_capacity(particles, rn_round_particle_capacity(def->capacity));
    uint64_t words[BUFFER_COUNT];
    compute_buffer_sizes(particles, particles->capacity, words);
    rn_reserve_array(storage, &particles->records.data, words[0]);
    rn_reserve_array(storage, &particles->scratch, words[1]);
    rn_reserve_array(storage, &particles->sort_buffer, words[2]);
    rn_reserve_array(storage, &particles->counters.data, rn_count_field_words(particles->counters));
    particles->batch =
        rn_arena_allocate(storage->device->context, arena, BATCH_SIZE * sizeof *particles->batch);
    return particles->batch ? RN_OK : RN_NO_MEMORY;
}

RnStatus rn_resize_particles(RnParticles *particles, int capacity) {
    RnDevice *device = particles->storage->device;
    capacity = rn_round_particle_capacity(capacity);
    if (capacity == particles->capacity)
        return RN_OK;
    Array *const buffers[BUFFER_COUNT] = {&particles->records.data, &particles->scratch,
                                          &particles->sort_buffer};
    Array old[BUFFER_COUNT];
    uint64_t words[BUFFER_COUNT];
    compute_buffer_sizes(particles, capacity, words);
    RN_TRY(rn_storage_replace(particles->storage, BUFFER_COUNT, buffers, words, old));
    rn_copy_words(device, old[0], particles->records.data,
                  4 * (size_t)rn_min_int(capacity, particles->capacity));
    for (int k = 0; k < BUFFER_COUNT; k++)
        device->ops->release(device, old[k]);
    set_capacity(particles, capacity);
    rn_write_sort_numberings(particles, RN_TABLE_UNDEFINED);
    return RN_OK;
}

RnStatus rn_fit_particle_scratch(RnParticles *particles, uint64_t word_count) {
    if (word_count <= particles->min_scratch_words)
        return RN_OK;
    if (word_count > 4 * (uint64_t)particles->capacity)
        RN_TRY(rn_resize_array(particles->storage, &particles->scratch, word_count));
    particles->min_scratch_words = word_count;
    return RN_OK;
}

RnStatus rn_fit_sort_buffers(RnParticles *particles) {
    const SortLayout layout = make_sort_layout(particles, particles->capacity);
    if (layout.sink_offset == particles->sort_layout.sink_offset &&
        layout.order_offset == particles->sort_layout.order_offset)
        return RN_OK;
    RN_TRY(rn_resize_scan(particles->storage, &particles->scan,
                          rn_get_cell_capacity(particles->blocks), count_sinks(particles),
                          &particles->sort_buffer,
                          (uint64_t)layout.unranked_offset + (uint64_t)particles->capacity));
    particles->sort_layout = layout;
    rn_write_sort_numberings(particles, RN_TABLE_UNDEFINED);
    return RN_OK;
}

void rn_write_sort_numberings(const RnParticles *particles, RnTableContents contents) {
    const SortLayout layout = particles->sort_layout;
    rn_write_numbering(particles->blocks, particles->sort_buffer, layout.cell_numbering, contents);
    if (particles->sink_blocks)
        rn_write_numbering(particles->sink_blocks, particles->sort_buffer, layout.sink_numbering,
                           contents);
}

int rn_read_particle_count(RnParticles *particles) {
    int count = particles->count_bound;
    rn_read_words(particles->storage->device, particles->counters.data, COUNTER_PARTICLES, 1,
                  &count);
    return particles->count_bound = rn_min_int(rn_max_int(count, 0), particles->capacity);
}

void rn_clamp_particles(RnParticles *particles) {
    RnDevice *device = particles->storage->device;
    const int count = rn_read_particle_count(particles);
    rn_write_words(device, particles->counters.data, COUNTER_PARTICLES, &count, 1);
    launch_clamp_particles(device, rn_get_particle_extent(count),
                           &(ClampParticles){.grid = particles->grid,
                                             .particles = particles->records.data,
                                             .count = count});
}

// Uploads the last `count` particles to `scratch`.
static void upload_batch(const RnParticles *particles, int count) {
    if (count)
        rn_write_words(particles->storage->device, particles->scratch,
                       4 * (size_t)(particles->staged_count - count), particles->batch, 4 * count);
}

static int32_t convert_to_units(const RnParticles *particles, int axis, double cells) {
    const double units = cells * UNITS_PER_CELL,
                 last = (double)particles->grid.cells[axis] * UNITS_PER_CELL - 1;
    return (int32_t)(units < 0 ? 0 : units > last ? last : units + 0.5);
}

void rn_stage_particle_row(RnParticles *particles, const double first[3], double spacing, int count,
                           int64_t first_id) {
    const int32_t y = convert_to_units(particles, 1, first[1]),
                  z = convert_to_units(particles, 2, first[2]);
    for (int done = 0; done < count;) {
        const int start = particles->staged_count % BATCH_SIZE,
                  length = rn_min_int(count - done, BATCH_SIZE - start);
        for (int k = 0; k < length; k++) {
            const int32_t record[4] = {
                convert_to_units(particles, 0, first[0] + (done + k) * spacing), y, z,
                (int32_t)((first_id + done + k) & INT32_MAX)};
            memcpy(particles->batch[start + k], record, sizeof record);
        }
        done += length;
        particles->staged_count += length;
        if (start + length == BATCH_SIZE)
            upload_batch(particles, BATCH_SIZE);
    }
}

int rn_append_particles(RnParticles *particles) {
    const int count = particles->staged_count;
    if (!count)
        return 0;
    upload_batch(particles, count % BATCH_SIZE);
    launch_append_particles(particles->storage->device, rn_get_particle_extent(count),
                            &(AppendParticles){.new_particles = particles->scratch,
                                               .counters = particles->counters.data,
                                               .particles = particles->records.data,
                                               .count = count});
    particles->count_bound = rn_min_int(particles->count_bound + count, particles->capacity);
    particles->staged_count = 0;
    return count;
}

static void scan_counts(const RnParticles *particles, int appended_count) {
    rn_run_scan(particles->storage->device, &particles->scan,
                &(RnScanDef){.count = particles->blocks->segment_count * SEGMENT_WIDTH,
                             .offsets = particles->sort_buffer,
                             .totals = particles->counters.data,
                             .added_count = appended_count,
                             .is_inclusive = particles->sort_layout.is_serial});
}

static void sort_serially(const RnParticles *particles, int appended_count) {
    RnDevice *device = particles->storage->device;
    const RnExtent extent = {.x = 1, .shared_words = 2, .workgroup_size = 1};
    const SortSerially args = {.counters = particles->counters.data,
                               .counts = particles->scan.counts,
                               .sort_buffer = particles->sort_buffer,
                               .sort_layout = particles->sort_layout,
                               .appended_count = appended_count};
    launch_count_particles(device, extent, &args);
    scan_counts(particles, appended_count);
    launch_order_particles(device, extent, &args);
}

void rn_sort_particles(const RnParticles *particles, int appended_count) {
    if (particles->sort_layout.is_serial) {
        sort_serially(particles, appended_count);
        return;
    }
    RnDevice *device = particles->storage->device;
    const RnExtent extent = rn_get_particle_extent(particles->count_bound);
    const SortParticles args = {.grid = particles->grid,
                                .advected = particles->scratch,
                                .counters = particles->counters.data,
                                .sort_buffer = particles->sort_buffer,
                                .sort_layout = particles->sort_layout};
    scan_counts(particles, appended_count);
    launch_bin_particles(device, extent, &args);
    launch_rank_particles(device, extent, &args);
}

void rn_reorder_particles(const RnParticles *particles) {
    launch_reorder_particles(particles->storage->device,
                             rn_get_particle_extent(particles->count_bound),
                             &(ReorderParticles){.advected = particles->scratch,
                                                 .counters = particles->counters.data,
                                                 .sort_buffer = particles->sort_buffer,
                                                 .particles = particles->records.data,
                                                 .sort_layout = particles->sort_layout});
}
