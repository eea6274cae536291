#include "runner/checksums.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/context.h"
#include "core/hash.h"
#include "core/text.h"

// The keys and sections that only set initial state, which a checkpoint overrides.
static const struct {
    const char *model, *section;
} OVERRIDDEN_KEYS[] = {
    {"flow", "initial"},   {"flow", "dye.initial"},          {"shallow", "initial"},
    {"shallow", "bed"},    {"shallow", "terrain"},           {"shallow", "solids"},
    {"shallow", "hulls"},  {"shallow", "pressure"},          {"shallow", "arrival_depth"},
    {"liquid", "initial"}, {"liquid", "particles_per_cell"},
};

static uint64_t hash_text(uint64_t hash, const char *text) {
    return rn_hash(hash, text, strlen(text));
}

const RnChecksum *rn_find_checksum(const RnChecksums *checksums, const char *name) {
    for (int index = 0; index < checksums->count; index++)
        if (strcmp(checksums->items[index].name, name) == 0)
            return &checksums->items[index];
    return nullptr;
}

void rn_put_checksum(RnChecksums *checksums, RnChecksum checksum) {
    const RnChecksum *existing = rn_find_checksum(checksums, checksum.name);
    if (existing) {
        checksums->items[existing - checksums->items] = checksum;
        return;
    }
    RnChecksum *items = realloc(checksums->items, ((size_t)checksums->count + 1) * sizeof *items);
    checksums->is_out_of_memory |= !items;
    if (items) {
        items[checksums->count++] = checksum;
        checksums->items = items;
    }
}

// ---- Files ----

// A path may contain any character, so the entry is named after its hash.
static RnChecksum make_file_checksum(const char *path) {
    RnChecksum checksum = {0};
    snprintf(checksum.name, sizeof checksum.name, "file-%016" PRIx64, hash_text(0, path));
    return checksum;
}

const RnChecksum *rn_find_file_checksum(const RnChecksums *checksums, const char *path) {
    return rn_find_checksum(checksums, make_file_checksum(path).name);
}

static void add_file_values(void *user, const char *, const RnFileRequest *,
                            const RnLoadedArray *array) {
    size_t value_count = 1;
    for (int axis = 0; axis < array->rank; axis++)
        value_count *= (size_t)array->shape[axis];
    RnChecksum checksum = make_file_checksum(array->path);
    const RnChecksum *earlier_use = rn_find_checksum(user, checksum.name);
    uint64_t hash =
        rn_hash(earlier_use ? earlier_use->value : 0, array->shape, sizeof array->shape);
    hash = rn_hash(hash, array->domain.origin, sizeof array->domain.origin);
    hash = rn_hash(hash, array->domain.size, sizeof array->domain.size);
    if (array->precise)
        hash = rn_hash(hash, array->precise, value_count * sizeof *array->precise);
    if (array->values)
        hash = rn_hash(hash, array->values, value_count * sizeof *array->values);
    if (array->offset != 0) {
        hash = rn_hash(hash, &array->offset, sizeof array->offset);
        rn_put_checksum(user, (RnChecksum){RN_OFFSET_MARKER, .value = 1});
    }
    if (array->records)
        hash = rn_hash(hash + array->series_checksum, array->records, array->record_bytes);
    if (array->gaps)
        hash = rn_hash(hash, array->gaps, value_count * sizeof *array->gaps);
    checksum.value = hash;
    rn_put_checksum(user, checksum);
}

void rn_watch_input_files(RnScene *scene, RnChecksums *checksums) {
    (void)rn_scene_watch_files(scene, &(RnFileWatcher){add_file_values, checksums});
}

// ---- Keys ----

// The hash ignores a number's spelling, a map's order, an item's `name` and a file's location.
static uint64_t hash_node(const RnNode *node, const RnChecksums *checksums) {
    if (!node)
        return 0;
    if (node->kind == RN_NODE_TEXT) {
        const RnChecksum *file =
            node->file ? rn_find_file_checksum(checksums, node->text) : nullptr;
        double number;
        return file                                   ? file->value
               : rn_parse_number(node->text, &number) ? rn_hash(1, &number, sizeof number)
                                                      : hash_text(2, node->text);
    }
    if (node->kind == RN_NODE_MAP && node->count == 1 && node->children[0]->file)
        return hash_node(node->children[0], checksums); // {file: NAME} is equivalent to NAME
    uint64_t sum = 0;
    for (int index = 0; index < node->count; index++) {
        const RnNode *child = node->children[index];
        const uint64_t value = hash_node(child, checksums);
        if (!child->key || strcmp(child->key, "name") != 0)
            sum += rn_hash(child->key ? hash_text(0, child->key) : (uint64_t)index, &value,
                           sizeof value);
    }
    return sum;
}

// Manning's n is state unless it is uniform.
static bool has_manning_field(const RnScene *scene) {
    const RnNode *manning = rn_scene_find(scene, "friction.manning"),
                 *zones = rn_scene_find(scene, "friction.zones");
    return (zones && zones->count > 0) ||
           (manning && !(manning->text && rn_parse_number(manning->text, &(double){0})));
}

static bool is_key_overridden(const RnScene *scene, const char *model, const char *key) {
    const RnNode *dye_source = rn_scene_find(scene, "dye.source");
    double rate;
    if (strcmp(key, "dye.bands") == 0) // without a source, the bands are only the initial dye
        return dye_source && rn_parse_number(dye_source->text, &rate) && rate == 0;
    if (strcmp(model, "shallow") == 0 && rn_is_key_within(key, "friction"))
        return has_manning_field(scene);
    for (int index = 0; index < RN_COUNT(OVERRIDDEN_KEYS); index++)
        if (strcmp(OVERRIDDEN_KEYS[index].model, model) == 0 &&
            rn_is_key_within(key, OVERRIDDEN_KEYS[index].section))
            return true;
    return false;
}

static void add_key_checksum(RnChecksums *checksums, const char *key, const RnNode *node) {
    RnChecksum checksum = {.value = hash_node(node, checksums), .is_key = true};
    snprintf(checksum.name, sizeof checksum.name, "%s", key);
    rn_put_checksum(checksums, checksum);
}

void rn_add_key_checksums(const RnScene *scene, const char *model, RnChecksums *checksums) {
    RnKeyInfo key;
    for (int key_index = 0; rn_key_at(key_index, &key) == RN_OK; key_index++) {
        if (!key.model || strcmp(key.model, model) != 0 ||
            !is_key_overridden(scene, model, key.name))
            continue;
        const RnNode *node = rn_scene_find(scene, key.name);
        if (strcmp(key.name, "hulls") != 0) {
            add_key_checksum(checksums, key.name, node);
            continue;
        }
        // Each hull has a checksum, as does the end of the list: hulls can be appended, but not
        // removed.
        for (int index = 0; node && index <= node->count; index++) {
            char item[32];
            snprintf(item, sizeof item, "hulls.%d", index);
            add_key_checksum(checksums, item,
                             index < node->count ? node->children[index] : nullptr);
        }
    }
}

// ---- Storage ----

bool rn_read_checksums(const char *scene_path, RnChecksums *checksums) {
    FILE *file = fopen(scene_path, "r");
    if (!file)
        return false;
    bool is_same_version = false;
    char *line = nullptr, version[32], digits[17];
    RnChecksum checksum = {};
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        if (sscanf(line, "# Written by runnel %31[^,]", version) == 1)
            is_same_version = strcmp(version, rn_version()) == 0;
        if (sscanf(line, "#= %47s %16s", checksum.name, digits) == 2) {
            checksum.value = strtoull(digits, nullptr, 16);
            rn_put_checksum(checksums, checksum);
        }
    }
    free(line);
    fclose(file);
    return is_same_version;
}

void rn_print_checksums(FILE *file, const RnChecksums *checksums) {
    fprintf(file, "\n# Written by runnel %s, for --resume to compare with:\n", rn_version());
    for (int index = 0; index < checksums->count; index++)
        fprintf(file, "#= %s %016" PRIx64 "\n", checksums->items[index].name,
                checksums->items[index].value);
}
