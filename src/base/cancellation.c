#include "fitd/base/cancellation.h"

static _Thread_local const atomic_bool *watched;

void cancellation_watch(const atomic_bool *flag)
{
    watched = flag;
}

const atomic_bool *cancellation_flag(void)
{
    return watched;
}

bool cancellation_check(Error *err)
{
    if (watched && atomic_load_explicit(watched, memory_order_relaxed))
        return fail(err, ERR_CANCELLED, NULL, "the work was cancelled");
    return true;
}
