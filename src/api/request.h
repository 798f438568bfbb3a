/* What handlers share: options from the query, tables from the body, and common parts of replies.
 */
#pragma once

#include "fitd/base/budget.h"
#include "fitd/http/http.h"
#include "fitd/service/models.h"
#include "fitd/table/read.h"

enum {
    STATUS_CREATED = 201,
    STATUS_ACCEPTED = 202,
    STATUS_NO_CONTENT = 204,
    STATUS_NOT_MODIFIED = 304
};

extern const ParamTable page_params;

/* Each parses the query, and refuses a parameter that it does not know. */
bool bind_query(HttpCall *call, const ParamTable *table, void *values, Error *err);
bool bind_page(HttpCall *call, Page *page, Error *err);
bool bind_no_params(HttpCall *call, Error *err);

/* Parses a query that has the table reader's options as well as the call's own, and describes
 * the body as an Upload. `own` may be NULL. */
bool bind_upload(HttpCall *call, const ParamTable *own, void *values, Upload *out, Error *err);

/* Describes the body as an Upload with these options for the table reader, which may be NULL. */
bool make_upload(HttpCall *call, const ParamTree *options, Upload *out, Error *err);

/* Refuses the table reader's options, for a call that names a stored data set and so has no
 * table to read. */
bool refuse_read_options(const HttpCall *call, Error *err);

/* The body as a JSON object, which the call's arena keeps. `example` is shown in errors. */
bool parse_body(HttpCall *call, const char *example, cJSON **out, Error *err);

/* Copies the members of one object into another; a name that is in both is an error.
 * Each is looked up in turn, so `from` must be small. */
bool merge_members(cJSON *into, const cJSON *from, Error *err);

/* Loads the version that the path's {ref} names. */
bool load_model(const HttpCall *call, ModelRef *ref, LoadedModel *out, Error *err);

/* Opens a serving reply with `model` and `version`. */
void begin_serving_reply(HttpCall *call, const ModelRef *ref, const LoadedModel *loaded);

void add_count_header(HttpCall *call, const char *name, uint64_t count);

/* Writes a warning as {code, message}, where there is no room for its remedies. */
void write_brief_warning(Writer *out, const char *code, const char *message);
