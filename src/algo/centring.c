#include "fitd/algo/centring.h"

double centre(double *values, size_t count)
{
    double mean = moments_of(values, count).mean;
    for (size_t i = 0; i < count; i++)
        values[i] -= mean;
    return mean;
}

double power_of_two_scale(double spread)
{
    return spread > 0 ? ldexp(1, -CLAMP(ilogb(spread), -1022, 1022)) : 1;
}

bool require_centrable(Moments moments, const char *name, Error *err)
{
    return (isfinite(moments.max - moments.mean) && isfinite(moments.mean - moments.min)) ||
           fail(err, ERR_INVALID, NULL,
                "the values of \"%s\" lie more than 1e308 apart; rescale that column", name);
}

bool require_centrable_numbers(const Layout *layout, Error *err)
{
    for (size_t j = 0; j < layout->n_numbers; j++)
        TRY(require_centrable(layout->moments[j], layout->names.items[j], err));
    return true;
}

bool layout_centred_scales(const Layout *layout, Arena *arena, const Affine **out, Error *err)
{
    Affine *scales;
    TRY(ARENA_NEW(arena, scales, layout->n_numbers, err));
    for (size_t j = 0; j < layout->n_numbers; j++) {
        scales[j] = layout->scales[j];
        scales[j].shift = layout->moments[j].mean;
    }
    *out = scales;
    return true;
}
