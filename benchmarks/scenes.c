// The stages that apply to any model.
#include "sweep.h"

RnStatus start_scene(Run *run) {
    return restart_scene(run, nullptr);
}

// Runs to `time.end`, so that the timed flow is developed.
RnStatus start_developed_scene(Run *run) {
    TRY(start_scene(run));
    return run_until(run->sim, run->plan.end);
}

RnStatus time_steps(Run *run) {
    return time_work(run_steps, run->sim, run->scene ? TIMED_STEP_COUNT : 0, &run->value);
}

RnStatus time_cell_steps(Run *run) {
    TRY(time_work(run_steps, run->sim, run->repeat_count, &run->value));
    run->value *= 1e6 / run->benchmark->cells[0] / run->benchmark->cells[1];
    return RN_OK;
}

static RnStatus step_in_separate_calls(void *user, int repeat_count) {
    const Run *run = user;
    for (int k = 0; k < repeat_count; k++)
        TRY(rn_advance(run->sim, run->plan.step, nullptr));
    return rn_wait(run->sim);
}

RnStatus time_single_step_calls(Run *run) {
    return time_work(step_in_separate_calls, run, TIMED_STEP_COUNT, &run->value);
}

static RnStatus run_from_rest(void *run, int repeat_count) {
    for (int k = 0; k < repeat_count; k++)
        TRY(start_developed_scene(run));
    return RN_OK;
}

// Seconds from the scene's creation to `time.end`.
RnStatus time_full_run(Run *run) {
    TRY(time_work(run_from_rest, run, 1, &run->value));
    run->value /= 1000;
    return RN_OK;
}

static RnStatus time_named_operation(Run *run, const char *name) {
    Timing timing = {.seconds = 0.1};
    TRY(time_operation(run, find_operation(name), &(OperationState){}, &timing));
    run->value = timing.milliseconds;
    return RN_OK;
}

RnStatus time_picture(Run *run) {
    return time_named_operation(run, "draw");
}

RnStatus time_mesh(Run *run) {
    return time_named_operation(run, "mesh");
}

RnStatus measure_cell_memory(Run *run) {
    RnSimInfo info;
    TRY(rn_sim_info(run->sim, &info));
    run->value = (double)info.memory_bytes / info.cells[0] / info.cells[1];
    return RN_OK;
}

// In MiB, including the staging buffer of pictures.
RnStatus measure_scene_memory(Run *run) {
    uint8_t pixel[4];
    RnSimInfo info;
    TRY(rn_render(run->sim,
                  &(RnPicture){.field = "dye", .width = 1, .height = 1, .pixels = pixel}));
    TRY(rn_sim_info(run->sim, &info));
    run->value = (double)info.memory_bytes / (1024 * 1024);
    return RN_OK;
}
