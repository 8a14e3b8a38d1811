#include "bucket.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { CHANNEL_HOURS = 6 };

/* All that changes from step to step, the clock included. */
typedef struct {
    double hours;
    double soil;
    double groundwater;
    double channel[CHANNEL_HOURS];
    double discharge;
} State;

typedef struct {
    State state;
    double rain;
    double soil_capacity;
} Bucket;

static int is(const char* name, const char* wanted) {
    return strcmp(name, wanted) == 0;
}

static int give(char* out, const char* text) {
    strcpy(out, text);
    return BMI_SUCCESS;
}

static int copy(void* to, const void* from, size_t size) {
    memcpy(to, from, size);
    return BMI_SUCCESS;
}

static double* variable(Bmi* model, const char* name) {
    Bucket* bucket = model->data;
    if (is(name, "rain")) return &bucket->rain;
    if (is(name, "soil_capacity")) return &bucket->soil_capacity;
    return is(name, "discharge") ? &bucket->state.discharge : NULL;
}

static int is_trigger(const char* name) {
    return is(name, "ngen::serialization_create") || is(name, "ngen::serialization_free");
}

static int initialize(Bmi* model, const char* file) {
    (void)file;
    Bucket* bucket = model->data = calloc(1, sizeof(Bucket));
    if (!bucket) return BMI_FAILURE;
    bucket->soil_capacity = 100;
    bucket->state.soil = 20;
    bucket->state.groundwater = 10;
    return BMI_SUCCESS;
}

static int update(Bmi* model) {
    static const double share_after_hours[CHANNEL_HOURS] = {0.1, 0.3, 0.3, 0.15, 0.1, 0.05};
    Bucket* bucket = model->data;
    State* state = &bucket->state;

    const double wetness = state->soil < bucket->soil_capacity ? state->soil / bucket->soil_capacity : 1;
    const double runoff = bucket->rain * wetness * wetness;
    const double seepage = 0.004 * state->soil;
    const double baseflow = 0.01 * state->groundwater;
    state->soil += bucket->rain - runoff - seepage;
    state->groundwater += seepage - baseflow;

    for (int hour = 0; hour < CHANNEL_HOURS; ++hour) {
        const double upstream = hour + 1 < CHANNEL_HOURS ? state->channel[hour + 1] : 0;
        state->channel[hour] = upstream + runoff * share_after_hours[hour];
    }
    state->discharge = state->channel[0] + baseflow;
    state->hours += 1;
    return BMI_SUCCESS;
}

static int finalize(Bmi* model) {
    free(model->data);
    model->data = NULL;
    return BMI_SUCCESS;
}

static int get_output_item_count(Bmi* model, int* count) {
    (void)model;
    *count = 1;
    return BMI_SUCCESS;
}

static int get_output_var_names(Bmi* model, char** names) {
    (void)model;
    return give(names[0], "discharge");
}

static int get_var_type(Bmi* model, const char* name, char* type) {
    return variable(model, name) ? give(type, "double") : BMI_FAILURE;
}

static int get_var_units(Bmi* model, const char* name, char* units) {
    if (is_trigger(name)) return give(units, "ngen::trigger");
    if (is(name, "ngen::serialization_size")) return give(units, "bytes");
    if (is(name, "ngen::serialization_state")) return give(units, "ngen::opaque");
    return variable(model, name) ? give(units, is(name, "soil_capacity") ? "mm" : "mm h-1") : BMI_FAILURE;
}

static int get_var_nbytes(Bmi* model, const char* name, int* size) {
    *size = sizeof(double);
    return variable(model, name) ? BMI_SUCCESS : BMI_FAILURE;
}

static int get_current_time(Bmi* model, double* time) {
    *time = ((Bucket*)model->data)->state.hours;
    return BMI_SUCCESS;
}

static int get_value(Bmi* model, const char* name, void* values) {
    const int64_t size = sizeof(State);
    if (is(name, "ngen::serialization_size")) return copy(values, &size, sizeof size);
    if (is(name, "ngen::serialization_state")) return copy(values, &((Bucket*)model->data)->state, sizeof(State));
    const double* value = variable(model, name);
    return value ? copy(values, value, sizeof *value) : BMI_FAILURE;
}

static int set_value(Bmi* model, const char* name, void* values) {
    double* value = variable(model, name);
    if (value) return copy(value, values, sizeof *value);
    if (is(name, "ngen::serialization_size")) return *(int64_t*)values == sizeof(State) ? BMI_SUCCESS : BMI_FAILURE;
    if (is(name, "ngen::serialization_state")) return copy(&((Bucket*)model->data)->state, values, sizeof(State));
    return is_trigger(name) ? BMI_SUCCESS : BMI_FAILURE; /* The state is one block, so there is nothing to prepare. */
}

Bmi* register_bmi(Bmi* model) {
    *model = (Bmi){.initialize = initialize,
                   .update = update,
                   .finalize = finalize,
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
