/* Converts the boosted trees of another library into the file of a gradient_boosting model. */
#pragma once

#include "fitd/base/params.h"

typedef enum { IMPORT_FITD, IMPORT_LIGHTGBM, IMPORT_XGBOOST } ImportFormat;

/* The target's name in a model that was imported without one. */
#define UNNAMED_TARGET "(unnamed)"

/* What a library's file leaves unsaid. */
typedef struct {
    ImportFormat format;
    const char *target;
    Names classes, features;
    const ParamTree *categories;
    int64_t rounds;
} ImportOptions;

extern const ParamTable model_import_params;

/* Refuses a file that is known to be of another format than the options say, and options that the
 * format has no use for. */
bool import_check(Text file, const ImportOptions *options, Error *err);

/* Appends what model_load reads. The format must not be IMPORT_FITD. */
bool import_convert(Text file, const ImportOptions *options, Buffer *out, Error *err);
