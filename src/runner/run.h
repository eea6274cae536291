// The state of one call of rn_run_scene, and the functions of its stages.
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "io/io.h"
#include "runner/checksums.h"
#include "runner/schedule.h"

// Relative. The time in a CSV row has 15 digits.
static constexpr double RN_ROW_TIME_TOLERANCE = 1e-14;

// A path in the output directory, returned by value.
typedef struct RnOutputPath {
    char text[PATH_MAX + 128];
} RnOutputPath;

// A CSV file to which whole rows are appended. Column 0 is the time.
typedef struct RnCsvFile {
    const char *name;
    int descriptor; // -1 until opened
    off_t size;
    double last_time;     // negative if there is no row
    bool needs_first_row; // at the resume time, even if none is scheduled there

    // On resuming, the bounds of column 1, which in outputs.csv is the frame index.
    double max_retained_index, min_dropped_index;

    // Between rn_read_retained_rows and rn_open_csv: the file's new content, or nullptr if that is
    // a prefix of the old content.
    char *replacement;
    bool needs_backup; // the replacement loses a column or a cell
} RnCsvFile;

typedef struct RnFrameOutput {
    RnCsvFile csv;
    int64_t last_index;    // -1 if there is no frame
    RnFieldSeries *fields; // nullptr without gridded fields
} RnFrameOutput;

typedef struct RnSeriesCsv {
    RnCsvFile csv;
    RnSeries *series;
    char *header;
    double *row;
} RnSeriesCsv;

typedef struct RnVideoSpool RnVideoSpool;

typedef struct RnVideo {
    pid_t encoder_pid; // 0 if none is running
    int socket;        // connected to the encoder's standard input
    int64_t frame_count;
    RnPicture picture;
    RnVideoSpool *spool; // while the colour scale is unknown, or nullptr
    char path[PATH_MAX], temporary_path[PATH_MAX + 8];
} RnVideo;

// One file write, in a slot of the asynchronous writer. The slot reuses `picture.pixels` and
// `bytes` for its next job.
typedef struct RnWriteJob {
    struct RnAsyncWriter *writer;
    RnContext *context; // its own, so that its thread can set an error
    RnStatus (*write)(struct RnWriteJob *job);
    RnOutputPath path;
    RnPicture picture;
    RnMesh mesh;
    RnMeshFormat format;
    RnFieldSeries *fields;
    void *bytes;
    size_t size;

    int64_t sequence_number; // in order of submission; 0 once the job is complete
    pthread_t thread;
    bool has_thread;
    RnStatus status;
} RnWriteJob;

// Pictures and meshes share several slots. fields.nc and the checkpoint are single files, so each
// has one slot, which serializes its writes.
enum {
    RN_ANY_SHARED_SLOT = -1,
    RN_MAX_SHARED_SLOT_COUNT = 4,
    RN_FIELDS_SLOT = RN_MAX_SHARED_SLOT_COUNT,
    RN_CHECKPOINT_SLOT,
    RN_WRITE_SLOT_COUNT
};

typedef struct RnAsyncWriter {
    pthread_mutex_t mutex; // guards the sequence numbers
    pthread_cond_t job_completed;
    _Atomic bool has_failed;
    bool uses_threads;
    int64_t job_count, shared_job_count;
    int shared_slot_count;
    RnWriteJob slots[RN_WRITE_SLOT_COUNT];
} RnAsyncWriter;

// The run that wrote the resumed checkpoint, as the scene.yaml beside it describes it.
typedef struct RnPreviousRun {
    RnOutputPath checkpoint_path, scene_path;
    bool is_given_as_directory;
    RnScene *scene; // nullptr if there is none
    RnChecksums checksums;
    bool has_stored_checksums;
    bool is_generated; // a run wrote the scene, not the user
} RnPreviousRun;

typedef struct RnRun {
    RnContext *context;
    RnRunDef def;
    RnScene *scene;
    RnSim *sim;
    RnPlan plan;
    RnSimInfo info;    // as of the last time slice
    double start_time; // s of simulated time; not 0 after resuming
    RnSlicer slicer;
    RnChecksums checksums;
    RnPreviousRun previous;

    char output_directory[PATH_MAX];
    int created_directory_count; // trailing components of `output_directory` that this run made
    int lock_descriptor;         // of the output directory, or -1
    bool is_continuation;        // of the run whose results are in the output directory
    RnScene *replaced_scene;     // the scene.yaml found there, or nullptr

    bool is_interrupted;         // by the host
    bool is_incomplete;          // it stopped before its end time
    RnStatus recoverable_status; // of the error that stopped it, or RN_OK
    char recoverable_error[RN_ERROR_LENGTH];
    double last_checkpoint_seconds; // wall time of the last checkpoint, or of the start
    bool has_written_checkpoint;
    double setup_seconds, step_seconds, output_seconds;

    RnSeriesCsv series;
    RnFrameOutput frames;
    RnVideo video;
    char *map_overlay;          // an <svg> element for the report's flood maps, or nullptr
    const char *overlay_legend; // in the same allocation
    RnAsyncWriter writer;
} RnRun;

// ---- inputs.c ----

// Replaces a directory in `def.resume` by its checkpoint, and a missing `def.scene` by the
// scene.yaml beside that.
[[nodiscard]] RnStatus rn_resolve_resume_paths(RnRun *run);

// Rejects a negative count, a null array and null names. `parameter` is for the message.
[[nodiscard]] RnStatus rn_check_names(RnContext *context, const char *parameter, RnNames names);

// ---- scene_changes.c ----

void rn_load_previous_run(RnRun *run);
bool rn_has_key_changed(const RnRun *run, const char *key);
// Rejects a change that would have no effect.
[[nodiscard]] RnStatus rn_check_overridden_keys(const RnRun *run);
void rn_log_scene_changes(const RnRun *run);

// ---- output_directory.c ----

// Creates and locks the directory, and changes no file.
[[nodiscard]] RnStatus rn_acquire_output_directory(RnRun *run);
void rn_remove_created_directories(RnRun *run); // if they are empty
RnOutputPath rn_format_output_path(const RnRun *run, const char *format, ...) RN_PRINTF(2);
[[nodiscard]] RnStatus rn_make_output_subdirectory(RnRun *run, const char *name);

// ---- output_files.c ----

bool rn_is_same_file(const char *path, const char *other_path);
bool rn_is_input_file(const RnRun *run, const char *path);
RnOutputPath rn_find_replaced_input(RnRun *run); // these two return "" if there is none
RnOutputPath rn_find_replaced_output(RnRun *run);
void rn_remove_replaced_outputs(RnRun *run);
// Returns the highest remaining frame index, or -1.
int64_t rn_remove_frames_from(RnRun *run, double first_index);

// ---- csv_file.c ----

[[nodiscard]] RnStatus rn_open_csv(RnRun *run, RnCsvFile *csv, const char *header);
bool rn_has_current_row(const RnRun *run, const RnCsvFile *csv);
void rn_print_csv_row(FILE *file, const double *values, size_t column_count);
// Writes the whole row or none of it.
[[nodiscard]] RnStatus rn_append_csv_row(RnRun *run, RnCsvFile *csv, const char *row);
[[nodiscard]] RnStatus rn_fail_csv_write(RnRun *run, const RnCsvFile *csv, int error_number);
void rn_close_csv(const RnCsvFile *csv);

// ---- csv_resume.c ----

// Reads the rows up to the current time, without changing the file. rn_open_csv drops the others.
[[nodiscard]] RnStatus rn_read_retained_rows(RnRun *run, RnCsvFile *csv, const char *header);
// Unquotes the cell at *line in place. *line becomes the next cell, or nullptr after the last.
char *rn_take_csv_cell(char **line, char delimiter);

// ---- series_csv.c ----

[[nodiscard]] RnStatus rn_plan_series_csv(RnRun *run);
[[nodiscard]] RnStatus rn_write_series_row(RnRun *run);
void rn_close_series_csv(RnRun *run);

// ---- frames.c ----

// An `image_index` of -1 selects the model's main picture. Missing pixels come from malloc.
[[nodiscard]] RnStatus rn_prepare_output_picture(RnRun *run, int image_index, RnPicture *picture);
[[nodiscard]] RnStatus rn_fail_picture_allocation(RnRun *run, size_t byte_count);
// Allocates all that rendering needs; changes no file.
[[nodiscard]] RnStatus rn_plan_frames(RnRun *run);
RnOutputPath rn_get_frame_path(const RnRun *run, const char *image_name, int64_t frame_index);
// Replaces or trims fields.nc, unless it fails.
[[nodiscard]] RnStatus rn_open_field_output(RnRun *run);
// Removes the frames after the current time.
[[nodiscard]] RnStatus rn_open_frames(RnRun *run);
// `scheduled_index` numbers the frame if it is the first in the directory.
[[nodiscard]] RnStatus rn_write_frame(RnRun *run, int64_t scheduled_index);
void rn_close_frames(RnRun *run);

// ---- results.c ----

[[nodiscard]] RnStatus rn_write_run_checkpoint(RnRun *run);
void rn_free_checkpoint_buffer(RnRun *run); // once its write job is complete
[[nodiscard]] RnStatus rn_write_run_scene(RnRun *run);
[[nodiscard]] RnStatus rn_write_final_fields(RnRun *run);
[[nodiscard]] RnStatus rn_write_final_maps(RnRun *run);
[[nodiscard]] RnStatus rn_write_text_output(RnRun *run, const char *name,
                                            RnStatus (*print)(RnRun *, FILE *));
[[nodiscard]] RnStatus rn_write_summary(RnRun *run);

// ---- async_writer.c: a job's failure is returned by a later call ----

// Waits until the slot is free. The caller fills *job and submits it.
[[nodiscard]] RnStatus rn_acquire_write_job(RnRun *run, int slot, RnOutputPath path,
                                            RnWriteJob **job);
[[nodiscard]] RnStatus rn_submit_write_job(RnRun *run, RnWriteJob *job,
                                           RnStatus (*write)(RnWriteJob *));
// Waits only after a failure.
[[nodiscard]] RnStatus rn_poll_write_jobs(RnRun *run);
[[nodiscard]] RnStatus rn_wait_for_write_jobs(RnRun *run);
void rn_close_async_writer(RnRun *run);

// ---- report.c, report_overlay.c ----

// Sets `map_overlay` from the scene's definition, which is not valid for the rest of the run.
[[nodiscard]] RnStatus rn_plan_map_overlay(RnRun *run);
[[nodiscard]] RnStatus rn_write_report(RnRun *run);

// ---- video.c ----

[[nodiscard]] RnStatus rn_choose_video_path(RnRun *run);
[[nodiscard]] RnStatus rn_open_video(RnRun *run, double frame_interval);
[[nodiscard]] RnStatus rn_write_video_frame(RnRun *run);
// Sends `video.picture.pixels` to the encoder.
[[nodiscard]] RnStatus rn_encode_video_frame(RnRun *run);
[[nodiscard]] RnStatus rn_close_video(RnRun *run);

// ---- video_spool.c ----

[[nodiscard]] RnStatus rn_open_video_spool(RnRun *run);
[[nodiscard]] RnStatus rn_spool_video_frame(RnRun *run);
// Also sets `video.picture.range` to the colour scale of the frames.
[[nodiscard]] RnStatus rn_encode_spooled_frames(RnRun *run);
void rn_close_video_spool(RnRun *run);
