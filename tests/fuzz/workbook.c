/* The reader of workbooks. An input is a line of options, and then either a zip archive or the XML
 * to put in one: a sheet, the styles, the shared strings, the list of sheets and a second sheet,
 * with form feeds between them. */
#include "support/workbook.h"

#include "fuzz.h"
#include "tables.h"

static GBytes *workbook_from(Text xml)
{
    enum { PARTS = 5 };
    char *parts[PARTS];
    for (size_t i = 0; i < PARTS; i++) {
        Text part = take_until(&xml, '\f');
        parts[i] = part.length > 0 ? g_strndup(part.bytes, part.length) : NULL;
    }
    GBytes *zip = workbook_of((WorkbookParts){.sheets = {parts[0], parts[4]},
                                              .styles = parts[1],
                                              .strings = parts[2],
                                              .contents = parts[3]});
    for (size_t i = 0; i < PARTS; i++)
        g_free(parts[i]);
    return zip;
}

static void read_workbook(Text input)
{
    Text options = take_until(&input, '\n');
    g_autoptr(GBytes) zip = is_workbook(input) ? NULL : workbook_from(input);
    Text body = zip ? bytes_text(zip) : input;
    check_reading(options, (Upload){.body = body}, body);
}

static void make_seeds(GPtrArray *seeds)
{
    g_autoptr(GBytes) zip =
        workbook_from(text_of("<row><c t='str'><v>a</v></c></row><row><c><v>1</v></c></row>"));
    GByteArray *seed = g_byte_array_append(g_byte_array_new(), (const guint8 *)"\n", 1);
    g_byte_array_append(seed, g_bytes_get_data(zip, NULL), (guint)g_bytes_get_size(zip));
    g_ptr_array_add(seeds, g_byte_array_free_to_bytes(seed));
}

const FuzzTarget workbook_target = {
    .name = "workbook", .run = read_workbook, .make_seeds = make_seeds};
