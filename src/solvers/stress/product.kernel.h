// The product with the stress matrix, without its diagonal term.
#pragma once

#include "solvers/stress/faces.kernel.h"

typedef struct StressOperand {
    Grid3 grid;
    Field matrix, vectors;
    int channel; // the first of `vectors`
} StressOperand;

KERNEL_FUNCTION Real load_operand(StressOperand x, int axis, Index3 p, Index3 step) {
    return load_nearby(x.grid, x.vectors, x.channel + axis, p, step);
}

KERNEL_FUNCTION Real load_weight(StressOperand x, int channel, Index3 p, Index3 step) {
    return load_nearby(x.grid, x.matrix, channel, p, step);
}

// The derivative of component `axis` along `along`, between the faces at `step` and before it.
KERNEL_FUNCTION Real differentiate_operand(StressOperand x, int axis, int along, Index3 p,
                                           Index3 step) {
    return x.grid.inverse_spacing[along] *
           (load_operand(x, axis, p, step) -
            load_operand(x, axis, p, offset_index(step, along, -1)));
}

KERNEL_FUNCTION Real compute_normal_stress(StressOperand x, int axis, Index3 p, Index3 cell) {
    Vector3 rates;
    UNROLLED
    for (int along = 0; along < 3; along++)
        rates.xyz[along] = differentiate_operand(x, along, along, p, offset_index(cell, along, 1));
    return load_weight(x, STRESS_NORMAL + axis, p, cell) * rates.xyz[axis] +
           load_weight(x, STRESS_BULK, p, cell) * ((rates.xyz[0] + rates.xyz[2]) + rates.xyz[1]);
}

// On the edge along `axis`.
KERNEL_FUNCTION Real compute_shear_stress(StressOperand x, int axis, Index3 p, Index3 edge) {
    const int first = (axis + 1) % 3, second = (axis + 2) % 3;
    return load_weight(x, STRESS_SHEAR + axis, p, edge) *
           (differentiate_operand(x, first, second, p, edge) +
            differentiate_operand(x, second, first, p, edge));
}

// Each stress is computed from differences, so a translation causes no rounding error. Otherwise
// that error would exceed the inertia of a very viscous liquid.
KERNEL_FUNCTION Real apply_stresses(StressOperand x, int axis, Index3 p) {
    const Index3 own = {0, 0, 0};
    Real previous = compute_normal_stress(x, axis, p, get_axis_step(axis, -1));
    if (axis == 0)
        previous = zero_unless(iota(p.i) > 0, previous);
    Real force = x.grid.inverse_spacing[axis] * (previous - compute_normal_stress(x, axis, p, own));
    UNROLLED
    for (int turn = 1; turn < 3; turn++) {
        const int along = (axis + turn) % 3, edge_axis = 3 - axis - along;
        force += x.grid.inverse_spacing[along] *
                 (compute_shear_stress(x, edge_axis, p, own) -
                  compute_shear_stress(x, edge_axis, p, get_axis_step(along, 1)));
    }
    return force;
}
