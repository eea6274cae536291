// The layout of each type as a sequence of scalars.
#include <string.h>

#include "instructions.h"

static const char *const SCALAR_NAMES[] = {"bool", "i32", "u32", "f32", "i32", "f32"};

const Type *get_scalar_type(ScalarKind kind) {
    static const ScalarKind kinds[] = {BOOL, I32, U32, F32, ABSTRACT_INT, ABSTRACT_FLOAT};
    static Type types[ABSTRACT_FLOAT + 1];
    types[kind] = (Type){.size = 1, .scalars = &kinds[kind], .name = SCALAR_NAMES[kind]};
    return &types[kind];
}

static Type *create_array_type(const Type *element, int count) {
    Type *type = allocate(sizeof *type);
    ScalarKind *scalars = allocate((size_t)count * (size_t)element->size * sizeof *scalars);
    *type = (Type){.size = count * element->size, .scalars = scalars, .element = element};
    for (int k = 0; k < type->size; k++)
        scalars[k] = element->scalars[k % element->size];
    return type;
}

const Type *get_vector_type(ScalarKind kind, int count) {
    static Type *types[ABSTRACT_FLOAT + 1][5];
    if (count == 1)
        return get_scalar_type(kind);
    if (!types[kind][count]) {
        types[kind][count] = create_array_type(get_scalar_type(kind), count);
        types[kind][count]->name = format_string("vec%d%c", count, *SCALAR_NAMES[kind]);
    }
    return types[kind][count];
}

static const Type *create_struct_type(const Node *members) {
    Type *type = allocate(sizeof *type);
    for (const Node *member = members; member; member = member->next)
        type->size += resolve_type(member->type)->size;
    ScalarKind *scalars = allocate((size_t)type->size * sizeof *scalars);
    type->scalars = scalars;
    type->members = members;
    for (const Node *member = members; member; member = member->next) {
        const Type *part = resolve_type(member->type);
        memcpy(scalars, part->scalars, (size_t)part->size * sizeof *scalars);
        scalars += part->size;
    }
    return type;
}

static const Type *find_builtin_type(const char *name) {
    for (ScalarKind kind = BOOL; kind <= F32; kind++)
        for (int count = 1; count <= 4; count++)
            if (is_equal(name, get_vector_type(kind, count)->name))
                return get_vector_type(kind, count);
    return nullptr;
}

const Type *resolve_type(const Node *name) {
    if (is_equal(name->text, "array"))
        return create_array_type(resolve_type(name->child),
                                 (int)evaluate_scalar(name->child->next)->constant);
    if (name->child) // ptr<function, T> and atomic<T> are treated as T
        return resolve_type(name->child->next ? name->child->next : name->child);
    Global *global = find_global(name->text);
    if (!global->resolved_type)
        global->resolved_type = global->kind == GLOBAL_ALIAS ? resolve_type(global->body)
                                : global->kind == GLOBAL_STRUCT
                                    ? create_struct_type(global->members)
                                    : find_builtin_type(name->text);
    return global->resolved_type;
}

Part find_member(const Type *type, const char *name) {
    static const char components[] = "xyzw";
    const char *swizzle = strstr(components, name);
    if (type->element && swizzle)
        return (Part){get_vector_type(type->scalars[0], (int)strlen(name)),
                      (int)(swizzle - components)};
    Part part = {};
    for (const Node *member = type->members; member; member = member->next) {
        part.type = resolve_type(member->type);
        if (member->text == name)
            return part;
        part.offset += part.type->size;
    }
    fail_at(nullptr, "WGSL accesses the unknown member `%s`", name);
}
