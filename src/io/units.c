// Rewrites engineers' spellings in the syntax of UDUNITS-2, which lacks some (cfs, hrs) and gives
// others another meaning: C is the coulomb, mph the milliphot and ms-1 the kilohertz.
#include "io/units.h"

#include <ctype.h>
#include <math.h>

// Each row is a UDUNITS-2 expression followed by its spellings. A lower-case spelling matches
// case-insensitively, and one of two or more letters also matches its plural.
// clang-format off
static const char *const spellings[] = {
    "s s sec second", "ms ms msec millisecond", "us us microsecond", "min min minute",
    "h h hr hour", "d d day", "week wk week", "month month", "year yr year",

    "m m metre meter maod mOD modn masl mamsl mahd mnap mnhn", "um um micron micrometre micrometer",
    "mm mm millimetre millimeter", "cm cm centimetre centimeter", "dm dm decimetre decimeter",
    "km km kilometre kilometer", "in in inch inches", "ft ft foot feet", "yd yd yard",
    "US_survey_foot usft ftus footus usfeet ussurveyfoot ussurveyfeet", "mile mi mile",
    "fathom fathom",

    "ML ML Ml megalitre megaliter", "mL ml millilitre milliliter", "L l litre liter",
    "gallon gal gallon",
    "m3/s cumec cms m3s m3s-1 m3ps", "ft3/s cfs cusec ft3s", "L/s lps ls ls-1", "L/min lpm lmin",
    "m3/h m3h m3hr", "m3/d m3d", "ML/d mld", "gallon/min gpm", "Mgallon/d mgd",

    "m/s mps ms-1", "ft/s fps", "km/h kph kmh kmph", "mile/h mph", "knot kn kt knot",
    "mm/h mmh mmhr mmph mmh-1", "mm/d mmd mmday", "in/h inh inhr iph",
    "m/s2 ms-2", "standard_free_fall g",

    "Pa pa pascal", "hPa hpa", "kPa kpa", "MPa MPa mpa", "mbar mb mbar millibar", "bar bar",
    "psi psi", "atm atm", "mmHg mmhg", "inHg inhg", "torr torr", "kg kg",

    "K k kelvin degk", "degC c degc degreec degreesc celsius degreecelsius degreescelsius",
    "degF f degf degreef degreesf fahrenheit degreefahrenheit degreesfahrenheit",

    "rad rad radian", "degree deg degree", "turn rev revolution", "rpm rpm", "turn/s rps", "Hz hz",
};

// In UTF-8, and then in Latin-1, which spreadsheets on Windows write.
static const char *const symbols[][2] = {
    {"\xc2\xb0", "deg"}, {"\xc2\xba", "deg"}, {"\xc2\xb9", "1"}, {"\xc2\xb2", "2"},
    {"\xc2\xb3", "3"}, {"\xe2\x81\xbb", "-"}, {"\xc2\xb5", "u"}, {"\xce\xbc", "u"},
    {"\xb0", "deg"}, {"\xb2", "2"}, {"\xb3", "3"}, {"\xb5", "u"},
    {" per ", "/"}, {"_per_", "/"}, {"^", ""}, {"**", ""},
};
// clang-format on

typedef struct Expression {
    char text[RN_MAX_UNIT_LENGTH];
    int known_count, unknown_count; // of its words
} Expression;

static void append_text(Expression *expression, const char *text, size_t length) {
    const size_t used = strlen(expression->text);
    snprintf(expression->text + used, sizeof expression->text - used, "%.*s", (int)length, text);
}

static bool matches_spelling(const char *word, const char *spelling, size_t length) {
    bool has_capitals = false;
    for (size_t k = 0; k < length; k++)
        has_capitals |= isupper((unsigned char)spelling[k]) != 0;
    return (has_capitals ? strncmp : strncasecmp)(word, spelling, length) == 0;
}

// The row of `spellings` that has the word, or nullptr.
static const char *find_spelling(const char *word, size_t length) {
    for (int k = 0; k < RN_COUNT(spellings); k++)
        for (const char *space = spellings[k]; (space = strchr(space + 1, ' '));)
            if (strcspn(space + 1, " ") == length && matches_spelling(word, space + 1, length))
                return spellings[k];
    return nullptr;
}

static bool append_known_word(Expression *expression, const char *word, size_t length) {
    const char *row = find_spelling(word, length);
    if (!row && length > 2 && tolower((unsigned char)word[length - 1]) == 's')
        row = find_spelling(word, length - 1);
    if (row)
        append_text(expression, row, strcspn(row, " "));
    expression->known_count += row != nullptr;
    return row;
}

static Expression replace_symbols(const char *text) {
    Expression plain = {0};
    while (*text) {
        int k = 0;
        while (k < RN_COUNT(symbols) && strncmp(text, symbols[k][0], strlen(symbols[k][0])) != 0)
            k++;
        if (k < RN_COUNT(symbols)) {
            append_text(&plain, symbols[k][1], strlen(symbols[k][1]));
            text += strlen(symbols[k][0]);
        } else {
            append_text(&plain, text++, 1);
        }
    }
    return plain;
}

// Handles "deg C" and "US survey foot". A short result is ignored, because "m s" is not the
// millisecond.
static bool append_joined_words(Expression *expression, const char *text) {
    Expression joined = {0};
    for (const char *character = text; *character; character++)
        append_text(&joined, character, strchr(" _", *character) ? 0 : 1);
    const size_t length = strlen(joined.text);
    return (length > 3 || length == strlen(text)) &&
           append_known_word(expression, joined.text, length);
}

static Expression rewrite_unit(const char *unit) {
    const Expression plain = replace_symbols(unit);
    Expression expression = {0};
    if (append_joined_words(&expression, plain.text))
        return expression;
    bool has_open_bracket = false; // mm/15min is mm/(15 min), and not (mm/15) min
    for (const char *text = plain.text; *text;) {
        size_t length = 0;
        while (isalpha((unsigned char)text[length]) || text[length] == '_' || (text[length] & 0x80))
            length++;
        if (!length || !append_known_word(&expression, text, length)) {
            expression.unknown_count += length > 0;
            length += length == 0;
            append_text(&expression, text, length);
        }
        if (!has_open_bracket && *text == '/' && isdigit((unsigned char)text[1])) {
            append_text(&expression, "(", 1);
            has_open_bracket = true;
        }
        text += length;
    }
    append_text(&expression, ")", has_open_bracket);
    return expression;
}

// The digits of a suffix are exponents, the 1 of 1/s, or the 15 of mm/15min. Others belong to the
// name, as in "wind_10m" and "level_m_2".
static bool has_numeric_factor(const char *text) {
    for (const char *digit = text; *(digit += strcspn(digit, "0123456789"));
         digit += strspn(digit, "0123456789")) {
        const bool is_exponent =
            digit > text && (isalpha((unsigned char)digit[-1]) || digit[-1] == '-');
        const bool is_interval = digit > text && digit[-1] == '(' &&
                                 isalpha((unsigned char)digit[strspn(digit, "0123456789")]);
        if (!is_exponent && !is_interval && strncmp(text, "1/", 2) != 0)
            return true;
    }
    return false;
}

bool rn_is_common_unit(const char *text) {
    const Expression expression = rewrite_unit(text);
    return expression.known_count && !expression.unknown_count &&
           !has_numeric_factor(expression.text);
}

// The length of the unit in "m AOD" or "ft above NAVD88", which name a vertical datum; or 0.
static size_t find_datum(const char *unit) {
    const size_t length = strcspn(unit, " ");
    const char *datum = unit + length + strspn(unit + length, " (");
    const bool is_downward = strncasecmp(datum, "below", 5) == 0 || // which changes the sign
                             strncasecmp(datum, "bgl", 3) == 0 || strncasecmp(datum, "bsl", 3) == 0;
    const bool is_factor = tolower((unsigned char)*datum) == 'x'; // "m x 100"
    return isalpha((unsigned char)*datum) && !is_downward && !is_factor ? length : 0;
}

RnStatus rn_find_unit_conversion(RnContext *context, const char *unit, const char *target,
                                 RnUnitConversion *conversion) {
    // A scene with small temperatures may be in Celsius, Fahrenheit or, if cryogenic, kelvin. So
    // Celsius and kelvin keep their values, and Fahrenheit is ambiguous.
    if (strcmp(target, "degC") == 0) {
        RN_TRY(rn_find_unit_conversion(context, unit, "K", conversion));
        if (conversion->match == RN_UNIT_CONVERTIBLE && conversion->offset != 0 &&
            fabs(conversion->scale - 1) > 1e-6)
            conversion->match = RN_UNIT_AMBIGUOUS;
        conversion->offset = 0;
        return RN_OK;
    }
    Expression expression = rewrite_unit(unit);
    // UDUNITS-2 has no dimension for angles, so it would take 1 Hz for 1 rad/s.
    if (strcmp(expression.text, "Hz") == 0 && strcmp(target, "rad/s") == 0)
        expression = (Expression){.text = "turn/s"};
    *conversion = (RnUnitConversion){RN_UNIT_CONVERTIBLE, 1, 0};
    // Manning's n has the same value in every system of units, and UDUNITS-2 has no cube root.
    if (strcmp(expression.text, target) == 0 || strcmp(target, "s/m^(1/3)") == 0)
        return RN_OK;
    RN_TRY(rn_compare_units(context, expression.text, target, conversion));
    // A kilogram of water on a square metre is a millimetre deep.
    if (conversion->match == RN_UNIT_INCOMPATIBLE && strncmp(target, "mm", 2) == 0)
        return rn_compare_units(context, expression.text, target[2] ? "kg/m2/h" : "kg/m2",
                                conversion);
    if (conversion->match == RN_UNIT_CONVERTIBLE || !expression.unknown_count ||
        strcmp(target, "m") != 0 || !find_datum(unit))
        return RN_OK;
    Expression length_unit = {0};
    append_text(&length_unit, unit, find_datum(unit));
    return rn_find_unit_conversion(context, length_unit.text, target, conversion);
}
