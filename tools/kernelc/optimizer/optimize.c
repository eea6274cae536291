#include "instructions.h"

const char *optimize_entry(const char *entry_wgsl) {
    parse_declarations(entry_wgsl, false);
    const Global *entry = find_global("main");
    Block *body = open_block();
    Value arguments[MAX_OPERANDS] = {}, *argument = arguments;
    for (const Node *parameter = entry->members; parameter; parameter = parameter->next)
        *argument++ = split_vector(emit((Instruction){
            .kind = PURE, .type = resolve_type(parameter->type), .format = parameter->text}));
    call_function(entry, arguments);
    close_block();
    return print_module(entry, body);
}
