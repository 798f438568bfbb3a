/* Text columns whose cells are lists of tags, such as red|large|sale. */
#pragma once

#include "fitd/table/table.h"

/* The separators that a column may have, the likeliest first. */
#define TAG_SEPARATORS "|;,"

/* What stands between the column's tags, or 0 if it holds none. */
char column_tag_separator(const Column *column);

/* Removes the next tag from the start of the list, and trims it. Empty tags are passed over.
 * Returns false if no tag is left. */
bool tags_take(Text *list, char separator, Text *tag);

/* The hash of one of the list's tags, chosen as if at random, but in the same way whatever their
 * order, repeats and ASCII letter case. It is stored, and so must not change. */
uint64_t tags_sample_hash(Text list, char separator);
