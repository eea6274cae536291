#pragma once

#include "grid/brush.kernel.h"
#include "grid/waves.kernel.h"
#include "models/flow/faces.kernel.h"
#include "models/flow/forces_kernels.h"

KERNEL_FUNCTION FaceValues evaluate_curl(const Curl *curl, Index2 idx) {
    FaceValues sum = {splat(0.0f), splat(0.0f)};
    if (curl->waves.count == 0)
        return sum;
    UNROLLED
    for (int mode = 0; mode < MAX_STREAM_MODES; mode++) {
        if (mode < curl->waves.count) {
            const Pair wave = load_wave(curl->waves, mode, idx);
            sum.u += wave.re * curl->u_re[mode] - wave.im * curl->u_im[mode];
            sum.v += wave.re * curl->v_re[mode] - wave.im * curl->v_im[mode];
        }
    }
    return sum;
}

// The previous pressure is applied here, so the projection solves only for its increment. Rounding
// the full pressure to f32 would leave a divergence that grows with the square of the resolution.
KERNEL_FUNCTION Real compute_pressure_increment(PressureForce terms, Face face) {
    return terms.uniform[face.axis] -
           terms.gradient_scales[face.axis] * load_difference(terms.pressure, face, -1, 0);
}

KERNEL_FUNCTION FaceValues compute_force_increment(const Forces *forces, Index2 idx) {
    FaceValues sum = evaluate_curl(&forces->forcing, idx);
    sum.u += compute_pressure_increment(forces->pressure_force, get_low_face(idx, 0));
    sum.v += compute_pressure_increment(forces->pressure_force, get_low_face(idx, 1));
    if (forces->local_force_count == 0)
        return sum;
    for (int k = 0; k < MAX_LOCAL_FORCES; k++) { // unrolled, so that a GPU does not copy the array
        if (k < forces->local_force_capacity && k < forces->local_force_count) {
            sum.u += forces->local_forces[k].amount[0] *
                     compute_brush_weight(forces->local_forces[k], idx, 0.0f, 0.5f);
            sum.v += forces->local_forces[k].amount[1] *
                     compute_brush_weight(forces->local_forces[k], idx, 0.5f, 0.0f);
        }
    }
    return sum;
}
