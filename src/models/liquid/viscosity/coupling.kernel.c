// Passes the viscous solution to the projection and to the extrapolation.
#include "models/liquid/solids.kernel.h"
#include "models/liquid/unknowns.kernel.h"
#include "models/liquid/viscosity/viscosity_kernels.h"
#include "solvers/stress/faces.kernel.h"

LANE_KERNEL apply_viscous_velocity(const ApplyViscosity *args, Index2 idx) {
    const Index3 p = get_stored_index(args->matrix, idx);
    const int entry = get_vector_offset(args->grid, args->matrix, p);
    if (!has_active_faces(args->matrix, entry))
        return;
    const int face = get_vector_offset(args->grid, args->velocity, p);
    const Vector3 inertia = load_faces(args->matrix, STRESS_INERTIA, entry),
                  solved = load_faces(args->vectors, args->result,
                                      get_vector_offset(args->grid, args->vectors, p));
    Vector3 velocity = load_faces(args->velocity, 0, face);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        velocity.xyz[axis] =
            select_real(inertia.xyz[axis] > 0.0f, flush_tiny(solved.xyz[axis]), velocity.xyz[axis]);
    store_faces(args->velocity, 0, face, velocity);
}

// Only CUT_FACE_DRAG resists the compression of a cell whose faces all have their centers in
// solids.
KERNEL_FUNCTION Real compute_cut_cell_weight(const AddViscousPressure *args, Index3 p,
                                             Real weight) {
    Real open_area = splat(0.0f);
    for (int side = 0; side < 6; side++)
        open_area += get_laplacian_weight(args->grid, side / 2) *
                     get_aperture(args->grid, args->solids, get_face_index(p, side), side / 2);
    return select_real(weight > 0.0f, max_real(weight, splat(0.5f)),
                       (0.5f * CUT_FACE_DRAG) / max_real(open_area, splat(0.05f)));
}

// The rotational form of the pressure correction, which makes each step one Uzawa iteration on the
// Stokes equations. The gain is the viscosity that resists a cell's compression.
LANE_KERNEL add_viscous_pressure(const AddViscousPressure *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_stored_index(args->pressure, idx);
    const int entry = get_vector_offset(grid, args->stress_matrix, p);
    const Vector3 normal = load_faces(args->stress_matrix, STRESS_NORMAL, entry);
    Real weight = (normal.xyz[0] + normal.xyz[2] + normal.xyz[1]) / 6.0f;
    if (args->solids.is_present != 0) {
        const Real distance = load_sparse(grid, args->solids.sdf, SDF_DISTANCE, p);
        const Mask is_cut = abs_real(distance) < 1.8f;
        if (any_lane(is_cut))
            weight = select_real(is_cut, compute_cut_cell_weight(args, p, weight), weight);
    }
    const Mask is_cell = is_cell_in_grid(grid, p) & (weight > 0.0f);
    if (!any_lane(is_cell))
        return;
    const Real rhs = load_unknown(args->rhs, 0, get_unknown_words(grid, args->rhs, p), is_cell);
    add_to_sparse(grid, args->pressure, 0, p,
                  (args->gain * rhs) *
                      (weight + load_at_offset(args->stress_matrix, STRESS_BULK, entry)));
}

KERNEL_FUNCTION Real load_solved(const ApplyViscosity *args, int axis, Index3 p, Index3 step) {
    return load_nearby(args->grid, args->vectors, args->result + axis, p, step);
}

// Adds the mean of the projection's changes at the adjacent faces to the solved velocity.
KERNEL_FUNCTION Real extend_component(const ApplyViscosity *args, int axis, Index3 p) {
    const Real own = load_solved(args, axis, p, (Index3){0, 0, 0});
    Real sum = splat(0.0f), count = splat(0.0f);
    for (int side = 0; side < 6; side++) {
        const Index3 step = get_neighbor_index((Index3){0, 0, 0}, side);
        const Mask is_source =
            is_in_grid(args->grid, add_indices(p, step), axis) &
            (load_nearby(args->grid, args->conductances, axis, p, step) > 0.0f) &
            (load_nearby(args->grid, args->matrix, STRESS_INERTIA + axis, p, step) > 0.0f);
        sum += zero_unless(is_source, load_nearby(args->grid, args->velocity, axis, p, step) -
                                          load_solved(args, axis, p, step));
        count += mask_to_real(is_source);
    }
    return own + sum / max_real(count, splat(1.0f));
}

// The faces of the viscous system that the projection has left out.
KERNEL_FUNCTION Mask is_extended(const ApplyViscosity *args, int axis, int entry, int face) {
    return (load_at_offset(args->matrix, STRESS_DIAGONAL + axis, entry) > 0.0f) &
           (load_at_offset(args->conductances, axis, face) == 0.0f);
}

LANE_KERNEL extend_viscous_velocity(const ApplyViscosity *args, Index2 idx) {
    const Index3 p = get_stored_index(args->matrix, idx);
    const int entry = get_vector_offset(args->grid, args->matrix, p);
    if (!has_active_faces(args->matrix, entry))
        return;
    const int face = get_vector_offset(args->grid, args->velocity, p),
              offset = get_vector_offset(args->grid, args->vectors, p);
    for (int axis = 0; axis < 3; axis++)
        if (any_lane(is_extended(args, axis, entry, face)))
            store_at_offset(
                args->vectors, VISCOUS_EXTENDED_VELOCITY + axis, offset,
                select_real(load_at_offset(args->matrix, STRESS_INERTIA + axis, entry) > 0.0f,
                            extend_component(args, axis, p),
                            load_at_offset(args->vectors, args->result + axis, offset)));
}

LANE_KERNEL restore_viscous_velocity(const ApplyViscosity *args, Index2 idx) {
    const Index3 p = get_stored_index(args->matrix, idx);
    const int entry = get_vector_offset(args->grid, args->matrix, p);
    if (!has_active_faces(args->matrix, entry))
        return;
    const int face = get_vector_offset(args->grid, args->velocity, p),
              offset = get_vector_offset(args->grid, args->vectors, p);
    for (int axis = 0; axis < 3; axis++) {
        const Real velocity = load_at_offset(args->velocity, axis, face),
                   extended =
                       load_at_offset(args->vectors, VISCOUS_EXTENDED_VELOCITY + axis, offset);
        store_at_offset(
            args->velocity, axis, face,
            select_real(is_extended(args, axis, entry, face) & is_known(velocity),
                        flush_tiny(lerp(extended, velocity, splat(1.0f - args->retention))),
                        velocity));
    }
}
