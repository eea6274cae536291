// The projection of the face means F, for apertures a: div (a grad potential) = div F, then F
// -= a grad potential.
#include "grid/reduction.kernel.h"
#include "models/flow/faces.kernel.h"
#include "models/flow/projection_kernels.h"
#include "models/flow/solids/walls.kernel.h"
#include "solvers/multigrid/matrix_kernels.h"

KERNEL_FUNCTION void assemble_pressure_face(const AssemblePressure *args, Face face) {
    const Ints index = get_face_axis_index(face.cell, face.axis);
    const int side = 2 * face.axis;
    Real weight = args->weights[face.axis] *
                  select_real(index == 0, splat(args->side_weights[side]),
                              select_real(index == get_axis_length(args->matrix, face.axis),
                                          splat(args->side_weights[side + 1]), splat(1.0f)));
    if (args->has_solids != 0)
        weight *= get_aperture(args->sdf, face);
    store_channel_at(args->matrix, MATRIX_X + face.axis, face.cell, weight);
}

LANE_KERNEL assemble_pressure(const AssemblePressure *args, Index2 idx) {
    assemble_pressure_face(args, get_low_face(idx, 0));
    assemble_pressure_face(args, get_low_face(idx, 1));
}

// The matrix times the previous potential, which is zero beyond a non-periodic side. Away from the
// sides and the solids the weights are uniform, which saves loading them.
KERNEL_FUNCTION Real multiply_previous_potential(const ComputeProjectionRhs *args, Index2 idx) {
    const Field x = args->previous_potential;
    const Real own = load_cell_at(x, idx);
    const Real uniform_x = splat(args->weight_x * args->weight_x),
               uniform_y = splat(args->weight_y * args->weight_y);
    CellFaces weights = {uniform_x, uniform_x, uniform_y, uniform_y};
    Real east = load_cell(x, idx.i + 1, idx.j);
    if (idx.i == 0 || idx.i + LANES >= x.nx || idx.j == 0 || idx.j == x.ny - 1 ||
        overlaps_box(args->solid_nodes, idx, LANES)) {
        weights = load_cell_faces(get_channel(args->matrix, MATRIX_X), idx.i, idx.j);
        if (!is_periodic_axis(x, 0))
            east = zero_unless(is_in_row(x, idx.i + 1), east);
    }
    return (weights.west * (own - load_cell(x, idx.i - 1, idx.j)) + weights.east * (own - east)) +
           (weights.south * (own - load_cell(x, idx.i, idx.j - 1)) +
            weights.north * (own - load_cell(x, idx.i, idx.j + 1)));
}

typedef struct ProjectionCell {
    Real rhs, guess, speed, abs_divergence;
} ProjectionCell;

KERNEL_FUNCTION ProjectionCell compute_projection_cell(const ComputeProjectionRhs *args,
                                                       Index2 idx) {
    const Mask is_counted = is_in_row(args->velocity, idx.i);
    const FaceValues max_speeds = get_max_speeds(load_cell_faces(args->velocity, idx.i, idx.j));
    const Real divergence =
        compute_divergence(args->velocity, idx.i, idx.j, args->weight_x, args->weight_y);
    Real rhs = -divergence, guess = splat(0.0f);
    if (args->has_guess != 0) {
        rhs -= args->guess_factor * multiply_previous_potential(args, idx);
        guess = args->guess_factor * load_cell_at(args->previous_potential, idx);
    }
    return (ProjectionCell){zero_unless(is_counted, rhs), guess,
                            zero_unless(is_counted, max_real(max_speeds.u, max_speeds.v)),
                            zero_unless(is_counted, abs_real(divergence))};
}

WORKGROUP_KERNEL compute_projection_rhs(const ComputeProjectionRhs *args, Workgroup group) {
    const int nx = args->velocity.nx, stride = WORKGROUP_SIZE * LANES;
    Real max_speed = splat(0.0f), max_divergence = splat(0.0f);
    for (int j = group.index * args->partials.rows_per_band;
         j < get_band_end(args->partials, group, args->velocity); j++) {
        for (int i = group.invocation_index * LANES; i < nx; i += LOADS_IN_FLIGHT * stride) {
            ProjectionCell cells[LOADS_IN_FLIGHT];
            cells[0] = compute_projection_cell(args, (Index2){i, j});
            for (int k = 1; k < LOADS_IN_FLIGHT; k++)
                cells[k] =
                    compute_projection_cell(args, (Index2){min_int(i + k * stride, nx - 1), j});
            for (int k = 0; k < LOADS_IN_FLIGHT; k++) {
                max_speed = max_real(max_speed, cells[k].speed);
                max_divergence = max_real(max_divergence, cells[k].abs_divergence);
                if (i + k * stride < nx) {
                    store_cell(args->rhs, i + k * stride, j, cells[k].rhs);
                    if (args->has_guess != 0)
                        store_cell(args->guess, i + k * stride, j, cells[k].guess);
                }
            }
        }
        if (args->has_guess != 0)
            fill_periodic_ghosts(args->guess, j);
    }
    store_max_partial(group, 0, max_speed);
    store_max_partial(group, 1, max_divergence);
    reduce_workgroup(args->partials, group);
}

KERNEL_FUNCTION Real load_region_volume(FluidRegion region, int i, int j) {
    const Real fluid_volume =
        zero_unless(is_in_row(region.sdf, i), get_volume_fraction(region.sdf, (Index2){i, j}));
    if (region.label < 0.0f)
        return fluid_volume;
    return zero_unless(load_cell(region.labels, i, j) == region.label, fluid_volume);
}

WORKGROUP_KERNEL measure_region(const MeasureRegion *args, Workgroup group) {
    for (int lane = group.invocation_index * LANES; lane < VIRTUAL_LANES;
         lane += WORKGROUP_SIZE * LANES) {
        Real rhs_sum = splat(0.0f), volume_sum = splat(0.0f);
        for (int j = group.index * args->partials.rows_per_band;
             j < get_band_end(args->partials, group, args->rhs); j++) {
            for (int i = lane; i < args->rhs.nx; i += VIRTUAL_LANES) {
                const Real fluid_volume = load_region_volume(args->region, i, j);
                rhs_sum = add_where(rhs_sum, fluid_volume > 0.0f, load_cell(args->rhs, i, j));
                volume_sum += fluid_volume;
            }
        }
        store_lane_partial(group, 0, lane, rhs_sum);
        store_lane_partial(group, 1, lane, volume_sum);
    }
    reduce_workgroup(args->partials, group);
}

LANE_KERNEL remove_region_mean(const RemoveRegionMean *args, Index2 idx) {
    const float rate = load_float(args->totals, 0) / (load_float(args->totals, 1) + 1e-30f);
    store_cell_at(args->rhs, idx,
                  load_cell_at(args->rhs, idx) -
                      rate * load_region_volume(args->region, idx.i, idx.j));
}

// Where a projection takes its potential from.
enum { POTENTIAL_DIRECT, POTENTIAL_SOLUTION, POTENTIAL_GUESS_AND_SOLUTION };

KERNEL_FUNCTION Real load_potential(const SubtractGradient *args, int source, Index2 idx) {
    if (source == POTENTIAL_DIRECT)
        return load_channel_at(args->pressure, 1, idx);
    if (source == POTENTIAL_SOLUTION)
        return load_cell_at(args->solution, idx);
    return load_cell_at(args->solution, idx) + load_cell_at(args->unprojected, idx);
}

// The ghost potential is the negated interior one (zero Dirichlet value). Only open sides keep the
// result.
KERNEL_FUNCTION Real compute_potential_difference(const SubtractGradient *args, int source,
                                                  Face face, Real own) {
    const Field cells = args->pressure;
    const Index2 idx = face.cell;
    const Real previous = load_potential(args, source, shift_face(face, -1, 0).cell);
    if (is_periodic_axis(cells, face.axis))
        return own - previous;
    if (face.axis == 0 && (idx.i == 0 || idx.i + LANES > cells.nx))
        return select_real(is_in_row(cells, idx.i), own, -previous) -
               select_real(iota(idx.i) == 0, -own, previous);
    if (face.axis == 1 && idx.j == 0)
        return own + own;
    if (face.axis == 1 && idx.j == cells.ny)
        return -(previous + previous);
    return own - previous;
}

KERNEL_FUNCTION Real correct_velocity(const SubtractGradient *args, int axis, Index2 idx,
                                      Real gradient) {
    if (args->in_place != 0)
        return load_channel_at(args->velocity, axis, idx) - gradient;
    const Field f = get_channel(args->unprojected, axis);
    Real change = -gradient;
    if (args->diffusion_x + args->diffusion_y > 0.0f)
        change += compute_laplacian(f, idx.i, idx.j, args->diffusion_x, args->diffusion_y);
    return load_cell_at(f, idx) + change;
}

// After an implicit viscous step the update takes the rotational form (Timmermans, Minev and Van De
// Vosse 1996). Without it, the steps needed to converge would grow with the viscosity.
KERNEL_FUNCTION Real update_pressure(const SubtractGradient *args, Index2 idx, Real potential) {
    Real increment = args->potential_scale * potential;
    if (args->rotational_scale > 0.0f)
        increment -= args->rotational_scale * compute_divergence(args->unprojected, idx.i, idx.j,
                                                                 args->weight_x, args->weight_y);
    return flush_tiny(load_cell_at(args->pressure, idx) + increment);
}

// Whether |x| >= 2^exponent, or x is NaN. WGSL gives an overflow an indeterminate value and may
// assume that no float is NaN, so divergence is detected on the bits, while values are finite.
KERNEL_FUNCTION Mask reaches_power_of_two(Real x, int exponent) {
    return (to_bits(x) & 0x7f800000) >= (127 + exponent) * 0x800000;
}

KERNEL_FUNCTION void project_cell(const SubtractGradient *args, int source, Index2 idx) {
    Real potential = load_potential(args, source, idx);
    FaceValues gradient = {args->weight_x * compute_potential_difference(
                                                args, source, get_low_face(idx, 0), potential),
                           args->weight_y * compute_potential_difference(
                                                args, source, get_low_face(idx, 1), potential)};
    const bool has_solids = source != POTENTIAL_DIRECT && args->has_solids != 0;
    const bool sets_pressure = args->potential_scale > 0.0f || has_solids;
    if (source != POTENTIAL_DIRECT)
        potential -= load_float(args->solver_state, PCG_MEAN);
    Real pressure = splat(0.0f);
    if (sets_pressure)
        pressure = update_pressure(args, idx, potential);
    if (has_solids && overlaps_box(args->solid_nodes, idx, LANES) &&
        any_lane(is_near_solids(args->sdf, idx))) {
        gradient.u *= get_aperture(args->sdf, get_low_face(idx, 0));
        gradient.v *= get_aperture(args->sdf, get_low_face(idx, 1));
        const Mask has_fluid = get_volume_fraction(args->sdf, idx) > 0.0f;
        pressure = zero_unless(has_fluid, pressure);
        potential = zero_unless(has_fluid, potential);
    }
    const Real u = correct_velocity(args, 0, idx, gradient.u);
    const Real v = correct_velocity(args, 1, idx, gradient.v);
    store_faces(args->velocity, idx, flush_tiny(u), flush_tiny(v));
    if (sets_pressure)
        store_cell_at(args->pressure, idx, pressure);
    if (source == POTENTIAL_GUESS_AND_SOLUTION && idx.j < args->pressure.ny)
        store_channel_at(args->pressure, 1, idx, flush_tiny(potential));

    // The squared speed must also stay finite.
    const Mask has_diverged = reaches_power_of_two(u, 63) | reaches_power_of_two(v, 63) |
                              reaches_power_of_two(pressure, 126);
    if (any_lane(has_diverged) && idx.j < args->velocity.ny &&
        any_lane(has_diverged & is_in_row(args->velocity, idx.i)))
        set_if_zero(args->error_flag, 0, args->step_tag);
}

LANE_KERNEL subtract_gradient(const SubtractGradient *args, Index2 idx) {
    if (args->is_direct != 0)
        project_cell(args, POTENTIAL_DIRECT, idx);
    else if (args->has_guess != 0)
        project_cell(args, POTENTIAL_GUESS_AND_SOLUTION, idx);
    else
        project_cell(args, POTENTIAL_SOLUTION, idx);
}
