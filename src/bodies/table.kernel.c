// The equations of motion of rigid bodies, with one body in each lane.
#include "bodies/table.kernel.h"
#include "bodies/host_forces_kernels.h"
#include "grid/grid3.kernel.h"
#include "grid/reduction.kernel.h"

typedef struct Matrix3 {
    Vector3 rows[3];
} Matrix3;

typedef struct Matrix6 {
    Real elements[DOF_MATRIX_SIZE];
} Matrix6;

KERNEL_FUNCTION Matrix3 gather_body_matrix(Array table, Ints bodies, int word) {
    Matrix3 matrix;
    for (int row = 0; row < 3; row++)
        matrix.rows[row] = gather_body_vector(table, bodies, word + 3 * row);
    return matrix;
}

KERNEL_FUNCTION Vector3 multiply_vector(Matrix3 matrix, Vector3 vector) {
    return make_vector(dot_vectors(matrix.rows[0], vector), dot_vectors(matrix.rows[1], vector),
                       dot_vectors(matrix.rows[2], vector));
}

// ---- Poses ----

typedef struct Quaternion {
    Vector3 vector;
    Real scalar;
} Quaternion;

// `rotation` is a rotation vector. The series for the tangent of its half-angle is exact to
// rounding below 0.25 rad, and any length gives a valid orientation.
KERNEL_FUNCTION Quaternion rotate_quaternion(Quaternion q, Vector3 rotation) {
    const Real square = min_real(0.25f * dot_vectors(rotation, rotation), splat(2.0f));
    const Vector3 tangent =
        scale_vector(rotation, 0.5f + square * (0.16666667f + square * 0.066666667f));
    const Vector3 vector = add_scaled_vector(add_scaled_vector(q.vector, tangent, q.scalar),
                                             cross_vectors(tangent, q.vector), splat(1.0f));
    const Real scalar = q.scalar - dot_vectors(tangent, q.vector),
               scale = 1.0f / sqrt_real(dot_vectors(vector, vector) + scalar * scalar);
    return (Quaternion){scale_vector(vector, scale), scalar * scale};
}

KERNEL_FUNCTION Matrix3 convert_to_matrix(Quaternion q) {
    Matrix3 matrix;
    UNROLLED
    for (int row = 0; row < 3; row++) {
        const int next = (row + 1) % 3, last = (row + 2) % 3;
        const Real x = q.vector.xyz[row], y = q.vector.xyz[next], z = q.vector.xyz[last];
        matrix.rows[row].xyz[row] = 1.0f - 2.0f * (y * y + z * z);
        matrix.rows[row].xyz[next] = 2.0f * (x * y - z * q.scalar);
        matrix.rows[row].xyz[last] = 2.0f * (x * z + y * q.scalar);
    }
    return matrix;
}

// The multiple of `period` that is at most `coordinate`, or 0 if the period is.
KERNEL_FUNCTION Real round_down_to_period(Real coordinate, float period) {
    if (period == 0.0f)
        return splat(0.0f);
    return period * floor_real(clamp_real(coordinate / period, -1e9f, 1e9f));
}

KERNEL_FUNCTION void advance_pose(const IntegrateBodyPoses *args, Ints bodies, Mask is_dynamic) {
    const Array table = args->table;
    const Real push_duration =
        min_real(gather_body_word(table, bodies, BODY_PUSH_DURATION), splat(args->dt));
    for (int axis = 0; axis < 3; axis++) {
        Real whole = gather_body_word(table, bodies, BODY_POSITION + axis);
        Real fraction = gather_body_word(table, bodies, BODY_POSITION_FRACTION + axis) +
                        args->dt * gather_body_word(table, bodies, BODY_VELOCITY + axis) +
                        push_duration * gather_body_word(table, bodies, BODY_PUSH + axis);
        fraction -= round_down_to_period(whole + fraction, args->periods[axis]);
        const Real carry = floor_real(clamp_real(fraction, -1e9f, 1e9f));
        whole += carry;
        scatter_body_word(table, bodies, BODY_POSITION + axis, whole, is_dynamic);
        scatter_body_word(table, bodies, BODY_POSITION_FRACTION + axis, fraction - carry,
                          is_dynamic);
    }
    const Vector3 rotation = add_scaled_vector(
        scale_vector(gather_body_vector(table, bodies, BODY_VELOCITY + 3), splat(args->dt)),
        gather_body_vector(table, bodies, BODY_PUSH + 3), push_duration);
    const Quaternion q =
        rotate_quaternion((Quaternion){gather_body_vector(table, bodies, BODY_ORIENTATION),
                                       gather_body_word(table, bodies, BODY_ORIENTATION + 3)},
                          rotation);
    scatter_body_vector(table, bodies, BODY_ORIENTATION, q.vector, is_dynamic);
    scatter_body_word(table, bodies, BODY_ORIENTATION + 3, q.scalar, is_dynamic);
    scatter_body_word(table, bodies, BODY_ANGLE,
                      gather_body_word(table, bodies, BODY_ANGLE) + rotation.xyz[2], is_dynamic);
}

LANE_KERNEL integrate_body_poses(const IntegrateBodyPoses *args, Index2 idx) {
    const Array table = args->table;
    const int first = args->first + get_first_lane_body(idx);
    if (first >= args->end)
        return;
    const Ints bodies = min_ints(iota(first), splat_int(args->end - 1));
    const Mask is_body = iota(first) < args->end;
    if (args->dt != 0.0f)
        advance_pose(args, bodies, is_body & (gather_body_word(table, bodies, BODY_MASS) > 0.0f));
    const Matrix3 axes =
        convert_to_matrix((Quaternion){gather_body_vector(table, bodies, BODY_ORIENTATION),
                                       gather_body_word(table, bodies, BODY_ORIENTATION + 3)});
    const Matrix3 half_axes = gather_body_matrix(table, bodies, BODY_BOX_HALF_AXES);
    const Vector3 offset = gather_body_vector(table, bodies, BODY_BOX_CENTER);
    const Real radius = gather_body_word(table, bodies, BODY_BOX_RADIUS);
    for (int axis = 0; axis < 3; axis++) {
        const Vector3 extents = multiply_vector(half_axes, axes.rows[axis]);
        const Real extent = min_real(abs_real(extents.xyz[0]) + abs_real(extents.xyz[1]) +
                                         abs_real(extents.xyz[2]),
                                     radius),
                   center = gather_body_word(table, bodies, BODY_POSITION + axis) +
                            (gather_body_word(table, bodies, BODY_POSITION_FRACTION + axis) +
                             dot_vectors(axes.rows[axis], offset));
        scatter_body_vector(table, bodies, BODY_AXES + 3 * axis, axes.rows[axis], is_body);
        scatter_body_word(table, bodies, BODY_BOUNDS + axis, center - extent, is_body);
        scatter_body_word(table, bodies, BODY_BOUNDS + 3 + axis, center + extent, is_body);
    }
    for (int k = 0; k < LEAD_WORD_COUNT; k++)
        scatter_body_word(table, bodies, BODY_DRIFT_VELOCITY + k,
                          gather_body_word(table, bodies, BODY_VELOCITY + k), is_body);
}

// ---- Velocities ----

// R I R^T
KERNEL_FUNCTION Matrix3 rotate_tensor(Matrix3 axes, Matrix3 tensor) {
    Matrix3 rotated;
    for (int row = 0; row < 3; row++)
        rotated.rows[row] = multiply_vector(axes, multiply_vector(tensor, axes.rows[row]));
    return rotated;
}

// Gauss-Jordan elimination of a positive definite matrix. The rows and columns of the components
// in the bit mask `locks` are left out, and are zero in the result.
KERNEL_FUNCTION Matrix6 invert_free_components(Matrix6 matrix, Ints locks) {
    Matrix6 inverse = matrix;
    for (int pivot = 0; pivot < DOF_COUNT; pivot++) {
        const int first = pivot * DOF_COUNT;
        const Real scale =
            zero_unless((locks & (1 << pivot)) == 0,
                        1.0f / max_real(inverse.elements[first + pivot], splat(1e-30f)));
        inverse.elements[first + pivot] = splat(1.0f);
        for (int column = 0; column < DOF_COUNT; column++)
            inverse.elements[first + column] *= scale;
        for (int row = 0; row < DOF_COUNT; row++) {
            if (row != pivot) {
                const Real factor = inverse.elements[row * DOF_COUNT + pivot];
                inverse.elements[row * DOF_COUNT + pivot] = splat(0.0f);
                for (int column = 0; column < DOF_COUNT; column++)
                    inverse.elements[row * DOF_COUNT + column] -=
                        factor * inverse.elements[first + column];
            }
        }
    }
    return inverse;
}

KERNEL_FUNCTION Vector6 multiply_generalized(Matrix6 matrix, Vector6 vector) {
    Real sums[DOF_COUNT];
    for (int row = 0; row < DOF_COUNT; row++) {
        sums[row] = splat(0.0f);
        UNROLLED
        for (int column = 0; column < DOF_COUNT; column++)
            sums[row] += matrix.elements[row * DOF_COUNT + column] * get_component(vector, column);
    }
    return (Vector6){make_vector(sums[0], sums[1], sums[2]),
                     make_vector(sums[3], sums[4], sums[5])};
}

// The force of the spring. Its implicit part is that of the trapezoidal rule, which is stable and
// loses no energy at any stiffness.
KERNEL_FUNCTION Vector3 compute_spring_force(const AccelerateBodies *args, Ints bodies) {
    const Array table = args->table;
    Vector3 force;
    for (int axis = 0; axis < 3; axis++) {
        Real extension = (gather_body_word(table, bodies, BODY_POSITION + axis) -
                          gather_body_word(table, bodies, BODY_ANCHOR + axis)) +
                         gather_body_word(table, bodies, BODY_POSITION_FRACTION + axis);
        extension -=
            round_down_to_period(extension + 0.5f * args->periods[axis], args->periods[axis]);
        force.xyz[axis] = -gather_body_word(table, bodies, BODY_SPRING) * extension -
                          gather_body_word(table, bodies, BODY_SPRING + 1) *
                              gather_body_word(table, bodies, BODY_VELOCITY + axis);
    }
    return force;
}

// The change of velocity for an impulse, with the gyroscopic torque at the midpoint of the step,
// which conserves the energy of a free rotation. Its iteration needs under a radian in a step, so
// the torque fades beyond that.
KERNEL_FUNCTION Vector6 compute_velocity_change(Matrix6 response, Matrix3 inertia, Vector3 spin,
                                                Vector6 impulse, float dt) {
    const Real angle_squared = dt * dt * dot_vectors(spin, spin),
               weight = -dt / (1.0f + angle_squared * angle_squared);
    Vector6 change = impulse;
    Vector3 midpoint = spin;
    for (int iteration = 0; iteration < 3; iteration++) {
        const Vector3 torque = cross_vectors(midpoint, multiply_vector(inertia, midpoint));
        change = multiply_generalized(
            response,
            (Vector6){impulse.linear, add_scaled_vector(impulse.angular, torque, weight)});
        midpoint = add_scaled_vector(spin, change.angular, splat(0.5f));
    }
    return change;
}

// (M + dt (drag + damping) + dt^2 stiffness / 4) dv = dt force
LANE_KERNEL accelerate_bodies(const AccelerateBodies *args, Index2 idx) {
    const Array table = args->table;
    const float dt = args->dt;
    const int first = get_first_lane_body(idx);
    const Ints bodies = min_ints(iota(first), splat_int(args->count - 1));
    const Real mass = gather_body_word(table, bodies, BODY_MASS);
    const Mask is_dynamic = (iota(first) < args->count) & (mass > 0.0f);
    if (!any_lane(is_dynamic))
        return;
    const Matrix3 axes = gather_body_matrix(table, bodies, BODY_AXES),
                  inertia = rotate_tensor(axes, gather_body_matrix(table, bodies, BODY_INERTIA));
    Matrix6 drag;
    for (int element = 0; element < DOF_MATRIX_SIZE; element++)
        drag.elements[element] = dt * gather_body_word(table, bodies, BODY_DRAG + element);
    Matrix6 matrix = drag;
    for (int row = 0; row < 3; row++) {
        matrix.elements[row * DOF_COUNT + row] +=
            mass + dt * (gather_body_word(table, bodies, BODY_SPRING + 1) +
                         0.25f * dt * gather_body_word(table, bodies, BODY_SPRING));
        for (int column = 0; column < 3; column++)
            matrix.elements[(3 + row) * DOF_COUNT + 3 + column] += inertia.rows[row].xyz[column];
    }
    const Matrix6 response =
        invert_free_components(matrix, to_bits(gather_body_word(table, bodies, BODY_LOCKED_AXES)));

    // The fluid's load includes any analytic buoyancy.
    const Vector3 gravity = splat_vector(args->gravity[0], args->gravity[1], args->gravity[2]);
    const Real displaced_mass = args->buoyancy * gather_body_word(table, bodies, BODY_VOLUME);
    const Vector3 centroid =
                      multiply_vector(axes, gather_body_vector(table, bodies, BODY_CENTROID)),
                  center = multiply_vector(axes, gather_body_vector(table, bodies, BODY_CENTER));
    const Vector6 fluid = {
        add_scaled_vector(gather_body_vector(table, bodies, BODY_LOAD), gravity, -displaced_mass),
        add_scaled_vector(gather_body_vector(table, bodies, BODY_LOAD + 3),
                          cross_vectors(centroid, gravity), -displaced_mass)};
    const Vector6 other = {add_scaled_vector(compute_spring_force(args, bodies), gravity, mass),
                           scale_vector(cross_vectors(center, gravity), mass)};
    Real impulses[DOF_COUNT];
    for (int component = 0; component < DOF_COUNT; component++)
        impulses[component] =
            dt * ((get_component(fluid, component) + get_component(other, component)) +
                  gather_body_word(table, bodies, BODY_CONTACT_FORCE + component));
    const Vector6 change = compute_velocity_change(
                      response, inertia, gather_body_vector(table, bodies, BODY_VELOCITY + 3),
                      (Vector6){make_vector(impulses[0], impulses[1], impulses[2]),
                                make_vector(impulses[3], impulses[4], impulses[5])},
                      dt),
                  implicit_drag = multiply_generalized(drag, change);

    Mask has_diverged = get_empty_mask();
    for (int component = 0; component < DOF_COUNT; component++) {
        const Real velocity =
            flush_tiny(gather_body_word(table, bodies, BODY_VELOCITY + component) +
                       get_component(change, component));
        scatter_body_word(table, bodies, BODY_VELOCITY + component, velocity, is_dynamic);
        scatter_body_word(
            table, bodies, BODY_IMPULSE + component,
            gather_body_word(table, bodies, BODY_IMPULSE + component) +
                (dt * get_component(fluid, component) - get_component(implicit_drag, component)),
            is_dynamic);
        has_diverged = has_diverged | (is_dynamic & is_not_finite(velocity * velocity * 1e6f));
    }
    for (int element = 0; element < DOF_MATRIX_SIZE; element++)
        scatter_body_word(table, bodies, BODY_RESPONSE + element, response.elements[element],
                          is_dynamic);
    if (any_lane(has_diverged))
        set_if_zero(args->error_flag, 0, args->step_tag);
}

// An impact does not continue, so contacts only reduce the lead.
LANE_KERNEL update_body_lead(const UpdateBodyLead *args, Index2 idx) {
    const Array table = args->table;
    const int first = args->first + get_first_lane_body(idx);
    const Ints bodies = min_ints(iota(first), splat_int(args->end - 1));
    const Mask is_body = iota(first) < args->end;
    for (int k = 0; k < LEAD_WORD_COUNT && first < args->end; k++) {
        const Real value = gather_body_word(table, bodies, BODY_VELOCITY + k),
                   lead = gather_body_word(table, bodies, BODY_LEAD + k);
        Real result =
            args->fraction * (value - gather_body_word(table, bodies, BODY_DRIFT_VELOCITY + k)) +
            args->retention * lead;
        if (args->mode == LEAD_LIMIT)
            result = minmod(result, lead);
        if (args->mode == LEAD_ADD)
            scatter_body_word(table, bodies, BODY_VELOCITY + k, value + lead, is_body);
        else
            scatter_body_word(table, bodies, BODY_LEAD + k, result, is_body);
    }
}

// A body outside the domain does not limit the time step.
WORKGROUP_KERNEL reduce_body_speed(const ReduceBodySpeed *args, Workgroup group) {
    const Array table = args->table;
    Real max_speed = splat(load_float(args->result.values, args->result.first));
    for (int first = group.invocation_index * LANES; first < args->count;
         first += WORKGROUP_SIZE * LANES) {
        const Ints bodies = min_ints(iota(first), splat_int(args->count - 1));
        const Vector3 velocity = gather_body_vector(table, bodies, BODY_VELOCITY),
                      spin = gather_body_vector(table, bodies, BODY_VELOCITY + 3);
        Mask is_counted = gather_body_word(table, bodies, BODY_MASS) > 0.0f;
        for (int axis = 0; axis < args->axis_count; axis++)
            is_counted = is_counted &
                         (gather_body_word(table, bodies, BODY_BOUNDS + axis) < args->size[axis]) &
                         (gather_body_word(table, bodies, BODY_BOUNDS + 3 + axis) > -1.0f);
        max_speed = max_where(max_speed, is_counted,
                              args->scale * (sqrt_real(dot_vectors(velocity, velocity)) +
                                             sqrt_real(dot_vectors(spin, spin)) *
                                                 gather_body_word(table, bodies, BODY_RADIUS)));
    }
    store_max_partial(group, 0, max_speed);
    reduce_workgroup(args->result, group);
}

// Each lane has one word of every body.
LANE_KERNEL shift_bodies(const ShiftBodies *args, Index2 idx) {
    for (int body = args->first; body < args->end; body++)
        store_ints(args->table, (body - 1) * BODY_WORD_COUNT + idx.i,
                   load_ints(args->table, body * BODY_WORD_COUNT + idx.i));
}

// ---- Host engines ----

// A higher value follows a changing load sooner, but damps a light body less.
static const float HOST_FORCE_RELAXATION = 0.5f;

// Component `k` of the velocity followed by the impulse, as the host sees it.
KERNEL_FUNCTION Real gather_without_lead(const UpdateHostForces *args, Ints bodies, int k) {
    return gather_body_word(args->table, bodies, BODY_VELOCITY + k) -
           to_float(args->has_lead) * gather_body_word(args->table, bodies, BODY_LEAD + k);
}

// The change of a body's momentum if it takes the velocity of its record.
KERNEL_FUNCTION Vector6 compute_momentum_change(const UpdateHostForces *args, Ints bodies,
                                                Ints records) {
    const Array table = args->table;
    Vector6 change;
    for (int axis = 0; axis < 3; axis++) {
        change.linear.xyz[axis] =
            gather(args->records, records + 1 + axis) - gather_without_lead(args, bodies, axis);
        change.angular.xyz[axis] =
            gather(args->records, records + 4 + axis) - gather_without_lead(args, bodies, 3 + axis);
    }
    const Matrix3 inertia = rotate_tensor(gather_body_matrix(table, bodies, BODY_AXES),
                                          gather_body_matrix(table, bodies, BODY_INERTIA));
    return (Vector6){scale_vector(change.linear, gather_body_word(table, bodies, BODY_MASS)),
                     multiply_vector(inertia, change.angular)};
}

// Only the part of the host's force that balances the fluid and the weight is sustained. The rest
// is an impact or an acceleration, which the new velocity already includes.
LANE_KERNEL update_host_forces(const UpdateHostForces *args, Index2 idx) {
    const Array table = args->table;
    const int first = get_first_lane_body(idx);
    if (first >= args->count)
        return;
    const Ints records = min_ints(iota(first), splat_int(args->count - 1)) * HOST_RECORD_WORD_COUNT,
               bodies = to_bits(gather(args->records, records));
    const Vector6 change = compute_momentum_change(args, bodies, records);
    for (int component = 0; component < DOF_COUNT; component++) {
        Real load = args->rate * gather_without_lead(args, bodies, DOF_COUNT + component);
        if (component < 3)
            load += args->gravity[component] * gather_body_word(table, bodies, BODY_MASS);
        Real force = gather_body_word(table, bodies, BODY_CONTACT_FORCE + component);
        force += HOST_FORCE_RELAXATION *
                 (minmod(force + args->rate * get_component(change, component), -load) - force);
        if (args->rate == 0.0f)
            force = splat(0.0f);
        scatter_body_word(table, bodies, BODY_CONTACT_FORCE + component, flush_tiny(force),
                          iota(first) < args->count);
    }
}
