// Speculative loops must give the results of a host that waits for each of them.
#include "device/countdown_kernels.h"
#include "device/speculation.h"
#include "support/device.h"

typedef struct Countdown {
    RnDevice *device;
    Array state;
    int expected_checksum;
} Countdown;

static Countdown create_countdown(void **state, size_t words) {
    Countdown countdown = {.device = get_test_device(get_test_context(state))};
    assert_true(countdown.device->ops->allocate(countdown.device, words, &countdown.state));
    return countdown;
}

static void queue_iteration(const void *user, int parity) {
    const Countdown *countdown = user;
    launch_count_down(countdown->device, (RnExtent){.x = 1, .y = 1},
                      &(CountDown){.state = countdown->state, .parity = parity});
}

// The write would cut the previous loop short if it overtook that loop's replay.
static void queue_countdown(Countdown *countdown, int count) {
    rn_write_words(countdown->device, countdown->state, COUNTDOWN_REMAINING, (int[]){count, 0}, 2);
    rn_queue_loop(countdown->device, &(RnLoop){.queue_iteration = queue_iteration,
                                               .user = countdown,
                                               .state = countdown->state,
                                               .running_word = COUNTDOWN_REMAINING,
                                               .iterations_word = COUNTDOWN_ITERATIONS});
    for (int k = 0; k < count; k++)
        countdown->expected_checksum =
            (31 * countdown->expected_checksum + 2 * (count - k) + k % 2) % 1000003;
}

static void assert_checksum(const Countdown *countdown) {
    int checksum = -1;
    rn_read_words(countdown->device, countdown->state, COUNTDOWN_CHECKSUM, 1, &checksum);
    assert_int_equal(checksum, countdown->expected_checksum);
}

typedef struct ChecksumRead {
    int expected, received, delivery_count;
} ChecksumRead;

static void receive_checksum(void *user, const float *words) {
    ChecksumRead *read = user;
    memcpy(&read->received, words, sizeof read->received);
    read->delivery_count++;
}

static void test_mispredicted_loops_keep_writes_and_reads_in_order(void **state) {
    enum { LOOP_COUNT = 400, READ_INTERVAL = 50 };
    RnContext *context = get_test_context(state);
    for (int never_wait = 0; never_wait < 2; never_wait++) {
        Countdown countdown = create_countdown(state, COUNTDOWN_WORDS);
        RnDevice *device = countdown.device;
        ChecksumRead reads[LOOP_COUNT / READ_INTERVAL] = {};
        context->def.never_wait = never_wait;
        for (int k = 0; k < LOOP_COUNT; k++) {
            queue_countdown(&countdown, k % 67 == 5 ? 20 + k / 8 : k % 3);
            if (k % READ_INTERVAL)
                continue;
            reads[k / READ_INTERVAL].expected = countdown.expected_checksum;
            device->ops->read(device, countdown.state, COUNTDOWN_CHECKSUM, 1, receive_checksum,
                              &reads[k / READ_INTERVAL]);
        }
        context->def.never_wait = false;
        assert_checksum(&countdown);
        for (int k = 0; k < COUNT(reads); k++) {
            assert_int_equal(reads[k].delivery_count, 1);
            assert_int_equal(reads[k].received, reads[k].expected);
        }
        device->ops->release(device, countdown.state);
    }
}

static void test_replay_covers_large_writes_and_released_arrays(void **state) {
    enum { WIDTH = 70001, PITCH = 70010, ROW_COUNT = 3 };
    Countdown released = create_countdown(state, COUNTDOWN_WORDS),
              kept = create_countdown(state, COUNTDOWN_WORDS + PITCH * ROW_COUNT);
    RnDevice *device = kept.device;
    int *values = allocate_for_test((size_t)WIDTH * ROW_COUNT, sizeof *values);
    for (int k = 0; k < WIDTH * ROW_COUNT; k++)
        values[k] = k + 1;
    queue_countdown(&released, 250);
    device->ops->release(device, released.state);
    queue_countdown(&kept, 250);
    device->ops->write(device, kept.state, (RnRows){COUNTDOWN_WORDS, WIDTH, ROW_COUNT, PITCH},
                       values, WIDTH);
    assert_checksum(&kept);
    const int *words = read_array(device, kept.state, COUNTDOWN_WORDS + PITCH * ROW_COUNT);
    for (int k = 0; k < PITCH * ROW_COUNT; k++)
        assert_int_equal(words[COUNTDOWN_WORDS + k],
                         k % PITCH < WIDTH ? k / PITCH * WIDTH + k % PITCH + 1 : 0);
    device->ops->release(device, kept.state);
    assert_ok(device->context, rn_get_device_status(device));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_GPU(test_mispredicted_loops_keep_writes_and_reads_in_order),
        ON_GPU(test_replay_covers_large_writes_and_released_arrays),
    };
    return RUN_TESTS(tests);
}
