// The set-up of the viscous pour, which Runnel and its baseline share.
#pragma once

#include "benchmark.h"

// A nozzle above the center of a pool, in a cubic tank.
typedef struct ViscousPour {
    double size, depth;           // m, of the tank and the pool
    double height, radius, speed; // m and m/s, of the nozzle
    double viscosity;             // m2/s
    double step;                  // s
    int step_count;
} ViscousPour;

extern const ViscousPour VISCOUS_POUR_VALUES;
