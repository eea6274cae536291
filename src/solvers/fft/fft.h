// Plans a fast Fourier transform of any length.
#pragma once

#include "device/storage.h"
#include "solvers/fft/fft_kernels.h"

// A length with a prime factor above 5 uses Bluestein's algorithm: two transforms of twice the
// length. With allows_generic_radix, such factors use one direct DFT stage instead, if their
// product is at most MAX_GENERIC_RADIX.
void rn_plan_fft(FftPlan *transform, int point_count, bool allows_generic_radix,
                 RnStorage *storage);

// The time of a transform for each point, in units of a radix-2 stage, with a generic radix
// allowed.
double rn_estimate_fft_cost(int point_count);

// Call after the storage is allocated.
[[nodiscard]] RnStatus rn_upload_fft_table(const FftPlan *transform, RnDevice *device);

// The launch extent for workgroups that each compute one transform in every lane.
RnExtent rn_get_fft_extent(const FftPlan *transform, const RnDevice *device, int workgroup_count);

// Convert between a wavenumber and its position in the output of the forward transform.
int rn_get_fft_position(const FftPlan *transform, int wavenumber);
int rn_get_fft_wavenumber(const FftPlan *transform, int position);
