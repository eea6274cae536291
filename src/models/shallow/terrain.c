// Procedural terrain: a plane, fractal value noise, and a meandering valley.
#include "models/shallow/shallow.h"

#include <math.h>

#include "core/exact_math.h"
#include "core/thread_pool.h"

enum { OCTAVE_COUNT = 5, SEED_MEANDER = OCTAVE_COUNT, CHUNK_COLUMNS = 256 };
enum { MIN_CELLS_PER_THREAD = 32768 };

static double smootherstep(double t) {
    return t * t * t * (10 + t * (6 * t - 15));
}

// The seeded values in [-1, 1) at the corners of one cell of an octave's lattice, whose period is
// 32768.
typedef struct LatticeCell {
    double x, y; // the low corner
    double corners[4];
} LatticeCell;

static void load_lattice_cell(LatticeCell *lattice_cell, uint64_t seed, int octave, double x,
                              double y) {
    lattice_cell->x = floor(x);
    lattice_cell->y = floor(y);
    const int i = (int)(lattice_cell->x - 32768 * floor(x / 32768)),
              j = (int)(lattice_cell->y - 32768 * floor(y / 32768));
    for (int corner = 0; corner < 4; corner++) {
        const int index = (j + corner / 2) % 32768 * 32768 + (i + corner % 2) % 32768;
        lattice_cell->corners[corner] = 2 * rn_random_uniform(seed, octave, index) - 1;
    }
}

static bool is_in_lattice_cell(const LatticeCell *lattice_cell, double x, double y) {
    return x >= lattice_cell->x && x < lattice_cell->x + 1 && y >= lattice_cell->y &&
           y < lattice_cell->y + 1;
}

static double sample_value_noise(const LatticeCell *lattice_cell, double x, double y) {
    const double s = smootherstep(x - lattice_cell->x), t = smootherstep(y - lattice_cell->y),
                 *value = lattice_cell->corners;
    return (1 - s) * (1 - t) * value[0] + s * (1 - t) * value[1] + (1 - s) * t * value[2] +
           s * t * value[3];
}

// Up to CHUNK_COLUMNS consecutive cells of a row.
typedef struct RowChunk {
    int count;
    double x[CHUNK_COLUMNS], y;
    double meander_offsets[CHUNK_COLUMNS], hills[CHUNK_COLUMNS];
} RowChunk;

// The loop over a run of points in one lattice cell has no branch, so it vectorizes.
static void add_octave(RowChunk *chunk, uint64_t seed, int octave, double height,
                       const double *restrict u, const double *restrict v) {
    for (int first = 0, end; first < chunk->count; first = end) {
        LatticeCell lattice_cell;
        load_lattice_cell(&lattice_cell, seed, octave, u[first], v[first]);
        for (end = first + 1;
             end < chunk->count && is_in_lattice_cell(&lattice_cell, u[end], v[end]);)
            end++;
        for (int k = first; k < end; k++)
            chunk->hills[k] += height * sample_value_noise(&lattice_cell, u[k], v[k]);
    }
}

static void compute_hills(const RnShallowDef *def, RowChunk *chunk) {
    double u[CHUNK_COLUMNS], v[CHUNK_COLUMNS], height = def->terrain.hills;
    for (int k = 0; k < chunk->count; k++) {
        u[k] = chunk->x[k] / def->terrain.hill_size;
        v[k] = chunk->y / def->terrain.hill_size;
        chunk->hills[k] = 0;
    }
    for (int octave = 0; octave < OCTAVE_COUNT; octave++) {
        add_octave(chunk, def->seed, octave, height, u, v);
        for (int k = 0; k < chunk->count; k++) { // doubles the frequency and rotates the lattice
            const double rotated = 1.6 * u[k] + 1.2 * v[k];
            v[k] = 1.6 * v[k] - 1.2 * u[k];
            u[k] = rotated;
        }
        height *= 0.45;
    }
}

// The lateral offset of the valley from the centreline of the domain.
static double compute_meander_offset(const RnShallowDef *def, double x) {
    const double turns =
        x / (10 * def->terrain.valley_width) + rn_random_uniform(def->seed, SEED_MEANDER, 0);
    return def->terrain.meander *
           (0.75 * rn_sincos_turns(turns).im + 0.25 * rn_sincos_turns(2.3 * turns).im);
}

static double sample_terrain(const RnShallowDef *def, const RowChunk *chunk, int k) {
    const RnTerrain *terrain = &def->terrain;
    double valley = 0;
    if (terrain->valley_depth > 0) {
        const double transverse = (chunk->y - 0.5 * def->size[1] - chunk->meander_offsets[k]) /
                                  (0.5 * terrain->valley_width);
        valley = 1 / (1 + transverse * transverse);
    }
    return terrain->slope[0] * chunk->x[k] + terrain->slope[1] * chunk->y +
           (1 - 0.85 * valley) * chunk->hills[k] - terrain->valley_depth * valley;
}

double rn_evaluate_bed(const RnShallow *shallow, size_t cell) {
    const RnShallowDef *def = &shallow->def;
    const size_t i = cell % (size_t)shallow->grid.nx, j = cell / (size_t)shallow->grid.nx;
    RowChunk chunk; // too large to clear for one cell
    chunk.count = 1;
    chunk.x[0] = ((double)i + 0.5) * shallow->grid.spacing[0];
    chunk.y = ((double)j + 0.5) * shallow->grid.spacing[1];
    chunk.meander_offsets[0] =
        def->terrain.valley_depth > 0 ? compute_meander_offset(def, chunk.x[0]) : 0;
    chunk.hills[0] = 0;
    if (def->terrain.hills > 0)
        compute_hills(def, &chunk);
    return rn_to_stored_elevation(shallow, rn_get_cell_value(&def->bed, cell)) +
           sample_terrain(def, &chunk, 0);
}

typedef struct BedJob {
    const RnShallow *shallow;
    RnGrid grid;
    const RnFieldValue *base;
    float *bed;
} BedJob;

// Processes chunks of columns, so that each meander offset is computed once.
static void generate_rows(void *user, int first_row, int end_row) {
    const BedJob *job = user;
    const RnShallowDef *def = &job->shallow->def;
    const RnGrid grid = job->grid;
    const double datum = rn_get_elevation_datum(job->shallow);
    for (int first = 0; first < grid.nx; first += CHUNK_COLUMNS) {
        RowChunk chunk = {.count = rn_min_int(CHUNK_COLUMNS, grid.nx - first)};
        for (int k = 0; k < chunk.count; k++) {
            chunk.x[k] = (first + k + 0.5) * grid.spacing[0] + (grid.origin[0] - def->origin[0]);
            if (def->terrain.valley_depth > 0)
                chunk.meander_offsets[k] = compute_meander_offset(def, chunk.x[k]);
        }
        for (int j = first_row; j < end_row; j++) {
            chunk.y = (j + 0.5) * grid.spacing[1] + (grid.origin[1] - def->origin[1]);
            if (def->terrain.hills > 0)
                compute_hills(def, &chunk);
            const size_t first_cell = (size_t)j * (size_t)grid.nx + (size_t)first;
            for (int k = 0; k < chunk.count; k++)
                job->bed[first_cell + (size_t)k] =
                    (float)((rn_get_cell_value(job->base, first_cell + (size_t)k) - datum) +
                            sample_terrain(def, &chunk, k));
        }
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): generate_rows writes `bed`
void rn_generate_bed(const RnShallow *shallow, RnGrid grid, const RnFieldValue *base, float *bed) {
    RnContext *context = shallow->model.device->context;
    const int partition_count = 1 + (int)((int64_t)grid.nx * grid.ny / MIN_CELLS_PER_THREAD);
    rn_parallel_for(context, grid.ny, rn_min_int(partition_count, context->thread_count),
                    generate_rows, &(BedJob){shallow, grid, base, bed});
}
