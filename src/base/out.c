#include "base/out.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_CAPACITY = 128 };

static void send(fxl_out *out, const void *bytes, size_t length) {
    if (out->status == FXL_OK && length && !out->sink.write(out->sink.user, bytes, length)) {
        out->status = FXL_IO_FAILED;
    }
    out->flushed += length;
}

static void drain(fxl_out *out) {
    send(out, out->data, out->length);
    out->length = 0;
}

static bool make_room(fxl_out *out, size_t length) {
    if (out->sink.write && out->length + length >= FXL_SINK_BUFFER_SIZE) drain(out);
    if (out->status != FXL_OK) return false;
    if (length < out->capacity - out->length) return true;
    size_t capacity = out->capacity ? out->capacity * 2 : FIRST_CAPACITY;
    if (capacity <= out->length + length) capacity = out->length + length + 1;
    char *data = fxl_arena_uninitialized(out->arena, capacity);
    if (!data) {
        out->status = FXL_OUT_OF_MEMORY;
        return false;
    }
    if (out->length) memcpy(data, out->data, out->length);
    out->data = data;
    out->capacity = capacity;
    return true;
}

void fxl_out_overflow(fxl_out *out, const void *bytes, size_t length) {
    if (out->sink.write && length >= FXL_SINK_BUFFER_SIZE) {
        drain(out);
        send(out, bytes, length);
    } else if (length && make_room(out, length)) {
        memcpy(out->data + out->length, bytes, length);
        out->length += length;
    }
}

void fxl_out_int(fxl_out *out, int64_t value) {
    if (value >= 0 && value < 10) {
        fxl_out_char(out, (char)('0' + value));
        return;
    }
    char digits[20];
    size_t start = sizeof digits;
    for (uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value; rest; rest /= 10) {
        digits[--start] = (char)('0' + rest % 10);
    }
    if (value < 0) digits[--start] = '-';
    fxl_out_bytes(out, digits + start, sizeof digits - start);
}

/* Fills `digits` for a positive value, and returns the decimal exponent of the first. */
static int shortest_digits(double value, char digits[static 32], int *count) {
    /* Fifteen digits of a normal number hold any shorter spelling, followed by zeros. */
    for (*count = value < DBL_MIN ? 1 : DBL_DIG;; ++*count) {
        (void)snprintf(digits, 32, "%#.*e", *count - 1, value);
        if (*count == DBL_DECIMAL_DIG || strtod(digits, nullptr) == value) break;
    }
    int exponent = (int)strtol(digits + *count + 2, nullptr, 10);
    memmove(digits + 1, digits + 2, (size_t)*count - 1);
    while (*count > 1 && digits[*count - 1] == '0') --*count;
    return exponent;
}

void fxl_out_float(fxl_out *out, double value) {
    if (signbit(value) && !isnan(value)) fxl_out_char(out, '-');
    value = fabs(value);
    if (!isfinite(value)) {
        fxl_out_chars(out, isnan(value) ? "nan" : "inf");
        return;
    }
    if (value < 1e15 && value == floor(value)) {
        fxl_out_int(out, (int64_t)value);
        fxl_out_chars(out, ".0");
        return;
    }
    char digits[32];
    int count, exponent = shortest_digits(value, digits, &count);
    bool scientific = exponent < -4 || exponent >= 16;
    int point = scientific ? 1 : exponent + 1;
    int end = scientific || count > point ? count : point + 1;
    for (int at = point > 0 ? 0 : point - 1; at < end; at++) {
        if (at == point) fxl_out_char(out, '.');
        fxl_out_bytes(out, at >= 0 && at < count ? &digits[at] : "0", 1);
    }
    if (scientific) fxl_out_format(out, "e%+03d", exponent);
}

void fxl_out_format(fxl_out *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(nullptr, 0, format, arguments);
    va_end(arguments);
    if (length <= 0 || !make_room(out, (size_t)length)) return;
    va_start(arguments, format);
    (void)vsnprintf(out->data + out->length, (size_t)length + 1, format, arguments);
    va_end(arguments);
    out->length += (size_t)length;
}

bool fxl_out_flush(fxl_task *task, fxl_out *out) {
    if (out->sink.write) drain(out);
    if (out->status == FXL_IO_FAILED) return fxl_fail(task, FXL_IO_FAILED, "cannot write the output");
    if (out->status == FXL_REFUSED)
        return fxl_fail(task, FXL_REFUSED, "the format cannot hold a part of the graph");
    return out->status == FXL_OK;
}

fxl_name fxl_out_intern(fxl_out *out, fxl_strings *pool) {
    fxl_name name = out->status == FXL_OK ? fxl_intern(pool, fxl_out_contents(out)) : nullptr;
    out->length = 0;
    return name;
}

bool fxl_out_take(fxl_out *out, fxl_text *text) {
    *text = (fxl_text){fxl_arena_copy(out->arena, fxl_out_contents(out).data, out->length, 1), out->length};
    out->length = 0;
    return text->data && out->status == FXL_OK;
}
