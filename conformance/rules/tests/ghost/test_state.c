/* spec/ghost.md, "Messages". */
#include "game.h"

enum {
    UNKNOWN_FIELD = 0x70,
    UNKNOWN_CRITICAL_FIELD = 0xf0
};

START_TEST(the_frame_rises_only_in_an_opening)
{
    begin(_i, 2);
    play_apart();
    ping(1)->frame += breaks;
    issue();
    expect(REQ_STATE_1);
}
END_TEST

START_TEST(a_message_is_readable)
{
    begin(_i, 2);
    ping(1);
    issue_with_field(breaks ? UNKNOWN_CRITICAL_FIELD : UNKNOWN_FIELD);
    expect(REQ_STATE_1);
}
END_TEST

START_TEST(a_timestamp_is_not_ahead_of_its_datagram)
{
    begin(_i, 2);
    ping(1)->timestamp += breaks ? 21 * MS : 0;
    issue();
    expect(REQ_STATE_1);
}
END_TEST

START_TEST(a_peer_leaves_active_only_by_a_drop)
{
    begin(_i, 2);
    play_apart();
    ping(1)->active.count -= breaks;
    issue();
    expect(REQ_STATE_2);
}
END_TEST

START_TEST(the_application_is_told_of_a_respawn)
{
    begin(_i, 2);
    hear_from_2(4000);
    move(1, 1, 0);
    respawn(2);
    (breaks ? issue_untold : issue)();
    advance();
    expect(REQ_STATE_2);
}
END_TEST

START_TEST(grounds_give_the_true_basis)
{
    begin(_i, 2);
    play_close();
    commit(1, 3, 1000)->grounds[0].basis -= breaks;
    issue();
    expect(REQ_STATE_3);
}
END_TEST

START_TEST(grounds_name_no_message_yet_to_come)
{
    begin(_i, 2);
    play_apart();
    move(1, 2, 0)->grounds[0].consumed += breaks;
    issue();
    advance();
    expect(REQ_STATE_3);
}
END_TEST

START_TEST(a_step_is_at_most_l)
{
    begin(_i, 2);
    play_apart();
    move(1, 2, -1000 - breaks);
    issue();
    advance();
    expect(REQ_STATE_4);
}
END_TEST

START_TEST(the_counter_rises_by_one)
{
    begin(_i, 2);
    play_apart();
    move(1, 2, 0)->move.counter += breaks;
    issue();
    advance();
    expect(REQ_STATE_4);
}
END_TEST

START_TEST(a_ping_comes_within_the_deadline)
{
    begin(_i, 2);
    pass(parameters->ping_deadline + breaks);
    ping(1);
    issue();
    pass(parameters->ping_deadline);
    ping(1);
    issue();
    expect(REQ_STATE_5);
}
END_TEST

START_TEST(an_unknown_field_is_skipped)
{
    begin(_i, 2);
    play_apart();
    ping(2);
    issue_with_field(UNKNOWN_FIELD);
    pass(MS);
    ping(1);
    if (breaks)
        drop(2, GHOST_REASON_UNREADABLE);
    issue();
    expect(REQ_STATE_6);
}
END_TEST

START_TEST(a_move_is_the_one_submitted)
{
    begin(_i, 2);
    play_apart();
    move(1, 2, 0)->move.position.z += breaks;
    issue();
    advance();
    expect(REQ_STATE_7);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("state");
    add_test(suite, the_frame_rises_only_in_an_opening);
    add_test(suite, a_message_is_readable);
    add_test(suite, a_timestamp_is_not_ahead_of_its_datagram);
    add_test(suite, a_peer_leaves_active_only_by_a_drop);
    add_run_test(suite, the_application_is_told_of_a_respawn);
    add_test(suite, grounds_give_the_true_basis);
    add_test(suite, grounds_name_no_message_yet_to_come);
    add_test(suite, a_step_is_at_most_l);
    add_test(suite, the_counter_rises_by_one);
    add_run_test(suite, a_ping_comes_within_the_deadline);
    add_run_test(suite, an_unknown_field_is_skipped);
    add_run_test(suite, a_move_is_the_one_submitted);
    return suite;
}
