// The compatibility rules of the checkpoint format, on stored files of both versions.
// Never regenerate the fixtures: they stand for the files that users have.
#include "support/fixture.h"

#include <stdio.h>

#include "core/hash.h"
#include "runnel/files.h"
#include "simulation/snapshot.h"

typedef struct Checkpoint {
    char *bytes;
    size_t size;
} Checkpoint;

// The hashes are those of the release that wrote format 1.
static const struct {
    const char *name;
    uint64_t state_hash;
} FIXTURES[] = {{"flow-walled", 0xc9e8abaff78fb68c},
                {"shallow-hulls", 0xdf009826dec39f54},
                {"liquid-uniform", 0xd404175994b15062},
                {"liquid-adaptive", 0x6d540056a4306d63}};

enum { MAX_FILE_BYTES = 1 << 18 };

static const char *get_fixture_path(const char *name, const char *suffix) {
    char *path = allocate_for_test(4096, 1);
    snprintf(path, 4096, "%s/tests/fixtures/checkpoints/%s%s", getenv("SOURCE"), name, suffix);
    return path;
}

static Checkpoint read_fixture(const char *name, int version) {
    Checkpoint checkpoint = {allocate_for_test(MAX_FILE_BYTES, 1), 0};
    FILE *file = fopen(get_fixture_path(name, version == 1 ? ".rnl" : ".format-2.rnl"), "rb");
    if (file) {
        checkpoint.size = fread(checkpoint.bytes, 1, MAX_FILE_BYTES, file);
        fclose(file);
    }
    assert_int_equal(checkpoint.bytes[offsetof(RnSnapshotHeader, version)], version);
    return checkpoint;
}

static RnSim *start_fixture(RnContext *context, const char *name) {
    RnScene *scene;
    RnSim *sim;
    assert_ok(context, rn_scene_load(context, get_fixture_path(name, ".yaml"), &scene));
    assert_ok(context, rn_scene_start(scene, nullptr, &sim));
    rn_scene_destroy(scene);
    return sim;
}

static Checkpoint take_snapshot(RnSim *sim) {
    Checkpoint snapshot;
    assert_int_equal(rn_snapshot_size(sim, &snapshot.size), RN_OK);
    snapshot.bytes = allocate_for_test(snapshot.size, 1);
    assert_int_equal(rn_snapshot(sim, snapshot.bytes, snapshot.size), RN_OK);
    return snapshot;
}

static void assert_same_snapshot(Checkpoint actual, Checkpoint expected) {
    assert_int_equal(actual.size, expected.size);
    assert_memory_equal(actual.bytes, expected.bytes, expected.size);
}

// Updates the size and the checksum of an edited checkpoint, and restores it.
static RnStatus restore_edited(RnSim *sim, Checkpoint checkpoint) {
    const uint64_t size = checkpoint.size, body_size = size - sizeof(uint64_t);
    memcpy(checkpoint.bytes + offsetof(RnSnapshotHeader, size), &size, sizeof size);
    memcpy(checkpoint.bytes + body_size, &(uint64_t){rn_hash(0, checkpoint.bytes, body_size)}, 8);
    return rn_restore(sim, checkpoint.bytes, checkpoint.size);
}

// Returns the member's values, which follow its RnMemberHeader.
static char *find_member(Checkpoint checkpoint, const char *section, const char *name) {
    RnArchiveReader reader;
    assert_int_equal(rn_open_archive(get_context(RN_BACKEND_CPU),
                                     checkpoint.bytes + sizeof(RnSnapshotHeader),
                                     checkpoint.bytes + checkpoint.size - 8, &reader),
                     RN_OK);
    assert_int_equal(rn_open_section(&reader, section, 1), RN_OK);
    const char *values = rn_find_member(reader, name).values;
    assert_non_null(values);
    return (char *)values;
}

static RnMemberHeader *get_header(char *values) {
    return (RnMemberHeader *)values - 1;
}

static void test_both_formats_restore_the_same_state_and_continuation(void **state) {
    RnContext *context = get_test_context(state);
    for (int k = 0; k < COUNT(FIXTURES); k++) {
        Checkpoint restored[2], continued[2];
        for (int version = 1; version <= 2; version++) {
            RnSim *sim = start_fixture(context, FIXTURES[k].name);
            const Checkpoint stored = read_fixture(FIXTURES[k].name, version);
            assert_ok(context, rn_restore(sim, stored.bytes, stored.size));
            assert_int_equal(get_state_hash(sim), FIXTURES[k].state_hash);
            restored[version - 1] = take_snapshot(sim);
            assert_ok(context, rn_advance(sim, 0.05, nullptr));
            continued[version - 1] = take_snapshot(sim);
            rn_sim_destroy(sim);
        }
        assert_same_snapshot(restored[0], restored[1]);
        assert_same_snapshot(continued[0], continued[1]);
    }
}

// A member that a model forgets to serialize shows as a difference here.
static void test_restored_run_continues_like_the_original(void **state) {
    RnContext *context = get_test_context(state);
    for (int k = 0; k < COUNT(FIXTURES); k++) {
        RnSim *original = start_fixture(context, FIXTURES[k].name);
        RnSim *restored = start_fixture(context, FIXTURES[k].name);
        assert_ok(context, rn_advance(original, 0.2, nullptr));
        const Checkpoint snapshot = take_snapshot(original);
        assert_ok(context, rn_restore(restored, snapshot.bytes, snapshot.size));
        assert_ok(context, rn_advance(original, 0.1, nullptr));
        assert_ok(context, rn_advance(restored, 0.1, nullptr));
        assert_same_snapshot(take_snapshot(restored), take_snapshot(original));
        rn_sim_destroy(original);
        rn_sim_destroy(restored);
    }
}

// Otherwise the scene's solids would replace those of a stored checkpoint.
static void test_hash_of_defined_solids_is_stable(void **state) {
    RnSim *sim = start_fixture(get_test_context(state), "flow-walled");
    enum { FORMAT_1_OFFSET = 216 + 88 };
    assert_memory_equal(find_member(take_snapshot(sim), "flow", "definition_solids_hash"),
                        read_fixture("flow-walled", 1).bytes + FORMAT_1_OFFSET, sizeof(uint64_t));
    rn_sim_destroy(sim);
}

static void test_flow_with_other_solids_keeps_them_at_the_restored_time(void **state) {
    RnContext *context = get_test_context(state);
    RnScene *scene;
    assert_ok(context, rn_scene_load(context, get_fixture_path("flow-walled", ".yaml"), &scene));
    assert_ok(context,
              rn_scene_set_yaml(
                  context, scene, "solids",
                  "[{shape: circle, center: [1, 0.5], radius: 0.2, velocity: [0.25, 0]}]", "test"));
    for (int version = 1; version <= 2; version++) {
        RnSim *sim;
        assert_ok(context, rn_scene_start(scene, nullptr, &sim));
        const Checkpoint stored = read_fixture("flow-walled", version);
        assert_ok(context, rn_restore(sim, stored.bytes, stored.size));
        RnMotion motion;
        assert_ok(context, rn_flow_get_motion(sim, 0, &motion));
        assert_near(motion.offset[0], 0.25, 1e-9);
        assert_int_equal(rn_flow_get_motion(sim, 1, &motion), RN_INVALID);
        assert_ok(context, rn_advance(sim, 0.05, nullptr));
        rn_sim_destroy(sim);
    }
    rn_scene_destroy(scene);
}

static void test_unknown_member_is_ignored_and_absent_member_has_its_default(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_fixture(context, "shallow-hulls");
    const Checkpoint checkpoint = read_fixture("shallow-hulls", 2);
    assert_ok(context, restore_edited(sim, checkpoint));
    assert_near(get_diagnostic(sim, "volume_rain"), 0.0211, 1e-3);
    get_header(find_member(checkpoint, "shallow", "rain_volume"))->name[0] = 'x';
    assert_ok(context, restore_edited(sim, checkpoint));
    assert_near(get_diagnostic(sim, "volume_rain"), 0, 1e-15);
    rn_sim_destroy(sim);
}

static void test_unknown_section_is_ignored_and_newer_section_is_rejected(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_fixture(context, "flow-walled");
    Checkpoint checkpoint = read_fixture("flow-walled", 2);
    RnArchiveWriter writer = {checkpoint.bytes, .size = checkpoint.size - 8};
    rn_begin_section(&writer, "future", 7);
    rn_write_array(&writer, "half_floats", 'f' | '2' << 8, 3, "123456");
    checkpoint.size = writer.size + 8;
    assert_ok(context, restore_edited(sim, checkpoint));
    assert_int_equal(get_state_hash(sim), FIXTURES[0].state_hash);

    enum { VERSION_OFFSET = 20 };
    ((char *)memmem(checkpoint.bytes, checkpoint.size, "body\0\0", 6))[VERSION_OFFSET] = 2;
    assert_error(context, restore_edited(sim, checkpoint), RN_INVALID,
                 "section \"body\" has version 2, expected at most 1");
    rn_sim_destroy(sim);
}

static void test_member_of_another_numeric_type_is_converted(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_fixture(context, "flow-walled");
    const Checkpoint checkpoint = read_fixture("flow-walled", 2);
    char *time = find_member(checkpoint, "simulation", "time");
    get_header(time)->type = RN_I16;
    memcpy(time, &(int16_t){300}, sizeof(int16_t));
    assert_ok(context, restore_edited(sim, checkpoint));
    RnSimInfo info;
    assert_ok(context, rn_sim_info(sim, &info));
    assert_near(info.time, 300, 1e-12);

    char *step_count = find_member(checkpoint, "simulation", "step_count");
    get_header(step_count)->type = RN_F64;
    memcpy(step_count, &(double){2.5}, sizeof(double));
    assert_error(context, restore_edited(sim, checkpoint), RN_INVALID,
                 "\"simulation.step_count\" has the value 2.5, expected an integer");
    rn_sim_destroy(sim);
}

static void test_invalid_member_is_named_and_nothing_is_restored(void **state) {
    static const struct {
        const char *fixture, *section, *member;
        double value;
        const char *message;
    } cases[] = {
        {"flow-walled", "simulation", "time", -2,
         "\"simulation.time\" has the value -2, expected 0 to"},
        {"flow-walled", "flow", "last_dt", 0, "\"flow.last_dt\" has the value 0"},
        {"flow-walled", "body", "radius", -3, "\"body.radius\" has the value -3"},
        {"flow-walled", "body", "low", 3, "\"body.low\" has the value 3"},
        {"flow-walled", "body", "segments_and_rows", INFINITY,
         "\"body.segments_and_rows\" has the value inf"},
        {"flow-walled", "fields", "dye", -2, "\"fields.dye\" has the value -2, expected 0 to 1"},
        {"shallow-hulls", "body", "angle", NAN, "\"body.angle\" has the value nan"},
        {"shallow-hulls", "body", "beam", -1, "\"beam\""},
        {"shallow-hulls", "body", "covered_cells", 0x1.0000100000001p-1000,
         "\"body.covered_cells\" is [1,"},
        {"liquid-uniform", "liquid", "particle_volume", -1,
         "\"liquid.particle_volume\" has the value -1"},
        {"liquid-uniform", "body", "orientation", 2,
         "\"body.orientation (squared norm)\" has the value 5"},
        {"liquid-adaptive", "liquid", "fine_blocks", 0x1.0000100000001p-1000,
         "\"fields.grid_velocity\" has"}};
    RnContext *context = get_test_context(state);
    for (int k = 0; k < COUNT(cases); k++) {
        RnSim *sim = start_fixture(context, cases[k].fixture);
        const Checkpoint before = take_snapshot(sim),
                         checkpoint = read_fixture(cases[k].fixture, 2);
        memcpy(find_member(checkpoint, cases[k].section, cases[k].member), &cases[k].value,
               sizeof(double));
        assert_error(context, restore_edited(sim, checkpoint), RN_INVALID, cases[k].message);
        assert_same_snapshot(take_snapshot(sim), before);
        rn_sim_destroy(sim);
    }
}

// The checksum is valid, so each cut reaches the parser.
static void test_contents_shorter_than_their_headers_are_rejected(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_fixture(context, "flow-walled");
    for (int version = 1; version <= 2; version++) {
        Checkpoint checkpoint = read_fixture("flow-walled", version);
        for (checkpoint.size -= 4; checkpoint.size >= sizeof(RnSnapshotHeader) + 8;
             checkpoint.size -= 4)
            assert_int_equal(restore_edited(sim, checkpoint), RN_INVALID);
    }
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_both_formats_restore_the_same_state_and_continuation),
        ON_CPU(test_restored_run_continues_like_the_original),
        ON_CPU(test_hash_of_defined_solids_is_stable),
        ON_CPU(test_flow_with_other_solids_keeps_them_at_the_restored_time),
        ON_CPU(test_unknown_member_is_ignored_and_absent_member_has_its_default),
        ON_CPU(test_unknown_section_is_ignored_and_newer_section_is_rejected),
        ON_CPU(test_member_of_another_numeric_type_is_converted),
        ON_CPU(test_invalid_member_is_named_and_nothing_is_restored),
        ON_CPU(test_contents_shorter_than_their_headers_are_rejected),
    };
    return RUN_TESTS(tests);
}
