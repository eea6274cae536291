// Distinguishes a run's outputs from the other files in its directory, and removes them.
#include "runner/run.h"

#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

// Every file that a run writes: first the final results, then the files that span the run, then the
// files of each frame. The wildcard is a field or picture name, followed in a frame by its index.
enum { FINAL_PATTERN_COUNT = 5, FIRST_FRAME_PATTERN = 10, PATTERN_COUNT = 15 };
// clang-format off
static const struct {
    const char *directory, *pattern;
} OUTPUT_PATTERNS[PATTERN_COUNT] = {
    {"", "summary.json"}, {"", "report.html"},
    {"final/", "*.npy"}, {"final/", "*.tif"}, {"final/", "*.tif.aux.xml"},
    {"", "checkpoint.rnl"}, {"", "series.csv"}, {"", "outputs.csv"}, {"", "scene.yaml"},
    {"", "fields.nc"},
    {"frames/", "*.png"}, {"fields/", "*.npy"}, {"particles/", "*.ply"},
    {"meshes/", "*.ply"}, {"meshes/", "*.obj"}};

// Names that some model writes although the scene does not list them.
static const char *const IMPLICIT_OUTPUT_NAMES[] = {
    "u", "v", "pressure", "temperature", "dye", "tracers", "leaves", "depth", "level", "bed",
    "max_depth", "arrival_time", "foam", "material", "position", "velocity", "liquid", "surface",
    "max_speed", "max_level", "max_hazard", "infiltration"};
// clang-format on

typedef struct OutputSearch {
    int first_pattern, end_pattern; // a half-open range of OUTPUT_PATTERNS
    const char *suffix;             // appended to each pattern
    bool (*visit)(RnRun *run, struct OutputSearch *search, const char *path);
    double first_removed_index;
    int64_t max_index;   // of the frames that remain
    int64_t frame_index; // of the file being visited
} OutputSearch;

static bool is_requested_by_scene(const RnScene *scene, const char *name) {
    static const char *const keys[] = {"output.images", "output.fields", "output.maps"};
    for (int key = 0; key < RN_COUNT(keys); key++) {
        const RnNode *list = rn_scene_find(scene, keys[key]);
        for (int index = 0; list && index < list->count; index++)
            if (list->children[index]->text && strcmp(list->children[index]->text, name) == 0)
                return true;
    }
    return false;
}

static bool is_output_name(const RnRun *run, const char *name) {
    for (int index = 0; index < RN_COUNT(IMPLICIT_OUTPUT_NAMES); index++)
        if (strcmp(IMPLICIT_OUTPUT_NAMES[index], name) == 0)
            return true;
    return is_requested_by_scene(run->scene, name) ||
           is_requested_by_scene(run->replaced_scene, name);
}

static bool matches_pattern(const RnRun *run, int pattern_index, const char *file_name,
                            OutputSearch *search) {
    char pattern[64], name[NAME_MAX + 1];
    snprintf(pattern, sizeof pattern, "%s%s", OUTPUT_PATTERNS[pattern_index].pattern,
             search->suffix);
    if (fnmatch(pattern, file_name, 0) != 0)
        return false;
    if (*pattern != '*')
        return true;
    snprintf(name, sizeof name, "%.*s", (int)(strlen(file_name) + 1 - strlen(pattern)), file_name);
    if (pattern_index >= FIRST_FRAME_PATTERN) {
        char *separator = strrchr(name, '_');
        const size_t digit_count = separator ? strspn(separator + 1, "0123456789") : 0;
        if (digit_count < 6 || separator[1 + digit_count])
            return false;
        search->frame_index = strtoll(separator + 1, nullptr, 10);
        *separator = 0;
    }
    return is_output_name(run, name);
}

// Visits outputs until the visitor returns true. Returns that output's path, or "".
static RnOutputPath visit_outputs(RnRun *run, OutputSearch *search) {
    RnOutputPath found = {""};
    for (int index = search->first_pattern; index < search->end_pattern && !*found.text; index++) {
        const char *prefix = OUTPUT_PATTERNS[index].directory;
        DIR *directory = opendir(rn_format_output_path(run, "%s", prefix).text);
        for (const struct dirent *entry;
             directory && !*found.text && (entry = readdir(directory));) {
            if (!matches_pattern(run, index, entry->d_name, search))
                continue;
            const RnOutputPath path = rn_format_output_path(run, "%s%s", prefix, entry->d_name);
            if (search->visit(run, search, path.text))
                found = path;
        }
        if (directory)
            closedir(directory);
    }
    return found;
}

// A continuation replaces only the final results.
static RnOutputPath visit_replaced_outputs(RnRun *run,
                                           bool (*visit)(RnRun *, OutputSearch *, const char *)) {
    const int end_pattern = run->is_continuation ? FINAL_PATTERN_COUNT : PATTERN_COUNT;
    return visit_outputs(run,
                         &(OutputSearch){.end_pattern = end_pattern, .suffix = "", .visit = visit});
}

bool rn_is_same_file(const char *path, const char *other_path) {
    struct stat metadata, other;
    return stat(path, &metadata) == 0 && stat(other_path, &other) == 0 &&
           metadata.st_dev == other.st_dev && metadata.st_ino == other.st_ino;
}

static bool references_file(const RnNode *node, const char *path) {
    bool is_referenced = node->file && rn_is_same_file(node->text, path);
    for (int index = 0; index < node->count && !is_referenced; index++)
        is_referenced = references_file(node->children[index], path);
    return is_referenced;
}

bool rn_is_input_file(const RnRun *run, const char *path) {
    return rn_is_same_file(path, run->def.scene) ||
           (run->def.resume && rn_is_same_file(path, run->def.resume)) ||
           references_file(rn_scene_find(run->scene, ""), path);
}

static bool match_input(RnRun *run, OutputSearch *, const char *path) {
    return rn_is_input_file(run, path);
}

RnOutputPath rn_find_replaced_input(RnRun *run) {
    return visit_replaced_outputs(run, match_input);
}

static bool match_any(RnRun *, OutputSearch *, const char *) {
    return true;
}

RnOutputPath rn_find_replaced_output(RnRun *run) {
    return visit_replaced_outputs(run, match_any);
}

static bool remove_output(RnRun *run, OutputSearch *, const char *path) {
    // This run has already replaced fields.nc if it has that file open.
    if (!run->frames.fields || strcmp(path, rn_format_output_path(run, "fields.nc").text) != 0)
        unlink(path);
    return false;
}

// Also removes the temporary ".part" files that a killed run left.
void rn_remove_replaced_outputs(RnRun *run) {
    visit_replaced_outputs(run, remove_output);
    visit_outputs(
        run,
        &(OutputSearch){.end_pattern = PATTERN_COUNT, .suffix = ".part", .visit = remove_output});
}

static bool remove_later_frame(RnRun *, OutputSearch *search, const char *path) {
    if ((double)search->frame_index >= search->first_removed_index)
        unlink(path);
    else if (search->frame_index > search->max_index)
        search->max_index = search->frame_index;
    return false;
}

int64_t rn_remove_frames_from(RnRun *run, double first_index) {
    OutputSearch search = {.first_pattern = FIRST_FRAME_PATTERN,
                           .end_pattern = PATTERN_COUNT,
                           .suffix = "",
                           .visit = remove_later_frame,
                           .first_removed_index = first_index,
                           .max_index = -1};
    visit_outputs(run, &search);
    return search.max_index;
}
