// Video output: raw RGBA frames are streamed to ffmpeg. No shell is involved, so the path needs no
// quoting.
#include "runner/run.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "simulation/picture_layers.h"

extern char **environ;

// GIF delays are multiples of 10 ms, and browsers play a delay of 10 ms as 100 ms.
static constexpr int MAX_GIF_FRAME_RATE = 50;

// A resumed run keeps the existing NAME.mp4, and writes NAME-2.mp4 or the next unused name.
RnStatus rn_choose_video_path(RnRun *run) {
    const char *requested_path = run->def.video;
    char *path = run->video.path;
    if (!rn_has_extension(requested_path, ".mp4 .gif"))
        return RN_FILE_FAIL(run->context, RN_INVALID,
                            "--video is \"%s\", expected a path that ends in .mp4 or .gif",
                            requested_path);
    const char *dot = strrchr(requested_path, '.');
    snprintf(path, PATH_MAX, "%s", requested_path);
    for (int part = 2; run->def.resume && access(path, F_OK) == 0; part++)
        snprintf(path, PATH_MAX, "%.*s-%d%s", (int)(dot - requested_path), requested_path, part,
                 dot);
    if (rn_is_input_file(run, path))
        return RN_FILE_FAIL(run->context, RN_INVALID,
                            "this run reads %s, and would replace it; choose a new --video", path);
    if (!run->def.overwrite && access(path, F_OK) == 0)
        return RN_FILE_FAIL(run->context, RN_INVALID,
                            "%s exists; choose a new --video, or add --overwrite", path);
    if (strcmp(path, requested_path) != 0)
        rn_log(run->context, "the video continues in %s", path);
    return RN_OK;
}

// The encoder has its own process group, so that it survives Ctrl-C and finishes the file. Its
// input is a socket because a write to a broken pipe would raise SIGPIPE in the host. Returns an
// errno value.
static int spawn_encoder(RnVideo *video, const char *fallback_path,
                         const char *const *command_line) {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0)
        return errno;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, sockets[0], STDIN_FILENO);
    posix_spawn_file_actions_addclose(&actions, sockets[1]);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    char *const *arguments = (char *const *)command_line;
    int error = posix_spawnp(&video->encoder_pid, command_line[0], &actions, &attributes, arguments,
                             environ);
    if (error && fallback_path)
        error = posix_spawn(&video->encoder_pid, fallback_path, &actions, &attributes, arguments,
                            environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(sockets[0]);
    video->socket = sockets[1];
    if (error) {
        close(sockets[1]);
        video->encoder_pid = 0;
    }
    return error;
}

// The colour scale is stored with the checksums, as the bits of a double.
static RnChecksum make_range_entry(const RnPicture *picture) {
    RnChecksum entry = {0};
    snprintf(entry.name, sizeof entry.name, RN_VIDEO_RANGE_PREFIX "%s", picture->field);
    return entry;
}

// The scale is `output.ranges`, or that of the video being continued, or else the maximum over all
// frames.
static RnStatus choose_colour_scale(RnRun *run) {
    RnPicture *picture = &run->video.picture;
    if (picture->range > 0 || !rn_has_colour_scale(run->sim, picture->field))
        return RN_OK;
    const RnChecksum *stored = rn_find_checksum(&run->checksums, make_range_entry(picture).name);
    if (!stored)
        return rn_open_video_spool(run);
    memcpy(&picture->range, &stored->value, sizeof picture->range);
    rn_log(run->context, "the video keeps its colour scale of %g; \"output.ranges\" sets another",
           picture->range);
    return RN_OK;
}

static RnStatus store_colour_scale(RnRun *run) {
    const RnPicture *picture = &run->video.picture;
    if (picture->range == 0)
        return RN_OK;
    RnChecksum entry = make_range_entry(picture);
    memcpy(&entry.value, &picture->range, sizeof entry.value);
    rn_put_checksum(&run->checksums, entry);
    return rn_write_run_scene(run);
}

RnStatus rn_open_video(RnRun *run, double frame_interval) {
    RnVideo *video = &run->video;
    const char *path = run->video.path;
    RN_TRY(rn_prepare_output_picture(run, run->plan.images.count ? 0 : -1, &video->picture));
    RN_TRY(choose_colour_scale(run));
    snprintf(video->temporary_path, sizeof video->temporary_path, "%s.part", path);
    const int descriptor = open(video->temporary_path, O_WRONLY | O_CREAT, 0666);
    if (descriptor < 0)
        return RN_FILE_FAIL(run->context, RN_CANNOT_WRITE, "cannot write %s: %s", path,
                            strerror(errno));
    close(descriptor);

    char size[32], rate[32], target[PATH_MAX + 16];
    snprintf(size, sizeof size, "%dx%d", run->plan.image_size[0], run->plan.image_size[1]);
    const bool is_real_time = frame_interval >= 1 / 60.5 && frame_interval <= 0.1;
    const double frame_rate = is_real_time ? 1 / frame_interval : 30;
    snprintf(rate, sizeof rate, "%.6g", frame_rate);
    snprintf(target, sizeof target, "file:%s", video->temporary_path);
    const bool is_gif = rn_has_extension(path, ".gif");
    char gif_filter[128];
    snprintf(gif_filter, sizeof gif_filter,
             "fps=%.6g:eof_action=pass,split[a][b];[a]palettegen=stats_mode=single[p];"
             "[b][p]paletteuse=new=1",
             fmin(frame_rate, MAX_GIF_FRAME_RATE));
    // ffmpeg converts with BT.601's matrix by default, and players assume BT.709 for large frames.
    const char *filter =
        is_gif ? gif_filter
               : "pad=ceil(iw/2)*2:ceil(ih/2)*2,"
                 "scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd,format=yuv420p,"
                 "setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=bt709";
    // clang-format off
    const char *const command_line[] = {
        "ffmpeg", "-loglevel", "error", "-y",
        "-f", "rawvideo", "-pixel_format", "rgba", "-video_size", size, "-framerate", rate, "-i", "-",
        "-vf", filter, "-f", is_gif ? "gif" : "mp4", target, nullptr};
    // clang-format on
    const int error = spawn_encoder(video, run->def.fallback_ffmpeg, command_line);
    if (!error)
        return RN_OK;
    unlink(video->temporary_path);
    return RN_FILE_FAIL(run->context, RN_CANNOT_WRITE,
                        "--video needs ffmpeg, which did not start (%s); `make setup` installs it",
                        strerror(error));
}

RnStatus rn_write_video_frame(RnRun *run) {
    if (run->video.spool)
        return rn_spool_video_frame(run);
    RN_TRY(rn_render(run->sim, &run->video.picture));
    return rn_encode_video_frame(run);
}

RnStatus rn_encode_video_frame(RnRun *run) {
    const RnPicture *picture = &run->video.picture;
    const size_t size = 4 * (size_t)picture->width * (size_t)picture->height;
    for (size_t offset = 0; offset < size;) {
        const ssize_t written =
            send(run->video.socket, picture->pixels + offset, size - offset, MSG_NOSIGNAL);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return RN_FILE_FAIL(run->context, RN_CANNOT_WRITE,
                                "cannot write %s: ffmpeg exited early", run->video.path);
        offset += (size_t)written;
    }
    run->video.frame_count++;
    return RN_OK;
}

// An encoder that received no frame is killed, or it would print an error of its own.
static RnStatus finish_encoding(RnRun *run, RnStatus status) {
    RnVideo *video = &run->video;
    if (!video->frame_count)
        kill(video->encoder_pid, SIGKILL);
    shutdown(video->socket, SHUT_WR); // ends the stream even if another child inherited the socket
    close(video->socket);
    int exit_status = -1;
    while (waitpid(video->encoder_pid, &exit_status, 0) < 0 && errno == EINTR) {
    }
    video->encoder_pid = 0;
    if (status == RN_OK && video->frame_count &&
        (exit_status != 0 || rename(video->temporary_path, video->path) != 0))
        status = RN_FILE_FAIL(run->context, RN_CANNOT_WRITE, "cannot write %s: ffmpeg failed",
                              video->path);
    unlink(video->temporary_path);
    return status;
}

RnStatus rn_close_video(RnRun *run) {
    RnVideo *video = &run->video;
    const bool was_spooled = video->spool;
    RnStatus status = RN_OK;
    if (video->encoder_pid)
        status = finish_encoding(run, was_spooled ? rn_encode_spooled_frames(run) : RN_OK);
    rn_close_video_spool(run);
    return status == RN_OK && was_spooled ? store_colour_scale(run) : status;
}
