// Parses a command's options, executes it, and converts its status to an exit code.
#include "common/command.h"

#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

// The letters only identify the options; there are no short forms.
static const struct option OPTIONS[] = {
    {"out", required_argument, nullptr, 'o'},
    {"set", required_argument, nullptr, 's'},
    {"resume", required_argument, nullptr, 'r'},
    {"video", required_argument, nullptr, 'v'},
    {"checkpoint-interval", required_argument, nullptr, 'c'},
    {"overwrite", no_argument, nullptr, 'w'},
    {"quiet", no_argument, nullptr, 'q'},
    {"backend", required_argument, nullptr, 'b'},
    {"threads", required_argument, nullptr, 't'},
    {"lanes", required_argument, nullptr, 'l'},
    {"port", required_argument, nullptr, 'p'},
    {"no-open", no_argument, nullptr, 'n'},
    {"json", no_argument, nullptr, 'j'},
};

static bool parse_integer(const char *name, const char *text, int max_value, int *value) {
    char *end;
    const long parsed = strtol(text, &end, 10);
    *value = (int)parsed;
    return (!*end && parsed >= 1 && parsed <= max_value) ||
           REJECT("--%s is \"%s\", expected an integer from 1 to %d", name, text, max_value);
}

static bool parse_seconds(const char *name, const char *text, double *seconds) {
    char *end;
    *seconds = strtod(text, &end);
    return (!*end && *seconds >= 0) ||
           REJECT("--%s is \"%s\", expected a non-negative number of seconds", name, text);
}

static bool parse_backend(const char *text, RnBackend *backend) {
    static const char *const names[] = {
        [RN_BACKEND_CPU] = "cpu", [RN_BACKEND_GPU] = "gpu", [RN_BACKEND_AUTO] = "auto"};
    for (*backend = RN_BACKEND_CPU; *backend <= RN_BACKEND_AUTO; ++*backend)
        if (strcmp(text, names[*backend]) == 0)
            return true;
    return REJECT("--backend is \"%s\", expected auto, cpu or gpu", text);
}

static bool apply_option(const struct option *option, const char *value, const char **overrides,
                         Options *options) {
    // clang-format off
    switch (option->val) {
    case 'b': return parse_backend(value, &options->context.backend);
    case 't': return parse_integer(option->name, value, RN_MAX_THREADS, &options->context.threads);
    case 'l': return parse_integer(option->name, value, 16, &options->context.lanes);
    case 'p': return parse_integer(option->name, value, 65535, &options->port);
    case 'c': return parse_seconds(option->name, value, &options->run.checkpoint_interval);
    case 's': overrides[options->run.overrides.count++] = value; return true;
    case 'o': options->run.output_directory = value; return true;
    case 'r': options->run.resume = value; return true;
    case 'v': options->run.video = value; return true;
    case 'w': return options->run.overwrite = true;
    case 'q': return options->quiet = true;
    case 'n': return options->no_open = true;
    default: return options->json = true;
    }
    // clang-format on
}

// `is_separate` is true for "--name VALUE", and false for "--name=VALUE".
static bool check_option_value(const char *name, const char *value, bool is_separate) {
    if (!*value || (is_separate && strncmp(value, "--", 2) == 0))
        return REJECT("--%s requires a value", name);
    return strncmp(value, "~/", 2) != 0 ||
           REJECT("--%s is \"%s\", whose ~ the shell did not expand; write $HOME", name, value);
}

// Explains why getopt_long rejected `argument`.
static bool reject_option(const Command *command, const struct option *options,
                          const char *argument) {
    char name[64], names[COUNT(OPTIONS)][32], hint[320];
    const char *valid_names[COUNT(OPTIONS)];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(argument, "="), argument);
    int count = 0;
    for (; options[count].name; count++) {
        snprintf(names[count], sizeof names[count], "--%s", options[count].name);
        valid_names[count] = names[count];
        if (strcmp(name, names[count]) == 0)
            return REJECT("%s %s value", name, options[count].has_arg ? "requires a" : "takes no");
    }
    if (!count)
        return REJECT("\"%s\" takes no options", command->name);
    return REJECT("unknown option \"%s\" (%s)", name,
                  rn_suggest_name(name, (RnNames){count, valid_names}, hint, sizeof hint));
}

static bool apply_operand(const Command *command, const char *operand, Options *options) {
    if (options->operand || command->operand_rule == NO_OPERAND)
        return REJECT("unexpected argument \"%s\"; %s", operand,
                      strchr(operand, '=') ? "each KEY=VALUE needs its own --set"
                                           : "see runnel --help");
    options->operand = options->run.scene = operand;
    return true;
}

// `overrides` has a capacity of `argc`.
static bool parse_arguments(const Command *command, int argc, char **argv, const char **overrides,
                            Options *options) {
    struct option accepted[COUNT(OPTIONS) + 1] = {};
    for (int index = 0, count = 0; index < COUNT(OPTIONS); index++)
        if (strchr(command->option_letters, OPTIONS[index].val))
            accepted[count++] = OPTIONS[index];

    // "-" returns each operand in order as option 1, and ":" suppresses getopt's own messages.
    int letter, index;
    for (const char *argument = argv[1];
         (letter = getopt_long(argc, argv, "-:", accepted, &index)) != -1;
         argument = argv[optind]) {
        if (letter == '?' || letter == ':')
            return reject_option(command, accepted, argument);
        if (letter == 1) {
            if (!apply_operand(command, optarg, options))
                return false;
            continue;
        }
        // An abbreviation would change its meaning when an option is added.
        const struct option *option = &accepted[index];
        if (strcspn(argument, "=") != strlen("--") + strlen(option->name))
            return reject_option(command, accepted, argument);
        if (option->has_arg && !check_option_value(option->name, optarg, !strchr(argument, '=')))
            return false;
        if (!apply_option(option, optarg, overrides, options))
            return false;
    }
    for (; optind < argc; optind++) // after "--"
        if (!apply_operand(command, argv[optind], options))
            return false;
    return options->operand || options->run.resume || command->operand_rule != REQUIRED_OPERAND ||
           REJECT("\"%s\" requires a scene; runnel list shows the built-in ones", command->name);
}

static int get_exit_code(RnStatus status) {
    switch (status) {
    case RN_OK:
        return EXIT_SUCCESS;
    case RN_WORK_LIMIT:
        return EXIT_INTERRUPTED;
    case RN_DIVERGED:
    case RN_DEVICE_LOST:
    case RN_NO_DEVICE:
        return EXIT_FAILED;
    case RN_CANNOT_WRITE:
        return EXIT_CANNOT_WRITE;
    default:
        return EXIT_BAD_INPUT;
    }
}

static void print_log_line(void *user, const char *line) {
    fprintf(user, "%s\n", line);
}

bool is_help_requested(int argc, char **argv) {
    for (int index = 1; index < argc; index++)
        if (strcmp(argv[index], "--help") == 0 || strcmp(argv[index], "-h") == 0)
            return true;
    return false;
}

int run_command(const Command *command, int argc, char **argv) {
    signal(SIGXFSZ, SIG_IGN); // a file size limit then fails the write, as a full disk does
    setenv("XDG_RUNTIME_DIR", "/", false); // Mesa's Vulkan driver prints an error without it
    const char *overrides[argc];
    Options options = {.context = {.backend = RN_BACKEND_AUTO}, .run = rn_run_defaults()};
    options.run.overrides.names = overrides;
    if (!parse_arguments(command, argc, argv, overrides, &options))
        return EXIT_BAD_INPUT;
    if (command->prints_notices && !options.quiet)
        options.context.logger = (RnLogger){print_log_line, stderr};

    RnContext *context;
    RnStatus status = rn_context_create(&options.context, &context);
    if (status == RN_INVALID)
        (void)REJECT("--lanes is %d, expected 4, 8 or 16, up to the count that runnel info shows",
                     options.context.lanes);
    else if (status != RN_OK)
        (void)REJECT("%s", rn_status_name(status));
    if (status != RN_OK)
        return get_exit_code(status);
    status = command->execute(context, &options);
    if (status == RN_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = FAIL(context, RN_CANNOT_WRITE, "cannot write to the standard output");
    if (status != RN_OK)
        fprintf(stderr, "%s\n", rn_last_error(context));
    rn_context_destroy(context);
    return get_exit_code(status);
}
