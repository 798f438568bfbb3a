#include "name_index.h"

static bool add_name(Dictionary *dictionary, uint32_t *columns, Text name, size_t column,
                     Error *err)
{
    uint32_t code, before = dictionary->count;
    TRY(dictionary_add(dictionary, name, &code, err));
    if (code == before)
        columns[code] = (uint32_t)column;
    return true;
}

/* Some tools, LightGBM among them, turn the spaces in a name into underscores. */
static char *fold_name(Text name)
{
    return g_strdelimit(text_fold(name), " ", '_');
}

bool name_index_init(NameIndex *index, Names names, Arena *arena, Error *err)
{
    *index = (NameIndex){.count = names.count,
                         .exact = dictionary_new(arena, err),
                         .folded = dictionary_new(arena, err)};
    TRY(index->exact && index->folded);
    TRY(ARENA_NEW(arena, index->names, names.count, err));
    TRY(ARENA_NEW(arena, index->exact_columns, names.count, err));
    TRY(ARENA_NEW(arena, index->folded_columns, names.count, err));
    for (size_t c = 0; c < names.count; c++) {
        index->names[c] = text_of(names.items[c]);
        g_autofree char *folded = fold_name(index->names[c]);
        TRY(add_name(index->exact, index->exact_columns, index->names[c], c, err));
        TRY(add_name(index->folded, index->folded_columns, text_of(folded), c, err));
    }
    return true;
}

uint32_t name_index_exact(const NameIndex *index, Text name)
{
    uint32_t code = dictionary_find(index->exact, name);
    return code == NO_CODE ? NO_CODE : index->exact_columns[code];
}

uint32_t name_index_folded(const NameIndex *index, Text name)
{
    g_autofree char *folded = fold_name(name);
    uint32_t code = dictionary_find(index->folded, text_of(folded));
    return code == NO_CODE ? NO_CODE : index->folded_columns[code];
}

uint32_t name_index_find(const NameIndex *index, Text name)
{
    uint32_t column = name_index_exact(index, name);
    return column != NO_CODE ? column : name_index_folded(index, name);
}

/* Formats "a", "b" and "c". A list too long for a message is cut short: "a", "b" and 7 more. */
static char *quote_names(Names names)
{
    enum { MAX_LIST_BYTES = 320 };
    GString *list = g_string_new(NULL);
    size_t shown = 0;
    for (; shown < names.count && list->len < MAX_LIST_BYTES; shown++) {
        if (shown > 0)
            g_string_append(list, shown + 1 < names.count ? ", " : " and ");
        g_string_append_printf(list, "\"%.*s\"", TEXT_EXCERPT(text_of(names.items[shown])));
    }
    if (shown < names.count)
        g_string_append_printf(list, " and %zu more", names.count - shown);
    return g_string_free(list, false);
}

bool refuse_absent(Names absent, Names present, const char *advice, Error *err)
{
    const char *first = absent.items[0];
    bool one = absent.count == 1;
    g_autofree char *names = quote_names(absent), *list = names_join(present);
    error_set(err, ERR_UNKNOWN_COLUMN, NULL, 0, first,
              one ? "the column %s is absent" : "the columns %s are absent", names);
    if (names_find_split(present, first)) {
        g_autofree char *hint = names_hint(present, first);
        error_reword(err, "%s; %s", err->message, hint);
        return false;
    }
    error_reword(err, "%s; send %s, with null or an empty cell where its value is missing%s",
                 err->message, one ? "it" : "each", advice);
    if (present.count > 0 &&
        strlen(err->message) + strlen("; the table has ") + strlen(list) < sizeof err->message)
        error_reword(err, "%s; the table has %s", err->message, list);
    return false;
}
