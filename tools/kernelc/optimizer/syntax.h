// The syntax tree and types of the subset of WGSL that kernelc and the primitives use.
#pragma once

#include "kernelc.h"

typedef enum ScalarKind { BOOL, I32, U32, F32, ABSTRACT_INT, ABSTRACT_FLOAT } ScalarKind;

// The comments list each node's children.
typedef enum NodeKind {
    NODE_LITERAL,
    NODE_NAME,        // template arguments
    NODE_CALL,        // the callee's name, then the arguments
    NODE_MEMBER,      // the aggregate
    NODE_INDEX,       // the aggregate, the index
    NODE_UNARY,       // the operand
    NODE_BINARY,      // two operands
    NODE_DECLARATION, // the initializer, if any; also a parameter or a struct's member
    NODE_ASSIGNMENT,  // the target, the value; `text` is the operator of a compound assignment
    NODE_BLOCK,       // statements
    NODE_IF,          // the condition, a block, and the alternative if any
    NODE_LOOP,        // the condition, the body, the increment
    NODE_BREAK,
    NODE_CONTINUE,
    NODE_RETURN, // the result, if any
} NodeKind;

typedef struct Node {
    NodeKind kind;
    const char *text;  // interned: a name or an operator
    struct Node *type; // of a declaration, if it is stated
    struct Node *child, *next;
    ScalarKind literal_kind;
    double literal;
} Node;

// Every value is a flat sequence of `size` scalars.
typedef struct Type {
    int size;
    const ScalarKind *scalars;
    const struct Type *element; // of an array or a vector
    const Node *members;        // of a struct
    const char *name;           // of a scalar or a vector
} Type;

typedef enum GlobalKind {
    GLOBAL_UNDECLARED,
    GLOBAL_ALIAS,
    GLOBAL_STRUCT,
    GLOBAL_CONSTANT,
    GLOBAL_FUNCTION,
    GLOBAL_PRIVATE, // a variable that only the entry point assigns
    GLOBAL_INPUT,   // a buffer that does not change during a dispatch
    GLOBAL_MEMORY,  // a writable buffer, or workgroup memory
} GlobalKind;

// An interned name, with its declaration at module scope.
typedef struct Global {
    const char *name;
    GlobalKind kind;
    bool is_external;   // the back end supplies the declaration when it compiles a pipeline
    const char *source; // of a variable, or of a function up to its body
    Node *type;         // of a function: its result
    Node *members;      // or parameters
    Node *body;         // or initializer
    const Type *resolved_type;
    struct Instruction **value; // of a private variable
    struct Global *next;        // in its hash bucket
} Global;

// parse.c
Global *find_global(const char *name);
Node *create_node(NodeKind kind, const char *text, Node *first, Node *second, Node *third);

// types.c
const Type *get_scalar_type(ScalarKind kind);
const Type *get_vector_type(ScalarKind kind, int count);
const Type *resolve_type(const Node *name); // null if it is not a type

// A member, an element or consecutive components of an aggregate.
typedef struct Part {
    const Type *type;
    int offset;
} Part;

Part find_member(const Type *type, const char *name);
