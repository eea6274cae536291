#include "io/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIN_TIMEOUT_SECONDS = 60, MIN_BYTES_PER_SECOND = 1 << 18 }; // CPU time

typedef struct ReplyHeader {
    RnStatus status;
    size_t size; // of the result or error message that follows
} ReplyHeader;

[[noreturn]] static void run_child(RnContext *context, const char *path, RnFileParser *parse,
                                   void *user, int pipe) {
    struct stat file_status = {0};
    stat(path, &file_status);
    const rlim_t timeout = MIN_TIMEOUT_SECONDS + (rlim_t)file_status.st_size / MIN_BYTES_PER_SECOND;
    setrlimit(RLIMIT_CPU, &(struct rlimit){timeout, timeout});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGABRT, SIG_DFL);
    signal(SIGSEGV, SIG_DFL);
    const int null_device = open("/dev/null", O_WRONLY);
    if (null_device >= 0)
        dup2(null_device, STDERR_FILENO);

    RnBytes result = {0};
    ReplyHeader header = {0};
    if ((header.status = parse(context, path, user, &result)) != RN_OK)
        result = (RnBytes){(char *)rn_last_error(context), strlen(rn_last_error(context))};
    header.size = result.size;
    FILE *file = fdopen(pipe, "wb");
    _exit(!file || fwrite(&header, sizeof header, 1, file) != 1 ||
          fwrite(result.bytes, 1, result.size, file) != result.size || fclose(file) != 0);
}

static bool read_exactly(int pipe, void *bytes, size_t size) {
    for (size_t offset = 0; offset < size;) {
        const ssize_t count = read(pipe, (char *)bytes + offset, size - offset);
        if (count == 0 || (count < 0 && errno != EINTR))
            return false;
        offset += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static RnStatus read_reply(RnContext *context, const char *path, int pipe, RnBytes *result) {
    ReplyHeader header;
    const bool has_header = read_exactly(pipe, &header, sizeof header);
    if (has_header && !(result->bytes = rn_malloc_huge_pages(header.size + 1)))
        return RN_OUT_OF_MEMORY(context, path);
    if (!has_header || !read_exactly(pipe, result->bytes, result->size = header.size))
        return RN_FILE_FAIL(context, RN_INVALID,
                            "%s is corrupt or too large: its parser crashed or timed out", path);
    result->bytes[header.size] = 0;
    return header.status == RN_OK ? RN_OK
                                  : RN_FILE_FAIL(context, header.status, "%s", result->bytes);
}

RnStatus rn_run_in_subprocess(RnContext *context, const char *path, RnFileParser *parse, void *user,
                              RnBytes *result) {
    *result = (RnBytes){0};
    int pipe_ends[2];
    if (pipe(pipe_ends) != 0)
        return RN_FILE_FAIL(context, RN_NO_MEMORY, "cannot start a subprocess to read %s: %s", path,
                            strerror(errno));
    const pid_t child = fork();
    if (child == 0) {
        close(pipe_ends[0]);
        run_child(context, path, parse, user, pipe_ends[1]);
    }
    const int fork_error = errno;
    close(pipe_ends[1]);
    const RnStatus status =
        child > 0 ? read_reply(context, path, pipe_ends[0], result)
                  : RN_FILE_FAIL(context, RN_NO_MEMORY, "cannot start a subprocess to read %s: %s",
                                 path, strerror(fork_error));
    close(pipe_ends[0]);
    while (child > 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR)
        continue;
    return status;
}
