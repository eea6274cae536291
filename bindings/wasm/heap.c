// Lets the JavaScript package report its memory use.
#include <malloc.h>

#include "runnel/context.h"

// The number of bytes allocated by malloc.
RN_API size_t rn_wasm_get_heap_bytes(void) {
    return (size_t)mallinfo().uordblks; // NOLINT: Emscripten has no mallinfo2
}
