// runnel view: serves the lab, opens it in a browser, and waits for a signal.
#include "view.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

extern char **environ;

#ifdef __APPLE__
#define OPEN_COMMAND "open"
#else
#define OPEN_COMMAND "xdg-open"
#endif

// The browser has its own process group, so that it survives Ctrl-C. A failure is ignored, since
// the URL has been printed.
static void open_in_browser(const char *url) {
    pid_t pid;
    sigset_t empty_set;
    posix_spawnattr_t attributes;
    sigemptyset(&empty_set);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &empty_set);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    posix_spawnp(&pid, OPEN_COMMAND, nullptr, &attributes,
                 (char *[]){OPEN_COMMAND, (char *)url, nullptr}, environ);
    posix_spawnattr_destroy(&attributes);
}

// Every local user can connect to the port, so the scene is served under a random path.
static RnStatus generate_token(Site *site) {
    uint64_t bits[TOKEN_DIGIT_COUNT / 16];
    if (getentropy(bits, sizeof bits) != 0)
        return FAIL(site->context, RN_INVALID, "cannot generate the URL's token: %s",
                    strerror(errno));
    snprintf(site->root, sizeof site->root, "/%016" PRIx64 "%016" PRIx64 "/", bits[0], bits[1]);
    return RN_OK;
}

static RnStatus serve_site(Site *site, const Options *options) {
    char index_path[2 * PATH_MAX], url[96];
    if (site->source) {
        TRY(load_scene_files(site));
        TRY(generate_token(site));
    }
    snprintf(index_path, sizeof index_path, "%s/index.html", site->lab_directory);
    if (access(index_path, R_OK) != 0)
        return FAIL(site->context, RN_INVALID,
                    "the lab directory %s has no index.html; `make web` builds it",
                    site->lab_directory);

    signal(SIGPIPE, SIG_IGN); // a reload closes connections during a transfer
    sigset_t stop_signals;    // blocked first, so that the server's thread inherits the mask
    sigemptyset(&stop_signals);
    sigaddset(&stop_signals, SIGINT);
    sigaddset(&stop_signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

    int port = options->port, signal_number;
    TRY(start_server(site, &port));
    snprintf(url, sizeof url, "http://127.0.0.1:%d%s%s", port, site->root,
             site->source ? "?view" : "");
    printf("%s\n", url);
    fflush(stdout);
    fputs("The lab is at that address, for this computer only. Ctrl-C stops it.\n", stderr);
    if (!options->no_open)
        open_in_browser(url);
    sigwait(&stop_signals, &signal_number);
    stop_server();
    return RN_OK;
}

RnStatus execute_view(RnContext *context, const Options *options) {
    const char *lab_directory = getenv("RUNNEL_LAB");
    Path default_directory = resolve_installed_path(RN_INSTALLED_LAB);
    if (access(default_directory.text, F_OK) != 0)
        default_directory = resolve_installed_path("web"); // in the build directory
    Site site = {context, lab_directory ? lab_directory : default_directory.text, options->operand,
                 .root = "/"};
    const RnStatus status = serve_site(&site, options);
    free_scene_files(&site);
    return status;
}
