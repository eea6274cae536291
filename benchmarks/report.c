// Prints a result as a line of text or as a JSON object.
#include "sweep.h"

#include <string.h>

static const char *get_item_name(const Benchmark *benchmark) {
    if (!benchmark->operation->call && benchmark->operand)
        return "particle";
    const bool is_picture = benchmark->operand && strstr(benchmark->operand, ".png");
    return is_picture ? "pixel" : benchmark->operation->item;
}

void print_result(const Run *run, const char *device) {
    const Benchmark *benchmark = run->benchmark;
    printf("%-27s %-28s %9.4f %-3s", benchmark->name, device, run->value, benchmark->unit);
    if (run->baseline > 0)
        printf(run->is_baseline_quoted ? "  %s %g (quoted), speedup %.2f"
                                       : "  %s %.4f, speedup %.2f",
               benchmark->baseline, run->baseline, run->baseline / run->value);
    if (run->item_count > 0)
        printf("per %-8s %6.0f B per cell", get_item_name(benchmark), run->cell_bytes);
    if (run->bandwidth_fraction > 0)
        printf("  %3.0f%% of %.0f GB/s", 100 * run->bandwidth_fraction, 1e-9 * run->bandwidth);
    printf("\n");
}

static void print_string_member(const char *key, const char *text) {
    printf(", \"%s\": ", key);
    print_json_string(stdout, text);
}

void print_json_result(const Run *run, const char *backend, const char *device) {
    const Benchmark *benchmark = run->benchmark;
    printf("{\"name\": \"%s\"", benchmark->name);
    print_string_member("backend", backend);
    print_string_member("device", device);
    printf(", \"value\": %.6g, \"unit\": \"%s\"", run->value, benchmark->unit);
    if (run->baseline > 0)
        printf(", \"peer\": \"%s\", \"peer_value\": %.6g, \"peer_quoted\": %s", benchmark->baseline,
               run->baseline, run->is_baseline_quoted ? "true" : "false");
    if (run->item_count > 0) { // with all that another front end needs to repeat the benchmark
        print_string_member("item", get_item_name(benchmark));
        printf(", \"items\": %.0f, \"cell_bytes\": %.6g, \"bandwidth\": %.6g, \"share\": %.3g, "
               "\"repeats\": %d",
               run->item_count, run->cell_bytes, run->bandwidth, run->bandwidth_fraction,
               run->repeat_count);
        print_string_member("activity", benchmark->operation->name);
        print_string_member("what", benchmark->operand ? benchmark->operand : "");
        print_string_member("scene", run->yaml);
    }
    printf("}");
}
