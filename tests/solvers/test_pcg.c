// The PCG solver on dense matrices, which share nothing with the multigrid's stencil or layout.
#include "solvers/dense_kernels.h"
#include "solvers/pcg/pcg.h"
#include "support/device.h"

enum { N = DENSE_SIZE, SCALE_SLOT = 0, ITERATIONS_SLOT = 1, STEP_TAG = 7 };

typedef struct DenseSystem {
    float matrix[N][N], rhs[N], inverse_diagonal[N];
    double solution[N]; // from which `rhs` was computed
} DenseSystem;

// A = S (I + sum_k c[k] u[k] u[k]^T) S, with orthonormal cosines u[k] and a diagonal S that spans a
// factor of 4. With the preconditioner S^2, it has the eigenvalues 1 + c[k] and 1.
static DenseSystem *create_system(const double *coefficients, int rank) {
    DenseSystem *system = allocate_for_test(1, sizeof *system);
    for (int i = 0; i < N; i++) {
        const double row_scale = 1 + i % 4;
        system->solution[i] = generate_noise() / row_scale;
        system->inverse_diagonal[i] = (float)(1 / (row_scale * row_scale));
        for (int j = 0; j < N; j++) {
            double entry = i == j;
            for (int k = 0; k < rank; k++)
                entry += coefficients[k] * 2 / N * cos(TAU * (k + 1) * (i + 0.5) / (2 * N)) *
                         cos(TAU * (k + 1) * (j + 0.5) / (2 * N));
            system->matrix[i][j] = (float)(entry * row_scale * (1 + j % 4));
        }
    }
    for (int i = 0; i < N; i++) {
        double sum = 0;
        for (int j = 0; j < N; j++)
            sum += system->matrix[i][j] * system->solution[j];
        system->rhs[i] = (float)sum;
    }
    return system;
}

// Eigenvalues spread evenly from 1 to 20.
static DenseSystem *create_full_rank_system(void) {
    double coefficients[N - 1];
    for (int k = 0; k < N - 1; k++)
        coefficients[k] = 19.0 * (k + 1) / (N - 1);
    return create_system(coefficients, N - 1);
}

// The textbook algorithm in f64. Returns the iteration count.
static int solve_in_f64(const DenseSystem *system, int max_iterations, double tolerance,
                        double x[N]) {
    double r[N], p[N] = {}, applied[N], old_rho = 1, initial_norm = 0;
    for (int i = 0; i < N; i++) {
        x[i] = 0;
        r[i] = system->rhs[i];
        initial_norm = fmax(initial_norm, fabs(r[i]));
    }
    for (int iteration = 1;; iteration++) {
        double rho = 0, curvature = 0, norm = 0;
        for (int i = 0; i < N; i++)
            rho += r[i] * r[i] * system->inverse_diagonal[i];
        for (int i = 0; i < N; i++)
            p[i] = r[i] * system->inverse_diagonal[i] + rho / old_rho * p[i];
        for (int i = 0; i < N; i++) {
            applied[i] = 0;
            for (int j = 0; j < N; j++)
                applied[i] += system->matrix[i][j] * p[j];
            curvature += p[i] * applied[i];
        }
        for (int i = 0; i < N; i++) {
            x[i] += rho / curvature * p[i];
            r[i] -= rho / curvature * applied[i];
            norm = fmax(norm, fabs(r[i]));
        }
        old_rho = rho;
        if (iteration == max_iterations || norm <= tolerance * initial_norm)
            return iteration;
    }
}

typedef struct DenseOperator {
    RnDevice *device;
    const RnPcg *pcg;
    Array matrix, rhs, inverse_diagonal, solution, residual, preconditioned, applied, direction,
        applied_direction;
} DenseOperator;

static int queue_start(const void *user, Partials partials, int) {
    const DenseOperator *dense = user;
    launch_start_dense(dense->device, rn_get_pcg_extent(DENSE_ROW_COUNT),
                       &(StartDense){.partials = partials,
                                     .rhs = dense->rhs,
                                     .solution = dense->solution,
                                     .residual = dense->residual});
    return DENSE_ROW_COUNT;
}

static int queue_preconditioner(const void *user, Partials partials, int) {
    const DenseOperator *dense = user;
    launch_precondition_dense(dense->device, rn_get_pcg_extent(DENSE_ROW_COUNT),
                              &(PreconditionDense){.partials = partials,
                                                   .matrix = dense->matrix,
                                                   .inverse_diagonal = dense->inverse_diagonal,
                                                   .residual = dense->residual,
                                                   .preconditioned = dense->preconditioned,
                                                   .applied = dense->applied});
    return DENSE_ROW_COUNT;
}

static void queue_update(const void *user, int) {
    const DenseOperator *dense = user;
    launch_update_dense(dense->device, (RnExtent){.x = N, .y = 1},
                        &(UpdateDense){.scalars = dense->pcg->scalars,
                                       .preconditioned = dense->preconditioned,
                                       .applied = dense->applied,
                                       .direction = dense->direction,
                                       .applied_direction = dense->applied_direction,
                                       .solution = dense->solution,
                                       .residual = dense->residual});
}

typedef struct DenseResult {
    float x[N];
    int iterations, error_flag[2];
} DenseResult;

static DenseResult solve_on_device(void **state, const DenseSystem *system, int fixed_iterations,
                                   float tolerance) {
    RnDevice *device = get_test_device(get_test_context(state));
    RnStorage storage = {.device = device};
    RnPcg pcg;
    DenseOperator dense = {.device = device, .pcg = &pcg};
    RnPcgOptions options = {.relative_tolerance = tolerance,
                            .absolute_tolerance = 1e30f,
                            .scale_slot = SCALE_SLOT,
                            .iterations_slot = ITERATIONS_SLOT,
                            .step_tag = STEP_TAG,
                            .fixed_iterations = fixed_iterations};
    Array *const arrays[] = {&dense.rhs,         &dense.inverse_diagonal,  &dense.solution,
                             &dense.residual,    &dense.preconditioned,    &dense.applied,
                             &dense.direction,   &dense.applied_direction, &options.results,
                             &options.error_flag};
    for (int k = 0; k < COUNT(arrays); k++)
        rn_reserve_array(&storage, arrays[k], N);
    rn_reserve_array(&storage, &dense.matrix, (uint64_t)N * N);
    rn_reserve_pcg(&pcg, DENSE_ROW_COUNT, &storage);
    assert_ok(device->context, rn_storage_allocate(&storage));
    rn_write_words(device, dense.matrix, 0, system->matrix, N * N);
    rn_write_words(device, dense.rhs, 0, system->rhs, N);
    rn_write_words(device, dense.inverse_diagonal, 0, system->inverse_diagonal, N);
    rn_write_words(device, options.results, SCALE_SLOT, &(float){1}, 1);

    rn_solve_pcg(&pcg, &(RnPcgOperator){queue_start, queue_preconditioner, queue_update}, &dense,
                 &options);

    DenseResult result;
    float iterations;
    rn_read_words(device, dense.solution, 0, N, result.x);
    rn_read_words(device, options.results, ITERATIONS_SLOT, 1, &iterations);
    rn_read_words(device, options.error_flag, 0, 2, result.error_flag);
    assert_ok(device->context, rn_get_device_status(device));
    result.iterations = (int)iterations;
    rn_storage_release(&storage);
    return result;
}

static void assert_solution_near(const DenseResult *result, const double *expected,
                                 double tolerance) {
    assert_int_equal(result->error_flag[0], 0);
    for (int i = 0; i < N; i++)
        assert_near(result->x[i], expected[i], tolerance);
}

static void test_pcg_iterates_match_f64_reference(void **state) {
    const DenseSystem *system = create_full_rank_system();
    for (int iterations = 1; iterations <= 8; iterations *= 2) {
        double expected[N];
        solve_in_f64(system, iterations, 0, expected);
        const DenseResult result = solve_on_device(state, system, iterations, 0);
        assert_int_equal(result.iterations, iterations);
        assert_solution_near(&result, expected, 2e-6);
    }
}

static void test_pcg_stops_at_same_iteration_as_f64_reference(void **state) {
    const DenseSystem *system = create_full_rank_system();
    double x[N];
    const DenseResult result = solve_on_device(state, system, 0, 1e-5f);
    assert_int_equal(result.iterations, solve_in_f64(system, N, 1e-5, x));
    assert_solution_near(&result, system->solution, 2e-4);
}

static void test_pcg_takes_one_iteration_per_distinct_eigenvalue(void **state) {
    const DenseSystem *system = create_system((double[]){1, 3, 3, 6}, 4);
    const DenseResult result = solve_on_device(state, system, 0, 1e-4f);
    assert_int_equal(result.iterations, 4);
    assert_solution_near(&result, system->solution, 1e-4);
}

static void test_indefinite_matrix_sets_error_flag(void **state) {
    const DenseResult result = solve_on_device(state, create_system((double[]){-3}, 1), 0, 1e-5f);
    assert_int_equal(result.error_flag[0], STEP_TAG);
    assert_int_equal(result.error_flag[1], FAILURE_SOLVE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_pcg_iterates_match_f64_reference),
        ON_BOTH(test_pcg_stops_at_same_iteration_as_f64_reference),
        ON_BOTH(test_pcg_takes_one_iteration_per_distinct_eigenvalue),
        ON_BOTH(test_indefinite_matrix_sets_error_flag),
    };
    return RUN_TESTS(tests);
}
