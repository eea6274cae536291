// The command line that the executables runnel and runnel-bench share.
#pragma once

#include <limits.h>
#include <stdio.h>

#include "runnel/files.h"
#include "runnel/runnel.h"
#include "runnel/runner.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

// Returns from the calling function unless the call succeeds.
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const RnStatus try_status = (call);                                                        \
        if (try_status != RN_OK)                                                                   \
            return try_status;                                                                     \
    } while (0)

// Sets the context's error message and evaluates to `status`.
#define FAIL(context, status, ...) (rn_set_last_error(context, __VA_ARGS__), (status))

// Prints a usage error and evaluates to false.
#define REJECT(...) (fprintf(stderr, "runnel: " __VA_ARGS__), fputc('\n', stderr), false)

enum { EXIT_BAD_INPUT = 2, EXIT_FAILED = 3, EXIT_CANNOT_WRITE = 4, EXIT_INTERRUPTED = 130 };

typedef struct Options {
    const char *operand; // the one argument that is not an option, or nullptr
    RnContextDef context;
    RnRunDef run; // `run.scene` is the operand
    int port;
    bool quiet, json, no_open;
} Options;

typedef enum OperandRule { NO_OPERAND, OPTIONAL_OPERAND, REQUIRED_OPERAND } OperandRule;

// Leaves its error message in the context.
typedef RnStatus CommandFunction(RnContext *context, const Options *options);

typedef struct Command {
    const char *name;
    CommandFunction *execute;
    const char *option_letters; // those of OPTIONS in command.c that it accepts
    OperandRule operand_rule;
    bool prints_notices; // the library's, unless --quiet is given
} Command;

// command.c. Both skip argv[0]. run_command prints any error, and returns the exit code.
bool is_help_requested(int argc, char **argv);
int run_command(const Command *command, int argc, char **argv);

// support.c
void print_json_string(FILE *file, const char *text);
double get_wall_seconds(void); // of a monotonic clock

typedef struct Path {
    char text[PATH_MAX + 128];
} Path;

// Resolves a path against the executable's directory, so that an installation can be relocated.
Path resolve_installed_path(const char *relative_path);
