/* Measures a tensor's data, in JSON or binary, and iterates over its elements. */
#pragma once

#include "fitd/base/json.h"
#include "fitd/base/number.h"
#include "fitd/table/tensor.h"

enum { MAX_DIMENSIONS = 2 };

typedef struct {
    size_t rank;
    size_t sizes[MAX_DIMENSIONS]; /* entries past the rank are 1 */
} TensorShape;

struct Tensor {
    const char *name;
    TensorType type;
    TensorShape shape;
    bool binary;
    Text data; /* the bytes, or a JSON list that may hold lists */
};

static inline size_t shape_count(TensorShape found)
{
    return saturating_mul(found.sizes[0], found.sizes[1]);
}

/* Passes over the rest of a JSON list of elements, or of lists of them that are equally long. */
bool elements_measure(JsonScanner *scanner, TensorShape *out, Error *err);

/* Whether the binary data holds exactly the elements that the shape and type require. */
bool binary_size_matches(const Tensor *tensor);

/* An iterator over a tensor whose data has passed one of the two checks above. */
typedef struct {
    const Tensor *tensor;
    JsonScanner scanner; /* `at` is also the position in binary data */
    char digits[NUMBER_TEXT_SIZE];
} ElementIterator;

static inline ElementIterator elements_of(const Tensor *tensor)
{
    Text data = tensor->data;
    return (ElementIterator){
        tensor, {.start = data.bytes, .at = data.bytes, .end = data.bytes + data.length}, ""};
}

/* Reads the next element as the equivalent JSON scalar, with null for NaN. A string has not yet
 * been checked for UTF-8. A binary number may be infinite, and has text only if a double cannot
 * hold it. */
bool elements_next(ElementIterator *elements, JsonValue *out, Error *err);

/* A fast path for binary FP32 and FP64. Reads the next elements into columns[0][row],
 * columns[1][row] and so on, and returns how many. Stops at a NULL column or a value that is not
 * finite. */
size_t elements_take_reals(ElementIterator *elements, double *const *columns, size_t row);

static inline void elements_clear(ElementIterator *elements)
{
    json_scanner_clear(&elements->scanner);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ElementIterator, elements_clear)

/* Whether `exact` becomes `value` when it is rounded to the type, as 0.1 becomes 0.100000001 in
 * FP32. */
bool type_rounds_to(TensorType type, double exact, double value);
