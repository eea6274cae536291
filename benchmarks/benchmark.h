// runnel-bench, which uses only the public API.
#pragma once

#include "common/command.h"

enum { TIMED_STEP_COUNT = 200, MAX_NAME_LENGTH = 64, MAX_SCENE_LENGTH = 1024 };

typedef struct Benchmark Benchmark;
typedef struct Operation Operation;

// One run of one benchmark, on one device.
typedef struct Run {
    const Benchmark *benchmark;
    RnContext *context;
    char directory[PATH_MAX - 64]; // temporary; "" if the benchmark writes no file

    // The start stage creates these. They are destroyed after the run, even if it fails.
    RnScene *scene;
    RnSim *sim;
    RnPlan plan;

    int repeat_count;        // of the timed work in each sample; 0 if the timer chooses it
    double value;            // in the benchmark's unit
    double baseline;         // the baseline solver's value, or 0
    bool is_baseline_quoted; // it was not measured in this run

    // The sweep also sets these.
    double item_count;         // `value` is per item
    double bandwidth;          // of a plain copy, in bytes per second
    double bandwidth_fraction; // that the operation reaches
    double cell_bytes;
    char yaml[MAX_SCENE_LENGTH];
} Run;

typedef RnStatus Stage(Run *run);

// Times another solver on the run's problem, without its set-up. Returns 0 if the solver is not
// installed or fails.
typedef double BaselineTimer(const Run *run);

struct Benchmark {
    const char *name, *unit;
    Stage *start;   // creates the simulation, unless `measure` does
    Stage *measure; // sets the run's value
    const char *scene;
    int cells[3];               // if 0, the scene's
    const char *operand;        // the operation's field or file
    int pixels[2];              // of its picture
    const Operation *operation; // in the sweep
    int threads;                // on the CPU, unless --threads is given
    bool is_gpu_only, needs_directory;
    bool is_large; // skipped on a software adapter

    // Only a run on the CPU with `threads` threads is compared with another program.
    const char *baseline;   // its name
    double quoted_baseline; // its recorded value, used if it is not measured in the run
    BaselineTimer *time_baseline;
};

// suite.c. Returns false if `index` is past the last benchmark. `name` backs a generated name.
bool get_benchmark(int index, Benchmark *benchmark, char name[MAX_NAME_LENGTH]);

// report.c. The JSON form is one object, without a separator.
void print_result(const Run *run, const char *device);
void print_json_result(const Run *run, const char *backend, const char *device);

// ---- timing.c ----

// Does the work `repeat_count` times, and waits for it to finish.
typedef RnStatus Work(void *user, int repeat_count);

typedef struct Timing {
    int repeat_count;    // in each sample; 0 chooses enough to last `seconds`
    double seconds;      // the warm-up lasts three times this, and at least one sample
    double milliseconds; // the result, for one repetition
} Timing;

enum { SAMPLE_COUNT = 5 };

double get_median(double *values, int count); // sorts `values`

// The median of five samples after a warm-up, or one sample if a repetition takes over 5 s.
RnStatus time_work_with(Work *work, void *user, Timing *timing);
RnStatus time_work(Work *work, void *user, int repeat_count, double *milliseconds); // 0.1 s samples

// ---- simulation.c ----

typedef struct CellsText {
    char text[48];
} CellsText;

CellsText format_cells(const Benchmark *benchmark); // as YAML
void destroy_simulation(Run *run);
// Replaces the run's simulation by its built-in scene. `adaptive` overrides that key, unless null.
RnStatus restart_scene(Run *run, const char *adaptive);
RnStatus run_steps(void *sim, int count); // a Work
RnStatus run_until(RnSim *sim, double time);
RnStatus get_phase_seconds(const Run *run, const char *phase, double *seconds);

// ---- The stages. Times in ns, and bytes, are per cell. ----

// scenes.c
Stage start_scene, start_developed_scene;
Stage time_steps, time_cell_steps, time_single_step_calls, time_full_run, time_picture, time_mesh,
    measure_cell_memory, measure_scene_memory;

// flow.c
Stage start_swirl, start_channel;
Stage time_periodic_flow, time_bfecc_cylinder, time_channel, measure_channel_memory, time_poisson;

// multigrid.c
Stage time_planar_multigrid, time_liquid_multigrid;

// shallow.c
Stage start_basin, start_open_water, start_hilly_water, start_calm_water, time_radial_dam_break;

// floating.c
Stage time_hulls, time_debris;

// floods.c
Stage time_rain_on_hills, start_flood_plain, time_local_steps, time_global_steps;

// liquid.c and adaptive.c
Stage time_liquid_run, time_liquid_steps, time_liquid_frames, measure_particle_memory,
    time_adaptive;

// bodies.c
Stage time_crates, time_thin_tank;
// The two alternate, so that both see the same load on the machine. Each gets its median step, in
// ms, and the phases go to the standard error.
RnStatus time_pair(RnSim *const sims[2], double milliseconds[2]);

// flow_bodies.c
Stage compare_with_static_solids, compare_with_kinematic_solids;

// pour.c
Stage time_pour_steps;

// viscous_pour.c
Stage time_viscous_pour;

// sparse.c
Stage time_long_tank, time_wide_tank;

// surface_tension.c
Stage measure_surface_tension_share;

// start.c
Stage time_first_start, time_resized_start;

// bandwidth.c, in TB/s read plus written
Stage measure_copy_bandwidth, measure_stencil_bandwidth;

// ---- Baseline solvers ----

BaselineTimer time_fftw, time_icofoam, time_mantaflow, time_mantaflow_pour;

// subprocess.c. `arguments` ends with nullptr. The standard output is discarded.
bool run_subprocess(const char *const *arguments);
