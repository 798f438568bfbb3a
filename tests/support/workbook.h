/* Builds zip archives and xlsx workbooks in memory. */
#pragma once

#include "fitd/base/text.h"

#include <glib.h>

typedef struct {
    const char *name, *content;
} ZipFile;

GBytes *zip_of(const ZipFile *files, size_t count);

/* Each is what lies within its part's root element, or NULL for the default. */
typedef struct {
    const char *sheets[3]; /* with the relationships s0, s1 and s2; "chart" is a chart sheet */
    const char *styles, *strings;
    const char *contents; /* of workbook.xml; by default it lists the first sheet, as Data */
    const char *prolog;   /* what comes before the root of each sheet */
} WorkbookParts;

GBytes *workbook_of(WorkbookParts parts);

static inline Text bytes_text(GBytes *bytes)
{
    return (Text){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
}
