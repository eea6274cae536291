// The body of a loop that counts down.
#pragma once

#include "device/launch.h"

enum { COUNTDOWN_REMAINING, COUNTDOWN_ITERATIONS, COUNTDOWN_CHECKSUM, COUNTDOWN_WORDS };

typedef struct CountDown {
    ArrayOut state;
    int parity;
} CountDown;

RN_KERNEL(count_down, CountDown);
