/* Reads baskets from lines of text or from JSON lists. An item counts once in a basket. A line with
 * no items is skipped, but an empty JSON list is an empty basket. */
#pragma once

#include "layout.h"

bool baskets_read(const TableLayout *layout, Table **out, Error *err);
