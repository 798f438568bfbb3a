/* Finds a workbook's parts, and chooses the sheet to read. */
#include "parts.h"

#define COMPOUND_FILE "\xD0\xCF\x11\xE0"

typedef struct {
    const char *type; /* the last word of its URI, such as worksheet */
    const char *part;
} Relationship;

/* The parts that one part refers to. */
typedef struct {
    Arena *arena;
    const char *folder; /* of the part that refers to them, from the root */
    Dictionary ids;
    Buffer items; /* a Relationship for each id */
} Relationships;

static void relationships_clear(Relationships *list)
{
    dictionary_clear(&list->ids);
    buffer_clear(&list->items);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Relationships, relationships_clear)

typedef struct {
    const char *name;
    const char *part; /* NULL for a chart or another sheet without cells */
    bool hidden;
} SheetEntry;

typedef struct {
    Workbook book;
    Arena *arena;
    Relationships relationships;
    Buffer entries; /* SheetEntry */
    size_t count;
} Contents;

static void contents_clear(Contents *contents)
{
    package_clear(&contents->book.package);
    buffer_clear(&contents->book.shared_strings);
    buffer_clear(&contents->book.styles);
    relationships_clear(&contents->relationships);
    buffer_clear(&contents->entries);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contents, contents_clear)

static const SheetEntry *entry_at(const Contents *contents, size_t index)
{
    return (const SheetEntry *)contents->entries.bytes + index;
}

static bool add_relationship(XmlReader *reader, const char *name, const char **attributes,
                             Error *err)
{
    enum { MAX_PATH_BYTES = 1024 };
    Relationships *list = reader->context;
    const char *type = strrchr(xml_attribute(attributes, "Type"), '/');
    const char *target = xml_attribute(attributes, "Target");
    if (!g_str_equal(name, "Relationship") || !type || strlen(target) > MAX_PATH_BYTES)
        return true;
    g_autofree char *path = g_canonicalize_filename(target, list->folder);
    Relationship item = {arena_text(list->arena, text_of(type + 1), err),
                         arena_text(list->arena, text_of(path + 1), err)};
    uint32_t code, known = list->ids.count;
    TRY(item.type && item.part);
    TRY(dictionary_add(&list->ids, text_of(xml_attribute(attributes, "Id")), &code, err));
    return code < known || buffer_append(&list->items, &item, sizeof item, err);
}

/* `part` is "" for the package itself. */
static bool read_relationships(Contents *contents, const char *part, Relationships *list,
                               Error *err)
{
    const char *slash = strrchr(part, '/'), *name = slash ? slash + 1 : part;
    list->arena = contents->arena;
    list->folder = arena_printf(list->arena, err, "/%.*s", (int)(name - part), part);
    TRY(list->folder);
    g_autofree char *path = g_strdup_printf("%s_rels/%s.rels", list->folder + 1, name);
    return package_parse(&contents->book.package, path,
                         (XmlReader){.context = list, .start = add_relationship}, err);
}

static const char *part_of_type(const Relationships *list, const char *type)
{
    const Relationship *items = (const Relationship *)list->items.bytes;
    for (size_t i = 0; i < list->ids.count; i++)
        if (g_str_equal(items[i].type, type))
            return items[i].part;
    return NULL;
}

static bool add_entry(Contents *contents, const char **attributes, Error *err)
{
    const Relationships *list = &contents->relationships;
    uint32_t code = dictionary_find(&list->ids, text_of(xml_attribute(attributes, "id")));
    const Relationship *item = code == NO_CODE ? NULL : (Relationship *)list->items.bytes + code;
    const char *state = xml_attribute(attributes, "state");
    SheetEntry entry = {
        .name = arena_text(contents->arena, text_of(xml_attribute(attributes, "name")), err),
        .part = item && g_str_equal(item->type, "worksheet") ? item->part : NULL,
        .hidden = *state && !g_str_equal(state, "visible")};
    TRY(entry.name && buffer_append(&contents->entries, &entry, sizeof entry, err));
    contents->count++;
    return true;
}

static bool is_set(const char **attributes, const char *name)
{
    const char *value = xml_attribute(attributes, name);
    return g_str_equal(value, "1") || g_str_equal(value, "true");
}

static bool start_element(XmlReader *reader, const char *name, const char **attributes, Error *err)
{
    Contents *contents = reader->context;
    if (g_str_equal(name, "workbookPr"))
        contents->book.from_1904 |= is_set(attributes, "date1904");
    else if (g_str_equal(name, "calcPr"))
        contents->book.wants_calculation = is_set(attributes, "fullCalcOnLoad");
    return !g_str_equal(name, "sheet") || add_entry(contents, attributes, err);
}

/* Names the archives that people send in place of a workbook, each by a file that it holds. */
static bool check_archive(const Package *package, Error *err)
{
    static const struct {
        const char *part, *advice;
    } archives[] = {
        {"xl/workbook.bin", "an xlsb workbook; save it as xlsx or CSV and send that"},
        {"content.xml", "an OpenDocument file, such as ods; save it as xlsx or CSV and send that"},
        {"Index/Document.iwa", "a Numbers file; export it as xlsx or CSV and send that"},
        {"word/document.xml", "a Word document; copy its table into a workbook and send that"},
        {"ppt/presentation.xml", "a presentation; copy its table into a workbook and send that"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(archives); i++)
        if (package_has(package, archives[i].part))
            return fail(err, ERR_MEDIA_TYPE, NULL, "the body is %s", archives[i].advice);
    return package_has(package, "_rels/.rels") ||
           fail(err, ERR_MEDIA_TYPE, NULL,
                "the body is a zip archive, and not an xlsx workbook; unpack it and send the file "
                "that holds the table");
}

static bool read_contents(Contents *contents, Error *err)
{
    Workbook *book = &contents->book;
    g_auto(Relationships) root = {0};
    TRY(check_archive(&book->package, err) && read_relationships(contents, "", &root, err));
    const char *main_part = part_of_type(&root, "officeDocument");
    if (!main_part)
        return refuse_damaged(err, "it has no list of sheets");
    TRY(read_relationships(contents, main_part, &contents->relationships, err));
    TRY(package_parse(&book->package, main_part,
                      (XmlReader){.context = contents, .start = start_element}, err));
    const char *styles = part_of_type(&contents->relationships, "styles");
    const char *strings = part_of_type(&contents->relationships, "sharedStrings");
    return (!styles || styles_read(book, styles, err)) &&
           (!strings || shared_strings_read(book, strings, err));
}

/* The names of the sheets of cells, apart from one, which may be NULL. */
static bool list_sheets(const Contents *contents, const char *except, Names *out, Error *err)
{
    const char **names;
    size_t count = 0;
    TRY(ARENA_NEW(contents->arena, names, contents->count, err));
    for (size_t i = 0; i < contents->count; i++)
        if (entry_at(contents, i)->part && entry_at(contents, i)->name != except)
            names[count++] = entry_at(contents, i)->name;
    *out = (Names){names, count};
    return true;
}

static bool read_sheet(Contents *contents, const SheetEntry *entry, Sheet *sheet, Error *err)
{
    *sheet = (Sheet){.name = entry->name, .strings = contents->book.strings};
    return cells_read(&contents->book, entry->part, contents->arena, sheet, err);
}

/* Adds the workbook's sheets to an error. Returns false. */
static bool offer_all_sheets(const Contents *contents, Error *err)
{
    Names names;
    return list_sheets(contents, NULL, &names, err) && offer_sheets(err, names);
}

/* No two sheets' names differ only in letter case. */
static bool read_named(Contents *contents, const char *name, Sheet *sheet, Error *err)
{
    if (!g_utf8_validate(name, -1, NULL))
        return fail(err, ERR_INVALID, "sheet", "sheet is not UTF-8");
    g_autofree char *wanted = text_fold(text_of(name));
    const char *fault = "is not in the workbook";
    for (size_t i = 0; i < contents->count; i++) {
        const SheetEntry *entry = entry_at(contents, i);
        g_autofree char *folded = text_fold(text_of(entry->name));
        if (!g_str_equal(folded, wanted))
            continue;
        TRY(!entry->part || read_sheet(contents, entry, sheet, err));
        if (sheet->cell_count > 0)
            return true;
        fault = entry->part ? "is empty" : "is a chart, or has no cells for another reason";
        break;
    }
    return fail(err, ERR_INVALID, "sheet", "sheet \"%.*s\" %s", TEXT_EXCERPT(text_of(name)),
                fault) ||
           offer_all_sheets(contents, err);
}

/* A cover sheet has a few lines of text, each in one cell. A table has rows of several cells, or
 * else is a column that is long or is mostly numbers. */
static bool holds_table(const Sheet *sheet, size_t min_rows)
{
    size_t rows = 0, wide_rows = 0, values = 0, in_row = 0;
    for (size_t i = 0; i < sheet->cell_count && rows <= MAX_TITLE_LINES; i++) {
        in_row = i > 0 && sheet->cells[i].row == sheet->cells[i - 1].row ? in_row + 1 : 1;
        rows += in_row == 1;
        wide_rows += in_row == 2;
        values += sheet->cells[i].kind != CELL_TEXT;
    }
    return wide_rows >= min_rows || rows > MAX_TITLE_LINES ||
           (rows >= min_rows && values * 2 >= rows);
}

/* If no visible sheet holds a table, the first with any cell is read. */
static bool read_first_table(Contents *contents, size_t min_rows, Sheet *sheet, Error *err)
{
    for (size_t i = 0; i < contents->count; i++) {
        const SheetEntry *entry = entry_at(contents, i);
        Sheet next;
        if (!entry->part || entry->hidden)
            continue;
        TRY(read_sheet(contents, entry, &next, err));
        bool is_table = holds_table(&next, min_rows);
        if (is_table || sheet->cell_count == 0)
            *sheet = next;
        if (is_table)
            break;
    }
    if (sheet->cell_count == 0)
        return fail(err, ERR_INVALID, NULL, "no visible sheet of the workbook holds a cell") ||
               offer_all_sheets(contents, err);
    return list_sheets(contents, sheet->name, &sheet->others, err);
}

bool is_workbook(Text body)
{
    return starts_with(body, "PK\x03\x04") || starts_with(body, COMPOUND_FILE);
}

/* An encrypted workbook is a compound file too, with a stream whose name is in UTF-16. */
static bool refuse_compound_file(Text body, Error *err)
{
    static const char name[] = "E\0n\0c\0r\0y\0p\0t\0e\0d\0P\0a\0c\0k\0a\0g\0e";
    return fail(
        err, ERR_MEDIA_TYPE, NULL, "the body is %s",
        memmem(body.bytes, body.length, name, sizeof name)
            ? "an encrypted workbook; save a copy without its password and send that"
            : "an xls workbook, the form before 2007; save it as xlsx or CSV and send that");
}

bool workbook_open(UploadBody *body, Error *err)
{
    if (starts_with(body->text, COMPOUND_FILE))
        return refuse_compound_file(body->text, err);
    const ReadOptions *options = body->options;
    g_auto(Contents) contents = {.arena = &body->arena};
    Sheet *sheet;
    contents.book.strings = dictionary_new(&body->arena, err);
    TRY(contents.book.strings && ARENA_NEW(&body->arena, sheet, 1, err));
    TRY(package_open(body, &contents.book.package, err) && read_contents(&contents, err));
    TRY(options->sheet ? read_named(&contents, options->sheet, sheet, err)
                       : read_first_table(&contents, options->header == 0 ? 1 : 2, sheet, err));
    body_release(body, body->text);
    return sheet_attach(sheet, body, err);
}
