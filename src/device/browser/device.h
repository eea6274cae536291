// The functions of the browser's GPU back end that JavaScript calls.
#pragma once

#include "device/device.h"

void rn_browser_lose(RnContext *context, const char *reason);
void rn_browser_deliver(RnReadCallback *callback, void *user, const float *words);
