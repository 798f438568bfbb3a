/* What the readers share. */
#include "library_model.h"

#include "fitd/table/limits.h"
#include "model/classes.h"

void library_model_clear(LibraryModel *model)
{
    buffer_clear(&model->trees);
    buffer_clear(&model->nodes);
    buffer_clear(&model->sets);
    arena_clear(&model->arena);
}

bool objective_find(const LibraryObjective *known, Text name, const LibraryObjective **out,
                    Error *err)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (; known->name; known++) {
        if (text_equal(name, text_of(known->name))) {
            *out = known;
            return true;
        }
        g_string_append_printf(list, "%s%s", list->len > 0 ? ", " : "", known->name);
    }
    return fail(err, ERR_INVALID, NULL,
                "fitd cannot reproduce the objective %.*s; train with one of %s",
                TEXT_EXCERPT(name), list->str);
}

bool library_model_allocate(LibraryModel *model, double features, double outputs, Error *err)
{
    if (features >= TABLE_MAX_COLUMNS || outputs > MAX_CLASSES)
        return fail(err, ERR_TOO_LARGE, NULL,
                    "a model may have at most %d features and %d classes; train it with fewer",
                    TABLE_MAX_COLUMNS - 1, MAX_CLASSES);
    TRY(require_sound(is_index(features - 1, TABLE_MAX_COLUMNS), "count of features", err));
    TRY(require_sound(is_index(outputs - 1, MAX_CLASSES) &&
                          (outputs > 1) == model->objective->has_many_outputs,
                      "count of classes", err));
    model->n_features = (size_t)features;
    model->outputs = (size_t)outputs;
    return ARENA_NEW(&model->arena, model->features, model->n_features, err) &&
           ARENA_NEW(&model->arena, model->intercepts, model->outputs, err);
}

bool json_read_names(JsonScanner *scanner, Arena *arena, Names *out, Error *err)
{
    g_auto(Buffer) names = {0};
    for (bool more;;) {
        JsonValue item;
        TRY(json_next_item(scanner, &more, err));
        if (!more)
            break;
        TRY(json_value(scanner, &item, err) &&
            require_sound(item.type < JSON_ARRAY, "list of names", err));
        const char *name = arena_text(arena, item.text, err);
        TRY(name && buffer_append(&names, &name, sizeof name, err));
    }
    out->count = COUNT(char *, names);
    out->items = buffer_give_to(&names, arena);
    return true;
}
