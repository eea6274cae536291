// Boundary conditions, imposed through the ghost cells of each field.
#include "models/flow/flow.h"

#include <math.h>

#include "core/exact_math.h"
#include "core/table.h"
#include "models/flow/boundary_kernels.h"

enum { GHOST_WORKGROUP_SIZE = 512, SERIAL_BLOCK_ROWS = 16 };

// Sets a rule's offsets and strides. Velocity channel c has faces on the two sides of axis c.
static GhostRule locate_rule(const RnFlow *flow, Field field, int channel, int side,
                             bool is_velocity, bool with_corners, GhostRule rule) {
    const int axis = side / 2, high = side % 2;
    const int cells[2] = {field.nx, field.ny}, strides[2] = {1, field.pitch};
    const bool has_faces = is_velocity && channel == axis;
    const int margin = rn_is_periodic_axis(flow, !axis)
                           ? (axis ? RN_MAX_VECTOR_WIDTH : RN_GHOST_ROWS)
                           : 2 * with_corners;
    rule.first_word = field.origin + channel * field.channel_stride +
                      high * (cells[axis] - !has_faces) * strides[axis];
    rule.tangent_stride = strides[!axis];
    rule.inward_stride = high ? -strides[axis] : strides[axis];
    rule.begin = -margin;
    rule.end =
        cells[!axis] + margin + (is_velocity && !has_faces && !rn_is_periodic_axis(flow, !axis));
    return rn_is_periodic_axis(flow, axis) ? (GhostRule){0} : rule;
}

// With `has_pressure`, the last row of `rules` is for the pressure, after those of the velocity.
static void launch_ghost_fill(RnFlow *flow, Field field, bool has_pressure, GhostRule rules[][4]) {
    if (rn_is_fully_periodic(flow))
        return;
    const int block_rows = flow->model.device->capabilities.has_parallel_invocations
                               ? GHOST_WORKGROUP_SIZE / 2
                               : SERIAL_BLOCK_ROWS;
    const int block_count = rn_max_int(1, field.ny / block_rows);
    FillBoundaryGhosts args = {.data = field.data,
                               .pressure = (has_pressure ? flow->pressure : flow->placeholder).data,
                               .has_pressure = has_pressure,
                               .profiles = flow->profiles,
                               .profile_stride = rn_get_profile_stride(flow),
                               .channel_count = field.channels + has_pressure,
                               .block_rows = block_rows,
                               .last_block = block_count - 1};
    for (int channel = 0; channel < args.channel_count; channel++) {
        const bool is_pressure = channel == field.channels;
        // Scalars have one channel, and the dye three.
        const bool is_velocity = field.channels == 2 && !is_pressure;
        for (int k = 0; k < 4; k++) {
            const int side = is_velocity && channel ? k ^ 2 : k;
            args.rules[4 * channel + k] =
                locate_rule(flow, is_pressure ? flow->pressure : field, is_pressure ? 0 : channel,
                            side, is_velocity, k >= 2, rules[channel][side]);
        }
    }
    // Costed as a pass over the whole field, so that threads divide it like the other passes.
    const RnExtent extent = {.x = block_count * args.channel_count,
                             .shared_words = 2,
                             .workgroup_size = GHOST_WORKGROUP_SIZE,
                             .extra_rows = block_rows * field.nx / (2 * args.channel_count)};
    launch_fill_boundary_ghosts(flow->model.device, extent, &args);
}

static void fill_ghosts(RnFlow *flow, Field field, GhostRule rules[][4]) {
    launch_ghost_fill(flow, field, false, rules);
}

static const GhostRule ZERO_GRADIENT = {.own_weight = 1};
static const GhostRule LINEAR_EXTRAPOLATION = {.own_weight = 2, .next_weight = -1};

static GhostRule make_dirichlet_rule(double value) {
    return (GhostRule){.own_weight = -1, .offset = (float)(2 * value)};
}

static GhostRule make_constant_rule(double value) {
    return (GhostRule){.offset = (float)value};
}

// Quadratic extrapolation through the boundary value and two interior values.
static GhostRule make_quadratic_rule(double value) {
    return (GhostRule){.own_weight = -2, .next_weight = 1.0f / 3, .offset = (float)(8 * value / 3)};
}

bool rn_has_no_slip_condition(const RnFlow *flow, int side) {
    const RnBoundaryType type = flow->def.boundary[side].type;
    return type == RN_BOUNDARY_INFLOW ||
           (type == RN_BOUNDARY_WALL && rn_get_active_viscosity(flow) > 0);
}

// A lower bound on the decay rate, in 1/s, of the smoothest mode due to no-slip boundaries.
double rn_estimate_wall_drag(const RnFlow *flow, double viscosity) {
    double drag = 0;
    for (int axis = 0; axis < 2; axis++) {
        const double cycles = 0.25 * (rn_has_no_slip_condition(flow, 2 * axis) +
                                      rn_has_no_slip_condition(flow, 2 * axis + 1));
        const double wavenumber = RN_TAU * cycles / flow->def.size[axis];
        drag = fmax(drag, 0.8 * viscosity * wavenumber * wavenumber);
    }
    return drag;
}

// The quadratic closure is exact for Poiseuille flow. With solids, the second interior value may be
// invalid.
bool rn_has_quadratic_closure(const RnFlow *flow, int side) {
    return flow->def.boundary[side].type == RN_BOUNDARY_WALL && !flow->model.body_count;
}

// At a no-slip wall the normal velocity vanishes as the square of the distance.
static GhostRule make_normal_velocity_rule(const RnFlow *flow, int side, double value,
                                           float solid_weight) {
    if (rn_is_open_side(flow, side))
        return ZERO_GRADIENT;
    const bool is_inflow = flow->def.boundary[side].type == RN_BOUNDARY_INFLOW;
    const float next_weight = is_inflow ? 0 : rn_has_no_slip_condition(flow, side) ? 1.0f : -1.0f;
    return (GhostRule){.profile_offset =
                           2 * side * rn_get_profile_stride(flow) + RN_MAX_VECTOR_WIDTH,
                       .value = (float)value,
                       .solid_weight = solid_weight,
                       .own_weight = 1 - next_weight,
                       .next_weight = next_weight};
}

static void make_velocity_rules(const RnFlow *flow, double time, float scale,
                                GhostRule rules[2][4]) {
    for (int side = 0; side < 4; side++) {
        const RnTable *prescribed = flow->def.boundary[side].velocity;
        const int axis = side / 2;
        const double tangential = scale * rn_interpolate_table(&prescribed[!axis], time);
        rules[axis][side] = make_normal_velocity_rule(
            flow, side, scale * rn_interpolate_table(&prescribed[axis], time), scale);
        rules[!axis][side] = !rn_has_no_slip_condition(flow, side) ? ZERO_GRADIENT
                             : rn_has_quadratic_closure(flow, side)
                                 ? make_quadratic_rule(tangential)
                                 : make_dirichlet_rule(tangential);
    }
}

static void fill_scaled_velocity_ghosts(RnFlow *flow, Field velocity, double time, float scale) {
    GhostRule rules[2][4];
    make_velocity_rules(flow, time, scale, rules);
    fill_ghosts(flow, velocity, rules);
}

void rn_fill_velocity_ghosts(RnFlow *flow, Field velocity, double time) {
    fill_scaled_velocity_ghosts(flow, velocity, time, 1);
}

void rn_fill_acceleration_ghosts(RnFlow *flow, Field acceleration) {
    fill_scaled_velocity_ghosts(flow, acceleration, 0, 0);
}

static void make_pressure_rules(const RnFlow *flow, GhostRule rules[4]) {
    const RnFlowHostState *host_state = rn_get_flow_host_state(flow);
    for (int side = 0; side < 4; side++)
        rules[side] =
            rn_is_open_side(flow, side)
                ? make_dirichlet_rule(host_state->side_pressures[side] - host_state->pressure_datum)
                : LINEAR_EXTRAPOLATION;
}

void rn_fill_pressure_ghosts(RnFlow *flow) {
    GhostRule rules[1][4];
    make_pressure_rules(flow, rules[0]);
    fill_ghosts(flow, flow->pressure, rules);
}

void rn_fill_velocity_and_pressure_ghosts(RnFlow *flow, double time) {
    GhostRule rules[3][4];
    make_velocity_rules(flow, time, 1, rules);
    make_pressure_rules(flow, rules[2]);
    launch_ghost_fill(flow, flow->velocity, true, rules);
}

static double get_boundary_temperature(const RnFlow *flow, int side, double time) {
    return rn_interpolate_table(&flow->def.boundary[side].temperature, time) -
           rn_get_flow_host_state(flow)->temperature_datum;
}

void rn_fill_temperature_ghosts(RnFlow *flow, Field temperature, double time) {
    GhostRule rules[1][4];
    for (int side = 0; side < 4; side++)
        rules[0][side] = flow->def.boundary[side].heated
                             ? make_dirichlet_rule(get_boundary_temperature(flow, side, time))
                             : ZERO_GRADIENT;
    fill_ghosts(flow, temperature, rules);
}

// Trajectories must sample no value outside the prescribed range, and take no heat from walls.
void rn_fill_advected_temperature_ghosts(RnFlow *flow, Field temperature) {
    GhostRule rules[1][4];
    for (int side = 0; side < 4; side++) {
        const RnBoundary *boundary = &flow->def.boundary[side];
        rules[0][side] =
            boundary->heated && boundary->type == RN_BOUNDARY_INFLOW
                ? make_constant_rule(get_boundary_temperature(flow, side, flow->model.time))
                : ZERO_GRADIENT;
    }
    fill_ghosts(flow, temperature, rules);
}

void rn_fill_dye_ghosts(RnFlow *flow, Field dye) {
    GhostRule rules[3][4];
    for (int k = 0; k < 12; k++) {
        const RnBoundary *boundary = &flow->def.boundary[k % 4];
        rules[k / 4][k % 4] = boundary->type == RN_BOUNDARY_INFLOW
                                  ? make_constant_rule(boundary->dye[k / 4])
                                  : ZERO_GRADIENT;
    }
    fill_ghosts(flow, dye, rules);
}

void rn_fill_zero_gradient_ghosts(RnFlow *flow, Field field) {
    GhostRule rules[2][4] = {{ZERO_GRADIENT, ZERO_GRADIENT, ZERO_GRADIENT, ZERO_GRADIENT},
                             {ZERO_GRADIENT, ZERO_GRADIENT, ZERO_GRADIENT, ZERO_GRADIENT}};
    fill_ghosts(flow, field, rules);
}

void rn_fill_state_ghosts(RnFlow *flow, double time) {
    rn_fill_velocity_and_pressure_ghosts(flow, time);
    if (flow->has_heat)
        rn_fill_temperature_ghosts(flow, flow->temperature, time);
    if (rn_has_dye(flow))
        rn_fill_dye_ghosts(flow, flow->dye);
}
