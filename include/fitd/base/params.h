/* Parameter tables. One row gives a parameter's type, default, range and help; validation, query
 * parsing, stored requests, /v1/algorithms and /openapi.json all come from it.
 *
 *     static const Param rows[] = {
 *         PARAM_INT(ForestParams, n_estimators, .initial = "100", .min = 1, .max = 5000,
 *                   .help = "More trees give steadier predictions."),
 *     };
 *
 * Any value may arrive as a string, as it does from a query: "3", "true", "a,b" or "[[1,2]]". */
#pragma once

#include "fitd/base/number.h"
#include "fitd/base/writer.h"

#include <math.h>

/* A nested value, such as starting centres. Read it with the tree_ functions below. */
typedef struct cJSON ParamTree;

/* An int64_t, or the index of a word, that was given as null. */
#define PARAM_UNSET (-1)

/* A number, or one of the row's words. */
typedef struct {
    int word;      /* its index, or PARAM_UNSET */
    double number; /* NAN for a word or null */
    bool whole;    /* typed with no point or exponent, so a count and not a fraction */
} NumberOrWord;

typedef enum {
    PARAM_KIND_INT,    /* int64_t, never negative; null is PARAM_UNSET */
    PARAM_KIND_REAL,   /* double; null is NAN */
    PARAM_KIND_BOOL,   /* bool */
    PARAM_KIND_CHOICE, /* int or an enum, the index among the words; null is PARAM_UNSET */
    PARAM_KIND_MIXED,  /* NumberOrWord */
    PARAM_KIND_STRING, /* const char *; null is NULL */
    PARAM_KIND_NAMES,  /* Names, from a list or from "a,b"; null has NULL items */
    PARAM_KIND_TREE,   /* const ParamTree *: one of the words, a list or an object; null is NULL */
} ParamKind;

typedef struct {
    const char *name;
    ParamKind kind;
    size_t offset;
    const char *initial;      /* the default, spelt as in a query; NULL for null */
    bool nullable;            /* implied by a default of null */
    double min, max;          /* both inclusive; a max of 0 means none */
    bool above_min;           /* excludes min itself */
    const char *const *words; /* PARAM_WORDS("gini", "entropy") */
    bool pairs;               /* names that are KEY:VALUE, and may also come as an object */
    const char *help;
} Param;

typedef struct {
    const Param *rows;
    size_t count;
    size_t size; /* of the struct that holds the values */
} ParamTable;

/* clang-format off */
#define PARAM_ROW(kind_, Type, member, ...)                                                        \
    {.name = #member, .kind = (kind_), .offset = offsetof(Type, member), __VA_ARGS__}
#define PARAM_TABLE(Type, rows) {rows, G_N_ELEMENTS(rows), sizeof(Type)}
/* clang-format on */
#define PARAM_INT(...) PARAM_ROW(PARAM_KIND_INT, __VA_ARGS__)
#define PARAM_REAL(...) PARAM_ROW(PARAM_KIND_REAL, __VA_ARGS__)
#define PARAM_BOOL(...) PARAM_ROW(PARAM_KIND_BOOL, __VA_ARGS__)
#define PARAM_CHOICE(...) PARAM_ROW(PARAM_KIND_CHOICE, __VA_ARGS__)
#define PARAM_MIXED(...) PARAM_ROW(PARAM_KIND_MIXED, __VA_ARGS__)
#define PARAM_STRING(...) PARAM_ROW(PARAM_KIND_STRING, __VA_ARGS__)
#define PARAM_NAMES(...) PARAM_ROW(PARAM_KIND_NAMES, __VA_ARGS__)
#define PARAM_TREE(...) PARAM_ROW(PARAM_KIND_TREE, __VA_ARGS__)
#define PARAM_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The page of a list that a request asks for, in int64_t members `limit` and `offset`. */
#define PARAM_PAGE(Type)                                                                           \
    PARAM_INT(Type, limit, .initial = "100", .help = "The most entries to return."),               \
        PARAM_INT(Type, offset, .initial = "0", .help = "How many entries to pass over.")

const Param *params_find(const ParamTable *table, const char *name);

/* Fills `values` from the defaults and the members of `given`, which may be NULL. Strings, names
 * and trees are copied into the arena. An unknown member is an error that suggests a name. */
bool params_bind(const ParamTable *table, const ParamTree *given, Arena *arena, void *values,
                 Error *err);

/* Gives each member of `given` to the first table that has its name, for a query that mixes several
 * tables. parts[i] receives an object, owned by the arena, to bind to tables[i]. */
bool params_split(const ParamTable *const *tables, size_t count, const ParamTree *given,
                  Arena *arena, ParamTree **parts, Error *err);

/* Writes the values as an object that binds to the same values again. */
void params_write(const ParamTable *table, const void *values, Writer *out, const char *key);

/* Writes the table as a list of {name, type, default, help, ...}. */
void params_describe(const ParamTable *table, Writer *out, const char *key);

/* A query has no null, and spells a tree as a string. */
typedef enum { PARAM_IN_BODY, PARAM_IN_QUERY } ParamPlace;

/* Writes what the row accepts, as members of an open JSON Schema. */
void param_write_schema(const Param *param, ParamPlace place, Writer *out);

/* NULL unless the tree is a single word. */
const char *tree_word(const ParamTree *tree);

/* A string, number or boolean as it was typed, or else NULL. It may point into `storage`. */
const char *tree_spelling(const ParamTree *tree, char storage[NUMBER_TEXT_SIZE]);

bool tree_is_list(const ParamTree *tree);
bool tree_is_object(const ParamTree *tree);
bool tree_is_bool(const ParamTree *tree);

/* NaN unless the tree came as a JSON number. */
double tree_number(const ParamTree *tree);

/* The name of an object's member. */
const char *tree_key(const ParamTree *member);

/* Parses JSON into a tree that the arena owns. Errors blame the parameter `field`. */
bool tree_parse(Text json, const char *field, Arena *arena, const ParamTree **out, Error *err);

/* Whether an object, which may be NULL, has the key. */
bool tree_has(const ParamTree *tree, const char *key);

/* The entries of a list or object; 0 for anything else. */
size_t tree_count(const ParamTree *tree);

/* Finds one child for each name. A list must have one entry for each name. In an object, an absent
 * name gives NULL and an unknown key is an error. Errors blame the parameter `field`. */
bool tree_children(const ParamTree *tree, Names names, const char *field, const ParamTree **out,
                   Error *err);

/* Finds one number for each name, in the same way. A value stays as it is if its name is absent or
 * the tree is NULL. With a single name, the tree may be a bare number. */
bool tree_numbers(const ParamTree *tree, Names names, const char *field, double *values,
                  Error *err);

/* Steps through a list or object. Each returns NULL at the end. */
const ParamTree *tree_first(const ParamTree *tree);
const ParamTree *tree_next(const ParamTree *branch);
