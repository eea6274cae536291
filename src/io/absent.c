// Fallbacks for optional libraries that the build did not find. Each fails, with an error that
// names the package to install unless its caller has an alternative.
#include "io/library.h"
#include "io/netcdf/grid_mapping.h"
#include "io/raster/image.h"
#include "io/reader.h"
#include "io/shape/triangles.h"
#include "io/units.h"

#ifndef RN_GDAL_PATH
RnStatus rn_raster_load(RnContext *context, const char *path, const RnFileRequest *,
                        RnLoadedArray *) {
    return rn_load_library(context, &rn_gdal_library, path, "", nullptr);
}

RnStatus rn_features_load(RnContext *context, const char *path, const RnFileRequest *request,
                          RnLoadedArray *array) {
    return rn_raster_load(context, path, request, array);
}

RnStatus rn_series_load(RnContext *context, const char *path, const RnFileRequest *request,
                        RnLoadedArray *array) {
    return rn_raster_load(context, path, request, array);
}

RnStatus rn_gdal_read_image(RnContext *context, const char *path, RnImage *) {
    return rn_load_library(context, &rn_gdal_library, path, "", nullptr);
}

bool rn_write_grid_mapping_file(RnContext *, const char *, const char *) {
    return false;
}

RnStatus rn_map_save(RnContext *context, RnSim *, const char *, const RnMap *, const char *) {
    return rn_load_library(context, &rn_gdal_library, "writing a GeoTIFF", "", nullptr);
}
#endif

#ifndef RN_ASSIMP_PATH
RnStatus rn_read_triangles(RnContext *context, const char *path, RnTriangles *) {
    return rn_load_library(context, &rn_assimp_library, path, "", nullptr);
}
#endif

#ifndef RN_UDUNITS_PATH
RnStatus rn_compare_units(RnContext *context, const char *, const char *, RnUnitConversion *) {
    return rn_load_library(context, &rn_udunits_library, "converting a unit", "", nullptr);
}
#endif

#ifndef RN_NETCDF_PATH
RnStatus rn_field_series_open(RnContext *context, RnSim *, const RnFieldSeriesDef *,
                              RnFieldSeries **) {
    return rn_load_library(context, &rn_netcdf_library, "writing a field series", "", nullptr);
}

RnStatus rn_field_series_append(RnFieldSeries *) {
    return RN_INVALID;
}

RnStatus rn_field_series_take(RnFieldSeries *) {
    return RN_INVALID;
}

RnStatus rn_field_series_write(RnContext *, RnFieldSeries *) {
    return RN_INVALID;
}

RnStatus rn_field_series_trim(RnFieldSeries *) {
    return RN_INVALID;
}

void rn_field_series_close(RnFieldSeries *) {}
#endif

#ifndef RN_DEFLATE_PATH
size_t rn_compress_with_libdeflate(const void *, size_t, void *, size_t) {
    return 0;
}
#endif
