// The loads that the fluid exerts on the solids.
//
// A body's force is the momentum that the scheme's own fluxes transfer to its wall. A cut face
// whose effective inertia differs from its true mass retains part of that momentum, which is added
// back. The sum is then smooth as a body crosses cells, however small a cut cell becomes.
#include "models/flow/solids/loads.kernel.h"
#include "grid/fields_kernels.h"
#include "grid/paths.kernel.h"
#include "grid/points.kernel.h"
#include "grid/reduction.kernel.h"
#include "models/flow/solids/loads_kernels.h"

// Each cell's fluid is divided between two faces in proportion to their apertures.
KERNEL_FUNCTION Real get_mass_per_aperture(Field sdf, Face face) {
    const Real aperture = get_aperture(sdf, face);
    return get_volume_fraction(sdf, shift_face(face, -1, 0).cell) /
               max_real(aperture + get_aperture(sdf, shift_face(face, -1, 0)),
                        splat(MIN_FRACTION)) +
           get_volume_fraction(sdf, face.cell) /
               max_real(aperture + get_aperture(sdf, shift_face(face, 1, 0)), splat(MIN_FRACTION));
}

KERNEL_FUNCTION Load compute_face_load(const MeasureLoads *args, Face face, Real arm) {
    const Field sdf = args->momentum.walls.sdf;
    const CutFace own = load_cut_face(args->momentum.walls, args->momentum.velocity, face);
    const ViscousForce friction = compute_viscous_force(&args->momentum, face);
    const Real increment = load_face(args->velocity_increment, face),
               mass = get_mass_per_aperture(sdf, face);
    const Real body_force =
        increment + args->pressure_scales[face.axis] * load_difference(args->pressure, face, -1, 0);
    const Real absorbed_fraction =
        mass * compute_mobility(friction.stiffness, args->momentum.coefficients.max_stiffness);
    Real residual_force = (friction.force + own.aperture * increment) * (1.0f - absorbed_fraction) +
                          body_force * own.aperture * (mass - 1.0f);
    if (args->momentum.has_convection != 0) {
        const Convection transport = convect_through_all_sides(&args->momentum, face);
        residual_force += transport.change *
                          (1.0f - absorbed_fraction * compute_convection_limiter(
                                                          transport.sensitivity, own.aperture));
    }
    return add_wall_shear(&args->momentum, face, own, arm, residual_force);
}

KERNEL_FUNCTION Load compute_axis_load(const MeasureLoads *args, Face face, int body,
                                       Mask is_included) {
    const Field sdf = args->momentum.walls.sdf;
    const Real pivot = splat(
        load_float(args->bodies.table, body * SOLID_WORD_COUNT + SOLID_PIVOT + 1 - face.axis));
    const Real arm = get_lever_arm(args->bodies, pivot, face);
    const Mask has_wall = is_included & (get_body_index(get_cell_owner(sdf, face.cell)) == body);
    const Mask has_face = is_included & is_inner_face(args->momentum.velocity, face) &
                          (get_aperture(sdf, face) > 0.0f) &
                          (get_body_index(get_face_owner(sdf, face)) == body);
    const Real pressure =
        args->pressure_scales[face.axis] * load_cell_at(args->pressure, face.cell);
    const Load wall = compute_wall_load(&args->momentum, face, arm, pressure),
               own = compute_face_load(args, face, arm);
    return (Load){add_where(zero_unless(has_wall, wall.force), has_face, own.force),
                  add_where(zero_unless(has_wall, wall.moment), has_face, own.moment)};
}

WORKGROUP_KERNEL measure_loads(const MeasureLoads *args, Workgroup group) {
    const BodyBox box = load_body_box(args->bodies, group.index, args->momentum.velocity.nx,
                                      args->momentum.velocity.ny);
    for (int lane = group.invocation_index * LANES; lane < VIRTUAL_LANES;
         lane += WORKGROUP_SIZE * LANES) {
        Real x = splat(0.0f), y = splat(0.0f), torque = splat(0.0f);
        for (int j = box.first_j; j < box.end_j; j++) {
            for (int i = box.first_i + lane; i < box.end_i; i += VIRTUAL_LANES) {
                const Index2 idx = {i, j};
                const Mask is_included =
                    (iota(i) < box.end_i) &
                    (abs_real(load_cell_at(args->momentum.walls.sdf, idx)) < CUT_STENCIL_RADIUS);
                if (any_lane(is_included)) {
                    const Load along_x =
                        compute_axis_load(args, get_low_face(idx, 0), group.index, is_included);
                    const Load along_y =
                        compute_axis_load(args, get_low_face(idx, 1), group.index, is_included);
                    x += along_x.force;
                    y += along_y.force;
                    torque += args->spacing_x * along_y.moment - args->spacing_y * along_x.moment;
                }
            }
        }
        store_lane_partial(group, 0, lane, args->scale * x);
        store_lane_partial(group, 1, lane, args->scale * y);
        store_lane_partial(group, 2, lane, splat(0.0f));
        store_lane_partial(group, 3, lane, args->scale * torque);
    }
    reduce_workgroup(apply_workgroup_stride(args->partials, group, LOAD_WORD_COUNT), group);
}

// ---- Samples ----

// A point down to this signed distance, in cells, counts as on the solid's surface.
static const float SURFACE_TOLERANCE = -0.1f;
// Beyond this distance, in cells, the four cell centres around a point are in the fluid.
static const float CLEAR_DISTANCE = 0.75f;

KERNEL_FUNCTION Real interpolate_centred(Field field, Real x, Real y) {
    return interpolate(field, clamp_coordinate(field, x - 0.5f, field.nx),
                       clamp_coordinate(field, y - 0.5f, field.ny));
}

// The pressure near a wall is extrapolated quadratically along the normal, from three points beyond
// CLEAR_DISTANCE.
LANE_KERNEL sample_near_solids(const SampleNearSolids *args, Index2 idx) {
    const int point = idx.j * POINTS_PER_ROW + idx.i;
    const Real x = load(args->points, point) + load(args->points, point + args->stride);
    const Real y =
        load(args->points, point + 2 * args->stride) + load(args->points, point + 3 * args->stride);
    const Real distance = sample_solid_distance(args->sdf, x, y);
    Real value = load(args->values, point);
    if (args->is_pressure != 0 && any_lane(distance < CLEAR_DISTANCE)) {
        const Real gradient_x = sample_solid_distance(args->sdf, x + 0.5f, y) -
                                sample_solid_distance(args->sdf, x - 0.5f, y);
        const Real gradient_y = sample_solid_distance(args->sdf, x, y + 0.5f) -
                                sample_solid_distance(args->sdf, x, y - 0.5f);
        const Real inverse_length =
            1.0f / sqrt_real(gradient_x * gradient_x + gradient_y * gradient_y + 1e-12f);
        const Real offset = CLEAR_DISTANCE - distance;
        Real values[3];
        Mask is_clear = distance < CLEAR_DISTANCE;
        UNROLLED
        for (int k = 0; k < 3; k++) {
            const Real sample_distance = (offset + to_float(k)) * inverse_length;
            const Real sample_x = x + sample_distance * gradient_x,
                       sample_y = y + sample_distance * gradient_y;
            values[k] = interpolate_centred(args->field, sample_x, sample_y);
            is_clear = is_clear & (sample_solid_distance(args->sdf, sample_x, sample_y) >
                                   0.7f * CLEAR_DISTANCE);
        }
        const Real second_difference = (values[0] - values[1]) + (values[2] - values[1]);
        value = select_real(is_clear,
                            values[0] + offset * ((values[0] - values[1]) +
                                                  0.5f * (offset + 1.0f) * second_difference),
                            value);
    }
    store_ints(
        args->values, point,
        select_ints(distance < SURFACE_TOLERANCE, splat_int(args->nan_bits), to_bits(value)));
}
