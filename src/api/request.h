/* What handlers share: options from the query, tables from the body, and common parts of replies.
 */
#pragma once

#include "fitd/base/budget.h"
#include "fitd/http/http.h"
#include "fitd/service/models.h"

enum {
    STATUS_CREATED = 201,
    STATUS_ACCEPTED = 202,
    STATUS_NO_CONTENT = 204,
    STATUS_NOT_MODIFIED = 304
};

extern const ParamTable page_params;

/* Each parses the query, and refuses a parameter that it does not know. */
bool bind_query(HttpCall *call, const ParamTable *table, void *values, Error *err);
bool bind_no_params(HttpCall *call, Error *err);

/* Parses a query that has the table reader's options as well as `params`, and describes
 * the body as an Upload. `params` may be NULL. */
bool bind_upload(HttpCall *call, const ParamTable *params, void *values, Upload *out, Error *err);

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

/* Parses the path's {ref} or, under /v2, its {name} and {version}. */
bool path_model_ref(const HttpCall *call, ModelRef *out, Error *err);

/* Refuses a data set that the caller's token does not cover. api_admit has checked those in the
 * path and the query, so this is for one that a body names. `name` may be NULL. */
bool require_dataset(const HttpCall *call, const char *name, const char *field, Error *err);

/* Loads the version that the path names. */
bool load_model(const HttpCall *call, ModelRef *ref, LoadedModel *out, Error *err);

/* Opens a serving reply with `model` and `version`. */
void begin_serving_reply(HttpCall *call, const ModelRef *ref, const LoadedModel *loaded);

void add_count_header(HttpCall *call, const char *name, uint64_t count);

/* Writes a warning as {code, message}, where there is no room for its remedies. */
void write_brief_warning(Writer *out, const char *code, const char *message);

/* Leaves the claim empty if the call has no Idempotency-Key. Call it before the body is dropped. */
bool claim_idempotency_key(const HttpCall *call, IdempotencyClaim *claim, Error *err);

/* How long a call waits for a job to end. */
typedef struct {
    int64_t job;
    double wait; /* in seconds */
} JobWait;

/* The query option `wait`, bound to a JobWait. */
extern const ParamTable wait_params;

/* Answers the call that submitted the job. The JobWait must be in the call's arena. */
bool answer_submission(HttpCall *call, JobWait *wait, Error *err);
