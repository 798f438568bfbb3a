/* Categories with many levels. A split that may pick any subset of thousands of levels can fit
 * noise, and is large to store. So such a category is given to the trees as numbers: each level's
 * frequency, and its mean target, shrunk towards the overall mean (Micci-Barreca, 2001).
 *
 * A training row's own target must not be in its mean, or the trees would trust the means far too
 * much. The means of the training rows are therefore cross-fitted: each comes from other folds. */
#pragma once

#include "algo/trees/ensemble.h"

/* A category with no more levels than this is split by subsets of its levels. */
enum { MAX_SPLIT_LEVELS = MASK_LEVELS };

/* A number that is looked up by a category's level. An unseen level has 0. */
typedef struct {
    size_t category;
    const double *by_level;
} EncodedCategory;

typedef struct {
    const Layout *layout; /* the problem's, with the new numbers after its own */
    size_t count;
    const EncodedCategory *columns;
} TargetEncoding;

/* How many numbers it adds. */
size_t target_encoding_width(const ProblemShape *shape);

/* Stores the encoding and opens it. `x` receives the training rows' features. `targets` are scaled
 * targets or classes, and `weights` may be NULL. */
bool target_encoding_fit(const Problem *problem, const double *targets, const double *weights,
                         Bundle *arrays, Arena *arena, TargetEncoding *out, Features *x,
                         Error *err);

bool target_encoding_open(const ProblemShape *shape, const Bundle *arrays, Arena *arena,
                          TargetEncoding *out, Error *err);

/* The features of a range of rows, with the new numbers. The first of them is row 0 of `out`. */
bool target_encoding_apply(const TargetEncoding *encoding, const Features *x, Rows rows,
                           Arena *arena, Features *out, Error *err);

/* The same in an ONNX graph. */
OnnxFeatures target_encoding_onnx(const TargetEncoding *encoding, OnnxGraph *g,
                                  const OnnxFeatures *x);
