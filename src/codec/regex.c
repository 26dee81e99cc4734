/* Thompson's construction: every state that the pattern could be in is followed at once. The sets of
 * states that come up are remembered, with where each ASCII character leads from them. */
#include "codec/regex.h"

#include "base/scan.h"

constexpr int MAX_STATES = 400;
constexpr int MAX_GROUP_DEPTH = 32;
constexpr int MAX_SITUATIONS = 64;

enum { TAKE, SPLIT, JUMP, AT_START, AT_END, AT_BOUNDARY };

/* Offsets are relative, so that a stretch of states can be moved and copied. */
typedef struct state {
    uint8_t kind;
    int16_t offset;    /* SPLIT goes to the next state and to this one. In TAKE, not zero negates the set. */
    uint8_t ascii[16]; /* What TAKE accepts: a bit for each of these, */
    int32_t low, high; /* and this range of the other characters. */
} state;

enum { END_OF_TEXT = 128, OTHER_CHARACTER, SYMBOL_COUNT };
enum { NOTHING, WORD, NO_WORD };

/* All that matters of the text so far. */
typedef struct past {
    uint8_t states[MAX_STATES / 8 + 1]; /* A bit for each that the last character led to. */
    uint8_t last;                       /* What kind of character that was. */
} past;

typedef struct situation {
    past past;
    uint8_t next[SYMBOL_COUNT]; /* By symbol: an index, FOUND, or zero when it is not known. */
} situation;

enum { FOUND = UINT8_MAX };

struct fxl_regex {
    state states[MAX_STATES];
    int count;
    uint32_t step, reached[MAX_STATES + 1];
    situation situations[MAX_SITUATIONS]; /* The first is the start of a text, to which nothing leads. */
    int last_situation;
    fxl_text rest;
    const char *problem;
};

static bool refuse(fxl_regex *regex, const char *problem) {
    regex->problem = problem;
    return false;
}

static bool insert(fxl_regex *regex, int at, state added) {
    if (regex->count == MAX_STATES) return refuse(regex, "it is too long");
    memmove(regex->states + at + 1, regex->states + at, (size_t)(regex->count++ - at) * sizeof added);
    regex->states[at] = added;
    return true;
}

static bool append(fxl_regex *regex, state added) { return insert(regex, regex->count, added); }

static int32_t take_char(fxl_regex *regex) {
    size_t end = 0;
    int32_t c = fxl_text_next_char(regex->rest, &end);
    regex->rest = fxl_text_from(regex->rest, end);
    return c < 0 ? 0xfffd : c;
}

static void accept_range(state *set, int32_t low, int32_t high) {
    for (int32_t c = low; c <= high && c < 128; c++) {
        int32_t other = (c | 32) >= 'a' && (c | 32) <= 'z' ? c ^ 32 : c;
        set->ascii[c / 8] |= 1 << c % 8;
        set->ascii[other / 8] |= 1 << other % 8;
    }
    if (high < 128) return;
    if (!set->high || low < set->low) set->low = low;
    if (high > set->high) set->high = high;
}

/* After a backslash. Gives the character that it stands for, or -1 for a class, which is added to `set`. */
static bool read_escape(fxl_regex *regex, state *set, int32_t *c) {
    if (!regex->rest.length) return refuse(regex, "it ends with a backslash");
    *c = take_char(regex);
    if (*c >= 128 || *c == '_' || !fxl_is_word_byte((char)*c)) return true;
    int name = *c | 32;
    if (name != 'd' && name != 'w' && name != 's') return refuse(regex, "it has an unknown escape");
    for (int i = 0; i <= 128; i++) {
        bool inside = name == 'd'   ? fxl_is_digit((char)i)
                      : name == 'w' ? fxl_is_word_byte((char)i)
                                    : fxl_is_blank((char)i);
        if (inside == (name == *c)) accept_range(set, i, i < 128 ? i : INT32_MAX);
    }
    *c = -1;
    return true;
}

static bool read_member(fxl_regex *regex, state *set, int32_t *c) {
    if (!regex->rest.length) return refuse(regex, "a '[' is not closed");
    return (*c = take_char(regex)) != '\\' || read_escape(regex, set, c);
}

static bool read_class(fxl_regex *regex, state *set) {
    bool negated = fxl_text_skip(&regex->rest, "^");
    while (!fxl_text_skip(&regex->rest, "]")) {
        int32_t low, high;
        FXL_TRY(read_member(regex, set, &low));
        high = low;
        if (low >= 0 && !fxl_text_starts_with(regex->rest, "-]") && fxl_text_skip(&regex->rest, "-"))
            FXL_TRY(read_member(regex, set, &high));
        if (high < low) return refuse(regex, "a range is out of order");
        if (low >= 0) accept_range(set, low, high);
    }
    set->offset = negated;
    return true;
}

static bool read_choice(fxl_regex *regex, int depth);

static bool read_atom(fxl_regex *regex, int depth) {
    state set = {TAKE};
    if (fxl_text_skip(&regex->rest, "\\b")) return append(regex, (state){AT_BOUNDARY});
    int32_t c = take_char(regex);
    if (c == '^' || c == '$') return append(regex, (state){c == '^' ? AT_START : AT_END});
    if (c == '*' || c == '+' || c == '?') return refuse(regex, "there is nothing to repeat");
    if (c == '(') {
        if (depth == MAX_GROUP_DEPTH) return refuse(regex, "its groups are nested too deeply");
        if (!fxl_text_skip(&regex->rest, "?:") && fxl_text_starts_with(regex->rest, "?"))
            return refuse(regex, "of the groups that start with '(?', only '(?:' is supported");
        return read_choice(regex, depth + 1) &&
               (fxl_text_skip(&regex->rest, ")") || refuse(regex, "a '(' is not closed"));
    }
    if (c == '[') return read_class(regex, &set) && append(regex, set);
    if (c == '.') return append(regex, (state){TAKE, .offset = true});
    if (c == '\\') FXL_TRY(read_escape(regex, &set, &c));
    if (c >= 0) accept_range(&set, c, c);
    return append(regex, set);
}

/* `{2}`, `{2,}` or `{2,5}`; any other brace is an ordinary character. */
static bool read_bounds(fxl_text *rest, int64_t *least, int64_t *most) {
    fxl_text after = *rest, bounds, upper;
    FXL_TRY(fxl_text_skip(&after, "{") && fxl_text_split(after, "}", &bounds, &after));
    if (!fxl_text_split(bounds, ",", &bounds, &upper)) upper = bounds;
    FXL_TRY(fxl_text_to_int(bounds, least) && *least >= 0 &&
            (!upper.length || (fxl_text_to_int(upper, most) && *most >= *least)));
    *rest = after;
    return true;
}

static bool read_repeats(fxl_regex *regex, int start) {
    int64_t least = 0, most = -1;
    if (fxl_text_skip(&regex->rest, "+"))
        least = 1;
    else if (fxl_text_skip(&regex->rest, "?"))
        most = 1;
    else if (!fxl_text_skip(&regex->rest, "*") && !read_bounds(&regex->rest, &least, &most))
        return true;
    fxl_text_skip(&regex->rest, "?");
    int length = regex->count - start;
    int64_t copies = most >= 0 ? most : least ? least : 1;
    if (!copies || !length) regex->count = start;
    if (!copies || !length) return true;
    for (int64_t copy = 1; copy < copies; copy++)
        for (int i = 0; i < length; i++) FXL_TRY(append(regex, regex->states[start + i]));
    if (most < 0) FXL_TRY(append(regex, (state){SPLIT, (int16_t)-length}));
    for (int copy = (int)copies; copy-- > least;)
        FXL_TRY(insert(regex, start + copy * length,
                       (state){SPLIT, (int16_t)(regex->count - start - copy * length + 1)}));
    return true;
}

static bool read_choice(fxl_regex *regex, int depth) {
    for (int start = regex->count, jump = -1;;) {
        while (regex->rest.length && *regex->rest.data != '|' && *regex->rest.data != ')') {
            int atom = regex->count;
            FXL_TRY(read_atom(regex, depth) && read_repeats(regex, atom));
        }
        if (jump >= 0) regex->states[jump].offset = (int16_t)(regex->count - jump);
        if (!fxl_text_skip(&regex->rest, "|")) return true;
        FXL_TRY(insert(regex, start, (state){SPLIT, (int16_t)(regex->count - start + 2)}));
        jump = regex->count;
        FXL_TRY(append(regex, (state){JUMP}));
    }
}

fxl_regex *fxl_regex_compile(fxl_task *task, fxl_text pattern) {
    fxl_regex *regex = FXL_NEW(&task->scratch, fxl_regex, 1);
    if (!regex) return nullptr;
    regex->rest = pattern;
    if (read_choice(regex, 0) && (!regex->rest.length || refuse(regex, "a ')' has no '('"))) return regex;
    fxl_set_error(task, FXL_BAD_REQUEST, "/%.*s/ is not a regular expression: %s", FXL_QUOTE(pattern),
                  regex->problem);
    return nullptr;
}

/* Stepping over one character, or over the end. */
typedef struct move {
    int32_t character;
    bool at_start, at_end, at_boundary;
    past after;
} move;

static bool takes(const state *set, int32_t c) {
    bool inside = c >= 0 && c < 128 ? set->ascii[c / 8] >> c % 8 & 1 : c >= set->low && c <= set->high;
    return inside != (set->offset != 0);
}

/* True when the end of the pattern is reached. */
static bool follow(fxl_regex *regex, move *m, int index) {
    for (; index < regex->count; index++) {
        const state *here = &regex->states[index];
        if (regex->reached[index] == regex->step) return false;
        regex->reached[index] = regex->step;
        if (here->kind == TAKE && takes(here, m->character))
            m->after.states[(index + 1) / 8] |= 1 << (index + 1) % 8;
        if (here->kind == TAKE || (here->kind == AT_START && !m->at_start) ||
            (here->kind == AT_END && !m->at_end) || (here->kind == AT_BOUNDARY && !m->at_boundary))
            return false;
        if (here->kind == JUMP) index += here->offset - 1;
        if (here->kind == SPLIT && follow(regex, m, index + here->offset)) return true;
    }
    return true;
}

static uint8_t work_out(fxl_regex *regex, situation *from, int symbol, int32_t character) {
    bool at_end = symbol == END_OF_TEXT, is_word = !at_end && fxl_is_word_byte((char)symbol);
    move m = {character,
              from->past.last == NOTHING,
              at_end,
              is_word != (from->past.last == WORD),
              {.last = is_word ? WORD : NO_WORD}};
    bool found = false;
    regex->step++;
    for (int i = 0; i <= regex->count && !found; i++)
        found = (!i || from->past.states[i / 8] >> i % 8 & 1) && follow(regex, &m, i);
    int to = found ? FOUND : 1;
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the last situation lies before FOUND. */
    while (to <= regex->last_situation && memcmp(&regex->situations[to].past, &m.after, sizeof m.after) != 0)
        to++;
    if (symbol != OTHER_CHARACTER) from->next[symbol] = (uint8_t)to;
    if (found || to <= regex->last_situation) return (uint8_t)to;
    if (to == MAX_SITUATIONS) {
        regex->situations[0] = (situation){0};
        to = 1;
    }
    regex->situations[regex->last_situation = to] = (situation){m.after};
    return (uint8_t)to;
}

bool fxl_regex_finds(fxl_regex *regex, fxl_text text) {
    uint8_t now = 0;
    for (size_t at = 0; now != FOUND && at <= text.length;) {
        situation *from = &regex->situations[now];
        int32_t character = 0;
        int symbol = END_OF_TEXT;
        if (at == text.length) {
            at++;
        } else if (text.data[at] & 0x80) {
            character = fxl_text_next_char(text, &at);
            symbol = OTHER_CHARACTER;
        } else {
            symbol = character = (unsigned char)text.data[at++];
        }
        now = from->next[symbol] ? from->next[symbol] : work_out(regex, from, symbol, character);
    }
    return now == FOUND;
}
