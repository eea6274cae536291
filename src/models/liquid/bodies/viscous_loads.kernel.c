// Dynamic solids as unknowns of the viscous solve. A solid's velocity sets that of its fixed faces,
// and enters the drag of the free faces beside them. Its own equation is its momentum balance, with
// the reactions of both.
#include "models/liquid/bodies/cells.kernel.h"
#include "solvers/pcg/pcg_kernels.h"
#include "solvers/pcg/updates.kernel.h"
#include "solvers/stress/product.kernel.h"

// In cells: a face further from a solid has no stress or drag with it.
static const float MAX_COUPLING_DISTANCE = 1.5f;

// A fixed face's row norm over its diagonal element, about.
static const float NORM_RATIO = 3.0f;

typedef struct BodyFace {
    Mask is_own;
    Real distance;
    Vector6 weights; // the face's velocity for a unit of each component of the body's
} BodyFace;

KERNEL_FUNCTION BodyFace find_body_face(ViscousBodies bodies, int body, Field sdf,
                                        ScannedCells cells, int axis) {
    const Grid3 grid = bodies.grid;
    const Index3 p = cells.index;
    Real owner = splat(-1.0f), nearest = splat(2.0f * MAX_SDF_DISTANCE);
    UNROLLED
    for (int corner = 0; corner < 4; corner++) {
        const Index3 node =
            offset_index(offset_index(p, (axis + 1) % 3, corner % 2), (axis + 2) % 3, corner / 2);
        const Real distance = load_sparse(grid, sdf, SDF_DISTANCE, node);
        owner = select_real(distance < nearest, load_sparse(grid, sdf, SDF_OWNER, node), owner);
        nearest = min_real(nearest, distance);
    }
    BodyFace face;
    face.distance = average_over_face(grid, sdf, SDF_DISTANCE, p, axis);
    face.is_own = cells.is_in_box & is_in_grid(grid, p, axis) &
                  invert_mask(is_closed_side(grid, p, axis)) & (owner == to_float(body)) &
                  (abs_real(face.distance) < MAX_COUPLING_DISTANCE);
    face.weights =
        make_load(splat_vector(to_float(bool_to_int(axis == 0)), to_float(bool_to_int(axis == 1)),
                               to_float(bool_to_int(axis == 2))),
                  get_body_arm(bodies.table, body, get_domain_point(grid, p, axis)));
    return face;
}

KERNEL_FUNCTION Real dot_generalized(Vector6 u, Vector6 v) {
    return dot_vectors(u.linear, v.linear) + dot_vectors(u.angular, v.angular);
}

// ---- The body's equation, for one invocation ----

// The inverse of BODY_RESPONSE on the free components, in the table's units. If `dt` is 0, it is
// the body's own inertia, without the implicit parts of the spring and of BODY_DRAG.
KERNEL_FUNCTION Vector6 apply_mass(Array table, int body, Vector6 velocity, float dt) {
    const Vector3 spin = rotate_to_local(table, body, velocity.angular);
    const float mass = load_body_float(table, body, BODY_MASS) +
                       dt * (load_body_float(table, body, BODY_SPRING + 1) +
                             0.25f * dt * load_body_float(table, body, BODY_SPRING));
    Vector3 local;
    for (int axis = 0; axis < 3; axis++)
        local.xyz[axis] = dot_vectors(load_body_vector(table, body, BODY_INERTIA + 3 * axis), spin);
    Vector6 product = {velocity.linear, rotate_to_domain(table, body, local)};
    for (int axis = 0; axis < 3; axis++) {
        const int word = BODY_DRAG + axis * (DOF_COUNT + 1);
        product.linear.xyz[axis] *= mass + dt * load_body_float(table, body, word);
        product.angular.xyz[axis] += dt * load_body_float(table, body, word + 3 * (DOF_COUNT + 1)) *
                                     velocity.angular.xyz[axis];
    }
    return product;
}

// BODY_RESPONSE has no terms between translation and rotation, so scaling each keeps it symmetric.
KERNEL_FUNCTION void store_residual(ViscousBodies bodies, int body, Vector6 residual) {
    const Array table = bodies.table;
    Vector6 preconditioned;
    for (int row = 0; row < 3; row++) {
        const int word = BODY_RESPONSE + row * DOF_COUNT;
        preconditioned.linear.xyz[row] =
            load_body_float(table, body, VISCOUS_RELAXATION) *
            dot_vectors(load_body_vector(table, body, word), residual.linear);
        preconditioned.angular.xyz[row] =
            load_body_float(table, body, VISCOUS_RELAXATION + 1) *
            dot_vectors(load_body_vector(table, body, word + 3 * DOF_COUNT + 3), residual.angular);
    }
    store_generalized(table, body, VISCOUS_RESIDUAL, residual);
    store_generalized(table, body, VISCOUS_PRECONDITIONED, preconditioned);
}

// What rn_accelerate_bodies has added to the velocity, in m/s.
KERNEL_FUNCTION Vector6 get_forced_change(ViscousBodies bodies, int body) {
    return scale_generalized(
        add_scaled_generalized(load_generalized(bodies.table, body, BODY_VELOCITY),
                               load_generalized(bodies.table, body, BODY_DRIFT_VELOCITY),
                               splat(-1.0f)),
        splat(bodies.unit));
}

// Returns a norm of the residual.
KERNEL_FUNCTION float start_body(ViscousBodies bodies, int body, Workgroup group) {
    const Array table = bodies.table;
    for (int block = 0; block < 2; block++) {
        Real response = splat(0.0f);
        for (int k = 3 * block; k < 3 * block + 3; k++)
            response = max_real(
                response, splat(load_body_float(table, body, BODY_RESPONSE + k * (DOF_COUNT + 1))));
        store_float(table, body * BODY_WORD_COUNT + VISCOUS_RELAXATION + block,
                    1.0f / (bodies.inertia +
                            get_sum(group, SUM_LINEAR_DRAG + block) / 3.0f * first_lane(response)));
    }
    const Vector6 residual = add_scaled_generalized(
                      get_generalized_sum(group, 0),
                      apply_mass(table, body, get_forced_change(bodies, body), bodies.dt),
                      splat(bodies.inertia)),
                  zero = scale_generalized(residual, splat(0.0f));
    store_generalized(table, body, VISCOUS_CHANGE, zero);
    store_generalized(table, body, VISCOUS_DIRECTION, zero);
    store_generalized(table, body, VISCOUS_APPLIED_DIRECTION, zero);
    store_residual(bodies, body, residual);
    return first_lane(sqrt_real(dot_generalized(residual, residual))) /
           (1.0f + get_sum(group, SUM_LINEAR_DRAG));
}

// ---- The faces ----

// The part of a face's diagonal that is drag on a solid, as opposed to inertia and drag on a wall.
KERNEL_FUNCTION Real get_solid_drag(const ReduceViscousBodies *args, Index3 p, int axis,
                                    int entry) {
    const Grid3 grid = args->bodies.grid;
    Real drag = load_at_offset(args->matrix, STRESS_DIAGONAL + axis, entry) -
                load_at_offset(args->matrix, STRESS_INERTIA + axis, entry);
    for (int side = 0; side < 6; side++)
        if ((args->no_slip_sides & (1 << side)) != 0)
            drag -= zero_if(is_in_grid(grid, get_neighbor_index(p, side), axis),
                            splat(2.0f * get_laplacian_weight(grid, side / 2)));
    return positive_part(drag);
}

KERNEL_FUNCTION void add_face_forces(const ReduceViscousBodies *args, int body, Workgroup group,
                                     ScannedCells cells, int axis, Vector6 velocity) {
    const Grid3 grid = args->bodies.grid;
    const Index3 p = cells.index;
    const BodyFace face = find_body_face(args->bodies, body, args->sdf, cells, axis);
    const int entry = get_vector_offset(grid, args->matrix, p),
              offset = get_vector_offset(grid, args->vectors, p);
    if (!any_lane(face.is_own) || !has_active_faces(args->matrix, entry))
        return;
    int channel = STRESS_CORRECTION;
    if (args->is_start != 0)
        channel = STRESS_SOLUTION;
    const Mask is_fixed = face.is_own & (face.distance <= 0.0f),
               is_free = face.is_own &
                         (load_at_offset(args->matrix, STRESS_INERTIA + axis, entry) > 0.0f);
    const Real solid_velocity = dot_generalized(face.weights, velocity),
               drag = zero_unless(is_free, get_solid_drag(args, p, axis, entry));
    Real force = zero_unless(
        is_free, drag * (load_at_offset(args->vectors, channel + axis, offset) - solid_velocity));
    if (any_lane(is_fixed))
        force -= zero_unless(
            is_fixed,
            apply_stresses((StressOperand){grid, args->matrix, args->vectors, channel}, axis, p));
    if (args->is_start != 0) {
        const Real stiffness =
            drag +
            zero_unless(is_fixed, load_at_offset(args->matrix, STRESS_DIAGONAL + axis, entry) /
                                      (NORM_RATIO * FIXED_FACE_DRAG));
        add_to_sum(group, SUM_LINEAR_DRAG, cells.lane, stiffness);
        add_to_sum(group, SUM_ANGULAR_DRAG, cells.lane,
                   stiffness * dot_vectors(face.weights.angular, face.weights.angular));
    } else {
        scatter_ints(args->vectors.data,
                     iota(get_channel(args->vectors, STRESS_SCRATCH + axis).origin + offset),
                     to_bits(load_at_offset(args->vectors, STRESS_SCRATCH + axis, offset) -
                             drag * solid_velocity),
                     drag > 0.0f);
    }
    add_generalized_sum(group, 0, cells.lane, scale_generalized(face.weights, force), face.is_own);
}

WORKGROUP_KERNEL reduce_viscous_bodies(const ReduceViscousBodies *args, Workgroup group) {
    const ViscousBodies bodies = args->bodies;
    const Array table = bodies.table;
    const Partials partials = args->partials;
    const bool is_start = args->is_start != 0;
    if (workgroup_uniform_condition(!is_start && !is_solver_running(partials.values)))
        return;
    float results[PCG_QUANTITY_COUNT];
    for (int k = 0; k < PCG_QUANTITY_COUNT; k++)
        results[k] = 0.0f;
    for (int body = group.index; body < bodies.count; body += bodies.workgroup_count) {
        const BoxScan scan = begin_box_scan(get_body_box(bodies.grid, table, body, 1.0f, 1));
        Vector6 velocity = load_generalized(table, body, VISCOUS_PRECONDITIONED);
        if (is_start)
            velocity = scale_generalized(load_generalized(table, body, BODY_DRIFT_VELOCITY),
                                         splat(bodies.unit));
        clear_sums(group, VISCOUS_SUM_COUNT);
        workgroup_barrier();
        for (int first = 0; first < scan.item_count; first += WORKGROUP_SIZE) {
            const ScannedCells cells = get_scanned_cells(scan, group, first);
            for (int axis = 0; axis < 3 && is_row_stored(bodies.grid, args->matrix, cells.index);
                 axis++)
                add_face_forces(args, body, group, cells, axis, velocity);
        }
        finish_sums(group, VISCOUS_SUM_COUNT);
        if (group.invocation_index == 0 && load_body_float(table, body, BODY_MASS) > 0.0f) {
            if (is_start) {
                results[PCG_START_NORM] = first_lane(max_real(
                    splat(results[PCG_START_NORM]), splat(start_body(bodies, body, group))));
            } else {
                const Real scale = splat(load_float(partials.values, PCG_INVERSE_INITIAL_NORM));
                const Vector6 applied = add_scaled_generalized(
                                  scale_generalized(get_generalized_sum(group, 0), splat(-1.0f)),
                                  apply_mass(table, body, velocity, bodies.dt),
                                  splat(bodies.inertia)),
                              scaled = scale_generalized(velocity, scale);
                store_generalized(table, body, VISCOUS_APPLIED, applied);
                results[PCG_R_DOT_Z] +=
                    first_lane(scale * dot_generalized(scaled, load_generalized(table, body,
                                                                                VISCOUS_RESIDUAL)));
                results[PCG_Z_DOT_AZ] += first_lane(scale * dot_generalized(scaled, applied));
            }
        }
    }
    for (int k = 0; k < PCG_QUANTITY_COUNT; k++)
        if (group.invocation_index == 0 && k < partials.quantity_count)
            store_float(partials.values, partials.first + k * partials.pitch + group.index,
                        results[k]);
}

WORKGROUP_KERNEL expand_viscous_bodies(const ExpandViscousBodies *args, Workgroup group) {
    const ViscousBodies bodies = args->bodies;
    const BoxScan scan =
        begin_box_scan(get_body_box(bodies.grid, bodies.table, group.index, 0.0f, 1));
    const Vector6 velocity = load_generalized(bodies.table, group.index, args->word);
    for (int first = 0; first < scan.item_count; first += WORKGROUP_SIZE) {
        const ScannedCells cells = get_scanned_cells(scan, group, first);
        const int offset = get_vector_offset(bodies.grid, args->target, cells.index);
        for (int axis = 0; axis < 3 && is_row_stored(bodies.grid, args->target, cells.index);
             axis++) {
            const BodyFace face = find_body_face(bodies, group.index, args->sdf, cells, axis);
            Real value = dot_generalized(face.weights, velocity);
            if (args->gain != 0.0f)
                value =
                    load_at_offset(args->target, args->channel + axis, offset) + args->gain * value;
            scatter_ints(args->target.data,
                         iota(get_channel(args->target, args->channel + axis).origin + offset),
                         to_bits(value), face.is_own & (face.distance <= 0.0f));
        }
    }
}

KERNEL_FUNCTION void update_body(ViscousBodies bodies, int body, PcgUpdate update) {
    const Array table = bodies.table;
    const Vector6 direction = add_scaled_generalized(
                      load_generalized(table, body, VISCOUS_PRECONDITIONED),
                      load_generalized(table, body, VISCOUS_DIRECTION), splat(update.beta)),
                  applied = add_scaled_generalized(
                      load_generalized(table, body, VISCOUS_APPLIED),
                      load_generalized(table, body, VISCOUS_APPLIED_DIRECTION), splat(update.beta));
    store_generalized(table, body, VISCOUS_DIRECTION, direction);
    store_generalized(table, body, VISCOUS_APPLIED_DIRECTION, applied);
    store_generalized(table, body, VISCOUS_CHANGE,
                      add_scaled_generalized(load_generalized(table, body, VISCOUS_CHANGE),
                                             direction, splat(update.alpha)));
    store_residual(bodies, body,
                   add_scaled_generalized(load_generalized(table, body, VISCOUS_RESIDUAL), applied,
                                          splat(-update.alpha)));
}

// An explicit step is one application of the preconditioner.
KERNEL_FUNCTION void finish_body(ViscousBodies bodies, int body, bool is_explicit) {
    const Array table = bodies.table;
    if (is_explicit)
        store_generalized(table, body, VISCOUS_CHANGE,
                          load_generalized(table, body, VISCOUS_PRECONDITIONED));
    const Vector6 change =
        scale_generalized(add_scaled_generalized(load_generalized(table, body, VISCOUS_CHANGE),
                                                 get_forced_change(bodies, body), splat(-1.0f)),
                          splat(1.0f / bodies.unit));
    store_generalized(
        table, body, BODY_VELOCITY,
        add_scaled_generalized(load_generalized(table, body, BODY_VELOCITY), change, splat(1.0f)));
    store_generalized(table, body, BODY_IMPULSE,
                      add_scaled_generalized(load_generalized(table, body, BODY_IMPULSE),
                                             apply_mass(table, body, change, 0.0f), splat(1.0f)));
}

// A workgroup of one invocation for each body.
WORKGROUP_KERNEL update_viscous_bodies(const UpdateViscousBodies *args, Workgroup group) {
    if (group.invocation_index != 0 ||
        load_body_float(args->bodies.table, group.index, BODY_MASS) == 0.0f)
        return;
    if (args->mode != BODIES_UPDATE)
        finish_body(args->bodies, group.index, args->mode == BODIES_STEP_EXPLICITLY);
    else if (load_float(args->scalars, PCG_ALPHA) != 0.0f)
        update_body(args->bodies, group.index, load_pcg_update(args->scalars));
}
