#include "datagrams.h"
#include "explain/grounds.h"
#include "explain/notes.h"
#include "explain/story.h"

enum {
    SUSPECT = 3
};

static trace *traffic;
static notebook *book;
static peer_story *story;
static const kept_datagram *newest;

static void on_datagram(void *context, const trace_datagram *datagram)
{
    (void)context;
    newest = notebook_add_datagram(book, datagram, datagram->bytes.size, false);
    story_add_datagram(story, datagram);
}

static void begin(void)
{
    traffic = trace_create(&(trace_settings){0});
    book = notebook_create();
    story = story_create(&(survey_settings){.peer = SUSPECT});
    trace_listen(traffic, &(trace_listener){.datagram = on_datagram});
}

static void end(void)
{
    trace_destroy(traffic);
    notebook_destroy(book);
    story_destroy(story);
}

static uint32_t post_ghost(ghost_peer_id origin, uint32_t number, wire_ghost_message ghost)
{
    test_datagram what = {
        .header = {.sender = origin, .recipient = 2, .number = number, .timestamp = ghost.timestamp},
        .origin = origin,
        .number = number,
        .ghost = &ghost};
    what.entries[origin - 1] = number;
    return show_datagram(traffic, what);
}

/* Peer 1 drops the suspect, and the judge tells of it. */
static const story_entry *post_drop(uint32_t timestamp, ghost_reason reason)
{
    wire_ghost_message ghost = {
        .timestamp = timestamp,
        .booted = {1, {SUSPECT}},
        .grounds_count = 1,
        .grounds = {{.type = WIRE_DROP, .peer = SUSPECT, .frame = 7, .reason = (uint8_t)reason}}};
    judge_event event = {JUDGE_DROP, post_ghost(1, 1, ghost), TEST_GAME, 1, SUSPECT, timestamp, 7, reason,
                         ""};
    story_add_event(story, &event);
    ck_assert(story_end_packet(story, event.packet, 0, NULL));
    return &story->entries.items[0];
}

START_TEST(a_pause_between_two_numbers_is_a_frozen_peer)
{
    bool is_unbroken = _i;
    post_ghost(SUSPECT, 1, (wire_ghost_message){.timestamp = 1000000});
    const story_entry *drop = post_drop(1100000, GHOST_REASON_WAIT);
    post_ghost(SUSPECT, is_unbroken ? 2 : 3, (wire_ghost_message){.timestamp = 3000000});
    ck_assert(story_end(story, NULL));
    ck_assert_str_eq(cause_name(drop->diagnosis.cause), is_unbroken ? "frozen-peer" : "unknown");
    ck_assert_uint_eq(story->standings.count, 1);
    ck_assert_str_eq(standing_name(story->standings.items[0].kind), "booted");
}
END_TEST

START_TEST(a_violation_that_cites_the_drop_is_its_cause)
{
    post_drop(1000000, GHOST_REASON_LEAVE);
    story_add_violation(story,
                        &(judge_violation){REQ_BOOT_2, 5, TEST_GAME, 1, "it drops peer 3", {(uint64_t)_i}});
    story_add_violation(story, &(judge_violation){REQ_BOOT_2, 1, TEST_GAME, 1, "it drops peer 31", {0}});
    ck_assert(story_end(story, NULL));
    ck_assert_uint_eq(story->entries.count, 2);
    ck_assert_int_eq(story->entries.items[0].diagnosis.cause, _i ? CAUSE_DROPPER_FAULT : CAUSE_LEFT);
}
END_TEST

START_TEST(a_decision_is_noted_once)
{
    post_drop(1000000, GHOST_REASON_WAIT);
    const note *boot = first_note(newest);
    ck_assert(boot->kind == NOTE_BOOT && boot->peer == 1 && boot->subject == SUSPECT && !boot->next);
    ck_assert_str_eq(boot->text, "Peer 1 boots peer 3 at frame 7 (wait): profile empty");
    ck_assert_str_eq(newest->copies->message->play->headline, "1 boots 3 (wait)");
    post_drop(1000000, GHOST_REASON_WAIT);
    const note *duplicate = first_note(newest);
    ck_assert(duplicate->kind == NOTE_DUPLICATE && !duplicate->next);
}
END_TEST

START_TEST(grounds_are_worded_with_their_numbers)
{
    wire_grounds grounds = {
        .type = WIRE_DROP, .peer = 3, .basis = 208, .frame = 212, .reason = GHOST_REASON_PROFILE};
    kept_grounds facts = {.frame = 212,
                          .mean = 20960,
                          .sd = 6240,
                          .profile = KEPT_PROFILE_SLOW,
                          .limits = &(wire_ghost_parameters){.threshold = 25000},
                          .delay = KEPT_DELAY_HOLD,
                          .zone = KEPT_ZONE_MEETS};
    char sentence[GROUNDS_SENTENCE_SIZE];
    grounds_sentence(2, &facts, &grounds, sentence);
    ck_assert_str_eq(sentence,
                     "Peer 2 boots peer 3 at frame 212: profile slow: mean 21.0 + sd 6.2 ms > threshold "
                     "25.0 ms; hold delay, last move 4 frames ago; sphere meets its own");
    words headline = grounds_headline(2, &facts, &grounds);
    ck_assert_str_eq(headline.text, "2 boots 3 (profile 27.2 > 25.0 ms)");
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("explain");
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_loop_test(tests, a_pause_between_two_numbers_is_a_frozen_peer, 0, 2);
    tcase_add_loop_test(tests, a_violation_that_cites_the_drop_is_its_cause, 0, 2);
    tcase_add_test(tests, a_decision_is_noted_once);
    tcase_add_test(tests, grounds_are_worded_with_their_numbers);
    Suite *suite = suite_create("explain");
    suite_add_tcase(suite, tests);
    return suite;
}
