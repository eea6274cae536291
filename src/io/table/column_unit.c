// The unit of a table's column: in brackets, in a row of units, or as a suffix of its name.
#include "io/table/table.h"

#include "core/date.h"

#ifdef __wasm__
#define UNKNOWN_UNIT "is not supported in the browser"
#else
#define UNKNOWN_UNIT "is unknown"
#endif

typedef struct UnitText {
    char text[RN_MAX_UNIT_LENGTH];
} UnitText;

// The column whose unit is being read.
typedef struct Column {
    RnTableReader *reader;
    const RnCell *name;
    int line_number;
    const char *target; // the key's unit, or "s" for the time
    RnUnitConversion *conversion;
} Column;

static UnitText copy_trimmed(const char *start, const char *end) {
    while (start < end && *start == ' ')
        start++;
    while (start < end && end[-1] == ' ')
        end--;
    UnitText unit;
    snprintf(unit.text, sizeof unit.text, "%.*s", (int)(end - start), start);
    return unit;
}

static bool is_listed(const char *word, const char *list) {
    for (size_t length; (length = strcspn(list, " ")); list += length + (list[length] != 0))
        if (length == strlen(word) && strncasecmp(word, list, length) == 0)
            return true;
    return false;
}

// The last outermost pair of round or square brackets.
static bool find_brackets(const RnCell *cell, const char **opening, const char **closing) {
    int depth = 0;
    for (const char *character = cell->text + cell->length; character-- > cell->text;) {
        if ((*character == ')' || *character == ']') && depth++ == 0)
            *closing = character;
        if ((*character == '(' || *character == '[') && depth > 0) {
            depth--;
            if (depth == 0) {
                *opening = character;
                return true;
            }
        }
    }
    return false;
}

// The end of a name without a last word such as the "navd88" of "stage_ft_navd88".
static const char *strip_datum(const RnCell *name) {
    const char *end = name->text + name->length, *word = end;
    while (word > name->text && !strchr("_ ", word[-1]))
        word--;
    return word > name->text &&
                   is_listed(copy_trimmed(word, end).text,
                             "aod od odn asl amsl msl ahd navd navd88 ngvd ngvd29 nap nhn cd mllw")
               ? word - 1
               : end;
}

// Advances *start to the next shorter suffix of the name that spells a unit; it starts as nullptr.
// "q_l_s" has the suffixes l/s and s.
static bool find_next_suffix(const RnCell *name, const char **start, UnitText *unit) {
    const char *end = strip_datum(name);
    for (*start = *start ? *start + 1 : name->text; *start < end; ++*start) {
        if (*start > name->text && !strchr("_ /", (*start)[-1]))
            continue;
        *unit = copy_trimmed(*start, end);
        if (!rn_is_common_unit(unit->text))
            for (char *mark = unit->text; (mark = strchr(mark, '_'));)
                *mark = '/';
        if (rn_is_common_unit(unit->text))
            return true;
    }
    return false;
}

int rn_measure_column_name(const RnCell *name) {
    const char *end = nullptr, *closing;
    UnitText unit;
    if (!find_brackets(name, &end, &closing)) {
        end = name->text; // the whole name is not a suffix
        if (!find_next_suffix(name, &end, &unit))
            return name->length;
    }
    while (end > name->text && strchr("_ /", end[-1]))
        end--;
    return (int)(end - name->text);
}

static RnStatus convert_unit(const Column *column, const char *unit) {
    const RnTableReader *reader = column->reader;
    const RnStatus status =
        rn_find_unit_conversion(reader->context, unit, column->target, column->conversion);
    return status == RN_OK
               ? RN_OK
               : RN_INVALID_LINE(reader, column->line_number, "%s", rn_last_error(reader->context));
}

static RnStatus reject_unit(const Column *column, const char *unit, RnUnitMatch match) {
    if (match == RN_UNIT_AMBIGUOUS)
        return RN_INVALID_LINE(
            column->reader, column->line_number,
            "column \"%.*s\" is in Fahrenheit, and the scene's temperatures are not in kelvin; "
            "give them in kelvin or, if they are in Fahrenheit too, remove the unit from the name",
            column->name->length, column->name->text);
    return RN_INVALID_LINE(column->reader, column->line_number,
                           "the unit \"%s\" of column \"%.*s\" %s, expected %s or a unit that "
                           "converts to it; end the name with its unit in brackets",
                           unit, column->name->length, column->name->text,
                           match == RN_UNIT_UNKNOWN ? UNKNOWN_UNIT : "has another dimension",
                           *column->target ? column->target : "1");
}

// A time may count from a date, as in the CF conventions: "hours since 2024-05-01".
static RnStatus read_stated_unit(const Column *column, UnitText unit) {
    if (!*unit.text || strcmp(unit.text, "-") == 0)
        return RN_OK;
    char *since = strstr(unit.text, " since ");
    double epoch = 0;
    if (since && column->conversion == &column->reader->columns[0].conversion) {
        column->reader->has_dates = rn_parse_date(since + strlen(" since "), &epoch);
        *since = 0; // otherwise it counts from the start of the run: "hours since start"
        if (!column->reader->has_dates && strpbrk(since + 1, "0123456789"))
            return RN_INVALID_LINE(
                column->reader, column->line_number,
                "the time counts \"%s\", expected a date such as 2024-05-01 13:30", since + 1);
    }
    RN_TRY(convert_unit(column, unit.text));
    column->conversion->offset += epoch;
    return column->conversion->match == RN_UNIT_CONVERTIBLE
               ? RN_OK
               : reject_unit(column, unit.text, column->conversion->match);
}

// These suffixes are often part of a name: q_min is a minimum, level_us is upstream and h is a
// level. They count as units only if they convert to the target.
static bool is_ordinary_word(const char *suffix) {
    return is_listed(
        copy_trimmed(suffix, suffix + strcspn(suffix, "/-0123456789")).text,
        "c d f g h k l s in us ms ls min bar deg hr hour day week month year foot yard mile mi");
}

// "q_in_min" is not inches per minute. A slash or "per" in the file does indicate a unit.
static bool is_part_of_name(const char *start, const char *unit) {
    const UnitText written = copy_trimmed(start, start + strlen(unit));
    return !strchr(written.text, '/') && !strstr(written.text, "per") &&
           (is_ordinary_word(unit) || strchr(unit, ' '));
}

static RnStatus read_suffix(const Column *column) {
    const RnCell *name = column->name;
    if (strcmp(column->target, "s") != 0 && name->length == 1) // a symbol, such as g or F
        return RN_OK;
    UnitText unit, rejected = {""};
    RnUnitMatch rejected_match = RN_UNIT_UNKNOWN;
    for (const char *start = nullptr; find_next_suffix(name, &start, &unit);) {
        const bool is_inch = strcasecmp(unit.text, "in") == 0;
        if (is_inch && (strcmp(column->target, "m") == 0 || strcmp(column->target, "mm/h") == 0))
            return RN_INVALID_LINE(column->reader, column->line_number,
                                   "\"in\" in column \"%.*s\" may be a word or the inch; end the "
                                   "name with its unit in brackets, such as (%s)",
                                   name->length, name->text, column->target);
        RN_TRY(convert_unit(column, unit.text));
        if (column->conversion->match == RN_UNIT_CONVERTIBLE)
            return RN_OK;
        if (column->conversion->match == RN_UNIT_AMBIGUOUS ||
            (!is_part_of_name(start, unit.text) && !*rejected.text)) {
            rejected = unit;
            rejected_match = column->conversion->match;
        }
    }
    *column->conversion = (RnUnitConversion){.scale = 1};
    const UnitText whole = copy_trimmed(name->text, name->text + name->length);
    const char *suffix = strrchr(whole.text, '_');
    if (!*rejected.text && suffix && strchr(suffix, '/'))
        return read_stated_unit(column, copy_trimmed(suffix + 1, suffix + strlen(suffix)));
    return *rejected.text ? reject_unit(column, rejected.text, rejected_match) : RN_OK;
}

RnStatus rn_read_column_unit(RnTableReader *reader, int position) {
    const int index = reader->columns[position].index;
    reader->columns[position].conversion = (RnUnitConversion){.scale = 1};
    if (index >= reader->names.cell_count || (position == 0 && reader->has_dates))
        return RN_OK;
    const char *argument_unit = rn_is_curve(reader) ? reader->request->argument_unit : "s";
    Column column = {reader, &reader->names.cells[index], reader->names_line,
                     position ? reader->request->unit : argument_unit,
                     &reader->columns[position].conversion};
    const RnCell *unit = &reader->units.cells[index];
    const char *opening, *closing;
    if (index < reader->units.cell_count && unit->length &&
        !(unit->length == 1 && *unit->text == '-')) {
        column.line_number = reader->units_line;
        const bool has_brackets = find_brackets(unit, &opening, &closing) && opening == unit->text;
        return read_stated_unit(&column, has_brackets
                                             ? copy_trimmed(opening + 1, closing)
                                             : copy_trimmed(unit->text, unit->text + unit->length));
    }
    return find_brackets(column.name, &opening, &closing)
               ? read_stated_unit(&column, copy_trimmed(opening + 1, closing))
               : read_suffix(&column);
}
