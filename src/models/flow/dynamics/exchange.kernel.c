// The exchange of momentum between the fluid and the dynamic bodies; see exchange.c.
#include "bodies/rows.kernel.h"
#include "models/flow/dynamics/exchange_kernels.h"
#include "models/flow/dynamics/placement.kernel.h"
#include "models/flow/forces.kernel.h"
#include "models/flow/solids/loads.kernel.h"

// In cells. No cell whose first node is further from a surface has a part of it.
static const float CUT_CELL_RADIUS = 1.6f;
static const float DRAGGED_INERTIA_MARGIN = 1.2f;

LANE_KERNEL copy_faces(const CopyFaces *args, Index2 idx) {
    const FaceValues values = load_faces(args->velocity, idx);
    store_faces(args->copy, idx, values.u, values.v);
}

LANE_KERNEL blend_implicit_stages(const BlendImplicitStages *args, Index2 idx) {
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        const Real middle = load_channel_at(args->middle, axis, idx);
        const Real second_difference = (load_channel_at(args->end, axis, idx) - middle) +
                                       (load_channel_at(args->start, axis, idx) - middle);
        store_channel_at(args->middle, axis, idx, middle + args->gamma * second_difference);
    }
}

// The change of a face's velocity due to the fluxes through the sides of its control volume. They
// are in conservation form, so they cancel between neighbours at any divergence.
KERNEL_FUNCTION Real sum_fluxes(const MomentumEquation *momentum, Face face) {
    const TransportTerms transport = compute_transport(momentum, face);
    Real inflow = splat(0.0f);
    UNROLLED
    for (int axis = 0; axis < 2; axis++)
        inflow += (0.5f * momentum->coefficients.dt_over_spacing[axis]) *
                  (sum_advecting_velocity(momentum->velocity, face, axis, -1) -
                   sum_advecting_velocity(momentum->velocity, face, axis, 1));
    return (transport.convection + inflow * load_face(momentum->velocity, face)) +
           transport.viscous;
}

KERNEL_FUNCTION Real compute_pressure_change(PressureForce force, Face face) {
    return -force.gradient_scales[face.axis] * load_difference(force.pressure, face, -1, 0);
}

// The pressure acts on a whole face, and the other forces on its open part.
LANE_KERNEL measure_momentum_deficit(const MeasureMomentumDeficit *args, Index2 idx) {
    const Walls walls = args->momentum.walls;
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        const Face face = {idx, axis};
        if (any_lane(get_face_owner(walls.sdf, face).owner >= 0.0f)) {
            const Real aperture = get_aperture(walls.sdf, face);
            Real increment;
            if (args->is_pressure_only != 0)
                increment = compute_pressure_increment(args->pressure_force, face);
            else
                increment = load_face(args->increment, face);
            const Real forces =
                lerp(compute_pressure_change(args->pressure_force, face), increment, aperture) -
                args->momentum.coefficients.damping * load_fluid_flux(&args->momentum, face);
            store_channel_at(args->deficit, axis, idx,
                             (load_face(args->deficit, face) - load_face(args->predicted, face)) +
                                 (sum_fluxes(&args->momentum, face) + forces));
        }
    }
}

// ---- The cells around a body ----

// One of the two parts into which a periodic side divides a body's band. Its rows may exceed the
// grid along a periodic axis.
KERNEL_FUNCTION BoxScan begin_band_scan(Array table, int body, BodyGrid grid, int part) {
    Box3 box;
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        const NodeRange band = get_band(table, body, grid, axis);
        const int count = grid.node_counts[axis];
        box.first[axis] = clamp_index(band.first, count);
        box.end[axis] = clamp_index(band.end, count);
        if (is_periodic_grid_axis(grid, axis)) {
            box.first[axis] = (band.first - band.first / count * count + count) % count;
            box.end[axis] = box.first[axis] + min_int(band.end - band.first, count);
        }
    }
    box.first[0] *= 1 - part;
    box.end[0] = min_int(box.end[0] - part * grid.node_counts[0], grid.node_counts[0]);
    box.first[2] = 0;
    box.end[2] = bool_to_int(is_dynamic_body(table, body));
    return begin_box_scan(box);
}

KERNEL_FUNCTION Index2 get_band_cell(ScannedCells cells, BodyGrid grid) {
    return (Index2){cells.index.i, cells.index.j % grid.node_counts[1]};
}

// The offset in cells along `axis` from a pivot to the point at `offset` in a cell.
KERNEL_FUNCTION Real get_arm(BodyGrid grid, Index2 idx, int axis, float offset, Real pivot) {
    return wrap_minimum_image((to_real(get_face_axis_index(idx, axis)) + offset) - pivot,
                              grid.periods[axis]);
}

// The torque of a unit force along `axis`, at an arm of one cell across it.
KERNEL_FUNCTION float get_torque_scale(BodyGrid grid, int axis) {
    return to_float(2 * axis - 1) / grid.scales[1 - axis];
}

// ---- Loads ----

// The moment of the viscous stress on the walls of a face and of its cell, and an upper bound on
// the part of the face's mass that its walls drag along in an explicit step.
typedef struct WallFriction {
    Real moment, dragged_mass;
} WallFriction;

// A small cut face takes only a part of the net stress on it, and passes the rest to the wall.
KERNEL_FUNCTION WallFriction compute_wall_friction(const MomentumEquation *momentum, Face face,
                                                   Real arm, int body, Mask owns_face) {
    const Field sdf = momentum->walls.sdf;
    const CutFace own = load_cut_face(momentum->walls, momentum->velocity, face);
    const ViscousForce friction = compute_viscous_force(momentum, face);
    const Real mobility =
        compute_mobility(friction.stiffness, momentum->coefficients.max_stiffness);
    const Mask is_counted = owns_face & (own.aperture > 0.0f);
    Real conductance = splat(0.0f);
    UNROLLED
    for (int side = -1; side < 2; side += 2) {
        const ViscousStencil shear = get_shear_stencil(sdf, face, side),
                             normal = get_normal_stencil(sdf, face, side);
        conductance += momentum->coefficients.diffusion[1 - face.axis] *
                           (shear.diagonal - shear.off_diagonal) +
                       momentum->coefficients.diffusion[face.axis] *
                           positive_part(normal.diagonal - normal.off_diagonal);
    }
    const Load shear = add_wall_shear(momentum, face, own, arm, friction.force * (1.0f - mobility));
    return (WallFriction){
        zero_unless(is_counted, shear.moment) +
            zero_unless(get_body_index(get_cell_owner(sdf, face.cell)) == body,
                        compute_wall_load(momentum, face, arm, splat(0.0f)).moment),
        zero_unless(is_counted, mobility * conductance)};
}

// Along a non-periodic axis, the part of a face's control volume that is in the domain and is an
// unknown.
KERNEL_FUNCTION Real get_face_weight(const ComputeBodyLoads *args, Face face) {
    const Field velocity = args->momentum.velocity;
    const Ints index = get_face_axis_index(face.cell, face.axis);
    const int side = 2 * face.axis;
    return zero_unless(get_face_axis_index(face.cell, 1 - face.axis) <
                           get_axis_length(velocity, 1 - face.axis),
                       select_real(index == 0, splat(args->side_weights[side]),
                                   select_real(index == get_axis_length(velocity, face.axis),
                                               splat(args->side_weights[side + 1]), splat(1.0f))));
}

KERNEL_FUNCTION void add_face_load(const ComputeBodyLoads *args, Workgroup group,
                                   ScannedCells cells, Face face) {
    const Field sdf = args->momentum.walls.sdf;
    const int body = group.index;
    const Real weight = zero_unless(cells.is_in_box, get_face_weight(args, face));
    const Mask owns_face = (weight > 0.0f) & (get_body_index(get_face_owner(sdf, face)) == body);
    const Real arm = get_arm(args->grid, face.cell, 1 - face.axis, 0.5f,
                             splat(get_pivot(args->table, body, args->grid, 1 - face.axis)));
    const Real closed = zero_unless(owns_face, weight * (1.0f - get_aperture(sdf, face)));
    const Real force = zero_unless(owns_face, weight * load_face(args->deficit, face));
    Real moment =
        zero_unless(owns_face, closed * arm * compute_pressure_change(args->pressure_force, face));
    const Mask is_cut =
        (weight > 0.0f) & (abs_real(load_cell_at(sdf, face.cell)) < CUT_CELL_RADIUS);
    const float torque_scale = get_torque_scale(args->grid, face.axis);
    if (args->momentum.is_no_slip != 0 && any_lane(is_cut)) {
        const WallFriction friction =
            compute_wall_friction(&args->momentum, face, arm, body, owns_face);
        moment += zero_unless(is_cut, friction.moment);
        add_to_sum(group, SUM_DRAGGED_INERTIA, cells.lane,
                   zero_unless(is_cut, friction.dragged_mass * (torque_scale * arm) *
                                           (torque_scale * arm)));
    }
    add_to_sum(group, SUM_FORCE + face.axis, cells.lane, force);
    add_to_sum(group, SUM_AREA + face.axis, cells.lane, closed);
    add_to_sum(group, SUM_AREA_MOMENT + face.axis, cells.lane, closed * (torque_scale * arm));
    add_to_sum(group, SUM_TORQUE, cells.lane, torque_scale * moment);
}

KERNEL_FUNCTION float get_translational_mass(ViscousMass viscous, float perimeter) {
    return viscous.per_length * perimeter + viscous.per_body;
}

// The area that a body covers on the grid differs from its own, and the fluid makes up the
// difference. An excess adds to the body's mass. A shortfall subtracts from it, one step late, up
// to a limit that keeps that stable. A body that is largely outside the domain has lost the added
// mass that restrains it, and gets a replacement.
typedef struct MassCorrection {
    float added, subtracted, replaced;
} MassCorrection;

KERNEL_FUNCTION MassCorrection compute_mass_correction(float mass, float volume, float area) {
    const Real shortfall = splat(volume - area);
    const Real limit = min_real(splat(0.015f * volume + 0.5f * mass), splat(0.2f * volume));
    return (MassCorrection){first_lane(positive_part(-shortfall)),
                            first_lane(min_real(positive_part(shortfall), limit)),
                            first_lane(1.25f * positive_part(shortfall - 0.2f * volume))};
}

// The faces have also gained the momentum of the body's own motion, which the fluid has not
// supplied. Where the grid's centroid differs from the body's, the body pays for spinning the
// difference.
KERNEL_FUNCTION float compute_material_impulse(const ComputeBodyLoads *args, Workgroup group,
                                               int axis, bool is_immersed) {
    const Array table = args->table;
    const int body = group.index;
    const float spin = load_body_float(table, body, BODY_VELOCITY + DOF_COUNT - 1),
                spin_change = load_body_float(table, body, BODY_VELOCITY_CHANGE + DOF_COUNT - 1);
    // The momentum along `axis` and across it for a unit spin: on the grid, and of the shape.
    const float along = args->cell_volume * get_sum(group, SUM_AREA_MOMENT + axis);
    float shape_along = along,
          shape_across = args->cell_volume * get_sum(group, SUM_AREA_MOMENT + 1 - axis);
    const float sign = to_float(2 * axis - 1);
    if (is_immersed) {
        const Vector3 centroid =
            rotate_to_domain(table, body, load_body_vector(table, body, BODY_CENTROID));
        shape_along =
            sign * load_body_float(table, body, BODY_VOLUME) * first_lane(centroid.xyz[1 - axis]);
        shape_across =
            -sign * load_body_float(table, body, BODY_VOLUME) * first_lane(centroid.xyz[axis]);
    }
    return args->prediction * (args->cell_volume * get_sum(group, SUM_AREA + axis) *
                                   load_body_float(table, body, BODY_VELOCITY_CHANGE + axis) +
                               along * spin_change) +
           ((shape_along - along) * spin_change + sign * args->dt * spin * spin * shape_across);
}

// The restoring force of the spring, or the restoring torque of the weight and the buoyancy, for a
// unit displacement.
KERNEL_FUNCTION float get_stiffness(const ComputeBodyLoads *args, int body, int component) {
    const Array table = args->table;
    if (component < 2)
        return load_body_float(table, body, BODY_SPRING);
    const Vector3 moment =
        add_scaled_vector(scale_vector(load_body_vector(table, body, BODY_CENTER),
                                       splat(load_body_float(table, body, BODY_MASS))),
                          load_body_vector(table, body, BODY_CENTROID),
                          splat(-load_body_float(table, body, BODY_VOLUME)));
    return first_lane(dot_vectors(rotate_to_domain(table, body, moment),
                                  splat_vector(args->gravity[0], args->gravity[1], 0.0f)));
}

// It also moves the restoring force from the pose at the end of the step to the midpoint. That
// impulse is not the fluid's, so BODY_IMPULSE must not keep it.
KERNEL_FUNCTION void store_load(const ComputeBodyLoads *args, int body, int component,
                                float impulse, float drag) {
    const Array table = args->table;
    const int row = body * BODY_WORD_COUNT;
    const float centering = (0.5f * args->dt * args->dt) * get_stiffness(args, body, component) *
                            load_body_float(table, body, BODY_VELOCITY + component);
    store_float(table, row + BODY_IMPULSE + component,
                load_body_float(table, body, BODY_IMPULSE + component) - centering);
    store_float(table, row + BODY_LOAD + component, (impulse + centering) / args->dt);
    store_float(table, row + BODY_DRAG + component * (DOF_COUNT + 1), drag / args->dt);
}

KERNEL_FUNCTION void finish_load(const ComputeBodyLoads *args, Workgroup group) {
    const Array table = args->table;
    const int body = group.index;
    const float perimeter = load_float(args->shapes, body * SHAPE_WORD_COUNT + SHAPE_PERIMETER),
                gyration = load_float(args->shapes, body * SHAPE_WORD_COUNT + SHAPE_POLAR_MOMENT) /
                           perimeter;
    const float viscous = get_translational_mass(args->viscous_mass, perimeter),
                previous = get_translational_mass(args->previous_viscous_mass, perimeter);
    const float mass = load_body_float(table, body, BODY_MASS),
                scale = args->cell_volume * args->inverse_unit;
    float replaced = 0.0f;
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        const MassCorrection correction =
            compute_mass_correction(mass, load_body_float(table, body, BODY_VOLUME),
                                    args->cell_volume * get_sum(group, SUM_AREA + axis));
        const float change = load_body_float(table, body, BODY_VELOCITY_CHANGE + axis);
        float impulse = scale * get_sum(group, SUM_FORCE + axis);
        if (args->includes_advection != 0)
            impulse += compute_material_impulse(args, group, axis, correction.replaced == 0.0f);
        store_load(args, body, axis,
                   impulse + (previous + correction.subtracted) * change +
                       (mass + (correction.added - correction.subtracted)) *
                           (args->dt * args->acceleration[axis]),
                   viscous + correction.added + correction.replaced);
        replaced = correction.replaced;
    }
    // A spin may have no added inertia, so it needs a tighter estimate. If the body's own inertia
    // is smaller still, it gets back only what the walls have anticipated, or its spin would ring.
    const float dragged = first_lane(min_real(
        splat(gyration * viscous),
        splat(DRAGGED_INERTIA_MARGIN * args->cell_volume * get_sum(group, SUM_DRAGGED_INERTIA) +
              gyration * args->viscous_mass.per_body)));
    const float returned =
        dragged +
        first_lane(min_real(splat(dragged), splat(load_body_float(table, body, BODY_INERTIA + 8))));
    store_load(args, body, DOF_COUNT - 1,
               scale * get_sum(group, SUM_TORQUE) +
                   returned * args->prediction *
                       load_body_float(table, body, BODY_VELOCITY_CHANGE + DOF_COUNT - 1),
               dragged + 0.5f * gyration * replaced);
}

WORKGROUP_KERNEL compute_body_loads(const ComputeBodyLoads *args, Workgroup group) {
    clear_sums(group, LOAD_SUM_COUNT);
    for (int part = 0; part < 2; part++) {
        const BoxScan scan = begin_band_scan(args->table, group.index, args->grid, part);
        for (int first = 0; first < scan.item_count; first += WORKGROUP_SIZE) {
            const ScannedCells cells = get_scanned_cells(scan, group, first);
            const Index2 idx = get_band_cell(cells, args->grid);
            if (any_lane(get_body_index(get_cell_owner(args->momentum.walls.sdf, idx)) >= 0)) {
                add_face_load(args, group, cells, get_low_face(idx, 0));
                add_face_load(args, group, cells, get_low_face(idx, 1));
            }
        }
    }
    finish_sums(group, LOAD_SUM_COUNT);
    if (group.invocation_index == 0 && is_dynamic_body(args->table, group.index))
        finish_load(args, group);
}

// ---- Coupling rows ----

// The net outflow that a unit velocity of `bodies` gives a cell, through the closed parts of its
// faces.
KERNEL_FUNCTION Vector6 compute_row_weights(const BuildCouplingRows *args, Index2 idx,
                                            Ints bodies) {
    Vector6 weights = {splat_vector(0.0f, 0.0f, 0.0f), splat_vector(0.0f, 0.0f, 0.0f)};
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        Real closed[2];
        UNROLLED
        for (int k = 0; k < 2; k++) {
            const Face face = get_cell_face(idx, axis, 2 * k - 1);
            closed[k] = zero_unless(get_body_index(get_face_owner(args->sdf, face)) == bodies,
                                    1.0f - get_aperture(args->sdf, face));
        }
        const Real pivot =
            (gather_body_word(args->bodies.table, bodies, BODY_POSITION + 1 - axis) +
             gather_body_word(args->bodies.table, bodies, BODY_POSITION_FRACTION + 1 - axis)) *
            args->grid.scales[1 - axis];
        weights.linear.xyz[axis] = args->grid.scales[axis] * (closed[1] - closed[0]);
        weights.angular.xyz[2] += weights.linear.xyz[axis] * get_torque_scale(args->grid, axis) *
                                  get_arm(args->grid, idx, 1 - axis, 0.5f, pivot);
    }
    return weights;
}

// Two bodies can share a cell only at opposite corners.
KERNEL_FUNCTION CouplingRow make_row(const BuildCouplingRows *args, Index2 idx, int body,
                                     Ints other) {
    CouplingRow row;
    row.unknown = iota(idx.j * args->pitch + idx.i);
    row.weights = compute_row_weights(args, idx, splat_int(body));
    row.partner = splat_int(ROW_NO_PARTNER);
    row.partner_weights = row.weights;
    if (any_lane(other >= 0)) {
        const Ints partner = max_ints(other, splat_int(0));
        const Mask is_shared =
            (other >= 0) & (gather_body_word(args->bodies.table, partner, BODY_MASS) > 0.0f);
        row.partner = select_ints(
            is_shared, select_ints(other > body, other, splat_int(ROW_IS_SECOND)), row.partner);
        row.partner_weights = compute_row_weights(args, idx, partner);
    }
    return row;
}

// The bodies whose solid nodes are corners of a cell that has fluid.
typedef struct CellBodies {
    Mask has_own;
    Ints other; // or -1
} CellBodies;

KERNEL_FUNCTION CellBodies find_cell_bodies(Field sdf, Index2 idx, int body) {
    CellBodies found = {iota(0) < 0, splat_int(-1)};
    Mask has_fluid = found.has_own;
    UNROLLED
    for (int corner = 0; corner < 4; corner++) {
        const NearestSolid node =
            load_node_owner(sdf, (Index2){idx.i + corner % 2, idx.j + corner / 2});
        const Ints owner = get_body_index(node);
        has_fluid = has_fluid | (node.distance > 0.0f);
        found.has_own = found.has_own | ((node.distance <= 0.0f) & (owner == body));
        found.other = select_ints((node.distance <= 0.0f) & (owner != body), owner, found.other);
    }
    found.has_own = found.has_own & has_fluid;
    return found;
}

WORKGROUP_KERNEL build_coupling_rows(const BuildCouplingRows *args, Workgroup group) {
    const int body = group.index;
    int row_count = 0;
    for (int part = 0; part < 2; part++) {
        const BoxScan scan = begin_band_scan(args->bodies.table, body, args->grid, part);
        const int item_count = get_uniform_item_count(scan);
        for (int first = 0; first < item_count; first += WORKGROUP_SIZE) {
            const ScannedCells cells = get_scanned_cells(scan, group, first);
            const Index2 idx = get_band_cell(cells, args->grid);
            const CellBodies found = find_cell_bodies(args->sdf, idx, body);
            const Mask is_row = found.has_own & cells.is_in_box & (iota(idx.i) < args->cells[0]) &
                                (splat_int(idx.j) < args->cells[1]);
            if (workgroup_uniform_condition(WORKGROUP_SIZE > 1 || any_lane(is_row)))
                row_count = append_rows(
                    args->bodies, body, group, 0, row_count,
                    make_row(args, idx, body, select_ints(is_row, found.other, splat_int(-1))),
                    is_row);
        }
    }
    if (group.invocation_index == 0)
        finish_rows(args->bodies.table, body, row_count,
                    (Vector6){splat_vector(0.0f, 0.0f, 0.0f), splat_vector(0.0f, 0.0f, 0.0f)});
}

// ---- Poses ----

// A contact has already allowed for the velocity that it leaves, so the correction keeps only the
// part of the change that it has not undone.
LANE_KERNEL store_velocity_changes(const StoreVelocityChanges *args, Index2 idx) {
    const Array table = args->table;
    const Ints lanes = iota(get_first_lane_body(idx));
    const Ints bodies = min_ints(lanes, splat_int(args->body_count - 1));
    for (int k = 0; k < PLANAR_DOF_COUNT; k++) {
        const int component = k + (k / 2) * (DOF_COUNT - PLANAR_DOF_COUNT),
                  word = BODY_VELOCITY_CHANGE + component;
        const Real change = gather_body_word(table, bodies, BODY_VELOCITY + component) -
                            gather_body_word(table, bodies, BODY_DRIFT_VELOCITY + component);
        if (args->follows_contacts != 0)
            scatter_body_word(table, bodies, BODY_VELOCITY_CHANGE + POSE_CORRECTION + k,
                              (0.5f * args->dt) *
                                  minmod(change, gather_body_word(table, bodies, word)),
                              lanes < args->body_count);
        scatter_body_word(table, bodies, word, change, lanes < args->body_count);
    }
}

KERNEL_FUNCTION void add_to_body_word(Array table, Ints bodies, int word, Real value, Mask mask) {
    scatter_body_word(table, bodies, word, gather_body_word(table, bodies, word) + value, mask);
}

LANE_KERNEL correct_poses(const CorrectPoses *args, Index2 idx) {
    const Array table = args->table;
    const Ints lanes = iota(get_first_lane_body(idx));
    const Ints bodies = min_ints(lanes, splat_int(args->body_count - 1));
    const Mask is_dynamic =
        (lanes < args->body_count) & (gather_body_word(table, bodies, BODY_MASS) > 0.0f);
    const Vector3 correction =
        gather_body_vector(table, bodies, BODY_VELOCITY_CHANGE + POSE_CORRECTION);
    const Real half_angle = 0.5f * correction.xyz[2],
               sine = gather_body_word(table, bodies, BODY_ORIENTATION + 2),
               cosine = gather_body_word(table, bodies, BODY_ORIENTATION + 3);
    add_to_body_word(table, bodies, BODY_POSITION_FRACTION, correction.xyz[0], is_dynamic);
    add_to_body_word(table, bodies, BODY_POSITION_FRACTION + 1, correction.xyz[1], is_dynamic);
    add_to_body_word(table, bodies, BODY_ANGLE, correction.xyz[2], is_dynamic);
    add_to_body_word(table, bodies, BODY_ORIENTATION + 2, half_angle * cosine, is_dynamic);
    add_to_body_word(table, bodies, BODY_ORIENTATION + 3, -half_angle * sine, is_dynamic);
}
