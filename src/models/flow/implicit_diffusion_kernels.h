#pragma once

#include "models/flow/solids/walls_kernels.h"

// The unknown of a system: a velocity component, by its axis, or the temperature.
enum { UNKNOWN_TEMPERATURE = 2 };

// Assembles the matrix and right-hand side of (mass - diffusion L) x = change - 2 (middle - start).
typedef struct AssembleDiffusion {
    FieldIn sdf, start, middle, change;
    FieldOut matrix, rhs;
    SpecConstant has_solids;
    SpecConstant unknown;
    int first[2], last[2];      // index range of the unknowns on each axis
    float dirichlet_weights[4]; // coupling to the zero boundary value on each side
    float closure_weights[4];   // mass fraction of the outermost unknowns
    float diffusion[2];         // diffusivity dt / h^2
    float scale;                // of the whole equation, to keep the coefficients near 1
} AssembleDiffusion;

// The right-hand side alone, for a direct solve.
typedef struct ComputeDiffusionRhs {
    FieldIn start, middle, change;
    FieldOut rhs;
} ComputeDiffusionRhs;

// result = middle + (middle - start) + x, with x scaled by the face's aperture.
typedef struct ApplyDiffusion {
    FieldIn sdf, start, middle, solution;
    FieldOut result;
    SpecConstant has_solids, unknown;
} ApplyDiffusion;

RN_KERNEL(assemble_diffusion, AssembleDiffusion);
RN_KERNEL(compute_diffusion_rhs, ComputeDiffusionRhs);
RN_KERNEL(apply_diffusion, ApplyDiffusion);
