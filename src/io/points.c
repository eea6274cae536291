// Point clouds (particles, foam, tracers and leaves) as binary PLY.
#include <stdlib.h>
#include <string.h>

#include "io/io.h"

enum { MAX_WORDS_PER_POINT = 10, BATCH_WORDS = 4096 };

typedef struct Points {
    RnFieldInfo field;
    int dimensions;
    bool are_particles; // otherwise a row is a position followed by an age or lifetime
    size_t count;
    double *rows;
    float *velocities;
    uint32_t *ids;
} Points;

static RnStatus read_points(RnSim *sim, Points *points) {
    RN_TRY(rn_read_doubles(sim, points->field.name, points->rows, points->field.count));
    if (!points->are_particles)
        return RN_OK;
    points->velocities = (float *)(points->rows + 3 * points->count);
    points->ids = (uint32_t *)(points->velocities + 3 * points->count);
    RN_TRY(rn_read_field(sim, "velocity", points->velocities, points->field.count));
    return rn_read_integers(sim, "id", points->ids, points->count);
}

// A foam slot is unused once its remaining lifetime is zero.
static bool is_active(const Points *points, size_t k) {
    return points->field.shape[1] != 4 || points->rows[4 * k + 3] > 0;
}

static size_t encode_point(const Points *points, size_t k, float *words) {
    const double *row = points->rows + k * (size_t)points->field.shape[1];
    const double position[3] = {row[0], row[1], points->dimensions == 3 ? row[2] : 0};
    const size_t word_count = points->field.doubles ? 6 : 3;
    for (int axis = 0; axis < 3; axis++)
        words[axis] = (float)position[axis];
    if (points->field.doubles)
        memcpy(words, position, sizeof position);
    if (!points->are_particles) {
        words[word_count] = (float)row[points->dimensions];
        return word_count + 1;
    }
    memcpy(words + word_count, points->velocities + 3 * k, 3 * sizeof *words);
    memcpy(words + word_count + 3, points->ids + k, sizeof *words);
    return word_count + 4;
}

static bool write_points(FILE *file, const Points *points) {
    size_t active_count = 0, word_count = 0;
    for (size_t k = 0; k < points->count; k++)
        active_count += is_active(points, k);
    const char *type = points->field.doubles ? "double" : "float";
    fprintf(file,
            "ply\nformat binary_little_endian 1.0\nelement vertex %zu\nproperty %s x\nproperty %s "
            "y\nproperty %s z\n%s\nend_header\n",
            active_count, type, type, type,
            points->are_particles
                ? "property float vx\nproperty float vy\nproperty float vz\nproperty uint id"
            : points->dimensions == 3 ? "property float life"
                                      : "property float age");
    float words[BATCH_WORDS + MAX_WORDS_PER_POINT];
    for (size_t k = 0; k < points->count; k++) {
        word_count += is_active(points, k) ? encode_point(points, k, words + word_count) : 0;
        if (word_count >= BATCH_WORDS || k + 1 == points->count) {
            fwrite(words, sizeof *words, word_count, file);
            word_count = 0;
        }
    }
    return !ferror(file);
}

RnStatus rn_points_save(RnContext *context, RnSim *sim, const char *field, const char *path) {
    Points points = {0};
    RnSimInfo info;
    RN_TRY(rn_find_field(sim, field, &points.field));
    RN_TRY(rn_sim_info(sim, &info));
    points.dimensions = info.dimensions;
    points.are_particles = strcmp(field, "position") == 0;
    points.count = (size_t)points.field.shape[0];
    if (points.field.channels ||
        (!points.are_particles && points.field.shape[1] != info.dimensions + 1))
        return RN_FILE_FAIL(context, RN_INVALID,
                            "\"field\" is \"%s\", expected a point cloud: \"position\", \"foam\", "
                            "\"tracers\" or \"leaves\"",
                            field);
    if (!(points.rows =
              rn_malloc_huge_pages((points.count + 1) * MAX_WORDS_PER_POINT * sizeof(float))))
        return RN_OUT_OF_MEMORY(context, field);
    RnAtomicFile output;
    RnStatus status = read_points(sim, &points);
    if (status == RN_OK)
        status = rn_open_atomic_file(context, path, &output);
    if (status == RN_OK)
        status = rn_commit_atomic_file(context, &output, write_points(output.file, &points));
    free(points.rows);
    return status;
}
