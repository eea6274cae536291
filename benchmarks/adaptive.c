// The adaptive liquid, with the uniform grid as its baseline.
#include "benchmark.h"

#include <math.h>
#include <stdlib.h>

static constexpr int MEMORY_SAMPLE_COUNT = 20; // in a run

typedef struct Figures {
    double seconds, projection_seconds, megabytes;
    float *heights; // of the final surface
    size_t column_count;
} Figures;

// Profiling makes a GPU wait after each phase, so the projection is timed on the CPU only.
static RnStatus measure_figures(Run *run, const char *adaptive, Figures *figures) {
    RnSimInfo info;
    TRY(restart_scene(run, adaptive));
    TRY(rn_sim_info(run->sim, &info));
    const bool is_profiled = info.backend == RN_BACKEND_CPU;
    TRY(rn_set_profiling(run->sim, is_profiled));
    const double start_time = get_wall_seconds();
    for (int sample = 0; sample <= MEMORY_SAMPLE_COUNT; sample++) {
        TRY(run_until(run->sim, run->plan.end * sample / MEMORY_SAMPLE_COUNT));
        TRY(rn_sim_info(run->sim, &info));
        figures->megabytes = fmax(figures->megabytes, 1e-6 * (double)info.memory_bytes);
    }
    figures->seconds = get_wall_seconds() - start_time;
    if (is_profiled) {
        double solve_seconds;
        TRY(get_phase_seconds(run, "projection", &figures->projection_seconds));
        TRY(get_phase_seconds(run, "pressure_solve", &solve_seconds));
        figures->projection_seconds += solve_seconds;
    }
    RnFieldInfo height;
    TRY(rn_find_field(run->sim, "height", &height));
    figures->column_count = height.count;
    figures->heights = malloc(height.count * sizeof *figures->heights);
    return figures->heights
               ? rn_read_field(run->sim, "height", figures->heights, height.count)
               : FAIL(run->context, RN_NO_MEMORY, "out of memory for %zu heights", height.count);
}

static double compute_height_rms(const Figures *a, const Figures *b) {
    double sum = 0;
    for (size_t k = 0; k < a->column_count; k++)
        sum += pow(a->heights[k] - b->heights[k], 2);
    return sqrt(sum / (double)a->column_count);
}

// Times the whole run, and prints its other figures to the standard error.
RnStatus time_adaptive(Run *run) {
    Figures adaptive = {}, uniform = {};
    RnStatus status = measure_figures(run, "on", &adaptive);
    if (status == RN_OK)
        status = measure_figures(run, "off", &uniform);
    if (status == RN_OK) {
        run->value = adaptive.seconds;
        run->baseline = uniform.seconds;
        fprintf(stderr, "%s: %.0f MB against %.0f MB; the heights differ by %.2g m RMS",
                run->benchmark->name, adaptive.megabytes, uniform.megabytes,
                compute_height_rms(&adaptive, &uniform));
        if (adaptive.projection_seconds > 0)
            fprintf(stderr, "; projections take %.3g s against %.3g s", adaptive.projection_seconds,
                    uniform.projection_seconds);
        fprintf(stderr, "\n");
    }
    free(adaptive.heights);
    free(uniform.heights);
    return status;
}
