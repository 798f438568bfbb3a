/* Chooses and writes a model's output tensors under the Open Inference Protocol. */
#pragma once

#include "fitd/model/output_tensors.h"

typedef struct {
    OutputKind kind;
    bool binary;
} OutputTensor;

typedef struct {
    OutputTensor items[OUTPUT_KINDS];
    size_t count;
    bool has_binary;
} OutputTensors;

/* Fails for a model that takes no rows, and so has no output. */
bool require_outputs(const Model *model, Error *err);

/* Chooses the outputs that the request names, or else all that the model has. */
bool choose_outputs(const Model *model, const InferRequest *request, OutputTensors *out,
                    Error *err);

/* Writes the member `outputs` of the model's metadata. */
void describe_outputs(const Model *model, Writer *out);

/* Writes the member `outputs` of a reply. */
void write_outputs(const Model *model, const Prediction *prediction, const OutputTensors *outputs,
                   Writer *out);

/* Appends the data of the binary outputs, which follows the reply's JSON. */
bool append_binary_outputs(const Model *model, const Prediction *prediction,
                           const OutputTensors *outputs, Buffer *out, Error *err);

/* The protocol's parameters cannot be lists, so this writes a list's JSON as a string. */
void write_as_parameter(Writer *out, const char *key, const Writer *json);
