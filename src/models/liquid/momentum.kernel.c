// Sums the particles' momentum from their masses on the faces, and corrects its error.
#include "bodies/table.kernel.h"
#include "grid/reduction.kernel.h"
#include "models/liquid/adaptive/adaptive_kernels.h"
#include "models/liquid/diagnostics_kernels.h"
#include "models/liquid/momentum_kernels.h"
#include "models/liquid/state.kernel.h"

static const float CONTACT_DISTANCE = 2.0f; // cells from a solid to the low node of a face's cell

typedef struct MomentumSums {
    Real values[MOMENTUM_RESULT_COUNT];
} MomentumSums;

// Fine fields are stale in interior coarse cells.
KERNEL_FUNCTION MomentumSums add_face_momentum(const SumFaceMomentum *args, MomentumSums initial,
                                               Index3 p) {
    const Grid3 grid = args->grid;
    const int offset = get_vector_offset(grid, args->mass, p);
    const Vector3 mass = load_vector(args->mass, 0, (Index2){offset, 0});
    if (!any_lane(mass.xyz[0] + mass.xyz[1] + mass.xyz[2] > 0.0f))
        return initial;
    const Mask is_fine = load_coarse_flag(grid, args->coarsening, COARSE_CELL_INTERIOR, p) == 0.0f;
    Mask touches_solid = get_empty_mask();
    if (args->has_solids != 0)
        touches_solid = load_sparse(grid, args->sdf, SDF_DISTANCE, p) < CONTACT_DISTANCE;
    if (args->has_dynamic_solids != 0 && any_lane(touches_solid)) {
        const Real owner =
            positive_part(zero_unless(touches_solid, load_sparse(grid, args->sdf, SDF_OWNER, p)));
        touches_solid = touches_solid &
                        (gather_body_word(args->table, floor_to_ints(owner), BODY_MASS) == 0.0f);
    }
    MomentumSums sums = initial;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Mask has_mass = (mass.xyz[axis] > 0.0f) & is_fine;
        const Ints index = get_axis_index(p, axis);
        sums.values[SUM_MOMENTUM + axis] = add_where(
            sums.values[SUM_MOMENTUM + axis], has_mass,
            mass.xyz[axis] * zero_if_unknown(load_at_offset(args->velocity, axis, offset)));
        sums.values[SUM_FACE_MASS] =
            add_where(sums.values[SUM_FACE_MASS], has_mass, mass.xyz[axis]);
        const Mask is_on_side = (index == 0) | (index == grid.cells[axis]),
                   is_tangential = ((index == 0) &
                                    (splat_int(args->tangential_sides & (1 << (2 * axis))) != 0)) |
                                   ((index == grid.cells[axis]) &
                                    (splat_int(args->tangential_sides & (2 << (2 * axis))) != 0));
        UNROLLED
        for (int other = 0; other < 3; other++) {
            Mask is_contact = touches_solid | is_tangential;
            if (other == axis)
                is_contact = is_contact | is_on_side;
            sums.values[SUM_CONTACT_MASS + other] = add_where(
                sums.values[SUM_CONTACT_MASS + other], has_mass & is_contact, mass.xyz[axis]);
        }
    }
    return sums;
}

WORKGROUP_KERNEL sum_face_momentum(const SumFaceMomentum *args, Workgroup group) {
    const Partials partials =
        skip_band_if(is_band_empty(args->grid, args->mass, 0, group), args->partials, group);
    for (int lane = group.invocation_index * LANES; lane < get_lane_end(partials);
         lane += WORKGROUP_SIZE * LANES) {
        MomentumSums sums;
        UNROLLED
        for (int quantity = 0; quantity < MOMENTUM_RESULT_COUNT; quantity++)
            sums.values[quantity] = splat(0.0f);
        const LaneCells cells = get_lane_cells(args->grid, args->mass, 0, group, lane);
        for (int i = cells.first.i; i < cells.end; i += SEGMENT_WIDTH)
            sums = add_face_momentum(args, sums, (Index3){i, cells.first.j, cells.first.k});
        UNROLLED
        for (int quantity = 0; quantity < MOMENTUM_RESULT_COUNT; quantity++)
            store_lane_partial(group, quantity, lane, sums.values[quantity]);
    }
    reduce_workgroup(partials, group);
}

// Reduces the impulses that the dynamic solids have received in this step, and then their leads.
KERNEL_FUNCTION void sum_body_impulses(const ComputeMomentumCorrection *args, Workgroup group) {
    for (int lane = group.invocation_index * LANES; lane < VIRTUAL_LANES;
         lane += WORKGROUP_SIZE * LANES) {
        for (int axis = 0; axis < 3; axis++) {
            Real impulse = splat(0.0f), lead = splat(0.0f);
            for (int first = lane; first < args->body_count; first += VIRTUAL_LANES) {
                const Ints bodies = min_ints(iota(first), splat_int(args->body_count - 1));
                const Mask is_body = iota(first) < args->body_count;
                impulse =
                    add_where(impulse, is_body,
                              gather_body_word(args->table, bodies, BODY_IMPULSE + axis) -
                                  to_float(1 - args->is_first_step) *
                                      gather_body_word(args->table, bodies,
                                                       BODY_DRIFT_VELOCITY + DOF_COUNT + axis));
                lead =
                    add_where(lead, is_body,
                              gather_body_word(args->table, bodies, BODY_LEAD + DOF_COUNT + axis));
            }
            store_lane_partial(group, axis, lane, impulse);
            store_lane_partial(group, 3 + axis, lane, lead);
        }
    }
    Partials result = args->final_pass.result;
    result.first += SUM_BODY_IMPULSE;
    result.quantity_count = 6;
    reduce_workgroup(result, group);
}

// The host sees the bodies' velocities without their lead, so the liquid keeps that impulse until
// the next step. The total momentum then holds at every time.
KERNEL_FUNCTION void update_reference(const ComputeMomentumCorrection *args) {
    const Array results = args->final_pass.result.values;
    const int first = args->final_pass.result.first;
    float mass = load_float(results, first + SUM_FACE_MASS) / 3.0f;
    if (args->coarse_slot >= 0)
        mass += load_float(results, args->coarse_slot + SUM_STORED_MASS);
    const Real inverse_mass = 1.0f / max_real(splat(mass), splat(0.5f));
    const bool has_reference = load_int(args->state, MOMENTUM_STEP_TAG) == -args->step_tag;
    for (int axis = 0; axis < 3; axis++) {
        float momentum = load_float(results, first + SUM_MOMENTUM + axis) -
                         args->impulse_scale * load_float(results, first + SUM_BODY_LEAD + axis);
        if (args->coarse_slot >= 0)
            momentum += load_float(results, args->coarse_slot + SUM_VELOCITY + axis);
        const bool is_free =
            mass > 0.5f && load_float(results, first + SUM_CONTACT_MASS + axis) == 0.0f;
        const Real mean = momentum * inverse_mass,
                   reaction = args->impulse_scale *
                              load_float(results, first + SUM_BODY_IMPULSE + axis) * inverse_mass;
        Real expected = mean;
        if (is_free && has_reference && args->step_tag != 0)
            expected = splat(load_float(args->state, MOMENTUM_MEAN_VELOCITY + axis));
        if (is_free && (has_reference || args->step_tag == 0))
            expected =
                flush_tiny(args->decay_factor * expected + args->gravity_kick.xyz[axis] - reaction);
        store_float(args->state, MOMENTUM_MEAN_VELOCITY + axis, first_lane(expected));
        store_float(results, first + SUM_MOMENTUM + axis, first_lane(flush_tiny(expected - mean)));
    }
    store_int(args->state, MOMENTUM_STEP_TAG, -(args->step_tag + 1));
}

// Runs as one workgroup.
WORKGROUP_KERNEL compute_momentum_correction(const ComputeMomentumCorrection *args,
                                             Workgroup group) {
    all_reduce(args->final_pass, group);
    workgroup_barrier();
    sum_body_impulses(args, group);
    storage_barrier();
    if (group.invocation_index == 0)
        update_reference(args);
}

// Shifts channels 0 to 2 of a fine or a coarse field, whose background is unknown or zero.
LANE_KERNEL shift_velocity(const ShiftVelocity *args, Index2 idx) {
    for (int axis = 0; axis < 3; axis++) {
        const float change = load_float(args->results, args->first_slot + axis);
        if (change != 0.0f) {
            const Field component = get_channel(args->velocity, axis);
            const Real velocity = load_cell(component, idx.i, idx.j);
            store_cell(component, idx.i, idx.j,
                       select_real(is_known(velocity) & (velocity != 0.0f),
                                   flush_tiny(velocity + change), velocity));
        }
    }
}
