// Sparse storage of three-dimensional fields.
//
// The table records which blocks are stored, for all the fields that were added to it. It maintains
// their device-side layout (grid3_kernels.h) and resizes their arrays.
//
// To change the set: fill `required_mask` and call rn_prepare_block_update, which may allocate and
// fail but changes no state. Then call rn_apply_block_update, which cannot fail.
#pragma once

#include "device/storage.h"
#include "grid/block_mask.h"

typedef enum RnSparseRole {
    RN_SPARSE_STATE,   // an update preserves its values; new tiles get the background
    RN_SPARSE_SCRATCH, // an update leaves its values undefined, but finite
    RN_SPARSE_CLEARED, // an update sets it to the background
} RnSparseRole;

// What a table holds before it is written. The entries of the previous set are cleared in a time
// that does not depend on the size of the grid.
typedef enum RnTableContents { RN_TABLE_UNDEFINED, RN_TABLE_PREVIOUS } RnTableContents;

typedef struct RnBlockTable RnBlockTable;

typedef struct RnSparseEntry {
    Field *field;
    RnSparseRole role;
    const float *background; // one value for each channel, or null for zeros
    int child_channels;      // in the blocks of `children`; see rn_add_composite_field
    int child_page_capacity;
} RnSparseEntry;

enum { RN_MAX_SPARSE_FIELDS = 16 };

// It must not move once a field has been added.
struct RnBlockTable {
    RnStorage *storage;
    Grid3 grid;
    RnMaskShape shape;
    uint32_t *stored_mask, *required_mask;
    bool is_pending; // an update is prepared
    int page_words;  // of each channel
    int segment_count, page_count, page_capacity;
    Box3 bounds, previous_bounds; // of the stored tiles, after and before the last update
    Array segments;               // see block_table_kernels.h
    int segment_page_capacity;
    int32_t *upload_buffer;
    const RnBlockTable *children; // of the same grid
    int entry_count;
    RnSparseEntry entries[RN_MAX_SPARSE_FIELDS];
};

// ---- Set-up, in this order ----

// Both masks start empty.
[[nodiscard]] RnStatus rn_initialize_block_table(RnBlockTable *table, RnStorage *storage,
                                                 RnArena **arena, Grid3 grid);

// Makes the required blocks the stored ones, which sets the initial capacity.
void rn_store_required_blocks(RnBlockTable *table);

// Sets the layout of `field` and reserves its array. A table with state needs another field,
// through which an update copies the state.
void rn_add_sparse_field(RnBlockTable *table, Field *field, int channels, RnSparseRole role,
                         const float *background);

// As rn_add_sparse_field, for scratch with a zero background. The array also holds `child_channels`
// channels for the blocks of table->children, which is prepared and updated first. Their planes of
// the table alternate with those of the field's own tiles.
void rn_add_composite_field(RnBlockTable *table, Field *field, int channels, int child_channels,
                            RnSparseRole role);

// Once the storage is allocated: writes the tables, and sets every field to its background.
void rn_reset_sparse_fields(RnBlockTable *table);

// ---- Updates ----

// Prepares to store the required blocks instead of the stored ones, and fits the capacity to both.
[[nodiscard]] RnStatus rn_prepare_block_update(RnBlockTable *table);

// `have_children_changed` is the result for table->children. Returns whether the set has changed.
bool rn_apply_block_update(RnBlockTable *table, bool have_children_changed);

// ---- Fields ----

// Gives a state field at least `channels`, also once the storage is allocated. A field that is
// added or grows is set to its background. On failure nothing changes.
[[nodiscard]] RnStatus rn_fit_state_field(RnBlockTable *table, Field *field, int channels,
                                          const float *background);

// Sets a field to its background.
void rn_clear_sparse_field(const RnBlockTable *table, const Field *field);

// Changes the background of every channel of `field`, which may be a view of one channel.
void rn_set_background(const RnBlockTable *table, Field field, float value);

// Writes the numbering of the stored cells, which has rn_count_table_words words, from word
// `first`.
void rn_write_numbering(const RnBlockTable *table, Array array, int first,
                        RnTableContents contents);
int rn_count_table_words(const RnBlockTable *table);

// The cells of the smallest box that contains the stored blocks.
Box3 rn_get_stored_bounds(const RnBlockTable *table);

// The stored cells have numbers below this, until the capacity changes.
static inline int rn_get_cell_capacity(const RnBlockTable *table) {
    return table->page_capacity * table->page_words;
}

static inline bool rn_are_all_blocks_stored(const RnBlockTable *table) {
    const int *cells = table->grid.cells;
    return table->segment_count ==
           rn_ceil_div(cells[0] + 1, SEGMENT_WIDTH) * (cells[1] + 1) * (cells[2] + 1);
}

// For kernels that call get_stored_index.
static inline RnExtent rn_get_stored_extent(const RnBlockTable *table) {
    return (RnExtent){.x = SEGMENT_WIDTH, .y = table->segment_count};
}

// For pointwise kernels that leave the background unchanged, and need no indices.
static inline RnExtent rn_get_page_extent(const RnBlockTable *table) {
    return (RnExtent){.x = table->page_words, .y = table->page_count};
}

// For kernels that call get_box_index.
static inline RnExtent rn_get_box_extent(Box3 box) {
    return (RnExtent){.x = box.end[0] - box.first[0],
                      .y = (box.end[1] - box.first[1]) * (box.end[2] - box.first[2])};
}
