/* The inside of a Schema, for the readers and for stored.c. */
#pragma once

#include "builder.h"
#include "fitd/table/schema.h"
#include "name_index.h"

struct Schema {
    Table *headings; /* the columns, with no cells; its arena holds the schema */
    Names names;
    NameIndex index;
    CellRule *rules;
    bool allows_absent; /* a JSON object may lack members, which the columns then mark as absent */
};

/* Starts a table of the schema's columns followed by those in `keep`, with no cells yet. */
bool schema_start_table(const Schema *schema, Names keep, TableBuilder **out, Error *err);

/* Store and load each column's name, type and notation, for schemas and tables. See stored.c. */
bool headings_store(const Table *table, Bundle *bundle, Error *err);
bool headings_load(const Bundle *bundle, TableBuilder **out, Error *err);

/* Fails unless the schema and the input are both baskets, or both ordinary tables. */
bool schema_check_form(const Schema *schema, bool baskets, Error *err);
