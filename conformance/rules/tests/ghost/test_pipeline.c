/* spec/pipeline.md. */
#include "flight.h"

static void send_ping(ghost_peer_id peer)
{
    draft_ping(peer);
    issue_draft();
}

static void send_opening(ghost_peer_id peer, uint32_t frame, uint8_t play)
{
    draft_opening(peer, frame, play);
    issue_draft();
}

static void send_reveal(ghost_peer_id peer, uint32_t frame)
{
    draft_ping(peer);
    add_reveal(frame);
    issue_draft();
}

START_TEST(a_message_is_pipelined)
{
    begin_pipelined(_i);
    draft_ping(1)->pipelined = !breaks;
    issue_draft();
    expect(REQ_PIPELINE_4);
}
END_TEST

START_TEST(no_more_than_depth_are_in_flight)
{
    begin_pipelined(_i);
    parameters->depth = breaks ? 1 : 2;
    await_move();
    expect(REQ_PIPELINE_5);
}
END_TEST

START_TEST(no_frame_is_opened_before_it_is_due)
{
    begin_pipelined(_i);
    await_answer();
    pass(breaks ? 7 * MS : 8 * MS);
    send_opening(1, 66, WIRE_COMMIT);
    expect(REQ_PIPELINE_5);
}
END_TEST

START_TEST(a_frame_that_another_has_opened_is_due)
{
    begin_pipelined(_i);
    await_answer();
    send_opening(2, breaks ? 65 : 66, WIRE_COMMIT);
    send_opening(1, 66, WIRE_COMMIT);
    expect(REQ_PIPELINE_5);
}
END_TEST

START_TEST(a_due_frame_is_opened_at_once)
{
    begin_pipelined(_i);
    keep_pace();
    if (breaks) {
        command((trace_command){.kind = TRACE_DO_MOVE});
    } else {
        draft_opening(1, 65, WIRE_COMMIT);
        add_respawn(true);
        issue_draft();
    }
    expect(REQ_PIPELINE_5);
}
END_TEST

START_TEST(commitments_are_revealed_in_order)
{
    begin_pipelined(_i);
    await_answer();
    pass(16 * MS);
    send_opening(1, 66, WIRE_COMMIT);
    send_opening(2, 66, WIRE_COMMIT);
    draft_ping(1);
    if (!breaks)
        add_reveal(65);
    add_reveal(66);
    issue_draft();
    advance_frame(65);
    expect(REQ_PIPELINE_6);
}
END_TEST

START_TEST(advanced_is_below_a_hidden_move)
{
    begin_pipelined(_i);
    await_answer();
    draft_ping(1)->advanced += breaks;
    issue_draft();
    expect(REQ_PIPELINE_6);
}
END_TEST

START_TEST(a_reveal_waits_for_the_answer)
{
    begin_pipelined(_i);
    await_answer();
    pass(MS);
    if (!breaks)
        send_opening(2, 65, WIRE_COMMIT);
    send_reveal(1, 65);
    expect(REQ_LOCKSTEP_2);
}
END_TEST

START_TEST(a_reveal_hashes_to_its_commitment)
{
    begin_pipelined(_i);
    static const uint8_t other_salt[WIRE_PIPELINED_SALT_SIZE] = {1};
    await_answer();
    send_opening(2, 65, WIRE_COMMIT);
    draft_ping(1);
    wire_reveal *revealed = add_reveal(65);
    revealed->salt = breaks ? other_salt : revealed->salt;
    issue_draft();
    expect(REQ_LOCKSTEP_6);
}
END_TEST

START_TEST(a_frame_waits_for_the_move)
{
    begin_pipelined(_i);
    await_move();
    if (!breaks)
        send_reveal(2, 65);
    advance_frame(65);
    send_ping(1);
    expect(REQ_LOCKSTEP_4);
}
END_TEST

START_TEST(a_ready_commitment_is_revealed_within_20_ms)
{
    begin_pipelined(_i);
    await_answer();
    send_opening(2, 65, WIRE_COMMIT);
    pass(20 * MS + breaks);
    send_reveal(1, 65);
    expect(REQ_PIPELINE_7);
}
END_TEST

START_TEST(no_open_move_follows_a_hidden_one)
{
    begin_pipelined(_i);
    await_answer();
    send_opening(2, 66, WIRE_COMMIT);
    draft_opening(1, 66, WIRE_MOVE);
    if (!breaks)
        add_reveal(65);
    issue_draft();
    advance_frame(65);
    expect(REQ_PIPELINE_8);
}
END_TEST

START_TEST(no_open_move_precedes_the_answer)
{
    begin_pipelined(_i);
    keep_pace();
    draft_opening(1, 65, breaks ? WIRE_MOVE : WIRE_COMMIT);
    add_respawn(true);
    issue_draft();
    expect(REQ_PIPELINE_8);
}
END_TEST

START_TEST(a_skipped_reveal_earns_a_ban)
{
    begin_pipelined(_i);
    await_answer();
    send_opening(2, 65, WIRE_COMMIT);
    send_opening(2, 66, WIRE_COMMIT);
    send_ping(1);
    draft_ping(2);
    if (breaks)
        add_reveal(65);
    add_reveal(66);
    (breaks ? issue_draft : issue_cheat)();
    tell((ghost_event){.kind = GHOST_EVENT_BAN, .peer = 2, .detail = GHOST_BAN_ABANDONED});
    draft_ping(1)->echo_count = 0;
    add_drop(GHOST_REASON_BAN)->detail = GHOST_BAN_ABANDONED;
    issue_draft();
    expect(REQ_PIPELINE_10);
}
END_TEST

START_TEST(an_answer_is_awaited_for_max_wait)
{
    begin_pipelined(_i);
    await_answer();
    pass(MAX_WAIT - breaks);
    draft_ping(1);
    add_drop(GHOST_REASON_WAIT);
    issue_draft();
    expect(REQ_PIPELINE_11);
}
END_TEST

START_TEST(a_move_is_awaited_for_reveal_wait)
{
    begin_pipelined(_i);
    await_answer();
    send_opening(2, 65, WIRE_COMMIT);
    send_reveal(1, 65);
    pass(breaks ? MAX_WAIT : REVEAL_WAIT);
    draft_ping(1);
    add_drop(GHOST_REASON_WAIT);
    issue_draft();
    advance_frame(65);
    expect(REQ_PIPELINE_11);
}
END_TEST

START_TEST(a_late_answer_earns_a_drop)
{
    begin_pipelined(_i);
    await_answer();
    pass(MAX_WAIT - (breaks ? 0 : 3));
    expect(REQ_PIPELINE_11);
}
END_TEST

START_TEST(a_bound_peer_has_longer_for_its_move)
{
    begin_pipelined(_i);
    parameters->mode = GHOST_MODE_FIXED;
    parameters->stall_limit = 60 * MS;
    await_answer();
    send_opening(2, 65, WIRE_COMMIT);
    send_reveal(1, 65);
    pass(60 * MS + REVEAL_WAIT - MAX_WAIT - breaks);
    draft_ping(1);
    add_drop(GHOST_REASON_STALL);
    issue_draft();
    advance_frame(65);
    expect(REQ_PIPELINE_12);
}
END_TEST

START_TEST(a_near_peer_waits_out_its_hold_off)
{
    begin_pipelined(_i);
    parameters->rejoin_after += breaks ? 30 * MS : 0;
    await_answer();
    expect(REQ_PIPELINE_13);
}
END_TEST

START_TEST(a_peer_that_has_kept_pace_is_respawned)
{
    begin_pipelined(_i);
    parameters->rejoin_after += !breaks;
    keep_pace();
    send_opening(1, 65, WIRE_MOVE);
    advance_frame(65);
    expect(REQ_PIPELINE_13);
}
END_TEST

START_TEST(the_application_is_told_of_a_respawn_in_range)
{
    begin_pipelined(_i);
    keep_pace();
    draft_opening(1, 65, WIRE_COMMIT);
    add_respawn(!breaks);
    issue_draft();
    expect(REQ_PIPELINE_13);
}
END_TEST

static void ask(uint32_t frame, ghost_together answer)
{
    pass(1);
    command((trace_command){.kind = TRACE_DO_TOGETHER,
                            .peers = {.count = 2, .ids = {1, 2}},
                            .frame = frame,
                            .answered = true,
                            .answer = answer});
}

START_TEST(together_follows_from_both_words)
{
    begin_pipelined(_i);
    await_answer();
    ghost_wire_set_add(&draft_opening(2, 65, WIRE_MOVE)->active, 1);
    issue_draft();
    send_reveal(1, 65);
    advance_frame(65);
    send_ping(1);
    ask(64, GHOST_TOGETHER_NO);
    ask(66, GHOST_TOGETHER_PENDING);
    ask(65, breaks ? GHOST_TOGETHER_YES : GHOST_TOGETHER_PENDING);
    pass(1);
    send_ping(2);
    ask(65, GHOST_TOGETHER_YES);
    expect(REQ_PIPELINE_15);
}
END_TEST

START_TEST(a_digest_is_for_an_opened_frame)
{
    begin_pipelined(_i);
    await_answer();
    pass(1);
    give_digest(65 + breaks, 1, false);
    draft_ping(1);
    add_digest(65 + breaks, 1);
    issue_draft();
    expect(REQ_PIPELINE_16);
}
END_TEST

START_TEST(the_digest_is_that_of_the_application)
{
    begin_pipelined(_i);
    await_answer();
    give_digest(64, 1, false);
    draft_ping(1);
    add_digest(64, 1 + breaks);
    issue_draft();
    expect(REQ_PIPELINE_16);
}
END_TEST

START_TEST(only_the_first_difference_is_told)
{
    begin_pipelined(_i);
    await_answer();
    for (uint32_t frame = 63; frame <= 64; frame++) {
        give_digest(frame, 1, false);
        draft_ping(2);
        add_digest(frame, 2);
        issue_draft();
        if (frame == 63 || breaks)
            tell((ghost_event){.kind = GHOST_EVENT_DIVERGED, .peer = 2, .frame = frame});
    }
    expect(REQ_PIPELINE_17);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("pipeline");
    add_test(suite, a_message_is_pipelined);
    add_test(suite, no_more_than_depth_are_in_flight);
    add_test(suite, no_frame_is_opened_before_it_is_due);
    add_test(suite, a_frame_that_another_has_opened_is_due);
    add_run_test(suite, a_due_frame_is_opened_at_once);
    add_test(suite, commitments_are_revealed_in_order);
    add_test(suite, advanced_is_below_a_hidden_move);
    add_test(suite, a_reveal_waits_for_the_answer);
    add_test(suite, a_reveal_hashes_to_its_commitment);
    add_test(suite, a_frame_waits_for_the_move);
    add_run_test(suite, a_ready_commitment_is_revealed_within_20_ms);
    add_test(suite, no_open_move_follows_a_hidden_one);
    add_test(suite, no_open_move_precedes_the_answer);
    add_test(suite, a_skipped_reveal_earns_a_ban);
    add_test(suite, an_answer_is_awaited_for_max_wait);
    add_test(suite, a_move_is_awaited_for_reveal_wait);
    add_run_test(suite, a_late_answer_earns_a_drop);
    add_test(suite, a_bound_peer_has_longer_for_its_move);
    add_test(suite, a_near_peer_waits_out_its_hold_off);
    add_run_test(suite, a_peer_that_has_kept_pace_is_respawned);
    add_run_test(suite, the_application_is_told_of_a_respawn_in_range);
    add_run_test(suite, together_follows_from_both_words);
    add_test(suite, a_digest_is_for_an_opened_frame);
    add_run_test(suite, the_digest_is_that_of_the_application);
    add_run_test(suite, only_the_first_difference_is_told);
    return suite;
}
