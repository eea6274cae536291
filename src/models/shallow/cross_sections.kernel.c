#include "models/shallow/face_list.kernel.h"

// The fluxes of an inactive block are zero, but are not stored.
WORKGROUP_KERNEL measure_cross_sections(const MeasureCrossSections *args, Workgroup group) {
    for (int k = get_first_record(group); k < get_record_end(group, args->face_count);
         k += WORKGROUP_SIZE) {
        const int word = k * SECTION_FACE_WORDS, sign = load_int(args->faces, word + SECTION_SIGN);
        const Index2 cell = {load_int(args->faces, word + SECTION_COLUMN),
                             load_int(args->faces, word + SECTION_ROW)};
        float flux = 0.0f;
        if (load_int(args->flags, get_block_index(args->blocks, cell)) >= BLOCK_HALO)
            flux = to_float(sign) * load_value(args->intermediate,
                                               FLUX_X + load_int(args->faces, word + SECTION_AXIS),
                                               cell);
        record_transfer(args->meters, args->first_meter + k, flux);
    }
}
