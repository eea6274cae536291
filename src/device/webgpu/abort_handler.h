// A SIGABRT handler that turns wgpu-native's own calls of abort() into a jump, which POSIX permits.
// Every other SIGABRT goes to the action that was installed before.
#pragma once

#include <setjmp.h>

// The handler is installed while any device is open. `wgpu_address` is any address in wgpu-native.
void rn_retain_abort_handler(const void *wgpu_address);
void rn_release_abort_handler(void);

// Where wgpu-native's abort() on this thread jumps to, or NULL. No signal mask needs to be saved.
void rn_set_abort_target(sigjmp_buf *target);
