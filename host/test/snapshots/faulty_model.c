/* A BMI model that has whichever fault or habit its "init file" names. Each one was seen in a real model. */
#include "bmi.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    double clock;
    double storage;
    double total; /* Shows only in the second output. */
    int32_t unset;
} State;

/* Static, as Fortran module variables are: only a new process starts clean. */
static State state;
static char habit[64];
static float rain;
static int created;
static int sized;

static int is(const char* text, const char* wanted) {
    return strcmp(text, wanted) == 0;
}

static int unprefixed(void) {
    return is(habit, "like-cfe") || is(habit, "like-fortran");
}

/* Whether `name` is the protocol's variable `part`, in this model's dialect. */
static int names(const char* name, const char* part) {
    const char* prefix = unprefixed() ? "serialization_" : "ngen::serialization_";
    return !is(habit, "no-support") && strncmp(name, prefix, strlen(prefix)) == 0 && is(name + strlen(prefix), part);
}

static int initialize(Bmi* model, const char* file) {
    (void)model;
    strncpy(habit, file, sizeof habit - 1);
    state.unset = getpid();
    return is(habit, "bad-init");
}

static int update(Bmi* model) {
    (void)model;
    if (is(habit, "crashes-running") && state.clock == 2) abort();
    state.clock += 1;
    state.storage = 0.9 * state.storage + rain + (is(habit, "random") ? getpid() : 0);
    state.total += rain;
    return BMI_SUCCESS;
}

static int get_output_item_count(Bmi* model, int* count) {
    (void)model;
    *count = 2;
    return BMI_SUCCESS;
}

static int get_output_var_names(Bmi* model, char** out) {
    (void)model;
    strcpy(out[0], "flow");
    strcpy(out[1], "total_rain");
    return BMI_SUCCESS;
}

static int get_var_type(Bmi* model, const char* name, char* type) {
    (void)model;
    strcpy(type, is(name, "rain") ? "float" : "double"); /* Even for a name that it does not know. */
    return BMI_SUCCESS;
}

static int get_var_nbytes(Bmi* model, const char* name, int* size) {
    (void)model;
    *size = is(name, "rain") ? sizeof(float) : sizeof(double);
    return BMI_SUCCESS;
}

static int get_var_units(Bmi* model, const char* name, char* units) {
    (void)model;
    if (unprefixed() || is(habit, "no-support")) return BMI_FAILURE;
    strcpy(units, names(name, "size") ? "bytes" : names(name, "state") ? "ngen::opaque" : "ngen::trigger");
    return BMI_SUCCESS;
}

static int get_current_time(Bmi* model, double* time) {
    (void)model;
    *time = state.clock;
    return BMI_SUCCESS;
}

static int get_value(Bmi* model, const char* name, void* out) {
    (void)model;
    if (is(name, "flow")) *(double*)out = 0.1 * state.storage;
    else if (is(name, "total_rain")) *(double*)out = state.total;
    else if (names(name, "size") && created) *(int32_t*)out = sizeof state; /* Four bytes of the eight. */
    else if (names(name, "state") && created) memcpy(out, &state, sizeof state);
    else return !is(habit, "no-support"); /* That one claims success for anything. */
    return BMI_SUCCESS;
}

static int restore(const void* saved) {
    if (is(habit, "aborts")) abort();
    if (is(habit, "exits")) exit(0);
    while (is(habit, "hangs")) pause();
    if (!sized && !is(habit, "like-cfe")) return BMI_FAILURE;
    memcpy(&state, saved, sizeof state);
    if (is(habit, "forgets-clock")) state.clock = 0;
    if (is(habit, "forgets-accumulator")) state.total = 0;
    return BMI_SUCCESS;
}

static int set_value(Bmi* model, const char* name, void* in) {
    (void)model;
    if (names(name, "state")) return restore(in);
    if (names(name, "create") || names(name, "free")) {
        created = names(name, "create");
        if (is(habit, "save-disturbs")) state.storage += 1;
        return *(int64_t*)in != 0; /* Eight bytes of an int. */
    }
    if (is(name, "rain")) rain = *(float*)in;
    else if (names(name, "size") && !is(habit, "like-cfe")) sized = *(int64_t*)in == sizeof state;
    else return !is(habit, "no-support");
    return BMI_SUCCESS;
}

Bmi* register_bmi_faulty(Bmi* model) {
    *model = (Bmi){.initialize = initialize,
                   .update = update,
                   .get_output_item_count = get_output_item_count,
                   .get_output_var_names = get_output_var_names,
                   .get_var_type = get_var_type,
                   .get_var_units = get_var_units,
                   .get_var_nbytes = get_var_nbytes,
                   .get_current_time = get_current_time,
                   .get_value = get_value,
                   .set_value = set_value};
    return model;
}
