#include "classes.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    double number; /* INFINITY unless the name is a number */
    uint32_t first_code;
} SortedClass;

static int compare_classes(const void *left, const void *right)
{
    const SortedClass *a = left, *b = right;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return strcmp(a->name, b->name);
}

/* Numbers the distinct cells in order of first appearance. */
static bool number_labels(const Column *target, size_t rows, Dictionary *seen, uint32_t *of_row,
                          Error *err)
{
    for (size_t row = 0; row < rows; row++) {
        char digits[NUMBER_TEXT_SIZE];
        TRY(dictionary_add(seen, label_at(target, row, digits), &of_row[row], err));
        if (seen->count > MAX_CLASSES)
            return fail(err, ERR_INVALID, "target",
                        "the target \"%s\" has over %d classes; group them, or use regression",
                        target->name, MAX_CLASSES);
    }
    if (seen->count < 2)
        return fail(err, ERR_INVALID, "target",
                    "the target \"%s\" has only one class, \"%.*s\"; a classifier needs rows of at "
                    "least two",
                    target->name, TEXT_EXCERPT(dictionary_text(seen, 0)));
    return true;
}

static bool are_false_and_true(Names names)
{
    return names.count == 2 && g_str_equal(names.items[0], "false") &&
           g_str_equal(names.items[1], "true");
}

bool classes_of(const Column *target, size_t rows, Arena *arena, Classes *out,
                const uint32_t **of_row, Error *err)
{
    Dictionary *seen = dictionary_new(arena, err);
    uint32_t *labels;
    TRY(seen && ARENA_NEW(arena, labels, rows, err) &&
        number_labels(target, rows, seen, labels, err));

    SortedClass sorted[MAX_CLASSES];
    for (uint32_t c = 0; c < seen->count; c++) {
        Text name = dictionary_text(seen, c);
        sorted[c] = (SortedClass){name.bytes, INFINITY, c};
        number_parse(name.bytes, name.length, &sorted[c].number);
    }
    qsort(sorted, seen->count, sizeof *sorted, compare_classes);

    const char **names;
    double *numbers;
    uint32_t rank[MAX_CLASSES];
    Dictionary *in_order = dictionary_new(arena, err);
    TRY(in_order);
    TRY(ARENA_NEW(arena, names, seen->count, err) && ARENA_NEW(arena, numbers, seen->count, err));
    for (uint32_t c = 0; c < seen->count; c++) {
        names[c] = sorted[c].name;
        numbers[c] = sorted[c].number;
        TRY(dictionary_add(in_order, text_of(names[c]), &rank[sorted[c].first_code], err));
    }
    for (size_t row = 0; row < rows; row++)
        labels[row] = rank[labels[row]];
    Classes classes = {.names = {names, seen->count},
                       .numbers = target->type == COLUMN_NUMBER ? numbers : NULL};
    classes.booleans = column_is_boolean(target) && are_false_and_true(classes.names);
    TRY(level_index_new(in_order, arena, &classes.index, err));
    *out = classes;
    *of_row = labels;
    return true;
}

size_t classes_find(const Classes *classes, const char *name)
{
    if (classes->names.count == 0 || !g_utf8_validate(name, -1, NULL))
        return NOT_FOUND;
    uint32_t class = level_index_find(classes->index, text_of(name));
    return class == NO_CODE ? NOT_FOUND : class;
}

bool classes_choose(const Classes *classes, const char *name, uint32_t *out, Error *err)
{
    if (!name) {
        *out = classes->names.count > 2    ? NO_CODE
               : classes->names.count == 2 ? classes->positive
                                           : 0;
        return true;
    }
    if (classes->names.count == 0)
        return fail(err, ERR_INVALID, "class", "class applies only to a classifier; leave it out");
    size_t label = classes_find(classes, name);
    if (label == NOT_FOUND) {
        g_autofree char *known = names_join(classes->names);
        return fail(err, ERR_INVALID, "class", "the model has no class \"%.*s\"; choose among %s",
                    TEXT_EXCERPT(text_of(name)), known);
    }
    *out = (uint32_t)label;
    return true;
}

bool classes_store(const Classes *classes, Bundle *bundle, Error *err)
{
    TRY(names_store(classes->names, bundle, "classes", err));
    if (classes->names.count == 2)
        TRY(bundle_put_size(bundle, "positive", classes->positive, err));
    if (classes->booleans)
        TRY(bundle_put_size(bundle, "class_booleans", 1, err));
    return BUNDLE_COPY(bundle, "class_numbers", classes->numbers,
                       classes->numbers ? classes->names.count : 0, err);
}

bool classes_load(const Bundle *bundle, Arena *arena, Classes *out, Error *err)
{
    Classes classes = {0};
    const Dictionary *dictionary;
    TRY(names_load(bundle, "classes", arena, &dictionary, &classes.names, err));
    TRY(bundle_require(classes.names.count <= MAX_CLASSES, "classes", err));
    TRY(level_index_new(dictionary, arena, &classes.index, err));
    if (bundle_count(bundle, "class_numbers") > 0)
        TRY(BUNDLE_GET(bundle, "class_numbers", classes.numbers, classes.names.count, err));
    size_t positive = 1; /* in a model from a release that stored none */
    if (bundle_count(bundle, "positive") > 0)
        TRY(bundle_size(bundle, "positive", 1, &positive, err));
    classes.positive = (uint32_t)positive;
    classes.booleans = bundle_count(bundle, "class_booleans") > 0;
    TRY(bundle_require(!classes.booleans || (are_false_and_true(classes.names) && !classes.numbers),
                       "class_booleans", err));
    *out = classes;
    return true;
}

void write_class(Writer *out, const char *key, const Classes *classes, size_t class)
{
    if (classes->numbers)
        write_number(out, key, classes->numbers[class]);
    else if (classes->booleans && class < 2)
        write_bool(out, key, class == 1);
    else
        write_string(out, key, classes->names.items[class]);
}

void write_classes(Writer *out, const char *key, const Classes *classes)
{
    write_array(out, key);
    for (size_t class = 0; class < classes->names.count; class ++)
        write_class(out, NULL, classes, class);
    write_end(out);
}
