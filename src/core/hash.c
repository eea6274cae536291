#include "core/hash.h"

#include <string.h>

#include "core/exact_math.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "hashes and files are little-endian");

enum { LANE_COUNT = 4, BLOCK_BYTES = LANE_COUNT * sizeof(uint64_t) };

// Each round is a bijection of its lane, so a change to one word always changes the hash.
static void mix_block(uint64_t lanes[LANE_COUNT], const unsigned char *block) {
#pragma GCC unroll 4 // keeps the lanes in registers
    for (int k = 0; k < LANE_COUNT; k++) {
        uint64_t word;
        memcpy(&word, block + (size_t)k * sizeof word, sizeof word);
        const uint64_t mixed = (lanes[k] ^ word) * 0x9e3779b97f4a7c15u;
        lanes[k] = mixed ^ (mixed >> 29);
    }
}

uint64_t rn_hash(uint64_t hash, const void *bytes, size_t size) {
    const unsigned char *next = bytes;
    uint64_t lanes[LANE_COUNT] = {1, 2, 3, 4};
    for (size_t block = 0; block < size / BLOCK_BYTES; block++, next += BLOCK_BYTES)
        mix_block(lanes, next);
    unsigned char last_block[BLOCK_BYTES] = {0};
    memcpy(last_block, next, size % BLOCK_BYTES);
    mix_block(lanes, last_block);

    hash = rn_splitmix64(hash + size);
    for (int k = 0; k < LANE_COUNT; k++)
        hash = rn_splitmix64(hash ^ lanes[k]);
    return hash;
}
