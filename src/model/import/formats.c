/* The options of an import, and the kinds of file that are told by their first bytes. */
#include "library_model.h"

#include "fitd/base/remedy.h"

const char *const import_format_names[] = {"fitd", "lightgbm", "xgboost", NULL};

static const Param rows[] = {
    PARAM_CHOICE(ImportOptions, format, .initial = "fitd", .words = import_format_names,
                 .help = "What the body is: a file from /export, LightGBM's text model or "
                         "XGBoost's JSON. The options that follow are for the last two."),
    PARAM_STRING(ImportOptions, target, .help = "The name of the column that the model predicts."),
    PARAM_NAMES(ImportOptions, classes,
                .help = "The labels of the classes 0, 1 and so on; by default those numbers."),
    PARAM_NAMES(ImportOptions, features,
                .help = "The names of all the columns, in order; by default those in the file."),
    PARAM_TREE(ImportOptions, categories,
               .help = "The levels that a column's codes 0, 1 and so on stand for, such as "
                       "{\"plan\": [\"basic\", \"plus\"]}; by default those in the file."),
    PARAM_INT(ImportOptions, rounds, .min = 1,
              .help = "How many rounds to keep; by default as many as the library predicts with."),
};
const ParamTable model_import_params = PARAM_TABLE(ImportOptions, rows);

#define SAVE_AGAIN                                                                                 \
    "load it in Python, and send what save_model writes: LightGBM's model.txt with "               \
    "format=lightgbm, or XGBoost's model.json with format=xgboost"
#define SAVE_AS_JSON                                                                               \
    "call save_model with a name that ends in .json, and send that with format=xgboost"

/* The patterns match bytes. A kind with no advice can be read, as `format`. */
static const struct {
    const char *pattern, *name, *advice;
    ImportFormat format;
} kinds[] = {
    {"^tree\\r?\\n", "a LightGBM model", .format = IMPORT_LIGHTGBM},
    {"^\\s*\\{\\s*(\"version\"[^]]*\\],\\s*)?\"learner\"", "an XGBoost model",
     .format = IMPORT_XGBOOST},
    {"^\\x80[\\x02-\\x05]", "a Python pickle", .advice = SAVE_AGAIN},
    {"^\\x78[\\x01\\x5e\\x9c\\xda]", "a compressed pickle", .advice = SAVE_AGAIN},
    {"^\\{[LlIiU][\\x00-\\x09]", "XGBoost's UBJSON", .advice = SAVE_AS_JSON},
    {"^binf", "XGBoost's old binary model", .advice = SAVE_AS_JSON},
    {"^(booster\\[0\\]|\\s*\\[\\s*\\{\\s*\"nodeid\")", "the output of XGBoost's dump_model",
     .advice = SAVE_AS_JSON},
    {"^\\s*\\{\\s*\"name\":\\s*\"tree\"", "the output of LightGBM's dump_model",
     .advice = "send the text that save_model writes, with format=lightgbm"},
    {"^\\x08[\\x03-\\x0f][\\x12\\x3a]", "an ONNX model",
     .advice = "send a file from GET /v1/models/REF/export with no format, or one that LightGBM or "
               "XGBoost saved"},
};

static bool starts_like(Text file, const char *pattern)
{
    enum { HEAD_BYTES = 256 };
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return file.length > 0 &&
           g_regex_match_full(regex, file.bytes, (gssize)MIN(file.length, HEAD_BYTES), 0, 0, NULL,
                              NULL);
}

static bool check_kind(Text file, ImportFormat format, Error *err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!starts_like(text_without_bom(file), kinds[i].pattern))
            continue;
        if (kinds[i].advice)
            return fail(err, ERR_INVALID, NULL, "the body is %s, which fitd does not import; %s",
                        kinds[i].name, kinds[i].advice);
        const char *word = import_format_names[kinds[i].format];
        return kinds[i].format == format ||
               fail(err, ERR_INVALID, "format", "the body is %s; send it with format=%s",
                    kinds[i].name, word) ||
               offer(err, REMEDY("Read it in that format", word_option("format", word)));
    }
    return true;
}

bool import_check(Text file, const ImportOptions *options, Error *err)
{
    const char *given = options->target                  ? "target"
                        : options->classes.items         ? "classes"
                        : options->features.items        ? "features"
                        : options->categories            ? "categories"
                        : options->rounds != PARAM_UNSET ? "rounds"
                                                         : NULL;
    TRY(check_kind(file, options->format, err));
    return options->format != IMPORT_FITD || !given ||
           fail(err, ERR_INVALID, given,
                "%s applies only with format=lightgbm or format=xgboost; leave it out", given);
}
