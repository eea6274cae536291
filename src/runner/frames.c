// The files of one frame: pictures, fields, particles and a mesh. outputs.csv maps each frame index
// to its time, which tells a resumed run which files precede its checkpoint.
#include "runner/run.h"

#include <math.h>

#include "simulation/picture_layers.h"

static const char HEADER[] = "time,number\n";

RnStatus rn_fail_picture_allocation(RnRun *run, size_t byte_count) {
    return RN_FILE_FAIL(run->context, RN_NO_MEMORY,
                        "out of memory for a picture of %d x %d pixels (%zu bytes); reduce "
                        "\"output.image_size\"",
                        run->plan.image_size[0], run->plan.image_size[1], byte_count);
}

RnStatus rn_prepare_output_picture(RnRun *run, int image_index, RnPicture *picture) {
    const RnPlan *plan = &run->plan;
    const size_t byte_count = 4 * (size_t)plan->image_size[0] * (size_t)plan->image_size[1];
    if (!picture->pixels)
        picture->pixels = malloc(byte_count);
    if (!picture->pixels)
        return rn_fail_picture_allocation(run, byte_count);
    *picture = (RnPicture){.field = image_index >= 0 ? plan->images.names[image_index]
                                                     : run->info.main_picture,
                           .width = plan->image_size[0],
                           .height = plan->image_size[1],
                           .pixels = picture->pixels,
                           .range = image_index >= 0 ? plan->ranges[image_index] : 0,
                           .exposure = plan->exposure,
                           .colour_bar = plan->colour_bar};
    return rn_prepare_rendering(run->sim, picture);
}

RnStatus rn_plan_frames(RnRun *run) {
    RnAsyncWriter *writer = &run->writer;
    writer->shared_slot_count = writer->uses_threads ? RN_MAX_SHARED_SLOT_COUNT : 1;
    for (int slot = 0; slot < writer->shared_slot_count && run->plan.images.count; slot++)
        RN_TRY(rn_prepare_output_picture(run, 0, &writer->slots[slot].picture));
    const RnPicture thumbnail = {.field = run->info.main_picture, .width = 1, .height = 1};
    return run->plan.report ? rn_prepare_rendering(run->sim, &thumbnail) : RN_OK;
}

static RnStatus save_picture(RnWriteJob *job) {
    return rn_picture_save(job->context, &job->picture, job->path.text);
}

static RnStatus save_mesh(RnWriteJob *job) {
    return rn_mesh_save(job->context, &job->mesh, job->format, job->path.text);
}

static RnStatus save_field_record(RnWriteJob *job) {
    return rn_field_series_write(job->context, job->fields);
}

static RnStatus write_mesh(RnRun *run, int64_t frame_index) {
    const RnMeshFormat format = run->plan.mesh;
    const RnOutputPath path =
        rn_format_output_path(run, "meshes/surface_%06lld.%s", (long long)frame_index,
                              format == RN_MESH_PLY ? "ply" : "obj");
    RN_TRY(rn_make_output_subdirectory(run, "meshes"));
    RnWriteJob *job;
    RN_TRY(rn_acquire_write_job(run, RN_ANY_SHARED_SLOT, path, &job));
    job->format = format;
    RN_TRY(run->plan.free_surface_only ? rn_liquid_free_surface_mesh(run->sim, &job->mesh)
                                       : rn_liquid_mesh(run->sim, &job->mesh));
    return rn_submit_write_job(run, job, save_mesh);
}

RnOutputPath rn_get_frame_path(const RnRun *run, const char *image_name, int64_t frame_index) {
    return rn_format_output_path(run, "frames/%s_%06lld.png", image_name, (long long)frame_index);
}

static RnStatus write_images(RnRun *run, int64_t frame_index) {
    RN_TRY(rn_make_output_subdirectory(run, "frames"));
    for (int k = 0; k < run->plan.images.count; k++) {
        RnWriteJob *job;
        RN_TRY(rn_acquire_write_job(run, RN_ANY_SHARED_SLOT,
                                    rn_get_frame_path(run, run->plan.images.names[k], frame_index),
                                    &job));
        RN_TRY(rn_prepare_output_picture(run, k, &job->picture));
        RN_TRY(rn_render(run->sim, &job->picture));
        RN_TRY(rn_submit_write_job(run, job, save_picture));
    }
    return RN_OK;
}

static RnStatus write_field_record(RnRun *run) {
    RnWriteJob *job;
    RN_TRY(
        rn_acquire_write_job(run, RN_FIELDS_SLOT, rn_format_output_path(run, "fields.nc"), &job));
    job->fields = run->frames.fields;
    RN_TRY(rn_field_series_take(job->fields));
    return rn_submit_write_job(run, job, save_field_record);
}

// A point list varies in length, so each frame has its own file instead of a NetCDF record.
static RnStatus write_fields(RnRun *run, int64_t frame_index) {
    for (int k = 0; k < run->plan.fields.count; k++) {
        RnFieldInfo field;
        RN_TRY(rn_find_field(run->sim, run->plan.fields.names[k], &field));
        if (field.channels)
            continue;
        RN_TRY(rn_make_output_subdirectory(run, "fields"));
        RN_TRY(rn_field_save(
            run->context, run->sim, field.name,
            rn_format_output_path(run, "fields/%s_%06lld.npy", field.name, (long long)frame_index)
                .text));
    }
    return run->frames.fields ? write_field_record(run) : RN_OK;
}

static RnStatus write_particles(RnRun *run, int64_t frame_index) {
    RN_TRY(rn_make_output_subdirectory(run, "particles"));
    RnFieldInfo field;
    for (int k = 0; rn_field_at(run->sim, k, &field) == RN_OK; k++) {
        const bool is_liquid = strcmp(field.name, "position") == 0;
        if (is_liquid || (!field.channels && field.shape[1] == run->info.dimensions + 1))
            RN_TRY(rn_points_save(run->context, run->sim, field.name,
                                  rn_format_output_path(run, "particles/%s_%06lld.ply",
                                                        is_liquid ? "liquid" : field.name,
                                                        (long long)frame_index)
                                      .text));
    }
    return RN_OK;
}

static bool has_frame_outputs(const RnPlan *plan) {
    return plan->images.count || plan->fields.count || plan->particles ||
           plan->mesh != RN_MESH_NONE;
}

RnStatus rn_write_frame(RnRun *run, int64_t scheduled_index) {
    RnFrameOutput *frames = &run->frames;
    if (!has_frame_outputs(&run->plan) || rn_has_current_row(run, &frames->csv))
        return RN_OK;
    // If outputs.csv was deleted and the last frame file has the index that is due at the resume
    // time, that file is this frame.
    const bool is_at_start = run->info.time == run->start_time;
    const bool follows_schedule =
        frames->csv.last_time < 0 && scheduled_index + is_at_start > frames->last_index;
    const int64_t frame_index = frames->last_index =
        follows_schedule ? scheduled_index : frames->last_index + 1;
    char row[64];
    snprintf(row, sizeof row, "%.15g,%lld\n", run->info.time, (long long)frame_index);
    RN_TRY(rn_append_csv_row(run, &frames->csv, row));
    if (run->plan.images.count)
        RN_TRY(write_images(run, frame_index));
    RN_TRY(write_fields(run, frame_index));
    if (run->plan.particles)
        RN_TRY(write_particles(run, frame_index));
    return run->plan.mesh == RN_MESH_NONE ? RN_OK : write_mesh(run, frame_index);
}

RnStatus rn_open_field_output(RnRun *run) {
    const RnOutputPath path = rn_format_output_path(run, "fields.nc");
    const RnFieldSeriesDef def = {.path = path.text,
                                  .fields = run->plan.fields,
                                  .map = run->plan.map,
                                  .continues = run->is_continuation,
                                  .start_date = run->plan.start_date};
    RN_TRY(rn_field_series_open(run->context, run->sim, &def, &run->frames.fields));
    return rn_field_series_trim(run->frames.fields);
}

RnStatus rn_open_frames(RnRun *run) {
    RnCsvFile *csv = &run->frames.csv;
    if (run->is_continuation)
        RN_TRY(rn_read_retained_rows(run, csv, HEADER));
    const int64_t max_file_index = rn_remove_frames_from(run, csv->min_dropped_index);
    run->frames.last_index =
        (int64_t)fmin(fmax((double)max_file_index, csv->max_retained_index), 1e15);
    return csv->size || has_frame_outputs(&run->plan) ? rn_open_csv(run, csv, HEADER) : RN_OK;
}

void rn_close_frames(RnRun *run) {
    rn_close_csv(&run->frames.csv);
    rn_field_series_close(run->frames.fields);
}
