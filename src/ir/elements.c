#include "ir/elements.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* What a small float does with its largest exponent, and with the bits of a negative zero. */
typedef enum specials { AS_IEEE, ONLY_NAN_AT_TOP, NAN_FOR_NEGATIVE_ZERO } specials;

static inline double power_of_two(int exponent) {
    uint64_t bits = (uint64_t)(exponent + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1);
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

static inline double small_float(uint32_t bits, int exponent_bits, int fraction_bits, specials kind) {
    uint32_t sign = 1u << (exponent_bits + fraction_bits), top = (1u << exponent_bits) - 1,
             one = 1u << fraction_bits;
    uint32_t exponent = bits >> fraction_bits & top, fraction = bits & (one - 1);
    int bias = (int)(top / 2) + (kind == NAN_FOR_NEGATIVE_ZERO);
    if (kind == NAN_FOR_NEGATIVE_ZERO ? bits == sign
                                      : exponent == top && (kind == AS_IEEE ? fraction : fraction == one - 1))
        return NAN;
    double magnitude =
        kind == AS_IEEE && exponent == top
            ? INFINITY
            : (exponent ? one + fraction : 2 * fraction) * power_of_two((int)exponent - bias - fraction_bits);
    return copysign(magnitude, 0.5 - (bits & sign));
}

/* The dtype of each half of a complex one, or FXL_DTYPE_UNKNOWN. */
static int32_t part_of(int32_t dtype) {
    bool is_complex = dtype >= FXL_DTYPE_COMPLEX32 && dtype <= FXL_DTYPE_COMPLEX128;
    return is_complex ? dtype - FXL_DTYPE_COMPLEX32 + FXL_DTYPE_FLOAT16 : FXL_DTYPE_UNKNOWN;
}

#define EACH(type, conversion)                                                                               \
    for (size_t i = 0; i < count; i++) {                                                                     \
        type item;                                                                                           \
        memcpy(&item, elements + i * sizeof item, sizeof item);                                              \
        numbers[i] = (double)(conversion);                                                                   \
    }                                                                                                        \
    break

static void integers_to_doubles(int32_t dtype, const char *elements, size_t count, double *numbers) {
    switch (dtype) {
    case FXL_DTYPE_BOOL: EACH(uint8_t, item != 0);
    case FXL_DTYPE_UINT8: EACH(uint8_t, item);
    case FXL_DTYPE_UINT16: EACH(uint16_t, item);
    case FXL_DTYPE_UINT32: EACH(uint32_t, item);
    case FXL_DTYPE_UINT64: EACH(uint64_t, item);
    case FXL_DTYPE_INT8: EACH(int8_t, item);
    case FXL_DTYPE_INT16: EACH(int16_t, item);
    case FXL_DTYPE_INT32: EACH(int32_t, item);
    default: EACH(int64_t, item);
    }
}

static void reals_to_doubles(int32_t dtype, const char *elements, size_t count, double *numbers) {
    switch (dtype) {
    case FXL_DTYPE_FLOAT64: EACH(double, item);
    case FXL_DTYPE_FLOAT32: EACH(float, item);
    case FXL_DTYPE_FLOAT16: EACH(uint16_t, small_float(item, 5, 10, AS_IEEE));
    case FXL_DTYPE_BFLOAT16: EACH(uint16_t, small_float(item, 8, 7, AS_IEEE));
    case FXL_DTYPE_FLOAT8_E5M2: EACH(uint8_t, small_float(item, 5, 2, AS_IEEE));
    case FXL_DTYPE_FLOAT8_E4M3FN: EACH(uint8_t, small_float(item, 4, 3, ONLY_NAN_AT_TOP));
    case FXL_DTYPE_FLOAT8_E5M2FNUZ: EACH(uint8_t, small_float(item, 5, 2, NAN_FOR_NEGATIVE_ZERO));
    case FXL_DTYPE_FLOAT8_E4M3FNUZ: EACH(uint8_t, small_float(item, 4, 3, NAN_FOR_NEGATIVE_ZERO));
    case FXL_DTYPE_FLOAT8_E8M0FNU: EACH(uint8_t, item == UINT8_MAX ? NAN : power_of_two(item - INT8_MAX));
    default: integers_to_doubles(dtype, elements, count, numbers);
    }
}

void fxl_elements_to_doubles(int32_t dtype, const char *elements, size_t count, double *numbers) {
    int32_t part = part_of(dtype);
    if (!part) reals_to_doubles(dtype, elements, count, numbers);
    for (size_t i = 0, size = fxl_dtype_describe(dtype)->bytes; part && i < count; i++) {
        double parts[2];
        reals_to_doubles(part, elements + i * size, 2, parts);
        numbers[i] = isnan(parts[0]) || isnan(parts[1]) ? NAN : hypot(parts[0], parts[1]);
    }
}

/* The double that is spelled with the fewest digits among those that round to this float. */
static double shortened(float value) {
    char digits[32];
    for (int count = FLT_DIG;; count++) {
        (void)snprintf(digits, sizeof digits, "%.*g", count, (double)value);
        double read = strtod(digits, nullptr);
        if (count == FLT_DECIMAL_DIG || (fabs(read) <= FLT_MAX && (float)read == value)) return read;
    }
}

static void print_real(fxl_out *out, int32_t dtype, double value) {
    fxl_out_float(out, dtype == FXL_DTYPE_FLOAT64 || !isfinite(value) ? value : shortened((float)value));
}

void fxl_print_element(fxl_out *out, int32_t dtype, const char *element) {
    int32_t part = part_of(dtype);
    double numbers[2];
    reals_to_doubles(part ? part : dtype, element, part ? 2 : 1, numbers);
    if (part) {
        fxl_out_char(out, '(');
        print_real(out, part, numbers[0]);
        if (!signbit(numbers[1]) || isnan(numbers[1])) fxl_out_char(out, '+');
        print_real(out, part, numbers[1]);
        fxl_out_chars(out, "j)");
    } else if (dtype == FXL_DTYPE_BOOL) {
        fxl_out_chars(out, numbers[0] != 0 ? "True" : "False");
    } else if (dtype == FXL_DTYPE_INT64 || dtype == FXL_DTYPE_UINT64) {
        unsigned long long bits;
        memcpy(&bits, element, sizeof bits);
        if (dtype == FXL_DTYPE_INT64) fxl_out_int(out, (int64_t)bits);
        if (dtype == FXL_DTYPE_UINT64) fxl_out_format(out, "%llu", bits);
    } else if (dtype <= FXL_DTYPE_INT32 || dtype == FXL_DTYPE_UINT16 || dtype == FXL_DTYPE_UINT32) {
        fxl_out_int(out, (int64_t)numbers[0]);
    } else {
        print_real(out, dtype, numbers[0]);
    }
}
