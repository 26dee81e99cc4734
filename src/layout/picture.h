/* What is drawn of an outline: a box for each item that is not inside a closed group, and the edges between
 * them.
 *
 * fxl_picture_gather says which boxes and edges there are, and fxl_picture_arrange where. */
#ifndef FXL_LAYOUT_PICTURE_H
#define FXL_LAYOUT_PICTURE_H

#include "layout/captions.h"
#include "layout/palette.h"

constexpr uint32_t FXL_DEPTH_AUTO = UINT32_MAX;
constexpr uint32_t FXL_DEPTH_ALL = UINT32_MAX - 1;

/* Of an item. The last three are also set on the groups around it. */
enum {
    FXL_FLAG_OPEN_BY_DEPTH = 1,
    FXL_FLAG_TOGGLED = 2,
    FXL_FLAG_HIT = 4,
    FXL_FLAG_HOLDS_HIT = 8,
    FXL_FLAG_TRACED = 16,
    FXL_FLAG_KEPT = 32
};

/* `x` counts from the left, the middle or the right of the box, as the font is aligned. */
typedef struct fxl_label {
    float x, y, width;
    uint32_t font;
    fxl_name text;
} fxl_label;

/* What is written in a box. In a frame, `width` is the room for the left label and `right_width` for the
 * others. */
typedef struct fxl_card {
    float width, right_width, height;
    uint32_t first_label, label_count;
} fxl_card;

/* One way in which an item has been drawn. */
typedef struct fxl_card_use {
    uint32_t card, more;
    uint32_t older; /* Of the same item. Like those of `last_use`, it is an index plus one. */
    fxl_box_kind kind;
} fxl_card_use;

/* Boxes and edges are kept small, and their geometry apart, since a large picture is passed over many times.
 */
typedef struct fxl_box {
    uint32_t item;
    uint32_t parent; /* FXL_NONE at the top. */
    uint32_t card;   /* In the picture's `cards`. */
    uint16_t depth;
    fxl_box_kind kind;
    uint8_t family; /* A copy of a node's. */
} fxl_box;

typedef struct fxl_edge {
    uint32_t from, to;
    uint32_t start; /* The box that the line leaves: `from`, or a stub. */
    fxl_edge_style style;
    bool on_main_path;
    bool shares_stub; /* With an earlier edge, on which it then lies. */
} fxl_edge;

typedef struct fxl_point {
    float x, y;
} fxl_point;

typedef struct fxl_rect {
    float x, y, width, height;
} fxl_rect;

/* Numbers that take the place of families in colouring. */
typedef struct fxl_heat {
    const char *title, *unit;
    double *numbers;  /* By item; NaN where there is none. NULL when colouring by family. */
    double low, high; /* Of the boxes that are drawn. */
} fxl_heat;

typedef struct fxl_picture {
    fxl_arena arena;
    fxl_outline outline;
    uint8_t *flags, *levels; /* By item. */
    uint32_t depth, max_depth;
    bool rightward, details, isolated, traced, merged;
    fxl_heat heat;

    /* Cards and layouts are kept, so a change costs only what is new in the picture. */
    fxl_arena memory;
    size_t remembered_bytes, used_bytes;
    fxl_strings strings;
    fxl_out printed, fitted;
    uint32_t *last_use; /* By item. */
    FXL_VEC(fxl_card_use) uses;
    fxl_map card_by_hash; /* Boxes that read the same share a card. */
    FXL_VEC(fxl_card) cards;
    FXL_VEC(fxl_label) labels;
    fxl_text_map placements;

    fxl_arena drawing;
    bool gathered, arranged;
    FXL_VEC(fxl_box) boxes;  /* In program order, each group before what it holds; then the stubs. */
    FXL_VEC(fxl_edge) edges; /* In the order of their consumers. */
    fxl_indices hefts;       /* By box, short of the stubs. */
    uint32_t *box_of;        /* By item; for a node in a closed group, the group's box. */

    double width, height;
    fxl_rect *rects;        /* By box. */
    uint32_t *route_starts; /* Edge `i` has the points from route_starts[i] up to route_starts[i + 1]. */
    FXL_VEC(fxl_point) points;
} fxl_picture;

/* Reads the options `direction`, `depth`, `details`, `module` and `flat`. The picture starts zeroed and must
 * not move. The caller frees it, after a failure too. */
bool fxl_picture_start(fxl_task *task, fxl_picture *picture, const fxl_program *program,
                       fxl_outline_options options, uint32_t default_depth);
void fxl_picture_free(fxl_picture *picture);

/* Applies those of the options `direction`, `depth` and `details` that are given. */
bool fxl_picture_configure(fxl_task *task, fxl_picture *picture);

/* Forgets what was toggled. */
void fxl_picture_set_depth(fxl_picture *picture, uint32_t depth);
void fxl_picture_set_open(fxl_picture *picture, uint32_t item, bool open);
void fxl_picture_clear(fxl_picture *picture, uint8_t flags);

/* Sets a flag on an item and on the groups around it. */
void fxl_picture_raise(fxl_picture *picture, uint32_t item, uint8_t flag);

static inline bool fxl_picture_is_open(const fxl_picture *picture, uint32_t item) {
    return !(picture->flags[item] & FXL_FLAG_OPEN_BY_DEPTH) != !(picture->flags[item] & FXL_FLAG_TOGGLED);
}

/* Whether the item is drawn when the groups around it are open. */
static inline bool fxl_picture_admits(const fxl_picture *picture, uint32_t item) {
    return (picture->details || !fxl_item_at(&picture->outline, item)->detail) &&
           (!picture->isolated || picture->flags[item] & FXL_FLAG_KEPT);
}

/* Whether isolation keeps all of an item, details apart. */
bool fxl_picture_keeps_whole(const fxl_picture *picture, uint32_t item);

/* Whether it surely has more than so many boxes. This takes no gathering. */
bool fxl_picture_exceeds(const fxl_picture *picture, uint32_t boxes);

/* Each does nothing when its result is current. Clear `gathered` after a change to what is drawn. */
bool fxl_picture_gather(fxl_picture *picture);
bool fxl_picture_arrange(fxl_task *task, fxl_picture *picture);

/* The first step of arranging: replaces edges that would run far with stubs, and writes every box's card. */
bool fxl_picture_add_stubs(fxl_arena *scratch, fxl_picture *picture);

/* Sets a box's card. `more` is how many of its edges start at stubs; of a stub, how many other producers it
 * stands for. */
bool fxl_picture_write_card(fxl_picture *picture, fxl_box *box, uint32_t more);
void fxl_picture_forget_cards(fxl_picture *picture);

/* `1.5 G`, then the unit. */
void fxl_print_amount(fxl_out *out, double amount, const char *unit);

uint32_t fxl_box_style(const fxl_picture *picture, const fxl_box *box);

/* The legend: its title, and the label of a style. */
const char *fxl_legend_title(const fxl_picture *picture);
void fxl_print_legend_label(fxl_out *out, const fxl_picture *picture, uint32_t style);

/* A bit for each style that belongs in the legend. */
uint64_t fxl_legend_styles(const fxl_picture *picture);

/* Fits the scale of colours to the boxes that are drawn. */
void fxl_picture_scale_heat(fxl_picture *picture);

static inline bool fxl_box_is_stacked(const fxl_picture *picture, const fxl_box *box) {
    return box->kind == FXL_BOX_CLOSED && fxl_item_at(&picture->outline, box->item)->kind == FXL_ITEM_RUN;
}

static inline const fxl_card *fxl_box_card(const fxl_picture *picture, const fxl_box *box) {
    return &picture->cards.items[box->card];
}

static inline const fxl_label *fxl_box_label(const fxl_picture *picture, const fxl_box *box, uint32_t index) {
    return &picture->labels.items[fxl_box_card(picture, box)->first_label + index];
}

static inline fxl_point fxl_label_place(const fxl_rect *box, const fxl_label *label) {
    double anchor = box->x + (double)box->width * fxl_typefaces[label->font].align / 2;
    return (fxl_point){(float)(anchor + label->x), (float)(box->y + label->y)};
}

#endif
