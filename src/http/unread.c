/* Bounds the memory that replies hold while they wait for their clients to read them. */
#include "call.h"

enum {
    MIN_COUNTED_BYTES = 16 << 10, /* a smaller reply fits in the socket's buffer */
    BUDGET_DIVISOR = 4,
};

static atomic_size_t total_unread_bytes;

static bool try_count(Call *call, size_t bytes)
{
    for (size_t before = total_unread_bytes; before + bytes <= budget_limit() / BUDGET_DIVISOR;) {
        if (atomic_compare_exchange_weak(&total_unread_bytes, &before, before + bytes)) {
            call->unread_bytes = bytes;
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

    /* A stream also keeps alive the data that its parts are written from. */
    size_t bytes = call->http.reply.buffer.capacity;
    if (call->next_part)
        bytes = (size_t)MAX(call->account.held, MIN_COUNTED_BYTES);
    if (call->unread_bytes > 0 || bytes < MIN_COUNTED_BYTES || try_count(call, bytes) ||
        spool_part(call, err))
        return true;

    /* The disk has no room either. Keep the reply in memory anyway, because it may report a
     * change that has been made. */
    body_clear(&call->spool);
    total_unread_bytes += call->unread_bytes = bytes;
    return true;
}

void unread_release(Call *call)
{
    body_clear(&call->spool);
    if (call->unread_bytes > 0)
        total_unread_bytes -= call->unread_bytes;
}
