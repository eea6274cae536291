// Mesh writers: binary PLY and OBJ.
#include <string.h>

#include "io/io.h"

static constexpr size_t VECTOR_SIZE = 3 * sizeof(float);

static void write_ply(FILE *file, const RnMesh *mesh) {
    static const char *const properties[] = {"x", "y", "z", "nx", "ny", "nz", "vx", "vy", "vz"};
    fprintf(file, "ply\nformat binary_little_endian 1.0\nelement vertex %zu\n", mesh->vertex_count);
    for (int k = 0; k < 9; k++)
        fprintf(file, "property %s %s\n", k < 3 && mesh->precise_positions ? "double" : "float",
                properties[k]);
    fprintf(file, "element face %zu\nproperty list uchar uint vertex_indices\nend_header\n",
            mesh->triangle_count);
    for (size_t k = 0; k < mesh->vertex_count && !ferror(file); k++) {
        unsigned char record[3 * sizeof(double) + 2 * VECTOR_SIZE];
        const size_t position_size = mesh->precise_positions ? 3 * sizeof(double) : VECTOR_SIZE;
        if (mesh->precise_positions)
            memcpy(record, mesh->precise_positions + 3 * k, position_size);
        else
            memcpy(record, mesh->positions + 3 * k, position_size);
        memcpy(record + position_size, mesh->normals + 3 * k, VECTOR_SIZE);
        memcpy(record + position_size + VECTOR_SIZE, mesh->velocities + 3 * k, VECTOR_SIZE);
        // assimp drops a line feed that starts the data, and then crashes. This adds one ulp to x.
        record[0] += k == 0 && record[0] == '\n';
        fwrite(record, position_size + 2 * VECTOR_SIZE, 1, file);
    }
    for (size_t k = 0; k < mesh->triangle_count && !ferror(file); k++) {
        unsigned char face[1 + 3 * sizeof *mesh->triangles] = {3};
        memcpy(face + 1, mesh->triangles + 3 * k, sizeof face - 1);
        fwrite(face, sizeof face, 1, file);
    }
}

// Writes a decimal point in every locale.
static void write_vectors(FILE *file, const char *tag, const float *vectors, const double *precise,
                          size_t count) {
    for (size_t k = 0; k < count && !ferror(file); k++) {
        char line[96];
        const float *vector = vectors + 3 * k;
        if (precise)
            snprintf(line, sizeof line, "%s %.15g %.15g %.15g\n", tag, precise[3 * k],
                     precise[3 * k + 1], precise[3 * k + 2]);
        else
            snprintf(line, sizeof line, "%s %.9g %.9g %.9g\n", tag, vector[0], vector[1],
                     vector[2]);
        for (char *comma = line; (comma = strchr(comma, ','));)
            *comma = '.';
        fputs(line, file);
    }
}

// OBJ has no velocity attribute, so velocities are written as comments, which readers skip.
static void write_obj(FILE *file, const RnMesh *mesh) {
    fputs("o surface\n", file);
    write_vectors(file, "v", mesh->positions, mesh->precise_positions, mesh->vertex_count);
    write_vectors(file, "vn", mesh->normals, nullptr, mesh->vertex_count);
    write_vectors(file, "#vv", mesh->velocities, nullptr, mesh->vertex_count);
    for (size_t k = 0; k < mesh->triangle_count && !ferror(file); k++) {
        const uint32_t *corners = mesh->triangles + 3 * k;
        const unsigned a = corners[0] + 1, b = corners[1] + 1, c = corners[2] + 1;
        fprintf(file, "f %u//%u %u//%u %u//%u\n", a, a, b, b, c, c);
    }
}

RnStatus rn_mesh_save(RnContext *context, const RnMesh *mesh, RnMeshFormat format,
                      const char *path) {
    RN_REQUIRE_ARGUMENT(context, mesh);
    if ((mesh->triangle_count && !mesh->triangles) ||
        (mesh->vertex_count && !(mesh->positions && mesh->normals && mesh->velocities)))
        return RN_FILE_FAIL(
            context, RN_INVALID,
            "\"mesh\" has %zu vertices and %zu triangles, but one of its arrays is NULL",
            mesh->vertex_count, mesh->triangle_count);
    if (format != RN_MESH_PLY && format != RN_MESH_OBJ)
        return RN_FILE_FAIL(context, RN_INVALID,
                            "\"format\" is %d, expected RN_MESH_PLY or RN_MESH_OBJ", format);
    RnAtomicFile output;
    RN_TRY(rn_open_atomic_file(context, path, &output));
    (format == RN_MESH_PLY ? write_ply : write_obj)(output.file, mesh);
    return rn_commit_atomic_file(context, &output, !ferror(output.file));
}
