// Detection of unknown keys, with spelling suggestions.
#include "scene/scene.h"

#include <stdio.h>
#include <string.h>

#include "core/text.h"

// Returns the part of `name` after "section.", or nullptr if `name` is not in `section`.
static const char *strip_section(const char *name, const char *section) {
    const size_t length = strlen(section);
    if (strncmp(name, section, length) != 0 || (length && name[length] != '.'))
        return nullptr;
    return name + length + (length > 0);
}

// Whether an earlier key already starts with the first `length` characters of key `index`.
static bool is_duplicate_prefix(const RnModelType *type, int index, size_t length) {
    const char *name = rn_get_key(type, index)->info.name;
    for (int k = 0; k < index; k++)
        if (strncmp(rn_get_key(type, k)->info.name, name, length + 1) == 0)
            return true;
    return false;
}

static RnStatus reject_unknown_key(RnScene *scene, const RnNode *node, const char *section) {
    RnSuggestion sibling_match = rn_begin_suggestion(node->key), global_match = sibling_match;
    const RnKey *key, *misplaced = nullptr; // a valid name in the wrong section
    for (int k = 0; (key = rn_get_key(scene->type, k)); k++) {
        const char *name = key->info.name, *relative_name = strip_section(name, section);
        if (relative_name &&
            !is_duplicate_prefix(scene->type, k,
                                 (size_t)(relative_name - name) + strcspn(relative_name, ".")))
            rn_add_candidate(&sibling_match, relative_name, strcspn(relative_name, "."));
        rn_add_candidate(&global_match, name, strlen(name));
        const char *last_dot = strrchr(name, '.');
        if (!misplaced && strcmp(last_dot ? last_dot + 1 : name, node->key) == 0)
            misplaced = key;
    }
    RnText hint = rn_format_suggestion(
        !*section && sibling_match.distance > 2 && global_match.distance <= 1 ? &global_match
                                                                              : &sibling_match);
    if (strchr(node->key, '['))
        hint = (RnText){"a list index follows a dot, as in \"solids.0.radius\""};
    // A Boolean yields to a near match: "viscosity" rarely means "terms.viscosity".
    else if (misplaced && (misplaced->info.type != RN_KEY_BOOLEAN || global_match.distance > 1))
        snprintf(hint.text, sizeof hint.text, "did you mean \"%s\"?", misplaced->info.name);
    return RN_INVALID_NODE(scene, node, "unknown key \"%s\"%s%s%s (%s)", node->key,
                           *section ? " in \"" : "", section, *section ? "\"" : "", hint.text);
}

RnStatus rn_check_key_names(RnScene *scene, const RnNode *map, const char *section) {
    for (int child = 0; child < map->count; child++) {
        const RnNode *node = map->children[child];
        char path[2 * RN_KEY_LENGTH];
        snprintf(path, sizeof path, "%s%s%s", section, *section ? "." : "", node->key);

        const RnKey *key;
        for (int k = 0; (key = rn_get_key(scene->type, k)); k++)
            if (strcmp(key->info.name, path) == 0 || strip_section(key->info.name, path))
                break;
        if (!key)
            return reject_unknown_key(scene, node, section);
        const char *member_name = strip_section(key->info.name, path);
        if (!member_name)
            continue;
        if (node->kind == RN_NODE_MAP)
            RN_TRY(rn_check_key_names(scene, node, path));
        else if (node->kind != RN_NODE_TEXT || (*node->text && key->info.type != RN_KEY_BOUNDARY))
            return RN_INVALID_NODE(scene, node,
                                   "\"%s\" must be a map with keys such as \"%s\", not %s", path,
                                   member_name, rn_get_node_kind_name(node));
    }
    return RN_OK;
}

bool rn_is_valid_name(const char *text) {
    return *text && strlen(text) <= 100 && !strpbrk(text, "\r\n\t");
}

RnStatus rn_check_member_names(RnScene *scene, const RnNode *map, const char *map_name,
                               const RnKeys *keys, int index) {
    char path[RN_KEY_LENGTH];
    snprintf(path, sizeof path, index < 0 ? "%s" : "%s.%d", map_name, index);
    if (map->kind != RN_NODE_MAP)
        return RN_INVALID_NODE(scene, map, "\"%s\" must be a map with keys such as \"%s\", not %s",
                               path, keys->keys[0].info.name, rn_get_node_kind_name(map));
    for (int child = 0; child < map->count; child++) {
        const RnNode *node = map->children[child];
        RnSuggestion suggestion = rn_begin_suggestion(node->key);
        bool is_known = index >= 0 && strcmp(node->key, "name") == 0;
        if (is_known && (node->kind != RN_NODE_TEXT || !rn_is_valid_name(node->text)))
            return RN_INVALID_NODE(scene, node, "\"name\" must be one line of 1 to 100 bytes");
        ((RnNode *)node)->is_string |= is_known;
        for (const RnKey *key = keys->keys; key < keys->keys + keys->count; key++) {
            is_known = is_known || strcmp(key->info.name, node->key) == 0;
            rn_add_candidate(&suggestion, key->info.name, strlen(key->info.name));
        }
        if (!is_known)
            return RN_INVALID_NODE(scene, node, "unknown key \"%s\" in \"%s\" (%s)", node->key,
                                   path, rn_format_suggestion(&suggestion).text);
    }
    for (const RnKey *key = keys->keys; key < keys->keys + keys->count; key++)
        if (key->info.required && !rn_find_child(map, key->info.name))
            return RN_INVALID_NODE(scene, map, "\"%s\" requires \"%s\"", path, key->info.name);
    return RN_OK;
}
