/* Bounds the memory that replies hold while they wait for their clients to read them. Past a
 * quarter of the budget, a reply waits in an unlinked file. */
#pragma once

#include "call.h"

/* Counts the reply against the bound, or else moves it to the file. Call it when a handler has
 * written the reply, or a part of a stream. A stream that moves to the file writes all its
 * remaining parts at once, so that it soon frees its table. */
bool unread_keep(Call *call, Error *err);

void unread_release(Call *call);
