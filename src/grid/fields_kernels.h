#pragma once

#include "device/launch.h"

typedef struct RescaleField {
    FieldOut field;
    float factor, offset;
} RescaleField;

typedef struct CopyField {
    FieldIn source;
    FieldOut target;
} CopyField;

// Rows of whole vectors in an untyped array. No size is a specialization constant, so a GPU
// compiles these kernels once.
typedef struct RowLayout {
    int first, pitch;
} RowLayout;

typedef struct FillWords {
    ArrayOut array;
    RowLayout layout;
    int bits;
} FillWords;

typedef struct CopyWords {
    ArrayIn source;
    ArrayOut target;
    RowLayout source_layout, target_layout;
} CopyWords;

// Point lists are stored in rows of this length, a multiple of the lane count and of the workgroup
// width.
enum { POINTS_PER_ROW = 64 };

typedef struct SampleField {
    FieldIn field;
    ArrayIn points;  // for each axis, `stride` cell indices and then `stride` fractions
    ArrayOut values; // `stride` values for each channel
    int stride;
    float ratio_x, ratio_y;   // field cells per model cell
    float offset_x, offset_y; // sample location within the cell
} SampleField;

RN_KERNEL(rescale_field, RescaleField);
RN_KERNEL(copy_field, CopyField);
RN_KERNEL(fill_words, FillWords);
RN_KERNEL(copy_words, CopyWords);
RN_KERNEL(sample_field, SampleField);
