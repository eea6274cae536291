#pragma once

#include "models/liquid/forces_kernels.h"
#include "models/liquid/indicator_kernels.h"

// Channels of the two scratch fields, between which the passes alternate. All are zero in the air,
// and lengths are in units of max_spacing. The second field shares its row offsets with the
// velocity.
enum {
    TENSION_VALUE,    // a filtered fraction, the level set, or the curvature (times its weight)
    TENSION_WEIGHT,   // of the curvature
    TENSION_FRACTION, // the twice filtered liquid fraction, which only the second field has
    TENSION_CHANNEL_COUNT
};

typedef struct TensionPass {
    Grid3 grid;
    Coarsening coarsening;
    Solids solids;
    FieldIn source;
    FieldOut target;
    float contact_cosine;
} TensionPass;

typedef struct ExtendCurvature {
    TensionPass pass;
    FieldIn indicator;
    FieldOut pressure;
    float max_curvature;
    float pressure_per_curvature; // Pa: surface_tension / max_spacing
    Float3 up;
    float bump_stiffness; // curvature per cell of a bump's height, on a surface that faces down
} ExtendCurvature;

typedef struct ApplySurfaceTension {
    Grid3 grid;
    FieldIn indicator, conductances, curvature, old_velocity;
    FieldOut velocity;
    float kick; // m/s: surface_tension dt / (density max_spacing^2)
    float inverse_capillary_speed;
} ApplySurfaceTension;

typedef struct RetractStrayParticles {
    Grid3 grid;
    Solids solids;
    FieldIn density, curvature;
    FieldOut displacement;
    float distance; // cells in this step
} RetractStrayParticles;

// The region is the nozzle's disc: local axis 2 is along the jet.
typedef struct FillNozzle {
    Grid3 grid;
    FieldOut fraction;
    VelocityRegion nozzle;
} FillNozzle;

typedef struct PrescribeNozzleFlow {
    Grid3 grid;
    FieldOut conductances, velocity;
    VelocityRegion nozzle;
} PrescribeNozzleFlow;

RN_KERNEL(filter_liquid_fraction, TensionPass);
RN_KERNEL(compute_level_set, TensionPass);
RN_KERNEL(compute_curvature, TensionPass);
RN_KERNEL(filter_curvature, TensionPass);
RN_KERNEL(sharpen_curvature, TensionPass);
RN_KERNEL(extend_curvature, ExtendCurvature);
RN_KERNEL(apply_surface_tension, ApplySurfaceTension);
RN_KERNEL(retract_stray_particles, RetractStrayParticles);
RN_KERNEL(fill_nozzle, FillNozzle);
RN_KERNEL(prescribe_nozzle_flow, PrescribeNozzleFlow);
