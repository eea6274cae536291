// The bed slope behind a face of the edge, at any angle to the grid. It is a least-squares fit to
// the thalweg into which the face's cell drains or, where there is none nearby, along the normal.
#include <string.h>

#include "models/shallow/edge.h"

// In cells: how far the search moves sideways to find the thalweg, and then to follow it.
enum { MAX_INITIAL_SHIFT = 32, MAX_SHIFT = 3 };

// Positions are in cells from the face's cell, and elevations are relative to that cell's.
typedef struct Survey {
    const RnShallow *shallow;
    const void *bed;
    int i, j;
    const double *normal;
    double inward[2], sideways[2]; // steps of one cell
    int length;                    // in steps
} Survey;

typedef struct BedSample {
    bool is_valid;
    double elevation, centroid[2];
} BedSample;

float rn_load_bed(const RnShallow *shallow, const void *bed, int i, int j) {
    float elevation;
    memcpy(&elevation, (const char *)bed + rn_get_cell_index(shallow, i, j) * sizeof elevation,
           sizeof elevation);
    return elevation;
}

// Bilinear interpolation over the cells with data. On a plane it is exact at the centroid.
static BedSample sample_bed(const Survey *survey, double x, double y) {
    const double reference = rn_load_bed(survey->shallow, survey->bed, survey->i, survey->j);
    BedSample sum = {};
    double weight_sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        const int di = (int)floor(x) + corner % 2, dj = (int)floor(y) + corner / 2;
        const double weight = (1 - fabs(x - di)) * (1 - fabs(y - dj));
        if (weight == 0 || !rn_has_data(survey->shallow, survey->i + di, survey->j + dj))
            continue;
        weight_sum += weight;
        sum.elevation +=
            weight *
            (rn_load_bed(survey->shallow, survey->bed, survey->i + di, survey->j + dj) - reference);
        sum.centroid[0] += weight * di;
        sum.centroid[1] += weight * dj;
    }
    if (weight_sum < 0.5)
        return (BedSample){};
    return (BedSample){true,
                       sum.elevation / weight_sum,
                       {sum.centroid[0] / weight_sum, sum.centroid[1] / weight_sum}};
}

static BedSample sample_step(const Survey *survey, int distance, int shift) {
    return sample_bed(survey, distance * survey->inward[0] + shift * survey->sideways[0],
                      distance * survey->inward[1] + shift * survey->sideways[1]);
}

static bool is_lower(BedSample sample, BedSample other) {
    return sample.is_valid && (!other.is_valid || sample.elevation < other.elevation);
}

// Descends sideways to a minimum. Returns false if that is over `max_shift` steps away.
static bool descend_sideways(const Survey *survey, int distance, int max_shift, int *shift,
                             BedSample *sample) {
    const int direction = is_lower(sample_step(survey, distance, *shift - 1),
                                   sample_step(survey, distance, *shift + 1))
                              ? -1
                              : 1;
    for (int k = 0; k <= max_shift; k++, *shift += direction) {
        const BedSample next = sample_step(survey, distance, *shift + direction);
        if (!is_lower(next, *sample))
            return true;
        *sample = next;
    }
    return false;
}

// Regresses the elevation and the sideways position on the distance from the edge. Returns false if
// it loses the thalweg, or has too few samples.
static bool fit_profile(const Survey *survey, bool follows_thalweg, RnEdgeSlope *result) {
    const double *spacing = survey->shallow->grid.spacing, *normal = survey->normal;
    double sums[3] = {}, moments[3] = {};
    int count = 0;
    for (int shift = 0; count <= survey->length; count++) {
        BedSample sample = sample_step(survey, count, shift);
        if (follows_thalweg &&
            !descend_sideways(survey, count, count ? MAX_SHIFT : MAX_INITIAL_SHIFT, &shift,
                              &sample))
            sample.is_valid = false;
        if (!sample.is_valid)
            break;
        const double x = sample.centroid[0] * spacing[0], y = sample.centroid[1] * spacing[1];
        const double values[] = {-x * normal[0] - y * normal[1], sample.elevation,
                                 y * normal[0] - x * normal[1]};
        for (int k = 0; k < 3; k++) {
            sums[k] += values[k];
            moments[k] += values[0] * values[k];
        }
    }
    if (count < 2 || (follows_thalweg && 2 * count <= survey->length))
        return false;
    for (int k = 0; k < 3; k++)
        moments[k] -= sums[0] * sums[k] / count;
    if (!(moments[0] > 0))
        return false;
    const double tangent = moments[2] / moments[0], cosine = 1 / sqrt(1 + tangent * tangent);
    *result = (RnEdgeSlope){moments[1] / moments[0] * cosine, cosine};
    return true;
}

static void convert_to_step(const RnShallow *shallow, double x, double y, double step[2]) {
    const double di = x / shallow->grid.spacing[0], dj = y / shallow->grid.spacing[1],
                 length = sqrt(di * di + dj * dj);
    step[0] = di / length;
    step[1] = dj / length;
}

RnEdgeSlope rn_fit_edge_slope(const RnShallow *shallow, const void *bed, int i, int j,
                              const double normal[2]) {
    Survey survey = {shallow, bed, i, j, .normal = normal};
    convert_to_step(shallow, -normal[0], -normal[1], survey.inward);
    convert_to_step(shallow, -normal[1], normal[0], survey.sideways);
    survey.length = rn_get_outlet_fit_length(
        rn_get_axis_cell_count(shallow, fabs(survey.inward[1]) > fabs(survey.inward[0])));
    RnEdgeSlope result = {0, 1};
    if (!fit_profile(&survey, true, &result))
        fit_profile(&survey, false, &result);
    return result;
}
