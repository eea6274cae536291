// Symbolic execution of statements. `return`, `break` and `continue` set flags, which are variables
// like any other, and which guard the statements that follow.
#include <string.h>

#include "instructions.h"

enum { MAX_VARIABLES = 4096, MAX_UNROLL_COUNT = 16 };

// The first variables of each function. Each flag implies the ones before it.
enum { IS_SKIPPING, IS_LEAVING_LOOP, HAS_RETURNED, RESULT };

static const char *names[MAX_VARIABLES];
static Value values[MAX_VARIABLES];
static int frame_start, variable_count;

static void declare_variable(const char *name, Value value) {
    if (variable_count == MAX_VARIABLES)
        fail_at(nullptr, "more than %d variables are in scope", MAX_VARIABLES);
    names[variable_count] = name;
    values[variable_count++] = value;
}

Value *find_variable(const char *name) {
    for (int k = variable_count - 1; k >= frame_start; k--)
        if (names[k] == name)
            return &values[k];
    return nullptr;
}

static Instruction *get_flag(int flag) {
    return values[frame_start + flag].scalars[0];
}

// Sets `last_flag` and the flags before it.
static void set_flags(int last_flag, Instruction *value) {
    for (int flag = IS_SKIPPING; flag <= last_flag; flag++)
        values[frame_start + flag] = wrap_scalar(value);
}

static void execute_list(const Node *statement);

// ---- Branches ----

static bool is_in_scope(const Instruction *x) {
    return x->kind == CONSTANT || !x->block->is_closed;
}

static Instruction *read_variable(Instruction *variable) {
    return emit(
        (Instruction){.kind = LOAD, .type = variable->type, .format = "$", .operands = {variable}});
}

// Where the alternatives differ, the result holds a selection or a variable that both assign.
static Value merge_values(Instruction *condition, Block *blocks[2], Value if_true, Value if_false) {
    if (if_true.scalars == if_false.scalars)
        return if_true;
    const Value merged = create_value(if_true.type);
    for (int k = 0; k < merged.type->size; k++) {
        Instruction *a = if_true.scalars[k], *b = if_false.scalars[k];
        if (is_in_scope(a) && is_in_scope(b)) {
            merged.scalars[k] = emit_select(condition, a, b);
        } else {
            merged.scalars[k] = emit_variable(a->type);
            emit_assignment(blocks[0], merged.scalars[k], a);
            emit_assignment(blocks[1], merged.scalars[k], b);
        }
    }
    return merged;
}

// No flag is set where `if_false` starts.
static void execute_branches(Instruction *condition, const Node *if_true, const Node *if_false) {
    const int count = variable_count - frame_start;
    Value *frame = &values[frame_start], before[count], after_true[count];
    Block *blocks[2];
    memcpy(before, frame, sizeof before);
    blocks[0] = open_block();
    execute_list(if_true);
    close_block();
    memcpy(after_true, frame, sizeof after_true);
    memcpy(frame, before, sizeof before);
    blocks[1] = open_block();
    set_flags(HAS_RETURNED, create_constant(BOOL, 0));
    execute_list(if_false);
    close_block();
    hoist_if_cheap(blocks[0]);
    hoist_if_cheap(blocks[1]);
    for (int k = 0; k < count; k++)
        frame[k] = merge_values(condition, blocks, after_true[k], frame[k]);
    emit_branch(condition, blocks[0], blocks[1]);
    for (int k = 0; k < count; k++)
        for (int part = 0; part < frame[k].type->size; part++)
            if (frame[k].scalars[part]->kind == VARIABLE)
                frame[k].scalars[part] = read_variable(frame[k].scalars[part]);
}

static bool ends_with_jump(const Node *block) {
    const Node *last = block->child;
    while (last && last->next)
        last = last->next;
    return last && last->kind >= NODE_BREAK;
}

// Returns true if it has also executed the statements that follow.
static bool execute_if(const Node *statement) {
    const Node *block = statement->child->next, *alternative = block->next;
    Instruction *condition = evaluate_scalar(statement->child);
    if (condition->kind == CONSTANT) {
        execute_list(condition->constant != 0 ? block->child : alternative);
        return false;
    }
    const bool is_early_exit = !alternative && ends_with_jump(block);
    execute_branches(condition, block->child, is_early_exit ? statement->next : alternative);
    return is_early_exit;
}

// ---- Loops ----

static bool assigns_to(const Node *node, const char *name) {
    const Node *root = node->kind == NODE_ASSIGNMENT ? node->child : nullptr;
    while (root && root->kind != NODE_NAME)
        root = root->child;
    bool is_found = root && root->text == name;
    for (const Node *child = node->child; child && !is_found; child = child->next)
        is_found = assigns_to(child, name);
    return is_found;
}

// A `break` or `continue` counts only outside nested loops.
static bool contains_jump(const Node *node, NodeKind kind) {
    bool is_found = node->kind == kind;
    for (const Node *child = node->child; child && !is_found; child = child->next)
        is_found = (child->kind != NODE_LOOP || kind == NODE_RETURN) && contains_jump(child, kind);
    return is_found;
}

static bool is_invariant(const Node *expression, const Node *loop) {
    if (expression->kind == NODE_CALL ||
        (expression->kind == NODE_NAME && assigns_to(loop, expression->text)))
        return false;
    for (const Node *child = expression->child; child; child = child->next)
        if (!is_invariant(child, loop))
            return false;
    return true;
}

// The iteration count of `for (...; k < LIMIT; k += STEP)` before rounding down, if it is constant,
// and otherwise -1.
static double count_iterations(const Node *loop) {
    const Node *condition = loop->child, *body = condition->next, *increment = body->next;
    if (!increment || increment->kind != NODE_ASSIGNMENT || *increment->text != '+' ||
        condition->kind != NODE_BINARY || !is_equal(condition->text, "<"))
        return -1;
    const Node *counter = condition->child, *limit = counter->next, *step = increment->child->next;
    if (counter->kind != NODE_NAME || !assigns_to(increment, counter->text) ||
        assigns_to(body, counter->text) || !is_invariant(limit, loop) ||
        !is_invariant(step, loop) || contains_jump(body, NODE_BREAK) ||
        contains_jump(body, NODE_CONTINUE))
        return -1;
    const Instruction *first = evaluate_scalar(counter), *end = evaluate_scalar(limit);
    const Instruction *stride = evaluate_scalar(step);
    if (first->kind != CONSTANT || end->kind != CONSTANT || stride->kind != CONSTANT ||
        first->type->scalars[0] != I32 || stride->constant < 1)
        return -1;
    return (end->constant - first->constant + stride->constant - 1) / stride->constant;
}

// wgpu adds a counter to every loop, which stops drivers from unrolling it themselves.
static void unroll_loop(const Node *loop, int count) {
    const Node *body = loop->child->next;
    Node *statements = allocate((size_t)(2 * count) * sizeof *statements);
    for (int k = 0; k < 2 * count; k++) {
        statements[k] = k % 2 ? *body->next : *body;
        statements[k].next = k + 1 < 2 * count ? &statements[k + 1] : nullptr;
    }
    execute_list(count ? statements : nullptr);
}

static void emit_break_if(Instruction *condition) {
    if (!is_constant(condition, 0))
        emit((Instruction){.kind = BREAK, .format = "if ${break;}", .operands = {condition}});
}

// `variables` has a null type for each variable of the frame that the loop does not assign.
static void store_loop_variables(const Value *variables, int count) {
    for (int k = 0; k < count; k++)
        for (int part = 0; variables[k].type && part < variables[k].type->size; part++)
            emit_assignment(nullptr, variables[k].scalars[part],
                            values[frame_start + k].scalars[part]);
}

static void load_loop_variables(const Value *variables, int count) {
    for (int k = 0; k < count; k++) {
        if (!variables[k].type)
            continue;
        const Value value = values[frame_start + k] = create_value(variables[k].type);
        for (int part = 0; part < value.type->size; part++)
            value.scalars[part] = read_variable(variables[k].scalars[part]);
    }
}

static void execute_loop(const Node *loop) {
    const Node *body = loop->child->next;
    const int count = variable_count - frame_start;
    const bool may_return = contains_jump(body, NODE_RETURN);
    Value *frame = &values[frame_start], before[count], variables[count];
    memcpy(before, frame, sizeof before);
    for (int k = 0; k < count; k++) {
        const bool is_assigned =
            k > RESULT ? assigns_to(loop, names[frame_start + k]) : k >= HAS_RETURNED && may_return;
        variables[k] = is_assigned ? create_value(frame[k].type) : (Value){};
        for (int part = 0; is_assigned && part < frame[k].type->size; part++)
            variables[k].scalars[part] = emit_variable(frame[k].scalars[part]->type);
    }
    store_loop_variables(variables, count);

    Block *block = open_block();
    load_loop_variables(variables, count);
    set_flags(HAS_RETURNED, create_constant(BOOL, 0));
    emit_break_if(emit_unary("!", evaluate_scalar(loop->child)));
    execute_list(body->child);
    Instruction *is_leaving = get_flag(IS_LEAVING_LOOP);
    set_flags(IS_SKIPPING, is_leaving);
    if (is_constant(is_leaving, 0))
        execute_list(body->next);
    else
        execute_branches(is_leaving, nullptr, body->next);
    store_loop_variables(variables, count);
    emit_break_if(is_leaving);
    close_block();
    emit_loop(block);

    memcpy(frame, before, sizeof before);
    load_loop_variables(variables, count);
    set_flags(IS_LEAVING_LOOP, get_flag(HAS_RETURNED));
}

// ---- Statements and functions ----

static void execute_assignment(const Node *statement) {
    const Node *target = statement->child;
    const Node compound = {.kind = NODE_BINARY, .text = statement->text, .child = statement->child};
    assign(target, evaluate(*statement->text ? &compound : target->next));
}

static void execute_statement(const Node *statement) {
    switch (statement->kind) {
    case NODE_DECLARATION: {
        const Type *type = statement->type ? resolve_type(statement->type) : nullptr;
        declare_variable(statement->text, statement->child
                                              ? convert_value(evaluate(statement->child), type)
                                              : create_value(type));
        break;
    }
    case NODE_ASSIGNMENT:
        execute_assignment(statement);
        break;
    case NODE_BLOCK:
        execute_list(statement->child);
        break;
    case NODE_LOOP: {
        const double count = count_iterations(statement);
        if (count >= 0 && count < MAX_UNROLL_COUNT + 1)
            unroll_loop(statement, (int)count);
        else
            execute_loop(statement);
        break;
    }
    case NODE_RETURN:
    case NODE_BREAK:
    case NODE_CONTINUE:
        if (statement->child)
            values[frame_start + RESULT] =
                convert_value(evaluate(statement->child), values[frame_start + RESULT].type);
        set_flags(statement->kind == NODE_RETURN  ? HAS_RETURNED
                  : statement->kind == NODE_BREAK ? IS_LEAVING_LOOP
                                                  : IS_SKIPPING,
                  create_constant(BOOL, 1));
        break;
    default:
        evaluate(statement);
    }
}

static void execute_list(const Node *statement) {
    const int scope_start = variable_count;
    for (; statement; statement = statement->next) {
        Instruction *is_skipping = get_flag(IS_SKIPPING);
        if (is_skipping->kind != CONSTANT)
            execute_branches(is_skipping, nullptr, statement);
        if (!is_constant(is_skipping, 0))
            break;
        if (statement->kind != NODE_IF)
            execute_statement(statement);
        else if (execute_if(statement))
            break;
    }
    variable_count = scope_start;
}

// `arguments` ends with a null type.
Value call_function(const Global *function, const Value *arguments) {
    const int caller_start = frame_start;
    frame_start = variable_count;
    for (int flag = IS_SKIPPING; flag <= HAS_RETURNED; flag++)
        declare_variable(nullptr, wrap_scalar(create_constant(BOOL, 0)));
    declare_variable(nullptr, function->type ? create_value(resolve_type(function->type))
                                             : create_void_value());
    for (const Node *parameter = function->members; parameter; parameter = parameter->next)
        declare_variable(parameter->text,
                         convert_value(*arguments++, resolve_type(parameter->type)));
    execute_list(function->body->child);
    const Value result = values[frame_start + RESULT];
    variable_count = frame_start;
    frame_start = caller_start;
    return result;
}
