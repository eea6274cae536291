// Serializes the scene tree as YAML.
#include "io/yaml_write.h"

#include <string.h>
#include <yaml.h>

#include "core/text.h"
#include "io/io.h"

// YAML 1.1 parsers read 1e-3 as a string, and 1.0e-3 as a number.
static const char *format_portable_number(const char *text, char *buffer, size_t size) {
    const size_t mantissa_length = strspn(text, "+-0123456789."),
                 exponent_index = mantissa_length + 1;
    if (!mantissa_length || (text[mantissa_length] != 'e' && text[mantissa_length] != 'E') ||
        strlen(text) + 4 > size || !rn_parse_number(text, &(double){0}))
        return text;
    snprintf(buffer, size, "%.*s%se%s%s", (int)mantissa_length, text, strchr(text, '.') ? "" : ".0",
             text[exponent_index] == '-' || text[exponent_index] == '+' ? "" : "+",
             text + exponent_index);
    return buffer;
}

static int add_scalar(yaml_document_t *document, const char *text, bool quoted) {
    return yaml_document_add_scalar(document, nullptr, (yaml_char_t *)text, -1,
                                    quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                           : YAML_ANY_SCALAR_STYLE);
}

// Returns the node's ID in the document, or 0 on failure.
static int add_node(yaml_document_t *document, const RnNode *node, bool omit_directories) {
    char buffer[64];
    if (omit_directories && node->file && rn_measure_directory(node->text))
        return add_scalar(document, node->text + rn_measure_directory(node->text), true);
    if (node->kind == RN_NODE_TEXT)
        return add_scalar(document,
                          node->is_string
                              ? node->text
                              : format_portable_number(node->text, buffer, sizeof buffer),
                          node->is_string || !*node->text); // an unquoted empty value is null

    const bool is_list_of_maps = node->count && node->children[0]->kind == RN_NODE_MAP;
    const int node_id =
        node->kind == RN_NODE_MAP
            ? yaml_document_add_mapping(document, nullptr, YAML_BLOCK_MAPPING_STYLE)
            : yaml_document_add_sequence(document, nullptr,
                                         is_list_of_maps ? YAML_BLOCK_SEQUENCE_STYLE
                                                         : YAML_FLOW_SEQUENCE_STYLE);
    for (int k = 0; node_id && k < node->count; k++) {
        const RnNode *child = node->children[k];
        const int key = child->key ? add_scalar(document, child->key, false) : 0;
        const int value = add_node(document, child, omit_directories);
        if (!value || (child->key && !key) ||
            !(key ? yaml_document_append_mapping_pair(document, node_id, key, value)
                  : yaml_document_append_sequence_item(document, node_id, value)))
            return 0;
    }
    return node_id;
}

bool rn_emit_scene(const RnScene *scene, bool omit_directories, FILE *file) {
    yaml_emitter_t emitter;
    yaml_document_t document;
    if (!yaml_emitter_initialize(&emitter))
        return false;
    yaml_emitter_set_output_file(&emitter, file);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    bool written = yaml_document_initialize(&document, nullptr, nullptr, nullptr, 1, 1);
    if (written && !add_node(&document, rn_scene_find(scene, ""), omit_directories)) {
        yaml_document_delete(&document);
        written = false;
    }
    written = written && yaml_emitter_dump(&emitter, &document) && yaml_emitter_flush(&emitter);
    yaml_emitter_delete(&emitter);
    return written;
}

RnStatus rn_scene_save(RnContext *context, const RnScene *scene, const char *path) {
    RN_REQUIRE_ARGUMENT(context, scene);
    RnAtomicFile output;
    RN_TRY(rn_open_atomic_file(context, path, &output));
    return rn_commit_atomic_file(context, &output, rn_emit_scene(scene, false, output.file));
}
