// The listed boundaries: boundary lines, the NODATA edge, and the sides that are outlets with a
// prescribed relation. The main passes keep their faces closed. This kernel sets each face's flux,
// and a velocity that carries momentum through it.
//
// On a staircase, a face takes the component along its axis of a flow normal to the boundary.
#include "models/shallow/boundary_faces.kernel.h"

// Where the water is shared by conveyance, a smoother cell counts as having this Manning's n.
static const float MIN_MANNING = 0.005f;

enum { MAX_NEWTON_ITERATIONS = 8, CLASSIFICATION_LENGTH = 3 };

// ---- Discharges that a boundary's faces share ----

// The conveyance of a unit length.
KERNEL_FUNCTION float compute_conveyance(const ApplyBoundaryFaces *args, Index2 cell,
                                         WetSection wet) {
    if (wet.area <= 0.0f)
        return 0.0f;
    return wet.area * pow_scalar(wet.friction_depth, 0.6666667f) /
           sqrt_scalar(max_scalar(load_roughness(args, cell), MIN_MANNING * MIN_MANNING));
}

// An inflow enters under one level, `depth` above `min_bed`. An outflow uses each cell's own depth.
typedef struct Section {
    bool is_inflow;
    float min_bed, depth;
    float inflow_per_conveyance;
} Section;

KERNEL_FUNCTION float get_section_depth(const ApplyBoundaryFaces *args, Section section,
                                        BoundaryFace face) {
    if (section.is_inflow)
        return max_scalar(section.depth - (load_sill(args, face) - section.min_bed), 0.0f);
    return load_sill_depth(args, face);
}

// For an inflow, the other two are the integrals of the area and of the width, times the root of
// the hydraulic depth. For an outflow they are, weighted by conveyance, the level without this
// step's outflow, and the cell's conveyance.
typedef struct SectionSums {
    float conveyance, first, second;
} SectionSums;

KERNEL_FUNCTION SectionSums evaluate_section_terms(const ApplyBoundaryFaces *args, Section section,
                                                   BoundaryFace face) {
    const float depth = get_section_depth(args, section, face);
    const WetSection wet = look_up_wet_section(args, face, depth);
    const float unit_conveyance = compute_conveyance(args, face.cell, wet),
                conveyance = face.length * unit_conveyance;
    if (section.is_inflow)
        return (SectionSums){conveyance, face.length * wet.area * sqrt_scalar(wet.hydraulic_depth),
                             face.length * wet.width * sqrt_scalar(wet.hydraulic_depth)};
    const float response = compute_level_response(args, face.cell);
    float level = (load_sill(args, face) - section.min_bed) + depth;
    for (int side = 0; side < 4; side++)
        level -= response * load_unlisted_outward(args->intermediate, FLUX_X, face, side);
    float drawdown = response * face.cell_length * unit_conveyance;
    if (has_distinct_partner(args, face)) {
        const BoundaryFace partner = get_partner_face(face);
        const WetSection other = look_up_wet_section(args, partner, load_sill_depth(args, partner));
        drawdown =
            response * (conveyance + partner.length * compute_conveyance(args, face.cell, other));
    }
    return (SectionSums){conveyance, conveyance * level, conveyance * drawdown};
}

// Sums in a fixed order. All invocations get the result.
KERNEL_PHASE SectionSums sum_section(const ApplyBoundaryFaces *args, Workgroup group, int task,
                                     Section section) {
    const int first = load_int(args->tasks, task + TASK_FIRST_FACE),
              end = load_int(args->tasks, task + TASK_END_FACE);
    for (int lane = group.invocation_index; lane < VIRTUAL_LANES; lane += WORKGROUP_SIZE) {
        SectionSums sums = {0.0f, 0.0f, 0.0f};
        for (int k = first + lane; k < end; k += VIRTUAL_LANES) {
            const SectionSums terms =
                evaluate_section_terms(args, section, load_boundary_face(args->faces, k));
            sums = (SectionSums){sums.conveyance + terms.conveyance, sums.first + terms.first,
                                 sums.second + terms.second};
        }
        store_shared(group, lane, splat(sums.conveyance)); // a later lane overwrites the excess
        store_shared(group, SECTION_SUM_PITCH + lane, splat(sums.first));
        store_shared(group, 2 * SECTION_SUM_PITCH + lane, splat(sums.second));
    }
    const float conveyance = reduce_scratch(group, 0, true);
    const float first_sum = reduce_scratch(group, SECTION_SUM_PITCH, true);
    return (SectionSums){conveyance, first_sum, reduce_scratch(group, 2 * SECTION_SUM_PITCH, true)};
}

// The curve is evaluated at the level after the step, which is `level` - `drawdown` * outflow. This
// backward Euler step is stable however steep the curve is. Levels are relative to `min_bed`.
KERNEL_FUNCTION float solve_rating_curve(Array tasks, int task, float min_bed, float level,
                                         float drawdown) {
    const int rows = load_int(tasks, task + TASK_FIRST_ROW);
    int low = 0, high = load_int(tasks, task + TASK_ROW_COUNT) - 1;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        if ((load_float(tasks, rows + 2 * middle) - min_bed) +
                drawdown * load_float(tasks, rows + 2 * middle + 1) <=
            level)
            low = middle;
        else
            high = middle;
    }
    const float low_level = load_float(tasks, rows + 2 * low),
                low_outflow = load_float(tasks, rows + 2 * low + 1);
    const float head = level - (low_level - min_bed), excess = head - drawdown * low_outflow;
    if (excess < 0.0f) // below the first row
        return max_scalar(head, 0.0f) / max_scalar(drawdown, 1e-20f);
    const float outflow_change = load_float(tasks, rows + 2 * high + 1) - low_outflow;
    const float level_change = load_float(tasks, rows + 2 * high) - low_level;
    return low_outflow +
           outflow_change * (excess / max_scalar(level_change + drawdown * outflow_change, 1e-12f));
}

// An inflow's level is that over the lowest cell, but at least the section's critical level. The
// critical discharge to the power 2/3 is convex in the level, so Newton's method converges on it.
KERNEL_FUNCTION Section measure_section(const ApplyBoundaryFaces *args, Workgroup group, int task,
                                        SideCondition condition) {
    const BoundaryFace lowest =
        load_boundary_face(args->faces, load_int(args->tasks, task + TASK_LOWEST_FACE));
    const float length = max_scalar(load_float(args->tasks, task + TASK_LENGTH), 1e-20f);
    Section section = {condition.value > 0.0f, load_sill(args, lowest),
                       max_scalar(load_sill_depth(args, lowest),
                                  compute_critical_depth(args->gravity, condition.value / length)),
                       0.0f};
    const float required = condition.value / sqrt_scalar(args->gravity);
    SectionSums sums = {0.0f, 0.0f, 0.0f};
    for (int iteration = 1; iteration <= MAX_NEWTON_ITERATIONS; iteration++) {
        sums = sum_section(args, group, task, section);
        const bool is_converged =
            sums.first >= 0.99f * required && (iteration == 1 || sums.first <= 1.01f * required);
        if (workgroup_uniform_condition(!section.is_inflow || is_converged || sums.first <= 0.0f ||
                                        iteration == MAX_NEWTON_ITERATIONS))
            break;
        section.depth +=
            (pow_scalar(required / sums.first, 0.6666667f) - 1.0f) * sums.first / sums.second;
    }
    const float inverse = 1.0f / max_scalar(sums.conveyance, 1e-30f);
    float inflow = condition.value;
    if (condition.type == BOUNDARY_RATING_CURVE)
        inflow = -solve_rating_curve(args->tasks, task, section.min_bed, sums.first * inverse,
                                     sums.second * inverse * inverse * args->dt /
                                         (args->spacing[0] * args->spacing[1]));
    if (sums.conveyance > 1e-25f)
        section.inflow_per_conveyance = inflow * inverse;
    return section;
}

// ---- The flow through one face ----

// The water in a face's cell.
typedef struct Interior {
    float depth, wave_speed; // the depth is over the sill
    WetSection wet;
    float normal_speed, tangential_speed; // outward, and along the boundary
} Interior;

// The outward velocity on the face, and the depth that it carries.
typedef struct FaceFlow {
    float velocity, depth;
} FaceFlow;

KERNEL_FUNCTION Interior load_interior(const ApplyBoundaryFaces *args, BoundaryFace face) {
    const float depth = load_sill_depth(args, face),
                u = load_interior_velocity(args->intermediate, face, 0),
                v = load_interior_velocity(args->intermediate, face, 1);
    const WetSection wet = look_up_wet_section(args, face, depth);
    return (Interior){depth, compute_wave_speed(args->gravity, wet.hydraulic_depth), wet,
                      u * face.normal_x + v * face.normal_y, v * face.normal_x - u * face.normal_y};
}

// No boundary can draw water faster than a free outfall does: at the critical speed, or at the
// speed of a supercritical approach.
KERNEL_FUNCTION float compute_outfall_speed(Interior interior) {
    return max_scalar(interior.wave_speed, interior.normal_speed);
}

// Manning's equation along the normal, u_n |U| n^2 / h^(4/3) = slope, solved for u_n.
KERNEL_FUNCTION float compute_normal_flow_speed(const ApplyBoundaryFaces *args, BoundaryFace face,
                                                Interior interior) {
    const float squared_manning = load_roughness(args, face.cell);
    if (face.slope <= 0.0f || squared_manning < 1e-12f)
        return compute_outfall_speed(interior);
    const float product = max_scalar(
        face.slope * pow_scalar(interior.wet.friction_depth, 1.3333334f) / squared_manning, 1e-15f);
    const float ratio =
        min_scalar(interior.tangential_speed * interior.tangential_speed / product, 1e15f);
    return sqrt_scalar(2.0f * product / (ratio + sqrt_scalar(ratio * ratio + 4.0f)));
}

// A river's surface falls with the bed towards the edge, or is parallel to the bed without
// entering.
KERNEL_FUNCTION bool is_river(const ApplyBoundaryFaces *args, BoundaryFace face, float velocity) {
    const Face inward = get_low_face(face.cell, face.side / 2);
    Index2 inner = face.cell;
    int distance = 0;
    for (int k = 1; k <= CLASSIFICATION_LENGTH; k++) {
        const Index2 cell = shift_face(inward, k * (1 - 2 * (face.side % 2)), 0).cell;
        if (distance == k - 1 && load_wet_depth(args, cell) > 0.0f) {
            inner = cell;
            distance = k;
        }
    }
    const float depth_rise = load_wet_depth(args, inner) - load_wet_depth(args, face.cell),
                bed_rise =
                    load_value(args->ground, BED, inner) - load_value(args->ground, BED, face.cell);
    const float expected_rise =
        face.slope * get_face_cosine(face) * to_float(distance) * args->spacing[face.side / 2];
    return (expected_rise > 0.0f && depth_rise + bed_rise > 0.5f * expected_rise) ||
           (4.0f * depth_rise * depth_rise < bed_rise * bed_rise && velocity >= 0.0f);
}

// Records the water at an open face as the state outside it.
KERNEL_FUNCTION void classify_open_face(const ApplyBoundaryFaces *args, BoundaryFace face, int type,
                                        float depth) {
    float velocity = 0.0f, outside_depth = depth;
    if (type == BOUNDARY_OPEN)
        velocity = -load_unlisted_outward(args->intermediate, VELOCITY_X, face, face.side ^ 1);
    if (depth == 0.0f || is_river(args, face, velocity))
        outside_depth = -1.0f;
    store_meter(args->faces.meters, FACE_OUTSIDE_DEPTH, face.meter, outside_depth);
    store_meter(args->faces.meters, FACE_OUTSIDE_VELOCITY, face.meter, velocity);
}

// The incoming Riemann invariant of a lake or sea keeps its initial value.
KERNEL_FUNCTION float compute_lake_velocity(const ApplyBoundaryFaces *args, BoundaryFace face,
                                            Interior interior, float outside_depth) {
    return load_meter(args->faces.meters, FACE_OUTSIDE_VELOCITY, face.meter) +
           get_face_cosine(face) *
               compute_radiated_velocity(args->gravity, interior.depth, outside_depth);
}

// The outward flux of the side opposite the face. Distinct partners share the sum of theirs by
// their flow areas under the prescribed level; `area` is the face's own, for each unit of length.
KERNEL_FUNCTION float compute_opposite_flux(const ApplyBoundaryFaces *args, BoundaryFace face,
                                            SideCondition condition, float area) {
    const float flux = load_unlisted_outward(args->intermediate, FLUX_X, face, face.side ^ 1);
    if (!has_distinct_partner(args, face))
        return flux;
    const BoundaryFace partner = get_partner_face(face);
    const WetSection other = look_up_wet_section(
        args, partner, compute_prescribed_depth(condition, load_sill(args, partner), args->zero));
    const float total_area = face.length * area + partner.length * other.area;
    if (total_area <= 0.0f)
        return flux;
    return (flux + load_unlisted_outward(args->intermediate, FLUX_X, face, partner.side ^ 1)) *
           (face.length * area / total_area);
}

// The fraction of its `speed` with which a level boundary's inflow carries momentum. With subgrid
// tables, a face that is smaller than the next one inside would accelerate its own inflow into a
// jet. At a half, as on a staircase, the prescribed level is the inflow's energy head.
KERNEL_FUNCTION float compute_inflow_speed_fraction(const ApplyBoundaryFaces *args,
                                                    BoundaryFace face, float speed) {
    if (args->subgrid.strip_count == 0)
        return 1.0f;
    if (get_face_cosine(face) < 1.0f)
        return 0.5f;
    const float interior_speed =
        load_unlisted_outward(args->intermediate, VELOCITY_X, face, face.side ^ 1);
    return min_scalar(max_scalar(interior_speed / max_scalar(speed, 1e-20f), 0.5f), 1.0f);
}

// Passes on the discharge that reaches the cell from the opposite side, plus that of the wave which
// takes the cell to the prescribed level. An inflow is at most critical.
KERNEL_FUNCTION FaceFlow compute_level_flow(const ApplyBoundaryFaces *args, BoundaryFace face,
                                            Interior interior, SideCondition condition) {
    const WetSection outside = look_up_wet_section(
        args, face, compute_prescribed_depth(condition, load_sill(args, face), args->zero));
    const float cosine = get_face_cosine(face),
                speed = compute_wave_speed(args->gravity, outside.hydraulic_depth);
    float discharge =
        cosine * max_scalar(interior.wave_speed, speed) * (interior.wet.area - outside.area);
    if (args->dt > 0.0f)
        discharge -= compute_opposite_flux(args, face, condition, outside.area) *
                     (args->spacing[face.side / 2] / args->dt);
    else
        discharge -= interior.wet.area *
                     load_unlisted_outward(args->intermediate, VELOCITY_X, face, face.side ^ 1);
    if (discharge < 0.0f) {
        const float velocity =
            max_scalar(discharge / max_scalar(outside.area, 1e-20f), -cosine * speed);
        const float fraction = compute_inflow_speed_fraction(args, face, -velocity);
        return (FaceFlow){fraction * velocity, outside.area / fraction};
    }
    return (FaceFlow){discharge / max_scalar(interior.wet.area, 1e-20f), interior.wet.area};
}

// The face's share of the section's discharge. An inflow is at least as deep as critical flow.
KERNEL_FUNCTION FaceFlow compute_shared_flow(const ApplyBoundaryFaces *args, BoundaryFace face,
                                             Interior interior, Section section) {
    const WetSection wet = look_up_wet_section(args, face, get_section_depth(args, section, face));
    const float inflow = section.inflow_per_conveyance * compute_conveyance(args, face.cell, wet);
    float depth = interior.wet.area;
    if (inflow > 0.0f)
        depth = max_scalar(depth,
                           wet.width * compute_critical_depth(args->gravity, inflow / wet.width));
    return (FaceFlow){-get_face_cosine(face) * inflow / max_scalar(depth, 1e-20f), depth};
}

KERNEL_FUNCTION FaceFlow compute_face_flow(const ApplyBoundaryFaces *args, BoundaryFace face,
                                           SideCondition condition, Section section) {
    const Interior interior = load_interior(args, face);
    const float cosine = get_face_cosine(face),
                outfall_velocity = cosine * compute_outfall_speed(interior);
    const bool is_open = condition.type == BOUNDARY_OPEN || condition.type == BOUNDARY_OPEN_NODATA;
    const bool is_supercritical =
        interior.depth > 0.0f && interior.normal_speed > interior.wave_speed;
    if (is_open && (args->is_start != 0 ||
                    load_meter(args->faces.meters, FACE_OUTSIDE_DEPTH, face.meter) == 0.0f))
        classify_open_face(args, face, condition.type, interior.depth);
    const float outside_depth = load_meter(args->faces.meters, FACE_OUTSIDE_DEPTH, face.meter);

    FaceFlow flow = {outfall_velocity, interior.wet.area};
    if (condition.type == BOUNDARY_DISCHARGE || condition.type == BOUNDARY_RATING_CURVE)
        flow = compute_shared_flow(args, face, interior, section);
    else if (condition.type == BOUNDARY_NORMAL_DEPTH ||
             (is_open && outside_depth < 0.0f && !is_supercritical))
        flow.velocity = cosine * compute_normal_flow_speed(args, face, interior);
    else if (condition.type == BOUNDARY_LEVEL && !is_supercritical)
        flow = compute_level_flow(args, face, interior, condition);
    else if (!is_supercritical)
        flow.velocity = compute_lake_velocity(args, face, interior, outside_depth);

    if (condition.type == BOUNDARY_OPEN_NODATA)
        flow.velocity = max_scalar(flow.velocity, 0.0f);
    if (flow.depth <= 0.0f)
        flow.velocity = 0.0f;
    flow.velocity = first_lane(flush_tiny(splat(min_scalar(flow.velocity, outfall_velocity))));
    return flow;
}

// ---- Fluxes ----

// The outward flux, rounded so that it changes the cell's depth exactly. The cell's listed faces
// share what its other faces leave. An inflow carries its rounding error over to the next step.
KERNEL_FUNCTION float compute_boundary_flux(const ApplyBoundaryFaces *args, BoundaryFace face,
                                            FaceFlow flow) {
    const float flux = flow.velocity * flow.depth * (args->dt / args->spacing[face.side / 2]);
    const Real depth = splat(max_scalar(load_value(args->water, DEPTH, face.cell), flow.depth));
    if (flux < 0.0f) {
        const float required =
            load_meter(args->faces.meters, FACE_PENDING_INFLOW, face.meter) - flux;
        const float admitted = first_lane(quantize_flux(splat(required), depth, args->zero));
        store_meter(args->faces.meters, FACE_PENDING_INFLOW, face.meter, required - admitted);
        return -admitted;
    }
    int face_count = 0;
    for (int side = 0; side < 4; side++)
        face_count += (face.listed_sides >> side) & 1;
    const float available =
        compute_remaining_depth(args->water, args->intermediate, face.cell, face.listed_sides);
    return first_lane(quantize_flux(splat(min_scalar(flux, available / to_float(face_count))),
                                    depth, args->zero));
}

KERNEL_FUNCTION void apply_boundary_face(const ApplyBoundaryFaces *args, BoundaryFace face,
                                         SideCondition condition, Section section) {
    FaceFlow flow = {0.0f, 0.0f};
    float flux = 0.0f;
    if (face.length > 0.0f) {
        flow = compute_face_flow(args, face, condition, section);
        flux = compute_boundary_flux(args, face, flow);
    }
    if (is_side_listed(face, face.side)) {
        store_outward(args->faces, args->intermediate, VELOCITY_X, face, flow.velocity);
        store_outward(args->faces, args->intermediate, FLUX_X, face, flux);
    }
    store_meter(args->faces.meters, FACE_VELOCITY, face.meter, flow.velocity);
    if (args->dt > 0.0f)
        record_transfer(args->faces.meters, face.meter, -flux);
}

// Runs between the first two passes.
WORKGROUP_KERNEL apply_boundary_faces(const ApplyBoundaryFaces *args, Workgroup group) {
    const int task = (args->first_task + group.index) * TASK_WORDS;
    const SideCondition condition = args->conditions[load_int(args->tasks, task + TASK_CONDITION)];
    Section section = {false, 0.0f, 0.0f, 0.0f};
    if (workgroup_uniform_condition(condition.type == BOUNDARY_DISCHARGE ||
                                    condition.type == BOUNDARY_RATING_CURVE))
        section = measure_section(args, group, task, condition);
    const int end = load_int(args->tasks, task + TASK_END_FACE);
    for (int k = load_int(args->tasks, task + TASK_FIRST_FACE) + group.invocation_index; k < end;
         k += WORKGROUP_SIZE)
        apply_boundary_face(args, load_boundary_face(args->faces, k), condition, section);
}

// The last pass and the walls' ghost cells zero the velocity of a closed face.
WORKGROUP_KERNEL restore_boundary_velocities(const RestoreBoundaryVelocities *args,
                                             Workgroup group) {
    for (int k = get_first_record(group); k < get_record_end(group, args->face_count);
         k += WORKGROUP_SIZE) {
        const BoundaryFace face = load_boundary_face(args->faces, k);
        if (is_side_listed(face, face.side))
            store_outward(args->faces, args->water, VELOCITY_X, face,
                          load_meter(args->faces.meters, FACE_VELOCITY, face.meter));
    }
}
