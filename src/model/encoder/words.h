/* Splits text into case-folded words. Scripts that are written without spaces, such as Chinese,
 * give overlapping pairs of characters instead. */
#pragma once

#include "fitd/base/buffer.h"

enum { WORD_BATCH = 64 };

/* Takes up to WORD_BATCH words, so that their look-ups can wait for memory together. They are
 * valid only during the call. */
typedef bool (*WordVisitor)(void *context, const Text *words, size_t count, Error *err);

/* The text must be valid UTF-8. Unless `separator` is 0, the words are the tags that it separates.
 * `scratch` is overwritten, and can serve many calls. */
bool words_visit(Text text, char separator, Buffer *scratch, WordVisitor visit, void *context,
                 Error *err);
