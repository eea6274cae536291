// dT/dt + (u . grad) T = diffusivity L T, in finite-volume flux form.
#include "grid/reduction.kernel.h"
#include "models/flow/faces.kernel.h"
#include "models/flow/heat_kernels.h"
#include "models/flow/solids/conduction.kernel.h"

// The face value minus the cell value, from the differences to the cell `behind`, `across` the face
// and `beyond` it. Third-order upwind with the limiter of Koren (1993).
KERNEL_FUNCTION Real reconstruct_face_difference(Real outflow, Real behind, Real across,
                                                 Real beyond) {
    const Mask is_outflow = outflow > 0.0f;
    const Real upwind = select_real(is_outflow, -behind, beyond);
    const Real half_slope =
        minmod(minmod(upwind, across), 0.16666667f * (upwind + (across + across)));
    return select_real(is_outflow, half_slope, across - half_slope);
}

// Outflow in cells per step through `face`, which is on the cell's low (-1) or high (1) side.
// `solid_flux` is the solid's part of the face mean.
KERNEL_FUNCTION Real compute_outflow(const HeatEquation *heat, Face face, int side,
                                     Real solid_flux) {
    return (0.5f * to_float(side) * heat->coefficients.dt_over_spacing[face.axis]) *
           ((load_face(heat->old_velocity, face) + load_face(heat->new_velocity, face)) -
            (solid_flux + solid_flux));
}

KERNEL_FUNCTION Real compute_axis_change(const HeatEquation *heat, Face face) {
    const Real low_difference = load_difference(heat->temperature, face, 0, -1),
               high_difference = load_difference(heat->temperature, face, 0, 1);
    const Real low = compute_outflow(heat, face, -1, splat(0.0f)),
               high = compute_outflow(heat, shift_face(face, 1, 0), 1, splat(0.0f));
    return heat->coefficients.diffusion[face.axis] * (low_difference + high_difference) -
           (low * reconstruct_face_difference(low, high_difference, low_difference,
                                              load_difference(heat->temperature, face, -1, -2)) +
            high * reconstruct_face_difference(high, low_difference, high_difference,
                                               load_difference(heat->temperature, face, 1, 2)));
}

typedef struct HeatBalance {
    Real conducted, advected; // heat entering the cell
    Real stiffness;           // sum of the conduction coefficients
    Real inflow, outflow;     // unequal where a moving solid changes the cell's volume
} HeatBalance;

KERNEL_FUNCTION HeatBalance add_balances(HeatBalance a, HeatBalance b) {
    return (HeatBalance){a.conducted + b.conducted, a.advected + b.advected,
                         a.stiffness + b.stiffness, a.inflow + b.inflow, a.outflow + b.outflow};
}

// The exchange through the low (-1) or high (1) side of the face's cell. Differences across closed
// faces have zero weight.
KERNEL_FUNCTION HeatBalance compute_face_balance(const HeatEquation *heat, Face face, int side) {
    const Face crossed = get_cell_face(face.cell, face.axis, side);
    const Real coupling = heat->coefficients.diffusion[face.axis] *
                          compute_conductance(heat->walls.sdf, heat->temperature, crossed);
    const Real outflow =
        compute_outflow(heat, crossed, side, get_solid_flux(heat->walls, crossed)) *
        mask_to_real(get_aperture(heat->walls.sdf, crossed) > 0.0f);
    const Real across = load_difference(heat->temperature, face, 0, side);
    const Real behind = get_aperture(heat->walls.sdf, shift_face(crossed, -side, 0)) *
                        load_difference(heat->temperature, face, 0, -side);
    const Real beyond = get_aperture(heat->walls.sdf, shift_face(crossed, side, 0)) *
                        load_difference(heat->temperature, face, side, 2 * side);
    return (HeatBalance){coupling * across,
                         -outflow * reconstruct_face_difference(outflow, behind, across, beyond),
                         coupling, positive_part(-outflow), positive_part(outflow)};
}

KERNEL_FUNCTION HeatBalance compute_axis_balance(const HeatEquation *heat, Face face) {
    return add_balances(compute_face_balance(heat, face, -1), compute_face_balance(heat, face, 1));
}

// By value, so that the caller's arguments stay in registers.
KERNEL_PHASE HeatBalance compute_cut_cell_balance(HeatEquation heat, Index2 idx) {
    return add_balances(compute_axis_balance(&heat, get_low_face(idx, 0)),
                        compute_axis_balance(&heat, get_low_face(idx, 1)));
}

LANE_KERNEL advance_temperature(const AdvanceTemperature *args, Index2 idx) {
    const Field sdf = args->heat.walls.sdf;
    Real change = compute_axis_change(&args->heat, get_low_face(idx, 0)) +
                  compute_axis_change(&args->heat, get_low_face(idx, 1));
    if (has_lane_near_solids(args->heat.walls, idx)) {
        const HeatBalance balance = compute_cut_cell_balance(args->heat, idx);
        const Real fluid_volume = get_heat_capacity(sdf, idx);
        const Real inverse_volume = 1.0f / max_real(fluid_volume, splat(MIN_FRACTION));
        const Real throughput = max_real(balance.inflow, balance.outflow);
        const Real cut_change =
            (balance.conducted +
             balance.advected * compute_convection_limiter(throughput, fluid_volume)) *
            (inverse_volume * compute_mobility(balance.stiffness * inverse_volume,
                                               args->heat.coefficients.max_stiffness));
        change = select_real(is_near_solids(sdf, idx), zero_unless(fluid_volume > 0.0f, cut_change),
                             change);
    }
    store_cell_at(args->next, idx,
                  flush_tiny(args->start_weight * load_cell_at(args->start, idx) +
                             args->change_weight * change));
}

LANE_KERNEL impose_solid_temperatures(const ImposeSolidTemperatures *args, Index2 idx) {
    if (!any_lane(is_near_solids(args->sdf, idx)))
        return;
    const Mask is_isothermal =
        has_fixed_temperature(args->sdf, idx) & is_in_row(args->temperature, idx.i);
    const Ints body =
        select_ints(is_isothermal, get_body_index(get_cell_owner(args->sdf, idx)), splat_int(0));
    store_cell_at(args->temperature, idx,
                  select_real(is_isothermal,
                              gather_solid_word(args->bodies, body, SOLID_TEMPERATURE),
                              load_cell_at(args->temperature, idx)));
}

// ---- Diagnostics ----

WORKGROUP_KERNEL measure_temperature(const MeasureHeat *args, Workgroup group) {
    const Field temperature = args->heat.temperature;
    for (int lane = group.invocation_index * LANES; lane < VIRTUAL_LANES;
         lane += WORKGROUP_SIZE * LANES) {
        Real sum = splat(0.0f), volume_sum = splat(0.0f), max_value = splat(LOWEST_FLOAT),
             max_negated = splat(LOWEST_FLOAT);
        for (int j = group.index * args->partials.rows_per_band;
             j < get_band_end(args->partials, group, temperature); j++) {
            for (int i = lane; i < temperature.nx; i += VIRTUAL_LANES) {
                Real fluid_volume = splat(1.0f);
                if (args->heat.walls.is_present != 0)
                    fluid_volume = get_volume_fraction(args->heat.walls.sdf, (Index2){i, j});
                const Mask is_counted = is_in_row(temperature, i) & (fluid_volume > 0.0f);
                const Real value = load_cell(temperature, i, j);
                sum = add_where(sum, is_counted, fluid_volume * value);
                volume_sum = add_where(volume_sum, is_counted, fluid_volume);
                max_value = max_where(max_value, is_counted, value);
                max_negated = max_where(max_negated, is_counted, -value);
            }
        }
        store_lane_partial(group, SUM_TEMPERATURE, lane, sum);
        store_lane_partial(group, SUM_FLUID_VOLUME, lane, volume_sum);
        store_lane_partial(group, MAX_TEMPERATURE, lane, max_value);
        store_lane_partial(group, MAX_NEGATED_TEMPERATURE, lane, max_negated);
    }
    reduce_workgroup(args->partials, group);
}

WORKGROUP_KERNEL measure_boundary_heat(const MeasureHeat *args, Workgroup group) {
    const Field temperature = args->heat.temperature;
    for (int lane = group.invocation_index * LANES; lane < VIRTUAL_LANES;
         lane += WORKGROUP_SIZE * LANES) {
        Real sum = splat(0.0f);
        for (int position = lane; position < get_side_length(temperature, group.index);
             position += VIRTUAL_LANES) {
            const BoundaryFaces boundary =
                locate_boundary_faces(temperature, group.index, position);
            const Real low = gather_offset(temperature, boundary, -1, 0),
                       high = gather_offset(temperature, boundary, 0, 0);
            const Real conducted = boundary.sign *
                                   args->heat.coefficients.diffusion[boundary.axis] * (low - high) *
                                   get_boundary_aperture(args->heat.walls, boundary);
            const Real advected =
                0.5f * args->heat.coefficients.dt_over_spacing[boundary.axis] *
                get_fluid_inflow(args->heat.walls, args->heat.new_velocity, boundary) *
                (low + high);
            sum = add_where(sum, boundary.is_valid, conducted + advected);
        }
        store_lane_partial(group, 0, lane, sum);
    }
    reduce_workgroup(args->partials, group);
}

// The heat flux out of the cells that a body keeps at its temperature.
WORKGROUP_KERNEL measure_body_heat(const MeasureBodyHeat *args, Workgroup group) {
    const Field sdf = args->heat.walls.sdf;
    const BodyBox box = load_body_box(args->bodies, group.index, sdf.nx, sdf.ny);
    for (int lane = group.invocation_index * LANES; lane < VIRTUAL_LANES;
         lane += WORKGROUP_SIZE * LANES) {
        Real sum = splat(0.0f);
        for (int j = box.first_j; j < box.end_j; j++) {
            for (int i = box.first_i + lane; i < box.end_i; i += VIRTUAL_LANES) {
                const Index2 idx = {i, j};
                const Mask is_counted = has_fixed_temperature(sdf, idx) & (iota(i) < box.end_i) &
                                        (get_body_index(get_cell_owner(sdf, idx)) == group.index);
                if (any_lane(is_counted)) {
                    const HeatBalance balance = compute_cut_cell_balance(args->heat, idx);
                    sum = add_where(sum, is_counted, -(balance.conducted + balance.advected));
                }
            }
        }
        store_lane_partial(group, 0, lane, args->scale * sum);
    }
    reduce_workgroup(apply_workgroup_stride(args->partials, group, LOAD_WORD_COUNT), group);
}
