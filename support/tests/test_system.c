/* What each system's folder must do alike. */
#include "support/folder.h"
#include "support/output.h"
#include "support/process.h"
#include "support/socket.h"
#include "support/system.h"
#include "test_main.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PATIENCE = 60000000,
    LOOPBACK = 0x7f000001,
    MORE_THAN_A_PIPE = 300000
};

static char *child_path(void)
{
    static char path[2 * PATH_MAX];
    char own[PATH_MAX];
    ck_assert(system_program_path(own));
    ck_assert(path_is_absolute(own));
    snprintf(path, sizeof path, "%.*stest_child", (int)(path_file_name(own) - own), own);
    return path;
}

static void await(int descriptor)
{
    descriptor_wait wait = {.descriptor = descriptor};
    ck_assert_int_eq(descriptors_wait(&wait, 1, PATIENCE), 1);
    ck_assert(wait.is_ready);
}

/* Returns the size of all that the child writes for this input. */
static size_t converse(process *child, const char *input, size_t left, char *output, size_t capacity)
{
    for (size_t size = 0;;) {
        ptrdiff_t written = left ? descriptor_write(child->input, input, left) : 0;
        ck_assert(written >= 0 || errno == EAGAIN);
        input += written > 0 ? written : 0;
        left -= written > 0 ? (size_t)written : 0;
        if (!left)
            descriptor_close(&child->input);
        descriptor_wait waits[] = {{.descriptor = child->output},
                                   {.descriptor = child->input, .for_writing = true}};
        ck_assert_int_gt(descriptors_wait(waits, 2, PATIENCE), 0);
        ptrdiff_t got = descriptor_read(child->output, output + size, capacity - size);
        ck_assert(got >= 0 || errno == EAGAIN);
        if (got == 0)
            return size;
        size += got > 0 ? (size_t)got : 0;
    }
}

START_TEST(a_child_gets_its_words_as_they_are)
{
    char *words[] = {
        child_path(), "", "a b", "\"", "c:\\a b\\", "\\\\\"x", "\\n", "*", "caf\xc3\xa9 \xe6\x97\xa5", NULL};
    process child;
    error_line error;
    char output[200] = "";
    ck_assert_msg(process_start(&child, words, false, &error), "%s", error.text);
    converse(&child, "", 0, output, sizeof output - 1);
    ck_assert_str_eq(output, "[][a b][\"][c:\\a b\\][\\\\\"x][\\n][*][caf\xc3\xa9 \xe6\x97\xa5]");
    await(child.control);
    ck_assert(process_has_ended(&child, &error));
    ck_assert_str_eq(error.text, "exited with status 3");
    process_log log = {0};
    ck_assert(process_read_log(&child, &log));
    ck_assert_str_eq(log.text, "done");
    process_stop(&child);
}
END_TEST

START_TEST(pipes_carry_every_byte_and_never_block)
{
    static char input[MORE_THAN_A_PIPE];
    static char output[MORE_THAN_A_PIPE + 1];
    for (size_t i = 0; i < sizeof input; i++)
        input[i] = (char)(i + i / 256);
    process child;
    ck_assert(process_start(&child, (char *[]){child_path(), NULL}, false, NULL));
    ck_assert_uint_eq(converse(&child, input, sizeof input, output, sizeof output), sizeof input);
    ck_assert(memcmp(input, output, sizeof input) == 0);
    process_stop(&child);
}
END_TEST

START_TEST(a_silent_child_is_waited_for_no_longer_than_asked)
{
    process child;
    ck_assert(process_start(&child, (char *[]){child_path(), "hang", NULL}, false, NULL));
    descriptor_wait waits[] = {
        {.descriptor = child.output}, {.descriptor = child.control}, {.descriptor = -1}};
    ck_assert_int_eq(descriptors_wait(waits, 3, 20000), 0);
    ck_assert(!process_has_ended(&child, NULL));
    process_stop(&child);
    ck_assert_int_eq(child.control, -1);
}
END_TEST

START_TEST(a_missing_program_is_named)
{
    process child;
    error_line error;
    ck_assert(!process_start(&child, (char *[]){"./no-such-program", NULL}, false, &error));
    ck_assert_str_eq(error.text, "cannot start './no-such-program': No such file or directory");
}
END_TEST

START_TEST(a_datagram_comes_with_its_source)
{
    ghost_address address = address_from_ipv4(LOOPBACK, 0);
    ghost_address source;
    char bytes[4] = "";
    int udp = socket_open(&address, SOCKET_UDP);
    ck_assert(socket_bind(udp, &address));
    ck_assert(socket_receive(udp, &source, bytes, sizeof bytes) < 0 && errno == EAGAIN);
    ck_assert(socket_send(udp, &address, "hi", 2));
    await(udp);
    ck_assert_int_eq(socket_receive(udp, &source, bytes, sizeof bytes), 2);
    ck_assert(address_equal(&source, &address));
    descriptor_close(&udp);
}
END_TEST

START_TEST(a_port_has_one_listener_and_a_connection_an_end)
{
    ghost_address address = address_from_ipv4(LOOPBACK, 0);
    int listener = socket_open(&address, SOCKET_TCP);
    int rival = socket_open(&address, SOCKET_TCP);
    ck_assert(socket_listen(listener, &address));
    ck_assert(!socket_listen(rival, &address));
    int client = socket_connect(&address, SOCKET_TCP);
    await(listener);
    int server = socket_accept(listener);
    char byte = 0;
    ck_assert(descriptor_read(server, &byte, 1) < 0 && errno == EAGAIN);
    descriptor_close(&client);
    await(server);
    ck_assert_int_eq(descriptor_read(server, &byte, 1), 0);
    descriptor_close(&server);
    descriptor_close(&rival);
    descriptor_close(&listener);
}
END_TEST

START_TEST(a_temporary_file_reads_from_its_start_each_time)
{
    temporary_file file;
    ck_assert(temporary_file_open(&file));
    ck_assert(fputs("a\r\n\x1a\n", file.stream) >= 0 && fflush(file.stream) == 0);
    for (int round = 0; round < 2; round++) {
        char text[8] = "";
        FILE *again = fopen(file.path, "re");
        ck_assert_uint_eq(fread(text, 1, sizeof text - 1, again), 5);
        ck_assert_str_eq(text, "a\r\n\x1a\n");
        fclose(again);
    }
    temporary_file_close(&file);
    ck_assert_int_ne(access(file.path, F_OK), 0);
}
END_TEST

static bool note_and_remove(void *context, const char *path, error_line *error)
{
    error_line *seen = context;
    error_set(seen, "%s%s;", seen->text, path_file_name(path));
    return remove(path) == 0 || error_set_errno(error, "%s", path);
}

START_TEST(files_are_told_apart_and_walked_in_order)
{
    static const char *const names[] = {".hidden", "\xc3\xa9\xe6\x97\xa5", "b/in", "a", "c", "b/../a", "b"};
    char folder[PATH_MAX];
    char paths[7][2 * PATH_MAX];
    snprintf(folder, sizeof folder, "%s/ghost-test-XXXXXX", system_temporary_folder());
    ck_assert_ptr_nonnull(mkdtemp(folder));
    for (size_t i = 0; i < 7; i++)
        snprintf(paths[i], sizeof paths[i], "%s/%s", folder, names[i]);
    ck_assert_int_eq(mkdir(paths[6], 0777), 0);
    for (size_t i = 0; i < 5; i++)
        ck_assert(output_close(output_open(paths[i], NULL), paths[i], NULL));
    ck_assert(output_is_same_file(paths[3], paths[5]));
    ck_assert(!output_is_same_file(paths[3], paths[4]));
    error_line seen = {""};
    ck_assert(folder_walk(folder, note_and_remove, &seen, NULL));
    ck_assert_str_eq(seen.text, "a;in;c;\xc3\xa9\xe6\x97\xa5;");
    ck_assert(remove(paths[0]) == 0 && rmdir(paths[6]) == 0 && rmdir(folder) == 0);
}
END_TEST

START_TEST(globs_match_as_in_a_shell)
{
    static const char *const matching[] = {"*", "boot/gap*", "*/*a?", "b*t/[e-h]ap", "[!x]oot*p**", "[]b]*"};
    static const char *const others[] = {"", "boot", "*x*", "boot/gap?", "[^a-c]*", "boot/[gap"};
    ck_assert_int_eq(fnmatch(matching[_i], "boot/gap", 0), 0);
    ck_assert_int_ne(fnmatch(others[_i], "boot/gap", 0), 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("system");
    TCase *all = tcase_create("all");
    tcase_add_test(all, a_child_gets_its_words_as_they_are);
    tcase_add_test(all, pipes_carry_every_byte_and_never_block);
    tcase_add_test(all, a_silent_child_is_waited_for_no_longer_than_asked);
    tcase_add_test(all, a_missing_program_is_named);
    tcase_add_test(all, a_datagram_comes_with_its_source);
    tcase_add_test(all, a_port_has_one_listener_and_a_connection_an_end);
    tcase_add_test(all, a_temporary_file_reads_from_its_start_each_time);
    tcase_add_test(all, files_are_told_apart_and_walked_in_order);
    tcase_add_loop_test(all, globs_match_as_in_a_shell, 0, 6);
    suite_add_tcase(suite, all);
    return suite;
}
