#include "solvers/multigrid/level_blocks.h"

// Bit n of the result is set if bit 2 n or 2 n + 1 is.
static uint32_t merge_bit_pairs(uint32_t bits) {
    uint32_t merged = 0;
    for (; bits; bits &= bits - 1)
        merged |= 1U << __builtin_ctz(bits) / 2;
    return merged;
}

static void require_parents(const RnMultigrid *multigrid, int level) {
    const RnBlockTable *fine = multigrid->coarse[level - 1].blocks,
                       *coarse = multigrid->coarse[level].blocks;
    const LevelShape *shape = &multigrid->shapes[level - 1];
    rn_fill_mask(&coarse->shape, coarse->required_mask, level == multigrid->first_small_level);
    for (int k = 0; k < fine->shape.counts[1]; k++) {
        for (int j = 0; j < fine->shape.counts[0]; j++) {
            const uint32_t bits = fine->required_mask[j + k * fine->shape.counts[0]];
            coarse->required_mask[(j >> shape->y.shift) +
                                  (k >> shape->z.shift) * coarse->shape.counts[0]] |=
                shape->x.shift ? merge_bit_pairs(bits) : bits;
        }
    }
}

RnStatus rn_initialize_level_blocks(RnMultigrid *multigrid, RnArena **arena) {
    RnStorage *storage = multigrid->coarse[1].blocks->storage;
    for (int level = 2; level <= multigrid->first_small_level; level++) {
        const LevelShape *shape = &multigrid->shapes[level];
        RnBlockTable *blocks = multigrid->coarse[level].blocks =
            rn_arena_allocate(storage->device->context, arena, sizeof *blocks);
        if (!blocks)
            return RN_NO_MEMORY;
        RN_TRY(rn_initialize_block_table(
            blocks, storage, arena,
            (Grid3){.cells = {shape->x.cells, shape->y.cells, shape->z.cells},
                    .tile_shift = COARSE_TILE_SHIFT}));
        require_parents(multigrid, level);
        rn_store_required_blocks(blocks);
    }
    return RN_OK;
}

void rn_reset_level_fields(const RnMultigrid *multigrid) {
    for (int level = 2; level <= multigrid->first_small_level; level++)
        rn_reset_sparse_fields(multigrid->coarse[level].blocks);
}

RnStatus rn_prepare_level_blocks(const RnMultigrid *multigrid) {
    for (int level = 2; level <= multigrid->first_small_level; level++) {
        require_parents(multigrid, level);
        RN_TRY(rn_prepare_block_update(multigrid->coarse[level].blocks));
    }
    return RN_OK;
}

void rn_update_level_blocks(const RnMultigrid *multigrid) {
    for (int level = 2; level <= multigrid->first_small_level; level++)
        rn_apply_block_update(multigrid->coarse[level].blocks, false);
}
