#include "fitd/base/excerpt.h"

enum {
    MAX_WHOLE_BYTES = 1 << 20,
    MAX_MEMBER_BYTES = 128 << 10, /* in an object that is not written whole */
    MAX_PAGE_BYTES = 4 << 20,
};

/* A filter that tracks where the producer is in its object. The target is the container that `path`
 * leads to. The first run measures the target's items, and the second writes some of them. */
typedef struct {
    WriterFilter filter; /* first, so that a pointer to it can be cast to the ExcerptFilter */
    char **path;
    size_t path_length;

    size_t depth;   /* of open containers */
    size_t matched; /* how many of those are on the path */
    size_t seen;    /* values so far in the innermost of those */
    bool found, is_array, passed;

    Buffer *sizes; /* a size_t for each of the target's items, filled by the first run */
    bool failed;
    Error *err;

    /* For the second run. */
    size_t first, end; /* the items to write */
    size_t max_bytes;  /* a larger one is left empty */
    GPtrArray *cut;
} ExcerptFilter;

static size_t *sizes_of(const ExcerptFilter *excerpt)
{
    return (size_t *)excerpt->sizes->bytes;
}

static bool in_target(const ExcerptFilter *excerpt)
{
    return excerpt->matched == excerpt->path_length && !excerpt->passed;
}

static bool is_next_step(const ExcerptFilter *excerpt, const char *key)
{
    char index[24];
    if (!key)
        g_snprintf(index, sizeof index, "%zu", excerpt->seen);
    return g_str_equal(key ? key : index, excerpt->path[excerpt->matched]);
}

/* Returns whether the value lies within the target, in its item number `seen - 1`. */
static bool enter(ExcerptFilter *excerpt, const char *key, ValueForm form)
{
    bool inside = in_target(excerpt);
    if (excerpt->depth == excerpt->matched && !excerpt->passed) {
        if (!inside && form != FORM_SCALAR && is_next_step(excerpt, key)) {
            excerpt->found = ++excerpt->matched == excerpt->path_length;
            excerpt->is_array = form == FORM_ARRAY;
            excerpt->seen = 0;
        } else {
            excerpt->seen++;
        }
    }
    excerpt->depth += form != FORM_SCALAR;
    return inside;
}

/* Returns whether the container that ends lay within the target. */
static bool leave(ExcerptFilter *excerpt)
{
    excerpt->passed |= excerpt->depth-- == excerpt->matched;
    return in_target(excerpt);
}

static bool measure_value(WriterFilter *filter, const char *key, ValueForm form, size_t bytes)
{
    ExcerptFilter *excerpt = (ExcerptFilter *)filter;
    if (!enter(excerpt, key, form) || excerpt->failed)
        return false;
    if (excerpt->sizes->length < excerpt->seen * sizeof(size_t))
        excerpt->failed =
            !buffer_append(excerpt->sizes, &(size_t){0}, sizeof(size_t), excerpt->err);
    if (!excerpt->failed)
        sizes_of(excerpt)[excerpt->seen - 1] += bytes + (key ? strlen(key) + sizeof "\"\":" : 1);
    return false;
}

static bool measure_end(WriterFilter *filter)
{
    leave((ExcerptFilter *)filter);
    return false;
}

/* Whether something in the current item is written, with `depth` containers open around it. */
static bool is_wanted(const ExcerptFilter *excerpt, size_t depth)
{
    size_t item = excerpt->seen - 1;
    return item >= excerpt->first && item < excerpt->end &&
           (depth == excerpt->matched || sizes_of(excerpt)[item] <= excerpt->max_bytes);
}

static bool select_value(WriterFilter *filter, const char *key, ValueForm form,
                         size_t bytes G_GNUC_UNUSED)
{
    ExcerptFilter *excerpt = (ExcerptFilter *)filter;
    size_t depth = excerpt->depth;
    if (!enter(excerpt, key, form) || !is_wanted(excerpt, depth))
        return false;
    if (form != FORM_SCALAR && !is_wanted(excerpt, depth + 1))
        g_ptr_array_add(excerpt->cut, g_strdup(key));
    return true;
}

static bool select_end(WriterFilter *filter)
{
    ExcerptFilter *excerpt = (ExcerptFilter *)filter;
    return leave(excerpt) && is_wanted(excerpt, excerpt->depth);
}

static bool run(JsonProducer producer, ExcerptFilter *excerpt, Writer *out, Error *err)
{
    excerpt->depth = excerpt->matched = excerpt->seen = 0;
    excerpt->passed = false;
    out->filter = &excerpt->filter;
    bool written = producer.write(producer.context, out, err);
    out->filter = NULL;
    return written;
}

static bool measure(JsonProducer producer, ExcerptFilter *excerpt, size_t *count, Error *err)
{
    g_auto(Writer) nowhere = {0};
    excerpt->filter = (WriterFilter){measure_value, measure_end};
    excerpt->found = excerpt->path_length == 0;
    excerpt->err = err;
    TRY(run(producer, excerpt, &nowhere, err) && !excerpt->failed);
    excerpt->filter = (WriterFilter){select_value, select_end};
    *count = excerpt->sizes->length / sizeof(size_t);
    return true;
}

static bool write_items(JsonProducer producer, ExcerptFilter *excerpt, Writer *out, const char *key,
                        Error *err)
{
    (excerpt->is_array ? write_array : write_object)(out, key);
    TRY(run(producer, excerpt, out, err));
    write_end(out);
    return true;
}

bool excerpt_write_brief(JsonProducer producer, Writer *out, const char *key, GPtrArray *cut,
                         Error *err)
{
    g_auto(Buffer) sizes = {0};
    ExcerptFilter excerpt = {.sizes = &sizes, .cut = cut};
    size_t bytes = 0;
    TRY(measure(producer, &excerpt, &excerpt.end, err));
    for (size_t i = 0; i < excerpt.end; i++)
        bytes += sizes_of(&excerpt)[i];
    excerpt.max_bytes = bytes > MAX_WHOLE_BYTES ? MAX_MEMBER_BYTES : SIZE_MAX;
    return write_items(producer, &excerpt, out, key, err);
}

/* In place: ~1 stands for a slash, and ~0 for a tilde. */
static void unescape(char *step)
{
    for (const char *from = step; *from; from++) {
        if (from[0] == '~' && (from[1] == '0' || from[1] == '1'))
            *step++ = "~/"[*++from - '0'];
        else
            *step++ = *from;
    }
    *step = '\0';
}

bool excerpt_write_page(JsonProducer producer, const char *pointer, size_t offset, size_t limit,
                        Writer *out, Error *err)
{
    g_auto(GStrv) path = g_strsplit(pointer + (*pointer == '/'), "/", 0);
    for (char **step = path; *step; step++)
        unescape(*step);
    g_auto(Buffer) sizes = {0};
    ExcerptFilter excerpt = {
        .path = path, .path_length = g_strv_length(path), .sizes = &sizes, .max_bytes = SIZE_MAX};
    size_t total;
    TRY(measure(producer, &excerpt, &total, err));
    if (!excerpt.found || excerpt.path_length == 0)
        return fail(
            err, ERR_INVALID, "path",
            "the path \"%.*s\" names no list or object; give a member's name, then any keys "
            "or positions within it, as in /components/0",
            TEXT_EXCERPT(text_of(pointer)));

    excerpt.first = excerpt.end = MIN(offset, total);
    for (size_t bytes = 0; excerpt.end < total && excerpt.end - excerpt.first < limit;
         excerpt.end++) {
        bytes += sizes_of(&excerpt)[excerpt.end];
        if (bytes > MAX_PAGE_BYTES && excerpt.end > excerpt.first)
            break;
    }
    TRY(write_items(producer, &excerpt, out, "items", err));
    write_count(out, "total", total);
    if (excerpt.end < total)
        write_count(out, "next_offset", excerpt.end);
    else
        write_null(out, "next_offset");
    return true;
}
