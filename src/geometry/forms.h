// 3D shapes as signed distance functions, on the host.
#pragma once

#include "core/context.h"
#include "geometry/forms_kernels.h"
#include "geometry/rotation.h"
#include "runnel/liquid.h"

// Checks the constraints that the key table cannot express. `key` names the form in errors.
[[nodiscard]] RnStatus rn_check_form(RnContext *context, const char *key, const RnForm *form);

// A form with a position and an orientation.
typedef struct RnPosedForm {
    const RnForm *form;
    double center[3], half_extents[3]; // m
    double axes[3][3];                 // The local axes, as rows.
    double low[3], high[3];            // Axis-aligned bounding box, m.
    double center_height;              // Of a solid of revolution: that of `center` in its profile.
} RnPosedForm;

// The point about which the form's `rotation` turns it.
void rn_get_form_center(const RnForm *form, double center[3]);

// Rotates the form about its centre by `orientation`, after its own rotation, and translates it.
RnPosedForm rn_pose_form(const RnForm *form, const double translation[3], RnQuaternion orientation);

void rn_update_form_bounds(RnPosedForm *posed); // Call after changing the other members.

// Widens a sphere or box that a grid of this spacing could miss, so that no wall leaks.
void rn_thicken_form(RnPosedForm *posed, const double spacing[3]);
// thin_walls.c: does the same for a solid's sampled distances. `widened` has as many values.
[[nodiscard]] RnStatus rn_widen_thin_walls(RnContext *context, const RnForm *form, bool may_rotate,
                                           const double spacing[3], float *widened);

double rn_get_form_distance(const RnPosedForm *posed, const double point[3]); // m, negative inside

// For points that are relative to `reference`, in m, and measured in `unit` metres.
FormSdf rn_make_form_sdf(const RnPosedForm *posed, const double reference[3], double unit);

// revolution.c
[[nodiscard]] RnStatus rn_check_profile(RnContext *context, const char *key, const RnForm *form);
void rn_get_profile_bounds(const RnForm *form, double *radius, double heights[2]);
double rn_get_profile_distance(const RnForm *form, double radius, double height);
// Gives a solid of revolution `distances` in `arena`, for a grid of this cell size. They have two
// equal planes of radii and heights, between `min` and `max`, and then replace the profile.
[[nodiscard]] RnStatus rn_sample_profile(RnContext *context, RnArena **arena, const double cell[3],
                                         RnForm *form);

// The form at the pose of its definition.
static inline RnPosedForm rn_pose_static_form(const RnForm *form) {
    return rn_pose_form(form, (double[3]){0}, (RnQuaternion){.w = 1});
}
