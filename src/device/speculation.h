// Loops whose condition is on the GPU, without a wait for it.
//
// The host queues the iterations that it predicts, and carries on. If they were too few, a kernel
// sets the device's halt flag, after which every kernel returns at once. The host learns of that
// from an asynchronous read. It then queues more iterations, and replays all later operations from
// a journal. Results are therefore those of a host that waits, whatever it predicts.
#pragma once

#include "device/device.h"

typedef struct RnLoop {
    // Queues the launches of an even (0) or odd (1) iteration, and no other operation. They must
    // change nothing once the loop has ended, and must end it after finitely many iterations.
    void (*queue_iteration)(const void *user, int parity);
    const void *user;
    Array state;
    int running_word;    // of `state`: an integer that is 0 once the loop has ended
    int iterations_word; // an integer that counts the iterations that were not idle
    int kind;            // loops with equal `state` and `kind` have similar iteration counts
} RnLoop;

// Only for a device with a halt flag. If the host runs out of memory, the device is lost.
void rn_queue_loop(RnDevice *device, const RnLoop *loop);
