/* Turns a finished call into a libmicrohttpd response, with the headers that every reply has. */
#pragma once

#include "call.h"

/* Queues the call's reply or its failure. The call must last until the request ends. The library
 * draws a streamed reply from `read_stream`, whose context is the call. */
enum MHD_Result reply_send(Call *call, MHD_ContentReaderCallback read_stream);

/* Copies out the next bytes of a streamed reply, or returns one of libmicrohttpd's end-of-stream
 * codes. Returns 0 when the current part is used up, and the call's `next` must run to write
 * another. */
ssize_t reply_read_part(Call *call, char *bytes, size_t room);

/* Writes the access log's line. `url` leaves out the query, which may hold users' data or a
 * misplaced token. */
void reply_log(const Call *call, const char *method, const char *url, int64_t microseconds);
