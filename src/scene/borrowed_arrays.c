// Arrays that the caller supplies in place of files, without copying.
#include "scene/scene.h"

#include <stdio.h>
#include <string.h>

typedef struct BorrowedArray {
    RnLoadedArray array;
    char name[32];
} BorrowedArray;

static bool has_values(const RnLoadedArray *array) {
    bool is_valid_shape = array->rank >= 1 && array->rank <= RN_COUNT(array->shape);
    for (int axis = 0; is_valid_shape && axis < array->rank; axis++)
        is_valid_shape = array->shape[axis] >= 1;
    return is_valid_shape && (array->values || (array->precise && array->rank == 2));
}

RnStatus rn_scene_put_array(RnScene *scene, const char *key, const RnLoadedArray *array) {
    if (!scene)
        return RN_INVALID;
    if (!key || !array || !has_values(array))
        return RN_INVALID_ARGUMENT(
            scene->context, "",
            "the array for \"%s\" must have 1 to 4 axes (2 for a table), none of them empty",
            key ? key : "");
    BorrowedArray *borrowed =
        rn_arena_allocate(scene->context, &scene->borrowed_arrays, sizeof *borrowed);
    if (!borrowed)
        return RN_NO_MEMORY;
    borrowed->array = *array;
    snprintf(borrowed->name, sizeof borrowed->name, "<array %d>", ++scene->borrowed_array_count);
    borrowed->array.path = borrowed->name;
    return rn_scene_set(scene, key, borrowed->name);
}

bool rn_find_borrowed_array(const RnScene *scene, const char *name, RnLoadedArray *array) {
    for (const RnArena *block = scene->borrowed_arrays; block; block = block->next) {
        const BorrowedArray *borrowed = (const BorrowedArray *)block->bytes;
        if (strcmp(borrowed->name, name) == 0) {
            *array = borrowed->array;
            return true;
        }
    }
    return false;
}
