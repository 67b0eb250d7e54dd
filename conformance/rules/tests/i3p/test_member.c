/* The MEMBER requirements, on small captures and runs. */
#include "scene.h"
#include "support/address.h"
#include "wire/local.h"

START_TEST(two_peers_that_disagree_on_the_game_prove_nothing)
{
    the.game.queue_limit++;
    send_now((outline){.from = 3, .to = 1});
    assert_clean();
    ck_assert(lacks_evidence("no agreed GAME"));
    send_now((outline){.from = 1, .to = 2});
    assert_blamed(1, REQ_MEMBER_4);
}
END_TEST

START_TEST(a_link_without_game_or_status_breaks_member_4)
{
    for (int i = 0; i < 120; i++, the.now += 10 * MS)
        send_now((outline){.from = 1, .to = 2, .bare = i > 0 && i < 118});
    assert_blamed(1, REQ_MEMBER_4);
}
END_TEST

/* Peer 1 drops its column for peer 3, which has just spoken and either stays or leaves. */
START_TEST(an_early_removal_is_proven_by_the_member_staying)
{
    send_now((outline){.from = 1, .to = 3});
    send_now((outline){.from = 3, .to = 1});
    send_now((outline){.from = 1, .to = 3});
    the.now += 500 * MS;
    the.peers[1].row.count = 2;
    the.peers[1].row.version++;
    send_now((outline){.from = 1, .to = 2});
    assert_clean();
    the.now += 100 * MS;
    send_now((outline){.from = 3, .to = 1, .leaving = !_i});
    if (_i)
        assert_blamed(1, REQ_MEMBER_9);
    else
        assert_clean();
}
END_TEST

START_TEST(a_leaver_must_fall_silent)
{
    for (int i = 0; i < (_i ? 23 : 21); i++, the.now += 100 * MS)
        send_now((outline){.from = 1, .to = 2, .leaving = true});
    if (_i)
        assert_blamed(1, REQ_MEMBER_10);
    else
        assert_clean();
}
END_TEST

/* Peer 1 is held up for 10 s, and then sends rows alone. It may have been told to leave as it woke. */
START_TEST(the_time_to_leave_runs_from_when_a_silent_player_woke)
{
    the.game.mode = GHOST_MODE_GHOST;
    the.peers[1].row.count = 2;
    *entry_of(1, 1) = 1;
    send_now((outline){.from = 1, .to = 2, .origin = 1, .number = 1, .pings = true});
    the.now += 10000 * MS;
    for (int i = 0; i < (_i ? 45 : 40); i++, the.now += 100 * MS)
        send_now((outline){.from = 1, .to = 2});
    if (_i)
        assert_blamed(1, REQ_STATE_5);
    else
        assert_clean();
}
END_TEST

START_TEST(a_challenge_is_answered_with_its_cookie)
{
    run_begin(false);
    arrives(compose_handshake(WIRE_NOBODY, (wire_handshake){.type = WIRE_CHALLENGE, .cookie = {9}}, NULL));
    subject_sends(
        compose_handshake(WIRE_NOBODY, (wire_handshake){.type = WIRE_JOIN, .cookie = {_i ? 8 : 9}}, NULL));
    settle(0);
    if (_i)
        assert_blamed(WIRE_NOBODY, REQ_MEMBER_1);
    else
        assert_clean();
}
END_TEST

START_TEST(a_sender_is_admitted)
{
    run_begin_joined();
    arrives(compose((outline){.from = 3, .to = 1}));
    if (!_i)
        subject_reports((ghost_event){.kind = GHOST_EVENT_MEMBER, .peer = 3});
    settle(0);
    assert_verdict(_i, 1, REQ_MEMBER_3);
}
END_TEST

START_TEST(a_member_is_followed_from_its_mark)
{
    run_begin_joined();
    arrives(compose((outline){.from = 3, .to = 1, .starts = true}));
    subject_reports((ghost_event){.kind = GHOST_EVENT_MEMBER, .peer = 3});
    subject_reports((ghost_event){.kind = GHOST_EVENT_STARTED, .peer = 3, .number = (uint32_t)_i});
    settle(0);
    assert_verdict(_i, 1, REQ_MEMBER_6);
}
END_TEST

START_TEST(a_leaver_is_removed)
{
    run_begin_joined();
    arrives(compose((outline){.from = 2, .to = 1, .leaving = true}));
    if (!_i)
        subject_reports((ghost_event){.kind = GHOST_EVENT_REMOVED, .peer = 2, .reason = GHOST_REASON_LEAVE});
    settle(0);
    assert_verdict(_i, 1, REQ_MEMBER_8);
}
END_TEST

START_TEST(a_member_is_sent_to_where_it_was_heard)
{
    run_begin_joined();
    the.destination.port += _i;
    subject_sends(compose((outline){.from = 1, .to = 2}));
    settle(0);
    assert_verdict(_i, 1, REQ_MEMBER_11);
}
END_TEST

static void send_to_newcomer(ghost_address address)
{
    subject_reports((ghost_event){.kind = GHOST_EVENT_MEMBER, .peer = 3});
    the.destination = address;
    subject_sends(compose((outline){.from = 1, .to = 3, .starts = true}));
    settle(0);
}

/* MEMBER-17, but not for an address that means the same everywhere. */
START_TEST(a_loopback_address_may_be_looked_for_at_the_introducer)
{
    run_begin_joined();
    settle(20 * MS);
    wire_member member = {
        .peer = 3, .has_address = true, .address = address_from_ipv4(_i ? 0xc6336401 : 0x7f000001, 5)};
    arrives(compose_handshake(1, (wire_handshake){.type = WIRE_WELCOME}, &member));
    ghost_address at_introducer = the.destination;
    at_introducer.port = member.address.port;
    send_to_newcomer(at_introducer);
    assert_verdict(_i, 1, REQ_MEMBER_11);
}
END_TEST

START_TEST(a_local_address_may_be_tried_for_the_peer_that_it_names)
{
    run_begin_joined();
    settle(20 * MS);
    wire_member member = {.peer = 3, .has_address = true, .address = address_from_ipv4(0xc6336401, 5)};
    wire_local local = {_i ? 2 : 3, address_from_ipv4(0x0a000003, 6)};
    ghost_datagram welcome = compose_handshake(1, (wire_handshake){.type = WIRE_WELCOME}, &member);
    wire_writer writer = wire_writer_of(welcome.data, sizeof welcome.data);
    wire_reserve(&writer, welcome.size);
    ghost_wire_write_local(&writer, &local);
    welcome.size = ghost_wire_end_datagram(&writer, the.key);
    arrives(welcome);
    send_to_newcomer(local.address);
    assert_verdict(_i, 1, REQ_MEMBER_11);
}
END_TEST

START_TEST(a_member_is_introduced_where_it_was_heard)
{
    run_begin_joined();
    wire_member member = {.peer = 2, .has_address = _i < 2, .address = the.destination};
    member.address.port += _i;
    subject_sends(compose((outline){.from = 1, .to = 2, .member = &member}));
    settle(0);
    assert_verdict(_i, 1, REQ_MEMBER_15);
}
END_TEST

START_TEST(a_lone_peer_keeps_itself_listed)
{
    run_begin(false);
    arrives(compose_handshake(1, (wire_handshake){.type = WIRE_WELCOME, .elapsed = the.now}, NULL));
    subject_reports((ghost_event){.kind = GHOST_EVENT_JOINED, .peer = 1});
    settle((ghost_time)the.game.member_timeout + (_i == 1));
    subject_sends(compose_handshake(
        1, (wire_handshake){.type = WIRE_REFRESH, .cookie = {[15] = _i == 2}, .leaving = _i == 3}, NULL));
    settle(0);
    assert_verdict(_i, 1, REQ_MEMBER_16);
}
END_TEST

START_TEST(a_refresh_knows_only_members)
{
    run_begin_joined();
    wire_set known = {.count = 1, .ids = {_i ? 3 : 2}};
    subject_sends(compose_handshake(1, (wire_handshake){.type = WIRE_REFRESH, .known = known}, NULL));
    settle(0);
    assert_verdict(_i, 1, REQ_MEMBER_16);
}
END_TEST

START_TEST(a_capture_shows_a_long_pause_between_refreshes)
{
    the.peers[1].row.count = 2;
    for (int step = 0; step <= 120; step++, the.now += 100 * MS) {
        send_now((outline){.from = 1, .to = 2});
        if (step % (_i ? 55 : 50) == 0) {
            ghost_datagram refresh = compose_handshake(1, (wire_handshake){.type = WIRE_REFRESH}, NULL);
            show(&refresh);
        }
    }
    assert_verdict(_i, 1, REQ_MEMBER_16);
}
END_TEST

START_TEST(a_peer_of_the_teams_level_says_so)
{
    the.game.mode = GHOST_MODE_GHOST;
    send_now((outline){.from = 1, .to = 2, .can_team = true});
    send_now((outline){.from = 1, .to = 2, .can_team = !_i});
    assert_verdict(_i, 1, REQ_TEAM_8);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("member");
    TCase *tests = tcase_create("member");
    tcase_add_checked_fixture(tests, scene_begin, scene_end);
    tcase_add_test(tests, a_link_without_game_or_status_breaks_member_4);
    tcase_add_loop_test(tests, an_early_removal_is_proven_by_the_member_staying, 0, 2);
    tcase_add_loop_test(tests, a_leaver_must_fall_silent, 0, 2);
    tcase_add_loop_test(tests, the_time_to_leave_runs_from_when_a_silent_player_woke, 0, 2);
    tcase_add_loop_test(tests, a_challenge_is_answered_with_its_cookie, 0, 2);
    tcase_add_loop_test(tests, a_sender_is_admitted, 0, 2);
    tcase_add_loop_test(tests, a_member_is_followed_from_its_mark, 0, 2);
    tcase_add_loop_test(tests, a_leaver_is_removed, 0, 2);
    tcase_add_loop_test(tests, a_member_is_sent_to_where_it_was_heard, 0, 2);
    tcase_add_loop_test(tests, a_loopback_address_may_be_looked_for_at_the_introducer, 0, 2);
    tcase_add_loop_test(tests, a_local_address_may_be_tried_for_the_peer_that_it_names, 0, 2);
    tcase_add_loop_test(tests, a_member_is_introduced_where_it_was_heard, 0, 3);
    tcase_add_loop_test(tests, a_lone_peer_keeps_itself_listed, 0, 4);
    tcase_add_loop_test(tests, a_refresh_knows_only_members, 0, 2);
    tcase_add_loop_test(tests, a_capture_shows_a_long_pause_between_refreshes, 0, 2);
    tcase_add_loop_test(tests, a_peer_of_the_teams_level_says_so, 0, 2);
    suite_add_tcase(suite, tests);
    TCase *warm = tcase_create("warm");
    tcase_add_checked_fixture(warm, scene_begin_warm, scene_end);
    tcase_add_test(warm, two_peers_that_disagree_on_the_game_prove_nothing);
    suite_add_tcase(suite, warm);
    return suite;
}
