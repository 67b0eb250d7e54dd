/* Bans and teams. */
#include "fixture.h"

typedef struct {
    uint8_t play;
    uint32_t frame;
    int32_t step;
} saying;

/* Each follows a move in frame 1. */
static const struct {
    saying first, second;
    uint32_t counted_twice;
    ghost_ban_cause cause;
} ban_cases[] = {
    {{WIRE_COMMIT, 2, 5}, {WIRE_REVEAL, 2, 5}, 0, GHOST_BAN_NONE},
    {{WIRE_COMMIT, 2, 5}, {0, 2, 0}, 0, GHOST_BAN_NONE},
    {{WIRE_MOVE, 2, 0}, {WIRE_MOVE, 9, 1000}, 0, GHOST_BAN_NONE},
    {{WIRE_COMMIT, 2, 5}, {WIRE_REVEAL, 2, 6}, 0, GHOST_BAN_MISMATCH},
    {{WIRE_COMMIT, 2, 5}, {WIRE_MOVE, 2, 5}, 0, GHOST_BAN_ABANDONED},
    {{WIRE_COMMIT, 2, 5}, {WIRE_COMMIT, 2, 5}, 0, GHOST_BAN_ABANDONED},
    {{WIRE_COMMIT, 2, 5}, {0, 3, 0}, 0, GHOST_BAN_ABANDONED},
    {{WIRE_MOVE, 2, 0}, {WIRE_MOVE, 2, 0}, 0, GHOST_BAN_ORDER},
    {{WIRE_MOVE, 2, 0}, {WIRE_COMMIT, 2, 0}, 0, GHOST_BAN_ORDER},
    {{WIRE_MOVE, 2, 0}, {0, 1, 0}, 0, GHOST_BAN_ORDER},
    {{WIRE_MOVE, 2, 0}, {WIRE_MOVE, 3, 0}, 1, GHOST_BAN_COUNTER},
    {{WIRE_MOVE, 2, 0}, {WIRE_MOVE, 9, 1001}, 0, GHOST_BAN_SPEED},
};

START_TEST(each_cause_bans_and_nothing_else_does)
{
    fixture_start_playing(1);
    scripted_say(A, ban_cases[_i].first.play, ban_cases[_i].first.frame, FAR + ban_cases[_i].first.step);
    A->next.move.counter += ban_cases[_i].counted_twice;
    scripted_say(A, ban_cases[_i].second.play, ban_cases[_i].second.frame, FAR + ban_cases[_i].second.step);
    const ghost_event *ban = told(GHOST_EVENT_BAN);
    ck_assert_int_eq(ban ? ban->detail : GHOST_BAN_NONE, ban_cases[_i].cause);
    ck_assert_int_eq(player_of(A).active, !ban);
    if (!ban)
        return;
    ck_assert_int_eq(must_be_told(GHOST_EVENT_DROP)->detail, ban_cases[_i].cause);
    ck_assert_uint_eq(player_of(A).clock, 2);
    scripted_say(A, WIRE_MOVE, 20, FAR);
    play(0);
    ck_assert_uint_eq(ghost_frame(fixture.subject), 2);
    ck_assert(ghost_wire_set_has(&issued(0)->banned, A->id) && !issued(0)->active.count &&
              !issued(0)->echo_count);
}

START_TEST(emptied_evidence_is_no_cause_for_a_ban)
{
    fixture_start_playing(1);
    scripted_say(A, WIRE_COMMIT, 2, FAR);
    scripted_send(A, "?", 1);
    A->next.move.counter += 40;
    scripted_say(A, WIRE_REVEAL, 50, -FAR);
    play(0);
    ck_assert_ptr_null(told(GHOST_EVENT_BAN));
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_RESPAWN)->frame, 50);
}

static void ping(scripted_peer *other)
{
    scripted_say(other, 0, other->next.frame, 0);
}

static ghost_result offer(const ghost_peer_id *ids, size_t count)
{
    ghost_result result = ghost_set_team(fixture.subject, fixture.now, ids, count);
    fixture_run(0);
    return result;
}

/* A is the teammate, and B the opponent. */
static void open_with_teammate(void)
{
    fixture_start_playing(2);
    ghost_wire_set_add(&A->next.team, fixture.id);
    ping(A);
    ck_assert_int_eq(offer(&A->id, 1), GHOST_OK);
    ck_assert_int_eq(must_be_told(GHOST_EVENT_BOND)->peer, A->id);
}

START_TEST(a_bond_needs_the_consent_of_both)
{
    fixture_start_playing(1);
    ck_assert_int_eq(offer(&A->id, 1), GHOST_OK);
    ck_assert(ghost_wire_set_has(&issued(0)->team, A->id) && !player_of(A).teammate);
    ghost_wire_set_add(&A->next.team, fixture.id);
    ping(A);
    must_be_told(GHOST_EVENT_BOND);
    A->next.team.count = 0;
    ping(A);
    must_be_told(GHOST_EVENT_UNBOND);

    ghost_peer_id ids[33];
    for (size_t i = 0; i < 33; i++)
        ids[i] = (ghost_peer_id)(100 + i);
    ck_assert_int_eq(offer(ids, 33), GHOST_ERROR_TOO_LONG);
    ck_assert_int_eq(offer(&fixture.id, 1), GHOST_ERROR_ARGUMENT);
    ck_assert_int_eq(offer(ids, 32), GHOST_OK);
    ck_assert_uint_eq(issued(0)->team.count, 32);
}

START_TEST(a_teammates_refusal_is_honoured_and_not_repeated)
{
    open_with_teammate();
    wire_set *refused = _i ? &A->next.booted : &A->next.aggrieved;
    ghost_wire_set_add(refused, B->id);
    ping(A);
    const ghost_event *drop = must_be_told(GHOST_EVENT_DROP);
    ck_assert(drop->peer == B->id && drop->reason == GHOST_REASON_REFUSAL && drop->detail == A->id);
    play(0);
    ck_assert(!player_of(B).active && !issued(0)->booted.count && !issued(0)->aggrieved.count);
    refused->count = 0;
    ping(A);
    play(0);
    ck_assert(player_of(B).active);
}

START_TEST(a_grievance_lasts_while_the_dropper_refuses)
{
    open_with_teammate();
    ghost_wire_set_add(&B->next.booted, fixture.id);
    B->next.grounds_count = 1;
    B->next.grounds[0] = (wire_grounds){.type = WIRE_DROP,
                                        .peer = fixture.id,
                                        .frame = 2,
                                        .reason = _i ? GHOST_REASON_WAIT : GHOST_REASON_PROFILE};
    ping(B);
    ck_assert_int_eq(ghost_wire_set_has(&issued(0)->aggrieved, B->id), _i);
    B->next.booted.count = 0;
    ping(B);
    ck_assert_uint_eq(issued(0)->aggrieved.count, 0);
}

START_TEST(a_bond_is_withdrawn_only_outside_the_team_radius)
{
    open_with_teammate();
    scripted_walk(A, 5000 + _i);
    scripted_say(A, WIRE_MOVE, ghost_frame(fixture.subject) + 1, 5000 + _i);
    play(0);
    ck_assert_int_eq(offer(NULL, 0), _i ? GHOST_OK : GHOST_ERROR_TEAMMATE_NEAR);
    ck_assert_int_eq(issued(0)->team.count, !_i);
}

START_TEST(the_clock_stops_for_a_teammates_sets)
{
    open_with_teammate();
    scripted_walk(A, 5500);
    scripted_walk(B, 4500);
    for (int i = 0; i < 2; i++) {
        forget_events();
        scripted_say(B, WIRE_MOVE, ghost_frame(fixture.subject) + 1, 4500);
        play(0);
    }
    fixture_run(1999 * MS);
    ck_assert_ptr_null(told(GHOST_EVENT_ADVANCED));
    if (_i)
        ping(A);
    else
        fixture_run(MS);
    must_be_told(GHOST_EVENT_ADVANCED);
    ck_assert_int_eq(player_of(A).teammate, _i);
    ck_assert_int_eq(issued(0)->team.count, _i);
    ck_assert_ptr_null(told(GHOST_EVENT_DROP));
}

START_TEST(a_stalled_teammate_is_dropped_and_the_bond_ends)
{
    open_with_teammate();
    scripted_walk(A, 1000);
    play(0);
    fixture_run(2000 * MS - 1);
    ck_assert(player_of(A).active);
    fixture_run(1);
    ck_assert_int_eq(must_be_told(GHOST_EVENT_DROP)->reason, GHOST_REASON_STALL);
    must_be_told(GHOST_EVENT_UNBOND);
    ck_assert_uint_eq(issued(0)->team.count, 0);
}

START_TEST(an_idle_peer_answers_its_teammates_opening)
{
    open_with_teammate();
    fixture_run(24 * MS);
    size_t before = fixture.message_count;
    scripted_say(B, WIRE_MOVE, 2, FAR);
    ck_assert_uint_eq(fixture.message_count, before);
    scripted_say(A, WIRE_MOVE, 2, FAR);
    ck_assert_uint_eq(fixture.message_count, before + 1);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("ghost team");
    TCase *tests = fixture_case(suite, "ban");
    tcase_add_loop_test(tests, each_cause_bans_and_nothing_else_does, 0,
                        sizeof ban_cases / sizeof *ban_cases);
    tcase_add_test(tests, emptied_evidence_is_no_cause_for_a_ban);
    tests = fixture_case(suite, "team");
    tcase_add_test(tests, a_bond_needs_the_consent_of_both);
    tcase_add_loop_test(tests, a_teammates_refusal_is_honoured_and_not_repeated, 0, 2);
    tcase_add_loop_test(tests, a_grievance_lasts_while_the_dropper_refuses, 0, 2);
    tcase_add_loop_test(tests, a_bond_is_withdrawn_only_outside_the_team_radius, 0, 2);
    tcase_add_loop_test(tests, the_clock_stops_for_a_teammates_sets, 0, 2);
    tcase_add_test(tests, a_stalled_teammate_is_dropped_and_the_bond_ends);
    tcase_add_test(tests, an_idle_peer_answers_its_teammates_opening);
    return suite;
}
