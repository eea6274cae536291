// Builds the tables of sparse fields, and moves their values when the stored set changes.
#include "grid/block_table_kernels.h"
#include "grid/grid3.kernel.h"

// The launch has a column for each j, and a row for each k of each plane.
LANE_KERNEL clear_table(const ClearTable *args, Index2 idx) {
    const int layer_count = args->box.end[2] - args->box.first[2];
    const Index3 p = {0, args->box.first[1] + idx.i, args->box.first[2] + idx.j % layer_count};
    const int word = args->first_word + get_row_number3(args->grid, p) +
                     get_plane_start(get_table_shape(args->grid), idx.j / layer_count);
    if (p.j + LANES <= args->box.end[1])
        store_ints(args->array, word, splat_int(args->value));
    else
        scatter_ints(args->array, iota(word), splat_int(args->value), iota(p.j) < args->box.end[1]);
}

LANE_KERNEL write_table(const WriteTable *args, Index2 idx) {
    const Ints segment = iota(idx.j * SEGMENTS_PER_ROW + idx.i);
    const Mask is_valid = segment < args->segment_count;
    const Ints record = select_ints(is_valid, SEGMENT_WORDS * segment, splat_int(0));
    const Ints entry = to_bits(gather(args->segments, record)),
               location = to_bits(gather(args->segments, record + 1));
    const Ints i = (entry & LIST_I_MASK) << SEGMENT_SHIFT,
               row = ((entry >> LIST_J_SHIFT) & LIST_J_MASK) +
                     (entry >> LIST_K_SHIFT) * (args->grid.cells[1] + 1);
    const TableShape shape = get_table_shape(args->grid);
    Ints offset = segment << SEGMENT_SHIFT;
    if (args->pitch != 0)
        offset =
            args->first_offset + (location >> PAGE_SHIFT) * args->pitch + (location & COLUMN_MASK);
    scatter_ints(args->array,
                 args->first_word + get_plane_start(shape, PLANE_FIRST_TILE) + row +
                     (i >> args->grid.tile_shift) * (args->planes_per_tile * shape.plane_words),
                 offset - i, is_valid);
    if (args->list_word == 0)
        return;
    scatter_ints(args->array, args->list_word + segment, entry, is_valid);
    scatter_ints(args->array, get_plane_start(shape, PLANE_SPAN_FIRST) + row, i,
                 is_valid & ((location & FIRST_IN_ROW) != 0));
    scatter_ints(args->array, get_plane_start(shape, PLANE_SPAN_END) + row, i + SEGMENT_WIDTH,
                 is_valid & ((location & LAST_IN_ROW) != 0));
}

KERNEL_FUNCTION int load_location(Array segments, Index2 idx) {
    return load_int(segments, SEGMENT_WORDS * idx.j + 1);
}

KERNEL_FUNCTION int get_located_word(Field field, int channel, int location, Index2 idx) {
    return get_word_index(get_channel(field, channel), (location & COLUMN_MASK) + idx.i,
                          location >> PAGE_SHIFT);
}

// Of two runs that share a gap, only the first has a flag for it.
LANE_KERNEL fill_gaps(const FillGaps *args, Index2 idx) {
    const int location = load_location(args->segments, idx);
    if ((location & (GAP_BEFORE | GAP_AFTER)) == 0)
        return;
    for (int channel = 0; channel < args->channel_count; channel++) {
        const Real background = load_cell(get_channel(args->field, channel), idx.i, -1);
        const int word = get_located_word(args->field, channel, location, idx);
        if ((location & GAP_BEFORE) != 0)
            store(args->field.data, word - SEGMENT_WIDTH, background);
        if ((location & GAP_AFTER) != 0)
            store(args->field.data, word + SEGMENT_WIDTH, background);
    }
}

KERNEL_FUNCTION int get_packed_word(int channel, int channel_count, Index2 idx) {
    return (idx.j * channel_count + channel) * SEGMENT_WIDTH + idx.i;
}

LANE_KERNEL gather_segments(const GatherSegments *args, Index2 idx) {
    const Index3 p = decode_list_entry(load_int(args->segments, SEGMENT_WORDS * idx.j), idx.i);
    const Field row = get_row_view(args->grid, args->field, args->first_channel, p);
    for (int channel = 0; channel < args->channel_count; channel++)
        store(args->packed, args->first_word + get_packed_word(channel, args->channel_count, idx),
              load_cell(get_channel(row, channel), p.i, 0));
}

LANE_KERNEL scatter_segments(const ScatterSegments *args, Index2 idx) {
    const int location = load_location(args->segments, idx);
    for (int channel = 0; channel < args->channel_count; channel++)
        store(args->field.data,
              get_located_word(args->field, args->first_channel + channel, location, idx),
              load(args->packed,
                   args->first_word + get_packed_word(channel, args->channel_count, idx)));
}
