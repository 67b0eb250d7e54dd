/* What an implementation decided in a trial, and which requirement calls for each decision. */
#include "trial/incident.h"

#include <inttypes.h>

requirement_id requirement_of(const decision *made)
{
    if (made->kind == GHOST_EVENT_MESSAGE)
        return made->to ? REQ_FORWARD_1 : REQ_DELIVER_1;
    if (made->kind == GHOST_EVENT_ADVANCED)
        return REQ_LOCKSTEP_5;
    if (made->in_range)
        return REQ_PIPELINE_13;
    if (made->kind == GHOST_EVENT_BAN && made->is_pipelined)
        return REQ_PIPELINE_10;
    if (made->kind == GHOST_EVENT_RESPAWN)
        return made->is_first ? REQ_RESPAWN_3 : REQ_RESPAWN_1;
    if (made->kind == GHOST_EVENT_BAN && made->cause)
        return made->cause == GHOST_BAN_MISMATCH || made->cause == GHOST_BAN_ABANDONED ? REQ_BAN_1
                                                                                       : REQ_BAN_2;
    if (made->kind == GHOST_EVENT_BAN)
        return REQ_BAN_4;
    switch (made->reason) {
    case GHOST_REASON_PROFILE:
        return REQ_BOOT_1;
    case GHOST_REASON_WAIT:
        return made->is_pipelined ? REQ_PIPELINE_11 : REQ_BOOT_3;
    case GHOST_REASON_STALL:
        return made->is_pipelined ? REQ_PIPELINE_12 : REQ_BOOT_5;
    case GHOST_REASON_BAN:
        return REQ_BAN_4;
    case GHOST_REASON_REFUSAL:
        return REQ_TEAM_2;
    case GHOST_REASON_CLOCK:
        return REQ_CATCHUP_4;
    default:
        return REQ_BOOT_6;
    }
}

bool is_forbidden_by(const decision *each, requirement_id id)
{
    /* Each of these says both when to decide and when not to. */
    if (id >= REQ_PIPELINE_10 && id <= REQ_PIPELINE_13)
        return requirement_of(each) == id;
    if (each->kind == GHOST_EVENT_DROP)
        return id == (each->reason == GHOST_REASON_PROFILE ? REQ_BOOT_2 : REQ_BOOT_4) &&
               wire_reason_is_boot(each->reason);
    return each->kind == GHOST_EVENT_RESPAWN ? id == REQ_RESPAWN_2
                                             : each->kind == GHOST_EVENT_BAN && id == REQ_BAN_3;
}

char *describe_decision(const decision *each, char *out, size_t capacity)
{
    char what[64];
    char frame[32] = "";
    if (each->to)
        snprintf(what, sizeof what, "forwards messages of peer %u to peer %u", each->peer, each->to);
    else if (each->kind == GHOST_EVENT_MESSAGE)
        snprintf(what, sizeof what, "delivers message %" PRIu32 " of peer %u", each->number, each->peer);
    else if (each->kind == GHOST_EVENT_ADVANCED)
        snprintf(what, sizeof what, "advances");
    else if (each->kind == GHOST_EVENT_DROP && each->reason)
        snprintf(what, sizeof what, "drops peer %u for '%s'", each->peer, ghost_reason_name(each->reason));
    else
        snprintf(what, sizeof what, "%s peer %u%s",
                 each->kind == GHOST_EVENT_DROP  ? "drops"
                 : each->kind == GHOST_EVENT_BAN ? "bans"
                                                 : "respawns",
                 each->peer, each->in_range ? " in range" : "");
    if (each->frame)
        snprintf(frame, sizeof frame, " in frame %" PRIu32, each->frame);
    snprintf(out, capacity, "%s%s at game time %.3f s", what, frame, (double)each->time / 1e6);
    return out;
}

bool add_decision(decision_list *list, decision added)
{
    decision *slot = list_add(list);
    if (slot)
        *slot = added;
    return slot != NULL;
}

bool list_decisions(const test_case *test, const play_result *result, decision_list *made)
{
    uint32_t first_frame = 0;
    list_each(play_note, note, &result->notes)
        if (!first_frame && note->event.kind == GHOST_EVENT_ADVANCED)
            first_frame = note->event.frame;
    list_each(play_note, note, &result->notes) {
        const ghost_event *event = &note->event;
        bool is_drop = event->kind == GHOST_EVENT_DROP;
        bool has_frame = is_drop || event->kind == GHOST_EVENT_RESPAWN || event->kind == GHOST_EVENT_ADVANCED;
        if (!has_frame && event->kind != GHOST_EVENT_BAN && event->kind != GHOST_EVENT_MESSAGE)
            continue;
        decision added = {.time = test->elapsed + note->time,
                          .kind = event->kind,
                          .peer = event->kind == GHOST_EVENT_ADVANCED ? 0 : event->peer,
                          .reason = is_drop ? event->reason : GHOST_REASON_UNKNOWN,
                          .frame = has_frame ? event->frame : 0,
                          .number = event->kind == GHOST_EVENT_MESSAGE ? event->number : 0,
                          .cause = event->kind == GHOST_EVENT_BAN ? event->detail : 0,
                          .is_first = !first_frame || event->frame <= first_frame,
                          .is_pipelined = case_is_pipelined(test),
                          .in_range = event->kind == GHOST_EVENT_RESPAWN && case_is_pipelined(test) &&
                                      event->in_range};
        if (!add_decision(made, added))
            return false;
    }
    return true;
}

static uint32_t entry_in(const wire_datagram *datagram, ghost_peer_id origin)
{
    int column = datagram->kind == WIRE_MATRIX ? ghost_wire_row_column(&datagram->matrix.row, origin) : -1;
    return column < 0 ? WIRE_NO_ENTRY : datagram->matrix.row.entries[column];
}

/* By the member's last recorded row before it came to depend on the implementation; 0 if there is none. */
static uint32_t first_lacked(const test_case *test, const case_condition *from)
{
    wire_datagram datagram;
    for (size_t i = list_rank(&test->packets, time, from->time - 1); i; i--)
        if (ghost_wire_open(test->packets.items[i - 1].bytes, &datagram) == WIRE_OK &&
            datagram.header.sender == from->peer)
            return entry_in(&datagram, from->origin) + 1;
    return 0;
}

static ghost_time end_of(const test_case *test, const case_condition *from)
{
    for (const case_condition *each = from + 1; each < test->conditions.items + test->conditions.count;
         each++)
        if (each->peer == from->peer && each->origin == from->origin)
            return each->time;
    return test->end;
}

/* Its time is that by which it had the message. It was owed if nobody else brought it for a whole deadline.
 */
static bool find_forward(const test_case *test, const play_result *result, const case_condition *from,
                         decision *found)
{
    ghost_time until = end_of(test, from);
    ghost_time last_chance = until - test->subject.game.forward_deadline;
    uint32_t lacked = from->time < last_chance ? first_lacked(test, from) : 0;
    ghost_time had = FAR_AHEAD;
    wire_datagram datagram;
    for (size_t i = list_rank(&result->exchange, time, from->time - 1);
         lacked && i < result->exchange.count && result->exchange.items[i].time <= until; i++) {
        const play_packet *packet = &result->exchange.items[i];
        if (!packet->outbound || ghost_wire_open(packet->bytes, &datagram) != WIRE_OK)
            continue;
        uint32_t entry = entry_in(&datagram, from->origin);
        if (entry != WIRE_NO_ENTRY && entry >= lacked)
            had = min_of(had, packet->time);
        wire_each_signal(signal, &datagram) {
            if (had >= last_chance || datagram.header.recipient != from->peer ||
                signal->type != WIRE_MESSAGE || signal->message.origin != from->origin)
                continue;
            *found = (decision){.time = test->elapsed + had,
                                .kind = GHOST_EVENT_MESSAGE,
                                .peer = from->origin,
                                .number = lacked,
                                .to = from->peer};
            return true;
        }
    }
    return false;
}

bool list_forwards(const test_case *test, const play_result *result, decision_list *made)
{
    list_each(case_condition, each, &test->conditions) {
        decision found;
        if (each->origin && each->ack == CASE_ACK_RECEIVED && find_forward(test, result, each, &found) &&
            !add_decision(made, found))
            return false;
    }
    return true;
}
