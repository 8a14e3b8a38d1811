/* The plugin boundary, in C99. C++ authors include <cairn/plugin.hpp> instead, and never see it.
 *
 * A plugin exports one function, cairn_plugin_entry, which returns its table. record_backend.hpp gives the meaning of
 * each operation; this file gives their C form.
 *
 * Memory never changes owner. What either side passes is lent for the length of the call, unless stated otherwise.
 * Handles are the plugin's, and each is released exactly once, by the table's own function, in any order: a writer or
 * a reader may outlive its backend's handle. Nothing may unwind through these calls, in either direction.
 */
#ifndef CAIRN_ABI_H
#define CAIRN_ABI_H

/* NOLINTBEGIN(modernize-*): this header is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Changes only when an existing field does. A host refuses any other major version. */
#define CAIRN_ABI_MAJOR 1

/* Any bytes, with no terminator. `data` may be null when `size` is 0. */
typedef struct cairn_bytes {
    const char* data;
    size_t size;
} cairn_bytes;

/* ---- Errors ---- */

typedef int32_t cairn_status;
enum {
    CAIRN_OK = 0,
    CAIRN_NOT_FOUND = 1, /* The store was read, and the record is not in it or is out of scope. */
    CAIRN_CORRUPTED = 2, /* Damage could have changed the answer. */
    CAIRN_IO_ERROR = 3   /* Any other failure. */
};

/* A call that fails reports its message here once, then returns the same status. `finalize` reports each error. */
typedef struct cairn_errors {
    void* context;
    void (*report)(void* context, cairn_status status, cairn_bytes message);
} cairn_errors;

/* ---- Records ---- */

typedef struct cairn_record {
    cairn_bytes id;
    int64_t step;
    int64_t time;
    int64_t epoch;
    cairn_bytes payload;   /* All of it in `write`. Elsewhere it may be only the start, or empty. */
    uint64_t payload_size; /* The size of the whole. */
} cairn_record;

enum { CAIRN_RELAXED = 0, CAIRN_STRICT = 1 };
enum { CAIRN_LATEST = 0, CAIRN_AT_STEP = 1, CAIRN_AT_TIME = 2 };

typedef struct cairn_query {
    cairn_bytes id;
    int32_t kind;  /* CAIRN_LATEST, CAIRN_AT_STEP or CAIRN_AT_TIME. */
    int64_t value; /* The step or the time. */
} cairn_query;

/* The host's memory for a found record. Call `begin` once, then add the rest of the payload in order.
 * When one of these fails, give up and return CAIRN_IO_ERROR; the host knows why. */
typedef struct cairn_sink {
    void* context;
    cairn_status (*begin)(void* context, const cairn_record* record);
    cairn_status (*append)(void* context, cairn_bytes piece);
    /* Sets `room` to space for the next `size` bytes, which stays put until `find` returns. */
    cairn_status (*extend)(void* context, size_t size, char** room);
} cairn_sink;

/* A reader's scope, lent until that reader is released. A null `contains` takes every id. Otherwise it returns
 * CAIRN_OK for an id in scope, CAIRN_NOT_FOUND for one outside, and CAIRN_IO_ERROR, reported, if the test failed. */
typedef struct cairn_scope {
    void* context;
    cairn_status (*contains)(void* context, cairn_bytes id, const cairn_errors* errors);
} cairn_scope;

typedef struct cairn_filter {
    const cairn_bytes* id; /* Null for any. */
    int64_t first_step;
    int64_t last_step;    /* Inclusive. */
    const int64_t* epoch; /* Null for any. */
} cairn_filter;

/* Both return 0 to stop the walk, which then returns CAIRN_OK. */
typedef struct cairn_visitor {
    void* context;
    int32_t (*record)(void* context, const cairn_record* record);
    /* Only for `verify` and `repair`. `lost` is null unless the damaged record is known. */
    int32_t (*damage)(void* context, cairn_bytes message, const cairn_record* lost);
} cairn_visitor;

/* Zeroed by the host. Fill in what can be counted. */
typedef struct cairn_maintenance {
    uint64_t files_removed;
    uint64_t files_added;
    uint64_t bytes_removed;
    uint64_t bytes_added;
    uint64_t files_skipped;
} cairn_maintenance;

/* ---- What a plugin declares ---- */

enum {
    CAIRN_PERSISTENT = 1,            /* What is durable is there for the next process. */
    CAIRN_ATOMIC = 2,                /* An event is seen whole or not at all, even after a kill. */
    CAIRN_RELAXED_SURVIVES_KILL = 4, /* A relaxed commit outlives its process, though maybe not its machine. */
    CAIRN_CHECKSUMMED = 8,           /* A changed byte gives CAIRN_CORRUPTED or the right answer. */
    CAIRN_SNAPSHOT_READERS = 16,     /* A reader never sees commits made after it was opened. */
    CAIRN_MULTI_PROCESS = 32         /* Several processes may write one store at once. */
};

enum {
    CAIRN_HAS_LIST = 1,
    CAIRN_HAS_EXISTS = 2,
    CAIRN_HAS_REFRESH = 4,
    CAIRN_HAS_VERIFY = 8,
    CAIRN_HAS_ERASE = 16,
    CAIRN_HAS_COMPACT = 32,
    CAIRN_HAS_REPAIR = 64
};

/* Option types, each with the fields of cairn_value that carry it. */
enum {
    CAIRN_OPTION_STRING = 0,   /* text */
    CAIRN_OPTION_SECRET = 1,   /* text, which the host never prints */
    CAIRN_OPTION_CHOICE = 2,   /* text, one of `choices` */
    CAIRN_OPTION_BOOL = 3,     /* number, 0 or 1 */
    CAIRN_OPTION_INTEGER = 4,  /* number */
    CAIRN_OPTION_SIZE = 5,     /* number of bytes, from "64MiB" */
    CAIRN_OPTION_DURATION = 6, /* number of milliseconds, from "6h" */
    CAIRN_OPTION_PATH = 7,     /* text: an absolute path, the same for every process */
    CAIRN_OPTION_URI = 8,      /* text: a URL, or else an absolute path */
    CAIRN_OPTION_FILES = 9,    /* text: the file that this process writes, empty if the path has wildcards;
                                  detail: a glob(3) pattern for the files of all processes */
    CAIRN_OPTION_MAP = 10,     /* one value for each entry; detail: its key; text: its value, treated as a secret */
    CAIRN_OPTION_BACKEND = 11  /* none; call `open_child` */
};

typedef struct cairn_option {
    const char* name;
    int32_t type;
    int32_t required;
    const char* default_value; /* As a user would type it, or null. */
    const char* choices;       /* "none|zstd|lz4", or null. */
    const char* help;
} cairn_option;

/* ---- Opening ---- */

/* A checked option. One that has neither a value nor a default is left out. Strings end in NUL and are never null. */
typedef struct cairn_value {
    const char* name;
    const char* text;
    const char* detail;
    int64_t number;
} cairn_value;

struct cairn_plugin;

/* Grows at its end, like the table. */
typedef struct cairn_open_args {
    uint32_t size;
    int32_t read_only; /* Refuse whatever would change the store. */
    const cairn_value* values;
    size_t value_count;
    /* The host's log. Any thread may call it, for the life of the process. */
    void (*log)(cairn_bytes message);
    /* Opens the backend that an option describes. The caller releases it through `plugin`. */
    void* context;
    cairn_status (*open_child)(void* context, const char* option, const struct cairn_plugin** plugin, void** backend,
                               const cairn_errors* errors);
} cairn_open_args;

/* The host fills this from the table. A backend that depends on its options or on a child narrows it. */
typedef struct cairn_traits {
    cairn_bytes location; /* Lent until the backend is released. */
    uint32_t capabilities;
    uint32_t extensions;
    uint64_t max_payload;
} cairn_traits;

/* ---- The table ---- */

/* It lives as long as the process, and grows only at its end. The host reads `size` bytes of it, and takes what lies
 * beyond as null. */
typedef struct cairn_plugin {
    uint32_t abi_major; /* CAIRN_ABI_MAJOR */
    uint32_t size;      /* sizeof(cairn_plugin) */

    const char* name;
    const char* summary;
    uint32_t capabilities;
    uint64_t max_payload;
    const cairn_option* options;
    size_t option_count;

    /* Creates nothing, and succeeds on a store that does not exist yet. */
    cairn_status (*open)(const cairn_open_args* args, void** backend, const cairn_errors* errors);
    void (*describe)(void* backend, cairn_traits* traits);
    cairn_status (*finalize)(void* backend, const cairn_errors* errors);
    void (*release_backend)(void* backend);

    cairn_status (*open_writer)(void* backend, int64_t epoch, int32_t durability, void** writer,
                                const cairn_errors* errors);
    cairn_status (*write)(void* writer, const cairn_record* record, const cairn_errors* errors);
    cairn_status (*commit)(void* writer, const cairn_errors* errors);
    void (*discard)(void* writer); /* Does nothing once the event has ended. */
    void (*release_writer)(void* writer);

    cairn_status (*open_reader)(void* backend, cairn_scope scope, void** reader, const cairn_errors* errors);
    cairn_status (*find)(void* reader, const cairn_query* query, const cairn_sink* sink, const cairn_errors* errors);
    cairn_status (*close_reader)(void* reader, const cairn_errors* errors);
    void (*release_reader)(void* reader);

    /* Every table has all of the above. Each extension below may be null. */

    cairn_status (*list)(void* backend, const cairn_filter* filter, int32_t with_payloads, const cairn_visitor* visitor,
                         const cairn_errors* errors);
    cairn_status (*exists)(void* backend, int32_t* exists, const cairn_errors* errors);
    cairn_status (*refresh)(void* backend, const cairn_errors* errors);
    cairn_status (*verify)(void* backend, const cairn_visitor* visitor, const cairn_errors* errors);
    cairn_status (*erase)(void* backend, const cairn_filter* filters, size_t filter_count, int32_t writers_stopped,
                          cairn_maintenance* report, const cairn_errors* errors);
    cairn_status (*compact)(void* backend, int32_t writers_stopped, cairn_maintenance* report,
                            const cairn_errors* errors);
    /* Calls only the visitor's `damage`, and gives up with CAIRN_IO_ERROR when that returns 0. */
    cairn_status (*repair)(void* backend, int32_t writers_stopped, int32_t dry_run, const cairn_visitor* visitor,
                           cairn_maintenance* report, const cairn_errors* errors);
} cairn_plugin;

/* The size of the shortest table that a host takes. */
#define CAIRN_PLUGIN_CORE_SIZE offsetof(cairn_plugin, list)

/* The one symbol that a plugin exports. */
#define CAIRN_PLUGIN_ENTRY_NAME "cairn_plugin_entry"
__attribute__((visibility("default"))) const cairn_plugin* cairn_plugin_entry(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
