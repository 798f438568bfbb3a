#include "fuzz.h"

#include "fitd/base/budget.h"

#include <stdio.h>
#include <stdlib.h>

enum { BUDGET_BYTES = 128 << 20 };

const FuzzTarget *const fuzz_targets[FUZZ_TARGETS] = {
    &delimited_target, &json_target,     &request_target,  &stored_target,
    &tensors_target,   &workbook_target, &lightgbm_target, &xgboost_target};

void fuzz_run(const FuzzTarget *target, Text input)
{
    size_t used_before = budget_used();
    budget_set_limit(BUDGET_BYTES);
    target->run(input);
    require(budget_used() == used_before);
}

GPtrArray *fuzz_seeds(const FuzzTarget *target)
{
    GPtrArray *seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    if (target->make_seeds)
        target->make_seeds(seeds);
    return seeds;
}

void property_failed(const char *file, int line, const char *claim, const char *detail)
{
    (void)fprintf(stderr, "%s:%d: does not hold: %s\n%s\n", file, line, claim, detail);
    abort();
}

void check_refusal(const Error *err)
{
    if (error_status(err->kind) >= 500)
        property_failed(__FILE__, __LINE__, "input is refused with a 4xx", err->message);
    require(err->message[0] != '\0');

    g_auto(Writer) reply = {0};
    write_object(&reply, NULL);
    write_error(&reply, err);
    write_end(&reply);
    cJSON_Delete(parse_written(&reply));
}

Text take_until(Text *text, char separator)
{
    const char *found = memchr(text->bytes, separator, text->length);
    Text taken = {text->bytes, found ? (size_t)(found - text->bytes) : text->length};
    size_t passed = taken.length + (found != NULL);
    *text = (Text){text->bytes + passed, text->length - passed};
    return taken;
}

cJSON *parse_written(Writer *out)
{
    Error err;
    cJSON *document;
    require_ok(writer_finish(out, &err));
    require_ok(document_parse(buffer_text(&out->buffer), &document, &err));
    return document;
}

void check_number(Text spelling, double number)
{
    g_autofree char *text = g_strndup(spelling.bytes, spelling.length);
    char *end;
    double expected = strtod(text, &end);
    if (end > text && *end == '\0' && number != expected)
        property_failed(__FILE__, __LINE__, "a number is what strtod reads", text);
}

static bool append(void *array, const void *bytes, size_t count, Error *err G_GNUC_UNUSED)
{
    g_byte_array_append(array, bytes, (guint)count);
    return true;
}

Sink sink_into(GByteArray *bytes)
{
    return (Sink){append, bytes};
}
