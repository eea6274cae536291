// Advection near the corners of an oblique bank. In flux form, each corner of a staircase sheds
// vorticity, and so has a form drag that the bank does not. The vector-invariant form,
//     du/dt = -grad(K) - vorticity x u,    K = |u|^2 / 2,
// with no vorticity at the corners, takes the flow round them without a loss of energy head.
#include "models/shallow/bank.kernel.h"
#include "models/shallow/kick.kernel.h"
#include "models/shallow/tile.kernel.h"

// The bulk viscosity, divided by the spacing, is these multiples of the wave speed and of the
// compression of the velocity across a cell. The flow round a corner has almost no divergence.
static const float LINEAR_VISCOSITY = 0.1f;
static const float QUADRATIC_VISCOSITY = 0.5f;

// A cell lies fully on a sloping bank from this bed step, relative to its depth.
static const float BANK_STEP = 0.125f;

// A face keeps the flux form if its shallower cell has less than this fraction of the other's
// depth.
static const float MIN_DEPTH_RATIO = 0.1f;

// Below this multiple of the film depth, friction is far larger than the form drag.
static const float MIN_FILM_RATIO = 2.0f;

// Faster flow keeps the flux form, which is stable at any speed.
static const float MAX_FROUDE = 3.0f;

// The part of K, in the face's high cell, from the component along the face's normal: the upwind
// velocity, reconstructed at the half step. Where little enters, as behind a step of the bank, the
// outflow's speed takes its place, as far as the cell's own water has it.
KERNEL_FUNCTION Real compute_component_energy(const AdvectAlongBanks *args, Face face,
                                              Real inverse_depth) {
    const Field f = get_normal_velocity(args->intermediate, face),
                flux = get_channel(args->intermediate, FLUX_X + face.axis);
    const Real low_flux = load_cell_at(flux, face.cell), high_flux = load_offset(flux, face, 1, 0),
               low = load_cell_at(f, face.cell), high = load_offset(f, face, 1, 0);
    // Two outflows at the cell's critical discharge are equal, so their speeds give the direction.
    const Mask is_forward = select_real((low_flux < 0.0f) & (high_flux > 0.0f), low + high,
                                        low_flux + high_flux) > 0.0f;
    const Real upwind = select_real(is_forward, low, high),
               downwind = select_real(is_forward, high, low),
               far =
                   select_real(is_forward, load_offset(f, face, -1, 0), load_offset(f, face, 2, 0));
    const Real centre = upwind + (1.0f - abs_real(upwind) * args->step.dt_over_spacing[face.axis]) *
                                     limit_half_slope(upwind - far, downwind - upwind);
    const Real outflow = abs_real(select_real(is_forward, high_flux, low_flux)),
               supply = 4.0f * abs_real(select_real(is_forward, low_flux, high_flux)) /
                        max_real(outflow, splat(1e-20f));
    const Real outflow_speed = min_real(
        abs_real(downwind),
        outflow * (args->step.period / args->step.dt_over_spacing[face.axis]) * inverse_depth);
    const Real speed = lerp(outflow_speed, abs_real(centre), min_real(supply, splat(1.0f)));
    return 0.5f * (speed * speed);
}

// The quantities of a cell that its faces share.
typedef struct BankCell {
    Real energy;              // K
    Real compression;         // -dt div(u)
    Real viscous_compression; // the part of it on which the bulk viscosity acts
    Real filling;             // the relative increase of the depth in this step
    Real depth;
} BankCell;

// Steady flow along a sloping bank has a divergence, on which the bulk viscosity is a drag. That
// drag is small on square cells. On others the bank rises further across a cell, and the viscosity
// differs between the axes. There this function removes the last term of the continuity equation,
//     -h div(u) = dh/dt + u . grad(level) - u . grad(bed).
KERNEL_FUNCTION Real discount_bank_slope(const AdvectAlongBanks *args, Index2 cell,
                                         Real compression, Real filling, Real inverse_depth) {
    if (args->anisotropy == 0.0f)
        return compression;
    Real level_advection = splat(0.0f), bed_step = splat(0.0f);
    for (int axis = 0; axis < 2; axis++) {
        Real axis_sum = splat(0.0f); // summed by axis, so that a mirrored flow has the same bits
        for (int side = 0; side < 2; side++) {
            const Face face = shift_face(get_low_face(cell, axis), side, 0);
            const Real u = load_cell_at(get_normal_velocity(args->intermediate, face), face.cell),
                       low = load_face_depth(args->water, face, -1),
                       high = load_face_depth(args->water, face, 0);
            const FaceDifferences differences =
                compute_face_differences(args->step.kick, face, low, high);
            // A boundary face, beside a solid, has a velocity but no valid differences.
            const Mask is_open = (u != 0.0f) & (min_real(low, high) >= 0.0f);
            axis_sum += zero_unless(is_open, u * (differences.head - differences.exposed_step));
            bed_step = max_real(bed_step, zero_unless(is_open, abs_real(differences.bed)));
        }
        level_advection += (0.5f * args->step.dt_over_spacing[axis]) * axis_sum;
    }
    return lerp(compression, filling + level_advection * inverse_depth,
                args->anisotropy *
                    min_real(bed_step * inverse_depth * (1.0f / BANK_STEP), splat(1.0f)));
}

KERNEL_FUNCTION BankCell evaluate_bank_cell(const AdvectAlongBanks *args, Index2 cell) {
    const Real depth = max_real(load_channel_at(args->water, DEPTH, cell), splat(1e-20f)),
               inverse_depth = 1.0f / depth;
    Real energy = splat(0.0f), compression = splat(0.0f), inflow = splat(0.0f);
    for (int axis = 0; axis < 2; axis++) {
        const Face face = get_low_face(cell, axis);
        energy += compute_component_energy(args, face, inverse_depth);
        compression -= args->step.dt_over_spacing[axis] *
                       load_difference(get_normal_velocity(args->intermediate, face), face, 0, 1);
        inflow -= load_difference(get_channel(args->intermediate, FLUX_X + axis), face, 0, 1);
    }
    const Real filling = args->step.period * inflow * inverse_depth;
    return (BankCell){energy, compression,
                      discount_bank_slope(args, cell, compression, filling, inverse_depth), filling,
                      depth};
}

// Twice the viscous momentum flux along `axis` through the centre of a cell, in one step.
KERNEL_FUNCTION Real compute_bulk_stress(const AdvectAlongBanks *args, BankCell cell, int axis) {
    const float dt_over_spacing = args->step.dt_over_spacing[axis];
    const Real diffusion_number =
        LINEAR_VISCOSITY * dt_over_spacing * sqrt_real(args->step.gravity * cell.depth) +
        QUADRATIC_VISCOSITY * positive_part(cell.viscous_compression);
    return min_real(diffusion_number, splat(0.125f)) * cell.depth * cell.viscous_compression *
           (2.0f / dt_over_spacing);
}

// A moving bore conserves momentum instead of energy head. This is the difference between the two
// forms for the flow that enters the face's control volume from `side`: -1 or 1.
KERNEL_FUNCTION Real compute_bore_gain(const AdvectAlongBanks *args, Face face, int side,
                                       BankCell cell, Real depth_sum) {
    const Field f = get_normal_velocity(args->intermediate, face),
                flux = get_channel(args->intermediate, FLUX_X + face.axis);
    const float inward = to_float(-side), dt_over_spacing = args->step.dt_over_spacing[face.axis];
    const Real mass_speed =
        positive_part(inward * (load_offset(flux, face, side, 0) + load_cell_at(flux, face.cell))) *
        (args->step.period / dt_over_spacing) / depth_sum;
    const Real mean_speed =
        0.5f * positive_part(inward * (load_offset(f, face, side, 0) + load_cell_at(f, face.cell)));
    return positive_part(mass_speed - mean_speed) *
           positive_part(min_real(cell.compression, 2.0f * cell.filling));
}

// Twice the momentum that the vorticity at an end of the face, 0 or 1, adds if that end is upwind.
KERNEL_FUNCTION Real compute_vortex_force(const AdvectAlongBanks *args, Face face, int end) {
    const Field f = get_normal_velocity(args->intermediate, face),
                g = get_tangential_velocity(args->intermediate, face),
                flux = get_channel(args->intermediate, FLUX_Y - face.axis);
    const Face corner = shift_face(face, 0, end);
    const Real circulation = args->step.dt_over_spacing[face.axis] /
                                 args->step.dt_over_spacing[1 - face.axis] *
                                 load_difference(g, corner, -1, 0) -
                             load_difference(f, transpose_face(corner), -1, 0);
    const float inward = to_float(1 - 2 * end);
    const Real inflow = positive_part(
        inward * (load_offset(flux, corner, -1, 0) + load_cell_at(flux, corner.cell)));
    return select_real(test_bank_bit(load_bank_word(args->banks, BANK_CORNER_CHANNEL, corner.cell),
                                     PLANE_IRROTATIONAL, corner.cell),
                       splat(0.0f), (inward * args->step.period) * inflow * circulation);
}

// The largest speed of the face and its four neighbours.
KERNEL_FUNCTION Real find_max_speed(Field f, Face face) {
    Real speed = abs_real(load_cell_at(f, face.cell));
    for (int side = -1; side < 2; side += 2)
        speed = max_real(speed, max_real(abs_real(load_offset(f, face, side, 0)),
                                         abs_real(load_offset(f, face, 0, side))));
    return speed;
}

KERNEL_FUNCTION Real advect_bank_face(const AdvectAlongBanks *args, Face face, BankCell high) {
    const BankCell low = evaluate_bank_cell(args, shift_face(face, -1, 0).cell);
    const Real depth_sum = low.depth + high.depth;
    const Real momentum_gain =
        (compute_vortex_force(args, face, 0) + compute_vortex_force(args, face, 1)) +
        (compute_bulk_stress(args, low, face.axis) - compute_bulk_stress(args, high, face.axis));
    const Field f = get_normal_velocity(args->intermediate, face);
    const Real advected = load_cell_at(f, face.cell) +
                          (args->step.dt_over_spacing[face.axis] * (low.energy - high.energy) +
                           momentum_gain / depth_sum +
                           (compute_bore_gain(args, face, -1, low, depth_sum) -
                            compute_bore_gain(args, face, 1, high, depth_sum)));
    // The flow may turn onto the face, but must not run away beside a jet.
    const Real max_speed =
        find_max_speed(f, face) + sqrt_real(0.5f * max_real(low.energy, high.energy));
    return min_real(max_real(advected, -max_speed), max_speed);
}

// Half a kick of a face between two wet cells.
KERNEL_FUNCTION Real kick_wet_face(const AdvectAlongBanks *args, Face face, Real u) {
    const Kick kick = args->step.kick;
    const Real low = load_face_depth(args->water, face, -1),
               high = load_face_depth(args->water, face, 0);
    const FaceDifferences differences = compute_face_differences(kick, face, low, high);
    Real kicked =
        apply_gravity(kick.gravity[face.axis], u * kick.decay_factor, low, high, differences);
    if (kick.has_friction != 0)
        kicked = apply_friction(
            compute_drag(kick, face, compute_friction_depth(kick, low, high, differences)), kicked,
            compute_added_speed(u, average_tangential(args->intermediate, face)));
    return zero_blocked_faces(args->flags, args->step.barriers, face, limit_velocity(kick, kicked));
}

// Whether the face belongs to a cell of the range, and is not among its `inset` outermost faces.
KERNEL_FUNCTION Mask is_face_in_range(CellRange cells, Face face, int inset) {
    const int along_x = 1 - face.axis, along_y = face.axis;
    return (iota(face.cell.i) >= cells.first[0] + along_x * inset) &
           (iota(face.cell.i) < cells.end[0] + along_x * (1 - inset)) &
           (splat_int(face.cell.j) >= cells.first[1] + along_y * inset) &
           (splat_int(face.cell.j) < cells.end[1] + along_y * (1 - inset));
}

// Excludes shorelines, jets, and films that friction dominates.
KERNEL_FUNCTION Mask is_bank_face(const AdvectAlongBanks *args, Face face) {
    const Real low = load_face_depth(args->water, face, -1),
               high = load_face_depth(args->water, face, 0), depth = min_real(low, high),
               step =
                   abs_real(load_difference(get_channel(args->step.kick.ground, BED), face, -1, 0));
    const Mask is_near = test_bank_bit(load_bank_word(args->banks, face.axis, face.cell),
                                       PLANE_NEAR_CORNER, face.cell);
    const CellVelocity velocity = {
        load_channel_at(args->intermediate, VELOCITY_X + face.axis, face.cell),
        average_tangential(args->intermediate, face)};
    return is_near &
           (velocity.u * velocity.u + velocity.v * velocity.v <
            MAX_FROUDE * MAX_FROUDE * args->step.gravity * depth) &
           is_face_in_range(args->cells, face, args->is_periodic[face.axis]) &
           (depth > MIN_FILM_RATIO * compute_film_depth(args->step, face, 0, is_near) +
                        args->step.kick.minimum_depth) &
           (depth > MIN_DEPTH_RATIO * max_real(max_real(low, high), step));
}

KERNEL_FUNCTION void update_bank_faces(const AdvectAlongBanks *args, Index2 cell) {
    Mask is_selected[2];
    for (int axis = 0; axis < 2; axis++)
        is_selected[axis] = is_bank_face(args, get_low_face(cell, axis));
    if (!any_lane(is_selected[0] | is_selected[1]))
        return;
    const BankCell own = evaluate_bank_cell(args, cell);
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        const Face face = get_low_face(cell, axis);
        // An outlet has no pressure gradient to make up for a loss, so only friction acts there.
        const Real advected =
            select_real(is_face_in_range(args->cells, face, 1), advect_bank_face(args, face, own),
                        load_channel_at(args->intermediate, VELOCITY_X + axis, cell));
        store_channel_at(args->water, VELOCITY_X + axis, cell,
                         select_real(is_selected[axis], kick_wet_face(args, face, advected),
                                     load_channel_at(args->water, VELOCITY_X + axis, cell)));
    }
}

// Replaces the velocities that the step's last pass gave these faces.
LANE_KERNEL advect_along_banks(const AdvectAlongBanks *args, Index2 idx) {
    const Index2 first = {idx.i, idx.j * args->step.region.row_count};
    const int state = load_int(args->flags, get_block_index(args->step.blocks, first)),
              level = get_time_level(state, FACE_LEVEL_SHIFT);
    if (state < BLOCK_ACTIVE || level > args->step.due_level ||
        !any_lane(load_bank_word(args->banks, 0, first) + load_bank_word(args->banks, 1, first) >
                  0.0f))
        return;
    AdvectAlongBanks scaled = *args;
    scaled.step = scale_time_step(args->step, level);
    for (int j = first.j; j < min_int(first.j + args->step.region.row_count, args->water.ny + 1);
         j++) {
        const Index2 cell = {first.i, j};
        if (any_lane(test_bank_bit(load_bank_word(args->banks, 0, cell), PLANE_NEAR_CORNER, cell) |
                     test_bank_bit(load_bank_word(args->banks, 1, cell), PLANE_NEAR_CORNER, cell)))
            update_bank_faces(&scaled, cell);
    }
}
