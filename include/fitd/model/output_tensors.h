/* A model's outputs as tensors, under the Open Inference Protocol and in an ONNX file. They have
 * the names that scikit-learn's servers use, except for `scores`: scikit-learn's score_samples has
 * the opposite sign. */
#pragma once

#include "fitd/model/predict.h"
#include "fitd/table/tensor.h"

typedef enum {
    OUTPUT_PREDICT,
    OUTPUT_PROBABILITIES,
    OUTPUT_TRANSFORM,
    OUTPUT_SCORES,
    OUTPUT_KINDS
} OutputKind;

extern const char *const output_names[OUTPUT_KINDS];

/* An output's type and width, and where its elements are in a prediction. */
typedef struct {
    TensorType type;
    size_t width;
    bool labels;           /* classes, clusters or flags, and not the prediction's values */
    Names classes;         /* the labels' text, for the type BYTES */
    const double *numbers; /* the labels' numbers, for other types; NULL to use the index */
} TensorFormat;

bool model_has_output(const Model *model, OutputKind kind);
TensorFormat model_output_format(const Model *model, OutputKind kind);
