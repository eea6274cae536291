// GDAL, restricted to local files and to the documented formats.
#pragma once

#include <cpl_conv.h>
#include <cpl_http.h>
#include <cpl_string.h>
#include <gdal.h>
#include <gdalwarper.h>
#include <ogr_api.h>
#include <ogr_srs_api.h>

#include "io/library.h"

// clang-format off
#define RN_GDAL_FUNCTIONS(f)                                                                       \
    f(CPLCopyFile) f(CPLErrorReset) f(CPLGetLastErrorMsg) f(CPLGetLastErrorType)                   \
    f(CPLHTTPPopFetchCallback) f(CPLHTTPPushFetchCallback) f(CPLIsUTF8) f(CPLPopErrorHandler)      \
    f(CPLPushErrorHandler) f(CPLQuietErrorHandler) f(CPLSetThreadLocalConfigOption)                \
    f(CSLAddString) f(CSLDestroy) f(GDALAllRegister) f(GDALAttributeGetDataType)                   \
    f(GDALAttributeReadAsDoubleArray) f(GDALAttributeReadAsString) f(GDALAttributeRelease)         \
    f(GDALClose) f(GDALCopyWords) f(GDALCreate) f(GDALCreateWarpOptions) f(GDALDataTypeIsComplex)  \
    f(GDALDataTypeIsInteger) f(GDALDatasetGetLayer) f(GDALDatasetGetLayerCount)                    \
    f(GDALDatasetGetRootGroup) f(GDALDatasetRasterIO) f(GDALDestroyWarpOptions)                    \
    f(GDALDimensionGetIndexingVariable) f(GDALDimensionGetName) f(GDALDimensionGetSize)            \
    f(GDALDimensionGetType) f(GDALExtendedDataTypeCreate)                                          \
    f(GDALExtendedDataTypeGetNumericDataType) f(GDALExtendedDataTypeRelease) f(GDALFillRaster)     \
    f(GDALFlushRasterCache) f(GDALGetBlockSize) f(GDALGetColorEntry) f(GDALGetDataTypeSizeBits)    \
    f(GDALGetDatasetDriver) f(GDALGetDescription) f(GDALGetDriverByName) f(GDALGetDriverShortName) \
    f(GDALGetGCPCount) f(GDALGetGeoTransform) f(GDALGetMaskBand) f(GDALGetMaskFlags)               \
    f(GDALGetMetadata) f(GDALGetMetadataItem) f(GDALGetProjectionRef) f(GDALGetRasterBand)         \
    f(GDALGetRasterColorInterpretation) f(GDALGetRasterColorTable) f(GDALGetRasterCount)           \
    f(GDALGetRasterDataType) f(GDALGetRasterNoDataValue) f(GDALGetRasterOffset)                    \
    f(GDALGetRasterScale) f(GDALGetRasterUnitType) f(GDALGetRasterXSize) f(GDALGetRasterYSize)     \
    f(GDALGetSpatialRef) f(GDALGroupGetMDArrayNames) f(GDALGroupRelease)                           \
    f(GDALGroupResolveMDArray) f(GDALInvGeoTransform) f(GDALMDArrayGetAttribute)                   \
    f(GDALMDArrayGetDataType) f(GDALMDArrayGetDimensionCount) f(GDALMDArrayGetDimensions)          \
    f(GDALMDArrayGetName) f(GDALMDArrayGetNoDataValueAsDouble) f(GDALMDArrayGetOffset)             \
    f(GDALMDArrayGetScale) f(GDALMDArrayGetSpatialRef) f(GDALMDArrayGetTotalElementsCount)         \
    f(GDALMDArrayGetUnit) f(GDALMDArrayRead) f(GDALMDArrayRelease) f(GDALOpenEx) f(GDALRasterIO)   \
    f(GDALReleaseDimensions) f(GDALReprojectImage) f(GDALSetDescription) f(GDALSetGeoTransform)    \
    f(GDALSetProjection) f(GDALSetRasterNoDataValue) f(GDALSetRasterUnitType) f(GDALSetSpatialRef) \
    f(OCTDestroyCoordinateTransformation) f(OCTNewCoordinateTransformation) f(OCTTransform)        \
    f(OCTTransformEx) f(OGR_FD_GetFieldCount) f(OGR_FD_GetFieldDefn) f(OGR_F_Destroy)              \
    f(OGR_F_GetFieldAsString) f(OGR_F_GetGeometryRef) f(OGR_F_IsFieldSetAndNotNull)                \
    f(OGR_Fld_GetNameRef) f(OGR_GT_Flatten) f(OGR_G_DestroyGeometry) f(OGR_G_GetEnvelope)          \
    f(OGR_G_GetGeometryCount) f(OGR_G_GetGeometryRef) f(OGR_G_GetGeometryType)                     \
    f(OGR_G_GetLinearGeometry) f(OGR_G_GetPointCount) f(OGR_G_GetPoints) f(OGR_G_Is3D)             \
    f(OGR_G_IsEmpty) f(OGR_L_GetGeomType) f(OGR_L_GetLayerDefn) f(OGR_L_GetName)                   \
    f(OGR_L_GetNextFeature) f(OGR_L_GetSpatialRef) f(OGR_L_ResetReading) f(OSRCloneGeogCS)         \
    f(OSRCopyGeogCSFrom) f(OSRExportToWkt) f(OSRExportToWktEx) f(OSRGetAngularUnits) f(OSRGetAxis) \
    f(OSRGetInvFlattening) f(OSRGetLinearUnits) f(OSRGetName) f(OSRGetSemiMajor)                   \
    f(OSRGetTargetLinearUnits) f(OSRIsGeographic) f(OSRIsProjected) f(OSRIsSame) f(OSRIsVertical)  \
    f(OSRNewSpatialReference) f(OSRRelease) f(OSRSetAxisMappingStrategy) f(OSRSetPROJSearchPaths)  \
    f(OSRSetProjCS) f(OSRSetTM) f(OSRStripVertical) f(VSICalloc) f(VSIFCloseL)                     \
    f(VSIFileFromMemBuffer) f(VSIFree) f(VSIUnlink)
// clang-format on

typedef struct RnGdalFunctions {
    RN_GDAL_FUNCTIONS(RN_FUNCTION_MEMBER)
} RnGdalFunctions;

extern RnGdalFunctions rn_libgdal; // valid between rn_gdal_begin and rn_gdal_end

// The state for one file, between rn_gdal_begin and rn_gdal_end.
typedef struct RnGdal {
    RnContext *context;
    const char *path;
    GDALDatasetH dataset;   // closed by rn_gdal_end
    int size[2];            // of the open raster: columns and rows
    char *text;             // of an ESRI grid, which GDAL reads from memory
    char thread_option[32]; // "NUM_THREADS=..."
} RnGdal;

[[nodiscard]] RnStatus rn_gdal_begin(RnContext *context, const char *path, RnGdal *gdal);
void rn_gdal_end(RnGdal *gdal);

// `variable` selects a NetCDF variable, and may be empty.
[[nodiscard]] RnStatus rn_gdal_open(RnGdal *gdal, const char *variable);

bool rn_gdal_has_driver(const RnGdal *gdal, const char *driver);

// Returns a metadata item of a dataset or a band, or "".
const char *rn_gdal_get_metadata(void *object, const char *name);

#define RN_GDAL_READ_ERROR(gdal)                                                                   \
    RN_INVALID_FILE(gdal, " is corrupt, truncated or in another format (%s)",                      \
                    rn_libgdal.CPLGetLastErrorMsg())

// ascii_grid.c: opens an ESRI ASCII grid, rejecting text that GDAL would read as zeros or misalign.
[[nodiscard]] RnStatus rn_gdal_open_ascii_grid(RnGdal *gdal);
void rn_gdal_release_ascii_grid(RnGdal *gdal);
