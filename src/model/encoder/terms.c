#include "terms.h"

#include "fitd/base/dictionary.h"

#include <stdlib.h>

static int by_name(const void *a, const void *b)
{
    return strcmp(((const Term *)a)->name, ((const Term *)b)->name);
}

static int commonest_first(const void *left, const void *right)
{
    const Term *a = left, *b = right;
    return a->rows == b->rows ? by_name(a, b) : a->rows > b->rows ? -1 : 1;
}

size_t terms_keep_commonest(Term *terms, size_t count, size_t max_terms, size_t min_rows)
{
    size_t kept = count;
    if (count > max_terms || min_rows > 1) {
        qsort(terms, count, sizeof *terms, commonest_first);
        for (kept = 0; kept < MIN(count, max_terms) && terms[kept].rows >= min_rows;)
            kept++;
    }
    qsort(terms, kept, sizeof *terms, by_name);
    qsort(terms + kept, count - kept, sizeof *terms, by_name);
    return kept;
}

bool terms_store(const Term *terms, size_t count, Bundle *arrays, const char *name, Error *err)
{
    g_auto(Arena) arena = {0};
    const char **names;
    TRY(ARENA_NEW(&arena, names, count, err));
    for (size_t i = 0; i < count; i++)
        names[i] = terms[i].name;
    return names_store((Names){names, count}, arrays, name, err);
}
