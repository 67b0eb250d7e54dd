/* spec/ghost.md, "Lockstep". */
#include "game.h"

static void await_2(void)
{
    play_close();
    commit(1, 3, 1000);
    issue();
    pass(MS);
}

START_TEST(a_peer_commits_when_spheres_meet)
{
    begin(_i, 2);
    play_close();
    (breaks ? move : commit)(1, 3, 1000);
    issue();
    expect(REQ_LOCKSTEP_1);
}
END_TEST

START_TEST(a_reveal_waits_for_the_answer)
{
    begin(_i, 2);
    await_2();
    if (!breaks) {
        commit(2, 3, 3000);
        issue();
    }
    reveal(1);
    issue();
    expect(REQ_LOCKSTEP_2);
}
END_TEST

START_TEST(a_reveal_follows_the_answer_at_once)
{
    begin(_i, 2);
    await_2();
    commit(2, 3, 3000);
    issue();
    if (breaks)
        pass(1);
    reveal(1);
    issue();
    expect(REQ_LOCKSTEP_3);
}
END_TEST

START_TEST(a_commitment_does_not_end_the_wait)
{
    begin(_i, 2);
    await_2();
    commit(2, 3, 3000);
    issue();
    reveal(1);
    issue();
    pass(MS);
    if (!breaks) {
        reveal(2);
        issue();
    }
    advance();
    pass(MS);
    commit(1, 4, 1000);
    issue();
    expect(REQ_LOCKSTEP_4);
}
END_TEST

START_TEST(the_application_is_given_the_active_moves)
{
    begin(_i, 2);
    await_2();
    move(2, 3, 3000);
    issue();
    reveal(1);
    issue();
    (breaks ? advance_with_no_moves : advance)();
    expect(REQ_LOCKSTEP_5);
}
END_TEST

START_TEST(a_reveal_has_the_committed_move)
{
    begin(_i, 2);
    await_2();
    commit(2, 3, 3000);
    issue();
    reveal(1)->move.position.y += breaks;
    issue();
    expect(REQ_LOCKSTEP_6);
}
END_TEST

START_TEST(a_commitment_is_compared_to_its_last_byte)
{
    begin(_i, 2);
    play_close();
    wire_ghost_message *draft = commit(1, 3, 1000);
    uint8_t forged[WIRE_COMMITMENT_SIZE];
    draft->commitment = memcpy(forged, draft->commitment, sizeof forged);
    forged[sizeof forged - 1] ^= breaks;
    issue();
    pass(MS);
    commit(2, 3, 3000);
    issue();
    reveal(1);
    issue();
    expect(REQ_LOCKSTEP_6);
}
END_TEST

START_TEST(each_salt_is_new)
{
    begin(_i, 2);
    play_close();
    if (breaks)
        repeat_salt();
    for (uint32_t frame = 3; frame <= 4; frame++) {
        commit(1, frame, 1000);
        issue();
        pass(MS);
        move(2, frame, 3000);
        issue();
        reveal(1);
        issue();
        advance();
        pass(16 * MS);
    }
    expect(REQ_LOCKSTEP_7);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("lockstep");
    add_test(suite, a_peer_commits_when_spheres_meet);
    add_test(suite, a_reveal_waits_for_the_answer);
    add_run_test(suite, a_reveal_follows_the_answer_at_once);
    add_test(suite, a_commitment_does_not_end_the_wait);
    add_run_test(suite, the_application_is_given_the_active_moves);
    add_test(suite, a_reveal_has_the_committed_move);
    add_test(suite, a_commitment_is_compared_to_its_last_byte);
    add_test(suite, each_salt_is_new);
    return suite;
}
