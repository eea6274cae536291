// The flux through each boundary face: the inflow profile, and the flux of moving solids.
#include "models/flow/flow.h"

#include <math.h>

int rn_get_profile_stride(const RnFlow *flow) {
    return rn_max_int(flow->grid.nx, flow->grid.ny) + 2 * RN_MAX_VECTOR_WIDTH;
}

RnStatus rn_reserve_boundary_profiles(RnFlow *flow) {
    RnModel *model = &flow->model;
    const size_t word_count = 8 * (size_t)rn_get_profile_stride(flow);
    rn_reserve_array(&model->storage, &flow->profiles, word_count);
    flow->host_profiles =
        rn_arena_allocate(model->device->context, &model->arena, word_count * sizeof(float));
    return flow->host_profiles ? RN_OK : RN_NO_MEMORY;
}

// The signed distance and the owner of a boundary node.
static const float *get_boundary_node(const RnRaster *raster, int side, int position) {
    static const float far[2] = {MAX_SOLID_DISTANCE, NO_OWNER};
    return raster->band_values ? raster->side_nodes[side] +
                                     2 * (ptrdiff_t)(position % raster->node_counts[side < 2])
                               : far;
}

// The open interval of a face, within [0, 1].
static void find_open_interval(const RnRaster *raster, int side, int face, double interval[2]) {
    const double low = *get_boundary_node(raster, side, face),
                 high = *get_boundary_node(raster, side, face + 1);
    const double crossing = low == high ? 0 : fmin(fmax(low / (low - high), 0), 1);
    interval[0] = low > 0 ? 0 : crossing;
    interval[1] = high > 0 ? 1 : crossing;
}

// Each segment between solids gets a parabola of mean 1, whose integral is 3 s^2 - 2 s^3.
double rn_compute_inflow_profile(const RnFlow *flow, const RnRaster *raster, int side,
                                 float *profile) {
    const int count = flow->model.domain.local.cells[side < 2];
    const bool is_parabolic = flow->def.boundary[side].profile == RN_PROFILE_PARABOLIC;
    double length = 0, interval[2];
    for (int first = 0, last; first < count; first = last + 1) {
        for (last = first; last + 1 < count && *get_boundary_node(raster, side, last + 1) > 0;)
            last++;
        find_open_interval(raster, side, first, interval);
        const double start = first + interval[0];
        find_open_interval(raster, side, last, interval);
        const double span = last + interval[1] - start;
        for (int face = first; face <= last; face++) {
            find_open_interval(raster, side, face, interval);
            double integrals[2];
            for (int end = 0; end < 2; end++) {
                const double s = span > 0 ? (face + interval[end] - start) / span : 0;
                integrals[end] = is_parabolic ? s * s * (3 - 2 * s) : s;
            }
            profile[face] = (float)(span * (integrals[1] - integrals[0]));
        }
        length += span;
    }
    return length;
}

// The blocked part of a face moves with its solid.
static float compute_solid_flux(const RnFlow *flow, int side, int face) {
    const RnRaster *raster = &flow->solids.raster;
    double interval[2];
    find_open_interval(raster, side, face, interval);
    if (!flow->solids.is_moving || interval[1] - interval[0] == 1)
        return 0;
    const float *low = get_boundary_node(raster, side, face),
                *high = get_boundary_node(raster, side, face + 1);
    const float owner = low[0] == high[0]  ? fminf(low[1], high[1])
                        : low[0] < high[0] ? low[1]
                                           : high[1];
    const float *words = flow->solids.host_table + (ptrdiff_t)owner / 2 * SOLID_WORD_COUNT;
    const int axis = side / 2;
    const double period = flow->def.cells[!axis];
    double arm = face + 0.5 - words[SOLID_PIVOT + !axis];
    arm -= rn_is_periodic_axis(flow, !axis) ? period * floor(arm / period + 0.5) : 0;
    return (float)((1 - (interval[1] - interval[0])) *
                   (words[SOLID_VELOCITY + axis] + words[SOLID_VELOCITY_GRADIENT + axis] * arm));
}

void rn_update_boundary_profiles(RnFlow *flow) {
    const ptrdiff_t stride = rn_get_profile_stride(flow);
    for (int side = 0; side < 4 && !rn_is_fully_periodic(flow); side++) {
        const int count = flow->model.domain.local.cells[side < 2];
        float *profile = flow->host_profiles + stride * 2 * side + RN_MAX_VECTOR_WIDTH,
              *solids = profile + stride;
        flow->open_length[side] =
            rn_compute_inflow_profile(flow, &flow->solids.raster, side, profile);
        for (int face = 0; face < count; face++)
            solids[face] = compute_solid_flux(flow, side, face);
        for (int k = 0; k < RN_MAX_VECTOR_WIDTH; k++) { // periodic ghosts
            profile[count + k] = profile[k];
            solids[count + k] = solids[k];
            profile[-1 - k] = profile[count - 1 - k];
            solids[-1 - k] = solids[count - 1 - k];
        }
    }
    rn_write_words(flow->model.device, flow->profiles, 0, flow->host_profiles, 8 * (int)stride);
}
