#include "core/machine.h"

#include <time.h>

int64_t rn_get_nanoseconds(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

#ifdef _WIN32
#include <windows.h>

int rn_count_usable_processors(void) {
    DWORD_PTR allowed, present;
    return GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present) && allowed
               ? __builtin_popcountll(allowed)
               : 1;
}

uint64_t rn_get_usable_memory(void) {
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    GlobalMemoryStatusEx(&memory);
    return memory.ullTotalPhys;
}
#else
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef __EMSCRIPTEN__
// Returns the number, or the quotient of the two numbers, in a cgroup file; 0 if it sets no limit.
static double read_cgroup_limit(const char *path) {
    char line[64] = "", *rest;
    FILE *file = fopen(path, "r");
    if (!file)
        return 0;
    const double limit = (double)strtoull(fgets(line, sizeof line, file) ? line : "", &rest, 10);
    fclose(file);
    const double period = (double)strtoull(rest, nullptr, 10);
    return limit / fmax(period, 1);
}
#endif

int rn_count_usable_processors(void) {
#if defined(__EMSCRIPTEN__)
    return 1;
#elif defined(__linux__)
    cpu_set_t allowed;
    const int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    // More threads than the container's quota would all be throttled for part of each period.
    const double quota = ceil(read_cgroup_limit("/sys/fs/cgroup/cpu.max"));
    return quota > 0 && quota < count ? (int)quota : count;
#else
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
#endif
}

#ifdef __EMSCRIPTEN__
uint64_t rn_get_usable_memory(void) {
    return (uint64_t)2 << 30; // the module's maximum memory
}
#else
// A container's limit is enforced by killing the process, not by failing malloc.
uint64_t rn_get_usable_memory(void) {
    const uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    const uint64_t container = (uint64_t)read_cgroup_limit("/sys/fs/cgroup/memory.max");
    return container && container < physical ? container : physical;
}
#endif
#endif
