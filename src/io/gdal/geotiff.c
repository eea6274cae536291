// GeoTIFF writer for 2D fields.
#include <stdlib.h>
#include <string.h>

#include "io/gdal/dataset.h"

constexpr float NO_DATA = -9999;

typedef struct MapField {
    RnSimInfo sim;
    RnFieldInfo field;
    RnMap georeference;
    float *values;
} MapField;

// The value of each flood map where the water was never deeper than "flood_depth".
static const struct {
    const char *field;
    float value;
} UNFLOODED_VALUES[] = {
    {"max_depth", 0}, {"max_speed", NO_DATA}, {"max_level", NO_DATA}, {"max_hazard", NO_DATA}};

static RnStatus mask_unflooded_cells(RnSim *sim, MapField *map, float *flooded) {
    for (size_t entry = 0; entry < sizeof UNFLOODED_VALUES / sizeof *UNFLOODED_VALUES; entry++) {
        if (strcmp(map->field.name, UNFLOODED_VALUES[entry].field) != 0)
            continue;
        RN_TRY(rn_read_field(sim, "flooded", flooded, map->field.count));
        for (size_t k = 0; k < map->field.count; k++)
            map->values[k] = flooded[k] != 0 ? map->values[k] : UNFLOODED_VALUES[entry].value;
    }
    return RN_OK;
}

static RnStatus read_values(RnSim *sim, MapField *map) {
    const size_t count = map->field.count;
    float *values = map->values, *solid = values + count;
    RN_TRY(rn_read_field(sim, map->field.name, values, count));
    RN_TRY(mask_unflooded_cells(sim, map, solid));
    RN_TRY(rn_read_field(sim, "solid", solid, count));
    const bool is_arrival_time = strcmp(map->field.name, "arrival_time") == 0;
    for (size_t k = 0; k < count && strcmp(map->field.name, "solid") != 0; k++)
        values[k] = (solid[k] >= 1) | (is_arrival_time & (values[k] < 0)) ? NO_DATA : values[k];
    return RN_OK;
}

// The image is north up, so rows are written in reverse order.
static bool fill_dataset(GDALDatasetH dataset, const MapField *map) {
    const int nx = map->sim.cells[0], ny = map->sim.cells[1];
    const double *origin = map->sim.origin, *size = map->sim.size, *unit = map->georeference.unit;
    double transform[6] = {map->georeference.corner[0] + origin[0] / unit[0],
                           size[0] / nx / unit[0],
                           0,
                           map->georeference.corner[1] + (origin[1] + size[1]) / unit[1],
                           0,
                           -size[1] / ny / unit[1]};
    GDALRasterBandH band = rn_libgdal.GDALGetRasterBand(dataset, 1);
    rn_libgdal.GDALSetDescription(band, map->field.name);
    return rn_libgdal.GDALSetGeoTransform(dataset, transform) == CE_None &&
           (!map->georeference.crs ||
            rn_libgdal.GDALSetProjection(dataset, map->georeference.crs) == CE_None) &&
           rn_libgdal.GDALSetRasterNoDataValue(band, NO_DATA) == CE_None &&
           rn_libgdal.GDALSetRasterUnitType(band, map->field.unit) == CE_None &&
           rn_libgdal.GDALRasterIO(band, GF_Write, 0, 0, nx, ny,
                                   map->values + (size_t)(ny - 1) * (size_t)nx, nx, ny, GDT_Float32,
                                   0, -nx * (int)sizeof(float)) == CE_None;
}

static bool write_map(const RnGdal *gdal, const char *path, const MapField *map) {
    const char *options[] = {"COMPRESS=DEFLATE", "ZLEVEL=1",          "PREDICTOR=3",
                             "TILED=YES",        gdal->thread_option, nullptr};
    GDALDatasetH dataset =
        rn_libgdal.GDALCreate(rn_libgdal.GDALGetDriverByName("GTiff"), path, map->sim.cells[0],
                              map->sim.cells[1], 1, GDT_Float32, (char **)options);
    if (!dataset)
        return false;
    const bool filled = fill_dataset(dataset, map);
    rn_libgdal.GDALClose(dataset);
    return filled && rn_libgdal.CPLGetLastErrorType() < CE_Failure;
}

static RnStatus save_geotiff(RnContext *context, const MapField *map, const char *path) {
    RnGdal gdal;
    RnAtomicFile output;
    char absolute_path[PATH_MAX];
    RN_TRY(rn_gdal_begin(context, path, &gdal));
    RnStatus status = rn_open_atomic_file(context, path, &output);
    if (status == RN_OK)
        status =
            rn_commit_atomic_file(context, &output,
                                  rn_resolve_local_path(output.temporary_path, absolute_path) &&
                                      write_map(&gdal, absolute_path, map));
    rn_gdal_end(&gdal);
    return status;
}

RnStatus rn_map_save(RnContext *context, RnSim *sim, const char *field, const RnMap *map,
                     const char *path) {
    MapField layer = {.georeference = map && map->placed ? *map : (RnMap){.unit = {1, 1}}};
    RN_TRY(rn_find_field(sim, field, &layer.field));
    RN_TRY(rn_sim_info(sim, &layer.sim));
    RN_REQUIRE_ARGUMENT(context, path);
    if (layer.sim.dimensions != 2 || layer.field.channels != 1 ||
        layer.field.shape[0] != layer.sim.cells[1] || layer.field.shape[1] != layer.sim.cells[0])
        return RN_FILE_FAIL(context, RN_INVALID,
                            "\"field\" is \"%s\", expected a 2D cell-centred scalar field", field);
    if (!(layer.values = rn_malloc_huge_pages(2 * layer.field.count * sizeof(float))))
        return RN_OUT_OF_MEMORY(context, path);
    RnStatus status = read_values(sim, &layer);
    if (status == RN_OK)
        status = save_geotiff(context, &layer, path);
    free(layer.values);
    return status;
}
