#pragma once

#include "device/launch.h"

// The seven-point Laplacian of a cube. Layer k is the rows from k * side, and the source has one
// more layer at each end.
typedef struct ApplyLaplacian {
    FieldIn source;
    FieldOut target;
    int side;
} ApplyLaplacian;

RN_KERNEL(apply_laplacian, ApplyLaplacian);
