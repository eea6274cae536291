// Time tables as a scene reads them: layouts, units, dates, columns, and what is rejected.
#include "support/fixture.h"

#include <stdio.h>

#include "io/yaml_read.h"
#include "runnel/files.h"

#define SHALLOW "model: shallow\ndomain: {size: [400, 400], cells: [4, 4]}\ntime: {end: 10800}\n"
#define FLOW "model: flow\ndomain: {size: [1, 1], cells: [8, 8]}\n"
#define LIQUID                                                                                     \
    "model: liquid\ndomain: {size: [1, 1, 1], cells: [8, 8, 8]}\n"                                 \
    "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [1, 0.25, 1]}]}\n"
#define SOURCE_WITH(table)                                                                         \
    SHALLOW "sources: [{center: [200, 200], radius: 150, discharge: " table "}]"
#define SOURCE SOURCE_WITH("{table: table.csv}")
#define SOURCE_COLUMN(name) SOURCE_WITH("{table: table.csv, column: " name "}")
#define LEVEL SHALLOW "boundary: {x_min: {type: level, value: {table: table.csv}}}"
#define RAIN SHALLOW "rain_mm_per_hour: {table: table.csv}"
#define RATING(table) SHALLOW "boundary: {x_max: {type: rating_curve, table: " table "}}"
#define CIRCLE FLOW "solids: [{shape: circle, center: [0.5, 0.5], radius: 0.2, "

static RnScene *scene; // of the last check, which owns its tables
static RnPlan plan;

static RnStatus check_scene(RnContext *context, const char *yaml, const char *table) {
    rn_scene_destroy(scene);
    assert_ok(context, rn_bytes_save(context, table, strlen(table), "table.csv"));
    assert_ok(context, rn_scene_load(context, nullptr, &scene));
    assert_ok(context, rn_read_yaml(context, scene, "", yaml, strlen(yaml), "scene.yaml"));
    return rn_scene_check(scene, &plan);
}

static int destroy_scene(void **state) {
    rn_scene_destroy(scene);
    return destroy_contexts(state);
}

static const RnShallowDef *get_shallow(void) {
    return rn_scene_definition(scene);
}

static const RnFlowDef *get_flow(void) {
    return rn_scene_definition(scene);
}

static void assert_rows(const char *label, const RnTable *table, const double expected[4]) {
    if (table->count != 2)
        fail_msg("%s: %d rows, expected 2", label, table->count);
    for (int k = 0; k < 4; k++)
        if (!(fabs(table->rows[k] - expected[k]) <= 1e-7 * fabs(expected[k])))
            fail_msg("%s: number %d is %.12g, expected %.12g", label, k, table->rows[k],
                     expected[k]);
}

// Every table gives 1.5 m3/s at time 0, and -0.002 m3/s after a minute.
static void assert_discharges(RnContext *context, const char *yaml, const char *const *tables) {
    for (; *tables; tables++) {
        if (check_scene(context, yaml, *tables) != RN_OK)
            fail_msg("%s: %s", *tables, rn_last_error(context));
        assert_rows(*tables, &get_shallow()->sources.items[0].discharge,
                    (double[]){0, 1.5, 60, -0.002});
    }
}

static void test_layout_does_not_change_values(void **state) {
    static const char *const tables[] = {
        "0,1.5\n60,-0.002",
        ("\xef\xbb\xbfTide table\r\n2027\r\n\"time\",\"level\"\r\n\"0\",\"1.5\"\r\n\r\n60, "
         "-2.0E-03,\r\n,,\r\n"),
        "# by hand\nt;h\n0;1,5\n60;-0,002 # low\n",
        "0\t1,5\r60\t-2e-3\r",
        "0\t\t1.5\n60 \t-0.002\n",
        "Gauge 5 at the quay\n0 1,5\n60 -0,002\n",
        "t,h,flag\n0,\"1,5\",good\n60,\"-2D-3\",poor\n",
        "  0   1.5\n 60  -0.002\n",
        "0,1.5\n60,\u22120.002\n",
        "Q (m3/s),Time (s)\n1.5,0\n-0.002,60\n",
        ",time,level\n0,0,1.5\n1,60,-0.002\n",
        ",level\n0,1.5\n60,-0.002\n",
        "seconds,t\n0,1.5\n60,-0.002\n",
        "Level over time\n0,1.5\n60,-0.002\n",
        "Station,1234\nRiver,Thames (Kingston)\ntime,q\n0,1.5\n60,-0.002\n",
        "# Source: Smith (2020), table 3\n0,1.5\n60,-0.002\n",
        "station,time,q\nA,0,1.5\nA,60,-0.002\n",
        "t;q\n0;1,500\n60;-0,002\n",
        "t;q\n0;1.500\n60;-0.002\n",
        nullptr};
    assert_discharges(get_test_context(state), SOURCE, tables);
}

static void test_header_units_are_converted(void **state) {
#define CONVERTED "\n0,1500\n1,-2\n"
#define SPACE_SEPARATED "\n0 1500\n1 -2\n"
    static const char *const tables[] = {
        "time (min),Q (l/s)" CONVERTED,
        "t [minutes],Q [dm3 s-1]" CONVERTED,
        "time_min,q_l/s" CONVERTED,
        "TIME_MINS,Q_LPS" CONVERTED,
        "time_min,q_l_s" CONVERTED,
        "time_min,q_litres_per_second" CONVERTED,
        "Time in minutes,Flow in l/s" CONVERTED,
        "t/min,Q/(l/s)" CONVERTED,
        "minutes,Q (gauge 5) [0.001 m\xb3/s]" CONVERTED,
        "time\xef\xbc\x88min\xef\xbc\x89,Q\xc2\xa0l/s" CONVERTED,
        "time (min),Q (l/s)\nprovisional data\n-----,-----" CONVERTED,
        "time,q\nmin,l/s" CONVERTED,
        "Zeit,Abfluss\n[min],[l/s]" CONVERTED,
        "# time (min), Q (l/s)" CONVERTED,
        "time (min)  Q (l/s)" SPACE_SEPARATED,
        "time (min)  river flow (l/s)" SPACE_SEPARATED,
        "# time_min q_lps" SPACE_SEPARATED,
        nullptr};
    assert_discharges(get_test_context(state), SOURCE, tables);
}

static void test_non_unit_suffix_is_part_of_name(void **state) {
    static const char *const names[] = {"q_a", "q_in",     "q_min",    "q_us",  "q_cal",
                                        "q_2", "q_mod",    "q_in_min", "h",     "inflow/outflow",
                                        "q_l", "q_bar",    "q (-)",    "q_m3s", "h1",
                                        "g",   "\xce\x94h"};
    char table[100];
    for (int k = 0; k < COUNT(names); k++) {
        snprintf(table, sizeof table, "time_a,%s\n0,1.5\n60,-0.002\n", names[k]);
        assert_discharges(get_test_context(state), SOURCE, (const char *[]){table, nullptr});
    }
    static const char *const levels[] = {"level_dam",   "level_pm",  "level_in_harbour",
                                         "level_m_aod", "level_m_2", "Gauge 5 m",
                                         "level_10m"};
    for (int k = 0; k < COUNT(levels); k++) {
        snprintf(table, sizeof table, "t,%s\n0,1\n60,2\n", levels[k]);
        assert_ok(get_test_context(state), check_scene(get_test_context(state), LEVEL, table));
        assert_rows(table, &get_shallow()->boundary[0].value, (double[]){0, 1, 60, 2});
    }
}

static void test_every_table_key_has_its_unit(void **state) {
    RnContext *context = get_test_context(state);
#define ASSERT_CONVERTS(yaml, header, table, first, second)                                        \
    assert_ok(context, check_scene(context, yaml, header));                                        \
    assert_rows(header, &(table), (double[]){0, first, 3600, second})
#define SCALAR(unit) "time (h),v (" unit ")\n0,1\n1,2\n"
#define VECTOR(unit) "time (h),x (" unit "),y (" unit ")\n0,0,1\n1,0,2\n"
    ASSERT_CONVERTS(LEVEL, SCALAR("ft NAVD88"), get_shallow()->boundary[0].value, 0.3048, 0.6096);
    ASSERT_CONVERTS(RAIN, SCALAR("in/hr"), get_shallow()->rain, 25.4, 50.8);
    ASSERT_CONVERTS(SHALLOW "boundary: {y_max: {value: {table: table.csv}, type: discharge}}",
                    SCALAR("cfs"), get_shallow()->boundary[3].value, 0.028316847, 0.056633693);
    ASSERT_CONVERTS(FLOW
                    "boundary: {x_min: {type: pressure, value: {table: table.csv}}, x_max: open}",
                    SCALAR("mb"), get_flow()->boundary[0].value, 100, 200);
    ASSERT_CONVERTS(FLOW "boundary: {x_min: {type: wall, temperature: {table: table.csv}}}",
                    SCALAR("C"), get_flow()->boundary[0].temperature, 274.15, 275.15);
    ASSERT_CONVERTS(FLOW "boundary: {x_min: {type: wall, velocity: {table: table.csv}}}",
                    VECTOR("mph"), get_flow()->boundary[0].velocity[1], 0.44704, 0.89408);
    ASSERT_CONVERTS(FLOW "body_force: {table: table.csv}", VECTOR("g"), get_flow()->body_force[1],
                    9.80665, 19.6133);
    ASSERT_CONVERTS(CIRCLE "spin: {table: table.csv}}]", SCALAR("Hz"),
                    get_flow()->solids.items[0].spin, TAU, 2 * TAU);
    ASSERT_CONVERTS(CIRCLE "path: {table: table.csv}}]", VECTOR("mm"),
                    get_flow()->solids.items[0].path[1], 0.001, 0.002);
    ASSERT_CONVERTS(LIQUID "solids: [{shape: sphere, center: [0.5, 0.5, 0.5], radius: 0.2, "
                           "velocity: {table: table.csv, column: [u, v, w]}}]",
                    "w_cm/s,v,u,p,time_hr\n1,0,0,5,0\n2,0,0,5,1\n",
                    ((const RnLiquidDef *)rn_scene_definition(scene))->solids.items[0].velocity[2],
                    0.01, 0.02);
}

static void test_dates_count_from_earliest(void **state) {
    static const char *const tables[] = {
        "datetime,q\n2024-02-29 23:59,1.5\n2024-03-01 00:00,-0.002\n",
        "2023-12-31T23:59:30.5Z,1.5\n2024-01-01T00:00:30.5Z,-0.002\n",
        "q,when\n1.5,2024-03-31T01:59+01:00\n-0.002,2024-03-31T03:00+02:00\n",
        "Date,Time,q\n2024/05/01,23:59,1.5\n2024/05/01,24:00,-0.002\n",
        "Datum;Q\n31.12.1969 23:59;1,5\n01.01.1970;-0,002\n",
        "time (UTC),q\n1 May 2024 00:00,1.5\n01-MAY-2024 0:01,-0.002\n",
        "datetime q_lps\n2024-05-01 00:00 1500\n2024-05-01 00:01 -2\n",
        ",date,q\n0,20240501T0000,1.5\n1,20240501T000100,-0.002\n",
        "time (s since 1970-01-01),q\n1714521600,1.5\n1714521660,-0.002\n",
        nullptr};
    assert_discharges(get_test_context(state), SOURCE, tables);
    assert_true(plan.start_date == 1714521600);
    assert_string_equal(rn_scene_find(scene, "time.start")->text, "2024-05-01T00:00:00Z");
}

static void test_tables_share_start_date(void **state) {
    RnContext *context = get_test_context(state);
    const char *table = "date,q\n2100-03-01,1\n2100-03-02,2\n"; // 2100 is not a leap year
    assert_ok(context,
              check_scene(context,
                          SOURCE
                          "\nrain_mm_per_hour: {table: [[2100-02-28, 3], ['2100-02-28 06:00', 4]]}",
                          table));
    assert_rows("rain", &get_shallow()->rain, (double[]){0, 3, 21600, 4});
    assert_rows("default", &get_shallow()->sources.items[0].discharge,
                (double[]){86400, 1, 172800, 2});

    assert_ok(context, rn_scene_set(scene, "time.start", "2100-03-01T02:00+01:00"));
    assert_ok(context, rn_scene_check(scene, nullptr));
    assert_rows("given", &get_shallow()->sources.items[0].discharge,
                (double[]){-3600, 1, 82800, 2});
    assert_ok(context, rn_scene_set(scene, "time.start", "2100-02-29"));
    assert_error(context, rn_scene_check(scene, nullptr), RN_INVALID, "expected an ISO 8601 date");
}

static void test_column_is_selected_by_name(void **state) {
    static const char *const tables[] = {
        "time,stage,q\n0,1,1.5\n60,2,-0.002\n",
        "time\tstage\tq\n0\t\t1.5\n60\t-9999\t-0.002\n",
        "a,b,c,d,Q [l/s],time,e (furlongs a week)\n1,2,3,4,1500,0,NA\n1,2,3,4,-2,60,\n",
        "time q_max q_lps\n0 7 1500\n60 7 -2\n",
        "time,Q,q\n0,1,1.5\n60,2,-0.002\n",
        nullptr};
    assert_discharges(get_test_context(state), SOURCE_COLUMN("q"), tables);
}

static void test_plausible_tables_are_accepted(void **state) {
    RnContext *context = get_test_context(state);
    assert_ok(context,
              check_scene(context, SOURCE, "t,q (l/s)\n0,-998\n1,-999\n2,5000\n99999,9999\n"));
    assert_ok(context, check_scene(context, SOURCE, "0,1.250\n3.600,2\n"));
    assert_ok(context,
              check_scene(context, SOURCE, "20000,1\n30000,2\n")); // clamped before its first row
    assert_rows("late", &get_shallow()->sources.items[0].discharge, (double[]){20000, 1, 30000, 2});
}

static void test_ambiguous_tables_are_rejected_with_line(void **state) {
    static const char *const cases[][3] = {
        {SOURCE, "t,q (blorps)\n0,1\n",
         "table.csv:1: the unit \"blorps\" of column \"q (blorps)\" is unknown"},
        {SOURCE, "t,q\ns,blorps\n0,1\n", "table.csv:2: the unit \"blorps\""},
        {SOURCE, "t,q_l/blorp\n0,1\n", "table.csv:1: the unit \"l/blorp\""},
        {SOURCE, "t,q (m)\n0,1\n", "has another dimension, expected m3/s"},
        {SOURCE, "t,q (s/m3)\n0,1\n", "has another dimension"},
        {SOURCE, "time (m),q\n0,1\n", "has another dimension, expected s"},
        {RAIN, "t,rain_mm\n0,1\n", "table.csv:1: the unit \"mm\""},
        {LEVEL, "t,level_in\n0,1\n", "may be a word or the inch"},
        {LEVEL, "t,level (m below ground)\n0,1\n", "is unknown"},
        {SOURCE, "time (h) river flow\n0 1\n", "table.csv:1: the header"},
        {SOURCE, "time,q\n0,0\n3600,10\n7200,-9999\n",
         "table.csv:4: -9999 looks like a missing-value marker"},
        {SOURCE, "0,-999.90\n60,1\n", "table.csv:1: -999.90"},
        {SOURCE, "0,-98\n1,-99\n2,-9999\n", "table.csv:3: -9999"},
        {SOURCE, "0,3\n60,99999\n", "table.csv:2: 99999"},
        {SOURCE, "0,3\n60,9.97e36\n", "table.csv:2: 9.97e36"},
        {SOURCE, "-9999,3\n60,1\n", "table.csv:1: -9999"},
        {SOURCE, "0,1\n60,NaN\n", "table.csv:2:"},
        {SOURCE, "0,1\n60,\n", "table.csv:2:"},
        {SOURCE, "t,h\n0s,1\n5,2", "table.csv:2:"},
        {SOURCE, "t,h\n,1\n5,2", "table.csv:2:"},
        {SOURCE, "t,h\n0,\n5,2", "table.csv:2:"},
        {SOURCE, "t;h\n#N/A;1\n5;2", "table.csv:2:"},
        {SOURCE, "t h\nNA 1\n5 2", "table.csv:2:"},
        {SOURCE, "t,a,b\n0,,1\n5,2,3", "table.csv:3:"},
        {SOURCE, "Zeit;Q\n0;0\n3.600;10\n7.200;5\n", "table.csv:3: 3.600 is ambiguous"},
        {SOURCE, "0\t0\n3.600\t10\n", "table.csv:2: 3.600 is ambiguous"},
        {SOURCE, "0\t900\n60\t1,240\n", "table.csv:2: 1,240 is ambiguous"},
        {SOURCE, "0;1,5\n60;1.240\n", "table.csv:2: the numbers 1.240 and 1,5"},
        {SOURCE, "0,0\n3 600,10\n", "table.csv:2:"},
        {SOURCE_COLUMN("q"), "t,q\n0,900\n60,1,240\n", "table.csv:3:"},
        {SOURCE, "time,q\n1714521600,0\n1714525200,10\n", "table.csv:2: the first time"},
        {SOURCE_WITH("{table: [[1714521600000, 1]]}"), "", "scene.yaml:4:"},
        {SOURCE, "date,q\n45413,0\n45414,1\n", "table.csv:2: column \"date\""},
        {SOURCE, "date,q\n01/05/2024,0\n02/05/2024,1\n", "day and month is ambiguous"},
        {SOURCE, "date,q\n2023-02-28,0\n2023-02-29,1\n", "table.csv:3:"},
        {SOURCE, "date,q\n2024-05-01,0\n3600,1\n", "table.csv:3:"},
        {SOURCE, "date,time,q\n2024-05-01,1 PM,0\n2024-05-01,2 PM,1\n", "table.csv:3: the time"},
        {SOURCE, "0,1\n60,2\n30,3\n", "table.csv:3: the time 30"},
        {SOURCE, "time,stage,q\n0,1,0\n", "column: NAME} from: stage, q"},
        {SOURCE, "0,1,5,5,5\n", "table.csv:1: the row has 4 values"},
        {SOURCE_COLUMN("flow"), "time,stage,q\n0,1,0\n", "one of the value columns: stage, q"},
        {SOURCE_COLUMN("q"), "time,q (cfs),q (l/s)\n0,1,0\n", "matches 2 columns"},
        {SOURCE_COLUMN("q"), "0,1,0\n", "no header"},
        {SOURCE_WITH("{table: [[0, 1]], column: q}"), "", "is not a file"},
        {FLOW "body_force: {table: table.csv, column: x}", "", "a list of two names"},
        {SOURCE, "time,level\n", "no row"},
    };
    RnContext *context = get_test_context(state);
    for (int k = 0; k < COUNT(cases); k++) {
        if (check_scene(context, cases[k][0], cases[k][1]) != RN_INVALID)
            fail_msg("accepted: %s", cases[k][1]);
        if (!strstr(rn_last_error(context), cases[k][2]))
            fail_msg("\"%s\" is not in: %s", cases[k][2], rn_last_error(context));
    }
}

static void test_hydrograph_in_hours_delivers_its_volume(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim;
    assert_ok(context,
              check_scene(context, SOURCE, "time (h),Q (l/s)\n0,0\n1,10000\n2,5000\n3,0\n"));
    assert_ok(context, rn_scene_start(scene, nullptr, &sim));
    assert_ok(context, rn_advance(sim, 10800, nullptr));
    assert_near(get_diagnostic(sim, "volume"), 54000, 1);
    rn_sim_destroy(sim);
}

static void test_rating_curve_finds_its_columns_and_units(void **state) {
    static const char *const cases[][2] = {
        {RATING("table.csv"), "3.048,0\n6.096,2.5\n"},
        {RATING("table.csv"), "Gauge 12\nstage (ft),Q (l/s)\n10,0\n20,2500\n"},
        {RATING("table.csv"), "Flow;H\nm3/s;cm\n0;304,8\n2,5;609,6\n"},
        {RATING("table.csv"), "# discharge_m3s water_level_ft\n0 10\n2.5 20\n"},
        {RATING("table.csv, column: high"), "low,high,elevation\n0,0,3.048\n1,2.5,6.096\n"},
        {RATING("{table: table.csv, column: high}"), "h,low,high\n3.048,0,0\n6.096,1,2.5\n"},
        {RATING("[[3.048, 0], [6.096, 2.5]]"), ""},
    };
    RnContext *context = get_test_context(state);
    for (int k = 0; k < COUNT(cases); k++) {
        assert_ok(context, check_scene(context, cases[k][0], cases[k][1]));
        assert_rows(cases[k][1], &get_shallow()->boundary[RN_X_MAX].table,
                    (double[]){3.048, 0, 6.096, 2.5});
    }
    assert_error(context, check_scene(context, RATING("table.csv"), "level,Q\n2,0\n1,5\n"),
                 RN_INVALID, "table.csv:3: the level 1 is not above the previous row's");
    assert_error(context, check_scene(context, RATING("table.csv"), "time (h),Q\n1,0\n2,5\n"),
                 RN_INVALID, "has another dimension");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_layout_does_not_change_values),
        ON_CPU(test_header_units_are_converted),
        ON_CPU(test_non_unit_suffix_is_part_of_name),
        ON_CPU(test_every_table_key_has_its_unit),
        ON_CPU(test_dates_count_from_earliest),
        ON_CPU(test_tables_share_start_date),
        ON_CPU(test_column_is_selected_by_name),
        ON_CPU(test_plausible_tables_are_accepted),
        ON_CPU(test_ambiguous_tables_are_rejected_with_line),
        ON_CPU(test_rating_curve_finds_its_columns_and_units),
        ON_CPU(test_hydrograph_in_hours_delivers_its_volume),
    };
    return cmocka_run_group_tests(tests, nullptr, destroy_scene);
}
