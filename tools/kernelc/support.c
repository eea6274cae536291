#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernelc.h"

void fail_at(const Token *at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (at)
        fprintf(stderr, "%s:%d: ", at->file, at->line);
    fputs("error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(1);
}

void *allocate(size_t bytes) {
    static alignas(16) char arena[512 << 20];
    static size_t used;
    bytes = (bytes + 15) / 16 * 16;
    if (bytes > sizeof arena - used)
        fail_at(nullptr, "out of memory: the kernel file needs more than %zu bytes", sizeof arena);
    used += bytes;
    return arena + used - bytes;
}

static void append_va_list(Text *text, const char *format, va_list arguments) {
    va_list copy;
    va_copy(copy, arguments);
    const size_t added = (size_t)vsnprintf(nullptr, 0, format, copy);
    va_end(copy);
    if (text->length + added >= text->capacity) {
        text->capacity = 2 * (text->length + added + 1);
        char *resized = allocate(text->capacity);
        if (text->chars)
            memcpy(resized, text->chars, text->length);
        text->chars = resized;
    }
    vsnprintf(text->chars + text->length, added + 1, format, arguments);
    text->length += added;
}

void append(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_va_list(text, format, arguments);
    va_end(arguments);
}

char *format_string(const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    append_va_list(&text, format, arguments);
    va_end(arguments);
    return text.chars;
}

char *read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return nullptr;
    Text text = {};
    char block[4096];
    while (!feof(file) && !ferror(file))
        append(&text, "%.*s", (int)fread(block, 1, sizeof block, file), block);
    fclose(file);
    return text.chars;
}

bool is_equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

bool is_in_list(const char *word, const char *list) {
    const size_t length = strlen(word);
    for (const char *at = list; length && (at = strstr(at + 1, word));)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}
