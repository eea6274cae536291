#include "models/shallow/subgrid_tile.h"

#include <math.h>
#include <string.h>

enum { MAX_WINDOW_ROWS = 3 * (RN_MAX_SUBGRID_RATIO + 2) };
enum { DESCENT_LENGTH = 4 }; // pixels

static void fill_floats(float *values, int count, float value) {
    for (int k = 0; k < count; k++)
        values[k] = value;
}

static int count_face_levels(const RnSubgridTile *tile, int axis) {
    return 3 * tile->cell_counts[0] * tile->cell_counts[1] * tile->sample_counts[1 - axis];
}

size_t rn_lay_out_tile(RnSubgridTile *tile, const int cell_counts[2]) {
    int lengths[2];
    for (int axis = 0; axis < 2; axis++) {
        tile->cell_counts[axis] = cell_counts[axis] + 2 * RN_TILE_HALO;
        tile->sample_counts[axis] = tile->shallow->subgrid.axes[axis].count;
        lengths[axis] = tile->cell_counts[axis] * tile->sample_counts[axis];
    }
    tile->strides[0] = 1;
    tile->strides[1] = lengths[0];
    const int count = lengths[0] * lengths[1],
              window_count = 9 * tile->sample_counts[0] * tile->sample_counts[1];
    const struct {
        float **array;
        int count;
    } arrays[] = {{&tile->weights[0], lengths[0]},
                  {&tile->weights[1], lengths[1]},
                  {&tile->elevations, count},
                  {&tile->own_ranks, count},
                  {&tile->other_ranks, count},
                  {&tile->face_access[0], count_face_levels(tile, 0)},
                  {&tile->face_access[1], count_face_levels(tile, 1)},
                  {&tile->window_elevations, window_count},
                  {&tile->window_access, window_count}};
    tile->anchors = tile->memory;
    size_t word_count =
        (size_t)(tile->cell_counts[0] * tile->cell_counts[1]) * sizeof(RnAnchor) / sizeof(float);
    for (int k = 0; k < RN_COUNT(arrays); k++) {
        *arrays[k].array = tile->memory ? (float *)tile->memory + word_count : nullptr;
        word_count += (size_t)arrays[k].count;
    }
    tile->other_cells = tile->memory ? (uint8_t *)((float *)tile->memory + word_count) : nullptr;
    tile->is_extended = tile->memory ? tile->other_cells + count : nullptr;
    return (word_count + 2 * (size_t)count / sizeof(float) + 1) * sizeof(float);
}

// The index in the grid of a tile's cell along an axis, or -1 outside the grid.
static int locate_cell(const RnSubgridTile *tile, int axis, int cell) {
    const int index = rn_wrap_index(tile->shallow, axis, tile->first_cell[axis] + cell);
    return index >= 0 && index < rn_get_axis_cell_count(tile->shallow, axis) ? index : -1;
}

static void load_weights(RnSubgridTile *tile, int axis) {
    const RnSampleAxis *samples = &tile->shallow->subgrid.axes[axis];
    for (int cell = 0; cell < tile->cell_counts[axis]; cell++) {
        const int index = locate_cell(tile, axis, cell);
        for (int k = 0; k < samples->count; k++)
            tile->weights[axis][cell * samples->count + k] =
                index < 0 ? 0 : samples->weights[index * samples->count + k];
    }
}

// Sets the cell's anchor elevation to 0 if it has data, and otherwise to infinity.
static void load_cell_samples(RnSubgridTile *tile, const int cell[2]) {
    const RnShallow *shallow = tile->shallow;
    const RnSampleAxis *x = &shallow->subgrid.axes[0], *y = x + 1;
    const int i = locate_cell(tile, 0, cell[0]), j = locate_cell(tile, 1, cell[1]);
    const bool has_data =
        i >= 0 && j >= 0 && !rn_is_nodata(shallow, rn_get_cell_index(shallow, i, j));
    *rn_get_anchor(tile, cell) = (RnAnchor){.elevation = has_data ? 0 : INFINITY};
    for (int row = 0; row < y->count; row++) {
        const int first = (cell[1] * y->count + row) * tile->strides[1] + cell[0] * x->count;
        float *elevations = &tile->elevations[first];
        fill_floats(elevations, x->count, INFINITY);
        const int pixel_row = has_data ? y->pixels[j * y->count + row] : -1;
        if (pixel_row < 0)
            continue;
        const float *pixels =
            tile->pixels + (size_t)pixel_row * (size_t)shallow->def.fine_bed.pixels[0];
        for (int column = 0; column < x->count; column++) {
            const int pixel = x->pixels[i * x->count + column];
            float value = pixel >= 0 ? pixels[pixel] : NAN;
            tile->is_extended[first + column] = isnan(value);
            if (isnan(value) && pixel >= 0 && tile->boundary_normals)
                value =
                    rn_extend_pixel(tile, tile->boundary_normals[rn_get_cell_index(shallow, i, j)],
                                    pixel, pixel_row);
            if (!isnan(value))
                elevations[column] = (float)(value + tile->pixel_offset);
        }
    }
}

// A rectangle of the window's arrays.
typedef struct Region {
    const float *elevations;
    float *access;
    int width, height, pitch;
} Region;

// Lowers a row's access levels from those of an adjacent row, and then along it in both directions.
static bool relax_row(Region region, int row, int adjacent_row) {
    const float *elevations = &region.elevations[(ptrdiff_t)row * region.pitch],
                *adjacent = &region.access[(ptrdiff_t)adjacent_row * region.pitch];
    float *access = &region.access[(ptrdiff_t)row * region.pitch], level = INFINITY;
    bool has_changed = false;
    for (int k = 0; k < region.width; k++) {
        level =
            rn_max_float(elevations[k], rn_min_float(level, rn_min_float(access[k], adjacent[k])));
        has_changed |= level < access[k];
        access[k] = level;
    }
    for (int k = region.width - 1; k >= 0 && has_changed; k--)
        access[k] = level = rn_max_float(elevations[k], rn_min_float(level, access[k]));
    return has_changed;
}

// Finds the access levels from a sample of the region, by sweeps up and down until none changes.
// The levels must start at or above their final values.
static void flood_region(Region region, int start) {
    const int start_row = start / region.pitch;
    region.access[start] = region.elevations[start];
    for (int k = start - 1; k >= start_row * region.pitch; k--)
        region.access[k] = rn_max_float(region.elevations[k],
                                        rn_min_float(region.access[k], region.access[k + 1]));
    relax_row(region, start_row, start_row);

    // For each direction, the rows that have changed since they last lowered the next one.
    bool is_pending[2][MAX_WINDOW_ROWS];
    for (int row = 0; row < region.height; row++)
        is_pending[0][row] = is_pending[1][row] = row == start_row;
    for (int sweep = 0, changed_count = 1; sweep < 2 || changed_count > 0; sweep++) {
        const int is_down = sweep % 2, direction = is_down ? -1 : 1;
        changed_count = 0;
        for (int k = 1; k < region.height; k++) {
            const int row = is_down ? region.height - 1 - k : k;
            if (is_pending[is_down][row - direction] && relax_row(region, row, row - direction)) {
                is_pending[0][row] = is_pending[1][row] = true;
                changed_count++;
            }
            is_pending[is_down][row - direction] = false;
        }
    }
}

// The level at which a sample of the central cell opens to the outside; infinity in the interior.
static float find_opening_level(Region centre, int column, int row) {
    const float *elevation = &centre.elevations[row * centre.pitch + column];
    const bool is_edge[] = {column == 0, column == centre.width - 1, row == 0,
                            row == centre.height - 1};
    const int offsets[] = {-1, 1, -centre.pitch, centre.pitch};
    float level = INFINITY;
    for (int side = 0; side < 4; side++)
        if (is_edge[side])
            level = rn_min_float(level, isinf(elevation[offsets[side]])
                                            ? *elevation
                                            : rn_max_float(*elevation, elevation[offsets[side]]));
    return level;
}

// Returns the index in the window of the central cell's lowest opening. A tie goes to the side of a
// crest that holds the cell's centre. A cell with no data on its perimeter takes its lowest sample.
static int find_anchor(Region window) {
    const int width = window.width / 3, height = window.height / 3,
              first = height * window.pitch + width;
    const Region centre = {window.elevations + first, window.access + first, width, height,
                           window.pitch};
    fill_floats(window.access, window.pitch * window.height, INFINITY);
    flood_region(centre, (height - 1) / 2 * window.pitch + (width - 1) / 2);
    int anchor = 0;
    float best[2] = {INFINITY, INFINITY};
    for (int row = 0; row < height; row++) {
        for (int column = 0; column < width; column++) {
            const int sample = row * window.pitch + column;
            const float opening = find_opening_level(centre, column, row),
                        rank = isinf(opening) ? centre.elevations[sample] : centre.access[sample];
            if (opening < best[0] || (opening == best[0] && rank < best[1])) {
                anchor = sample;
                best[0] = opening;
                best[1] = rank;
            }
        }
    }
    return first + anchor;
}

// Moves the anchor downhill to the lowest sample that it reaches, which may be in another cell. A
// cell on a slope can then carry a channel that a neighbour's own anchor does not reach.
static void lower_anchor(Region window, float anchor_level) {
    const int count = window.pitch * window.height;
    int lowest = -1;
    float lowest_level = anchor_level;
    for (int k = 0; k < count; k++) {
        if (window.access[k] == anchor_level && window.elevations[k] < lowest_level) {
            lowest = k;
            lowest_level = window.elevations[k];
        }
    }
    if (lowest >= 0)
        flood_region(window, lowest);
}

// A sample's rank is its access level. Below the anchor it is halfway down to the ground, so that a
// pit goes to a cell that drains into it, whose water then fills it. A tie goes to a neighbour that
// shares a face, whose index is odd.
static void record_storage_ranks(RnSubgridTile *tile, Region window, int first_sample,
                                 float anchor_level) {
    const int width = tile->sample_counts[0], height = tile->sample_counts[1];
    for (int row = 0; row < window.height; row++) {
        for (int part = 0; part < 3; part++) {
            const int other_cell = row / height * 3 + part;
            for (int column = part * width; column < (part + 1) * width; column++) {
                const int sample = first_sample + row * tile->strides[1] + column;
                float rank = window.access[row * window.pitch + column];
                rank = rank == anchor_level ? 0.5f * (rank + tile->elevations[sample]) : rank;
                if (other_cell == 4) {
                    tile->own_ranks[sample] = rank;
                } else if (rank < tile->other_ranks[sample] ||
                           (rank == tile->other_ranks[sample] && other_cell % 2)) {
                    tile->other_ranks[sample] = rank;
                    tile->other_cells[sample] = (uint8_t)other_cell;
                }
            }
        }
    }
}

// Towards a cell without data, a face's section is the cell's outermost samples that have data.
static void record_face_access(RnSubgridTile *tile, Region window, const int cell[2], int side) {
    const int axis = side / 2, is_high = side % 2, depth = tile->sample_counts[axis],
              length = tile->sample_counts[1 - axis];
    const int strides[] = {1, window.pitch}, inward = is_high ? -strides[axis] : strides[axis];
    int neighbour[] = {cell[0], cell[1]};
    neighbour[axis] += 2 * is_high - 1;
    const bool is_edge = isinf(rn_get_anchor(tile, neighbour)->elevation);
    for (int k = 0; k < 3 * length; k++) {
        const int part = k / length;
        int sample = (is_high ? 2 * depth - 1 : depth) * strides[axis] + k * strides[1 - axis];
        for (int step = 1; is_edge && step < depth && isinf(window.elevations[sample]); step++)
            sample += inward;
        float *level = rn_get_face_access(tile, axis, cell[axis] + is_high,
                                          (cell[1 - axis] - 1) * length + k) +
                       (2 - part);
        *level = rn_max_float(*level, window.access[sample]);
    }
}

// The steepest downward slope from a pixel of the raster to one of its eight neighbours, to which
// `pixel` then moves; 0 if there is none, and -1 on the raster's edge or on NODATA.
static double descend_pixel(const RnSubgridTile *tile, int pixel[2]) {
    const RnElevationGrid *bed = &tile->shallow->def.fine_bed;
    const int start[] = {pixel[0], pixel[1]};
    const float *own = &tile->pixels[(size_t)start[1] * (size_t)bed->pixels[0] + (size_t)start[0]];
    double max_slope = 0;
    for (int k = 0; k < 9; k++) {
        const int offset[] = {k % 3 - 1, k / 3 - 1}, x = start[0] + offset[0],
                  y = start[1] + offset[1];
        if (x < 0 || y < 0 || x >= bed->pixels[0] || y >= bed->pixels[1] || isnan(*own))
            return -1;
        const double drop = *own - own[(ptrdiff_t)offset[1] * bed->pixels[0] + offset[0]];
        if (!(drop > 0))
            continue;
        const double dx = offset[0] * bed->size[0] / bed->pixels[0],
                     dy = offset[1] * bed->size[1] / bed->pixels[1],
                     slope = drop / sqrt(dx * dx + dy * dy);
        if (slope > max_slope) {
            max_slope = slope;
            pixel[0] = x;
            pixel[1] = y;
        }
    }
    return max_slope;
}

// Compares the slopes along the path of steepest descent from a sample, until it leaves the raster.
// Returns 0 if they differ by under a third, and 1 if by over two thirds, or on a flat or in a pit.
static float measure_unevenness(const RnSubgridTile *tile, const int cell[2], const int sample[2]) {
    int pixel[2];
    for (int axis = 0; axis < 2; axis++) {
        const RnSampleAxis *samples = &tile->shallow->subgrid.axes[axis];
        pixel[axis] =
            samples->pixels[locate_cell(tile, axis, cell[axis]) * samples->count + sample[axis]];
    }
    double min_slope = INFINITY, max_slope = 0;
    for (int step = 0; step < DESCENT_LENGTH; step++) {
        const double slope = descend_pixel(tile, pixel);
        if (slope < 0)
            break;
        if (slope == 0)
            return 1;
        min_slope = fmin(min_slope, slope);
        max_slope = fmax(max_slope, slope);
    }
    return max_slope > 0 ? (float)fmin(fmax(2 - 3 * min_slope / max_slope, 0), 1) : 0;
}

// `index` is the anchor's in the window, which holds the access levels from the cell's centre.
static RnAnchor describe_anchor(const RnSubgridTile *tile, Region window, const int cell[2],
                                int index) {
    RnAnchor anchor = {.elevation = window.elevations[index],
                       .centre_access = window.access[index]};
    const int sample[] = {index % window.pitch - tile->sample_counts[0],
                          index / window.pitch - tile->sample_counts[1]};
    anchor.unevenness = measure_unevenness(tile, cell, sample);
    for (int axis = 0; axis < 2; axis++) {
        const int count = tile->sample_counts[axis], last = sample[axis];
        for (int k = 0; k <= last; k++)
            anchor.position[axis] +=
                (k < last ? 1 : 0.5f) * tile->weights[axis][cell[axis] * count + k];
    }
    return anchor;
}

static void analyze_cell(RnSubgridTile *tile, const int cell[2]) {
    const int width = 3 * tile->sample_counts[0], height = 3 * tile->sample_counts[1],
              first_sample = (cell[1] - 1) * tile->sample_counts[1] * tile->strides[1] +
                             (cell[0] - 1) * tile->sample_counts[0];
    for (int row = 0; row < height; row++)
        memcpy(&tile->window_elevations[(ptrdiff_t)row * width],
               &tile->elevations[first_sample + row * tile->strides[1]],
               (size_t)width * sizeof(float));
    const Region window = {tile->window_elevations, tile->window_access, width, height, width};
    const int anchor = find_anchor(window);
    *rn_get_anchor(tile, cell) = describe_anchor(tile, window, cell, anchor);
    fill_floats(window.access, width * height, INFINITY);
    flood_region(window, anchor);
    record_storage_ranks(tile, window, first_sample, window.elevations[anchor]);
    lower_anchor(window, window.elevations[anchor]);
    for (int side = 0; side < 4; side++)
        record_face_access(tile, window, cell, side);
}

void rn_analyze_tile(RnSubgridTile *tile, int i, int j) {
    const int *counts = tile->cell_counts;
    tile->first_cell[0] = i - RN_TILE_HALO;
    tile->first_cell[1] = j - RN_TILE_HALO;
    const int sample_count = tile->strides[1] * counts[1] * tile->sample_counts[1];
    fill_floats(tile->own_ranks, sample_count, INFINITY);
    fill_floats(tile->other_ranks, sample_count, INFINITY);
    for (int axis = 0; axis < 2; axis++)
        fill_floats(tile->face_access[axis], count_face_levels(tile, axis), -INFINITY);
    load_weights(tile, 0);
    load_weights(tile, 1);
    int cell[2];
    for (cell[1] = 0; cell[1] < counts[1]; cell[1]++)
        for (cell[0] = 0; cell[0] < counts[0]; cell[0]++)
            load_cell_samples(tile, cell);
    for (cell[1] = 1; cell[1] < counts[1] - 1; cell[1]++)
        for (cell[0] = 1; cell[0] < counts[0] - 1; cell[0]++)
            if (!isinf(rn_get_anchor(tile, cell)->elevation))
                analyze_cell(tile, cell);
}
