#include "datagrams.h"
#include "trace/kept_play.h"
#include "trace/kept_recent.h"

static trace *traffic;
static kept_trace *kept;
static const kept_datagram *newest;

static void on_datagram(void *context, const trace_datagram *datagram)
{
    (void)context;
    ck_assert_int_eq(datagram->status, WIRE_OK);
    newest = kept_add(kept, datagram);
}

static void begin(void)
{
    traffic = trace_create(&(trace_settings){0});
    kept = kept_create(&(kept_settings){0});
    trace_listen(traffic, &(trace_listener){.datagram = on_datagram});
}

static void end(void)
{
    trace_destroy(traffic);
    kept_destroy(kept);
}

static void keep_with(kept_settings settings)
{
    kept_destroy(kept);
    kept = kept_create(&settings);
}

static const kept_datagram *post(test_datagram what)
{
    show_datagram(traffic, what);
    return newest;
}

static wire_header on_link(ghost_peer_id sender, ghost_peer_id recipient, uint32_t number)
{
    return (wire_header){.sender = sender, .recipient = recipient, .number = number};
}

static const kept_datagram *post_ghost(uint32_t number, wire_ghost_message ghost)
{
    return post((test_datagram){on_link(1, 2, number), {number}, 1, number, .ghost = &ghost});
}

START_TEST(a_link_tells_holes_late_datagrams_and_duplicates)
{
    const uint32_t first = 4000000000;
    post((test_datagram){.header = on_link(1, 2, first)});
    ck_assert_uint_eq(post((test_datagram){.header = on_link(1, 2, first + 3)})->rare->missing, 2);
    const kept_datagram *late = post((test_datagram){.header = on_link(1, 2, first + 1)});
    ck_assert(late->is_reordered && late->fills_hole && !late->rare->original);
    ck_assert(!post((test_datagram){.header = on_link(1, 2, 7)})->fills_hole);
    ck_assert_ptr_eq(post((test_datagram){.header = on_link(1, 2, first + 1)})->rare->original, late);
    ck_assert_ptr_null(post((test_datagram){on_link(1, 2, first + 1), .entries = {9}})->rare->original);
    ck_assert_ptr_eq(kept_find_packet(kept, 3), late);
    ck_assert_ptr_null(kept_find_packet(kept, 7));
}
END_TEST

START_TEST(a_round_trip_leaves_out_both_holds)
{
    wire_header answer = {.sender = 2, .recipient = 1, .number = 1, .timestamp = 900000};
    answer.echo_number = 1;
    answer.echo_timestamp = 1000;
    answer.echo_held = 200;
    const kept_datagram *answered = post((test_datagram){.header = answer});
    wire_header reply = {.sender = 1, .recipient = 2, .number = 2, .timestamp = 9230};
    reply.echo_number = 1;
    reply.echo_timestamp = 900000;
    reply.echo_held = 30;
    uint32_t round_trip;
    ck_assert(!kept_round_trip(answered, &answer, &round_trip));
    ck_assert(kept_round_trip(post((test_datagram){.header = reply}), &reply, &round_trip));
    ck_assert_uint_eq(round_trip, 8000);
    ck_assert_uint_eq(answered->echoed_in, 2);
}
END_TEST

START_TEST(a_whole_copy_does_not_change_what_was_echoed)
{
    static const uint8_t bytes[60];
    wire_header sent = {.game = TEST_GAME, .sender = 1, .recipient = 2, .number = 1, .length = sizeof bytes};
    trace_datagram in = {.packet = &(trace_packet){0}, .bytes = {bytes, 40}, .header = &sent};
    const kept_datagram *cut = kept_add(kept, &in);
    wire_header answer = {.sender = 2, .recipient = 1, .number = 1, .echo_number = 1};
    const kept_datagram *early = post((test_datagram){.header = answer});
    in.bytes.size = sizeof bytes;
    const kept_datagram *whole = kept_add(kept, &in);
    ck_assert_ptr_eq(kept_echoed(early, &answer), cut);
    answer.number = 2;
    ck_assert_ptr_eq(kept_echoed(post((test_datagram){.header = answer}), &answer), whole);
}
END_TEST

static void count_loss(void *lost, const kept_datagram *first, uint32_t count)
{
    (void)first;
    *(uint32_t *)lost += count;
}

/* Peer 2 answers each datagram of peer 1 this long after it was sent. */
static void answer_after(uint32_t number, uint32_t delay, uint32_t held)
{
    static uint32_t answers;
    wire_header answer = on_link(2, 1, ++answers);
    answer.echo_number = number;
    answer.echo_timestamp = number * 50000;
    answer.echo_held = held;
    answer.timestamp = answer.echo_timestamp + delay + held;
    post((test_datagram){.header = answer});
}

/* Delays are of 30 to 32 ms: spread evenly, or mostly the shortest. Datagram 100 is never echoed. */
START_TEST(a_datagram_is_lost_once_it_is_later_than_all_before)
{
    static const struct {
        uint32_t slow_in_4, missed_for, lost;
    } cases[] = {{2, 32500, 1}, {2, 31900, 0}, {1, 32500, 0}, {1, 35500, 1}};
    uint32_t lost = 0;
    keep_with((kept_settings){.listener = {.context = &lost, .on_loss = count_loss}});
    for (uint32_t number = 1; number <= 101; number++) {
        wire_header header = on_link(1, 2, number);
        header.timestamp = number * 50000;
        post((test_datagram){.header = header});
        if (number == 100)
            answer_after(99, 30000, 20000 + cases[_i].missed_for);
        else
            answer_after(number, number % 4 < cases[_i].slow_in_4 ? 32000 : 30000, 0);
    }
    ck_assert_uint_eq(lost, cases[_i].lost);
}
END_TEST

START_TEST(copies_are_told_apart_by_what_was_known_then)
{
    const kept_datagram *first = post((test_datagram){on_link(1, 2, 1), {1}, 1, 1, .text = "a"});
    const kept_datagram *cover = post((test_datagram){on_link(2, 1, 1), .entries = {1}});
    const kept_datagram *second = post((test_datagram){on_link(1, 2, 2), {1}, 1, 1, .text = "a"});
    const kept_copy *again = second->copies;
    const kept_copy *altered = post((test_datagram){on_link(3, 2, 1), {1}, 1, 1, .text = "b"})->copies;
    const kept_message *message = first->copies->message;
    ck_assert(first->copies->is_first && !first->copies->is_needless);
    ck_assert(again->message == message && kept_repeat_of(second, again) == first && again->is_needless);
    ck_assert_ptr_eq(message->variant, altered->message);
    ck_assert_ptr_eq(kept_first_cover(kept_game_of(first), 2, message), cover);
    ck_assert_uint_eq(kept_entry(first, 2, 1), WIRE_NO_ENTRY);
    ck_assert_uint_eq(kept_entry(cover, 2, 1), 1);
}
END_TEST

START_TEST(a_reveal_is_held_to_its_commitment)
{
    const uint8_t salt[WIRE_SALT_SIZE] = {5};
    wire_move move = {.counter = 1};
    uint8_t commitment[WIRE_COMMITMENT_SIZE];
    ghost_wire_commitment(TEST_GAME, 1, 9, salt, &move, commitment);
    const kept_datagram *commit =
        post_ghost(1, (wire_ghost_message){.frame = 9, .play = WIRE_COMMIT, .commitment = commitment});
    move.position.x = _i;
    const kept_datagram *reveal =
        post_ghost(2, (wire_ghost_message){.frame = 9, .play = WIRE_REVEAL, .move = move, .salt = salt});
    ck_assert_int_eq(kept_commitment_proof(reveal, commit->copies->message),
                     _i ? KEPT_PROOF_BAD : KEPT_PROOF_GOOD);
    ck_assert_ptr_eq(kept_revealing(kept_game_of(commit), commit->copies->message), reveal->copies->message);
    ck_assert_ptr_null(kept_move(commit, 1, 9));
    ck_assert_ptr_eq(kept_move(reveal, 1, 9), reveal->copies->message);
}
END_TEST

START_TEST(a_respawn_ends_the_drop_before_it)
{
    wire_ghost_message ghost = {.grounds_count = 1, .grounds = {{.type = WIRE_DROP, .peer = 3, .frame = 1}}};
    const kept_datagram *drop = post_ghost(1, ghost);
    ghost.grounds[0].type = WIRE_RESPAWN;
    const kept_datagram *respawn = post_ghost(2, ghost);
    ck_assert_ptr_eq(drop->copies->message->play->last_decision->other_half_in, respawn);
    ck_assert_ptr_eq(respawn->copies->message->play->last_decision->other_half_in, drop);
    ck_assert_ptr_null(post_ghost(3, ghost)->copies->message->play->last_decision->other_half_in);
}
END_TEST

START_TEST(memory_past_the_limit_is_refused)
{
    keep_with((kept_settings){.most_mib = 1});
    for (uint32_t number = 1; number <= 12000; number++)
        post_ghost(number, (wire_ghost_message){.frame = number});
    ck_assert_ptr_null(newest);
    ck_assert_str_eq(kept_failure(kept), "keeping the traffic needs more than the limit of 1 MiB");
}
END_TEST

static void add_recent(void *recent, const trace_datagram *datagram)
{
    recent_add(recent, datagram, (moment){0});
}

START_TEST(the_recent_past_has_echoes_and_is_forgotten)
{
    recent_trace recent = {0};
    trace_listen(traffic, &(trace_listener){.context = &recent, .datagram = add_recent});
    post_ghost(1, (wire_ghost_message){.timestamp = 50000, .echo_count = 1, .echoes = {{3, 1, 7000, 1000}}});
    const recent_link *link = recent_find_link(recent.games, 3, 1);
    ck_assert_uint_eq(link->echoes.count, 1);
    ck_assert_int_eq(link->echoes.items[0].consumed - link->echoes.items[0].time, 42000);
    recent.games->newest += 3 * SECOND;
    recent_forget(&recent, SECOND);
    ck_assert_uint_eq(recent.records, 0);
    recent_release(&recent);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("kept");
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_test(tests, a_link_tells_holes_late_datagrams_and_duplicates);
    tcase_add_test(tests, a_round_trip_leaves_out_both_holds);
    tcase_add_test(tests, a_whole_copy_does_not_change_what_was_echoed);
    tcase_add_loop_test(tests, a_datagram_is_lost_once_it_is_later_than_all_before, 0, 4);
    tcase_add_test(tests, copies_are_told_apart_by_what_was_known_then);
    tcase_add_loop_test(tests, a_reveal_is_held_to_its_commitment, 0, 2);
    tcase_add_test(tests, a_respawn_ends_the_drop_before_it);
    tcase_add_test(tests, memory_past_the_limit_is_refused);
    tcase_add_test(tests, the_recent_past_has_echoes_and_is_forgotten);
    Suite *suite = suite_create("kept");
    suite_add_tcase(suite, tests);
    return suite;
}
