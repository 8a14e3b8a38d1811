/* state-c save|restore STORE ID: saves an array as ID, or prints what ID holds. */
#include <cairn/cairn.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void check(cairn_status status) {
    if (status == CAIRN_OK) return;
    fprintf(stderr, "%s\n", cairn_last_error());
    exit(1);
}

static void save(cairn_store* store, const char* id) {
    const double soil[3] = {1.5, 2.25, 3.125};
    int64_t time;
    cairn_writer* writer;
    check(cairn_parse_time("2015-12-02", &time));
    check(cairn_begin(store, CAIRN_STRICT, &writer));
    check(cairn_write(writer, cairn_id(id), 24, time, soil, sizeof soil));
    check(cairn_commit(writer));
}

static void restore(cairn_store* store, const char* id) {
    const cairn_query query = {cairn_id(id), CAIRN_LATEST, 0};
    double soil[3];
    cairn_record found;
    cairn_reader* reader;
    check(cairn_open_reader(store, NULL, NULL, &reader));
    check(cairn_read(reader, &query, soil, sizeof soil, &found));
    check(cairn_close_reader(reader));
    printf("%" PRId64 " %" PRId64 " %.3f %.3f %.3f\n", found.step, found.time, soil[0], soil[1], soil[2]);
}

int main(int argc, char** argv) {
    cairn_store* store;
    if (argc != 4) {
        fputs("usage: state-c save|restore STORE ID\n", stderr);
        return 2;
    }
    check(cairn_open(argv[2], CAIRN_READ_WRITE, &store));
    if (strcmp(argv[1], "save") == 0) save(store, argv[3]);
    else restore(store, argv[3]);
    check(cairn_close(store));
    return 0;
}
