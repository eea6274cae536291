// Access to the classification of the faces near a bank that is oblique to the grid.
#pragma once

#include "models/shallow/banks_kernels.h"
#include "models/shallow/water.kernel.h"

// A staircase conveys as much as a straight bank through its convex corners, which is on average
// half a cell too far inside. Each open face at such a corner makes up that half.
static const float WIDE_APERTURE = 1.5f;

// A crest at 45 degrees has 1.41 faces for each face width of its length.
static const float NARROW_APERTURE = 0.75f;

KERNEL_FUNCTION Real pack_bank_word(Ints planes) {
    return zero_unless(planes != 0, from_bits(planes | 0x3f000000));
}

KERNEL_FUNCTION Real load_bank_word(Field banks, int channel, Index2 cell) {
    return load_channel(banks, channel, cell.i, cell.j >> 3);
}

KERNEL_FUNCTION Mask test_bank_bit(Real word, int plane, Index2 cell) {
    return (to_bits(word) & (1 << (BLOCK_HEIGHT * plane + (cell.j & 7)))) != 0;
}

// Whether any face in this column of the cell's block is wider or narrower than a cell.
KERNEL_FUNCTION Mask has_bank_apertures(Field banks, Index2 cell) {
    return ((to_bits(load_bank_word(banks, 0, cell)) | to_bits(load_bank_word(banks, 1, cell))) &
            0xffff00) != 0;
}

// Multiplies a discharge by the face's effective width, in cells.
KERNEL_FUNCTION Real apply_bank_aperture(Field banks, Face face, Real discharge) {
    const Real word = load_bank_word(banks, face.axis, face.cell);
    return discharge * select_real(test_bank_bit(word, PLANE_WIDE, face.cell), splat(WIDE_APERTURE),
                                   select_real(test_bank_bit(word, PLANE_NARROW, face.cell),
                                               splat(NARROW_APERTURE), splat(1.0f)));
}
