// The resources that the operating system grants this process.
#pragma once

#include "core/context.h"

int rn_count_usable_processors(void);
uint64_t rn_get_usable_memory(void);
RN_PRIVATE_API int64_t rn_get_nanoseconds(void); // monotonic clock
