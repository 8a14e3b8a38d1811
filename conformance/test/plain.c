/* A whole backend in C99, from abi.h alone: records in memory, for the life of the backend.
 *
 * Its table is the shortest that a host takes, as if it had been built before any extension existed. */
#include <cairn/abi.h>

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A record, with its id and payload right behind it. Lists run from the last written to the first. */
typedef struct Node {
    struct Node* earlier;
    cairn_record record;
} Node;

typedef struct Store {
    pthread_mutex_t mutex;
    int references;
    int read_only;
    int in_flight;
    int dropped;
    Node* newest;
} Store;

typedef struct Writer {
    Store* store;
    int64_t epoch;
    int ended;
    int failed;
    Node* newest;
} Writer;

typedef struct Reader {
    Store* store;
    cairn_scope scope;
    const Node* newest; /* Nodes never change, so this is a snapshot. */
} Reader;

enum { max_id = 65535, max_payload = 32 << 20 };

static cairn_status fail(const cairn_errors* errors, cairn_status status, const char* message) {
    const cairn_bytes text = {message, strlen(message)};
    errors->report(errors->context, status, text);
    return status;
}

static void free_nodes(Node* node) {
    while (node) {
        Node* earlier = node->earlier;
        free(node);
        node = earlier;
    }
}

static cairn_status open_store(const cairn_open_args* args, void** backend, const cairn_errors* errors) {
    Store* store = calloc(1, sizeof *store);
    if (!store) return fail(errors, CAIRN_IO_ERROR, "out of memory");
    pthread_mutex_init(&store->mutex, NULL);
    store->references = 1;
    store->read_only = args->read_only;
    *backend = store;
    return CAIRN_OK;
}

static void describe(void* backend, cairn_traits* traits) {
    (void)backend;
    (void)traits;
}

static cairn_status finalize(void* backend, const cairn_errors* errors) {
    Store* store = backend;
    pthread_mutex_lock(&store->mutex);
    const int dropped = store->dropped;
    store->dropped = 0;
    pthread_mutex_unlock(&store->mutex);
    return dropped ? fail(errors, CAIRN_IO_ERROR, "a Writer was dropped without commit") : CAIRN_OK;
}

static void release_store(void* backend) {
    Store* store = backend;
    pthread_mutex_lock(&store->mutex);
    const int left = --store->references;
    pthread_mutex_unlock(&store->mutex);
    if (left > 0) return;
    free_nodes(store->newest);
    pthread_mutex_destroy(&store->mutex);
    free(store);
}

static cairn_status open_writer(void* backend, int64_t epoch, int32_t durability, void** handle,
                                const cairn_errors* errors) {
    (void)durability;
    Store* store = backend;
    if (store->read_only) return fail(errors, CAIRN_IO_ERROR, "the store is read-only");
    Writer* writer = calloc(1, sizeof *writer);
    if (!writer) return fail(errors, CAIRN_IO_ERROR, "out of memory");
    pthread_mutex_lock(&store->mutex);
    const int busy = store->in_flight;
    store->in_flight = 1;
    store->references += !busy;
    pthread_mutex_unlock(&store->mutex);
    if (busy) {
        free(writer);
        return fail(errors, CAIRN_IO_ERROR, "only a single Writer may be in flight");
    }
    writer->store = store;
    writer->epoch = epoch;
    *handle = writer;
    return CAIRN_OK;
}

static const char* copy_to(char* room, cairn_bytes bytes) {
    return bytes.size > 0 ? memcpy(room, bytes.data, bytes.size) : room;
}

static cairn_status write_record(void* handle, const cairn_record* record, const cairn_errors* errors) {
    Writer* writer = handle;
    if (writer->ended || writer->failed) return fail(errors, CAIRN_IO_ERROR, "the event has ended or failed");
    const int fits = record->id.size <= max_id && record->payload.size <= max_payload;
    Node* node = fits ? malloc(sizeof *node + record->id.size + record->payload.size) : NULL;
    writer->failed = !node;
    if (!node) return fail(errors, CAIRN_IO_ERROR, "the record is too large");
    node->record = *record;
    node->record.id.data = copy_to((char*)(node + 1), record->id);
    node->record.payload.data = copy_to((char*)(node + 1) + record->id.size, record->payload);
    if (record->epoch == 0) node->record.epoch = writer->epoch;
    node->earlier = writer->newest;
    writer->newest = node;
    return CAIRN_OK;
}

typedef enum Ending { committed, discarded, dropped } Ending;

static void end_event(Writer* writer, Ending ending) {
    if (writer->ended) return;
    writer->ended = 1;
    Store* store = writer->store;
    pthread_mutex_lock(&store->mutex);
    if (ending == committed && writer->newest) {
        Node* first = writer->newest;
        while (first->earlier) first = first->earlier;
        first->earlier = store->newest;
        store->newest = writer->newest;
    } else {
        store->dropped |= ending == dropped && writer->newest && !writer->failed;
        free_nodes(writer->newest);
    }
    store->in_flight = 0;
    pthread_mutex_unlock(&store->mutex);
}

static cairn_status commit(void* handle, const cairn_errors* errors) {
    Writer* writer = handle;
    const int good = !writer->ended && !writer->failed;
    end_event(writer, good ? committed : discarded);
    return good ? CAIRN_OK : fail(errors, CAIRN_IO_ERROR, "the event has ended or failed");
}

static void discard(void* handle) {
    end_event(handle, discarded);
}

static void release_writer(void* handle) {
    Writer* writer = handle;
    end_event(writer, dropped);
    release_store(writer->store);
    free(writer);
}

static cairn_status open_reader(void* backend, cairn_scope scope, void** handle, const cairn_errors* errors) {
    Store* store = backend;
    Reader* reader = malloc(sizeof *reader);
    if (!reader) return fail(errors, CAIRN_IO_ERROR, "out of memory");
    pthread_mutex_lock(&store->mutex);
    ++store->references;
    *reader = (Reader){store, scope, store->newest};
    pthread_mutex_unlock(&store->mutex);
    *handle = reader;
    return CAIRN_OK;
}

static int matches(const cairn_query* query, const cairn_record* record) {
    if (record->id.size != query->id.size) return 0;
    if (query->id.size > 0 && memcmp(record->id.data, query->id.data, query->id.size) != 0) return 0;
    return query->kind == CAIRN_LATEST || query->value == (query->kind == CAIRN_AT_STEP ? record->step : record->time);
}

static int outranks(const cairn_query* query, const cairn_record* earlier, const cairn_record* later) {
    if (query->kind == CAIRN_LATEST && earlier->step != later->step) return earlier->step > later->step;
    return earlier->epoch > later->epoch;
}

static cairn_status find(void* handle, const cairn_query* query, const cairn_sink* sink, const cairn_errors* errors) {
    const Reader* reader = handle;
    const cairn_scope scope = reader->scope;
    const cairn_status in_scope = scope.contains ? scope.contains(scope.context, query->id, errors) : CAIRN_OK;
    if (in_scope == CAIRN_IO_ERROR) return in_scope; /* The scope has reported it. */

    const cairn_record* best = NULL;
    for (const Node* node = reader->newest; node && in_scope == CAIRN_OK; node = node->earlier) {
        if (matches(query, &node->record) && (!best || outranks(query, &node->record, best))) best = &node->record;
    }
    if (!best) return fail(errors, CAIRN_NOT_FOUND, "there is no such record in scope");
    if (sink->begin(sink->context, best) != CAIRN_OK) return fail(errors, CAIRN_IO_ERROR, "the sink failed");
    return CAIRN_OK;
}

static cairn_status close_reader(void* handle, const cairn_errors* errors) {
    (void)handle;
    (void)errors;
    return CAIRN_OK;
}

static void release_reader(void* handle) {
    release_store(((Reader*)handle)->store);
    free(handle);
}

/* It lies past the table's size, where an older plugin has other data. A host that calls it has read too far. */
static cairn_status past_the_end(void* backend, const cairn_errors* errors) {
    (void)backend;
    (void)errors;
    abort();
}

const cairn_plugin* cairn_plugin_entry(void) {
    static const cairn_plugin table = {.abi_major = CAIRN_ABI_MAJOR,
                                       .size = CAIRN_PLUGIN_CORE_SIZE,
                                       .name = "plain",
                                       .summary = "Records in memory, in C",
                                       .capabilities = CAIRN_ATOMIC | CAIRN_SNAPSHOT_READERS,
                                       .max_payload = max_payload,
                                       .open = open_store,
                                       .describe = describe,
                                       .finalize = finalize,
                                       .release_backend = release_store,
                                       .open_writer = open_writer,
                                       .write = write_record,
                                       .commit = commit,
                                       .discard = discard,
                                       .release_writer = release_writer,
                                       .open_reader = open_reader,
                                       .find = find,
                                       .close_reader = close_reader,
                                       .release_reader = release_reader,
                                       .refresh = past_the_end};
    return &table;
}
