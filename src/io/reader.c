// Path resolution and format dispatch for a scene's input files.
#include "io/reader.h"

#include <errno.h>
#include <string.h>

#include "core/keys.h"
#include "io/library.h"
#include "io/npy.h"
#include "io/table/table.h"

#define IMAGE_EXTENSIONS ".png .jpg .jpeg .bmp .gif"
#define RASTER_EXTENSIONS ".tif .tiff .asc .grd .nc .nc4"
#define TEXT_EXTENSIONS ".dat .txt .csv .tsv"
#define MESH_EXTENSIONS ".stl .obj .ply .gltf .glb"

#define RASTER_FORMATS ".npy, GeoTIFF, ESRI ASCII, NetCDF or PNG"
#define SHAPE_FORMATS                                                                              \
    "an aerofoil (.dat), an image, a raster or a .npy mask; or in shallow water " VECTOR_FORMATS
#define TABLE_FORMATS ".csv, .tsv, .txt or .dat"
#define VECTOR_FORMATS "GeoJSON (.geojson, .json), a Shapefile (.shp) or a GeoPackage (.gpkg)"
#define SERIES_FORMATS RASTER_FORMATS "; a time table is written {table: FILE}"
#define MESH_FORMATS "STL, OBJ, PLY, glTF or .npy"

typedef struct Format {
    RnFileUse use;
    const char *extensions;
    RnFileReader *read;
    const char *expected_formats; // all those of `use`, for the error message
} Format;

// The formats for each RnFileUse, apart from .npy, which serves every use but tables and features.
static const Format formats[] = {
    {RN_USE_TABLE, TEXT_EXTENSIONS, rn_table_load, TABLE_FORMATS},
    {RN_USE_CURVE, TEXT_EXTENSIONS, rn_table_load, TABLE_FORMATS},
    {RN_USE_LOOKUP, TEXT_EXTENSIONS, rn_lookup_load, TABLE_FORMATS},
    {RN_USE_FEATURES, ".geojson .json .shp .gpkg", rn_features_load, VECTOR_FORMATS},
    {RN_USE_SERIES, ".nc .nc4", rn_series_load, SERIES_FORMATS},
    {RN_USE_SERIES, RASTER_EXTENSIONS " .png .txt", rn_raster_load, SERIES_FORMATS},
    {RN_USE_CELLS, RASTER_EXTENSIONS " .png .txt", rn_raster_load, RASTER_FORMATS},
    {RN_USE_TERRAIN, RASTER_EXTENSIONS " .png .txt", rn_raster_load, RASTER_FORMATS},
    {RN_USE_DYE, IMAGE_EXTENSIONS " .tif .tiff", rn_image_load,
     ".npy, PNG, JPEG, TIFF, BMP or GIF"},
    {RN_USE_SHAPE, IMAGE_EXTENSIONS, rn_image_load, SHAPE_FORMATS},
    {RN_USE_SHAPE, RASTER_EXTENSIONS, rn_raster_load, SHAPE_FORMATS},
    {RN_USE_SHAPE, TEXT_EXTENSIONS, rn_aerofoil_load, SHAPE_FORMATS},
    {RN_USE_SOLID, MESH_EXTENSIONS, rn_mesh_load, MESH_FORMATS},
    {RN_USE_VOLUME, MESH_EXTENSIONS, rn_mesh_load, MESH_FORMATS},
};

static RnStatus load_file(RnContext *context, const char *path, const RnFileRequest *request,
                          RnLoadedArray *array) {
    const RnFileUse use = request->use;
    if (!rn_is_table_use(use) && use != RN_USE_FEATURES && rn_has_extension(path, ".npy"))
        return rn_npy_load(context, path, request->is_elevation, array);
    const char *expected_formats = ".npy";
    for (const Format *format = formats; format < formats + RN_COUNT(formats); format++) {
        if (format->use != use)
            continue;
        if (rn_has_extension(path, format->extensions))
            return format->read(context, path, request, array);
        expected_formats = format->expected_formats;
    }
    return RN_FILE_FAIL(context, RN_INVALID, "%s has an unsupported extension, expected %s", path,
                        expected_formats);
}

static RnStatus resolve_path(RnContext *context, const char *directory, const char *name,
                             char path[PATH_MAX]) {
    char joined_path[2 * PATH_MAX];
    snprintf(joined_path, sizeof joined_path, "%s%s", *name == '/' ? "" : directory, name);
    if (rn_resolve_local_path(joined_path, path))
        return RN_OK;
    if (strstr(name, "://") || strncmp(name, "/vsi", 4) == 0)
        return RN_FILE_FAIL(context, RN_INVALID,
                            "%s: a scene can read local files only; download or extract it first",
                            name);
    return RN_FILE_FAIL(context, RN_INVALID, "cannot read %s: %s", joined_path, strerror(errno));
}

RnStatus rn_install_file_readers(RnContext *context, RnScene *scene, const char *source) {
    RnFileSource files = {resolve_path, load_file, ""};
    snprintf(files.directory, sizeof files.directory, "%.*s", rn_measure_directory(source), source);
    return rn_install_file_cache(context, scene, &files);
}
