// The read-only subcommands: check, list, show and info.
#include "cli.h"

#include <string.h>

static void print_plan(const RnPlan *plan) {
    printf("%-22s%s\n%-22s", "model", plan->model, "grid");
    for (int axis = 0; axis < plan->dimensions; axis++)
        printf("%s%d", axis ? " x " : "", plan->cells[axis]);
    for (int axis = 0; axis < plan->dimensions; axis++)
        printf("%s%g", axis ? " x " : " cells of ", plan->size[axis] / plan->cells[axis]);
    char size[32];
    printf("\n%-22s%s\n", "memory", rn_format_byte_count(plan->memory_bytes, size, sizeof size));
    printf("%-22s%g\n", "end time", plan->end);
    for (int index = 0; index < plan->number_count; index++)
        printf("%-22s%.4g\n", plan->numbers[index].name, plan->numbers[index].value);
    if (plan->run_time > 0)
        printf("%-22sabout %.*f s on this CPU, if every cell is wet\n", "run time",
               plan->run_time < 10 ? 2 : 0, plan->run_time);
    if (plan->advice)
        printf("warning: %s\n", plan->advice);
}

RnStatus execute_check(RnContext *context, const Options *options) {
    RnScene *scene;
    RnPlan plan;
    TRY(rn_plan_run(context, &options->run, &scene, &plan));
    RnSim *sim = nullptr; // only an allocation shows whether the scene fits on the adapter
    const RnStatus status =
        options->context.backend == RN_BACKEND_GPU ? rn_scene_start(scene, &plan, &sim) : RN_OK;
    rn_sim_destroy(sim);
    if (status == RN_OK)
        print_plan(&plan);
    rn_scene_destroy(scene);
    return status;
}

RnStatus execute_list(RnContext *, const Options *) {
    const RnBuiltInScene *scene;
    for (int index = 0; (scene = rn_built_in_scene(index)); index++) {
        const char *summary = scene->yaml + strspn(scene->yaml, "# ");
        printf("%-18s%.*s\n", scene->name, (int)strcspn(summary, "\n"), summary);
    }
    return RN_OK;
}

RnStatus execute_show(RnContext *context, const Options *options) {
    const RnBuiltInScene *scene = rn_find_built_in_scene(context, options->operand);
    if (!scene)
        return RN_INVALID;
    fputs(scene->yaml, stdout);
    return RN_OK;
}

RnStatus execute_info(RnContext *context, const Options *) {
    RnProcessorInfo processor;
    TRY(rn_processor_info(context, &processor));
    printf("runnel %s\n", rn_version());
    printf("cpu      %s, %d lanes, %d threads\n", processor.instruction_set, processor.lanes,
           processor.threads);

    RnAdapterInfo adapters[16];
    char size[32];
    int count = 0;
    if (rn_list_adapters(context, adapters, COUNT(adapters), &count) != RN_OK)
        printf("adapter  none: %s\n", rn_last_error(context));
    for (int index = 0; index < count; index++)
        printf("adapter  %s, %s, %s, arrays up to %s\n", adapters[index].name, adapters[index].api,
               adapters[index].software ? "software" : "hardware",
               rn_format_byte_count(adapters[index].largest_array_bytes, size, sizeof size));
    return RN_OK;
}
