/* Builds an ONNX graph, and writes it as a file.
 *
 *     OnnxValue centred = ONNX(g, "Sub", x, ONNX_DOUBLES(g, means, width));
 *     OnnxValue squares = onnx_reduce(g, "ReduceSum", ONNX(g, "Mul", centred, centred), 1);
 *
 * As with a Writer, the first failure is kept and onnx_finish reports it. After one, every
 * function does nothing and returns NULL, so calls can be nested without checks. The operators are
 * those of operator set 18. */
#pragma once

#include "fitd/base/buffer.h"
#include "fitd/base/dictionary.h"

/* The name of a tensor. Comments give its shape, in which N is the number of rows. */
typedef const char *OnnxValue;

/* The names of all tensors but the inputs and outputs begin with this. */
#define ONNX_PRIVATE_PREFIX "fitd/"

/* The values are those of TensorProto.DataType. */
typedef enum {
    ONNX_INT32 = 6,
    ONNX_INT64 = 7,
    ONNX_STRING = 8,
    ONNX_BOOL = 9,
    ONNX_DOUBLE = 11
} OnnxType;

/* It starts as {.err = err}. */
typedef struct {
    Error *err;
    bool failed;
    Arena arena;
    size_t n_values;
    Buffer nodes, constants, inputs, outputs, metadata; /* of pointers to messages */
} OnnxGraph;

void onnx_graph_clear(OnnxGraph *g);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OnnxGraph, onnx_graph_clear)

/* Zeroed memory that lives as long as the graph. */
void *onnx_alloc(OnnxGraph *g, size_t count, size_t size);
#define ONNX_NEW(g, pointer, count) (((pointer) = onnx_alloc(g, count, sizeof *(pointer))) != NULL)

/* The arguments as an array, and then their count. */
#define ONNX_LIST(Type, ...) (Type[]){__VA_ARGS__}, sizeof((Type[]){__VA_ARGS__}) / sizeof(Type)

/* A constant, whose items are borrowed until onnx_finish. Strings are `const char *`. The macros
 * take the dimensions as their last arguments. */
OnnxValue onnx_constant(OnnxGraph *g, OnnxType type, const void *items, const size_t *dimensions,
                        size_t rank);
#define ONNX_CONSTANT(g, type, items, ...)                                                         \
    onnx_constant(g, type, items, ONNX_LIST(size_t, __VA_ARGS__))
#define ONNX_DOUBLES(g, items, ...) ONNX_CONSTANT(g, ONNX_DOUBLE, items, __VA_ARGS__)

/* Constants that are copied: scalars, and a list such as a shape. */
OnnxValue onnx_number(OnnxGraph *g, double number);
OnnxValue onnx_integer(OnnxGraph *g, int64_t integer);
OnnxValue onnx_integers(OnnxGraph *g, const int64_t *items, size_t count);
#define ONNX_INTEGERS(g, ...) onnx_integers(g, ONNX_LIST(int64_t, __VA_ARGS__))

/* An operator with one output, and one integer attribute unless that is NULL. */
OnnxValue onnx_node(OnnxGraph *g, const char *op, const char *attribute, int64_t setting,
                    const OnnxValue *inputs, size_t count);
#define ONNX_WITH(g, op, attribute, setting, ...)                                                  \
    onnx_node(g, op, attribute, setting, ONNX_LIST(OnnxValue, __VA_ARGS__))
#define ONNX(g, op, ...) ONNX_WITH(g, op, NULL, 0, __VA_ARGS__)

/* Maps each string to the code of its key, or else to `other`. It borrows the keys and codes. */
OnnxValue onnx_encode_strings(OnnxGraph *g, OnnxValue strings, Names keys, const int64_t *codes,
                              int64_t other);

/* An input is [N, 1], and an output [N, width]. These borrow their strings. */
OnnxValue onnx_input(OnnxGraph *g, const char *name, OnnxType type);
void onnx_output(OnnxGraph *g, const char *name, OnnxType type, size_t width, OnnxValue value);
void onnx_metadata(OnnxGraph *g, const char *key, const char *value);

/* Appends the file, or fails with the graph's error. */
bool onnx_finish(OnnxGraph *g, Buffer *file);

static inline OnnxValue onnx_cast(OnnxGraph *g, OnnxValue x, OnnxType type)
{
    return ONNX_WITH(g, "Cast", "to", type, x);
}

/* The axis stays, with a length of 1. */
static inline OnnxValue onnx_reduce(OnnxGraph *g, const char *op, OnnxValue x, int64_t axis)
{
    return ONNX(g, op, x, ONNX_INTEGERS(g, axis));
}

/* Picks one index along an axis, which stays with a length of 1. */
static inline OnnxValue onnx_pick(OnnxGraph *g, OnnxValue x, int64_t axis, size_t index)
{
    return ONNX_WITH(g, "Gather", "axis", axis, x, ONNX_INTEGERS(g, (int64_t)index));
}

static inline OnnxValue onnx_unsqueeze(OnnxGraph *g, OnnxValue x, int64_t axis)
{
    return ONNX(g, "Unsqueeze", x, ONNX_INTEGERS(g, axis));
}

/* Joins two matrices side by side. The first may be NULL. */
static inline OnnxValue onnx_append(OnnxGraph *g, OnnxValue left, OnnxValue right)
{
    return left ? ONNX_WITH(g, "Concat", "axis", 1, left, right) : right;
}
