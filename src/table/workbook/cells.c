/* Parses a sheet's XML into the list of its cells that hold a value. The size that the sheet claims
 * in <dimension> is often wrong, and is ignored. */
#include "parts.h"
#include "table/cells/short_numeral.h"

typedef enum {
    TYPE_NUMBER,
    TYPE_SHARED_STRING,
    TYPE_STRING,
    TYPE_BOOLEAN,
    TYPE_ERROR,
    TYPE_ISO_DATE,
} CellType;

typedef struct {
    Workbook *book;
    Sheet *sheet;
    Buffer cells, merges;
    size_t formulas, zero_formulas;
    uint32_t next_row, next_column; /* for a row or a cell that does not give its position */

    /* The cell that is open. */
    bool in_cell, has_formula, has_value;
    SheetCell cell;
    CellType type;
    uint32_t style;
    StringRuns value;
} CellParser;

static void cell_parser_clear(CellParser *in)
{
    buffer_clear(&in->cells);
    buffer_clear(&in->merges);
    buffer_clear(&in->value.text);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CellParser, cell_parser_clear)

CellName cell_name(uint32_t row, uint32_t column)
{
    char letters[sizeof "XFD"] = "", *first = letters + sizeof letters - 1;
    for (uint32_t rest = column + 1; rest > 0; rest = (rest - 1) / 26)
        *--first = (char)('A' + (rest - 1) % 26);
    CellName name;
    g_snprintf(name.text, sizeof name.text, "%s%u", first, row + 1);
    return name;
}

static bool read_position(Text name, CellPosition *out)
{
    uint32_t column = 0, row;
    for (; name.length > 0 && g_ascii_isupper(*name.bytes) && column <= SHEET_MAX_COLUMNS;
         name.length--)
        column = column * 26 + (uint32_t)(*name.bytes++ - 'A' + 1);
    TRY(xml_count(name, &row) && row - 1 < SHEET_MAX_ROWS && column - 1 < SHEET_MAX_COLUMNS);
    *out = (CellPosition){row - 1, (uint16_t)(column - 1)};
    return true;
}

static bool refuse_position(Error *err)
{
    return refuse_damaged(err, "a row or a cell lies outside A1:XFD1048576");
}

static bool start_row(CellParser *in, const char **attributes, Error *err)
{
    const char *given = xml_attribute(attributes, "r");
    in->next_row++;
    in->next_column = 0;
    return !*given || xml_count(text_of(given), &in->next_row) || refuse_position(err);
}

static CellType type_named(const char *name)
{
    switch (name[0]) {
    case 's':
        return name[1] ? TYPE_STRING : TYPE_SHARED_STRING; /* "str" is a formula's string */
    case 'i':
        return TYPE_STRING; /* inlineStr */
    case 'b':
        return TYPE_BOOLEAN;
    case 'e':
        return TYPE_ERROR;
    case 'd':
        return TYPE_ISO_DATE;
    default:
        return TYPE_NUMBER;
    }
}

static bool start_cell(CellParser *in, const char **attributes, Error *err)
{
    CellPosition at = {in->next_row - 1, (uint16_t)in->next_column};
    in->in_cell = true;
    in->has_formula = in->has_value = false;
    in->type = TYPE_NUMBER;
    in->style = 0;
    in->value.text.length = 0;
    for (; *attributes; attributes += 2) {
        const char *name = attributes[0], *value = attributes[1];
        if (name[1] != '\0')
            continue;
        if (name[0] == 'r')
            TRY(read_position(text_of(value), &at) || refuse_position(err));
        else if (name[0] == 't')
            in->type = type_named(value);
        else if (name[0] == 's')
            xml_count(text_of(value), &in->style);
    }
    if (at.row >= SHEET_MAX_ROWS || at.column >= SHEET_MAX_COLUMNS)
        return refuse_position(err);
    in->cell = (SheetCell){.row = at.row, .column = at.column};
    in->next_row = at.row + 1;
    in->next_column = at.column + 1U;
    return true;
}

static bool add_merge(CellParser *in, const char *range, Error *err)
{
    const char *colon = strchr(range, ':');
    CellRange merge;
    return !colon || !read_position((Text){range, (size_t)(colon - range)}, &merge.first) ||
           !read_position(text_of(colon + 1), &merge.last) ||
           buffer_append(&in->merges, &merge, sizeof merge, err);
}

/* Nearly all of a sheet's elements have a name of one letter. */
static bool is_named(const char *name, char letter)
{
    return name[0] == letter && name[1] == '\0';
}

static bool start_element(XmlReader *reader, const char *name, const char **attributes, Error *err)
{
    CellParser *in = reader->context;
    if (!in->in_cell) {
        if (is_named(name, 'c'))
            return start_cell(in, attributes, err);
        if (g_str_equal(name, "row"))
            return start_row(in, attributes, err);
        return !g_str_equal(name, "mergeCell") ||
               add_merge(in, xml_attribute(attributes, "ref"), err);
    }
    if (is_named(name, 'v')) {
        in->has_value = true;
        reader->text = &in->value.text;
    } else if (is_named(name, 'f')) {
        in->has_formula = true;
    } else {
        string_element_start(&in->value, reader, name);
    }
    return true;
}

static const NumberFormat *format_of_cell(const CellParser *in)
{
    static const NumberFormat general = {.shows = SHOWS_NUMBER};
    const Buffer *styles = &in->book->styles;
    return in->style < styles->length / sizeof general
               ? (const NumberFormat *)styles->bytes + in->style
               : &general;
}

static bool read_text(CellParser *in, CellKind kind, Error *err)
{
    in->cell.kind = (uint8_t)kind;
    return string_add(in->book, &in->value.text, &in->cell.text, err);
}

/* A whole number that a double would round is an identifier, and keeps its digits. Anything that
 * is not a number, such as NaN, is left to the rules for text. */
static bool read_number(CellParser *in, Text value, Error *err)
{
    double number;
    SpellingFlags flags = 0;
    bool is_number =
        short_numeral_read(value, MARK_POINT, &number, &flags) ||
        (number_parse(value.bytes, value.length, &number) &&
         (fabs(number) < 0x1p53 || !numeral_read(value, MARK_POINT, &(double){0}, &flags) ||
          !(flags & INEXACT)));
    return is_number ? format_apply(in->book, format_of_cell(in), number, &in->cell, err)
                     : read_text(in, CELL_TEXT, err);
}

/* The strict form of the standard writes dates in ISO 8601. */
static bool read_iso_date(CellParser *in, Text value, Error *err)
{
    static const NumberFormat date = {.shows = SHOWS_DATE};
    const NumberFormat *format = format_of_cell(in);
    double seconds;
    if (!memchr(value.bytes, '-', value.length) ||
        !date_read(value, &(Notation){0}, &seconds, &(int32_t){0}, &(SpellingFlags){0}))
        return read_text(in, CELL_TEXT, err);
    bool is_clock = format->shows == SHOWS_TIME || format->shows == SHOWS_DURATION;
    return format_apply(in->book, is_clock ? format : &date, serial_of_date(in->book, seconds),
                        &in->cell, err);
}

/* Each use of a shared string counts as expansion, since each must be read. */
static bool read_shared_string(CellParser *in, Text value, Error *err)
{
    Workbook *book = in->book;
    uint32_t index;
    if (!xml_count(value, &index) || index >= book->shared_strings.length / sizeof index)
        return refuse_damaged(err, "the cell refers to a string that is not there");
    in->cell.kind = CELL_TEXT;
    in->cell.text = ((const uint32_t *)book->shared_strings.bytes)[index];
    return package_expand(&book->package, dictionary_text(book->strings, in->cell.text).length,
                          err);
}

static bool read_value(CellParser *in, Text value, Error *err)
{
    switch (in->type) {
    case TYPE_NUMBER:
        return read_number(in, value, err);
    case TYPE_SHARED_STRING:
        return read_shared_string(in, value, err);
    case TYPE_ISO_DATE:
        return read_iso_date(in, value, err);
    case TYPE_BOOLEAN:
        in->cell.kind = CELL_TEXT;
        return dictionary_add(in->book->strings,
                              text_of(strchr("0fF", value.bytes[0]) ? "FALSE" : "TRUE"),
                              &in->cell.text, err);
    default:
        return read_text(in, in->type == TYPE_ERROR ? CELL_ERROR : CELL_TEXT, err);
    }
}

static bool follows_last_cell(const CellParser *in)
{
    if (in->cells.length == 0)
        return true;
    const SheetCell *last = (const SheetCell *)(in->cells.bytes + in->cells.length) - 1;
    return in->cell.row > last->row ||
           (in->cell.row == last->row && in->cell.column > last->column);
}

static bool end_cell(CellParser *in, Error *err)
{
    Text value = trim_cell(buffer_text(&in->value.text));
    in->in_cell = false;
    in->formulas += in->has_formula;
    in->zero_formulas += in->has_formula && text_equal(value, text_of("0"));
    if (value.length > 0)
        TRY(read_value(in, value, err));
    else if (in->has_formula && !(in->type == TYPE_STRING && in->has_value))
        in->cell.kind = CELL_UNCALCULATED;
    else
        return true;
    if (in->cell.kind == CELL_TEXT &&
        trim_cell(dictionary_text(in->book->strings, in->cell.text)).length == 0)
        return true;
    if (!follows_last_cell(in))
        return refuse_damaged(err, "the cell is out of order");
    return buffer_append(&in->cells, &in->cell, sizeof in->cell, err);
}

static bool end_element(XmlReader *reader, const char *name, Error *err)
{
    CellParser *in = reader->context;
    string_element_end(&in->value, name);
    return !in->in_cell || !is_named(name, 'c') || end_cell(in, err) ||
           error_at_cell(err, in->sheet, in->cell.row, in->cell.column);
}

bool cells_read(Workbook *book, const char *part, Arena *arena, Sheet *sheet, Error *err)
{
    g_auto(CellParser) in = {.book = book, .sheet = sheet};
    XmlReader reader = {.context = &in, .start = start_element, .end = end_element};
    if (!package_parse(&book->package, part, reader, err))
        return in.in_cell ? error_at_cell(err, sheet, in.cell.row, in.cell.column)
                          : error_in_sheet(err, sheet);
    sheet->has_only_zero_formulas =
        book->wants_calculation && in.formulas > 0 && in.zero_formulas == in.formulas;
    sheet->cell_count = in.cells.length / sizeof(SheetCell);
    sheet->cells = buffer_give_to(&in.cells, arena);
    sheet->merge_count = in.merges.length / sizeof(CellRange);
    sheet->merges = buffer_give_to(&in.merges, arena);
    return true;
}
