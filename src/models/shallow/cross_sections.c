// Cross-sections: a meter on each face that a section crosses.
#include "models/shallow/shallow.h"

#include "geometry/polyline.h"

typedef struct SectionFace {
    int32_t i, j, axis, sign;
} SectionFace;

static_assert(sizeof(SectionFace) == SECTION_FACE_WORDS * sizeof(int32_t));

typedef struct SectionBuilder {
    RnShallow *shallow;
    RnStatus status;
} SectionBuilder;

// A NODATA border holds a side's ghost cells, and the flow between those is outside the domain.
static bool is_between_ghosts(const RnShallow *shallow, const RnFaceCrossing *face) {
    return !rn_has_data(shallow, face->i, face->j) &&
           !rn_has_data(shallow, face->i - !face->axis, face->j - face->axis);
}

static void append_face(void *user, const RnFaceCrossing *crossing) {
    SectionBuilder *builder = user;
    if (builder->status != RN_OK || is_between_ghosts(builder->shallow, crossing))
        return;
    SectionFace *face =
        rn_append_record(builder->shallow, &builder->shallow->face_lists.section_faces);
    if (face)
        *face = (SectionFace){crossing->i, crossing->j, crossing->axis, crossing->sign};
    else
        builder->status = RN_NO_MEMORY;
}

RnStatus rn_plan_cross_sections(RnShallow *shallow) {
    RnRecordTable *faces = &shallow->face_lists.section_faces;
    faces->record_size = sizeof(SectionFace);
    shallow->face_lists.first_section_meter = shallow->gauges.meter_count;
    for (int k = 0; k < shallow->def.cross_sections.count; k++) {
        const RnCrossSection *section = &shallow->def.cross_sections.items[k];
        RN_TRY(rn_check_polyline(shallow, "cross_sections", k, section->points));
        SectionBuilder builder = {shallow, RN_OK};
        const int first_face = faces->count;
        rn_visit_polyline_faces(section->points, shallow->grid, append_face, &builder);
        RN_TRY(builder.status);
        if (faces->count == first_face)
            rn_log(shallow->model.device->context,
                   "\"cross_sections.%d\" passes between no cells with data, so it measures no "
                   "discharge",
                   k);
        RN_TRY(rn_add_gauge(shallow, "cross_sections", k, section->name, faces->count - first_face,
                            &(int){0}));
        RN_TRY(rn_include_linked_gauges(shallow, section->points));
    }
    return RN_OK;
}

void rn_measure_cross_sections(RnShallow *shallow) {
    const RnRecordTable *faces = &shallow->face_lists.section_faces;
    if (faces->count)
        launch_measure_cross_sections(
            shallow->model.device, rn_get_list_extent(faces->count),
            &(MeasureCrossSections){.intermediate = shallow->intermediate,
                                    .faces = faces->array,
                                    .flags = shallow->flags,
                                    .meters = shallow->gauges.meters,
                                    .blocks = shallow->blocks,
                                    .face_count = faces->count,
                                    .first_meter = shallow->face_lists.first_section_meter});
}
