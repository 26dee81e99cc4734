/* Where the captions stand in each box, and so how large it is. */
#include <math.h>

#include "base/visible.h"
#include "layout/picture.h"

constexpr int MAX_TEXT_WIDTH = 230;
constexpr int MAX_CONSTANTS_WIDTH = 90;
constexpr int MAX_WEIGHT_ROWS = 5;
constexpr int INSET = 10;
constexpr int ROW = 13;
constexpr int SIGN_ROOM = 16;

/* Takes what was printed as a label, cut to `limit`, and gives its width. An empty text makes no label. A
 * failure is left in `fitted`. */
static float add_label(fxl_picture *picture, fxl_font font, float x, float y, double limit) {
    fxl_out *fitted = &picture->fitted;
    fxl_text text = fxl_out_contents(&picture->printed);
    picture->printed.length = 0;
    if (!text.length) return 0;
    fxl_write_visible(fitted, text.length > 400 ? fxl_text_slice(text, 0, 400) : text);
    double width = fxl_text_width(fxl_out_contents(fitted), font);
    if (width > limit) {
        text = fxl_out_contents(fitted);
        width = fxl_text_width(FXL_TEXT("\u2026"), font);
        for (size_t end = fitted->length = 0; end < text.length; fitted->length = end) {
            fxl_text_next_char(text, &end);
            double step = fxl_text_width(fxl_text_slice(text, fitted->length, end), font);
            if (width + step > limit) break;
            width += step;
        }
        fxl_out_chars(fitted, "\u2026");
    }
    fxl_label label = {x, y, (float)width, font, fxl_out_intern(fitted, &picture->strings)};
    if (!label.text || !FXL_PUSH(&picture->memory, &picture->labels, label))
        fitted->status = FXL_OUT_OF_MEMORY;
    return (float)ceil(width);
}

static void widen(fxl_card *card, float width) { card->width = fmaxf(card->width, width); }

static void print_detail_or_number(fxl_picture *picture, uint32_t item) {
    if (picture->heat.numbers && !isnan(picture->heat.numbers[item]))
        fxl_print_amount(&picture->printed, picture->heat.numbers[item], picture->heat.unit);
    else
        fxl_print_item_detail(&picture->printed, &picture->outline, item);
}

static const fxl_value *weight_value(const fxl_outline *outline, uint32_t index) {
    const fxl_item *item = fxl_item_at(outline, index);
    const fxl_args *outputs = &fxl_item_node(outline, item)->outputs;
    bool has_value = outputs->count && outputs->items[0].kind == FXL_ARG_VALUE;
    return has_value ? &fxl_item_graph(outline, item)->values.items[outputs->items[0].value] : nullptr;
}

static bool alike(const fxl_outline *outline, uint32_t a, uint32_t b) {
    const fxl_value *left = weight_value(outline, a), *right = weight_value(outline, b);
    return left && right && fxl_same_type(left, right) &&
           fxl_item_at(outline, a)->mark == fxl_item_at(outline, b)->mark;
}

/* Neighbouring weights of one type share a row. */
static void add_weight_rows(fxl_picture *picture, uint32_t index, fxl_card *card) {
    const fxl_outline *outline = &picture->outline;
    const uint32_t *weights = outline->weights.items;
    fxl_out *out = &picture->printed;
    for (uint32_t at = outline->weights.starts[index], end = outline->weights.starts[index + 1], rows = 0;
         at < end;) {
        uint32_t weight = weights[at], names = 0;
        bool is_last = rows == MAX_WEIGHT_ROWS;
        for (; at < end && (!names || is_last || alike(outline, weight, weights[at])); at++) {
            if (names++ >= 2) continue;
            if (names > 1) fxl_out_chars(out, ", ");
            fxl_out_text(out, fxl_short_weight_name(outline, weights[at], fxl_item_at(outline, index)));
        }
        if (names > 2) {
            fxl_out_chars(out, " +");
            fxl_out_int(out, names - 2);
        }
        card->height += ROW;
        float width = add_label(picture, FXL_FONT_NOTE, INSET, card->height, 150);
        if (!is_last) fxl_print_item_detail(out, outline, weight);
        widen(card,
              width + INSET + add_label(picture, FXL_FONT_RIGHT_TYPE, -INSET, card->height, MAX_TEXT_WIDTH));
        rows++;
    }
}

static void write_node_card(fxl_picture *picture, uint32_t index, fxl_card *card) {
    const fxl_outline *outline = &picture->outline;
    const fxl_item *item = fxl_item_at(outline, index);
    fxl_out *out = &picture->printed;
    bool is_operator = item->kind == FXL_ITEM_OPERATOR,
         has_weights = item->kind != FXL_ITEM_INPUT && fxl_list_length(&outline->weights, index);
    uint32_t title = picture->labels.count;
    card->height = 17;
    fxl_print_item_title(out, outline, index);
    card->width = add_label(picture, FXL_FONT_CENTRED_TITLE, 0, card->height, MAX_TEXT_WIDTH);
    if (is_operator) fxl_print_operator_module(out, outline, item);
    double limit = out->length ? 150 : MAX_CONSTANTS_WIDTH;
    if (is_operator && !out->length && !has_weights) fxl_print_constants(out, outline, item);
    float note = add_label(picture, FXL_FONT_RIGHT_NOTE, -INSET, card->height, limit);
    if (note > 0) card->width += INSET + note;
    if ((note > 0 || has_weights) && picture->labels.count > title) {
        picture->labels.items[title].font = FXL_FONT_TITLE;
        picture->labels.items[title].x = INSET;
    }
    if (has_weights) add_weight_rows(picture, index, card);
    print_detail_or_number(picture, index);
    if (out->length) card->height += ROW;
    if (out->length && has_weights) {
        out->length = 0;
        fxl_out_chars(out, "\u2192");
        float arrow = add_label(picture, FXL_FONT_NOTE, INSET, card->height, MAX_TEXT_WIDTH);
        print_detail_or_number(picture, index);
        widen(card,
              2 * arrow + add_label(picture, FXL_FONT_RIGHT_TYPE, -INSET, card->height, MAX_TEXT_WIDTH));
    }
    widen(card, add_label(picture, FXL_FONT_CENTRED_TYPE, 0, card->height, MAX_TEXT_WIDTH));
    card->width = fmaxf(card->width, 44) + (is_operator ? 2 * INSET : 3 * INSET);
    card->height += 8;
}

static void write_group_card(fxl_picture *picture, uint32_t index, bool open, fxl_card *card) {
    const fxl_outline *outline = &picture->outline;
    fxl_out *out = &picture->printed;
    fxl_print_item_title(out, outline, index);
    float title = add_label(picture, open ? FXL_FONT_TITLE : FXL_FONT_CENTRED_TITLE, open ? 12 : 0,
                            open ? 18 : 20, 280);
    fxl_print_group_note(out, outline, fxl_item_at(outline, index));
    if (open) {
        card->width = title + 12 + 8;
        card->right_width =
            add_label(picture, FXL_FONT_RIGHT_NOTE, -INSET - SIGN_ROOM, 18, 150) + INSET + SIGN_ROOM + 8;
    } else {
        if (out->length) fxl_out_chars(out, " \u00b7 ");
        print_detail_or_number(picture, index);
        card->width =
            fmaxf(title + 2 * SIGN_ROOM, add_label(picture, FXL_FONT_CENTRED_NOTE, 0, 35, 280)) + 2 * INSET;
        fxl_print_result(out, outline, fxl_item_at(outline, index));
        card->height = out->length ? 56 : 44;
        widen(card, add_label(picture, FXL_FONT_CENTRED_TYPE, 0, 48, MAX_TEXT_WIDTH) + 2 * INSET);
    }
    fxl_out_chars(out, open ? "\u2212" : "+");
    add_label(picture, FXL_FONT_SIGN, -INSET + 1, open ? 18 : 20, MAX_TEXT_WIDTH);
}

static void write_stub_card(fxl_picture *picture, const fxl_box *box, uint32_t more, fxl_card *card) {
    fxl_out *out = &picture->printed;
    if (more) {
        fxl_out_int(out, (int64_t)more + 1);
        fxl_out_chars(out, " more");
    } else {
        fxl_print_stub_title(out, &picture->outline, box->item);
    }
    card->width = add_label(picture, FXL_FONT_CENTRED_NOTE, 0, 13, 160) + 16;
    card->height = 18;
}

/* Without this, a value whose edges all start at stubs would look unused. */
static void add_distant_uses(fxl_picture *picture, uint32_t count, fxl_card *card) {
    fxl_out_chars(&picture->printed, "feeds ");
    fxl_out_int(&picture->printed, count);
    fxl_out_chars(&picture->printed, " further on");
    card->height += ROW;
    widen(card, add_label(picture, FXL_FONT_CENTRED_NOTE, 0, card->height - 8, MAX_TEXT_WIDTH) + 3 * INSET);
}

static bool same_card(const fxl_picture *picture, const fxl_card *a, const fxl_card *b) {
    FXL_TRY(a->width == b->width && a->right_width == b->right_width && a->height == b->height &&
            a->label_count == b->label_count);
    for (uint32_t i = 0; i < a->label_count; i++) {
        const fxl_label *left = &picture->labels.items[a->first_label + i],
                        *right = &picture->labels.items[b->first_label + i];
        FXL_TRY(left->text == right->text && left->font == right->font && left->x == right->x &&
                left->y == right->y);
    }
    return true;
}

/* Takes the card's labels back if an earlier card has the same. */
static bool keep_card(fxl_picture *picture, fxl_card card, uint32_t *index) {
    uint64_t hash = (uint64_t)card.height;
    for (uint32_t i = card.first_label; i < picture->labels.count; i++)
        hash = fxl_hash_mix(hash, picture->labels.items[i].text->hash + picture->labels.items[i].font);
    uint32_t *known = fxl_map_at(&picture->memory, &picture->card_by_hash, hash);
    FXL_TRY(known);
    if (*known != FXL_NONE && same_card(picture, &picture->cards.items[*known], &card)) {
        picture->labels.count = card.first_label;
    } else {
        FXL_TRY(FXL_PUSH(&picture->memory, &picture->cards, card));
        *known = picture->cards.count - 1;
    }
    *index = *known;
    return true;
}

static bool write_card(fxl_picture *picture, fxl_box *box, uint32_t more) {
    fxl_card card = {.first_label = picture->labels.count};
    picture->printed.status = picture->fitted.status = FXL_OK;
    if (box->kind == FXL_BOX_STUB)
        write_stub_card(picture, box, more, &card);
    else if (box->kind >= FXL_BOX_CLOSED)
        write_group_card(picture, box->item, box->kind == FXL_BOX_OPEN, &card);
    else
        write_node_card(picture, box->item, &card);
    if (box->kind != FXL_BOX_STUB && more) add_distant_uses(picture, more, &card);
    card.label_count = picture->labels.count - card.first_label;
    /* Even sizes keep every border on a whole pixel. */
    card.width = 2 * ceilf(card.width / 2);
    card.height = 2 * ceilf(card.height / 2);
    return picture->printed.status == FXL_OK && picture->fitted.status == FXL_OK &&
           keep_card(picture, card, &box->card);
}

bool fxl_picture_write_card(fxl_picture *picture, fxl_box *box, uint32_t more) {
    if (!picture->last_use) {
        FXL_TRY(picture->last_use = FXL_NEW(&picture->memory, uint32_t, picture->outline.items.count));
        FXL_TRY(FXL_RESERVE(&picture->memory, &picture->uses, picture->boxes.count));
    }
    /* A stub that only counts is the same for any item, and is kept under its count. */
    uint32_t *last = &picture->last_use[box->kind == FXL_BOX_STUB && more ? more : box->item];
    for (uint32_t at = *last; at; at = picture->uses.items[at - 1].older) {
        const fxl_card_use *use = &picture->uses.items[at - 1];
        box->card = use->card;
        if (use->kind == box->kind && use->more == more) return true;
    }
    FXL_TRY(write_card(picture, box, more) &&
            FXL_PUSH(&picture->memory, &picture->uses, (fxl_card_use){box->card, more, *last, box->kind}));
    *last = picture->uses.count;
    return true;
}

void fxl_picture_forget_cards(fxl_picture *picture) {
    fxl_arena_free(&picture->memory);
    picture->remembered_bytes = 0;
    picture->last_use = nullptr;
    picture->card_by_hash = (fxl_map){0};
    memset(&picture->uses, 0, sizeof picture->uses);
    picture->placements = (fxl_text_map){0};
    memset(&picture->cards, 0, sizeof picture->cards);
    memset(&picture->labels, 0, sizeof picture->labels);
}
