// Writes to the bed, the depth and the solid mask of a running simulation.
#include "models/shallow/shallow.h"

#include <string.h>

#include "grid/fields.h"
#include "models/shallow/compensated_sum.h"

enum { RECEIVERS_PER_CELL = 4 }; // receiving cells for each covered cell

RnStatus rn_write_bed(RnModel *model, const RnModelField *field, const float *values) {
    RnShallow *shallow = (RnShallow *)model;
    RN_TRY(rn_begin_level_map(shallow));
    float *relative_values = nullptr;
    if (rn_get_elevation_datum(shallow) != 0) {
        const size_t count = rn_get_cell_count(shallow);
        if (!(relative_values = rn_allocate(model->device->context, count * sizeof(float))))
            return RN_NO_MEMORY;
        for (size_t cell = 0; cell < count; cell++)
            relative_values[cell] = (float)rn_to_stored_elevation(shallow, values[cell]);
        values = relative_values;
    }
    rn_upload_field(model->device, rn_get_field_view(field), values, RN_NO_DUPLICATE_FACES);
    rn_get_shallow_host_state(shallow)->has_varying_bed = true;
    rn_find_min_boundary_beds(shallow, values);
    if (!shallow->subgrid.is_present) // with tables, the boundaries follow the lowest ground
        rn_set_boundary_beds(shallow, values);
    rn_upload_face_lists(shallow);
    if (model->time == 0)
        rn_upload_outlet_slopes(shallow, values);
    rn_release(model->device->context, relative_values);
    return RN_OK;
}

void rn_accumulate_edited_depth(RnShallow *shallow, int sign) {
    const Field edits = shallow->edited_depth;
    rn_sum_field(&shallow->model.reduction, rn_get_channel(shallow->water, DEPTH), 0,
                 (RnSumTarget){edits.data, edits.origin, sign});
}

RnStatus rn_write_depth(RnModel *model, const RnModelField *, const float *values) {
    RnShallow *shallow = (RnShallow *)model;
    float *depth = rn_allocate(model->device->context, rn_get_cell_count(shallow) * sizeof *depth);
    if (!depth)
        return RN_NO_MEMORY;
    for (size_t cell = 0; cell < rn_get_cell_count(shallow); cell++)
        depth[cell] = rn_is_solid(shallow, cell) ? -1 : values[cell];
    rn_record_flow_before_edit(shallow);
    rn_accumulate_edited_depth(shallow, -1);
    rn_upload_field(model->device, rn_get_channel(shallow->water, DEPTH), depth,
                    RN_NO_DUPLICATE_FACES);
    rn_accumulate_edited_depth(shallow, 1);
    rn_release(model->device->context, depth);
    return RN_OK;
}

RnStatus rn_write_face_velocity(RnModel *model, const RnModelField *field, const float *values) {
    rn_record_flow_before_edit((RnShallow *)model);
    rn_upload_field(model->device, rn_get_field_view(field), values, RN_NO_DUPLICATE_FACES);
    return RN_OK;
}

typedef struct MaskEdit {
    const RnShallow *shallow;
    const float *mask;
    float *depth;
    bool is_read_complete;
    int32_t *queue, *visited; // cell indices; the last search that visited each cell
    int32_t search_id;
} MaskEdit;

static void receive_depth(void *user, const float *words) {
    MaskEdit *edit = user;
    const Field depth = rn_get_channel(edit->shallow->water, DEPTH);
    for (int j = 0; j < depth.ny && words; j++)
        for (int i = 0; i < depth.nx; i++)
            edit->depth[rn_get_cell_index(edit->shallow, i, j)] =
                rn_get_field_row(depth, words, 0, j)[i];
    edit->is_read_complete = true;
}

// The cells that a search may enter, from the most to the least restrictive.
typedef enum SearchScope { COVERED_WATER, OPEN_WATER, OPEN_GROUND, ANYWHERE } SearchScope;

static bool can_enter(const MaskEdit *edit, SearchScope scope, int32_t cell) {
    const bool is_open = edit->mask[cell] == 0, is_wet = edit->depth[cell] > 0;
    return scope == ANYWHERE ||
           (scope == COVERED_WATER ? !is_open && is_wet
                                   : is_open && (is_wet || scope == OPEN_GROUND));
}

// Breadth-first search from the `count` queued cells, until it has found `required_count` open
// cells. Returns the new queue length.
static int32_t search_open_cells(MaskEdit *edit, SearchScope scope, int32_t count,
                                 int64_t required_count, int32_t *open_count) {
    const int nx = edit->shallow->grid.nx, ny = edit->shallow->grid.ny;
    edit->search_id++;
    for (int32_t k = 0; k < count; k++)
        edit->visited[edit->queue[k]] = edit->search_id;
    *open_count = 0;
    for (int32_t next = 0; next < count && *open_count < required_count; next++) {
        const int32_t cell = edit->queue[next];
        const int32_t neighbours[] = {
            cell % nx > 0 ? cell - 1 : cell, cell % nx < nx - 1 ? cell + 1 : cell,
            cell >= nx ? cell - nx : cell, cell / nx < ny - 1 ? cell + nx : cell};
        for (int k = 0; k < 4; k++) {
            if (edit->visited[neighbours[k]] == edit->search_id ||
                !can_enter(edit, scope, neighbours[k]) ||
                (scope != ANYWHERE &&
                 rn_is_face_obstructed(edit->shallow, k / 2, cell % nx + (k == 1),
                                       cell / nx + (k == 3))))
                continue;
            edit->visited[neighbours[k]] = edit->search_id;
            edit->queue[count++] = neighbours[k];
            *open_count += edit->mask[neighbours[k]] == 0;
        }
    }
    return count;
}

// Distributes the water under one connected region of new solid among the nearest open cells.
static bool displace_water(MaskEdit *edit, int32_t first) {
    int32_t open_count, queue_length = 0;
    edit->queue[0] = first;
    const int32_t covered_count = search_open_cells(edit, COVERED_WATER, 1, 1, &open_count);
    for (SearchScope scope = OPEN_WATER; scope <= ANYWHERE && !open_count; scope++)
        queue_length = search_open_cells(edit, scope, covered_count,
                                         (int64_t)RECEIVERS_PER_CELL * covered_count, &open_count);
    double remaining = 0;
    for (int32_t k = 0; k < covered_count; k++) {
        remaining += edit->depth[edit->queue[k]];
        edit->depth[edit->queue[k]] = 0;
    }
    for (int32_t k = covered_count, receivers_left = open_count; k < queue_length; k++) {
        float *depth = &edit->depth[edit->queue[k]];
        if (edit->mask[edit->queue[k]] != 0)
            continue;
        const float old_depth = *depth;
        *depth = (float)(old_depth + (remaining > 0 ? remaining : 0) / receivers_left--);
        remaining -= (double)*depth - old_depth;
    }
    return open_count > 0;
}

static RnStatus apply_mask(RnShallow *shallow, MaskEdit *edit) {
    RnDevice *device = shallow->model.device;
    const Field depth = rn_get_channel(shallow->water, DEPTH);
    const int32_t count = (int32_t)rn_get_cell_count(shallow);
    device->ops->read(device, depth.data, (size_t)depth.origin, rn_count_field_words(depth),
                      receive_depth, edit);
    while (!edit->is_read_complete)
        device->ops->poll(device, true);
    RN_TRY(rn_get_device_status(device));

    for (int32_t cell = 0; cell < count; cell++)
        edit->depth[cell] = edit->depth[cell] < 0 ? 0 : edit->depth[cell];
    for (int32_t cell = 0; cell < count; cell++)
        if (can_enter(edit, COVERED_WATER, cell) && !displace_water(edit, cell))
            return RN_INVALID_ARGUMENT(device->context, "",
                                       "cannot write field \"solid\": no open cell can receive the "
                                       "water displaced from cell (%d, %d)",
                                       cell % shallow->grid.nx, cell / shallow->grid.nx);
    // The searches are complete, so the queue's memory can hold the bit mask.
    uint8_t *solid = memset(edit->queue, 0, rn_get_mask_bytes(shallow));
    for (int32_t cell = 0; cell < count; cell++) {
        if (edit->mask[cell] != 0) {
            rn_set_bit(solid, (size_t)cell);
            edit->depth[cell] = -1;
        }
    }
    RN_TRY(rn_replace_solid_mask(shallow, solid));
    rn_record_flow_before_edit(shallow);
    rn_upload_field(device, depth, edit->depth, RN_NO_DUPLICATE_FACES);
    return RN_OK;
}

RnStatus rn_write_solid(RnModel *model, const RnModelField *, const float *values) {
    RnShallow *shallow = (RnShallow *)model;
    const size_t count = rn_get_cell_count(shallow);
    float *depth =
        rn_allocate(model->device->context, count * (sizeof(float) + 2 * sizeof(int32_t)));
    if (!depth)
        return RN_NO_MEMORY;
    int32_t *queue = (int32_t *)(depth + count);
    const RnStatus status = apply_mask(shallow, &(MaskEdit){.shallow = shallow,
                                                            .mask = values,
                                                            .depth = depth,
                                                            .queue = queue,
                                                            .visited = queue + count});
    rn_release(model->device->context, depth);
    return status;
}
