// The scalar recurrences of conjugate gradients, in the form with one reduction in each iteration
// (Chronopoulos and Gear 1989). They run on the device, so that an iteration needs no readback.
// Each function loads before it stores, since a GPU waits for every load that follows a store.
#include "grid/reduction.kernel.h"
#include "solvers/pcg/pcg_kernels.h"

// r . z estimates the energy norm of the error, which cannot grow if the system has a solution.
static const float MAX_RHO_GROWTH = 1e4f;

KERNEL_FUNCTION bool is_positive_and_finite(float x) {
    return x > 0.0f && !any_lane(is_not_finite(splat(x)));
}

KERNEL_FUNCTION float load_reduced(Array scalars, int quantity) {
    return load_float(scalars, PCG_REDUCED + quantity);
}

KERNEL_FUNCTION void fail_solve(const UpdatePcgScalars *args, Array scalars) {
    store_int(scalars, PCG_RUNNING, 0);
    store_float(scalars, PCG_ALPHA, 0.0f);
    if (args->uses_energy_norm != 0 || load_int(args->error_flag, 0) != 0)
        return;
    set_if_zero(args->error_flag, 0, args->step_tag);
    store_int(args->error_flag, 1, FAILURE_SOLVE);
}

KERNEL_FUNCTION void store_iterations(const UpdatePcgScalars *args, Array scalars, int iterations) {
    store_int(scalars, PCG_ITERATIONS, iterations);
    if (args->iterations_slot >= 0)
        store_float(args->results, args->iterations_slot, to_float(iterations));
}

KERNEL_FUNCTION void initialize_scalars(const UpdatePcgScalars *args, Array scalars) {
    const float norm = load_reduced(scalars, PCG_START_NORM),
                count = load_reduced(scalars, PCG_START_COUNT),
                sum = load_reduced(scalars, PCG_START_SUM);
    const bool is_singular = load_float(scalars, PCG_IS_SINGULAR) != 0.0f;
    const float scale = load_float(args->results, args->scale_slot);
    float initial_norm = norm;
    if (args->has_initial_guess != 0)
        initial_norm = load_float(args->results, args->scale_slot + 1);
    const Real requested = min_real(splat(args->absolute_tolerance * scale),
                                    splat(args->relative_tolerance * initial_norm));
    const Real lower_limit = max_real(splat(args->min_absolute_tolerance * scale),
                                      splat(args->min_relative_tolerance * norm));
    const float threshold = first_lane(max_real(requested, lower_limit));
    store_float(scalars, PCG_THRESHOLD, threshold);
    store_float(scalars, PCG_UNKNOWN_COUNT, count);
    store_float(scalars, PCG_MEAN, 0.0f);
    store_int(scalars, PCG_RUNNING, 0);
    store_iterations(args, scalars, 0);
    const bool has_converged = args->uses_energy_norm == 0 && norm <= threshold &&
                               (args->has_initial_guess == 0 || norm <= first_lane(lower_limit));
    if (has_converged || norm < 1e-30f || norm >= -LOWEST_FLOAT)
        return;
    float mean = 0.0f;
    if (is_singular && count > 0.0f)
        mean = sum / count;
    store_int(scalars, PCG_RUNNING, 1);
    store_float(scalars, PCG_INVERSE_INITIAL_NORM, 1.0f / norm);
    store_float(scalars, PCG_RHS_MEAN, mean);
    if (args->uses_energy_norm != 0)
        store_float(scalars, PCG_THRESHOLD,
                    (args->absolute_tolerance / norm) * sum * (args->absolute_tolerance / norm));
    if (mean > threshold || mean < -threshold)
        fail_solve(args, scalars); // the right-hand side is incompatible
}

KERNEL_FUNCTION bool is_energy_norm_large(const UpdatePcgScalars *args, float threshold, float rho,
                                          float initial_rho) {
    return args->uses_energy_norm != 0 &&
           rho > args->min_relative_tolerance * args->min_relative_tolerance * initial_rho &&
           (rho > threshold ||
            rho > args->relative_tolerance * args->relative_tolerance * initial_rho);
}

// Rounding leaves a mean in the residual of a singular system. The preconditioner would amplify it
// until it dominated r . z, so rho = (r - mean) . z, and the update subtracts the mean.
KERNEL_FUNCTION void advance_scalars(const UpdatePcgScalars *args, Array scalars) {
    const int iterations = load_int(scalars, PCG_ITERATIONS);
    const float scale = load_float(scalars, PCG_INVERSE_INITIAL_NORM),
                count = load_float(scalars, PCG_UNKNOWN_COUNT),
                rhs_mean = load_float(scalars, PCG_RHS_MEAN),
                solution_mean = load_float(scalars, PCG_MEAN),
                threshold = load_float(scalars, PCG_THRESHOLD),
                z_sum = load_reduced(scalars, PCG_Z_SUM);
    float mean = 0.0f, direction_mean = 0.0f;
    if (load_float(scalars, PCG_IS_SINGULAR) != 0.0f && count > 0.0f)
        mean = load_reduced(scalars, PCG_R_SUM) / count;
    const float rho = load_reduced(scalars, PCG_R_DOT_Z) - (mean * scale) * (z_sum * scale);
    float initial_rho = rho, beta = 0.0f, curvature = load_reduced(scalars, PCG_Z_DOT_AZ);
    if (iterations > 0) {
        initial_rho = load_float(scalars, PCG_INITIAL_RHO);
        beta = rho / load_float(scalars, PCG_RHO);
        curvature -= beta * rho / load_float(scalars, PCG_ALPHA); // which gives p . A p
        direction_mean = beta * load_float(scalars, PCG_DIRECTION_MEAN);
    }
    const float alpha = rho / curvature;
    if (iterations >= args->max_iterations || !is_positive_and_finite(rho) ||
        rho > MAX_RHO_GROWTH * initial_rho || !is_positive_and_finite(alpha)) {
        fail_solve(args, scalars);
        return;
    }
    // With the maximum norm it is 0, until the update reports a large residual.
    store_int(scalars, PCG_RUNNING, 0);
    if (is_energy_norm_large(args, threshold, rho, initial_rho))
        store_int(scalars, PCG_RUNNING, 1);
    store_iterations(args, scalars, iterations + 1);
    store_float(scalars, PCG_INITIAL_RHO, initial_rho);
    store_float(scalars, PCG_RHO, rho);
    store_float(scalars, PCG_ALPHA, alpha);
    store_float(scalars, PCG_BETA, beta);
    store_float(scalars, PCG_RHS_MEAN, 0.0f);
    store_float(scalars, PCG_MEAN_RESIDUAL, rhs_mean + mean);
    if (args->computes_mean != 0) {
        direction_mean += z_sum / count;
        store_float(scalars, PCG_DIRECTION_MEAN, direction_mean);
        store_float(scalars, PCG_MEAN, solution_mean + alpha * direction_mean);
    }
}

WORKGROUP_KERNEL update_pcg_scalars(const UpdatePcgScalars *args, Workgroup group) {
    const Array scalars = args->partials.values;
    const bool is_running = load_int(scalars, PCG_RUNNING) != 0;
    Partials result = args->partials;
    result.first = PCG_REDUCED;
    result.pitch = 1;
    all_reduce((FinishReduction){scalars, args->partials.first, args->partials.pitch,
                                 args->workgroup_count, result},
               group);
    storage_barrier();
    if (group.invocation_index != 0)
        return;
    if (args->is_start != 0)
        initialize_scalars(args, scalars);
    else if (is_running)
        advance_scalars(args, scalars);
    else
        store_float(scalars, PCG_ALPHA, 0.0f);
}
