// Two fluid nodes are connected if they share a cell. Runs are merged by union-find.
#include "models/flow/solids/regions.h"

#include <string.h>

#include "device/launch.h"

// Counts the runs, and stores those that fit in the capacity.
static void find_runs(const RnRaster *raster, RnRegions *regions) {
    const size_t width = (size_t)raster->node_counts[0];
    int count = 0;
    for (int j = 0; j < raster->node_counts[1]; j++) {
        const uint8_t *row = raster->is_solid + (size_t)j * width, *end = row + width;
        for (const uint8_t *from, *to = row; (from = memchr(to, 0, (size_t)(end - to))); count++) {
            to = memchr(from, 1, (size_t)(end - from));
            to = to ? to : end;
            if (count < regions->capacity)
                regions->runs[count] = (RnRun){(int)(from - row), (int)(to - row), count, 0};
        }
        if (regions->capacity)
            regions->row_starts[j + 1] = count;
    }
    regions->run_count = count;
}

static int find_root(RnRun *runs, int run) {
    while (runs[run].region != run)
        run = runs[run].region = runs[runs[run].region].region;
    return run;
}

static void merge_runs(RnRun *runs, int a, int b) {
    a = find_root(runs, a);
    b = find_root(runs, b);
    runs[rn_max_int(a, b)].region = rn_min_int(a, b);
}

static void merge_rows(const RnRaster *raster, RnRegions *regions, int row, int other) {
    RnRun *runs = regions->runs;
    const int *starts = regions->row_starts;
    for (int a = starts[row], b = starts[other]; a < starts[row + 1] && b < starts[other + 1];) {
        if (runs[a].from <= runs[b].to && runs[b].from <= runs[a].to)
            merge_runs(runs, a, b);
        if (runs[a].to < runs[b].to)
            a++;
        else
            b++;
    }
    for (int k = 0; k < 3 && (raster->periodic_axes & PERIODIC_X); k++) {
        const int left = rn_get_region(regions, 0, k == 1 ? other : row);
        const int right = rn_get_region(regions, raster->node_counts[0] - 1, k == 2 ? other : row);
        if (left >= 0 && right >= 0)
            merge_runs(runs, left, right);
    }
}

RnStatus rn_grow_regions(RnContext *context, const RnRaster *raster, RnRegions *regions) {
    const int rows = raster->node_counts[1], capacity = 2 * regions->run_count + 8 * rows;
    RnRun *runs =
        rn_allocate(context, (size_t)capacity * sizeof *runs + (size_t)(rows + 1) * sizeof(int));
    regions->run_count = regions->count = 0;
    if (!runs)
        return RN_NO_MEMORY;
    rn_release(context, regions->runs);
    *regions = (RnRegions){runs, (int *)(runs + capacity), .capacity = capacity};
    return RN_OK;
}

RnStatus rn_find_regions(RnContext *context, const RnRaster *raster, RnRegions *regions) {
    const int rows = raster->node_counts[1];
    for (find_runs(raster, regions); regions->run_count >= regions->capacity;
         find_runs(raster, regions))
        RN_TRY(rn_grow_regions(context, raster, regions));
    for (int j = 0; j < rows; j++)
        merge_rows(raster, regions, j,
                   j + 1 < rows                         ? j + 1
                   : raster->periodic_axes & PERIODIC_Y ? 0
                                                        : j);

    regions->count = 0;
    for (int run = 0; run < regions->run_count; run++)
        regions->count += (regions->runs[run].region = find_root(regions->runs, run)) == run;
    for (int side = 0; side < 4; side++) {
        Box3 line = rn_get_all_nodes(raster);
        line.first[side / 2] = side % 2 * (line.end[side / 2] - 1);
        line.end[side / 2] = line.first[side / 2] + 1;
        rn_flag_regions(regions, line, 1 << side);
    }
    return RN_OK;
}

void rn_destroy_regions(RnContext *context, RnRegions *regions) {
    rn_release(context, regions->runs);
    *regions = (RnRegions){0};
}

int rn_get_region(const RnRegions *regions, int i, int j) {
    int low = regions->row_starts[j], high = regions->row_starts[j + 1];
    while (low < high) {
        const int middle = (low + high) / 2;
        if (regions->runs[middle].to <= i)
            low = middle + 1;
        else if (regions->runs[middle].from > i)
            high = middle;
        else
            return regions->runs[middle].region;
    }
    return -1;
}

void rn_flag_regions(RnRegions *regions, Box3 nodes, int flag) {
    RnRun *runs = regions->runs;
    for (int k = regions->row_starts[nodes.first[1]]; k < regions->row_starts[nodes.end[1]]; k++)
        if (runs[k].from < nodes.end[0] && runs[k].to > nodes.first[0])
            runs[runs[k].region].flags |= flag;
}

void rn_label_row(const RnRaster *raster, const RnRegions *regions, int j, float *labels) {
    const int nx = raster->grid.nx;
    for (int i = 0; i < nx; i++)
        labels[i] = -1;
    for (int row_offset = 0; row_offset < 2; row_offset++) {
        const int row = (j + row_offset) % raster->node_counts[1];
        for (int k = regions->row_starts[row]; k < regions->row_starts[row + 1]; k++) {
            const RnRun run = regions->runs[k];
            for (int i = rn_max_int(run.from - 1, 0); i < rn_min_int(run.to, nx); i++)
                labels[i] = (float)run.region;
            if (run.from == 0 && (raster->periodic_axes & PERIODIC_X))
                labels[nx - 1] = (float)run.region;
        }
    }
}
