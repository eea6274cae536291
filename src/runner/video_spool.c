// Spools video frames until their colour scale is known, at the end of the run. They are stored as
// run-length compressed layers in an unlinked file beside the video.
#include "runner/run.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>
#include <zlib.h>

#include "simulation/picture_layers.h"

struct RnVideoSpool {
    int descriptor;
    gzFile stream;
    int64_t frame_count;
    double max_magnitude;
    RnPictureLayers layers;
    uint8_t planes[];
};

static RnStatus fail_spool(RnRun *run) {
    return RN_FILE_FAIL(run->context, RN_CANNOT_WRITE, "cannot write %s: %s", run->video.path,
                        strerror(errno));
}

RnStatus rn_open_video_spool(RnRun *run) {
    const int *size = run->plan.image_size;
    const size_t byte_count = RN_MAX_PLANE_COUNT * (size_t)size[0] * (size_t)size[1];
    RnVideoSpool *spool = run->video.spool = calloc(1, sizeof *spool + byte_count);
    if (!spool)
        return rn_fail_picture_allocation(run, byte_count);
    spool->layers.planes = spool->planes;
    RnOutputPath path;
    snprintf(path.text, sizeof path.text, "%s.XXXXXX", run->video.path);
    spool->descriptor = mkstemp(path.text);
    if (spool->descriptor < 0)
        return fail_spool(run);
    unlink(path.text);
    spool->stream = gzdopen(dup(spool->descriptor), "wb1R");
    return spool->stream ? RN_OK : fail_spool(run);
}

RnStatus rn_spool_video_frame(RnRun *run) {
    RnVideoSpool *spool = run->video.spool;
    RnPictureLayers *layers = &spool->layers;
    RN_TRY(rn_capture_layers(run->sim, &run->video.picture, layers));
    if (!gzfwrite(&layers->scale, sizeof layers->scale, 1, spool->stream) ||
        !gzfwrite(layers->planes, rn_count_plane_bytes(layers), 1, spool->stream))
        return fail_spool(run);
    spool->max_magnitude = fmax(spool->max_magnitude, layers->scale.range);
    spool->frame_count++;
    return RN_OK;
}

RnStatus rn_encode_spooled_frames(RnRun *run) {
    RnVideoSpool *spool = run->video.spool;
    RnPictureLayers *layers = &spool->layers;
    const bool is_complete = gzclose(spool->stream) == Z_OK;
    spool->stream = is_complete && lseek(spool->descriptor, 0, SEEK_SET) == 0
                        ? gzdopen(dup(spool->descriptor), "rb")
                        : nullptr;
    if (!spool->stream)
        return fail_spool(run);
    run->video.picture.range = spool->max_magnitude;
    for (int64_t index = 0; index < spool->frame_count; index++) {
        if (!gzfread(&layers->scale, sizeof layers->scale, 1, spool->stream) ||
            !gzfread(layers->planes, rn_count_plane_bytes(layers), 1, spool->stream))
            return fail_spool(run);
        rn_compose_layers(layers, &run->video.picture);
        RN_TRY(rn_encode_video_frame(run));
    }
    return RN_OK;
}

void rn_close_video_spool(RnRun *run) {
    RnVideoSpool *spool = run->video.spool;
    if (spool && spool->stream)
        gzclose(spool->stream);
    if (spool && spool->descriptor >= 0)
        close(spool->descriptor);
    free(spool);
    run->video.spool = nullptr;
}
