// Accessors for libyaml's documents. Each accepts nullptr for an absent node.
#pragma once

#include <string.h>
#include <yaml.h>

// Returns "" unless `node` is a scalar.
static inline const char *rn_get_yaml_text(const yaml_node_t *node) {
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

// Returns the value of the key `name` in `map`, or nullptr.
static inline yaml_node_t *rn_find_yaml_value(yaml_document_t *document, const yaml_node_t *map,
                                              const char *name) {
    if (!map || map->type != YAML_MAPPING_NODE)
        return nullptr;
    for (const yaml_node_pair_t *pair = map->data.mapping.pairs.start;
         pair < map->data.mapping.pairs.top; pair++)
        if (strcmp(rn_get_yaml_text(yaml_document_get_node(document, pair->key)), name) == 0)
            return yaml_document_get_node(document, pair->value);
    return nullptr;
}

// Returns 0 unless `list` is a sequence.
static inline int rn_count_yaml_items(const yaml_node_t *list) {
    return list && list->type == YAML_SEQUENCE_NODE
               ? (int)(list->data.sequence.items.top - list->data.sequence.items.start)
               : 0;
}

// `index` must be less than the item count.
static inline yaml_node_t *rn_get_yaml_item(yaml_document_t *document, const yaml_node_t *list,
                                            int index) {
    return yaml_document_get_node(document, list->data.sequence.items.start[index]);
}
