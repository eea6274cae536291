// Widens the thin parts of a solid that is given as sampled signed distances.
//
// A slab as thick as a cell's extent along its normal contains a gap-free layer of grid corners.
// Where the solid near a sample's closest surface point is nowhere half that deep, it is dilated by
// the difference.
#include <math.h>
#include <string.h>

#include "geometry/forms.h"

static const double MIN_HALF_THICKNESS = 0.55; // of a cell's extent along the normal
static const double SEARCH_RADIUS = 1.5;       // cells
static const double MAX_DISTANCE = 5;          // cells; the grid stores none so large

typedef struct SampleGrid {
    int counts[3];
    ptrdiff_t strides[3];
    double spacing[3]; // m
} SampleGrid;

static void filter_minimum(const SampleGrid *grid, int axis, int radius, const float *in,
                           float *out) {
    const ptrdiff_t stride = grid->strides[axis], block = stride * grid->counts[axis],
                    total = grid->strides[2] * grid->counts[2];
    memcpy(out, in, (size_t)total * sizeof *out);
    for (ptrdiff_t first = 0; first < total; first += block) {
        for (ptrdiff_t offset = stride; offset <= radius * stride; offset += stride) {
            for (ptrdiff_t k = first; k < first + block - offset; k++)
                out[k] = in[k + offset] < out[k] ? in[k + offset] : out[k];
            for (ptrdiff_t k = first + offset; k < first + block; k++)
                out[k] = in[k - offset] < out[k] ? in[k - offset] : out[k];
        }
    }
}

// Uses the one-sided difference towards the surface, because the central difference vanishes on a
// ridge and on a wall's mid-surface. A rotating solid needs the thickness of its worst orientation.
static double compute_widening(const SampleGrid *grid, const float *distances, const float *minima,
                               ptrdiff_t sample, const double cell[3], bool is_aligned) {
    const double distance = distances[sample];
    double gradient[3], extent = 0;
    int index[3];
    for (int axis = 0; axis < 3; axis++) {
        const ptrdiff_t stride = grid->strides[axis];
        index[axis] = (int)(sample / stride % grid->counts[axis]);
        const double behind = index[axis] > 0 ? distance - distances[sample - stride] : 0,
                     ahead = index[axis] < grid->counts[axis] - 1
                                 ? distances[sample + stride] - distance
                                 : 0;
        gradient[axis] =
            (copysign(1, distance) * (behind + ahead) > 0 ? behind : ahead) / grid->spacing[axis];
        extent += fmax(fabs(behind), fabs(ahead)) / grid->spacing[axis] * cell[axis];
    }
    const double slope = fmax(rn_get_length(gradient), 1);
    ptrdiff_t closest = 0;
    for (int axis = 0; axis < 3; axis++)
        closest +=
            grid->strides[axis] *
            (int)fmin(
                fmax(index[axis] - distance * gradient[axis] / (slope * grid->spacing[axis]) + 0.5,
                     0),
                grid->counts[axis] - 1);
    extent = fmin(is_aligned ? extent
                             : extent * rn_get_length(cell) / fmin(cell[0], fmin(cell[1], cell[2])),
                  rn_get_length(cell));
    return fmax(MIN_HALF_THICKNESS * extent - fmax(-minima[closest], 0), 0);
}

RnStatus rn_widen_thin_walls(RnContext *context, const RnForm *form, bool may_rotate,
                             const double spacing[3], float *widened) {
    // Along a profile's radius, a cell's extent is up to its horizontal diagonal.
    const double profile_cell[3] = {rn_get_length((double[3]){spacing[0], 0, spacing[2]}),
                                    spacing[1], 1e-9 * spacing[2]};
    const double *cell = form->type == RN_FORM_REVOLUTION ? profile_cell : spacing;
    const float *distances = form->distances.values;
    const size_t count = form->distances.count;
    float *minima = rn_allocate(context, count * sizeof *minima);
    if (!minima)
        return RN_NO_MEMORY;
    const bool is_aligned = rn_get_length(form->rotation) == 0 && !may_rotate;
    const double unit = fmax(cell[0], fmax(cell[1], cell[2]));
    SampleGrid grid;
    for (int axis = 0; axis < 3; axis++) {
        grid.counts[axis] = form->distances.shape[2 - axis];
        grid.strides[axis] = axis ? grid.strides[axis - 1] * grid.counts[axis - 1] : 1;
        grid.spacing[axis] = (form->max[axis] - form->min[axis]) / (grid.counts[axis] - 1);
    }
    const float *const inputs[] = {distances, minima, widened};
    for (int axis = 0; axis < 3; axis++) {
        const double radius = SEARCH_RADIUS * (is_aligned ? cell[axis] : unit) / grid.spacing[axis];
        filter_minimum(&grid, axis, (int)fmin(fmax(radius + 0.5, 1), grid.counts[axis]),
                       inputs[axis], axis == 1 ? widened : minima);
    }
    for (size_t k = 0; k < count; k++)
        widened[k] = fabsf(distances[k]) < MAX_DISTANCE * unit
                         ? distances[k] - (float)compute_widening(&grid, distances, minima,
                                                                  (ptrdiff_t)k, cell, is_aligned)
                         : distances[k];
    rn_release(context, minima);
    return RN_OK;
}
