#include "grid/fields_kernels.h"
#include "grid/points.kernel.h"

LANE_KERNEL rescale_field(const RescaleField *args, Index2 idx) {
    for (int channel = 0; channel < args->field.channels; channel++) {
        const Field field = get_channel(args->field, channel);
        Real value = splat(args->offset);
        if (args->factor != 0.0f)
            value += load_cell(field, idx.i, idx.j) * args->factor;
        store_cell(field, idx.i, idx.j,
                   select_real(is_in_row(field, idx.i), value, load_cell(field, idx.i, idx.j)));
    }
}

LANE_KERNEL copy_field(const CopyField *args, Index2 idx) {
    store_cell(args->target, idx.i, idx.j, load_cell(args->source, idx.i, idx.j));
}

LANE_KERNEL fill_words(const FillWords *args, Index2 idx) {
    store_ints(args->array, args->layout.first + idx.j * args->layout.pitch + idx.i,
               splat_int(args->bits));
}

LANE_KERNEL copy_words(const CopyWords *args, Index2 idx) {
    store_ints(args->target, args->target_layout.first + idx.j * args->target_layout.pitch + idx.i,
               load_ints(args->source,
                         args->source_layout.first + idx.j * args->source_layout.pitch + idx.i));
}

LANE_KERNEL sample_field(const SampleField *args, Index2 idx) {
    const int point = idx.j * POINTS_PER_ROW + idx.i;
    const Coordinate x =
        load_point_coordinate(args->points, point, args->stride, args->ratio_x, args->offset_x);
    const Coordinate y = load_point_coordinate(args->points, point + 2 * args->stride, args->stride,
                                               args->ratio_y, args->offset_y);
    const Footprint footprint = locate_footprint(args->field, x.index, y.index);
    for (int channel = 0; channel < args->field.channels; channel++)
        store(args->values, channel * args->stride + point,
              interpolate_corners(gather_corners(get_channel(args->field, channel), footprint), x,
                                  y));
}
