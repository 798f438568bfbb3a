#pragma once

#include "draft.h"
#include "fitd/table/schema.h"
#include "name_index.h"

struct Schema {
    Table *heads; /* the columns, with no cells; its arena holds the schema */
    Names names;
    NameIndex index;
    Rule *rules;
};

/* A table of the schema's columns and then those to keep, with no cells yet. */
bool schema_draft(const Schema *schema, Names keep, Draft **out, Error *err);

/* The stored form of what describes each column, for schemas and tables alike. */
bool heads_store(const Table *table, Bundle *bundle, Error *err);
bool heads_load(const Bundle *bundle, Draft **out, Error *err);

/* Baskets and other tables cannot stand for each other. */
bool schema_check_form(const Schema *schema, bool baskets, Error *err);
