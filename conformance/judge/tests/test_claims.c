/* What datagrams in a capture prove against each other, with no deadline. */
#include "scene.h"

/* Peers 1 and 2 come to echo each other under steady rows. */
static void warm_up(void)
{
    scene_begin();
    for (int i = 0; i < 3; i++, the.now += 10 * MS) {
        post((letter){.from = 1, .to = 2});
        post((letter){.from = 2, .to = 1});
    }
}

START_TEST(a_number_used_twice)
{
    the.peers[1].sent[2]--;
    post((letter){.from = 1, .to = 2});
    assert_blamed(1, REQ_LINK_1);
}
END_TEST

START_TEST(a_timestamp_that_goes_back)
{
    post((letter){.from = 1, .to = 2});
    the.now--;
    post((letter){.from = 1, .to = 2, .bare = true});
    assert_blamed(1, REQ_LINK_2);
}
END_TEST

START_TEST(a_false_echo)
{
    if (_i == 0)
        the.peers[1].got[2].number = 1;
    else if (_i == 1)
        the.peers[1].got[2].timestamp++;
    else
        post((letter){.from = 1, .to = 2});
    the.now += 30 * MS;
    the.peers[1].got[2].at += _i == 2 ? 30 * MS : 0;
    post((letter){.from = 1, .to = 2});
    assert_blamed(1, REQ_LINK_3);
}
END_TEST

START_TEST(the_rate_limit_is_exact)
{
    the.now += 500 * MS;
    for (size_t bytes = 0; bytes <= 16384;) {
        assert_clean();
        ghost_datagram datagram = compose((letter){.from = 1, .to = 2});
        show(&datagram);
        bytes += datagram.size;
    }
    assert_blamed(1, REQ_LINK_6);
}
END_TEST

START_TEST(a_heard_bit_that_belies_the_echo)
{
    post((letter){.from = 2, .to = 1});
    post((letter){.from = 1, .to = 2, .deaf = true});
    assert_blamed(1, REQ_LINK_7);
}
END_TEST

START_TEST(an_entry_for_a_message_not_yet_made)
{
    *entry_of(2, 1) = 5;
    post((letter){.from = 2, .to = 1});
    assert_clean();
    post((letter){.from = 1, .to = 2});
    assert_blamed(2, REQ_MATRIX_1);
}
END_TEST

START_TEST(an_echoed_message_that_the_row_lacks)
{
    *entry_of(1, 1) = 1;
    post((letter){.from = 1, .to = 2, .origin = 1, .number = 1});
    post((letter){.from = 2, .to = 1});
    assert_blamed(2, REQ_MATRIX_2);
}
END_TEST

START_TEST(an_early_message_that_was_not_kept)
{
    *entry_of(1, 1) = 2;
    post((letter){.from = 1, .to = 2, .origin = 1, .number = 2});
    post((letter){.from = 2, .to = 1});
    the.now += MS;
    *entry_of(2, 1) = 1;
    post((letter){.from = 2, .to = 1});
    assert_blamed(2, REQ_DELIVER_2);
}
END_TEST

/* The order of two links' datagrams in a capture says nothing; their timestamps do. */
START_TEST(an_entry_falls_only_by_the_timestamps)
{
    ghost_datagram first = compose((letter){.from = 1, .to = 3});
    the.now += _i ? MS : 0;
    *entry_of(1, 1) = 4;
    post((letter){.from = 1, .to = 2});
    show(&first);
    assert_clean();
    the.now += MS;
    *entry_of(1, 1) = 3;
    post((letter){.from = 1, .to = 3});
    assert_blamed(1, REQ_MATRIX_3);
}
END_TEST

/* A false version, or a false timestamp, is seen before three earlier datagrams. */
START_TEST(one_fault_is_one_violation_in_any_order)
{
    ghost_datagram late[3];
    for (size_t i = 0; i < 3; i++, the.now += MS)
        late[i] = compose((letter){.from = 1, .to = 2, .bare = true});
    if (_i)
        the.now -= 5 * MS;
    else
        the.peers[1].row.version = 0;
    post((letter){.from = 1, .to = 2, .bare = true});
    for (size_t i = 0; i < 3; i++)
        show(&late[i]);
    assert_blamed(1, _i ? REQ_LINK_2 : REQ_MATRIX_3);
    ck_assert_uint_eq(the.violation_count, 1);
}
END_TEST

START_TEST(a_relayed_entry_below_an_accepted_one)
{
    *entry_of(2, 2) = 3;
    post((letter){.from = 2, .to = 1});
    post((letter){.from = 1, .to = 2});
    the.now += MS;
    post((letter){.from = 1, .to = 3, .relayed = &(wire_relayed_row){.owner = 1, .entries = {0, 2, 0}}});
    assert_blamed(1, REQ_MATRIX_5);
}
END_TEST

/* Two forms of one message: from the origin twice, or from it and a relay in either order. */
START_TEST(the_blame_for_an_altered_message)
{
    *entry_of(1, 1) = *entry_of(2, 1) = 1;
    letter original = {.from = 1, .to = 3, .origin = 1, .number = 1};
    letter altered = {.from = _i ? 2 : 1, .to = 3, .origin = 1, .number = 1, .payload = "hullo"};
    post(_i == 2 ? altered : original);
    post(_i == 2 ? original : altered);
    assert_blamed(altered.from, _i ? REQ_FORWARD_2 : REQ_DELIVER_3);
}
END_TEST

START_TEST(a_needless_copy_needs_an_echo_to_prove_it)
{
    *entry_of(1, 1) = *entry_of(2, 1) = 1;
    ghost_datagram crossing = compose((letter){.from = 1, .to = 2, .origin = 1, .number = 1});
    post((letter){.from = 2, .to = 1});
    show(&crossing);
    assert_clean();
    the.now += MS;
    post((letter){.from = 1, .to = 2, .origin = 1, .number = 1});
    assert_blamed(1, REQ_FORWARD_3);
}
END_TEST

START_TEST(a_gap_up_to_a_young_message)
{
    *entry_of(1, 1) = _i ? the.game.queue_limit : the.game.queue_limit + 1;
    post((letter){.from = 1, .to = 2, .gap = 1});
    if (_i)
        assert_blamed(1, REQ_FORWARD_5);
    else
        ck_assert_uint_eq(tally_of(1, REQ_FORWARD_5).held, 1);
}
END_TEST

START_TEST(two_peers_that_disagree_on_the_game_prove_nothing)
{
    the.game.queue_limit++;
    post((letter){.from = 3, .to = 1});
    assert_clean();
    ck_assert(lacks_evidence("no agreed GAME"));
    post((letter){.from = 1, .to = 2});
    assert_blamed(1, REQ_MEMBER_4);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("claims");
    tcase_add_checked_fixture(tests, warm_up, scene_end);
    tcase_add_test(tests, a_number_used_twice);
    tcase_add_test(tests, a_timestamp_that_goes_back);
    tcase_add_loop_test(tests, a_false_echo, 0, 3);
    tcase_add_test(tests, the_rate_limit_is_exact);
    tcase_add_test(tests, a_heard_bit_that_belies_the_echo);
    tcase_add_test(tests, an_entry_for_a_message_not_yet_made);
    tcase_add_test(tests, an_echoed_message_that_the_row_lacks);
    tcase_add_test(tests, an_early_message_that_was_not_kept);
    tcase_add_loop_test(tests, an_entry_falls_only_by_the_timestamps, 0, 2);
    tcase_add_loop_test(tests, one_fault_is_one_violation_in_any_order, 0, 2);
    tcase_add_test(tests, a_relayed_entry_below_an_accepted_one);
    tcase_add_loop_test(tests, the_blame_for_an_altered_message, 0, 3);
    tcase_add_test(tests, a_needless_copy_needs_an_echo_to_prove_it);
    tcase_add_loop_test(tests, a_gap_up_to_a_young_message, 0, 2);
    tcase_add_test(tests, two_peers_that_disagree_on_the_game_prove_nothing);
    Suite *suite = suite_create("judge claims");
    suite_add_tcase(suite, tests);
    return suite;
}
