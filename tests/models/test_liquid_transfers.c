// The liquid's sort and transfers, against plain f64 loops over the particles.
#include "support/scenes.h"
#include "support/sparse.h"

#include "models/liquid/forces.h"
#include "models/liquid/liquid.h"
#include "models/liquid/particles.h"
#include "simulation/sim.h"

enum {
    NX = 37,
    NY = 9,
    NZ = 10,
    ROW_COUNT = (NY + 1) * (NZ + 1),
    NODE_COUNT = (NX + 1) * ROW_COUNT,
    PARTICLE_COUNT = 7000
};

static constexpr double TRANSFER_DT = 0.02; // s; the longest adaptive step is 0.16

typedef struct Fixture {
    RnSim *sim;
    RnLiquid *liquid;
    int (*particles)[4];
    float (*velocity)[NODE_COUNT];
    float (*momentum)[NODE_COUNT], (*mass)[NODE_COUNT], *density;
} Fixture;

static void *read_words(RnDevice *device, Array array, size_t first, size_t count) {
    void *words = allocate_for_test(count, sizeof(float));
    rn_read_words(device, array, first, count, words);
    return words;
}

// In cell units.
static double get_node_coordinate(int node, int axis, int stagger) {
    const int index[3] = {node % (NX + 1), node / (NX + 1) % (NY + 1),
                          node / ((NX + 1) * (NY + 1))};
    return index[axis] + 0.5 * (axis != stagger);
}

// At least three cells from the walls. A tenth of the particles are in one cell, more than a CPU's
// batch are in the box around it, and the other boxes have too few for its cache.
static double generate_coordinate(int particle, int axis) {
    static const int cells[3] = {NX, NY, NZ};
    if (particle % 10 == 0)
        return 4.5 + 0.1 * generate_noise();
    if (particle % 10 < 8 && axis > 0)
        return 5.2 + 0.75 * generate_noise();
    return 0.5 * cells[axis] + (0.5 * cells[axis] - 3) * generate_noise();
}

static Fixture run_transfer(RnContext *context, double (*field)(int node, int axis),
                            const double displacement[3], double dt) {
    Fixture fixture = {.particles = allocate_for_test(PARTICLE_COUNT, sizeof *fixture.particles),
                       .velocity = allocate_for_test(3, sizeof *fixture.velocity)};
    fixture.sim =
        start_liquid(context, "domain: {size: [37, 9, 10], cells: [37, 9, 10]}\n"
                              "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [35, 5, 5]}]}");
    fixture.liquid = (RnLiquid *)fixture.sim->model;
    RnDevice *device = fixture.liquid->model.device;
    assert_int_equal(fixture.liquid->particles.count_bound, PARTICLE_COUNT);
    for (int k = 0; k < 4 * PARTICLE_COUNT; k++) {
        const int axis = k % 4;
        fixture.particles[k / 4][axis] =
            axis == 3 ? k / 4 : (int)(UNITS_PER_CELL * generate_coordinate(k / 4, axis));
    }
    float (*displacement_field)[NODE_COUNT] = allocate_for_test(3, sizeof *displacement_field);
    for (int k = 0; k < 3 * NODE_COUNT; k++) {
        fixture.velocity[k / NODE_COUNT][k % NODE_COUNT] =
            (float)field(k % NODE_COUNT, k / NODE_COUNT);
        displacement_field[k / NODE_COUNT][k % NODE_COUNT] = (float)displacement[k / NODE_COUNT];
    }
    rn_write_words(device, fixture.liquid->particles.records.data, 0, fixture.particles,
                   4 * PARTICLE_COUNT);
    write_dense_values(&fixture.liquid->blocks, &fixture.liquid->velocity, fixture.velocity);
    write_dense_values(&fixture.liquid->blocks, &fixture.liquid->displacement, displacement_field);
    rn_advect_particles(fixture.liquid, 0, 0);
    rn_sort_particles(&fixture.liquid->particles, 0);
    rn_transfer_particles_to_grid(fixture.liquid, dt);
    rn_reorder_particles(&fixture.liquid->particles);
    fixture.momentum = read_dense_values(&fixture.liquid->blocks, fixture.liquid->new_velocity);
    fixture.mass = read_dense_values(&fixture.liquid->blocks, fixture.liquid->mass);
    fixture.density = read_dense_values(&fixture.liquid->blocks, fixture.liquid->density);
    return fixture;
}

static double evaluate_random_field(int node, int axis) {
    return 0.001 * node * axis + generate_noise();
}

static double evaluate_affine_velocity(const double position[3], int axis) {
    static const double matrix[3][4] = {
        {0.3, -0.7, 0.2, 1}, {0.5, 0.1, -0.4, -2}, {-0.1, 0.9, 0.6, 0.5}};
    double value = matrix[axis][3];
    for (int column = 0; column < 3; column++)
        value += matrix[axis][column] * position[column];
    return value;
}

static double evaluate_affine_field(int node, int axis) {
    return evaluate_affine_velocity((double[3]){get_node_coordinate(node, 0, axis),
                                                get_node_coordinate(node, 1, axis),
                                                get_node_coordinate(node, 2, axis)},
                                    axis);
}

// The trilinear hat function of a face, or its derivative along `derivative_axis`.
static double evaluate_hat(const double position[3], int node, int stagger, int derivative_axis) {
    double weight = 1;
    for (int axis = 0; axis < 3; axis++) {
        const double distance = position[axis] - get_node_coordinate(node, axis, stagger);
        weight *= distance < -1 || distance >= 1 ? 0
                  : axis == derivative_axis      ? (distance < 0 ? 1 : -1)
                                                 : 1 - fabs(distance);
    }
    return weight;
}

static double evaluate_quadratic_spline(const double position[3], int node) {
    double weight = 1;
    for (int axis = 0; axis < 3; axis++) {
        const double distance = fabs(position[axis] - get_node_coordinate(node, axis, 3));
        weight *= distance < 0.5   ? 0.75 - distance * distance
                  : distance < 1.5 ? 0.5 * (1.5 - distance) * (1.5 - distance)
                                   : 0;
    }
    return weight;
}

// Returns the k-th of the 5 x 5 x 5 nodes around `position`.
static int get_neighbour_node(const double position[3], int k) {
    return ((int)position[0] - 2 + k % 5) + (NX + 1) * (((int)position[1] - 2 + k / 5 % 5) +
                                                        (NY + 1) * ((int)position[2] - 2 + k / 25));
}

// The trilinear polynomial of the cell of faces that contains `position`, evaluated at `point`.
static double extend_interpolant(const Fixture *fixture, const double position[3], int stagger,
                                 const double point[3]) {
    double sum = 0;
    for (int k = 0; k < 125; k++) {
        const int node = get_neighbour_node(position, k);
        double weight = 1;
        for (int axis = 0; axis < 3; axis++) {
            const double coordinate = get_node_coordinate(node, axis, stagger),
                         distance = position[axis] - coordinate;
            weight *= distance < -1 || distance >= 1
                          ? 0
                          : 1 + (distance < 0 ? 1 : -1) * (point[axis] - coordinate);
        }
        sum += weight * fixture->velocity[stagger][node];
    }
    return sum;
}

typedef struct Sums {
    double old_mass[3][NODE_COUNT], mass[3][NODE_COUNT], momentum[3][NODE_COUNT],
        density[NODE_COUNT];
} Sums;

static const Sums *compute_reference_sums(const Fixture *fixture, const double displacement[3]) {
    Sums *sums = allocate_for_test(1, sizeof *sums);
    const double retention = fmax(1 - 2 * TRANSFER_DT * sqrt(9.81) - fabs(displacement[0]) -
                                      fabs(displacement[1]) - fabs(displacement[2]),
                                  0);
    for (int p = 0; p < PARTICLE_COUNT; p++) {
        double from[3], to[3];
        for (int axis = 0; axis < 3; axis++) {
            from[axis] = (double)fixture->particles[p][axis] / UNITS_PER_CELL;
            to[axis] = from[axis] + displacement[axis];
        }
        for (int stagger = 0; stagger < 3; stagger++) {
            double slope[4] = {0};
            for (int k = 0; k < 4 * 125; k++)
                slope[k % 4] +=
                    evaluate_hat(from, get_neighbour_node(from, k / 4), stagger, k % 4) *
                    fixture->velocity[stagger][get_neighbour_node(from, k / 4)];
            for (int k = 0; k < 125; k++) {
                const int node = get_neighbour_node(to, k);
                double value = slope[3], origin[3];
                for (int axis = 0; axis < 3; axis++) {
                    origin[axis] = get_node_coordinate(node, axis, stagger) - displacement[axis];
                    value += slope[axis] * (origin[axis] - from[axis]);
                }
                if (retention > 0 && evaluate_hat(to, node, stagger, 3) > 0)
                    value +=
                        retention * (extend_interpolant(fixture, from, stagger, origin) - value);
                sums->old_mass[stagger][get_neighbour_node(from, k)] +=
                    evaluate_hat(from, get_neighbour_node(from, k), stagger, 3);
                sums->mass[stagger][node] += evaluate_hat(to, node, stagger, 3);
                sums->momentum[stagger][node] += evaluate_hat(to, node, stagger, 3) * value;
                sums->density[node] += stagger ? 0 : evaluate_quadratic_spline(to, node);
            }
        }
    }
    return sums;
}

static void assert_transfer_matches_reference(void **state, const double displacement[3]) {
    const Fixture fixture =
        run_transfer(get_test_context(state), evaluate_random_field, displacement, TRANSFER_DT);
    const Sums *sums = compute_reference_sums(&fixture, displacement);
    for (int k = 0; k < 3 * NODE_COUNT; k++) {
        const int axis = k / NODE_COUNT, node = k % NODE_COUNT;
        const double tolerance = 1e-5 * sums->mass[axis][node] + 1e-6;
        assert_near(fixture.mass[axis][node], sums->mass[axis][node], tolerance);
        assert_near(fixture.momentum[axis][node], sums->momentum[axis][node], 5 * tolerance);
        assert_near(fixture.density[node], sums->density[node], 1e-5 * sums->density[node] + 1e-6);
    }
    rn_sim_destroy(fixture.sim);
}

static void test_transfer_over_more_than_one_cell_matches_f64_apic(void **state) {
    assert_transfer_matches_reference(state, (double[]){0.875, -0.3125, 0.59375});
}

static void test_short_transfer_matches_f64_trilinear_polynomial(void **state) {
    assert_transfer_matches_reference(state, (double[]){0.1875, -0.125, 0.09375});
}

static void test_transfer_without_motion_or_time_is_identity(void **state) {
    const Fixture fixture =
        run_transfer(get_test_context(state), evaluate_random_field, (double[3]){0}, 0);
    for (int k = 0; k < 3 * NODE_COUNT; k++) {
        const int axis = k / NODE_COUNT, node = k % NODE_COUNT;
        assert_near(fixture.momentum[axis][node],
                    (double)fixture.mass[axis][node] * fixture.velocity[axis][node],
                    1e-4 * fixture.mass[axis][node] + 1e-9);
    }
    rn_sim_destroy(fixture.sim);
}

static void test_transfer_conserves_linear_and_angular_momentum(void **state) {
    const double zero_displacement[3] = {0};
    const Fixture fixture = run_transfer(get_test_context(state), evaluate_random_field,
                                         zero_displacement, 4 * TRANSFER_DT);
    const Sums *sums = compute_reference_sums(&fixture, zero_displacement);
    double linear[3] = {0}, angular[3] = {0}, scale = 0;
    for (int k = 0; k < 3 * NODE_COUNT; k++) {
        const int axis = k / NODE_COUNT, node = k % NODE_COUNT;
        const double momentum_change = fixture.momentum[axis][node] -
                                       sums->old_mass[axis][node] * fixture.velocity[axis][node];
        linear[axis] += momentum_change;
        angular[(axis + 1) % 3] +=
            momentum_change * get_node_coordinate(node, (axis + 2) % 3, axis);
        angular[(axis + 2) % 3] -=
            momentum_change * get_node_coordinate(node, (axis + 1) % 3, axis);
        scale += fabs(momentum_change);
    }
    assert_below(100, scale); // individual faces do change
    for (int axis = 0; axis < 3; axis++) {
        assert_near(linear[axis], 0, 3e-6 * scale);
        assert_near(angular[axis], 0, 3e-5 * scale);
    }
    rn_sim_destroy(fixture.sim);
}

static void test_transfer_reproduces_affine_field(void **state) {
    const Fixture fixture =
        run_transfer(get_test_context(state), evaluate_affine_field, (double[3]){0}, TRANSFER_DT);
    int face_count = 0;
    for (int k = 0; k < 3 * NODE_COUNT; k++) {
        const int axis = k / NODE_COUNT, node = k % NODE_COUNT;
        if (fixture.mass[axis][node] > 0) {
            assert_near(fixture.momentum[axis][node] / fixture.mass[axis][node],
                        evaluate_affine_field(node, axis), 2e-5);
            face_count++;
        }
    }
    assert_below(1000, face_count);
    rn_sim_destroy(fixture.sim);
}

// The slow faces take their midpoint's velocity from their neighbors, and the fast ones gather it.
// The particles are sorted, so a CPU interpolates from its cache.
static void test_advection_follows_midpoint_rule_in_affine_field(void **state) {
    const double dt = 0.14;
    const Fixture fixture =
        run_transfer(get_test_context(state), evaluate_affine_field, (double[3]){0}, TRANSFER_DT);
    RnParticles *particles = &fixture.liquid->particles;
    RnDevice *device = fixture.liquid->model.device;
    int (*before)[4] = read_words(device, particles->records.data, 0, (size_t)4 * PARTICLE_COUNT);
    rn_compute_displacement(fixture.liquid, dt);
    rn_compute_output_positions(fixture.liquid);
    int (*after)[4] = read_words(device, particles->scratch, 0, (size_t)4 * PARTICLE_COUNT);
    for (int k = 0; k < PARTICLE_COUNT; k++) {
        double start[3], midpoint[3];
        for (int axis = 0; axis < 3; axis++)
            start[axis] = (double)before[k][axis] / UNITS_PER_CELL;
        for (int axis = 0; axis < 3; axis++)
            midpoint[axis] = start[axis] + 0.5 * dt * evaluate_affine_velocity(start, axis);
        for (int axis = 0; axis < 3; axis++)
            assert_near((double)after[k][axis] / UNITS_PER_CELL,
                        start[axis] + dt * evaluate_affine_velocity(midpoint, axis), 3e-6);
    }
    rn_sim_destroy(fixture.sim);
}

static int get_cell_index(const int particle[4]) {
    return particle[0] / UNITS_PER_CELL +
           NX * (particle[1] / UNITS_PER_CELL + NY * (particle[2] / UNITS_PER_CELL));
}

static void test_particle_sort_is_stable_in_crowded_cell(void **state) {
    const Fixture fixture =
        run_transfer(get_test_context(state), evaluate_random_field, (double[3]){0}, TRANSFER_DT);
    int (*sorted)[4] =
        read_words(fixture.liquid->model.device, fixture.liquid->particles.records.data, 0,
                   (size_t)4 * PARTICLE_COUNT);
    for (int k = 0; k < PARTICLE_COUNT; k++) {
        assert_memory_equal(sorted[k], fixture.particles[sorted[k][3]], sizeof sorted[k]);
        if (k > 0)
            assert_below(get_cell_index(sorted[k - 1]) * (double)PARTICLE_COUNT + sorted[k - 1][3],
                         get_cell_index(sorted[k]) * (double)PARTICLE_COUNT + sorted[k][3]);
    }
    rn_sim_destroy(fixture.sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_transfer_over_more_than_one_cell_matches_f64_apic),
        ON_BOTH(test_short_transfer_matches_f64_trilinear_polynomial),
        ON_BOTH(test_transfer_without_motion_or_time_is_identity),
        ON_BOTH(test_transfer_conserves_linear_and_angular_momentum),
        ON_BOTH(test_transfer_reproduces_affine_field),
        ON_BOTH(test_advection_follows_midpoint_rule_in_affine_field),
        ON_BOTH(test_particle_sort_is_stable_in_crowded_cell),
    };
    return RUN_TESTS(tests);
}
