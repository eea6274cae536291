#include "grid/reduction.kernel.h"
#include "models/liquid/loads_kernels.h"
#include "models/liquid/solids.kernel.h"

KERNEL_FUNCTION Real get_cell_owner(const MeasureObstacleLoad *args, Index3 p) {
    Real nearest = splat(2.0f * MAX_SDF_DISTANCE), owner = splat(-1.0f);
    UNROLLED
    for (int corner = 0; corner < 8; corner++) {
        const Index3 corner_index = add_indices(p, get_corner_offset(corner));
        const Real distance = load_sparse(args->grid, args->solids.sdf, SDF_DISTANCE, corner_index);
        owner =
            select_real(distance < nearest,
                        load_sparse(args->grid, args->solids.sdf, SDF_OWNER, corner_index), owner);
        nearest = min_real(nearest, distance);
    }
    return owner;
}

typedef struct Load {
    Vector3 force, torque;
} Load;

KERNEL_FUNCTION Vector3 add_vector_where(Vector3 sum, Mask mask, Vector3 term) {
    return select_vector(mask, add_scaled_vector(sum, term, splat(1.0f)), sum);
}

// The normal derivative of the velocity relative to the solid, per max_spacing. It is that of a
// parabola through the velocities one and two steps from the wall or, in a narrow gap, of a line.
// The normal component is twice that of the line: the normal stress that goes with the first cell's
// pressure.
KERNEL_FUNCTION Vector3 compute_shear_rate(const MeasureObstacleLoad *args, Vector3 wall,
                                           Vector3 normal) {
    const Grid3 grid = args->grid;
    const Vector3 step = scale_to_cells(grid, normal);
    const Position far = to_position(add_scaled_vector(wall, step, splat(2.0f)));
    const Real curvature =
        mask_to_real(interpolate_sdf(grid, args->solids.sdf, SDF_DISTANCE, far) > 1.5f);
    Vector3 rate = splat_vector(0.0f, 0.0f, 0.0f);
    Real normal_rate = splat(0.0f);
    for (int sample = 0; sample < 6; sample++) {
        const int axis = sample % 3;
        const Position probe =
            to_position(add_scaled_vector(wall, step, splat(to_float(1 + sample / 3))));
        const Real slip = interpolate_value(grid, args->velocity, axis, probe, axis) -
                          interpolate_sdf(grid, args->solids.sdf, SDF_VELOCITY + axis, probe);
        Real weight = 1.0f + curvature;
        if (sample >= 3)
            weight = -0.5f * curvature;
        const Real known_slip = zero_unless(abs_real(slip) < 1e8f, slip);
        rate.xyz[axis] += weight * known_slip;
        normal_rate += to_float(2 * (1 - sample / 3)) * normal.xyz[axis] * known_slip;
    }
    return add_scaled_vector(rate, normal, normal_rate - dot_vectors(rate, normal));
}

// The pressure is extrapolated hydrostatically to the wall.
KERNEL_PHASE Load add_cell_load(const MeasureObstacleLoad *args, Load sum, Index3 p) {
    const Grid3 grid = args->grid;
    const Interpolant distance = get_cell_distance(grid, args->solids.sdf, p);
    const Vector3 normal = get_solid_normal(grid, distance),
                  center = get_sample_point(p, CELL_CENTERED);
    Real pressure = load_sparse(grid, args->pressure, 0, p);
    Vector3 area = get_solid_area(grid, args->solids, p), arm, wall;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const float scale = grid.inverse_spacing[axis];
        const Real to_wall = -distance.value * normal.xyz[axis];
        pressure += args->weight_gradient.xyz[axis] * to_wall;
        area.xyz[axis] *= -args->face_area * scale;
        arm.xyz[axis] =
            args->max_spacing * ((center.xyz[axis] - args->center.xyz[axis]) / scale + to_wall);
        wall.xyz[axis] = center.xyz[axis] + scale * to_wall;
    }
    const Vector3 shear_rate = compute_shear_rate(args, wall, normal);
    const Vector3 force = add_scaled_vector(scale_vector(area, pressure), shear_rate,
                                            args->viscosity * sqrt_real(dot_vectors(area, area)));
    const Mask is_included = (get_cell_owner(args, p) == args->owner) &
                             (load_sparse_or_zero(grid, args->density, p) > 0.5f);
    return (Load){add_vector_where(sum.force, is_included, force),
                  add_vector_where(sum.torque, is_included, cross_vectors(arm, force))};
}

// Each virtual lane sums one column in 16 of one row in 16.
WORKGROUP_KERNEL measure_obstacle_load(const MeasureObstacleLoad *args, Workgroup group) {
    const int row_count =
        (args->box.end[1] - args->box.first[1]) * (args->box.end[2] - args->box.first[2]);
    for (int lane = group.invocation_index * LANES; lane < VIRTUAL_LANES;
         lane += WORKGROUP_SIZE * LANES) {
        const Vector3 zero = splat_vector(0.0f, 0.0f, 0.0f);
        Load total = {zero, zero};
        for (int row = lane / REDUCTION_RADIX; row < row_count; row += REDUCTION_RADIX) {
            for (int i = lane % REDUCTION_RADIX; i < args->box.end[0] - args->box.first[0];
                 i += REDUCTION_RADIX) {
                const Index3 p = get_box_index(args->box, (Index2){i, row});
                if (any_lane(is_cell_in_grid(args->grid, p) &
                             (abs_real(load_sparse(args->grid, args->solids.sdf, SDF_DISTANCE, p)) <
                              2.5f)))
                    total = add_cell_load(args, total, p);
            }
        }
        // In the order of RN_LOAD_*, whose level and heat are zero for a liquid.
        UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            store_lane_partial(group, axis, lane, total.force.xyz[axis]);
            store_lane_partial(group, 3 + 3 * bool_to_int(axis < 2) + axis % 2, lane,
                               total.torque.xyz[axis]);
        }
        store_lane_partial(group, 4, lane, splat(0.0f));
        store_lane_partial(group, 5, lane, splat(0.0f));
    }
    reduce_workgroup(args->partials, group);
}
