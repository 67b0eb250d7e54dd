#include "information.h"

#include "support/output.h"

#include <limits.h>

void inform(information *lines, const char *format, ...)
{
    error_line line;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&line, format, arguments);
    va_end(arguments);
    size_t used = strlen(lines->text);
    snprintf(lines->text + used, sizeof lines->text - used, "%s\n", line.text);
}

void inform_of_saved_case(const trial *kept, const char *stem, information *lines, json_t *extra)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.case", stem);
    inform(lines, "Saved %s: %zu datagrams in %.3f s, which this implementation %s.", path,
           kept->test.packets.count, (double)kept->test.end / 1e6,
           kept->result.verdict == PLAY_PASS ? "passes" : "does not pass");
    json_object_set_new(extra, "saved", output_json_text(path));
}
