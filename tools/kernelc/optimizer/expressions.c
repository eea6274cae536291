// Symbolic evaluation of expressions and assignments.
#include <string.h>

#include "instructions.h"

static const char PURE_BUILTINS[] =
    " abs ceil clamp countLeadingZeros countOneBits countTrailingZeros floor fma fract inverseSqrt "
    "max min round sign sqrt trunc ";

Value create_value(const Type *type) {
    const Value value = {type, allocate((size_t)type->size * sizeof(Instruction *))};
    for (int k = 0; k < type->size; k++)
        value.scalars[k] = create_constant(type->scalars[k], 0);
    return value;
}

Value create_void_value(void) {
    return create_value(get_scalar_type(BOOL));
}

static Value create_vector(Instruction *const *scalars, int count) {
    const size_t bytes = (size_t)count * sizeof(Instruction *);
    return (Value){get_vector_type(scalars[0]->type->scalars[0], count),
                   memcpy(allocate(bytes), scalars, bytes)};
}

Value wrap_scalar(Instruction *scalar) {
    return create_vector(&scalar, 1);
}

Value convert_value(Value value, const Type *type) {
    if (!value.type || (type && type->size != value.type->size))
        fail_at(nullptr, "a WGSL expression does not have the type of its destination");
    if (value.type->scalars[0] < ABSTRACT_INT)
        return value;
    return wrap_scalar(type ? convert_abstract(value.scalars[0], type->scalars[0])
                            : make_concrete(value.scalars[0]));
}

Instruction *evaluate_scalar(const Node *expression) {
    return evaluate(expression).scalars[0];
}

// A scalar operand is broadcast.
static Instruction *get_component(Value value, int index) {
    return value.scalars[value.type->size > 1 ? index : 0];
}

// ---- Memory ----

// The buffer that `name` or `name[index]` refers to, or null.
static const Global *find_buffer(const Node *reference) {
    const Node *name = reference->kind == NODE_INDEX ? reference->child : reference;
    if (name->kind != NODE_NAME || find_variable(name->text))
        return nullptr;
    const Global *global = find_global(name->text);
    return global->kind >= GLOBAL_INPUT ? global : nullptr;
}

// An instruction that loads the reference.
static Instruction describe_reference(const Node *reference) {
    const Global *buffer = find_buffer(reference);
    const bool is_indexed = reference->kind == NODE_INDEX;
    return (Instruction){
        .kind = buffer->kind == GLOBAL_INPUT ? PURE : LOAD,
        .type = resolve_type(is_indexed ? buffer->type->child : buffer->type),
        .format = is_indexed ? format_string("%s[$]", buffer->name) : buffer->name,
        .operands = {is_indexed ? make_concrete(evaluate_scalar(reference->child->next)) : nullptr},
        .buffer = buffer};
}

Value split_vector(Instruction *vector) {
    static const char *const formats[] = {"$.x", "$.y", "$.z", "$.w"};
    if (vector->type->size == 1)
        return wrap_scalar(vector);
    const Value value = create_value(vector->type);
    for (int k = 0; k < vector->type->size; k++)
        value.scalars[k] = emit((Instruction){.kind = PURE,
                                              .type = vector->type->element,
                                              .format = formats[k],
                                              .operands = {vector}});
    return value;
}

static void emit_store(const Node *reference, Value value) {
    Instruction store = describe_reference(reference);
    const int count = store.type->size;
    memcpy(&store.operands[store.operands[0] != nullptr], convert_value(value, store.type).scalars,
           (size_t)count * sizeof(Instruction *));
    store.format = count == 1 ? format_string("%s=$", store.format)
                              : format_string("%s=%s(%.*s)", store.format, store.type->name,
                                              2 * count - 1, "$,$,$,$");
    store.kind = EFFECT;
    store.type = nullptr;
    emit(store);
}

// An atomic operation or a uniform load, whose first argument is `&reference`.
static Value call_memory_builtin(const Node *call) {
    const Node *pointer = call->child->next;
    Instruction access = describe_reference(pointer->child);
    if (pointer->next)
        access.operands[access.operands[0] != nullptr] =
            convert_value(evaluate(pointer->next), access.type).scalars[0];
    access.format =
        format_string("%s(&%s%s)", call->text, access.format, pointer->next ? ",$" : "");
    access.kind = EFFECT;
    if (!is_equal(call->text, "atomicStore"))
        return wrap_scalar(emit(access));
    access.type = nullptr;
    emit(access);
    return create_void_value();
}

// ---- Aggregates. A variable index selects among all the elements. ----

static int count_elements(const Type *array) {
    if (!array->element)
        fail_at(nullptr, "WGSL indexes a value that is not an array");
    return array->size / array->element->size;
}

static Instruction *emit_index_test(Instruction *index, int element) {
    return emit_binary("==", index, create_constant(ABSTRACT_INT, element));
}

static Value extract_element(Value array, Instruction *index) {
    const int count = count_elements(array.type), size = array.type->element->size;
    if (index->kind == CONSTANT && index->constant >= 0 && index->constant < count)
        return (Value){array.type->element, array.scalars + (ptrdiff_t)index->constant * size};
    const Value result = create_value(array.type->element);
    for (int element = 0; element < count; element++)
        for (int k = 0; k < size; k++)
            result.scalars[k] =
                element == 0 ? array.scalars[k]
                             : emit_select(emit_index_test(index, element),
                                           array.scalars[element * size + k], result.scalars[k]);
    return result;
}

// Replaces scalars of `whole` from `offset` by those of `part`, where `condition` holds.
static void overwrite_scalars(Value whole, int offset, Value part, Instruction *condition) {
    for (int k = 0; k < part.type->size; k++)
        whole.scalars[offset + k] = emit_select(
            condition, convert_abstract(part.scalars[k], whole.type->scalars[offset + k]),
            whole.scalars[offset + k]);
}

void assign(const Node *target, Value value) {
    if (find_buffer(target)) {
        emit_store(target, value);
    } else if (target->kind == NODE_NAME) {
        Value *variable = find_variable(target->text);
        if (variable)
            *variable = convert_value(value, variable->type);
        else if (find_global(target->text)->kind == GLOBAL_PRIVATE)
            find_global(target->text)->value = value.scalars;
        else
            fail_at(nullptr, "WGSL assigns to the undeclared variable `%s`", target->text);
    } else {
        Value whole = evaluate(target->child);
        const size_t bytes = (size_t)whole.type->size * sizeof(Instruction *);
        whole.scalars = memcpy(allocate(bytes), whole.scalars, bytes);
        if (target->kind == NODE_MEMBER) {
            overwrite_scalars(whole, find_member(whole.type, target->text).offset, value,
                              create_constant(BOOL, 1));
        } else {
            Instruction *index = evaluate_scalar(target->child->next);
            for (int element = 0; element < count_elements(whole.type); element++)
                overwrite_scalars(whole, element * value.type->size, value,
                                  emit_index_test(index, element));
        }
        assign(target->child, whole);
    }
}

// ---- Calls ----

static Value construct(const Type *type, const Value *arguments, int count) {
    const Value value = create_value(type);
    int offset = 0;
    for (const Value *argument = arguments; argument < arguments + count; argument++)
        for (int k = 0; k < argument->type->size; k++, offset++)
            if (offset < type->size)
                value.scalars[offset] =
                    emit_conversion(type->scalars[offset], argument->scalars[k]);
    if (offset > type->size)
        fail_at(nullptr, "a WGSL constructor has too many arguments");
    for (int k = 1; type->name && offset == 1 && k < type->size; k++)
        value.scalars[k] = value.scalars[0];
    return value;
}

static Value call_builtin(const Node *call, const Value *arguments, int count) {
    const char *name = call->text;
    Instruction *results[4] = {create_constant(BOOL, 0)};
    if (count == 1 && is_in_list(name, " any all ")) {
        results[0] = arguments[0].scalars[0];
        for (int k = 1; k < arguments[0].type->size; k++)
            results[0] =
                emit_binary(is_equal(name, "any") ? "|" : "&", results[0], arguments[0].scalars[k]);
        return wrap_scalar(results[0]);
    }
    if (count == 0 || count > 3 ||
        !(is_in_list(name, " bitcast select ") || is_in_list(name, PURE_BUILTINS)))
        fail_at(nullptr, "the WGSL function `%s` is not supported", name);
    for (int k = 0; k < arguments[0].type->size; k++) {
        Instruction *x[3];
        for (int index = 0; index < 3; index++)
            x[index] = get_component(arguments[index < count ? index : 0], k);
        results[k] = is_equal(name, "select") ? emit_select(x[2], x[1], x[0])
                     : is_equal(name, "bitcast")
                         ? emit_bitcast(resolve_type(call->child->child)->scalars[0], x[0])
                         : emit_builtin(name, x, count);
    }
    return create_vector(results, arguments[0].type->size);
}

// A barrier, or a function of at most one scalar that the back end supplies.
static Value call_external(const Global *function, const Value *argument) {
    Instruction *result =
        emit((Instruction){.kind = function->type ? PURE : EFFECT,
                           .type = function->type ? resolve_type(function->type) : nullptr,
                           .format = format_string("%s(%s)", function->name, argument ? "$" : ""),
                           .operands = {argument ? argument->scalars[0] : nullptr}});
    return function->type ? wrap_scalar(result) : create_void_value();
}

static Value evaluate_call(const Node *call) {
    const Node *first = call->child->next;
    if (first && first->kind == NODE_UNARY && *first->text == '&' && find_buffer(first->child))
        return call_memory_builtin(call);
    int count = 0;
    for (const Node *argument = first; argument; argument = argument->next)
        count++;
    Value arguments[count + 1];
    arguments[count] = (Value){};
    for (int k = 0; k < count; k++, first = first->next)
        arguments[k] = evaluate(first);
    const Global *function = find_global(call->text);
    if (function->is_external || is_in_list(call->text, " storageBarrier workgroupBarrier "))
        return call_external(function, count ? arguments : nullptr);
    if (function->kind == GLOBAL_FUNCTION)
        return call_function(function, arguments);
    const Type *type = is_equal(call->text, "bitcast") ? nullptr : resolve_type(call->child);
    return type ? construct(type, arguments, count) : call_builtin(call, arguments, count);
}

// ---- Operators and names ----

static Value evaluate_logical(const Node *node) {
    Instruction *left = evaluate_scalar(node->child);
    if (is_constant(left, *node->text == '|'))
        return wrap_scalar(left);
    const int effect_count = count_effects();
    Instruction *right = evaluate_scalar(node->child->next);
    if (count_effects() > effect_count && left->kind != CONSTANT)
        fail_at(nullptr, "the right operand of `%s` must have no side effect", node->text);
    return wrap_scalar(emit_binary(node->text + 1, left, right));
}

static Value evaluate_operator(const Node *node) {
    if (is_equal(node->text, "&&") || is_equal(node->text, "||"))
        return evaluate_logical(node);
    const Value a = evaluate(node->child);
    if (node->kind == NODE_UNARY && *node->text == '&')
        return a; // no primitive writes through a pointer
    const Value b = node->kind == NODE_BINARY ? evaluate(node->child->next) : a;
    const int count = a.type->size > b.type->size ? a.type->size : b.type->size;
    if (!a.type->name || !b.type->name)
        fail_at(nullptr, "an operand of `%s` is not a scalar or a vector", node->text);
    Instruction *results[4] = {a.scalars[0]};
    for (int k = 0; k < count; k++)
        results[k] = node->kind == NODE_UNARY
                         ? emit_unary(node->text, a.scalars[k])
                         : emit_binary(node->text, get_component(a, k), get_component(b, k));
    return create_vector(results, count);
}

static Value evaluate_name(const char *name) {
    const Value *variable = find_variable(name);
    if (variable)
        return *variable;
    const Global *global = find_global(name);
    if (global->kind == GLOBAL_CONSTANT) {
        const Value value = evaluate(global->body);
        return global->type ? convert_value(value, resolve_type(global->type)) : value;
    }
    if (global->value)
        return (Value){resolve_type(global->type), global->value};
    if (strncmp(name, "SPEC_", strlen("SPEC_")) != 0 &&
        !is_in_list(name, " WORKGROUP_SIZE SHARED_WORDS "))
        fail_at(nullptr, "WGSL uses the undeclared name `%s`", name);
    return wrap_scalar(
        emit((Instruction){.kind = PURE, .type = get_scalar_type(I32), .format = name}));
}

Value evaluate(const Node *expression) {
    if (find_buffer(expression))
        return split_vector(emit(describe_reference(expression)));
    switch (expression->kind) {
    case NODE_LITERAL:
        return wrap_scalar(create_constant(expression->literal_kind, expression->literal));
    case NODE_NAME:
        return evaluate_name(expression->text);
    case NODE_CALL:
        return evaluate_call(expression);
    case NODE_MEMBER: {
        const Value whole = evaluate(expression->child);
        const Part part = find_member(whole.type, expression->text);
        return (Value){part.type, whole.scalars + part.offset};
    }
    case NODE_INDEX: {
        const Value array = evaluate(expression->child);
        return extract_element(array, evaluate_scalar(expression->child->next));
    }
    default:
        return evaluate_operator(expression);
    }
}
