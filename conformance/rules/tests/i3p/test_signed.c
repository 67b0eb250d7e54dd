/* The SIGNED requirements, on small captures and runs. */
#include "scene.h"

/* The server welcomes peer 1 to a signed game, and certifies its key. */
static wire_member certify(uint8_t certificate[WIRE_SIGNATURE_SIZE])
{
    the.trust = GHOST_TRUST_SIGNED;
    ghost_datagram welcome =
        compose_handshake(1, (wire_handshake){.type = WIRE_WELCOME, .elapsed = the.now}, NULL);
    show(&welcome);
    const trace_game *game = game_find(the.traffic, SCENE_GAME, the.trust);
    ghost_wire_certify(&the.signer, SCENE_GAME, (wire_bytes){game->body, game->body_size}, 1,
                       the.signer.public_key, certificate);
    return (wire_member){.peer = 1, .key = the.signer.public_key, .certificate = certificate};
}

START_TEST(a_member_has_a_correct_certificate)
{
    uint8_t certificate[WIRE_SIGNATURE_SIZE];
    wire_member member = certify(certificate);
    certificate[0] ^= (uint8_t)_i;
    send_now((outline){.from = 1, .to = 2, .bare = true, .member = &member});
    assert_verdict(_i, 1, REQ_SIGNED_1);
}
END_TEST

START_TEST(a_peer_sends_its_own_member_every_second)
{
    uint8_t certificate[WIRE_SIGNATURE_SIZE];
    wire_member member = certify(certificate);
    /* Its broadcasts show that it has not left. */
    for (int i = 0; i < 15; i++, the.now += 100 * MS, ++*entry_of(1, 1))
        send_now((outline){.from = 1, .to = 2, .bare = true, .member = _i ? NULL : &member});
    judge_tally tally = tally_of(1, REQ_SIGNED_4);
    ck_assert(_i ? tally.violated && !tally.held : tally.held && !tally.violated);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("signed");
    TCase *tests = tcase_create("signed");
    tcase_add_checked_fixture(tests, scene_begin, scene_end);
    tcase_add_loop_test(tests, a_member_has_a_correct_certificate, 0, 2);
    tcase_add_loop_test(tests, a_peer_sends_its_own_member_every_second, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
