/* The parameters, buffers and tensor attributes of a pickled module and of the modules within it. */
#ifndef FXL_READ_PICKLE_MODULE_TENSORS_H
#define FXL_READ_PICKLE_MODULE_TENSORS_H

#include "codec/pickle.h"
#include "ir/model.h"

/* `name` is as in a state dict: `layers.0.weight`. */
typedef bool (*fxl_module_tensor_visitor)(void *context, fxl_name name, fxl_spec_kind role,
                                          fxl_pickled tensor);

/* Visits nothing unless the program is an FX graph that was read from a pickled GraphModule. */
bool fxl_each_module_tensor(fxl_task *task, const fxl_model *model, const fxl_program *program,
                            fxl_module_tensor_visitor visit, void *context);

#endif
