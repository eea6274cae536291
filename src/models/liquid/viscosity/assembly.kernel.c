// Assembles the viscous system. Its weights come from the particles' mass on the faces, so it
// includes threads and sheets that are too thin to have a surface or a pressure.
#include "models/liquid/solids.kernel.h"
#include "models/liquid/unknowns.kernel.h"
#include "models/liquid/viscosity/viscosity_kernels.h"
#include "solvers/stress/faces.kernel.h"

static const float MIN_MASS = 1e-4f; // of a full face

// Relative to the shear viscosity. It does not affect an incompressible flow. In liquid cells it
// speeds up the convergence of the pressure. In a thin thread it replaces the pressure, with a
// Poisson's ratio of 0.45. The cells beside the liquid have none, so that loose particles settle
// onto it.
static const float BULK_VISCOSITY = 1.0f, THIN_BULK_VISCOSITY = 10.0f;

// The pressure acts with its full force on a face, even where a void leaves that without particles.
static const float MIN_PROJECTED_FILL = 0.15f;

// A stress has at most this multiple of its emptiest face's fill, so it vanishes with that face.
static const float MAX_FILL_RATIO = 4.0f;

// Between these densities of its cells, a face passes out of the surface's density kernel.
static const float SURFACE_DENSITY = 0.85f, DEEP_DENSITY = 0.95f;

// In cells. Particles have mass on faces beyond their liquid, which must not stick to a wall there.
static const float CONTACT_GAP = 0.25f, DETACHED_GAP = 0.55f;

// In cells from a solid: its effect on the density, a face that it may cut, and the closest face.
static const float NEAR_SOLID_DISTANCE = 1.5f, CUT_DISTANCE = 0.75f, MIN_SOLID_DISTANCE = 0.05f;

LANE_KERNEL save_forced_velocity(const SaveForcedVelocity *args, Index2 idx) {
    const Index3 p = get_stored_index(args->velocity, idx);
    store_faces(args->vectors, VISCOUS_FORCED_VELOCITY,
                get_vector_offset(args->grid, args->vectors, p),
                load_faces(args->velocity, 0, get_vector_offset(args->grid, args->velocity, p)));
}

// ---- Walls and solids ----

KERNEL_FUNCTION Real get_solid_distance(const AssembleViscousFaces *args, Index3 p, int axis) {
    if (args->has_solids == 0)
        return splat(MAX_SDF_DISTANCE);
    return average_over_face(args->grid, args->sdf, SDF_DISTANCE, p, axis);
}

KERNEL_FUNCTION Real load_face_mass(const AssembleViscousFaces *args, Index3 p, int axis) {
    return zero_unless(is_in_grid(args->grid, p, axis),
                       load_sparse(args->grid, args->mass, axis, p));
}

typedef struct BoundaryTerms {
    Real contact;
    Real solid_drag, wall_drag; // per unit of fill and contact
} BoundaryTerms;

// The stress to a fixed face assumes that the boundary is one cell away, and a drag corrects that
// distance. The mass up to this face, relative to that beyond, gives the width of any air gap.
// A boundary more than half a cell away is touched only if particles have mass on its face.
KERNEL_PHASE BoundaryTerms compute_boundary_terms(const AssembleViscousFaces *args, Index3 p,
                                                  int axis, Real distance) {
    const Grid3 grid = args->grid;
    const Real mass = load_face_mass(args, p, axis);
    BoundaryTerms terms = {splat(0.0f), splat(0.0f), splat(0.0f)};
    for (int side = 0; side < 6; side++) {
        const int along = side / 2;
        const Index3 next = get_neighbor_index(p, side);
        const Mask has_neighbor = is_in_grid(grid, next, axis),
                   is_beside_wall =
                       invert_mask(has_neighbor) & (splat_int(grid.open_sides & (1 << side)) == 0);
        const Real next_distance =
            select_real(has_neighbor, get_solid_distance(args, next, axis), distance);
        const Mask is_solid = (next_distance <= 0.0f) & (distance > 0.0f),
                   is_blocked = is_solid | is_beside_wall | is_closed_side(grid, next, axis);
        if (any_lane(is_blocked)) {
            const Real fraction =
                select_real(is_solid,
                            max_real(distance / max_real(distance - next_distance, splat(1e-6f)),
                                     splat(MIN_SOLID_DISTANCE)),
                            select_real(is_beside_wall, splat(0.5f), splat(1.0f)));
            const Real outer_mass = load_face_mass(args, get_neighbor_index(p, side ^ 1), axis);
            const Real gap =
                (fraction + 0.5f) - (load_face_mass(args, next, axis) + mass) /
                                        max_real(max_real(outer_mass, mass), splat(1e-9f));
            const float scale = get_laplacian_weight(grid, along);
            terms.contact = max_real(
                terms.contact,
                zero_unless(is_blocked &
                                ((fraction <= 0.5f) | (load_face_mass(args, next, axis) > 0.0f)),
                            saturate_real((DETACHED_GAP - gap) / (DETACHED_GAP - CONTACT_GAP))));
            terms.solid_drag += zero_unless(is_solid, scale * (1.0f / fraction - 1.0f));
            if ((args->no_slip_sides & (1 << side)) != 0)
                terms.wall_drag += zero_unless(is_beside_wall, splat(2.0f * scale));
        }
    }
    return terms;
}

// Whether a lane's face, or one of its neighbors, may lie on the domain's boundary.
KERNEL_FUNCTION bool is_near_boundary(Grid3 grid, Index3 p) {
    return p.i <= 1 || p.i + LANES >= grid.cells[0] || p.j <= 1 || p.j + 1 >= grid.cells[1] ||
           p.k <= 1 || p.k + 1 >= grid.cells[2];
}

// ---- Faces ----

typedef struct FaceRow {
    Real fill, contact, inertia, diagonal, rhs, guess;
} FaceRow;

KERNEL_FUNCTION void store_face_row(const AssembleViscousFaces *args, int axis, int entry,
                                    int offset, FaceRow row) {
    store_at_offset(args->matrix, VISCOUS_CONTACT + axis, entry, row.contact);
    store_at_offset(args->matrix, STRESS_INERTIA + axis, entry, row.inertia);
    store_at_offset(args->matrix, STRESS_DIAGONAL + axis, entry, row.diagonal);
    store_at_offset(args->vectors, VISCOUS_FILL + axis, offset, row.fill);
    store_at_offset(args->vectors, STRESS_RHS + axis, offset, row.rhs);
    store_at_offset(args->vectors, STRESS_SOLUTION + axis, offset, row.guess);
}

KERNEL_PHASE Mask has_projected_neighbor(Grid3 grid, Field conductances, Index3 p, int axis) {
    Mask is_found = get_empty_mask();
    for (int side = 0; side < 6; side++) {
        const Index3 next = get_neighbor_index(p, side);
        is_found = is_found | (is_in_grid(grid, next, axis) &
                               (load_sparse(grid, conductances, axis, next) > 0.0f));
    }
    return is_found;
}

// The ghost-fluid method gives a face the inverse of its conductance as its mass, and none to the
// faces beyond. A creeping flow needs the particles' masses, so `stokes_weight` blends the two. The
// old pressure keeps its force, so that the forces on a free body cancel. Under the surface and
// near solids, only the ghost-fluid mass lets the pressure balance gravity exactly.
KERNEL_FUNCTION FaceRow assemble_face(const AssembleViscousFaces *args, Index3 p, int axis,
                                      int face, int offset, bool is_solid_nearby) {
    const Grid3 grid = args->grid;
    const Ints index = get_axis_index(p, axis);
    const Real own = abs_real(load_sparse(grid, args->indicator, 0, p)),
               previous =
                   abs_real(load_sparse(grid, args->indicator, 0, offset_index(p, axis, -1)));
    const Real before = select_real(index > 0, previous, own),
               after = select_real(index < grid.cells[axis], own, previous),
               density = min_real(min_real(before, after), splat(1.0f));
    const Mask is_fine = is_in_grid(grid, p, axis) & (max_real(before, after) < COARSE_INDICATOR);
    const Real conductance = load_at_offset(args->conductances, axis, face);
    const Mask is_projected = is_fine & (conductance > 0.0f);
    const Real particle_mass = args->density_per_particle * load_at_offset(args->mass, axis, face),
               depth =
                   saturate_real((density - SURFACE_DENSITY) / (DEEP_DENSITY - SURFACE_DENSITY));
    Real mass = max_real(particle_mass, splat(MIN_MASS)),
         ghost_mass = select_real(is_projected, 1.0f / max_real(conductance, splat(0.5f)), mass),
         particle_share = args->stokes_weight * (1.0f - depth);
    Real fill =
        lerp(min_real(select_real((index == 0) | (index == grid.cells[axis]), 2.0f * mass, mass),
                      splat(1.0f)),
             splat(1.0f), depth);

    fill = select_real(is_projected, max_real(fill, splat(MIN_PROJECTED_FILL)), fill);

    Real distance = splat(MAX_SDF_DISTANCE), solid_velocity = splat(0.0f);
    if (is_solid_nearby) {
        distance = get_solid_distance(args, p, axis);
        const Mask is_near = distance < NEAR_SOLID_DISTANCE;
        solid_velocity =
            zero_unless(is_near, average_over_face(grid, args->sdf, SDF_VELOCITY + axis, p, axis));
        fill = select_real(is_near, max_real(fill, density), fill);
        ghost_mass = select_real(is_near & is_projected,
                                 ghost_mass * clamp_real(0.5f + distance, 0.1f, 1.0f), ghost_mass);
        particle_share = zero_if(is_near, particle_share);
    }
    const Mask is_wall = is_closed_side(grid, p, axis), is_fixed = is_wall | (distance <= 0.0f),
               is_free = is_fine & invert_mask(is_fixed) & (is_projected | (particle_mass > 0.0f));

    mass = lerp(ghost_mass, mass, particle_share);
    const Mask is_outside = is_free & invert_mask(is_projected);
    if (any_lane(is_outside))
        mass = select_real(is_outside & has_projected_neighbor(grid, args->conductances, p, axis),
                           max_real(args->stokes_weight * mass, splat(MIN_MASS)), mass);

    const Real velocity = load_at_offset(args->velocity, axis, face);
    Real forced = velocity;
    if (args->stokes_weight > 0.0f) {
        const Real saved = load_at_offset(args->vectors, VISCOUS_FORCED_VELOCITY + axis, offset);
        forced = select_real(is_known(saved), saved, velocity);
    }
    const Real kick =
        (velocity - forced) * select_real(is_projected, ghost_mass / mass, splat(1.0f));
    if (is_solid_nearby)
        store_at_offset(
            args->velocity, axis, face,
            select_real(is_projected & is_fixed,
                        lerp(solid_velocity, velocity,
                             args->inertia / (args->inertia +
                                              CUT_FACE_DRAG * max_real(conductance, splat(1.0f)))),
                        velocity));

    FaceRow row;
    row.fill = select_real(is_free, fill, zero_unless(is_fine & is_fixed, splat(SOLID_FILL)));
    row.contact = splat(0.0f);
    row.inertia = zero_unless(is_free, args->inertia * mass);
    row.diagonal = row.inertia;
    row.rhs = row.inertia * zero_unless(is_free, forced + kick);
    row.guess = select_real(is_free, forced + clamp_real(kick, -args->max_kick, args->max_kick),
                            zero_if(is_wall, solid_velocity));
    if (any_lane(is_free) && (is_solid_nearby || is_near_boundary(grid, p))) {
        const BoundaryTerms terms = compute_boundary_terms(args, p, axis, distance);
        row.contact = zero_unless(
            is_free, select_real((density > 0.5f) | (is_projected & (distance < CUT_DISTANCE)),
                                 splat(1.0f), terms.contact));
        row.diagonal += (fill * row.contact) * (terms.solid_drag + terms.wall_drag);
        row.rhs += (fill * row.contact) * (terms.solid_drag * solid_velocity);
    }
    return row;
}

LANE_KERNEL assemble_viscous_faces(const AssembleViscousFaces *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_stored_index(args->mass, idx);
    const int face = get_vector_offset(grid, args->mass, p),
              entry = get_vector_offset(grid, args->matrix, p),
              offset = get_vector_offset(grid, args->vectors, p);
    const bool is_solid_nearby =
        is_near_solids(grid, (Solids){args->sdf, args->sdf, args->has_solids}, p);
    const Vector3 mass = load_faces(args->mass, 0, face),
                  conductance = load_faces(args->conductances, 0, face);
    prefetch_faces(args->matrix, STRESS_DIAGONAL, entry);
    prefetch_faces(args->matrix, VISCOUS_CONTACT, entry);
    prefetch_faces(args->matrix, STRESS_INERTIA, entry);
    prefetch_pages(args->vectors, STRESS_CORRECTION, offset);
    const bool may_have_faces = is_solid_nearby || any_lane(has_positive_component(mass) |
                                                            has_positive_component(conductance));
    for (int axis = 0; axis < 3; axis++) {
        const Real zero = splat(0.0f);
        FaceRow row = {zero_unless(is_closed_side(grid, p, axis), splat(SOLID_FILL)),
                       zero,
                       zero,
                       zero,
                       zero,
                       zero};
        if (may_have_faces)
            row = assemble_face(args, p, axis, face, offset, is_solid_nearby);
        store_face_row(args, axis, entry, offset, row);
    }
}

// ---- Stresses ----

// Of the faces whose velocities give one strain rate.
typedef struct FillStatistics {
    Real sum, count, lowest; // over the free faces; `lowest` is 0 if a face is outside the system
    Real contact;
    Mask has_fixed_face;
} FillStatistics;

KERNEL_FUNCTION FillStatistics include_face(const AssembleViscousStresses *args,
                                            FillStatistics faces, int axis, Index3 p, Index3 step) {
    const Real fill = load_nearby(args->grid, args->vectors, VISCOUS_FILL + axis, p, step),
               contact = load_nearby(args->grid, args->matrix, VISCOUS_CONTACT + axis, p, step);
    return (FillStatistics){
        faces.sum + positive_part(fill), faces.count + mask_to_real(fill > 0.0f),
        min_real(faces.lowest, abs_real(fill)),
        max_real(faces.contact, select_real(fill == INLET_FILL, splat(1.0f), contact)),
        faces.has_fixed_face | (fill < 0.0f)};
}

KERNEL_FUNCTION FillStatistics include_face_pair(const AssembleViscousStresses *args,
                                                 FillStatistics faces, int axis, Index3 p,
                                                 Index3 step) {
    return include_face(args, include_face(args, faces, axis, p, (Index3){0, 0, 0}), axis, p, step);
}

KERNEL_FUNCTION Real compute_stress_weight(FillStatistics faces) {
    const Real fill =
        min_real(faces.sum / max_real(faces.count, splat(1.0f)), MAX_FILL_RATIO * faces.lowest);
    return select_real(faces.has_fixed_face, fill * faces.contact, fill);
}

KERNEL_FUNCTION Mask has_liquid_neighbor(const AssembleViscousStresses *args, CellMasks masks,
                                         Index3 p) {
    Mask is_found = get_empty_mask();
    UNROLLED
    for (int side = 0; side < 6; side++)
        is_found =
            is_found | (masks.sides[side] & (load_sparse(args->grid, args->indicator, 0,
                                                         get_neighbor_index(p, side)) > 0.5f));
    return is_found;
}

// The projection's divergence differs from this one in cut cells, so they have no bulk viscosity.
LANE_KERNEL assemble_viscous_stresses(const AssembleViscousStresses *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_stored_index(args->matrix, idx);
    const int entry = get_vector_offset(grid, args->matrix, p),
              offset = get_vector_offset(grid, args->vectors, p);
    prefetch_pages(get_channel(args->matrix, STRESS_NORMAL), STRESS_INVERSE, entry);
    prefetch_faces(args->vectors, VISCOUS_FILL, offset);
    const Vector3 fill = load_faces(args->vectors, VISCOUS_FILL, offset);
    Vector3 normal = splat_vector(0.0f, 0.0f, 0.0f), shear = normal;
    Real bulk = splat(0.0f);
    if (any_lane((fill.xyz[0] != 0.0f) | (fill.xyz[1] != 0.0f) | (fill.xyz[2] != 0.0f))) {
        const FillStatistics none = {bulk, bulk, splat(1.0f), bulk, get_empty_mask()};
        const CellMasks masks = get_cell_masks(grid, p);
        const Mask is_liquid = load_sparse(grid, args->indicator, 0, p) > 0.5f;
        bulk = splat(1.0f);
        UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            const int first = (axis + 1) % 3, second = (axis + 2) % 3;
            FillStatistics cell = include_face_pair(args, none, axis, p, get_axis_step(axis, 1));
            cell.contact = select_real(is_liquid, splat(1.0f), cell.contact);
            const FillStatistics edge = include_face_pair(
                args, include_face_pair(args, none, first, p, get_axis_step(second, -1)), second, p,
                get_axis_step(first, -1));
            const Real weight = zero_unless(masks.center, compute_stress_weight(cell));
            const Mask is_wall_cell =
                invert_mask(masks.sides[get_low_side(axis)] & masks.sides[get_high_side(axis)]);
            normal.xyz[axis] = 2.0f * weight;
            bulk = min_real(bulk, zero_if(cell.has_fixed_face & invert_mask(is_wall_cell), weight));
            shear.xyz[axis] = zero_unless(masks.center & masks.sides[get_low_side(first)] &
                                              masks.sides[get_low_side(second)],
                                          compute_stress_weight(edge));
        }
        bulk *=
            select_real(is_liquid, splat(BULK_VISCOSITY),
                        zero_if(has_liquid_neighbor(args, masks, p), splat(THIN_BULK_VISCOSITY)));
    }
    store_faces(args->matrix, STRESS_NORMAL, entry, normal);
    store_faces(args->matrix, STRESS_SHEAR, entry, shear);
    store_at_offset(args->matrix, STRESS_BULK, entry, bulk);
    for (int axis = 0; axis < 3; axis++) {
        const Mask is_inlet =
            load_at_offset(args->vectors, VISCOUS_FILL + axis, offset) == INLET_FILL;
        if (any_lane(is_inlet)) {
            const int face = get_vector_offset(grid, args->velocity, p);
            const Real velocity = load_at_offset(args->velocity, axis, face);
            store_at_offset(
                args->matrix, STRESS_INERTIA + axis, entry,
                zero_if(is_inlet, load_at_offset(args->matrix, STRESS_INERTIA + axis, entry)));
            store_at_offset(
                args->velocity, axis, face,
                select_real(
                    is_inlet & is_known(velocity) & invert_mask(is_closed_side(grid, p, axis)),
                    load_at_offset(args->vectors, STRESS_SOLUTION + axis, offset), velocity));
        }
    }
}
