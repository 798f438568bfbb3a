/* The one reader, from the bytes of a request to a table: CSV, JSON, NDJSON, xlsx and baskets. */
#pragma once

#include "fitd/base/csv.h"
#include "fitd/base/params.h"
#include "fitd/table/schema.h"

/* The query options that settle what is ambiguous: format, delimiter, header and the rest.
 * Bind `read_params` to an allocation of read_params.size bytes. */
typedef struct ReadOptions ReadOptions;
extern const ParamTable read_params;

/* Those of them that concern cells, and not the file's layout. They fill a ReadOptions too. */
extern const ParamTable cell_params;

typedef struct {
    Text body;
    const char *content_type;   /* the header as sent, or NULL */
    const ReadOptions *options; /* NULL for the defaults */
    Text mapping; /* the mapped file that holds the body, or empty; read pages are released */

    /* For table_read_as, or NULL. It receives the error of each bad row. If those are skipped, the
     * table holds only the good rows, and columns must be kept with table_read_kept. */
    RowFaults *faults;

    /* For table_read_as, or NULL. Where it can read this schema_of_optional in the same scan, it
     * sets `*optional_table` as table_read_optional would. */
    const Schema *optional;
    Table **optional_table;
} Upload;

/* How a request uses the columns. An unused column cannot fail the request: if one of its cells
 * would be an error, it becomes a category instead. Names match as in table_find, and unknown ones
 * are ignored. */
typedef struct {
    Names only;         /* if there are any, no other column is used */
    Names except;       /* not used */
    Names labels;       /* categories whatever they look like, unless `types` says otherwise */
    const char *target; /* or NULL. Its numbers are never guessed to be dates */
} ColumnUse;

/* Whether a body starts as a workbook does. One takes far longer to read than its size
 * suggests. */
bool is_workbook(Text body);

/* Infers each column's type. The table has at least one row. */
bool table_read(const Upload *upload, ColumnUse use, Table **out, Warnings *warnings, Error *err);

/* Reads again, from their stored values, the columns that `types` names or that hold a word of
 * `missing`. `warnings` receives the earlier ones about other columns, and then the new ones. */
bool table_reread(const Table *table, const Warnings *earlier, const ReadOptions *options,
                  Table **out, Warnings *warnings, Error *err);

/* Reads cells as the schema's types, into the schema's columns in its order, followed by the
 * columns in `keep` (see keeps_all) as categories spelt as they were typed. Other columns are
 * ignored, and an absent one is an error. There may be no rows. A blank row of a CSV is a row of
 * missing values, unless only such rows follow it. This is the path of every prediction. */
bool table_read_as(const Upload *upload, const Schema *schema, Names keep, Table **out,
                   Warnings *warnings, Error *err);

/* Reads the columns in `keep` for every row of an upload in which table_read_as found `good_rows`
 * and skipped the rest. A cell of a bad row is missing unless it can be known. */
bool table_read_kept(const Upload *upload, const Schema *schema, Names keep, size_t good_rows,
                     Table **out, Error *err);

/* Like table_read_kept, for the columns of a schema_of_optional, whether or not rows were skipped.
 * A column that the upload lacks is missing in every row. */
bool table_read_optional(const Upload *upload, const Schema *schema, const Schema *optional,
                         Table **out, Error *err);

/* The style of a CSV that table_read_as has read with this schema; {0} for any other form. */
bool upload_csv_style(const Upload *upload, const Schema *schema, CsvStyle *out, Error *err);

/* The names of the columns that table_read_as would find. They live in the arena. */
bool upload_column_names(const Upload *upload, Arena *arena, Names *out, Error *err);

/* Whether table_read_as would find a column of this name. */
bool upload_has_column(const Upload *upload, const char *name, bool *out, Error *err);
