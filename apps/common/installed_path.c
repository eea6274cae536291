#include "common/command.h"

#include <stdlib.h>
#include <string.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

Path resolve_installed_path(const char *relative_path) {
    char executable[PATH_MAX] = "/proc/self/exe";
#ifdef __APPLE__
    _NSGetExecutablePath(executable, &(uint32_t){sizeof executable});
#endif
    Path path;
    if (!realpath(executable, path.text))
        return (Path){""};
    char *name = strrchr(path.text, '/') + 1;
    snprintf(name, (size_t)(path.text + sizeof path.text - name), "%s", relative_path);
    return path;
}
