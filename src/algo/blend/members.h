/* The members of a blend, as its `members` parameter lists them. */
#pragma once

#include "fitd/algo/algorithm.h"

enum { MAX_BLEND_MEMBERS = 8 };

typedef struct {
    const ParamTree *members;
} BlendParams;

typedef struct {
    const Algorithm *algorithm;
    const void *params;
    double weight;
    size_t rounds;       /* for an algorithm that stops early; 0 for its own default */
    Estimator estimator; /* set once it is prepared */
} BlendMember;

typedef struct {
    BlendMember items[MAX_BLEND_MEMBERS];
    size_t count;
} BlendMembers;

/* Checks that each member suits the task, and binds its parameters into the arena. */
bool blend_members_of(const ProblemShape *shape, Arena *arena, BlendMembers *out, Error *err);

/* What the names of a member's arrays start with. */
const char *blend_member_prefix(size_t member, Arena *arena, Error *err);
