// The optimizer evaluates a kernel's entry point symbolically. Calls are inlined, aggregates become
// scalars, constants are folded, and what remains is recorded as instructions in static single
// assignment form. A driver does the same in several times the time, at each first start.
#pragma once

#include "syntax.h"

enum { MAX_OPERANDS = 6 };

typedef enum InstructionKind {
    CONSTANT,
    PURE,       // depends only on its operands
    LOAD,       // of memory or a variable, which may change
    EFFECT,     // a store, an atomic operation or a barrier
    BREAK,      // from the loop whose body it is in
    VARIABLE,   // for a value that depends on the path taken
    ASSIGNMENT, // to the variable that is its first operand
    BRANCH,
    LOOP,
} InstructionKind;

typedef struct Instruction Instruction;

typedef struct Block {
    Instruction *first, **end;
    Instruction *owner;
    struct Block *parent;
    bool is_closed; // its values are out of scope
} Block;

struct Instruction {
    InstructionKind kind;
    const Type *type;   // null if it has no result
    const char *format; // WGSL, with $ for each successive operand
    Instruction *operands[MAX_OPERANDS];
    const Global *buffer; // that it accesses
    double constant;
    Block *block, *bodies[2];
    Instruction *next;
    Instruction *link; // in a hash bucket, or in a variable's list of assignments
    int use_count, number, depth;
    const Block *user_block; // of its last use
    bool is_live;
};

// An immutable value of any type.
typedef struct Value {
    const Type *type;
    Instruction **scalars;
} Value;

// instructions.c. New instructions go to the innermost open block.
Block *open_block(void);
void close_block(void);
void hoist_if_cheap(Block *block);          // empties a closed block of a few pure instructions
Instruction *emit(Instruction instruction); // reuses an equal pure instruction that is in scope
Instruction *emit_variable(const Type *type);
void emit_assignment(Block *block, Instruction *variable, Instruction *value); // null: innermost
void emit_branch(Instruction *condition, Block *if_true, Block *if_false);
void emit_loop(Block *body);
int count_effects(void); // emitted so far

// arithmetic.c. These fold constants.
Instruction *create_constant(ScalarKind kind, double value);
bool is_constant(const Instruction *instruction, double value);
Instruction *convert_abstract(Instruction *x, ScalarKind kind); // other values are unchanged
Instruction *make_concrete(Instruction *x);
Instruction *emit_unary(const char *symbol, Instruction *x);
Instruction *emit_binary(const char *symbol, Instruction *a, Instruction *b);
Instruction *emit_select(Instruction *condition, Instruction *if_true, Instruction *if_false);
Instruction *emit_conversion(ScalarKind kind, Instruction *x);
Instruction *emit_bitcast(ScalarKind kind, Instruction *x);
Instruction *emit_builtin(const char *name, Instruction **operands, int count);

// expressions.c
Value create_value(const Type *type); // zero
Value create_void_value(void);        // the unused result of a function that has none
Value wrap_scalar(Instruction *scalar);
Value split_vector(Instruction *vector);            // or scalar
Value convert_value(Value value, const Type *type); // a null type makes it concrete
Value evaluate(const Node *expression);
Instruction *evaluate_scalar(const Node *expression);
void assign(const Node *target, Value value);

// statements.c
Value *find_variable(const char *name); // of the current function, or null
Value call_function(const Global *function, const Value *arguments);

// print.c. Eliminates dead code, and returns the module.
const char *print_module(const Global *entry, Block *body);
