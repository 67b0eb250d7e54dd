/* The BOOTSTRAP requirements, on small captures and runs. */
#include "scene.h"

/* The server gives a cookie, which comes back in a JOIN. */
static void join_validly(uint8_t nonce, uint32_t application)
{
    wire_handshake handshake = {.type = WIRE_JOIN, .nonce = {nonce}, .application = application};
    arrives(compose_handshake(WIRE_NOBODY, handshake, NULL));
    handshake.type = WIRE_CHALLENGE;
    handshake.cookie[0] = 9;
    subject_sends(compose_handshake(WIRE_NOBODY, handshake, NULL));
    settle(MS);
    handshake.type = WIRE_JOIN;
    arrives(compose_handshake(WIRE_NOBODY, handshake, NULL));
}

static ghost_datagram welcome(ghost_peer_id id, uint8_t nonce, const wire_member *member)
{
    return compose_handshake(id, (wire_handshake){.type = WIRE_WELCOME, .nonce = {nonce}, .elapsed = the.now},
                             member);
}

START_TEST(a_join_without_a_cookie_is_challenged)
{
    run_begin(true);
    arrives(compose_handshake(WIRE_NOBODY, (wire_handshake){.type = WIRE_JOIN}, NULL));
    if (!_i)
        subject_sends(
            compose_handshake(WIRE_NOBODY, (wire_handshake){.type = WIRE_CHALLENGE, .cookie = {9}}, NULL));
    settle(0);
    assert_verdict(_i, 0, REQ_BOOTSTRAP_1);
}
END_TEST

START_TEST(a_valid_join_is_welcomed)
{
    run_begin(true);
    join_validly(1, the.game.application);
    if (!_i)
        subject_sends(welcome(1, 1, NULL));
    settle(0);
    assert_verdict(_i, 0, REQ_BOOTSTRAP_2);
}
END_TEST

START_TEST(a_capture_shows_a_nonce_with_two_ids)
{
    ghost_datagram first = welcome(1, 1, NULL);
    ghost_datagram second = welcome(2, _i ? 1 : 2, NULL);
    show(&first);
    show(&second);
    assert_verdict(_i, 0, REQ_BOOTSTRAP_3);
}
END_TEST

START_TEST(a_listed_peer_is_introduced)
{
    run_begin(true);
    join_validly(1, the.game.application);
    subject_sends(welcome(1, 1, NULL));
    settle(MS);
    join_validly(2, the.game.application);
    wire_member first = {.peer = 1, .has_address = true, .address = the.destination};
    subject_sends(welcome(2, 2, _i ? NULL : &first));
    settle(0);
    assert_verdict(_i, 0, REQ_BOOTSTRAP_4);
}
END_TEST

START_TEST(another_application_is_denied)
{
    run_begin(true);
    join_validly(1, the.game.application + 1);
    if (!_i)
        subject_sends(compose_handshake(
            WIRE_NOBODY, (wire_handshake){.type = WIRE_DENY, .nonce = {1}, .reason = WIRE_DENY_APPLICATION},
            NULL));
    settle(0);
    assert_verdict(_i, 0, REQ_BOOTSTRAP_5);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("bootstrap");
    TCase *tests = tcase_create("bootstrap");
    tcase_add_checked_fixture(tests, scene_begin, scene_end);
    tcase_add_loop_test(tests, a_join_without_a_cookie_is_challenged, 0, 2);
    tcase_add_loop_test(tests, a_valid_join_is_welcomed, 0, 2);
    tcase_add_loop_test(tests, a_capture_shows_a_nonce_with_two_ids, 0, 2);
    tcase_add_loop_test(tests, a_listed_peer_is_introduced, 0, 2);
    tcase_add_loop_test(tests, another_application_is_denied, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
