#include "core/keys.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/date.h"

enum { MAX_POINT_COUNT = 1 << 24 };

// Sets an error that starts with the quoted name of `key`, an RnKeyInfo; evaluates to RN_INVALID.
#define REJECT_KEY(context, key, format, ...)                                                      \
    RN_INVALID_ARGUMENT(context, (key)->name, "\"%s\" " format,                                    \
                        (key)->name __VA_OPT__(, ) __VA_ARGS__)

const char *const rn_shape_names[] = {"circle", "box", "polygon", "file", nullptr};
const char *const rn_side_keys[] = {"boundary.x_min", "boundary.x_max", "boundary.y_min",
                                    "boundary.y_max"};

RnStatus rn_key_check_number(RnContext *context, const RnKeyInfo *key, double value) {

    if (!isfinite(value))
        return REJECT_KEY(context, key, "must be a finite number, not NaN or infinity");
    if (key->above_low && value <= key->low)
        return REJECT_KEY(context, key, "must be above %.10g, not %.10g", key->low, value);
    if (value < key->low)
        return REJECT_KEY(context, key, "must be at least %.10g, not %.10g", key->low, value);
    if (value > key->high)
        return REJECT_KEY(context, key, "must be at most %.10g, not %.10g", key->high, value);
    return RN_OK;
}

static RnStatus read_number(RnContext *context, const RnKeyInfo *key, const char *text,
                            double *value) {
    if (!rn_parse_number(text, value))
        return REJECT_KEY(
            context, key, "must be a number, not \"%.80s\"%s", text,
            strchr(text, ',') ? " (write decimals with a point, and lists in brackets)" : "");
    return rn_key_check_number(context, key, *value);
}

static RnStatus read_integer(RnContext *context, const RnKeyInfo *key, const char *text,
                             int *value) {
    double number;
    RN_TRY(read_number(context, key, text, &number));
    if (number != floor(number))
        return REJECT_KEY(context, key, "must be a whole number, not %.80s", text);
    *value = (int)number;
    return RN_OK;
}

// Returns 0 or 1, or -1 if `text` is not a boolean.
static int parse_boolean(const char *text) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (int k = 0; k < RN_COUNT(words); k++)
        if (strcasecmp(text, words[k]) == 0)
            return k % 2;
    return -1;
}

static RnStatus read_boolean(RnContext *context, const RnKeyInfo *key, const char *text,
                             bool *value) {
    const int boolean = parse_boolean(text);
    if (boolean < 0)
        return REJECT_KEY(context, key, "must be true or false, not \"%.80s\"", text);
    *value = boolean;
    return RN_OK;
}

static RnStatus read_choice(RnContext *context, const RnKeyInfo *key, const char *text,
                            int *value) {
    RnSuggestion suggestion = rn_begin_suggestion(text);
    const int boolean = parse_boolean(text);
    for (int k = 0; key->choices[k]; k++) {
        if (!*key->choices[k])
            continue;
        if (strcasecmp(text, key->choices[k]) == 0 ||
            (boolean >= 0 && boolean == parse_boolean(key->choices[k]))) {
            *value = k;
            return RN_OK;
        }
        rn_add_candidate(&suggestion, key->choices[k], strlen(key->choices[k]));
    }
    return RN_INVALID_ARGUMENT(context, key->name, "unknown value \"%.80s\" for \"%s\" (%s)", text,
                               key->name, rn_format_suggestion(&suggestion).text);
}

static RnStatus read_seed(RnContext *context, const RnKeyInfo *key, const char *text,
                          uint64_t *value) {
    if (strlen(text) != 16 || strspn(text, "0123456789abcdefABCDEF") != 16)
        return REJECT_KEY(context, key, "must be 16 hexadecimal digits, not \"%.80s\"", text);
    *value = strtoull(text, nullptr, 16);
    return RN_OK;
}

static RnStatus read_date(RnContext *context, const RnKeyInfo *key, const char *text,
                          double *seconds) {
    if (rn_parse_date(text, seconds) && rn_is_date_in_range(*seconds))
        return RN_OK;
    return REJECT_KEY(context, key,
                      "has \"%.80s\", expected an ISO 8601 date such as 2024-05-01T13:30:00Z",
                      text);
}

// Sets the bit of one choice.
static RnStatus read_flag(RnContext *context, const RnKeyInfo *key, const char *text,
                          uint32_t *flags) {
    int bit;
    RN_TRY(read_choice(context, key, text, &bit));
    *flags |= 1u << bit;
    return RN_OK;
}

RnStatus rn_key_read(RnContext *context, const RnKey *key, const char *text, void *def, int index) {
    void *member = (char *)def + key->offset;
    switch (key->info.type) {
    case RN_KEY_INTEGER:
    case RN_KEY_WAVENUMBERS:
        return read_integer(context, &key->info, text, (int *)member + index);
    case RN_KEY_BOOLEAN:
    case RN_KEY_GROUP:
        return read_boolean(context, &key->info, text, member);
    case RN_KEY_CHOICE:
    case RN_KEY_BOUNDARY:
        return read_choice(context, &key->info, text, member);
    case RN_KEY_FLAGS:
        return read_flag(context, &key->info, text, member);
    case RN_KEY_SEED:
        return read_seed(context, &key->info, text, member);
    case RN_KEY_DATE:
        return read_date(context, &key->info, text, (double *)member + index);
    case RN_KEY_TABLE:
        return read_number(context, &key->info, text, &((RnTable *)member)[index].constant);
    case RN_KEY_TEXT:
        *(const char **)member = text;
        return RN_OK;
    default: // a field's constant is its first member
        return read_number(context, &key->info, text, (double *)member + index);
    }
}

void rn_keys_set_defaults(RnKeys keys, void *def) {
    RnContext unused; // the table's defaults are valid
    for (const RnKey *key = keys.keys; key < keys.keys + keys.count; key++) {
        const char *fallback = key->info.fallback;
        const RnKeyType type = key->info.type;
        void *member = (char *)def + key->offset;
        double *numbers = member;
        if (key->members && !key->item_size)
            rn_keys_set_defaults(*key->members, member);
        if (!fallback && (type == RN_KEY_FIELD || type == RN_KEY_TABLE || type == RN_KEY_CURVE ||
                          type == RN_KEY_POINT_VALUES || key->absent_is_nan))
            *numbers = NAN;
        if (!fallback || strcmp(fallback, "[]") == 0 || strcmp(fallback, "{}") == 0)
            continue;
        for (int index = 0; index < rn_count_key_components(key); index++) {
            (void)rn_key_read(&unused, key, fallback, def, index);
            if (type == RN_KEY_GRAVITY) // the fallback is the magnitude
                numbers[index] = index == 1 ? -numbers[index] : 0;
        }
    }
}

static RnStatus check_numbers(RnContext *context, const RnKey *key, const void *member) {
    const bool integers = key->info.type == RN_KEY_INTEGER;
    double values[3];
    bool absent = !key->info.fallback;
    for (int k = 0; k < rn_count_key_components(key); k++) {
        values[k] = integers ? ((const int *)member)[k] : ((const double *)member)[k];
        absent = absent && (key->info.type == RN_KEY_FIELD || key->absent_is_nan ? isnan(values[k])
                                                                                 : values[k] == 0);
    }
    const bool zero_is_valid = key->info.low < 0 && key->info.type == RN_KEY_NUMBER;
    if (absent && key->info.required && !zero_is_valid)
        return REJECT_KEY(context, &key->info, "must be given");
    for (int k = 0; k < rn_count_key_components(key) && !absent; k++)
        RN_TRY(rn_key_check_number(context, &key->info, values[k]));
    return RN_OK;
}

static RnStatus check_choice(RnContext *context, const RnKeyInfo *key, int value) {
    for (int k = 0; key->choices[k]; k++)
        if (k == value && *key->choices[k])
            return RN_OK;
    RnSuggestion accepted = rn_begin_suggestion("");
    for (const char *const *choice = key->choices; *choice; choice++)
        if (**choice)
            rn_add_candidate(&accepted, *choice, strlen(*choice));
    return REJECT_KEY(context, key, "is %d, expected the enumerator for one of: %s", value,
                      accepted.candidates.text);
}

static RnStatus check_flags(RnContext *context, const RnKeyInfo *key, uint32_t flags) {
    int bit_count = 0;
    while (key->choices[bit_count])
        bit_count++;
    return flags >> bit_count ? REJECT_KEY(context, key, "is %#x, expected only the bits %#x",
                                           flags, (1u << bit_count) - 1)
                              : RN_OK;
}

// `noun` names the items in the message.
static RnStatus check_count(RnContext *context, const RnKeyInfo *key, const void *items, int count,
                            int max_count, const char *noun) {
    if (count < 0 || count > max_count)
        return REJECT_KEY(context, key, "takes up to %d %s, not %d", max_count, noun, count);
    return count && !items
               ? REJECT_KEY(context, key, "has %d %s, but their array is NULL", count, noun)
               : RN_OK;
}

static RnStatus check_wavenumbers(RnContext *context, const RnKeyInfo *key,
                                  const RnWavenumbers *list) {
    RN_TRY(check_count(context, key, list->cycles, list->count, RN_MAX_MODES, "modes"));
    for (int k = 0; k < list->count; k++) {
        RN_TRY(rn_key_check_number(context, key, list->cycles[k][0]));
        RN_TRY(rn_key_check_number(context, key, list->cycles[k][1]));
        if (!list->cycles[k][0] && !list->cycles[k][1])
            return REJECT_KEY(context, key, "cannot have the mode [0, 0]");
    }
    return RN_OK;
}

// `argument` names the first column.
static RnStatus check_rows(RnContext *context, const RnKeyInfo *key, const RnTable *table,
                           const char *argument) {
    RN_TRY(check_count(context, key, table->rows, table->count, INT_MAX, "rows"));
    for (int k = 0; k < table->count; k++) {
        const double *row = table->rows + 2 * (size_t)k;
        if (!isfinite(row[0]))
            return REJECT_KEY(context, key, "has the %s %g at row index %d, expected a finite %s",
                              argument, row[0], k, argument);
        if (k && row[0] < row[-2])
            return REJECT_KEY(context, key,
                              "has the %s %.10g at row index %d after %.10g, expected %ss in order",
                              argument, row[0], k, row[-2], argument);
        RN_TRY(rn_key_check_number(context, key, row[1]));
    }
    return RN_OK;
}

// For a member whose array is empty.
static RnStatus check_constant(RnContext *context, const RnKeyInfo *key, double constant) {
    return key->required || key->fallback || !isnan(constant)
               ? rn_key_check_number(context, key, constant)
               : RN_OK;
}

static RnStatus check_table(RnContext *context, const RnKeyInfo *key, const RnTable *table) {
    return table->count ? check_rows(context, key, table, "time")
                        : check_constant(context, key, table->constant);
}

static RnStatus check_tables(RnContext *context, const RnKey *key, const void *tables) {
    for (int k = 0; k < rn_count_key_components(key); k++)
        RN_TRY(check_table(context, &key->info, (const RnTable *)tables + k));
    return RN_OK;
}

static RnStatus check_point_values(RnContext *context, const RnKeyInfo *key,
                                   const RnPointValues *list) {
    RN_TRY(check_count(context, key, list->values, list->count, MAX_POINT_COUNT, "values"));
    for (int k = 0; k < list->count; k++)
        RN_TRY(rn_key_check_number(context, key, list->values[k]));
    return list->count ? RN_OK : check_constant(context, key, list->constant);
}

static RnStatus check_points(RnContext *context, const RnKeyInfo *key, const RnPoints *points) {
    RN_TRY(
        check_count(context, key, points->coordinates, points->count, MAX_POINT_COUNT, "points"));
    for (int k = 0; k < 2 * points->count; k++)
        RN_TRY(rn_key_check_number(context, key, points->coordinates[k]));
    return RN_OK;
}

// Prefixes a member's error with the enclosing key. `index` is -1 outside a list.
static RnStatus check_members(RnContext *context, const RnKey *key, const void *member, int index) {
    if (!key->members || rn_keys_check(context, *key->members, member) == RN_OK)
        return RN_OK;
    char outer[RN_KEY_LENGTH];
    snprintf(outer, sizeof outer, index < 0 ? "%s" : "%s.%d", key->info.name, index);
    return RN_INVALID_ARGUMENT(context, outer, "in \"%s\", %s", outer, context->error);
}

static RnStatus check_list(RnContext *context, const RnKey *key, const RnList *list) {
    RN_TRY(
        check_count(context, &key->info, list->items, list->count, (int)key->info.high, "items"));
    for (int k = 0; k < list->count; k++)
        RN_TRY(
            check_members(context, key, (const char *)list->items + (size_t)k * key->item_size, k));
    return RN_OK;
}

static RnStatus check_key(RnContext *context, const RnKey *key, const void *member) {
    switch (key->info.type) {
    case RN_KEY_NUMBER:
    case RN_KEY_INTEGER:
    case RN_KEY_GRAVITY:
    case RN_KEY_FIELD:
    case RN_KEY_DIAGONAL:
        return check_numbers(context, key, member);
    case RN_KEY_FLAGS:
        return check_flags(context, &key->info, *(const uint32_t *)member);
    case RN_KEY_CHOICE:
    case RN_KEY_BOUNDARY:
        RN_TRY(check_choice(context, &key->info, *(const int *)member));
        [[fallthrough]];
    case RN_KEY_GROUP:
    case RN_KEY_MAP:
        return check_members(context, key, member, -1);
    case RN_KEY_LIST:
        return check_list(context, key, member);
    case RN_KEY_TABLE:
        return check_tables(context, key, member);
    case RN_KEY_POINTS:
        return check_points(context, &key->info, member);
    case RN_KEY_POINT_VALUES:
        return check_point_values(context, &key->info, member);
    case RN_KEY_CURVE:
        return check_rows(context, &key->info, member, key->argument_name);
    case RN_KEY_WAVENUMBERS:
        return check_wavenumbers(context, &key->info, member);
    default:
        return RN_OK;
    }
}

RnStatus rn_keys_check(RnContext *context, RnKeys keys, const void *def) {
    for (const RnKey *key = keys.keys; key < keys.keys + keys.count; key++) {
        RN_TRY(check_key(context, key, (const char *)def + key->offset));
        if (key->table_offset)
            RN_TRY(check_tables(context, key, (const char *)def + key->table_offset));
    }
    return RN_OK;
}
