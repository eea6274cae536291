#include "models/flow/momentum.kernel.h"
#include "grid/reduction.kernel.h"
#include "models/flow/forces.kernel.h"

KERNEL_FUNCTION Real compute_stage_velocity(const AdvanceVelocity *args, Face face,
                                            MomentumTerms terms) {
    Real increment;
    if (args->is_pressure_only != 0)
        increment = compute_pressure_increment(args->pressure_force, face);
    else
        increment = load_face(args->increment, face);
    return args->start_weight * load_face(args->start, face) +
           args->change_weight * sum_terms(terms, increment);
}

KERNEL_FUNCTION Real advance_regular_face(const AdvanceVelocity *args, Face face,
                                          TransportTerms transport) {
    return compute_stage_velocity(args, face,
                                  complete_regular_terms(&args->momentum, face, transport));
}

// Each loop has few enough row addresses for the registers, and a short chain of dependent
// operations.
STRIP_KERNEL advance_velocity(const AdvanceVelocity *args, Strip strip) {
    TransportTerms u[STRIP_LENGTH], v[STRIP_LENGTH];
    FOR_EACH_VECTOR(k, strip) {
        u[k] = compute_transport(&args->momentum, get_low_face(get_strip_index(strip, k), 0));
    }
    FOR_EACH_VECTOR(k, strip) {
        v[k] = compute_transport(&args->momentum, get_low_face(get_strip_index(strip, k), 1));
    }
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = get_strip_index(strip, k);
        store_faces(args->next, idx, advance_regular_face(args, get_low_face(idx, 0), u[k]),
                    advance_regular_face(args, get_low_face(idx, 1), v[k]));
    }
}

KERNEL_FUNCTION MomentumTerms select_terms(Mask mask, MomentumTerms a, MomentumTerms b) {
    return (MomentumTerms){
        select_real(mask, a.convection, b.convection), select_real(mask, a.viscous, b.viscous),
        select_real(mask, a.force_weight, b.force_weight), select_real(mask, a.drag, b.drag)};
}

// Closed faces have no terms, so the interior of a solid skips the cut-cell stencils.
KERNEL_FUNCTION VelocityTerms compute_terms_near_solids(MomentumEquation equation, Index2 idx) {
    const Field sdf = equation.walls.sdf;
    const Mask has_open_face =
        max_real(load_cell_at(sdf, idx), max_real(load_cell(sdf, idx.i + 1, idx.j),
                                                  load_cell(sdf, idx.i, idx.j + 1))) > 0.0f;
    const MomentumTerms none = {splat(0.0f), splat(0.0f), splat(0.0f), splat(0.0f)};
    if (!any_lane(has_open_face))
        return (VelocityTerms){none, none};
    const VelocityTerms cut = compute_cut_velocity_terms(equation, idx);
    return (VelocityTerms){select_terms(has_open_face, cut.u, none),
                           select_terms(has_open_face, cut.v, none)};
}

// Replaces the results near the solids. As part of advance_velocity, its registers would lower the
// occupancy of a GPU on the whole grid.
LANE_KERNEL advance_cut_velocity(const AdvanceVelocity *args, Index2 idx) {
    if (!has_lane_near_solids(args->momentum.walls, idx))
        return;
    const Mask is_near = is_near_solids(args->momentum.walls.sdf, idx);
    const VelocityTerms terms = compute_terms_near_solids(args->momentum, idx);
    const FaceValues regular = load_faces(args->next, idx);
    store_faces(args->next, idx,
                select_real(is_near, compute_stage_velocity(args, get_low_face(idx, 0), terms.u),
                            regular.u),
                select_real(is_near, compute_stage_velocity(args, get_low_face(idx, 1), terms.v),
                            regular.v));
}

KERNEL_FUNCTION VelocityTerms compute_velocity_terms(const MeasureTerms *args, Index2 idx) {
    const VelocityTerms regular = {compute_regular_terms(&args->momentum, get_low_face(idx, 0)),
                                   compute_regular_terms(&args->momentum, get_low_face(idx, 1))};
    if (!has_lane_near_solids(args->momentum.walls, idx))
        return regular;
    const VelocityTerms cut = compute_terms_near_solids(args->momentum, idx);
    const Mask is_near = is_near_solids(args->momentum.walls.sdf, idx);
    return (VelocityTerms){select_terms(is_near, cut.u, regular.u),
                           select_terms(is_near, cut.v, regular.v)};
}

typedef struct TermSquares {
    Real values[TERM_COUNT];
} TermSquares;

KERNEL_FUNCTION TermSquares accumulate_face_terms(const MeasureTerms *args, TermSquares sums,
                                                  Face face, MomentumTerms momentum_terms) {
    const Mask is_counted = is_in_row(args->pressure_increment, face.cell.i) &
                            is_inner_face(args->pressure_increment, face);
    const Real pressure = load_face(args->pressure_increment, face);
    Real buoyancy = splat(0.0f), forcing = splat(0.0f);
    if (args->has_buoyancy != 0)
        buoyancy = load_face(args->buoyancy_increment, face);
    if (args->has_forcing != 0)
        forcing = load_face(args->force_increment, face);
    const Real terms[TERM_COUNT] = {momentum_terms.convection,
                                    momentum_terms.viscous,
                                    momentum_terms.force_weight * pressure,
                                    momentum_terms.force_weight * buoyancy,
                                    momentum_terms.force_weight * (forcing - momentum_terms.drag),
                                    sum_terms(momentum_terms, (pressure + buoyancy) + forcing)};
    TermSquares result;
    UNROLLED
    for (int term = 0; term < TERM_COUNT; term++)
        result.values[term] = add_where(sums.values[term], is_counted, terms[term] * terms[term]);
    return result;
}

WORKGROUP_KERNEL measure_terms(const MeasureTerms *args, Workgroup group) {
    for (int lane = group.invocation_index * LANES; lane < VIRTUAL_LANES;
         lane += WORKGROUP_SIZE * LANES) {
        TermSquares sums;
        for (int term = 0; term < TERM_COUNT; term++)
            sums.values[term] = splat(0.0f);
        for (int j = group.index * args->partials.rows_per_band;
             j < get_band_end(args->partials, group, args->pressure_increment); j++) {
            for (int i = lane; i < args->pressure_increment.nx; i += VIRTUAL_LANES) {
                const Index2 idx = {i, j};
                const VelocityTerms momentum_terms = compute_velocity_terms(args, idx);
                sums = accumulate_face_terms(args, sums, get_low_face(idx, 0), momentum_terms.u);
                sums = accumulate_face_terms(args, sums, get_low_face(idx, 1), momentum_terms.v);
            }
        }
        for (int term = 0; term < TERM_COUNT; term++)
            store_lane_partial(group, term, lane, sums.values[term]);
    }
    reduce_workgroup(args->partials, group);
}
