/* The layout of a C model in the Basic Model Interface, version 2.0. Each function returns 0 for success. */
#ifndef CAIRN_HOST_BMI_H
#define CAIRN_HOST_BMI_H

enum { BMI_SUCCESS = 0, BMI_FAILURE = 1, BMI_TEXT_SIZE = 2048 };

typedef struct Bmi {
    void* data;

    int (*initialize)(struct Bmi*, const char* file);
    int (*update)(struct Bmi*);
    int (*update_until)(struct Bmi*, double time);
    int (*finalize)(struct Bmi*);

    int (*get_component_name)(struct Bmi*, char* name);
    int (*get_input_item_count)(struct Bmi*, int* count);
    int (*get_output_item_count)(struct Bmi*, int* count);
    int (*get_input_var_names)(struct Bmi*, char** names);
    int (*get_output_var_names)(struct Bmi*, char** names);

    int (*get_var_grid)(struct Bmi*, const char* name, int* grid);
    int (*get_var_type)(struct Bmi*, const char* name, char* type);
    int (*get_var_units)(struct Bmi*, const char* name, char* units);
    int (*get_var_itemsize)(struct Bmi*, const char* name, int* size);
    int (*get_var_nbytes)(struct Bmi*, const char* name, int* size);
    int (*get_var_location)(struct Bmi*, const char* name, char* location);

    int (*get_current_time)(struct Bmi*, double* time);
    int (*get_start_time)(struct Bmi*, double* time);
    int (*get_end_time)(struct Bmi*, double* time);
    int (*get_time_units)(struct Bmi*, char* units);
    int (*get_time_step)(struct Bmi*, double* length);

    int (*get_value)(struct Bmi*, const char* name, void* values);
    int (*get_value_ptr)(struct Bmi*, const char* name, void** values);
    int (*get_value_at_indices)(struct Bmi*, const char* name, void* values, int* indices, int count);
    int (*set_value)(struct Bmi*, const char* name, void* values);
    int (*set_value_at_indices)(struct Bmi*, const char* name, int* indices, int count, void* values);

    void (*grid_functions[16])(void); /* Room for what a model fills in and we never call. */
} Bmi;

#endif
