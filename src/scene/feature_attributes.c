#include "scene/feature_attributes.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/text.h"
#include "scene/scene.h"

static const RnKey binding_keys[] = {
    {{"scale", RN_ANY}, .offset = offsetof(RnAttributeBinding, scale)},
    {{"offset", RN_ANY}, .offset = offsetof(RnAttributeBinding, offset)},
    {{"attribute", .type = RN_KEY_TEXT}, .offset = offsetof(RnAttributeBinding, attribute)},
    {.info = {"lookup", .type = RN_KEY_NAMES}},
    {.info = {"fill", .type = RN_KEY_NAMES}},
};

bool rn_takes_attribute(const RnKey *member, const RnNode *value) {
    constexpr unsigned SCALAR_TYPES = 1 << RN_KEY_NUMBER | 1 << RN_KEY_INTEGER |
                                      1 << RN_KEY_BOOLEAN | 1 << RN_KEY_CHOICE | 1 << RN_KEY_TABLE |
                                      1 << RN_KEY_TEXT | 1 << RN_KEY_POINT_VALUES;
    return (SCALAR_TYPES >> member->info.type & 1) && rn_count_key_components(member) == 1 &&
           (!value || (value->kind == RN_NODE_MAP && !rn_find_child(value, "table")));
}

static RnStatus read_binding(RnScene *scene, const RnNode *map, RnAttributeBinding *binding) {
    const RnKey *member = binding->member;
    const RnKey group = {.info = {.name = member->info.name}, .members = RN_KEYS(binding_keys)};
    RN_TRY(rn_read_member_keys(scene, &group, map, binding, -1));
    binding->is_explicit = rn_find_child(map, "attribute");
    binding->fill = rn_find_child(map, "fill");
    if (binding->fill && binding->fill->kind != RN_NODE_TEXT)
        return RN_INVALID_NODE(scene, binding->fill, "\"fill\" must be a scalar, not %s",
                               rn_get_node_kind_name(binding->fill));
    const RnNode *lookup = rn_find_child(map, "lookup");
    if (member->info.type == RN_KEY_TEXT &&
        (lookup || !isnan(binding->scale) || !isnan(binding->offset)))
        return RN_INVALID_NODE(scene, map,
                               "\"%s\" is text, so it takes only \"attribute\" and \"fill\"",
                               member->info.name);
    return lookup ? rn_read_lookup(scene, member, lookup, &binding->lookup) : RN_OK;
}

RnStatus rn_bind_attribute(RnScene *scene, const RnKey *member, const RnNode *node,
                           RnFileRequest *request, RnAttributeBinding *binding) {
    *binding = (RnAttributeBinding){member, node, member->info.name, .scale = NAN, .offset = NAN};
    if (node->key)
        RN_TRY(read_binding(scene, node, binding));
    const bool is_required = binding->is_explicit || (member->info.required && !binding->fill &&
                                                      member->info.type != RN_KEY_POINT_VALUES);
    const size_t used = strlen(request->attributes), capacity = sizeof request->attributes - used;
    if (!*binding->attribute || strchr(binding->attribute, '\n') ||
        (size_t)snprintf(request->attributes + used, capacity, "%c%s\n", is_required ? '!' : '?',
                         binding->attribute) >= capacity)
        return RN_INVALID_NODE(scene, node, "\"attribute\" is \"%.80s\", expected a column's name",
                               binding->attribute);
    return RN_OK;
}

static double transform_value(const RnAttributeBinding *binding, double value, double unit) {
    return value * (isnan(binding->scale) ? unit : binding->scale) +
           (isnan(binding->offset) ? 0 : binding->offset);
}

// Programs write z = 0 for points without an elevation.
static bool has_elevations(const RnFeatureGeometry *geometry) {
    for (int k = 0; geometry->elevations && k < geometry->points.count; k++)
        if (geometry->elevations[k] != 0)
            return true;
    return false;
}

static RnStatus apply_elevations(RnScene *scene, const RnAttributeBinding *binding,
                                 const RnFeatureGeometry *geometry, RnPointValues *member) {
    if (isnan(geometry->elevation_unit) && isnan(binding->scale))
        return RN_FAIL(scene->context, RN_INVALID,
                       "x and y are not in metres, and z is in no stated unit; write \"%s: {scale: "
                       "0.3048}\" for feet, or scale: 1 for metres",
                       binding->member->info.name);
    const int count = geometry->points.count;
    double *values = rn_allocate_for_check(scene, (size_t)count * sizeof *values);
    if (!values)
        return RN_NO_MEMORY;
    for (int k = 0; k < count; k++)
        values[k] = transform_value(binding, geometry->elevations[k], geometry->elevation_unit);
    *member = (RnPointValues){0, values, count};
    return RN_OK;
}

static RnStatus store_text(RnScene *scene, const RnKey *member, const char *text, void *item) {
    if (member->presence_flag)
        ((bool *)item)[member->presence_flag - 1] = true;
    if (member->info.type == RN_KEY_TEXT && !rn_is_valid_name(text))
        return RN_FAIL(scene->context, RN_INVALID,
                       "\"%s\" is \"%.80s\", expected one line of 1 to 100 bytes",
                       member->info.name, text);
    return rn_key_read(scene->context, member, text, item, 0);
}

static RnStatus apply_null(RnScene *scene, const RnAttributeBinding *binding,
                           const RnFeatureGeometry *geometry, void *item) {
    const RnKey *member = binding->member;
    const bool takes_elevations = member->info.type == RN_KEY_POINT_VALUES;
    if (takes_elevations && has_elevations(geometry))
        return apply_elevations(scene, binding, geometry, rn_get_key_member(member, item));
    if (binding->fill)
        return store_text(scene, member, binding->fill->text, item);
    if (!member->info.required)
        return RN_OK;
    return RN_FAIL(scene->context, RN_INVALID,
                   "\"%s\" has no value in an attribute \"%s\"%s; give one in the scene, or write "
                   "\"%s: {attribute: NAME, fill: VALUE}\"",
                   member->info.name, binding->attribute,
                   takes_elevations ? ", and the points have no z" : "", member->info.name);
}

RnStatus rn_apply_attribute(RnScene *scene, const RnAttributeBinding *binding, const char *text,
                            const RnFeatureGeometry *geometry, void *item) {
    const RnKey *member = binding->member;
    double value = NAN;
    const bool is_number = rn_parse_number(text, &value);
    // A table has 0 in the columns that a row does not use, such as the diameter of a box culvert.
    const bool is_unused = is_number && value == 0 && !member->info.required &&
                           !binding->lookup.count &&
                           (member->info.low > 0 || member->info.above_low);
    if (!*text || is_unused)
        return apply_null(scene, binding, geometry, item);
    if (binding->lookup.count) {
        const RnLookupEntry *entry = rn_find_lookup_entry(&binding->lookup, text);
        if (!entry)
            return RN_FAIL(scene->context, RN_INVALID,
                           "the class \"%.80s\" of the attribute \"%s\" is missing from \"lookup\"",
                           text, binding->attribute);
        value = entry->value;
    } else if (!is_number || (isnan(binding->scale) && isnan(binding->offset))) {
        return store_text(scene, member, text, item);
    }
    return store_text(scene, member, rn_format_number(transform_value(binding, value, 1), 17).text,
                      item);
}
