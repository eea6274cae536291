// The first loop on a device replaces its operations by these. While a loop is unconfirmed, they
// append to the journal, from which `issue_records` passes them to the back end.
#include "device/speculation.h"

#include <stdio.h>
#include <string.h>

#include "device/journal.h"
#include "device/kernel.h"
#include "device/prediction.h"
#include "device/speculation_kernels.h"

enum {
    LAUNCHES_PER_CHECK = 256, // unless a read or a poll needs the halt flag sooner
    MAX_CHECKS_IN_FLIGHT = 6, // which bounds the work that a halt discards
    STAGING_WORDS = 1 << 16,
};

typedef enum RecordType { LAUNCH, STAGE, READ, RELEASE, LOOP, CHECK } RecordType;

// A launch is followed by its arguments, staged words by their values, and a loop by the launches
// of an even and an odd iteration.
typedef struct Record {
    RecordType type;
    uint32_t size; // with what follows
    Array array;
    union {
        struct {
            const RnKernel *kernel;
            RnExtent extent;
        } launch;
        struct {
            size_t first, words;
            RnReadCallback *callback;
            void *user;
        } transfer;
        struct {
            int running_word, iterations_word, kind, number, queued_count;
            uint32_t odd_offset;
        } loop;
    };
} Record;

struct RnSpeculation {
    const RnDeviceOps *backend;
    RnJournal journal;
    RnPredictor predictor;
    Array staging;
    uint64_t next_record; // to issue
    int loop_number;
    int unchecked_loop_count, unchecked_launch_count; // since the latest CHECK record
    int check_count, read_count;                      // in flight; the reads include the checks
    int stale_read_count;                             // of those, the ones issued before a halt
    int resumed_count;                                // iterations that the halted loop has had
    bool is_halted, is_issuing, is_recording_loop;
};

static void issue_records(RnDevice *device);

static Record *get_record(const RnDevice *device, uint64_t position) {
    return rn_get_record(&device->speculation->journal, position);
}

static bool is_journaling(const RnDevice *device) {
    const RnJournal *journal = &device->speculation->journal;
    return journal->first < journal->end && !device->is_lost;
}

static void report_no_memory(RnDevice *device) {
    device->is_lost = true;
    snprintf(device->loss_reason, sizeof device->loss_reason, "out of memory for queued launches");
}

// Returns the bytes that follow the record, or null.
static void *append_record(RnDevice *device, Record record, size_t extra_bytes) {
    record.size = (uint32_t)(sizeof record + (extra_bytes + 7) / 8 * 8);
    Record *appended =
        rn_append_journal_record(device->context, &device->speculation->journal, record.size);
    if (!appended) {
        report_no_memory(device);
        return nullptr;
    }
    *appended = record;
    return appended + 1;
}

static void append_check(RnDevice *device) {
    RnSpeculation *speculation = device->speculation;
    if (speculation->unchecked_loop_count)
        append_record(device, (Record){.type = CHECK}, 0);
    speculation->unchecked_loop_count = speculation->unchecked_launch_count = 0;
}

static RnPrediction *find_prediction(RnDevice *device, const Record *record) {
    return rn_find_prediction(&device->speculation->predictor,
                              record->array.bits ^ (uint64_t)record->loop.kind << 56);
}

// ---- Completed reads ----

// Removes the oldest records, whose effects are certain: the loops before number `halted_loop` if
// there are `flag_words`, and the operations up to the next loop or read.
static void retire_records(RnDevice *device, const int *flag_words) {
    RnSpeculation *speculation = device->speculation;
    RnJournal *journal = &speculation->journal;
    while (journal->first < speculation->next_record) {
        const Record *record = get_record(device, journal->first);
        if (record->type == READ || record->type == CHECK ||
            (record->type == LOOP &&
             (!flag_words || record->loop.number == flag_words[HALTED_LOOP])))
            return;
        if (record->type == LOOP)
            rn_update_prediction(
                find_prediction(device, record),
                flag_words[RECENT_ITERATIONS + record->loop.number % RECENT_LOOP_COUNT]);
        if (record->type == RELEASE)
            speculation->backend->release(device, record->array);
        journal->first += record->size;
    }
}

// Rewinds to the oldest record, which is the loop that halted.
static void rewind_journal(RnDevice *device) {
    RnSpeculation *speculation = device->speculation;
    const Record *record = get_record(device, speculation->journal.first);
    RnPrediction *prediction = find_prediction(device, record);
    prediction->iterations = rn_max_int(prediction->iterations, record->loop.queued_count + 1);
    speculation->resumed_count = record->loop.queued_count;
    speculation->next_record = speculation->journal.first;
    speculation->stale_read_count = speculation->read_count;
    speculation->check_count = 0;
    speculation->is_halted = true;
}

static void complete_read(RnDevice *device, const float *words) {
    RnSpeculation *speculation = device->speculation;
    retire_records(device, nullptr);
    if (get_record(device, speculation->journal.first)->type != READ) {
        int flag_words[HALT_FLAG_WORDS] = {}; // a lost device halts no loop
        if (words)
            memcpy(flag_words, words, sizeof flag_words);
        speculation->check_count--;
        retire_records(device, flag_words);
        if (flag_words[HALTED_LOOP]) {
            rewind_journal(device);
            return;
        }
    }
    const Record record = *get_record(device, speculation->journal.first);
    speculation->journal.first += record.size;
    retire_records(device, nullptr);
    if (record.type == READ)
        record.transfer.callback(record.transfer.user, words);
}

static void receive_words(void *user, const float *words) {
    RnDevice *device = user;
    RnSpeculation *speculation = device->speculation;
    speculation->read_count--;
    if (speculation->stale_read_count)
        speculation->stale_read_count--;
    else
        complete_read(device, words);
    // A browser delivers reads outside any poll, so no later call may come to issue the records.
    if (device->capabilities.has_high_readback_latency &&
        speculation->next_record < speculation->journal.end) {
        issue_records(device);
        speculation->backend->poll(device, false);
    }
}

// ---- Issuing records ----

static void issue_launch(RnDevice *device, const Record *record) {
    device->speculation->backend->launch(device, record->launch.kernel, record->launch.extent,
                                         record + 1);
}

// A loop that halted gets as many iterations again.
static void issue_loop(RnDevice *device, Record *record) {
    RnSpeculation *speculation = device->speculation;
    const int first = speculation->resumed_count;
    record->loop.queued_count = first ? 2 * first + 1 : find_prediction(device, record)->iterations;
    speculation->resumed_count = 0;
    for (int iteration = first; iteration < record->loop.queued_count; iteration++) {
        uint32_t offset = iteration % 2 ? record->loop.odd_offset : sizeof *record;
        while (offset < (iteration % 2 ? record->size : record->loop.odd_offset)) {
            const Record *launch = (const void *)((const char *)record + offset);
            issue_launch(device, launch);
            offset += launch->size;
        }
    }
    speculation->backend->launch(device, &rn_kernel_check_loop, (RnExtent){.x = 1, .y = 1},
                                 &(CheckLoop){.state = record->array,
                                              .halt_flag = device->halt_flag,
                                              .running_word = record->loop.running_word,
                                              .iterations_word = record->loop.iterations_word,
                                              .loop_number = record->loop.number});
}

static void issue_write(RnDevice *device, Array array, const void *source, int words) {
    device->speculation->backend->write(device, array, (RnRows){0, words, 1, words}, source, words);
}

static void issue_read(RnDevice *device, Array array, size_t first, size_t words) {
    device->speculation->read_count++;
    device->speculation->backend->read(device, array, first, words, receive_words, device);
}

static void issue_records(RnDevice *device) {
    RnSpeculation *speculation = device->speculation;
    if (speculation->is_issuing || speculation->is_recording_loop)
        return;
    const bool is_dry_run = device->is_dry_run; // of a new simulation, which the records precede
    device->is_dry_run = false;
    speculation->is_issuing = true;
    while (speculation->next_record < speculation->journal.end) {
        Record *record = get_record(device, speculation->next_record);
        if (record->type == CHECK && speculation->check_count == MAX_CHECKS_IN_FLIGHT)
            break;
        speculation->next_record += record->size;
        if (speculation->is_halted)
            issue_write(device, device->halt_flag, &(int){0}, 1);
        speculation->is_halted = false;
        speculation->check_count += record->type == CHECK;
        if (record->type == LAUNCH)
            issue_launch(device, record);
        else if (record->type == LOOP)
            issue_loop(device, record);
        else if (record->type == STAGE)
            issue_write(device, speculation->staging, record + 1, (int)record->transfer.words);
        else if (record->type == READ)
            issue_read(device, record->array, record->transfer.first, record->transfer.words);
        else if (record->type == CHECK)
            issue_read(device, device->halt_flag, 0, HALT_FLAG_WORDS);
    }
    speculation->is_issuing = false;
    device->is_dry_run = is_dry_run;
    retire_records(device, nullptr);
}

// ---- The device's operations ----

static void poll(RnDevice *device, bool wait) {
    RnSpeculation *speculation = device->speculation;
    append_check(device);
    issue_records(device);
    speculation->backend->poll(device, wait);
    if (speculation->next_record < speculation->journal.end) {
        issue_records(device);
        speculation->backend->poll(device, false);
    }
}

static void launch(RnDevice *device, const RnKernel *kernel, RnExtent extent,
                   const void *arguments) {
    if (!is_journaling(device) || device->is_dry_run) {
        device->speculation->backend->launch(device, kernel, extent, arguments);
        return;
    }
    void *copy = append_record(device, (Record){.type = LAUNCH, .launch = {kernel, extent}},
                               (size_t)kernel->argument_bytes);
    if (copy)
        memcpy(copy, arguments, (size_t)kernel->argument_bytes);
    device->speculation->unchecked_launch_count++;
    issue_records(device);
}

// `rows` must fit the staging array.
static void stage_rows(RnDevice *device, Array array, RnRows rows, const char *source,
                       size_t source_row_bytes) {
    const size_t row_bytes = (size_t)rows.width * sizeof(float),
                 words = (size_t)rows.width * (size_t)rows.rows;
    char *staged = append_record(device, (Record){.type = STAGE, .transfer.words = words},
                                 words * sizeof(float));
    for (size_t row = 0; staged && row < (size_t)rows.rows; row++)
        memcpy(staged + row * row_bytes, source + row * source_row_bytes, row_bytes);
    const bool is_dry_run = device->is_dry_run; // which does not suppress writes
    device->is_dry_run = false;
    launch_copy_staged_rows(device, (RnExtent){.x = rows.width, .y = rows.rows},
                            &(CopyStagedRows){.staging = device->speculation->staging,
                                              .target = array,
                                              .first = (int)rows.first,
                                              .width = rows.width,
                                              .pitch = rows.pitch});
    device->is_dry_run = is_dry_run;
}

// The halt flag stops kernels and not copies, so a kernel takes the words from a staging array.
static void write_rows(RnDevice *device, Array array, RnRows rows, const void *source,
                       int source_pitch) {
    if (!is_journaling(device) || rows.width == 0) {
        device->speculation->backend->write(device, array, rows, source, source_pitch);
        return;
    }
    const int width = rn_min_int(rows.width, STAGING_WORDS), height = STAGING_WORDS / width;
    const size_t source_row_bytes = (size_t)source_pitch * sizeof(float);
    for (int row = 0; row < rows.rows; row += height)
        for (int column = 0; column < rows.width; column += width)
            stage_rows(device, array,
                       (RnRows){rows.first + (size_t)row * (size_t)rows.pitch + (size_t)column,
                                rn_min_int(width, rows.width - column),
                                rn_min_int(height, rows.rows - row), rows.pitch},
                       (const char *)source + (size_t)row * source_row_bytes +
                           (size_t)column * sizeof(float),
                       source_row_bytes);
}

static void read_words(RnDevice *device, Array array, size_t first, size_t words,
                       RnReadCallback *callback, void *user) {
    append_check(device);
    if (is_journaling(device) &&
        append_record(
            device,
            (Record){.type = READ, .array = array, .transfer = {first, words, callback, user}}, 0))
        issue_records(device);
    else
        device->speculation->backend->read(device, array, first, words, callback, user);
}

static void release(RnDevice *device, Array array) {
    if (is_journaling(device) &&
        append_record(device, (Record){.type = RELEASE, .array = array}, 0))
        issue_records(device);
    else
        device->speculation->backend->release(device, array);
}

// The arrays that the journal has yet to release may be what exhausts the memory.
static bool allocate(RnDevice *device, size_t words, Array *array) {
    const RnDeviceOps *backend = device->speculation->backend;
    if (backend->allocate(device, words, array))
        return true;
    while (is_journaling(device) && rn_can_wait(device))
        poll(device, true);
    return backend->allocate(device, words, array);
}

static bool reserve(RnDevice *device, RnExtent extent) {
    return device->speculation->backend->reserve(device, extent);
}

// The remaining records are abandoned, except that their arrays are released.
static void destroy(RnDevice *device) {
    RnContext *context = device->context;
    RnSpeculation *speculation = device->speculation;
    RnJournal *journal = &speculation->journal;
    device->ops = speculation->backend;
    for (; journal->first < journal->end;
         journal->first += get_record(device, journal->first)->size)
        if (get_record(device, journal->first)->type == RELEASE)
            device->ops->release(device, get_record(device, journal->first)->array);
    speculation->next_record = journal->end;
    speculation->stale_read_count = speculation->read_count;
    device->ops->release(device, speculation->staging);
    device->ops->destroy(device);
    rn_release(context, journal->bytes);
    rn_release(context, speculation);
}

static bool begin_speculation(RnDevice *device) {
    static const RnDeviceOps ops = {allocate,   release,    reserve, launch,
                                    write_rows, read_words, poll,    destroy};
    RnSpeculation *speculation = rn_allocate(device->context, sizeof *speculation);
    if (!speculation || !device->ops->allocate(device, STAGING_WORDS, &speculation->staging)) {
        rn_release(device->context, speculation);
        report_no_memory(device);
        return false;
    }
    speculation->backend = device->ops;
    device->speculation = speculation;
    device->ops = &ops;
    return true;
}

// ---- Loops ----

static void compile_loop(RnDevice *device, const RnLoop *loop) {
    const RnExtent extent = {.x = 1, .y = 1};
    loop->queue_iteration(loop->user, 0);
    launch_check_loop(device, extent, &(CheckLoop){});
    launch_copy_staged_rows(device, extent, &(CopyStagedRows){});
}

static void append_loop(RnDevice *device, const RnLoop *loop) {
    RnSpeculation *speculation = device->speculation;
    const RnJournal *journal = &speculation->journal;
    const uint64_t position = journal->end;
    speculation->loop_number = speculation->loop_number % (1 << 30) + 1;
    if (!append_record(device,
                       (Record){.type = LOOP,
                                .array = loop->state,
                                .loop = {.running_word = loop->running_word,
                                         .iterations_word = loop->iterations_word,
                                         .kind = loop->kind,
                                         .number = speculation->loop_number}},
                       0))
        return;
    speculation->is_recording_loop = true;
    loop->queue_iteration(loop->user, 0);
    get_record(device, position)->loop.odd_offset = (uint32_t)(journal->end - position);
    loop->queue_iteration(loop->user, 1);
    get_record(device, position)->size = (uint32_t)(journal->end - position);
    speculation->is_recording_loop = false;
    speculation->unchecked_loop_count++;
}

void rn_queue_loop(RnDevice *device, const RnLoop *loop) {
    if (device->is_dry_run) {
        compile_loop(device, loop);
        return;
    }
    if (device->is_lost || (!device->speculation && !begin_speculation(device)))
        return;
    RnSpeculation *speculation = device->speculation;
    append_loop(device, loop);
    issue_records(device);
    if (speculation->unchecked_launch_count >= LAUNCHES_PER_CHECK ||
        speculation->unchecked_loop_count == RECENT_LOOP_COUNT)
        poll(device, false);
    // This wait only keeps the host from running far ahead, and the queue stays full during it.
    while (speculation->next_record < speculation->journal.end && rn_can_wait(device) &&
           !device->is_lost)
        poll(device, true);
}
