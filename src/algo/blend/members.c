#include "members.h"

#include "fitd/algo/blend.h"

typedef struct {
    const char *algorithm;
    const ParamTree *params;
    double weight;
    int64_t rounds;
} BlendMemberKeys;

static const Param member_rows[] = {
    PARAM_STRING(BlendMemberKeys, algorithm, .help = "An algorithm for the same task."),
    PARAM_TREE(BlendMemberKeys, params, .help = "Its parameters."),
    PARAM_REAL(BlendMemberKeys, weight, .above_min = true, .max = 100,
               .help = "By default, all weigh the same and sum to 1."),
    PARAM_INT(BlendMemberKeys, rounds, .min = 1,
              .help = "The rounds of a member that would stop early."),
};

static const ParamTable member_params = PARAM_TABLE(BlendMemberKeys, member_rows);

static bool bind_member(BlendMemberKeys keys, Task task, size_t count, Arena *arena,
                        BlendMember *out, Error *err)
{
    const Algorithm *algorithm;
    TRY(algorithm_find(keys.algorithm, &algorithm, err));
    if (!algorithm->tasks[task] || algorithm == &blend_algorithm || algorithm == &auto_algorithm)
        return fail(err, ERR_INVALID, "members",
                    "%s cannot be a member of a blend for %s; take it out", algorithm->name,
                    task_names[task]);
    const void *params;
    TRY(algorithm_bind_params(algorithm, keys.params, arena, &params, err));
    if (task_properties[task].has_classes && algorithm->lacks_probabilities &&
        algorithm->lacks_probabilities(params))
        return fail(err, ERR_INVALID, "members",
                    "a blend needs its members' probabilities; give %s probability=true",
                    algorithm->name);
    *out = (BlendMember){algorithm, params, isnan(keys.weight) ? 1 / (double)count : keys.weight,
                         .rounds = keys.rounds == PARAM_UNSET ? 0 : (size_t)keys.rounds};
    return true;
}

bool blend_members_of(const ProblemShape *shape, Arena *arena, BlendMembers *out, Error *err)
{
    static const char *const defaults[] = {"gradient_boosting", "random_forest"};
    const ParamTree *list = ((const BlendParams *)shape->params)->members;
    out->count = list ? tree_count(list) : G_N_ELEMENTS(defaults);
    if (list && (!tree_is_list(list) || out->count == 0 || out->count > MAX_BLEND_MEMBERS))
        return fail(err, ERR_INVALID, "members",
                    "members must list from 1 to %d objects, such as {\"algorithm\": "
                    "\"random_forest\", \"weight\": 0.5}",
                    MAX_BLEND_MEMBERS);
    const ParamTree *given = list ? tree_first(list) : NULL;
    for (size_t m = 0; m < out->count; m++, given = given ? tree_next(given) : NULL) {
        BlendMemberKeys keys;
        TRY(params_bind(&member_params, given, arena, &keys, err));
        keys.algorithm = list ? keys.algorithm : defaults[m];
        TRY(bind_member(keys, shape->task, out->count, arena, &out->items[m], err));
    }
    return true;
}

const char *blend_member_prefix(size_t member, Arena *arena, Error *err)
{
    return arena_printf(arena, err, "member.%zu.", member);
}
