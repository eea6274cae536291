// The command line of runnel-bench, and the loop over the selected benchmarks.
#include "benchmark.h"

#include <errno.h>
#include <ftw.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

static const char USAGE[] =
    "usage: runnel bench [FILTER] [--json] [--backend auto|cpu|gpu] [--threads N] [--lanes N]\n"
    "Runs the benchmarks whose names match the extended regular expression FILTER.\n";

static const char *get_filter(const Options *options) {
    return options->operand ? options->operand : ".";
}

static RnStatus create_temporary_directory(Run *run) {
    const char *parent = getenv("TMPDIR");
    snprintf(run->directory, sizeof run->directory, "%s/runnel-bench-XXXXXX",
             parent && *parent ? parent : "/tmp");
    if (!mkdtemp(run->directory))
        return FAIL(run->context, RN_CANNOT_WRITE, "cannot create the temporary directory %s: %s",
                    run->directory, strerror(errno));
    return RN_OK;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

static RnStatus execute_stages(Run *run, bool is_compared) {
    const Benchmark *benchmark = run->benchmark;
    if (benchmark->operand || benchmark->time_baseline || benchmark->needs_directory)
        TRY(create_temporary_directory(run));
    if (benchmark->start)
        TRY(benchmark->start(run));
    TRY(benchmark->measure(run));
    if (is_compared && benchmark->time_baseline)
        run->baseline = benchmark->time_baseline(run);
    run->is_baseline_quoted = is_compared && run->baseline == 0;
    if (run->is_baseline_quoted)
        run->baseline = benchmark->quoted_baseline;
    return RN_OK;
}

static RnStatus measure_and_print(Run *run, const Options *options, const RnAdapterInfo *adapter,
                                  bool is_first) {
    RnProcessorInfo processor;
    TRY(rn_processor_info(run->context, &processor));
    const RnStatus status =
        execute_stages(run, !adapter && processor.threads == run->benchmark->threads);
    destroy_simulation(run);
    nftw(run->directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    TRY(status);

    char cpu_name[64];
    snprintf(cpu_name, sizeof cpu_name, "%s, %d thread%s", processor.instruction_set,
             processor.threads, processor.threads > 1 ? "s" : "");
    const char *device = adapter ? adapter->name : cpu_name;
    if (options->json) {
        printf(is_first ? "[\n  " : ",\n  ");
        print_json_result(run, adapter ? "gpu" : "cpu", device);
    } else {
        print_result(run, device);
    }
    fflush(stdout);
    return RN_OK;
}

// Runs on `adapter`, or on the CPU if that is null. A benchmark that does not fit in memory is
// skipped.
static RnStatus run_benchmark(RnContext *error_context, const Options *options,
                              const Benchmark *benchmark, const RnAdapterInfo *adapter,
                              int *result_count) {
    RnContextDef def = options->context;
    def.backend = adapter ? RN_BACKEND_GPU : RN_BACKEND_CPU;
    def.threads = def.threads ? def.threads : benchmark->threads;
    Run run = {.benchmark = benchmark};
    TRY(rn_context_create(&def, &run.context));
    RnStatus status = measure_and_print(&run, options, adapter, *result_count == 0);
    if (status == RN_OK) {
        ++*result_count;
    } else if (status == RN_NO_MEMORY) {
        fprintf(stderr, "%s is skipped: %s\n", benchmark->name, rn_last_error(run.context));
        status = RN_OK;
    } else {
        rn_set_last_error(error_context, "%s: %s", benchmark->name, rn_last_error(run.context));
    }
    rn_context_destroy(run.context);
    return status;
}

static RnStatus run_matching(RnContext *context, const Options *options, const regex_t *filter) {
    const RnBackend backend = options->context.backend;
    RnAdapterInfo adapter;
    int adapter_count = 0, result_count = 0;
    const RnStatus adapter_status = backend == RN_BACKEND_CPU
                                        ? RN_NO_DEVICE
                                        : rn_list_adapters(context, &adapter, 1, &adapter_count);
    if (backend == RN_BACKEND_GPU)
        TRY(adapter_status);
    const bool uses_gpu =
        adapter_status == RN_OK && (backend == RN_BACKEND_GPU || !adapter.software);

    Benchmark benchmark;
    char name[MAX_NAME_LENGTH];
    for (int index = 0; get_benchmark(index, &benchmark, name); index++) {
        if (regexec(filter, benchmark.name, 0, nullptr, 0) != 0)
            continue;
        if (backend != RN_BACKEND_GPU && !benchmark.is_gpu_only)
            TRY(run_benchmark(context, options, &benchmark, nullptr, &result_count));
        if (uses_gpu && !(benchmark.is_large && adapter.software))
            TRY(run_benchmark(context, options, &benchmark, &adapter, &result_count));
    }
    if (!result_count)
        return FAIL(context, RN_INVALID,
                    "FILTER \"%s\" matches no benchmark that can run on this device",
                    get_filter(options));
    if (options->json)
        printf("\n]\n");
    return RN_OK;
}

static RnStatus execute_bench(RnContext *context, const Options *options) {
    regex_t filter;
    if (regcomp(&filter, get_filter(options), REG_EXTENDED | REG_NOSUB))
        return FAIL(context, RN_INVALID, "FILTER \"%s\" is not a regular expression",
                    options->operand);
    const RnStatus status = run_matching(context, options, &filter);
    regfree(&filter);
    return status;
}

int main(int argc, char **argv) {
    static const Command COMMAND = {"bench", execute_bench, "jbtl",
                                    .operand_rule = OPTIONAL_OPERAND};
    return is_help_requested(argc, argv) ? fputs(USAGE, stdout) < 0
                                         : run_command(&COMMAND, argc, argv);
}
