#include "device/webgpu/variant.h"

#include <stdio.h>
#include <string.h>

// Embedded from the .wgsl files in this directory.
extern const char rn_workgroup_memory_wgsl[], rn_spilled_memory_wgsl[];

static constexpr int WARP_SIZE = 32;
// Indices. A smaller launch needs an invocation for each to occupy a GPU.
static constexpr int MIN_LARGE_LAUNCH = 1 << 19;

void rn_choose_variant(RnWorkgroupLimits limits, const RnKernel *kernel, RnExtent extent,
                       const void *arguments, RnVariant *variant) {
    variant->kernel = kernel;
    variant->workgroup_size =
        kernel->uses_workgroups
            ? rn_max_int(1, rn_min_int(extent.workgroup_size, limits.workgroup_size))
            : RN_LANE_WORKGROUP_SIZE;
    variant->shared_words = rn_max_int(2, extent.shared_words);
    variant->is_spilled = rn_needs_spill(limits, extent);
    for (int k = 0; k < kernel->spec_constant_count; k++)
        variant->spec_constants[k] = ((const int *)arguments)[kernel->spec_constant_words[k]];
}

bool rn_is_same_variant(const RnVariant *a, const RnVariant *b) {
    return a->kernel == b->kernel && a->workgroup_size == b->workgroup_size &&
           a->shared_words == b->shared_words &&
           memcmp(a->spec_constants, b->spec_constants,
                  (size_t)a->kernel->spec_constant_count * sizeof *a->spec_constants) == 0;
}

char *rn_generate_wgsl(RnContext *context, const RnVariant *variant) {
    const char *memory_wgsl =
        variant->is_spilled ? rn_spilled_memory_wgsl : rn_workgroup_memory_wgsl;
    const RnKernel *kernel = variant->kernel;
    const size_t size =
        (size_t)32 * (4 + RN_MAX_SPEC_CONSTANTS) + strlen(memory_wgsl) + strlen(kernel->wgsl);
    char *source = rn_allocate(context, size);
    if (!source)
        return nullptr;
    size_t used = (size_t)snprintf(
        source, size, "const WORKGROUP_SIZE: i32 = %d;\nconst SHARED_WORDS: i32 = %d;\n%s",
        variant->workgroup_size, variant->shared_words, memory_wgsl);
    for (int k = 0; k < kernel->spec_constant_count; k++)
        used += (size_t)snprintf(source + used, size - used, "const SPEC_%d = %d;\n", k,
                                 variant->spec_constants[k]);
    snprintf(source + used, size - used, "%s", kernel->wgsl);
    return source;
}

// The launch indices that one workgroup covers.
typedef struct Tile {
    int width, height, rows_per_invocation;
} Tile;

// A row of a tile fills a warp if the launch is wide enough, and the tile is wider only if the
// launch has too few rows to fill it.
static Tile choose_tile(const RnKernel *kernel, RnExtent extent) {
    if (kernel->uses_workgroups)
        return (Tile){1, 1, 1};
    const bool is_large = (int64_t)extent.x * extent.y >= MIN_LARGE_LAUNCH &&
                          extent.y >= 2 * kernel->rows_per_invocation;
    const int row_count = is_large ? kernel->rows_per_invocation : 1;
    Tile tile = {1, RN_LANE_WORKGROUP_SIZE * row_count, row_count};
    while (tile.height > row_count && tile.width < extent.x &&
           (tile.width < WARP_SIZE || tile.height >= 2 * extent.y))
        tile = (Tile){2 * tile.width, tile.height / 2, row_count};
    return tile;
}

static RnWorkgroupCount count_workgroups(const RnKernel *kernel, RnExtent extent, Tile tile) {
    return (RnWorkgroupCount){
        (uint32_t)rn_ceil_div(extent.x, tile.width),
        kernel->uses_workgroups ? 1 : (uint32_t)rn_ceil_div(extent.y, tile.height)};
}

static int count_dispatches_along(uint32_t workgroup_count) {
    return rn_max_int(1, rn_ceil_div((int)workgroup_count, RN_MAX_WORKGROUPS));
}

int rn_count_dispatches(const RnKernel *kernel, RnExtent extent) {
    const RnWorkgroupCount total = count_workgroups(kernel, extent, choose_tile(kernel, extent));
    return count_dispatches_along(total.x) * count_dispatches_along(total.y);
}

RnWorkgroupCount rn_fill_uniforms(const RnKernel *kernel, RnExtent extent, int dispatch_index,
                                  const void *arguments, bool *is_reversed, unsigned char *block) {
    *is_reversed ^= !kernel->uses_workgroups && dispatch_index == 0;
    const Tile tile = choose_tile(kernel, extent);
    const RnWorkgroupCount total = count_workgroups(kernel, extent, tile);
    const int column_count = count_dispatches_along(total.x);
    const int skipped_x = dispatch_index % column_count * RN_MAX_WORKGROUPS;
    const int skipped_y = dispatch_index / column_count * RN_MAX_WORKGROUPS;
    const RnDispatchUniforms uniforms = {
        .first_x = skipped_x * tile.width,
        .first_y = (*is_reversed ? (int)total.y - 1 - skipped_y : skipped_y) * tile.height,
        .end_x = extent.x,
        .end_y = extent.y,
        .width_shift = __builtin_ctz((unsigned)tile.width),
        .tile_step = *is_reversed ? -tile.height : tile.height,
        .rows_per_invocation = tile.rows_per_invocation};
    memcpy(block, arguments, (size_t)kernel->argument_bytes);
    memcpy(block + rn_count_uniform_bytes(kernel) - sizeof uniforms, &uniforms, sizeof uniforms);
    return (RnWorkgroupCount){(uint32_t)rn_min_int((int)total.x - skipped_x, RN_MAX_WORKGROUPS),
                              (uint32_t)rn_min_int((int)total.y - skipped_y, RN_MAX_WORKGROUPS)};
}
