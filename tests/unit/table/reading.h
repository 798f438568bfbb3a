/* Reads tables for the tests of this layer. What these return lasts until the test ends.
 * `options` is NULL or a JSON object, written with ' for ". */
#pragma once

#include "fitd/table/read.h"
#include "support/test.h"

Upload upload_of(const char *body, const char *options);

bool try_read(const char *body, const char *options, const Table **out, Error *err);
const Table *must_read(const char *body, const char *options);

/* The codes of the warnings that reading gives, each followed by a space. */
const char *warning_codes(const char *body, const char *options);

const Schema *schema_from(const char *body, const char *options);

/* `keep` is one name or NULL. */
bool try_read_as(const Schema *schema, const char *body, const char *options, const char *keep,
                 const Table **out, Error *err);

const Table *must_append(const Table *table, const char *body, const char *options);
const Table *must_append_warning(const Table *table, const char *body, const char *options,
                                 Warnings *warnings);

/* The table after saving and loading. */
const Table *saved_and_loaded(const Table *table);

/* Names and types, then rows: "a:number b:category [[1,'x']]". */
const char *table_text(const Table *table);

/* The rows alone. */
const char *rows_text(const Table *table);

const cJSON *profile_of(const Table *table);

/* Ends the one open object, and parses it. */
const cJSON *finish_object(Writer *out);

const Table *keep_table(Table *table);
