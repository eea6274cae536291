// Seeded stream functions and their discrete curl:
//     u = (psi[i, j + 1] - psi[i, j]) / dy,  v = -(psi[i + 1, j] - psi[i, j]) / dx.
// The differences are evaluated analytically for each mode, which avoids cancellation in f32.
#include "models/flow/flow.h"

#include <math.h>

#include "core/exact_math.h"
#include "grid/waves.h"

static_assert((int)MAX_STREAM_MODES == (int)RN_MAX_MODES,
              "the kernels take every mode of a definition");

RnStatus rn_tabulate_modes(RnFlow *flow, const Waves *waves, const RnModes *modes) {
    for (int mode = 0; mode < modes->wavenumbers.count; mode++) {
        const int *cycles = modes->wavenumbers.cycles[mode];
        const RnWavePhase phases[2] = {{.cycles = cycles[0]}, {.cycles = cycles[1]}};
        RN_TRY(rn_upload_wave(flow->model.device, waves, mode, flow->def.cells, 0, phases));
    }
    return RN_OK;
}

// For psi = A sin(theta), the difference quotient along an axis is the real part of exp(i theta)
// times -i A (exp(i step) - 1) / h.
static RnComplex compute_mode_slope(const RnFlow *flow, const RnModes *modes, int mode, int axis) {
    const int *cycles = modes->wavenumbers.cycles[mode];
    const double amplitude = modes->amplitude / sqrt(cycles[0] * cycles[0] + cycles[1] * cycles[1]);
    const RnComplex step = rn_sincos_turns((double)cycles[axis] / flow->def.cells[axis]);
    const double scale = amplitude / flow->grid.spacing[axis];
    return (RnComplex){scale * step.im, scale * (1 - step.re)};
}

Curl rn_compute_curl(const RnFlow *flow, bool is_forcing, double time, double scale) {
    const double *range = flow->def.forcing_drift;
    Curl curl = {.waves = is_forcing ? flow->forcing_waves : flow->initial_waves};
    const RnModes *modes = is_forcing ? &flow->def.forcing : &flow->def.initial_stream;
    for (int mode = 0; mode < curl.waves.count; mode++) {
        const double drift = range[0] + (range[1] - range[0]) *
                                            rn_random_uniform(flow->def.seed, RN_SEED_DRIFT, mode);
        const RnComplex phase = rn_sincos_turns(
            rn_random_uniform(flow->def.seed, is_forcing ? RN_SEED_FORCING : RN_SEED_INITIAL,
                              mode) +
            drift * time / RN_TAU);
        const RnComplex u = rn_complex_multiply(compute_mode_slope(flow, modes, mode, 1), phase);
        const RnComplex v = rn_complex_multiply(compute_mode_slope(flow, modes, mode, 0), phase);
        curl.u_re[mode] = (float)(scale * u.re);
        curl.u_im[mode] = (float)(scale * u.im);
        curl.v_re[mode] = (float)(-scale * v.re);
        curl.v_im[mode] = (float)(-scale * v.im);
    }
    return curl;
}

void rn_bound_mode_velocity(const RnFlow *flow, const RnModes *modes, double max_velocity[2]) {
    for (int axis = 0; axis < 2; axis++) {
        max_velocity[axis] = 0;
        for (int mode = 0; mode < modes->wavenumbers.count; mode++) {
            const RnComplex slope = compute_mode_slope(flow, modes, mode, 1 - axis);
            max_velocity[axis] += sqrt(slope.re * slope.re + slope.im * slope.im);
        }
    }
}
