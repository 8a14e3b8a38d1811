/* A small rainfall-runoff model of one catchment, behind BMI, that can save and restore its state.
 *
 * It reads no init file. Inputs, both double: `rain` (mm/h) and `soil_capacity` (mm). Output: `discharge` (mm/h). */
#ifndef CAIRN_DEMO_BUCKET_H
#define CAIRN_DEMO_BUCKET_H

#include "bmi.h"

#ifdef __cplusplus
extern "C" {
#endif

Bmi* register_bmi(Bmi* model);

#ifdef __cplusplus
}
#endif

#endif
