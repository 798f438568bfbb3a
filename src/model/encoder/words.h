/* Splits text into case-folded words. Scripts that are written without spaces, such as Chinese,
 * give overlapping pairs of characters instead. */
#pragma once

#include "fitd/base/buffer.h"

/* The word is valid only during the call. */
typedef bool (*WordVisitor)(void *context, Text word, Error *err);

/* The text must be valid UTF-8. `scratch` is overwritten, and can serve many calls. */
bool words_visit(Text text, Buffer *scratch, WordVisitor visit, void *context, Error *err);
