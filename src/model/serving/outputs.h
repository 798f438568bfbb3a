/* What a reply says of each row, declared once for JSON and CSV. */
#pragma once

#include "fitd/base/csv.h"
#include "fitd/model/predict.h"

/* Text, or if that is NULL a number. */
typedef struct {
    const char *text;
    double number;
    bool is_literal; /* the text is true or false, which JSON writes without quotes */
} OutputValue;

/* How many values a field has in each row. */
typedef enum {
    SPAN_ONE,
    SPAN_CLASSES,    /* one for each class; in CSV, the class is appended to the column's name */
    SPAN_CLUSTERS,   /* one for each cluster, numbered from 0 */
    SPAN_COMPONENTS, /* one for each component, numbered from 1 */
    SPAN_ENDS,       /* the two ends of an interval */
    SPAN_MEMBERS,    /* a 0 or 1 for each class; JSON lists the classes that have a 1 */
} OutputSpan;

typedef struct {
    const char *member; /* of a JSON reply: a list with an entry for each row */
    const char *column; /* of a CSV reply */
    OutputSpan span;
    OutputValue (*get)(const Model *model, const Prediction *prediction, size_t row, size_t index);
} OutputField;

enum { MAX_OUTPUT_FIELDS = 3 };

/* The fields of a reply to CALL_PREDICT or CALL_TRANSFORM. The list ends with a field whose
 * `member` is NULL. */
const OutputField *outputs_of(const Model *model, ModelCall call, bool has_coverage);

OutputValue class_value(const Model *model, size_t class);

static inline size_t output_width(const OutputField *output, const Estimator *estimator)
{
    switch (output->span) {
    case SPAN_ONE:
        return 1;
    case SPAN_ENDS:
        return 2;
    case SPAN_MEMBERS:
        return estimator->shape.classes.count;
    default:
        return estimator->outputs;
    }
}

/* The CSV columns of a list of outputs. */
bool outputs_name_columns(const OutputField *outputs, const Estimator *estimator, Arena *arena,
                          Names *out, Error *err);

static inline void csv_write_value(Writer *out, OutputValue value)
{
    if (value.text)
        csv_write_text(out, text_of(value.text));
    else
        csv_write_number(out, value.number);
}

static inline void write_value(Writer *out, OutputValue value)
{
    if (value.is_literal)
        write_raw(out, NULL, text_of(value.text));
    else if (value.text)
        write_string(out, NULL, value.text);
    else
        write_number(out, NULL, value.number);
}
