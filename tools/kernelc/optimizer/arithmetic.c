// Scalar operations, with constant folding. Only integer identities are applied, so that no
// floating-point result changes.
#include <float.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "instructions.h"

enum { BUCKET_COUNT = 1024 };

static ScalarKind get_kind(const Instruction *x) {
    return x->type->scalars[0];
}

static bool is_float(ScalarKind kind) {
    return kind == F32 || kind == ABSTRACT_FLOAT;
}

static uint64_t get_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

// Equal constants are one instruction.
Instruction *create_constant(ScalarKind kind, double value) {
    static Instruction *buckets[BUCKET_COUNT];
    Instruction **link = &buckets[get_bits(value) % (BUCKET_COUNT - 3)];
    while (*link && (get_kind(*link) != kind || get_bits((*link)->constant) != get_bits(value)))
        link = &(*link)->link;
    if (!*link) {
        *link = allocate(sizeof **link);
        **link = (Instruction){.kind = CONSTANT, .type = get_scalar_type(kind), .constant = value};
    }
    return *link;
}

static Instruction *create_integer(ScalarKind kind, int64_t value) {
    return create_constant(kind, (double)(kind == I32    ? (int32_t)value
                                          : kind == U32  ? (uint32_t)value
                                          : kind == BOOL ? value != 0
                                                         : value));
}

static Instruction *create_float(ScalarKind kind, double value) {
    if (!(value >= -FLT_MAX && value <= FLT_MAX))
        fail_at(nullptr, "a constant expression is %g, expected a finite f32", value);
    return create_constant(kind, kind == F32 ? (float)value : value);
}

bool is_constant(const Instruction *instruction, double value) {
    return instruction->kind == CONSTANT && instruction->constant == value;
}

Instruction *convert_abstract(Instruction *x, ScalarKind kind) {
    if (get_kind(x) < ABSTRACT_INT)
        return x;
    return is_float(kind) ? create_float(kind, x->constant)
                          : create_integer(kind, (int64_t)x->constant);
}

Instruction *make_concrete(Instruction *x) {
    return convert_abstract(x, is_float(get_kind(x)) ? F32 : I32);
}

static void unify_kinds(Instruction **a, Instruction **b) {
    if (get_kind(*a) == ABSTRACT_INT || get_kind(*b) < ABSTRACT_INT)
        *a = convert_abstract(*a, get_kind(*b));
    *b = convert_abstract(*b, get_kind(*a));
}

static Instruction *emit_pure(ScalarKind kind, const char *format, Instruction *a, Instruction *b,
                              Instruction *c) {
    return emit((Instruction){
        .kind = PURE, .type = get_scalar_type(kind), .format = format, .operands = {a, b, c}});
}

Instruction *emit_unary(const char *symbol, Instruction *x) {
    const ScalarKind kind = get_kind(x);
    if (x->kind != CONSTANT)
        return emit_pure(kind, (char[]){'(', *symbol, '$', ')', 0}, x, nullptr, nullptr);
    if (is_float(kind))
        return create_float(kind, -x->constant);
    const int64_t value = (int64_t)x->constant;
    return create_integer(kind, *symbol == '-' ? -value : *symbol == '~' ? ~value : !value);
}

static bool is_comparison(const char *symbol) {
    return strchr("<>=!", symbol[0]) && (!symbol[1] || symbol[1] == '=');
}

static Instruction *fold_integers(char symbol, ScalarKind kind, int64_t a, int64_t b) {
    switch (symbol) {
    case '+':
        return create_integer(kind, a + b);
    case '-':
        return create_integer(kind, a - b);
    case '*':
        return create_integer(kind, (int64_t)((uint64_t)a * (uint64_t)b));
    case '/':
        return create_integer(kind, b ? a / b : a);
    case '%':
        return create_integer(kind, b ? a % b : 0);
    case '&':
        return create_integer(kind, a & b);
    case '|':
        return create_integer(kind, a | b);
    case '^':
        return create_integer(kind, a ^ b);
    case '<':
        return create_integer(kind, (int64_t)((uint64_t)a << (b & 31)));
    default:
        return create_integer(kind, a >> (b & 31));
    }
}

static Instruction *fold_constants(const char *symbol, ScalarKind kind, double a, double b) {
    if (is_comparison(symbol))
        return create_integer(BOOL, *symbol == '!'
                                        ? a != b
                                        : (a < b && *symbol == '<') || (a > b && *symbol == '>') ||
                                              (a == b && symbol[1] == '='));
    if (!is_float(kind))
        return fold_integers(*symbol, kind, (int64_t)a, (int64_t)b);
    return create_float(kind, *symbol == '+'   ? a + b
                              : *symbol == '-' ? a - b
                              : *symbol == '*' ? a * b
                                               : a / b);
}

// Simplifies `a symbol b` for integers or booleans, if `b` is a neutral or absorbing element.
static Instruction *apply_identity(char symbol, Instruction *a, Instruction *b) {
    const bool is_true = get_kind(b) == BOOL && is_constant(b, 1);
    if (is_constant(b, 0))
        return strchr("*&%", symbol) ? b : a; // WGSL defines a / 0 = a and a % 0 = 0
    if (is_true)
        return symbol == '&' ? a : b;
    return is_constant(b, 1) && strchr("*/", symbol) ? a : nullptr;
}

Instruction *emit_binary(const char *symbol, Instruction *a, Instruction *b) {
    const bool is_shift = is_equal(symbol, "<<") || is_equal(symbol, ">>");
    if (is_shift)
        b = convert_abstract(b, U32);
    else
        unify_kinds(&a, &b);
    Instruction *result = nullptr;
    if (a->kind == CONSTANT && b->kind == CONSTANT) {
        result = fold_constants(symbol, get_kind(a), a->constant, b->constant);
    } else if (!is_float(get_kind(a)) && !is_comparison(symbol)) {
        result = apply_identity(*symbol, a, b);
        if (!result && strchr("+*&|^", *symbol))
            result = apply_identity(*symbol, b, a);
    }
    if (result)
        return result;
    a = make_concrete(a);
    char format[8];
    snprintf(format, sizeof format, "($%s$)", symbol);
    return emit_pure(is_comparison(symbol) ? BOOL : get_kind(a), format, a, b, nullptr);
}

Instruction *emit_select(Instruction *condition, Instruction *if_true, Instruction *if_false) {
    unify_kinds(&if_true, &if_false);
    if_true = make_concrete(if_true);
    if_false = make_concrete(if_false);
    if (if_true == if_false || condition->kind == CONSTANT)
        return condition->constant != 0 ? if_true : if_false;
    if (get_kind(if_true) == BOOL && is_constant(if_true, 1))
        return emit_binary("|", condition, if_false);
    if (get_kind(if_true) == BOOL && is_constant(if_false, 0))
        return emit_binary("&", condition, if_true);
    return emit_pure(get_kind(if_true), "select($,$,$)", if_false, if_true, condition);
}

Instruction *emit_conversion(ScalarKind kind, Instruction *x) {
    if (get_kind(x) == kind)
        return x;
    if (x->kind == CONSTANT && kind == F32)
        return create_float(F32, x->constant);
    if (x->kind == CONSTANT && !is_float(get_kind(x)))
        return create_integer(kind, (int64_t)x->constant);
    static const char *const formats[] = {"bool($)", "i32($)", "u32($)", "f32($)"};
    return emit_pure(kind, formats[kind], make_concrete(x), nullptr, nullptr);
}

Instruction *emit_bitcast(ScalarKind kind, Instruction *x) {
    static const char *const formats[] = {"", "bitcast<i32>($)", "bitcast<u32>($)",
                                          "bitcast<f32>($)"};
    x = make_concrete(x);
    if (x->kind == PURE && strncmp(x->format, "bitcast", strlen("bitcast")) == 0)
        x = x->operands[0];
    if (get_kind(x) == kind)
        return x;
    return emit_pure(kind, formats[kind], x, nullptr, nullptr);
}

// A function whose result has the type of its operands.
Instruction *emit_builtin(const char *name, Instruction **operands, int count) {
    Instruction *a = operands[0], *b = operands[count > 1], *c = operands[count - 1];
    unify_kinds(&a, &b);
    unify_kinds(&a, &c);
    unify_kinds(&a, &b);
    if (count == 2 && a->kind == CONSTANT && b->kind == CONSTANT && is_in_list(name, " min max "))
        return (a->constant < b->constant) == is_equal(name, "min") ? a : b;
    a = make_concrete(a);
    char format[64];
    snprintf(format, sizeof format, "%s(%.*s)", name, 2 * count - 1, "$,$,$");
    return emit_pure(get_kind(a), format, a, count > 1 ? make_concrete(b) : nullptr,
                     count > 2 ? make_concrete(c) : nullptr);
}
