// The start of a scene on a GPU: the whole of `runnel run` to a time of 0.02 s.
#include "benchmark.h"

// The command uses the run's directory as the shader cache of NVIDIA's and Mesa's drivers. Other
// drivers keep their own. With `cells`, a scene override, it writes no picture or field.
static RnStatus time_command(Run *run, const char *cells) {
    char nvidia_cache[PATH_MAX], mesa_cache[PATH_MAX], output[PATH_MAX], threads[16];
    snprintf(nvidia_cache, sizeof nvidia_cache, "__GL_SHADER_DISK_CACHE_PATH=%s", run->directory);
    snprintf(mesa_cache, sizeof mesa_cache, "MESA_SHADER_CACHE_DIR=%s", run->directory);
    snprintf(output, sizeof output, "%s/output", run->directory);
    RnProcessorInfo processor;
    TRY(rn_processor_info(run->context, &processor));
    snprintf(threads, sizeof threads, "%d", processor.threads);
    const Path command = resolve_installed_path("runnel");
    const double start_time = get_wall_seconds();
    if (!run_subprocess((const char *[]){"env",
                                         nvidia_cache,
                                         mesa_cache,
                                         command.text,
                                         "run",
                                         run->benchmark->scene,
                                         "--quiet",
                                         "--backend",
                                         "gpu",
                                         "--threads",
                                         threads,
                                         "--out",
                                         output,
                                         "--overwrite",
                                         "--set",
                                         "time.end=0.02",
                                         cells ? "--set" : nullptr,
                                         cells,
                                         "--set",
                                         "output={images: [], final: false, report: false}",
                                         nullptr}))
        return FAIL(run->context, RN_INVALID, "%s run %s failed", command.text,
                    run->benchmark->scene);
    run->value = get_wall_seconds() - start_time;
    return RN_OK;
}

RnStatus time_first_start(Run *run) {
    return time_command(run, nullptr);
}

// With the cache that the scene's own grid leaves.
RnStatus time_resized_start(Run *run) {
    char setting[64];
    snprintf(setting, sizeof setting, "domain.cells=%s", format_cells(run->benchmark).text);
    TRY(time_command(run, nullptr));
    return time_command(run, setting);
}
