// Replaces the Vulkan loader and simulates device loss: from call number LOSE_DEVICE_AT in the
// environment, submissions and waits return VK_ERROR_DEVICE_LOST. With ABORT_IN_DRIVER they call
// abort() instead, as a failed assertion in a driver does.
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE_LOST = -4 };

typedef void *GetProcAddress(void *handle, const char *name);

static struct {
    GetProcAddress *get_device_proc_address;
    int (*submit)(void *queue, uint32_t get_counter_value, const void *submissions, void *fence);
    int (*wait)(void *device, const void *semaphores, uint64_t timeout);
    int (*get_counter_value)(void *device, void *semaphore, uint64_t *value);
    int (*wait_until_idle)(void *device);
} driver;

static void *last_device;
static long remaining_calls; // negative for a device that is never lost

// A lost device does no more work, so the real one finishes first.
static int is_lost(void) {
    if (remaining_calls == 1 && getenv("ABORT_IN_DRIVER"))
        abort();
    if (remaining_calls == 1)
        driver.wait_until_idle(last_device);
    if (remaining_calls > 0)
        remaining_calls--;
    return remaining_calls == 0;
}

static int submit_queue(void *queue, uint32_t count, const void *submissions, void *fence) {
    return is_lost() ? DEVICE_LOST : driver.submit(queue, count, submissions, fence);
}

static int wait_for_semaphores(void *device, const void *semaphores, uint64_t timeout) {
    return is_lost() ? DEVICE_LOST : driver.wait(device, semaphores, timeout);
}

static int get_counter_value(void *device, void *semaphore, uint64_t *value) {
    return is_lost() ? DEVICE_LOST : driver.get_counter_value(device, semaphore, value);
}

static void *get_device_proc_address(void *device, const char *name) {
    void *function = driver.get_device_proc_address(device, name);
    if (strcmp(name, "vkQueueSubmit") == 0) { // once for each new device
        const char *call_index = getenv("LOSE_DEVICE_AT");
        remaining_calls = call_index ? strtol(call_index, nullptr, 10) : -1;
        last_device = device;
        driver.wait_until_idle = driver.get_device_proc_address(device, "vkDeviceWaitIdle");
        driver.submit = function;
        return submit_queue;
    }
    if (function && strcmp(name, "vkWaitSemaphores") == 0)
        return driver.wait = function, wait_for_semaphores;
    if (function && strcmp(name, "vkGetSemaphoreCounterValue") == 0)
        return driver.get_counter_value = function, get_counter_value;
    return function;
}

__attribute__((visibility("default"))) void *vkGetInstanceProcAddr(void *instance,
                                                                   const char *name) {
    GetProcAddress *lookup = dlsym(dlopen(REAL_LOADER, RTLD_NOW), "vkGetInstanceProcAddr");
    if (strcmp(name, "vkGetDeviceProcAddr") != 0)
        return lookup(instance, name);
    driver.get_device_proc_address = lookup(instance, name);
    return get_device_proc_address;
}
