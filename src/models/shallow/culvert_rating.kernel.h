// The discharge of a culvert, after FHWA HDS-5, "Hydraulic Design of Highway Culverts". Lengths are
// in units of the barrel's height D, and the discharge is F = Q / (A sqrt(g D)).
#pragma once

#include "models/shallow/structure.kernel.h"

enum { BISECTION_COUNT = 11 };

// HDS-5's constants take Q / (A sqrt(D)) in feet and seconds, which is F times this.
static const float ROOT_GRAVITY_IN_FEET = 5.6745f;

typedef struct Barrel {
    float aspect, friction, entrance_loss, inlet_k, inlet_m, inlet_c, inlet_y;
} Barrel;

KERNEL_FUNCTION Barrel load_barrel(Array culverts, int word) {
    return (Barrel){load_float(culverts, word + CULVERT_ASPECT),
                    load_float(culverts, word + CULVERT_FRICTION),
                    load_float(culverts, word + CULVERT_ENTRANCE_LOSS),
                    load_float(culverts, word + CULVERT_INLET_K),
                    load_float(culverts, word + CULVERT_INLET_M),
                    load_float(culverts, word + CULVERT_INLET_C),
                    load_float(culverts, word + CULVERT_INLET_Y)};
}

// Heights below the upstream level, in the direction of the flow.
typedef struct CulvertHeads {
    Real entrance_invert, exit_invert, tailwater;
    Real slope; // of the barrel, positive downwards
} CulvertHeads;

typedef struct FlowSection {
    Real area; // as a fraction of the barrel's
    Real hydraulic_radius;
} FlowSection;

// The section under a free surface at `depth`. For a pipe, the series for a segment up to half full
// are accurate to 0.05%.
KERNEL_FUNCTION FlowSection compute_flow_section(Barrel barrel, Real depth) {
    const Real y = clamp_real(depth, 1e-6f, 1.0f);
    if (barrel.aspect > 0.0f)
        return (FlowSection){y, barrel.aspect * y / (barrel.aspect + 2.0f * y)};
    const Real s = min_real(y, 1.0f - y), root = sqrt_real(s);
    const Real segment = 1.6976527f * s * root * (1.0f - s * (0.3f + s * (0.05357f + 0.0285f * s)));
    const Real arc = 0.6366198f * root * (1.0f + s * (0.1666667f + s * (0.075f + 0.0691f * s)));
    const Real area = select_real(y > 0.5f, 1.0f - segment, segment);
    return (FlowSection){area, 0.25f * area / select_real(y > 0.5f, 1.0f - arc, arc)};
}

// For a pipe this is a fit, within 0.015 D. The specific energy is least at the critical depth, so
// its error is of second order.
KERNEL_FUNCTION Real compute_critical_depth(Barrel barrel, Real discharge) {
    if (barrel.aspect > 0.0f)
        return min_real(pow_real(discharge, 0.6666667f), splat(1.0f));
    const Real square = min_real(0.81f * discharge, splat(100.0f)),
               sixth = square * square * square;
    return sqrt_real(square) * pow_real(1.0f + sixth * sixth, -0.08333333f);
}

KERNEL_FUNCTION Real compute_velocity_head(FlowSection section, Real discharge) {
    const Real velocity = discharge / section.area;
    return 0.5f * velocity * velocity;
}

// The head that the entrance and friction take from flow with this section.
KERNEL_FUNCTION Real compute_barrel_loss(Barrel barrel, FlowSection section, Real discharge) {
    return (barrel.entrance_loss +
            barrel.friction * pow_real(section.hydraulic_radius, -1.3333333f)) *
           compute_velocity_head(section, discharge);
}

// The headwater above the entrance's invert. The inlet is unsubmerged up to x = 3.5 (form 1), and
// submerged from x = 4. The slope's term fades below a quarter of D, so that no head gives no flow.
KERNEL_FUNCTION Real compute_inlet_headwater(Barrel barrel, Real slope, Real discharge,
                                             Real critical_depth) {
    const Real x = ROOT_GRAVITY_IN_FEET * discharge;
    const Real critical_head =
        critical_depth +
        compute_velocity_head(compute_flow_section(barrel, critical_depth), discharge);
    return lerp(critical_head + barrel.inlet_k * pow_real(x, barrel.inlet_m),
                barrel.inlet_c * x * x + barrel.inlet_y, clamp_real(2.0f * x - 7.0f, 0.0f, 1.0f)) -
           0.5f * clamp_real(slope, -0.4f, 0.4f) * min_real(4.0f * critical_head, splat(1.0f));
}

// The excess headwater under outlet control. A full barrel ends at the tailwater or at
// (critical depth + D) / 2, and loses its velocity head there. Below 0.75 D, where that does not
// hold, the barrel is an open channel with the mean of the depths at its ends.
KERNEL_FUNCTION Real compute_outlet_excess(Barrel barrel, CulvertHeads heads, Real discharge,
                                           Real critical_depth) {
    FlowSection full = {splat(1.0f), splat(0.25f)};
    if (barrel.aspect > 0.0f)
        full.hydraulic_radius = splat(0.5f * barrel.aspect / (barrel.aspect + 1.0f));
    const Real full_excess =
        max_real(-heads.tailwater, 0.5f * (critical_depth + 1.0f) - heads.exit_invert) +
        compute_velocity_head(full, discharge) + compute_barrel_loss(barrel, full, discharge);
    const Real head = min_real(heads.entrance_invert, heads.exit_invert);
    if (any_lane(head >= 1.0f))
        return full_excess;
    const Real exit_depth = max_real(heads.exit_invert - heads.tailwater, critical_depth);
    const Real mean_depth =
        0.5f * (min_real(exit_depth, splat(1.0f)) + min_real(heads.entrance_invert, splat(1.0f)));
    const Real open_excess =
        max_real(-heads.tailwater, critical_depth - heads.exit_invert) +
        compute_velocity_head(compute_flow_section(barrel, exit_depth), discharge) +
        compute_barrel_loss(barrel, compute_flow_section(barrel, mean_depth), discharge);
    return lerp(open_excess, full_excess, positive_part(4.0f * head - 3.0f));
}

// The height above the upstream level of the headwater that `discharge` needs. The control that
// needs more governs.
KERNEL_FUNCTION Real compute_excess_headwater(Barrel barrel, CulvertHeads heads, Real discharge) {
    const Real critical_depth = compute_critical_depth(barrel, discharge);
    return max_real(compute_inlet_headwater(barrel, heads.slope, discharge, critical_depth) -
                        heads.entrance_invert,
                    compute_outlet_excess(barrel, heads, discharge, critical_depth));
}

// Solves excess headwater + stiffness (discharge - previous) = 0. The second term is the change
// that a new discharge makes to the levels within the step. It keeps the solution stable where the
// rating is steep, and vanishes in a steady state. No discharge exceeds the frictionless one, so
// water never flows towards a higher level.
KERNEL_FUNCTION Real solve_culvert_discharge(Barrel barrel, CulvertHeads heads, Real stiffness,
                                             Real previous) {
    const Real max_discharge =
        sqrt_real(2.0f * positive_part(min_real(
                             heads.tailwater, min_real(heads.entrance_invert, heads.exit_invert))));
    // Bisection of sqrt(discharge / max_discharge), after its two limits, and then a secant step.
    Real low = splat(0.0f), high = splat(1.0f), low_residual = low, high_residual = low;
    for (int k = -2; k < BISECTION_COUNT && any_lane(max_discharge > 0.0f); k++) {
        Real trial = 0.5f * (low + high);
        if (k < 0)
            trial = splat(to_float(k + 2));
        const Real discharge = max_discharge * trial * trial;
        const Real residual = clamp_real(compute_excess_headwater(barrel, heads, discharge) +
                                             stiffness * (discharge - previous),
                                         -1e18f, 1e18f);
        if (k == -2 || (k >= 0 && any_lane(residual < 0.0f))) {
            low = trial;
            low_residual = residual;
        } else {
            high = trial;
            high_residual = residual;
        }
    }
    const Real fraction =
        positive_part(-low_residual) /
        max_real(positive_part(high_residual) + positive_part(-low_residual), splat(1e-30f));
    return max_discharge * lerp(low * low, high * high, fraction);
}
