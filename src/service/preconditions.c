#include "preconditions.h"

#include "parts.h"

#include <inttypes.h>

void set_entity_tag(Conditional *conditional, int64_t generation, int64_t revision)
{
    if (conditional)
        g_snprintf(conditional->tag, sizeof conditional->tag, "\"%" PRIx64 "-%" PRIx64 "\"",
                   (uint64_t)generation, (uint64_t)revision);
}

/* A tag matches in its weak form too, since a proxy that compresses a reply weakens its tag. */
bool header_has_tag(const char *header, const char *tag)
{
    return *tag && (text_equal(text_trim(text_of(header)), text_of("*")) || strstr(header, tag));
}

bool check_if_match(const Conditional *conditional, const char *name, Error *err)
{
    if (!conditional->if_match || header_has_tag(conditional->if_match, conditional->tag))
        return true;
    return fail(err, ERR_PRECONDITION, "If-Match",
                *conditional->tag
                    ? "the data set \"%s\" has changed since it was read, and was left as it is"
                    : "the data set \"%s\" no longer exists",
                name);
}

bool check_preconditions(Service *service, const char *name, Conditional *conditional, Error *err)
{
    if (!conditional || (!conditional->if_match && !conditional->if_none_match))
        return true;
    g_auto(Arena) arena = {0};
    const DatasetRecord *record;
    TRY(store_find_dataset(service->store, name, &arena, &record, err));
    *conditional->tag = '\0';
    if (record)
        set_entity_tag(conditional, record->generation, record->revision);
    TRY(check_if_match(conditional, name, err));
    if (conditional->if_none_match && header_has_tag(conditional->if_none_match, conditional->tag))
        return fail(err, ERR_PRECONDITION, "If-None-Match",
                    "there is already a data set \"%s\"; choose another name", name);
    return true;
}
