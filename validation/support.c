// Support for the cases: memory, reference files, and starting and reading a simulation.
#include "validate.h"

#include <stdarg.h>
#include <stddef.h>

static constexpr int MAX_STEP_COUNT = 10000000;

typedef struct Allocation {
    struct Allocation *next;
    max_align_t data[];
} Allocation;

static Allocation *allocations;

void check_status(RnStatus status) {
    if (status == RN_OK)
        return;
    fprintf(stderr, "%s\n", rn_last_error(validation.context));
    exit(1);
}

void *allocate_array(size_t count, size_t size) {
    Allocation *allocation = calloc(1, sizeof *allocation + count * size);
    if (!allocation)
        abort();
    allocation->next = allocations;
    allocations = allocation;
    return allocation->data;
}

void free_allocations(void) {
    for (Allocation *next; allocations; allocations = next) {
        next = allocations->next;
        free(allocations);
    }
}

const char *format_text(const char *format, ...) {
    enum { MAX_LENGTH = 4096 };
    char *text = allocate_array(MAX_LENGTH, 1);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, MAX_LENGTH, format, arguments);
    va_end(arguments);
    return text;
}

double *read_numbers(const char *name, int *count) {
    enum { MAX_NUMBER_COUNT = 100000 };
    char *line = nullptr, *end;
    size_t size = 0;
    FILE *file = fopen(format_text("%s/%s", validation.reference_directory, name), "r");
    if (!file)
        return nullptr;
    double *numbers = allocate_array(MAX_NUMBER_COUNT, sizeof *numbers);
    for (*count = 0; getline(&line, &size, file) > 0;)
        for (char *cursor = line;
             *count < MAX_NUMBER_COUNT && (numbers[*count] = strtod(cursor, &end), end > cursor);
             cursor = end + (*end == ','))
            ++*count;
    free(line);
    fclose(file);
    return numbers;
}

RnSim *start_shallow(const RnShallowDef *def) {
    RnSim *sim;
    check_status(rn_shallow_create(validation.context, def, &sim));
    check_status(rn_set_work_limit(sim, MAX_STEP_COUNT));
    return sim;
}

RnSim *start_flow(const RnFlowDef *def) {
    RnSim *sim;
    check_status(rn_flow_create(validation.context, def, &sim));
    check_status(rn_set_work_limit(sim, MAX_STEP_COUNT));
    return sim;
}

RnSim *start_scene(const char *name, const Setting *settings, RnPlan *plan) {
    RnScene *scene;
    RnSim *sim;
    check_status(rn_scene_load(validation.context, name, &scene));
    for (; settings->key; settings++)
        check_status(rn_scene_set_yaml(validation.context, scene, settings->key, settings->yaml,
                                       "the validation case"));
    check_status(rn_scene_start(scene, plan, &sim));
    rn_scene_destroy(scene);
    check_status(rn_set_work_limit(sim, MAX_STEP_COUNT));
    return sim;
}

Setting make_grid_setting(int nx, int ny) {
    return (Setting){"domain.cells", format_text("[%d, %d]", nx, ny)};
}

float *read_field(RnSim *sim, const char *name) {
    RnFieldInfo info;
    check_status(rn_find_field(sim, name, &info));
    float *values = allocate_array(info.count, sizeof *values);
    check_status(rn_read_field(sim, name, values, info.count));
    return values;
}

double get_diagnostic(RnSim *sim, const char *diagnostic) {
    RnDiagnostics diagnostics;
    check_status(rn_diagnostics(sim, &diagnostics));
    return rn_diagnostic(&diagnostics, diagnostic);
}

RnShallowDef make_shallow_def(int nx, int ny, double width, double height) {
    RnShallowDef def = rn_shallow_defaults();
    def.cells[0] = nx;
    def.cells[1] = ny;
    def.size[0] = width;
    def.size[1] = height;
    return def;
}

double find_max(const double *values, int count) {
    double max_value = values[0];
    for (int k = 1; k < count; k++)
        max_value = values[k] > max_value ? values[k] : max_value;
    return max_value;
}
