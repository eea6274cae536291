// Compares a resumed run's scene and input files with those of the run that wrote its checkpoint.
#include "runner/run.h"

#include <sys/stat.h>

#include "core/text.h"

static bool is_same_scalar(const char *a, const char *b) {
    double first, second;
    return strcmp(a, b) == 0 ||
           (rn_parse_number(a, &first) && rn_parse_number(b, &second) && first == second);
}

static const RnNode *find_matching_child(const RnNode *parent, int index, const RnNode *other) {
    const char *key = parent->children[index]->key;
    if (!key)
        return index < other->count ? other->children[index] : nullptr;
    for (int k = 0; k < other->count; k++)
        if (strcmp(other->children[k]->key, key) == 0)
            return other->children[k];
    return nullptr;
}

static bool is_same_value(const RnNode *a, const RnNode *b) {
    if (!b || a->kind != b->kind || a->count != b->count)
        return false;
    bool is_same = a->kind != RN_NODE_TEXT || is_same_scalar(a->text, b->text);
    for (int k = 0; k < a->count && is_same; k++)
        is_same = is_same_value(a->children[k], find_matching_child(a, k, b));
    return is_same;
}

static const char *get_scalar_text(const RnNode *node) {
    return !node ? "unset" : node->kind == RN_NODE_TEXT ? node->text : nullptr;
}

bool rn_has_key_changed(const RnRun *run, const char *key) {
    const RnNode *old_value = rn_scene_find(run->previous.scene, key);
    const RnNode *new_value = rn_scene_find(run->scene, key);
    return old_value ? !is_same_value(old_value, new_value) : new_value != nullptr;
}

// ---- Overridden keys ----

void rn_load_previous_run(RnRun *run) {
    RnPreviousRun *previous = &run->previous;
    const char *scene_path = previous->scene_path.text;
    if (rn_scene_load(run->context, scene_path, &previous->scene) != RN_OK)
        return;
    previous->is_generated = rn_scene_find(previous->scene, "version") && // a run fills in defaults
                             rn_scene_find(previous->scene, "output.exposure") &&
                             rn_scene_find(previous->scene, "output.colour_bar");
    previous->has_stored_checksums = rn_read_checksums(scene_path, &previous->checksums);
    for (int index = 0; index < previous->checksums.count; index++) {
        const RnChecksum *entry = &previous->checksums.items[index];
        if (strncmp(entry->name, RN_VIDEO_RANGE_PREFIX, strlen(RN_VIDEO_RANGE_PREFIX)) == 0)
            rn_put_checksum(&run->checksums, *entry);
    }
    // Version 0.1.0 decoded the same high terrain to other values.
    if (rn_find_checksum(&run->checksums, RN_OFFSET_MARKER) &&
        !rn_find_checksum(&previous->checksums, RN_OFFSET_MARKER))
        previous->has_stored_checksums = false;
    if (previous->has_stored_checksums)
        return;

    // Without stored checksums, compute them from that scene and the current content of its files.
    previous->checksums.count = 0;
    RnPlan plan;
    rn_watch_input_files(previous->scene, &previous->checksums);
    if (rn_scene_check(previous->scene, &plan) == RN_OK)
        rn_add_key_checksums(previous->scene, plan.model, &previous->checksums);
}

static bool has_file_changed(const RnRun *run, const char *path) {
    const RnChecksum *previous = rn_find_file_checksum(&run->previous.checksums, path);
    const RnChecksum *current = rn_find_file_checksum(&run->checksums, path);
    return previous && current && previous->value != current->value;
}

static const char *find_changed_file(const RnRun *run, const RnNode *node) {
    const char *path =
        node && node->file && has_file_changed(run, node->text) ? node->text : nullptr;
    for (int index = 0; node && index < node->count && !path; index++)
        path = find_changed_file(run, node->children[index]);
    return path;
}

RnStatus rn_check_overridden_keys(const RnRun *run) {
    for (int index = 0; index < run->checksums.count; index++) {
        const RnChecksum *current = &run->checksums.items[index];
        const RnChecksum *previous = rn_find_checksum(&run->previous.checksums, current->name);
        if (!current->is_key || !previous || previous->value == current->value)
            continue;
        if (rn_is_key_within(current->name, "hulls") && previous->value == 0) // an appended hull
            continue;
        const char *path = find_changed_file(run, rn_scene_find(run->scene, current->name));
        return RN_FILE_FAIL(
            run->context, RN_INVALID,
            "\"%s\" has changed%s%s, but %s would override it; restore the previous value, "
            "or start a new run without --resume",
            current->name, path ? " in the file " : "", path ? path : "", run->def.resume);
    }
    return RN_OK;
}

// ---- Notices ----

static bool is_newer_file(const char *path, const char *reference_path) {
    struct stat file, reference;
    return stat(path, &file) == 0 && stat(reference_path, &reference) == 0 &&
           file.st_mtime > reference.st_mtime;
}

static void log_changed_files(const RnRun *run, const RnNode *node) {
    if (node->file && has_file_changed(run, node->text))
        rn_log(run->context, "the input file %s has changed", node->text);
    else if (node->file && !run->previous.has_stored_checksums &&
             is_newer_file(node->text, run->previous.scene_path.text))
        rn_log(run->context, "the input file %s is newer than the run, and may have changed",
               node->text);
    for (int index = 0; index < node->count; index++)
        log_changed_files(run, node->children[index]);
}

// A forgotten --set would otherwise change the physics unnoticed.
void rn_log_scene_changes(const RnRun *run) {
    if (!run->previous.scene)
        return;
    RnKeyInfo key;
    for (int index = 0; rn_key_at(index, &key) == RN_OK; index++) {
        if ((key.model && strcmp(key.model, run->plan.model) != 0) ||
            strcmp(key.name, "time.end") == 0 || !rn_has_key_changed(run, key.name))
            continue;
        const char *old_value = get_scalar_text(rn_scene_find(run->previous.scene, key.name));
        const char *new_value = get_scalar_text(rn_scene_find(run->scene, key.name));
        const bool is_overridden = rn_find_checksum(&run->checksums, key.name);
        if (is_overridden && !rn_find_checksum(&run->previous.checksums, key.name))
            rn_log(run->context, "\"%s\" has changed, but the checkpoint overrides it", key.name);
        else if (!is_overridden && old_value && new_value)
            rn_log(run->context, "\"%s\" was %s, and is now %s", key.name, old_value, new_value);
        else if (!is_overridden)
            rn_log(run->context, "\"%s\" has changed since the checkpoint", key.name);
    }
    log_changed_files(run, rn_scene_find(run->scene, ""));
}
