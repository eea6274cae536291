// The runner: a scene from its start to its end, with its outputs and checkpoints. `runnel run` is
// one call of rn_run_scene. A host with its own loop, such as the Python package, uses the same
// schedule, time slices and series columns through the calls after it. Link with runnel_files.
//
// The runner prints nothing, installs no signal handler and never exits. Notices go to the
// context's logger, and errors to rn_last_error.
#ifndef RUNNEL_RUNNER_H
#define RUNNEL_RUNNER_H

#include "runnel/scene.h"

// ---- A complete run ----

typedef struct RnRunProgress {
    double time, end_time; // s of simulated time
    int64_t step_count;    // since time 0
} RnRunProgress;

// Most members are options of `runnel run` (docs/command-line.md). Error messages refer to them by
// the option's name.
typedef struct RnRunDef {
    const char *scene; // a YAML file or a built-in scene; NULL: the scene.yaml beside `resume`
    RnNames overrides; // --set: "KEY=VALUE", with a YAML value, applied in order
    const char *output_directory; // --out; NULL: the resumed run's, or else an unused out/NAME
    const char *resume;           // --resume: a checkpoint, a directory that holds one, or NULL
    const char *video;            // --video: an .mp4 or .gif file, or NULL
    const char *fallback_ffmpeg;  // the encoder to start if PATH has no ffmpeg, or NULL
    double checkpoint_interval;   // --checkpoint-interval: s of wall time; may be infinite
    bool overwrite;               // --overwrite

    // Called on the caller's thread before each time slice (see rn_advance_slice). Returning false
    // interrupts the run. May be NULL.
    bool (*on_progress)(void *user, const RnRunProgress *progress);
    void *user;
} RnRunDef;

typedef struct RnRunResult {
    double time;        // s of simulated time
    int64_t step_count; // since time 0
    double wall_seconds;
    char device[128]; // the instruction set or the adapter
    char output_directory[4096];
} RnRunResult;

RN_API RnRunDef rn_run_defaults(void);

// Runs the scene to its `time.end` and writes the output directory. `result` may be NULL; it is
// filled for RN_OK and RN_WORK_LIMIT.
//
//   RN_WORK_LIMIT             `on_progress` interrupted the run, and a checkpoint was written.
//   RN_INVALID, RN_NO_MEMORY  The run was rejected before any file was written or deleted.
//   RN_DIVERGED               The state is unstable; or the model rejected a step, and a
//                             checkpoint was written.
//   RN_CANNOT_WRITE           An output failed, also for lack of memory.
//
// Files are written on additional threads, unless the context has one thread. A video's encoder is
// a child process, which shares the standard error stream.
RN_API RN_NODISCARD RnStatus rn_run_scene(RnContext *context, const RnRunDef *def,
                                          RnRunResult *result);

// Loads `def->scene`, applies `def->overrides` and validates the result as rn_run_scene does,
// without allocating the simulation. On success the caller destroys *scene, which owns the plan's
// arrays.
RN_API RN_NODISCARD RnStatus rn_plan_run(RnContext *context, const RnRunDef *def, RnScene **scene,
                                         RnPlan *plan);

// ---- The parts of a run, for a host with its own loop ----

// The first multiple of `interval` that a simulation at `time` has not reached; infinite if
// `interval` is 0. `fixed_step` is the plan's `step`, and a shorter interval is raised to it.
// Multiples are rounded to 15 digits, so that 3 x 0.1 equals an end time of 0.3.
RN_API double rn_get_next_output_time(double time, double interval, double fixed_step);

// The state of the slice length controller. Initialize it to zero, and keep it between slices.
typedef struct RnSlicer {
    int step_count; // of the next slice
} RnSlicer;

// As rn_advance_to or, if `is_duration`, rn_advance, but returns RN_WORK_LIMIT after about 50 ms of
// wall time or `max_step_count` steps, so that the host can handle signals and show progress. The
// results do not depend on where slices end. It overwrites the simulation's work limit.
RN_API RN_NODISCARD RnStatus rn_advance_slice(RnSim *sim, RnSlicer *slicer, double time,
                                              bool is_duration, int max_step_count,
                                              RnProgress *progress);

// The columns of series.csv: "time", the diagnostics, PROBE.FIELD for each probe, and BODY.force_x
// and so on for each body.
typedef struct RnSeries RnSeries;

// `probes` is the plan's, and `bodies` names each of the simulation's bodies. Both are copied.
// Create a new series after bodies are added or removed.
RN_API RN_NODISCARD RnStatus rn_series_create(RnContext *context, RnSim *sim, RnProbes probes,
                                              RnNames bodies, RnSeries **series);
RN_API void rn_series_destroy(RnSeries *series);

// Valid until the series is destroyed.
RN_API RnNames rn_series_get_columns(const RnSeries *series);

// Fills `row` with one value for each column. It waits for the GPU.
RN_API RN_NODISCARD RnStatus rn_series_measure(RnSeries *series, RnSim *sim, double *row);

// ---- Support for front ends ----

// These two write what the library's own messages contain into text[capacity], and return `text`.
// The first gives a size such as "36.0 MiB". The second gives the hint for a `name` that is not in
// `valid_names`: the nearest of them, or all.
RN_API const char *rn_format_byte_count(uint64_t byte_count, char *text, size_t capacity);
RN_API const char *rn_suggest_name(const char *name, RnNames valid_names, char *text,
                                   size_t capacity);

// An input file in the form that the browser's engine reads, which has no GDAL or assimp.
typedef struct RnExportedFile {
    const char *name;  // under which that engine requests it
    const char *path;  // of the original
    const void *bytes; // the decoded content; NULL for an array or a table, which is sent unchanged
    size_t size;       // of `bytes`
} RnExportedFile;

typedef void RnExportCallback(void *user, const RnExportedFile *file);

// Checks the scene, and calls `callback` for each use of an input file. `file` is valid during that
// call. It removes the scene's file watcher.
RN_API RN_NODISCARD RnStatus rn_scene_export_files(RnScene *scene, RnExportCallback *callback,
                                                   void *user);

#endif
