// Large host arrays that are filled at once. Touching new pages costs more than copying into them,
// so they are touched only once, and by several threads.
#pragma once

#include "core/context.h"

// As rn_allocate, without zeroing the memory.
void *rn_allocate_uninitialized(RnContext *context, size_t bytes);

// As memcpy, on the context's threads.
void rn_copy_in_parallel(RnContext *context, void *target, const void *source, size_t bytes);
