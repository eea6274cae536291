// Context creation, and queries about the processor and the adapters.
#include <stdlib.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

#include "core/machine.h"
#include "core/thread_pool.h"
#include "device/device.h"

// Stencils read several rows at once, which on small pages costs a TLB entry per row.
static void *system_allocate(void *, size_t bytes) {
#ifdef __linux__
    const size_t huge_page = (size_t)2 << 20;
    void *memory;
    if (bytes >= huge_page && posix_memalign(&memory, huge_page, bytes) == 0) {
        madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
        return memory;
    }
#endif
    return malloc(bytes);
}

static void system_release(void *, void *memory) {
    free(memory);
}

RnContextDef rn_context_defaults(void) {
    return (RnContextDef){.backend = RN_BACKEND_CPU};
}

RnStatus rn_context_create(const RnContextDef *def, RnContext **context) {
    if (!context)
        return RN_INVALID;
    *context = nullptr;
    RnContext bootstrap = {.def = def ? *def : rn_context_defaults()};
    RnAllocator *allocator = &bootstrap.def.allocator;
    if (!allocator->allocate != !allocator->release ||
        (unsigned)bootstrap.def.backend > RN_BACKEND_AUTO ||
        (unsigned)bootstrap.def.threads > RN_MAX_THREADS)
        return RN_INVALID;
    if (!allocator->allocate)
        *allocator = (RnAllocator){.allocate = system_allocate, .release = system_release};

    RnContext *created = rn_allocate(&bootstrap, sizeof *created);
    if (!created)
        return RN_NO_MEMORY;
    *created = bootstrap;
    created->thread_count = created->def.threads
                                ? created->def.threads
                                : rn_min_int(rn_count_usable_processors(), RN_MAX_THREADS);
    created->pool = rn_pool_create(created);
    const RnStatus status = created->pool ? rn_cpu_open(created, &created->cpu) : RN_NO_MEMORY;
    if (status == RN_OK)
        *context = created;
    else
        rn_context_destroy(created);
    return status;
}

void rn_context_destroy(RnContext *context) {
    if (!context)
        return;
    if (context->gpu)
        context->gpu->ops->destroy(context->gpu);
    if (context->cpu)
        context->cpu->ops->destroy(context->cpu);
    if (context->pool)
        rn_pool_destroy(context->pool);
    rn_release(context, context);
}

RnStatus rn_processor_info(const RnContext *context, RnProcessorInfo *info) {
    if (!context || !info)
        return RN_INVALID;
    *info = (RnProcessorInfo){context->cpu->name, context->cpu->lanes, context->cpu->threads};
    return RN_OK;
}

RnStatus rn_list_adapters(RnContext *context, RnAdapterInfo *adapters, int capacity, int *count) {
    if (!context)
        return RN_INVALID;
    if (!adapters || !count)
        return RN_FAIL(context, RN_INVALID, "%s: \"%s\" must not be NULL", __func__,
                       count ? "adapters" : "count");
    if (capacity < 1)
        return RN_FAIL(context, RN_INVALID, "%s: \"capacity\" is %d, expected at least 1", __func__,
                       capacity);
    return rn_gpu_list(context, adapters, capacity, count);
}
