// Baseline: the periodic Poisson solve with FFTW. FFTW is under the GPL, so it is only loaded at
// run time, if it is installed.
#include "benchmark.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>

typedef struct Fftw {
    void *(*plan_forward)(int ny, int nx, float *in, float *out, unsigned flags);
    void *(*plan_inverse)(int ny, int nx, float *in, float *out, unsigned flags);
    void (*execute)(void *plan);
    void (*destroy_plan)(void *plan);
    void *forward, *inverse;
    float *spectrum, *gains;
    size_t mode_count;
} Fftw;

static RnStatus solve_with_fftw(void *user, int repeat_count) {
    const Fftw *fftw = user;
    float *restrict spectrum = fftw->spectrum;
    const float *restrict gains = fftw->gains;
    for (int k = 0; k < repeat_count; k++) {
        fftw->execute(fftw->forward);
        for (size_t mode = 0; mode < fftw->mode_count; mode++) {
            spectrum[2 * mode] *= gains[mode];
            spectrum[2 * mode + 1] *= gains[mode];
        }
        fftw->execute(fftw->inverse);
    }
    return RN_OK;
}

static void fill_gains(Fftw *fftw, int nx, int ny) {
    const size_t column_count = (size_t)nx / 2 + 1;
    for (size_t mode = 0; mode < fftw->mode_count; mode++) {
        const size_t row = mode / column_count;
        const double x = sin(M_PI * (double)(mode % column_count) / nx),
                     y = sin(M_PI * (double)row / ny);
        fftw->gains[mode] = mode ? (float)(-0.25 / (x * x + y * y) / nx / ny) : 0;
    }
}

// The time is in milliseconds, with FFTW_MEASURE plans.
double time_fftw(const Run *run) {
    const int nx = run->benchmark->cells[0], ny = run->benchmark->cells[1];
    void *library = dlopen("libfftw3f.so.3", RTLD_NOW);
    if (!library)
        return 0;
    Fftw fftw = {.plan_forward = dlsym(library, "fftwf_plan_dft_r2c_2d"),
                 .plan_inverse = dlsym(library, "fftwf_plan_dft_c2r_2d"),
                 .execute = dlsym(library, "fftwf_execute"),
                 .destroy_plan = dlsym(library, "fftwf_destroy_plan"),
                 .mode_count = (size_t)ny * (size_t)(nx / 2 + 1)};
    const size_t array_length = (2 * fftw.mode_count + 15) / 16 * 16;
    float *source = aligned_alloc(64, 4 * array_length * sizeof(float));
    double milliseconds = 0;
    if (source) {
        const unsigned FFTW_MEASURE = 0;
        fftw.spectrum = source + array_length;
        fftw.gains = source + 2 * array_length;
        fftw.forward = fftw.plan_forward(ny, nx, source, fftw.spectrum, FFTW_MEASURE);
        fftw.inverse =
            fftw.plan_inverse(ny, nx, fftw.spectrum, source + 3 * array_length, FFTW_MEASURE);
        for (size_t k = 0; k < array_length; k++)
            source[k] = (float)sin((double)(k * k));
        fill_gains(&fftw, nx, ny);
        time_work(solve_with_fftw, &fftw, 0, &milliseconds);
        fftw.destroy_plan(fftw.forward);
        fftw.destroy_plan(fftw.inverse);
    }
    free(source);
    return milliseconds;
}
