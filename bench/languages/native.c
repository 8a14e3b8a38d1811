#include <cairn/cairn.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void check(cairn_status status) {
    if (status == CAIRN_OK) return;
    fprintf(stderr, "%s\n", cairn_last_error());
    exit(1);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char** argv) {
    if (argc != 5) return 2;
    const int saving = strcmp(argv[1], "save") == 0;
    const long count = atol(argv[3]), words = atol(argv[4]);
    char(*ids)[32] = malloc(count * sizeof *ids);
    int64_t* states = malloc(count * words * 8);
    if (!ids || !states) abort();
    for (long at = 0; at < count; ++at) snprintf(ids[at], sizeof *ids, "cat-%ld:cfe", at);
    for (long at = 0; at < count * words; ++at) states[at] = saving ? at : -1;

    const double start = now();
    cairn_store* store;
    check(cairn_open(argv[2], CAIRN_READ_WRITE, &store));
    if (saving) {
        cairn_writer* writer;
        check(cairn_begin(store, CAIRN_STRICT, &writer));
        for (long at = 0; at < count; ++at) {
            check(cairn_write(writer, cairn_id(ids[at]), 1, 3600, states + at * words, words * 8));
        }
        check(cairn_commit(writer));
    } else {
        cairn_reader* reader;
        check(cairn_open_reader(store, NULL, NULL, &reader));
        for (long at = 0; at < count; ++at) {
            const cairn_query query = {cairn_id(ids[at]), CAIRN_LATEST, 0};
            check(cairn_read(reader, &query, states + at * words, words * 8, NULL));
        }
        check(cairn_close_reader(reader));
    }
    check(cairn_close(store));
    printf("%f\n", now() - start);

    for (long at = 0; at < count * words; ++at) {
        if (states[at] != at) return 1;
    }
    return 0;
}
