/* Variants of table_read_as, for appended rows and for tensors. */
#pragma once

#include "layout.h"

/* Like table_read_as, but skips blank rows as an upload does. */
bool table_read_appended(const Upload *upload, const Schema *schema, Table **out, Error *err);

/* Like table_read_as, for an open layout that is not baskets. */
bool layout_read_as(const TableLayout *layout, const Schema *schema, Names keep, Table **out,
                    Warnings *warnings, Error *err);
