#include <stdio.h>

#include "kernelc.h"

// An unchanged file keeps its timestamp, so that nothing is recompiled.
static void write_if_changed(const char *path, const char *text) {
    const char *previous = read_file(path);
    if (previous && is_equal(previous, text))
        return;
    FILE *file = fopen(path, "w");
    if (!file || fputs(text, file) < 0 || fclose(file) != 0)
        fail_at(nullptr, "cannot write %s", path);
}

static void load_primitives(Module *module, const char *root, const char *name, bool is_external) {
    const char *path = format_string("%s/device/webgpu/%s", root, name), *wgsl = read_file(path);
    if (!wgsl)
        fail_at(nullptr, "cannot read %s", path);
    add_primitives(module, wgsl);
    parse_declarations(wgsl, is_external);
}

int main(int argc, char **argv) {
    if (argc != 4)
        fail_at(nullptr, "usage: kernelc SOURCE_ROOT KERNEL_FILE OUTPUT_PREFIX");
    const char *root = argv[1], *source = argv[2], *output = argv[3];

    Module *module = allocate(sizeof *module);
    load_primitives(module, root, "language.wgsl", false);
    load_primitives(module, root, "workgroup_memory.wgsl", true);
    rewrite(module, tokenize(source, root));
    if (!module->kernel_count)
        fail_at(nullptr, "%s defines no kernel", source);

    write_if_changed(format_string("%s.h", output), generate_cpu_entries(module, source));
    write_if_changed(format_string("%s_table.c", output), generate_kernel_tables(module));
    write_if_changed(format_string("%s.h.wgsl", output), generate_wgsl(module));
    return 0;
}
