/* The CELL requirements, on small captures and runs. */
#include "scene.h"

static void enter_cell(bool refreshes)
{
    the.game.cell_size = 1000;
    run_begin(false);
    arrives(compose_handshake(1, (wire_handshake){.type = WIRE_WELCOME, .elapsed = the.now}, NULL));
    subject_reports((ghost_event){.kind = GHOST_EVENT_JOINED, .peer = 1});
    ck_assert(trace_run_command(the.traffic, &(trace_command){.kind = TRACE_DO_CELL}));
    if (refreshes)
        subject_sends(compose_handshake(1, (wire_handshake){.type = WIRE_REFRESH, .has_cell = true}, NULL));
    settle(MS);
}

START_TEST(a_status_keeps_its_cell)
{
    send_now((outline){.from = 1, .to = 2, .has_cell = true});
    send_now((outline){.from = 1, .to = 2, .has_cell = !_i});
    assert_verdict(_i, 1, REQ_CELL_1);
}
END_TEST

START_TEST(a_new_cell_is_told_to_the_server_at_once)
{
    enter_cell(!_i);
    assert_verdict(_i, 1, REQ_CELL_1);
}
END_TEST

START_TEST(only_a_neighbour_is_admitted)
{
    enter_cell(true);
    arrives(compose((outline){.from = 2, .to = 1, .has_cell = !_i}));
    subject_reports((ghost_event){.kind = GHOST_EVENT_MEMBER, .peer = 2});
    settle(0);
    assert_verdict(_i, 1, REQ_CELL_2);
}
END_TEST

START_TEST(a_new_cell_has_a_higher_frame)
{
    send_now((outline){.from = 1, .to = 2, .has_cell = true, .cell = {.frame = 3}});
    send_now((outline){.from = 1, .to = 2, .has_cell = true, .cell = {.at = {.x = 1}, .frame = _i ? 3 : 4}});
    assert_verdict(_i, 1, REQ_CELL_1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cell");
    TCase *tests = tcase_create("cell");
    tcase_add_checked_fixture(tests, scene_begin, scene_end);
    tcase_add_loop_test(tests, a_status_keeps_its_cell, 0, 2);
    tcase_add_loop_test(tests, a_new_cell_is_told_to_the_server_at_once, 0, 2);
    tcase_add_loop_test(tests, only_a_neighbour_is_admitted, 0, 2);
    tcase_add_loop_test(tests, a_new_cell_has_a_higher_frame, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
