// Encodes and writes files on background threads while the simulation advances.
#include "runner/run.h"

static bool has_earlier_pending_job(const RnWriteJob *job) {
    for (int slot = 0; slot < RN_WRITE_SLOT_COUNT; slot++)
        if (job->writer->slots[slot].sequence_number &&
            job->writer->slots[slot].sequence_number < job->sequence_number)
            return true;
    return false;
}

// A resumed run does not rewrite earlier outputs, so a checkpoint waits for all of them. Returns
// false if one failed, in which case the checkpoint must not be written.
static bool wait_for_dependencies(RnWriteJob *job) {
    RnAsyncWriter *writer = job->writer;
    if (job != &writer->slots[RN_CHECKPOINT_SLOT])
        return true;
    pthread_mutex_lock(&writer->mutex);
    while (has_earlier_pending_job(job))
        pthread_cond_wait(&writer->job_completed, &writer->mutex);
    pthread_mutex_unlock(&writer->mutex);
    return !writer->has_failed;
}

static void *execute_job(void *argument) {
    RnWriteJob *job = argument;
    RnAsyncWriter *writer = job->writer;
    job->status = wait_for_dependencies(job) ? job->write(job) : RN_OK;
    pthread_mutex_lock(&writer->mutex);
    if (job->status != RN_OK)
        writer->has_failed = true;
    job->sequence_number = 0;
    pthread_cond_signal(&writer->job_completed);
    pthread_mutex_unlock(&writer->mutex);
    return nullptr;
}

static RnStatus join_job(RnRun *run, RnWriteJob *job) {
    if (job->has_thread)
        pthread_join(job->thread, nullptr);
    job->has_thread = false;
    rn_mesh_release(run->context, &job->mesh);
    job->mesh = (RnMesh){0};
    return job->status == RN_OK
               ? RN_OK
               : RN_FILE_FAIL(run->context, job->status, "%s", rn_last_error(job->context));
}

RnStatus rn_acquire_write_job(RnRun *run, int slot, RnOutputPath path, RnWriteJob **job) {
    RnAsyncWriter *writer = &run->writer;
    *job = &writer->slots[slot == RN_ANY_SHARED_SLOT
                              ? writer->shared_job_count++ % writer->shared_slot_count
                              : slot];
    RN_TRY(join_job(run, *job));
    (*job)->writer = writer;
    (*job)->path = path;
    if (!(*job)->context &&
        rn_context_create(&(RnContextDef){.threads = 1}, &(*job)->context) != RN_OK)
        return RN_FILE_FAIL(run->context, RN_NO_MEMORY, "out of memory for writing %s", path.text);
    return RN_OK;
}

// Without threads, the job runs before this call returns.
RnStatus rn_submit_write_job(RnRun *run, RnWriteJob *job, RnStatus (*write)(RnWriteJob *job)) {
    job->write = write;
    pthread_mutex_lock(&run->writer.mutex);
    job->sequence_number = ++run->writer.job_count;
    pthread_mutex_unlock(&run->writer.mutex);
    job->has_thread =
        run->writer.uses_threads && pthread_create(&job->thread, nullptr, execute_job, job) == 0;
    if (!job->has_thread)
        execute_job(job);
    return rn_poll_write_jobs(run);
}

RnStatus rn_poll_write_jobs(RnRun *run) {
    return run->writer.has_failed ? rn_wait_for_write_jobs(run) : RN_OK;
}

RnStatus rn_wait_for_write_jobs(RnRun *run) {
    for (int slot = 0; slot < RN_WRITE_SLOT_COUNT; slot++)
        RN_TRY(join_job(run, &run->writer.slots[slot]));
    return RN_OK;
}

void rn_close_async_writer(RnRun *run) {
    for (RnWriteJob *job = run->writer.slots; job < run->writer.slots + RN_WRITE_SLOT_COUNT;
         job++) {
        (void)join_job(run, job);
        free(job->picture.pixels);
        free(job->bytes);
        rn_context_destroy(job->context);
    }
}
