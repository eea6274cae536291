// Extraction and measurements of the liquid's meshes.
#pragma once

#include "support/scenes.h"

static inline int compare_mesh_edges(const void *a, const void *b) {
    const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

// Asserts that no directed edge occurs twice, and counts those whose reverse is missing.
static inline size_t count_boundary_edges(const RnMesh *mesh) {
    const size_t count = 3 * mesh->triangle_count;
    uint64_t *edges = allocate_for_test(count + 1, sizeof *edges);
    for (size_t k = 0; k < count; k++) {
        assert_true(mesh->triangles[k] < mesh->vertex_count);
        edges[k] = (uint64_t)mesh->triangles[k] << 32 | mesh->triangles[k - k % 3 + (k + 1) % 3];
    }
    qsort(edges, count, sizeof *edges, compare_mesh_edges);
    size_t boundary_count = 0;
    for (size_t k = 0; k < count; k++) {
        const uint64_t reverse = edges[k] << 32 | edges[k] >> 32;
        assert_true(reverse != edges[k] && edges[k] != edges[k + 1]);
        boundary_count += !bsearch(&reverse, edges, count, sizeof *edges, compare_mesh_edges);
    }
    return boundary_count;
}

// The caller releases the mesh.
static inline RnMesh extract_closed_mesh(RnContext *context, RnSim *sim) {
    RnMesh mesh;
    assert_ok(context, rn_liquid_mesh(sim, &mesh));
    assert_int_equal(count_boundary_edges(&mesh), 0);
    return mesh;
}

static inline double compute_mesh_volume(const RnMesh *mesh) {
    double sum = 0;
    for (size_t k = 0; k < 3 * mesh->triangle_count; k += 3) {
        const float *a = mesh->positions + 3 * (size_t)mesh->triangles[k],
                    *b = mesh->positions + 3 * (size_t)mesh->triangles[k + 1],
                    *c = mesh->positions + 3 * (size_t)mesh->triangles[k + 2];
        for (int x = 0, y = 1, z = 2; x < 3; x++, y = z, z = (z + 1) % 3)
            sum += a[x] * ((double)b[y] * c[z] - (double)b[z] * c[y]);
    }
    return sum / 6;
}

// In a union-find forest.
static inline uint32_t find_root_vertex(uint32_t *parents, uint32_t vertex) {
    while (parents[vertex] != vertex)
        vertex = parents[vertex] = parents[parents[vertex]];
    return vertex;
}

static inline size_t count_mesh_components(const RnMesh *mesh) {
    uint32_t *parents = allocate_for_test(mesh->vertex_count + 1, sizeof *parents);
    size_t count = mesh->vertex_count;
    for (uint32_t vertex = 0; vertex < mesh->vertex_count; vertex++)
        parents[vertex] = vertex;
    for (size_t k = 0; k < 3 * mesh->triangle_count; k++) {
        const uint32_t first = find_root_vertex(parents, mesh->triangles[k - k % 3]),
                       second = find_root_vertex(parents, mesh->triangles[k]);
        parents[second] = first;
        count -= first != second;
    }
    return count;
}
