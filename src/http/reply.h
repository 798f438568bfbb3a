#pragma once

#include "call.h"

/* Queues the call's reply or its failure. The call must last until the request ends. The library
 * draws a streamed reply from `read_stream`, whose context is the call. */
enum MHD_Result reply_send(Call *call, MHD_ContentReaderCallback read_stream);

/* Copies out the next bytes of a streamed reply, or gives one of the library's codes for its end.
 * Returns 0 when the part in hand is used up, and the call's `next` must run to write another. */
ssize_t reply_read_part(Call *call, char *bytes, size_t room);

/* The access log's line. `url` has no query, which may hold users' data or a misplaced token. */
void reply_log(const Call *call, const char *method, const char *url, int64_t microseconds);
