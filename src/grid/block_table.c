#include "grid/block_table.h"

#include <assert.h>
#include <limits.h>
#include <string.h>

#include "grid/block_table_kernels.h"
#include "grid/child_pages.h"
#include "grid/fields.h"
#include "grid/runs.h"

// The capacity shrinks only if it can fall to this fraction of its size.
static constexpr double CAPACITY_SHRINK_RATIO = 0.8;

static constexpr int CACHE_LINE_WORDS = 32; // on a GPU

// ---- The layout of an array ----

static int count_plane_words(const RnBlockTable *table) {
    return (table->grid.cells[1] + 1) * (table->grid.cells[2] + TABLE_EXTRA_LAYERS);
}

// Vectors of a coarser grid reach up to one tile beyond the padding.
static int count_planes(const RnBlockTable *table, int planes_per_tile) {
    return PLANE_FIRST_TILE + planes_per_tile * ((table->page_words >> table->grid.tile_shift) + 2);
}

static int count_words_of_planes(const RnBlockTable *table, int planes_per_tile) {
    return rn_round_up(count_planes(table, planes_per_tile) * count_plane_words(table),
                       CACHE_LINE_WORDS);
}

int rn_count_table_words(const RnBlockTable *table) {
    return count_words_of_planes(table, 1);
}

static int count_planes_per_tile(const RnSparseEntry *entry) {
    return entry->child_channels ? 2 : 1;
}

static int get_child_pitch(const RnBlockTable *table, const RnSparseEntry *entry) {
    return entry->child_channels * table->page_words;
}

// The field and its children share the background.
static int count_background_words(const RnBlockTable *table, const RnSparseEntry *entry) {
    return rn_max_int(entry->field->pitch, get_child_pitch(table, entry));
}

// The offset from the origin of what follows the list.
static int64_t get_list_end(const Field *field, int page_capacity) {
    const int64_t list_words = (int64_t)page_capacity * field->channel_stride / SEGMENT_WIDTH;
    return (int64_t)(page_capacity + 1) * field->pitch +
           (list_words / CACHE_LINE_WORDS + 1) * CACHE_LINE_WORDS;
}

static int get_child_capacity(const RnBlockTable *table, const RnSparseEntry *entry) {
    return entry->child_channels ? table->children->page_capacity : 0;
}

static uint64_t count_array_words(const RnBlockTable *table, const RnSparseEntry *entry) {
    return (uint64_t)(entry->field->origin + get_list_end(entry->field, table->page_capacity) +
                      (int64_t)(get_child_capacity(table, entry) + 1) *
                          get_child_pitch(table, entry));
}

Field rn_get_child_pages(const RnBlockTable *table, const Field *field) {
    const RnSparseEntry *entry = table->entries;
    while (entry->field->data.bits != field->data.bits)
        entry++;
    Field pages = *field;
    pages.origin += (int)get_list_end(field, field->ny);
    pages.pitch = get_child_pitch(table, entry);
    return pages;
}

static uint64_t count_segment_words(const RnBlockTable *table) {
    return (uint64_t)table->page_capacity * (uint64_t)(table->page_words / SEGMENT_WIDTH) *
           SEGMENT_WORDS;
}

static int count_pages(const RnBlockTable *table, const uint32_t *mask) {
    RnRunIterator run = rn_begin_runs(table, mask);
    while (rn_find_next_run(&run))
        continue;
    return run.page + 1;
}

// There is no headroom beyond one page for each row, which holds every block.
static int choose_capacity(const RnBlockTable *table, int page_count) {
    const int row_count = (table->grid.cells[1] + 1) * (table->grid.cells[2] + 1);
    return rn_max_int(page_count, rn_min_int(page_count + page_count / 6, row_count));
}

// ---- Set-up ----

RnStatus rn_initialize_block_table(RnBlockTable *table, RnStorage *storage, RnArena **arena,
                                   Grid3 grid) {
    *table = (RnBlockTable){.storage = storage,
                            .grid = grid,
                            .shape = rn_get_mask_shape(grid),
                            .page_words = rn_round_up(grid.cells[0] + 1, SEGMENT_WIDTH)};
    const size_t mask_words = (size_t)table->shape.count;
    table->stored_mask = rn_arena_allocate(storage->device->context, arena,
                                           (2 * mask_words + RN_UPLOAD_BUFFER_WORDS) * sizeof(int));
    if (!table->stored_mask)
        return RN_NO_MEMORY;
    table->required_mask = table->stored_mask + mask_words;
    table->upload_buffer = (int32_t *)(table->required_mask + mask_words);
    return RN_OK;
}

void rn_store_required_blocks(RnBlockTable *table) {
    rn_copy_mask(&table->shape, table->stored_mask, table->required_mask);
    table->page_count = count_pages(table, table->stored_mask);
    table->page_capacity = table->segment_page_capacity = choose_capacity(table, table->page_count);
    rn_reserve_array(table->storage, &table->segments, count_segment_words(table));
}

static void set_layout(const RnBlockTable *table, RnSparseEntry entry, int channels) {
    *entry.field = (Field){.data = entry.field->data,
                           .nx = table->grid.cells[0] + 1,
                           .ny = table->page_capacity,
                           .channels = channels,
                           .pitch = channels * table->page_words,
                           .channel_stride = table->page_words};
    entry.field->origin = count_words_of_planes(table, count_planes_per_tile(&entry)) +
                          rn_round_up(count_background_words(table, &entry) + 1, CACHE_LINE_WORDS);
}

static void add_entry(RnBlockTable *table, RnSparseEntry entry, int channels) {
    assert(table->entry_count < RN_MAX_SPARSE_FIELDS);
    set_layout(table, entry, channels);
    entry.child_page_capacity = get_child_capacity(table, &entry);
    table->entries[table->entry_count++] = entry;
    rn_reserve_array(table->storage, &entry.field->data, count_array_words(table, &entry));
}

void rn_add_sparse_field(RnBlockTable *table, Field *field, int channels, RnSparseRole role,
                         const float *background) {
    add_entry(table, (RnSparseEntry){.field = field, .role = role, .background = background},
              channels);
}

void rn_add_composite_field(RnBlockTable *table, Field *field, int channels, int child_channels,
                            RnSparseRole role) {
    add_entry(table,
              (RnSparseEntry){.field = field, .role = role, .child_channels = child_channels},
              channels);
}

const RnSparseEntry *rn_find_sparse_entry(const RnBlockTable *table, const Field *field) {
    const RnSparseEntry *entry = table->entries;
    while (entry->field->data.bits != field->data.bits)
        entry++;
    return entry;
}

// ---- Tables on the device ----

static int32_t get_location(const RnRunIterator *run, int i, bool follows_gap) {
    int32_t location = run->page << PAGE_SHIFT | (run->column + i - run->first);
    if (i == run->first)
        location |= run->is_first_in_row * FIRST_IN_ROW | (i > 0 && !follows_gap) * GAP_BEFORE;
    if (i + SEGMENT_WIDTH == run->end)
        location |= !run->remaining_bits * LAST_IN_ROW | run->has_gap_after * GAP_AFTER;
    return location;
}

// Uploads the records up to segment_count that are in the buffer.
static void flush_segments(const RnBlockTable *table, int word_count) {
    if (word_count)
        rn_write_words(table->storage->device, table->segments,
                       (size_t)table->segment_count * SEGMENT_WORDS - (size_t)word_count,
                       table->upload_buffer, word_count);
}

static void include_run(Box3 *box, const RnRunIterator *run) {
    const int first[3] = {run->first, run->j, run->k}, end[3] = {run->end, run->j + 1, run->k + 1};
    for (int axis = 0; axis < 3; axis++) {
        box->first[axis] = rn_min_int(box->first[axis], first[axis]);
        box->end[axis] = rn_max_int(box->end[axis], end[axis]);
    }
}

static void upload_segments(RnBlockTable *table) {
    RnRunIterator run = rn_begin_runs(table, table->stored_mask);
    int word_count = 0;
    table->segment_count = 0;
    table->bounds = (Box3){.first = {INT_MAX, INT_MAX, INT_MAX}};
    for (int gap_page = -1; rn_find_next_run(&run); gap_page = run.has_gap_after ? run.page : -1) {
        include_run(&table->bounds, &run);
        for (int i = run.first; i < run.end; i += SEGMENT_WIDTH) {
            table->upload_buffer[word_count++] =
                i / SEGMENT_WIDTH | run.j << LIST_J_SHIFT | run.k << LIST_K_SHIFT;
            table->upload_buffer[word_count++] = get_location(&run, i, gap_page == run.page);
            table->segment_count++;
            if (word_count == RN_UPLOAD_BUFFER_WORDS) {
                flush_segments(table, word_count);
                word_count = 0;
            }
        }
    }
    flush_segments(table, word_count);
    table->page_count = run.page + 1;
}

static void write_stored_entries(const RnBlockTable *table, WriteTable args) {
    args.grid = table->grid;
    args.segments = table->segments;
    args.segment_count = table->segment_count;
    launch_write_table(
        table->storage->device,
        (RnExtent){.x = SEGMENTS_PER_ROW, .y = rn_ceil_div(table->segment_count, SEGMENTS_PER_ROW)},
        &args);
}

static void clear_entries(const RnBlockTable *table, RnTableContents contents, int planes_per_tile,
                          ClearTable args) {
    RnDevice *device = table->storage->device;
    if (contents == RN_TABLE_UNDEFINED) {
        rn_fill_ints(device, args.array, args.first_word,
                     count_words_of_planes(table, planes_per_tile), args.value);
        return;
    }
    args.grid = table->grid;
    args.box = table->previous_bounds;
    const RnExtent extent = {.x = args.box.end[1] - args.box.first[1],
                             .y = (args.box.end[2] - args.box.first[2]) *
                                  count_planes(table, planes_per_tile)};
    if (extent.x > 0 && extent.y > 0)
        launch_clear_table(device, extent, &args);
}

void rn_write_numbering(const RnBlockTable *table, Array array, int first,
                        RnTableContents contents) {
    clear_entries(table, contents, 1,
                  (ClearTable){.array = array, .first_word = first, .value = UNSTORED_NUMBER});
    write_stored_entries(table,
                         (WriteTable){.array = array, .first_word = first, .planes_per_tile = 1});
}

static void write_field_table(const RnBlockTable *table, const RnSparseEntry *entry,
                              RnTableContents contents) {
    RnDevice *device = table->storage->device;
    const Field *field = entry->field;
    const int planes_per_tile = count_planes_per_tile(entry);
    clear_entries(
        table, contents, planes_per_tile,
        (ClearTable){.array = field->data, .value = -count_background_words(table, entry)});
    rn_fill_ints(device, field->data, 0, RN_MAX_VECTOR_WIDTH, rn_are_all_blocks_stored(table));
    write_stored_entries(table, (WriteTable){.array = field->data,
                                             .planes_per_tile = planes_per_tile,
                                             .pitch = field->pitch,
                                             .list_word = rn_get_list_word(*field)});
    if (entry->child_channels)
        write_stored_entries(table->children,
                             (WriteTable){.array = field->data,
                                          .first_word = count_plane_words(table),
                                          .planes_per_tile = planes_per_tile,
                                          .first_offset = (int)get_list_end(field, field->ny),
                                          .pitch = get_child_pitch(table, entry)});
}

// ---- Values ----

static void fill_gaps(const RnBlockTable *table, Field field) {
    if (!rn_are_all_blocks_stored(table))
        launch_fill_gaps(table->storage->device, rn_get_stored_extent(table),
                         &(FillGaps){.segments = table->segments,
                                     .field = field,
                                     .channel_count = field.channels});
}

// Sets the background, and the first `page_count` pages.
static void fill_pages(const RnBlockTable *table, const RnSparseEntry *entry, int page_count) {
    const Field field = *entry->field;
    if (!entry->background)
        rn_fill_rows(table->storage->device, field, -1, page_count + 1, 0);
    for (int channel = 0; entry->background && channel < field.channels; channel++)
        rn_fill_rows(table->storage->device, rn_get_channel(field, channel), -1, page_count + 1,
                     entry->background[channel]);
}

void rn_clear_sparse_field(const RnBlockTable *table, const Field *field) {
    const RnSparseEntry *entry = rn_find_sparse_entry(table, field);
    fill_pages(table, entry, table->page_count);
    if (entry->child_channels)
        rn_fill_ints(table->storage->device, field->data,
                     field->origin + (int)get_list_end(field, field->ny),
                     table->children->page_count * get_child_pitch(table, entry), 0);
}

void rn_set_background(const RnBlockTable *table, Field field, float value) {
    rn_fill_rows(table->storage->device, field, -1, 1, value);
    fill_gaps(table, field);
}

// A new array is zeroed.
static void initialize_array(const RnBlockTable *table, const RnSparseEntry *entry) {
    write_field_table(table, entry, RN_TABLE_UNDEFINED);
    if (entry->background)
        fill_pages(table, entry, table->page_count);
}

void rn_reset_sparse_fields(RnBlockTable *table) {
    upload_segments(table);
    for (int k = 0; k < table->entry_count; k++)
        initialize_array(table, &table->entries[k]);
}

RnStatus rn_fit_state_field(RnBlockTable *table, Field *field, int channels,
                            const float *background) {
    const Field previous = *field;
    const RnSparseEntry entry = {.field = field, .role = RN_SPARSE_STATE, .background = background};
    if (previous.channels >= channels)
        return RN_OK;
    RnStatus status;
    if (previous.channels) {
        set_layout(table, entry, channels);
        status = rn_resize_array(table->storage, &field->data, count_array_words(table, &entry));
    } else {
        add_entry(table, entry, channels);
        if (!table->storage->allocated_count)
            return RN_OK;
        status = rn_storage_allocate(table->storage);
        table->entry_count -= status != RN_OK;
    }
    if (status == RN_OK)
        initialize_array(table, &entry);
    else
        *field = previous;
    return status;
}

// ---- Updates ----

static RnStatus resize_field(const RnBlockTable *table, RnSparseEntry *entry) {
    RnDevice *device = table->storage->device;
    Field *field = entry->field;
    const uint64_t words = count_array_words(table, entry);
    Array old;
    RN_TRY(rn_storage_replace(table->storage, 1, (Array *[]){&field->data}, &words, &old));
    field->ny = table->page_capacity;
    entry->child_page_capacity = get_child_capacity(table, entry);
    if (entry->role == RN_SPARSE_STATE) {
        rn_copy_words(device, old, field->data,
                      (size_t)field->origin + (size_t)table->page_count * (size_t)field->pitch);
        write_field_table(table, entry, RN_TABLE_PREVIOUS);
    } else {
        initialize_array(table, entry);
    }
    device->ops->release(device, old);
    return RN_OK;
}

// Replaces one array at a time, to limit peak memory. Each is complete in itself, so after a
// failure all are still valid.
static RnStatus resize_arrays(RnBlockTable *table) {
    if (table->segment_page_capacity != table->page_capacity) {
        RN_TRY(rn_resize_array(table->storage, &table->segments, count_segment_words(table)));
        table->segment_page_capacity = table->page_capacity;
        upload_segments(table);
    }
    for (RnSparseEntry *entry = table->entries; entry < table->entries + table->entry_count;
         entry++)
        if (entry->field->ny != table->page_capacity ||
            entry->child_page_capacity != get_child_capacity(table, entry))
            RN_TRY(resize_field(table, entry));
    return RN_OK;
}

RnStatus rn_prepare_block_update(RnBlockTable *table) {
    const bool is_changed = memcmp(table->required_mask, table->stored_mask,
                                   (size_t)table->shape.count * sizeof *table->stored_mask) != 0;
    const int page_count =
        rn_max_int(table->page_count, is_changed ? count_pages(table, table->required_mask) : 0);
    const int capacity = choose_capacity(table, page_count);
    if (page_count > table->page_capacity ||
        capacity < CAPACITY_SHRINK_RATIO * table->page_capacity)
        table->page_capacity = capacity;
    table->is_pending = false;
    RN_TRY(resize_arrays(table));
    table->is_pending = is_changed;
    return RN_OK;
}

// The field that is not state and has the most channels.
static Field find_staging_field(const RnBlockTable *table) {
    Field staging = {};
    for (const RnSparseEntry *entry = table->entries; entry < table->entries + table->entry_count;
         entry++)
        if (entry->role != RN_SPARSE_STATE && entry->field->channels > staging.channels)
            staging = *entry->field;
    return staging;
}

// A channel keeps its words in every page, so the channels can move in groups.
static void remap_field(const RnBlockTable *table, Field field) {
    RnDevice *device = table->storage->device;
    const Field staging = find_staging_field(table);
    for (int first = 0; first < field.channels; first += staging.channels) {
        const int channel_count = rn_min_int(staging.channels, field.channels - first);
        launch_gather_segments(device, rn_get_stored_extent(table),
                               &(GatherSegments){.grid = table->grid,
                                                 .segments = table->segments,
                                                 .field = field,
                                                 .packed = staging.data,
                                                 .first_channel = first,
                                                 .channel_count = channel_count,
                                                 .first_word = staging.origin});
        launch_scatter_segments(device, rn_get_stored_extent(table),
                                &(ScatterSegments){.segments = table->segments,
                                                   .packed = staging.data,
                                                   .field = field,
                                                   .first_channel = first,
                                                   .channel_count = channel_count,
                                                   .first_word = staging.origin});
    }
}

bool rn_apply_block_update(RnBlockTable *table, bool have_children_changed) {
    const bool is_changed = table->is_pending;
    const RnSparseEntry *end = table->entries + table->entry_count;
    table->is_pending = false;
    if (is_changed || have_children_changed)
        table->previous_bounds = table->bounds; // which contain the children
    if (is_changed) {
        rn_copy_mask(&table->shape, table->stored_mask, table->required_mask);
        upload_segments(table);
        for (const RnSparseEntry *entry = table->entries; entry < end; entry++)
            if (entry->role == RN_SPARSE_STATE)
                remap_field(table, *entry->field);
    }
    for (const RnSparseEntry *entry = table->entries; entry < end; entry++) {
        if (!is_changed && !(have_children_changed && entry->child_channels))
            continue;
        write_field_table(table, entry, RN_TABLE_PREVIOUS);
        if (entry->role == RN_SPARSE_CLEARED)
            rn_clear_sparse_field(table, entry->field);
        else if (is_changed)
            fill_gaps(table, *entry->field);
    }
    return is_changed;
}
