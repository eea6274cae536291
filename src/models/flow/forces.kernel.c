// Body forces, buoyancy and the pressure gradient.
#include "models/flow/forces.kernel.h"

LANE_KERNEL add_curl(const AddCurl *args, Index2 idx) {
    const FaceValues curl = evaluate_curl(&args->curl, idx),
                     velocity = load_faces(args->velocity, idx);
    store_faces(args->velocity, idx, velocity.u + curl.u, velocity.v + curl.v);
}

LANE_KERNEL accumulate_forces(const AccumulateForces *args, Index2 idx) {
    FaceValues increment = compute_force_increment(&args->forces, idx);
    if (args->has_buoyancy != 0) {
        const Real own = load_cell_at(args->temperature, idx);
        increment.u +=
            (0.5f * args->buoyancy_x) * (own + load_cell(args->temperature, idx.i - 1, idx.j));
        increment.v +=
            (0.5f * args->buoyancy_y) * (own + load_cell(args->temperature, idx.i, idx.j - 1));
    }
    store_faces(args->increment, idx, increment.u, increment.v);
}

LANE_KERNEL offset_boundary_pressure(const OffsetBoundaryPressure *args, Index2 idx) {
    const Real x = min_real(to_real(iota(idx.i)), splat(to_float(args->pressure.nx - 1))) + 0.5f;
    const Real y = splat(to_float(idx.j) + 0.5f);
    const Real west = args->weights[0] / x,
               east = args->weights[1] / (to_float(args->pressure.nx) - x);
    const Real south = args->weights[2] / y,
               north = args->weights[3] / (to_float(args->pressure.ny) - y);
    const Real change = ((west * args->changes[0] + east * args->changes[1]) +
                         (south * args->changes[2] + north * args->changes[3])) /
                        ((west + east) + (south + north));
    store_cell_at(args->pressure, idx, load_cell_at(args->pressure, idx) + change);
}
