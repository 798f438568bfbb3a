#include "fitd/base/patterns.h"

/* On a mismatch only the latest star need take one more character, so the time is at most the
 * product of the lengths. */
static bool glob_matches(Text glob, Text name)
{
    size_t in_glob = 0, in_name = 0, after_star = 0, star_end = 0;
    while (in_name < name.length) {
        bool more = in_glob < glob.length;
        if (more && glob.bytes[in_glob] == '*') {
            after_star = ++in_glob;
            star_end = in_name;
        } else if (more &&
                   (glob.bytes[in_glob] == '?' || glob.bytes[in_glob] == name.bytes[in_name])) {
            in_glob++;
            in_name++;
        } else if (after_star > 0) {
            in_glob = after_star;
            in_name = ++star_end;
        } else {
            return false;
        }
    }
    while (in_glob < glob.length && glob.bytes[in_glob] == '*')
        in_glob++;
    return in_glob == glob.length;
}

bool patterns_match(const char *patterns, Text name)
{
    if (!patterns)
        return true;
    for (const char *at = patterns; *at; at += *at == ',') {
        Text glob = {at, strcspn(at, ",")};
        if (glob_matches(glob, name))
            return true;
        at += glob.length;
    }
    return false;
}

bool patterns_allow_dataset(NamePatterns patterns, const char *dataset)
{
    Text name = {dataset, strcspn(dataset, "@")};
    return patterns_match(dataset[name.length] ? patterns.models : patterns.datasets, name);
}
