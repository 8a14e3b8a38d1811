/* A plugin that stores nothing. It declares an option of every type, and logs what `open` is handed.
 * Macros turn it into each kind of plugin that will not load. */
#include <cairn/abi.h>

#include <stdio.h>
#include <string.h>

#ifndef PROBE_ABI
#define PROBE_ABI CAIRN_ABI_MAJOR
#endif
#ifndef PROBE_SIZE
#define PROBE_SIZE sizeof(cairn_plugin)
#endif
#ifndef PROBE_FIND
#define PROBE_FIND find
#endif

int probe_dependency(void);

static const cairn_option options[] = {
    {"path", CAIRN_OPTION_URI, 0, NULL, NULL, "a place"},
    {"folder", CAIRN_OPTION_PATH, 0, NULL, NULL, "a folder"},
    {"files", CAIRN_OPTION_FILES, 0, NULL, NULL, "some files"},
    {"label", CAIRN_OPTION_STRING, 0, NULL, NULL, "a string"},
    {"token", CAIRN_OPTION_SECRET, 0, NULL, NULL, "a secret"},
    {"codec", CAIRN_OPTION_CHOICE, 0, "none", "none|zstd|lz4", "a choice"},
    {"verbose", CAIRN_OPTION_BOOL, 0, NULL, NULL, "a flag"},
    {"retries", CAIRN_OPTION_INTEGER, 0, NULL, NULL, "a count"},
    {"buffer", CAIRN_OPTION_SIZE, 0, "64MiB", NULL, "a size"},
    {"age", CAIRN_OPTION_DURATION, 0, NULL, NULL, "a duration"},
    {"extra", CAIRN_OPTION_MAP, 0, NULL, NULL, "a map"},
    {"inner", CAIRN_OPTION_BACKEND, 0, NULL, NULL, "a child"},
};

static cairn_status open_probe(const cairn_open_args* args, void** backend, const cairn_errors* errors) {
    *backend = NULL;
#ifdef PROBE_NEEDS_DEPENDENCY
    probe_dependency();
#endif
    for (const cairn_value* value = args->values; value != args->values + args->value_count; ++value) {
        char line[200];
        snprintf(line, sizeof line, "%s %s=%s,%s,%lld", args->read_only ? "ro" : "rw", value->name, value->text,
                 value->detail, (long long)value->number);
        args->log((cairn_bytes){line, strlen(line)});
        if (strcmp(value->name, "inner") != 0) continue;

        const cairn_plugin* table = NULL;
        void* child = NULL;
        const cairn_status status = args->open_child(args->context, value->name, &table, &child, errors);
        if (status != CAIRN_OK) return status;
        table->release_backend(child);
    }
    return CAIRN_OK;
}

static void describe(void* backend, cairn_traits* traits) {}
static void release(void* handle) {}
static cairn_status succeed(void* handle, const cairn_errors* errors) {
    return CAIRN_OK;
}
static cairn_status open_writer(void* backend, int64_t epoch, int32_t level, void** out, const cairn_errors* errors) {
    return CAIRN_IO_ERROR;
}
static cairn_status write_record(void* writer, const cairn_record* record, const cairn_errors* errors) {
    return CAIRN_IO_ERROR;
}
static cairn_status open_reader(void* backend, cairn_scope scope, void** out, const cairn_errors* errors) {
    return CAIRN_IO_ERROR;
}
static cairn_status find(void* reader, const cairn_query* query, const cairn_sink* sink, const cairn_errors* errors) {
    return CAIRN_IO_ERROR;
}

const cairn_plugin* cairn_plugin_entry(void) {
    static const cairn_plugin table = {.abi_major = PROBE_ABI,
                                       .size = PROBE_SIZE,
                                       .name = "probe",
                                       .summary = "Logs its options",
                                       .options = options,
                                       .option_count = sizeof options / sizeof *options,
                                       .open = open_probe,
                                       .describe = describe,
                                       .finalize = succeed,
                                       .release_backend = release,
                                       .open_writer = open_writer,
                                       .write = write_record,
                                       .commit = succeed,
                                       .discard = release,
                                       .release_writer = release,
                                       .open_reader = open_reader,
                                       .find = PROBE_FIND,
                                       .close_reader = succeed,
                                       .release_reader = release};
    return &table;
}
