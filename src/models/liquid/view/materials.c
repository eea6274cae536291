// The solids' materials and colours, as the picture reads them.
#include "models/liquid/liquid.h"
#include "models/liquid/view/view_kernels.h"

static const double DEFAULT_GLASS_COLOUR[3] = {0.88, 0.94, 0.94};

uint64_t rn_count_material_words(const RnLiquid *liquid) {
    for (int k = 0; k < liquid->def.solids.count; k++) {
        const RnObstacle *solid = &rn_get_object(liquid, k)->def->solid;
        if (solid->has_color || solid->material != RN_MATERIAL_OPAQUE)
            return (uint64_t)liquid->def.solids.count * MATERIAL_WORDS;
    }
    return 0;
}

void rn_upload_materials(const RnLiquid *liquid) {
    const int count = (int)(rn_count_material_words(liquid) / MATERIAL_WORDS);
    for (int k = 0; k < count; k++) {
        const RnObstacle *solid = &rn_get_object(liquid, k)->def->solid;
        const bool is_glass = solid->material == RN_MATERIAL_GLASS;
        float words[MATERIAL_WORDS] = {[MATERIAL_IS_GLASS] = is_glass};
        for (int channel = 0; channel < 3; channel++)
            words[MATERIAL_COLOUR + channel] = (float)(solid->has_color ? solid->color[channel]
                                                       : is_glass ? DEFAULT_GLASS_COLOUR[channel]
                                                                  : -1);
        rn_write_words(liquid->model.device, liquid->obstacles.materials.array,
                       (size_t)k * MATERIAL_WORDS, words, MATERIAL_WORDS);
    }
}
