// The friction that brings a floating body to rest.
//
// The grid resolves neither the vortices at its edges nor its contact line. This friction stands in
// for them, and vanishes with the cell size. On heave and rotation it saturates at a small fraction
// of the weight. On drift through the liquid it fades with the speed, because the liquid does not
// receive its reaction.
#include "bodies/table.kernel.h"
#include "models/liquid/bodies/dynamics_kernels.h"
#include "models/liquid/state.kernel.h"

// In units of sqrt(g h): the stress over the density and the speed, and the speed of saturation.
static const float FRICTION_COEFFICIENT = 0.2f, SATURATION_SPEED = 0.15f;
static const float FRICTION_ARM = 0.7f; // of the body's radius

// The mean over those corners of each body's bounds that have liquid nearby, in m/s.
KERNEL_FUNCTION Vector3 sample_current(const AddFloatingFriction *args, Ints bodies) {
    const Grid3 grid = args->grid;
    Ints indices[6];
    for (int k = 0; k < 6; k++)
        indices[k] = floor_to_ints(clamp_real(
            grid.inverse_spacing[k % 3] * gather_body_word(args->table, bodies, BODY_BOUNDS + k),
            0.0f, to_float(grid.cells[k % 3] - 1)));
    Vector3 current;
    for (int axis = 0; axis < 3; axis++) {
        Real sum = splat(0.0f), count = splat(1e-6f);
        for (int corner = 0; corner < 8; corner++) {
            const int x = 3 * (corner % 2), y = 1 + 3 * (corner / 2 % 2), z = 2 + 3 * (corner / 4);
            const Real velocity =
                gather_sparse(grid, args->velocity, axis, indices[x], indices[y], indices[z]);
            sum += zero_if_unknown(velocity);
            count += mask_to_real(is_known(velocity));
        }
        current.xyz[axis] = sum / count;
    }
    return current;
}

LANE_KERNEL add_floating_friction(const AddFloatingFriction *args, Index2 idx) {
    const Array table = args->table;
    const int first = get_first_lane_body(idx);
    if (first >= args->count)
        return;
    const Ints bodies = min_ints(iota(first), splat_int(args->count - 1));
    const Real mass = gather_body_word(table, bodies, BODY_MASS),
               arm = FRICTION_ARM * gather_body_word(table, bodies, BODY_RADIUS);
    const Mask is_dynamic = (iota(first) < args->count) & (mass > 0.0f);
    const Vector3 up = splat_float3(args->up), force = gather_body_vector(table, bodies, BODY_LOAD),
                  velocity = gather_body_vector(table, bodies, BODY_VELOCITY),
                  spin = gather_body_vector(table, bodies, BODY_VELOCITY + 3);
    const Vector3 slip = add_scaled_vector(velocity, sample_current(args, bodies),
                                           splat(-args->inverse_unit)),
                  drift = add_scaled_vector(slip, up, -dot_vectors(slip, up));

    // Liquid that does not carry the body, as in free fall, has no friction.
    const Real drag = (FRICTION_COEFFICIENT * args->wave_speed) *
                      gather_body_word(table, bodies, FRICTION_AREA) *
                      saturate_real(dot_vectors(force, up) /
                                    (args->wave_speed * args->wave_speed * mass + 1e-20f));
    const float inverse_speed = 1.0f / (SATURATION_SPEED * args->wave_speed);
    const Real heave = dot_vectors(velocity, up),
               fading = 1.0f + inverse_speed * inverse_speed * dot_vectors(drift, drift),
               drift_drag = drag / (fading * fading), spin_drag = drag * (arm * arm);
    scatter_body_vector(table, bodies, BODY_LOAD,
                        add_scaled_vector(add_scaled_vector(force, drift, -drift_drag), up,
                                          -drag * heave / (1.0f + inverse_speed * abs_real(heave))),
                        is_dynamic);
    scatter_body_vector(
        table, bodies, BODY_LOAD + 3,
        add_scaled_vector(gather_body_vector(table, bodies, BODY_LOAD + 3), spin,
                          -spin_drag /
                              (1.0f + inverse_speed * arm * sqrt_real(dot_vectors(spin, spin)))),
        is_dynamic);

    // A widened body has the loads of its cut cells, so it also needs their inertia.
    const Real entrained = args->inverse_dt * gather_body_word(table, bodies, ENTRAINED_MASS);
    for (int axis = 0; axis < 3; axis++) {
        const int word = BODY_DRAG + axis * (DOF_COUNT + 1);
        scatter_body_word(table, bodies, word,
                          entrained + lerp(drift_drag, drag, up.xyz[axis] * up.xyz[axis]),
                          is_dynamic);
        scatter_body_word(table, bodies, word + 3 * (DOF_COUNT + 1), entrained + spin_drag,
                          is_dynamic);
    }
}
