#include "fitd/base/progress.h"

static double point_in(Progress progress, double fraction)
{
    return progress.from + fraction * (progress.to - progress.from);
}

Progress progress_part(Progress progress, double from, double to)
{
    return (Progress){progress.monitor, point_in(progress, from), point_in(progress, to)};
}

void progress_stage(Progress progress, const char *stage)
{
    if (progress.monitor)
        progress.monitor->stage = stage;
}

bool progress_check(Progress progress, Error *err)
{
    if (progress.monitor && progress.monitor->cancelled)
        return fail(err, ERR_CANCELLED, NULL, "the job was cancelled");
    return true;
}

bool progress_step(Progress progress, size_t done, size_t total, Error *err)
{
    if (!progress.monitor)
        return true;
    double reached = point_in(progress, done < total ? (double)done / (double)total : 1);
    double shown = progress.monitor->fraction;
    while (shown < reached)
        if (atomic_compare_exchange_weak(&progress.monitor->fraction, &shown, reached))
            break;
    return progress_check(progress, err);
}
