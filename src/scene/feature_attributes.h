// The members of a list item that come from a feature's attributes, or from the z of its points.
#pragma once

#include "scene/features.h"
#include "scene/lookup.h"

typedef struct RnAttributeBinding {
    const RnKey *member;
    const RnNode *node;    // the map that describes it, or else the item
    const char *attribute; // by default the member's name
    bool is_explicit;      // the scene names the attribute, so the file must have it
    RnLookup lookup;
    double scale, offset; // NaN unless they are given
    const RnNode *fill;   // the value for a feature without one, or nullptr
} RnAttributeBinding;

// Whether a member can come from an attribute, given its `value` in the scene, or nullptr.
bool rn_takes_attribute(const RnKey *member, const RnNode *value);

// `node` is the member's value, or else its item. Adds the attribute to `request`.
[[nodiscard]] RnStatus rn_bind_attribute(RnScene *scene, const RnKey *member, const RnNode *node,
                                         RnFileRequest *request, RnAttributeBinding *binding);

// One polygon or polyline of a feature.
typedef struct RnFeatureGeometry {
    RnPoints points;
    const double *elevations; // or nullptr
    double elevation_unit;    // as in RnFeatures
} RnFeatureGeometry;

// Sets the member of `item` from the attribute's `text`, which is empty for a null. An error has
// no location.
[[nodiscard]] RnStatus rn_apply_attribute(RnScene *scene, const RnAttributeBinding *binding,
                                          const char *text, const RnFeatureGeometry *geometry,
                                          void *item);
