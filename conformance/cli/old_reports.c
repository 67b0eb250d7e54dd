#include "old_reports.h"

#include "support/error.h"
#include "support/output.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HEAD_SIZE = 1024
};

/* Each option that names a report, and what such a report has near its start. */
static const struct {
    const char *option, *mark;
} kinds[] = {{"--json", "\"report_version\""},
             {"--json", "\"drops\": ["},
             {"--json", "\"incidents\": ["},
             {"--junit", "<testsuite name=\"ghost-conform\""},
             {"--html", "<title>Ghost/I3P conformance"},
             {"--html", "<title>Ghost/I3P game report"}};

static bool is_report(const char *path, const char *mark)
{
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char head[HEAD_SIZE];
    head[fread(head, 1, sizeof head - 1, file)] = '\0';
    fclose(file);
    return (*head == '{' || *head == '<') && strstr(head, mark);
}

/* What a symbolic link leads to is emptied, and so is a file that its folder will not let go. */
static void remove_report(const char *path)
{
    struct stat status;
    bool is_link = lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
    if ((is_link || unlink(path) != 0) && truncate(path, 0) != 0)
        error_reportf("ghost-conform", "cannot remove the earlier report %s: %s", path, strerror(errno));
}

/* Then it may be an input, and the command will refuse the call. */
static bool is_named_twice(int argc, char **argv, const char *path)
{
    for (int i = 2; i < argc; i++) {
        const char *value =
            strncmp(argv[i], "--", 2) == 0 && strchr(argv[i], '=') ? strchr(argv[i], '=') + 1 : argv[i];
        if (value != path && output_is_same_file(strcmp(value, "-") == 0 ? "/dev/stdin" : value, path))
            return true;
    }
    return false;
}

void remove_old_reports(int argc, char **argv)
{
    int end = 1;
    for (; end < argc && strcmp(argv[end], "--") != 0; end++)
        if (strcmp(argv[end], "--help") == 0 || strcmp(argv[end], "-h") == 0)
            return;
    for (int i = 2; i < end; i++) {
        for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++) {
            /* An option may be abbreviated. */
            size_t size = strcspn(argv[i], "=");
            if (size < sizeof "--j" || strncmp(argv[i], kinds[kind].option, size) != 0)
                continue;
            const char *path = argv[i][size] == '=' ? argv[i] + size + 1 : NULL;
            path = !argv[i][size] && i + 1 < end ? argv[i + 1] : path;
            /* The reports of `matrix` are its inputs. */
            bool is_input = strcmp(argv[1], "matrix") == 0 && strcmp(kinds[kind].option, "--html") != 0;
            if (path && !is_input && is_report(path, kinds[kind].mark) && !is_named_twice(argc, argv, path))
                remove_report(path);
        }
    }
}
