#include "codec/python.h"

#include "base/limits.h"
#include "base/out.h"

typedef struct parser {
    fxl_task *task;
    fxl_arena *arena;
    fxl_text text;
    size_t at;
    size_t token_end;
    uint32_t brackets;
    uint32_t depth;
} parser;

/* Python's precedence, from the loosest. */
enum { CONDITIONAL, OR, AND, NOT, COMPARISON, BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT, SIGN, POWER };

/* A spelling comes before those that it starts with. */
static const struct binary_operator {
    const char *text;
    int level;
} binary_operators[] = {
    {"**", POWER},      {"//", PRODUCT},
    {"<<", SHIFT},      {">>", SHIFT},
    {"<=", COMPARISON}, {">=", COMPARISON},
    {"==", COMPARISON}, {"!=", COMPARISON},
    {"+", SUM},         {"-", SUM},
    {"*", PRODUCT},     {"/", PRODUCT},
    {"%", PRODUCT},     {"@", PRODUCT},
    {"&", BIT_AND},     {"|", BIT_OR},
    {"^", BIT_XOR},     {"<", COMPARISON},
    {">", COMPARISON},  {"and", AND},
    {"or", OR},         {"is not", COMPARISON},
    {"is", COMPARISON}, {"not in", COMPARISON},
    {"in", COMPARISON},
};

static bool parse_expression(parser *p, int level, fxl_py **tree);

static char char_at(const parser *p, size_t at) { return at < p->text.length ? p->text.data[at] : '\0'; }

static inline char peek(parser *p) {
    for (;; p->at++) {
        char c = char_at(p, p->at);
        if (c != ' ' && c != '\t' && !(p->brackets && (c == '\n' || c == '\r'))) return c;
    }
}

static fxl_text take_up_to(parser *p, size_t end) {
    fxl_text token = fxl_text_slice(p->text, p->at, end);
    p->at = p->token_end = end;
    return token;
}

static inline bool sees(parser *p, const char *token) {
    if (peek(p) != token[0] || !fxl_text_starts_with(fxl_text_from(p->text, p->at), token)) return false;
    return !fxl_is_word_byte(token[0]) || !fxl_is_word_byte(char_at(p, p->at + strlen(token)));
}

static inline bool take(parser *p, const char *token) {
    FXL_TRY(sees(p, token));
    take_up_to(p, p->at + strlen(token));
    return true;
}

static size_t word_end(const parser *p) {
    size_t end = p->at;
    while (fxl_is_word_byte(char_at(p, end))) end++;
    return end;
}

#define EXPECTED(p, what) fxl_fail((p)->task, FXL_MALFORMED, "expected %s", what)
#define TOO_DEEP(p) fxl_fail((p)->task, FXL_TOO_LARGE, "the expression nests deeper than the limit")

static bool start(parser *p, fxl_py_kind kind, fxl_text text, fxl_py **tree) {
    FXL_TRY(*tree = fxl_arena_uninitialized(p->arena, sizeof **tree));
    **tree = (fxl_py){.kind = kind, .text = text, .source = text};
    return true;
}

/* `*last` is the child before, or NULL. */
static bool adopt(parser *p, fxl_py *parent, fxl_py **last, fxl_py *child) {
    *(*last ? &(*last)->next : &parent->first) = child;
    *last = child;
    parent->count++;
    if (child->height >= parent->height) parent->height = child->height + 1;
    return parent->height <= FXL_MAX_EXPRESSION_DEPTH || TOO_DEEP(p);
}

/* Replaces `*tree` by a new node that has it as the first child. */
static bool wrap(parser *p, fxl_py_kind kind, fxl_text text, fxl_py **tree, fxl_py **last) {
    fxl_py *child = *tree;
    *last = nullptr;
    return start(p, kind, text, tree) && adopt(p, *tree, last, child);
}

static bool parse_child(parser *p, int level, fxl_py *parent, fxl_py **last) {
    fxl_py *child;
    return parse_expression(p, level, &child) && adopt(p, parent, last, child);
}

static void mark_source(const parser *p, size_t from, fxl_py *tree) {
    tree->source = fxl_text_slice(p->text, from, p->token_end > from ? p->token_end : from);
}

void fxl_write_utf8(fxl_out *out, uint32_t code) {
    if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) code = 0xfffd;
    int following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    fxl_out_char(out, (char)(following ? (0xff80u >> following) | code >> 6 * following : code));
    while (following-- > 0) fxl_out_char(out, (char)(0x80 | (code >> 6 * following & 0x3f)));
}

static bool decode_escape(parser *p, fxl_out *out) {
    static const char letters[] = "abfnrtv0\\'\"", meanings[] = "\a\b\f\n\r\t\v\0\\'\"",
                      hex[] = "0123456789abcdef";
    char letter = char_at(p, p->at + 1);
    const char *simple = letter ? strchr(letters, letter) : nullptr;
    int digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    uint32_t code = simple ? (uint32_t)meanings[simple - letters] : digits ? 0 : '\\';
    p->at += simple || digits ? 2 : 1;
    for (; digits > 0; digits--, p->at++) {
        char c = char_at(p, p->at);
        const char *digit = c >= '0' ? strchr(hex, c | 0x20) : nullptr;
        if (!digit) return EXPECTED(p, "a hex digit");
        code = code << 4 | (uint32_t)(digit - hex);
    }
    fxl_write_utf8(out, code);
    return true;
}

static bool parse_string(parser *p, fxl_py **tree) {
    char quote = char_at(p, p->at++);
    size_t run = p->at;
    fxl_out decoded = fxl_out_to_memory(p->arena);
    for (char c; (c = char_at(p, p->at)) != quote;) {
        if (p->at >= p->text.length || c == '\n') return EXPECTED(p, "the end of the string");
        if (c != '\\') {
            p->at++;
            continue;
        }
        fxl_out_text(&decoded, fxl_text_slice(p->text, run, p->at));
        FXL_TRY(decode_escape(p, &decoded));
        run = p->at;
    }
    fxl_text text = fxl_text_slice(p->text, run, p->at);
    if (decoded.length) {
        fxl_out_text(&decoded, text);
        text = fxl_out_contents(&decoded);
    }
    take_up_to(p, p->at + 1);
    return decoded.status == FXL_OK && start(p, FXL_PY_STRING, text, tree);
}

static size_t number_end(const parser *p) {
    for (size_t end = p->at + 1;; end++) {
        char c = char_at(p, end);
        bool is_sign = (c == '+' || c == '-') && (char_at(p, end - 1) | 0x20) == 'e';
        if (!fxl_is_word_byte(c) && c != '.' && !is_sign) return end;
    }
}

static bool parse_slice_part(parser *p, fxl_py **part) {
    char c = peek(p);
    if (c != ':' && c != ',' && c != ']') return parse_expression(p, CONDITIONAL, part);
    return start(p, FXL_PY_OMITTED, fxl_text_slice(p->text, p->at, p->at), part);
}

static bool parse_index(parser *p, fxl_py **index) {
    size_t from = p->at;
    fxl_py *last, *part;
    FXL_TRY(parse_slice_part(p, index));
    if (peek(p) != ':') return (*index)->kind != FXL_PY_OMITTED || EXPECTED(p, "an index");
    FXL_TRY(wrap(p, FXL_PY_SLICE, FXL_TEXT(""), index, &last));
    while ((*index)->count < 3) {
        take(p, ":");
        FXL_TRY(parse_slice_part(p, &part) && adopt(p, *index, &last, part));
    }
    mark_source(p, from, *index);
    return true;
}

static bool parse_argument(parser *p, fxl_py **argument) {
    size_t from = p->at;
    FXL_TRY(parse_expression(p, CONDITIONAL, argument));
    if ((*argument)->kind != FXL_PY_NAME || !take(p, "=")) return true;
    fxl_py *last = nullptr;
    (*argument)->kind = FXL_PY_KEYWORD;
    FXL_TRY(parse_child(p, CONDITIONAL, *argument, &last));
    mark_source(p, from, *argument);
    return true;
}

/* From after an opening bracket to after `closer`. `role` says what the items are. */
static bool parse_items(parser *p, fxl_py_kind role, const char *closer, fxl_py *parent, fxl_py *last,
                        bool *has_comma) {
    p->brackets++;
    for (*has_comma = false; !sees(p, closer); *has_comma = true) {
        fxl_py *item;
        FXL_TRY(role == FXL_PY_CALL        ? parse_argument(p, &item)
                : role == FXL_PY_SUBSCRIPT ? parse_index(p, &item)
                                           : parse_expression(p, CONDITIONAL, &item));
        FXL_TRY(adopt(p, parent, &last, item));
        if (role == FXL_PY_DICT) {
            FXL_TRY((take(p, ":") || EXPECTED(p, "':'")) && parse_child(p, CONDITIONAL, parent, &last));
        }
        if (!take(p, ",")) break;
    }
    if (!take(p, closer)) return fxl_fail(p->task, FXL_MALFORMED, "expected ',' or '%s'", closer);
    p->brackets--;
    return true;
}

/* Brackets around one item without a comma only group it. */
static bool parse_bracketed(parser *p, fxl_py_kind role, const char *closer, fxl_py **tree) {
    bool has_comma;
    size_t from = p->at;
    FXL_TRY(start(p, role == FXL_PY_SUBSCRIPT ? FXL_PY_TUPLE : role, FXL_TEXT(""), tree));
    FXL_TRY(parse_items(p, role, closer, *tree, nullptr, &has_comma));
    mark_source(p, from, *tree);
    if ((*tree)->kind == FXL_PY_TUPLE && (*tree)->count == 1 && !has_comma) *tree = (*tree)->first;
    return true;
}

static bool parse_atom(parser *p, fxl_py **tree) {
    char c = peek(p);
    if (fxl_is_digit(c) || (c == '.' && fxl_is_digit(char_at(p, p->at + 1)))) {
        return start(p, FXL_PY_NUMBER, take_up_to(p, number_end(p)), tree);
    }
    if (fxl_is_word_byte(c)) return start(p, FXL_PY_NAME, take_up_to(p, word_end(p)), tree);
    if (c == '\'' || c == '"') return parse_string(p, tree);
    if (take(p, "(")) return parse_bracketed(p, FXL_PY_TUPLE, ")", tree);
    if (take(p, "[")) return parse_bracketed(p, FXL_PY_LIST, "]", tree);
    if (take(p, "{")) return parse_bracketed(p, FXL_PY_DICT, "}", tree);
    if (take(p, "...")) return start(p, FXL_PY_ELLIPSIS, FXL_TEXT(""), tree);
    return EXPECTED(p, "an expression");
}

static bool parse_primary(parser *p, fxl_py **tree) {
    size_t from = p->at;
    FXL_TRY(parse_atom(p, tree));
    for (;;) {
        fxl_py *last, *index;
        bool has_comma;
        mark_source(p, from, *tree);
        char next = peek(p);
        if (next != '.' && next != '(' && next != '[') return true;
        take_up_to(p, p->at + 1);
        if (next == '.') {
            if (!fxl_is_word_byte(peek(p))) return EXPECTED(p, "an attribute's name");
            FXL_TRY(wrap(p, FXL_PY_ATTRIBUTE, take_up_to(p, word_end(p)), tree, &last));
        } else if (next == '(') {
            FXL_TRY(wrap(p, FXL_PY_CALL, FXL_TEXT(""), tree, &last));
            FXL_TRY(parse_items(p, FXL_PY_CALL, ")", *tree, last, &has_comma));
        } else {
            FXL_TRY(wrap(p, FXL_PY_SUBSCRIPT, FXL_TEXT(""), tree, &last));
            FXL_TRY(parse_bracketed(p, FXL_PY_SUBSCRIPT, "]", &index) && adopt(p, *tree, &last, index));
        }
    }
}

static bool parse_operand(parser *p, fxl_py **tree) {
    char c = peek(p);
    size_t from = p->at;
    bool is_not = c == 'n' && take(p, "not");
    if (!is_not && c != '-' && c != '+' && c != '~' && c != '*') return parse_primary(p, tree);
    if (!is_not) take_up_to(p, from + 1);
    fxl_py *last = nullptr;
    return start(p, FXL_PY_UNARY, fxl_text_slice(p->text, from, p->at), tree) &&
           parse_child(p, is_not ? NOT : SIGN, *tree, &last);
}

static const struct binary_operator *upcoming_operator(parser *p) {
    char c = peek(p);
    if (c == ',' || c == ')' || c == ']' || c == ';' || c == '\n' || c == ':' || c == '}' || sees(p, "->"))
        return nullptr;
    if (c == '=' && char_at(p, p->at + 1) != '=') return nullptr;
    for (size_t i = 0; i < FXL_COUNT_OF(binary_operators); i++) {
        if (sees(p, binary_operators[i].text)) return &binary_operators[i];
    }
    return nullptr;
}

static bool parse_expression(parser *p, int level, fxl_py **tree) {
    if (++p->depth > FXL_MAX_NESTING) return TOO_DEEP(p);
    peek(p);
    size_t from = p->at;
    fxl_py *last;
    FXL_TRY(parse_operand(p, tree));
    for (const struct binary_operator *next; (next = upcoming_operator(p)) && next->level >= level;) {
        mark_source(p, from, *tree);
        take(p, next->text);
        FXL_TRY(wrap(p, FXL_PY_BINARY, fxl_text_of(next->text), tree, &last));
        FXL_TRY(parse_child(p, next->level == POWER ? SIGN : next->level + 1, *tree, &last));
    }
    mark_source(p, from, *tree);
    if (level == CONDITIONAL && peek(p) == 'i' && take(p, "if")) {
        FXL_TRY(wrap(p, FXL_PY_CONDITIONAL, FXL_TEXT(""), tree, &last) && parse_child(p, OR, *tree, &last));
        FXL_TRY((take(p, "else") || EXPECTED(p, "'else'")) && parse_child(p, CONDITIONAL, *tree, &last));
        mark_source(p, from, *tree);
    }
    p->depth--;
    return true;
}

bool fxl_python_parse(fxl_task *task, fxl_arena *arena, fxl_text text, size_t *position, fxl_py **tree) {
    parser p = {.task = task, .arena = arena, .text = text, .at = *position};
    bool parsed = parse_expression(&p, CONDITIONAL, tree);
    *position = p.at;
    return parsed;
}
