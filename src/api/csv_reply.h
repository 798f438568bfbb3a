/* Replies in CSV. Whatever a JSON reply would hold besides the rows goes in headers. */
#pragma once

#include "fitd/base/warnings.h"
#include "fitd/http/http.h"

#define CSV_MEDIA_TYPE "text/csv; charset=utf-8"

enum { REPLY_PART_BYTES = 256 << 10 /* of a streamed reply */ };

/* Adds a row's cells to the open CSV row. It is called for each row in turn. */
typedef bool (*RowPrinter)(void *source, size_t row, Writer *out, Error *err);

/* Sends what the reply holds so far, and then the rows from `first` up to `end`, streamed if they
 * are many. `source` must last as long as the call's arena. Takes over the call's state. */
bool reply_with_csv(HttpCall *call, RowPrinter print, void *source, size_t first, size_t end,
                    Error *err);

/* Adds the header Fitd-Warnings, if there are warnings. It holds their JSON list, in ASCII, cut
 * short enough for a proxy. */
bool add_warnings_header(HttpCall *call, const Warnings *warnings, Error *err);
