#include "device/webgpu/abort_handler.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

enum { MAX_STACK_FRAMES = 16 }; // from the handler to the caller of abort()

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int device_count;
static struct sigaction previous_action;
static const void *wgpu_base_address;
static atomic_bool is_forwarding;
static _Thread_local sigjmp_buf *abort_target;

void rn_set_abort_target(sigjmp_buf *target) {
    abort_target = target;
}

// Whether wgpu-native's innermost frame called abort(), or a sanitizer's wrapper of it. That
// excludes a driver's assertion, heap corruption that free() detects, and a signal from outside.
static bool is_wgpu_abort(void) {
    void *frames[MAX_STACK_FRAMES];
    const int frame_count = backtrace(frames, MAX_STACK_FRAMES);
    const char *callee = nullptr;
    for (int index = 1; index < frame_count; index++) {
        Dl_info symbol = {0};
        dladdr((const char *)frames[index] - 1, &symbol); // in the call instruction
        if (symbol.dli_fbase == wgpu_base_address)
            return callee && strstr(callee, "abort");
        callee = symbol.dli_sname;
    }
    return false;
}

// A handler that raises the signal again, or chains back to ours, gets the default action.
static void forward_signal(int signal_number, siginfo_t *info, void *machine_context) {
    if (previous_action.sa_handler == SIG_IGN)
        return;
    if (atomic_exchange(&is_forwarding, true) || previous_action.sa_handler == SIG_DFL) {
        signal(signal_number, SIG_DFL);
        raise(signal_number);
    } else if (previous_action.sa_flags & SA_SIGINFO) {
        previous_action.sa_sigaction(signal_number, info, machine_context);
    } else {
        previous_action.sa_handler(signal_number);
    }
    is_forwarding = false;
}

static void handle_signal(int signal_number, siginfo_t *info, void *machine_context) {
    if (is_wgpu_abort() && abort_target)
        siglongjmp(*abort_target, 1);
    forward_signal(signal_number, info, machine_context);
}

static bool is_handler_installed(void) {
    struct sigaction action;
    return sigaction(SIGABRT, nullptr, &action) == 0 && action.sa_sigaction == handle_signal;
}

void rn_retain_abort_handler(const void *wgpu_address) {
    pthread_mutex_lock(&mutex);
    if (device_count++ == 0 && !is_handler_installed()) {
        Dl_info library = {0};
        dladdr(wgpu_address, &library);
        wgpu_base_address = library.dli_fbase;
        backtrace(&(void *){nullptr}, 1); // its first call allocates, which a handler must not
        sigaction(SIGABRT,
                  &(struct sigaction){.sa_sigaction = handle_signal,
                                      .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK},
                  &previous_action);
    }
    pthread_mutex_unlock(&mutex);
}

// Also at dlclose, for a host that has left a device open.
__attribute__((destructor)) static void restore_previous_action(void) {
    if (is_handler_installed())
        sigaction(SIGABRT, &previous_action, nullptr);
}

// A handler that the host installed over ours may chain to it, so this code must stay mapped.
static void prevent_unloading(void) {
    Dl_info library;
    if (dladdr(&previous_action, &library))
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

void rn_release_abort_handler(void) {
    pthread_mutex_lock(&mutex);
    if (--device_count == 0) {
        if (!is_handler_installed())
            prevent_unloading();
        restore_previous_action();
    }
    pthread_mutex_unlock(&mutex);
}
