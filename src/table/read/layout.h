/* Where the header and rows lie in a body of any format. layout_open finds them. Each call of
 * layout_scan then reads the rows once, and sends each cell to the sink of its column. */
#pragma once

#include "table/builder.h"
#include "table/csv/splitter.h"
#include "table/name_index.h"

typedef enum {
    LAYOUT_CSV, /* or a sheet, which is laid out as a CSV is */
    LAYOUT_JSON_ARRAYS,
    LAYOUT_JSON_OBJECTS,
    LAYOUT_TENSORS,
    LAYOUT_BASKETS
} LayoutKind;

typedef struct ShortLines ShortLines;
typedef struct TensorRows TensorRows;

/* The most lines of a CSV that can be taken for a title or a footer. */
enum { MAX_TITLE_LINES = 20, MAX_FOOTER_LINES = 20 };

/* Whole lines of a CSV, for one thread to read. */
typedef struct {
    Text lines;
    size_t line_count, max_rows;
} CsvChunk;

typedef struct {
    UploadBody *body;
    LayoutKind kind;
    size_t width;     /* for JSON objects, known only after json_collect_keys */
    size_t min_width; /* a CSV may leave out empty cells with no name above them */
    Names header;     /* as typed; empty if the columns have no names */
    size_t max_rows;

    CsvDialect dialect;
    bool delimiter_inferred; /* it was inferred, because nothing declared it */
    bool double_spaced;      /* an empty line follows the header and each row */
    Text lines;              /* a CSV's text from its header on */
    Text row_lines;          /* the text from its first row on */
    CsvChunk *chunks;        /* `row_lines`, cut up for reading in parallel */
    size_t chunk_count;
    ShortLines *short_lines; /* what the scans have found of lines with too few cells */

    bool rows_in_array;  /* JSON rows are in an array, and not one after another */
    const char *member;  /* that array's key in the outer object, or NULL */
    Text inner;          /* if not empty, the outer object is this part of the body */
    bool labelled;       /* each row or cell has a key, from the index of a pandas frame */
    bool has_own_labels; /* those keys are more than the rows' numbers */
    const char *const *column_starts; /* if each column is a JSON container, the inside of each */
    size_t column_length;

    const TensorRows *tensors;

    /* More sinks, or NULL, which the keys of JSON objects fill only by their exact names. */
    ColumnSink *optional_sinks;
    const NameIndex *optional_index;
} TableLayout;

/* One scan over the rows: where the cells go, and then how many rows were read. */
typedef struct {
    ColumnSink *sinks;
    size_t count;
    const uint32_t *sink_indices; /* the sink for each position in a row, or NO_CODE */
    const NameIndex *index;       /* finds the sink for each key in an object */
    bool keys_required;           /* an object that lacks a sink's key is an error */
    size_t sample;                /* if not 0, no more rows than this are read */

    /* What becomes of a bad row. With neither of the first two, it fails the scan. */
    RowFaults *faults;       /* takes its error; a row that is skipped takes no room in the sinks */
    bool keeps_bad_rows;     /* it keeps its place, with the cells that can be known */
    bool ambiguity_is_final; /* an ambiguous cell is the fault of its row, and not of the table */

    size_t rows;            /* how many were read */
    size_t blank_rows;      /* how many of those were bare separators or empty lines */
    size_t last_blank_rows; /* blank rows at the end, which are in neither count */
} RowScan;

static inline bool scan_passes_bad_rows(const RowScan *scan)
{
    return scan->keeps_bad_rows || skips_bad_rows(scan->faults);
}

/* Whether an error in reading a row's cells is the fault of that row alone. */
static inline bool scan_blames_row(const RowScan *scan, const Error *err)
{
    return blames_input(err) && (err->kind != ERR_AMBIGUOUS || scan->ambiguity_is_final);
}

/* Takes the error of the next row, in a scan that passes bad rows. */
bool scan_pass_row(RowScan *scan, Error *err);

/* In a row with the wrong number of cells, only the first is surely in its column. If the scan
 * keeps bad rows, this empties the other cells of the next row. */
void scan_forget_shifted_cells(RowScan *scan);

bool layout_open(UploadBody *body, TableLayout *out, Error *err);

/* How many cells each sink needs room for, if every row fills `sinks` of them. */
size_t layout_capacity(const TableLayout *layout, size_t sinks);

/* Whether there is a header, and its cell here is empty. */
bool layout_header_is_blank(const TableLayout *layout, size_t position);

/* Drops empty, unnamed columns. They come from a separator at the end of each line, or from a space
 * between blocks of a spreadsheet. The layout's columns start at the builder's column `first`. */
void layout_drop_padding(const TableLayout *layout, TableBuilder *builder, size_t first,
                         Warnings *warnings);

bool layout_scan(const TableLayout *layout, RowScan *scan, Error *err);

/* Warns of what the scans so far have assumed about the layout. */
void layout_warn(const TableLayout *layout, Warnings *warnings);

/* The column names: trimmed, and x0, x1... where the header has none. */
bool layout_names(const TableLayout *layout, Arena *arena, Names *out, Error *err);

bool refuse_duplicate(Text name, Error *err);
bool refuse_many_rows(Error *err);
bool refuse_many_columns(Error *err);

/* layout_scan for tensors. */
bool tensor_scan_rows(const TableLayout *layout, RowScan *scan, Error *err);

/* Reads baskets from lines of text or from JSON lists. An item counts once in a basket. A line with
 * no items is skipped, but an empty JSON list is an empty basket. */
bool baskets_read(const TableLayout *layout, Table **out, Error *err);

/* Like table_read_as, but can skip blank rows as an upload does. */
bool upload_read_as(const Upload *upload, const Schema *schema, Names keep, bool keeps_blank_rows,
                    Table **out, Warnings *warnings, Error *err);

/* Like table_read_as, for an open layout that is not baskets. */
bool layout_read_as(const TableLayout *layout, const Schema *schema, Names keep, Table **out,
                    Warnings *warnings, Error *err);

/* Like table_read_optional, for such a layout. */
bool layout_read_optional(const TableLayout *layout, const Schema *optional, Table **out,
                          Error *err);
