// The pressure load on a thin solid, which the grid may have thickened. Each element of the true
// surface takes the pressure from just outside the thickened one, extrapolated hydrostatically.
// Lengths are in max_spacing.
#include "grid/reduction.kernel.h"
#include "models/liquid/objects/thin_loads_kernels.h"
#include "models/liquid/solids.kernel.h"

static const float PROBE_CLEARANCE = 0.35f; // from the thickened surface

// At a waterline the thickened surface may be dry where the true one is wet, so a dry probe walks
// down the slope. A step is too short to cross a wall.
static const float DESCENT_STEP = 0.9f, MAX_DESCENT = 2.0f;
enum { OPPOSITE_PROBE, FIRST_PROBE, PROBE_COUNT = 10 };

KERNEL_FUNCTION Real sample_distance(const MeasureThinLoad *args, Vector3 point) {
    return interpolate_sdf(args->grid, args->sdf, SDF_DISTANCE,
                           to_position(scale_to_cells(args->grid, point)));
}

KERNEL_FUNCTION Mask is_point_in_domain(Grid3 grid, Vector3 point) {
    const Vector3 cells = scale_to_cells(grid, point);
    Mask is_inside = invert_mask(get_empty_mask());
    for (int axis = 0; axis < 3; axis++)
        is_inside =
            is_inside & (cells.xyz[axis] >= 0.0f) & (cells.xyz[axis] <= to_float(grid.cells[axis]));
    return is_inside;
}

typedef struct PressureSample {
    Real pressure;
    Mask is_wet;
} PressureSample;

// The pressure at `point`, from the liquid cells around `probe` whose centers are outside the
// solids and on the side of `normal`.
// The extrapolation stops at the free surface.
KERNEL_FUNCTION PressureSample sample_pressure(const MeasureThinLoad *args, Vector3 point,
                                               Vector3 normal, Vector3 probe) {
    const Grid3 grid = args->grid;
    const Position position = to_position(scale_to_cells(grid, probe));
    Real weights = splat(0.0f), pressure = splat(0.0f), depth = splat(0.0f);
    for (int corner = 0; corner < 8; corner++) {
        Real weight = splat(1.0f);
        Ints cell[3];
        Vector3 center;
        for (int axis = 0; axis < 3; axis++) {
            const Coordinate x = locate_sample(grid, position.xyz[axis], axis, CELL_CENTERED);
            const int is_upper = (corner >> axis) & 1;
            cell[axis] = x.index + is_upper;
            weight *= to_float(1 - is_upper) + to_float(2 * is_upper - 1) * x.fraction;
            center.xyz[axis] = (to_real(cell[axis]) + 0.5f) / grid.inverse_spacing[axis];
        }
        const Vector3 offset = add_scaled_vector(center, point, splat(-1.0f));
        weight = zero_unless(
            (gather_sparse(grid, args->density, 0, cell[0], cell[1], cell[2]) > 0.5f) &
                (dot_vectors(offset, normal) > -0.2f) & (sample_distance(args, center) > 0.02f),
            weight + 1e-3f);
        weights += weight;
        pressure += weight * gather_sparse(grid, args->pressure, 0, cell[0], cell[1], cell[2]);
        depth += weight * dot_vectors(offset, splat_float3(args->up));
    }
    const Real scale = 1.0f / max_real(weights, splat(1e-6f));
    return (PressureSample){
        scale * max_real(pressure + args->weight_gradient * depth, min_real(pressure, splat(0.0f))),
        weights > 0.0f};
}

typedef struct WallSample {
    Real pressure;
    Mask is_other_side_wet;
} WallSample;

// Moves a probe towards its clearance: along `side`, and then out of a concave corner.
KERNEL_FUNCTION Vector3 place_probe(const MeasureThinLoad *args, Vector3 start, Vector3 side) {
    const Vector3 probe = add_scaled_vector(
        start, side, clamp_real(PROBE_CLEARANCE - sample_distance(args, start), -0.7f, 0.7f));
    const Interpolant distance =
        interpolate_distance(args->grid, args->sdf, to_position(scale_to_cells(args->grid, probe)));
    return add_scaled_vector(probe, get_solid_normal(args->grid, distance),
                             clamp_real(PROBE_CLEARANCE - distance.value, 0.0f, 0.7f));
}

KERNEL_PHASE WallSample sample_wall(const MeasureThinLoad *args, Vector3 point, Vector3 offset) {
    const Vector3 up = splat_float3(args->up), normal = normalize_vector(offset);
    const Real normal_up = dot_vectors(normal, up);
    const Vector3 uphill = normalize_vector(add_scaled_vector(up, normal, -normal_up));
    const Real slope = dot_vectors(uphill, up);
    WallSample wall = {splat(0.0f), get_empty_mask()};
    Vector3 probe = point;
    Mask is_searching = is_point_in_domain(args->grid, point);
    for (int attempt = 0; attempt < PROBE_COUNT && any_lane(is_searching); attempt++) {
        const Vector3 side =
            scale_vector(normal, splat(to_float(2 * bool_to_int(attempt != OPPOSITE_PROBE) - 1)));
        if (attempt == OPPOSITE_PROBE)
            probe = add_scaled_vector(point, side, splat(1.5f));
        else if (attempt == FIRST_PROBE)
            probe = add_scaled_vector(point, offset, splat(1.0f));
        else
            probe = add_scaled_vector(probe, uphill, splat(-DESCENT_STEP));
        probe = place_probe(args, probe, side);
        const Mask is_open = is_searching & (sample_distance(args, probe) > 0.0f);
        const Mask is_near_liquid =
            is_open & (interpolate_value(args->grid, args->density, 0,
                                         to_position(scale_to_cells(args->grid, probe)),
                                         CELL_CENTERED) > 0.0f);
        PressureSample sample = {splat(0.0f), get_empty_mask()};
        if (any_lane(is_near_liquid))
            sample = sample_pressure(args, point, side, probe);
        const Mask is_wet = is_near_liquid & sample.is_wet;
        if (attempt == OPPOSITE_PROBE) {
            wall.is_other_side_wet = is_wet;
        } else {
            wall.pressure = select_real(is_wet, sample.pressure, wall.pressure);
            is_searching =
                is_open & invert_mask(is_wet) & (normal_up > 0.1f) & (slope > 0.02f) &
                (slope * (DESCENT_STEP * to_float(attempt)) < MAX_DESCENT + DESCENT_STEP);
        }
    }
    return wall;
}

// Loads a vector of the elements from `first`, in the domain's axes.
KERNEL_FUNCTION Vector3 load_element_vector(const MeasureThinLoad *args, int plane, int first) {
    Vector3 vector = splat_vector(0.0f, 0.0f, 0.0f);
    for (int axis = 0; axis < 3; axis++) {
        const int row = 3 * axis;
        vector = add_scaled_vector(
            vector, splat_vector(args->axes[row], args->axes[row + 1], args->axes[row + 2]),
            load(args->elements, args->first_word + (plane + axis) * args->element_count + first));
    }
    return vector;
}

WORKGROUP_KERNEL measure_thin_load(const MeasureThinLoad *args, Workgroup group) {
    const float area_unit = args->max_spacing * args->max_spacing;
    const Real one = splat(1.0f);
    for (int lane = group.invocation_index * LANES; lane < VIRTUAL_LANES;
         lane += WORKGROUP_SIZE * LANES) {
        Vector3 force = splat_vector(0.0f, 0.0f, 0.0f), torque = force;
        Real gross = splat(0.0f), one_sided = splat(0.0f);
        for (int first = lane; first < args->element_count; first += VIRTUAL_LANES) {
            const Vector3 offset = load_element_vector(args, ELEMENT_POSITION, first),
                          area = load_element_vector(args, ELEMENT_AREA, first);
            const WallSample wall =
                sample_wall(args, add_scaled_vector(splat_float3(args->center), offset, one),
                            load_element_vector(args, ELEMENT_OFFSET, first));
            const Real pressure = area_unit * wall.pressure,
                       magnitude = abs_real(pressure) * sqrt_real(dot_vectors(area, area));
            force = add_scaled_vector(force, area, -pressure);
            torque = add_scaled_vector(
                torque,
                cross_vectors(add_scaled_vector(splat_float3(args->center_arm), offset, one), area),
                -args->max_spacing * pressure);
            gross += magnitude;
            one_sided += zero_if(wall.is_other_side_wet, magnitude);
        }
        for (int axis = 0; axis < 3; axis++) {
            store_lane_partial(group, axis, lane, force.xyz[axis]);
            store_lane_partial(group, 3 + 3 * bool_to_int(axis < 2) + axis % 2, lane,
                               torque.xyz[axis]);
        }
        store_lane_partial(group, THIN_GROSS_FORCE, lane, gross);
        store_lane_partial(group, THIN_ONE_SIDED_FORCE, lane, one_sided);
    }
    reduce_workgroup(args->partials, group);
}

// A vessel holds only the liquid that fits between its thickened walls. So a solid that is wet on
// one side and pressed down keeps the grid's load, which is the weight of that liquid.
WORKGROUP_KERNEL correct_thin_load(const CorrectThinLoad *args, Workgroup group) {
    const Real gross = splat(load_float(args->loads, args->thin_word + THIN_GROSS_FORCE) + 1e-30f);
    float lift = 0.0f;
    for (int axis = 0; axis < 3; axis++)
        lift += args->up.xyz[axis] * load_float(args->loads, args->thin_word + axis);
    const float vessel_weight = first_lane(
        saturate_real(
            4.0f * load_float(args->loads, args->thin_word + THIN_ONE_SIDED_FORCE) / gross - 2.0f) *
        saturate_real(-50.0f * lift / gross - 0.5f));
    for (int word = group.invocation_index; word < THIN_SUM_COUNT; word += WORKGROUP_SIZE)
        if (word != THIN_GROSS_FORCE && word != THIN_ONE_SIDED_FORCE)
            store_float(args->loads, args->total_word + word,
                        load_float(args->loads, args->total_word + word) +
                            (1.0f - vessel_weight) *
                                (load_float(args->loads, args->thin_word + word) -
                                 load_float(args->loads, args->pressure_word + word)));
}
