// Limited MacCormack advection of three dye channels (Selle, Fedkiw, Kim, Liu and Rossignac 2008):
//     predicted = A(dt) dye,  corrected = predicted + (dye - A(-dt) predicted) / 2,
// clamped to the four cells around the departure point.
#include "grid/brush.kernel.h"
#include "grid/paths.kernel.h"
#include "grid/stencil.kernel.h"
#include "grid/waves.kernel.h"
#include "models/flow/dye_kernels.h"
#include "models/flow/faces.kernel.h"

typedef struct Channels {
    Real value[3];
} Channels;

KERNEL_FUNCTION void store_channels(Field dye, Index2 idx, Channels channels) {
    UNROLLED
    for (int c = 0; c < 3; c++)
        store_channel_at(dye, c, idx, channels.value[c]);
}

// Each channel is a clipped cosine, one third of a period out of phase with the next.
KERNEL_FUNCTION Channels evaluate_bands(Waves bands, Index2 idx) {
    const Pair wave = load_wave(bands, 0, idx);
    const Real centre = -1.5f - 1.5f * wave.re, side = 2.5980762f * wave.im;
    Channels channels;
    channels.value[0] = clamp_real(3.0f * wave.re - 1.5f, 0.0f, 1.0f);
    channels.value[1] = clamp_real(centre + side, 0.0f, 1.0f);
    channels.value[2] = clamp_real(centre - side, 0.0f, 1.0f);
    return channels;
}

LANE_KERNEL initialize_dye_bands(const InitializeDyeBands *args, Index2 idx) {
    store_channels(args->dye, idx, evaluate_bands(args->bands, idx));
}

// A dye cell's centre along one axis, in the view of the velocity that includes the ghost cells. It
// is split relative to the faces and to the centres of the velocity cells.
typedef struct StaggeredCoordinate {
    Coordinate face, centre;
} StaggeredCoordinate;

KERNEL_FUNCTION StaggeredCoordinate locate_dye_centre(DyeAdvection advection, int axis,
                                                      Ints index) {
    const Field velocity = advection.velocity;
    Real position = (to_real(index) + 0.5f) * advection.ratio[axis];
    if (!is_periodic_axis(velocity, axis))
        position = min_real(position, splat(to_float(get_axis_length(velocity, axis)))) + 1.0f;
    return (StaggeredCoordinate){split_coordinate(position), split_coordinate(position - 0.5f)};
}

// The distance to the nearest face or centre, less a margin for rounding.
KERNEL_FUNCTION Real compute_clearance(Real face_fraction) {
    return 0.24999f - abs_real(abs_real(face_fraction - 0.5f) - 0.25f);
}

// Adds a displacement, which ends at the boundary of the domain.
KERNEL_FUNCTION StaggeredCoordinate displace_staggered(Field velocity, int axis,
                                                       StaggeredCoordinate start, Real cells) {
    Real offset = clamp_displacement(cells);
    if (!is_periodic_axis(velocity, axis)) {
        const Real position = to_real(start.face.index - 1) + start.face.fraction;
        offset = min_real(max_real(offset, -position),
                          to_float(get_axis_length(velocity, axis)) - position);
    }
    const Coordinate face = split_coordinate(start.face.fraction + offset),
                     centre = split_coordinate(start.centre.fraction + offset);
    return (StaggeredCoordinate){(Coordinate){start.face.index + face.index, face.fraction},
                                 (Coordinate){start.centre.index + centre.index, centre.fraction}};
}

// The operands of a bilinear interpolation.
typedef struct Patch {
    Corners corners;
    Real fraction_x, fraction_y;
} Patch;

typedef struct VelocityPatches {
    Patch u, v;
} VelocityPatches;

KERNEL_FUNCTION Patch gather_patch(Field field, Coordinate x, Coordinate y, bool is_row) {
    if (is_row)
        return (Patch){gather_row_corners(field, x.index, y.index), x.fraction, y.fraction};
    return (Patch){gather_coarse_corners(field, x.index, y.index), x.fraction, y.fraction};
}

KERNEL_FUNCTION VelocityPatches gather_velocity_patches(Field velocity, StaggeredCoordinate x,
                                                        StaggeredCoordinate y, bool is_row) {
    const Field view = include_ghosts(velocity);
    return (VelocityPatches){gather_patch(get_u(view), x.face, y.centre, is_row),
                             gather_patch(get_v(view), x.centre, y.face, is_row)};
}

KERNEL_FUNCTION Patch shift_patch(Patch patch, Real x, Real y) {
    return (Patch){patch.corners, patch.fraction_x + x, patch.fraction_y + y};
}

KERNEL_FUNCTION VelocityPatches shift_patches(VelocityPatches patches, Real x, Real y) {
    return (VelocityPatches){shift_patch(patches.u, x, y), shift_patch(patches.v, x, y)};
}

// The interpolated velocity, multiplied by a factor for each axis.
KERNEL_FUNCTION Displacement2 integrate_velocity(VelocityPatches p, float factor_x,
                                                 float factor_y) {
    return (Displacement2){blend_corners(p.u.corners, p.u.fraction_x, p.u.fraction_y) * factor_x,
                           blend_corners(p.v.corners, p.v.fraction_x, p.v.fraction_y) * factor_y};
}

// The midpoint-rule displacement in dye cells, forwards (1) or backwards (-1) in time.
KERNEL_FUNCTION Displacement2 trace_full_step(DyeAdvection advection, VelocityPatches midpoint,
                                              float direction) {
    return integrate_velocity(midpoint, direction * advection.dt_over_dye_dx,
                              direction * advection.dt_over_dye_dy);
}

// In dye cells. Twice this fits 16 bits.
static const float MAX_DYE_DISPLACEMENT = 16000.0f;

typedef struct Point2 {
    Coordinate x, y;
} Point2;

KERNEL_FUNCTION Point2 split_displacement(Field dye, Index2 idx, Displacement2 cells) {
    const Displacement2 confined = confine_displacement(
        dye, idx, 0.5f, 0.5f,
        (Displacement2){clamp_real(cells.x, -MAX_DYE_DISPLACEMENT, MAX_DYE_DISPLACEMENT),
                        clamp_real(cells.y, -MAX_DYE_DISPLACEMENT, MAX_DYE_DISPLACEMENT)});
    return (Point2){split_coordinate(confined.x), split_coordinate(confined.y)};
}

// The stencil at an offset of (x, y) whole cells from `idx`.
KERNEL_FUNCTION Footprint locate_offset(Field field, Index2 idx, Ints x, Ints y) {
    const Index2 from = offset_for_ghosts(field, idx);
    return locate_footprint(include_ghosts(field), iota(from.i) + x, from.j + y);
}

KERNEL_FUNCTION Corners load_channel_corners(Field dye, int channel, Footprint footprint) {
    return gather_corners(get_channel(include_ghosts(dye), channel), footprint);
}

KERNEL_FUNCTION Channels sample_channels(Field dye, Footprint footprint, Point2 offset) {
    Channels channels;
    UNROLLED
    for (int c = 0; c < 3; c++)
        channels.value[c] =
            interpolate_corners(load_channel_corners(dye, c, footprint), offset.x, offset.y);
    return channels;
}

KERNEL_FUNCTION Corners load_mask_corners(Field mask, Index2 idx, Ints x, Ints y) {
    return load_channel_corners(mask, 0, locate_offset(mask, idx, x, y));
}

// Replaces the samples that include a solid cell.
KERNEL_FUNCTION Channels exclude_solid_cells(Field dye, Field mask, Index2 idx, Footprint footprint,
                                             Point2 offset, Channels samples) {
    const Corners corners = load_mask_corners(mask, idx, offset.x.index, offset.y.index);
    const Mask touches_solid = min_corner(corners) == 0.0f;
    Channels channels = samples;
    for (int c = 0; c < 3 && any_lane(touches_solid); c++)
        channels.value[c] =
            select_real(touches_solid,
                        interpolate_open_corners(load_channel_corners(dye, c, footprint), corners,
                                                 offset.x, offset.y, load_channel_at(dye, c, idx)),
                        channels.value[c]);
    return channels;
}

// Prefetch distance. Departure points are rarely further away, so this row is the next uncached
// one.
enum { PREFETCH_ROWS = 8 };

// The channels of a row are adjacent, so the vectors of a row prefetch it as one stream.
KERNEL_FUNCTION void prefetch_channels(Field dye, Index2 idx, int rows) {
    UNROLLED
    for (int word = 0; word < 3 * LANES; word += 16)
        prefetch(dye, 3 * idx.i + word, idx.j + rows);
}

// Returns 2 k + 1 for a displacement between k and k + 1 cells, and 2 k within rounding of k. The
// departure point is then on a grid line, and the limiter must favour neither side.
KERNEL_FUNCTION Ints quantize_to_half_cells(Coordinate cells) {
    return 2 * cells.index + select_ints(cells.fraction >= 5e-5f, splat_int(1), splat_int(0)) +
           select_ints(cells.fraction >= 0.99995f, splat_int(1), splat_int(0));
}

// Both trajectories are traced here, once. The three channels that the correction will overwrite
// pass it the forward displacement and the quantized backward displacement.
STRIP_KERNEL predict_dye(const PredictDye *args, Strip strip) {
    const DyeAdvection advection = args->advection;
    const StaggeredCoordinate row = locate_dye_centre(advection, 1, splat_int(strip.j));
    Field trajectories = args->dye;
    trajectories.data = args->trajectories;
    VelocityPatches patches[STRIP_LENGTH];
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = get_strip_index(strip, k);
        prefetch_channels(args->dye, idx, PREFETCH_ROWS);
        patches[k] = gather_velocity_patches(
            advection.velocity, locate_dye_centre(advection, 0, iota(idx.i)), row, true);
    }

    // The forward Euler displacement over half a step, in velocity cells. Where it stays between
    // the same samples of the velocity, both midpoints reuse their values.
    Displacement2 half[STRIP_LENGTH];
    bool leaves_patches[STRIP_LENGTH];
    FOR_EACH_VECTOR(k, strip) {
        prefetch_channels(trajectories, get_strip_index(strip, k), 1);
        half[k] =
            integrate_velocity(patches[k], advection.half_dt_over_dx, advection.half_dt_over_dy);
        leaves_patches[k] =
            any_lane((abs_real(half[k].x) > compute_clearance(patches[k].u.fraction_x)) |
                     (abs_real(half[k].y) > compute_clearance(row.face.fraction)));
    }
    Displacement2 backward[STRIP_LENGTH];
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = get_strip_index(strip, k);
        const Real x = half[k].x, y = half[k].y;
        Displacement2 forward;
        if (leaves_patches[k]) {
            const Field velocity = advection.velocity;
            const StaggeredCoordinate column = locate_dye_centre(advection, 0, iota(idx.i));
            const VelocityPatches ahead =
                gather_velocity_patches(velocity, displace_staggered(velocity, 0, column, x),
                                        displace_staggered(velocity, 1, row, y), false);
            const VelocityPatches behind =
                gather_velocity_patches(velocity, displace_staggered(velocity, 0, column, -x),
                                        displace_staggered(velocity, 1, row, -y), false);
            forward = trace_full_step(advection, ahead, 1.0f);
            backward[k] = trace_full_step(advection, behind, -1.0f);
        } else {
            forward = trace_full_step(advection, shift_patches(patches[k], x, y), 1.0f);
            backward[k] = trace_full_step(advection, shift_patches(patches[k], -x, -y), -1.0f);
        }
        store(args->trajectories, get_word_index(get_channel(args->dye, 0), idx.i, idx.j),
              forward.x);
        store(args->trajectories, get_word_index(get_channel(args->dye, 1), idx.i, idx.j),
              forward.y);
    }

    Point2 offset[STRIP_LENGTH];
    Footprint footprint[STRIP_LENGTH];
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = get_strip_index(strip, k);
        prefetch_channels(args->predicted, idx, 1);
        offset[k] = split_displacement(args->dye, idx, backward[k]);
        footprint[k] = locate_offset(args->dye, idx, offset[k].x.index, offset[k].y.index);
        store_ints(args->trajectories, get_word_index(get_channel(args->dye, 2), idx.i, idx.j),
                   quantize_to_half_cells(offset[k].x) * 0x10000 +
                       (quantize_to_half_cells(offset[k].y) + 0x8000));
    }
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = get_strip_index(strip, k);
        Channels predicted = sample_channels(args->dye, footprint[k], offset[k]);
        if (args->is_masked != 0)
            predicted =
                exclude_solid_cells(args->dye, args->mask, idx, footprint[k], offset[k], predicted);
        store_channels(args->predicted, idx, predicted);
    }
}

// Sharpening converts a mixture to its dominant channel and conserves the sum, by the replicator
// equation
//     dc_i/dt = rate c_i sum_k c_k (f_i - f_k),  f = c + BAND_FITNESS bands.
// Each channel is favoured in its own bands, so none vanishes.
static const float BAND_FITNESS = 0.5f;

KERNEL_FUNCTION Channels sharpen_channels(Channels dye, Channels bands, float rate) {
    Channels fitness;
    UNROLLED
    for (int c = 0; c < 3; c++)
        fitness.value[c] = dye.value[c] + BAND_FITNESS * bands.value[c];
    const Real to_0 = rate * dye.value[0] * dye.value[1] * (fitness.value[0] - fitness.value[1]);
    const Real to_1 = rate * dye.value[1] * dye.value[2] * (fitness.value[1] - fitness.value[2]);
    const Real to_2 = rate * dye.value[2] * dye.value[0] * (fitness.value[2] - fitness.value[0]);
    Channels result;
    result.value[0] = dye.value[0] + (to_0 - to_2);
    result.value[1] = dye.value[1] + (to_1 - to_0);
    result.value[2] = dye.value[2] + (to_2 - to_1);
    return result;
}

KERNEL_FUNCTION Channels mix_brush_colour(Channels dye, Brush brush, Real fraction) {
    Channels result;
    UNROLLED
    for (int c = 0; c < 3; c++)
        result.value[c] = lerp(dye.value[c], splat(brush.amount[c]), fraction);
    return result;
}

KERNEL_FUNCTION Channels clamp_channels(Channels dye) {
    Channels result;
    UNROLLED
    for (int c = 0; c < 3; c++)
        result.value[c] =
            select_real(dye.value[c] < 1e-18f, splat(0.0f), min_real(dye.value[c], splat(1.0f)));
    return result;
}

LANE_KERNEL emit_dye(const EmitDye *args, Index2 idx) {
    const Index2 target_cell = {idx.i + args->first_i, idx.j + args->first_j};
    Channels dye;
    UNROLLED
    for (int c = 0; c < 3; c++)
        dye.value[c] = load_channel_at(args->dye, c, target_cell);
    const Real fraction =
        1.0f -
        exp_negative(compute_brush_weight(args->brush, target_cell, 0.5f, 0.5f) * args->exposure);
    store_channels(args->dye, target_cell,
                   clamp_channels(mix_brush_colour(dye, args->brush, fraction)));
}

KERNEL_FUNCTION Channels apply_dye_sources(DyeSources sources, Index2 idx, Channels bands,
                                           Channels advected) {
    Channels dye = advected;
    if (sources.sharpening > 0.0f)
        dye = sharpen_channels(dye, bands, sources.sharpening);
    UNROLLED
    for (int c = 0; c < 3; c++)
        dye.value[c] =
            lerp(dye.value[c], bands.value[c], splat(sources.source)) * sources.decay_factor;
    if (sources.pointer.is_down != 0)
        dye = mix_brush_colour(dye, sources.pointer,
                               min_real(compute_brush_weight(sources.pointer, idx, 0.5f, 0.5f) *
                                            sources.pointer_fraction,
                                        splat(1.0f)));
    return clamp_channels(dye);
}

KERNEL_FUNCTION Corners collapse_corners(Corners c, Mask on_column, Mask on_row) {
    const Real south_east = select_real(on_column, c.south_west, c.south_east),
               north_east = select_real(on_column, c.north_west, c.north_east);
    return (Corners){c.south_west, south_east, select_real(on_row, c.south_west, c.north_west),
                     select_real(on_row, south_east, north_east)};
}

// The whole cells of the backward displacement, and whether it ends on a grid line.
typedef struct Departure {
    Ints x, y;
    Mask on_column, on_row;
} Departure;

KERNEL_FUNCTION Departure load_departure(const CorrectDye *args, Index2 idx) {
    const Ints backward = load_ints(args->corrected.data,
                                    get_word_index(get_channel(args->corrected, 2), idx.i, idx.j));
    return (Departure){backward >> 17, ((backward & 0xffff) >> 1) - 0x4000,
                       (backward & 0x10000) == 0, (backward & 1) == 0};
}

KERNEL_FUNCTION bool needs_fewer_corners(const CorrectDye *args, Index2 idx, Departure departure) {
    Mask is_reduced = departure.on_column | departure.on_row;
    if (args->is_masked != 0)
        is_reduced =
            is_reduced |
            (min_corner(load_mask_corners(args->mask, idx, departure.x, departure.y)) == 0.0f);
    return any_lane(is_reduced);
}

// The bounds of the limiter exclude solid cells, and the far side of a grid line.
KERNEL_FUNCTION Corners reduce_corners(const CorrectDye *args, Index2 idx, int channel,
                                       Corners all_corners) {
    const Departure departure = load_departure(args, idx);
    Corners corners = all_corners;
    if (args->is_masked != 0)
        corners = replace_closed_corners(
            corners, load_mask_corners(args->mask, idx, departure.x, departure.y),
            load_channel_at(args->predicted, channel, idx));
    return collapse_corners(corners, departure.on_column, departure.on_row);
}

KERNEL_FUNCTION Channels limit_correction(const CorrectDye *args, Index2 idx, Footprint footprint,
                                          Channels reversed, bool has_fewer_corners) {
    Channels corrected;
    UNROLLED
    for (int c = 0; c < 3; c++) {
        Corners corners = load_channel_corners(args->dye, c, footprint);
        if (has_fewer_corners)
            corners = reduce_corners(args, idx, c, corners);
        corrected.value[c] =
            clamp_to_corners(load_channel_at(args->predicted, c, idx) +
                                 0.5f * (load_channel_at(args->dye, c, idx) - reversed.value[c]),
                             corners);
    }
    return corrected;
}

STRIP_KERNEL correct_dye(const CorrectDye *args, Strip strip) {
    Point2 offset[STRIP_LENGTH];
    Footprint arrival[STRIP_LENGTH], departure[STRIP_LENGTH];
    bool has_fewer_corners[STRIP_LENGTH];
    Channels dye[STRIP_LENGTH], bands[STRIP_LENGTH];
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = get_strip_index(strip, k);
        prefetch_channels(args->dye, idx, PREFETCH_ROWS);
        offset[k] = split_displacement(args->dye, idx,
                                       (Displacement2){load_channel_at(args->corrected, 0, idx),
                                                       load_channel_at(args->corrected, 1, idx)});
        arrival[k] = locate_offset(args->dye, idx, offset[k].x.index, offset[k].y.index);
        const Departure backward = load_departure(args, idx);
        departure[k] = locate_offset(args->dye, idx, backward.x, backward.y);
        has_fewer_corners[k] = needs_fewer_corners(args, idx, backward);
    }
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = get_strip_index(strip, k);
        prefetch_channels(args->predicted, idx, PREFETCH_ROWS);
        dye[k] = sample_channels(args->predicted, arrival[k], offset[k]);
        if (args->is_masked != 0)
            dye[k] = exclude_solid_cells(args->predicted, args->mask, idx, arrival[k], offset[k],
                                         dye[k]);
    }
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = get_strip_index(strip, k);
        if (has_fewer_corners[k])
            dye[k] = limit_correction(args, idx, departure[k], dye[k], true);
        else
            dye[k] = limit_correction(args, idx, departure[k], dye[k], false);
        bands[k] = evaluate_bands(args->sources.bands, idx);
    }
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = get_strip_index(strip, k);
        prefetch_channels(args->corrected, idx, 2);
        store_channels(args->corrected, idx,
                       apply_dye_sources(args->sources, idx, bands[k], dye[k]));
    }
}
