#include "io/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef RN_GDAL_PATH
#define RN_GDAL_PATH nullptr
#endif
#ifndef RN_ASSIMP_PATH
#define RN_ASSIMP_PATH nullptr
#endif
#ifndef RN_NETCDF_PATH
#define RN_NETCDF_PATH nullptr
#endif
#ifndef RN_UDUNITS_PATH
#define RN_UDUNITS_PATH nullptr
#endif

const RnLibrary rn_gdal_library = {"GDAL", "libgdal-dev", "libgdal", RN_GDAL_PATH};
const RnLibrary rn_assimp_library = {"assimp", "libassimp-dev", "assimp", RN_ASSIMP_PATH};
const RnLibrary rn_netcdf_library = {"netCDF", "libnetcdf-dev", "libnetcdf", RN_NETCDF_PATH};
const RnLibrary rn_udunits_library = {"UDUNITS-2", "libudunits2-dev", "udunits2", RN_UDUNITS_PATH};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void rn_lock_libraries(void) {
    pthread_mutex_lock(&lock);
}

void rn_unlock_libraries(void) {
    pthread_mutex_unlock(&lock);
}

bool rn_resolve_local_path(const char *path, char absolute_path[PATH_MAX]) {
    const int directory_length = rn_measure_directory(path);
    char relative_directory[PATH_MAX], directory[PATH_MAX];
    snprintf(relative_directory, sizeof relative_directory, "%.*s.", directory_length, path);
    struct stat file_status;
    if (stat(path, &file_status) != 0 || !realpath(relative_directory, directory))
        return false;
    const int length = snprintf(absolute_path, PATH_MAX, "%s/%s", directory[1] ? directory : "",
                                path + directory_length);
    errno = length >= PATH_MAX ? ENAMETOOLONG : S_ISDIR(file_status.st_mode) ? EISDIR : ENOTSUP;
    return length < PATH_MAX && S_ISREG(file_status.st_mode) &&
           strncmp(absolute_path, "/vsi", 4) != 0;
}

// A library is never unloaded, because it may have registered exit handlers.
RnStatus rn_load_library(RnContext *context, const RnLibrary *library, const char *purpose,
                         const char *names, void *functions) {
    if (!library->path)
        return RN_FILE_FAIL(context, RN_INVALID,
                            "%s requires %s, which this build lacks; run `make setup`, or install "
                            "Debian's %s or conda-forge's %s, and build again",
                            purpose, library->name, library->debian_package,
                            library->conda_package);
    void *handle = dlopen(library->path, RTLD_LAZY);
    if (!handle)
        handle = dlopen(library->path + rn_measure_directory(library->path), RTLD_LAZY);
    bool loaded = handle;
    for (char *slot = functions; loaded && *names; slot += sizeof(void *)) {
        void *function = dlsym(handle, names);
        names += strlen(names) + 1;
        memcpy(slot, &function, sizeof function);
        loaded = function;
    }
    return loaded ? RN_OK
                  : RN_FILE_FAIL(context, RN_INVALID,
                                 "%s requires %s, which did not load (%s); install Debian's %s or "
                                 "conda-forge's %s",
                                 purpose, library->name, dlerror(), library->debian_package,
                                 library->conda_package);
}

bool rn_find_library_data(void *function, const char *name, char path[PATH_MAX]) {
    Dl_info library; // the actual path, which differs if dlopen searched by name
    const int length = dladdr(function, &library) ? rn_measure_directory(library.dli_fname) : 0;
    return length &&
           snprintf(path, PATH_MAX, "%.*s../share/%s", length, library.dli_fname, name) <
               PATH_MAX &&
           access(path, R_OK) == 0;
}

RnStatus rn_check_writers(RnContext *context, const RnPlan *plan) {
    RN_REQUIRE_ARGUMENT(context, plan);
    if (plan->has_gridded_fields)
        RN_TRY(rn_load_library(context, &rn_netcdf_library, "\"output.fields\"", "", nullptr));
    return plan->maps.count
               ? rn_load_library(context, &rn_gdal_library, "\"output.maps\"", "", nullptr)
               : RN_OK;
}
