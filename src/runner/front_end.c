// Public access to the engine's text formatting and file decoding, for front ends.
#include "runnel/runner.h"

#include "core/text.h"
#include "io/decoded.h"
#include "io/io.h"

const char *rn_format_byte_count(uint64_t byte_count, char *text, size_t capacity) {
    snprintf(text, capacity, "%s", rn_format_bytes((double)byte_count).text);
    return text;
}

const char *rn_suggest_name(const char *name, RnNames valid_names, char *text, size_t capacity) {
    RnSuggestion suggestion = rn_begin_suggestion(name);
    for (int index = 0; index < valid_names.count; index++)
        rn_add_candidate(&suggestion, valid_names.names[index], strlen(valid_names.names[index]));
    snprintf(text, capacity, "%s", rn_format_suggestion(&suggestion).text);
    return text;
}

typedef struct Exporter {
    RnExportCallback *callback;
    void *user;
} Exporter;

// A file that cannot be serialized for lack of memory is omitted; the browser reports it missing.
static void export_file(void *user, const char *name, const RnFileRequest *request,
                        const RnLoadedArray *array) {
    const Exporter *exporter = user;
    const bool needs_decoding = array->kind != RN_FILE_ARRAY;
    const RnDecodedName decoded_name = rn_make_decoded_name(name, request);
    RnExportedFile file = {.name = needs_decoding ? decoded_name.text : name, .path = array->path};
    char *bytes = needs_decoding ? rn_serialize_decoded_file(array, &file.size) : nullptr;
    file.bytes = bytes;
    if (bytes || !needs_decoding)
        exporter->callback(exporter->user, &file);
    free(bytes);
}

RnStatus rn_scene_export_files(RnScene *scene, RnExportCallback *callback, void *user) {
    if (!callback)
        return RN_INVALID;
    Exporter exporter = {callback, user};
    RN_TRY(rn_scene_watch_files(scene, &(RnFileWatcher){export_file, &exporter}));
    const RnStatus status = rn_scene_check(scene, nullptr);
    RN_TRY(rn_scene_watch_files(scene, &(RnFileWatcher){}));
    return status;
}
