// What is read from the liquid between steps: fields, diagnostics and pictures.
#pragma once

#include "models/liquid/liquid.h"

// fields.c
void rn_reserve_output(RnLiquid *liquid);
// Writes `quantity` times `scale` to a channel of `output`.
void rn_compute_output_field(RnLiquid *liquid, int quantity, int channel, double scale);
void rn_register_liquid_fields(RnLiquid *liquid);
void rn_sample_liquid_field(RnModel *model, const RnModelField *field, const SampleField *sampling,
                            RnExtent extent);

// diagnostics.c
void rn_reduce_liquid_diagnostics(RnModel *model);
int rn_count_virtual_particles(RnLiquid *liquid); // of particle-free cells; blocks
void rn_compute_liquid_diagnostics(const RnModel *model, const void *host_state,
                                   const float *results, RnDiagnostics *diagnostics);

// view/view.c
static const char RN_SECTION_PICTURE[] = "resolution";
[[nodiscard]] RnStatus rn_prepare_liquid_picture(RnModel *model);
void rn_render_liquid(RnModel *model, const RnPicture *picture, Array pixels, int pitch,
                      int first_row, int row_count);
