// STL, OBJ, PLY and glTF import through assimp. Everything except rn_read_triangles runs in a
// short-lived subprocess, so nothing is freed.
#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <math.h>

#include "io/assimp/gltf.h"
#include "io/assimp/preprocess.h"
#include "io/library.h"
#include "io/shape/triangles.h"
#include "io/subprocess.h"

#define FUNCTIONS(f)                                                                               \
    f(aiImportFile) f(aiImportFileFromMemory) f(aiGetErrorString) f(aiReleaseImport)

// A mesh this many times its size from the origin has lost 6 of f32's 24 bits.
constexpr double MAX_RELATIVE_DISTANCE = 64;
static const RnGltfNode IDENTITY_NODE = {.transform = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}}};

typedef struct Assimp {
    FUNCTIONS(RN_FUNCTION_MEMBER)
} Assimp;

typedef struct Traversal {
    const struct aiScene *scene;
    RnGltf gltf;
    RnTriangles mesh; // while `items` is nullptr, triangles are only counted
    bool has_origin, is_corrupt;
} Traversal;

typedef struct Vertex {
    double position[3];
    double skinned[3], skin_weight;
} Vertex;

static void add_transformed(const RnMatrix *matrix, const double point[3], double weight,
                            double sum[3]) {
    for (int axis = 0; axis < 3; axis++) {
        const double *row = matrix->rows[axis];
        sum[axis] += weight * (row[0] * point[0] + row[1] * point[1] + row[2] * point[2] + row[3]);
    }
}

static bool is_mirror(const RnMatrix *matrix) {
    const double (*m)[4] = matrix->rows;
    return m[0][0] * (m[1][1] * m[2][2] - m[1][2] * m[2][1]) -
               m[0][1] * (m[1][0] * m[2][2] - m[1][2] * m[2][0]) +
               m[0][2] * (m[1][0] * m[2][1] - m[1][1] * m[2][0]) <
           0;
}

// assimp gives each morph target as whole positions, not as displacements.
static void apply_morph_targets(const struct aiMesh *submesh, RnNumbers weights, Vertex *vertices) {
    for (unsigned target = 0; target < submesh->mNumAnimMeshes && target < (unsigned)weights.count;
         target++) {
        const struct aiAnimMesh *morph = submesh->mAnimMeshes[target];
        for (unsigned k = 0;
             morph->mVertices && k < submesh->mNumVertices && k < morph->mNumVertices; k++) {
            const struct aiVector3D base = submesh->mVertices[k], moved = morph->mVertices[k];
            vertices[k].position[0] += weights.values[target] * (moved.x - base.x);
            vertices[k].position[1] += weights.values[target] * (moved.y - base.y);
            vertices[k].position[2] += weights.values[target] * (moved.z - base.z);
        }
    }
}

// assimp makes a bone of each joint, in order. A bone's offset is its inverse bind matrix.
static void apply_skin(Traversal *traversal, const struct aiMesh *submesh, RnNumbers joints,
                       Vertex *vertices) {
    traversal->is_corrupt |= submesh->mNumBones != (unsigned)joints.count;
    for (unsigned index = 0; index < submesh->mNumBones && !traversal->is_corrupt; index++) {
        const struct aiBone *bone = submesh->mBones[index];
        const struct aiMatrix4x4 m = bone->mOffsetMatrix;
        const RnMatrix inverse_bind = {
            {{m.a1, m.a2, m.a3, m.a4}, {m.b1, m.b2, m.b3, m.b4}, {m.c1, m.c2, m.c3, m.c4}}};
        const RnMatrix joint = rn_multiply_matrices(
            &traversal->gltf.nodes[(int)joints.values[index]].transform, &inverse_bind);
        for (unsigned k = 0; k < bone->mNumWeights; k++) {
            const struct aiVertexWeight weight = bone->mWeights[k];
            if ((traversal->is_corrupt |= weight.mVertexId >= submesh->mNumVertices))
                return;
            Vertex *vertex = &vertices[weight.mVertexId];
            add_transformed(&joint, vertex->position, weight.mWeight, vertex->skinned);
            vertex->skin_weight += weight.mWeight;
        }
    }
}

// glTF ignores the transform of a node with a skin. The weights are normalized again, as their
// rounding would otherwise scale map coordinates.
static void store_corner(Traversal *traversal, const Vertex *vertex, const RnMatrix *transform,
                         float corner[3]) {
    double position[3] = {0};
    if (vertex->skin_weight > 0)
        for (int axis = 0; axis < 3; axis++)
            position[axis] = vertex->skinned[axis] / vertex->skin_weight;
    else
        add_transformed(transform, vertex->position, 1, position);
    // The other formats' coordinates are relative to the origin already.
    if (traversal->gltf.nodes && !traversal->has_origin)
        memcpy(traversal->mesh.origin, position, sizeof position);
    traversal->has_origin = true;
    for (int axis = 0; axis < 3; axis++)
        corner[axis] =
            (float)(position[axis] - (traversal->gltf.nodes ? traversal->mesh.origin[axis] : 0));
}

// A reflection inverts the faces, so their vertex order is reversed.
static void add_faces(Traversal *traversal, const struct aiMesh *submesh, const RnGltfNode *node) {
    Vertex *vertices = calloc((size_t)submesh->mNumVertices + 1, sizeof *vertices);
    traversal->is_corrupt |= !vertices;
    if (!vertices)
        return;
    for (unsigned k = 0; k < submesh->mNumVertices; k++)
        vertices[k] = (Vertex){.position = {submesh->mVertices[k].x, submesh->mVertices[k].y,
                                            submesh->mVertices[k].z}};
    apply_morph_targets(submesh, node->morph_weights, vertices);
    const bool is_skinned = node->joints.count && submesh->mNumBones;
    if (is_skinned)
        apply_skin(traversal, submesh, node->joints, vertices);
    const bool is_mirrored = !is_skinned && is_mirror(&node->transform);
    for (const struct aiFace *face = submesh->mFaces; face < submesh->mFaces + submesh->mNumFaces;
         face++) {
        for (int k = 0; k < 3 && face->mNumIndices == 3; k++)
            if (!(traversal->is_corrupt |= face->mIndices[k] >= submesh->mNumVertices))
                store_corner(
                    traversal, &vertices[face->mIndices[k]], &node->transform,
                    traversal->mesh.items[traversal->mesh.count].corners[is_mirrored ? 2 - k : k]);
        traversal->mesh.count += face->mNumIndices == 3;
    }
    free(vertices);
}

// assimp's tree has glTF's nodes in their order. Those of the other formats have no transforms.
static void visit_node(Traversal *traversal, const struct aiNode *node,
                       const RnGltfNode *gltf_node) {
    for (unsigned k = 0; k < node->mNumMeshes; k++) {
        const struct aiMesh *submesh = traversal->scene->mMeshes[node->mMeshes[k]];
        if (traversal->mesh.items)
            add_faces(traversal, submesh, gltf_node);
        else
            traversal->mesh.count += submesh->mNumFaces;
    }
    const RnNumbers children = gltf_node->children;
    traversal->is_corrupt |=
        traversal->gltf.nodes && node->mNumChildren != (unsigned)children.count;
    for (unsigned k = 0; k < node->mNumChildren && !traversal->is_corrupt; k++)
        visit_node(traversal, node->mChildren[k],
                   children.values ? &traversal->gltf.nodes[(int)children.values[k]]
                                   : &IDENTITY_NODE);
}

// assimp puts several roots under one of its own.
static void visit_scene(Traversal *traversal) {
    RnGltfNode root = IDENTITY_NODE;
    root.children = traversal->gltf.roots;
    if (traversal->scene->mRootNode)
        visit_node(traversal, traversal->scene->mRootNode,
                   root.children.count == 1 ? &traversal->gltf.nodes[(int)root.children.values[0]]
                                            : &root);
}

// The result is the triangles, and then their origin.
static RnStatus collect_triangles(RnContext *context, const char *path, Traversal *traversal,
                                  RnBytes *result) {
    RnTriangles *mesh = &traversal->mesh;
    visit_scene(traversal);
    if (mesh->count > RN_MAX_TRIANGLE_COUNT)
        return RN_FILE_FAIL(context, RN_INVALID, "%s has %zu triangles; the limit is %d", path,
                            mesh->count, RN_MAX_TRIANGLE_COUNT);
    if (!(mesh->items =
              rn_malloc_huge_pages(mesh->count * sizeof *mesh->items + sizeof mesh->origin)))
        return RN_OUT_OF_MEMORY(context, path);
    mesh->count = 0;
    visit_scene(traversal);
    *result =
        (RnBytes){(char *)mesh->items, mesh->count * sizeof *mesh->items + sizeof mesh->origin};
    memcpy(mesh->items + mesh->count, mesh->origin, sizeof mesh->origin);
    if (traversal->is_corrupt || !mesh->count)
        return RN_FILE_FAIL(context, RN_INVALID, "%s %s", path,
                            traversal->is_corrupt ? "is corrupt: an index is out of range"
                                                  : "has no faces, only points or lines");
    return RN_OK;
}

// Returns the first vertex if the mesh is far from the origin, and otherwise nullptr.
static const struct aiVector3D *find_distant_vertex(const struct aiScene *scene) {
    const struct aiVector3D *first = nullptr;
    double size = 0;
    for (unsigned index = 0; index < scene->mNumMeshes; index++) {
        const struct aiMesh *submesh = scene->mMeshes[index];
        for (const struct aiVector3D *v = submesh->mVertices;
             v < submesh->mVertices + submesh->mNumVertices; v++) {
            first = first ? first : v;
            const double distance =
                fabsf(v->x - first->x) + fabsf(v->y - first->y) + fabsf(v->z - first->z);
            size = distance > size ? distance : size;
        }
    }
    return first && fabsf(first->x) + fabsf(first->y) + fabsf(first->z) >
                        MAX_RELATIVE_DISTANCE * size
               ? first
               : nullptr;
}

static const struct aiScene *import_from_memory(const Assimp *assimp, const char *path,
                                                RnBytes content) {
    return assimp->aiImportFileFromMemory(content.bytes, (unsigned)content.size,
                                          aiProcess_Triangulate, strrchr(path, '.') + 1);
}

// Only glTF references other files, so only it is imported by path.
static RnStatus import_mesh(RnContext *context, const char *path, void *user, RnBytes *result) {
    const Assimp *assimp = user;
    Traversal traversal = {0};
    RnBytes content;
    RN_TRY(rn_read_file(context, path, UINT_MAX, &content));
    if (rn_has_extension(path, ".gltf .glb")) {
        RN_TRY(rn_parse_gltf(context, path, content, &traversal.gltf));
        traversal.scene = assimp->aiImportFile(path, aiProcess_Triangulate);
    } else {
        RN_TRY(rn_sanitize_mesh_file(context, path, &content));
        traversal.scene = import_from_memory(assimp, path, content);
        const struct aiVector3D *vertex =
            traversal.scene ? find_distant_vertex(traversal.scene) : nullptr;
        if (vertex) {
            memcpy(traversal.mesh.origin, (double[]){vertex->x, vertex->y, vertex->z},
                   sizeof traversal.mesh.origin);
            assimp->aiReleaseImport(traversal.scene);
            RN_TRY(rn_recenter_mesh_file(context, path, content, traversal.mesh.origin, &content));
            traversal.scene = import_from_memory(assimp, path, content);
        }
    }
    if (!traversal.scene)
        return RN_FILE_FAIL(context, RN_INVALID,
                            "%s is corrupt, truncated or in another format (%.300s)", path,
                            assimp->aiGetErrorString());
    return collect_triangles(context, path, &traversal, result);
}

RnStatus rn_read_triangles(RnContext *context, const char *path, RnTriangles *mesh) {
    Assimp assimp;
    RN_TRY(
        rn_load_library(context, &rn_assimp_library, path, FUNCTIONS(RN_FUNCTION_NAME), &assimp));
    RnBytes result;
    const RnStatus status = rn_run_in_subprocess(context, path, import_mesh, &assimp, &result);
    mesh->items = (RnTriangle *)result.bytes;
    if (status != RN_OK)
        return status;
    mesh->count = (result.size - sizeof mesh->origin) / sizeof *mesh->items;
    memcpy(mesh->origin, mesh->items + mesh->count, sizeof mesh->origin);
    return RN_OK;
}
