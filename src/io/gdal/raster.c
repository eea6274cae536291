// Terrain, other fields and masks from GeoTIFF, ESRI ASCII, NetCDF and PNG files.
#include <math.h>

#include "io/gdal/raster.h"
#include "io/raster/window.h"
#include "io/reader.h"

static const float *read_warped_row(void *source, int row, int first, int) {
    const RnRaster *raster = source;
    return raster->warped + (size_t)row * (size_t)raster->pixels.count[0] + first;
}

// Fills the omitted parts of `domain` from the raster. If the given size fits on the raster from
// (0, 0), the default origin, the domain starts there.
static void complete_domain(const RnPixelSource *pixels, RnDomain *domain) {
    double low[2], high[2];
    bool starts_at_zero = domain->size[0] > 0;
    for (int axis = 0; axis < 2; axis++) {
        const double length = pixels->count[axis] * pixels->step[axis];
        low[axis] = pixels->corner[axis] + fmin(length, 0);
        low[axis] = fabs(low[axis]) < 1e-9 * fabs(length) ? 0 : low[axis];
        high[axis] = low[axis] + fabs(length);
        starts_at_zero = starts_at_zero && low[axis] <= 0 && domain->size[axis] <= high[axis];
    }
    for (int axis = 0; axis < 2; axis++) {
        const double step = fabs(pixels->step[axis]);
        if (isnan(domain->origin[axis]))
            domain->origin[axis] = starts_at_zero ? 0 : low[axis];
        if (!domain->size[axis])
            domain->size[axis] = step * fmax(1, round((high[axis] - domain->origin[axis]) / step));
        if (!domain->cells[axis])
            domain->cells[axis] = (int)fmin(fmax(1, round(domain->size[axis] / step)), 1e9);
    }
}

static RnStatus stretch_over_domain(RnRaster *raster, RnDomain *domain) {
    RnPixelSource *pixels = &raster->pixels;
    if (!domain->size[0])
        return RN_INVALID_FILE(&raster->gdal,
                               " has no coordinates, so \"domain.size\" is required");
    for (int axis = 0; axis < 2; axis++) {
        pixels->count[axis] = raster->gdal.size[axis];
        domain->origin[axis] = isnan(domain->origin[axis]) ? 0 : domain->origin[axis];
    }
    rn_fit_pixels_to_domain(pixels, domain);
    if (raster->values.metadata.is_south_first) {
        pixels->corner[1] = domain->origin[1];
        pixels->step[1] *= -1;
    }
    return RN_OK;
}

RnStatus rn_georeference_raster(RnRaster *raster, double roughness, RnLoadedArray *array) {
    RnGdal *gdal = &raster->gdal;
    const RnFileRequest *request = raster->request;
    RnPixelSource *pixels = &raster->pixels;
    const RnGeoreference *grid = &raster->georeference;
    const RnMap *map = &grid->map;
    RN_TRY(rn_compute_georeference(gdal, request, &raster->values.metadata, roughness,
                                   &raster->georeference));
    if (request->use == RN_USE_SERIES && !request->map.placed && map->in_degrees)
        return RN_INVALID_FILE(gdal, " is in degrees, so \"bed\" must be a georeferenced raster");
    array->domain = request->domain;
    *pixels = grid->needs_warp
                  ? (RnPixelSource){.read_row = read_warped_row, .source = raster}
                  : (RnPixelSource){.read_row = rn_read_raster_row, .source = &raster->values};
    pixels->is_piecewise_constant = rn_is_piecewise_constant(request);
    for (int axis = 0; axis < 2 && map->placed; axis++) {
        pixels->count[axis] = grid->count[axis];
        pixels->corner[axis] = (grid->corner[axis] - map->corner[axis]) * map->unit[axis];
        pixels->step[axis] = grid->step[axis] * map->unit[axis];
    }
    if (!map->placed)
        RN_TRY(stretch_over_domain(raster, &array->domain));
    complete_domain(pixels, &array->domain);
    if (request->use != RN_USE_TERRAIN)
        return RN_OK;
    array->map = *map;
    array->map.crs = map->crs ? strdup(map->crs) : nullptr;
    return map->crs && !array->map.crs ? RN_READER_OUT_OF_MEMORY(gdal) : RN_OK;
}

static RnStatus reject_empty_raster(RnRaster *raster, const RnDomain *domain) {
    const RnPixelSource *pixels = &raster->pixels;
    if (raster->georeference.needs_warp && raster->request->map.placed)
        return RN_INVALID_FILE(
            &raster->gdal,
            " has no data in the domain, after reprojection to the terrain's coordinate system");
    RnDomain extent = {.origin = {NAN, NAN}};
    complete_domain(pixels, &extent);
    return RN_INVALID_FILE(&raster->gdal,
                           " has no data in the domain, which starts at (%.10g, %.10g); the raster "
                           "spans %.10g x %.10g m from (%.10g, %.10g)",
                           domain->origin[0], domain->origin[1], extent.size[0], extent.size[1],
                           extent.origin[0], extent.origin[1]);
}

RnStatus rn_fill_nodata_cells(RnRaster *raster, float *cells, RnLoadedArray *array) {
    const size_t count = rn_count_cells_2d(&array->domain);
    size_t missing_count = 0;
    for (size_t k = 0; k < count; k++)
        missing_count += isnan(cells[k]) != 0;
    if (missing_count == count)
        return reject_empty_raster(raster, &array->domain);
    if (!missing_count)
        return RN_OK;
    float *nodata_mask = rn_malloc_huge_pages(count * sizeof *nodata_mask),
          fill_value = (float)raster->request->gap_value;
    if (!(array->gaps = nodata_mask))
        return RN_READER_OUT_OF_MEMORY(&raster->gdal);
    if (isnan(fill_value)) {
        fill_value = -INFINITY;
        for (size_t k = 0; k < count; k++)
            fill_value = cells[k] > fill_value ? cells[k] : fill_value;
    }
    for (size_t k = 0; k < count; k++) {
        nodata_mask[k] = isnan(cells[k]) ? 1 : 0;
        cells[k] = isnan(cells[k]) ? fill_value : cells[k];
    }
    return RN_OK;
}

static RnStatus resample_values(RnRaster *raster, const RnDomain *domain, float *cells) {
    do
        RN_TRY(rn_resample(raster->gdal.context, &raster->pixels, domain, cells));
    while (rn_revise_raster_datum(&raster->values));
    return RN_OK;
}

static RnStatus warp_pixels(RnRaster *raster) {
    if (!raster->georeference.needs_warp)
        return RN_OK;
    do {
        free(raster->warped);
        raster->warped = nullptr;
        RN_TRY(rn_warp_raster(&raster->values, &raster->georeference, &raster->warped));
    } while (rn_revise_raster_datum(&raster->values));
    return RN_OK;
}

RnStatus rn_resample_raster(RnRaster *raster, const RnDomain *domain, float *cells) {
    RN_TRY(warp_pixels(raster));
    return resample_values(raster, domain, cells);
}

// If the pixels are kept, the file is decoded into them, and the cells are their means.
static RnStatus read_cells(RnRaster *raster, RnLoadedArray *array) {
    const RnGdal *gdal = &raster->gdal;
    RnDomain window;
    if (!raster->request->keeps_pixels ||
        !rn_find_pixel_window(&raster->pixels, &array->domain, &window))
        return resample_values(raster, &array->domain, (float *)array->values);
    RN_TRY(rn_allocate_window(gdal->context, gdal->path, &window, &array->pixels));
    RN_TRY(resample_values(raster, &window, (float *)array->pixels.values));
    array->pixels.offset = raster->values.datum;
    const RnPixelSource pixels = rn_get_window_pixels(&array->pixels);
    return rn_resample(gdal->context, &pixels, &array->domain, (float *)array->values);
}

static RnStatus read_raster(RnRaster *raster, RnLoadedArray *array) {
    RnGdal *gdal = &raster->gdal;
    raster->values = (RnRasterValues){gdal, .request = raster->request};
    RN_TRY(rn_open_raster_values(&raster->values));
    double roughness;
    RN_TRY(rn_measure_roughness(&raster->values, &roughness));
    RN_TRY(rn_georeference_raster(raster, roughness, array));
    RN_TRY(rn_choose_value_scale(&raster->values, raster->georeference.length_unit));
    RN_TRY(warp_pixels(raster));
    array->kind = RN_FILE_RASTER;
    if (raster->request->use == RN_USE_SHAPE)
        return rn_resample_shape(gdal->context, gdal->path,
                                 "the shape is the raster's nonzero pixels", &raster->pixels,
                                 raster->request, array);
    RN_TRY(rn_allocate_cells(gdal->context, gdal->path, &array->domain, 1, array));
    RN_TRY(read_cells(raster, array));
    RN_TRY(rn_report_missing_rain(&raster->values));
    array->offset = raster->values.datum;
    return rn_fill_nodata_cells(raster, (float *)array->values, array);
}

void rn_release_raster(RnRaster *raster) {
    free(raster->values.strip);
    free(raster->values.precise_strip);
    free(raster->values.row);
    free(raster->warped);
    rn_release_georeference(&raster->georeference);
}

RnStatus rn_raster_load(RnContext *context, const char *path, const RnFileRequest *request,
                        RnLoadedArray *array) {
    RnRaster raster = {.request = request};
    RN_TRY(rn_gdal_begin(context, path, &raster.gdal));
    RnStatus status = rn_gdal_open(&raster.gdal, request->variable);
    double transform[6];
    const bool is_image = // a TIFF without georeferencing
        status == RN_OK && request->use == RN_USE_SHAPE &&
        rn_gdal_has_driver(&raster.gdal, "GTiff") &&
        rn_libgdal.GDALGetGeoTransform(raster.gdal.dataset, transform) != CE_None;
    if (status == RN_OK && !is_image)
        status = read_raster(&raster, array);
    rn_release_raster(&raster);
    rn_gdal_end(&raster.gdal);
    return is_image ? rn_image_load(context, path, request, array) : status;
}
