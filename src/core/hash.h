// The non-cryptographic 64-bit hash for state hashes and checkpoint checksums.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Mixes `bytes` into `hash`. The result depends on how the data is split into calls.
uint64_t rn_hash(uint64_t hash, const void *bytes, size_t size);
