// Rain on solid cells is routed instantly to the nearest open cells.
#include "models/shallow/shallow.h"

#include <math.h>
#include <stdlib.h>

enum { UNREACHED = 1 << 30 };

// An entry of a route is a cell's index, then one bit for each RnSide that receives its runoff.
enum { SIDE_BITS = 4 };
static_assert((uint64_t)RN_MAX_SHALLOW_CELLS * RN_MAX_SHALLOW_CELLS << SIDE_BITS <= 1ull << 32);

typedef struct Routing {
    const RnShallow *shallow;
    int32_t spacing[2]; // in sixteenths of min_spacing, so that ties are exact
    int32_t *distance;  // L1 distance to the nearest open cell
    double *catchment;  // in cells
    uint64_t *order;    // sort keys of the solid cells: distance, then index
} Routing;

// The neighbour towards an RnSide, or the cell itself at the edge of the domain.
static size_t get_neighbour(const RnShallow *shallow, size_t cell, int side) {
    const size_t nx = (size_t)shallow->grid.nx, stride = side < 2 ? 1 : nx;
    const size_t last = (side < 2 ? nx : (size_t)shallow->grid.ny) - 1;
    const size_t index = side < 2 ? cell % nx : cell / nx;
    if (index != (side % 2 ? last : 0))
        return side % 2 ? cell + stride : cell - stride;
    if (!rn_is_axis_periodic(shallow, side / 2))
        return cell;
    return side % 2 ? cell - last * stride : cell + last * stride;
}

// The L1 distance transform is separable: one sweep from each side, or two on a periodic axis.
static void compute_distances(const Routing *routing) {
    const size_t count = rn_get_cell_count(routing->shallow);
    int32_t *distance = routing->distance;
    for (int side = 0; side < 4; side++) {
        for (size_t k = 0; k < count << rn_is_axis_periodic(routing->shallow, side / 2); k++) {
            const size_t cell = side % 2 ? count - 1 - k % count : k % count;
            if (distance[cell] > 0)
                distance[cell] = rn_min_int(distance[cell],
                                            distance[get_neighbour(routing->shallow, cell, side)] +
                                                routing->spacing[side / 2]);
        }
    }
}

static int compare_descending(const void *a, const void *b) {
    const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first < second) - (first > second);
}

// A cell divides its runoff equally among its receivers, which preserves the scene's symmetries.
static void pass_on_runoff(const RnShallow *shallow, uint32_t entry, double *runoff) {
    const size_t cell = entry >> SIDE_BITS;
    const double share = runoff[cell] / __builtin_popcount(entry % (1 << SIDE_BITS));
    for (int side = 0; side < 4; side++)
        if (entry >> side & 1)
            runoff[get_neighbour(shallow, cell, side)] += share;
    runoff[cell] = 0;
}

// In order of decreasing distance, each cell passes its catchment to its neighbours on a shortest
// path. Replaces the sort keys by the route's entries, and returns their count.
static size_t route_catchments(const Routing *routing, size_t solid_count) {
    for (size_t cell = 0, k = 0; k < solid_count; cell++)
        if (routing->distance[cell] > 0)
            routing->order[k++] = (uint64_t)routing->distance[cell] << 32 | cell;
    qsort(routing->order, solid_count, sizeof *routing->order, compare_descending);
    size_t length = 0;
    for (size_t k = 0; k < solid_count; k++) {
        const uint32_t cell = (uint32_t)routing->order[k];
        if (routing->catchment[cell] == 0)
            continue;
        uint32_t entry = cell << SIDE_BITS;
        for (int side = 0; side < 4; side++)
            if (routing->distance[get_neighbour(routing->shallow, cell, side)] +
                    routing->spacing[side / 2] ==
                routing->distance[cell])
                entry |= 1u << side;
        pass_on_runoff(routing->shallow, entry, routing->catchment);
        routing->order[length++] = entry;
    }
    return length;
}

// The planes have their own storage, because a reset may add or remove rain and solids.
static RnStatus allocate_planes(RnShallow *shallow) {
    RnRunoff *runoff = &shallow->runoff;
    if (runoff->storage.allocated_count)
        return RN_OK;
    runoff->storage.device = shallow->model.device;
    rn_reserve_field(&runoff->storage, &runoff->planes, shallow->grid.nx, shallow->grid.ny,
                     rn_max_int(shallow->gridded_rain.planes.channels, 1), 0);
    return rn_storage_allocate(&runoff->storage);
}

static RnStatus keep_route(RnShallow *shallow, const uint64_t *entries, size_t length) {
    RnContext *context = shallow->model.device->context;
    uint32_t *route = rn_allocate(context, length * sizeof *route);
    if (!route)
        return RN_NO_MEMORY;
    for (size_t k = 0; k < length; k++)
        route[k] = (uint32_t)entries[k];
    rn_release(context, shallow->runoff.route);
    shallow->runoff.route = route;
    shallow->runoff.route_length = length;
    return RN_OK;
}

// Uniform rain needs only the catchments, and gridded rain the route.
static RnStatus store_routing(RnShallow *shallow, const Routing *routing, size_t route_length) {
    const bool is_uniform = shallow->gridded_rain.planes.channels == 0;
    if (!is_uniform)
        RN_TRY(keep_route(shallow, routing->order, route_length));
    float *values = (float *)routing->distance; // the distances are no longer needed
    for (size_t cell = 0; cell < rn_get_cell_count(shallow); cell++)
        values[cell] = (float)routing->catchment[cell];
    shallow->runoff.max_catchment = rn_find_max_abs(values, rn_get_cell_count(shallow));
    if (is_uniform)
        rn_upload_field(shallow->model.device, shallow->runoff.planes, values,
                        RN_NO_DUPLICATE_FACES);
    return RN_OK;
}

static RnStatus route_roofs(RnShallow *shallow, const uint8_t *solid, size_t solid_count) {
    RnContext *context = shallow->model.device->context;
    const size_t count = rn_get_cell_count(shallow);
    RN_TRY(allocate_planes(shallow));
    uint64_t *memory = rn_allocate(context, solid_count * sizeof(uint64_t) +
                                                count * (sizeof(double) + sizeof(int32_t)));
    if (!memory)
        return RN_NO_MEMORY;
    Routing routing = {.shallow = shallow,
                       .order = memory,
                       .catchment = (double *)(memory + solid_count),
                       .distance = (int32_t *)(memory + solid_count + count)};
    for (int axis = 0; axis < 2; axis++)
        routing.spacing[axis] =
            (int32_t)fmin(16 * shallow->grid.spacing[axis] / shallow->min_spacing + 0.5, 1 << 15);
    for (size_t cell = 0; cell < count; cell++) {
        routing.distance[cell] = rn_get_bit(solid, cell) ? UNREACHED : 0;
        routing.catchment[cell] = rn_get_bit(solid, cell) && !rn_is_nodata(shallow, cell);
    }
    compute_distances(&routing);
    const RnStatus status =
        store_routing(shallow, &routing, route_catchments(&routing, solid_count));
    rn_release(context, memory);
    return status;
}

RnStatus rn_update_runoff(RnShallow *shallow, const uint8_t *solid) {
    size_t solid_count = 0, roof_count = 0;
    for (size_t cell = 0; rn_has_rain(shallow) && cell < rn_get_cell_count(shallow); cell++) {
        solid_count += rn_get_bit(solid, cell);
        roof_count += rn_get_bit(solid, cell) && !rn_is_nodata(shallow, cell);
    }
    if (solid_count == rn_get_cell_count(shallow))
        roof_count = 0;
    if (roof_count > 0)
        RN_TRY(route_roofs(shallow, solid, solid_count));
    else
        shallow->runoff.max_catchment = 0;
    shallow->runoff.roof_cell_count = (int64_t)roof_count;
    rn_invalidate_rain_planes(shallow);
    return RN_OK;
}

RnStatus rn_route_runoff(const RnShallow *shallow, float *intensities) {
    RnContext *context = shallow->model.device->context;
    const size_t count = rn_get_cell_count(shallow);
    double *runoff = rn_allocate(context, count * sizeof *runoff);
    if (!runoff)
        return RN_NO_MEMORY;
    for (size_t k = 0; k < shallow->runoff.route_length; k++) {
        const uint32_t entry = shallow->runoff.route[k];
        const size_t cell = entry >> SIDE_BITS;
        runoff[cell] += rn_is_nodata(shallow, cell) ? 0 : intensities[cell];
        pass_on_runoff(shallow, entry, runoff);
    }
    for (size_t cell = 0; cell < count; cell++)
        intensities[cell] = (float)runoff[cell];
    rn_release(context, runoff);
    return RN_OK;
}

void rn_release_runoff(RnShallow *shallow) {
    if (shallow->runoff.storage.allocated_count)
        rn_storage_release(&shallow->runoff.storage);
    rn_release(shallow->model.device->context, shallow->runoff.route);
}
