// Boundary conditions. They are a negligible part of the work, so the code is scalar.
//
// Every boundary type sets the state of ghost cells, which the step treats like interior cells.
// Behind a NODATA border the ghost cells lie inside the border, and become solid again after each
// step.
#include "models/shallow/boundary.kernel.h"
#include "models/shallow/subgrid.kernel.h"

KERNEL_FUNCTION Face get_boundary_face(LineFrame frame) {
    return get_low_face(get_line_cell(frame, get_face_distance(frame, 0)), frame.axis);
}

// The height of the boundary face's sill over the edge cell's lowest ground.
KERNEL_FUNCTION float load_sill_height(const FillShallowGhosts *args, LineFrame frame) {
    return first_lane(load_edge_sill_height(args->subgrid, args->ground, get_boundary_face(frame),
                                            get_line_cell(frame, 0)));
}

KERNEL_FUNCTION FaceSection look_up_boundary_section(const FillShallowGhosts *args, LineFrame frame,
                                                     float sill_depth) {
    return look_up_edge_section(args->subgrid, args->ground, get_boundary_face(frame),
                                get_line_cell(frame, 0), splat(sill_depth));
}

KERNEL_FUNCTION void copy_cell(Field field, LineFrame frame, int to, int from) {
    for (int channel = 0; channel < field.channels; channel++)
        store_line_value(field, channel, frame, to, load_line_value(field, channel, frame, from));
}

// A discharge enters at a uniform velocity under a uniform level: that over the side's lowest cell,
// but at least the critical depth of the whole side.
typedef struct InletSection {
    float min_bed, depth; // the lowest bed elevation, and the depth above it
    float area;           // wetted cross-section / spacing
} InletSection;

enum { INLET_MIN_BED, INLET_DEPTH, INLET_AREA };

KERNEL_FUNCTION float evaluate_inlet_term(const FillShallowGhosts *args, LineFrame frame,
                                          InletSection inlet, int quantity) {
    const float depth = load_edge_depth(args->water, frame);
    const float sill_height = load_sill_height(args, frame),
                bed = load_line_value(args->ground, BED, frame, 0) + sill_height;
    if (quantity == INLET_AREA && depth >= 0.0f)
        return first_lane(
            look_up_boundary_section(args, frame, inlet.depth - (bed - inlet.min_bed)).area);
    if (quantity == INLET_AREA)
        return 0.0f;
    if (quantity == INLET_MIN_BED && depth >= 0.0f)
        return -bed;
    if (quantity == INLET_DEPTH && bed == inlet.min_bed)
        return depth - sill_height;
    return LOWEST_FLOAT;
}

// Reduces in a fixed order. All invocations get the result.
KERNEL_PHASE float reduce_inlet(const FillShallowGhosts *args, Workgroup group, InletSection inlet,
                                int quantity) {
    const Span lines = args->sides.data_along;
    for (int lane = group.invocation_index; lane < VIRTUAL_LANES; lane += WORKGROUP_SIZE) {
        float sum = 0.0f, result = LOWEST_FLOAT;
        for (int position = lines.first + lane; position < lines.first + lines.count;
             position += VIRTUAL_LANES) {
            const float term = evaluate_inlet_term(
                args, load_frame(args->flags, args->sides, group, position), inlet, quantity);
            sum += max_scalar(term, 0.0f);
            result = max_scalar(result, term);
        }
        if (quantity == INLET_AREA)
            result = sum;
        store_shared(group, lane, splat(result)); // a later lane overwrites the excess
    }
    return reduce_scratch(group, 0, quantity == INLET_AREA);
}

KERNEL_FUNCTION InletSection measure_inlet_section(const FillShallowGhosts *args,
                                                   SideCondition side, Workgroup group) {
    InletSection inlet = {0.0f, 0.0f, 1.0f};
    if (side.type == BOUNDARY_DISCHARGE) {
        inlet.min_bed = -reduce_inlet(args, group, inlet, INLET_MIN_BED);
        inlet.depth =
            max_scalar(reduce_inlet(args, group, inlet, INLET_DEPTH),
                       compute_critical_depth(args->gravity,
                                              side.value / to_float(args->sides.data_along.count)));
        inlet.area = reduce_inlet(args, group, inlet, INLET_AREA) + 1e-30f;
    }
    return inlet;
}

typedef struct GhostState {
    float depth, inflow, tangential;
    float bed_drop;   // keeps the level flat where the depth is raised
    float bed_change; // per cell outwards
    float area;       // with subgrid tables: the flow area of a prescribed discharge
} GhostState;

// A state on the bed of the edge cell. A depth of -1 is solid.
KERNEL_FUNCTION GhostState make_ghost_state(float depth, float inflow, float tangential) {
    return (GhostState){depth, inflow, tangential, 0.0f, 0.0f, 0.0f};
}

// With subgrid tables, an inflow has the section's area, but at least that of critical flow in the
// width of the inlet's water surface.
KERNEL_FUNCTION GhostState make_subgrid_inflow(const FillShallowGhosts *args, LineFrame frame,
                                               InletSection inlet, float unit_discharge) {
    const float depth = load_edge_depth(args->water, frame),
                sill_height = load_sill_height(args, frame),
                sill = load_line_value(args->ground, BED, frame, 0) + sill_height;
    float area = first_lane(look_up_boundary_section(args, frame, depth - sill_height).area);
    if (unit_discharge > 0.0f) {
        const float width = first_lane(
            look_up_boundary_section(args, frame, inlet.depth - (sill - inlet.min_bed)).width);
        area =
            max_scalar(area, width * compute_critical_depth(args->gravity, unit_discharge / width));
    }
    return (GhostState){depth,
                        max_scalar(unit_discharge / max_scalar(area, 1e-20f),
                                   -compute_wave_speed(args->gravity, depth)),
                        0.0f,
                        0.0f,
                        0.0f,
                        area};
}

// The channel continues with the same depth and bed slope, so gravity and friction take the last
// face to the normal-flow velocity. Between steps that velocity follows the wave speed c to keep
// the incoming Riemann invariant u + 2 c constant, so waves leave without reflection.
KERNEL_FUNCTION GhostState extend_river(const FillShallowGhosts *args, LineFrame frame,
                                        GhostState interior) {
    const float speed = compute_wave_speed(args->gravity, interior.depth);
    if (interior.depth == 0.0f) // a lower ghost cell would drain an adjacent lake ghost
        return make_ghost_state(0.0f, 0.0f, 0.0f);
    float inflow = load_inflow_speed(args->water, frame, 0) +
                   2.0f * (load_line_state(args->boundary_state, OUTSIDE_SPEED, frame) - speed);
    inflow = -max_scalar(-max_scalar(inflow, -speed), 0.0f);
    if (args->has_friction == 0) // no normal depth exists
        inflow = -speed;
    if (interior.inflow < -speed)
        inflow = interior.inflow;
    return (GhostState){interior.depth,
                        inflow,
                        interior.tangential,
                        0.0f,
                        load_line_state(args->boundary_state, BED_CHANGE, frame),
                        0.0f};
}

KERNEL_FUNCTION GhostState compute_ghost_state(const FillShallowGhosts *args, LineFrame frame,
                                               SideCondition side, InletSection inlet) {
    const float depth = load_edge_depth(args->water, frame),
                speed = compute_wave_speed(args->gravity, depth);
    const float tangential = load_line_value(args->water, VELOCITY_Y - frame.axis, frame, 0);
    const GhostState interior =
        make_ghost_state(depth, load_inflow_speed(args->water, frame, 1), tangential);
    if (depth < 0.0f && frame.ghost_count > 0 && frame.axis == 0 &&
        frame.position == frame.line + 1 && side.type != BOUNDARY_DISCHARGE)
        return make_ghost_state(-1.0f, 0.0f, tangential); // last face before a y_max border
    if (depth < 0.0f)
        return make_ghost_state(-1.0f, 0.0f, 0.0f);

    if (side.type == BOUNDARY_DISCHARGE) { // limited to the critical speed
        const float unit_discharge =
            side.value * (evaluate_inlet_term(args, frame, inlet, INLET_AREA) / inlet.area);
        if (args->subgrid.strip_count != 0)
            return make_subgrid_inflow(args, frame, inlet, unit_discharge);
        float inflow_depth = depth;
        if (unit_discharge > 0.0f)
            inflow_depth = max_scalar(depth, compute_critical_depth(args->gravity, unit_discharge));
        return (GhostState){
            inflow_depth, max_scalar(unit_discharge / max_scalar(inflow_depth, 1e-20f), -speed),
            0.0f,         inflow_depth - depth,
            0.0f,         0.0f};
    }
    if (side.type == BOUNDARY_OPEN && is_river_outlet(args->boundary_state, frame))
        return extend_river(args, frame, interior);
    if (interior.inflow < -speed) // supercritical outflow
        return interior;
    if (side.type == BOUNDARY_LEVEL) {
        const float prescribed_depth = compute_prescribed_depth(
            side, load_line_value(args->ground, BED, frame, 0), args->zero);
        const float inflow = load_inflow_speed(args->water, frame, 0);
        return make_ghost_state(
            prescribed_depth,
            -max_scalar(-inflow, -compute_wave_speed(args->gravity, prescribed_depth)), tangential);
    }

    // A lake or sea: the incoming Riemann invariant keeps its initial value.
    const float inflow =
        load_line_state(args->boundary_state, OUTSIDE_SPEED, frame) -
        compute_radiated_velocity(args->gravity, depth,
                                  load_line_state(args->boundary_state, OUTSIDE_DEPTH, frame));
    return make_ghost_state(depth, max_scalar(inflow, -speed), tangential);
}

KERNEL_FUNCTION void copy_ground_and_tracers(const FillShallowGhosts *args, LineFrame frame, int to,
                                             int from) {
    copy_cell(args->ground, frame, to, from);
    if (args->has_tracers != 0)
        copy_cell(args->tracers, frame, to, from);
}

// With subgrid tables a ghost cell continues the face's section, and forms a pool behind its sill.
KERNEL_FUNCTION float compute_ghost_mean_depth(const FillShallowGhosts *args, LineFrame frame,
                                               GhostState ghost_state) {
    if (args->subgrid.strip_count == 0 || ghost_state.depth < 0.0f)
        return ghost_state.depth;
    if (ghost_state.area > 0.0f)
        return ghost_state.area;
    const float sill_height = load_sill_height(args, frame);
    const FaceSection section =
        look_up_boundary_section(args, frame, ghost_state.depth - sill_height);
    return first_lane(section.area + sill_height * section.width);
}

KERNEL_FUNCTION void fill_ghosts(const FillShallowGhosts *args, LineFrame frame,
                                 GhostState ghost_state) {
    int ghost_count = GHOST_LAYER_COUNT;
    if (frame.offset > 0)
        ghost_count = frame.ghost_count;
    const float edge_bed = load_line_value(args->ground, BED, frame, 0);
    const float mean_depth = compute_ghost_mean_depth(args, frame, ghost_state);
    for (int ghost = 1; ghost <= ghost_count; ghost++) {
        const float change = to_float(ghost) * ghost_state.bed_change;
        const Real bed =
            force_rounding(splat(edge_bed - ghost_state.bed_drop + change), args->zero);
        float depth = ghost_state.depth;
        if (change != 0.0f) // the depth absorbs the bed's rounding error at altitude
            depth = max_scalar(
                depth + (change - first_lane(force_rounding(bed - edge_bed, args->zero))), 0.0f);
        copy_ground_and_tracers(args, frame, -ghost, 0);
        store_line_value(args->ground, BED, frame, -ghost, first_lane(bed));
        store_line_value(args->water, get_peak_channel(args->water), frame, -ghost, depth);
        if (args->subgrid.strip_count != 0)
            store_line_value(args->water, DEPTH, frame, -ghost, mean_depth);
        store_line_value(args->water, VELOCITY_Y - frame.axis, frame, -ghost,
                         ghost_state.tangential);
        store_line_value(args->water, VELOCITY_X + frame.axis, frame,
                         get_face_distance(frame, 1 - ghost),
                         first_lane(flush_tiny(splat(frame.inward * ghost_state.inflow))));
    }
}

KERNEL_FUNCTION void fill_line_ghosts(const FillShallowGhosts *args, LineFrame frame,
                                      SideCondition side, InletSection inlet) {
    if (frame.offset > 0) { // the domain's edge is a wall; the border's blocks stay active
        LineFrame outer = frame;
        outer.offset = 0;
        fill_ghosts(args, outer, make_ghost_state(-1.0f, 0.0f, 0.0f));
        mark_block_moving(args->flags, args->blocks,
                          get_line_cell(shift_frame(frame, frame.line - frame.position), 0));
    }
    if (side.type == BOUNDARY_PERIODIC) {
        for (int ghost = 1; ghost <= GHOST_LAYER_COUNT; ghost++) {
            const int count = args->sides.data.count, to = -ghost,
                      from = (ghost * count - ghost) % count;
            copy_ground_and_tracers(args, frame, to, from);
            copy_cell(args->water, frame, to, from);
        }
    } else {
        fill_ghosts(args, frame, compute_ghost_state(args, frame, side, inlet));
    }
}

// The y sides run second, and extend over the x sides' ghost cells to fill the corners.
WORKGROUP_KERNEL fill_shallow_ghosts(const FillShallowGhosts *args, Workgroup group) {
    const SideCondition side = get_side(args->sides, group);
    const InletSection inlet = measure_inlet_section(args, side, group);
    const int length = args->sides.line_count, corner_count = args->sides.axis * GHOST_LAYER_COUNT;
    for (int position = group.invocation_index - corner_count;
         position < length + 1 + corner_count - args->sides.axis; position += WORKGROUP_SIZE)
        fill_line_ghosts(args, load_frame(args->flags, args->sides, group, position), side, inlet);
    storage_barrier();
    for (int position = group.invocation_index; position < length && side.type == BOUNDARY_OPEN;
         position += WORKGROUP_SIZE) {
        const LineFrame frame = load_frame(args->flags, args->sides, group, position);
        if (frame.line == position && is_river_outlet(args->boundary_state, frame))
            store_line_state(
                args->boundary_state, OUTSIDE_SPEED, frame,
                compute_wave_speed(args->gravity, load_edge_depth(args->water, frame)));
    }
}

KERNEL_FUNCTION void set_exact_inflow(const AccumulateBoundaryFluxes *args, LineFrame frame) {
    const Span lines = args->sides.data_along;
    const int face = get_face_distance(frame, 0), channel = FLUX_X + frame.axis;
    const float depth = max_scalar(load_line_value(args->water, DEPTH, frame, -1), 0.0f);
    const float required =
        max_scalar(load_line_state(args->boundary_state, PENDING_INFLOW, frame), 0.0f) +
        depth * load_inflow_speed(args->water, frame, 0) * args->dt_over_spacing;
    const float admitted = first_lane(
        zero_unless(splat(depth) > 0.0f, quantize_flux(splat(required), splat(depth), args->zero)));
    store_line_state(args->boundary_state, PENDING_INFLOW, frame, required - admitted);
    store_line_value(args->intermediate, channel, frame, face, frame.inward * admitted);
    if (args->sides.is_periodic_along != 0 && frame.position == lines.first)
        store_line_value(args->intermediate, channel, shift_frame(frame, lines.count), face,
                         frame.inward * admitted);
    if (args->sides.is_periodic_along != 0 && frame.position == lines.first + lines.count - 1)
        store_line_value(args->intermediate, channel, shift_frame(frame, -lines.count), face,
                         frame.inward * admitted);
}

// Runs after the flux pass. Imposes the exact discharge of an inflow, and adds each boundary
// flux to the volume balance and to the side's discharge.
WORKGROUP_KERNEL accumulate_boundary_fluxes(const AccumulateBoundaryFluxes *args, Workgroup group) {
    const SideCondition side = get_side(args->sides, group);
    const Span lines = args->sides.data_along;
    for (int position = lines.first + group.invocation_index; position < lines.first + lines.count;
         position += WORKGROUP_SIZE) {
        const LineFrame frame = load_frame(args->flags, args->sides, group, position);
        float inflow = 0.0f;
        if (frame.ghost_count > 0) {
            if (side.type == BOUNDARY_DISCHARGE && side.value > 0.0f)
                set_exact_inflow(args, frame);
            inflow = frame.inward * load_line_value(args->intermediate, FLUX_X + frame.axis, frame,
                                                    get_face_distance(frame, 0));
            accumulate_volume(args->boundary_state, frame.row, position, inflow, args->zero);
        }
        if (args->first_meter[group.index] >= 0)
            record_discharge(args->meters, args->first_meter[group.index] + position, inflow);
    }
}

// Runs after a step. Makes the ghost cells in a NODATA border solid again, and zeroes their faces
// except the boundary face.
WORKGROUP_KERNEL clear_border_ghosts(const ClearBorderGhosts *args, Workgroup group) {
    for (int position = group.invocation_index; position < args->sides.line_count;
         position += WORKGROUP_SIZE) {
        const LineFrame frame = load_frame(args->flags, args->sides, group, position);
        for (int ghost = 1; ghost <= min_int(frame.ghost_count, frame.offset); ghost++) {
            store_line_value(args->water, DEPTH, frame, -ghost, -1.0f);
            store_line_value(args->water, get_peak_channel(args->water), frame, -ghost, -1.0f);
            store_line_value(args->water, VELOCITY_X + frame.axis, frame,
                             get_face_distance(frame, -ghost), 0.0f);
            store_line_value(args->water, VELOCITY_Y - frame.axis, frame, -ghost, 0.0f);
            store_line_value(args->water, VELOCITY_Y - frame.axis, shift_frame(frame, 1), -ghost,
                             0.0f);
            for (int channel = 0; channel < MAP_ARRIVAL; channel++)
                store_line_value(args->flood_maps, channel, frame, -ghost, 0.0f);
            if (args->flood_maps.channels > MAP_ARRIVAL)
                store_line_value(args->flood_maps, MAP_ARRIVAL, frame, -ghost,
                                 -args->arrival_depth);
            for (int channel = 0; channel < args->has_tracers * args->tracers.channels; channel++)
                store_line_value(args->tracers, channel, frame, -ghost, 0.0f);
        }
    }
}
