// Levees. Their faces follow the momentum equation like all others, and these kernels only reduce
// the flow through them, by a head loss and by the discharge of a weir. So a drowned levee keeps
// the inertia of the water, one that is flush with the ground changes nothing, and no depth can
// become negative.
#include "models/shallow/structure.kernel.h"
#include "models/shallow/subgrid.kernel.h"

static const float MIN_HEAD = 1e-12f; // m: keeps the divisions finite

// A levee's face, as seen from the cell upstream of it. Heights are in m.
typedef struct Weir {
    Real head, tail_head; // the levels upstream and downstream, above the crest
    Real sill;            // the crest above the higher ground
    Real approach_depth, efficiency;
    Real capacity; // the discharge per unit width of the face, over that of critical flow
    Real max_depth;
} Weir;

KERNEL_FUNCTION Face load_levee_face(Array faces, int word) {
    return (Face){(Index2){load_int(faces, word + LEVEE_COLUMN), load_int(faces, word + LEVEE_ROW)},
                  load_int(faces, word + LEVEE_AXIS)};
}

KERNEL_FUNCTION Weir load_weir(const LimitLeveeFlow *args, int word, Face face, float velocity) {
    int donor_offset = 0;
    if (velocity > 0.0f)
        donor_offset = -1;
    const CellWater donor = load_cell_water(args->terrain, args->water,
                                            shift_face(face, donor_offset, 0).cell),
                    receiver = load_cell_water(args->terrain, args->water,
                                               shift_face(face, -1 - donor_offset, 0).cell);
    const Real crest = load_word(args->faces, word + LEVEE_CREST) + args->terrain.elevation_shift;
    Weir weir;
    weir.head = get_level_above(donor, crest, args->zero);
    weir.tail_head = positive_part(get_level_above(receiver, crest, args->zero));
    weir.sill = positive_part(crest - max_real(donor.ground, receiver.ground));
    weir.approach_depth = max_real(donor.height, splat(MIN_HEAD));
    weir.efficiency = load_word(args->faces, word + LEVEE_EFFICIENCY);
    weir.capacity = weir.efficiency * load_word(args->faces, word + LEVEE_WIDTH);
    weir.max_depth = max_real(donor.depth, receiver.depth);
    return weir;
}

// A current along an oblique levee crosses the faces of its staircase, but not the levee. This is
// that current's part of the face's velocity, in the direction of `velocity`. It fades in from a
// submergence of 0.7, and is complete once the tailwater over the crest is a fifth of the depth.
KERNEL_FUNCTION Real compute_bypass_speed(Array faces, int word, Field flow, Face face, Weir weir,
                                          float velocity) {
    const float along = load_float(faces, word + LEVEE_TANGENT_ALONG);
    const Real weight =
        clamp_real(5.0f * weir.tail_head / max_real(weir.head, splat(MIN_HEAD)) - 3.5f, 0.0f,
                   1.0f) *
        min_real(5.0f * weir.tail_head / (weir.tail_head + weir.sill + MIN_HEAD), splat(1.0f));
    if (along == 0.0f || !any_lane(weight > 0.0f))
        return splat(0.0f);
    float normal_sum = 0.0f, tangential_sum = 0.0f;
    for (int k = 0; k < 2; k++)
        normal_sum += load_value(flow, VELOCITY_X + face.axis, shift_face(face, 2 * k - 1, 0).cell);
    for (int k = 0; k < 4; k++)
        tangential_sum +=
            load_value(flow, VELOCITY_Y - face.axis, shift_face(face, k / 2 - 1, k % 2).cell);
    const Real bypass = weight * along *
                        (0.5f * normal_sum * along +
                         0.25f * tangential_sum * load_float(faces, word + LEVEE_TANGENT_ACROSS));
    return select_real(splat(velocity) > 0.0f, bypass, -bypass);
}

// The factor, from 0 to 1, by which the head loss reduces the velocity. The jet over the crest, of
// depth d, expands to the depth d + sill, and loses (u_crest - u_expanded)^2 / (2 g) of head
// (Borda-Carnot). The loss is implicit, u + k |u| u = speed, for the speed relative to the bypass.
KERNEL_FUNCTION Real compute_loss_factor(Weir weir, Real speed, Real bypass,
                                         float dt_over_spacing) {
    const Real depth = max_real(max_real(weir.tail_head, 0.6666667f * weir.head), splat(MIN_HEAD));
    const Real relative_jump = min_real((weir.head + weir.sill) / (depth + weir.sill) * weir.sill /
                                            (weir.capacity * depth),
                                        splat(1e9f));
    const Real drag = (0.5f * dt_over_spacing) * relative_jump * relative_jump;
    const Real relative = speed - bypass,
               reduced = bypass + relative / (0.5f + sqrt_real(0.25f + drag * abs_real(relative)));
    return zero_unless(
        weir.head > MIN_HEAD,
        select_real(drag > 0.0f, clamp_real(reduced / speed, 0.0f, 1.0f), splat(1.0f)));
}

// The critical depth 2 E / 3 of free flow on the crest. The energy head E includes the velocity
// head of that flow in the approach: x = E / head solves x = 1 + (4 / 27) r^2 x^3, with
// r = efficiency head / approach depth. Its subcritical root is 3 / (1 + 2 cos(2 asin(r) / 3)), and
// the cosine is a cubic in sqrt(1 - r^2) to within 0.001.
KERNEL_FUNCTION Real compute_crest_depth(Weir weir) {
    const Real head = positive_part(weir.head), r = weir.efficiency * head / weir.approach_depth;
    const Real s = sqrt_real(positive_part(1.0f - r * r));
    return head / (1.0f + s * (0.5774f + s * (0.0218f * s - 0.0992f)));
}

// The free discharge per unit width of the face. A supercritical approach brings more energy, which
// counts in full from a Froude number of 1.4 and a head of twice the sill.
KERNEL_FUNCTION Real compute_max_discharge(const LimitLeveeFlow *args, Weir weir, Face face,
                                           float velocity) {
    int direction = -1;
    if (velocity > 0.0f)
        direction = 1;
    const Real speed = positive_part(
        splat(to_float(direction) * load_value(args->water, VELOCITY_X + face.axis,
                                               shift_face(face, -direction, 0).cell)));
    const Real velocity_head = (0.5f / args->gravity) * speed * speed,
               critical_depth = 0.6666667f * positive_part(weir.head + velocity_head);
    const Real weight = clamp_real(
        min_real(2.0f * velocity_head / weir.approach_depth, weir.head / (weir.sill + MIN_HEAD)) -
            1.0f,
        0.0f, 1.0f);
    const Real depth = max_real(compute_crest_depth(weir), weight * critical_depth);
    return weir.capacity * depth * sqrt_real(args->gravity * depth);
}

// The width of the water at half its height over the crest, as a fraction of the face. With subgrid
// tables, a levee may cross a channel that is narrower than the face.
KERNEL_FUNCTION Real compute_crest_width(const LimitLeveeFlow *args, int word, Face face,
                                         Weir weir) {
    if (args->subgrid.strip_count == 0)
        return splat(1.0f);
    const Field ground = args->terrain.ground;
    const Mask is_flat = is_bed_edited(args->subgrid, ground, face.cell) |
                         is_bed_edited(args->subgrid, ground, shift_face(face, -1, 0).cell);
    const Real crest_height = load_word(args->faces, word + LEVEE_CREST) +
                              args->terrain.elevation_shift - load_table_sill(args->subgrid, face);
    const FaceSection section =
        look_up_section(args->subgrid, face, crest_height + 0.5f * weir.head, is_flat);
    return splat(first_lane(select_real(section.width > 0.0f, section.width, splat(1.0f))));
}

// Returns 1 if the weir's discharge limits the flux.
KERNEL_FUNCTION int limit_face_flux(const LimitLeveeFlow *args, int word, Face face,
                                    float velocity) {
    const Weir weir = load_weir(args, word, face, velocity);
    if (any_lane((weir.sill == 0.0f) & (weir.head > 0.0f)))
        return 0;
    const float dt_over_spacing = args->dt_over_spacing[face.axis];
    const Real open_flux =
        abs_real(splat(load_value(args->intermediate, FLUX_X + face.axis, face.cell)));
    const Real bypass = compute_bypass_speed(args->faces, word, args->water, face, weir, velocity);
    const Real max_flux = dt_over_spacing * compute_crest_width(args, word, face, weir) *
                          positive_part(compute_max_discharge(args, weir, face, velocity) +
                                        bypass * (weir.head + weir.sill));
    Real factor = compute_loss_factor(weir, abs_real(splat(velocity)), bypass,
                                      args->loss_fraction * dt_over_spacing);
    int is_limited = 0;
    if (any_lane(factor * open_flux > max_flux)) {
        factor = max_flux / open_flux;
        is_limited = 1;
    }
    Real flux = quantize_flux(factor * open_flux, weir.max_depth, args->zero);
    if (velocity < 0.0f)
        flux = 0.0f - flux;
    store_value(args->intermediate, FLUX_X + face.axis, face.cell, first_lane(flux));
    store_value(args->intermediate, VELOCITY_X + face.axis, face.cell,
                first_lane(flush_tiny(factor * velocity)));
    return is_limited;
}

// After the first half kick. The velocity is scaled with the flux, so it stays that of the
// approaching water, which the levee then does not disturb.
WORKGROUP_KERNEL limit_levee_fluxes(const LimitLeveeFlow *args, Workgroup group) {
    for (int k = get_first_record(group); k < get_record_end(group, args->face_count);
         k += WORKGROUP_SIZE) {
        const int word = k * LEVEE_WORDS;
        const Face face = load_levee_face(args->faces, word);
        const float velocity = load_value(args->intermediate, VELOCITY_X + face.axis, face.cell);
        int is_limited = 0;
        if (velocity != 0.0f)
            is_limited = limit_face_flux(args, word, face, velocity);
        store_int(args->faces, word + LEVEE_IS_LIMITED, is_limited);
    }
}

// After the second half kick, which does not accelerate a face whose flux was limited.
WORKGROUP_KERNEL limit_levee_velocities(const LimitLeveeFlow *args, Workgroup group) {
    for (int k = get_first_record(group); k < get_record_end(group, args->face_count);
         k += WORKGROUP_SIZE) {
        const int word = k * LEVEE_WORDS;
        const Face face = load_levee_face(args->faces, word);
        float velocity = load_value(args->water, VELOCITY_X + face.axis, face.cell);
        if (load_int(args->faces, word + LEVEE_IS_LIMITED) != 0) {
            velocity = load_value(args->intermediate, VELOCITY_X + face.axis, face.cell);
        } else if (velocity != 0.0f) {
            const Weir weir = load_weir(args, word, face, velocity);
            const Real bypass =
                compute_bypass_speed(args->faces, word, args->intermediate, face, weir, velocity);
            velocity = first_lane(
                flush_tiny(velocity * compute_loss_factor(weir, abs_real(splat(velocity)), bypass,
                                                          args->loss_fraction *
                                                              args->dt_over_spacing[face.axis])));
        }
        store_value(args->water, VELOCITY_X + face.axis, face.cell, velocity);
    }
}
