/* A model as its library's reader found it. The parts of an import, in order:
 *
 *     formats             tells the formats apart, and refuses those that cannot be read
 *     lightgbm, xgboost   each read a file into a LibraryModel
 *     columns             settles the features' names and levels
 *     convert             writes the record, the encoder and the estimator */
#pragma once

#include "fitd/algo/foreign_trees.h"
#include "fitd/base/json.h"
#include "fitd/base/warnings.h"
#include "fitd/model/import.h"
#include "model/encoder/encoder.h"

extern const char *const import_format_names[];

typedef struct {
    const char *name; /* in its library */
    const char *loss; /* the nearest of gradient_boosting's, which must have the same link */
    bool has_many_outputs;
} LibraryObjective;

typedef struct {
    const char *name;
    bool is_category;
    Names levels;          /* by code; none if the file does not name them */
    double missing_within; /* a number that is no further than this from 0 is missing; or 0 */
} LibraryFeature;

typedef struct {
    const LibraryObjective *objective;
    double quantile; /* NaN if the file gives none */
    bool predicts_square;
    size_t outputs;
    double *intercepts;
    LibraryFeature *features;
    size_t n_features;

    Buffer trees, nodes, sets; /* as in ForeignTrees */
    size_t trees_per_round;
    size_t best_rounds;  /* as early stopping found, or 0 */
    bool stops_at_best;  /* the library would predict with only those */
    bool averages_trees; /* of each output, as a random forest does */

    Arena arena;
} LibraryModel;

void library_model_clear(LibraryModel *model);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LibraryModel, library_model_clear)

#define ITEMS(Type, buffer) ((Type *)(void *)(buffer).bytes)
#define COUNT(Type, buffer) ((buffer).length / sizeof(Type))

bool lightgbm_read(Text file, const ImportOptions *options, LibraryModel *out, Error *err);
bool xgboost_read(Text file, const ImportOptions *options, LibraryModel *out, Error *err);

/* Fails unless `valid`, and says that this part of the file is damaged. */
static inline bool require_sound(bool valid, const char *part, Error *err)
{
    return valid ||
           fail(err, ERR_INVALID, NULL,
                "the model's %s is absent or damaged; send the file that save_model wrote, whole "
                "and unchanged, as with curl's --data-binary",
                part);
}

static inline bool refuse_unsupported(const char *what, const char *advice, Error *err)
{
    return fail(err, ERR_INVALID, NULL, "fitd cannot reproduce %s; %s", what, advice);
}

/* Whether a count or index in a file is a whole number from 0 to `max`. */
static inline bool is_index(double number, double max)
{
    return number >= 0 && number <= max && number == floor(number);
}

/* `known` ends with an objective that has no name. */
bool objective_find(const LibraryObjective *known, Text name, const LibraryObjective **out,
                    Error *err);

/* Allocates the features and the intercepts, once the objective is known. */
bool library_model_allocate(LibraryModel *model, double features, double outputs, Error *err);

/* Reads the rest of a JSON list of scalars, as they are spelt. */
bool json_read_names(JsonScanner *scanner, Arena *arena, Names *out, Error *err);

/* Applies the options to the features, and describes each to the encoder and to the trees. */
bool columns_settle(LibraryModel *model, const ImportOptions *options, DeclaredColumn **columns,
                    ForeignFeature **features, Warnings *warnings, Error *err);
