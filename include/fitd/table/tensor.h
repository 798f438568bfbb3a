/* Rows as the tensors of an Open Inference Protocol request, with its binary data extension. */
#pragma once

#include "fitd/table/read.h"

/* Where a body has binary tensors, this gives the length of the JSON before them. */
#define JSON_LENGTH_HEADER "Inference-Header-Content-Length"

typedef enum {
    TENSOR_BOOL,
    TENSOR_UINT8,
    TENSOR_UINT16,
    TENSOR_UINT32,
    TENSOR_UINT64,
    TENSOR_INT8,
    TENSOR_INT16,
    TENSOR_INT32,
    TENSOR_INT64,
    TENSOR_FP16,
    TENSOR_BF16,
    TENSOR_FP32,
    TENSOR_FP64,
    TENSOR_BYTES,
    TENSOR_TYPES
} TensorType;

extern const char *const tensor_type_names[TENSOR_TYPES];

typedef struct Tensor Tensor;

typedef struct {
    const char *name;
    bool binary;
} RequestedOutput;

typedef struct {
    const char *id; /* NULL if it has none */
    const Tensor *inputs;
    size_t input_count; /* at least 1 */
    const RequestedOutput *outputs;
    size_t output_count;
    bool binary; /* for an output that does not say */
} InferRequest;

/* `json_length` is the value of that header, or NULL. Every shape is checked against its
 * data, which stays in the body. The rest of the request lives in the arena. */
bool infer_request_parse(Text body, const char *json_length, Arena *arena, InferRequest *out,
                         Error *err);

/* What table_read_as does, for a request that was parsed from the upload's body: one tensor of
 * rows, or one for each column. A number in a category keeps its spelling if that is a
 * level in `known`, and otherwise gets its plainest. `known` has an entry, or NULL, for each of the
 * schema's columns. */
bool table_read_tensors(const Upload *upload, const InferRequest *request, const Schema *schema,
                        const Dictionary *const *known, Table **out, Error *err);
