// Vectors whose three components are piecewise-linear functions of time.
#pragma once

#include "geometry/rotation.h"
#include "runnel/values.h"

void rn_interpolate_vector_table(const RnTable tables[3], double time, double vector[3]);

// The integral of the vector's length over the times [from, to].
double rn_integrate_vector_length(const RnTable tables[3], double from, double to);

// The rotation of a body whose angular velocity follows the tables over the times [from, to].
RnQuaternion rn_integrate_spin(const RnTable tables[3], double from, double to);

// Upper bounds, over the times [from, to], on the length of the vector and of its derivative.
double rn_bound_vector_length(const RnTable tables[3], double from, double to);
double rn_bound_vector_slope(const RnTable tables[3], double from, double to);
