// The routes of runnel view:
//
//   /, /NAME              the top-level files of the lab directory; also under /TOKEN
//   /TOKEN/scene/text     the scene
//   /TOKEN/scene/about    JSON: the scene's name, and the names of its input files
//   /TOKEN/scene/0 ...    those files; decoded, unless they are .npy arrays or tables
#include "view.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const Response NOT_FOUND = {404, .descriptor = -1}, SERVER_ERROR = {500, .descriptor = -1};

static const char TEXT_TYPE[] = "text/plain; charset=utf-8",
                  BINARY_TYPE[] = "application/octet-stream";

static const char *const CONTENT_TYPES[][2] = {
    {".html", "text/html; charset=utf-8"},
    {".css", "text/css"},
    {".js", "text/javascript"},
    {".wasm", "application/wasm"},
    {".svg", "image/svg+xml"},
    {".woff2", "font/woff2"},
    {".txt", TEXT_TYPE},
};

static Response serve_file(const char *path, const char *content_type) {
    struct stat metadata;
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); // a FIFO must not block
    if (file >= 0 && fstat(file, &metadata) == 0 && S_ISREG(metadata.st_mode) &&
        fcntl(file, F_SETFL, 0) == 0)
        return (Response){200, content_type, file, .size = (size_t)metadata.st_size};
    if (file >= 0)
        close(file);
    return NOT_FOUND;
}

static Response serve_lab_file(const Site *site, const char *name) {
    const char *extension = strrchr(name, '.');
    char path[PATH_MAX];
    if (!extension || *name == '.' || strchr(name, '/') ||
        snprintf(path, sizeof path, "%s/%s", site->lab_directory, name) >= (int)sizeof path)
        return NOT_FOUND;
    for (int k = 0; k < COUNT(CONTENT_TYPES); k++)
        if (strcmp(extension, CONTENT_TYPES[k][0]) == 0)
            return serve_file(path, CONTENT_TYPES[k][1]);
    return NOT_FOUND;
}

// ---- The scene ----

void free_scene_files(Site *site) {
    for (SceneFile *file = site->files, *next; file; file = next) {
        next = file->next;
        free(file);
    }
    site->files = nullptr;
}

// A file is omitted if memory runs out, and the lab then reports it as missing.
static void add_scene_file(void *user, const RnExportedFile *exported) {
    SceneFile **tail = &((Site *)user)->files;
    for (; *tail; tail = &(*tail)->next)
        if (strcmp((*tail)->name, exported->name) == 0)
            return;
    SceneFile *file = *tail = calloc(1, sizeof *file + exported->size);
    if (!file)
        return;
    snprintf(file->name, sizeof file->name, "%s", exported->name);
    snprintf(file->path, sizeof file->path, "%s", exported->path);
    file->decoded_size = exported->size;
    if (exported->bytes)
        memcpy(file->decoded, exported->bytes, exported->size);
}

RnStatus load_scene_files(Site *site) {
    RnScene *scene;
    free_scene_files(site);
    TRY(rn_scene_load(site->context, site->source, &scene));
    const RnStatus status = rn_scene_export_files(scene, add_scene_file, site);
    rn_scene_destroy(scene);
    return status;
}

static Response serve_bytes(const char *content_type, const char *bytes, size_t size) {
    char *copy = malloc(size);
    return copy ? (Response){200, content_type, -1, memcpy(copy, bytes, size), size} : SERVER_ERROR;
}

// The scene is loaded again, so that reloading the page shows an edit. The lab reports its errors.
static Response serve_scene_manifest(Site *site) {
    Response response = {200, "application/json", .descriptor = -1};
    FILE *text = open_memstream(&response.text, &response.size);
    if (!text)
        return SERVER_ERROR;
    (void)load_scene_files(site);
    const char *slash = strrchr(site->source, '/');
    fputs("{\"name\": ", text);
    print_json_string(text, slash ? slash + 1 : site->source);
    fputs(", \"files\": [", text);
    for (const SceneFile *file = site->files; file; file = file->next) {
        print_json_string(text, file->name);
        fputs(file->next ? ", " : "", text);
    }
    fputs("]}\n", text);
    fclose(text);
    return response;
}

static Response serve_scene_text(const Site *site) {
    Response response = serve_file(site->source, TEXT_TYPE);
    const RnBuiltInScene *built_in =
        response.descriptor < 0 ? rn_find_built_in_scene(site->context, site->source) : nullptr;
    return built_in ? serve_bytes(TEXT_TYPE, built_in->yaml, strlen(built_in->yaml)) : response;
}

static Response serve_scene_resource(Site *site, const char *name) {
    if (strcmp(name, "about") == 0)
        return serve_scene_manifest(site);
    if (strcmp(name, "text") == 0)
        return serve_scene_text(site);
    const size_t digit_count = strspn(name, "0123456789");
    const SceneFile *file = digit_count && !name[digit_count] ? site->files : nullptr;
    for (long index = strtol(name, nullptr, 10); file && index > 0; index--)
        file = file->next;
    if (!file)
        return NOT_FOUND;
    return file->decoded_size ? serve_bytes(BINARY_TYPE, file->decoded, file->decoded_size)
                              : serve_file(file->path, BINARY_TYPE);
}

// A constant-time comparison, so that timing does not reveal the token.
static bool starts_with_root(const Site *site, const char *path) {
    const size_t length = strlen(site->root);
    if (strlen(path) < length)
        return false;
    volatile int difference = 0;
    for (size_t index = 0; index < length; index++)
        difference |= path[index] ^ site->root[index];
    return difference == 0;
}

Response route_request(Site *site, const char *path) {
    static const char SCENE_PREFIX[] = "scene/";
    if (*path != '/')
        return NOT_FOUND;
    const bool has_token = site->source && starts_with_root(site, path);
    const char *name = path + (has_token ? strlen(site->root) : 1);
    if (has_token && strncmp(name, SCENE_PREFIX, strlen(SCENE_PREFIX)) == 0)
        return serve_scene_resource(site, name + strlen(SCENE_PREFIX));
    return serve_lab_file(site, *name ? name : "index.html");
}
