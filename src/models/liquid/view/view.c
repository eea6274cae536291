// The picture "liquid": sets up the camera and launches the ray marcher for a band of rows.
#include <math.h>
#include <string.h>

#include "core/exact_math.h"
#include "grid/fields.h"
#include "models/liquid/bodies/raster.h"
#include "models/liquid/output.h"
#include "models/liquid/surface/surface.h"
#include "models/liquid/view/view_kernels.h"

static const double DEFAULT_VIEW_DIRECTION[3] = {-0.36, -0.42, -0.83};
static constexpr double VIEW_MARGIN = 1.08; // Scale factor of the default view around the domain.

RnStatus rn_prepare_liquid_picture(RnModel *model) {
    rn_store_picture_boxes((RnLiquid *)model);
    return rn_build_liquid_surface((RnLiquid *)model, RN_SURFACE_FOR_PICTURE);
}

typedef struct CameraFrame {
    // Metres from the domain's low corner, and unit vectors.
    double eye[3], forward[3], right[3], up[3];
} CameraFrame;

// An upright camera. Looking straight up or down, x runs to the right.
static CameraFrame make_camera_frame(const double direction[3]) {
    const double horizontal_length = rn_get_length((double[3]){direction[0], 0, direction[2]});
    CameraFrame frame = {.right = {1, 0, 0}};
    if (horizontal_length > 0) {
        frame.right[0] = -direction[2] / horizontal_length;
        frame.right[2] = direction[0] / horizontal_length;
    }
    for (int axis = 0; axis < 3; axis++)
        frame.forward[axis] = direction[axis] / rn_get_length(direction);
    for (int axis = 0; axis < 3; axis++)
        frame.up[axis] = rn_get_cross_component(frame.right, frame.forward, axis);
    return frame;
}

// The closest camera that shows every corner of the domain. `half_tangents` are the tangents of
// half the horizontal and vertical fields of view.
static CameraFrame fit_default_camera(const double size[3], const double half_tangents[2]) {
    CameraFrame frame = make_camera_frame(DEFAULT_VIEW_DIRECTION);
    const double *const image_axes[2] = {frame.right, frame.up};
    double lateral_offsets[2], distance = 0;
    for (int side = 0; side < 2; side++) {
        // The eye's required distance from the center, for each of the two edges of the view.
        double edge_distances[2] = {0, 0};
        for (int edge = 0; edge < 2; edge++)
            for (int axis = 0; axis < 3; axis++)
                edge_distances[edge] += 0.5 * size[axis] *
                                        fabs((1 - 2 * edge) * image_axes[side][axis] * VIEW_MARGIN /
                                                 half_tangents[side] -
                                             frame.forward[axis]);
        lateral_offsets[side] =
            0.5 * (edge_distances[0] - edge_distances[1]) * half_tangents[side] / VIEW_MARGIN;
        distance = fmax(distance, 0.5 * (edge_distances[0] + edge_distances[1]));
    }
    for (int axis = 0; axis < 3; axis++)
        frame.eye[axis] = 0.5 * size[axis] + lateral_offsets[0] * frame.right[axis] +
                          lateral_offsets[1] * frame.up[axis] - distance * frame.forward[axis];
    return frame;
}

static CameraFrame get_camera_frame(const RnLiquidDef *def, const double half_tangents[2]) {
    double direction[3];
    for (int axis = 0; axis < 3; axis++)
        direction[axis] = def->camera.target[axis] - def->camera.position[axis];
    if (rn_get_length(direction) == 0)
        return fit_default_camera(def->size, half_tangents);
    CameraFrame frame = make_camera_frame(direction);
    for (int axis = 0; axis < 3; axis++)
        frame.eye[axis] = def->camera.position[axis] - def->origin[axis];
    return frame;
}

static ViewCamera get_camera(const RnLiquid *liquid, const RnPicture *picture, int pitch,
                             int first_row, int row_count) {
    const RnComplex half_angle = rn_sincos_turns(liquid->def.camera.field_of_view / 720);
    const double half_tangent = half_angle.im / half_angle.re;
    const CameraFrame frame = get_camera_frame(
        &liquid->def, (double[2]){half_tangent * picture->width / picture->height, half_tangent});
    return (ViewCamera){.eye = rn_scale_to_float3(frame.eye, 1 / liquid->max_spacing),
                        .forward = rn_scale_to_float3(frame.forward, 1),
                        .right = rn_scale_to_float3(frame.right, 1),
                        .up = rn_scale_to_float3(frame.up, 1),
                        .pixel_size = (float)(2 * half_tangent / picture->height),
                        .center_i = 0.5f * (float)(picture->width - 1),
                        .center_j = 0.5f * (float)(picture->height - 1) - (float)first_row,
                        .width = picture->width,
                        .row_count = row_count,
                        .pitch = pitch};
}

// Water absorbs red most strongly. A colored liquid has about its color at a thirtieth of the
// attenuation length.
static Float3 get_absorption(const RnLiquidDef *def) {
    Float3 absorption = {{3.6f, 1, 0.45f}};
    for (int channel = 0; channel < 3 && def->has_color; channel++)
        absorption.xyz[channel] =
            (float)(30 * (1 - def->color[channel]) / sqrt(def->color[channel] + 0.05));
    return absorption;
}

static Float3 get_scattering(const RnLiquidDef *def) {
    Float3 scattering = {{0.005f, 0.1f, 0.22f}};
    for (int channel = 0; channel < 3 && def->has_color; channel++)
        scattering.xyz[channel] = (float)(0.5 * def->color[channel] * def->color[channel]);
    return scattering;
}

static ViewVolume get_view_volume(const RnLiquid *liquid) {
    const double *size = liquid->def.size;
    const double scale = rn_cube_root(size[0] * size[1] * size[2]);
    const Solids solids = rn_get_liquid_solids(liquid);
    const bool has_materials = rn_count_material_words(liquid) > 0;
    return (ViewVolume){.grid = liquid->grid,
                        .surface = rn_get_liquid_surface(liquid),
                        .cells = liquid->output,
                        .sdf = solids.sdf,
                        .materials = has_materials || rn_has_dynamic_solids(liquid)
                                         ? liquid->obstacles.materials.array
                                         : liquid->null_field.data,
                        .has_solids = solids.is_present,
                        .has_materials = has_materials,
                        .has_boxes = rn_has_dynamic_solids(liquid),
                        .first_box_word = (int)rn_count_material_words(liquid),
                        .size = rn_scale_to_float3(size, 1 / liquid->max_spacing),
                        .scale = (float)(scale / liquid->max_spacing),
                        .attenuation_length =
                            (float)(1.15 * fmin(scale, size[1]) / liquid->max_spacing),
                        .absorption = get_absorption(&liquid->def),
                        .scattering = get_scattering(&liquid->def),
                        .max_step_count = (int)(32 * rn_get_length(size) / liquid->max_spacing)};
}

// Selects the vertical mid-plane that faces the camera more directly.
static Section get_section(const RnLiquid *liquid, const RnPicture *picture, Float3 forward) {
    return (Section){.coarse_cells = rn_get_coarsening(liquid).coarse_cells,
                     .is_shown = picture->field && strcmp(picture->field, RN_SECTION_PICTURE) == 0,
                     .has_coarse_cells = liquid->adaptive.is_enabled,
                     .axis = fabsf(forward.xyz[0]) > fabsf(forward.xyz[2]) ? 0 : 2};
}

void rn_render_liquid(RnModel *model, const RnPicture *picture, Array pixels, int pitch,
                      int first_row, int row_count) {
    const RnLiquid *liquid = (const RnLiquid *)model;
    const ViewVolume volume = get_view_volume(liquid);
    const ViewCamera camera = get_camera(liquid, picture, pitch, first_row, row_count);

    const bool has_foam = liquid->def.foam_count > 0;
    if (has_foam) {
        Field coverage = rn_get_row_layout(pitch);
        coverage.data = pixels;
        rn_fill_rows(model->device, coverage, 0, row_count, 0);
        launch_splat_foam(model->device, rn_get_field_extent(liquid->foam),
                          &(SplatFoam){.volume = volume,
                                       .camera = camera,
                                       .foam = liquid->foam,
                                       .coverage = pixels,
                                       .lifetime = (float)fmin(liquid->def.foam_lifetime, 1e30)});
    }
    launch_render_liquid(model->device,
                         (RnExtent){.x = picture->width, .y = row_count, .extra_rows = 100},
                         &(RenderLiquid){.volume = volume,
                                         .camera = camera,
                                         .pixels = pixels,
                                         .section = get_section(liquid, picture, camera.forward),
                                         .has_foam = has_foam,
                                         .exposure = rn_get_exposure_factor(picture)});
}
