#pragma once

#include "device/launch.h"

// The words of a device's halt flag. The first is the number of the loop that halted it, or 0. The
// iteration counts of recent loops follow, at their numbers modulo RECENT_LOOP_COUNT.
enum { HALTED_LOOP, RECENT_ITERATIONS = 4, RECENT_LOOP_COUNT = 32, HALT_FLAG_WORDS = 36 };

typedef struct CheckLoop {
    ArrayIn state;
    ArrayOut halt_flag;
    int running_word, iterations_word, loop_number;
} CheckLoop;

typedef struct CopyStagedRows {
    ArrayIn staging;
    ArrayOut target;
    int first, width, pitch;
} CopyStagedRows;

RN_KERNEL(check_loop, CheckLoop);
RN_KERNEL(copy_staged_rows, CopyStagedRows);
