#include "fitd/table/faults.h"

#include "fitd/base/remedy.h"
#include "fitd/table/limits.h"

/* A cause quotes its cell or line, and may be a hundred times the size of its row. Once the causes
 * take this much, new ones are made brief, so that many rows share each. */
enum { MAX_DETAILED_BYTES = 2 << 20 };

static const char advice[] = "; to answer the other rows, add on_error=skip";

bool row_faults_advise(const RowFaults *faults, Error *err)
{
    if (faults && !faults->skips && blames_input(err))
        error_reword(err, "%.*s%s", (int)(sizeof err->message - sizeof advice), err->message,
                     advice);
    return false;
}

bool row_faults_offer_skipping(Error *err)
{
    return offer(err, remedy_if(g_str_has_suffix(err->message, advice),
                                REMEDY("Answer the other rows", word_option("on_error", "skip"))));
}

static bool add_cause(Dictionary *causes, uint32_t *code, Error *err)
{
    if (causes->strings.length >= MAX_DETAILED_BYTES) {
        *code = dictionary_find(causes, text_of(err->message));
        if (*code != NO_CODE)
            return true;
        if (*err->column)
            error_reword(err, "column \"%s\" has no usable value; send the row alone for details",
                         err->column);
        else
            error_reword(err, "the row is not usable; send it alone for details");
    }
    return dictionary_add(causes, text_of(err->message), code, err);
}

bool row_faults_add(RowFaults *faults, size_t row, Error *err)
{
    if (!skips_bad_rows(faults) || !blames_input(err))
        return row_faults_advise(faults, err) || row_faults_offer_skipping(err);
    if (row >= TABLE_MAX_ROWS)
        return fail(err, ERR_TOO_LARGE, NULL, "the batch has more than the limit of %d rows",
                    TABLE_MAX_ROWS);
    if (row_faults_cause(faults, row))
        return true;
    uint32_t code;
    TRY(add_cause(&faults->causes, &code, err));
    while (faults->codes.length / sizeof code <= row)
        TRY(buffer_append(&faults->codes, &(uint32_t){NO_CODE}, sizeof code, err));
    ((uint32_t *)faults->codes.bytes)[row] = code;
    faults->count++;
    return true;
}

const char *row_faults_cause(const RowFaults *faults, size_t row)
{
    if (!faults || row >= faults->codes.length / sizeof(uint32_t))
        return NULL;
    uint32_t code = ((const uint32_t *)faults->codes.bytes)[row];
    return code == NO_CODE ? NULL : dictionary_text(&faults->causes, code).bytes;
}

bool row_faults_list_good(const RowFaults *faults, size_t rows, Arena *arena, uint32_t **out,
                          Error *err)
{
    uint32_t *good;
    TRY(ARENA_NEW(arena, good, rows - faults->count, err));
    for (size_t row = 0, count = 0; row < rows; row++)
        if (!row_faults_cause(faults, row))
            good[count++] = (uint32_t)row;
    *out = good;
    return true;
}

void row_faults_clear(RowFaults *faults)
{
    buffer_clear(&faults->codes);
    dictionary_clear(&faults->causes);
    *faults = (RowFaults){.skips = faults->skips};
}
