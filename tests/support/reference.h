// The flow's operators in f64, written from the equations and sharing no code with the kernels.
#pragma once

#include "support/fixture.h"

// NOLINTBEGIN(bugprone-macro-parentheses): i and j are declared here
#define FOR_EACH_CELL(plane, i, j)                                                                 \
    for (int j = 0; (j) < (plane).ny; (j)++)                                                       \
        for (int i = 0; (i) < (plane).nx; (i)++)
// NOLINTEND(bugprone-macro-parentheses)

double *get_periodic_cell(Plane plane, int i, int j); // wraps
double compute_mean(Plane plane);
double compute_rms(Plane plane);

// x and y count cells from value (0, 0).
double interpolate_plane(Plane plane, double x, double y);

Velocity allocate_velocity(const RnFlowDef *def);
Plane compute_reference_divergence(Velocity w);
Velocity project_velocity(Velocity w); // by direct DFT

// w += gain * curl of the sum of (amplitude / |k|) sin(2 pi k.x + phase)
void add_stream_function_curl(Velocity w, const RnModes *modes, const double *phases, double gain);

Velocity advect_semi_lagrangian(Velocity w, double dt);
Plane diffuse_plane(Plane f, double hx, double hy, double viscosity_dt);
Plane advect_bounded_maccormack(Plane dye, Velocity w, double dt);
