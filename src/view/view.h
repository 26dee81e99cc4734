/* A picture that takes commands. docs/view-protocol.md is the contract. */
#ifndef FXL_VIEW_VIEW_H
#define FXL_VIEW_VIEW_H

#include "codec/json_writer.h"
#include "ir/model.h"
#include "layout/picture.h"
#include "view/merge.h"

struct fxl_view {
    fxl_picture picture;
    fxl_model *model;
    fxl_merge merge; /* Zero unless two models are compared. */
    double *numbers; /* Room for the picture's heat. */
    fxl_name *keys;  /* By item. NULL until one is needed. */
    fxl_strings key_pool;
    fxl_indices item_of_key; /* By the key's id. */
};

/* The options of fxl_view_start, which every drawing takes too. */
#define FXL_VIEW_OPTIONS "depth module direction details flat toggled isolate colour data dim"

/* The view starts zeroed and must not move. The caller ends it, after a failure too. */
bool fxl_view_start(fxl_task *task, fxl_view *view, const fxl_model *model, uint32_t default_depth);
void fxl_view_end(fxl_view *view);

bool fxl_view_name_items(fxl_view *view);

/* FXL_NONE for an unknown key. The items must have been named. */
uint32_t fxl_view_find_key(const fxl_view *view, fxl_text key);

/* Where an item is drawn: itself, or for a weight the first operator that holds it. FXL_NONE if nowhere. */
uint32_t fxl_view_holder(const fxl_view *view, uint32_t item);

enum { FXL_UPSTREAM = 1, FXL_DOWNSTREAM = 2 };

/* Raises `flag` on the nodes of the items, and on all that they reach `toward`. */
bool fxl_view_spread(fxl_arena *scratch, fxl_view *view, const fxl_indices *items, int toward, uint8_t flag);

/* With no items, everything is drawn again. */
bool fxl_view_isolate(fxl_arena *scratch, fxl_view *view, const fxl_indices *items, int toward);
void fxl_view_reveal(fxl_view *view, uint32_t item);

/* `by` may be NULL. Reads the options `data` and `dim`. */
bool fxl_view_colour(fxl_task *task, fxl_view *view, const char *by);

/* The items that match, in program order. */
bool fxl_view_search(fxl_task *task, const fxl_view *view, fxl_text query, fxl_indices *hits);

bool fxl_view_write_scene(fxl_task *task, fxl_view *view, fxl_out *out);
void fxl_write_palette(fxl_json_writer *json);

/* The items must have been named. */
void fxl_view_write_links(fxl_json_writer *json, fxl_view *view, const uint32_t *items, uint32_t count);
bool fxl_view_describe(fxl_task *task, fxl_json_writer *json, fxl_view *view, uint32_t item);

#endif
