/* What errors and warnings say of a workbook. */
#include "fitd/base/remedy.h"
#include "sheet.h"

static bool needs_sheet(const Error *err)
{
    return blames_input(err) && !g_str_has_prefix(err->message, "sheet \"");
}

bool error_at_cell(Error *err, const Sheet *sheet, uint32_t row, uint32_t column)
{
    if (!needs_sheet(err))
        return false;
    err->line = row + 1;
    error_reword(err, "sheet \"%.*s\", cell %s: %s", TEXT_EXCERPT(text_of(sheet->name)),
                 cell_name(row, column).text, err->message);
    return false;
}

static void add_sheet_remedies(char remedies[REMEDIES_SIZE], Warning *warning, Names sheets)
{
    for (size_t i = 0; i < sheets.count; i++) {
        g_autofree char *label =
            g_strdup_printf("Read sheet \"%.*s\"", TEXT_EXCERPT(text_of(sheets.items[i])));
        Remedy remedy = REMEDY(label, word_option("sheet", sheets.items[i]));
        if (remedies)
            remedies_extend(remedies, &remedy, 1);
        else
            warning_add_remedies(warning, &remedy, 1);
    }
}

bool offer_sheets(Error *err, Names sheets)
{
    if (sheets.count == 0)
        return false;
    g_autofree char *names = names_join(sheets);
    error_reword(err, "%s; the option sheet may name %s", err->message, names);
    add_sheet_remedies(err->remedies, NULL, sheets);
    return false;
}

bool error_in_sheet(Error *err, const Sheet *sheet)
{
    if (!sheet || !needs_sheet(err))
        return false;
    error_reword(err, "sheet \"%.*s\": %s", TEXT_EXCERPT(text_of(sheet->name)), err->message);
    return !*err->remedies && offer_sheets(err, sheet->others);
}

static void warn_of_other_sheets(const Sheet *sheet, Warnings *warnings)
{
    if (sheet->others.count == 0)
        return;
    g_autofree char *names = names_join(sheet->others);
    Warning *warning = warn(warnings, "sheet_assumed",
                            "sheet \"%.*s\" was read; the workbook also has %s, which the option "
                            "sheet may name",
                            TEXT_EXCERPT(text_of(sheet->name)), names);
    add_sheet_remedies(NULL, warning, sheet->others);
}

static void warn_of_errors(const Sheet *sheet, CellSpan cells, Warnings *warnings)
{
    const SheetCell *first = NULL;
    size_t count = 0;
    for (const SheetCell *cell = cells.first; cell < cells.end; cell++)
        if (cell->kind == CELL_ERROR && count++ == 0)
            first = cell;
    if (first)
        warn(warnings, "error_cells",
             "sheet \"%.*s\" has cells with errors (%zu), which were read as missing values; the "
             "first is %s, with %.*s",
             TEXT_EXCERPT(text_of(sheet->name)), count, cell_name(first->row, first->column).text,
             TEXT_EXCERPT(dictionary_text(sheet->strings, first->text)));
}

static void warn_of_merges(const Sheet *sheet, CellSpan cells, Warnings *warnings)
{
    for (size_t i = 0; i < sheet->merge_count && cells.first < cells.end; i++) {
        CellRange merge = sheet->merges[i];
        if (merge.last.row < cells.first->row || merge.first.row > cells.end[-1].row)
            continue;
        warn(warnings, "merged_cells",
             "sheet \"%.*s\" has merged cells, such as %s:%s, whose value was read in the first "
             "cell alone; if it holds for them all, unmerge and fill them",
             TEXT_EXCERPT(text_of(sheet->name)),
             cell_name(merge.first.row, merge.first.column).text,
             cell_name(merge.last.row, merge.last.column).text);
        return;
    }
}

void sheet_warn(const TableLayout *layout, Warnings *warnings)
{
    const Sheet *sheet = layout->body->sheet;
    if (!sheet || !warnings)
        return;
    warn_of_other_sheets(sheet, warnings);
    if (sheet->has_only_zero_formulas)
        warn(warnings, "formulas_zero",
             "every formula in sheet \"%.*s\" has the result 0, as when a program writes formulas "
             "without calculating them; recalculate and save the workbook in a spreadsheet program",
             TEXT_EXCERPT(text_of(sheet->name)));
    if (layout->kind == LAYOUT_BASKETS)
        return;
    CellSpan cells = sheet_cells_in(sheet, layout->row_lines);
    warn_of_errors(sheet, cells, warnings);
    warn_of_merges(sheet, cells, warnings);
}
