// The run loop: advance to the next scheduled time, write the outputs that are due, and repeat.
#include "runner/run.h"

#include <locale.h>
#include <math.h>
#include <unistd.h>

typedef enum OutputKind {
    OUTPUT_FRAME,
    OUTPUT_SERIES,
    OUTPUT_VIDEO,
    OUTPUT_CHECKPOINT,
    OUTPUT_KIND_COUNT
} OutputKind;

static constexpr int DEFAULT_VIDEO_FRAME_COUNT = 300; // without `output.every`

static bool has_reached_end(const RnRun *run) {
    return rn_has_reached_time(run->info.time, run->plan.end, run->plan.step);
}

static bool is_checkpoint_overdue(const RnRun *run) {
    return rn_get_wall_seconds() - run->last_checkpoint_seconds >= run->def.checkpoint_interval;
}

// For an error that leaves a valid state and complete outputs. The run ends with a checkpoint.
static void stop_recoverably(RnRun *run, RnStatus status) {
    run->recoverable_status = status;
    snprintf(run->recoverable_error, sizeof run->recoverable_error, "%s",
             rn_last_error(run->context));
}

// ---- The loop ----

static bool is_output_due(const RnRun *run, OutputKind kind, bool is_scheduled, bool is_start) {
    const bool is_end = has_reached_end(run);
    switch (kind) {
    case OUTPUT_FRAME:
        return is_scheduled || is_end || (is_start && run->frames.csv.needs_first_row);
    case OUTPUT_SERIES:
        return is_scheduled || is_end || (is_start && run->series.csv.needs_first_row);
    case OUTPUT_VIDEO:
        return run->def.video && (is_scheduled || is_end);
    default:
        return (is_scheduled && !is_start) ||
               (is_end ? run->plan.final : !is_start && is_checkpoint_overdue(run));
    }
}

static RnStatus write_output(RnRun *run, OutputKind kind, int64_t scheduled_index) {
    switch (kind) {
    case OUTPUT_FRAME:
        return rn_write_frame(run, scheduled_index);
    case OUTPUT_SERIES:
        return rn_write_series_row(run);
    case OUTPUT_VIDEO: {
        const RnStatus status = rn_write_video_frame(run);
        if (status != RN_CANNOT_WRITE)
            return status;
        stop_recoverably(run, status);
        return RN_OK;
    }
    default:
        return rn_write_run_checkpoint(run);
    }
}

static RnStatus write_due_outputs(RnRun *run, RnSchedule schedules[], bool is_start) {
    const double start_seconds = rn_get_wall_seconds();
    for (OutputKind kind = 0; kind < OUTPUT_KIND_COUNT; kind++) {
        const int64_t scheduled_index = schedules[kind].next_index;
        const bool is_scheduled =
            rn_advance_schedule(&schedules[kind], run->info.time, run->plan.step);
        if (is_output_due(run, kind, is_scheduled, is_start))
            RN_TRY(write_output(run, kind, scheduled_index));
    }
    run->output_seconds += rn_get_wall_seconds() - start_seconds;
    return RN_OK;
}

// Returns early if the host interrupts or a checkpoint is overdue. Stopping between two steps does
// not change the results.
static RnStatus advance_run(RnRun *run, double target_time) {
    const double start_seconds = rn_get_wall_seconds();
    RnStatus status;
    do {
        const RnRunProgress progress = {run->info.time, run->plan.end, run->info.steps};
        run->is_interrupted =
            run->def.on_progress && !run->def.on_progress(run->def.user, &progress);
        if (run->is_interrupted)
            break;
        RN_TRY(rn_poll_write_jobs(run));
        status = rn_advance_slice(run->sim, &run->slicer, target_time, false, INT_MAX, nullptr);
        if (status == RN_INVALID || status == RN_NO_MEMORY) // the model rejected the next step
            stop_recoverably(run, RN_DIVERGED);
        else if (status != RN_WORK_LIMIT)
            RN_TRY(status);
        RN_TRY(rn_wait(run->sim));
        RN_TRY(rn_sim_info(run->sim, &run->info));
    } while (status == RN_WORK_LIMIT && !is_checkpoint_overdue(run));
    run->step_seconds += rn_get_wall_seconds() - start_seconds;
    return RN_OK;
}

static double get_video_interval(const RnPlan *plan) {
    return fmax(plan->every > 0 ? plan->every : plan->end / DEFAULT_VIDEO_FRAME_COUNT, plan->step);
}

static RnStatus run_loop(RnRun *run) {
    const RnPlan *plan = &run->plan;
    const double intervals[OUTPUT_KIND_COUNT] = {
        [OUTPUT_FRAME] = plan->every,
        [OUTPUT_SERIES] = plan->series_every > 0 ? plan->series_every : plan->every,
        [OUTPUT_VIDEO] = run->def.video ? get_video_interval(plan) : 0,
        [OUTPUT_CHECKPOINT] = plan->checkpoint_every};
    RnSchedule schedules[OUTPUT_KIND_COUNT];
    for (OutputKind kind = 0; kind < OUTPUT_KIND_COUNT; kind++)
        schedules[kind] = rn_make_schedule(run->start_time, intervals[kind], plan->step);
    run->last_checkpoint_seconds = rn_get_wall_seconds();
    RN_TRY(write_due_outputs(run, schedules, true));
    while (!has_reached_end(run) && !run->is_interrupted && run->recoverable_status == RN_OK) {
        double target_time = plan->end;
        for (OutputKind kind = 0; kind < OUTPUT_KIND_COUNT; kind++)
            target_time = fmin(target_time, rn_get_scheduled_time(&schedules[kind]));
        RN_TRY(advance_run(run, target_time));
        RN_TRY(write_due_outputs(run, schedules, false));
    }
    return RN_OK;
}

// ---- Before the loop ----

// Performs every check and allocation that does not depend on the output directory.
static RnStatus start_simulation(RnRun *run) {
    const RnRunDef *def = &run->def;
    if (def->resume)
        RN_TRY(rn_resolve_resume_paths(run));
    RN_TRY(rn_plan_run(run->context, def, &run->scene, &run->plan));
    if (def->video)
        RN_TRY(rn_choose_video_path(run));
    rn_watch_input_files(run->scene, &run->checksums);
    RN_TRY(rn_scene_start(run->scene, &run->plan, &run->sim));
    RN_TRY(rn_plan_map_overlay(run));
    rn_scene_purge_files(run->scene);
    rn_add_key_checksums(run->scene, run->plan.model, &run->checksums);
    if (def->resume)
        RN_TRY(rn_checkpoint_load(run->context, run->sim, def->resume));
    RN_TRY(rn_wait(run->sim));
    RN_TRY(rn_sim_info(run->sim, &run->info));
    run->start_time = run->info.time;
    if (rn_has_passed_time(run->start_time, run->plan.end, run->plan.step))
        return RN_FILE_FAIL(run->context, RN_INVALID,
                            "%s is at time %g, past the scene's \"time.end\" of %g", def->resume,
                            run->start_time, run->plan.end);
    if (def->resume)
        rn_load_previous_run(run);
    RN_TRY(rn_plan_frames(run));
    return rn_plan_series_csv(run);
}

// The checks that depend on the output directory. No file changes unless the last one succeeds.
static RnStatus prepare_outputs(RnRun *run) {
    RN_TRY(rn_acquire_output_directory(run));
    RN_TRY(rn_check_overridden_keys(run));
    if (run->is_continuation)
        RN_TRY(rn_read_retained_rows(run, &run->series.csv, run->series.header));
    if (run->def.video)
        RN_TRY(rn_open_video(run, get_video_interval(&run->plan)));
    return run->plan.has_gridded_fields ? rn_open_field_output(run) : RN_OK;
}

static RnStatus open_outputs(RnRun *run) {
    RnCsvFile *series_csv = &run->series.csv;
    series_csv->needs_first_row |= series_csv->last_time < 0;
    rn_remove_replaced_outputs(run);
    RN_TRY(rn_open_frames(run));
    RN_TRY(rn_open_csv(run, series_csv, run->series.header));
    rn_log_scene_changes(run);
    return rn_write_run_scene(run);
}

// ---- After the loop ----

static RnStatus write_results(RnRun *run) {
    const double start_seconds = rn_get_wall_seconds();
    run->is_incomplete = !has_reached_end(run);
    if (run->is_incomplete)
        RN_TRY(rn_write_run_checkpoint(run));
    RN_TRY(rn_wait_for_write_jobs(run));
    rn_free_checkpoint_buffer(run);
    if (!run->is_incomplete && run->plan.final)
        RN_TRY(rn_write_final_fields(run));
    if (!run->is_incomplete)
        RN_TRY(rn_write_final_maps(run));
    RN_TRY(rn_close_video(run));
    if (run->plan.report)
        RN_TRY(rn_write_report(run));
    run->output_seconds += rn_get_wall_seconds() - start_seconds;
    return rn_write_summary(run);
}

static RnStatus execute_run(RnRun *run, double start_seconds) {
    RN_TRY(open_outputs(run));
    run->setup_seconds = rn_get_wall_seconds() - start_seconds;
    RN_TRY(run_loop(run));
    RN_TRY(write_results(run));
    const RnOutputPath checkpoint = rn_format_output_path(run, "checkpoint.rnl");
    if (run->recoverable_status != RN_OK)
        return RN_FILE_FAIL(run->context, run->recoverable_status, "%s", run->recoverable_error);
    if (run->is_incomplete)
        return RN_FILE_FAIL(run->context, RN_WORK_LIMIT,
                            "interrupted at time %g; to continue, add --resume %s", run->info.time,
                            checkpoint.text);

    // The files of a completed run must not depend on its wall time.
    if (run->has_written_checkpoint && !run->plan.final && run->plan.checkpoint_every == 0 &&
        !run->is_continuation)
        unlink(checkpoint.text);
    return RN_OK;
}

// After a failure this still completes the pending files, and preserves the first error message.
static void close_run(RnRun *run) {
    char error[RN_ERROR_LENGTH];
    snprintf(error, sizeof error, "%s", rn_last_error(run->context));
    (void)rn_close_video(run);
    rn_close_async_writer(run);
    rn_close_series_csv(run);
    rn_close_frames(run);
    if (run->lock_descriptor >= 0)
        close(run->lock_descriptor);
    free(run->video.picture.pixels);
    free(run->map_overlay);
    rn_sim_destroy(run->sim);
    rn_scene_destroy(run->scene);
    rn_scene_destroy(run->replaced_scene);
    rn_scene_destroy(run->previous.scene);
    free(run->checksums.items);
    free(run->previous.checksums.items);
    rn_set_last_error(run->context, "%s", error);
}

static void append_resume_hint(const RnRun *run) {
    const RnOutputPath checkpoint = rn_format_output_path(run, "checkpoint.rnl");
    if (access(checkpoint.text, F_OK) == 0)
        rn_set_last_error(run->context, "%s; to continue from the last checkpoint, add --resume %s",
                          rn_last_error(run->context), checkpoint.text);
}

static RnStatus run_stages(RnRun *run, RnRunResult *result) {
    const double start_seconds = rn_get_wall_seconds();
    RnStatus status = start_simulation(run);
    if (status == RN_OK)
        status = prepare_outputs(run);
    if (status != RN_OK) {
        close_run(run);
        rn_remove_created_directories(run);
        return status;
    }

    status = execute_run(run, start_seconds);
    if (result) {
        *result = (RnRunResult){.time = run->info.time,
                                .step_count = run->info.steps,
                                .wall_seconds = rn_get_wall_seconds() - start_seconds};
        snprintf(result->device, sizeof result->device, "%s", run->info.device);
        snprintf(result->output_directory, sizeof result->output_directory, "%s",
                 run->output_directory);
    }
    close_run(run);
    if (status == RN_INVALID || status == RN_NO_MEMORY) // these promise that nothing was written
        status = RN_CANNOT_WRITE;
    if (status == RN_DEVICE_LOST || status == RN_CANNOT_WRITE || run->recoverable_status != RN_OK)
        append_resume_hint(run);
    return status;
}

// ---- The public calls ----

RnRunDef rn_run_defaults(void) {
    return (RnRunDef){.checkpoint_interval = 180};
}

static RnCsvFile make_csv_file(const char *name) {
    return (RnCsvFile){.name = name,
                       .descriptor = -1,
                       .last_time = -1,
                       .max_retained_index = -1,
                       .min_dropped_index = INFINITY};
}

RnStatus rn_run_scene(RnContext *context, const RnRunDef *def, RnRunResult *result) {
    if (!context || !def || (!def->scene && !def->resume))
        return RN_FILE_FAIL(context, RN_INVALID,
                            "rn_run_scene: \"def\" must specify \"scene\" or \"resume\"");
    if (context->def.never_wait)
        return RN_FILE_FAIL(
            context, RN_INVALID,
            "rn_run_scene: the context has \"never_wait\", expected one that may block");
    if (!(def->checkpoint_interval >= 0))
        return RN_FILE_FAIL(context, RN_INVALID,
                            "rn_run_scene: \"checkpoint_interval\" is %g, expected at least 0",
                            def->checkpoint_interval);
    RnRun *run = malloc(sizeof *run);
    const locale_t c_locale = run ? newlocale(LC_ALL_MASK, "C", (locale_t)0) : (locale_t)0;
    if (!c_locale) {
        free(run);
        return RN_OUT_OF_MEMORY(context, "the state of the run");
    }
    *run = (RnRun){.context = context,
                   .def = *def,
                   .lock_descriptor = -1,
                   .series.csv = make_csv_file("series.csv"),
                   .frames.csv = make_csv_file("outputs.csv"),
                   .writer = {.mutex = PTHREAD_MUTEX_INITIALIZER,
                              .job_completed = PTHREAD_COND_INITIALIZER,
                              .uses_threads = context->def.threads != 1}};
    const locale_t host_locale = uselocale(c_locale); // the files have decimal points
    const RnStatus status = run_stages(run, result);
    uselocale(host_locale);
    freelocale(c_locale);
    free(run);
    return status;
}
