// Optional libraries, loaded with dlopen on first use so that other runs start without them.
#pragma once

#include "io/io.h"

// X-macros: expand a list of functions to the members of a function table, and to their names in
// the same order.
#define RN_FUNCTION_MEMBER(name) typeof (&(name))(name);
#define RN_FUNCTION_NAME(name) #name "\0"

typedef struct RnLibrary {
    const char *name;
    const char *debian_package, *conda_package;
    const char *path; // nullptr if the build did not find it
} RnLibrary;

extern const RnLibrary rn_gdal_library, rn_assimp_library, rn_netcdf_library, rn_udunits_library;

// Fills the table `functions` from `names`, a sequence of strings that ends with an empty one.
// `purpose` appears in the error.
[[nodiscard]] RnStatus rn_load_library(RnContext *context, const RnLibrary *library,
                                       const char *purpose, const char *names, void *functions);

// Finds share/`name` under the installation prefix of the library that defines `function`.
bool rn_find_library_data(void *function, const char *name, char path[PATH_MAX]);

// GDAL and netCDF interpret some names as URLs, so they receive only the absolute path of an
// existing regular file. A symbolic link keeps its own name. On failure, returns false and sets
// errno.
bool rn_resolve_local_path(const char *path, char absolute_path[PATH_MAX]);

// netCDF, which GDAL also calls, is not thread-safe. The lock also guards both function tables.
void rn_lock_libraries(void);
void rn_unlock_libraries(void);
