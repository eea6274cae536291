// Arguments of the liquid's ray marcher. Lengths are in the model's length unit, from the domain's
// low corner.
#pragma once

#include "models/liquid/foam_kernels.h"
#include "models/liquid/surface/surface_kernels.h"

// The words of a solid's material. A negative colour selects one by the solid's index.
enum { MATERIAL_COLOUR = 0, MATERIAL_IS_GLASS = 3, MATERIAL_WORDS };

// With dynamic solids, a rounded box for each solid follows the materials, since the grid would
// blunt their edges. It has its axes as rows, and its limits along them from the domain's low
// corner. The radius is negative for a solid that has another shape.
enum { BOX_AXES = 0, BOX_LOW = 9, BOX_HIGH = 12, BOX_RADIUS = 15, BOX_WORDS };

typedef struct ViewVolume {
    Grid3 grid;
    LiquidSurface surface;
    FieldIn cells, sdf; // `cells` has CELL_DENSITY
    ArrayIn materials;
    SpecConstant has_solids, has_materials, has_boxes;
    int first_box_word; // of `materials`
    Float3 size;
    float scale;              // Mean side length; sets the size of floor tiles and foam.
    float attenuation_length; // Path length in water that attenuates green to 1 / e.
    Float3 absorption;        // Of red, green and blue, per attenuation_length.
    Float3 scattering;        // The light that deep liquid scatters towards the eye.
    int max_step_count;       // That a ray needs to cross the domain.
} ViewVolume;

// The ray of pixel (i, j) of a band has the direction forward + pixel_size ((i - center_i) right -
// (j - center_j) up).
typedef struct ViewCamera {
    Float3 eye, forward, right, up;
    float pixel_size;
    float center_i, center_j;
    int width, row_count, pitch;
} ViewCamera;

// Until the band is rendered, each pixel holds its foam coverage in fixed point, with this many
// counts per opaque layer.
enum { COUNTS_PER_LAYER = 4 };

typedef struct SplatFoam {
    ViewVolume volume;
    ViewCamera camera;
    FieldIn foam;
    Counters coverage;
    float lifetime;
} SplatFoam;

// A plane through the center of the domain, on which the coarse cells are drawn.
typedef struct Section {
    FieldIn coarse_cells;
    SpecConstant is_shown, has_coarse_cells;
    int axis; // Of its normal.
} Section;

typedef struct RenderLiquid {
    ViewVolume volume;
    ViewCamera camera;
    ArrayOut pixels;
    Section section;
    SpecConstant has_foam;
    float exposure; // Linear factor.
} RenderLiquid;

RN_KERNEL(splat_foam, SplatFoam);
RN_KERNEL(render_liquid, RenderLiquid);
