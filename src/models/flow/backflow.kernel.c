#include "grid/reduction.kernel.h"
#include "models/flow/backflow_kernels.h"
#include "models/flow/solids/walls.kernel.h"

typedef struct BoundaryFlux {
    Real flux, speed;   // inward: volume flux, and speed in the open part of the face
    Real speed_squared; // including the tangential component
} BoundaryFlux;

KERNEL_FUNCTION BoundaryFlux load_boundary_flux(Walls walls, Field velocity,
                                                BoundaryFaces boundary) {
    const Field tangential = get_channel(velocity, 1 - boundary.axis);
    const int interior = to_int(0.5f * boundary.sign - 0.5f); // the offset of the adjacent cell
    const Real tangential_speed = 0.5f * (gather_offset(tangential, boundary, interior, 0) +
                                          gather_offset(tangential, boundary, interior, 1));
    const Real flux = get_fluid_inflow(walls, velocity, boundary);
    const Real speed = flux / max_real(get_boundary_aperture(walls, boundary), splat(MIN_FRACTION));
    return (BoundaryFlux){flux, speed, speed * speed + tangential_speed * tangential_speed};
}

KERNEL_FUNCTION void sum_side_fluxes(Walls walls, Field velocity, Partials totals, Workgroup group,
                                     int side) {
    for (int lane = group.invocation_index * LANES; lane < VIRTUAL_LANES;
         lane += WORKGROUP_SIZE * LANES) {
        Real flux = splat(0.0f), entering = splat(0.0f), leaving = splat(0.0f);
        for (int position = lane; position < get_side_length(velocity, side);
             position += VIRTUAL_LANES) {
            const BoundaryFaces boundary = locate_boundary_faces(velocity, side, position);
            const BoundaryFlux inflow = load_boundary_flux(walls, velocity, boundary);
            const Real speed = inflow.speed, energy = inflow.flux * inflow.speed_squared;
            flux = add_where(flux, boundary.is_valid, inflow.flux);
            entering = add_where(entering, boundary.is_valid & (speed > 0.0f), energy);
            leaving = add_where(leaving, boundary.is_valid & (speed < 0.0f), -energy);
        }
        store_lane_partial(group, SIDE_VOLUME_FLUX, lane, flux);
        store_lane_partial(group, SIDE_ENERGY_IN, lane, entering);
        store_lane_partial(group, SIDE_ENERGY_OUT, lane, leaving);
    }
    Partials side_totals = totals;
    side_totals.first += side * SIDE_SUM_COUNT - group.index;
    reduce_workgroup(side_totals, group);
}

WORKGROUP_KERNEL measure_boundary_fluxes(const MeasureBoundaryFluxes *args, Workgroup group) {
    sum_side_fluxes(args->walls, args->velocity, args->partials, group, group.index);
}

KERNEL_FUNCTION float load_side_total(const StabilizeBackflow *args, int quantity, int side) {
    return load_float(args->totals.values, args->totals.first + side * SIDE_SUM_COUNT + quantity);
}

// The fraction of the kinetic energy entering through `open` sides that exceeds the total leaving.
KERNEL_FUNCTION Real compute_excess_energy_fraction(const StabilizeBackflow *args) {
    float entering = 0.0f, leaving = 0.0f;
    UNROLLED
    for (int side = 0; side < 4; side++) {
        if (args->dt_over_spacing[side] != 0.0f) {
            entering +=
                args->ambient_face_length[side] * load_side_total(args, SIDE_ENERGY_IN, side);
            leaving +=
                args->outlet_face_length[side] * load_side_total(args, SIDE_ENERGY_OUT, side);
        }
    }
    if (entering > leaving)
        return splat(1.0f - leaving / entering);
    return splat(0.0f);
}

// Backflow at a fixed pressure is an unbounded energy source, for example when a vortex exits.
// Inflow faster than twice the side's mean therefore loses its dynamic pressure (after Braack and
// Mucha 2014), and `open` sides admit no more energy than leaves. A through-flow, even a parabolic
// one, is unaffected.
KERNEL_FUNCTION void stabilize_faces(const StabilizeBackflow *args, int side, int position) {
    const BoundaryFaces boundary = locate_boundary_faces(args->velocity, side, position);
    const BoundaryFlux inflow = load_boundary_flux(args->walls, args->velocity, boundary);
    const Real speed = inflow.speed;
    const Mask is_backflow = boundary.is_valid & (speed > 0.0f);
    if (!any_lane(is_backflow))
        return;
    const Real threshold = positive_part(
        splat(2.0f * args->inverse_length[side] * load_side_total(args, SIDE_VOLUME_FLUX, side)));
    Real loss = min_real(args->dt_over_spacing[side] * (speed + threshold), splat(1.0f)) *
                positive_part(speed - threshold);
    if (args->ambient_face_length[side] > 0.0f)
        loss =
            max_real(loss, min_real(args->dt_over_spacing[side] *
                                        compute_excess_energy_fraction(args) * inflow.speed_squared,
                                    speed));
    const Ints words = args->target_origins[side] + boundary.j * args->target_pitch + boundary.i;
    scatter_ints(args->target, words,
                 to_bits(gather(args->target, words) + args->gains[side] * loss), is_backflow);
}

WORKGROUP_KERNEL stabilize_backflow(const StabilizeBackflow *args, Workgroup group) {
    for (int side = 0; side < 4; side++) {
        if (args->dt_over_spacing[side] != 0.0f) {
            sum_side_fluxes(args->walls, args->velocity, args->totals, group, side);
            workgroup_barrier();
        }
    }
    storage_barrier();
    for (int side = 0; side < 4; side++)
        for (int position = group.invocation_index * LANES;
             args->dt_over_spacing[side] != 0.0f &&
             position < get_side_length(args->velocity, side);
             position += WORKGROUP_SIZE * LANES)
            stabilize_faces(args, side, position);
}
