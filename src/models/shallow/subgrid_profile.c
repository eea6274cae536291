#include "models/shallow/subgrid_profile.h"

#include <math.h>
#include <string.h>

enum { BIN_COUNT = 64 };

// A face is on a crest if its sill is this many times `min_barrier` above both of its anchors.
static constexpr float CREST_BARRIERS = 4;

// Sorts strips into bins, which are narrowest at the bottom, and replaces each bin with its mean.
// The lowest elevation is kept exactly. Returns the new count.
static int bin_strips(RnStrip *strips, int count) {
    float low = INFINITY, high = -INFINITY;
    for (int k = 0; k < count; k++) {
        low = rn_min_float(low, strips[k].elevation);
        high = rn_max_float(high, strips[k].elevation);
    }
    const double scale = high > low ? (BIN_COUNT - 1) * (BIN_COUNT - 1) / ((double)high - low) : 0;
    double widths[BIN_COUNT], moments[BIN_COUNT];
    uint64_t used_bins = 0;
    for (int k = 0; k < count; k++) {
        const double height = (double)strips[k].elevation - low;
        const int bin = (int)sqrt(height * scale);
        if (!(used_bins >> bin & 1))
            widths[bin] = moments[bin] = 0;
        used_bins |= UINT64_C(1) << bin;
        widths[bin] += strips[k].width;
        moments[bin] += strips[k].width * height;
    }
    int bin_count = 0;
    for (; used_bins; used_bins &= used_bins - 1) {
        const int bin = __builtin_ctzll(used_bins);
        strips[bin_count++] =
            (RnStrip){bin ? (float)(low + moments[bin] / widths[bin]) : low, (float)widths[bin]};
    }
    return bin_count;
}

// Merges the two adjacent strips, above the lowest, that least change the relative volume.
static void merge_strips(RnStrip *strips, int count, double regularization) {
    int best = 1;
    double min_cost = INFINITY, width = strips[0].width, volume = regularization;
    for (int k = 1; k + 1 < count; k++) {
        const RnStrip low = strips[k], high = strips[k + 1];
        const double gap = (double)high.elevation - low.elevation;
        volume += width * ((double)low.elevation - strips[k - 1].elevation);
        width += low.width;
        const double cost = gap * low.width * high.width /
                            (((double)low.width + high.width) * (volume + 0.5 * gap * width));
        if (cost < min_cost) {
            min_cost = cost;
            best = k;
        }
    }
    RnStrip *merged = &strips[best];
    merged->width += merged[1].width;
    merged->elevation +=
        (merged[1].elevation - merged->elevation) * merged[1].width / merged->width;
    memmove(merged + 1, merged + 2, (size_t)(count - best - 2) * sizeof *merged);
}

// Reduces strips of positive width to at most `max_count`, and drops the highest ground beyond
// `max_width`.
static RnHypsometry reduce_strips(RnStrip *strips, int count, int max_count, float max_width) {
    count = bin_strips(strips, count);
    double volume = 0;
    float width = 0;
    for (int k = 0; k < count; k++) {
        volume += k ? width * ((double)strips[k].elevation - strips[k - 1].elevation) : 0;
        strips[k].width = rn_min_float(strips[k].width, max_width - width);
        width += strips[k].width;
        count = width < max_width ? count : k + 1;
    }
    for (; count > max_count; count--)
        merge_strips(strips, count, 0.02 * volume);
    RnHypsometry profile = {.count = count};
    memcpy(profile.strips, strips, (size_t)count * sizeof *strips);
    return profile;
}

RnHypsometry rn_make_cell_profile(const RnSubgridTile *tile, const int cell[2], RnStrip *scratch) {
    const int width = tile->sample_counts[0], height = tile->sample_counts[1];
    int count = 0;
    for (int part = 0; part < 9; part++) {
        const int left = (cell[0] + part % 3 - 1) * width,
                  bottom = (cell[1] + part / 3 - 1) * height;
        for (int row = bottom; row < bottom + height; row++) {
            for (int column = left; column < left + width; column++) {
                const int sample = row * tile->strides[1] + column;
                const bool is_moved =
                    tile->other_ranks[sample] < tile->own_ranks[sample] - tile->min_barrier;
                if (part == 4 ? is_moved : !is_moved || tile->other_cells[sample] != part)
                    continue;
                scratch[count] = (RnStrip){tile->elevations[sample],
                                           tile->weights[0][column] * tile->weights[1][row]};
                count += !isinf(scratch[count].elevation) && !tile->is_extended[sample] &&
                         scratch[count].width > 0;
            }
        }
    }
    return reduce_strips(scratch, count, RN_MAX_PROFILE_STRIPS, INFINITY);
}

// The samples of one face, on its line of faces.
typedef struct FaceSamples {
    const RnSubgridTile *tile;
    int axis, line, first, count;
} FaceSamples;

static FaceSamples get_face_samples(const RnSubgridTile *tile, const int cell[2], int axis) {
    const int count = tile->sample_counts[1 - axis];
    return (FaceSamples){tile, axis, cell[axis], cell[1 - axis] * count, count};
}

// The level from which a sample joins the cells of the face `offset` faces after its own.
static float get_access(FaceSamples face, int sample, int offset) {
    const float level = rn_get_face_access(face.tile, face.axis, face.line, sample)[1 + offset];
    return isinf(level) ? INFINITY : level;
}

static float get_elevation(FaceSamples face, int sample, int is_high_side) {
    const RnSubgridTile *tile = face.tile;
    return tile->elevations[(face.line * tile->sample_counts[face.axis] - 1 + is_high_side) *
                                tile->strides[face.axis] +
                            sample * tile->strides[1 - face.axis]];
}

static int find_sill_sample(FaceSamples face) {
    int lowest = face.first;
    for (int sample = face.first + 1; sample < face.first + face.count; sample++)
        lowest = get_access(face, sample, 0) < get_access(face, lowest, 0) ? sample : lowest;
    return lowest;
}

static float measure_notch_depth(FaceSamples face, int sill_sample) {
    const float sill = get_access(face, sill_sample, 0);
    float banks[] = {sill, sill};
    for (int distance = 1; distance <= face.count; distance++)
        for (int side = 0; side < 2; side++)
            banks[side] = rn_max_float(
                banks[side], get_access(face, sill_sample + (2 * side - 1) * distance, 0));
    return isinf(sill) ? 0 : rn_min_float(rn_min_float(banks[0], banks[1]) - sill, 1e6f);
}

// Where a bank crosses the face at an angle, it runs through the middle of a pair of pixels, and
// the higher of the two would narrow the channel. Returns the level of the open half of the pair.
// Along a wall that is parallel to the face, that is the pair's own level.
static float find_half_level(FaceSamples face, int sample) {
    const float level = get_access(face, sample, 0);
    const int side = get_elevation(face, sample, 1) < get_elevation(face, sample, 0);
    const float low = get_elevation(face, sample, side),
                rise = rn_max_float(get_elevation(face, sample - 1, side),
                                    get_elevation(face, sample + 1, side)) -
                       low;
    if (level != get_elevation(face, sample, 1 - side) || !(rise > 0) || isinf(level + rise))
        return level;
    const float adjacent =
        rn_min_float(get_access(face, sample - 1, 0), get_access(face, sample + 1, 0));
    return rn_min_float(level, rn_max_float(rn_max_float(low, level - rise), adjacent));
}

// The height of a face's sill over the higher of its anchors, if that makes it a crest; else 0.
static float measure_crest(const RnSubgridTile *tile, const int cell[2], int axis, float *sill) {
    const FaceSamples face = get_face_samples(tile, cell, axis);
    const int low_cell[] = {cell[0] - !axis, cell[1] - axis};
    *sill = get_access(face, find_sill_sample(face), 0);
    const float height = *sill - rn_max_float(rn_get_anchor(tile, cell)->elevation,
                                              rn_get_anchor(tile, low_cell)->elevation);
    return height > CREST_BARRIERS * tile->min_barrier && !isinf(height) ? height : 0;
}

// An oblique crest becomes a staircase of faces, which is longer than the crest. Returns the length
// of crest for each unit of the face's length: less than 1 if the crest turns at one of its ends.
static float compute_crest_length(const RnSubgridTile *tile, const int cell[2], int axis) {
    float sill, other_sill;
    const float height = measure_crest(tile, cell, axis, &sill);
    for (int k = 0; k < 4 && height > 0; k++) {
        int other[] = {cell[0], cell[1]};
        other[axis] -= k % 2;
        other[1 - axis] += k / 2;
        if (measure_crest(tile, other, 1 - axis, &other_sill) > 0 &&
            fabsf(other_sill - sill) < 0.25f * height) {
            const double *spacing = tile->shallow->grid.spacing;
            return (float)(spacing[1 - axis] /
                           sqrt(spacing[0] * spacing[0] + spacing[1] * spacing[1]));
        }
    }
    return 1;
}

RnHypsometry rn_make_face_profile(const RnSubgridTile *tile, const int cell[2], int axis,
                                  RnStrip *scratch, float *notch_depth) {
    const FaceSamples face = get_face_samples(tile, cell, axis);
    const int sill_sample = find_sill_sample(face);
    const float sill = get_access(face, sill_sample, 0),
                crest_length = compute_crest_length(tile, cell, axis);
    *notch_depth = measure_notch_depth(face, sill_sample);
    int count = 0;
    for (int k = 0; k < 3 * face.count; k++) {
        const int sample = face.first - face.count + k, offset = 1 - k / face.count;
        const float level = get_access(face, sample, offset),
                    width = tile->weights[1 - axis][sample];
        if (isinf(level) || width == 0)
            continue;
        if (offset == 0) {
            const float half_width = 0.5f * crest_length * width;
            scratch[count++] = (RnStrip){level, half_width};
            scratch[count++] =
                (RnStrip){rn_max_float(find_half_level(face, sample), sill), half_width};
        } else if (level < rn_min_float(sill, get_access(face, sample, 0)) - tile->min_barrier) {
            // A channel that a crest cuts off from the cells of its own face takes this one.
            scratch[count++] = (RnStrip){level, width};
            *notch_depth = rn_max_float(*notch_depth, rn_min_float(sill - level, 1e6f));
        }
    }
    return reduce_strips(scratch, count, tile->shallow->subgrid.view.strip_count, 1);
}
