// A host that loads librunnel as a plug-in and has a SIGABRT handler of its own.
// Usage: abort_host LIBRARY SCENARIO. It prints what happens, for test_abort_handler.sh.
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runnel/runnel.h"

#define CALL(function, ...) ((__typeof__(&(function)))dlsym(library, #function))(__VA_ARGS__)

static void *library;
static RnContext *context;
static RnSim *sim;
static struct sigaction chained_action;

static void print_event(const char *text) {
    if (write(STDOUT_FILENO, text, strlen(text)) < 0)
        _exit(1);
}

static void handle_abort(int signal_number, siginfo_t *info, void *machine_context) {
    (void)signal_number, (void)machine_context;
    print_event(info->si_code == SI_QUEUE && info->si_value.sival_int == 42 ? "queued " : "host ");
}

static void chain_abort(int signal_number, siginfo_t *info, void *machine_context) {
    print_event("chained ");
    chained_action.sa_sigaction(signal_number, info, machine_context);
}

static void install_handler(void (*handler)(int, siginfo_t *, void *)) {
    sigaction(SIGABRT, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO},
              &chained_action);
}

static void create_simulation(void) {
    RnShallowDef def = ((RnShallowDef (*)(void))dlsym(library, "rn_shallow_defaults"))();
    def.cells[0] = def.cells[1] = 8;
    def.size[0] = def.size[1] = 8;
    def.initial_level.constant = 1;
    const RnContextDef context_def = {.backend = RN_BACKEND_GPU, .threads = 1};
    if (CALL(rn_context_create, &context_def, &context) != RN_OK ||
        CALL(rn_shallow_create, context, &def, &sim) != RN_OK)
        exit(1);
}

static void advance_until_failure(void) {
    print_event(CALL(rn_advance, sim, 100, NULL) == RN_DEVICE_LOST ? "lost " : "not-lost ");
}

static void destroy_simulation(void) {
    CALL(rn_sim_destroy, sim);
    CALL(rn_context_destroy, context);
}

int main(int argc, char **argv) {
    if (argc != 3 || !(library = dlopen(argv[1], RTLD_NOW)))
        return 1;
    install_handler(handle_abort);
    create_simulation();
    if (strcmp(argv[2], "signal") == 0) {
        sigqueue(getpid(), SIGABRT, (union sigval){.sival_int = 42});
        advance_until_failure();
    } else if (strcmp(argv[2], "advance") == 0) {
        advance_until_failure();
    } else {
        if (strcmp(argv[2], "chain") == 0)
            install_handler(chain_abort);
        if (strcmp(argv[2], "unload-open") != 0)
            destroy_simulation();
        dlclose(library);
        print_event(dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) ? "loaded " : "unloaded ");
        raise(SIGABRT);
    }
    _exit(0);
}
