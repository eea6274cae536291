// Builds the subgrid tables on the host: first the profiles of each tile, then the storage curves.
#include <math.h>
#include <string.h>

#include "core/thread_pool.h"
#include "models/shallow/subgrid_profile.h"

enum { TILE_SAMPLES = 512, MIN_TILE_CELLS = 8, MAX_TILE_CELLS = 64 }; // along a side
enum { MAX_KNOT_COUNT = RN_MAX_PROFILE_STRIPS + 4 * MAX_STRIP_COUNT + 5 };

static constexpr float CLOSED_SILL = 1e9f;       // m
static constexpr double MIN_STORAGE_RATIO = 0.7; // of the mean flow area of a cell's faces
static constexpr double MIN_WET_FRACTION = 1e-4; // keeps the storage curve's slopes finite

typedef struct TableJob {
    const RnShallow *shallow;
    const RnSubgridTables *tables;
    RnHypsometry *cell_profiles; // in the layout of a channel
    RnSubgridTile tile;          // without memory
    int tile_cells, tile_counts[2], worker_count;
    size_t tile_bytes, worker_bytes;
    char *memory;
} TableJob;

static RnHypsometry *get_cell_profile(const TableJob *job, int i, int j) {
    return &job->cell_profiles[rn_get_table_index(job->tables, i, j)];
}

static float *get_section_entry(const TableJob *job, int axis, int channel, int i, int j) {
    return rn_get_table_entry(
        job->tables, rn_get_section_channel(&job->shallow->subgrid.view, axis) + channel, i, j);
}

static void store_section(const TableJob *job, int axis, int i, int j,
                          const RnHypsometry *profile) {
    const float sill = profile->count ? profile->strips[0].elevation : CLOSED_SILL;
    *get_section_entry(job, axis, SECTION_SILL, i, j) = sill;
    for (int k = 0; k < profile->count; k++) {
        if (k > 0)
            *get_section_entry(job, axis, SECTION_SILL + 2 * k, i, j) =
                profile->strips[k].elevation - sill;
        *get_section_entry(job, axis, SECTION_WIDTH + 2 * k, i, j) = profile->strips[k].width;
    }
}

static RnHypsometry load_section(const TableJob *job, int axis, int i, int j) {
    RnHypsometry profile = {};
    const float sill = *get_section_entry(job, axis, SECTION_SILL, i, j);
    for (int k = 0; k < job->shallow->subgrid.view.strip_count; k++) {
        profile.strips[k] =
            (RnStrip){k ? sill + *get_section_entry(job, axis, SECTION_SILL + 2 * k, i, j) : sill,
                      *get_section_entry(job, axis, SECTION_WIDTH + 2 * k, i, j)};
        profile.count += profile.strips[k].width > 0;
    }
    return profile;
}

static void profile_tile(const TableJob *job, int index, char *memory) {
    const int tile_index[] = {index % job->tile_counts[0], index / job->tile_counts[0]};
    int first[2], counts[2];
    for (int axis = 0; axis < 2; axis++) {
        first[axis] = tile_index[axis] * job->tile_cells - RN_SUBGRID_MARGIN;
        counts[axis] = rn_min_int(job->tile_cells, rn_get_axis_cell_count(job->shallow, axis) +
                                                       RN_SUBGRID_MARGIN - first[axis]);
    }
    RnSubgridTile tile = job->tile;
    RnStrip *scratch = (RnStrip *)(memory + job->tile_bytes);
    tile.memory = memory;
    rn_lay_out_tile(&tile, counts);
    rn_analyze_tile(&tile, first[0], first[1]);
    for (int j = first[1]; j < first[1] + counts[1]; j++) {
        for (int i = first[0]; i < first[0] + counts[0]; i++) {
            const int cell[] = {i - tile.first_cell[0], j - tile.first_cell[1]};
            job->tables->anchors[rn_get_table_index(job->tables, i, j)] =
                *rn_get_anchor(&tile, cell);
            *rn_get_table_entry(job->tables, TABLE_UNEVENNESS, i, j) =
                rn_get_anchor(&tile, cell)->unevenness;
            *get_cell_profile(job, i, j) = rn_make_cell_profile(&tile, cell, scratch);
            for (int axis = 0; axis < 2; axis++) {
                const RnHypsometry section = rn_make_face_profile(
                    &tile, cell, axis, scratch, get_section_entry(job, axis, SECTION_NOTCH, i, j));
                store_section(job, axis, i, j, &section);
            }
        }
    }
}

static void profile_tiles(void *user, int first_worker, int end_worker) {
    const TableJob *job = user;
    for (int worker = first_worker; worker < end_worker; worker++)
        for (int index = worker; index < job->tile_counts[0] * job->tile_counts[1];
             index += job->worker_count)
            profile_tile(job, index, job->memory + (size_t)worker * job->worker_bytes);
}

// The profiles around a cell, by RnSide. A face that is always closed has no strips.
typedef struct Neighbourhood {
    const RnHypsometry *own, *neighbours[4]; // nullptr beyond the data
    RnHypsometry faces[4];
} Neighbourhood;

static RnAnchor *get_anchor(const TableJob *job, int i, int j) {
    return &job->tables->anchors[rn_get_table_index(job->tables, i, j)];
}

static void mark_open_sides(const TableJob *job) {
    const RnShallow *shallow = job->shallow;
    const size_t nx = (size_t)shallow->grid.nx;
    for (int side = 0; side < 4; side++) {
        for (int line = 0; line < rn_get_side_line_count(shallow, side); line++) {
            const int offset = rn_get_line_offset(shallow, side, line);
            const size_t cell = rn_get_side_cell(shallow, side, rn_max_int(offset, 0), line);
            get_anchor(job, (int)(cell % nx), (int)(cell / nx))->open_sides |= (offset >= 0)
                                                                               << side;
        }
    }
    for (int k = 0; k < shallow->listed_boundaries.faces.count; k++) {
        const RnBoundaryFace *face = rn_get_boundary_face(&shallow->listed_boundaries, k);
        get_anchor(job, face->i, face->j)->open_sides |= 1 << face->side;
    }
}

static Neighbourhood load_neighbourhood(const TableJob *job, int i, int j) {
    const RnShallow *shallow = job->shallow;
    Neighbourhood around = {.own = get_cell_profile(job, i, j)};
    for (int side = 0; side < 4; side++) {
        const int axis = side / 2;
        int other[] = {i, j};
        other[axis] = rn_wrap_index(shallow, axis, other[axis] + (side % 2 ? 1 : -1));
        if (other[axis] >= 0 && other[axis] < rn_get_axis_cell_count(shallow, axis) &&
            !rn_is_nodata(shallow, rn_get_cell_index(shallow, other[0], other[1])))
            around.neighbours[side] = get_cell_profile(job, other[0], other[1]);
        if (around.neighbours[side] || get_anchor(job, i, j)->open_sides >> side & 1)
            around.faces[side] =
                load_section(job, axis, i + (side == RN_X_MAX), j + (side == RN_Y_MAX));
    }
    return around;
}

// A point of the storage curve. Volumes are per cell area.
typedef struct Knot {
    double level, volume, min_volume;
    double cost; // of removing it
} Knot;

// An explicit step needs a cell to hold about the mean flow area of its four faces, which the
// corner of a channel does not. So each face moves storage towards the cell that lacks more, which
// leaves the volume of a lake unchanged.
static Knot evaluate_storage(const Neighbourhood *around, double level) {
    const double own = rn_integrate_profile(around->own, level);
    Knot knot = {.level = level, .volume = own};
    for (int side = 0; side < 4; side++) {
        const double area = rn_integrate_profile(&around->faces[side], level);
        knot.min_volume += MIN_STORAGE_RATIO * 0.25 * area;
        if (area > 0 && around->neighbours[side]) {
            const double other = rn_integrate_profile(around->neighbours[side], level);
            knot.volume +=
                0.25 * ((area > own ? area - own : 0) - (area > other ? area - other : 0));
        }
    }
    knot.volume = knot.volume > knot.min_volume ? knot.volume : knot.min_volume;
    return knot;
}

// Inserts a level in ascending order, unless it is present. Returns the new count.
static int insert_knot(Knot *knots, int count, double level) {
    int index = count;
    while (index > 0 && knots[index - 1].level > level)
        index--;
    if (index > 0 && knots[index - 1].level == level)
        return count;
    memmove(knots + index + 1, knots + index, (size_t)(count - index) * sizeof *knots);
    knots[index].level = level;
    return count + 1;
}

// Returns the number of levels at which the storage curve bends, and adds one far above them.
static int find_knots(const Neighbourhood *around, Knot *knots) {
    int count = 0;
    for (int side = -1; side < 4; side++) {
        const RnHypsometry *profile = side < 0 ? around->own : &around->faces[side];
        for (int k = 0; k < profile->count; k++)
            count = insert_knot(knots, count, profile->strips[k].elevation);
    }
    if (count == 0)
        return 0;
    for (int side = 0; side < 4; side++) {
        const RnHypsometry *other = around->neighbours[side];
        if (other && other->count && other->strips[other->count - 1].elevation > knots[0].level)
            count = insert_knot(knots, count, other->strips[other->count - 1].elevation);
    }
    knots[count].level =
        knots[count - 1].level + 100 * (knots[count - 1].level - knots[0].level + 1);
    for (int k = 0; k <= count; k++)
        knots[k] = evaluate_storage(around, knots[k].level);
    return count;
}

// The area of the triangle that an interior knot forms with its neighbours, relative to its volume.
static double compute_removal_cost(const Knot *knot, double regularization) {
    return fabs((knot[1].volume - knot->volume) * (knot->level - knot[-1].level) -
                (knot->volume - knot[-1].volume) * (knot[1].level - knot->level)) /
           (knot->volume + regularization);
}

// Removes the cheapest interior knots, until `max_count` remain below the last one, whose index is
// `count`. Returns the new count.
static int simplify_curve(Knot *knots, int count, int max_count) {
    if (count <= max_count)
        return count;
    const double regularization = 0.02 * knots[count - 1].volume + 1e-30;
    for (int k = 1; k < count; k++)
        knots[k].cost = compute_removal_cost(&knots[k], regularization);
    while (count > max_count) {
        int best = 1;
        for (int k = 2; k < count; k++)
            best = knots[k].cost < knots[best].cost ? k : best;
        memmove(knots + best, knots + best + 1, (size_t)(count - best) * sizeof *knots);
        count--;
        for (int k = rn_max_int(best - 1, 1); k <= best && k < count; k++)
            knots[k].cost = compute_removal_cost(&knots[k], regularization);
    }
    return count;
}

// The wet fraction has a lower bound, which keeps waves no faster than those of the peak depth.
static void build_storage_curve(const TableJob *job, int i, int j) {
    const Neighbourhood around = load_neighbourhood(job, i, j);
    const int segment_count = job->shallow->subgrid.view.segment_count;
    Knot knots[MAX_KNOT_COUNT];
    const int count = simplify_curve(knots, find_knots(&around, knots), segment_count);
    // A cell without data is flat, as it may serve as a ghost cell.
    const double lowest = count ? knots[0].level : 0;
    *rn_get_table_entry(job->tables, TABLE_LOWEST_BED, i, j) = (float)lowest;
    double volume = 0, wet_fraction = 1;
    for (int k = 0; k < segment_count; k++) {
        if (k < count) {
            const Knot end = knots[k + 1];
            const double height = end.level - knots[k].level;
            wet_fraction = fmax((end.volume - volume) / height,
                                fmax(end.min_volume / (end.level - lowest), MIN_WET_FRACTION));
            volume += k + 1 < count ? wet_fraction * height : 0;
        }
        *rn_get_table_entry(job->tables, TABLE_STORAGE + 2 * k, i, j) = (float)(1 / wet_fraction);
        if (k + 1 < segment_count)
            *rn_get_table_entry(job->tables, TABLE_STORAGE + 2 * k + 1, i, j) = (float)volume;
    }
}

static void build_storage_rows(void *user, int first_row, int end_row) {
    const TableJob *job = user;
    for (int j = first_row; j < end_row; j++)
        for (int i = 0; i < job->shallow->grid.nx; i++)
            build_storage_curve(job, i, j);
}

double rn_compute_stored_depth(const RnShallow *shallow, const RnSubgridTables *tables, int i,
                               int j, double peak_depth) {
    double depth = 0;
    for (int k = 0;; k++) {
        const double slope = *rn_get_table_entry(tables, TABLE_STORAGE + 2 * k, i, j),
                     end = k + 1 < shallow->subgrid.view.segment_count
                               ? *rn_get_table_entry(tables, TABLE_STORAGE + 2 * k + 1, i, j)
                               : INFINITY;
        if (peak_depth <= slope * (end - depth))
            return depth + peak_depth / slope;
        peak_depth -= slope * (end - depth);
        depth = end;
    }
}

static void divide_into_tiles(TableJob *job) {
    const RnShallow *shallow = job->shallow;
    const RnSampleAxis *axes = shallow->subgrid.axes;
    job->tile_cells = rn_min_int(
        rn_max_int(TILE_SAMPLES / rn_max_int(axes[0].count, axes[1].count), MIN_TILE_CELLS),
        MAX_TILE_CELLS);
    int max_counts[2];
    for (int axis = 0; axis < 2; axis++) {
        const int cell_count = rn_get_axis_cell_count(shallow, axis) + 2 * RN_SUBGRID_MARGIN;
        job->tile_counts[axis] = rn_ceil_div(cell_count, job->tile_cells);
        max_counts[axis] = rn_min_int(cell_count, job->tile_cells);
    }
    job->worker_count = rn_min_int(job->tile_counts[0] * job->tile_counts[1],
                                   shallow->model.device->context->thread_count);
    job->tile_bytes = rn_lay_out_tile(&job->tile, max_counts);
    job->worker_bytes =
        job->tile_bytes + 18 * (size_t)axes[0].count * (size_t)axes[1].count * sizeof(RnStrip);
}

// Only a procedural terrain needs a copy of the pixels. Returns false if memory ran out.
static bool add_terrain(RnSubgridTile *tile, float **copy) {
    const RnShallow *shallow = tile->shallow;
    const RnElevationGrid *bed = &shallow->def.fine_bed;
    const RnTerrain *terrain = &shallow->def.terrain;
    if (terrain->slope[0] == 0 && terrain->slope[1] == 0 && terrain->hills == 0 &&
        terrain->valley_depth == 0)
        return true;
    const RnGrid grid = {bed->pixels[0],
                         bed->pixels[1],
                         {bed->origin[0], bed->origin[1]},
                         {bed->size[0] / bed->pixels[0], bed->size[1] / bed->pixels[1]}};
    *copy = rn_allocate(shallow->model.device->context,
                        (size_t)grid.nx * (size_t)grid.ny * sizeof **copy);
    if (!*copy)
        return false;
    rn_generate_bed(shallow, grid, &(RnFieldValue){.values = bed->values, .offset = bed->offset},
                    *copy);
    tile->pixels = *copy;
    tile->pixel_offset = 0;
    return true;
}

// Only cells with partial data can need an extension. Returns false if memory ran out.
static bool add_boundary_normals(RnSubgridTile *tile) {
    const RnShallow *shallow = tile->shallow;
    if (!shallow->subgrid.data_fractions || shallow->listed_boundaries.faces.count == 0)
        return true;
    tile->boundary_normals =
        rn_allocate(shallow->model.device->context,
                    rn_get_cell_count(shallow) * sizeof *tile->boundary_normals);
    if (tile->boundary_normals)
        rn_sum_boundary_normals(shallow, tile->boundary_normals);
    return tile->boundary_normals;
}

RnStatus rn_build_subgrid_tables(const RnShallow *shallow, RnSubgridTables *tables) {
    RnContext *context = shallow->model.device->context;
    const RnElevationGrid *bed = &shallow->def.fine_bed;
    TableJob job = {.shallow = shallow,
                    .tables = tables,
                    .tile = {.shallow = shallow,
                             .pixels = bed->values,
                             .pixel_offset = bed->offset - rn_get_elevation_datum(shallow),
                             .min_barrier = (float)fmin(0.01 * shallow->min_spacing, 0.05)}};
    divide_into_tiles(&job);
    tables->pitch = (size_t)shallow->grid.nx + 2 * (size_t)RN_SUBGRID_MARGIN;
    tables->channel_stride = tables->pitch * (size_t)(shallow->grid.ny + 2 * RN_SUBGRID_MARGIN);
    const size_t value_count =
        (size_t)shallow->subgrid.view.tables.channels * tables->channel_stride;
    tables->values = rn_allocate(context, value_count * sizeof(float) +
                                              tables->channel_stride * sizeof(RnAnchor));
    job.cell_profiles = rn_allocate(context, tables->channel_stride * sizeof(RnHypsometry));
    job.memory = rn_allocate(context, (size_t)job.worker_count * job.worker_bytes);
    float *copy = nullptr;
    const bool has_memory = tables->values && job.cell_profiles && job.memory &&
                            add_terrain(&job.tile, &copy) && add_boundary_normals(&job.tile);
    if (has_memory) {
        tables->anchors = (RnAnchor *)(tables->values + value_count);
        rn_parallel_for(context, job.worker_count, job.worker_count, profile_tiles, &job);
        mark_open_sides(&job);
        rn_parallel_for(context, shallow->grid.ny, job.worker_count, build_storage_rows, &job);
    }
    rn_release(context, copy);
    rn_release(context, job.tile.boundary_normals);
    rn_release(context, job.memory);
    rn_release(context, job.cell_profiles);
    return has_memory ? RN_OK : RN_NO_MEMORY;
}
