/* Text that people type, and text that must stay text. */
#include "support/address.h"
#include "support/parse.h"
#include "support/safe_text.h"
#include "support/text_file.h"
#include "support/words.h"
#include "test_main.h"

#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define SIZED(literal) literal, sizeof(literal) - 1

typedef struct sample {
    const char *bytes;
    size_t size;
    const char *expected;
} sample;

/* The words of each line after the version, or the error. */
static const char *read_all(const char *bytes, size_t size, error_line *result)
{
    error_line error;
    *result = (error_line){0};
    text_file *file = text_file_open_memory("f", bytes, size, &error);
    text_file_read_version(file, "t", 2, NULL);
    for (text_line line; text_file_next(file, &line);)
        for (size_t i = 0; i < line.count; i++)
            error_set(result, "%s%lu[%s]", result->text, line.number, line.words[i]);
    if (!text_file_close(file))
        *result = error;
    return result->text;
}

static const sample files[] = {
    {SIZED("t 1\na b\n\nc"), "2[a]2[b]4[c]"},
    {SIZED("\xef\xbb\xbft 1\r\n\ta \xc2\xa0 b \r\n \r\nc # d\r\n"), "2[a]2[b]4[c]"},
    {SIZED("t 1\ra b\r\rc\r"), "2[a]2[b]4[c]"},
    {SIZED("\xff\xfet\0 \0"
           "1\0\n\0\xe9\0"),
     "2[\xc3\xa9]"},
    {SIZED("\xfe\xff\0t\0 \0"
           "1\0\n\xd8\x3d\xdc\x7b"),
     "2[\xf0\x9f\x91\xbb]"},
    {SIZED("# comment\nt 2\nname=\"a # \\\"b\" c#d"), "3[name=a # \"b]3[c#d]"},
    {SIZED(""), "f:1: the file is empty; it must start with 't 2'"},
    {SIZED("\nu 1"), "f:2: the file must start with 't 2'"},
    {SIZED("t 3"), "f:1: t version 3 is too new; this program reads up to version 2"},
    {SIZED("t 1\n\"a"), "f:2: a quotation mark is not closed"},
    {SIZED("t 1\na\0b"), "f:2: this is not a text file (it holds a zero byte)"},
    {SIZED("\xff\xfet\0 "), "f:1: invalid UTF-16"},
};

START_TEST(a_file_gives_its_words_or_names_the_line)
{
    error_line result;
    ck_assert_str_eq(read_all(files[_i].bytes, files[_i].size, &result), files[_i].expected);
}
END_TEST

START_TEST(a_line_may_reach_its_limit_and_not_pass_it)
{
    static char text[4 + TEXT_FILE_MAX_LINE + 1] = "t 1\n#";
    error_line result;
    memset(text + 5, 'x', sizeof text - 5);
    ck_assert_str_eq(read_all(text, sizeof text - 1, &result), "");
    ck_assert_str_eq(read_all(text, sizeof text, &result),
                     "f:2: the line is longer than the limit of 65536 bytes");
}
END_TEST

static const sample hostile[] = {
    {SIZED("caf\xc3\xa9"), "caf\xc3\xa9"},
    {SIZED("\x1b[2J\r\n\0"), "\\x1b[2J\\r\\n\\x00"},
    {SIZED("\xc2\x9b\xe2\x80\xa8"), "\\u009b\\u2028"},
    {SIZED("\xc0\x80\xed\xa0\x80\xe2"), "\\xc0\\x80\\xed\\xa0\\x80\\xe2"},
};

START_TEST(controls_and_invalid_bytes_become_visible)
{
    char out[64];
    ck_assert_str_eq(safe_text(out, sizeof out, hostile[_i].bytes, hostile[_i].size), hostile[_i].expected);
}
END_TEST

START_TEST(long_text_is_cut_between_characters)
{
    char out[9];
    ck_assert_str_eq(safe_text(out, sizeof out, SIZED("abcd\xc3\xa9xyz")), "abcd...");
}
END_TEST

START_TEST(markup_and_shell_words_are_quoted)
{
    char *out = NULL;
    size_t size;
    FILE *stream = open_memstream(&out, &size);
    ck_assert(safe_text_write_markup(stream, "<a b=\"&'\">"));
    fclose(stream);
    ck_assert_str_eq(out, "&lt;a b=&quot;&amp;&#39;&quot;&gt;");
    free(out);
    char *command = safe_text_shell_command((const char *[]){"./a-b", "", "it's $(x)", NULL});
    ck_assert_str_eq(command, "./a-b '' 'it'\\''s $(x)'");
    free(command);
}
END_TEST

START_TEST(durations_are_exact)
{
    static const struct {
        const char *text;
        int64_t us;
    } good[] = {{"0", 0}, {"250us", 250}, {"16ms", 16000}, {"0.000001s", 1}, {"1.5min", 90000000}};
    static const char *const bad[] = {"", "16", "1.5us", "-1s", "1e3s", "1,5s", "99999999999999999h", "1sx"};
    int64_t us;
    char text[DURATION_TEXT_SIZE];
    for (size_t i = 0; i < COUNT(good); i++) {
        ck_assert(parse_duration(good[i].text, 0, INT64_MAX, &us, NULL));
        ck_assert(parse_duration(format_duration(us, text), 0, INT64_MAX, &us, NULL));
        ck_assert_int_eq(us, good[i].us);
    }
    for (size_t i = 0; i < COUNT(bad); i++)
        ck_assert_msg(!parse_duration(bad[i], 0, INT64_MAX, &us, NULL), "%s", bad[i]);
}
END_TEST

START_TEST(integers_keep_to_their_range)
{
    static const char *const bad[] = {"", "-11", "256", "1.0", "1 ", "0x", "18446744073709551617"};
    int64_t value;
    ck_assert(parse_integer("0xff", -10, 255, &value, NULL) && value == 255);
    ck_assert(parse_integer("010", -10, 255, &value, NULL) && value == 10);
    ck_assert(parse_integer("-10", -10, 255, &value, NULL) && value == -10);
    for (size_t i = 0; i < COUNT(bad); i++)
        ck_assert_msg(!parse_integer(bad[i], -10, 255, &value, NULL), "%s", bad[i]);
}
END_TEST

START_TEST(addresses_read_back_as_written)
{
    static const char *const good[] = {"192.0.2.1:27474", "[2001:db8::1]:1"};
    static const char *const bad[] = {"192.0.2.1", "192.0.2.1:65536", "2001:db8::1:80",
                                      "[::1]",     "name:1",          ""};
    ghost_address address;
    char text[ADDRESS_TEXT_SIZE];
    for (size_t i = 0; i < COUNT(good); i++) {
        ck_assert(address_parse(good[i], &address, NULL));
        ck_assert_str_eq(address_format(&address, text), good[i]);
    }
    for (size_t i = 0; i < COUNT(bad); i++)
        ck_assert_msg(!address_parse(bad[i], &address, NULL), "%s", bad[i]);
}
END_TEST

START_TEST(words_are_taken_once_and_the_first_failure_stands)
{
    const char *items[] = {"send", "lag=5ms", "3", "lost", "extra"};
    arena memory = {0};
    error_line error;
    words line = {items, COUNT(items), &memory, &error, false};
    ck_assert_int_eq(words_duration(&line, words_option(&line, "lag"), 0, 1000000), 5000);
    ck_assert_ptr_null(words_option(&line, "lag"));
    ck_assert(words_flag(&line, "lost"));
    words copy = words_copy(&line);
    ck_assert_str_eq(words_rest(&copy), "send 3 extra");
    ck_assert(words_finish(&copy));

    ck_assert_str_eq(words_next(&line, "the verb"), "send");
    ck_assert_int_eq(words_integer(&line, words_next(&line, "the count"), 1, 2), 1);
    ck_assert(!words_finish(&line));
    ck_assert_ptr_nonnull(strstr(error.text, "'3'"));
    arena_free(&memory);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("text");
    TCase *cases = tcase_create("text");
    tcase_add_loop_test(cases, a_file_gives_its_words_or_names_the_line, 0, COUNT(files));
    tcase_add_test(cases, a_line_may_reach_its_limit_and_not_pass_it);
    tcase_add_loop_test(cases, controls_and_invalid_bytes_become_visible, 0, COUNT(hostile));
    tcase_add_test(cases, long_text_is_cut_between_characters);
    tcase_add_test(cases, markup_and_shell_words_are_quoted);
    tcase_add_test(cases, durations_are_exact);
    tcase_add_test(cases, integers_keep_to_their_range);
    tcase_add_test(cases, addresses_read_back_as_written);
    tcase_add_test(cases, words_are_taken_once_and_the_first_failure_stands);
    suite_add_tcase(suite, cases);
    return suite;
}
