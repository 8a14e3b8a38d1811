/* cairn for C programs, in C99. Link libcairn. abi.h has the structs and constants; host.hpp and coordinator.hpp have
 * the C++ that each call stands for.
 *
 * A call that fails returns its status, and leaves a message for cairn_last_error. A null handle is such a failure,
 * except in the calls that release one. Any thread may use a store; one thread at a time may use each other handle.
 * Times are seconds since 1970, UTC.
 */
#ifndef CAIRN_CAIRN_H
#define CAIRN_CAIRN_H

#include <cairn/abi.h>

#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CAIRN_API __attribute__((visibility("default")))
#define CAIRN_CHECKED CAIRN_API __attribute__((warn_unused_result))

typedef struct cairn_store cairn_store;
typedef struct cairn_writer cairn_writer;
typedef struct cairn_reader cairn_reader;
typedef struct cairn_coordinator cairn_coordinator;

/* A C string as an id. */
static inline cairn_bytes cairn_id(const char* text) {
    const cairn_bytes id = {text, strlen(text)};
    return id;
}

CAIRN_API const char* cairn_version(void);
/* Why this thread's last failure happened. It lasts until the next. */
CAIRN_API const char* cairn_last_error(void);
/* Reads a time such as "2015-12-01 06:00". */
CAIRN_CHECKED cairn_status cairn_parse_time(const char* text, int64_t* seconds);
/* Redirects what no call could return, for the whole process. Null restores standard error. */
CAIRN_API cairn_status cairn_set_log(void (*log)(void* context, cairn_bytes message), void* context);

/* ---- Stores ---- */

enum { CAIRN_READ_WRITE = 0, CAIRN_READ_ONLY = 1 };

/* `name` is a config file, or PLUGIN:PATH such as "file:checkpoints". Nothing is created until the first writer. */
CAIRN_CHECKED cairn_status cairn_open(const char* name, int32_t access, cairn_store** store);
/* Makes every commit so far durable, and reports deferred errors. */
CAIRN_CHECKED cairn_status cairn_finalize(cairn_store* store);
/* Finalizes, and releases the handle whether or not that succeeds. Writers and readers may outlive it. */
CAIRN_CHECKED cairn_status cairn_close(cairn_store* store);

/* Sets `exists` to 0 only where no store has been made yet. */
CAIRN_CHECKED cairn_status cairn_exists(cairn_store* store, int32_t* exists);
/* Lets readers opened from now on see what other processes have committed. */
CAIRN_CHECKED cairn_status cairn_refresh(cairn_store* store);
/* Lends `visit` each version that passes `filter`, which may be null, until it returns 0. It must not use the store. */
CAIRN_CHECKED cairn_status cairn_list(cairn_store* store, const cairn_filter* filter, int32_t with_payloads,
                                      int32_t (*visit)(void* context, const cairn_record* record), void* context);

/* ---- Writing ---- */

/* Starts an event, which is CAIRN_STRICT or CAIRN_RELAXED. One may be in flight at a time. */
CAIRN_CHECKED cairn_status cairn_begin(cairn_store* store, int32_t durability, cairn_writer** writer);
/* Is done with the payload when it returns. A failure fails the commit too, so it is enough to check that. */
CAIRN_API cairn_status cairn_write(cairn_writer* writer, cairn_bytes id, int64_t step, int64_t time,
                                   const void* payload, size_t size);
/* The same, for a record with an epoch of its own, or 0. Its `payload_size` is not read. */
CAIRN_API cairn_status cairn_write_record(cairn_writer* writer, const cairn_record* record);
/* Stores the event, and releases the writer whether or not that succeeds. */
CAIRN_CHECKED cairn_status cairn_commit(cairn_writer* writer);
/* Releases the writer, and stores nothing. */
CAIRN_API void cairn_discard(cairn_writer* writer);

/* ---- Reading ---- */

/* `scope` is null for every id, or returns 0 for those that are outside it. */
CAIRN_CHECKED cairn_status cairn_open_reader(cairn_store* store, int32_t (*scope)(void* context, cairn_bytes id),
                                             void* context, cairn_reader** reader);
/* `found` points at memory of the reader's, which lasts until its next call. */
CAIRN_CHECKED cairn_status cairn_find(cairn_reader* reader, const cairn_query* query, cairn_record* found);
/* Puts the payload straight into `memory`. One of any other size is CAIRN_IO_ERROR, and leaves the memory as it was;
 * after CAIRN_CORRUPTED its contents mean nothing. `found` may be null. */
CAIRN_CHECKED cairn_status cairn_read(cairn_reader* reader, const cairn_query* query, void* memory, size_t size,
                                      cairn_record* found);
/* Releases the reader whether or not it succeeds. */
CAIRN_API cairn_status cairn_close_reader(cairn_reader* reader);

/* ---- Snapshots ----
 * Opening, cairn_restore, cairn_step, cairn_save and cairn_finish are collective: every rank makes the same calls, and
 * if one fails on any rank, all get that error. */

typedef struct cairn_ranks {
    int32_t rank;
    int32_t size;
    void* context;
    /* Gives each rank the largest of their values: MPI_Allreduce with MPI_MAX. */
    int64_t (*maximum)(void* context, int64_t value);
} cairn_ranks;

/* Both functions return 0 for success. */
typedef struct cairn_participant {
    void* context;
    /* Points `state` at bytes of its own, which are copied before any participant is called again. */
    int (*save)(void* context, cairn_bytes* state);
    /* The bytes last until it returns, and may not be aligned. */
    int (*restore)(void* context, cairn_bytes state);
} cairn_participant;

/* Where a run goes on from: its next step is `step + 1`. */
typedef struct cairn_resumed {
    int64_t step;
    int64_t time;
    int64_t epoch; /* Of the run that saved it, as are the ranks. */
    int32_t ranks;
    int32_t fresh; /* Nothing was restored, and the position is the one given. */
} cairn_resumed;

typedef struct cairn_outcome {
    int32_t saved;
    int32_t requested; /* The save answered cairn_request_save. */
} cairn_outcome;

/* The config's `save` and `restore` sections say when to save and what to restore. `ranks` is null for one process. */
CAIRN_CHECKED cairn_status cairn_open_coordinator(const char* name, const cairn_ranks* ranks,
                                                  cairn_coordinator** coordinator);

/* An id is unique over all ranks, and what is added stays where it is. A failure fails the next collective call too. */
CAIRN_API cairn_status cairn_add_memory(cairn_coordinator* coordinator, cairn_bytes id, void* memory, size_t size);
CAIRN_API cairn_status cairn_add(cairn_coordinator* coordinator, cairn_bytes id, cairn_participant participant);
/* `model` is an initialized `Bmi*`, of BMI 2.0, that has ngen's serialization variables. */
CAIRN_API cairn_status cairn_add_bmi(cairn_coordinator* coordinator, cairn_bytes id, void* model);

/* Gives every participant its saved state. `step` and `time` are where a fresh run begins. */
CAIRN_CHECKED cairn_status cairn_restore(cairn_coordinator* coordinator, int64_t step, int64_t time,
                                         cairn_resumed* resumed);
/* Reports the step just reached, and saves if the schedule says so. `outcome` may be null. */
CAIRN_CHECKED cairn_status cairn_step(cairn_coordinator* coordinator, int64_t step, int64_t time,
                                      cairn_outcome* outcome);
/* Saves now, whatever the schedule. */
CAIRN_CHECKED cairn_status cairn_save(cairn_coordinator* coordinator, int64_t step, int64_t time);
/* Asks for a save at the next step. Safe in a signal handler. Returns 0 unless the schedule has "manual". */
CAIRN_API int32_t cairn_request_save(cairn_coordinator* coordinator);
/* Saves the last step if the schedule wants that, and makes every save durable. */
CAIRN_CHECKED cairn_status cairn_finish(cairn_coordinator* coordinator);
/* Releases the handle, and saves nothing. */
CAIRN_API void cairn_close_coordinator(cairn_coordinator* coordinator);

#ifdef __cplusplus
}
#endif

#endif
