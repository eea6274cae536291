// The dimensions and variables of a field series, following the CF conventions.
#pragma once

#include <netcdf.h>

#include "core/date.h"
#include "io/library.h"

// clang-format off
#define RN_NETCDF_FUNCTIONS(f)                                                                     \
    f(nc__open) f(nc_close) f(nc_copy_att) f(nc_create) f(nc_def_dim) f(nc_def_var) f(nc_enddef)   \
    f(nc_get_var1_double) f(nc_inq_attid) f(nc_inq_attname) f(nc_inq_dimlen) f(nc_inq_format)      \
    f(nc_inq_nvars) f(nc_inq_varid) f(nc_inq_vardimid) f(nc_inq_varndims) f(nc_put_att_text)       \
    f(nc_put_var1_double) f(nc_put_vara_float) f(nc_set_fill) f(nc_strerror) f(nc_sync)
// clang-format on

typedef struct RnNetcdf {
    RN_NETCDF_FUNCTIONS(RN_FUNCTION_MEMBER)
} RnNetcdf;

extern RnNetcdf rn_libnetcdf; // use it only under rn_lock_libraries

#define NC_TRY(call)                                                                               \
    do {                                                                                           \
        const int nc_status = (call);                                                              \
        if (nc_status != NC_NOERR)                                                                 \
            return nc_status;                                                                      \
    } while (0)

enum { RN_MAX_VARIABLE_COUNT = 64, RN_MAX_AXIS_COUNT = 6 };

typedef struct RnAxis {
    char name[16];
    int direction; // 0 is x
    int count;
    bool on_faces;
    int dimension, id;
} RnAxis;

// One channel of a field.
typedef struct RnVariable {
    char name[40];
    RnFieldInfo field;
    int channel;
    int rank, axes[3]; // excluding time
    size_t shape[4];   // of one record, including time
    size_t offset;     // of its first value in a record
    int id;
} RnVariable;

typedef struct RnLayout {
    RnSimInfo sim;
    double start_date;             // s since 1970
    const char *grid_mapping_path; // of rn_write_grid_mapping_file, or nullptr
    int axis_count, variable_count;
    RnAxis axes[RN_MAX_AXIS_COUNT];
    RnVariable variables[RN_MAX_VARIABLE_COUNT];
    size_t value_count; // of all variables in a record
    int time_id, elapsed_id;
} RnLayout;

[[nodiscard]] RnStatus rn_build_layout(RnSim *sim, RnNames fields, RnLayout *layout);

// These return a netCDF status, and set the IDs.
int rn_define_layout(int file, const RnMap *map, RnLayout *layout);
int rn_match_layout(int file, const RnMap *map,
                    RnLayout *layout); // NC_ENOTVAR on a mismatch
