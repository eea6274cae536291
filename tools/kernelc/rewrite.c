// C and WGSL agree on expressions and control flow. This rewrites the rest: declarations,
// signatures, structs and compound literals.
#include <stdlib.h>
#include <string.h>

#include "kernelc.h"

typedef struct Parser {
    Module *module;
    const Token *next;
    Text *out;
} Parser;

static bool is_next(const Parser *p, const char *text) {
    return is_equal(p->next->text, text);
}

static bool is_next_in(const Parser *p, const char *list) {
    return is_in_list(p->next->text, list);
}

static bool accept(Parser *p, const char *text) {
    const bool found = is_next(p, text);
    p->next += found;
    return found;
}

static void expect(Parser *p, const char *text) {
    if (!accept(p, text))
        fail_at(p->next, "expected `%s` before `%s`", text, p->next->text);
}

// A comma, unless the list ends with `close` here.
static void expect_separator(Parser *p, const char *close) {
    if (!is_next(p, close))
        expect(p, ",");
}

// Expects `text`, and writes `wgsl` in its place.
static void translate(Parser *p, const char *text, const char *wgsl) {
    expect(p, text);
    append(p->out, "%s", wgsl);
}

static const char *parse_name(Parser *p) {
    if (p->next->kind != WORD)
        fail_at(p->next, "expected a name before `%s`", p->next->text);
    return p->next++->text;
}

static const char *parse_type(Parser *p) {
    if (!get_wgsl_type(p->module, p->next->text))
        fail_at(p->next, "type `%s` is not supported in kernels", p->next->text);
    return parse_name(p);
}

static bool evaluate_integer(const Module *module, const Token *token, int *value) {
    const Symbol *constant = find_symbol(module, token->text, false);
    char *end;
    const int literal = (int)strtol(token->text, &end, 0);
    *value = constant ? constant->value : literal;
    return constant || (token->kind == NUMBER && !*end);
}

static int parse_integer(Parser *p) {
    int value;
    if (!evaluate_integer(p->module, p->next, &value))
        fail_at(p->next, "expected an integer constant, found `%s`", p->next->text);
    p->next++;
    return value;
}

static int parse_array_count(Parser *p) {
    if (!accept(p, "["))
        return 0;
    const int count = parse_integer(p);
    expect(p, "]");
    return count;
}

static const char *format_declared_type(const Parser *p, const char *type, int count) {
    const char *element = get_wgsl_type(p->module, type);
    return count ? format_string("array<%s, %d>", element, count) : element;
}

// ---- Expressions ----

static void parse_expression(Parser *p);

// a, b, c up to `close`.
static void parse_arguments(Parser *p, const char *close) {
    append(p->out, "(");
    while (!accept(p, close)) {
        parse_expression(p);
        expect_separator(p, close);
        append(p->out, "%s", is_next(p, close) ? "" : ", ");
    }
    append(p->out, ")");
}

static void parse_call(Parser *p, const Token *name) {
    if (!find_symbol(p->module, name->text, true))
        fail_at(name, "`%s` is neither a primitive nor a kernel function", name->text);
    parse_arguments(p, ")");
}

static void parse_number(Parser *p) {
    const Token *token = p->next++;
    int value;
    const bool is_float = strpbrk(token->text, ".e") && token->text[strlen(token->text) - 1] == 'f';
    if (!is_float && !evaluate_integer(p->module, token, &value))
        fail_at(token, "literal `%s` is not an int or a float; double is not supported in kernels",
                token->text);
    append(p->out, "%s", token->text);
}

static void parse_parenthesized(Parser *p) {
    if (!get_wgsl_type(p->module, p->next->text)) {
        append(p->out, "(");
        parse_expression(p);
        translate(p, ")", ")");
        return;
    }
    append(p->out, "%s", get_wgsl_type(p->module, parse_name(p)));
    expect(p, ")");
    if (!accept(p, "{"))
        fail_at(
            p->next,
            "casts are not supported in kernels; use to_real, to_float, to_int or floor_to_ints");
    parse_arguments(p, "}");
}

static void parse_operand(Parser *p) {
    // A pointer to const is a value, so & and * are dropped. Only a PairBlock is modified in place.
    if (accept(p, "&") && is_equal(p->next[-3].text, "transpose_block"))
        append(p->out, "&");
    accept(p, "*");
    while (is_next_in(p, " - ! "))
        append(p->out, "%s", p->next++->text);
    const Token *first = p->next;
    if (first->kind == NUMBER) {
        parse_number(p);
    } else if (accept(p, "(")) {
        parse_parenthesized(p);
    } else if (first->kind == WORD && is_equal(first[1].text, ".") &&
               is_equal(first[2].text, "invocation_index")) {
        append(p->out, "local_index"); // see language.wgsl
        p->next += 3;
    } else {
        append(p->out, "%s", get_wgsl_name(parse_name(p)));
        if (accept(p, "("))
            parse_call(p, first);
    }
    for (;;) {
        if (accept(p, ".") || accept(p, "->")) {
            append(p->out, ".%s", get_wgsl_name(parse_name(p)));
        } else if (accept(p, "[")) {
            append(p->out, "[");
            parse_expression(p);
            translate(p, "]", "]");
        } else {
            return;
        }
    }
}

static void parse_expression(Parser *p) {
    parse_operand(p);
    while (is_next_in(p, " + - * / % < > <= >= == != && || & | ^ << >> ")) {
        const bool shift = is_next(p, "<<") || is_next(p, ">>"); // WGSL shifts by an unsigned count
        append(p->out, " %s %s", p->next++->text, shift ? "u32(" : "");
        parse_operand(p);
        append(p->out, "%s", shift ? ")" : "");
        if (shift && is_next_in(p, " + - * / % "))
            fail_at(p->next, "a shift count that is an expression must be in parentheses");
    }
    if (is_next(p, "?"))
        fail_at(p->next, "`?:` is not supported in kernels; use select_real, select_ints or an if");
}

// ---- Statements ----

static void parse_statement(Parser *p);

// type a = x, b[2]; `keyword` is let, var or const.
static void parse_declaration(Parser *p, const char *keyword) {
    const bool is_file_scope = is_equal(keyword, "const");
    const char *type = parse_type(p);
    for (bool more = true; more;) {
        const Token *declarator = p->next;
        const char *name = get_wgsl_name(parse_name(p));
        const char *full_type = format_declared_type(p, type, parse_array_count(p));
        append(p->out, "%s %s: %s", keyword, name, full_type);
        if (accept(p, "=")) {
            append(p->out, " = %s", is_next(p, "{") ? full_type : "");
            if (accept(p, "{"))
                parse_arguments(p, "}");
            else
                parse_expression(p);
        }
        // A file-scope integer with a literal value can size arrays.
        int value;
        if (is_file_scope && is_equal(type, "int") && p->next == declarator + 3 &&
            evaluate_integer(p->module, &declarator[2], &value))
            add_symbol(p->module, declarator, (Symbol){declarator->text, .value = value});
        more = accept(p, ",");
        append(p->out, "%s", more ? "; " : "");
    }
}

// A declaration, an assignment or a call, without its semicolon.
static void parse_simple_statement(Parser *p) {
    if (accept(p, "const") || accept(p, "constexpr")) {
        parse_declaration(p, "let");
    } else if (p->next->kind == WORD && p->next[1].kind == WORD) {
        parse_declaration(p, "var");
    } else {
        parse_operand(p);
        if (is_next_in(p, " ++ -- ")) {
            append(p->out, "%s", p->next++->text);
        } else if (is_next_in(p, " = += -= *= /= |= &= ")) {
            append(p->out, " %s ", p->next++->text);
            parse_expression(p);
        }
    }
}

static void parse_block(Parser *p) {
    append(p->out, "{\n");
    if (accept(p, "{")) {
        while (!accept(p, "}"))
            parse_statement(p);
    } else {
        parse_statement(p);
    }
    append(p->out, "}\n");
}

static void parse_for_loop(Parser *p) {
    translate(p, "(", "for (");
    parse_simple_statement(p);
    translate(p, ";", "; ");
    parse_expression(p);
    translate(p, ";", "; ");
    parse_simple_statement(p);
    translate(p, ")", ") ");
    parse_block(p);
}

static void parse_for_each_vector(Parser *p) {
    expect(p, "(");
    append(p->out, "{ let %s: i32 = 0; ", get_wgsl_name(parse_name(p)));
    expect(p, ",");
    parse_name(p);
    expect(p, ")");
    parse_block(p);
    append(p->out, "}\n");
}

static void skip_expression(Parser *p) {
    Text *out = p->out, discarded = {0};
    p->out = &discarded;
    parse_expression(p);
    p->out = out;
}

// Visits every vector, whatever the set.
static void parse_for_each_member(Parser *p) {
    expect(p, "(");
    const char *index = get_wgsl_name(parse_name(p));
    expect(p, ",");
    skip_expression(p);
    expect(p, ",");
    append(p->out, "for (var %s: i32 = 0; %s < %d; %s++) ", index, index, parse_integer(p), index);
    expect(p, ")");
    parse_block(p);
}

// Keeps the call and drops the condition.
static void parse_specialize_on(Parser *p) {
    expect(p, "(");
    skip_expression(p);
    expect(p, ",");
    parse_operand(p);
    expect(p, ")");
    translate(p, ";", ";\n");
}

static void parse_condition(Parser *p, const char *keyword) {
    translate(p, "(", keyword);
    parse_parenthesized(p);
}

// For what only the C compiler needs.
static void skip_statement(Parser *p) {
    while (p->next->kind != END && !accept(p, ";"))
        p->next++;
}

static void parse_statement(Parser *p) {
    accept(p, "UNROLLED");
    if (is_next(p, "{")) {
        parse_block(p);
    } else if (is_next(p, "static_assert")) {
        skip_statement(p);
    } else if (accept(p, "for")) {
        parse_for_loop(p);
    } else if (accept(p, "FOR_EACH_VECTOR")) {
        parse_for_each_vector(p);
    } else if (accept(p, "FOR_EACH_MEMBER")) {
        parse_for_each_member(p);
    } else if (accept(p, "SPECIALIZE_ON")) {
        parse_specialize_on(p);
    } else if (accept(p, "while")) {
        parse_condition(p, "while ");
        parse_block(p);
    } else if (accept(p, "if")) {
        parse_condition(p, "if ");
        parse_block(p);
        if (accept(p, "else")) {
            append(p->out, "else ");
            parse_block(p);
        }
    } else {
        if (is_next_in(p, " switch do goto static "))
            fail_at(p->next, "`%s` is not supported in a kernel function", p->next->text);
        if (is_next_in(p, " break continue return ")) {
            append(p->out, "%s ", parse_name(p));
            if (!is_next(p, ";"))
                parse_expression(p);
        } else {
            parse_simple_statement(p);
        }
        translate(p, ";", ";\n");
    }
}

// ---- Top level ----

static void parse_struct(Parser *p) {
    Module *module = p->module;
    if (module->struct_count == MAX_TYPES)
        fail_at(p->next, "more than %d structs", MAX_TYPES);
    Struct *defined = &module->structs[module->struct_count];
    expect(p, "struct");
    defined->name = parse_name(p);
    expect(p, "{");
    append(p->out, "struct %s {\n", defined->name);
    while (!accept(p, "}")) {
        const char *type = parse_type(p);
        do {
            if (defined->member_count == MAX_MEMBERS)
                fail_at(p->next, "struct `%s` has more than %d members", defined->name,
                        MAX_MEMBERS);
            Member *member = &defined->members[defined->member_count++];
            member->type = type;
            member->name = parse_name(p);
            member->count = parse_array_count(p);
            append(p->out, "%s: %s,\n", get_wgsl_name(member->name),
                   format_declared_type(p, type, member->count));
        } while (accept(p, ","));
        expect(p, ";");
    }
    append(p->out, "}\n");
    expect(p, defined->name);
    expect(p, ";");
    module->struct_count++;
}

static void parse_enum(Parser *p) {
    Module *module = p->module;
    expect(p, "{");
    for (int value = 0; !accept(p, "}"); value++) {
        const char *name = parse_name(p);
        value = accept(p, "=") ? parse_integer(p) : value;
        add_symbol(module, p->next, (Symbol){name, .value = value});
        append(p->out, "const %s: i32 = %d;\n", name, value);
        expect_separator(p, "}");
    }
    expect(p, ";");
}

// A pointer to const is passed by value. Returns the first parameter's type.
static const char *parse_parameters(Parser *p) {
    const char *first_type = "";
    translate(p, "(", "(");
    accept(p, "void");
    while (!accept(p, ")")) {
        const bool constant = accept(p, "const");
        const char *type = parse_type(p);
        if (accept(p, "*") && !constant)
            fail_at(p->next, "a pointer parameter must point to const");
        first_type = *first_type ? first_type : type;
        append(p->out, "%s: %s, ", get_wgsl_name(parse_name(p)), get_wgsl_type(p->module, type));
        expect_separator(p, ")");
    }
    append(p->out, ")");
    return first_type;
}

// `form` is null for a function that is not a kernel.
static void parse_function(Parser *p, const char *form) {
    Module *module = p->module;
    const char *result = form || accept(p, "void") ? nullptr : parse_type(p);
    const Token *name = p->next;
    append(p->out, "fn %s", get_wgsl_name(parse_name(p)));
    const Struct *first_struct = find_struct(module, parse_parameters(p));
    if (result)
        append(p->out, " -> %s", get_wgsl_type(module, result));
    if (!is_next(p, "{"))
        fail_at(p->next, "expected the body of `%s`", name->text);
    parse_block(p);
    add_symbol(module, name,
               (Symbol){name->text, .is_function = true}); // only now, as WGSL has no recursion
    if (!form)
        return;
    if (!first_struct || module->kernel_count == MAX_KERNELS)
        fail_at(name, "a kernel's first parameter must be its struct of arguments");
    module->kernels[module->kernel_count++] =
        (Kernel){name, first_struct, form, is_equal(form, "WORKGROUP")};
}

void rewrite(Module *module, const Token *tokens) {
    Parser parser = {module, tokens, &module->wgsl}, *p = &parser;
    for (const char *file = tokens->file; p->next->kind != END;) {
        if (!is_equal(file, p->next->file))
            append(p->out, "\f");
        file = p->next->file;
        if (accept(p, "typedef")) {
            parse_struct(p);
        } else if (accept(p, "enum")) {
            parse_enum(p);
        } else if (is_next_in(p, " static constexpr ")) {
            accept(p, "static");
            if (!accept(p, "constexpr"))
                expect(p, "const");
            parse_declaration(p, "const");
            translate(p, ";", ";\n");
        } else if (is_next_in(p, " RN_KERNEL static_assert ")) {
            skip_statement(p);
        } else if (accept(p, "KERNEL_FUNCTION") || accept(p, "KERNEL_PHASE")) {
            parse_function(p, nullptr);
        } else if (is_next_in(p, " LANE_KERNEL STRIP_KERNEL WORKGROUP_KERNEL ")) {
            const char *marker = parse_name(p);
            parse_function(p, format_string("%.*s", (int)strcspn(marker, "_"), marker));
        } else {
            fail_at(p->next, "unsupported declaration at `%s`", p->next->text);
        }
    }
}
