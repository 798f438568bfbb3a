/* The names, types and notations that a model expects of the rows it is sent. Immutable. */
#pragma once

#include "fitd/table/faults.h"
#include "fitd/table/table.h"

typedef struct Schema Schema;

/* Makes a schema of all the table's columns, in order. The columns need only names and types, and
 * the table may be freed afterwards. */
bool schema_of(const Table *table, Schema **out, Error *err);

/* A copy of the schema that ends with a column of numbers of this name, unless it has that column
 * already. */
bool schema_with_number(const Schema *schema, const char *name, Schema **out, Error *err);

/* A schema for the functions that read optional columns. Like those in `keep`, these are read as
 * categories spelt as they were typed. Unlike those, they may be absent, and no cell of theirs is
 * an error. */
bool schema_of_optional(Names names, Schema **out, Error *err);

/* A copy of the schema whose last column has this name, which no other may have. */
bool schema_rename_last(const Schema *schema, const char *name, Schema **out, Error *err);

void schema_free(Schema *schema);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Schema, schema_free)

/* The columns, as a table of no rows. A reference to it keeps the schema alive. */
const Table *schema_headings(const Schema *schema);
Names schema_names(const Schema *schema);
ColumnType schema_type(const Schema *schema, size_t column);

/* Finds a column as table_find does. */
bool schema_find(const Schema *schema, const char *name, const char *field, size_t *index,
                 Error *err);

/* Whether a column of this name would be read as one of the schema's. */
bool schema_has(const Schema *schema, const char *name);

/* Marks a column as binary, so that 0/1, false/true and no/yes are all accepted in it. The mark is
 * not stored. Only the schema's owner may call this, before the schema is shared. */
void schema_mark_indicator(Schema *schema, size_t column);
bool schema_is_indicator(const Schema *schema, size_t column);

/* Has one column disregard the table's own words for a missing value. The same rules apply. */
void schema_ignore_missing_words(Schema *schema, size_t column);

/* The arrays' names begin with "schema.". Loading verifies all that it reads, and keeps no pointer
 * into the bundle. */
bool schema_store(const Schema *schema, Bundle *bundle, Error *err);
bool schema_load(const Bundle *bundle, Schema **out, Error *err);

/* Whether a list of columns to keep is "*", which stands for all that the input has. */
static inline bool keeps_all(Names keep)
{
    return keep.count == 1 && strcmp(keep.items[0], "*") == 0;
}

/* Like table_read_as, for a table that is already in memory. */
bool table_conform(const Table *table, const Schema *schema, Names keep, Table **out, Error *err);

/* The same, but the error of a cell goes to `faults`. Bad rows keep their places in the table. */
bool table_conform_rows(const Table *table, const Schema *schema, Names keep, RowFaults *faults,
                        Table **out, Error *err);

/* Like table_read_optional, for a table that is already in memory. */
bool table_conform_optional(const Table *table, const Schema *optional, Table **out, Error *err);

/* A data set keeps a number's value and not its spelling, so 1.10 has become 1.1, and NA a missing
 * value. For a column that table_conform converted to a category, this replaces each cell with the
 * level in `known` that has the same value. It fails if several levels do. */
bool column_respell(const Column *column, size_t rows, Names known, Arena *arena, Column *out,
                    Error *err);
