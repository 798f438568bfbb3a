/* Warns of served cells that are unlike any in training: a number or date far outside the range, an
 * unseen category or tag, or a missing value in a column that had none. */
#include "private.h"
#include "words.h"

#include "fitd/table/date.h"

enum { MAX_LISTED_ROWS = 5, MIN_VECTOR_ROWS = 64 };

/* The margins are multiples of the training range. */
#define MIN_MARGIN 3.0
#define MAX_MARGIN 100.0

#define FEW_VALUES 30.0               /* with this many values, the margin is doubled */
#define MIN_MARGIN_DAYS (20 * 365.25) /* because later rows have later dates */

/* How far past an extreme of the training values a fresh one may lie. An extreme that is many
 * deviations from the mean shows a heavy tail, from which much larger values are to be expected. */
static double margin_past(double extreme, Moments moments, size_t rows)
{
    if (!number_varies(moments))
        return MAX_MARGIN * fmax(fabs(moments.mean), 1);
    double count = (double)moments.count;
    /* Of the values that are present. */
    double deviation = moments.deviation * sqrt((double)rows / count);
    double z = (extreme - moments.mean) / deviation;
    double ranges = fmax(z * z / 2, MIN_MARGIN) * (1 + FEW_VALUES / count);
    return fmin(ranges, MAX_MARGIN) * (moments.max - moments.min);
}

ValidRange valid_range_of(PartKind kind, Moments moments, size_t rows)
{
    if (moments.count == 0)
        return (ValidRange){-INFINITY, INFINITY, true};
    double below = margin_past(moments.min, moments, rows);
    double above = margin_past(moments.max, moments, rows);
    if (kind == PART_TREND)
        below = above = fmax(moments.max - moments.min, MIN_MARGIN_DAYS);
    return (ValidRange){moments.min - below, moments.max + above, moments.count < rows};
}

void encoder_allow_missing(Encoder *encoder, size_t number)
{
    encoder->valid_ranges[number].allows_missing = true;
}

typedef struct {
    size_t count;
    size_t first[MAX_LISTED_ROWS];
} RowList;

static void list_row(RowList *list, size_t row)
{
    if (list->count < MAX_LISTED_ROWS)
        list->first[list->count] = row;
    list->count++;
}

/* "row 3", "rows 3 and 7" or "rows 1, 2, 3, 4, 5 and 12 more". Free the result with g_free. */
static char *name_rows(const RowList *list)
{
    GString *text = g_string_new(list->count == 1 ? "row" : "rows");
    for (size_t i = 0; i < MIN(list->count, MAX_LISTED_ROWS); i++) {
        const char *joint = i == 0 ? "" : i + 1 < list->count ? "," : " and";
        g_string_append_printf(text, "%s %zu", joint, list->first[i] + 1);
    }
    if (list->count > MAX_LISTED_ROWS)
        g_string_append_printf(text, " and %zu more", list->count - MAX_LISTED_ROWS);
    return g_string_free(text, FALSE);
}

static void warn_of_missing(const char *column, const RowList *missing, Warnings *warnings)
{
    g_autofree char *rows = name_rows(missing);
    warn(warnings, "unseen_gap",
         "in %s, \"%s\" is missing, which it never was in training; the model can only guess there",
         rows, column);
}

static void warn_of_far_values(const Column *source, Moments trained, const RowList *far,
                               Warnings *warnings)
{
    g_autofree char *rows = name_rows(far);
    double example = source->numbers[far->first[0]];
    if (source->type == COLUMN_DATE) {
        char date[DATE_TEXT_SIZE];
        date_format(example, date);
        warn(warnings, "out_of_range",
             "in %s, \"%s\" has a date decades from any in training, such as %s; check its year",
             rows, source->name, date);
    } else {
        warn(warnings, "out_of_range",
             "in %s, \"%s\" has a value far outside its training range of %.10g to %.10g, such as "
             "%.10g; check its unit, for the result may be far off",
             rows, source->name, trained.min, trained.max, example);
    }
}

/* Vectors can show that a long column has nothing to warn of. */
static bool is_surely_within(ValidRange range, const double *values, size_t rows)
{
    if (rows < MIN_VECTOR_ROWS)
        return false;
    PivotSums sums = dense_kernels()->pivot_sums(values, rows, 0);
    return sums.min >= range.low && sums.max <= range.high &&
           (range.allows_missing || sums.count == (double)rows);
}

void check_numbers(const Encoder *encoder, const Table *table, const Features *x,
                   Warnings *warnings)
{
    for (size_t j = 0; j < encoder->layout.n_numbers; j++) {
        ValidRange range = encoder->valid_ranges[j];
        const double *values = x->numbers[j];
        if (is_surely_within(range, values, x->rows))
            continue;
        RowList far, missing;
        far.count = missing.count = 0;
        for (size_t row = 0; row < x->rows; row++)
            if (G_UNLIKELY(!(values[row] >= range.low && values[row] <= range.high)))
                list_row(isnan(values[row]) ? &missing : &far, row);
        if (far.count + missing.count == 0)
            continue;
        const Column *source = &table->columns[encoder->parts[j].source];
        if (far.count > 0)
            warn_of_far_values(source, encoder->layout.moments[j], &far, warnings);
        if (missing.count > 0 && !range.allows_missing)
            warn_of_missing(source->name, &missing, warnings);
    }
}

/* Whether training spans less than one cycle of a calendar part: a year for months, a week for
 * weekdays, or a day for hours. A new level is then to be expected. Times of day have only one
 * cycle, so there it never is. */
static bool is_cycle_unfinished(const Encoder *encoder, const EncoderPart *part)
{
    double cycle = part->kind == PART_MONTH ? 365 : part->kind == PART_WEEKDAY ? 7 : 1;
    const Moments *days = encoder->layout.moments;
    for (size_t j = 0; j < encoder->layout.n_numbers; j++)
        if (encoder->parts[j].source == part->source && encoder->parts[j].kind == PART_TREND)
            return days[j].max - days[j].min < cycle;
    return false;
}

static bool is_whole_number(const Column *cells, size_t row)
{
    double number;
    Text cell = cells->codes[row] == NO_CODE ? text_of("")
                                             : dictionary_text(cells->levels, cells->codes[row]);
    return number_parse(cell.bytes, cell.length, &number) && number == floor(number);
}

void check_levels(const Encoder *encoder, const EncoderPart *part, const Column *cells, size_t rows,
                  const uint32_t *codes, Warnings *warnings)
{
    RowList unseen = {0}, missing = {0};
    for (size_t row = 0; row < rows; row++)
        if (G_UNLIKELY(codes[row] == NO_CODE) &&
            !(part->levels.are_codes && is_whole_number(cells, row)))
            list_row(cells->codes[row] == NO_CODE ? &missing : &unseen, row);

    bool of_date = part->kind != PART_CATEGORY; /* check_numbers warns of missing dates */
    if (missing.count > 0 && !of_date)
        warn_of_missing(part->name, &missing, warnings);
    if (unseen.count == 0 || (of_date && is_cycle_unfinished(encoder, part)))
        return;
    g_autofree char *named = name_rows(&unseen);
    warn(warnings, "unseen_category",
         "in %s, \"%s\" has a category that training never saw, such as \"%.*s\"; it is treated as "
         "unknown",
         named, part->name,
         TEXT_EXCERPT(dictionary_text(cells->levels, cells->codes[unseen.first[0]])));
}

typedef struct {
    const Dictionary *known;
    bool has_unseen; /* the cell being read */
    char *example;
} TagCheck;

static bool find_unseen_tag(void *context, const Text *tags, size_t count, Error *err G_GNUC_UNUSED)
{
    TagCheck *check = context;
    for (size_t i = 0; i < count && !check->has_unseen; i++) {
        check->has_unseen = dictionary_find(check->known, tags[i]) == NO_CODE;
        if (check->has_unseen && !check->example)
            check->example = g_strndup(tags[i].bytes, tags[i].length);
    }
    return true;
}

bool check_tags(const EncoderPart *part, const Column *cells, size_t rows, Warnings *warnings,
                Error *err)
{
    g_auto(Buffer) folded = {0};
    TagCheck check = {.known = part->words};
    RowList unseen = {0};
    bool visited = true;
    for (size_t row = 0; row < rows && visited; row++) {
        check.has_unseen = false;
        if (cells->codes[row] != NO_CODE)
            visited = words_visit(dictionary_text(cells->levels, cells->codes[row]),
                                  part->separator, &folded, find_unseen_tag, &check, err);
        if (check.has_unseen)
            list_row(&unseen, row);
    }
    g_autofree char *example = check.example;
    if (!example)
        return visited;
    g_autofree char *named = name_rows(&unseen);
    warn(warnings, "unseen_category",
         "in %s, \"%s\" has a tag that the model never learnt, such as \"%.*s\"; it is ignored",
         named, part->name, TEXT_EXCERPT(text_of(example)));
    return visited;
}
