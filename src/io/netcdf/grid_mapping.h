#pragma once

#include "io/io.h"

// Writes a small NetCDF file in which one variable is the CF grid mapping of `crs`. False if GDAL
// is missing or fails. The caller must not hold the libraries' lock.
bool rn_write_grid_mapping_file(RnContext *context, const char *crs, const char *path);
