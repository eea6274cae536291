// kernelc rewrites a kernel file, which is ordinary C, as WGSL, and generates its entry points.
// Its optimizer then flattens the WGSL of each kernel.
// It accepts the subset of C listed in docs/kernels.md and rejects the rest with file and line.
//
// The program runs for milliseconds, so it takes memory from one arena and exits at an error.
#pragma once

#include <stddef.h>

#define PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef enum TokenKind { WORD, NUMBER, SYMBOL, END } TokenKind;

typedef struct Token {
    TokenKind kind;
    const char *text;
    const char *file;
    int line;
} Token;

typedef struct Text {
    char *chars;
    size_t length, capacity;
} Text;

enum { MAX_SYMBOLS = 2048, MAX_MEMBERS = 48, MAX_TYPES = 128, MAX_KERNELS = 64 };

typedef struct Member {
    const char *type, *name;
    int count; // of an array; 0 for a single value
} Member;

typedef struct Struct {
    const char *name;
    int member_count;
    Member members[MAX_MEMBERS];
} Struct;

typedef struct Kernel {
    const Token *name;
    const Struct *arguments;
    const char *form; // LANE, STRIP or WORKGROUP
    bool uses_workgroups;

} Kernel;

// A function, or an integer constant.
typedef struct Symbol {
    const char *name;
    bool is_function;
    int value;
} Symbol;

// One kernel file and what it includes.
typedef struct Module {
    Text wgsl; // with a form feed between source files
    int struct_count, kernel_count, symbol_count;
    Struct structs[MAX_TYPES];
    Kernel kernels[MAX_KERNELS];
    Symbol symbols[MAX_SYMBOLS];
} Module;

// support.c
[[noreturn]] void fail_at(const Token *at, const char *format, ...) PRINTF(2);
void *allocate(size_t bytes);
void append(Text *text, const char *format, ...) PRINTF(2);
char *format_string(const char *format, ...) PRINTF(1);
char *read_file(const char *path); // null if it cannot be read
bool is_equal(const char *a, const char *b);
bool is_in_list(const char *word, const char *list); // list: " one two "

// tokens.c: follows quoted includes under `root`, each once. The last token is END.
const Token *tokenize(const char *path, const char *root);

// names.c
const char *get_wgsl_name(const char *name);
const char *get_wgsl_type(const Module *module, const char *type); // null if unknown
const Struct *find_struct(const Module *module, const char *name);
void add_symbol(Module *module, const Token *at, Symbol symbol);
const Symbol *find_symbol(const Module *module, const char *name, bool is_function);
void add_primitives(Module *module, const char *wgsl);

// rewrite.c
void rewrite(Module *module, const Token *tokens);

// optimizer/parse.c. A declaration replaces an earlier one of the same name. The back end supplies
// the external ones when it compiles a pipeline, so they are not inlined.
void parse_declarations(const char *wgsl, bool is_external);

// optimizer/optimize.c. Returns a module whose only function is the `main` of `entry_wgsl`.
const char *optimize_entry(const char *entry_wgsl);

// entries.c
const char *generate_cpu_entries(const Module *module, const char *source);
const char *generate_kernel_tables(const Module *module);
const char *generate_wgsl(const Module *module);
