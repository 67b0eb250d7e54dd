/* What the HTML pages share. Each needs no other file, and runs no script. */
#include "report/html.h"

#include "report_files.h"
#include "support/parse.h"
#include "support/safe_text.h"

void html_write_element(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    safe_text_write_markup(out, text);
    fputs(after, out);
}

/* The standard is Markdown. Its code and emphasis are kept, and its links become their text. */
void html_write_standard_text(FILE *out, const char *text)
{
    bool in_code = false;
    bool emphasized = false;
    while (*text) {
        char plain[256];
        size_t size = strcspn(text, "`*[]");
        if (size >= sizeof plain)
            for (size = sizeof plain - 1; (text[size] & 0xc0) == 0x80;)
                size--;
        snprintf(plain, sizeof plain, "%.*s", (int)size, text);
        safe_text_write_markup(out, plain);
        text += size;
        if (*text == '`')
            fputs((in_code = !in_code) ? "<code>" : "</code>", out);
        else if (*text == '*')
            fputs((emphasized = !emphasized) ? "<em>" : "</em>", out);
        else if (*text == ']' && text[1] == '(' && strchr(text, ')'))
            text = strchr(text, ')');
        text += *text && strchr("`*[])", *text);
    }
}

char *html_format_time(ghost_time time, char out[HTML_TIME_SIZE])
{
    time = max_of(time, 0);
    snprintf(out, HTML_TIME_SIZE, "%.*f ms", time % 1000 ? 3 : 0, (double)time / 1000);
    return out;
}

void html_write_finding(FILE *out, const char *text)
{
    for (const char *at = text; *at;) {
        size_t digits = strspn(at, "0123456789.");
        size_t size = digits + strspn(at + digits, "abcdefghijklmnopqrstuvwxyz");
        char word[ERROR_LINE_SIZE];
        int64_t time;
        /* Not inside a name or a value, such as data=5s. */
        bool stands_alone = digits && size > digits && (at == text || at[-1] == ' ');
        size = stands_alone ? size : strcspn(at, " ") + (at[strcspn(at, " ")] == ' ');
        snprintf(word, sizeof word, "%.*s", (int)size, at);
        if (stands_alone && parse_duration(word, 0, CASE_MAX_TIME, &time, NULL))
            html_format_time(time, word);
        safe_text_write_markup(out, word);
        at += size;
    }
}

void html_begin_page(FILE *out, const char *subject)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
          "'unsafe-inline'\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
          out);
    html_write_element(out, "<title>Ghost/I3P conformance: ", subject, "</title>\n");
    fprintf(out, "<style>\n%s</style></head><body>\n", (const char *)report_files[0].data);
}
