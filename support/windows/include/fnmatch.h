#ifndef SUPPORT_FNMATCH_H
#define SUPPORT_FNMATCH_H

/* 0 if `name` matches. It knows *, ? and [...], and no flags. */
int fnmatch(const char *pattern, const char *name, int flags);

#endif
