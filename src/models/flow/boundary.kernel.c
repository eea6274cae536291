#include "device/language.h"
#include "models/flow/boundary_kernels.h"

typedef struct GhostValues {
    float own, ghost;
} GhostValues;

KERNEL_FUNCTION GhostValues apply_rule(const FillBoundaryGhosts *args, Array data, GhostRule rule,
                                       int position) {
    const int word = rule.first_word + position * rule.tangent_stride;
    const float next = load_float(data, word + rule.inward_stride);
    float own = load_float(data, word);
    if (rule.profile_offset != 0)
        own = rule.value * load_float(args->profiles, rule.profile_offset + position) +
              rule.solid_weight *
                  load_float(args->profiles, rule.profile_offset + args->profile_stride + position);
    return (GhostValues){own, rule.own_weight * own + rule.next_weight * next + rule.offset};
}

KERNEL_FUNCTION void store_ghosts(Array data, GhostRule rule, int position, GhostValues values) {
    const int word = rule.first_word + position * rule.tangent_stride;
    if (rule.profile_offset != 0)
        store_float(data, word, values.own);
    store_float(data, word - rule.inward_stride, values.ghost);
    store_float(data, word - 2 * rule.inward_stride, values.ghost + (values.ghost - values.own));
}

// Each row block fills its rows of the x sides. The first and last blocks also fill the y sides.
KERNEL_FUNCTION void fill_side_ghosts(const FillBoundaryGhosts *args, Workgroup group, Array data,
                                      GhostRule rule, int block) {
    int begin = rule.begin, end = rule.end;
    if (rule.tangent_stride != 1) {
        if (block > 0)
            begin = block * args->block_rows;
        if (block < args->last_block)
            end = min_int((block + 1) * args->block_rows, end);
    } else if ((rule.inward_stride > 0 && block > 0) ||
               (rule.inward_stride < 0 && block < args->last_block)) {
        end = begin;
    }
    for (int first = begin + group.invocation_index; first < end;
         first += LOADS_IN_FLIGHT * WORKGROUP_SIZE) {
        GhostValues values[LOADS_IN_FLIGHT];
        for (int k = 0; k < LOADS_IN_FLIGHT; k++)
            if (first + k * WORKGROUP_SIZE < end)
                values[k] = apply_rule(args, data, rule, first + k * WORKGROUP_SIZE);
        for (int k = 0; k < LOADS_IN_FLIGHT; k++)
            if (first + k * WORKGROUP_SIZE < end)
                store_ghosts(data, rule, first + k * WORKGROUP_SIZE, values[k]);
    }
}

// Constant indices, because a GPU would copy the whole array for a variable one.
KERNEL_FUNCTION GhostRule get_rule(const FillBoundaryGhosts *args, int channel, int order) {
    if (channel == 0)
        return args->rules[order];
    if (channel == 1)
        return args->rules[4 + order];
    return args->rules[8 + order];
}

KERNEL_FUNCTION void fill_opposite_sides(const FillBoundaryGhosts *args, Workgroup group,
                                         int first_rule) {
    const int block = group.index / args->channel_count,
              channel = group.index % args->channel_count;
    UNROLLED
    for (int k = 0; k < 2; k++) {
        const GhostRule rule = get_rule(args, channel, first_rule + k);
        if (args->has_pressure != 0 && channel == 2)
            fill_side_ghosts(args, group, args->pressure, rule, block);
        else
            fill_side_ghosts(args, group, args->data, rule, block);
    }
}

// One workgroup for each row block and channel, so that a thread mostly fills its own rows.
WORKGROUP_KERNEL fill_boundary_ghosts(const FillBoundaryGhosts *args, Workgroup group) {
    fill_opposite_sides(args, group, 0);
    storage_barrier();
    fill_opposite_sides(args, group, 2);
}
