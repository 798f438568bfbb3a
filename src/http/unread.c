#include "unread.h"

enum {
    MIN_COUNTED_BYTES = 16 << 10, /* less goes straight into the socket */
    BUDGET_PARTS = 4,
};

static atomic_size_t total;

static bool count(Call *call, size_t bytes)
{
    for (size_t before = total; before + bytes <= budget_limit() / BUDGET_PARTS;) {
        if (atomic_compare_exchange_weak(&total, &before, before + bytes)) {
            call->unread = bytes;
            return true;
        }
    }
    return false;
}

static bool spool_part(Call *call, Error *err)
{
    Writer *reply = &call->http.reply;
    TRY(body_spool(&call->spool, buffer_text(&reply->buffer), err));
    reply->buffer.length = 0;
    call->next = call->next_part;
    call->next_part = NULL;
    if (!call->next)
        writer_clear(reply);
    return true;
}

bool unread_keep(Call *call, Error *err)
{
    if (call->spool.spooled)
        return spool_part(call, err);

    /* A stream also holds all that its parts are written from. */
    size_t bytes = call->http.reply.buffer.capacity;
    if (call->next_part)
        bytes = (size_t)MAX(call->account.held, MIN_COUNTED_BYTES);
    if (call->unread > 0 || bytes < MIN_COUNTED_BYTES || count(call, bytes) ||
        spool_part(call, err))
        return true;

    /* The disk has no room either, and the call may have made a change that it must report. */
    body_clear(&call->spool);
    total += call->unread = bytes;
    return true;
}

void unread_release(Call *call)
{
    body_clear(&call->spool);
    if (call->unread > 0)
        total -= call->unread;
}
