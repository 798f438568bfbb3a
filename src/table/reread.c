/* Reads some of a table's columns again. Their values are written as JSON and given to the reader,
 * so they get the types, errors and warnings that an upload of them would. */
#include "builder.h"
#include "fitd/table/write.h"
#include "table/infer/typing.h"
#include "table/read/options.h"

typedef struct {
    TableBuilder *table; /* a copy, whose columns are replaced */
    ReadOptions options;
    ColumnType *types;        /* the type that the request gives each column, or TYPE_NOT_GIVEN */
    size_t *chosen, n_chosen; /* the columns to read again */
    Arena *scratch;
} Rereading;

static bool holds_missing_word(const Column *column, size_t rows)
{
    const MissingWords *missing = column->notation->missing;
    for (size_t row = 0; column->type == COLUMN_NUMBER && row < rows; row++)
        if (missing_has_number(missing, column->numbers[row]))
            return true;
    for (uint32_t code = 0; column->levels && code < column->levels->count; code++)
        if (names_find_text(missing->words, dictionary_text(column->levels, code)) != NOT_FOUND)
            return true;
    return false;
}

/* Every column remembers the table's words for a missing value, the old ones and the new. */
static bool add_missing_words(Rereading *in, Error *err)
{
    TableBuilder *table = in->table;
    const MissingWords *stored = table->columns[0].notation->missing, **by_column;
    Names old = stored ? stored->given : (Names){0}, added = in->options.missing, names;
    const char **words;
    Notation given, *notations;
    NameIndex index;
    TRY(ARENA_NEW(in->scratch, words, old.count + added.count, err));
    for (size_t i = 0; i < old.count + added.count; i++)
        words[i] = i < old.count ? old.items[i] : added.items[i - old.count];
    in->options.missing = (Names){words, old.count + added.count};
    TRY(options_notation(&in->options, &table->arena, &given, err));
    TRY(table_names(&table->table, in->scratch, &names, err));
    TRY(name_index_init(&index, names, in->scratch, err));
    TRY(missing_by_column(given.missing, &index, &table->arena, &by_column, err));
    TRY(ARENA_NEW(&table->arena, notations, names.count, err));
    for (size_t c = 0; c < names.count; c++) {
        notations[c] = *table->columns[c].notation;
        notations[c].missing = by_column[c];
        table->columns[c].notation = &notations[c];
    }
    return true;
}

/* A column that is chosen for its missing words keeps a type that was declared before. */
static bool choose_columns(Rereading *in, Error *err)
{
    const Table *table = &in->table->table;
    const char **entries;
    size_t n_entries = 0;
    TRY(ARENA_NEW(in->scratch, in->types, table->width, err));
    TRY(ARENA_NEW(in->scratch, in->chosen, table->width, err));
    TRY(ARENA_NEW(in->scratch, entries, table->width, err));
    for (size_t c = 0; c < table->width; c++)
        in->types[c] = TYPE_NOT_GIVEN;
    TRY(options_types(&in->options, table, in->types, err));
    for (size_t c = 0; c < table->width; c++) {
        const Column *column = &table->columns[c];
        if (in->types[c] == TYPE_NOT_GIVEN) {
            if (!column->notation->missing || !holds_missing_word(column, table->rows))
                continue;
            if (column->notation->declared)
                in->types[c] = column->notation->separator ? TYPE_TAGS : column->type;
        }
        in->chosen[in->n_chosen++] = c;
        if (in->types[c] != TYPE_NOT_GIVEN)
            TRY(entries[n_entries++] = arena_printf(
                    in->scratch, err, "%s:%s", column->name,
                    in->types[c] == TYPE_TAGS ? "tags" : column_type_names[in->types[c]]));
    }
    in->options.types = (Names){entries, n_entries};
    return true;
}

static bool write_chosen(const Rereading *in, Writer *out, Error *err)
{
    size_t rows = in->table->table.rows;
    Column *columns;
    TRY(ARENA_NEW(in->scratch, columns, in->n_chosen, err));
    write_object(out, NULL);
    write_array(out, "columns");
    for (size_t i = 0; i < in->n_chosen; i++) {
        columns[i] = in->table->columns[in->chosen[i]];
        TRY(column_restore_numbers(&columns[i], rows, in->scratch, err));
        write_string(out, NULL, columns[i].name);
    }
    write_end(out);
    write_array(out, "rows");
    for (size_t row = 0; row < rows; row++) {
        write_array(out, NULL);
        for (size_t i = 0; i < in->n_chosen; i++)
            column_write_cell(&columns[i], row, out, NULL);
        write_end(out);
    }
    write_end(out);
    write_end(out);
    return writer_finish(out, err);
}

/* A column whose type stays keeps its notation, since later rows are spelt as its file was. */
static bool replace_column(TableBuilder *table, Column *column, Column read, Error *err)
{
    Notation *notation;
    TRY(ARENA_NEW(&table->arena, notation, 1, err));
    *notation = read.type == column->type ? *column->notation : *read.notation;
    notation->separator = read.notation->separator;
    notation->declared = read.notation->declared;
    notation->missing = column->notation->missing;
    read.name = column->name;
    read.blank_header = column->blank_header;
    read.notation = notation;
    *column = read;
    return true;
}

static bool is_about_chosen(const Rereading *in, const Warning *warning)
{
    for (size_t i = 0; i < in->n_chosen; i++) {
        Text name = text_of(in->table->columns[in->chosen[i]].name);
        g_autofree char *words = g_strdup_printf("column \"%.*s\"", TEXT_EXCERPT(name));
        if (strstr(warning->message, words))
            return true;
    }
    return false;
}

static bool read_chosen(const Rereading *in, Warnings *warnings, Error *err)
{
    g_auto(Writer) json = {0};
    Table *read;
    TRY(write_chosen(in, &json, err));
    Upload upload = {.body = buffer_text(&json.buffer), .options = &in->options};
    TRY(table_read(&upload, (ColumnUse){0}, &read, warnings, err));
    arena_adopt(&in->table->arena, read, (GDestroyNotify)table_unref);
    if (read->width != in->n_chosen || read->rows != in->table->table.rows)
        return fail(err, ERR_INTERNAL, NULL, "reading the columns again changed their shape");
    for (size_t i = 0; i < in->n_chosen; i++)
        TRY(replace_column(in->table, &in->table->columns[in->chosen[i]], read->columns[i], err));
    return true;
}

bool table_reread(const Table *table, const Warnings *earlier, const ReadOptions *options,
                  Table **out, Warnings *warnings, Error *err)
{
    if (options->types.count + options->missing.count == 0)
        return fail(err, ERR_INVALID, "types",
                    "nothing would change; give types, such as zip:category, or missing");
    if (table->columns[0].type == COLUMN_BASKET)
        return fail(err, ERR_INVALID, NULL, "baskets have no columns to read again");
    g_auto(Arena) scratch = {0};
    g_autoptr(TableBuilder) copy = NULL;
    TRY(builder_copy(table, &copy, err));
    Rereading in = {.table = copy, .options = default_read_options, .scratch = &scratch};
    in.options.decimal = options->decimal;
    in.options.date_order = options->date_order;
    in.options.two_digit_year_max = options->two_digit_year_max;
    in.options.missing = options->missing;
    in.options.types = options->types;
    TRY(add_missing_words(&in, err) && choose_columns(&in, err));
    for (size_t i = 0; i < earlier->count; i++)
        if (!is_about_chosen(&in, &earlier->items[i]))
            warnings_extend(warnings, &(Warnings){&earlier->items[i], 1});
    TRY(in.n_chosen == 0 || read_chosen(&in, warnings, err));
    *out = builder_finish(&copy);
    return true;
}
