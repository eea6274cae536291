// The viscous and conductive fluxes of the explicit kernels, as a symmetric matrix.
#include "models/flow/implicit_diffusion_kernels.h"
#include "models/flow/solids/conduction.kernel.h"
#include "solvers/multigrid/matrix_kernels.h"

KERNEL_FUNCTION Real load_mass(const AssembleDiffusion *args, Index2 idx) {
    if (args->has_solids == 0)
        return splat(1.0f);
    if (args->unknown != UNKNOWN_TEMPERATURE)
        return get_aperture(args->sdf, get_low_face(idx, args->unknown));
    return get_heat_capacity(args->sdf, idx);
}

// Coupling to the neighbour on the low (-1) or high (1) side along `axis`.
KERNEL_FUNCTION ViscousStencil compute_neighbour_coupling(const AssembleDiffusion *args, Index2 idx,
                                                          int axis, int side) {
    if (args->has_solids == 0)
        return (ViscousStencil){splat(1.0f), splat(1.0f)};
    if (args->unknown == UNKNOWN_TEMPERATURE) {
        const Face crossed = get_cell_face(idx, axis, side);
        const Real total = compute_conductance(args->sdf, args->start, crossed);
        const Real to_neighbour = select_real(
            has_fixed_temperature(args->sdf, shift_face(get_low_face(idx, axis), side, 0).cell),
            splat(0.0f), total);
        return (ViscousStencil){
            select_real(is_boundary_face(args->start, crossed), total, to_neighbour), total};
    }
    const Face face = {idx, args->unknown};
    if (axis == face.axis)
        return get_normal_stencil(args->sdf, face, side);
    return get_shear_stencil(args->sdf, face, side);
}

KERNEL_FUNCTION Real get_closure_weight(const AssembleDiffusion *args, Index2 idx, int axis) {
    const Ints position = get_face_axis_index(idx, axis);
    const int side = 2 * axis;
    return select_real(position == args->first[axis], splat(args->closure_weights[side]),
                       select_real(position == args->last[axis],
                                   splat(args->closure_weights[side + 1]), splat(1.0f)));
}

KERNEL_FUNCTION Mask is_unknown_along(const AssembleDiffusion *args, Index2 idx, int axis) {
    const Ints position = get_face_axis_index(idx, axis);
    return (position >= args->first[axis]) & (position <= args->last[axis]);
}

// Stores the coefficient of the low face. Returns the axis's contribution to the diagonal.
KERNEL_FUNCTION Real assemble_axis(const AssembleDiffusion *args, Index2 idx, int axis,
                                   Mask is_free) {
    const Ints position = get_face_axis_index(idx, axis);
    const int side = 2 * axis;
    const Mask is_first = position == args->first[axis], is_last = position == args->last[axis];
    const ViscousStencil low = compute_neighbour_coupling(args, idx, axis, -1),
                         high = compute_neighbour_coupling(args, idx, axis, 1);
    const Real weight =
        (args->scale * args->diffusion[axis]) * get_closure_weight(args, idx, 1 - axis);
    store_channel_at(
        args->matrix, MATRIX_X + axis, idx,
        zero_unless(is_free & (position > args->first[axis]), weight * low.off_diagonal));
    return weight * (((low.diagonal - low.off_diagonal) + (high.diagonal - high.off_diagonal)) +
                     (zero_unless(is_first, args->dirichlet_weights[side] * low.off_diagonal) +
                      zero_unless(is_last, args->dirichlet_weights[side + 1] * high.off_diagonal)));
}

KERNEL_FUNCTION Real compute_stage_rhs(Field start, Field middle, Field change, Index2 idx) {
    return load_cell_at(change, idx) -
           2.0f * (load_cell_at(middle, idx) - load_cell_at(start, idx));
}

LANE_KERNEL compute_diffusion_rhs(const ComputeDiffusionRhs *args, Index2 idx) {
    store_cell_at(args->rhs, idx, compute_stage_rhs(args->start, args->middle, args->change, idx));
}

LANE_KERNEL assemble_diffusion(const AssembleDiffusion *args, Index2 idx) {
    const Real mass = load_mass(args, idx),
               row_scale = args->scale *
                           (get_closure_weight(args, idx, 0) * get_closure_weight(args, idx, 1));
    const Mask is_free =
        (mass > 0.0f) & is_unknown_along(args, idx, 0) & is_unknown_along(args, idx, 1);
    const Real dirichlet_term =
        assemble_axis(args, idx, 0, is_free) + assemble_axis(args, idx, 1, is_free);
    store_channel_at(args->matrix, MATRIX_DIAGONAL, idx,
                     zero_unless(is_free, row_scale * mass + positive_part(dirichlet_term)));
    Real rhs = compute_stage_rhs(args->start, args->middle, args->change, idx);
    if (args->unknown == UNKNOWN_TEMPERATURE)
        rhs *= mass;
    store_cell_at(args->rhs, idx, zero_unless(is_free, row_scale * rhs));
}

LANE_KERNEL apply_diffusion(const ApplyDiffusion *args, Index2 idx) {
    Real change = load_cell_at(args->solution, idx);
    if (args->has_solids != 0 && args->unknown != UNKNOWN_TEMPERATURE)
        change *= get_aperture(args->sdf, get_low_face(idx, args->unknown));
    const Real middle = load_cell_at(args->middle, idx);
    store_cell_at(args->result, idx,
                  flush_tiny(middle + ((middle - load_cell_at(args->start, idx)) + change)));
}
