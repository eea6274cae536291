// The products with J and its transpose. A workgroup takes one body at a time.
#include "bodies/rows.kernel.h"
#include "solvers/pcg/pcg_kernels.h"
#include "solvers/pcg/updates.kernel.h"

typedef struct Extended {
    float values[EXTENDED_COUNT];
} Extended;

// The same for each lane.
typedef struct LaneExtended {
    Real values[EXTENDED_COUNT];
} LaneExtended;

// Thousands of small bodies exceed the cache. This fetches the table's words for the body after the
// next, and `plane_count` planes of the next one's first rows.
KERNEL_FUNCTION void prefetch_bodies(CoupledBodies bodies, int body, int plane_count) {
    if (LANES == 1 || body + 2 >= bodies.count)
        return;
    const int words = (body + 2) * BODY_WORD_COUNT,
              first = load_body_int(bodies.table, body + 1, BODY_FIRST_ROW),
              end = first + min_int(load_body_int(bodies.table, body + 1, BODY_ROW_COUNT),
                                    2 * ROW_BLOCK_SIZE);
    prefetch_word(bodies.table, words + BODY_FIRST_ROW);
    UNROLLED
    for (int line = 0; line < 3; line++) {
        prefetch_word(bodies.table, words + BODY_RESPONSE + 16 * line);
        prefetch_word(bodies.table, words + BODY_ROW_COUNT + 14 * line);
    }
    for (int row = first; row < end; row += ROW_BLOCK_SIZE)
        for (int plane = 0; plane < plane_count; plane++)
            prefetch_word(bodies.rows.values, get_row_word(plane, row));
}

// ---- J x ----

// Leaves the sums of x times each weight, and then that of x, for get_impulse. With
// MEASURED_SUM_COUNT, x is z: it stores D z, and also leaves the sum of scale^2 z . D z. It has
// barriers.
KERNEL_FUNCTION void sum_rows(CoupledBodies bodies, int body, Workgroup group, Array x, int origin,
                              float scale, int sum_count) {
    const int first = load_body_int(bodies.table, body, BODY_FIRST_ROW),
              count = load_body_int(bodies.table, body, BODY_ROW_COUNT);
    const Array rows = bodies.rows.values;
    workgroup_barrier();
    for (int lane = group.invocation_index * LANES; lane < count_sum_lanes();
         lane += WORKGROUP_SIZE * LANES) {
        Real sums[MEASURED_SUM_COUNT];
        UNROLLED
        for (int k = 0; k < MEASURED_SUM_COUNT; k++)
            sums[k] = splat(0.0f);
        for (int row = first + lane; row < first + count; row += count_sum_lanes()) {
            const Mask is_row = iota(row) < first + count;
            const Ints unknown =
                select_ints(is_row, load_ints(rows, get_row_word(ROW_UNKNOWN, row)), splat_int(0));
            const Real value = zero_unless(is_row, gather(x, origin + unknown));
            UNROLLED
            for (int k = 0; k < DOF_COUNT; k++)
                sums[k] +=
                    zero_unless(is_row, value * load(rows, get_row_word(ROW_WEIGHTS + k, row)));
            sums[DOF_COUNT] += value;
            if (sum_count == MEASURED_SUM_COUNT) {
                const Real scaled =
                    zero_unless(is_row, value * load(rows, get_row_word(ROW_DIAGONAL, row)));
                store(rows, get_row_word(ROW_SCALED_VECTOR, row), scaled);
                sums[EXTENDED_COUNT] += (scale * value) * (scale * scaled);
            }
        }
        UNROLLED
        for (int k = 0; k < sum_count; k++)
            store_shared(group, k * count_sum_lanes() + lane, sums[k]);
    }
    finish_sums(group, sum_count);
}

KERNEL_FUNCTION Extended get_impulse(Array table, int body, Workgroup group, float scale) {
    const float sum = get_sum(group, DOF_COUNT);
    Extended impulse;
    UNROLLED
    for (int k = 0; k < DOF_COUNT; k++)
        impulse.values[k] =
            scale * (get_sum(group, k) + sum * load_body_float(table, body, BODY_CLOSURE + k));
    impulse.values[DOF_COUNT] = 0.0f;
    return impulse;
}

// The product with the matrix at `word`, extended.
KERNEL_FUNCTION Extended multiply_body_matrix(Array table, int body, int word, Extended vector) {
    Extended product;
    product.values[DOF_COUNT] = 0.0f;
    UNROLLED
    for (int row = 0; row < DOF_COUNT; row++) {
        float sum = 0.0f;
        UNROLLED
        for (int column = 0; column < DOF_COUNT; column++)
            sum += load_body_float(table, body, word + row * DOF_COUNT + column) *
                   vector.values[column];
        product.values[row] = sum;
        product.values[DOF_COUNT] += sum * load_body_float(table, body, BODY_CLOSURE + row);
    }
    return product;
}

// Returns z . B z, scaled as the solver's dot products are. The update cannot store the direction,
// because other workgroups read it, so the next iteration does that here.
KERNEL_FUNCTION float store_preconditioned(CoupledBodies bodies, int body, Workgroup group,
                                           Array scalars) {
    const Array table = bodies.table;
    const float scale = load_float(scalars, PCG_INVERSE_INITIAL_NORM),
                beta = load_float(scalars, PCG_BETA);
    const bool is_first = load_int(scalars, PCG_ITERATIONS) == 0;
    const Extended impulse = get_impulse(table, body, group, bodies.cell_volume),
                   velocity = multiply_body_matrix(table, body, BODY_RESPONSE, impulse);
    Extended direction;
    float energy = 0.0f;
    UNROLLED
    for (int k = 0; k < EXTENDED_COUNT; k++) {
        direction.values[k] = 0.0f;
        if (!is_first)
            direction.values[k] = load_body_float(table, body, BODY_PRECONDITIONED + k) +
                                  beta * load_body_float(table, body, BODY_DIRECTION + k);
        energy += (scale * impulse.values[k]) * (scale * velocity.values[k]);
    }
    UNROLLED
    for (int k = 0; k < EXTENDED_COUNT; k++) {
        store_float(table, body * BODY_WORD_COUNT + BODY_DIRECTION + k, direction.values[k]);
        store_float(table, body * BODY_WORD_COUNT + BODY_PRECONDITIONED + k, velocity.values[k]);
    }
    return energy / bodies.cell_volume - get_sum(group, EXTENDED_COUNT);
}

WORKGROUP_KERNEL measure_coupling(const MeasureCoupling *args, Workgroup group) {
    const CoupledBodies bodies = args->bodies;
    const Partials partials = args->partials;
    if (workgroup_uniform_condition(!is_solver_running(partials.values)))
        return;
    float energy = 0.0f;
    for (int body = group.index * bodies.count / bodies.workgroup_count;
         body < (group.index + 1) * bodies.count / bodies.workgroup_count; body++) {
        prefetch_bodies(bodies, body, ROW_SCALED_DIRECTION);
        if (workgroup_uniform_condition(load_body_int(bodies.table, body, BODY_ROW_COUNT) > 0)) {
            sum_rows(bodies, body, group, args->preconditioned, args->origin,
                     load_float(partials.values, PCG_INVERSE_INITIAL_NORM), MEASURED_SUM_COUNT);
            if (group.invocation_index == 0)
                energy += store_preconditioned(bodies, body, group, partials.values);
        }
    }
    for (int quantity = 0; group.invocation_index == 0 && quantity < PCG_QUANTITY_COUNT; quantity++)
        store_float(partials.values, partials.first + quantity * partials.pitch + group.index,
                    to_float(bool_to_int(quantity == PCG_Z_DOT_AZ)) * energy);
}

// v += W J x. The drag takes back a part of that impulse.
KERNEL_FUNCTION void apply_impulse(const ApplyBodyPressure *args, int body, Workgroup group) {
    const Array table = args->bodies.table;
    const Extended impulse = get_impulse(table, body, group,
                                         args->bodies.cell_volume * args->inverse_unit),
                   change = multiply_body_matrix(table, body, BODY_RESPONSE, impulse),
                   drag = multiply_body_matrix(table, body, BODY_DRAG, change);
    Extended velocity, total;
    UNROLLED
    for (int k = 0; k < DOF_COUNT; k++) {
        velocity.values[k] = load_body_float(table, body, BODY_VELOCITY + k) + change.values[k];
        total.values[k] = load_body_float(table, body, BODY_IMPULSE + k) +
                          (impulse.values[k] - args->dt * drag.values[k]);
    }
    UNROLLED
    for (int k = 0; k < DOF_COUNT; k++) {
        store_float(table, body * BODY_WORD_COUNT + BODY_VELOCITY + k, velocity.values[k]);
        store_float(table, body * BODY_WORD_COUNT + BODY_IMPULSE + k, total.values[k]);
        store_float(table, body * BODY_WORD_COUNT + BODY_PRESSURE_IMPULSE + k, impulse.values[k]);
    }
}

WORKGROUP_KERNEL apply_body_pressure(const ApplyBodyPressure *args, Workgroup group) {
    prefetch_bodies(args->bodies, group.index, ROW_DIAGONAL);
    sum_rows(args->bodies, group.index, group, args->solution, args->origin, 0.0f, EXTENDED_COUNT);
    if (group.invocation_index == 0 &&
        load_body_float(args->bodies.table, group.index, BODY_MASS) > 0.0f)
        apply_impulse(args, group.index, group);
}

// ---- J^T v ----

// A linear combination of two vectors of the table.
typedef struct VelocitySource {
    int first_word, second_word;
    float first_scale, second_scale;
    bool is_extended; // it is alpha p, whose product with D is then omitted
    float beta;
} VelocitySource;

KERNEL_FUNCTION LaneExtended gather_velocity(Array table, Ints bodies, VelocitySource source) {
    LaneExtended velocity;
    UNROLLED
    for (int k = 0; k < EXTENDED_COUNT; k++)
        velocity.values[k] =
            source.first_scale * gather_body_word(table, bodies, source.first_word + k) +
            source.second_scale * gather_body_word(table, bodies, source.second_word + k);
    if (!source.is_extended) {
        velocity.values[DOF_COUNT] = splat(0.0f);
        UNROLLED
        for (int k = 0; k < DOF_COUNT; k++)
            velocity.values[DOF_COUNT] +=
                velocity.values[k] * gather_body_word(table, bodies, BODY_CLOSURE + k);
    }
    return velocity;
}

KERNEL_FUNCTION Real compute_outflow(CouplingRows rows, int plane, int row, LaneExtended velocity) {
    Real outflow = velocity.values[DOF_COUNT];
    UNROLLED
    for (int k = 0; k < DOF_COUNT; k++)
        outflow += velocity.values[k] * load(rows.values, get_row_word(plane + k, row));
    return outflow;
}

// vector -= J^T v, in the cells of which the body is the first.
KERNEL_FUNCTION void subtract_outflow(CoupledBodies bodies, Workgroup group, VelocitySource source,
                                      Array vector, int origin) {
    const int body = group.index, first = load_body_int(bodies.table, body, BODY_FIRST_ROW),
              count = load_body_int(bodies.table, body, BODY_ROW_COUNT);
    prefetch_bodies(bodies, body, ROW_MATRIX_DIAGONAL);
    if (count == 0)
        return;
    const CouplingRows rows = bodies.rows;
    const LaneExtended own = gather_velocity(bodies.table, splat_int(body), source);
    for (int row = group.invocation_index * LANES; row < count; row += WORKGROUP_SIZE * LANES) {
        const Ints partner = load_ints(rows.values, get_row_word(ROW_PARTNER, first + row));
        const Mask is_first = (iota(row) < count) & (partner != ROW_IS_SECOND),
                   has_partner = is_first & (partner >= 0);
        if (any_lane(is_first)) {
            Real outflow = compute_outflow(rows, ROW_WEIGHTS, first + row, own);
            if (any_lane(has_partner))
                outflow = select_real(
                    has_partner,
                    outflow + compute_outflow(rows, ROW_PARTNER_WEIGHTS, first + row,
                                              gather_velocity(bodies.table,
                                                              select_ints(has_partner, partner,
                                                                          splat_int(body)),
                                                              source)),
                    outflow);
            if (source.is_extended) {
                const int word = get_row_word(ROW_SCALED_DIRECTION, first + row);
                Real direction = load(rows.values, get_row_word(ROW_SCALED_VECTOR, first + row));
                if (source.beta != 0.0f)
                    direction += source.beta * load(rows.values, word);
                store(rows.values, word, direction);
                outflow -= source.first_scale * direction;
            }
            // An unused lane reads a cell of this body, which no other thread stores.
            const Ints unknown = load_ints(rows.values, get_row_word(ROW_UNKNOWN, first + row)),
                       words =
                           origin + select_ints(is_first, unknown,
                                                splat_int(get_min_lane(select_ints(
                                                    is_first, unknown, splat_int(0x7fffffff)))));
            scatter_ints(vector, words, to_bits(gather(vector, words) - outflow), is_first);
        }
    }
}

WORKGROUP_KERNEL update_coupling(const UpdateCoupling *args, Workgroup group) {
    const PcgUpdate update = load_pcg_update(args->scalars);
    if (update.alpha != 0.0f)
        subtract_outflow(args->bodies, group,
                         (VelocitySource){BODY_PRECONDITIONED, BODY_DIRECTION, update.alpha,
                                          update.alpha * update.beta, true, update.beta},
                         args->residual, args->origin);
}

WORKGROUP_KERNEL add_body_outflow(const AddBodyOutflow *args, Workgroup group) {
    subtract_outflow(args->bodies, group,
                     (VelocitySource){BODY_VELOCITY, BODY_DRIFT_VELOCITY, args->velocity_scale,
                                      args->drift_scale, false, 0.0f},
                     args->rhs, args->origin);
}

// ---- D ----

// Of one body's part of a row. It neglects the off-diagonal elements of W.
KERNEL_FUNCTION Real compute_diagonal(CoupledBodies bodies, Ints indices, int plane, int row) {
    Real sum = splat(0.0f);
    UNROLLED
    for (int k = 0; k < DOF_COUNT; k++) {
        const Real weight = load(bodies.rows.values, get_row_word(plane + k, row));
        sum += weight * weight *
               gather_body_word(bodies.table, indices, BODY_RESPONSE + (DOF_COUNT + 1) * k);
    }
    return bodies.cell_volume * sum;
}

WORKGROUP_KERNEL change_matrix_diagonal(const ChangeMatrixDiagonal *args, Workgroup group) {
    const CoupledBodies bodies = args->bodies;
    const Array rows = bodies.rows.values;
    const int body = group.index, first = load_body_int(bodies.table, body, BODY_FIRST_ROW),
              end = first + load_body_int(bodies.table, body, BODY_ROW_COUNT);
    prefetch_bodies(bodies, body, ROW_PLANE_COUNT);
    for (int row = first + group.invocation_index * LANES; row < end;
         row += WORKGROUP_SIZE * LANES) {
        const Ints partner = load_ints(rows, get_row_word(ROW_PARTNER, row));
        const Mask is_first = (iota(row) < end) & (partner != ROW_IS_SECOND),
                   has_partner = is_first & (partner >= 0);
        const Ints offset =
                       load_ints(rows, get_row_word(ROW_UNKNOWN, row)) - args->vector_page_offset,
                   page = select_ints(is_first, offset, splat_int(0)) / args->vector_pitch,
                   words = select_ints(is_first,
                                       args->matrix_page_origin + offset +
                                           page * (args->matrix_pitch - args->vector_pitch),
                                       splat_int(0));
        Real element = load(rows, get_row_word(ROW_MATRIX_DIAGONAL, row));
        if (args->is_removed == 0) {
            Real diagonal = compute_diagonal(bodies, splat_int(body), ROW_WEIGHTS, row);
            if (any_lane(has_partner))
                diagonal += zero_unless(
                    has_partner,
                    compute_diagonal(bodies, select_ints(has_partner, partner, splat_int(body)),
                                     ROW_PARTNER_WEIGHTS, row));
            const Real original = gather(args->matrix, words);
            element = original + diagonal;
            store(rows, get_row_word(ROW_MATRIX_DIAGONAL, row), original);
            store(rows, get_row_word(ROW_DIAGONAL, row), zero_unless(is_first, diagonal));
        }
        scatter_ints(args->matrix, words, to_bits(element), is_first);
    }
}
