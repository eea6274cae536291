#include "bodies/vector_table.h"

#include <math.h>

#include "core/table.h"

// A Magnus substep of this angle, in rad, has an error of about 1e-13 rad.
static constexpr double MAX_SUBSTEP_ANGLE = 0.01;
static constexpr double MAX_SUBSTEP_COUNT = 4096; // in one segment

// An interval in which every component is linear.
typedef struct Segment {
    double start, end;
    double middle[3], slope[3]; // the vector at the interval's midpoint, and its derivative
} Segment;

void rn_interpolate_vector_table(const RnTable tables[3], double time, double vector[3]) {
    for (int axis = 0; axis < 3; axis++)
        vector[axis] = rn_interpolate_table(&tables[axis], time);
}

// Replaces `segment` with the one that starts at its end. Returns false if that end is `to`.
static bool find_next_segment(const RnTable tables[3], double to, Segment *segment) {
    if (!(segment->end < to))
        return false;
    *segment = (Segment){.start = segment->end, .end = to};
    for (int axis = 0; axis < 3; axis++)
        segment->end = fmin(segment->end, rn_find_next_row_time(&tables[axis], segment->start));
    for (int axis = 0; axis < 3; axis++) {
        segment->slope[axis] = rn_get_next_table_slope(&tables[axis], segment->start);
        segment->middle[axis] =
            rn_interpolate_table(&tables[axis], 0.5 * (segment->start + segment->end));
    }
    return true;
}

// `offset` is a time relative to the segment's midpoint.
static double get_length_at(const Segment *segment, double offset) {
    double vector[3];
    for (int axis = 0; axis < 3; axis++)
        vector[axis] = segment->middle[axis] + offset * segment->slope[axis];
    return rn_get_length(vector);
}

// The same bits on every platform: halves the result until its series converges.
static double compute_asinh(double x) {
    double scale = 1;
    while (fabs(x) > 1e-3) {
        x /= sqrt(2 + 2 * sqrt(1 + x * x));
        scale *= 2;
    }
    return scale * x * (1 - x * x * (1.0 / 6 - 0.075 * x * x));
}

// The antiderivative of sqrt(x^2 + minimum^2).
static double integrate_hyperbola(double x, double minimum) {
    const double logarithmic_term =
        minimum > 1e-9 * fabs(x) ? minimum * minimum * compute_asinh(x / minimum) : 0;
    return 0.5 * (x * sqrt(x * x + minimum * minimum) + logarithmic_term);
}

// The closed form cancels where the vector barely changes, and there Simpson's rule is exact to
// rounding error.
static double integrate_segment_length(const Segment *segment) {
    const double half = 0.5 * (segment->end - segment->start), rate = rn_get_length(segment->slope),
                 length = rn_get_length(segment->middle);
    if (rate * half <= 1e-3 * length)
        return 2 * half *
               (length +
                (get_length_at(segment, -half) + get_length_at(segment, half) - 2 * length) / 6);
    double along = 0;
    for (int axis = 0; axis < 3; axis++)
        along += segment->middle[axis] * segment->slope[axis] / rate;
    const double minimum = get_length_at(segment, -along / rate);
    return (integrate_hyperbola(along + rate * half, minimum) -
            integrate_hyperbola(along - rate * half, minimum)) /
           rate;
}

double rn_integrate_vector_length(const RnTable tables[3], double from, double to) {
    double sum = 0;
    for (Segment segment = {.end = from}; find_next_segment(tables, to, &segment);)
        sum += integrate_segment_length(&segment);
    return sum;
}

// The fourth-order Magnus expansion: a substep of length h rotates by h w + h^3 / 12 (w' x w),
// where w is the angular velocity at its midpoint.
RnQuaternion rn_integrate_spin(const RnTable tables[3], double from, double to) {
    RnQuaternion total = {.w = 1};
    for (Segment segment = {.end = from}; find_next_segment(tables, to, &segment);) {
        const double duration = segment.end - segment.start;
        const double rate = rn_get_length(segment.middle) + sqrt(rn_get_length(segment.slope)) +
                            duration * rn_get_length(segment.slope);
        const int count = 1 + (int)fmin(duration * rate / MAX_SUBSTEP_ANGLE, MAX_SUBSTEP_COUNT);
        const double h = duration / count;
        for (int substep = 0; substep < count; substep++) {
            const double offset = (substep + 0.5) * h - 0.5 * duration;
            double rotation[3];
            for (int axis = 0; axis < 3; axis++)
                rotation[axis] =
                    h * (segment.middle[axis] + offset * segment.slope[axis]) +
                    h * h * h / 12 * rn_get_cross_component(segment.slope, segment.middle, axis);
            total = rn_compose_rotations(total, rn_make_quaternion(rotation));
        }
    }
    return total;
}

// The length is convex in a segment, so its maximum is at an end.
double rn_bound_vector_length(const RnTable tables[3], double from, double to) {
    double vector[3];
    rn_interpolate_vector_table(tables, from, vector);
    double bound = rn_get_length(vector);
    for (Segment segment = {.end = from}; find_next_segment(tables, to, &segment);) {
        const double half = isinf(segment.end) ? 0 : 0.5 * (segment.end - segment.start);
        bound = fmax(bound, fmax(get_length_at(&segment, -half), get_length_at(&segment, half)));
    }
    return bound;
}

double rn_bound_vector_slope(const RnTable tables[3], double from, double to) {
    double bound = 0;
    for (Segment segment = {.end = from}; find_next_segment(tables, to, &segment);)
        bound = fmax(bound, rn_get_length(segment.slope));
    return bound;
}
