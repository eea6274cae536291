#include "core/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/bulk_memory.h"
#include "core/text.h"

void *rn_allocate_uninitialized(RnContext *context, size_t bytes) {
    const RnAllocator *allocator = &context->def.allocator;
    void *memory = allocator->allocate(allocator->user, bytes ? bytes : 1);
    if (memory)
        return memory;
    rn_set_error(context, "", "out of memory: failed to allocate %s",
                 rn_format_bytes((double)bytes).text);
    return nullptr;
}

void *rn_allocate(RnContext *context, size_t bytes) {
    void *memory = rn_allocate_uninitialized(context, bytes);
    return memory ? memset(memory, 0, bytes) : nullptr;
}

void rn_release(RnContext *context, void *memory) {
    if (memory)
        context->def.allocator.release(context->def.allocator.user, memory);
}

void *rn_arena_allocate(RnContext *context, RnArena **arena, size_t bytes) {
    RnArena *block = rn_allocate(context, sizeof *block + bytes);
    if (!block)
        return nullptr;
    block->next = *arena;
    *arena = block;
    return block->bytes;
}

void rn_arena_release(RnContext *context, RnArena **arena) {
    while (*arena) {
        RnArena *next = (*arena)->next;
        rn_release(context, *arena);
        *arena = next;
    }
}

static void set_error(RnContext *context, const char *key, const char *format, va_list arguments) {
    char message[RN_ERROR_LENGTH]; // a copy, since the previous error may be an argument
    vsnprintf(message, sizeof message, format, arguments);
    memcpy(context->error, message, sizeof message);
    snprintf(context->error_key, sizeof context->error_key, "%s", key);
}

void rn_set_error(RnContext *context, const char *key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_error(context, key, format, arguments);
    va_end(arguments);
}

void rn_log(RnContext *context, const char *format, ...) {
    if (!context->def.logger.write)
        return;
    char line[RN_ERROR_LENGTH];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    context->def.logger.write(context->def.logger.user, line);
}

const char *rn_last_error(const RnContext *context) {
    return context ? context->error : "\"context\" is NULL";
}

void rn_set_last_error(RnContext *context, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (context)
        set_error(context, "", format, arguments);
    va_end(arguments);
}

const char *rn_version(void) {
    return RN_VERSION;
}

const char *rn_status_name(RnStatus status) {
    static const char *const names[] = {
        [RN_OK] = "ok",
        [RN_PENDING] = "pending",
        [RN_WORK_LIMIT] = "work limit",
        [RN_OUTSIDE] = "outside the domain",
        [RN_SOLID] = "in a solid",
        [RN_INVALID] = "invalid input",
        [RN_NO_MEMORY] = "out of memory",
        [RN_NO_DEVICE] = "no GPU",
        [RN_DIVERGED] = "diverged",
        [RN_DEVICE_LOST] = "device lost",
        [RN_CANNOT_WRITE] = "cannot write",
    };
    return (unsigned)status < (unsigned)RN_COUNT(names) ? names[status] : "unknown status";
}
