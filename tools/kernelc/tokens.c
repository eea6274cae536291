#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "kernelc.h"

enum { MAX_TOKENS = 200000 };

typedef struct Reader {
    const char *root;
    Text included; // the names, between spaces
    Token *tokens;
    int count;
} Reader;

static void read_source(Reader *reader, const char *path, const Token *from);

static void read_directive(Reader *reader, const Token *at) {
    char name[256];
    if (is_equal(at->text, "#pragma once"))
        return;
    if (sscanf(at->text, "#include \"%255[^\"]\"", name) != 1)
        fail_at(at, "unsupported directive `%s`, expected #pragma once or a quoted #include",
                at->text);
    if (is_in_list(name, reader->included.chars))
        return;
    append(&reader->included, "%s ", name);
    read_source(reader, format_string("%s/%s", reader->root, name), at);
}

static size_t scan_token(const char *at, TokenKind *kind) {
    size_t length = 0;
    *kind = isdigit((unsigned char)*at) ? NUMBER : WORD;
    while (isalnum((unsigned char)at[length]) || at[length] == '_' ||
           (*kind == NUMBER && at[length] == '.') ||
           (*kind == NUMBER && at[length] == '-' && at[length - 1] == 'e' && at[1] != 'x'))
        length++;
    if (length)
        return length;
    *kind = SYMBOL;
    if (*at == '"') // the message of a static_assert
        return 1 + strcspn(at + 1, "\"\n") + (at[1 + strcspn(at + 1, "\"\n")] == '"');
    if (*at == '#')
        return strcspn(at, "\r\n");
    const char two[3] = {at[0], at[1], 0};
    return is_in_list(two, " -> ++ -- += -= *= /= |= &= == != <= >= && || << >> ") && at[1] ? 2 : 1;
}

static void read_source(Reader *reader, const char *path, const Token *from) {
    const char *at = read_file(path);
    if (!at)
        fail_at(from, "cannot read %s", path);
    Token token = {.file = path, .line = 1};
    while (*at) {
        if (isspace((unsigned char)*at)) {
            token.line += *at++ == '\n';
        } else if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\n");
        } else {
            const size_t length = scan_token(at, &token.kind);
            token.text = format_string("%.*s", (int)length, at);
            at += length;
            if (token.text[0] == '#')
                read_directive(reader, &token);
            else if (reader->count + 1 < MAX_TOKENS)
                reader->tokens[reader->count++] = token;
            else
                fail_at(&token, "the kernel file has more than %d tokens", MAX_TOKENS);
        }
    }
    reader->tokens[reader->count] = (Token){END, "the end of the file", path, token.line};
}

const Token *tokenize(const char *path, const char *root) {
    Reader reader = {.root = root, .tokens = allocate(MAX_TOKENS * sizeof(Token))};
    append(&reader.included, " device/language.h device/launch.h "); // implemented in WGSL
    read_source(&reader, path, nullptr);
    return reader.tokens;
}
