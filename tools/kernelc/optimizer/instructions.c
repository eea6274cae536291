// Blocks of instructions, with common subexpression elimination.
#include <stdint.h>
#include <string.h>

#include "instructions.h"

enum { BUCKET_COUNT = 1 << 16, MAX_HOISTED_COUNT = 48 };

static Block *current_block;
static int effect_count;

Block *open_block(void) {
    Block *block = allocate(sizeof *block);
    *block = (Block){.end = &block->first, .parent = current_block};
    return current_block = block;
}

void close_block(void) {
    current_block->is_closed = true;
    current_block = current_block->parent;
}

// Loads from read-only buffers qualify, as WGSL checks their bounds. Outside their branches they
// are shared, and their latencies overlap.
void hoist_if_cheap(Block *block) {
    int count = 0;
    for (const Instruction *x = block->first; x; x = x->next)
        if (x->kind != PURE || strpbrk(x->format, "/%") || ++count > MAX_HOISTED_COUNT)
            return;
    for (Instruction *x = block->first; x; x = x->next) {
        x->block = current_block;
        *current_block->end = x;
        current_block->end = &x->next;
    }
    block->first = nullptr;
    block->end = &block->first;
}

static Instruction *append_instruction(Block *block, Instruction instruction) {
    Instruction *copy = allocate(sizeof *copy);
    *copy = instruction;
    copy->block = block;
    *block->end = copy;
    block->end = &copy->next;
    return copy;
}

static Instruction **find_bucket(const Instruction *instruction) {
    static Instruction *buckets[BUCKET_COUNT];
    uintptr_t hash = (uintptr_t)instruction->format;
    for (int k = 0; k < MAX_OPERANDS; k++)
        hash = 31 * hash + (uintptr_t)instruction->operands[k] / 16;
    return &buckets[hash % BUCKET_COUNT];
}

Instruction *emit(Instruction instruction) {
    effect_count += instruction.kind == EFFECT;
    if (instruction.kind != PURE)
        return append_instruction(current_block, instruction);
    instruction.format = find_global(instruction.format)->name;
    Instruction **bucket = find_bucket(&instruction);
    while (*bucket && (*bucket)->block->is_closed)
        *bucket = (*bucket)->link;
    for (Instruction *other = *bucket; other; other = other->link)
        if (other->format == instruction.format && !other->block->is_closed &&
            memcmp(other->operands, instruction.operands, sizeof other->operands) == 0)
            return other;
    instruction.link = *bucket;
    return *bucket = append_instruction(current_block, instruction);
}

Instruction *emit_variable(const Type *type) {
    return emit((Instruction){.kind = VARIABLE, .type = type});
}

void emit_assignment(Block *block, Instruction *variable, Instruction *value) {
    variable->link = append_instruction(block ? block : current_block,
                                        (Instruction){.kind = ASSIGNMENT,
                                                      .format = "$=$",
                                                      .operands = {variable, value},
                                                      .link = variable->link});
}

void emit_branch(Instruction *condition, Block *if_true, Block *if_false) {
    if (if_true->first || if_false->first)
        if_true->owner = if_false->owner = emit(
            (Instruction){.kind = BRANCH, .operands = {condition}, .bodies = {if_true, if_false}});
}

void emit_loop(Block *body) {
    body->owner = emit((Instruction){.kind = LOOP, .bodies = {body}});
}

int count_effects(void) {
    return effect_count;
}
