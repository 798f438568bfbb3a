#include "options.h"

static const Param rows[] = {
    PARAM_CHOICE(ReadOptions, format, .words = PARAM_WORDS("csv", "json", "ndjson", "baskets"),
                 .help = "The kind of file, if it is not recognised. Baskets are lists of items, "
                         "one list to a line, with no header."),
    PARAM_STRING(ReadOptions, sheet,
                 .help = "The name of the sheet to read in a workbook. By default it is the first "
                         "visible one that holds a table."),
    PARAM_STRING(
        ReadOptions, charset,
        .help =
            "The file's text encoding if it is not UTF-8, such as windows-1252, gbk or utf-16."),
    PARAM_STRING(ReadOptions, delimiter,
                 .help = "What separates cells: one character, or comma, semicolon, tab, space or "
                         "pipe. By default it is found from the first lines."),
    PARAM_CHOICE(ReadOptions, quotes, .words = PARAM_WORDS("false", "true"),
                 .help = "Whether quotation marks enclose cells, as they do by default. With "
                         "false, they are text like any other."),
    PARAM_CHOICE(ReadOptions, header, .words = PARAM_WORDS("false", "true"),
                 .help = "Whether the first line names the columns. By default it does, and one "
                         "that looks like data is refused."),
    PARAM_INT(ReadOptions, skip_rows,
              .help = "Lines to pass over above the header, such as a title."),
    PARAM_INT(ReadOptions, skip_after_header,
              .help = "Rows to pass over below the header, such as a row of units."),
    PARAM_INT(ReadOptions, skip_footer,
              .help = "Lines to pass over at the end, such as a totals row. Blank ones do not "
                      "count."),
    PARAM_CHOICE(ReadOptions, short_lines, .words = PARAM_WORDS("refuse", "fill"),
                 .help = "Whether a line with too few cells is refused, or filled out with missing "
                         "values. By default it is filled if the file shows that habit."),
    PARAM_CHOICE(ReadOptions, orient, .words = PARAM_WORDS("columns", "index"),
                 .help = "In a JSON object of objects, whether the outer keys name the columns or "
                         "the rows (index), as in pandas. By default the keys show which."),
    PARAM_CHOICE(ReadOptions, decimal, .words = PARAM_WORDS(".", ",", "point", "comma"),
                 .help = "The decimal mark: a point as in 1.5, or a comma as in 1,5. The other "
                         "mark then separates thousands."),
    PARAM_CHOICE(ReadOptions, date_order, .words = PARAM_WORDS("dmy", "mdy"),
                 .help = "Whether 01/02/2024 has the day first (dmy) or the month first (mdy)."),
    PARAM_INT(ReadOptions, two_digit_year_max, .min = MIN_LAST_YEAR, .max = MAX_LAST_YEAR,
              .help = "The last year that two digits may stand for. By default it is 20 years from "
                      "now, or this year in a column that is named for births."),
    PARAM_NAMES(ReadOptions, missing,
                .help = "Cells that stand for a missing value: -200,NONE in any column, or "
                        "age:unknown in one."),
    PARAM_NAMES(ReadOptions, types, .pairs = true,
                .help = "Makes columns a number, category, text, date or tags, whatever they look "
                        "like: zip:category,notes:text."),
};

const ParamTable read_params = PARAM_TABLE(ReadOptions, rows);

enum { CELL_OPTIONS = 5 }; /* the last rows, from `decimal` on */
const ParamTable cell_params = {rows + G_N_ELEMENTS(rows) - CELL_OPTIONS, CELL_OPTIONS,
                                sizeof(ReadOptions)};

const ReadOptions default_read_options = {
    .format = PARAM_UNSET,
    .quotes = PARAM_UNSET,
    .header = PARAM_UNSET,
    .skip_rows = PARAM_UNSET,
    .skip_after_header = PARAM_UNSET,
    .skip_footer = PARAM_UNSET,
    .short_lines = PARAM_UNSET,
    .orient = PARAM_UNSET,
    .decimal = PARAM_UNSET,
    .date_order = PARAM_UNSET,
    .two_digit_year_max = PARAM_UNSET,
};

bool options_delimiter(const ReadOptions *options, char *out, Error *err)
{
    static const char *const words[] = {"comma", "semicolon", "tab", "\\t", "space", "pipe"};
    static const char meanings[] = ",;\t\t |";
    const char *given = options->delimiter;
    size_t word = given ? names_find((Names){words, G_N_ELEMENTS(words)}, given) : NOT_FOUND;
    if (!given)
        *out = 0;
    else if (word != NOT_FOUND)
        *out = meanings[word];
    else if (strlen(given) == 1 && (unsigned char)given[0] < 0x80 && !strchr("\"\r\n", given[0]))
        *out = given[0];
    else
        return fail(err, ERR_INVALID, "delimiter",
                    "delimiter must be one ASCII character other than a quote or a line end, or "
                    "one of comma, semicolon, tab, space and pipe");
    return true;
}

bool options_notation(const ReadOptions *options, Arena *arena, Notation *out, Error *err)
{
    Notation notation = {0};
    if (options->decimal != PARAM_UNSET) {
        /* The choices alternate: ".", ",", "point", "comma". */
        notation.decimal = options->decimal % 2 ? MARK_COMMA : MARK_POINT;
        notation.grouped = true;
    }
    if (options->date_order != PARAM_UNSET)
        notation.order = options->date_order ? ORDER_MDY : ORDER_DMY;
    if (options->two_digit_year_max != PARAM_UNSET)
        notation.last_year = (uint8_t)(options->two_digit_year_max - YEAR_BASE);
    for (size_t i = 0; i < options->missing.count; i++) {
        if (!g_utf8_validate(options->missing.items[i], -1, NULL))
            return fail(err, ERR_INVALID, "missing", "a word in missing is not UTF-8");
    }
    TRY(missing_new(options->missing, arena, &notation.missing, err));
    *out = notation;
    return true;
}

bool options_types(const ReadOptions *options, const Table *table, ColumnType *types, Error *err)
{
    const Names choices = {column_type_names, COLUMN_BASKET};
    for (size_t i = 0; i < options->types.count; i++) {
        const char *entry = options->types.items[i], *colon = strrchr(entry, ':');
        size_t column, type = colon ? names_find(choices, colon + 1) : NOT_FOUND;
        if (colon && g_str_equal(colon + 1, "tags"))
            type = TYPE_TAGS;
        if (type == NOT_FOUND)
            return fail(err, ERR_INVALID, "types",
                        "\"%.*s\" is not COLUMN:TYPE, with a type of number, category, text, "
                        "date or tags; if a name holds a comma, write types as a JSON object",
                        TEXT_EXCERPT(text_of(entry)));
        g_autofree char *name = g_strndup(entry, (size_t)(colon - entry));
        TRY(table_find(table, name, "types", &column, err));
        types[column] = (ColumnType)type;
    }
    return true;
}
