#include "elements.h"

#include "table/cells/notation.h"

#include <float.h>
#include <inttypes.h>

const char *const tensor_type_names[TENSOR_TYPES] = {
    "BOOL",  "UINT8", "UINT16", "UINT32", "UINT64", "INT8", "INT16",
    "INT32", "INT64", "FP16",   "BF16",   "FP32",   "FP64", "BYTES",
};

/* Each element of BYTES is a 4-byte length followed by that many bytes. */
static const size_t type_sizes[TENSOR_TYPES] = {
    [TENSOR_BOOL] = 1,   [TENSOR_UINT8] = 1, [TENSOR_UINT16] = 2, [TENSOR_UINT32] = 4,
    [TENSOR_UINT64] = 8, [TENSOR_INT8] = 1,  [TENSOR_INT16] = 2,  [TENSOR_INT32] = 4,
    [TENSOR_INT64] = 8,  [TENSOR_FP16] = 2,  [TENSOR_BF16] = 2,   [TENSOR_FP32] = 4,
    [TENSOR_FP64] = 8,   [TENSOR_BYTES] = 4,
};

/* Bits of the significand, with the implied one, and the exponent of the least normal number. */
enum { FP16_BITS = 11, BF16_BITS = 8, FP16_MIN_EXPONENT = -14 };

bool type_rounds_to(TensorType type, double exact, double value)
{
    if (type != TENSOR_FP16 && type != TENSOR_BF16 && type != TENSOR_FP32)
        return exact == value;
    int bits = type == TENSOR_FP16 ? FP16_BITS : type == TENSOR_BF16 ? BF16_BITS : FLT_MANT_DIG;
    int min_exponent = type == TENSOR_FP16 ? FP16_MIN_EXPONENT : FLT_MIN_EXP - 1;
    int last_place = (isnormal(exact) ? MAX(ilogb(exact), min_exponent) : min_exponent) + 1 - bits;
    return exact == value || ldexp(rint(ldexp(exact, -last_place)), last_place) == value;
}

/* JSON has no NaN, but Python's clients write one. */
static inline bool read_json(JsonScanner *scanner, JsonValue *out, Error *err)
{
    if (json_at_end(scanner) || *scanner->at != 'N')
        return json_value(scanner, out, err);
    Text rest = {scanner->at, (size_t)(scanner->end - scanner->at)};
    if (!take_prefix(&rest, "NaN"))
        return json_value(scanner, out, err);
    scanner->at = rest.bytes;
    *out = (JsonValue){.type = JSON_NULL};
    return true;
}

static bool refuse_nesting(Error *err)
{
    return fail(err, ERR_MALFORMED, "data",
                "an input's data must be one flat list, or a list of rows that are equally long");
}

static bool measure_row(JsonScanner *scanner, size_t *out, Error *err)
{
    size_t count = 0;
    for (bool more;; count++) {
        JsonValue item;
        TRY(json_next_item(scanner, &more, err));
        if (!more)
            break;
        TRY(read_json(scanner, &item, err));
        if (item.type == JSON_ARRAY || item.type == JSON_OBJECT)
            return refuse_nesting(err);
    }
    *out = count;
    return true;
}

bool elements_measure(JsonScanner *scanner, TensorShape *out, Error *err)
{
    bool nested = !json_at_end(scanner) && *scanner->at == '[';
    TensorShape found = {1 + nested, {0, 1}};
    if (!nested)
        TRY(measure_row(scanner, &found.sizes[0], err));
    while (nested) {
        JsonValue row;
        size_t width;
        bool more;
        TRY(json_next_item(scanner, &more, err));
        if (!more)
            break;
        TRY(read_json(scanner, &row, err));
        if (row.type != JSON_ARRAY)
            return refuse_nesting(err);
        TRY(measure_row(scanner, &width, err));
        if (found.sizes[0]++ > 0 && width != found.sizes[1])
            return refuse_nesting(err);
        found.sizes[1] = width;
    }
    *out = found;
    return true;
}

/* `size` is a constant at each call, so the copy compiles to one load. */
static inline uint64_t take_bits(const char **at, size_t size)
{
    uint64_t bits = 0;
    memcpy(&bits, *at, size);
    *at += size;
    return GUINT64_FROM_LE(bits);
}

bool binary_size_matches(const Tensor *tensor)
{
    size_t count = shape_count(tensor->shape), size = type_sizes[tensor->type];
    if (tensor->type != TENSOR_BYTES)
        return saturating_mul(count, size) == tensor->data.length;
    const char *at = tensor->data.bytes, *end = at + tensor->data.length;
    for (; count > 0 && (size_t)(end - at) >= size; count--) {
        size_t length = take_bits(&at, 4);
        if (length > (size_t)(end - at))
            return false;
        at += length;
    }
    return count == 0 && at == end;
}

/* IEEE 754 binary16: a sign, 5 bits of exponent biased by 15, and 10 of fraction. */
static double from_fp16(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 0x1F), fraction = (int)(bits & 0x3FF);
    double size = exponent == 0x1F ? (fraction ? NAN : INFINITY)
                  : exponent == 0  ? ldexp(fraction, -24)
                                   : ldexp(fraction | 0x400, exponent - 25);
    return bits >> 15 ? -size : size;
}

static double from_fp32(uint64_t bits)
{
    float value;
    memcpy(&value, &(uint32_t){(uint32_t)bits}, sizeof value);
    return value;
}

static double from_fp64(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static JsonValue real_value(double number)
{
    return (JsonValue){isnan(number) ? JSON_NULL : JSON_NUMBER, {"", 0}, number};
}

static JsonValue long_value(uint64_t bits, bool is_signed, char digits[NUMBER_TEXT_SIZE])
{
    JsonValue value = real_value(is_signed ? (double)(int64_t)bits : (double)bits);
    if (fabs(value.number) < 0x1p53)
        return value;
    if (is_signed)
        g_snprintf(digits, NUMBER_TEXT_SIZE, "%" PRId64, (int64_t)bits);
    else
        g_snprintf(digits, NUMBER_TEXT_SIZE, "%" PRIu64, bits);
    value.text = text_of(digits);
    return value;
}

static JsonValue take_string(const char **at)
{
    size_t length = take_bits(at, 4);
    *at += length;
    return (JsonValue){JSON_STRING, {*at - length, length}, 0};
}

static JsonValue read_binary(ElementIterator *elements)
{
    const char **at = &elements->scanner.at;
    TensorType type = elements->tensor->type;
    switch (type) {
    case TENSOR_BOOL:
        return (JsonValue){.type = take_bits(at, 1) ? JSON_TRUE : JSON_FALSE};
    case TENSOR_UINT8:
        return real_value((uint8_t)take_bits(at, 1));
    case TENSOR_UINT16:
        return real_value((uint16_t)take_bits(at, 2));
    case TENSOR_UINT32:
        return real_value((uint32_t)take_bits(at, 4));
    case TENSOR_INT8:
        return real_value((int8_t)take_bits(at, 1));
    case TENSOR_INT16:
        return real_value((int16_t)take_bits(at, 2));
    case TENSOR_INT32:
        return real_value((int32_t)take_bits(at, 4));
    case TENSOR_UINT64:
    case TENSOR_INT64:
        return long_value(take_bits(at, 8), type == TENSOR_INT64, elements->digits);
    case TENSOR_FP16:
        return real_value(from_fp16(take_bits(at, 2)));
    case TENSOR_BF16: /* the upper half of an FP32 */
        return real_value(from_fp32(take_bits(at, 2) << 16));
    case TENSOR_FP32:
        return real_value(from_fp32(take_bits(at, 4)));
    case TENSOR_FP64:
        return real_value(from_fp64(take_bits(at, 8)));
    default:
        return take_string(at);
    }
}

bool elements_next(ElementIterator *elements, JsonValue *out, Error *err)
{
    if (elements->tensor->binary) {
        *out = read_binary(elements);
        return true;
    }
    /* The lists have been checked, so what lies between elements means nothing. */
    JsonScanner *scanner = &elements->scanner;
    for (char c; (c = *scanner->at) == ',' || c == '[' || c == ']' || g_ascii_isspace(c);)
        scanner->at++;
    return read_json(scanner, out, err);
}

size_t elements_take_reals(ElementIterator *elements, double *const *columns, size_t row)
{
    TensorType type = elements->tensor->type;
    if (!elements->tensor->binary || (type != TENSOR_FP32 && type != TENSOR_FP64))
        return 0;
    const char *at = elements->scanner.at;
    size_t count = 0;
    for (; columns[count]; count++) {
        double value =
            type == TENSOR_FP32 ? from_fp32(take_bits(&at, 4)) : from_fp64(take_bits(&at, 8));
        if (!isfinite(value))
            break;
        columns[count][row] = value;
    }
    elements->scanner.at += count * type_sizes[type];
    return count;
}
