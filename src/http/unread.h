/* Bounds the memory that replies hold while they wait for their clients to read them. Past a
 * quarter of the budget, a reply waits in an unlinked file. */
#pragma once

#include "call.h"

/* Call it when a handler has written the reply, or a part of a stream. A stream that moves to the
 * file is given its next part to run at once, so that it soon lets go of its table. */
bool unread_keep(Call *call, Error *err);

void unread_release(Call *call);
