/* A tensor's data, in JSON or binary: how much there is, and each element in turn. */
#pragma once

#include "fitd/base/json.h"
#include "fitd/base/number.h"
#include "fitd/table/tensor.h"

enum { MAX_DIMENSIONS = 2 };

typedef struct {
    size_t rank;
    size_t sizes[MAX_DIMENSIONS]; /* 1 past the rank */
} Extent;

struct Tensor {
    const char *name;
    TensorType type;
    Extent shape;
    bool binary;
    Text data; /* the bytes, or a JSON list that may hold lists */
};

static inline size_t extent_count(Extent extent)
{
    return size_times(extent.sizes[0], extent.sizes[1]);
}

/* Passes over the rest of a JSON list of elements, or of lists of them that are equally long. */
bool elements_measure(JsonScanner *scanner, Extent *out, Error *err);

/* Whether binary data is just the elements that the tensor's shape and type call for. */
bool elements_fill_binary(const Tensor *tensor);

/* A place in a tensor whose data has passed one of those two checks. */
typedef struct {
    const Tensor *tensor;
    JsonScanner scanner; /* `at` is the place in binary data too */
    char digits[NUMBER_TEXT_SIZE];
} Elements;

static inline Elements elements_of(const Tensor *tensor)
{
    Text data = tensor->data;
    return (Elements){
        tensor, {.start = data.bytes, .at = data.bytes, .end = data.bytes + data.length}, ""};
}

/* An element as the JSON scalar that would stand for it: NaN is null. A string is not yet known to
 * be UTF-8. A binary number may be infinite, and has text only if a double cannot hold it. */
bool elements_next(Elements *elements, JsonValue *out, Error *err);

/* A short cut through the commonest data: reads the next elements into columns[0][row],
 * columns[1][row]... up to a NULL column or anything but a finite FP32 or FP64 in binary, and
 * returns how many. */
size_t elements_take_reals(Elements *elements, double *const *columns, size_t row);

static inline void elements_clear(Elements *elements)
{
    json_scanner_clear(&elements->scanner);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Elements, elements_clear)

/* Whether `value` is what the type makes of `exact`, as FP32 makes 0.100000001 of 0.1. */
bool type_rounds_to(TensorType type, double exact, double value);
