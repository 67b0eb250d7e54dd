/* spec/ghost.md, "Profiles". */
#include "game.h"

START_TEST(an_echo_has_the_timestamp_of_its_message)
{
    begin(_i, 2);
    hear_from_2(4000);
    ping(1)->echoes[0].timestamp += breaks;
    issue();
    expect(REQ_PROFILE_1);
}
END_TEST

START_TEST(an_echo_has_the_time_held)
{
    begin(_i, 2);
    hear_from_2(4000);
    ping(1)->echoes[0].held += breaks;
    issue();
    expect(REQ_PROFILE_1);
}
END_TEST

START_TEST(the_subject_of_a_view_is_echoed)
{
    begin(_i, 2);
    play_apart();
    move(1, 2, 0)->echo_count -= breaks;
    issue();
    advance();
    expect(REQ_PROFILE_2);
}
END_TEST

START_TEST(a_ghost_is_echoed_within_the_deadline)
{
    begin(_i, 2);
    ping(2);
    issue();
    for (int i = 0; i < 3; i++) {
        ping(1)->echo_count = 0;
        issue();
        pass(80 * MS);
    }
    pass(parameters->echo_deadline - 240 * MS + breaks);
    ping(1);
    issue();
    expect(REQ_PROFILE_3);
}
END_TEST

START_TEST(grounds_give_the_true_profile)
{
    begin(_i, 2);
    play_close();
    wire_grounds *view = &commit(1, 3, 1000)->grounds[0];
    view->sum += breaks ? 2 * MS : 0;
    view->squares = view->sum * view->sum;
    issue();
    expect(REQ_PROFILE_4);
}
END_TEST

START_TEST(a_hold_delay_that_is_kept_has_a_view)
{
    begin(_i, 2);
    play_apart();
    move(1, 2, 0);
    issue();
    advance();
    pass(16 * MS);
    move(1, 3, 0)->grounds_count -= breaks;
    issue();
    advance();
    expect(REQ_PROFILE_5);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("profile");
    add_test(suite, an_echo_has_the_timestamp_of_its_message);
    add_run_test(suite, an_echo_has_the_time_held);
    add_test(suite, the_subject_of_a_view_is_echoed);
    add_run_test(suite, a_ghost_is_echoed_within_the_deadline);
    add_test(suite, grounds_give_the_true_profile);
    add_test(suite, a_hold_delay_that_is_kept_has_a_view);
    return suite;
}
