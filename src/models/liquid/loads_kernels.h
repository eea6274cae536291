#pragma once

#include "grid/reduction_kernels.h"
#include "models/liquid/state_kernels.h"

// One workgroup, which writes the words of one body's load.
typedef struct MeasureObstacleLoad {
    Grid3 grid;
    Solids solids;
    FieldIn pressure, velocity, density;
    Box3 box;
    float owner;
    Float3 center;          // in cells
    Float3 weight_gradient; // density * gravity * max_spacing
    float max_spacing;      // m
    float face_area;        // cell volume / max_spacing
    float viscosity;        // dynamic viscosity / max_spacing
    Partials partials;
} MeasureObstacleLoad;

RN_KERNEL(measure_obstacle_load, MeasureObstacleLoad);
