/* Guards on a program's inputs.
 *
 * Up to 2.8, PyTorch checked inputs against their whole symbolic shapes, and knew no other guards. Since then
 * it checks each size only against constants, ranges and equal sizes, and leaves the rest to `guards_code`.
 */
#ifndef FXL_PASS_GUARDS_H
#define FXL_PASS_GUARDS_H

#include "ir/model.h"

typedef struct fxl_user_input {
    fxl_name path; /* As guards spell it: `L['batch']['ids']`. */
    fxl_name
        flat_path; /* `L['flat_args'][2]`: also the path when a container's keys are known only to Python. */
    const fxl_value *value; /* NULL for a constant. */
} fxl_user_input;

typedef struct fxl_user_inputs {
    FXL_VEC(fxl_user_input) leaves;
    fxl_names argument_names; /* The program's, or those that PyTorch makes up when it has none. */
} fxl_user_inputs;

/* Into scratch memory. */
bool fxl_user_inputs_of(fxl_task *task, const fxl_model *model, const fxl_program *program,
                        fxl_user_inputs *inputs);

/* NULL unless the expression has exactly one. */
const fxl_expr *fxl_expr_only_symbol(const fxl_expr *expr);

/* Negative for what is no polynomial. */
int fxl_expr_degree(const fxl_expr *expr);

/* Adds guards for all that the older check rejected and today's accepts: ranks, and derived sizes. */
bool fxl_write_input_guards(fxl_task *task, fxl_model *model, fxl_program *program);

bool fxl_drop_rank_guards(fxl_task *task, fxl_model *model, fxl_program *program);

/* Sets `*guard` to the first that the older check cannot be shown to imply, or to NULL. */
bool fxl_find_unimplied_guard(fxl_task *task, fxl_model *model, const fxl_program *program, fxl_name *guard);

/* Spells guards without `L['flat_args']`, which 2.9 does not know. */
bool fxl_resolve_flat_args(fxl_task *task, fxl_model *model, fxl_program *program);

#endif
