#include <fnmatch.h>
#include <stdbool.h>

/* What follows the pattern's first item, or NULL if that does not take `letter`. */
static const char *match_one(const char *pattern, char letter)
{
    bool is_negated = *pattern == '[' && (pattern[1] == '!' || pattern[1] == '^');
    const char *first = pattern + 1 + is_negated;
    const char *end = *pattern == '[' && *first ? strchr(first + 1, ']') : NULL;
    if (!end)
        return *pattern == '?' || *pattern == letter ? pattern + 1 : NULL;
    bool is_listed = false;
    for (const char *at = first; at < end;) {
        const char *last = at[1] == '-' && at + 2 < end ? at + 2 : at;
        is_listed |= *at <= letter && letter <= *last;
        at = last + 1;
    }
    return is_listed != is_negated ? end + 1 : NULL;
}

int fnmatch(const char *pattern, const char *name, int flags)
{
    (void)flags;
    const char *after_star = NULL;
    const char *star_reached = NULL;
    while (*name) {
        const char *rest = *pattern == '*' ? NULL : match_one(pattern, *name);
        if (*pattern == '*') {
            after_star = ++pattern;
            star_reached = name;
        } else if (rest) {
            pattern = rest;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++star_reached;
        } else {
            return 1;
        }
    }
    return pattern[strspn(pattern, "*")] != '\0';
}
