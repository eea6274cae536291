// The runnel command: a front end over the public API.
#pragma once

#include "common/command.h"

// The subcommands.
CommandFunction execute_run, execute_check, execute_list, execute_show, execute_info, execute_keys,
    execute_view;
