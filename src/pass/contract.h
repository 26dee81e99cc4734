/* What a program promises besides its graphs and inputs, in words that do not depend on names. It is what
 * gets hashed and compared. */
#ifndef FXL_PASS_CONTRACT_H
#define FXL_PASS_CONTRACT_H

#include "ir/model.h"

typedef struct fxl_clause {
    const char *what; /* `signature`, `ranges` or `guards`. */
    fxl_text subject;
    fxl_text text;
    fxl_text shown; /* For a guard, which is all subject: as the file spells it. Otherwise the text. */
} fxl_clause;

typedef FXL_VEC(fxl_clause) fxl_contract;

/* The subject of the clause that holds the pytree specs. */
#define FXL_CALL_SUBJECT "call"

/* Of a program in export form, into scratch memory, in the order of fxl_compare_clauses. */
bool fxl_contract_of(fxl_task *task, const fxl_model *model, const fxl_program *program,
                     fxl_contract *contract);

/* By what they are about. */
int fxl_compare_clauses(const void *a, const void *b, const void *unused);

#endif
