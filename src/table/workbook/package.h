/* A workbook is a zip archive of XML files, which ECMA-376 calls a package and its parts. A part is
 * inflated and parsed a block at a time, so its XML is never held whole. */
#pragma once

#include "table/read/body.h"

typedef struct {
    const UploadBody *body;
    struct zip *zip;
    size_t allowance; /* how many more bytes it may expand to */
} Package;

bool package_open(const UploadBody *body, Package *out, Error *err);
void package_clear(Package *package);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Package, package_clear)

bool package_has(const Package *package, const char *part);

/* Counts bytes toward the limit on expansion. */
bool package_expand(Package *package, size_t bytes, Error *err);

/* What to do with a part's elements. Their names come without a namespace prefix, so the strict
 * and the transitional form of the standard read alike. */
typedef struct XmlReader XmlReader;
struct XmlReader {
    void *context;
    bool (*start)(XmlReader *reader, const char *name, const char **attributes, Error *err);
    bool (*end)(XmlReader *reader, const char *name, Error *err); /* may be NULL */
    Buffer *text; /* if `start` sets it, it receives the element's text */
};

bool package_parse(Package *package, const char *part, XmlReader reader, Error *err);

/* An attribute's value, whatever its prefix, or "" if it is absent. */
const char *xml_attribute(const char **attributes, const char *name);

/* Reads a text of 1 to 9 digits. */
bool xml_count(Text text, uint32_t *out);

#define refuse_damaged(err, format, ...)                                                           \
    fail(err, ERR_MALFORMED, NULL,                                                                 \
         "the workbook is damaged: " format "; save it again from a spreadsheet program",          \
         ##__VA_ARGS__)
