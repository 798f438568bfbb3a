#include "package.h"

#include "fitd/base/budget.h"
#include "fitd/table/limits.h"
#include "table/cells/cell.h"

#include <expat.h>
#include <zip.h>

enum {
    MAX_EXPANSION_RATIO = 100, /* real sheets compress by 5 to 30 times */
    FREE_EXPANSION = 32 << 20, /* allowed whatever the ratio */
    MIN_PART_BYTES = 8 << 10,  /* what opening a part counts as, however short it is */
    MAX_ENTRIES = 20000,
    MAX_DEPTH = 64,
    MAX_TAG_BYTES = 1 << 20,
    BLOCK_BYTES = 64 << 10,
};

static size_t count_signatures(const UploadBody *body, const char *signature)
{
    const char *at = body->text.bytes, *end = at + body->text.length;
    size_t count = 0;
    for (; (at = memmem(at, (size_t)(end - at), signature, strlen(signature))); at++)
        count++;
    body_release(body, body->text);
    return count;
}

/* libzip reads the whole directory, outside the budget, once for each record that claims to end
 * it. So both are counted first. */
static bool check_entries(const UploadBody *body, Error *err)
{
    size_t entries = count_signatures(body, "PK\x01\x02");
    return saturating_mul(entries, count_signatures(body, "PK\x05\x06")) <= MAX_ENTRIES ||
           fail(err, ERR_TOO_LARGE, NULL,
                "the zip archive has more than the limit of %d files; send a workbook with only "
                "the sheet that holds the table",
                MAX_ENTRIES);
}

bool package_open(const UploadBody *body, Package *out, Error *err)
{
    TRY(check_entries(body, err));
    zip_source_t *source = zip_source_buffer_create(body->text.bytes, body->text.length, 0, NULL);
    zip_t *zip = source ? zip_open_from_source(source, ZIP_RDONLY, NULL) : NULL;
    if (!zip) {
        zip_source_free(source);
        return fail(err, ERR_MALFORMED, NULL,
                    "the body starts as an xlsx workbook or a zip archive does, but is cut short "
                    "or damaged; send the whole file (with curl, as --data-binary @FILE)");
    }
    *out = (Package){body, zip, FREE_EXPANSION + body->text.length * MAX_EXPANSION_RATIO};
    return true;
}

void package_clear(Package *package)
{
    g_clear_pointer(&package->zip, zip_discard);
}

bool package_has(const Package *package, const char *part)
{
    return zip_name_locate(package->zip, part, ZIP_FL_NOCASE) >= 0;
}

bool package_expand(Package *package, size_t bytes, Error *err)
{
    if (bytes > package->allowance)
        return fail(err, ERR_TOO_LARGE, NULL,
                    "the workbook expands over %d times, which is the limit; save the sheet as CSV "
                    "and send that",
                    MAX_EXPANSION_RATIO);
    package->allowance -= bytes;
    return true;
}

/* Expat keeps every distinct name that it meets, so its memory is charged to the budget. Each
 * allocation starts with its size. */
typedef union {
    size_t size;
    max_align_t alignment;
} Allocation;

static void *charged_realloc(void *bytes, size_t size)
{
    Allocation *allocation = bytes ? (Allocation *)bytes - 1 : NULL;
    Error ignored;
    if (!budget_acquire(sizeof *allocation + size, &ignored))
        return NULL;
    if (allocation)
        budget_release(allocation->size);
    allocation = g_realloc(allocation, sizeof *allocation + size);
    allocation->size = sizeof *allocation + size;
    return allocation + 1;
}

static void *charged_malloc(size_t size)
{
    return charged_realloc(NULL, size);
}

static void charged_free(void *bytes)
{
    if (!bytes)
        return;
    Allocation *allocation = (Allocation *)bytes - 1;
    budget_release(allocation->size);
    g_free(allocation);
}

typedef struct {
    const char *part;
    zip_file_t *file;
    XML_Parser parser;
    XmlReader reader;
    size_t depth;
    bool failed; /* Expat may call a handler or two after it is stopped */
    Error *err;
} PartParser;

static void part_parser_clear(PartParser *in)
{
    g_clear_pointer(&in->file, zip_fclose);
    g_clear_pointer(&in->parser, XML_ParserFree);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PartParser, part_parser_clear)

#define refuse_part(in, format, ...)                                                               \
    refuse_damaged((in)->err, "its part \"%.*s\" " format, TEXT_EXCERPT(text_of((in)->part)),      \
                   ##__VA_ARGS__)

static void stop_unless(PartParser *in, bool succeeded)
{
    in->failed = !succeeded;
    if (in->failed)
        XML_StopParser(in->parser, XML_FALSE);
}

static const char *without_prefix(const char *name)
{
    for (const char *at = name; *at; at++)
        if (*at == ':')
            return at + 1;
    return name;
}

static void on_start(void *context, const char *name, const char **attributes)
{
    PartParser *in = context;
    if (!in->failed)
        stop_unless(in,
                    ++in->depth > MAX_DEPTH
                        ? refuse_part(in, "is nested too deeply")
                        : in->reader.start(&in->reader, without_prefix(name), attributes, in->err));
}

static void on_end(void *context, const char *name)
{
    PartParser *in = context;
    in->depth--;
    in->reader.text = NULL;
    if (!in->failed && in->reader.end)
        stop_unless(in, in->reader.end(&in->reader, without_prefix(name), in->err));
}

static void on_text(void *context, const char *bytes, int length)
{
    PartParser *in = context;
    Buffer *text = in->reader.text;
    if (!in->failed && text)
        stop_unless(in, text->length + (size_t)length > TABLE_MAX_CELL_BYTES
                            ? refuse_long_cell(in->err)
                            : buffer_append(text, bytes, (size_t)length, in->err));
}

/* Only a document type can declare entities, and the standard forbids one. */
static void on_doctype(void *context, const char *name G_GNUC_UNUSED,
                       const char *system_id G_GNUC_UNUSED, const char *public_id G_GNUC_UNUSED,
                       int has_subset G_GNUC_UNUSED)
{
    PartParser *in = context;
    stop_unless(in, refuse_part(in, "declares a document type"));
}

static bool refuse_xml(const PartParser *in)
{
    if (in->failed)
        return false;
    if (!in->parser || XML_GetErrorCode(in->parser) == XML_ERROR_NO_MEMORY)
        return fail(in->err, ERR_MEMORY, NULL,
                    "the memory limit leaves no room to read the workbook; raise memory-limit");
    return refuse_part(in, "is not valid XML (%s)", XML_ErrorString(XML_GetErrorCode(in->parser)));
}

static bool parse_blocks(PartParser *in, const UploadBody *body, size_t stated_size)
{
    for (size_t done = 0;;) {
        void *block = XML_GetBuffer(in->parser, BLOCK_BYTES);
        TRY(block || refuse_xml(in));
        zip_int64_t length = zip_fread(in->file, block, BLOCK_BYTES);
        if (length < 0)
            return refuse_part(in, "cannot be unpacked (%s)", zip_file_strerror(in->file));
        done += (size_t)length;
        if (done > stated_size)
            return refuse_part(in, "is longer than the archive says");
        TRY(XML_ParseBuffer(in->parser, (int)length, length == 0) == XML_STATUS_OK ||
            refuse_xml(in));
        if (length == 0)
            return true;
        /* Expat scans an unfinished tag again with every block. */
        if ((XML_Index)done - XML_GetCurrentByteIndex(in->parser) > MAX_TAG_BYTES)
            return refuse_part(in, "has a tag of over %d bytes", MAX_TAG_BYTES);
        if (done % RELEASE_STEP == 0)
            body_release(body, body->text);
        TRY(cancellation_check(in->err));
    }
}

bool package_parse(Package *package, const char *part, XmlReader reader, Error *err)
{
    static const XML_Memory_Handling_Suite charged = {charged_malloc, charged_realloc,
                                                      charged_free};
    g_auto(PartParser) in = {.part = part, .reader = reader, .err = err};
    zip_stat_t entry;
    if (zip_stat(package->zip, part, ZIP_FL_NOCASE, &entry) != 0)
        return refuse_part(&in, "is absent");
    TRY(package_expand(package, MAX(entry.size, MIN_PART_BYTES), err));
    in.file = zip_fopen_index(package->zip, entry.index, 0);
    if (!in.file)
        return refuse_part(&in, "cannot be unpacked (%s)", zip_strerror(package->zip));
    in.parser = XML_ParserCreate_MM(NULL, &charged, NULL);
    TRY(in.parser || refuse_xml(&in));
    XML_SetUserData(in.parser, &in);
    XML_SetElementHandler(in.parser, on_start, on_end);
    XML_SetCharacterDataHandler(in.parser, on_text);
    XML_SetStartDoctypeDeclHandler(in.parser, on_doctype);
    return parse_blocks(&in, package->body, entry.size);
}

const char *xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (g_str_equal(without_prefix(attributes[0]), name))
            return attributes[1];
    return "";
}

bool xml_count(Text text, uint32_t *out)
{
    enum { MAX_DIGITS = 9 };
    uint32_t count = 0;
    TRY(text.length > 0 && text.length <= MAX_DIGITS);
    for (size_t i = 0; i < text.length; i++) {
        TRY(is_digit(text.bytes[i]));
        count = count * 10 + (uint32_t)(text.bytes[i] - '0');
    }
    *out = count;
    return true;
}
