/* The changes that any export can be asked to make first. Each changes a program of a derived model. */
#ifndef FXL_PASS_EDIT_H
#define FXL_PASS_EDIT_H

#include "ir/model.h"

/* The option "device". Without it, `*device` has no type. */
bool fxl_device_option(fxl_task *task, fxl_strings *strings, fxl_device *device);

/* Rewrites each device in tensor metadata and in arguments. */
bool fxl_move_to_device(fxl_task *task, fxl_model *model, fxl_program *program, fxl_device device);

/* Removes from every program the metadata whose keys the option "dropMeta" lists, with commas or by repeats.
 */
bool fxl_drop_metadata(fxl_task *task, fxl_model *model);

#endif
