// The checkpoint, scene.yaml, and the final results of a run: fields, maps and the summary.
#include "runner/run.h"

#include <math.h>

#include "io/yaml_write.h"

void rn_free_checkpoint_buffer(RnRun *run) {
    RnWriteJob *job = &run->writer.slots[RN_CHECKPOINT_SLOT];
    free(job->bytes);
    job->bytes = nullptr;
    job->size = 0;
}

RnStatus rn_write_final_maps(RnRun *run) {
    const RnNames maps = run->plan.maps;
    if (maps.count)
        RN_TRY(rn_make_output_subdirectory(run, "final"));
    for (int index = 0; index < maps.count; index++)
        RN_TRY(rn_map_save(run->context, run->sim, maps.names[index], &run->plan.map,
                           rn_format_output_path(run, "final/%s.tif", maps.names[index]).text));
    return RN_OK;
}

static RnStatus save_checkpoint(RnWriteJob *job) {
    return rn_bytes_save(job->context, job->bytes, job->size, job->path.text);
}

RnStatus rn_write_run_checkpoint(RnRun *run) {
    RnWriteJob *job;
    size_t size;
    RN_TRY(rn_acquire_write_job(run, RN_CHECKPOINT_SLOT,
                                rn_format_output_path(run, "checkpoint.rnl"), &job));
    RN_TRY(rn_snapshot_size(run->sim, &size));
    if (size != job->size) {
        free(job->bytes);
        job->bytes = rn_malloc_huge_pages(job->size = size);
    }
    if (!job->bytes)
        return RN_FILE_FAIL(run->context, RN_CANNOT_WRITE,
                            "out of memory for a checkpoint of %zu bytes", size);
    RN_TRY(rn_snapshot(run->sim, job->bytes, size));
    RN_TRY(rn_submit_write_job(run, job, save_checkpoint));
    run->last_checkpoint_seconds = rn_get_wall_seconds();
    run->has_written_checkpoint = true;
    return RN_OK;
}

static RnStatus print_scene(RnRun *run, FILE *file) {
    if (run->checksums.is_out_of_memory || !rn_emit_scene(run->scene, false, file))
        return RN_FILE_FAIL(run->context, RN_CANNOT_WRITE, "out of memory for scene.yaml");
    rn_print_checksums(file, &run->checksums);
    return RN_OK;
}

RnStatus rn_write_run_scene(RnRun *run) {
    return rn_write_text_output(run, "scene.yaml", print_scene);
}

static bool is_final_field(const RnRun *run, const RnFieldInfo *field) {
    for (int index = 0; index < run->plan.fields.count && !field->channels; index++)
        if (strcmp(run->plan.fields.names[index], field->name) == 0)
            return true; // a point list in `output.fields`
    return field->primary;
}

RnStatus rn_write_final_fields(RnRun *run) {
    RN_TRY(rn_make_output_subdirectory(run, "final"));
    RnFieldInfo field;
    for (int index = 0; rn_field_at(run->sim, index, &field) == RN_OK; index++)
        if (is_final_field(run, &field))
            RN_TRY(rn_field_save(run->context, run->sim, field.name,
                                 rn_format_output_path(run, "final/%s.npy", field.name).text));
    return RN_OK;
}

RnStatus rn_write_text_output(RnRun *run, const char *name,
                              RnStatus (*print)(RnRun *run, FILE *file)) {
    char *text = nullptr;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    RnStatus status = file ? print(run, file) : RN_OK;
    if (!file || fclose(file) != 0)
        status = RN_FILE_FAIL(run->context, RN_CANNOT_WRITE, "out of memory for %s", name);
    if (status == RN_OK)
        status =
            rn_bytes_save(run->context, text, size, rn_format_output_path(run, "%s", name).text);
    free(text);
    return status;
}

static RnStatus print_summary(RnRun *run, FILE *file) {
    uint64_t hash;
    RnDiagnostics diagnostics;
    RN_TRY(rn_state_hash(run->sim, &hash));
    RN_TRY(rn_diagnostics(run->sim, &diagnostics));
    RN_TRY(rn_sim_info(run->sim, &run->info));
    const RnSimInfo *info = &run->info;
    fprintf(file, "{\n  \"model\": \"%s\",\n  \"backend\": \"%s\",\n  \"device\": \"", info->model,
            info->backend == RN_BACKEND_GPU ? "gpu" : "cpu");
    for (const unsigned char *byte = (const unsigned char *)info->device; *byte; byte++)
        fprintf(file, *byte < ' ' || strchr("\"\\", *byte) ? "\\u%04x" : "%c", *byte);
    fprintf(file,
            "\",\n  \"threads\": %d,\n  \"lanes\": %d,\n  \"time\": %.15g,\n  \"steps\": %lld,\n",
            info->threads, info->lanes, info->time, (long long)info->steps);
    fprintf(file,
            "  \"interrupted\": %s,\n  \"state_hash\": \"%016llx\",\n  \"memory_bytes\": %llu,\n",
            run->is_incomplete ? "true" : "false", (unsigned long long)hash,
            (unsigned long long)info->memory_bytes);
    fprintf(
        file,
        "  \"seconds\": {\"setup\": %.6f, \"step\": %.6f, \"output\": %.6f},\n  \"diagnostics\": {",
        run->setup_seconds, run->step_seconds, run->output_seconds);
    for (int index = 0; index < diagnostics.count; index++) {
        fprintf(file, "%s\n    \"%s\": ", index ? "," : "", diagnostics.quantities[index].name);
        const double value = diagnostics.quantities[index].value;
        fprintf(file, isfinite(value) ? "%.15g" : "null", value);
    }
    fputs("\n  }\n}\n", file);
    return RN_OK;
}

RnStatus rn_write_summary(RnRun *run) {
    return rn_write_text_output(run, "summary.json", print_summary);
}
