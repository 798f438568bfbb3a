/* What the two halves of LightGBM's reader share. */
#pragma once

#include "library_model.h"

/* Removes and returns the text up to the separator, or all of it, and drops the separator. */
static inline Text take_up_to(Text *text, char separator)
{
    const char *found = text->length > 0 ? memchr(text->bytes, separator, text->length) : NULL;
    Text taken = {text->bytes, found ? (size_t)(found - text->bytes) : text->length};
    *text = found ? (Text){found + 1, text->length - taken.length - 1} : text_of("");
    return taken;
}

/* Gives the features the levels in `lists`, the JSON after "pandas_categorical:". `infos` has each
 * feature's entry in feature_infos. */
bool lightgbm_name_levels(LibraryModel *model, Text lists, const Text *infos,
                          const ImportOptions *options, Error *err);
