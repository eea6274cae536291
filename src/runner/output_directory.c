// Chooses, creates and locks the output directory, and protects the files of other runs in it.
#include "runner/run.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

RnOutputPath rn_format_output_path(const RnRun *run, const char *format, ...) {
    RnOutputPath path;
    const size_t length =
        (size_t)snprintf(path.text, sizeof path.text, "%s/", run->output_directory);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text + length, sizeof path.text - length, format, arguments);
    va_end(arguments);
    return path;
}

// As `mkdir -p`.
static RnStatus create_directories(RnRun *run, const char *path) {
    RnOutputPath prefix;
    for (const char *end = path; *end++;) {
        if (*end && *end != '/')
            continue;
        snprintf(prefix.text, sizeof prefix.text, "%.*s", (int)(end - path), path);
        if (mkdir(prefix.text, 0777) == 0)
            run->created_directory_count += run->lock_descriptor < 0;
        else if (errno != EEXIST && access(prefix.text, F_OK) != 0)
            return RN_FILE_FAIL(run->context, RN_CANNOT_WRITE, "cannot create the directory %s: %s",
                                prefix.text, strerror(errno));
    }
    return RN_OK;
}

RnStatus rn_make_output_subdirectory(RnRun *run, const char *name) {
    return create_directories(run, rn_format_output_path(run, "%s", name).text);
}

// out/NAME, or the first unused one of out/NAME-2, out/NAME-3, ... mkdir is the atomic test, so
// concurrent runs get different directories.
static RnStatus choose_default_directory(RnRun *run) {
    const char *slash = strrchr(run->def.scene, '/');
    const char *name = slash ? slash + 1 : run->def.scene, *dot = strrchr(name, '.');
    const int length = dot && dot != name ? (int)(dot - name) : (int)strlen(name);
    RN_TRY(create_directories(run, "out"));
    snprintf(run->output_directory, sizeof run->output_directory, "out/%.*s", length, name);
    if (run->def.overwrite)
        return RN_OK;
    for (int suffix = 2; mkdir(run->output_directory, 0777) != 0; suffix++) {
        if (errno != EEXIST)
            return RN_OK; // rn_acquire_output_directory reports the error
        snprintf(run->output_directory, sizeof run->output_directory, "out/%.*s-%d", length, name,
                 suffix);
    }
    run->created_directory_count++;
    return RN_OK;
}

void rn_remove_created_directories(RnRun *run) {
    for (char *path = run->output_directory;
         run->created_directory_count-- > 0 && rmdir(path) == 0;)
        path = dirname(path);
}

// A checkpoint that no run wrote, such as one from Python, may lie beside the user's own
// scene.yaml, which a run must not replace.
static bool has_run_results(const RnRun *run) {
    static const char *const names[] = {"series.csv", "outputs.csv", "summary.json"};
    bool has_results = run->previous.is_generated ||
                       (run->previous.is_given_as_directory &&
                        access(rn_format_output_path(run, "scene.yaml").text, F_OK) != 0);
    for (int index = 0; index < RN_COUNT(names); index++)
        has_results |= access(rn_format_output_path(run, "%s", names[index]).text, F_OK) == 0;
    return has_results;
}

static bool contains_resumed_checkpoint(const RnRun *run) {
    return run->def.resume &&
           rn_is_same_file(run->def.resume, rn_format_output_path(run, "checkpoint.rnl").text);
}

static RnStatus choose_directory(RnRun *run) {
    const RnRunDef *def = &run->def;
    if (def->output_directory) {
        snprintf(run->output_directory, sizeof run->output_directory, "%s", def->output_directory);
        return RN_OK;
    }
    const char *slash = def->resume ? strrchr(def->resume, '/') : nullptr;
    snprintf(run->output_directory, sizeof run->output_directory, "%.*s",
             slash ? (int)(slash - def->resume) : 1, slash ? def->resume : ".");
    if (!contains_resumed_checkpoint(run) || !has_run_results(run))
        return choose_default_directory(run);
    return RN_OK;
}

static RnStatus check_replaced_files(RnRun *run) {
    const RnOutputPath input = rn_find_replaced_input(run);
    if (*input.text)
        return RN_FILE_FAIL(run->context, RN_INVALID,
                            "this run reads %s, and would replace it; choose a new --out",
                            input.text);
    if (run->is_continuation || run->def.overwrite)
        return RN_OK;
    const RnOutputPath result = rn_find_replaced_output(run);
    if (*result.text)
        return RN_FILE_FAIL(run->context, RN_INVALID,
                            "%s exists, and this run would replace it; choose a new --out, or add "
                            "--overwrite",
                            result.text);
    return RN_OK;
}

RnStatus rn_acquire_output_directory(RnRun *run) {
    RN_TRY(choose_directory(run));
    RN_TRY(create_directories(run, run->output_directory));
    run->lock_descriptor = open(run->output_directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (run->lock_descriptor < 0)
        return RN_FILE_FAIL(run->context, RN_CANNOT_WRITE,
                            "cannot open the output directory %s: %s", run->output_directory,
                            strerror(errno));
    if (flock(run->lock_descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return RN_FILE_FAIL(run->context, RN_INVALID,
                            "another run is writing to %s; choose a new --out",
                            run->output_directory);

    run->is_continuation = contains_resumed_checkpoint(run);
    if (rn_scene_load(run->context, rn_format_output_path(run, "scene.yaml").text,
                      &run->replaced_scene) != RN_OK)
        run->replaced_scene = nullptr;
    return check_replaced_files(run);
}
