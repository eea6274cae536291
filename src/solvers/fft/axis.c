// Every non-periodic axis reduces to the Neumann case (DCT-II), whose modes are
// cos(pi k (i + 1/2) / n).
// - With mixed boundaries, k is a half-integer. Element m is then multiplied by exp(-i pi m / n)
//   before the transform.
// - With a Dirichlet upper boundary the modes are odd about it, so the odd cells change sign.
// - With a Dirichlet lower boundary the modes are sines: (-1)^i times the cosines of n - k.
#include "solvers/fft/axis.h"

#include <assert.h>

#include "core/exact_math.h"
#include "solvers/fft/fft.h"

static bool has_mixed_boundaries(const RnPoissonAxis *axis) {
    return axis->boundaries[0] != axis->boundaries[1];
}

static double get_wavenumber(const RnPoissonAxis *axis, int position) {
    return rn_get_fft_wavenumber(&axis->modes.fft, position) + 0.5 * has_mixed_boundaries(axis);
}

void rn_reserve_poisson_axis(RnPoissonAxis *axis, int cells, const RnPoissonBoundary boundaries[2],
                             float weight, bool packs_nyquist, bool allows_generic_radix,
                             RnStorage *storage) {
    assert((boundaries[0] == RN_POISSON_PERIODIC) == (boundaries[1] == RN_POISSON_PERIODIC));
    *axis = (RnPoissonAxis){.boundaries = {boundaries[0], boundaries[1]}, .weight = weight};
    AxisModes *modes = &axis->modes;
    modes->is_bounded = boundaries[0] != RN_POISSON_PERIODIC;
    modes->has_dirichlet =
        boundaries[0] == RN_POISSON_DIRICHLET || boundaries[1] == RN_POISSON_DIRICHLET;
    modes->packs_nyquist = packs_nyquist && cells % 2 == 0 && !has_mixed_boundaries(axis);
    modes->pair_count = (cells - has_mixed_boundaries(axis)) / 2 + 1 - modes->packs_nyquist;
    rn_plan_fft(&modes->fft, cells, allows_generic_radix, storage);
    rn_reserve_array(storage, &modes->positions, (uint64_t)modes->pair_count);
    rn_reserve_array(storage, &modes->phases, 2 * (uint64_t)(modes->pair_count + cells));
}

// Mode pairs are listed in the output order of the transform.
static void fill_positions(const RnPoissonAxis *axis, int *positions) {
    const FftPlan *fft = &axis->modes.fft;
    const int n = fft->point_count;
    for (int position = 0; position < n; position++) {
        const int k = rn_get_fft_wavenumber(fft, position);
        int mirror = (n - has_mixed_boundaries(axis) - k) % n;
        if (axis->modes.packs_nyquist && k == mirror)
            mirror = n / 2 - k;
        if (k <= mirror)
            *positions++ = position | rn_get_fft_position(fft, mirror) << 16;
    }
}

static RnComplex compute_pair_phase(const RnPoissonAxis *axis, int position) {
    return rn_sincos_turns(-0.25 * axis->modes.is_bounded * get_wavenumber(axis, position) /
                           axis->modes.fft.point_count);
}

static RnComplex compute_cell_phase(const RnPoissonAxis *axis, int cell) {
    const int n = axis->modes.fft.point_count, odd = cell % 2;
    const int element = odd ? n - 1 - cell / 2 : cell / 2;
    return rn_sincos_turns(0.5 * (odd && axis->boundaries[1] == RN_POISSON_DIRICHLET) -
                           0.5 * has_mixed_boundaries(axis) * element / n);
}

RnStatus rn_upload_axis_tables(const RnPoissonAxis *axis, RnDevice *device, int *positions) {
    const AxisModes *modes = &axis->modes;
    RN_TRY(rn_upload_fft_table(&modes->fft, device));
    fill_positions(axis, positions);
    rn_write_words(device, modes->positions, 0, positions, modes->pair_count);

    const int entry_count = modes->pair_count + modes->fft.point_count;
    float (*phases)[2] = rn_allocate(device->context, (size_t)entry_count * sizeof *phases);
    if (!phases)
        return RN_NO_MEMORY;
    for (int k = 0; k < entry_count; k++) {
        const RnComplex phase = k < modes->pair_count
                                    ? compute_pair_phase(axis, positions[k] & 0xffff)
                                    : compute_cell_phase(axis, k - modes->pair_count);
        phases[k][0] = (float)phase.re;
        phases[k][1] = (float)phase.im;
    }
    rn_write_words(device, modes->phases, 0, phases, 2 * entry_count);
    rn_release(device->context, phases);
    return RN_OK;
}

// -4 sin^2(pi k / period) / h^2, where the period of a non-periodic axis is 2n.
float rn_get_axis_eigenvalue(const RnPoissonAxis *axis, int position) {
    const int n = axis->modes.fft.point_count, period = axis->modes.is_bounded ? 2 * n : n;
    const double k = get_wavenumber(axis, position);
    const double sine =
        rn_sincos_turns(0.5 * (axis->boundaries[0] == RN_POISSON_DIRICHLET ? n - k : k) / period)
            .im;
    const double weight = axis->weight;
    return (float)(-4 * sine * sine * weight * weight);
}
