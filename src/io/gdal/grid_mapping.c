// A coordinate system as the attributes of a CF grid mapping. Before 3.9, GDAL makes this
// translation only when it writes a NetCDF file.
#include "io/netcdf/grid_mapping.h"
#include "io/gdal/dataset.h"

bool rn_write_grid_mapping_file(RnContext *context, const char *crs, const char *path) {
    RnGdal gdal;
    if (rn_gdal_begin(context, path, &gdal) != RN_OK)
        return false;
    // CF has no Web Mercator, and GDAL would describe the Mercator projection of the ellipsoid.
    if (strstr(crs, "Pseudo-Mercator") || strstr(crs, "Mercator_Auxiliary_Sphere"))
        crs = "+proj=merc +R=6378137";
    GDALDriverH driver = rn_libgdal.GDALGetDriverByName("netCDF");
    gdal.dataset =
        driver ? rn_libgdal.GDALCreate(driver, path, 2, 2, 1, GDT_Byte, nullptr) : nullptr;
    const bool succeeded =
        gdal.dataset &&
        rn_libgdal.GDALSetGeoTransform(gdal.dataset, (double[]){0, 1, 0, 2, 0, -1}) == CE_None &&
        rn_libgdal.GDALSetProjection(gdal.dataset, crs) == CE_None;
    rn_gdal_end(&gdal);
    return succeeded;
}
