// runnel run: connects the runner to signals and to the terminal.
#include "cli.h"

#include <math.h>
#include <signal.h>
#include <unistd.h>

static constexpr int BAR_WIDTH = 24;
static constexpr double SECONDS_PER_HOUR = 3600;

// A bar on a terminal, and a line every two seconds elsewhere.
typedef struct ProgressBar {
    bool is_enabled, is_terminal, is_started, is_visible;
    double start_seconds, last_draw_seconds; // wall time
    double start_time;                       // simulated time
} ProgressBar;

static volatile sig_atomic_t is_interrupted;

static void handle_interrupt(int) {
    is_interrupted = 1;
}

static void install_signal_handlers(void) {
    const struct sigaction action = {.sa_handler = handle_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) // nohup's disposition is preserved
        sigaction(SIGHUP, &action, nullptr);
    signal(SIGPIPE, SIG_IGN); // the run survives a closed pipe on its standard error
}

static void draw_progress_bar(const ProgressBar *bar, const RnRunProgress *progress) {
    const double fraction = fmin(progress->time / progress->end_time, 1);
    const double remaining_seconds =
        ceil((bar->last_draw_seconds - bar->start_seconds) *
             fmax(progress->end_time - progress->time, 0) / (progress->time - bar->start_time));
    if (bar->is_terminal) {
        const int filled_width = (int)(fraction * BAR_WIDTH);
        fprintf(stderr, "\r\033[K[%.*s%*s] ", filled_width, "########################",
                BAR_WIDTH - filled_width, "");
    }
    fprintf(stderr, "%3.0f%%  time %.4g  step %lld  ", floor(100 * fraction), progress->time,
            (long long)progress->step_count);
    if (remaining_seconds < 2 * SECONDS_PER_HOUR)
        fprintf(stderr, "%.0f:%02.0f left", floor(remaining_seconds / 60),
                fmod(remaining_seconds, 60));
    else
        fprintf(stderr, "%.1f hours left", remaining_seconds / SECONDS_PER_HOUR);
    fputs(bar->is_terminal ? "" : "\n", stderr);
}

static bool handle_progress(void *user, const RnRunProgress *progress) {
    ProgressBar *bar = user;
    const double seconds = get_wall_seconds();
    if (!bar->is_started) {
        bar->is_started = true;
        bar->start_seconds = bar->last_draw_seconds = seconds;
        bar->start_time = progress->time;
    } else if (bar->is_enabled && progress->time > bar->start_time &&
               seconds - bar->last_draw_seconds >= (bar->is_terminal ? 0.1 : 2)) {
        bar->is_visible = bar->is_terminal;
        bar->last_draw_seconds = seconds;
        draw_progress_bar(bar, progress);
    }
    return !is_interrupted;
}

RnStatus execute_run(RnContext *context, const Options *options) {
    ProgressBar bar = {.is_enabled = !options->quiet, .is_terminal = isatty(STDERR_FILENO)};
    const Path ffmpeg = resolve_installed_path("../.deps/env/bin/ffmpeg"); // from `make setup`
    RnRunDef def = options->run;
    def.fallback_ffmpeg = ffmpeg.text;
    def.on_progress = handle_progress;
    def.user = &bar;
    install_signal_handlers();

    RnRunResult result;
    const RnStatus status = rn_run_scene(context, &def, &result);
    if (bar.is_visible)
        fputs("\r\033[K", stderr);
    if (status == RN_OK && !options->quiet)
        printf("%lld step%s to time %g in %.2f s on %s; results are in %s\n",
               (long long)result.step_count, result.step_count == 1 ? "" : "s", result.time,
               result.wall_seconds, result.device, result.output_directory);
    return status;
}
