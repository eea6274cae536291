// Declares a function that the WebAssembly module imports from JavaScript.
#pragma once

#ifdef __wasm__
#define RN_HOST(name) __attribute__((import_module("host"), import_name(#name)))
#else
#define RN_HOST(name)
#endif
