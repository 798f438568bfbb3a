/* Builds a table. The builder lives on as the owner of the table's memory: a Table is the first
 * member of its TableBuilder, so table_ref and table_unref can cast one to the other. */
#pragma once

#include "column.h"
#include "table/cells/cell.h"

#include <stdatomic.h>

typedef struct {
    Table table;
    Column *columns; /* the same array as table.columns, but writable */
    atomic_size_t references;
    Table *parent; /* a table whose names, levels or cells this one shares, or NULL */
    Arena arena;   /* owns everything else, including this struct */
} TableBuilder;

/* Starts a table with zeroed columns and no rows. */
bool builder_new(size_t width, const Table *parent, TableBuilder **out, Error *err);
void builder_free(TableBuilder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TableBuilder, builder_free)

/* Starts a table with the same rows and columns as another, and shares its cells. */
bool builder_copy(const Table *table, TableBuilder **out, Error *err);

/* Gives each sink room for `rows` cells, and a dictionary if it stores codes. */
bool sinks_allocate_cells(Arena *arena, ColumnSink *sinks, size_t count, size_t rows, Error *err);

/* Points a column at the cells in a sink. */
void column_from_sink(Column *column, const ColumnSink *sink);

static inline Table *builder_finish(TableBuilder **builder)
{
    return &g_steal_pointer(builder)->table;
}

/* The columns' names. It is in table.c. */
bool table_names(const Table *table, Arena *arena, Names *out, Error *err);
