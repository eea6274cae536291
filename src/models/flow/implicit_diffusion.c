// Implicit diffusion by a two-stage, second-order, L-stable Rosenbrock method. With the right-hand
// side R, its diffusive part L and g = 1 - 1 / sqrt(2):
//     (1 - g dt L) x = dt R(start) / 2,                      middle = start + x
//     (1 - g dt L) x = dt R(middle) - 2 (middle - start),    end = 2 middle - start + x
#include "models/flow/flow.h"

#include <math.h>

#include "grid/fields.h"
#include "models/flow/implicit_diffusion_kernels.h"

static constexpr float RELATIVE_TOLERANCE = 3e-4f; // of the increment, not of the field

// Faces that a boundary condition prescribes are not unknowns.
static void set_boundary_condition(const RnFlow *flow, int side, AssembleDiffusion *args) {
    const int axis = side / 2, high = side % 2;
    const bool is_heat = args->unknown == UNKNOWN_TEMPERATURE, has_faces = args->unknown == axis,
               prescribes_faces = has_faces && !rn_is_open_side(flow, side);
    const bool is_dirichlet = is_heat ? flow->def.boundary[side].heated
                                      : !has_faces && rn_has_no_slip_condition(flow, side);
    int *bound = high ? &args->last[axis] : &args->first[axis];
    *bound = high ? flow->model.domain.local.cells[axis] - !has_faces - prescribes_faces
                  : prescribes_faces;
    if (rn_is_periodic_axis(flow, axis))
        *bound = high ? 2 * RN_MAX_FLOW_CELLS : -1;
    args->dirichlet_weights[side] = is_dirichlet ? 2 : (float)prescribes_faces;
    args->closure_weights[side] =
        is_dirichlet && !is_heat && rn_has_quadratic_closure(flow, side) ? 0.75f : 1;
}

static_assert(UNKNOWN_TEMPERATURE + 1 == RN_UNKNOWN_COUNT);

// Returns false for the faces of an open side, which no transform diagonalizes. A wall has a
// no-slip condition whenever there is a viscous solve.
static bool get_direct_boundary(const RnFlow *flow, int unknown, int side,
                                RnPoissonBoundary *boundary) {
    const RnBoundary *def = &flow->def.boundary[side];
    const bool has_faces = unknown == side / 2;
    if (def->type == RN_BOUNDARY_PERIODIC)
        *boundary = RN_POISSON_PERIODIC;
    else if (unknown == UNKNOWN_TEMPERATURE)
        *boundary = def->heated ? RN_POISSON_DIRICHLET : RN_POISSON_NEUMANN;
    else if (has_faces)
        *boundary = RN_POISSON_FACE;
    else if (def->type == RN_BOUNDARY_WALL)
        *boundary = RN_POISSON_QUADRATIC;
    else
        *boundary = def->type == RN_BOUNDARY_INFLOW ? RN_POISSON_DIRICHLET : RN_POISSON_NEUMANN;
    return !has_faces || !rn_is_open_side(flow, side);
}

static bool reserve_direct_solver(RnFlow *flow, int unknown) {
    RnPoissonBoundary boundaries[4];
    for (int side = 0; side < 4; side++)
        if (!get_direct_boundary(flow, unknown, side, &boundaries[side]))
            return false;
    return flow->has_fft_solver &&
           rn_reserve_poisson(&flow->diffusion_solvers[unknown], flow->model.domain.local.cells,
                              flow->grid.spacing, boundaries, &flow->model.storage);
}

void rn_reserve_diffusion_solvers(RnFlow *flow) {
    for (int unknown = 0; unknown < RN_UNKNOWN_COUNT; unknown++) {
        const double diffusivity = unknown == UNKNOWN_TEMPERATURE ? flow->def.heat.diffusivity
                                                                  : flow->def.kinematic_viscosity;
        if (diffusivity > 0 && !reserve_direct_solver(flow, unknown) && !flow->has_multigrid)
            rn_reserve_flow_multigrid(flow);
    }
}

RnStatus rn_upload_diffusion_tables(RnFlow *flow) {
    for (int unknown = 0; unknown < RN_UNKNOWN_COUNT; unknown++)
        if (flow->diffusion_solvers[unknown].device)
            RN_TRY(rn_upload_poisson_tables(&flow->diffusion_solvers[unknown]));
    return RN_OK;
}

static RnExtent get_unknown_extent(const RnFlow *flow, int unknown) {
    return (RnExtent){.x = unknown == 0 ? rn_get_free_face_extent(flow).x : flow->grid.nx,
                      .y = unknown == 1 ? rn_get_free_face_extent(flow).y : flow->grid.ny};
}

// The fields of `stage` have one channel. Returns the solution.
static Field solve_directly(RnFlow *flow, const RnImplicitStage *stage, int unknown) {
    const Field solution = rn_get_potential(flow);
    launch_compute_diffusion_rhs(flow->model.device, get_unknown_extent(flow, unknown),
                                 &(ComputeDiffusionRhs){.start = stage->start,
                                                        .middle = stage->middle,
                                                        .change = stage->change,
                                                        .rhs = solution});
    rn_solve_helmholtz(&flow->diffusion_solvers[unknown], solution,
                       RN_ROSENBROCK_GAMMA * stage->dt * stage->diffusivity);
    return solution;
}

static Field solve_by_multigrid(RnFlow *flow, const RnImplicitStage *stage, int unknown) {
    RnDevice *device = flow->model.device;
    const Walls walls = rn_get_walls(flow);
    const RnExtent faces = rn_begin_linear_system(flow, get_unknown_extent(flow, unknown));
    const double diffusion = RN_ROSENBROCK_GAMMA * stage->dt * stage->diffusivity;
    AssembleDiffusion args = {.sdf = walls.sdf,
                              .start = stage->start,
                              .middle = stage->middle,
                              .change = stage->change,
                              .matrix = flow->multigrid.matrix,
                              .rhs = flow->multigrid.rhs,
                              .has_solids = walls.is_present,
                              .unknown = unknown,
                              .diffusion = {rn_divide_by_spacing_squared(flow, 0, diffusion),
                                            rn_divide_by_spacing_squared(flow, 1, diffusion)}};
    args.scale = 1 / fmaxf(args.diffusion[0], args.diffusion[1]);
    for (int side = 0; side < 4; side++)
        set_boundary_condition(flow, side, &args);
    launch_assemble_diffusion(device, faces, &args);
    rn_build_multigrid_levels(&flow->multigrid, true);

    RnPcgOptions criteria =
        rn_get_flow_solve_criteria(flow, stage->is_heat ? RN_SOLVE_HEAT : RN_SOLVE_VISCOUS);
    criteria.min_relative_tolerance = RELATIVE_TOLERANCE;
    rn_solve_multigrid(&flow->multigrid, &criteria);
    return flow->multigrid.solution;
}

void rn_solve_implicit_stage(RnFlow *flow, const RnImplicitStage *stage) {
    const Walls walls = rn_get_walls(flow);
    for (int channel = 0; channel < stage->start.channels; channel++) {
        const int unknown = stage->is_heat ? UNKNOWN_TEMPERATURE : channel;
        RnImplicitStage scalar = *stage;
        scalar.start = rn_get_channel(stage->start, channel);
        scalar.middle = rn_get_channel(stage->middle, channel);
        scalar.change = rn_get_channel(stage->change, channel);
        const Field solution = flow->diffusion_solvers[unknown].device && !walls.is_present
                                   ? solve_directly(flow, &scalar, unknown)
                                   : solve_by_multigrid(flow, &scalar, unknown);
        launch_apply_diffusion(flow->model.device, get_unknown_extent(flow, unknown),
                               &(ApplyDiffusion){.sdf = walls.sdf,
                                                 .start = scalar.start,
                                                 .middle = scalar.middle,
                                                 .solution = solution,
                                                 .result = rn_get_channel(stage->result, channel),
                                                 .has_solids = walls.is_present,
                                                 .unknown = unknown});
    }
}
