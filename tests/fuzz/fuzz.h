/* Fuzz targets, and the properties that they share. A target aborts where a property fails.
 * libFuzzer drives them through libfuzzer.c, and Check through replay.c. */
#pragma once

#include "fitd/base/bundle.h"
#include "fitd/base/document.h"

/* Changes bytes in place, and returns their new count, which is at most `room`. */
typedef size_t (*Mutator)(uint8_t *bytes, size_t count, size_t room);

typedef struct {
    const char *name; /* of its folder in inputs/, and its dictionary in words/ */
    void (*run)(Text input);

    /* Adds the seeds that cannot be typed, as GBytes. May be NULL. */
    void (*make_seeds)(GPtrArray *seeds);

    /* Applies a mutator in a way that suits the format. May be NULL. */
    size_t (*mutate)(uint8_t *bytes, size_t count, size_t room, unsigned choice, Mutator mutator);
} FuzzTarget;

extern const FuzzTarget delimited_target, json_target, request_target, stored_target,
    tensors_target, workbook_target, lightgbm_target, xgboost_target;

enum { FUZZ_TARGETS = 8 };
extern const FuzzTarget *const fuzz_targets[FUZZ_TARGETS];

/* Runs the target under a small memory budget, all of which it must give back. */
void fuzz_run(const FuzzTarget *target, Text input);

/* The target's generated seeds, as GBytes. */
GPtrArray *fuzz_seeds(const FuzzTarget *target);

G_NORETURN void property_failed(const char *file, int line, const char *claim, const char *detail);

#define require(claim) ((claim) ? (void)0 : property_failed(__FILE__, __LINE__, #claim, ""))

/* Both expect an `Error err` in scope. A user's input may be refused, but only as the user's
 * fault, and with a message. */
#define require_ok(call)                                                                           \
    ((call) ? (void)0 : property_failed(__FILE__, __LINE__, #call, err.message))
#define accepted(call) (err = (Error){.kind = ERR_INTERNAL}, (call) || (check_refusal(&err), false))
void check_refusal(const Error *err);

/* Removes and returns the text up to the separator, or all of it, and drops the separator. */
Text take_until(Text *text, char separator);

/* What a writer made, which must be strict JSON. */
cJSON *parse_written(Writer *out);

/* Requires that the number is what the C library reads, if that reads all of the spelling. */
void check_number(Text spelling, double number);

Sink sink_into(GByteArray *bytes);

static inline Text array_text(const GByteArray *bytes)
{
    return (Text){(const char *)bytes->data, bytes->len};
}
