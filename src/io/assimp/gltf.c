#include "io/assimp/gltf.h"

#include <math.h>

#include "core/text.h"
#include "io/yaml_node.h"

enum { GLB_LENGTH_OFFSET = 12, GLB_JSON_OFFSET = 20, MAX_NODE_DEPTH = 256 };

typedef struct Parser {
    RnContext *context;
    const char *path;
    yaml_document_t document; // JSON is YAML
    const yaml_node_t *root;
    bool is_corrupt;
} Parser;

// ---- JSON accessors: each accepts nullptr for an absent value ----

static const yaml_node_t *get_member(Parser *parser, const yaml_node_t *object, const char *name) {
    return rn_find_yaml_value(&parser->document, object, name);
}

static const yaml_node_t *get_item(Parser *parser, const yaml_node_t *array, double index) {
    return index >= 0 && index < rn_count_yaml_items(array)
               ? rn_get_yaml_item(&parser->document, array, (int)index)
               : nullptr;
}

static double get_number(const yaml_node_t *node, double default_value) {
    double number;
    return rn_parse_number(rn_get_yaml_text(node), &number) ? number : default_value;
}

static RnNumbers get_numbers(Parser *parser, const yaml_node_t *object, const char *name) {
    const yaml_node_t *array = get_member(parser, object, name);
    RnNumbers numbers = {.count = rn_count_yaml_items(array)};
    if (numbers.count && !(numbers.values = malloc((size_t)numbers.count * sizeof(double)))) {
        parser->is_corrupt = true;
        numbers.count = 0;
    }
    for (int k = 0; k < numbers.count; k++)
        numbers.values[k] = get_number(get_item(parser, array, k), NAN);
    return numbers;
}

static RnNumbers get_node_indices(Parser *parser, const yaml_node_t *object, const char *name,
                                  int node_count) {
    RnNumbers indices = get_numbers(parser, object, name);
    for (int k = 0; k < indices.count; k++) {
        if (!(indices.values[k] >= 0 && indices.values[k] < node_count)) {
            parser->is_corrupt = true;
            indices.count = 0;
        }
    }
    return indices;
}

// The item of the top-level array `array_name` whose index is the member `name` of `object`.
static const yaml_node_t *follow_index(Parser *parser, const yaml_node_t *object, const char *name,
                                       const char *array_name, double default_value) {
    return get_item(parser, get_member(parser, parser->root, array_name),
                    get_number(get_member(parser, object, name), default_value));
}

// ---- glTF ----

// An extension that is used but not required has a fallback, but for these three the fallback has
// different geometry. assimp decodes Draco, or reports that it cannot.
static bool changes_geometry(const char *name, bool is_required) {
    static const char *const ignored_prefixes[] = {"KHR_materials_", "KHR_texture_", "EXT_texture_",
                                                   "KHR_lights_", "KHR_draco_mesh_compression"};
    if (!is_required)
        return strcmp(name, "EXT_mesh_gpu_instancing") == 0 ||
               strcmp(name, "KHR_node_visibility") == 0 ||
               strcmp(name, "KHR_mesh_quantization") == 0;
    for (int k = 0; k < RN_COUNT(ignored_prefixes); k++)
        if (strncmp(name, ignored_prefixes[k], strlen(ignored_prefixes[k])) == 0)
            return false;
    return true;
}

static RnStatus check_extensions(Parser *parser) {
    for (int is_required = 0; is_required < 2; is_required++) {
        const yaml_node_t *names =
            get_member(parser, parser->root, is_required ? "extensionsRequired" : "extensionsUsed");
        for (int k = 0; k < rn_count_yaml_items(names); k++) {
            const char *name = rn_get_yaml_text(get_item(parser, names, k));
            if (changes_geometry(name, is_required))
                return RN_INVALID_FILE(parser,
                                       " uses the glTF extension %.80s, which is unsupported; "
                                       "export it without that extension",
                                       name);
        }
    }
    return RN_OK;
}

RnMatrix rn_multiply_matrices(const RnMatrix *a, const RnMatrix *b) {
    RnMatrix product = {0};
    for (int row = 0; row < 3; row++) {
        product.rows[row][3] = a->rows[row][3];
        for (int column = 0; column < 4; column++)
            for (int k = 0; k < 3; k++)
                product.rows[row][column] += a->rows[row][k] * b->rows[k][column];
    }
    return product;
}

static double get_component(Parser *parser, const yaml_node_t *node, const char *name, int index,
                            double default_value) {
    return get_number(get_item(parser, get_member(parser, node, name), index), default_value);
}

// A `matrix` by columns, or translation x rotation x scale with a quaternion (x, y, z, w).
static RnMatrix read_local_transform(Parser *parser, const yaml_node_t *node) {
    double q[4];
    for (int k = 0; k < 4; k++)
        q[k] = get_component(parser, node, "rotation", k, k == 3);
    const double factor = 2 / (q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
    RnMatrix matrix;
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        const double scale = get_component(parser, node, "scale", i, 1);
        matrix.rows[i][i] = scale * (1 - factor * (q[j] * q[j] + q[k] * q[k]));
        matrix.rows[j][i] = scale * factor * (q[i] * q[j] + q[k] * q[3]);
        matrix.rows[k][i] = scale * factor * (q[i] * q[k] - q[j] * q[3]);
        matrix.rows[i][3] = get_component(parser, node, "translation", i, 0);
    }
    for (int k = 0; k < 12; k++)
        matrix.rows[k % 3][k / 3] =
            get_component(parser, node, "matrix", 4 * (k / 3) + k % 3, matrix.rows[k % 3][k / 3]);
    return matrix;
}

static void apply_parent_transform(Parser *parser, RnGltf *gltf, const RnGltfNode *parent,
                                   int depth) {
    parser->is_corrupt |= depth == MAX_NODE_DEPTH;
    for (int k = 0; k < parent->children.count && !parser->is_corrupt; k++) {
        RnGltfNode *child = &gltf->nodes[(int)parent->children.values[k]];
        child->transform = rn_multiply_matrices(&parent->transform, &child->transform);
        apply_parent_transform(parser, gltf, child, depth + 1);
    }
}

static void read_nodes(Parser *parser, const yaml_node_t *array, RnGltf *gltf) {
    for (int index = 0; index < gltf->node_count; index++) {
        const yaml_node_t *json = get_item(parser, array, index);
        RnGltfNode *node = &gltf->nodes[index];
        node->transform = read_local_transform(parser, json);
        node->children = get_node_indices(parser, json, "children", gltf->node_count);
        node->joints = get_node_indices(parser, follow_index(parser, json, "skin", "skins", -1),
                                        "joints", gltf->node_count);
        node->morph_weights = get_numbers(parser,
                                          get_member(parser, json, "weights")
                                              ? json
                                              : follow_index(parser, json, "mesh", "meshes", -1),
                                          "weights");
        for (int k = 0; k < node->children.count; k++) {
            RnGltfNode *child = &gltf->nodes[(int)node->children.values[k]];
            parser->is_corrupt |= child->has_parent;
            child->has_parent = true;
        }
    }
    for (int index = 0; index < gltf->node_count; index++)
        if (!gltf->nodes[index].has_parent)
            apply_parent_transform(parser, gltf, &gltf->nodes[index], 0);
}

// libyaml rejects some characters and escapes that JSON allows. They occur only in names, which
// are not needed.
static RnBytes extract_json(RnBytes content) {
    if (content.size > GLB_JSON_OFFSET && memcmp(content.bytes, "glTF", 4) == 0) {
        const size_t length = rn_load_unsigned(content.bytes + GLB_LENGTH_OFFSET, 4, false);
        const size_t available = content.size - GLB_JSON_OFFSET;
        content =
            (RnBytes){content.bytes + GLB_JSON_OFFSET, length < available ? length : available};
    }
    for (char *byte = content.bytes; byte < content.bytes + content.size; byte++) {
        if ((unsigned char)*byte < ' ' || (unsigned char)*byte > '~') {
            *byte = ' ';
        } else if (*byte == '\\') {
            *byte++ = '_';
            *byte = '_'; // at worst, the null terminator
        }
    }
    return content;
}

RnStatus rn_parse_gltf(RnContext *context, const char *path, RnBytes content, RnGltf *gltf) {
    Parser parser = {context, .path = path};
    const RnBytes json = extract_json(content);
    yaml_parser_t yaml;
    if (!yaml_parser_initialize(&yaml))
        return RN_OUT_OF_MEMORY(context, path);
    yaml_parser_set_input_string(&yaml, (const unsigned char *)json.bytes, json.size);
    if (!yaml_parser_load(&yaml, &parser.document))
        return RN_INVALID_FILE(&parser,
                               " is corrupt, truncated or in another format (invalid JSON: %s)",
                               yaml.problem ? yaml.problem : "out of memory");
    parser.root = yaml_document_get_root_node(&parser.document);
    const char *version =
        rn_get_yaml_text(get_member(&parser, get_member(&parser, parser.root, "asset"), "version"));
    if (*version == '1')
        return RN_INVALID_FILE(
            &parser, " has the glTF version %.20s, expected 2.0; export it again", version);
    RN_TRY(check_extensions(&parser));
    const yaml_node_t *nodes = get_member(&parser, parser.root, "nodes");
    gltf->node_count = rn_count_yaml_items(nodes);
    if (!(gltf->nodes = calloc((size_t)gltf->node_count + 1, sizeof *gltf->nodes)))
        return RN_OUT_OF_MEMORY(context, path);
    read_nodes(&parser, nodes, gltf);
    gltf->roots =
        get_node_indices(&parser, follow_index(&parser, parser.root, "scene", "scenes", 0), "nodes",
                         gltf->node_count);
    return parser.is_corrupt
               ? RN_INVALID_FILE(&parser,
                                 " is corrupt: its nodes do not form trees of at most %d levels",
                                 MAX_NODE_DEPTH)
               : RN_OK;
}
