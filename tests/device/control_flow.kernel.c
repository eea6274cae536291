// Control flow, aggregates and constant expressions that kernelc's optimizer must preserve.
#include "../tests/device/control_flow_kernels.h"
#include "device/language.h"

typedef struct Triple {
    int values[3];
} Triple;

KERNEL_FUNCTION int return_from_nested_loops(int n) {
    for (int a = 1; a < n; a++)
        for (int b = a; b < n; b += 2)
            if (a * b == n + 1)
                return 100 * a + b;
    return -1;
}

KERNEL_FUNCTION int return_from_unrolled_loop(int n) {
    int sum = 0;
    for (int k = 0; k < 5; k++) {
        if (n % 7 > 1) {
            sum += 10;
            if (n % 7 == k)
                return sum + k;
        }
        sum += 100;
    }
    for (int k = 1; k < 8; k += 3)
        sum += k * n;
    return -sum;
}

KERNEL_FUNCTION int break_and_continue(int n) {
    int sum = 0, k = 0;
    for (k = 0; k < 12; k++) {
        if ((k + n) % 3 == 0)
            continue;
        for (int m = 0; m < n; m++) {
            if (m > k)
                break;
            sum += m;
        }
        if (sum > 2 * n)
            break;
        sum++;
    }
    return 100 * sum + k;
}

KERNEL_FUNCTION int swap_in_loop(int n) {
    int a = 1, b = 2, remaining = n;
    while (remaining > 0 && a + b < 1000) {
        const int previous = a;
        a = b;
        b = previous + remaining;
        remaining--;
    }
    return 1000 * a + b;
}

KERNEL_FUNCTION int index_by_variable(const EvaluateCases *args, int n) {
    Triple triples[2];
    for (int k = 0; k < 6; k++)
        triples[k / 3].values[k % 3] = k;
    for (int k = 0; k < n; k++)
        triples[k % 2].values[k % 3] += args->table[k % 5];
    const Triple copy = triples[n % 2];
    triples[n % 2].values[0] = 7;
    return copy.values[0] + 1000 * triples[0].values[n % 3];
}

KERNEL_FUNCTION int fold_constants(int n, int divisor, int count) {
    const int quotients = -7 / divisor + 10 * (-7 % divisor) + 100 * (-7 >> count) + (3 << count);
    return quotients + to_int(-2.75f * to_float(divisor)) + (n * (count - 1) + (n & -1) - (0 - n));
}

KERNEL_FUNCTION int merge_branches(int n) {
    int x = n, y = 3;
    bool is_large = n > 40;
    if (n % 2 == 0) {
        x /= 3;
        is_large = true;
    } else if (n % 3 == 0 || n == 5) {
        y = x % 5;
        is_large = false;
    }
    if (!is_large)
        y = -y;
    return 100 * x + y;
}

WORKGROUP_KERNEL evaluate_cases(const EvaluateCases *args, Workgroup group) {
    const int n = group.index, first = CASE_COUNT * n;
    const int results[7] = {return_from_nested_loops(n),
                            return_from_unrolled_loop(n),
                            break_and_continue(n),
                            swap_in_loop(n),
                            index_by_variable(args, n),
                            fold_constants(n, 2, 1),
                            merge_branches(n)};
    for (int k = 0; k < 7; k++)
        store_int(args->results, first + k, results[k]);

    // Two loads of one word, with a store between them.
    const int before = load_int(args->results, first);
    store_int(args->results, first, before + 5);
    store_int(args->results, first + 7, before * load_int(args->results, first));
}
