// Time series of fields. The file uses netCDF's 64-bit offset format, not HDF5: a record is
// appended before the header counts it, so every counted record survives a killed process.
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/netcdf/grid_mapping.h"
#include "io/netcdf/layout.h"

enum { CLOSED = -1, BUFFER_BYTES = 1 << 16, RECORD_COUNT_OFFSET = 4, TIME_DIMENSION = 0 };
constexpr double TIME_TOLERANCE = 1e-14; // relative

RnNetcdf rn_libnetcdf;

struct RnFieldSeries {
    RnContext *context;
    RnSim *sim;
    RnLayout layout;
    char path[PATH_MAX];
    int file;
    size_t record_count;
    float *values; // the record buffered by rn_field_series_take
    double time;   // its time, or NaN
};

static int open_file(RnFieldSeries *series) {
    int file, previous_fill_mode;
    NC_TRY(rn_libnetcdf.nc__open(series->path, NC_WRITE, &(size_t){BUFFER_BYTES}, &file));
    series->file = file;
    NC_TRY(rn_libnetcdf.nc_set_fill(file, NC_NOFILL, &previous_fill_mode));
    return rn_libnetcdf.nc_inq_dimlen(file, TIME_DIMENSION, &series->record_count);
}

static void close_file(RnFieldSeries *series) {
    if (series->file != CLOSED)
        rn_libnetcdf.nc_close(series->file);
    series->file = CLOSED;
}

// The library cannot remove records, so this overwrites the record count: a big-endian integer
// after the four magic bytes, by the format specification. The file is left closed.
static int set_record_count(RnFieldSeries *series, size_t count) {
    close_file(series);
    const uint32_t stored_count = htonl((uint32_t)count);
    const int file = open(series->path, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return errno;
    const int status = pwrite(file, &stored_count, sizeof stored_count, RECORD_COUNT_OFFSET) < 0
                           ? errno
                           : NC_NOERR;
    close(file);
    return status;
}

static int drop_records_from(RnFieldSeries *series, double time) {
    if (series->file == CLOSED)
        NC_TRY(open_file(series));
    size_t kept_count = series->record_count;
    for (double last_time; kept_count > 0; kept_count--) {
        NC_TRY(rn_libnetcdf.nc_get_var1_double(series->file, series->layout.time_id,
                                               &(size_t){kept_count - 1}, &last_time));
        // A kill may interrupt one write that spans the header and a record, which then reads as 0.
        if (last_time < time && (last_time > 0 || kept_count == 1))
            break;
    }
    if (kept_count == series->record_count)
        return NC_NOERR;
    NC_TRY(set_record_count(series, kept_count));
    return open_file(series);
}

static RnStatus check_write_status(RnContext *context, const RnFieldSeries *series, int status) {
    return status == NC_NOERR ? RN_OK
                              : RN_FILE_FAIL(context, RN_CANNOT_WRITE, "cannot write %s: %s",
                                             series->path, rn_libnetcdf.nc_strerror(status));
}

static int write_record(RnFieldSeries *series) {
    const RnLayout *layout = &series->layout;
    const size_t start[4] = {series->record_count};
    NC_TRY(rn_libnetcdf.nc_put_var1_double(series->file, layout->time_id, start, &series->time));
    for (const RnVariable *variable = layout->variables;
         variable < layout->variables + layout->variable_count; variable++)
        NC_TRY(rn_libnetcdf.nc_put_vara_float(series->file, variable->id, start, variable->shape,
                                              series->values + variable->offset));
    NC_TRY(rn_libnetcdf.nc_put_var1_double(series->file, layout->elapsed_id, start, &series->time));
    return rn_libnetcdf.nc_sync(series->file);
}

static int append_record(RnFieldSeries *series) {
    NC_TRY(drop_records_from(series, series->time * (1 - TIME_TOLERANCE)));
    const int status = write_record(series);
    if (status == NC_NOERR)
        series->record_count++;
    else
        set_record_count(series, series->record_count); // closing would count the partial record
    return status;
}

RnStatus rn_field_series_take(RnFieldSeries *series) {
    if (!series)
        return RN_INVALID;
    const RnLayout *layout = &series->layout;
    series->time = NAN;
    for (const RnVariable *variable = layout->variables;
         variable < layout->variables + layout->variable_count; variable++)
        if (variable->channel == 0) // its other channels follow
            RN_TRY(rn_read_field(series->sim, variable->field.name,
                                 series->values + variable->offset, variable->field.count));
    RnSimInfo info;
    RN_TRY(rn_sim_info(series->sim, &info));
    series->time = info.time;
    return RN_OK;
}

RnStatus rn_field_series_write(RnContext *context, RnFieldSeries *series) {
    RN_REQUIRE_ARGUMENT(context, series);
    if (isnan(series->time))
        return RN_FILE_FAIL(context, RN_INVALID,
                            "\"series\" has no buffered record to write; take one first");
    rn_lock_libraries();
    const RnStatus status = check_write_status(context, series, append_record(series));
    rn_unlock_libraries();
    return status;
}

RnStatus rn_field_series_append(RnFieldSeries *series) {
    RN_TRY(rn_field_series_take(series));
    return rn_field_series_write(series->context, series);
}

RnStatus rn_field_series_trim(RnFieldSeries *series) {
    if (!series)
        return RN_INVALID;
    RnSimInfo info;
    RN_TRY(rn_sim_info(series->sim, &info));
    rn_lock_libraries();
    const double first_dropped_time = nextafter(info.time * (1 + TIME_TOLERANCE), INFINITY);
    const RnStatus status =
        check_write_status(series->context, series, drop_records_from(series, first_dropped_time));
    rn_unlock_libraries();
    return status;
}

static bool write_header(RnFieldSeries *series, const RnMap *map, const char *temporary_path) {
    int file;
    if (!rn_resolve_local_path(temporary_path, series->path) ||
        rn_libnetcdf.nc_create(series->path, NC_CLOBBER | NC_64BIT_OFFSET, &file) != NC_NOERR)
        return false;
    const int status = rn_define_layout(file, map, &series->layout);
    return (rn_libnetcdf.nc_close(file) | status) == NC_NOERR;
}

static RnStatus create_or_open(RnFieldSeries *series, const RnFieldSeriesDef *def) {
    RnContext *context = series->context;
    RN_TRY(rn_load_library(context, &rn_netcdf_library, def->path,
                           RN_NETCDF_FUNCTIONS(RN_FUNCTION_NAME), &rn_libnetcdf));
    if (!def->continues || access(def->path, F_OK) != 0) {
        RnAtomicFile output;
        RN_TRY(rn_open_atomic_file(context, def->path, &output));
        RN_TRY(rn_commit_atomic_file(context, &output,
                                     write_header(series, &def->map, output.temporary_path)));
    }
    if (!rn_resolve_local_path(def->path, series->path))
        return RN_FILE_FAIL(context, RN_CANNOT_WRITE, "cannot write %s: %s", def->path,
                            strerror(errno));
    RN_TRY(check_write_status(context, series, open_file(series)));
    if (rn_match_layout(series->file, &def->map, &series->layout) != NC_NOERR)
        return RN_FILE_FAIL(context, RN_INVALID,
                            "cannot append to %s: it has other fields or another grid", def->path);
    return RN_OK;
}

static RnStatus open_locked(RnFieldSeries *series, const RnFieldSeriesDef *def) {
    rn_lock_libraries();
    const RnStatus status = create_or_open(series, def);
    rn_unlock_libraries();
    return status;
}

// GDAL writes the grid mapping to a temporary file beside the series. Without GDAL, only the WKT is
// stored.
static RnStatus open_with_grid_mapping(RnFieldSeries *series, const RnFieldSeriesDef *def) {
    char name[PATH_MAX], path[PATH_MAX];
    snprintf(name, sizeof name, "%s.XXXXXX", def->path);
    const int file = mkstemp(name);
    if (file >= 0)
        close(file);
    if (file >= 0 && rn_resolve_local_path(name, path) &&
        rn_write_grid_mapping_file(series->context, def->map.crs, path))
        series->layout.grid_mapping_path = path;
    const RnStatus status = open_locked(series, def);
    series->layout.grid_mapping_path = nullptr;
    if (file >= 0)
        remove(name);
    return status;
}

static RnStatus initialize_series(RnFieldSeries *series, const RnFieldSeriesDef *def) {
    RN_TRY(rn_build_layout(series->sim, def->fields, &series->layout));
    const size_t count = series->layout.value_count;
    if (!count)
        return RN_FILE_FAIL(series->context, RN_INVALID,
                            "\"fields\" has no gridded field, expected at least one");
    if (!(series->values = rn_malloc_huge_pages(count * sizeof(float))))
        return RN_OUT_OF_MEMORY(series->context, def->path);
    return def->map.crs ? open_with_grid_mapping(series, def) : open_locked(series, def);
}

RnStatus rn_field_series_open(RnContext *context, RnSim *sim, const RnFieldSeriesDef *def,
                              RnFieldSeries **series) {
    RN_REQUIRE_ARGUMENT(context, sim);
    RN_REQUIRE_ARGUMENT(context, def);
    RN_REQUIRE_ARGUMENT(context, series);
    if (!def->path || (def->fields.count && !def->fields.names))
        return RN_FILE_FAIL(context, RN_INVALID, "\"%s\" must not be NULL",
                            def->path ? "fields.names" : "path");
    if (!rn_is_date_in_range(def->start_date))
        return RN_FILE_FAIL(context, RN_INVALID,
                            "\"start_date\" is %g s from 1970, expected a year from 1 to 9999",
                            def->start_date);
    RnFieldSeries *opened = malloc(sizeof *opened);
    if (!opened)
        return RN_OUT_OF_MEMORY(context, def->path);
    *opened = (RnFieldSeries){.context = context,
                              .sim = sim,
                              .layout.start_date = def->start_date,
                              .file = CLOSED,
                              .time = NAN};
    const RnStatus status = initialize_series(opened, def);
    if (status == RN_OK)
        *series = opened;
    else
        rn_field_series_close(opened);
    return status;
}

void rn_field_series_close(RnFieldSeries *series) {
    if (!series)
        return;
    rn_lock_libraries();
    close_file(series);
    rn_unlock_libraries();
    free(series->values);
    free(series);
}
