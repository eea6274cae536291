// Dead code elimination, and the WGSL of the instructions that remain.
#include <stdint.h>
#include <string.h>

#include "instructions.h"

enum { MAX_NESTING_DEPTH = 8 }; // of an expression

typedef struct Printer {
    Text declarations, body;
    int value_count;
} Printer;

static void mark_live(Instruction *instruction) {
    if (!instruction || instruction->is_live || instruction->kind == CONSTANT)
        return;
    instruction->is_live = true;
    mark_live(instruction->block->owner);
    for (int k = 0; k < MAX_OPERANDS && instruction->operands[k]; k++) {
        instruction->operands[k]->use_count++;
        instruction->operands[k]->user_block = instruction->block;
        mark_live(instruction->operands[k]);
    }
    if (instruction->kind == LOOP)
        for (Instruction *x = instruction->bodies[0]->first; x; x = x->next)
            if (x->kind == BREAK)
                mark_live(x);
    if (instruction->kind == VARIABLE)
        for (Instruction *assignment = instruction->link; assignment; assignment = assignment->link)
            mark_live(assignment);
}

static void mark_effects(const Block *block) {
    for (Instruction *instruction = block ? block->first : nullptr; instruction;
         instruction = instruction->next) {
        if (instruction->kind == EFFECT)
            mark_live(instruction);
        mark_effects(instruction->bodies[0]);
        mark_effects(instruction->bodies[1]);
    }
}

static void print_constant(Text *out, const Instruction *constant) {
    const double value = constant->constant;
    const ScalarKind kind = constant->type->scalars[0];
    if (kind == BOOL)
        append(out, value != 0 ? "true" : "false");
    else if (kind == I32 && value == INT32_MIN)
        append(out, "i32(%.0f)", value);
    else if (kind == F32)
        append(out, __builtin_signbit(value) ? "(%.9gf)" : "%.9gf", value);
    else
        append(out, value < 0 ? "(%.0f%c)" : "%.0f%c", value, kind == U32 ? 'u' : 'i');
}

static void print_expression(Text *out, const Instruction *instruction);

static void print_operand(Text *out, const Instruction *operand) {
    if (operand->kind == CONSTANT)
        print_constant(out, operand);
    else if (operand->number)
        append(out, "v%d", operand->number);
    else
        print_expression(out, operand);
}

static void print_expression(Text *out, const Instruction *instruction) {
    Instruction *const *operand = instruction->operands;
    for (const char *format = instruction->format; *format;) {
        const size_t length = strcspn(format, "$");
        append(out, "%.*s", (int)length, format);
        if (format[length])
            print_operand(out, *operand++);
        format += length + (format[length] != 0);
    }
}

// Arithmetic with one use is printed there, which halves the text. Loads keep their position.
static bool is_nested(Instruction *instruction) {
    if (instruction->kind != PURE || instruction->buffer || instruction->use_count > 1 ||
        instruction->user_block != instruction->block)
        return false;
    int depth = 0;
    for (int k = 0; k < MAX_OPERANDS && instruction->operands[k]; k++)
        if (instruction->operands[k]->depth > depth)
            depth = instruction->operands[k]->depth;
    instruction->depth = (depth + 1) % MAX_NESTING_DEPTH;
    return instruction->depth > 0;
}

static void print_block(Printer *printer, const Block *block);

static void print_instruction(Printer *printer, Instruction *instruction) {
    Text *out = &printer->body;
    if (instruction->kind == VARIABLE) {
        instruction->number = ++printer->value_count;
        append(out, "var v%d:%s;\n", instruction->number, instruction->type->name);
    } else if (instruction->kind == LOOP) {
        append(out, "loop");
        print_block(printer, instruction->bodies[0]);
    } else if (instruction->kind == BRANCH) {
        append(out, "if ");
        print_operand(out, instruction->operands[0]);
        print_block(printer, instruction->bodies[0]);
        append(out, "else");
        print_block(printer, instruction->bodies[1]);
    } else if (!is_nested(instruction)) {
        if (instruction->type)
            append(out, "let v%d=", instruction->number = ++printer->value_count);
        print_expression(out, instruction);
        append(out, ";\n");
    }
}

static void print_block(Printer *printer, const Block *block) {
    append(&printer->body, "{\n");
    for (Instruction *instruction = block->first; instruction; instruction = instruction->next) {
        if (!instruction->is_live)
            continue;
        const Global *buffer = instruction->buffer;
        if (buffer && !buffer->is_external && !strstr(printer->declarations.chars, buffer->source))
            append(&printer->declarations, "%s\n", buffer->source);
        print_instruction(printer, instruction);
    }
    append(&printer->body, "}");
}

const char *print_module(const Global *entry, Block *body) {
    Printer printer = {};
    append(&printer.declarations, "\n");
    mark_effects(body);
    print_block(&printer, body);
    return format_string("%s%s%s", printer.declarations.chars, entry->source, printer.body.chars);
}
