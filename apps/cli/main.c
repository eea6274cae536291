// Selects the subcommand.
#include "cli.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const char USAGE[] =
    "usage: runnel run SCENE [--out DIR] [--set KEY=VALUE]... [--backend auto|cpu|gpu]\n"
    "                  [--threads N] [--lanes 4|8|16] [--resume CHECKPOINT] [--video FILE]\n"
    "                  [--checkpoint-interval SECONDS] [--overwrite] [--quiet]\n"
    "       runnel run --resume DIR                   resume the scene and checkpoint in DIR\n"
    "       runnel check SCENE [--set KEY=VALUE]...   validate; print grid, memory and numbers\n"
    "       runnel list                               the built-in scenes\n"
    "       runnel show NAME                          a built-in scene's YAML, to start from\n"
    "       runnel view [SCENE] [--port N] [--no-open]  the browser lab, served on loopback\n"
    "       runnel keys [--json]                      every scene key, or their JSON Schema\n"
    "       runnel bench [FILTER] [--json]            the benchmarks\n"
    "       runnel info                               version, instruction set, adapters\n"
    "SCENE is a YAML file or the name of a built-in scene.\n";

static const Command COMMANDS[] = {
    {"run", execute_run, "osrvcwqbtl", .operand_rule = REQUIRED_OPERAND, .prints_notices = true},
    {"check", execute_check, "sbtl", .operand_rule = REQUIRED_OPERAND},
    {"list", execute_list, "", .operand_rule = NO_OPERAND},
    {"show", execute_show, "", .operand_rule = REQUIRED_OPERAND},
    {"view", execute_view, "pn", .operand_rule = OPTIONAL_OPERAND},
    {"keys", execute_keys, "j", .operand_rule = NO_OPERAND},
    {.name = "bench"}, // a separate executable
    {"info", execute_info, "", .operand_rule = NO_OPERAND},
};

static const Command *find_command(const char *name) {
    const char *names[COUNT(COMMANDS)];
    for (int index = 0; index < COUNT(COMMANDS); index++) {
        names[index] = COMMANDS[index].name;
        if (strcmp(names[index], name) == 0)
            return &COMMANDS[index];
    }
    char hint[320];
    if (strchr(name, '.'))
        (void)REJECT("expected a command before \"%s\", as in runnel run %s", name, name);
    else
        (void)REJECT("unknown command \"%s\" (%s)", name,
                     rn_suggest_name(name, (RnNames){COUNT(names), names}, hint, sizeof hint));
    return nullptr;
}

// Replaces this process by runnel-bench, with the same arguments. Returns only on failure.
static int exec_benchmarks(char **argv) {
    const Path path = resolve_installed_path("runnel-bench");
    execv(path.text, argv);
    (void)REJECT("cannot start the benchmark executable %s: %s", path.text, strerror(errno));
    return EXIT_BAD_INPUT;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs(USAGE, stderr);
        return EXIT_BAD_INPUT;
    }
    if (strcmp(argv[1], "help") == 0 || is_help_requested(argc, argv))
        return fputs(USAGE, stdout) < 0;
    if (strcmp(argv[1], "--version") == 0)
        return printf("runnel %s\n", rn_version()) < 0;
    const Command *command = find_command(argv[1]);
    if (!command)
        return EXIT_BAD_INPUT;
    return command->execute ? run_command(command, argc - 1, argv + 1) : exec_benchmarks(argv + 1);
}
