// Culverts move water between the footprints of their ends. One kernel computes every transfer from
// the same state, and a second applies them, so culverts may share cells.
#include "models/shallow/culvert_rating.kernel.h"

// A footprint, and its elevations above the ground at the culvert's inlet.
typedef struct CulvertEnd {
    int first_word, end_word; // in the table of cells
    Real level, invert;
    Real max_depth; // negative if the end's own cell is solid
} CulvertEnd;

KERNEL_FUNCTION Index2 load_footprint_cell(Array cells, int word) {
    return (Index2){load_int(cells, word + FOOTPRINT_COLUMN),
                    load_int(cells, word + FOOTPRINT_ROW)};
}

KERNEL_FUNCTION CellWater load_footprint_water(const ComputeCulvertTransfers *args, int word) {
    return load_cell_water(args->terrain, args->water, load_footprint_cell(args->cells, word));
}

// The level is a running mean, which is exact for equal levels. Its weight is the squared depth, so
// that a film on a bank does not raise it. A dry end has the level of its ground.
KERNEL_FUNCTION CulvertEnd measure_end(const ComputeCulvertTransfers *args, int word, Real datum) {
    CulvertEnd end;
    end.first_word = FOOTPRINT_WORDS * load_int(args->culverts, word + END_FIRST_CELL);
    end.end_word =
        end.first_word + FOOTPRINT_WORDS * load_int(args->culverts, word + END_CELL_COUNT);
    const CellWater own = load_footprint_water(args, end.first_word);
    end.level = own.ground - datum;
    end.invert = end.level;
    if (load_int(args->culverts, word + END_HAS_INVERT) != 0)
        end.invert =
            load_word(args->culverts, word + END_INVERT) + args->terrain.elevation_shift - datum;
    end.max_depth = own.depth;
    Real total_weight = splat(0.0f);
    for (int cell = end.first_word; cell < end.end_word; cell += FOOTPRINT_WORDS) {
        store_float(args->cells, cell + FOOTPRINT_TRANSFER, 0.0f);
        const CellWater water = load_footprint_water(args, cell);
        if (any_lane((water.depth > 1e-12f) & (own.depth >= 0.0f))) {
            const Real weight = water.depth * water.depth,
                       level = get_level_above(water, datum, args->meters.zero);
            end.level =
                select_real(total_weight > 0.0f,
                            lerp(end.level, level, weight / (total_weight + weight)), level);
            total_weight += weight;
            end.max_depth = max_real(end.max_depth, water.depth);
        }
    }
    return end;
}

// The sum of a footprint's weights, and the area in cells over which its level responds.
typedef struct FootprintWeights {
    Real total, area;
} FootprintWeights;

// Stores as each cell's transfer the depth above the invert that its faces leave to this culvert.
KERNEL_FUNCTION FootprintWeights weigh_donors(const ComputeCulvertTransfers *args, CulvertEnd end,
                                              Real datum) {
    FootprintWeights weights = {splat(0.0f), splat(0.0f)};
    for (int cell = end.first_word; cell < end.end_word; cell += FOOTPRINT_WORDS) {
        const float remaining = compute_remaining_depth(args->water, args->intermediate,
                                                        load_footprint_cell(args->cells, cell), 0);
        const CellWater water = load_footprint_water(args, cell);
        const Real head = get_level_above(water, datum, args->meters.zero) - end.invert;
        const Real fraction = load_word(args->cells, cell + FOOTPRINT_FRACTION),
                   weight = fraction * positive_part(min_real(splat(remaining), head));
        store_float(args->cells, cell + FOOTPRINT_TRANSFER, first_lane(weight));
        weights.total += weight;
        weights.area += zero_unless(weight > 0.0f, fraction * estimate_wet_fraction(water));
    }
    return weights;
}

// Stores each cell's weight as its transfer. Ground more than `rise` above the level gets nothing.
KERNEL_FUNCTION FootprintWeights weigh_receivers(const ComputeCulvertTransfers *args,
                                                 CulvertEnd end, Real datum, Real rise) {
    FootprintWeights weights = {splat(0.0f), splat(0.0f)};
    for (int cell = end.first_word; cell < end.end_word; cell += FOOTPRINT_WORDS) {
        const CellWater water = load_footprint_water(args, cell);
        const Real weight = zero_unless(
            water.depth >= 0.0f,
            load_word(args->cells, cell + FOOTPRINT_FRACTION) *
                clamp_real(1.0f + (end.level - (water.ground - datum)) / rise, 0.0f, 1.0f));
        store_float(args->cells, cell + FOOTPRINT_TRANSFER, first_lane(weight));
        weights.total += weight;
        weights.area += weight * estimate_wet_fraction(water);
    }
    return weights;
}

// Takes `fraction` of each donor's weight, in multiples of the last place of `scale`. Returns the
// sum, which is exact.
KERNEL_FUNCTION Real withdraw_water(const ComputeCulvertTransfers *args, CulvertEnd end,
                                    Real fraction, Real scale) {
    Real total = splat(0.0f);
    for (int cell = end.first_word; cell < end.end_word; cell += FOOTPRINT_WORDS) {
        const Real depth = quantize_flux(
            fraction * load_word(args->cells, cell + FOOTPRINT_TRANSFER), scale, args->meters.zero);
        store_float(args->cells, cell + FOOTPRINT_TRANSFER, first_lane(0.0f - depth));
        total = force_rounding(total + depth, args->meters.zero);
    }
    return total;
}

// Rounds the cumulative sums, so that the receivers get exactly `total`.
KERNEL_FUNCTION void deposit_water(const ComputeCulvertTransfers *args, CulvertEnd end, Real total,
                                   Real total_weight, Real scale) {
    Real weight = splat(0.0f), deposited = splat(0.0f);
    for (int cell = end.first_word; cell < end.end_word; cell += FOOTPRINT_WORDS) {
        weight += load_word(args->cells, cell + FOOTPRINT_TRANSFER);
        const Real sum = select_real(
            weight < total_weight,
            min_real(quantize_flux(total * (weight / total_weight), scale, args->meters.zero),
                     total),
            total);
        store_float(args->cells, cell + FOOTPRINT_TRANSFER, first_lane(sum - deposited));
        deposited = sum;
    }
}

// In m of one cell's depth: per second as the rating gives it, and as rounded in this step.
typedef struct CulvertFlow {
    Real rate, depth;
} CulvertFlow;

// A donor gives at most half of its weight in a step.
KERNEL_FUNCTION CulvertFlow transfer_water(const ComputeCulvertTransfers *args, int word,
                                           CulvertEnd from, CulvertEnd to, Real datum,
                                           Real previous_rate) {
    const Real height = load_word(args->culverts, word + CULVERT_HEIGHT),
               rate_scale = load_word(args->culverts, word + CULVERT_DISCHARGE_SCALE);
    const FootprintWeights donors = weigh_donors(args, from, datum),
                           receivers = weigh_receivers(args, to, datum, 0.25f * height);
    Real rate = splat(0.0f);
    if (any_lane((donors.total > 1e-18f) & (receivers.total > 0.0f))) {
        const CulvertHeads heads = {
            (from.level - from.invert) / height, (from.level - to.invert) / height,
            (from.level - to.level) / height,
            (from.invert - to.invert) / load_word(args->culverts, word + CULVERT_LENGTH)};
        const Real stiffness =
            args->dt * rate_scale / height * (1.0f / donors.area + 1.0f / receivers.area);
        rate =
            min_real(rate_scale * solve_culvert_discharge(load_barrel(args->culverts, word), heads,
                                                          stiffness, previous_rate / rate_scale),
                     0.5f * donors.total / args->dt);
    }
    const Real requested = rate * args->dt,
               scale = max_real(2.0f * requested, max_real(from.max_depth, to.max_depth));
    const Real depth =
        withdraw_water(args, from, requested / max_real(donors.total, splat(1e-18f)), scale);
    deposit_water(args, to, depth, receivers.total, scale);
    return (CulvertFlow){flush_tiny(rate), depth};
}

// Each meter's state is the culvert's rate in the previous step.
WORKGROUP_KERNEL compute_culvert_transfers(const ComputeCulvertTransfers *args, Workgroup group) {
    for (int k = get_first_record(group); k < get_record_end(group, args->culvert_count);
         k += WORKGROUP_SIZE) {
        const int word = k * CULVERT_WORDS, meter = args->first_meter + k;
        const Real datum =
            load_footprint_water(args,
                                 FOOTPRINT_WORDS * load_int(args->culverts, word + END_FIRST_CELL))
                .ground;
        const CulvertEnd inlet = measure_end(args, word, datum),
                         outlet = measure_end(args, word + END_WORDS, datum);
        CulvertEnd from = inlet, to = outlet;
        float sign = 1.0f;
        if (any_lane(outlet.level > inlet.level) &&
            load_int(args->culverts, word + CULVERT_HAS_FLAP_GATE) == 0) {
            from = outlet;
            to = inlet;
            sign = -1.0f;
        }
        CulvertFlow flow = {splat(0.0f), splat(0.0f)};
        if (any_lane((from.level > to.level) & (from.max_depth > 0.0f) & (to.max_depth >= 0.0f)))
            flow = transfer_water(
                args, word, from, to, datum,
                positive_part(splat(sign * load_meter(args->meters, METER_STATE, meter))));
        store_meter(args->meters, METER_STATE, meter, sign * first_lane(flow.rate));
        record_transfer(args->meters, meter, sign * first_lane(flow.depth));
    }
}

WORKGROUP_KERNEL apply_culvert_transfers(const ApplyCulvertTransfers *args, Workgroup group) {
    for (int k = get_first_record(group); k < get_record_end(group, args->cell_count);
         k += WORKGROUP_SIZE) {
        if (load_int(args->cells, k * FOOTPRINT_WORDS + FOOTPRINT_IS_FIRST) == 0)
            continue;
        float transfer = 0.0f;
        for (int record = k; record >= 0;
             record = load_int(args->cells, record * FOOTPRINT_WORDS + FOOTPRINT_NEXT))
            transfer += load_float(args->cells, record * FOOTPRINT_WORDS + FOOTPRINT_TRANSFER);
        const Index2 cell = load_footprint_cell(args->cells, k * FOOTPRINT_WORDS);
        store_value(args->water, DEPTH, cell, load_value(args->water, DEPTH, cell) + transfer);
    }
}
