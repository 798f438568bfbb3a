#include "workbook.h"

#include <zip.h>

GBytes *zip_of(const ZipFile *files, size_t count)
{
    zip_source_t *memory = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *zip = zip_open_from_source(memory, ZIP_TRUNCATE, NULL);
    zip_source_keep(memory);
    for (const ZipFile *file = files; file < files + count; file++) {
        zip_source_t *content = zip_source_buffer(zip, file->content, strlen(file->content), 0);
        zip_int64_t index = zip_file_add(zip, file->name, content, 0);
        zip_set_file_compression(zip, (zip_uint64_t)index, ZIP_CM_DEFLATE, 1);
    }
    zip_stat_t archive;
    if (zip_close(zip) != 0 || zip_source_stat(memory, &archive) != 0 || zip_source_open(memory))
        g_error("cannot write a zip archive");
    void *bytes = g_malloc(archive.size);
    zip_source_read(memory, bytes, archive.size);
    zip_source_close(memory);
    zip_source_free(memory);
    return g_bytes_new_take(bytes, archive.size);
}

static const char *element(GPtrArray *made, const char *prolog, const char *name, const char *inner)
{
    char *xml =
        g_strdup_printf("%s<%s>%s</%s>", prolog ? prolog : "", name, inner ? inner : "", name);
    g_ptr_array_add(made, xml);
    return xml;
}

/* The types are those of the strict form of the standard. */
#define RELATIONSHIP(id, type, target)                                                             \
    "<Relationship Id='" id "' Target='" target                                                    \
    "' Type='http://purl.oclc.org/ooxml/officeDocument/relationships/" type "'/>"

GBytes *workbook_of(WorkbookParts parts)
{
    g_autoptr(GPtrArray) made = g_ptr_array_new_with_free_func(g_free);
    const ZipFile files[] = {
        {"_rels/.rels", element(made, NULL, "Relationships",
                                RELATIONSHIP("w", "officeDocument", "xl/workbook.xml"))},
        {"xl/_rels/workbook.xml.rels",
         "<Relationships>"                                     //
         RELATIONSHIP("s0", "worksheet", "sheets/0.xml")       //
         RELATIONSHIP("s1", "worksheet", "/xl/sheets/1.xml")   //
         RELATIONSHIP("s2", "worksheet", "../XL/sheets/2.xml") //
         RELATIONSHIP("chart", "chartsheet", "chart.xml")      //
         RELATIONSHIP("styles", "styles", "styles.xml")        //
         RELATIONSHIP("strings", "sharedStrings", "strings.xml") "</Relationships>"},
        {"xl/workbook.xml",
         element(made, NULL, "workbook",
                 parts.contents ? parts.contents : "<sheet name='Data' r:id='s0'/>")},
        {"xl/styles.xml", element(made, NULL, "styleSheet", parts.styles)},
        {"xl/strings.xml", element(made, NULL, "sst", parts.strings)},
        {"xl/sheets/0.xml", element(made, parts.prolog, "worksheet", parts.sheets[0])},
        {"xl/sheets/1.xml", element(made, parts.prolog, "worksheet", parts.sheets[1])},
        {"xl/sheets/2.xml", element(made, parts.prolog, "worksheet", parts.sheets[2])},
    };
    return zip_of(files, G_N_ELEMENTS(files));
}
