#include "builder.h"

#include "fitd/base/prefault.h"

enum { CACHE_LINE = 64, PAGE = 4096 };

bool builder_new(size_t width, const Table *parent, TableBuilder **out, Error *err)
{
    Arena arena = {0};
    TableBuilder *builder =
        arena_alloc(&arena, 1, sizeof(TableBuilder) + width * sizeof(Column), err);
    TRY(builder);
    builder->columns = (Column *)(builder + 1);
    builder->table = (Table){.width = width, .columns = builder->columns};
    atomic_init(&builder->references, 1);
    builder->parent = parent ? table_ref(parent) : NULL;
    builder->arena = arena;
    *out = builder;
    return true;
}

bool builder_copy(const Table *table, TableBuilder **out, Error *err)
{
    TRY(builder_new(table->width, table, out, err));
    (*out)->table.rows = table->rows;
    memcpy((*out)->columns, table->columns, table->width * sizeof *table->columns);
    return true;
}

void builder_free(TableBuilder *builder)
{
    Arena arena = builder->arena;
    Table *parent = builder->parent;
    arena_clear(&arena);
    table_unref(parent);
}

/* Long columns start on different cache lines of a page, or the cells of one row would all
 * contend for one set of the cache. */
static inline size_t column_stride(const ColumnSink *sink, size_t rows)
{
    size_t bytes = rows * cell_size(sink->rule->mode);
    if (bytes < PAGE)
        return chunks_of(bytes, sizeof(double)) * sizeof(double);
    return (chunks_of(bytes, CACHE_LINE) | 1) * CACHE_LINE;
}

bool sinks_allocate_cells(Arena *arena, ColumnSink *sinks, size_t count, size_t rows, Error *err)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += column_stride(&sinks[i], rows);
    char *cells;
    TRY(ARENA_NEW(arena, cells, bytes, err) && prefault_in_parallel(cells, bytes, err));
    for (ColumnSink *sink = sinks; sink < sinks + count; sink++) {
        sink->cells = cells;
        cells += column_stride(sink, rows);
        if (stores_codes(sink->rule->mode)) {
            sink->levels = dictionary_new(arena, err);
            TRY(sink->levels);
        }
        if (sink->rule->mode == CELLS_VERBATIM)
            TRY(ARENA_NEW(arena, sink->literals, rows, err));
        if (sink->rule->mode == CELLS_AS_DATES && sink->rule->notation.local_time)
            TRY(ARENA_NEW(arena, sink->offsets, rows, err));
    }
    return true;
}

void column_from_sink(Column *column, const ColumnSink *sink)
{
    column->absent = sink->absent;
    if (holds_numbers(column->type)) {
        column->numbers = sink->cells;
        column->offsets = sink->flags & HAS_UTC_OFFSET ? sink->offsets : NULL;
    } else {
        column->codes = sink->cells;
        column->levels = sink->levels;
        column->literals = sink->literals;
    }
}
