// Unit conversion through UDUNITS-2.
#include <math.h>
#include <pthread.h>
#include <udunits2.h>

#include "io/library.h"
#include "io/units.h"

// clang-format off
#define FUNCTIONS(f)                                                                               \
    f(cv_convert_double) f(cv_free) f(ut_free) f(ut_get_converter) f(ut_ignore) f(ut_parse)        \
    f(ut_read_xml) f(ut_set_error_message_handler)
// clang-format on

typedef struct Udunits {
    FUNCTIONS(RN_FUNCTION_MEMBER)
} Udunits;

// The library's parser and status are global. rn_lock_libraries cannot be used, because raster
// readers convert units while they hold it.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static ut_system *unit_system; // loaded once; lives as long as the library

// A relocated installation, such as conda's, has its database under its own prefix, not at the
// compiled-in path.
static ut_system *read_database(const Udunits *udunits) {
    char path[PATH_MAX];
    const bool has_local_database =
        rn_find_library_data((void *)udunits->ut_parse, "udunits/udunits2.xml", path);
    return udunits->ut_read_xml(has_local_database ? path : nullptr);
}

static RnUnitConversion find_conversion(const Udunits *udunits, const char *unit,
                                        const char *target) {
    ut_unit *from = udunits->ut_parse(unit_system, unit, UT_UTF8);
    ut_unit *to = udunits->ut_parse(unit_system, target, UT_UTF8);
    cv_converter *converter = from && to ? udunits->ut_get_converter(from, to) : nullptr;
    RnUnitConversion conversion = {.match = from ? RN_UNIT_INCOMPATIBLE : RN_UNIT_UNKNOWN};
    if (converter) {
        const double probe = 1 << 20; // large, so that subtracting the offset loses no digits
        const double offset = udunits->cv_convert_double(converter, 0);
        const double scale = (udunits->cv_convert_double(converter, probe) - offset) / probe;
        // It also converts a unit to its reciprocal (s/m to m/s), and logarithmic units.
        const double residual = udunits->cv_convert_double(converter, 1) - (scale + offset);
        if (scale > 0 && fabs(residual) < 1e-9 * (scale + fabs(offset)))
            conversion = (RnUnitConversion){RN_UNIT_CONVERTIBLE, scale, offset};
        udunits->cv_free(converter);
    }
    udunits->ut_free(from);
    udunits->ut_free(to);
    return conversion;
}

RnStatus rn_compare_units(RnContext *context, const char *unit, const char *target,
                          RnUnitConversion *conversion) {
    Udunits udunits;
    RN_TRY(rn_load_library(context, &rn_udunits_library, "converting a unit",
                           FUNCTIONS(RN_FUNCTION_NAME), &udunits));
    pthread_mutex_lock(&mutex);
    const ut_error_message_handler host_handler =
        udunits.ut_set_error_message_handler(udunits.ut_ignore);
    if (!unit_system)
        unit_system = read_database(&udunits);
    const bool has_database = unit_system;
    if (has_database)
        *conversion = find_conversion(&udunits, unit, target);
    udunits.ut_set_error_message_handler(host_handler);
    pthread_mutex_unlock(&mutex);
    return has_database
               ? RN_OK
               : RN_FILE_FAIL(context, RN_INVALID,
                              "converting \"%s\" requires the UDUNITS-2 database, which did not "
                              "load; install Debian's libudunits2-data, or set UDUNITS2_XML_PATH",
                              unit);
}
