// The initial coarse cells, from the scene's shapes. Liquid at rest starts coarse, so that its
// particle-free cells are never seeded. Also marks the cells that must stay fine.
#include <math.h>
#include <string.h>

#include "grid/packed_values.h"
#include "grid/runs.h"
#include "models/liquid/adaptive/adaptive.h"
#include "models/liquid/inlets.h"
#include "models/liquid/time_step.h"

static constexpr double BUFFER_DISTANCE = 5.5; // cells from a coarse cell's center

// The host's copy has one more channel than `coarse_cells`, for COARSE_SCENE_MARK.
enum { SCENE_MARK = COARSE_CELL_CHANNEL_COUNT };

// The channels are packed values of the stored coarse blocks.
static float *get_channel(const RnLiquid *liquid, int channel) {
    const RnInitialCells *initial = &liquid->adaptive.initial;
    return initial->values + (size_t)channel * (size_t)initial->count;
}

// Returns -1 if the cell is not stored.
static int get_entry_number(const RnLiquid *liquid, const int index[3]) {
    const RnBlockTable *blocks = &liquid->coarse_blocks;
    const int row = index[1] + blocks->shape.counts[0] * index[2];
    const uint32_t bits = blocks->stored_mask[row], bit = 1U << index[0] / SEGMENT_WIDTH;
    return bits & bit
               ? liquid->adaptive.initial.row_starts[row] +
                     __builtin_popcount(bits & (bit - 1)) * SEGMENT_WIDTH + index[0] % SEGMENT_WIDTH
               : -1;
}

// Visits the stored coarse cells, and those of the high faces, in the order of their numbers.
typedef struct CellIterator {
    RnRunIterator run;
    int number, index[3];
} CellIterator;

static CellIterator begin_cells(const RnLiquid *liquid) {
    const RnBlockTable *blocks = &liquid->coarse_blocks;
    return (CellIterator){.run = rn_begin_runs(blocks, blocks->stored_mask), .number = -1};
}

static bool find_next_cell(CellIterator *cell) {
    RnRunIterator *run = &cell->run;
    cell->number++;
    if (rn_count_columns(run->table, ++cell->index[0], run->end) > 0)
        return true;
    if (!rn_find_next_run(run))
        return false;
    memcpy(cell->index, (int[3]){run->first, run->j, run->k}, sizeof cell->index);
    return true;
}

static bool is_flagged(const RnLiquid *liquid, int channel, const int index[3]) {
    const int number = get_entry_number(liquid, index);
    return number >= 0 && get_channel(liquid, channel)[number] != 0;
}

static bool is_in_domain(const RnLiquid *liquid, const int index[3]) {
    bool is_inside = true;
    for (int axis = 0; axis < 3; axis++)
        is_inside = is_inside && index[axis] >= 0 &&
                    index[axis] < liquid->adaptive.grids.coarse.cells[axis];
    return is_inside;
}

// Sets `channel` to `value` in the coarse cells whose centers are less than `margin` cells outside
// `form`.
static void fill_form(const RnLiquid *liquid, const RnPosedForm *form, double margin, int channel,
                      float value) {
    const RnLiquidDef *def = &liquid->def;
    const Box3 box = rn_compute_index_box(liquid, form->low, form->high, margin);
    for (int k = box.first[2] / 2; 2 * k < rn_min_int(box.end[2], def->cells[2]); k++)
        for (int j = box.first[1] / 2; 2 * j < rn_min_int(box.end[1], def->cells[1]); j++)
            for (int i = box.first[0] / 2; 2 * i < rn_min_int(box.end[0], def->cells[0]); i++) {
                const int index[3] = {i, j, k}, number = get_entry_number(liquid, index);
                double center[3];
                for (int axis = 0; axis < 3; axis++)
                    center[axis] =
                        def->origin[axis] + (2 * index[axis] + 1) * liquid->spacing[axis];
                if (number >= 0 &&
                    rn_get_form_distance(form, center) / liquid->max_spacing < margin)
                    get_channel(liquid, channel)[number] = value;
            }
}

// Returns one bit for each closed side that gravity does not point away from.
static int get_supporting_sides(const RnLiquid *liquid) {
    int sides = 0;
    for (int side = 0; side < 6; side++)
        sides |= ((side % 2 ? 1 : -1) * liquid->def.gravity[side / 2] >= 0) << side;
    return sides & ~liquid->grid.open_sides;
}

void rn_mark_scene_regions(const RnLiquid *liquid, uint32_t *mask) {
    const RnLiquidDef *def = &liquid->def;
    for (int k = 0; k < def->adaptivity.regions.count && liquid->adaptive.is_enabled; k++) {
        const RnPosedForm region = rn_pose_static_form(&def->adaptivity.regions.items[k]);
        rn_mark_blocks(&liquid->blocks.shape, mask,
                       rn_compute_index_box(liquid, region.low, region.high, HALF_DIAGONAL + 1));
    }
}

static void mark_regions(const RnLiquid *liquid) {
    const RnLiquidDef *def = &liquid->def;
    for (int k = 0; k < def->adaptivity.regions.count; k++) {
        const RnPosedForm region = rn_pose_static_form(&def->adaptivity.regions.items[k]);
        fill_form(liquid, &region, HALF_DIAGONAL, SCENE_MARK, 1);
    }
}

static void select_active_cells(const RnLiquid *liquid) {
    const RnLiquidDef *def = &liquid->def;
    const double margin = BUFFER_DISTANCE + 2 * (rn_ceil_div(def->adaptivity.band, 2) - 1);
    for (int is_moving = 0; is_moving < 2; is_moving++)
        for (int k = 0; k < def->liquid.count; k++) {
            const RnPuddle *volume = &def->liquid.items[k];
            const RnPosedForm form =
                rn_extend_through_sides(liquid, rn_pose_static_form(&volume->form),
                                        get_supporting_sides(liquid), rn_get_length(def->size));
            if ((rn_get_length(volume->velocity) > 0) == is_moving)
                fill_form(liquid, &form, is_moving ? margin : -margin, COARSE_CELL_ACTIVE,
                          is_moving ? 0.0f : 1.0f);
        }
    for (int k = 0; k < def->solids.count + def->drains.count; k++) {
        const RnPosedForm form = rn_get_obstacle_form(liquid, k);
        fill_form(liquid, &form, margin + 1, COARSE_CELL_ACTIVE, 0);
    }
    for (int k = 0; k < def->inlets.count; k++) {
        const RnForm sphere = rn_get_inlet_sphere(liquid, k, 0, false);
        const RnPosedForm form = rn_pose_static_form(&sphere);
        fill_form(liquid, &form, INLET_CLEARANCE, COARSE_CELL_ACTIVE, 0);
    }
}

// The minimum of a flag over the 3 x 3 x 3 cells around `index` that are in the domain.
static float find_neighborhood_min(const RnLiquid *liquid, int channel, const int index[3]) {
    const int *cells = liquid->adaptive.grids.coarse.cells;
    for (int k = rn_max_int(index[2] - 1, 0); k < rn_min_int(index[2] + 2, cells[2]); k++)
        for (int j = rn_max_int(index[1] - 1, 0); j < rn_min_int(index[1] + 2, cells[1]); j++)
            for (int i = rn_max_int(index[0] - 1, 0); i < rn_min_int(index[0] + 2, cells[0]); i++)
                if (!is_flagged(liquid, channel, (int[3]){i, j, k}))
                    return 0;
    return 1;
}

// An odd cell count truncates the last coarse cell, which then needs a buffer like an open side.
static bool is_near_fine_boundary(const RnLiquid *liquid, const int index[3]) {
    const RnLiquidDef *def = &liquid->def;
    bool is_near = false;
    for (size_t axis = 0; axis < 3; axis++)
        is_near = is_near || (index[axis] < 2 && def->boundary[2 * axis] == RN_BOUNDARY_OPEN) ||
                  (2 * index[axis] + 4 >= def->cells[axis] &&
                   (def->cells[axis] % 2 || def->boundary[2 * axis + 1] == RN_BOUNDARY_OPEN));
    return is_near;
}

static void select_particle_free_cells(RnLiquid *liquid) {
    for (int channel = COARSE_CELL_ACTIVE; channel <= COARSE_CELL_INTERIOR; channel++) {
        float *values = get_channel(liquid, channel);
        for (CellIterator cell = begin_cells(liquid); find_next_cell(&cell);) {
            const int number = cell.number, *index = cell.index;
            if (channel > COARSE_CELL_ACTIVE)
                values[number] = liquid->def.adaptivity.keep_particles
                                     ? 0
                                     : find_neighborhood_min(liquid, channel - 1, index);
            else if (is_near_fine_boundary(liquid, index) ||
                     get_channel(liquid, SCENE_MARK)[number] != 0)
                values[number] = 0;
            liquid->adaptive.has_coarse_cells |= values[number] != 0;
        }
    }
}

RnStatus rn_compute_initial_coarse_cells(RnLiquid *liquid) {
    RnModel *model = &liquid->model;
    if (!liquid->adaptive.is_enabled)
        return RN_OK;
    const RnBlockTable *blocks = &liquid->coarse_blocks;
    RnInitialCells *initial = &liquid->adaptive.initial;
    const int count = initial->count = (int)rn_count_packed_values(blocks, blocks->stored_mask);
    initial->row_starts = rn_allocate(
        model->device->context,
        sizeof(float) * ((size_t)blocks->shape.count + (size_t)(SCENE_MARK + 1) * (size_t)count));
    if (!initial->row_starts)
        return RN_NO_MEMORY;
    initial->values = (float *)(initial->row_starts + blocks->shape.count);
    int row_start = 0;
    for (RnRunIterator run = rn_begin_runs(blocks, blocks->stored_mask); rn_find_next_run(&run);
         row_start += rn_count_columns(blocks, run.first, run.end))
        if (run.is_first_in_row)
            initial->row_starts[run.j + blocks->shape.counts[0] * run.k] = row_start;
    mark_regions(liquid);
    if (rn_is_coarsening_allowed(liquid, fmin(rn_compute_liquid_time_step(model, 0), 1))) {
        select_active_cells(liquid);
        select_particle_free_cells(liquid);
    }
    // The first evaluation of the refinement criteria corrects this.
    for (int number = 0; number < count; number++)
        get_channel(liquid, COARSE_CELL_DISTANCE)[number] =
            (float)(liquid->def.adaptivity.band + 1);
    return RN_OK;
}

RnInitialCoarseRow rn_get_initial_coarse_row(const RnLiquid *liquid, const double point[3]) {
    if (!liquid->adaptive.has_coarse_cells)
        return (RnInitialCoarseRow){0};
    int index[3];
    for (int axis = 0; axis < 3; axis++)
        index[axis] = (int)(0.5 * rn_convert_to_cells(liquid, axis, point[axis]));
    const int number = get_entry_number(liquid, index) - index[0];
    return (RnInitialCoarseRow){get_channel(liquid, COARSE_CELL_PARTICLE_FREE) + number,
                                get_channel(liquid, COARSE_CELL_MASS) + number};
}

// A block that is not stored is air.
void rn_mark_initial_fine_cells(const RnLiquid *liquid, uint32_t *mask, int margin) {
    const RnMaskShape *shape = &liquid->blocks.shape;
    for (int row = 0; row < shape->count; row++)
        mask[row] = shape->all_blocks & ~liquid->coarse_blocks.stored_mask[row];
    for (CellIterator cell = begin_cells(liquid); find_next_cell(&cell);)
        if (get_channel(liquid, COARSE_CELL_INTERIOR)[cell.number] == 0 &&
            is_in_domain(liquid, cell.index))
            mask[cell.index[1] + shape->counts[0] * cell.index[2]] |= rn_get_column_bits(
                shape, 2 * cell.index[0] - margin, 2 * cell.index[0] + 2 + margin);
}

static bool is_particle_free(const RnLiquid *liquid, const int index[3]) {
    return is_in_domain(liquid, index) && is_flagged(liquid, COARSE_CELL_PARTICLE_FREE, index);
}

// The seeding lattice is not aligned with the coarse cells, so their counts differ from their true
// mass. The accumulated difference belongs at the top, as a gap or an overlap with the particles.
static void move_surplus_upwards(const RnLiquid *liquid) {
    const double *gravity = liquid->def.gravity;
    float *stored_mass = get_channel(liquid, COARSE_CELL_MASS);
    const float full_mass = liquid->adaptive.rest_lattice.particle_count;
    int up = 1;
    for (int axis = 0; axis < 3; axis++)
        up = fabs(gravity[axis]) > fabs(gravity[up]) ? axis : up;
    const int step = gravity[up] > 0 ? -1 : 1;
    for (CellIterator cell = begin_cells(liquid); find_next_cell(&cell);) {
        int index[3] = {cell.index[0], cell.index[1], cell.index[2]};
        index[up] -= step;
        if (!is_particle_free(liquid, cell.index) || is_particle_free(liquid, index))
            continue; // not the bottom of a column
        index[up] += 2 * step;
        for (int below = cell.number; is_particle_free(liquid, index); index[up] += step) {
            const int above = get_entry_number(liquid, index);
            stored_mass[above] += stored_mass[below] - full_mass;
            stored_mass[below] = full_mass;
            below = above;
        }
    }
}

void rn_upload_initial_coarse_cells(RnLiquid *liquid) {
    RnAdaptiveGrid *adaptive = &liquid->adaptive;
    const RnBlockTable *blocks = &liquid->coarse_blocks;
    if (!adaptive->is_enabled)
        return;
    move_surplus_upwards(liquid);
    rn_upload_packed_values(blocks, &adaptive->grids.coarse_state, COARSE_INTERIOR, 1,
                            blocks->stored_mask, get_channel(liquid, COARSE_CELL_INTERIOR));
    rn_upload_packed_values(blocks, &adaptive->grids.coarse_state, COARSE_SCENE_MARK, 1,
                            blocks->stored_mask, get_channel(liquid, SCENE_MARK));
    rn_upload_packed_values(blocks, &adaptive->grids.coarse_cells, 0, COARSE_CELL_CHANNEL_COUNT,
                            blocks->stored_mask, adaptive->initial.values);
    rn_get_liquid_host_state(liquid)->is_coarsening = adaptive->has_coarse_cells;
    rn_release(liquid->model.device->context, adaptive->initial.row_starts);
    adaptive->initial = (RnInitialCells){};
}
