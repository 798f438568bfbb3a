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
    bool binary; /* the default for outputs that do not choose between binary and JSON */
} InferRequest;

/* `json_length` is the value of JSON_LENGTH_HEADER, or NULL. Every shape is checked against its
 * data. The data stays in the body, and the rest of the request is allocated in the arena. */
bool infer_request_parse(Text body, const char *json_length, Arena *arena, InferRequest *out,
                         Error *err);

/* Like table_read_as, for a request that was parsed from the upload's body. The request has one
 * tensor of whole rows, or one tensor for each column.
 *
 * `known` holds the model's levels, or NULL, for each of the schema's columns. A number in a
 * category keeps its spelling if that is a known level, and otherwise gets its shortest
 * spelling. */
bool table_read_tensors(const Upload *upload, const InferRequest *request, const Schema *schema,
                        const Dictionary *const *known, Table **out, Error *err);

/* Like table_read_optional, for a request that table_read_tensors has read. */
bool table_read_optional_tensors(const Upload *upload, const InferRequest *request,
                                 const Schema *schema, const Schema *optional, Table **out,
                                 Error *err);
