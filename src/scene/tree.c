// The scene tree, addressed by dotted paths.
#include "scene/scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_KEYS_PER_MAP = 256 };

// A path split at its dots.
typedef struct Path {
    char text[RN_KEY_LENGTH];
    const char *parts[RN_MAX_SCENE_DEPTH];
    int count;
} Path;

RnStatus rn_prefix_error_location(RnScene *scene, const RnNode *node, RnStatus status) {
    RnContext *context = scene->context;
    const RnPlace location = node->place;
    if (location.source && location.line)
        rn_set_error(context, "", "%s:%d:%d: %s", location.source, location.line, location.column,
                     context->error);
    else if (location.source)
        rn_set_error(context, "", "%s: %s", location.source, context->error);
    return status;
}

static bool split_path(const char *key, Path *path) {
    path->count = 0;
    if (snprintf(path->text, sizeof path->text, "%s", key) >= (int)sizeof path->text)
        return false;
    for (char *rest = *key ? path->text : nullptr; rest;) {
        const char *part = rest;
        if ((rest = strchr(rest, '.')))
            *rest++ = '\0';
        if (!*part || path->count == RN_MAX_SCENE_DEPTH)
            return false;
        path->parts[path->count++] = part;
    }
    return true;
}

// Returns -1 unless `part` consists of digits.
static int parse_index(const char *part) {
    const size_t digit_count = strspn(part, "0123456789");
    return digit_count < 9 && !part[digit_count] ? (int)strtol(part, nullptr, 10) : -1;
}

static RnNode **get_mutable_children(const RnNode *node) {
    return (RnNode **)node->children;
}

static int find_child_index(const RnNode *parent, const char *part) {
    if (parent->kind == RN_NODE_LIST && parse_index(part) >= 0)
        return parse_index(part) < parent->count ? parse_index(part) : -1;
    for (int k = 0; k < parent->count; k++) {
        const RnNode *child = parent->children[k];
        const RnNode *name = parent->kind == RN_NODE_LIST ? rn_find_child(child, "name") : nullptr;
        const char *label = name ? name->text : child->key;
        if (label && strcmp(label, part) == 0)
            return k;
    }
    return -1;
}

const RnNode *rn_find_child(const RnNode *map, const char *key) {
    const int index = map->kind == RN_NODE_MAP ? find_child_index(map, key) : -1;
    return index < 0 ? nullptr : map->children[index];
}

// Follows at most `max_depth` parts of `path`, and sets *depth to the number that exist.
static RnNode *follow_path(const RnScene *scene, const Path *path, int max_depth, int *depth) {
    RnNode *node = scene->root;
    for (*depth = 0; *depth < max_depth; ++*depth) {
        const int index = find_child_index(node, path->parts[*depth]);
        if (index < 0)
            break;
        node = get_mutable_children(node)[index];
    }
    return node;
}

const RnNode *rn_scene_find(const RnScene *scene, const char *key) {
    Path path;
    int depth;
    if (!scene || !key || !split_path(key, &path))
        return nullptr;
    const RnNode *node = follow_path(scene, &path, path.count, &depth);
    return depth == path.count ? node : nullptr;
}

const RnNode *rn_find_nearest_node(const RnScene *scene, const char *key) {
    Path path;
    int depth;
    return split_path(key, &path) ? follow_path(scene, &path, path.count, &depth) : scene->root;
}

static void destroy_node(RnScene *scene, RnNode *node) {
    if (!node)
        return;
    for (int k = 0; k < node->count; k++)
        destroy_node(scene, get_mutable_children(node)[k]);
    rn_release(scene->context, get_mutable_children(node));
    rn_release(scene->context, node);
    scene->node_count--;
}

static RnNode *create_node(RnScene *scene, RnNodeKind kind, const char *key, const char *text,
                           RnPlace location) {
    const size_t key_size = key ? strlen(key) + 1 : 0, text_size = text ? strlen(text) + 1 : 0;
    RnNode *node = rn_allocate(scene->context, sizeof *node + key_size + text_size);
    if (!node)
        return nullptr;
    char *strings = (char *)(node + 1);
    *node = (RnNode){.kind = kind,
                     .key = key ? memcpy(strings, key, key_size) : nullptr,
                     .text = text ? memcpy(strings + key_size, text, text_size) : nullptr,
                     .place = location};
    scene->node_count++;
    return node;
}

// The child array doubles its capacity whenever the count reaches a power of two.
static bool append_child(RnScene *scene, RnNode *parent, RnNode *child) {
    const size_t count = (size_t)parent->count;
    if ((count & (count - 1)) == 0) {
        RnNode **grown = rn_allocate(scene->context, (2 * count + 1) * sizeof(RnNode *));
        if (!grown)
            return false;
        if (count)
            memcpy(grown, parent->children, count * sizeof(RnNode *));
        rn_release(scene->context, get_mutable_children(parent));
        parent->children = (const RnNode *const *)grown;
    }
    get_mutable_children(parent)[parent->count++] = child;
    return true;
}

// Creates the nodes for parts[depth ...], ending in `value`. A part "0" makes its parent a list.
static RnNode *create_branch(RnScene *scene, const Path *path, int depth, bool in_list,
                             const RnNode *value) {
    const char *key = in_list ? nullptr : path->parts[depth];
    if (depth + 1 == path->count)
        return create_node(scene, value->kind, key, value->text, value->place);
    const bool is_list = parse_index(path->parts[depth + 1]) == 0;
    RnNode *node =
        create_node(scene, is_list ? RN_NODE_LIST : RN_NODE_MAP, key, nullptr, value->place);
    RnNode *child = node ? create_branch(scene, path, depth + 1, is_list, value) : nullptr;
    if (child && append_child(scene, node, child))
        return node;
    destroy_node(scene, child);
    destroy_node(scene, node);
    return nullptr;
}

static void remove_child(RnScene *scene, RnNode *parent, int index) {
    RnNode **children = get_mutable_children(parent);
    destroy_node(scene, children[index]);
    memmove(children + index, children + index + 1,
            (size_t)(--parent->count - index) * sizeof(RnNode *));
}

static RnStatus check_insertion(RnScene *scene, const RnNode *parent, const char *key,
                                const char *part) {
    RnContext *context = scene->context;
    if (parent->kind == RN_NODE_TEXT)
        return RN_INVALID_ARGUMENT(context, "",
                                   "cannot set \"%s\": the parent of \"%s\" is the scalar "
                                   "\"%.80s\", expected a map or a list",
                                   key, part, parent->text);
    if (parent->kind == RN_NODE_LIST && parse_index(part) != parent->count)
        return RN_INVALID_ARGUMENT(
            context, "",
            "cannot set \"%s\": the list has %d items, and none has the index or name \"%s\"", key,
            parent->count, part);
    if (parent->kind == RN_NODE_MAP && parent->count == MAX_KEYS_PER_MAP)
        return RN_INVALID_ARGUMENT(context, "", "a map may have at most %d keys", MAX_KEYS_PER_MAP);
    if (scene->node_count >= RN_MAX_SCENE_VALUES)
        return RN_INVALID_ARGUMENT(context, "", "a scene may have at most %d values",
                                   RN_MAX_SCENE_VALUES);
    return RN_OK;
}

static RnStatus put_root(RnScene *scene, const RnNode *value) {
    if (value->kind != RN_NODE_MAP)
        return RN_INVALID_ARGUMENT(scene->context, "",
                                   "the root of a scene must be a map, such as \"model: flow\"");
    RnNode *root = create_node(scene, RN_NODE_MAP, nullptr, nullptr, value->place);
    if (!root)
        return RN_NO_MEMORY;
    destroy_node(scene, scene->root);
    scene->root = root;
    return RN_OK;
}

static RnStatus put_value(RnScene *scene, const char *key, const RnNode *value) {
    Path path;
    if (!split_path(key, &path))
        return RN_INVALID_ARGUMENT(
            scene->context, "",
            "\"%.80s\" is not a key, expected 1 to %d dot-separated names in under %d bytes", key,
            RN_MAX_SCENE_DEPTH, RN_KEY_LENGTH);
    if (path.count == 0)
        return put_root(scene, value);

    int depth;
    RnNode *parent = follow_path(scene, &path, path.count - 1, &depth);
    const int index = find_child_index(parent, path.parts[depth]);
    if (value->kind == RN_NODE_NOTHING) {
        if (index >= 0)
            remove_child(scene, parent, index);
        return RN_OK;
    }
    if (index < 0)
        RN_TRY(check_insertion(scene, parent, key, path.parts[depth]));
    RnNode *branch = create_branch(scene, &path, depth, parent->kind == RN_NODE_LIST, value);
    if (!branch)
        return RN_NO_MEMORY;
    if (index >= 0) {
        destroy_node(scene, get_mutable_children(parent)[index]);
        get_mutable_children(parent)[index] = branch;
    } else if (!append_child(scene, parent, branch)) {
        destroy_node(scene, branch);
        return RN_NO_MEMORY;
    }
    return RN_OK;
}

// Consecutive values nearly always have the same source name, so only the latest string is
// compared.
const char *rn_intern_string(RnScene *scene, const char *text) {
    if (scene->strings && strcmp(scene->strings->bytes, text) == 0)
        return scene->strings->bytes;
    const size_t size = strlen(text) + 1;
    char *copy = rn_arena_allocate(scene->context, &scene->strings, size);
    return copy ? memcpy(copy, text, size) : nullptr;
}

RnStatus rn_scene_put(RnScene *scene, const char *key, RnNodeKind kind, const char *text,
                      const RnPlace *place) {
    if (!scene)
        return RN_INVALID;
    if (!key || (kind == RN_NODE_TEXT && !text))
        return RN_INVALID_ARGUMENT(scene->context, "", "\"%s\" must not be NULL",
                                   key ? "text" : "key");
    if ((unsigned)kind > RN_NODE_NOTHING)
        return RN_INVALID_ARGUMENT(scene->context, "", "\"kind\" is %d, expected an RnNodeKind",
                                   kind);
    RnNode value = {.kind = kind, .text = kind == RN_NODE_TEXT ? text : nullptr};
    if (place)
        value.place = *place;
    if (value.place.source && !(value.place.source = rn_intern_string(scene, value.place.source)))
        return RN_NO_MEMORY;
    const RnStatus status = put_value(scene, key, &value);
    return status == RN_OK ? RN_OK : rn_prefix_error_location(scene, &value, status);
}

RnStatus rn_scene_set(RnScene *scene, const char *key, const char *text) {
    return rn_scene_put(scene, key, RN_NODE_TEXT, text, nullptr);
}

RnStatus rn_scene_create(RnContext *context, RnScene **scene) {
    if (!context || !scene)
        return RN_INVALID;
    RnScene *created = rn_allocate(context, sizeof *created);
    if (!created)
        return RN_NO_MEMORY;
    created->context = context;
    const RnStatus status = put_root(created, &(RnNode){.kind = RN_NODE_MAP});
    if (status == RN_OK)
        *scene = created;
    else
        rn_release(context, created);
    return status;
}

RnStatus rn_scene_watch_files(RnScene *scene, const RnFileWatcher *watcher) {
    if (!scene || !watcher)
        return RN_INVALID;
    scene->watcher = *watcher;
    return RN_OK;
}

RnStatus rn_scene_set_reader(RnScene *scene, const RnArrayReader *reader) {
    if (!scene || !reader)
        return RN_INVALID;
    if (scene->reader.close)
        scene->reader.close(scene->reader.user);
    scene->reader = *reader;
    return RN_OK;
}

void rn_scene_purge_files(RnScene *scene) {
    if (!scene || !scene->reader.purge)
        return;
    scene->reader.purge(scene->reader.user);
    scene->def = nullptr;
}

void rn_discard_check(RnScene *scene) {
    if (scene->rain.series)
        scene->rain.series->release(scene->rain.series->user);
    rn_arena_release(scene->context, &scene->check_arena);
    scene->rain = (RnSceneSeries){};
    scene->def = nullptr;
    scene->tables = nullptr;
    scene->feature_lists = nullptr;
}

void rn_scene_destroy(RnScene *scene) {
    if (!scene)
        return;
    (void)rn_scene_set_reader(scene, &(RnArrayReader){0});
    destroy_node(scene, scene->root);
    rn_arena_release(scene->context, &scene->strings);
    rn_arena_release(scene->context, &scene->borrowed_arrays);
    rn_discard_check(scene);
    rn_release(scene->context, scene);
}
