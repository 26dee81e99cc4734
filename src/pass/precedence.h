/* Which nodes must run before which. Any order that keeps to these lists computes the same. */
#ifndef FXL_PASS_PRECEDENCE_H
#define FXL_PASS_PRECEDENCE_H

#include "pass/effects.h"

/* How soon a node should run. */
typedef enum fxl_urgency {
    FXL_CHECKING,      /* An assertion, or the working out of its condition. */
    FXL_BEING_CHECKED, /* An assertion waits for it. */
    FXL_UNHURRIED
} fxl_urgency;

/* Each list holds the earlier nodes that a node waits for. */
typedef struct fxl_precedence {
    uint32_t count;
    const uint8_t *effects;
    fxl_lists data; /* The producers of its arguments, in their order. */
    fxl_lists
        state; /* Through memory, the random generator or the world outside. The same in every legal order. */
    fxl_lists trusted; /* The assertions about its arguments that came before it. */
    uint8_t *urgency;
} fxl_precedence;

bool fxl_find_precedence(fxl_arena *arena, const fxl_graph *graph, const fxl_effects *effects,
                         fxl_precedence *precedence);

#endif
