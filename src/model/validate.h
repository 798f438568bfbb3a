/* Scores a recipe on rows that it was not trained on, beside the baseline that ignores the
 * features: the commonest class or the mean. */
#pragma once

#include "splits.h"

/* Writes the members `validation` and `baseline`. Each split refits the encoder too, and the
 * predictions of all splits are scored together. With no splits, `validation` is null and the
 * baseline is that of the training rows. `fit_bytes` is the peak of one fit. */
bool validation_write(const Recipe *recipe, const Examples *examples, const Splits *splits,
                      size_t fit_bytes, Progress progress, Writer *out, Warnings *warnings,
                      Error *err);

/* The estimated peak of that call. */
size_t validation_bytes(const Examples *examples, const Splits *splits, size_t fit_bytes);
