// Loads and stores of consecutive lanes in arrays, fields and workgroup memory.
#pragma once

#include "device/cpu/lanes.h"
#include "device/launch.h"

typedef Real UnalignedReal __attribute__((aligned(4)));

INLINE Real load(Array array, int index) {
    return *(const UnalignedReal *)(array.words + index);
}

INLINE void store(Array array, int index, Real value) {
    *(UnalignedReal *)(array.words + index) = value;
}

INLINE Ints load_ints(Array array, int index) {
    return (Ints)load(array, index);
}

INLINE void store_ints(Array array, int index, Ints value) {
    store(array, index, (Real)value);
}

// The even lanes are contiguous from word `even`, and the odd lanes from word `odd`.
#define INTERLEAVED(k, unused) ((k) / 2 + (k) % 2 * RN_LANES)
#define DEINTERLEAVED(k, unused) (2 * (k) % RN_LANES + 2 * (k) / RN_LANES)

INLINE Real load_interleaved(Array array, int even, int odd) {
    return SHUFFLE(load(array, even), load(array, odd), INTERLEAVED, 0);
}

INLINE void store_deinterleaved(Array array, int even, int odd, Real value) {
    const Real halves = SHUFFLE(value, value, DEINTERLEAVED, 0);
    memcpy(array.words + even, &halves, sizeof halves / 2);
    memcpy(array.words + odd, (const char *)&halves + sizeof halves / 2, sizeof halves / 2);
}

// The inverse of even_lanes and odd_lanes: stores 2 * LANES words from `index`, skipping a vector
// that starts at or after `end`.
#define INTERLEAVED_FROM(k, first) ((first) + INTERLEAVED(k, 0))

INLINE void store_interleaved(Array array, int index, int end, Real even, Real odd) {
    if (index < end)
        store(array, index, SHUFFLE(even, odd, INTERLEAVED_FROM, 0));
    if (index + LANES < end)
        store(array, index + LANES, SHUFFLE(even, odd, INTERLEAVED_FROM, RN_LANES / 2));
}

// Loads one word, uniform across lanes.
INLINE float load_float(Array array, int index) {
    return array.words[index];
}

INLINE void store_float(Array array, int index, float value) {
    array.words[index] = value;
}

INLINE int load_int(Array array, int index) {
    int value;
    memcpy(&value, array.words + index, sizeof value);
    return value;
}

INLINE void store_int(Array array, int index, int value) {
    memcpy(array.words + index, &value, sizeof value);
}

// Relaxed atomic stores, for a word that several threads may set to the same value.
INLINE void store_flag(Array array, int index, int value) {
    __atomic_store_n((int *)array.words + index, value, __ATOMIC_RELAXED);
}

INLINE void set_if_zero(Array array, int index, int value) {
    int expected = 0;
    __atomic_compare_exchange_n((int *)array.words + index, &expected, value, false,
                                __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

// Loads one word for each lane.
INLINE Real gather(Array array, Ints index) {
#if RN_LANES == 16
    return _mm512_i32gather_ps((__m512i)index, array.words, sizeof(float));
#else
    Real values;
    for (int lane = 0; lane < LANES; lane++)
        values[lane] = array.words[index[lane]];
    return values;
#endif
}

// Lanes and threads that store to one word must store the same value.
INLINE void scatter_ints(Array array, Ints index, Ints value, Mask mask) {
    const LaneArray indices = spill_lanes(index), values = spill_lanes(value);
    for (unsigned lanes = get_lane_bits(mask); lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        __atomic_store_n((int *)array.words + indices.lane[lane], values.lane[lane],
                         __ATOMIC_RELAXED);
    }
}

// Increments the counter of each active lane and returns its previous value. The order among
// threads is nondeterministic.
INLINE Ints atomic_fetch_increment(Counters counters, Ints index, Mask mask) {
    const Ints counter = index | ~mask;
    // One atomic operation for each run of lanes that share a counter.
    unsigned run_ends =
        get_lane_bits(counter != SHUFFLE(counter, counter, LANE_PLUS, 1)) | 1u << (LANES - 1);
    Ints result = {0};
    for (int first = 0; run_ends; run_ends &= run_ends - 1) {
        const int end = __builtin_ctz(run_ends) + 1;
        if (counter[first] >= 0) {
            const int previous = __atomic_fetch_add((int *)counters.words + counter[first],
                                                    end - first, __ATOMIC_RELAXED);
            result = select_ints(iota(0) >= first, iota(previous - first), result);
        }
        first = end;
    }
    return result;
}

// A slot holds one pair for each lane.
INLINE Pair load_pair(Pairs pairs, int slot) {
    const Real *parts = (const Real *)pairs.words + 2 * (size_t)slot;
    return (Pair){parts[0], parts[1]};
}

INLINE void store_pair(Pairs pairs, int slot, Pair value) {
    Real *parts = (Real *)pairs.words + 2 * (size_t)slot;
    parts[0] = value.re;
    parts[1] = value.im;
}

// Broadcasts entry `index` of a table of scalar (re, im) pairs.
INLINE Pair splat_pair(Pairs table, int index) {
    const float *parts = table.words + 2 * (size_t)index;
    return (Pair){splat(parts[0]), splat(parts[1])};
}

// In pointer arithmetic, so that neighbours share an address register.
INLINE float *get_cell_address(Field field, int i, int j) {
    return field.data.words + field.origin + (ptrdiff_t)j * field.pitch + i;
}

// Loads LANES cells of row j, from column i.
INLINE Real load_cell(Field field, int i, int j) {
    return *(const UnalignedReal *)get_cell_address(field, i, j);
}

// Lanes past the end of the row overwrite ghost cells, which fill_periodic_ghosts restores.
INLINE void store_cell(Field field, int i, int j, Real value) {
    *(UnalignedReal *)get_cell_address(field, i, j) = value;
}

// Any index is safe.
INLINE void prefetch_word(Array array, int index) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside the array
    __builtin_prefetch((const void *)((uintptr_t)array.words + (uintptr_t)index * sizeof(float)));
}

// Prefetches row j from column i. Any j is safe.
INLINE void prefetch(Field field, int i, int j) {
    const uintptr_t words = (uintptr_t)(field.origin + i) + (uintptr_t)j * (uintptr_t)field.pitch;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside the array
    __builtin_prefetch((const void *)((uintptr_t)field.data.words + words * sizeof(float)), 0, 2);
}

static __attribute__((noinline, unused)) void copy_periodic_images(Field field, int j) {
    float *row = get_cell_address(field, 0, j);
    for (int channel = 0; channel < field.channels && (field.periodic_axes & PERIODIC_X);
         channel++) {
        float *cells = row + (ptrdiff_t)channel * field.channel_stride;
        if (field.nx >= RN_MAX_VECTOR_WIDTH) {
            memcpy(cells - RN_MAX_VECTOR_WIDTH, cells + field.nx - RN_MAX_VECTOR_WIDTH,
                   RN_MAX_VECTOR_WIDTH * sizeof(float));
            memcpy(cells + field.nx, cells, RN_MAX_VECTOR_WIDTH * sizeof(float));
            continue;
        }
        for (int k = 0; k < RN_MAX_VECTOR_WIDTH; k++) {
            cells[field.nx + k] = cells[k];
            cells[-1 - k] = cells[field.nx - 1 - k];
        }
    }
    if (!(field.periodic_axes & PERIODIC_Y))
        return;
    const ptrdiff_t period = (ptrdiff_t)field.ny * field.pitch;
    const size_t bytes = (size_t)field.channels * (size_t)field.channel_stride * sizeof(float);
    if (j < RN_GHOST_ROWS)
        memcpy(row - RN_MAX_VECTOR_WIDTH + period, row - RN_MAX_VECTOR_WIDTH, bytes);
    if (j >= field.ny - RN_GHOST_ROWS)
        memcpy(row - RN_MAX_VECTOR_WIDTH - period, row - RN_MAX_VECTOR_WIDTH, bytes);
}

// Fills the ghost cells that are periodic images of row j. A lane kernel's entry point calls this
// for each FieldOut; a workgroup kernel must call it itself.
INLINE void fill_periodic_ghosts(Field field, int j) {
    if (field.periodic_axes)
        copy_periodic_images(field, j);
}

// A kernel accesses its workgroup memory either as words or as slots of pairs.
typedef struct Workgroup {
    int index, invocation_index;
    Array memory;
} Workgroup;

INLINE Real load_shared(Workgroup group, int index) {
    return load(group.memory, index);
}

INLINE Real gather_shared(Workgroup group, Ints index) {
    return gather(group.memory, index);
}

INLINE void store_shared(Workgroup group, int index, Real value) {
    store(group.memory, index, value);
}

INLINE Pair load_shared_pair(Workgroup group, int slot) {
    return load_pair(group.memory, slot);
}

INLINE void store_shared_pair(Workgroup group, int slot, Pair value) {
    store_pair(group.memory, slot, value);
}
