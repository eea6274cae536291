// A smooth level set of the liquid: the filtered liquid fraction, converted to a signed distance.
#include "models/liquid/tension/stencil.kernel.h"

// Within this distance of a cell's low node, in cells, a solid may affect the filter.
static const float SOLID_RANGE = 3.5f;

// The second filter cannot reduce a fraction above this to zero.
static const float MIN_FRACTION = 1e-9f;

// The level set saturates where 4 c (1 - c) falls to this, for the filtered fraction c.
static const float MIN_TAIL = 1e-3f;

KERNEL_FUNCTION Real filter_line(const TensionPass *args, Index3 p, int axis, Vector3 values) {
    Real changes[2];
    UNROLLED
    for (int upper = 0; upper < 2; upper++) {
        const Real coupling = compute_coupling(args, p, 2 * axis + upper);
        changes[upper] =
            zero_unless(coupling > 0.0f, coupling * (values.xyz[upper + upper] - values.xyz[1]));
    }
    return values.xyz[1] + 0.25f * (changes[0] + changes[1]);
}

// The binomial filter with no flux through the solids. Its three passes do not commute there, so
// the two filters take the axes in opposite orders.
KERNEL_PHASE Real filter_near_solids(const TensionPass *args, Index3 p, bool is_indicator) {
    const int outer = 2 * bool_to_int(is_indicator), inner = 2 - outer;
    Vector3 layers = splat_vector(0.0f, 0.0f, 0.0f), rows = layers, values = layers;
    for (int layer = 0; layer < 3; layer++) {
        const Index3 layer_center = offset_index(p, outer, layer - 1);
        for (int row = 0; row < 3; row++) {
            const Index3 row_center = offset_index(layer_center, 1, row - 1);
            for (int n = 0; n < 3; n++)
                values.xyz[n] =
                    convert_to_fraction(load_sparse(args->grid, args->source, TENSION_VALUE,
                                                    offset_index(row_center, inner, n - 1)));
            rows.xyz[row] = filter_line(args, row_center, inner, values);
        }
        layers.xyz[layer] = filter_line(args, layer_center, 1, rows);
    }
    return flush_tiny(filter_line(args, p, outer, layers));
}

// A particle-free coarse cell is full, and the fine cells beyond it may not be stored.
KERNEL_FUNCTION Real filter_fraction(const TensionPass *args, Index3 p, bool is_indicator) {
    const Grid3 grid = args->grid;
    if (are_all_lanes_particle_free(grid, args->coarsening, p))
        return splat(1.0f);
    Real fraction = apply_binomial_filter(args, get_neighborhood(grid, args->source, p),
                                          TENSION_VALUE, is_indicator);
    if (args->solids.is_present != 0) {
        const Mask is_near =
            (fraction > 0.0f) &
            (abs_real(load_sparse(grid, args->solids.sdf, SDF_DISTANCE, p)) < SOLID_RANGE);
        if (any_lane(is_near))
            fraction = select_real(is_near, filter_near_solids(args, p, is_indicator), fraction);
    }
    return select_real(load_coarse_flag(grid, args->coarsening, COARSE_CELL_PARTICLE_FREE, p) !=
                           0.0f,
                       splat(1.0f), zero_unless(is_cell_in_grid(grid, p), fraction));
}

LANE_KERNEL filter_liquid_fraction(const TensionPass *args, Index2 idx) {
    const Index3 p = get_stored_index(args->target, idx);
    const Real fraction = filter_fraction(args, p, true);
    const int offset = get_vector_offset(args->grid, args->target, p);
    store_at_offset(args->target, TENSION_VALUE, offset,
                    zero_unless(fraction > MIN_FRACTION, fraction));
    store_at_offset(args->target, TENSION_WEIGHT, offset, splat(0.0f));
}

// Across a plane surface the filtered fraction is the normal distribution function of the depth, so
// its inverse redistances without iteration. That inverse is proportional to
// sqrt(-log(4 c (1 - c))) within 2%, up to two standard deviations.
KERNEL_FUNCTION Real convert_to_level_set(Real fraction) {
    const Real x = 2.0f * fraction - 1.0f, x2 = x * x;
    const Real depth =
        sqrt_real(select_real(x2 < 0.01f, x2 * (1.0f + x2 * (0.5f + 0.3333333f * x2)),
                              -0.6931472f * log2_real(max_real(1.0f - x2, splat(MIN_TAIL)))));
    return LEVEL_SET_RANGE + select_real(x < 0.0f, -depth, depth);
}

LANE_KERNEL compute_level_set(const TensionPass *args, Index2 idx) {
    const Index3 p = get_stored_index(args->target, idx);
    const Real fraction = filter_fraction(args, p, false);
    const int offset = get_vector_offset(args->grid, args->target, p);
    const Mask is_unsaturated = 4.0f * fraction * (1.0f - fraction) > MIN_TAIL;
    Real level_set = zero_unless(fraction > 0.5f, splat(2.0f * LEVEL_SET_RANGE));
    if (any_lane(is_unsaturated))
        level_set = select_real(is_unsaturated, convert_to_level_set(fraction), level_set);
    store_at_offset(args->target, TENSION_FRACTION, offset, fraction);
    store_at_offset(args->target, TENSION_VALUE, offset, level_set);
    store_at_offset(args->target, TENSION_WEIGHT, offset, splat(0.0f));
}
