/* A model's document names the data set that it was trained on, which its reader may not be allowed
 * to see. */
#pragma once

#include "fitd/base/patterns.h"
#include "fitd/base/writer.h"

/* As write_raw_members, but a `dataset` outside the patterns becomes null, both in the object and
 * in its `request`, and so does the `where` that selected rows from it. */
bool write_redacted_members(Writer *out, Text object, NamePatterns patterns, Error *err);
