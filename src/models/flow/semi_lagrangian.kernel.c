// Semi-Lagrangian advection (Stam 1999) and its error-correcting forms, BFECC (Kim, Liu, Llamas and
// Rossignac 2005) and MacCormack (Selle and others 2008). Those two also correct the trajectory
// error, so they trace with forward Euler.
//
// The stagger (di, dj) is (1, 0) for u, (0, 1) for v and (0, 0) for cell centres.
#include "grid/paths.kernel.h"
#include "models/flow/forces.kernel.h"
#include "models/flow/semi_lagrangian_kernels.h"

// Velocity component `axis`, averaged to the sample location (di, dj).
KERNEL_FUNCTION Real average_component(Field velocity, Index2 idx, int axis, int di, int dj) {
    const Field f = get_channel(velocity, axis);
    const int ei = 1 - axis, ej = axis, i = idx.i - di, j = idx.j - dj;
    if (di == ei && dj == ej)
        return load_cell_at(f, idx);
    if (di + dj == 0)
        return 0.5f * (load_cell(f, i, j) + load_cell(f, i + ei, j + ej));
    return 0.25f * ((load_cell(f, i, j) + load_cell(f, i + 1, j)) +
                    (load_cell(f, i, j + 1) + load_cell(f, i + 1, j + 1)));
}

KERNEL_FUNCTION float get_sample_offset(int is_face) {
    return 0.5f - 0.5f * to_float(is_face);
}

typedef struct Endpoint {
    Coordinate x, y;
} Endpoint;

// The end of a trajectory that starts at the sample with stagger (di, dj).
KERNEL_FUNCTION Endpoint find_endpoint(Field field, Index2 idx, int di, int dj,
                                       Displacement2 displacement) {
    const Displacement2 clipped = confine_displacement(field, idx, get_sample_offset(di),
                                                       get_sample_offset(dj), displacement);
    const Index2 origin = offset_for_ghosts(field, idx);
    return (Endpoint){displace_index(iota(origin.i), clipped.x),
                      displace_index(splat_int(origin.j), clipped.y)};
}

KERNEL_FUNCTION Corners load_endpoint_corners(Field field, Endpoint end) {
    const Field view = include_ghosts(field);
    return gather_corners(view, locate_footprint(view, end.x.index, end.y.index));
}

// Velocity component `axis`, at a displacement from its own face of cell `idx`.
KERNEL_FUNCTION Real sample_displaced(Field velocity, Index2 idx, int axis,
                                      Displacement2 displacement) {
    const Endpoint end = find_endpoint(velocity, idx, 1 - axis, axis, displacement);
    return interpolate_corners(load_endpoint_corners(get_channel(velocity, axis), end), end.x,
                               end.y);
}

KERNEL_FUNCTION Displacement2 trace_euler(Field velocity, Index2 idx, int di, int dj,
                                          float dt_over_dx, float dt_over_dy) {
    return (Displacement2){average_component(velocity, idx, 0, di, dj) * dt_over_dx,
                           average_component(velocity, idx, 1, di, dj) * dt_over_dy};
}

KERNEL_FUNCTION Displacement2 trace_midpoint(Field velocity, Index2 idx, int di, int dj,
                                             float dt_over_dx, float dt_over_dy) {
    const Displacement2 half =
        trace_euler(velocity, idx, di, dj, 0.5f * dt_over_dx, 0.5f * dt_over_dy);
    const float x = get_sample_offset(di), y = get_sample_offset(dj);
    const Real u =
        sample_displaced(velocity, idx, 0, (Displacement2){half.x + x, half.y + (y - 0.5f)});
    const Real v =
        sample_displaced(velocity, idx, 1, (Displacement2){half.x + (x - 0.5f), half.y + y});
    return (Displacement2){u * dt_over_dx, v * dt_over_dy};
}

// A complete semi-Lagrangian step on a periodic grid, except for the projection.
STRIP_KERNEL advance_periodic_velocity(const AdvancePeriodicVelocity *args, Strip strip) {
    Field velocity = args->velocity;
    velocity.periodic_axes = PERIODIC_X | PERIODIC_Y; // a compile-time constant
    Displacement2 u_displacement[STRIP_LENGTH], v_displacement[STRIP_LENGTH];
    FaceValues advected[STRIP_LENGTH];
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = get_strip_index(strip, k);
        u_displacement[k] =
            trace_midpoint(velocity, idx, 1, 0, -args->dt_over_dx, -args->dt_over_dy);
        v_displacement[k] =
            trace_midpoint(velocity, idx, 0, 1, -args->dt_over_dx, -args->dt_over_dy);
    }
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = get_strip_index(strip, k);
        advected[k] = (FaceValues){
            args->decay_factor * sample_displaced(velocity, idx, 0, u_displacement[k]),
            args->decay_factor * sample_displaced(velocity, idx, 1, v_displacement[k])};
    }
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = get_strip_index(strip, k);
        const FaceValues increment = compute_force_increment(&args->forces, idx);
        store_faces(args->next, idx, advected[k].u + increment.u, advected[k].v + increment.v);
    }
}

KERNEL_FUNCTION Real sample_source(const AdvectionPass *args, Index2 idx, int channel, Endpoint end,
                                   bool is_masked) {
    const Field source = get_channel(args->source, channel);
    const Corners corners = load_endpoint_corners(source, end);
    if (is_masked)
        return interpolate_open_corners(corners, load_endpoint_corners(args->mask, end), end.x,
                                        end.y, load_cell_at(source, idx));
    return interpolate_corners(corners, end.x, end.y);
}

KERNEL_FUNCTION Displacement2 trace_backward(const AdvectionPass *args, Index2 idx, int di,
                                             int dj) {
    if (args->pass == ADVECT_MIDPOINT)
        return trace_midpoint(args->velocity, idx, di, dj, -args->dt_over_dx, -args->dt_over_dy);
    return trace_euler(args->velocity, idx, di, dj, -args->dt_over_dx, -args->dt_over_dy);
}

// A departure point on a grid line lies in the cells on both sides of it. The far corners therefore
// fade out over the last 1 / FADE_SLOPE of a cell, so that neither rounding nor mirroring makes the
// limiter's bounds jump.
static const float FADE_SLOPE = 16.0f;

KERNEL_FUNCTION Pair fade_far_corner(Real low, Real high, Real fraction) {
    const Real zero = splat(0.0f), difference = high - low;
    return (Pair){low + difference * max_real(1.0f - FADE_SLOPE * (1.0f - fraction), zero),
                  high - difference * max_real(1.0f - FADE_SLOPE * fraction, zero)};
}

KERNEL_FUNCTION Real limit_to_corners(const AdvectionPass *args, Index2 idx, int channel,
                                      Endpoint departure, Real value, bool is_masked) {
    const Field original = get_channel(args->original, channel);
    Corners corners = load_endpoint_corners(original, departure);
    if (is_masked)
        corners = replace_closed_corners(corners, load_endpoint_corners(args->mask, departure),
                                         load_cell_at(original, idx));
    const Pair south =
                   fade_far_corner(corners.south_west, corners.south_east, departure.x.fraction),
               north =
                   fade_far_corner(corners.north_west, corners.north_east, departure.x.fraction);
    const Pair west = fade_far_corner(south.re, north.re, departure.y.fraction),
               east = fade_far_corner(south.im, north.im, departure.y.fraction);
    return clamp_to_corners(value, (Corners){west.re, east.re, west.im, east.im});
}

KERNEL_FUNCTION void advect_channel(const AdvectionPass *args, Strip strip, int di, int dj,
                                    bool is_masked) {
    const Field original = get_channel(args->original, dj);
    const int pass = args->pass;
    const bool is_reverse_pass = pass == ADVECT_COMPENSATE || pass == ADVECT_CORRECT;
    Endpoint departure[STRIP_LENGTH], arrival[STRIP_LENGTH];
    Real values[STRIP_LENGTH];
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = get_strip_index(strip, k);
        const Displacement2 backward = trace_backward(args, idx, di, dj);
        if (pass != ADVECT_COMPENSATE)
            departure[k] = find_endpoint(original, idx, di, dj, backward);
        if (is_reverse_pass)
            arrival[k] =
                find_endpoint(original, idx, di, dj, (Displacement2){-backward.x, -backward.y});
    }
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = get_strip_index(strip, k);
        if (is_reverse_pass)
            values[k] = 0.5f * (load_cell_at(original, idx) -
                                sample_source(args, idx, dj, arrival[k], is_masked));
        else
            values[k] = sample_source(args, idx, dj, departure[k], is_masked);
    }
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = get_strip_index(strip, k);
        Real value = values[k];
        if (pass == ADVECT_COMPENSATE)
            value += load_cell_at(original, idx);
        if (pass == ADVECT_CORRECT)
            value += load_channel_at(args->source, dj, idx);
        if (pass == ADVECT_LIMITED || pass == ADVECT_CORRECT)
            value = limit_to_corners(args, idx, dj, departure[k], value, is_masked);
        store_channel_at(args->result, dj, idx, value);
    }
}

STRIP_KERNEL advect_face_velocity(const AdvectionPass *args, Strip strip) {
    advect_channel(args, strip, 1, 0, false);
    advect_channel(args, strip, 0, 1, false);
}

STRIP_KERNEL advect_cell_scalar(const AdvectionPass *args, Strip strip) {
    advect_channel(args, strip, 0, 0, args->is_masked != 0);
}
