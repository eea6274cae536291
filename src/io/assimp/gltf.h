// The parts of a glTF file's JSON that assimp discards: extensions, node transforms in f64, skin
// joints and morph weights. The memory is never freed, because meshes are read in a subprocess.
#pragma once

#include "io/io.h"

typedef struct RnMatrix {
    double rows[3][4]; // affine
} RnMatrix;

typedef struct RnNumbers {
    double *values;
    int count;
} RnNumbers;

typedef struct RnGltfNode {
    RnMatrix transform;         // to the scene's coordinates
    RnNumbers children, joints; // validated node indices
    RnNumbers morph_weights;
    bool has_parent;
} RnGltfNode;

typedef struct RnGltf {
    RnGltfNode *nodes;
    int node_count;
    RnNumbers roots; // of the default scene
} RnGltf;

// Parses the `content` of a .gltf or .glb file, modifying it in place. Rejects extensions that
// affect the geometry.
[[nodiscard]] RnStatus rn_parse_gltf(RnContext *context, const char *path, RnBytes content,
                                     RnGltf *gltf);

RnMatrix rn_multiply_matrices(const RnMatrix *a, const RnMatrix *b);
