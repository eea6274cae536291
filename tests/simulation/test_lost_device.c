// The loss comes from the driver, through tests/support/failing_vulkan.c.
#include "support/fixture.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef FAILING_VULKAN
#include "device/webgpu/gpu.h"

static long live_allocation_count;

static void *allocate_counted(void *user, size_t bytes) {
    (void)user;
    live_allocation_count++;
    return malloc(bytes);
}

static void release_counted(void *user, void *memory) {
    (void)user;
    live_allocation_count--;
    free(memory);
}

static RnContext *open_context(int failing_call) {
    char number[16];
    snprintf(number, sizeof number, "%d", failing_call);
    setenv("LOSE_DEVICE_AT", number, true);
    RnContext *context;
    const RnContextDef def = {.backend = RN_BACKEND_GPU,
                              .allocator = {allocate_counted, release_counted, nullptr}};
    assert_int_equal(rn_context_create(&def, &context), RN_OK);
    return context;
}

static RnStatus simulate(RnContext *context, RnSim **sim, uint64_t *hash) {
    RnShallowDef def = rn_shallow_defaults();
    def.cells[0] = def.cells[1] = 8;
    def.size[0] = def.size[1] = 8;
    def.initial_level.constant = def.initial_u.constant = 1;
    RN_TRY(rn_shallow_create(context, &def, sim));
    RN_TRY(rn_advance(*sim, 0.01, nullptr));
    return rn_state_hash(*sim, hash);
}

static size_t count_live_buffers(RnContext *context) {
    WGPUGlobalReport report;
    const RnWgpu *wgpu = &((RnGpu *)context->gpu)->wgpu;
    Dl_info library;
    dladdr(wgpu->CreateInstance, &library);
    typeof(&wgpuGenerateReport) generate =
        dlsym(dlopen(library.dli_fname, RTLD_NOW), "wgpuGenerateReport");
    generate(wgpu->instance, &report);
    return report.hub.buffers.numKeptFromUser;
}

static void test_device_loss_in_any_call_is_reported_without_leaks(void **state) {
    get_test_context(state);
    uint64_t expected = 0;
    size_t buffer_count = 0;
    int loss_count = 0;
    for (int call = 0; loss_count == call - 1 || call == 0; call++) { // until no call fails
        RnContext *context = open_context(call ? call : -1);
        RnSim *sim = nullptr;
        uint64_t hash = 7;
        const RnStatus status = simulate(context, &sim, &hash);
        if (status != RN_OK) {
            loss_count++;
            assert_error(context, status, RN_DEVICE_LOST, "the GPU failed");
            assert_int_equal(hash, 7);
            assert_true(!sim || rn_advance(sim, 1, nullptr) == RN_DEVICE_LOST);
        }
        rn_sim_destroy(sim);
        if (call == 0) {
            expected = hash;
            buffer_count = count_live_buffers(context);
        } else if (status == RN_OK) {
            assert_int_equal(hash, expected);
            assert_below(count_live_buffers(context), buffer_count + 4); // readbacks keep a few
        }
        rn_context_destroy(context);
        assert_int_equal(live_allocation_count, 0);
    }
    assert_true(loss_count > 5);
}

static void test_unrelated_abort_terminates_the_process(void **state) {
    get_test_context(state);
    const pid_t child = fork();
    if (child == 0)
        _exit(raise(SIGABRT));
    int wait_status;
    waitpid(child, &wait_status, 0);
    assert_true(WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGABRT);
}

// wgpu-native cannot free a device that it has lost.
__attribute__((visibility("default"))) int
__lsan_is_turned_off(void) { // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
    return 1;
}

int main(void) {
    if (!dlopen(FAILING_VULKAN, RTLD_NOW))
        return 1;
    const struct CMUnitTest tests[] = {
        ON_GPU(test_device_loss_in_any_call_is_reported_without_leaks),
        ON_GPU(test_unrelated_abort_terminates_the_process),
    };
    return RUN_TESTS(tests);
}
#else
int main(void) {
    puts("skipped: there is no wgpu-native or no Vulkan");
    return getenv("CI") ? 1 : 77;
}
#endif
