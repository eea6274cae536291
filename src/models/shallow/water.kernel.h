// Functions shared by the shallow-water kernels.
#pragma once

#include "grid/stencil.kernel.h"
#include "models/shallow/water_kernels.h"

static_assert(BLOCK_WIDTH == 1 << 5 && BLOCK_HEIGHT == 1 << 3, "get_block_index shifts");

// The index of block (x, y) in each of the blocks' arrays.
KERNEL_FUNCTION int get_block_at(Blocks blocks, int x, int y) {
    return (y + BLOCK_RING) * blocks.pitch + x + BLOCK_RING;
}

// The index of the block that contains a cell.
KERNEL_FUNCTION int get_block_index(Blocks blocks, Index2 idx) {
    return get_block_at(blocks, idx.i >> 5, idx.j >> 3);
}

KERNEL_FUNCTION int get_time_level(int block_state, int shift) {
    return (block_state >> shift) & MAX_TIME_LEVEL;
}

// Keeps the blocks around this cell active in the next cycle.
KERNEL_FUNCTION void mark_block_moving(Array flags, Blocks blocks, Index2 idx) {
    store_flag(flags, blocks.stamp_origin + get_block_index(blocks, idx), blocks.stamp);
}

// The channel of `water` that, added to BED, gives the water level.
KERNEL_FUNCTION int get_peak_channel(Field water) {
    if (water.channels > PEAK_DEPTH)
        return PEAK_DEPTH;
    return DEPTH;
}

KERNEL_FUNCTION Field get_peak_depth(Field water) {
    return get_channel(water, get_peak_channel(water));
}

// The depth `along` cells from the face's high cell.
KERNEL_FUNCTION Real load_face_depth(Field water, Face face, int along) {
    return load_offset(get_channel(water, DEPTH), face, along, 0);
}

KERNEL_FUNCTION Field get_normal_velocity(Field water, Face face) {
    return get_channel(water, VELOCITY_X + face.axis);
}

KERNEL_FUNCTION Field get_tangential_velocity(Field water, Face face) {
    return get_channel(water, VELOCITY_Y - face.axis);
}

typedef struct CellVelocity {
    Real u, v;
} CellVelocity;

KERNEL_FUNCTION CellVelocity load_cell_velocity(Field water, Index2 idx) {
    return (CellVelocity){0.5f * (load_channel_at(water, VELOCITY_X, idx) +
                                  load_channel(water, VELOCITY_X, idx.i + 1, idx.j)),
                          0.5f * (load_channel_at(water, VELOCITY_Y, idx) +
                                  load_channel(water, VELOCITY_Y, idx.i, idx.j + 1))};
}

// minmod(a, b) except for the sign of a zero, on which no result depends. Only AVX-512 has an
// instruction for minmod; elsewhere the median of a, b and 0 takes half as many instructions.
KERNEL_FUNCTION Real limit_slope(Real a, Real b) {
    if (LANES == 16)
        return minmod(a, b);
    return max_real(min_real(a, b), min_real(max_real(a, b), splat(0.0f)));
}

// limit_slope(a, b) where a and b are known not to have opposite signs.
KERNEL_FUNCTION Real limit_aligned_slope(Real a, Real b) {
    if (LANES == 16 || LANES == 1)
        return min_magnitude(a, b);
    return limit_slope(a, b);
}

// Half the monotonized central (MC) limited slope, from the differences on the two sides.
KERNEL_FUNCTION Real limit_half_slope(Real a, Real b) {
    return limit_aligned_slope(limit_slope(a, b), 0.25f * (a + b));
}

// x, negated where `sign` is negative.
KERNEL_FUNCTION Real multiply_by_sign(Real x, Real sign) {
    return from_bits(to_bits(x) ^ (to_bits(sign) & (-0x7fffffff - 1)));
}

// An optimization barrier. WGSL may reassociate (a + b) - a into b, but not through this. The CPU
// compiler never reassociates.
KERNEL_FUNCTION Real force_rounding(Real x, int zero) {
    if (LANES > 1)
        return x;
    return from_bits(to_bits(x) ^ zero);
}

// The largest power of two that is not above x.
KERNEL_FUNCTION Real get_binade(Real x) {
    return from_bits(to_bits(x) & 0x7f800000);
}

// The increment of `depth` as an accumulated source goes from `before` to `after`. Both are rounded
// to the last place of the depth, so increments below that precision still add up.
KERNEL_FUNCTION Real quantize_source_increment(Real depth, Real before, Real after, int zero) {
    const Real scale = max_real(get_binade(depth), splat(0.001953125f));
    return force_rounding(
        force_rounding(scale + after, zero) - force_rounding(scale + before, zero), zero);
}

// Water added at rest leaves a face's momentum unchanged. `added_depth` and the resulting
// `total_depth` are sums over the face's two cells.
KERNEL_FUNCTION Real dilute_velocity(Real u, Real added_depth, Real total_depth) {
    return u - u * min_real(added_depth / max_real(total_depth, splat(1e-20f)), splat(1.0f));
}

// Applies dilute_velocity to a face, before its two cells gain `added_depth` in total. Boundary
// faces are left to the boundary condition.
KERNEL_FUNCTION void dilute_face(Field water, Face face, Real added_depth) {
    const Index2 idx = face.cell;
    const Mask is_interior = (iota(idx.i) >= 1 - face.axis) & is_in_row(water, idx.i) &
                             (splat_int(idx.j) >= face.axis) & (splat_int(idx.j) < water.ny);
    const Real low = load_face_depth(water, face, -1), high = load_face_depth(water, face, 0),
               u = load_channel_at(water, VELOCITY_X + face.axis, idx);
    store_channel_at(water, VELOCITY_X + face.axis, idx,
                     select_real(is_interior & (min_real(low, high) >= 0.0f),
                                 dilute_velocity(u, added_depth, low + high + added_depth), u));
}

// The first columns of those vectors of a strip whose blocks have at least a given activity.
typedef struct ActiveVectors {
    Strip strip;
    int column[STRIP_LENGTH];
} ActiveVectors;

KERNEL_FUNCTION ActiveVectors select_active_vectors(Array flags, Blocks blocks, Strip strip,
                                                    int min_activity) {
    ActiveVectors selection;
    selection.strip = (Strip){strip.i, strip.j, 0};
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = get_strip_index(strip, k);
        selection.column[selection.strip.vector_count] = idx.i;
        if (load_int(flags, get_block_index(blocks, idx)) >= min_activity)
            selection.strip.vector_count++;
    }
    return selection;
}

// Rounds a flux down to the last place of the deeper cell, so that both cells change by exactly
// that amount.
KERNEL_FUNCTION Real quantize_flux(Real flux, Real max_depth, int zero) {
    const Real scale = get_binade(max_depth);
    const Real nearest = force_rounding(scale + flux, zero) - scale;
    return positive_part(nearest -
                         zero_unless(nearest > flux, get_binade(scale + flux) * 1.1920929e-7f));
}
