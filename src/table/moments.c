/* The count, range, mean and deviation of a column, and of several parts of one. */
#include "summary.h"

#include <float.h>

/* A value and its squared deviation, so that one vector instruction adds both. */
typedef double MomentPair __attribute__((vector_size(2 * sizeof(double))));
enum { VALUES, SQUARES };

/* Compensated sums. `lost` holds the rounding errors (Knuth's TwoSum), which doubles the
 * precision. */
typedef struct {
    MomentPair rounded, lost;
} CompensatedSums;

static void sums_add(CompensatedSums *sums, MomentPair terms)
{
    MomentPair rounded = sums->rounded + terms, taken = rounded - sums->rounded;
    sums->lost += (sums->rounded - (rounded - taken)) + (terms - taken);
    sums->rounded = rounded;
}

static double sum_divided_by(CompensatedSums sums, int which, double divisor)
{
    double quotient = sums.rounded[which] / divisor;
    return quotient + (fma(-quotient, divisor, sums.rounded[which]) + sums.lost[which]) / divisor;
}

/* The corrected two-pass algorithm (Chan, Golub and LeVeque, 1983), on values scaled by a power of
 * two so that no square overflows. The deviation is the sample's. */
static void summarise_numbers(const double *numbers, size_t rows, ColumnMoments *out)
{
    double min = INFINITY, max = -INFINITY, centre = 0, weight = 0.5 / (double)rows;
    size_t present = 0;
    for (size_t r = 0; r < rows; r++) {
        double value = numbers[r];
        if (isnan(value))
            continue;
        present++;
        min = MIN(value, min);
        max = MAX(value, max);
        centre += value * weight;
    }
    if (present == 0)
        return;
    *out = (ColumnMoments){(double)present, min, max, NAN, NAN};
    double n = (double)present, scale = ldexp(1, -ilogb(MAX(MAX(-min, max), DBL_MIN)));
    centre = CLAMP(centre / (weight * n), min, max) * scale;
    CompensatedSums sums = {0};
    double offsets = 0;
    for (size_t r = 0; r < rows; r++) {
        double value = numbers[r] * scale, offset = value - centre;
        if (isnan(value))
            continue;
        sums_add(&sums, (MomentPair){value, offset * offset});
        offsets += offset;
    }
    out->mean = sum_divided_by(sums, VALUES, n) / scale;
    sums_add(&sums, (MomentPair){0, -offsets * offsets / n});
    if (present > 1)
        out->deviation =
            min == max ? 0 : sqrt(fmax(sum_divided_by(sums, SQUARES, n - 1), 0)) / scale;
}

ColumnMoments column_moments(const Column *column, size_t rows)
{
    ColumnMoments moments = NO_MOMENTS;
    if (holds_numbers(column->type)) {
        summarise_numbers(column->numbers, rows, &moments);
        return moments;
    }
    size_t missing = 0;
    for (size_t r = 0; r < rows && column->type != COLUMN_BASKET; r++)
        missing += column->codes[r] == NO_CODE;
    moments.present = (double)(rows - missing);
    return moments;
}

bool table_moments(const Table *table, Arena *arena, const ColumnMoments **out, Error *err)
{
    ColumnMoments *moments;
    TRY(ARENA_NEW(arena, moments, table->width, err));
    for (size_t c = 0; c < table->width; c++)
        moments[c] = column_moments(&table->columns[c], table->rows);
    *out = moments;
    return true;
}

static long double sum_of_squares(ColumnMoments moments)
{
    long double deviation = moments.present > 1 ? moments.deviation : 0;
    return deviation * deviation * (moments.present - 1);
}

/* The pairwise update from the same paper. A long double has room for the square of any double. */
void moments_add(ColumnMoments *moments, ColumnMoments more)
{
    if (more.present == 0)
        return;
    if (moments->present == 0) {
        *moments = more;
        return;
    }
    long double n = moments->present + more.present, gap = (long double)more.mean - moments->mean;
    long double squares = sum_of_squares(*moments) + sum_of_squares(more) +
                          gap * gap * moments->present * more.present / n;
    *moments = (ColumnMoments){(double)n, MIN(moments->min, more.min), MAX(moments->max, more.max),
                               (double)(moments->mean + gap * more.present / n),
                               (double)sqrtl(squares / (n - 1))};
}
