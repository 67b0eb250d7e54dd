/* Writes what a kept case expects. The rule engine judges it in any event; these lines say what it is about,
 * and make sure that it does not pass for want of its situation. */
#include "support/parse.h"
#include "trial/incident.h"

#include <inttypes.h>

enum {
    LINE_SIZE = 256,
    PROMPT = 2000,
    REVEAL_LATITUDE = 20000,   /* PIPELINE-7 */
    REMOVAL_LATITUDE = 1000000 /* CELL-3 and MEMBER-8 */
};

static bool add_line(test_case *test, ghost_time from, ghost_time until, const char *format, ...)
    PRINTF_LIKE(4, 5);
static bool add_line(test_case *test, ghost_time from, ghost_time until, const char *format, ...)
{
    char line[LINE_SIZE];
    char first[DURATION_TEXT_SIZE];
    char last[DURATION_TEXT_SIZE];
    int used =
        snprintf(line, sizeof line, "%s..%s ", format_duration(from, first), format_duration(until, last));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + used, sizeof line - (size_t)used, format, arguments);
    va_end(arguments);
    return case_add_expectation(test, line, NULL);
}

static bool add_decision_line(test_case *test, const char *verb, const decision *each)
{
    ghost_time time = each->time - test->elapsed;
    /* A frame advances no sooner than its reveal, and a drop names the oldest that has not. */
    ghost_time latitude = each->is_pipelined ? REVEAL_LATITUDE : 0;
    if (each->kind == GHOST_EVENT_ADVANCED)
        return add_line(test, max_of(time - latitude, 0), min_of(time + latitude, test->end),
                        "%s event advanced frame=%" PRIu32, verb, each->frame);
    if (each->to)
        return add_line(test, 0, time + test->subject.game.forward_deadline,
                        "%s sent message to=%u origin=%u number=%" PRIu32, verb, each->to, each->peer,
                        each->number);
    if (each->kind == GHOST_EVENT_MESSAGE)
        return add_line(test, time, time, "%s event message peer=%u number=%" PRIu32, verb, each->peer,
                        each->number);
    if (each->kind == GHOST_EVENT_BAN)
        return add_line(test, time, time, "%s event ban peer=%u", verb, each->peer);
    char frame[32] = "";
    if (each->frame && !(latitude && each->kind == GHOST_EVENT_DROP))
        snprintf(frame, sizeof frame, " frame=%" PRIu32, each->frame);
    return add_line(test, time, time, "%s event %s peer=%u%s%s%s", verb,
                    each->kind == GHOST_EVENT_DROP ? "drop" : "respawn", each->peer,
                    each->reason ? " reason=" : "", each->reason ? ghost_reason_name(each->reason) : "",
                    frame);
}

static bool has_own_ghost_message(const test_case *test, const play_packet *packet)
{
    wire_datagram datagram;
    if (!packet->outbound || ghost_wire_open(packet->bytes, &datagram) != WIRE_OK)
        return false;
    wire_each_signal(signal, &datagram)
        if (signal->type == WIRE_MESSAGE && signal->message.origin == test->id &&
            signal->message.channel == WIRE_CHANNEL_GHOST)
            return true;
    return false;
}

/* The last packet before this time that has a Ghost message and answers a command at once, or NULL. */
static const play_packet *find_prompt_send(const test_case *test, const play_result *lawful, ghost_time time)
{
    for (size_t i = list_rank(&lawful->exchange, time, time - 1); i; i--) {
        const play_packet *packet = &lawful->exchange.items[i - 1];
        size_t rank = list_rank(&test->commands, time, packet->time);
        if (rank && test->commands.items[rank - 1].time == packet->time &&
            has_own_ghost_message(test, packet))
            return packet;
    }
    return NULL;
}

/* Only a message that was sent can be echoed, so a peer that holds its messages back has other profiles. */
static bool add_promptness(test_case *test, const play_result *lawful, ghost_time time)
{
    const play_packet *sent = find_prompt_send(test, lawful, time);
    return !sent || has_fixed_samples(test) ||
           add_line(test, sent->time, sent->time + PROMPT, "given sent message origin=%u channel=1",
                    test->id);
}

static bool is_as_prompt(const trial *kept, const play_result *lawful, ghost_time time)
{
    const play_packet *sent = find_prompt_send(&kept->test, lawful, time);
    if (!sent || has_fixed_samples(&kept->test))
        return true;
    list_each(play_packet, packet, &kept->result.exchange)
        if (packet->time >= sent->time && packet->time <= sent->time + PROMPT &&
            has_own_ghost_message(&kept->test, packet))
            return true;
    return false;
}

/* A peer that sends later may meet other round trips, and lawfully decide otherwise. If it has done so
 * before this time, the case says nothing about it. `played` is NULL if its pace does not matter. */
static bool add_premises(test_case *test, const play_result *played, const decision_list *lawful,
                         ghost_time time)
{
    static const struct {
        ghost_event_kind kind;
        const char *name;
    } premises[] = {{GHOST_EVENT_DROP, "drop"}, {GHOST_EVENT_RESPAWN, "respawn"}};
    for (size_t i = 0; test->subject.plays_ghost && i < sizeof premises / sizeof *premises; i++) {
        size_t count = 0;
        list_each(decision, each, lawful)
            count += each->kind == premises[i].kind && each->time < time;
        char times[32] = "no";
        if (count)
            snprintf(times, sizeof times, "%zux", count);
        if (!add_line(test, 0, time - test->elapsed - 1, "given %s event %s", times, premises[i].name))
            return false;
    }
    const decision *advance = NULL;
    list_each(decision, each, lawful)
        if (each->kind == GHOST_EVENT_ADVANCED && each->time < time)
            advance = each;
    return !advance || (add_decision_line(test, "given", advance) &&
                        (!played || add_promptness(test, played, time - test->elapsed)));
}

static bool has_decision(const decision_list *list, const decision *wanted)
{
    for (size_t i = list_rank(list, time, wanted->time); i && list->items[i - 1].time == wanted->time; i--) {
        const decision *each = &list->items[i - 1];
        if (each->kind == wanted->kind && each->peer == wanted->peer && each->reason == wanted->reason &&
            each->frame == wanted->frame && each->number == wanted->number)
            return true;
    }
    return false;
}

/* The first in `list` that `other` lacks. An advance follows from the other decisions of its instant. */
static const decision *first_unmatched(const decision_list *list, const decision_list *other)
{
    const decision *first = NULL;
    list_each(decision, each, list) {
        if (first && (each->time > first->time || first->kind != GHOST_EVENT_ADVANCED))
            break;
        if (!has_decision(other, each))
            first = each;
    }
    return first;
}

bool turns_on_samples(const decision *each)
{
    return each->kind != GHOST_EVENT_MESSAGE && each->kind != GHOST_EVENT_BAN;
}

ghost_time latitude_of(const decision *each)
{
    return each->reason == GHOST_REASON_CELL || each->reason == GHOST_REASON_LEAVE ? REMOVAL_LATITUDE : 0;
}

/* A peer that removes the member later may first have booted it, or see it come back. */
static bool expect_drop_on_removal(test_case *test, const decision_list *made, const decision *wanted)
{
    ghost_time earliest = wanted->time - latitude_of(wanted);
    list_each(decision, each, made)
        if (each->kind == GHOST_EVENT_RESPAWN && each->peer == wanted->peer && each->time <= wanted->time)
            earliest = max_of(earliest, min_of(each->time + 1, wanted->time));
    ghost_time from = earliest - test->elapsed;
    ghost_time until = min_of(wanted->time + latitude_of(wanted) - test->elapsed, test->end);
    const char *reason = ghost_reason_name(wanted->reason);
    return add_premises(test, NULL, made, earliest) &&
           add_line(test, from, until, "given event removed peer=%u reason=%s", wanted->peer, reason) &&
           add_line(test, from, until, "given no event drop peer=%u reason!=%s", wanted->peer, reason) &&
           add_line(test, from, until, "expect event drop peer=%u reason=%s", wanted->peer, reason);
}

/* CELL-3 lets a peer remove a member that another keeps through a short absence. */
static bool add_removals(test_case *test, const play_result *lawful, ghost_peer_id peer,
                         const decision *wanted)
{
    ghost_time until =
        wanted->time - test->elapsed + (wanted->to ? (ghost_time)test->subject.game.forward_deadline : -1);
    size_t count = 0;
    list_each(play_note, each, &lawful->notes)
        count += each->time <= until && each->event.kind == GHOST_EVENT_REMOVED && each->event.peer == peer;
    return !peer || !test->subject.game.cell_size ||
           add_line(test, 0, until, "given %zux event removed peer=%u", count, peer);
}

bool expect_decision(test_case *test, const play_result *lawful, const decision *wanted, bool is_due)
{
    decision_list made = {0};
    bool written = list_decisions(test, lawful, &made);
    if (is_due && latitude_of(wanted))
        written = written && expect_drop_on_removal(test, &made, wanted);
    else
        written = written && (!turns_on_samples(wanted) || add_premises(test, lawful, &made, wanted->time)) &&
                  add_removals(test, lawful, wanted->peer, wanted) &&
                  add_removals(test, lawful, wanted->to, wanted) &&
                  add_decision_line(test, is_due ? "expect" : "expect no", wanted);
    free(made.items);
    return written;
}

static bool expect_one_of(test_case *test, const play_result *lawful, const decision *due,
                          const decision *undue)
{
    if (due && undue && due->time == undue->time)
        due = due->kind == GHOST_EVENT_ADVANCED && undue->kind != GHOST_EVENT_ADVANCED ? NULL : due;
    bool is_due = due && (!undue || due->time <= undue->time);
    const decision *chosen = is_due ? due : undue;
    return !chosen || expect_decision(test, lawful, chosen, is_due);
}

static bool is_forwarded_in_time(const test_case *test, const play_result *played, const decision *owed)
{
    ghost_time due = owed->time - test->elapsed + test->subject.game.forward_deadline;
    wire_datagram datagram;
    list_each(play_packet, packet, &played->exchange) {
        if (packet->time > due || !packet->outbound || ghost_wire_open(packet->bytes, &datagram) != WIRE_OK ||
            datagram.header.recipient != owed->to)
            continue;
        wire_each_signal(signal, &datagram)
            if (signal->type == WIRE_MESSAGE && signal->message.origin == owed->peer &&
                signal->message.number == owed->number)
                return true;
    }
    return false;
}

/* FORWARD-1: the first message that the reference forwards in time, and the implementation does not. */
static bool expect_forwarding(trial *kept, const play_result *lawful)
{
    decision_list owed = {0};
    bool written = list_forwards(&kept->test, lawful, &owed);
    list_each(decision, each, &owed)
        if (written && !kept->test.expectations.count && is_forwarded_in_time(&kept->test, lawful, each) &&
            !is_forwarded_in_time(&kept->test, &kept->result, each))
            written = expect_decision(&kept->test, lawful, each, true);
    free(owed.items);
    return written;
}

/* Without a line that expects something, a case passes only if its requirement is exercised. */
static bool expect_something(test_case *test, const play_result *lawful, const decision_list *decisions)
{
    if (test->expectations.count)
        return true;
    bool is_exercised = lawful->tallies[test->tests.items[0]].held;
    const decision *last = NULL;
    list_each(decision, each, decisions)
        if (each->kind == GHOST_EVENT_MESSAGE)
            last = each;
    if (last)
        return add_line(test, 0, test->end, "expect event message peer=%u number=%" PRIu32, last->peer,
                        last->number);
    return add_line(test, 0, test->end, is_exercised ? "expect no event denied" : "expect event joined");
}

bool expect_unlike_fault(trial *kept, const fault *shown, const play_result *lawful)
{
    test_case *test = &kept->test;
    decision_list right = {0};
    decision_list wrong = {0};
    bool written = list_decisions(test, lawful, &right) && list_decisions(test, &kept->result, &wrong);
    const decision *due = first_unmatched(&right, &wrong);
    const decision *undue = first_unmatched(&wrong, &right);
    ghost_time first = min_of(due ? due->time : FAR_AHEAD, undue ? undue->time : FAR_AHEAD);
    /* One that sends later than the reference would go on differing from it once the fault is fixed. */
    bool is_comparable =
        first <= shown->time && !shown->is_breakdown && is_as_prompt(kept, lawful, first - test->elapsed);
    if (written && test->tests.items[0] == REQ_FORWARD_1)
        written = expect_forwarding(kept, lawful);
    else if (written && is_comparable)
        written = expect_one_of(test, lawful, due, undue);
    written = written && expect_something(test, lawful, &right);
    free(right.items);
    free(wrong.items);
    return written;
}
