#include "solvers/fft/fft.h"

#include "core/exact_math.h"

static constexpr int MAX_STAGE_COUNT = 10;

// The generic-radix stage precedes stage 0. Its radix may be 1.
static constexpr int GENERIC_STAGE = -1;

static int get_stage_radix(const FftPlan *transform, int stage) {
    if (stage == GENERIC_STAGE)
        return transform->generic_radix;
    return ((transform->radices >> (RADIX_BITS * stage)) & RADIX_MASK) + 1;
}

static void add_stage(FftPlan *transform, int radix, int *remaining_length) {
    if (transform->stage_count == MAX_STAGE_COUNT)
        return;
    transform->radices |= (radix - 1) << (RADIX_BITS * transform->stage_count++);
    *remaining_length /= radix;
}

static bool factorise(FftPlan *transform, int length, int max_generic_radix) {
    static const int radices[] = {5, 3, 2, 4, 8};
    transform->length = length;
    transform->padding_shift = length % 16 == 0 ? 4 : 30;
    transform->radices = transform->stage_count = 0;

    // Prefers radix 8, but factors 16 as 4 x 4 rather than 2 x 8.
    const int factor_2_count = __builtin_ctz((unsigned)length);
    const int radix_4_count = factor_2_count == 1 ? 0 : (3 - factor_2_count % 3) % 3;
    const int max_counts[] = {MAX_STAGE_COUNT, MAX_STAGE_COUNT, factor_2_count == 1, radix_4_count,
                              MAX_STAGE_COUNT};
    for (int k = 0; k < RN_COUNT(radices); k++)
        for (int count = 0; count < max_counts[k] && length % radices[k] == 0; count++)
            add_stage(transform, radices[k], &length);
    transform->generic_radix = length;
    return length <= max_generic_radix;
}

static int count_table_entries(const FftPlan *transform) {
    const int half = transform->generic_radix / 2;
    return transform->length +
           (transform->uses_bluestein ? transform->point_count + transform->length : half * half);
}

static void choose_stages(FftPlan *transform, int point_count, bool allows_generic_radix) {
    transform->point_count = point_count;
    transform->uses_bluestein =
        !factorise(transform, point_count, allows_generic_radix ? MAX_GENERIC_RADIX : 1);
    if (transform->uses_bluestein) {
        int length = rn_round_up(2 * point_count - 1, 8);
        while (!factorise(transform, length, 1))
            length += 8;
    }
}

void rn_plan_fft(FftPlan *transform, int point_count, bool allows_generic_radix,
                 RnStorage *storage) {
    choose_stages(transform, point_count, allows_generic_radix);
    rn_reserve_array(storage, &transform->table, 2 * (uint64_t)count_table_entries(transform));
}

double rn_estimate_fft_cost(int point_count) {
    FftPlan transform;
    choose_stages(&transform, point_count, true);
    const double stages = 2.5 * transform.stage_count + 0.4 * (transform.generic_radix - 1);
    return transform.uses_bluestein ? (2 * stages + 3) * transform.length / point_count : stages;
}

static int count_padded_words(int element_count) {
    return 2 * (element_count + element_count / 16);
}

// A GPU compiles a pipeline for each size of workgroup memory, so the sizes grow by factors of 4.
static int round_shared_words(int word_count, int max_word_count) {
    int capacity = count_padded_words(1024);
    while (capacity < word_count)
        capacity *= 4;
    return word_count <= max_word_count ? rn_min_int(capacity, max_word_count) : capacity;
}

RnExtent rn_get_fft_extent(const FftPlan *transform, const RnDevice *device, int workgroup_count) {
    const int word_count = count_padded_words(rn_round_up(transform->length, RN_MAX_VECTOR_WIDTH));
    return (RnExtent){.x = workgroup_count,
                      .shared_words = device->capabilities.has_parallel_invocations
                                          ? round_shared_words(word_count, device->max_shared_words)
                                          : word_count * device->lanes,
                      .workgroup_size = transform->length > 1024 ? 512 : 256};
}

static int reverse_digits(const FftPlan *transform, int wavenumber) {
    int position = 0;
    for (int stage = GENERIC_STAGE; stage < transform->stage_count; stage++) {
        const int radix = get_stage_radix(transform, stage);
        position = position * radix + wavenumber % radix;
        wavenumber /= radix;
    }
    return position;
}

int rn_get_fft_position(const FftPlan *transform, int wavenumber) {
    return transform->uses_bluestein ? wavenumber : reverse_digits(transform, wavenumber);
}

int rn_get_fft_wavenumber(const FftPlan *transform, int position) {
    if (transform->uses_bluestein)
        return position;
    int wavenumber = 0;
    for (int stage = transform->stage_count - 1; stage >= GENERIC_STAGE; stage--) {
        const int radix = get_stage_radix(transform, stage);
        wavenumber = wavenumber * radix + position % radix;
        position /= radix;
    }
    return wavenumber;
}

// In a block of L = radix * span elements, output k at offset m has the twiddle factor
// exp(-2 pi i k m / L).
static void fill_twiddles(const FftPlan *transform, RnComplex *table) {
    for (int stage = GENERIC_STAGE, block = transform->length; stage < transform->stage_count;
         stage++) {
        const int span = block / get_stage_radix(transform, stage);
        for (int element = span; element < block; element++) {
            const int k = element / span, offset = element % span;
            *table++ = rn_sincos_turns(-(double)(k * offset) / block);
        }
        block = span;
    }
}

// exp(2 pi i k n / radix) for k and n from 1 to radix / 2.
static void fill_roots(int radix, RnComplex *table) {
    for (int k = 1; k <= radix / 2; k++)
        for (int n = 1; n <= radix / 2; n++)
            *table++ = rn_sincos_turns((double)(k * n % radix) / radix);
}

// The forward stages of a Bluestein transform in f64, with each butterfly as a direct DFT.
static void transform_in_f64(const FftPlan *transform, RnComplex *values) {
    for (int stage = 0, block = transform->length; stage < transform->stage_count; stage++) {
        const int radix = get_stage_radix(transform, stage), span = block / radix;
        RnComplex roots[8];
        for (int k = 0; k < radix; k++)
            roots[k] = rn_sincos_turns(-(double)k / radix);
        for (int item = 0; item < transform->length / radix; item++) {
            const int offset = item % span, first = item / span * block + offset;
            RnComplex sums[8] = {{0}};
            for (int term = 0; term < radix * radix; term++) {
                const int k = term / radix, n = term % radix;
                const RnComplex product =
                    rn_complex_multiply(values[first + n * span], roots[k * n % radix]);
                sums[k] = (RnComplex){sums[k].re + product.re, sums[k].im + product.im};
            }
            for (int k = 0; k < radix; k++)
                values[first + k * span] =
                    rn_complex_multiply(sums[k], rn_sincos_turns(-(double)(k * offset) / block));
        }
        block = span;
    }
}

// X[k] = c[k] sum_n (x[n] c[n]) conj(c[k - n]), with c[n] = exp(-i pi n^2 / N).
static void fill_chirp(const FftPlan *transform, RnComplex *chirp, RnComplex *filter) {
    const int points = transform->point_count, length = transform->length;
    for (int n = 0; n < points; n++) {
        chirp[n] =
            rn_sincos_turns(-0.5 * (double)((int64_t)n * n % (2 * (int64_t)points)) / points);
        filter[n] = (RnComplex){chirp[n].re / length, -chirp[n].im / length};
        filter[(length - n) % length] = filter[n];
    }
    transform_in_f64(transform, filter);
}

RnStatus rn_upload_fft_table(const FftPlan *transform, RnDevice *device) {
    const size_t entry_count = (size_t)count_table_entries(transform);
    RnComplex *exact =
        rn_allocate(device->context, entry_count * (sizeof *exact + 2 * sizeof(float)));
    if (!exact)
        return RN_NO_MEMORY;
    fill_twiddles(transform, exact);
    if (transform->uses_bluestein)
        fill_chirp(transform, exact + transform->length,
                   exact + transform->length + transform->point_count);
    else
        fill_roots(transform->generic_radix, exact + transform->length);

    float *rounded = (float *)(exact + entry_count);
    for (size_t k = 0; k < entry_count; k++) {
        rounded[2 * k] = (float)exact[k].re;
        rounded[2 * k + 1] = (float)exact[k].im;
    }
    rn_write_words(device, transform->table, 0, rounded, 2 * (int)entry_count);
    rn_release(device->context, exact);
    return RN_OK;
}
