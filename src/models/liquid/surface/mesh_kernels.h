// Arguments of the kernels that extract a mesh from the fine surface.
#pragma once

#include "grid/reduction_kernels.h"
#include "models/liquid/surface/surface_kernels.h"

// The case table has this many words for each set of inside corners: a word for each triangle,
// with CASE_EDGE_BITS for each of its edges, and the number of triangles in the last.
enum { CASE_WORDS = 8, CASE_TRIANGLE_COUNT = 7, CASE_EDGE_BITS = 5 };

// A row is the 8 nodes of a level brick along x, with the edges and the voxels that start at them.
// Each section of the array `rows` has one word for each row.
enum {
    ROW_SIGNS,       // a bit for each node that is inside
    ROW_BACK_SIGNS,  // the 9 corners along x of the voxels' low edge, and then of their y + 1 edge
    ROW_FRONT_SIGNS, // the same at z + 1
    ROW_EDGES,       // bit 8 axis + x for each edge that has a vertex
    ROW_SECTION_COUNT
};

// An item describes a vertex or a triangle: its row, and then its edge's bit, or its voxel's x and
// its index among the voxel's triangles.
enum { ITEM_ROW_SHIFT = 6, MAX_MESH_BRICKS = 0x80000 };

// Vertices and triangles are launched as rows of this length.
enum { ITEMS_PER_ROW = 1024 };

// A mesh's array has 3 words for each vertex in each of these sections, and then the triangles.
enum { MESH_POSITIONS, MESH_NORMALS, MESH_VELOCITIES, MESH_TRIANGLES };

// The scan has the vertex counts of the rows, and then their triangle counts.
typedef struct ClassifyMeshRows {
    Grid3 grid;
    LiquidSurface surface;
    FieldIn sdf;
    SpecConstant has_solids;
    ArrayIn cases;
    ArrayOut rows, counts;
    float inset;
    int row_count;
} ClassifyMeshRows;

typedef struct ListMeshItems {
    ArrayIn cases, rows, offsets;
    ArrayOut items;
    int row_count;
} ListMeshItems;

// A vertex's item is replaced by its contact flags: a bit for each side of the domain, and then one
// for the solids. The bits above them have an upper bound on its depth inside a solid.
enum {
    SOLID_CONTACT_FLAG = 64,
    CONTACT_FLAG_BITS = 7,
    CONTACT_FLAG_MASK = 127,
    DEPTH_UNITS_PER_CELL = 4096
};

typedef struct EmitVertices {
    Grid3 grid;
    LiquidSurface surface;
    FieldIn sdf, velocity;
    CoarseInterior interior;
    SpecConstant has_solids;
    ArrayOut items, mesh;
    Float3 origin, size; // of the domain, in the coordinates of the positions
    float inset;
    float max_thickening; // in cells, of any solid
    int vertex_count;
} EmitVertices;

typedef struct EmitTriangles {
    BrickBox box;
    ArrayIn directory, cases, rows, offsets, items;
    ArrayOut mesh;
    int row_count, vertex_count, triangle_count;
} EmitTriangles;

// In cells: the enclosed volume, an upper bound on the part of it that is inside solids, and the
// area of the free surface.
enum { MESH_VOLUME, MESH_OVERLAP_VOLUME, MESH_FREE_AREA, MESH_MEASURE_COUNT };

typedef struct MeasureMesh {
    ArrayIn contact_flags, mesh;
    Partials partials;
    Float3 origin, inverse_spacing; // convert positions to cells
    int vertex_count, triangle_count, triangles_per_band;
} MeasureMesh;

// The scan has a flag for each vertex and then for each triangle that the free surface keeps.
typedef struct SelectFreeSurface {
    ArrayIn contact_flags, closed_mesh, offsets;
    ArrayOut counts, mesh;
    int vertex_count, triangle_count;
} SelectFreeSurface;

RN_KERNEL(compute_row_signs, ClassifyMeshRows);
RN_KERNEL(count_row_items, ClassifyMeshRows);
RN_KERNEL(list_mesh_items, ListMeshItems);
RN_KERNEL(emit_vertices, EmitVertices);
RN_KERNEL(emit_triangles, EmitTriangles);
RN_KERNEL(measure_mesh, MeasureMesh);
RN_KERNEL(mark_free_surface, SelectFreeSurface);
RN_KERNEL(compact_free_surface, SelectFreeSurface);
