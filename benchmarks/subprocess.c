// Subprocesses, for the baseline solvers.
#include "benchmark.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

bool run_subprocess(const char *const *arguments) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    int wait_status = -1;
    if (posix_spawnp(&child, arguments[0], &actions, nullptr, (char *const *)arguments, environ) ==
        0)
        waitpid(child, &wait_status, 0);
    posix_spawn_file_actions_destroy(&actions);
    return wait_status == 0;
}
