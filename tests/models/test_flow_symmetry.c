// A scene that is mirrored or transposed gives the mirrored or transposed flow.
#include "support/scenes.h"

#include "portable/replay.h"

typedef enum Reflection { MIRROR_X, MIRROR_Y, TRANSPOSE, REFLECTION_COUNT } Reflection;

static const double SIZE[2] = {2, 1};

static void reflect_point(Reflection reflection, double point[2]) {
    const double x = point[0], y = point[1];
    point[0] = reflection == TRANSPOSE ? y : reflection == MIRROR_X ? SIZE[0] - x : x;
    point[1] = reflection == TRANSPOSE ? x : reflection == MIRROR_Y ? SIZE[1] - y : y;
}

static void reflect_vector(Reflection reflection, double vector[2]) {
    double zero[2] = {0, 0};
    reflect_point(reflection, zero);
    reflect_point(reflection, vector);
    vector[0] -= zero[0];
    vector[1] -= zero[1];
}

static void reflect_constants(Reflection reflection, RnTable tables[2]) {
    double vector[2] = {tables[0].constant, tables[1].constant};
    reflect_vector(reflection, vector);
    tables[0].constant = vector[0];
    tables[1].constant = vector[1];
}

static RnSolid reflect_solid(Reflection reflection, RnSolid solid) {
    RnShape *shape = &solid.shape;
    double (*points)[2] = allocate_for_test((size_t)shape->points.count + 1, sizeof *points);
    for (int k = 0; k < 2 * shape->points.count; k++)
        points[k / 2][k % 2] = shape->points.coordinates[k];
    for (int k = 0; k < shape->points.count; k++)
        reflect_point(reflection, points[k]);
    shape->points.coordinates = points[0];
    reflect_point(reflection, shape->center);
    reflect_point(reflection, shape->min);
    reflect_point(reflection, shape->max);
    for (int axis = 0; axis < 2; axis++) {
        const double low = fmin(shape->min[axis], shape->max[axis]);
        shape->max[axis] = fmax(shape->min[axis], shape->max[axis]);
        shape->min[axis] = low;
    }
    reflect_constants(reflection, solid.velocity);
    solid.spin.constant = -solid.spin.constant;
    return solid;
}

static RnFlowDef reflect_def(Reflection reflection, const RnFlowDef *def) {
    static const int sides[REFLECTION_COUNT][4] = {{1, 0, 2, 3}, {0, 1, 3, 2}, {2, 3, 0, 1}};
    RnFlowDef result = *def;
    for (int axis = 0; axis < 2 && reflection == TRANSPOSE; axis++) {
        result.cells[axis] = def->cells[!axis];
        result.size[axis] = def->size[!axis];
    }
    for (int side = 0; side < 4; side++) {
        result.boundary[side] = def->boundary[sides[reflection][side]];
        reflect_constants(reflection, result.boundary[side].velocity);
    }
    RnSolid *solids = allocate_for_test((size_t)def->solids.count + 1, sizeof *solids);
    for (int k = 0; k < def->solids.count; k++)
        solids[k] = reflect_solid(reflection, def->solids.items[k]);
    result.solids.items = solids;
    reflect_vector(reflection, result.gravity);
    return result;
}

static void assert_reflected(Reflection reflection, RnSim *sim, RnSim *reflected, int solid_count) {
    static const char *const scalars[] = {"speed", "pressure", "temperature"};
    const double tolerances[] = {
        2e-4, 1e-3 * compute_max_abs_in_columns(read_array(sim, "pressure"), 0, 4), 0.005};
    for (int k = 0; k < COUNT(scalars); k++) {
        const Plane a = read_array(sim, scalars[k]), b = read_array(reflected, scalars[k]);
        for (int j = 0; j < a.ny; j++)
            for (int i = 0; i < a.nx; i++)
                assert_near(*get_plane_cell(a, i, j),
                            reflection == TRANSPOSE  ? *get_plane_cell(b, j, i)
                            : reflection == MIRROR_X ? *get_plane_cell(b, a.nx - 1 - i, j)
                                                     : *get_plane_cell(b, i, a.ny - 1 - j),
                            tolerances[k]);
    }
    for (int k = 0; k < solid_count; k++) {
        RnLoad a = get_load(sim, k), b = get_load(reflected, k);
        const double size = hypot(a.force[0], a.force[1]);
        reflect_vector(reflection, a.force);
        assert_below(hypot(a.force[0] - b.force[0], a.force[1] - b.force[1]), 1e-3 * size);
        assert_near(a.torque[2], -b.torque[2], 1e-4 * size);
        assert_near(a.heat, b.heat, 1e-4 * fabs(a.heat) + 1e-9);
    }
}

static void test_flow_commutes_with_mirroring_and_transposition(void **state) {
    for (int variant = 0; variant < FULL_FLOW_COUNT; variant++) {
        RnFlowDef def = make_full_flow_def(variant);
        def.winds.count = def.tracers.count = def.leaves.count = 0;
        if (def.boundary[RN_X_MIN].type == RN_BOUNDARY_INFLOW)
            def.boundary[RN_X_MIN].velocity[0] = (RnTable){.constant = 0.5};
        RnSim *sim = create_flow(get_test_context(state), &def);

        run_to(sim, 0.5);
        for (Reflection reflection = 0; reflection < REFLECTION_COUNT; reflection++) {
            const RnFlowDef reflected_def = reflect_def(reflection, &def);
            RnSim *reflected = create_flow(get_test_context(state), &reflected_def);

            run_to(reflected, 0.5);
            assert_reflected(reflection, sim, reflected, def.solids.count);
            rn_sim_destroy(reflected);
        }
        rn_sim_destroy(sim);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_CPU(test_flow_commutes_with_mirroring_and_transposition)};
    return RUN_TESTS(tests);
}
