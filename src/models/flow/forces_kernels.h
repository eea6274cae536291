#pragma once

#include "grid/brush_kernels.h"
#include "grid/waves_kernels.h"

enum { MAX_STREAM_MODES = 16, MAX_LOCAL_FORCES = 9 };

// The discrete curl of a stream function: u is the real part of the sum of (u_re + i u_im) wave.
typedef struct Curl {
    Waves waves;
    float u_re[MAX_STREAM_MODES], u_im[MAX_STREAM_MODES], v_re[MAX_STREAM_MODES],
        v_im[MAX_STREAM_MODES];
} Curl;

typedef struct AddCurl {
    FieldOut velocity;
    Curl curl;
} AddCurl;

// The gradient of the previous pressure, and a uniform acceleration.
typedef struct PressureForce {
    FieldIn pressure;
    float gradient_scales[2]; // dt / (density h)
    float uniform[2];
} PressureForce;

// All coefficients include the time step.
typedef struct Forces {
    PressureForce pressure_force;
    Curl forcing;
    SpecConstant local_force_capacity;
    int local_force_count;
    Brush local_forces[MAX_LOCAL_FORCES]; // the pointer and the winds
} Forces;

typedef struct AccumulateForces {
    Forces forces;
    FieldIn temperature;
    FieldOut increment;
    SpecConstant has_buoyancy;
    float buoyancy_x, buoyancy_y; // velocity increment per unit of stored temperature
} AccumulateForces;

// Adds the pressure changes of the open sides to the stored pressure, with inverse distance
// weights.
typedef struct OffsetBoundaryPressure {
    FieldOut pressure;
    float changes[4], weights[4];
} OffsetBoundaryPressure;

RN_KERNEL(add_curl, AddCurl);
RN_KERNEL(accumulate_forces, AccumulateForces);
RN_KERNEL(offset_boundary_pressure, OffsetBoundaryPressure);
