// The named benchmarks, which are followed by those of the sweep.
#include "sweep.h"

// clang-format off
static const Benchmark SUITE[] = {
    {"step/undertow-low",        "ms", start_developed_scene, time_steps, "undertow-low", .threads = 2},
    {"step/undertow",            "ms", start_developed_scene, time_steps, "undertow", .threads = 2},
    {"step/undertow-high",       "ms", start_developed_scene, time_steps, "undertow-high", .threads = 2},
    {"call/undertow-low",        "ms", start_developed_scene, time_single_step_calls, "undertow-low", .is_gpu_only = true},
    {"call/undertow-high",       "ms", start_developed_scene, time_single_step_calls, "undertow-high", .is_gpu_only = true},
    {"step/conservative-256",    "ms", start_swirl, time_steps, .cells = {256, 256}, .threads = 1},
    {"step/conservative-1024",   "ms", start_swirl, time_steps, .cells = {1024, 1024}, .threads = 1},
    {"flow/periodic-256",        "ms", .measure = time_periodic_flow, .cells = {256, 256}, .threads = 1,
     .baseline = "jax-cfd", .quoted_baseline = 0.91},
    {"flow/periodic-1024",       "ms", .measure = time_periodic_flow, .cells = {1024, 1024}, .threads = 1,
     .baseline = "jax-cfd", .quoted_baseline = 23.9},
    {"flow/cavity-128",          "s", .measure = time_full_run, "cavity", {128, 128}, .threads = 1, .is_large = true,
     .baseline = "icoFoam", .quoted_baseline = 67, .time_baseline = time_icofoam},
    {"flow/cavity-144",          "s", .measure = time_full_run, "cavity", {144, 144}, .threads = 1, .is_large = true,
     .baseline = "Basilisk", .quoted_baseline = 33},
    {"flow/cylinder-1100x205",   "s", .measure = time_full_run, "cylinder", {1100, 205}, .threads = 1, .is_large = true,
     .baseline = "Basilisk", .quoted_baseline = 500},
    {"flow/bfecc-176x88",        "ms", .measure = time_bfecc_cylinder, .cells = {176, 88}, .threads = 1},
    {"flow/channel-1024x256",    "ns", start_channel, time_channel, .cells = {1024, 256}, .threads = 1, .is_large = true},
    {"flow/channel-4096x1024",   "ns", start_channel, time_channel, .cells = {4096, 1024}, .is_gpu_only = true, .is_large = true},
    {"poisson/256",              "ms", .measure = time_poisson, .cells = {256, 256}, .threads = 1,
     .baseline = "FFTW", .time_baseline = time_fftw},
    {"poisson/1024",             "ms", .measure = time_poisson, .cells = {1024, 1024}, .threads = 1,
     .baseline = "FFTW", .time_baseline = time_fftw},
    {"poisson/720x300",          "ms", .measure = time_poisson, .cells = {720, 300}, .threads = 1,
     .baseline = "FFTW", .time_baseline = time_fftw},
    {"poisson/509x251",          "ms", .measure = time_poisson, .cells = {509, 251}, .threads = 1,
     .baseline = "FFTW", .time_baseline = time_fftw},
    {"poisson/4096",             "ms", .measure = time_poisson, .cells = {4096, 4096}, .is_gpu_only = true},
    {"poisson/8192",             "ms", .measure = time_poisson, .cells = {8192, 8192}, .is_gpu_only = true},
    {"picture/undertow-1280x640", "ms", start_developed_scene, time_picture, "undertow", .operand = "dye", .pixels = {1280, 640}, .threads = 2},
    {"shallow/radial-dam-break", "s", .measure = time_radial_dam_break, .cells = {512, 512}, .threads = 1},
    {"shallow/basin-256",        "ns", start_basin, time_cell_steps, .cells = {256, 256}, .threads = 1},
    {"shallow/basin-1000x333",   "ns", start_basin, time_cell_steps, .cells = {1000, 333}, .threads = 1},
    {"shallow/wet-1024",         "ns", start_open_water, time_cell_steps, .cells = {1024, 1024}, .threads = 1},
    {"shallow/wet-4096",         "ns", start_open_water, time_cell_steps, .cells = {4096, 4096}, .threads = 2},
    {"shallow/hilly-1024",       "ns", start_hilly_water, time_cell_steps, .cells = {1024, 1024}, .threads = 1},
    {"shallow/hilly-4096",       "ns", start_hilly_water, time_cell_steps, .cells = {4096, 4096}, .threads = 2},
    {"shallow/calm-4096",        "ns", start_calm_water, time_cell_steps, .cells = {4096, 4096}, .threads = 2},
    {"step/harbour",             "ms", start_developed_scene, time_steps, "harbour", .threads = 2},
    {"step/river",               "ms", start_developed_scene, time_steps, "river", .threads = 2},
    {"picture/harbour-1280x640", "ms", start_developed_scene, time_picture, "harbour", .operand = "water", .pixels = {1280, 640}, .threads = 2},
    {"liquid/dam-break-64",      "s", .measure = time_liquid_run, "liquid-dam-break", {64, 64, 64}, .threads = 1, .is_large = true,
     .baseline = "Mantaflow", .quoted_baseline = 33, .time_baseline = time_mantaflow},
    {"liquid/two-threads-64",    "s", .measure = time_liquid_run, "liquid-dam-break", {64, 64, 64}, .threads = 2, .is_large = true},
    {"liquid/step-128",          "ms", .measure = time_liquid_steps, "liquid-dam-break", {128, 128, 128}, .is_gpu_only = true, .is_large = true},
    {"adaptive/deep-tank",       "s", .measure = time_adaptive, "deep-tank", .threads = 1, .is_large = true,
     .baseline = "uniform"},
    {"adaptive/tank-256",        "s", .measure = time_adaptive, "deep-tank", {256, 256, 256}, .is_gpu_only = true, .is_large = true,
     .baseline = "uniform"},
    {"adaptive/room",            "s", .measure = time_adaptive, "room", .threads = 1, .is_large = true,
     .baseline = "uniform"},
    {"frame/room",               "ms", .measure = time_liquid_frames, "room", .threads = 2, .is_large = true},
    {"liquid/room-frame",        "ms", .measure = time_liquid_frames, "room", .is_gpu_only = true, .is_large = true},
    {"picture/room-1280x720",    "ms", start_developed_scene, time_picture, "room", .operand = "liquid", .pixels = {1280, 720}, .threads = 2, .is_large = true},
    {"memory/liquid-64",         "B", start_scene, measure_particle_memory, "liquid-dam-break", {64, 64, 64}, .threads = 1,
     .baseline = "Mantaflow", .quoted_baseline = 180},
    {"memory/basin-1024",        "B", start_basin, measure_cell_memory, .cells = {1024, 1024}, .threads = 1},
    {"memory/channel-4096x1024", "B", start_channel, measure_channel_memory, .cells = {4096, 1024}, .threads = 1, .is_large = true},
    {"memory/undertow-high",     "MiB", start_developed_scene, measure_scene_memory, "undertow-high", .threads = 2},
};
// clang-format on

bool get_benchmark(int index, Benchmark *benchmark, char name[MAX_NAME_LENGTH]) {
    if (index >= COUNT(SUITE))
        return get_sweep_benchmark(index - COUNT(SUITE), benchmark, name);
    *benchmark = SUITE[index];
    return true;
}
