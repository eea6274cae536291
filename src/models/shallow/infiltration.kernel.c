// Rain and infiltration in one update, so that rain below the soil's capacity never runs off.
// Infiltration removes water with its momentum, and so leaves the velocity unchanged.
#include "models/shallow/compensated_sum.kernel.h"
#include "models/shallow/rain.kernel.h"
#include "models/shallow/subgrid_kernels.h"

KERNEL_FUNCTION Real load_soil_parameter(Field soil, SoilParameter parameter, Index2 idx) {
    if (parameter.channel == 0)
        return splat(parameter.value);
    return load_channel_at(soil, parameter.channel, idx);
}

// (suction head + ponded depth) * moisture deficit
KERNEL_FUNCTION Real compute_potential(const Infiltrate *args, Index2 idx, Real ponded_depth) {
    const int channel = args->suction_head.channel;
    if (channel == 0 || channel != args->moisture_deficit.channel)
        return (load_soil_parameter(args->soil, args->suction_head, idx) + ponded_depth) *
               load_soil_parameter(args->soil, args->moisture_deficit, idx);
    const Ints word =
        load_ints(args->soil.data, get_word_index(get_channel(args->soil, channel), idx.i, idx.j));
    const Real suction_head =
        from_bits((((word >> DEFICIT_BITS) & MAX_PACKED_SUCTION) << SUCTION_SHIFT) +
                  SUCTION_BIAS_BITS) -
        0.001953125f;
    return (suction_head + ponded_depth) * to_real(word & MAX_PACKED_DEFICIT) *
           (1.0f / to_float(MAX_PACKED_DEFICIT));
}

// The infiltration d of a ponded soil, from the integrated Green-Ampt equation
//     d - M ln(1 + d / (F + M)) = K t,
// with F `infiltrated`, M `potential` and K t `conducted`. For x = d / (F + M), the Pade
// approximant x (6 + x) / (6 + 4 x) of ln(1 + x) makes it a quadratic. Newton's method refines a
// large root.
KERNEL_FUNCTION Real solve_green_ampt(Real infiltrated, Real potential, Real conducted) {
    const Real a = 4.0f * infiltrated + 3.0f * potential, b = 6.0f * infiltrated - 4.0f * conducted;
    Real x =
        12.0f * conducted / max_real(b + sqrt_real(b * b + 24.0f * a * conducted), splat(1e-20f));
    const Mask is_large = x > 0.05f;
    if (any_lane(is_large)) {
        for (int iteration = 0; iteration < 2; iteration++) {
            const Real residual =
                infiltrated * x + potential * (x - 0.69314718f * log2_real(1.0f + x)) - conducted;
            const Real slope = infiltrated + potential * x / (1.0f + x);
            x -= zero_unless(is_large, residual / max_real(slope, splat(1e-20f)));
        }
    }
    return (infiltrated + potential) * x;
}

// The `available` water is supplied at a constant rate i over the step. The soil takes all of it
// until it ponds, at F = K M / (i - K). The lower bound on M keeps the equation well conditioned.
KERNEL_FUNCTION Real compute_green_ampt_loss(const Infiltrate *args, Index2 idx, Real infiltrated,
                                             Real ponded_depth, Real available) {
    const Real conducted = args->dt * load_soil_parameter(args->soil, args->capacity, idx);
    const Real potential = max_real(compute_potential(args, idx, ponded_depth), 1e-4f * conducted);
    const Real excess = available - conducted;
    const Mask is_unponded = infiltrated * excess < conducted * potential;
    Real before_ponding = splat(0.0f), conducted_after_ponding = conducted;
    if (any_lane(is_unponded)) {
        const Real ponding_threshold = conducted * potential / max_real(excess, splat(1e-20f));
        before_ponding = zero_unless(
            is_unponded, min_real(positive_part(ponding_threshold - infiltrated), available));
        conducted_after_ponding *=
            positive_part(1.0f - before_ponding / max_real(available, splat(1e-30f)));
    }
    return max_real(conducted,
                    before_ponding + solve_green_ampt(infiltrated + before_ponding, potential,
                                                      conducted_after_ponding));
}

// The SCS runoff of the cumulative rain P is Q = (P - Ia)^2 / (P - Ia + S), with the retention S
// and the initial abstraction Ia = S / 5. This is the increment of F = P - Q, in terms of F.
KERNEL_FUNCTION Real compute_curve_number_loss(Real retention, Real infiltrated, Real rain) {
    const Real abstraction = min_real(positive_part(0.2f * retention - infiltrated), rain),
               excess = rain - abstraction;
    const Real unfilled = min_real(positive_part(1.2f * retention - infiltrated), retention);
    return abstraction + excess * (unfilled * unfilled) /
                             max_real(retention * retention + excess * unfilled, splat(1e-30f));
}

// Rounds `amount` to the last place of `total`. The dither makes the rounding unbiased over the
// steps, so amounts below that precision still add up.
KERNEL_FUNCTION Real round_with_dither(Real amount, Real total, float dither, int zero) {
    const Real binade = get_binade(total), offset = force_rounding(1.5f * binade, zero);
    const Real dithered = force_rounding(amount + binade * (dither * 1.1920929e-7f), zero);
    return force_rounding(force_rounding(offset + dithered, zero) - offset, zero);
}

// The depth that the soil can take in this step, on ground that is all wet.
KERNEL_FUNCTION Real compute_demand(const Infiltrate *args, Index2 idx, Real infiltrated,
                                    Real old_depth, Real rain, Real available) {
    const Real capacity = load_soil_parameter(args->soil, args->capacity, idx);
    if (args->type == INFILTRATION_CONSTANT)
        return capacity * args->dt;
    if (args->type == INFILTRATION_GREEN_AMPT)
        return compute_green_ampt_loss(args, idx, infiltrated, positive_part(old_depth), available);
    return compute_curve_number_loss(capacity, infiltrated, rain);
}

typedef struct CellLoss {
    Real depth;
    Mask has_changed; // the cell's water
} CellLoss;

KERNEL_FUNCTION CellLoss infiltrate_cell(const Infiltrate *args, Index2 idx) {
    const Field water = args->surface.water;
    const int zero = args->surface.zero;
    const Real old_depth = load_channel_at(water, DEPTH, idx);
    const Mask is_open = is_in_row(water, idx.i) & (old_depth >= 0.0f);
    const Real rain = compute_direct_rain(&args->surface, idx, old_depth);
    const Real available = force_rounding(
        zero_unless(is_open, add_runoff(&args->surface, idx, old_depth + rain)), zero);
    if (!any_lane(available > 0.0f))
        return (CellLoss){splat(0.0f), splat_int(0) != 0};

    const Real infiltrated = load_channel_at(args->soil, 0, idx);
    Real per_area = splat(1.0f); // cell areas for each unit of the area that takes water
    if (water.channels > DATA_FRACTION)
        per_area = 1.0f / max_real(load_channel_at(water, DATA_FRACTION, idx), splat(1e-12f));
    Real demand = compute_demand(args, idx, infiltrated, per_area * old_depth, per_area * rain,
                                 per_area * available);
    if (water.channels > DATA_FRACTION) { // the dry part of a subgrid cell takes only its rain
        const Real wet_part =
            min_real(per_area * load_channel_at(water, WET_FRACTION, idx), splat(1.0f));
        demand /= per_area;
        demand = lerp(min_real(demand, positive_part(available - old_depth)), demand, wet_part);
        per_area /= select_real((rain > 0.0f) | (wet_part == 0.0f), splat(1.0f), wet_part);
    }
    const Real loss = select_real(
        demand < available,
        min_real(round_with_dither(demand, available, args->depth_dither, zero), available),
        available);

    const Real depth = select_real(is_open, available - loss, old_depth);
    store_channel_at(water, DEPTH, idx, depth);
    store_channel_at(args->soil, 0, idx,
                     infiltrated +
                         round_with_dither(per_area * loss, infiltrated, args->soil_dither, zero));
    record_depth(args->surface.flood_maps, idx, depth, args->surface.time);
    return (CellLoss){loss, depth != old_depth};
}

KERNEL_FUNCTION void accumulate_column_loss(const Infiltrate *args, Index2 column, Real depth) {
    const CompensatedSum sum =
        add_compensated((CompensatedSum){load_channel_at(args->volumes, 0, column),
                                         load_channel_at(args->volumes, 1, column)},
                        (CompensatedSum){force_rounding(depth, args->surface.zero), splat(0.0f)},
                        args->surface.zero);
    store_channel_at(args->volumes, 0, column, sum.value);
    store_channel_at(args->volumes, 1, column, sum.remainder);
}

// Each launch index is one column of a block, which may be inactive.
STRIP_KERNEL infiltrate(const Infiltrate *args, Strip strip) {
    const int first = strip.j * BLOCK_HEIGHT, end = min_int(first + BLOCK_HEIGHT, args->soil.ny);
    CellLoss columns[STRIP_LENGTH];
    FOR_EACH_VECTOR(k, strip)
        columns[k] = (CellLoss){splat(0.0f), splat_int(0) != 0};
    for (int j = first; j < end; j++) {
        FOR_EACH_VECTOR(k, strip) {
            const CellLoss cell = infiltrate_cell(args, (Index2){get_strip_index(strip, k).i, j});
            columns[k] = (CellLoss){columns[k].depth + cell.depth,
                                    columns[k].has_changed | cell.has_changed};
        }
    }
    FOR_EACH_VECTOR(k, strip) {
        const Index2 column = get_strip_index(strip, k);
        if (any_lane(columns[k].has_changed))
            mark_block_moving(args->surface.flags, args->surface.blocks, (Index2){column.i, first});
        if (any_lane(columns[k].depth > 0.0f))
            accumulate_column_loss(args, column, columns[k].depth);
    }
}
