/* Rows of cells in a body of any form. Opening a grid finds where its header and rows lie; each
 * call of grid_fill then makes one pass over the rows, and deals their cells to slots. */
#pragma once

#include "fitd/base/json.h"
#include "table/csv/splitter.h"
#include "table/draft.h"
#include "table/name_index.h"

typedef enum { GRID_CSV, GRID_JSON_ARRAYS, GRID_JSON_OBJECTS, GRID_TENSORS, GRID_BASKETS } GridForm;

typedef struct TensorRows TensorRows;

/* The most lines of a CSV that are taken for a title, a footer, and totals and the like in it. */
enum { MAX_TITLE_LINES = 20, MAX_FOOTER_LINES = 20 };

/* Whole lines of a CSV, for one thread to read. */
typedef struct {
    Text lines;
    size_t most_rows;
} Span;

typedef struct {
    Body *body;
    GridForm form;
    size_t width;       /* of objects, known only after json_survey */
    size_t least_width; /* a CSV may leave out empty cells with no name above them */
    Names header;       /* as typed; empty if the columns have no names */
    size_t most_rows;

    Dialect dialect;
    bool delimiter_found; /* from the lines, as nothing declares it */
    bool double_spaced;   /* an empty line follows the header and each row */
    Text lines;           /* of a CSV, from its header */
    Text row_lines;       /* from its first row */
    Span *spans;          /* those same lines, cut up */
    size_t span_count;

    bool listed;        /* JSON rows are in an array, and not one after another */
    const char *member; /* that array's key in the outer object, or NULL */

    const TensorRows *tensors;
} Grid;

typedef struct {
    Slot *slots;
    size_t count;
    const uint32_t *routes; /* the slot of each position in a row, or NO_CODE */
    const NameIndex *index; /* the slot of each key in an object */
    bool keys_required;     /* an object that lacks a slot's key is an error */
    size_t sample;          /* if not 0, no more rows than this are read */

    size_t rows;            /* those read */
    size_t blank_rows;      /* of a CSV: those among them that are bare separators or empty lines */
    size_t last_blank_rows; /* such rows at the end, which are left out of both counts */
} Sheet;

bool grid_open(Body *body, Grid *out, Error *err);

/* How many cells each slot needs room for, if every row fills `slots` of them. */
size_t grid_capacity(const Grid *grid, size_t slots);

/* Whether there is a header, and its cell here is empty. */
bool grid_header_is_blank(const Grid *grid, size_t position);

/* Drops the columns that are only a separator at the end of each line, or a gap between blocks of a
 * sheet. From `first` on, the draft has the grid's columns, read whole. */
void grid_drop_gaps(const Grid *grid, Draft *draft, size_t first, Warnings *warnings);

bool grid_fill(const Grid *grid, Sheet *sheet, Error *err);

/* What table_read_as does, but passing over blank rows as an upload does. */
bool table_read_more(const Upload *upload, const Schema *schema, Table **out, Error *err);

/* What table_read_as does, for an open grid that is not baskets. */
bool grid_read_as(const Grid *grid, const Schema *schema, Names keep, Table **out,
                  Warnings *warnings, Error *err);

/* The header made fit for use: trimmed, with x0, x1... where it has no name. */
bool grid_names(const Grid *grid, Arena *arena, Names *out, Error *err);

/* For an error from grid_fill: the slot of numbers or dates that refused a cell, or else NULL. */
const Slot *sheet_blamed_slot(const Sheet *sheet, const Error *err);

/* Adds to such an error the options under which the cells would be read. `shown` is what is known
 * of the table's other columns. Spoils the sheet's cells, and returns false. */
bool offer_cell_remedies(const Grid *grid, const Sheet *sheet, Traits shown, Error *err);

bool refuse_duplicate(Text name, Error *err);
bool refuse_many_rows(Error *err);

bool csv_open(Grid *grid, Error *err);
bool csv_fill(const Grid *grid, Sheet *sheet, Error *err);

/* Cuts the rows into spans, and bounds their number. */
bool csv_cut(Grid *grid, Error *err);

/* Questions a lone column whose lines may be cells or items between spaces. */
bool csv_check_spaces(const Grid *grid, Warnings *warnings, Error *err);

/* The same, and fails if the real header seems to lie below a title. */
bool csv_check_shape(const Grid *grid, Warnings *warnings, Error *err);

/* Whether its first lines could be lists of items. */
bool csv_may_be_baskets(const Grid *grid);

/* Adds to the refusal of a record the options that would pass over it, or read the file in another
 * shape that it fits. Returns false. */
bool csv_offer_layouts(const Grid *grid, const Splitter *record, Error *err);

/* Questions a first line that may be data. */
bool csv_check_header(const Grid *grid, const Table *table, Warnings *warnings, Error *err);

/* Questions last rows that may be totals or notes, and subtotals above them. */
bool csv_check_footer(const Grid *grid, const Table *table, Warnings *warnings, Error *err);

/* The same for totals alone, in a table that has only some of the file's columns. */
bool csv_check_totals(const Grid *grid, const Table *table, Error *err);

bool json_open(Grid *grid, Error *err);
bool json_fill(const Grid *grid, Sheet *sheet, Error *err);

/* Makes the keys of all the objects into a header. */
bool json_survey(Grid *grid, Error *err);

/* Steps through a JSON grid's rows. Each row is opened, and the caller reads the rest of it.
 * The end of the document is checked when `more` turns false. */
bool json_rows_begin(const Grid *grid, JsonScanner *scanner, Error *err);
bool json_rows_next(const Grid *grid, JsonScanner *scanner, bool *more, Error *err);

bool tensor_fill(const Grid *grid, Sheet *sheet, Error *err);

bool baskets_read(const Grid *grid, Table **out, Error *err);
