#include "solvers/linear_system.h"

enum { CLOSED = 0, OPEN_EAST = 2, OPEN_SOUTH = 4, OPEN_TOP = 32, ALL_OPEN = 63 };

static Grid make_isotropic_grid(int nx, int ny, int nz, int periodic_axes, int dirichlet_sides) {
    return (Grid){{nx, ny, nz}, {1, 1, 1}, periodic_axes, dirichlet_sides};
}

static System create_manufactured_system(Grid grid, OpenFraction *open_fraction) {
    System system = create_system(grid, open_fraction);
    manufacture_rhs(&system, 1);
    return system;
}

// The solver stops at a recursive relative residual of 1e-5; rounding x to f32 adds to that.
static void assert_solved(SolveResult result, int max_iterations) {
    assert_int_equal(result.error_flag[0], 0);
    assert_below(result.relative_residual, 2e-5);
    assert_in_range(result.iterations, 0, max_iterations);
}

static void assert_identical_results(Grid grid, SolveResult a, SolveResult b) {
    assert_int_equal(a.iterations, b.iterations);
    assert_memory_equal(&a.mean, &b.mean, sizeof a.mean);
    FOR_EACH_INDEX(grid, c, 0) {
        assert_memory_equal(&a.x[get_linear_index(grid, c)], &b.x[get_linear_index(grid, c)],
                            sizeof(double));
    }
}

static void test_multigrid_converges_on_odd_prime_and_periodic_grids(void **state) {
    const Grid grids[] = {make_isotropic_grid(131, 37, 1, PERIODIC_X | PERIODIC_Y, CLOSED),
                          make_isotropic_grid(1, 2, 1, 0, ALL_OPEN),
                          make_isotropic_grid(3, 301, 1, PERIODIC_X, OPEN_SOUTH)};
    for (int k = 0; k < COUNT(grids); k++) {
        const System system = create_manufactured_system(grids[k], nullptr);
        assert_solved(solve_system(get_test_context(state), &system), 8);
    }
}

static void test_multigrid_converges_on_small_grids_with_all_boundaries(void **state) {
    const int widths[] = {1, 2, 3, 5, 16, 17, 32, 33}, heights[] = {1, 2, 3, 7};
    for (int k = 0; k < COUNT(widths) * COUNT(heights); k++)
        for (int sides = 0; sides < 8; sides++) {
            const System system = create_manufactured_system(
                make_isotropic_grid(widths[k % COUNT(widths)], heights[k / COUNT(widths)], 1,
                                    sides % 4, sides < 4 ? CLOSED : ALL_OPEN),
                nullptr);
            assert_solved(solve_system(get_test_context(state), &system), 8);
        }
}

static void test_multigrid_converges_on_long_and_anisotropic_grids(void **state) {
    const Grid grids[] = {make_isotropic_grid(8191, 2, 1, 0, OPEN_EAST),
                          make_isotropic_grid(2, 2049, 1, 0, CLOSED),
                          {{90, 50, 1}, {1, 1.4, 1}, 0, OPEN_EAST},
                          {{90, 50, 1}, {30, 1, 1}, PERIODIC_Y, CLOSED},
                          {{1, 500, 1}, {1, 100, 1}, PERIODIC_X, OPEN_SOUTH}};
    for (int k = 0; k < COUNT(grids); k++) {
        const System system = create_manufactured_system(grids[k], nullptr);
        assert_solved(solve_system(get_test_context(state), &system), 9);
    }
}

// The weakly coupled axis amplifies rounding error by 1e8, which limits the attainable residual.
static void test_multigrid_converges_at_aspect_ratio_10000(void **state) {
    const Grid grids[] = {{{200, 100, 1}, {1, 1e4, 1}, 0, CLOSED},
                          {{200, 100, 1}, {1e4, 1, 1}, PERIODIC_X | PERIODIC_Y, CLOSED},
                          {{200, 100, 1}, {1e4, 1, 1}, 0, OPEN_EAST}};
    for (int k = 0; k < COUNT(grids); k++) {
        const System system = create_manufactured_system(grids[k], nullptr);
        const SolveResult result = solve_system(get_test_context(state), &system);
        assert_int_equal(result.error_flag[0], 0);
        assert_below(result.relative_residual, 1e-3);
        assert_in_range(result.iterations, 1, 8);
    }
}

static void test_iteration_count_is_independent_of_grid_size(void **state) {
    const Grid grids[] = {make_isotropic_grid(44, 22, 1, 0, OPEN_EAST),
                          make_isotropic_grid(176, 88, 1, 0, OPEN_EAST),
                          make_isotropic_grid(881, 165, 1, 0, OPEN_EAST)};
    for (int k = 0; k < COUNT(grids); k++) {
        const System system = create_manufactured_system(grids[k], open_fraction_around_ball);
        assert_solved(solve_system(get_test_context(state), &system), 7);
    }
}

// The following tests share this grid, so that a GPU compiles its kernels once.
static const Grid CHANNEL_GRID = {{101, 47, 1}, {1, 1, 1}, PERIODIC_Y, OPEN_EAST};

static int get_region_index(CellIndex c) {
    if (hypot(c.index[0] - 30, c.index[1] - 20) < 13)
        return 1;
    return c.index[0] / 2 == 35 && c.index[1] == 9 ? 2 : 0;
}

static double open_fraction_around_regions(Grid grid, CellIndex c, int axis) {
    return get_region_index(c) == get_region_index(offset_index(grid, c, axis, -1));
}

static void test_multigrid_converges_with_enclosed_regions_and_thin_walls(void **state) {
    const System enclosed_regions =
                     create_manufactured_system(CHANNEL_GRID, open_fraction_around_regions),
                 wall = create_manufactured_system(CHANNEL_GRID, open_fraction_around_wall);
    assert_solved(solve_system(get_test_context(state), &enclosed_regions), 20);
    assert_solved(solve_system(get_test_context(state), &wall), 20);
}

static void test_solution_and_mean_exclude_inactive_cells(void **state) {
    const System system = create_manufactured_system(CHANNEL_GRID, open_fraction_around_ball);
    system.rhs[get_linear_index(CHANNEL_GRID, (CellIndex){{23, 23, 0}})] = NAN;
    const SolveResult result = solve_system(get_test_context(state), &system);
    assert_solved(result, 7);
    double sum = 0, count = 0, diagonal_entry;
    FOR_EACH_INDEX(CHANNEL_GRID, c, 0) {
        apply_matrix(&system, result.x, c, &diagonal_entry);
        sum += result.x[get_linear_index(CHANNEL_GRID, c)];
        count += diagonal_entry > 0;
    }
    assert_near(result.mean, sum / count, 1e-6);
}

static void test_solution_has_periodic_ghost_cells(void **state) {
    const System system = create_manufactured_system(
        make_isotropic_grid(131, 37, 1, PERIODIC_X | PERIODIC_Y, CLOSED), nullptr);
    Solver *solver = create_solver(get_test_context(state), system.grid);
    const float *words = solve_with(solver, &system).words;
    const Field x = solver->multigrid.solution;
    for (int j = -1; j <= x.ny; j++)
        for (int i = -1; i <= x.nx; i++)
            assert_true(words[x.origin + j * x.pitch + i] ==
                        words[x.origin + (j + x.ny) % x.ny * x.pitch + (i + x.nx) % x.nx]);
    rn_storage_release(&solver->storage);
}

static void test_helmholtz_systems_converge_at_any_scale(void **state) {
    const double masses[] = {1e-8, 1e-2, 1e4}, amplitudes[] = {1e-18, 1, 1e11};
    for (int k = 0; k < COUNT(masses) * COUNT(amplitudes); k++) {
        System system = create_system(make_isotropic_grid(75, 60, 1, 0, CLOSED), nullptr);
        system.has_diagonal = true;
        FOR_EACH_INDEX(system.grid, c, 0) {
            const bool is_anchored = k % 2 && c.index[0] == 20 && c.index[1] > 30;
            system.matrix[MATRIX_DIAGONAL][get_linear_index(system.grid, c)] =
                (float)(masses[k % COUNT(masses)] + 2 * is_anchored);
        }
        manufacture_rhs(&system, amplitudes[k / COUNT(masses)]);
        assert_solved(solve_system(get_test_context(state), &system), 10);
    }
}

static void test_tighter_tolerance_applies_down_to_minimum(void **state) {
    const System system = create_manufactured_system(CHANNEL_GRID, open_fraction_around_ball);
    double initial_norm = 0;
    FOR_EACH_INDEX(CHANNEL_GRID, c, 0)
        initial_norm = fmax(initial_norm, fabs(system.rhs[get_linear_index(CHANNEL_GRID, c)]));
    // Each row asks for 1e-3: the relative tolerance, its minimum, the absolute tolerance, its
    // minimum. The scale is 10 r0.
    const float tolerances[][4] = {
        {1e-3f, 0, 1, 0}, {1, 0, 1e-4f, 0}, {0, 1e-3f, 0, 0}, {0, 1e-6f, 0, 1e-4f}};
    Solver *solver = create_solver(get_test_context(state), CHANNEL_GRID);
    RnPcgOptions *options = &solver->options;
    rn_write_words(solver->storage.device, options->results, SCALE_SLOT,
                   &(float){(float)(10 * initial_norm)}, 1);
    for (int k = 0; k < COUNT(tolerances); k++) {
        options->relative_tolerance = tolerances[k][0];
        options->min_relative_tolerance = tolerances[k][1];
        options->absolute_tolerance = tolerances[k][2];
        options->min_absolute_tolerance = tolerances[k][3];
        const double relative_residual = solve_with(solver, &system).relative_residual;
        assert_true(relative_residual <= 1e-3 && relative_residual > 5e-5);
    }
    rn_storage_release(&solver->storage);
}

static void test_zero_or_nan_rhs_takes_no_iterations(void **state) {
    Solver *solver = create_solver(get_test_context(state), CHANNEL_GRID);
    const System system = create_system(CHANNEL_GRID, nullptr),
                 valid_system = create_manufactured_system(CHANNEL_GRID, nullptr);
    for (int k = 0; k < 2; k++) {
        system.rhs[5] = k ? NAN : 0;
        const SolveResult result = solve_with(solver, &system);
        assert_int_equal(result.error_flag[0], 0);
        assert_int_equal(result.iterations, 0);
        FOR_EACH_INDEX(CHANNEL_GRID, c, 0)
            assert_true(result.x[get_linear_index(CHANNEL_GRID, c)] == 0);
    }
    assert_solved(solve_with(solver, &valid_system), 7);
    rn_storage_release(&solver->storage);
}

static void test_incompatible_system_sets_sticky_error_flag(void **state) {
    Grid box = CHANNEL_GRID;
    box.dirichlet_sides = CLOSED;
    const System systems[] = {
        create_manufactured_system(box, nullptr),
        create_manufactured_system(CHANNEL_GRID, open_fraction_around_regions)};
    for (int k = 0; k < COUNT(systems); k++) {
        Solver *solver = create_solver(get_test_context(state), CHANNEL_GRID);
        systems[k].rhs[get_linear_index(CHANNEL_GRID, (CellIndex){{30, 20, 0}})] += 100;
        const int *error_flag = solve_with(solver, &systems[k]).error_flag;
        assert_true(error_flag[0] == STEP_TAG && error_flag[1] == 1);

        rn_write_words(solver->storage.device, solver->options.error_flag, 0, (int[]){3, 0}, 2);
        error_flag = solve_with(solver, &systems[k]).error_flag;
        assert_true(error_flag[0] == 3 && error_flag[1] == 0);
        const System valid_system = create_manufactured_system(CHANNEL_GRID, nullptr);
        assert_below(solve_with(solver, &valid_system).relative_residual, 2e-5);
        rn_storage_release(&solver->storage);
    }
}

static void test_singular_system_accepts_mean_below_threshold(void **state) {
    const System system = create_manufactured_system(
        make_isotropic_grid(131, 37, 1, PERIODIC_X | PERIODIC_Y, CLOSED), nullptr);
    FOR_EACH_INDEX(system.grid, c, 0)
        system.rhs[get_linear_index(system.grid, c)] += 3e-5;
    assert_solved(solve_system(get_test_context(state), &system), 8);
}

static void test_resized_grid_converges_in_same_storage(void **state) {
    const Grid largest[] = {make_isotropic_grid(33, 17, 1, PERIODIC_X, OPEN_SOUTH),
                            make_isotropic_grid(129, 49, 1, 0, ALL_OPEN)};
    for (int k = 0; k < COUNT(largest); k++) {
        Solver *solver = create_solver(get_test_context(state), largest[k]);
        for (int cell_deficit = 1; cell_deficit >= 0; cell_deficit--) {
            Grid grid = largest[k];
            for (int axis = 0; axis < count_axes(grid); axis++)
                grid.cells[axis] -= cell_deficit;
            const System system = create_manufactured_system(grid, nullptr);
            rn_resize_multigrid(&solver->multigrid, grid.cells);
            assert_solved(solve_with(solver, &system), 8);
        }
        rn_storage_release(&solver->storage);
    }
}

static void test_multigrid_is_bitwise_independent_of_lanes_and_threads(void **state) {
    const System systems[] = {
        create_manufactured_system(make_isotropic_grid(333, 131, 1, PERIODIC_X, OPEN_SOUTH),
                                   open_fraction_around_ball),
        create_manufactured_system(make_isotropic_grid(137, 35, 1, PERIODIC_Y, CLOSED),
                                   open_fraction_around_ball)};
    for (int k = 0; k < COUNT(systems); k++) {
        const SolveResult expected = solve_system(get_test_context(state), &systems[k]);
        for (int lanes = 4; lanes <= get_test_context(state)->cpu->lanes; lanes *= 2) {
            RnContext *context;
            const RnContextDef def = {.lanes = lanes, .threads = 1 + 16 / lanes % 3};
            assert_int_equal(rn_context_create(&def, &context), RN_OK);
            assert_identical_results(systems[k].grid, solve_system(context, &systems[k]), expected);
            rn_context_destroy(context);
        }
    }
}

static void test_hard_solve_after_easy_ones_converges_without_waiting(void **state) {
    RnContext *context = get_test_context(state);
    const System easy = create_manufactured_system(CHANNEL_GRID, nullptr),
                 hard = create_manufactured_system(CHANNEL_GRID, open_fraction_around_wall);
    Solver *solver = create_solver(context, CHANNEL_GRID);
    const SolveResult expected = solve_with(solver, &hard);
    RnPcgOptions *options = &solver->options;
    options->kind = 1;
    options->relative_tolerance = 0.5f;
    for (int k = 0; k < 16; k++)
        assert_in_range(solve_with(solver, &easy).iterations, 1, 2);
    options->relative_tolerance = 1e-5f;
    context->def.never_wait = true;
    const SolveResult result = solve_with(solver, &hard);
    context->def.never_wait = false;
    assert_solved(result, 20);
    assert_true(result.iterations > 8);
    assert_identical_results(CHANNEL_GRID, result, expected);
    rn_storage_release(&solver->storage);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_multigrid_converges_on_odd_prime_and_periodic_grids),
        ON_CPU(test_multigrid_converges_on_small_grids_with_all_boundaries),
        ON_CPU(test_multigrid_converges_on_long_and_anisotropic_grids),
        ON_CPU(test_multigrid_converges_at_aspect_ratio_10000),
        ON_CPU(test_iteration_count_is_independent_of_grid_size),
        ON_BOTH(test_multigrid_converges_with_enclosed_regions_and_thin_walls),
        ON_BOTH(test_solution_and_mean_exclude_inactive_cells),
        ON_BOTH(test_solution_has_periodic_ghost_cells),
        ON_BOTH(test_helmholtz_systems_converge_at_any_scale),
        ON_BOTH(test_tighter_tolerance_applies_down_to_minimum),
        ON_BOTH(test_zero_or_nan_rhs_takes_no_iterations),
        ON_BOTH(test_incompatible_system_sets_sticky_error_flag),
        ON_BOTH(test_singular_system_accepts_mean_below_threshold),
        ON_BOTH(test_resized_grid_converges_in_same_storage),
        ON_CPU(test_multigrid_is_bitwise_independent_of_lanes_and_threads),
        ON_GPU(test_hard_solve_after_easy_ones_converges_without_waiting),
    };
    return RUN_TESTS(tests);
}
