// Readers for a scene's input files.
#pragma once

#include "io/cache.h"

// Makes the scene load files from disk, resolving relative names against the directory of `source`.
[[nodiscard]] RnStatus rn_install_file_readers(RnContext *context, RnScene *scene,
                                               const char *source);

RnFileReader rn_aerofoil_load, rn_image_load, rn_raster_load, rn_mesh_load, rn_features_load;

// Reads a NetCDF file as a series of rasters or, if it has no time axis, as one raster.
RnFileReader rn_series_load;
