// A file can reference others: a VRT its sources, and a sidecar or a TIFF tag its overviews. So
// only drivers without such references are allowed, overviews are never requested, and HTTP fetches
// are disabled.
#include "io/gdal/dataset.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

RnGdalFunctions rn_libgdal;

enum { MAX_SIDECAR_COUNT = 16, MAX_NAME_LENGTH = 256 };

static const char *const allowed_drivers[] = {"GTiff", "netCDF", "PNG",  "JPEG",
                                              "BMP",   "GIF",    nullptr};

// GDAL would write zero for bytes outside the range, and misread one in unpacked values.
#define IGNORE_VALID_RANGE "HONOUR_VALID_RANGE=NO"

static const char *const config_options[][2] = {
    {"CPL_VSIL_CURL_ALLOWED_FILENAME", "none"},
    {"GDAL_NETCDF_IGNORE_XY_AXIS_NAME_CHECKS", "YES"}, // accept xarray's plain x and y
    {"GDAL_NETCDF_BOTTOMUP", "NO"},                    // rows as stored: netcdf_grid.c orients them
    {"SPATIALITE_LOAD", "NO"}, // its virtual tables would let a GeoPackage read other files
    {"GDAL_ERROR_ON_LIBJPEG_WARNING", "YES"}, // do not pad a truncated file
};

static CPLHTTPResult *reject_http_fetch(const char *, CSLConstList, GDALProgressFunc, void *,
                                        CPLHTTPFetchWriteFunc, void *, void *) {
    CPLHTTPResult *result = rn_libgdal.VSICalloc(1, sizeof *result);
    if (result)
        result->nStatus = 1;
    return result;
}

// conda's PROJ finds its database only in an activated environment, and .deps/env is not one.
static void register_drivers(void) {
    char directory[PATH_MAX];
    if (!getenv("PROJ_DATA") &&
        rn_find_library_data((void *)rn_libgdal.GDALAllRegister, "proj", directory))
        rn_libgdal.OSRSetPROJSearchPaths((const char *[]){directory, nullptr});
    rn_libgdal.GDALAllRegister();
}

RnStatus rn_gdal_begin(RnContext *context, const char *path, RnGdal *gdal) {
    *gdal = (RnGdal){.context = context, .path = path};
    RnProcessorInfo processor;
    RN_TRY(rn_processor_info(context, &processor));
    snprintf(gdal->thread_option, sizeof gdal->thread_option, "NUM_THREADS=%d", processor.threads);

    rn_lock_libraries();
    const RnStatus status = rn_load_library(context, &rn_gdal_library, path,
                                            RN_GDAL_FUNCTIONS(RN_FUNCTION_NAME), &rn_libgdal);
    if (status != RN_OK) {
        rn_unlock_libraries();
        return status;
    }
    rn_libgdal.CPLPushErrorHandler(rn_libgdal.CPLQuietErrorHandler);
    rn_libgdal.CPLHTTPPushFetchCallback(reject_http_fetch, nullptr);
    for (int k = 0; k < RN_COUNT(config_options); k++)
        rn_libgdal.CPLSetThreadLocalConfigOption(config_options[k][0], config_options[k][1]);
    if (!rn_libgdal.GDALGetDriverByName("GTiff"))
        register_drivers();
    rn_libgdal.CPLErrorReset();
    return RN_OK;
}

void rn_gdal_end(RnGdal *gdal) {
    rn_libgdal.GDALClose(gdal->dataset);
    rn_gdal_release_ascii_grid(gdal);
    for (int k = 0; k < RN_COUNT(config_options); k++)
        rn_libgdal.CPLSetThreadLocalConfigOption(config_options[k][0], nullptr);
    rn_libgdal.CPLHTTPPopFetchCallback();
    rn_libgdal.CPLPopErrorHandler();
    rn_unlock_libraries();
}

bool rn_gdal_has_driver(const RnGdal *gdal, const char *driver) {
    return strcmp(rn_libgdal.GDALGetDriverShortName(rn_libgdal.GDALGetDatasetDriver(gdal->dataset)),
                  driver) == 0;
}

const char *rn_gdal_get_metadata(void *object, const char *name) {
    const char *value = rn_libgdal.GDALGetMetadataItem(object, name, nullptr);
    return value ? value : "";
}

// The sidecar files that GDAL may open: only those that hold georeferencing.
typedef struct Sidecars {
    char names[MAX_SIDECAR_COUNT][MAX_NAME_LENGTH];
    const char *list[MAX_SIDECAR_COUNT + 2];
    bool has_mask;
} Sidecars;

static void find_sidecars(const char *path, Sidecars *sidecars) {
    const char *name = strrchr(path, '/') + 1;
    const size_t stem_length = (size_t)(strrchr(name, '.') + 1 - name);
    char directory_path[PATH_MAX];
    snprintf(directory_path, sizeof directory_path, "%.*s", (int)(name - path), path);
    *sidecars = (Sidecars){.list = {name}};
    DIR *directory = opendir(directory_path);
    int count = 0;
    for (const struct dirent *entry;
         directory && count < MAX_SIDECAR_COUNT && (entry = readdir(directory));) {
        if (strncmp(entry->d_name, name, stem_length) != 0)
            continue;
        sidecars->has_mask |= rn_has_extension(entry->d_name, ".msk");
        if (!rn_has_extension(entry->d_name, ".prj .aux.xml .wld .tfw .tifw .tiffw .pgw .pngw"))
            continue;
        snprintf(sidecars->names[count], MAX_NAME_LENGTH, "%s", entry->d_name);
        sidecars->list[count + 1] = sidecars->names[count];
        count++;
    }
    if (directory)
        closedir(directory);
}

static RnStatus report_variable_error(RnGdal *gdal, const char *variable) {
    char list[300] = "";
    for (char **item = rn_libgdal.GDALGetMetadata(gdal->dataset, "SUBDATASETS"); item && *item;
         item++)
        if (strstr(*item, "_NAME=NETCDF:"))
            snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s", *list ? ", " : "",
                     strrchr(*item, ':') + 1);
    if (*variable)
        return RN_INVALID_FILE(gdal, " has no grid named \"%s\"%s%s", variable,
                               *list ? "; it has " : "", list);
    return *list ? RN_INVALID_FILE(
                       gdal, " has several grids (%s); choose one with {file: ..., variable: NAME}",
                       list)
                 : RN_INVALID_FILE(gdal, " has no 2D variable");
}

static RnStatus open_variable(RnGdal *gdal, const char *variable) {
    if (!rn_gdal_has_driver(gdal, "netCDF"))
        return RN_INVALID_FILE(gdal, " is not a NetCDF file, so \"variable\" does not apply");
    if (strchr(gdal->path, '"') || strpbrk(variable, "\":"))
        return RN_INVALID_FILE(gdal, ": GDAL accepts no quotation mark in the path, and no "
                                     "quotation mark or colon in \"variable\"");
    char name[PATH_MAX + 100];
    snprintf(name, sizeof name, "NETCDF:\"%s\":%s", gdal->path, variable);
    GDALDatasetH subdataset =
        rn_libgdal.GDALOpenEx(name, GDAL_OF_RASTER, allowed_drivers,
                              (const char *[]){IGNORE_VALID_RANGE, nullptr}, nullptr);
    if (!subdataset)
        return report_variable_error(gdal, variable);
    rn_libgdal.GDALClose(gdal->dataset);
    gdal->dataset = subdataset;
    return RN_OK;
}

static void open_dataset(RnGdal *gdal, const Sidecars *sidecars, const char *option) {
    rn_libgdal.GDALClose(gdal->dataset);
    gdal->dataset =
        rn_libgdal.GDALOpenEx(gdal->path, GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR, allowed_drivers,
                              (const char *[]){option, nullptr}, sidecars->list);
}

static bool has_compressed_tiles(const RnGdal *gdal) {
    int block[2] = {0};
    if (rn_gdal_has_driver(gdal, "GTiff") &&
        rn_libgdal.GDALGetMetadataItem(gdal->dataset, "COMPRESSION", "IMAGE_STRUCTURE"))
        rn_libgdal.GDALGetBlockSize(rn_libgdal.GDALGetRasterBand(gdal->dataset, 1), &block[0],
                                    &block[1]);
    return block[0] && block[0] < rn_libgdal.GDALGetRasterXSize(gdal->dataset);
}

RnStatus rn_gdal_open(RnGdal *gdal, const char *variable) {
    Sidecars sidecars;
    find_sidecars(gdal->path, &sidecars);
    if (sidecars.has_mask)
        return RN_INVALID_FILE(
            gdal, " has its mask in a .msk file, which is unsupported; use a NODATA value instead");
    open_dataset(gdal, &sidecars,
                 rn_has_extension(gdal->path, ".nc .nc4 .grd") ? IGNORE_VALID_RANGE : nullptr);
    // Threads help only with compressed tiles: uncompressed strips take twice as long with them.
    if (gdal->dataset && has_compressed_tiles(gdal))
        open_dataset(gdal, &sidecars, gdal->thread_option);
    if (!gdal->dataset && !rn_has_extension(gdal->path, ".asc .txt .grd"))
        return RN_GDAL_READ_ERROR(gdal);
    if (!gdal->dataset)
        RN_TRY(rn_gdal_open_ascii_grid(gdal));
    if (*variable)
        RN_TRY(open_variable(gdal, variable));
    gdal->size[0] = rn_libgdal.GDALGetRasterXSize(gdal->dataset);
    gdal->size[1] = rn_libgdal.GDALGetRasterYSize(gdal->dataset);
    return rn_libgdal.GDALGetRasterCount(gdal->dataset) ? RN_OK : report_variable_error(gdal, "");
}
