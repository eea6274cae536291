// A recursive descent parser for WGSL. It turns `for`, `while` and `switch` into loops and `if`s.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "syntax.h"

enum { BUCKET_COUNT = 4096 };

static const char *cursor;

static Global *intern(const char *text, size_t length) {
    static Global *buckets[BUCKET_COUNT];
    unsigned hash = 0;
    for (size_t k = 0; k < length; k++)
        hash = 31 * hash + (unsigned char)text[k];
    Global **link = &buckets[hash % BUCKET_COUNT];
    while (*link && (strncmp((*link)->name, text, length) != 0 || (*link)->name[length]))
        link = &(*link)->next;
    if (!*link) {
        *link = allocate(sizeof **link);
        (*link)->name = format_string("%.*s", (int)length, text);
    }
    return *link;
}

Global *find_global(const char *name) {
    return intern(name, strlen(name));
}

Node *create_node(NodeKind kind, const char *text, Node *first, Node *second, Node *third) {
    Node *node = allocate(sizeof *node);
    *node = (Node){.kind = kind, .text = text, .child = first};
    if (second)
        first->next = second;
    if (third)
        second->next = third;
    return node;
}

static bool is_word_character(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

static void advance(size_t length) {
    for (cursor += length; isspace((unsigned char)*cursor) || strncmp(cursor, "//", 2) == 0;)
        cursor += *cursor == '/' ? strcspn(cursor, "\n") : 1;
}

static bool is_next(const char *text) {
    const size_t length = strlen(text);
    return strncmp(cursor, text, length) == 0 &&
           !(is_word_character(*text) && is_word_character(cursor[length]));
}

static bool accept(const char *text) {
    const bool is_found = is_next(text);
    if (is_found)
        advance(strlen(text));
    return is_found;
}

static void expect(const char *text) {
    if (!accept(text))
        fail_at(nullptr, "expected `%s` in WGSL before `%.60s`", text, cursor);
}

static const char *parse_name(void) {
    size_t length = 0;
    while (is_word_character(cursor[length]))
        length++;
    if (!length)
        fail_at(nullptr, "expected a name in WGSL before `%.60s`", cursor);
    const char *name = intern(cursor, length)->name;
    advance(length);
    return name;
}

// Items up to `close`, with optional commas.
static Node *parse_list(Node *parse_item(void), const char *close) {
    Node *first = nullptr;
    for (Node **link = &first; !accept(close); link = &(*link)->next) {
        *link = parse_item();
        accept(",");
    }
    return first;
}

// ---- Expressions ----

static Node *parse_expression(void);
static Node *parse_primary(void);

static Node *create_literal(ScalarKind kind, double value) {
    Node *node = create_node(NODE_LITERAL, nullptr, nullptr, nullptr, nullptr);
    node->literal_kind = kind;
    node->literal = value;
    return node;
}

static Node *parse_number(void) {
    char *end;
    const double value = strtod(cursor, &end);
    const size_t length = (size_t)(end - cursor);
    const bool is_float = cursor[1] != 'x' && strcspn(cursor, ".e") < length;
    const ScalarKind kind = *end == 'f'   ? F32
                            : *end == 'u' ? U32
                            : *end == 'i' ? I32
                            : is_float    ? ABSTRACT_FLOAT
                                          : ABSTRACT_INT;
    advance(length + (kind < ABSTRACT_INT));
    return create_literal(kind, kind == F32 ? (float)value : value);
}

static Node *parse_template_name(void) {
    const char *name = parse_name();
    const bool has_arguments = is_in_list(name, " array atomic bitcast ptr ") && accept("<");
    return create_node(NODE_NAME, name, has_arguments ? parse_list(parse_primary, ">") : nullptr,
                       nullptr, nullptr);
}

static Node *parse_primary(void) {
    if (isdigit((unsigned char)*cursor))
        return parse_number();
    if (is_next("true") || is_next("false"))
        return create_literal(BOOL, *parse_name() == 't');
    if (accept("(")) {
        Node *inner = parse_expression();
        expect(")");
        return inner;
    }
    Node *name = parse_template_name();
    return accept("(") ? create_node(NODE_CALL, name->text, name, parse_list(parse_expression, ")"),
                                     nullptr)
                       : name;
}

static Node *parse_unary(void) {
    static const char *const operators[] = {"-", "!", "~", "&", nullptr};
    for (const char *const *symbol = operators; *symbol; symbol++)
        if (accept(*symbol))
            return create_node(NODE_UNARY, *symbol, parse_unary(), nullptr, nullptr);
    for (Node *node = parse_primary();;) {
        if (accept(".")) {
            node = create_node(NODE_MEMBER, parse_name(), node, nullptr, nullptr);
        } else if (accept("[")) {
            node = create_node(NODE_INDEX, nullptr, node, parse_expression(), nullptr);
            expect("]");
        } else {
            return node;
        }
    }
}

typedef struct Operator {
    const char *symbol;
    int precedence;
} Operator;

static const Operator *peek_operator(void) {
    static const Operator operators[] = {{"||", 1}, {"&&", 2}, {"==", 6}, {"!=", 6}, {"<=", 7},
                                         {">=", 7}, {"<<", 8}, {">>", 8}, {"|", 3},  {"^", 4},
                                         {"&", 5},  {"<", 7},  {">", 7},  {"+", 9},  {"-", 9},
                                         {"*", 10}, {"/", 10}, {"%", 10}, {"", 0}};
    const Operator *found = operators;
    while (!is_next(found->symbol))
        found++;
    return found;
}

static Node *parse_binary(int min_precedence) {
    Node *left = parse_unary();
    for (const Operator *next; (next = peek_operator())->precedence >= min_precedence;) {
        expect(next->symbol);
        left = create_node(NODE_BINARY, next->symbol, left, parse_binary(next->precedence + 1),
                           nullptr);
    }
    return left;
}

static Node *parse_expression(void) {
    return parse_binary(1);
}

// ---- Statements ----

static Node *parse_statement(void);

static void skip_attributes(void) {
    while (accept("@"))
        parse_primary();
}

// name [: type] [= initializer]
static Node *parse_typed_name(void) {
    skip_attributes();
    Node *node = create_node(NODE_DECLARATION, parse_name(), nullptr, nullptr, nullptr);
    node->type = accept(":") ? parse_template_name() : nullptr;
    node->child = accept("=") ? parse_expression() : nullptr;
    return node;
}

static Node *parse_block(void) {
    expect("{");
    return create_node(NODE_BLOCK, nullptr, parse_list(parse_statement, "}"), nullptr, nullptr);
}

static Node *parse_simple_statement(void) {
    if (accept("let") || accept("var"))
        return parse_typed_name();
    Node *target = parse_unary();
    if (target->kind == NODE_CALL)
        return target;
    const Operator *compound = peek_operator();
    const bool is_increment = accept("++") || accept("--");
    if (!is_increment) {
        expect(compound->symbol);
        expect("=");
    }
    return create_node(NODE_ASSIGNMENT, compound->symbol, target,
                       is_increment ? create_literal(ABSTRACT_INT, 1) : parse_expression(),
                       nullptr);
}

static Node *parse_for(void) {
    expect("(");
    Node *initializer = parse_simple_statement();
    expect(";");
    Node *condition = parse_expression();
    expect(";");
    Node *increment = parse_simple_statement();
    expect(")");
    return create_node(NODE_BLOCK, nullptr, initializer,
                       create_node(NODE_LOOP, nullptr, condition, parse_block(), increment),
                       nullptr);
}

static Node *parse_cases(Node selector) {
    if (accept("default"))
        return parse_block();
    expect("case");
    Node *copy = memcpy(allocate(sizeof selector), &selector, sizeof selector);
    Node *condition = create_node(NODE_BINARY, "==", copy, parse_expression(), nullptr);
    Node *body = parse_block();
    return create_node(NODE_IF, nullptr, condition, body, parse_cases(selector));
}

static Node *parse_statement(void) {
    if (is_next("{"))
        return parse_block();
    if (accept("for"))
        return parse_for();
    const bool is_loop = accept("while");
    if (is_loop || accept("if")) {
        Node *condition = parse_expression(), *body = parse_block();
        return create_node(is_loop ? NODE_LOOP : NODE_IF, nullptr, condition, body,
                           accept("else") ? parse_statement() : nullptr);
    }
    Node *node;
    if (accept("switch")) {
        node = parse_template_name();
        expect("{");
        node = parse_cases(*node);
        expect("}");
        return node;
    }
    if (accept("return"))
        node = create_node(NODE_RETURN, nullptr, is_next(";") ? nullptr : parse_expression(),
                           nullptr, nullptr);
    else if (is_next("break") || is_next("continue"))
        node = create_node(*parse_name() == 'b' ? NODE_BREAK : NODE_CONTINUE, nullptr, nullptr,
                           nullptr, nullptr);
    else
        node = parse_simple_statement();
    expect(";");
    return node;
}

// ---- Module scope ----

static Global *declare_global(const char *name, GlobalKind kind) {
    Global *global = find_global(name);
    *global = (Global){.name = name, .kind = kind, .next = global->next};
    return global;
}

static Global *parse_function(const char *start) {
    Global *function = declare_global(parse_name(), GLOBAL_FUNCTION);
    expect("(");
    function->members = parse_list(parse_typed_name, ")");
    function->type = accept("->") ? parse_template_name() : nullptr;
    function->source = format_string("%.*s", (int)(cursor - start), start);
    function->body = parse_block();
    return function;
}

static GlobalKind parse_variable_kind(void) {
    if (accept("const"))
        return GLOBAL_CONSTANT;
    if (accept("alias"))
        return GLOBAL_ALIAS;
    if (accept("var<private>"))
        return GLOBAL_PRIVATE;
    if (accept("var<uniform>") || accept("var<storage, read>"))
        return GLOBAL_INPUT;
    if (!accept("var<workgroup>"))
        expect("var<storage, read_write>");
    return GLOBAL_MEMORY;
}

static Global *parse_global(void) {
    const char *start = cursor;
    skip_attributes();
    if (accept("fn"))
        return parse_function(start);
    if (accept("struct")) {
        Global *global = declare_global(parse_name(), GLOBAL_STRUCT);
        expect("{");
        global->members = parse_list(parse_typed_name, "}");
        return global;
    }
    const GlobalKind kind = parse_variable_kind();
    const Node *declaration = parse_typed_name();
    Global *global = declare_global(declaration->text, kind);
    global->type = declaration->type;
    global->body = declaration->child;
    global->source = format_string("%.*s;", (int)(cursor - start), start);
    expect(";");
    return global;
}

void parse_declarations(const char *wgsl, bool is_external) {
    cursor = wgsl;
    for (advance(0); *cursor;)
        parse_global()->is_external = is_external;
}
