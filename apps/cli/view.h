// runnel view: the routes and the HTTP server.
#pragma once

#include "cli.h"

// An input file of the scene.
typedef struct SceneFile {
    struct SceneFile *next;
    char name[PATH_MAX], path[PATH_MAX];
    size_t decoded_size; // 0 if the file at `path` is served unchanged
    char decoded[];
} SceneFile;

enum { TOKEN_DIGIT_COUNT = 32 }; // hexadecimal

typedef struct Site {
    RnContext *context;
    const char *lab_directory;
    const char *source;               // the scene's path or name, or nullptr
    SceneFile *files;                 // as of the last load of the scene
    char root[TOKEN_DIGIT_COUNT + 3]; // "/TOKEN/" with a scene, and otherwise "/"
} Site;

// The body is the open file `descriptor` or, if that is negative, `text` from malloc.
typedef struct Response {
    int status;
    const char *content_type;
    int descriptor;
    char *text;
    size_t size;
} Response;

// view_routes.c
[[nodiscard]] RnStatus load_scene_files(Site *site);
void free_scene_files(Site *site);
Response route_request(Site *site, const char *path);

// view_server.c: the process's one server, which listens on 127.0.0.1 and handles requests on its
// own thread. A *port of 0 is replaced by a free port.
[[nodiscard]] RnStatus start_server(Site *site, int *port);
void stop_server(void);
