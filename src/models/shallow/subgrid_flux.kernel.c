// The first pass of a step with subgrid tables: gravity and friction over the whole step, and the
// mass flux through each face.
#include "models/shallow/flood_maps.kernel.h"
#include "models/shallow/kick.kernel.h"
#include "models/shallow/subgrid.kernel.h"
#include "models/shallow/tile.kernel.h"

// A smaller difference of levels, relative to the depth, is the storage curves' rounding error.
static const float LEVEL_TOLERANCE = 1e-6f;

// A face is a contraction if its flow area is under this fraction of its donor cell's mean.
static const float CONTRACTION_RATIO = 0.7f;

// Steps lower the friction depth by this fraction, which about halves the slope that friction
// balances. The value is fitted to runs on the pixels of rough terrains.
static const float STEP_RESISTANCE = 0.42f;

// The part of each face's Courant number that does not depend on its velocity, when a cell divides
// its water among its faces.
static const float BASE_COURANT = 0.02f;

// The mean of the four nearest tangential velocities, weighted by their magnitudes, so that the dry
// faces beside a narrow channel do not count.
KERNEL_FUNCTION Real average_wet_tangential(Field water, Face face) {
    Real sum = splat(0.0f), weight = splat(1e-20f);
    UNROLLED
    for (int k = 0; k < 4; k++) {
        const Real v = load_offset(get_tangential_velocity(water, face), face, k / 2 - 1, k % 2);
        sum += v * abs_real(v);
        weight += abs_real(v);
    }
    return sum / weight;
}

KERNEL_FUNCTION Real load_donor_value(Field field, Face face, Mask is_forward) {
    return select_real(is_forward, load_offset(field, face, -1, 0), load_cell_at(field, face.cell));
}

// The level of the high cell minus that of the low one, with the pressure head.
KERNEL_FUNCTION Real compute_head_difference(Kick kick, Field water, Face face) {
    const Real low = load_offset(get_channel(water, PEAK_DEPTH), face, -1, 0),
               high = load_channel_at(water, PEAK_DEPTH, face.cell);
    const Real head = compute_face_differences(kick, face, low, high).head;
    return zero_unless(abs_real(head) > LEVEL_TOLERANCE * (low + high), head);
}

// The fraction of its velocity head that the flow gains at a face, whose flow area is `area_ratio`
// times its donor's mean. A face that takes one branch of an oblique channel is also small, but is
// no faster than the face before it.
KERNEL_FUNCTION Real compute_contraction(Field water, Face face, Mask is_forward, Real speed,
                                         Real area_ratio) {
    const Real ratio = min_real(area_ratio * (1.0f / CONTRACTION_RATIO), splat(1.0f)),
               speed_ratio =
                   load_upwind_inflow(get_normal_velocity(water, face), face, is_forward) /
                   max_real(speed, splat(1e-18f));
    const Real square = min_real(max_real(ratio * ratio, speed_ratio), splat(1.0f));
    return 1.0f - square * square;
}

// The flow through a face, in the direction of its velocity.
typedef struct FaceFlow {
    Real speed, area, friction_depth;
    Real contraction; // the fraction of the velocity head that the flow gains at the face
    Real full_area;   // under the donor's level
    Real width, drop; // of the water surface; the drop is towards the receiver, and at least 0
    Real donor_depth;
    Mask is_forward;
} FaceFlow;

// Gravity accelerates water to no more than the speed that it has on entering the donor cell and
// then gains by falling `height`. A face that little water reaches would otherwise accelerate for
// ever.
KERNEL_FUNCTION Real bound_fall_speed(const ComputeSubgridFluxes *args, Face face, Mask is_forward,
                                      Real height) {
    const Field normal = get_normal_velocity(args->water, face),
                tangential = get_tangential_velocity(args->water, face);
    const Real inflow =
        max_real(load_upwind_inflow(normal, face, is_forward),
                 max_real(load_donor_value(tangential, face, is_forward),
                          -load_donor_value(tangential, shift_face(face, 0, 1), is_forward)));
    return max_real(
        abs_real(load_cell_at(normal, face.cell)),
        sqrt_real(inflow * inflow + (2.0f * args->step.gravity) * positive_part(height)));
}

// The water on a face, under the level of its donor cell.
typedef struct FaceWater {
    Real sill_depth;
    FaceSection section;
} FaceWater;

// Beside an edited cell no crest remains, and between two of them the face is flat.
KERNEL_FUNCTION FaceWater look_up_face_water(const ComputeSubgridFluxes *args, Face face,
                                             Mask is_forward) {
    const Field ground = args->step.kick.ground, bed = get_channel(ground, BED);
    const Mask is_low_edited = is_bed_edited(args->subgrid, ground, shift_face(face, -1, 0).cell),
               is_high_edited = is_bed_edited(args->subgrid, ground, face.cell);
    const Real sill =
        select_real(is_low_edited | is_high_edited,
                    max_real(load_offset(bed, face, -1, 0), load_cell_at(bed, face.cell)),
                    load_table_sill(args->subgrid, face));
    const Real sill_depth =
        load_donor_value(get_channel(args->water, PEAK_DEPTH), face, is_forward) -
        force_rounding(sill - load_donor_value(bed, face, is_forward), args->subgrid.zero);
    return (FaceWater){sill_depth, look_up_section(args->subgrid, face, sill_depth,
                                                   is_low_edited & is_high_edited)};
}

// The tables hold a level surface, but the surface falls towards the face. On a steep slope a level
// surface would gather a sheet of water at the face, and drain it much too fast. So the flow area
// is that at the mean of the two levels, but at least the donor's mean depth, which is exact for a
// plane or a straight channel. Where the surface falls by more than the depth:
// - outside a notch, the water is a sheet with that mean depth everywhere;
// - on an uneven bed, it falls in steps, with critical flow over each, and lingers between them.
KERNEL_FUNCTION FaceFlow find_face_flow(const ComputeSubgridFluxes *args, Face face) {
    const Kick kick = args->step.kick;
    const Real head = compute_head_difference(kick, args->water, face);
    const Real accelerated =
        load_channel_at(args->water, VELOCITY_X + face.axis, face.cell) * kick.decay_factor -
        2.0f * kick.gravity[face.axis] * head;
    const Mask is_forward = accelerated > 0.0f;
    const Real donor_depth = load_donor_value(get_channel(args->water, DEPTH), face, is_forward),
               drop = positive_part(select_real(is_forward, -head, head));
    const FaceWater wet = look_up_face_water(args, face, is_forward);
    const FaceSection section = wet.section;
    const Mask is_open =
        (min_real(load_face_depth(args->water, face, -1), load_face_depth(args->water, face, 0)) >=
         0.0f) &
        (min_real(donor_depth, wet.sill_depth) > kick.minimum_depth) & (section.area > 0.0f);
    const Real speed = zero_unless(
        is_open, min_real(abs_real(accelerated),
                          bound_fall_speed(args, face, is_forward, drop + wet.sill_depth)));

    const Real area =
        max_real(section.area - 0.5f * drop * section.width, min_real(section.area, donor_depth));
    const Real steepness =
        clamp_real(4.0f * (drop / max_real(wet.sill_depth, splat(1e-20f)) - 1.0f), 0.0f, 1.0f);
    const Real channel_depth =
                   section.friction_depth * (area / max_real(section.area, splat(1e-20f))),
               sheet_depth = min_real(
                   channel_depth, area + load_section_value(args->subgrid, face, SECTION_NOTCH));
    const Real steps =
        steepness *
        load_donor_value(get_channel(args->subgrid.tables, TABLE_UNEVENNESS), face, is_forward);
    const Real contraction = compute_contraction(
        args->water, face, is_forward, speed, section.area / max_real(donor_depth, splat(1e-20f)));
    return (FaceFlow){speed,
                      area,
                      lerp(channel_depth, sheet_depth, steepness) *
                          (1.0f - STEP_RESISTANCE * steps),
                      max_real(contraction, steps),
                      section.area,
                      section.width,
                      drop,
                      donor_depth,
                      is_forward};
}

// Implicit Manning friction, and the velocity head of a contraction, which is lost behind it. Flow
// through a contraction is at most critical: its velocity head is a third of the hydraulic depth.
KERNEL_FUNCTION Real apply_resistance(const ComputeSubgridFluxes *args, Face face, FaceFlow flow) {
    const Kick kick = args->step.kick;
    const Real loss =
        (0.5f * args->step.dt_over_spacing[face.axis]) * flow.contraction * flow.contraction;
    Real drag = splat(0.0f);
    if (kick.has_friction != 0)
        drag = 2.0f * compute_drag(kick, face, flow.friction_depth);
    const Real added_speed =
        compute_added_speed(load_channel_at(args->water, VELOCITY_X + face.axis, face.cell),
                            average_wet_tangential(args->water, face));
    const Real speed = apply_friction(drag + loss, flow.speed,
                                      added_speed * (drag / max_real(drag + loss, splat(1e-20f))));
    const Real critical = sqrt_real((0.6666667f * args->step.gravity) * flow.full_area /
                                    max_real(flow.contraction * flow.width, splat(1e-20f)));
    return min_real(min_real(speed, critical), splat(kick.speed_cap));
}

// The part of the donor's water that may leave through this face, so that depth is never negative.
// The parts of a cell's four faces follow their outward Courant numbers, and sum to 1.
KERNEL_FUNCTION Real compute_outflow_share(const ComputeSubgridFluxes *args, Face face,
                                           Mask is_forward) {
    const Field normal = get_normal_velocity(args->water, face),
                tangential = get_tangential_velocity(args->water, face);
    const float along = args->step.dt_over_spacing[face.axis],
                transverse = args->step.dt_over_spacing[1 - face.axis];
    const Real u = load_cell_at(normal, face.cell),
               front = along * positive_part(select_real(is_forward, u, -u)),
               back =
                   along * positive_part(select_real(is_forward, -load_offset(normal, face, -1, 0),
                                                     load_offset(normal, face, 1, 0)));
    const Real sides =
        transverse *
        (positive_part(load_donor_value(tangential, shift_face(face, 0, 1), is_forward)) +
         positive_part(-load_donor_value(tangential, face, is_forward)));
    return 0.999998f * (front + BASE_COURANT) / ((front + back) + (sides + 4.0f * BASE_COURANT));
}

// The surface over a contraction is drawn down by the velocity head that the flow gains.
KERNEL_FUNCTION void store_face_flow(const ComputeSubgridFluxes *args, Face face, FaceFlow flow) {
    const Real speed =
        flush_tiny(zero_blocked_faces(args->flags, args->step.barriers, face, flow.speed));
    const Real drawdown =
        min_real((0.5f / args->step.gravity) * flow.contraction * (speed * speed), flow.drop);
    const Real area = min_real(flow.area, flow.full_area - flow.width * drawdown);
    const Real transfer = min_real(area * speed * args->step.dt_over_spacing[face.axis],
                                   compute_outflow_share(args, face, flow.is_forward) *
                                       (flow.donor_depth - 0.5f * args->step.kick.minimum_depth));
    const Real flux = quantize_flux(
        positive_part(transfer) * (1.0f / args->step.period),
        max_real(load_face_depth(args->water, face, -1), load_face_depth(args->water, face, 0)),
        args->step.kick.zero);
    store_channel_at(args->intermediate, VELOCITY_X + face.axis, face.cell,
                     select_real(flow.is_forward, speed, 0.0f - speed));
    store_channel_at(args->intermediate, FLUX_X + face.axis, face.cell,
                     select_real(flow.is_forward, flux, 0.0f - flux));
}

KERNEL_FUNCTION void compute_strip_fluxes(const ComputeSubgridFluxes *args, Strip cells, int axis) {
    FaceFlow flows[STRIP_LENGTH];
    bool is_wet[STRIP_LENGTH];
    FOR_EACH_VECTOR(k, cells) {
        const Face face = get_low_face(get_strip_index(cells, k), axis);
        is_wet[k] = any_lane(max_real(load_face_depth(args->water, face, -1),
                                      load_face_depth(args->water, face, 0)) >
                             args->step.kick.minimum_depth);
        if (is_wet[k])
            flows[k] = find_face_flow(args, face);
    }
    FOR_EACH_VECTOR(k, cells)
        if (is_wet[k])
            flows[k].speed =
                apply_resistance(args, get_low_face(get_strip_index(cells, k), axis), flows[k]);
    FOR_EACH_VECTOR(k, cells) {
        const Index2 idx = get_strip_index(cells, k);
        if (is_wet[k]) {
            store_face_flow(args, get_low_face(idx, axis), flows[k]);
        } else {
            store_channel_at(args->intermediate, VELOCITY_X + axis, idx, splat(0.0f));
            store_channel_at(args->intermediate, FLUX_X + axis, idx, splat(0.0f));
        }
    }
}

KERNEL_FUNCTION void compute_tile_fluxes(const ComputeSubgridFluxes *args, Tile tile) {
    for (int j = tile.bottom; j < tile.top; j++) {
        const Strip cells = get_tile_row(tile, j);
        compute_strip_fluxes(args, cells, 0);
        compute_strip_fluxes(args, cells, 1);
        if (args->records_flow != 0 && j >= 0 && j < args->water.ny)
            FOR_EACH_VECTOR(k, cells)
                record_flow(args->flood_maps, args->water, get_strip_index(cells, k),
                            args->flood_depth);
    }
}

STRIP_KERNEL compute_subgrid_fluxes(const ComputeSubgridFluxes *args, Strip strip) {
    int first = 0;
    while (first < strip.vector_count) {
        const Tile tile = select_tile(args->flags, args->step, strip, first, BLOCK_HALO);
        if (tile.level >= 0) {
            ComputeSubgridFluxes scaled = *args;
            scaled.step = scale_time_step(args->step, tile.level);
            compute_tile_fluxes(&scaled, tile);
        }
        first += tile.vector_count;
    }
}
