/* Gives a sheet's rows to the rest of the reader: as text to the rules that find the header and the
 * footer, and as typed values to the columns. */
#include "sheet.h"
#include "table/csv/csv_reader.h"

enum { OUTLINE_STEP = 2 }; /* a row's line is "x\n", or " \n" if the row is blank */

/* An empty cell costs the client nothing, and us as much as any other. So beyond these numbers, a
 * table may have only so many empty cells for each filled one, and no more blank rows than rows. */
enum { FREE_CELLS = 1 << 20, MAX_SPARSITY = 100, FREE_BLANK_ROWS = 1000 };

uint32_t sheet_row_at(const Sheet *sheet, const char *at)
{
    return (uint32_t)chunks_of((size_t)(at - sheet->outline), OUTLINE_STEP);
}

static const SheetCell *first_cell_from(const Sheet *sheet, uint32_t row)
{
    size_t low = 0, high = sheet->cell_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (sheet->cells[middle].row < row)
            low = middle + 1;
        else
            high = middle;
    }
    return sheet->cells + low;
}

CellSpan sheet_cells_in(const Sheet *sheet, Text lines)
{
    return (CellSpan){first_cell_from(sheet, sheet_row_at(sheet, lines.bytes)),
                      first_cell_from(sheet, sheet_row_at(sheet, lines.bytes + lines.length))};
}

/* Takes the cells of one row from the start of the span. */
static CellSpan take_row(CellSpan *cells, uint32_t row)
{
    const SheetCell *first = cells->first;
    while (cells->first < cells->end && cells->first->row == row)
        cells->first++;
    return (CellSpan){first, cells->first};
}

static bool refuse_sparse(const Sheet *sheet, const SheetCell *far, Error *err)
{
    return fail(err, ERR_TOO_LARGE, NULL,
                "the cell lies so far from the others that the table would be almost all empty; "
                "delete it, or the empty rows and columns before it") ||
           error_at_cell(err, sheet, far->row, far->column);
}

/* A title or a note often stands in column A, to the left of its table. So the table starts at the
 * first column of the rows that have several cells, if there are any. */
static bool find_columns(Sheet *sheet, CellSpan cells, Error *err)
{
    size_t first_of_any = SHEET_MAX_COLUMNS, first_of_wide = SHEET_MAX_COLUMNS, rows = 0;
    size_t filled = (size_t)(cells.end - cells.first);
    const SheetCell *rightmost = cells.first;
    for (; cells.first < cells.end; rows++) {
        CellSpan row = take_row(&cells, cells.first->row);
        first_of_any = MIN(first_of_any, row.first->column);
        if (row.end - row.first > 1)
            first_of_wide = MIN(first_of_wide, row.first->column);
        if (row.end[-1].column > rightmost->column)
            rightmost = row.end - 1;
    }
    if (rows == 0)
        return true;
    sheet->first_column = first_of_wide < SHEET_MAX_COLUMNS ? first_of_wide : first_of_any;
    sheet->width = rightmost->column + 1 - sheet->first_column;
    return rows * sheet->width <= FREE_CELLS + filled * MAX_SPARSITY ||
           refuse_sparse(sheet, rightmost, err);
}

/* A lone cell to the left of the table counts as being in its first column. */
static size_t position_of(const Sheet *sheet, const SheetCell *cell)
{
    return MAX(cell->column, sheet->first_column) - sheet->first_column;
}

bool sheet_attach(Sheet *sheet, UploadBody *body, Error *err)
{
    size_t rows = sheet->cells[sheet->cell_count - 1].row + 1;
    char *outline;
    TRY(ARENA_NEW(&body->arena, outline, rows * OUTLINE_STEP + 1, err));
    for (size_t i = 0; i < rows * OUTLINE_STEP; i++)
        outline[i] = i % OUTLINE_STEP ? '\n' : ' ';
    for (size_t i = 0; i < sheet->cell_count; i++)
        outline[(size_t)sheet->cells[i].row * OUTLINE_STEP] = 'x';
    sheet->outline = outline;
    body->text = (Text){outline, rows * OUTLINE_STEP};
    body->sheet = sheet;
    return find_columns(sheet, sheet_cells_in(sheet, unskipped_lines(body)), err);
}

static bool refuse_uncalculated(Error *err)
{
    return fail(err, ERR_INVALID, NULL,
                "the formula was saved without its result, as programs such as openpyxl save them; "
                "open the workbook in a spreadsheet program and save it, or write values in place "
                "of formulas");
}

/* The cell as a CSV would have it. */
static Text spell(const Sheet *sheet, const SheetCell *cell, ValueText *storage)
{
    if (cell->kind == CELL_TEXT || cell->kind == CELL_ERROR)
        return dictionary_text(sheet->strings, cell->text);
    Text text =
        spell_value(cell->kind == CELL_DATE ? COLUMN_DATE : COLUMN_NUMBER, cell->number, storage);
    take_suffix(&text, "Z"); /* a workbook's times have no zone */
    if (cell->kind == CELL_PERCENT)
        storage->bytes[text.length++] = '%';
    return text;
}

bool sheet_split_row(CsvSplitter *splitter, Error *err)
{
    const Sheet *sheet = splitter->dialect.sheet;
    Text line = {splitter->at, MIN((size_t)(splitter->end - splitter->at), OUTLINE_STEP)};
    splitter->start = splitter->at;
    splitter->at += line.length;
    splitter->width = splitter->cells.length = 0;
    if (!starts_with(line, "x"))
        return true;
    CellSpan row = sheet_cells_in(sheet, line);
    TRY(buffer_reserve(&splitter->cells, sheet->width * sizeof(Text), err));
    TRY(buffer_reserve(&splitter->unquoted, sheet->width * sizeof(ValueText), err));
    Text *cells = (Text *)splitter->cells.bytes;
    ValueText *storage = (ValueText *)splitter->unquoted.bytes;
    for (size_t c = 0; c < sheet->width; c++)
        cells[c] = text_of("");
    for (const SheetCell *cell = row.first; cell < row.end; cell++) {
        if (cell->kind == CELL_UNCALCULATED)
            return refuse_uncalculated(err) || error_at_cell(err, sheet, cell->row, cell->column);
        cells[position_of(sheet, cell)] = spell(sheet, cell, storage++);
    }
    splitter->width = sheet->width;
    return true;
}

/* In a single column, a blank row is a missing value. */
static bool keeps_blank_rows(const TableLayout *layout)
{
    return layout->body->keeps_blank_rows || layout->width == 1;
}

bool sheet_count_rows(TableLayout *layout, Error *err)
{
    const Sheet *sheet = layout->body->sheet;
    if (layout->header.count == 0) /* the rows above a table are its margin, and not blank rows */
        layout->row_lines = layout->lines;
    size_t filled = count_byte(layout->row_lines, 'x'), blank = count_byte(layout->row_lines, ' ');
    layout->max_rows = filled + (keeps_blank_rows(layout) ? blank : 0);
    if (layout->max_rows <= 2 * filled + FREE_BLANK_ROWS)
        return true;
    return refuse_sparse(sheet, sheet_cells_in(sheet, layout->row_lines).end - 1, err);
}

/* The mark in a percentage is our own point, so the column's notation neither applies to it nor
 * learns from it. */
static bool put_percentage(ColumnSink *sink, size_t row, Text text, Error *err)
{
    CellRule rule = *sink->rule;
    TypeCounts counts = {0};
    ColumnSink own = *sink;
    rule.notation.decimal = MARK_POINT;
    rule.refused &= ~NOTATION_FLAGS;
    own.rule = &rule;
    own.type_counts = &counts;
    TRY(sink_put(&own, row, text, err));
    sink->flags |= own.flags & ~NOTATION_FLAGS;
    counts.flags &= ~NOTATION_FLAGS;
    if (rule.mode == CELLS_INFER)
        type_counts_add(sink->type_counts, &counts);
    return true;
}

/* Spelling a number takes longer than storing it, and few sinks look at the spelling. */
static bool needs_spelling(const CellRule *rule, double number)
{
    if (rule->mode == CELLS_INFER)
        return fabs(number) >= 0x1p53;
    return rule->mode != CELLS_AS_NUMBERS || rule->refused & UNITLESS || rule->notation.time_of_day;
}

/* `cell` is NULL if it is empty. */
static bool put_cell(const Sheet *sheet, const SheetCell *cell, ColumnSink *sink, size_t row,
                     Error *err)
{
    const CellRule *rule = sink->rule;
    ValueText storage;
    if (rule->mode == CELLS_SKIP)
        return true;
    if (cell && cell->kind == CELL_UNCALCULATED && !rule->unused)
        return refuse_uncalculated(err);
    if (!cell || cell->kind == CELL_ERROR || cell->kind == CELL_UNCALCULATED)
        return sink_put(sink, row, text_of(""), err);
    if (cell->kind == CELL_NUMBER && !stores_codes(rule->mode)) {
        Text text = needs_spelling(rule, cell->number) ? spell(sheet, cell, &storage) : text_of("");
        return sink_put_number(sink, row, text, cell->number, err);
    }
    return (cell->kind == CELL_PERCENT ? put_percentage
                                       : sink_put)(sink, row, spell(sheet, cell, &storage), err);
}

/* On failure, `position` is that of the cell at fault. */
static bool put_row(const TableLayout *layout, CellSpan row, RowScan *scan, size_t *position,
                    Error *err)
{
    const Sheet *sheet = layout->body->sheet;
    for (size_t c = 0; c < layout->width; c++) {
        bool is_filled = row.first < row.end && position_of(sheet, row.first) == c;
        const SheetCell *cell = is_filled ? row.first++ : NULL;
        uint32_t sink = scan->sink_indices[c];
        *position = c;
        TRY(sink == NO_CODE || put_cell(sheet, cell, &scan->sinks[sink], scan->rows, err));
    }
    scan->rows++;
    return true;
}

/* A refused row may hold units or a note, for which the CSV's rules have remedies. */
static bool advise_on_row(const TableLayout *layout, uint32_t row, size_t index, Error *err)
{
    const char *line = layout->body->text.bytes + (size_t)row * OUTLINE_STEP;
    g_auto(CsvSplitter) record = splitter_start((Text){line, OUTLINE_STEP}, layout->dialect);
    Error ignored;
    return splitter_next(&record, &ignored) && csv_advise_on_row(layout, &record, index, err);
}

static bool read_row(const TableLayout *layout, uint32_t row, CellSpan cells, RowScan *scan,
                     Error *err)
{
    const Sheet *sheet = layout->body->sheet;
    size_t position;
    if (put_row(layout, cells, scan, &position, err))
        return cancellation_check(err);
    error_at_cell(err, sheet, row, (uint32_t)(sheet->first_column + position));
    if (!scan_blames_row(scan, err))
        return false;
    return scan_passes_bad_rows(scan) ? scan_pass_row(scan, err)
                                      : advise_on_row(layout, row, scan->rows, err) ||
                                            row_faults_advise(scan->faults, err);
}

bool sheet_scan_rows(const TableLayout *layout, RowScan *scan, Error *err)
{
    const Sheet *sheet = layout->body->sheet;
    CellSpan rest = sheet_cells_in(sheet, layout->row_lines);
    size_t limit = scan->sample > 0 ? scan->sample : SIZE_MAX;
    for (uint32_t row = sheet_row_at(sheet, layout->row_lines.bytes);
         rest.first < rest.end && scan->rows < limit; row++) {
        if (!keeps_blank_rows(layout))
            row = rest.first->row;
        CellSpan cells = take_row(&rest, row);
        scan->blank_rows += cells.first == cells.end;
        TRY(read_row(layout, row, cells, scan, err));
    }
    return true;
}
