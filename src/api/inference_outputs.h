/* What a model answers with under the Open Inference Protocol, by the names that scikit-learn's
 * servers use. */
#pragma once

#include "fitd/model/predict.h"
#include "fitd/table/tensor.h"

typedef enum { OUTPUT_PREDICT, OUTPUT_PROBABILITIES, OUTPUT_TRANSFORM, OUTPUT_KINDS } OutputKind;

typedef struct {
    OutputKind kind;
    bool binary;
} OutputTensor;

typedef struct {
    OutputTensor items[OUTPUT_KINDS];
    size_t count;
} OutputTensors;

/* Fails for a model that has no output, as it takes no rows. */
bool require_outputs(const Model *model, Error *err);

/* Those that the request names, or else all that the model has. */
bool choose_outputs(const Model *model, const InferRequest *request, OutputTensors *out,
                    Error *err);

/* The member `outputs` of the model's metadata. */
void describe_outputs(const Model *model, Writer *out);

/* The member `outputs` of a reply. */
void write_outputs(const Model *model, const Prediction *prediction, const OutputTensors *outputs,
                   Writer *out);

/* The data of the binary ones, which follows the reply's JSON. */
bool append_binary_outputs(const Model *model, const Prediction *prediction,
                           const OutputTensors *outputs, Buffer *out, Error *err);

/* A parameter cannot be a list, so it is a string that holds the list's JSON. */
void write_as_parameter(Writer *out, const char *key, const Writer *json);
