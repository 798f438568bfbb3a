/* The names, types and notations that a model expects of the rows it is sent. Immutable. */
#pragma once

#include "fitd/table/table.h"

typedef struct Schema Schema;

/* Of all the table's columns, in order. The table need not outlive it, and its columns
 * need only names and types. */
bool schema_of(const Table *table, Schema **out, Error *err);
void schema_free(Schema *schema);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Schema, schema_free)

Names schema_names(const Schema *schema);
ColumnType schema_type(const Schema *schema, size_t column);

/* Marks a column as one of 0 and 1 or of false and true, where either, or no and yes, may stand
 * for those. The mark is not stored. Only for the schema's owner, before it is shared. */
void schema_mark_indicator(Schema *schema, size_t column);
bool schema_is_indicator(const Schema *schema, size_t column);

/* Under names that begin "schema.". Loading verifies all that it reads, and keeps no pointer into
 * the bundle. */
bool schema_store(const Schema *schema, Bundle *bundle, Error *err);
bool schema_load(const Bundle *bundle, Schema **out, Error *err);

/* Whether a list of columns to keep is "*", which stands for all that the input has. */
static inline bool keeps_all(Names keep)
{
    return keep.count == 1 && strcmp(keep.items[0], "*") == 0;
}

/* What table_read_as does, for a table that is already in memory. */
bool table_conform(const Table *table, const Schema *schema, Names keep, Table **out, Error *err);

/* A stored number has lost its spelling: 1.10 is 1.1, and NA a gap. This spells each cell of a
 * column with `spelt_from` as the one of `known` that has its value, and fails if several have. */
bool column_respell(const Column *column, size_t rows, Names known, Arena *arena, Column *out,
                    Error *err);
