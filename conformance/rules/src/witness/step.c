/* The witness's interface: collects a step, and hands it to the model of a peer or a server. */
#include "witness/step.h"

static void empty_step(witness *w)
{
    passage *lists[] = {w->arrived, w->sent};
    for (size_t i = 0; i < 2; i++) {
        for (passage *item = lists[i], *next; item; item = next) {
            next = item->next;
            trace_release(w->trace, item);
        }
    }
    for (given_command *item = w->commands, *next; item; item = next) {
        next = item->next;
        trace_release(w->trace, item);
    }
    for (told_event *item = w->events, *next; item; item = next) {
        next = item->next;
        trace_release(w->trace, item);
    }
    w->arrived = w->sent = NULL;
    w->commands = NULL;
    w->events = NULL;
    w->arrived_end = &w->arrived;
    w->sent_end = &w->sent;
    w->commands_end = &w->commands;
    w->events_end = &w->events;
}

void witness_release(trace *traffic)
{
    witness *w = traffic->witness;
    if (!w)
        return;
    empty_step(w);
    if (w->peer)
        peer_release(w);
    if (w->server)
        server_release(w);
    id_map_clear(traffic, &w->sent_numbers, true);
    trace_release(traffic, w);
}

bool trace_run_begin(trace *traffic, const trace_subject *subject)
{
    if (traffic->witness || traffic->game_count)
        trace_fail(traffic, "a witness needs a new judge");
    witness *w = traffic->failure[0] ? NULL : trace_allocate(traffic, sizeof *w);
    if (!w)
        return false;
    traffic->witness = w;
    w->trace = traffic;
    w->subject = *subject;
    w->local = subject->now;
    w->offset = -subject->now;
    empty_step(w);
    trace_game *game = game_obtain(traffic, subject->is_server ? subject->game_id : 0, subject->trust);
    w->self = game ? peer_obtain(game, subject->is_server ? WIRE_SERVER : WIRE_NOBODY) : NULL;
    if (!w->self)
        return false;
    w->self->is_subject = true;
    w->self->address = subject->address;
    return subject->is_server ? server_begin(w) : peer_begin(w);
}

static witness *usable(trace *traffic)
{
    if (!traffic->witness)
        trace_fail(traffic, "the witness has not begun");
    return traffic->failure[0] ? NULL : traffic->witness;
}

bool trace_run_step(trace *traffic, ghost_time now)
{
    witness *w = usable(traffic);
    if (!w)
        return false;
    if (now < w->local || now > WIRE_MAX_GAME_TIME) {
        trace_fail(traffic, "a witness's clock must go forward, and stay under 2^53");
        return false;
    }
    /* What fell due since the last step is late, whatever this one brings. */
    if (w->peer && now > w->local) {
        w->now = now - 1 + w->offset;
        peer_review_pause(w);
    }
    w->local = now;
    w->now = now + w->offset;
    return usable(traffic);
}

static bool keep_passage(trace *traffic, const trace_packet *packet, bool sent)
{
    witness *w = usable(traffic);
    size_t size = packet->captured_size;
    passage *item = w ? trace_allocate(traffic, sizeof *item + size) : NULL;
    if (!item)
        return false;
    if (size)
        memcpy(item->bytes, packet->payload, size);
    item->packet = *packet;
    item->packet.payload = item->bytes;
    item->status = ghost_wire_open((wire_bytes){item->bytes, size}, &item->datagram);
    item->rule = NO_RULE;
    passage ***end = sent ? &w->sent_end : &w->arrived_end;
    **end = item;
    *end = &item->next;
    w->newest_packet = packet->number;
    return true;
}

bool trace_run_arrived(trace *traffic, const trace_packet *packet)
{
    return keep_passage(traffic, packet, false);
}

bool trace_run_sent(trace *traffic, const trace_packet *packet)
{
    return keep_passage(traffic, packet, true);
}

bool trace_run_command(trace *traffic, const trace_command *command)
{
    witness *w = usable(traffic);
    given_command *item = w ? trace_allocate(traffic, sizeof *item + command->data.size) : NULL;
    if (!item)
        return false;
    item->command = *command;
    item->command.data.data = item->bytes;
    if (command->data.size)
        memcpy(item->bytes, command->data.data, command->data.size);
    *w->commands_end = item;
    w->commands_end = &item->next;
    return true;
}

bool trace_run_event(trace *traffic, const ghost_event *event)
{
    witness *w = usable(traffic);
    size_t moves_size = event->move_count * sizeof(ghost_move);
    told_event *item = w ? trace_allocate(traffic, sizeof *item + moves_size + event->data_size) : NULL;
    if (!item)
        return false;
    uint8_t *data = (uint8_t *)item->moves + moves_size;
    item->event = *event;
    item->event.moves = item->moves;
    item->event.data = data;
    if (moves_size)
        memcpy(item->moves, event->moves, moves_size);
    if (event->data_size)
        memcpy(data, event->data, event->data_size);
    *w->events_end = item;
    w->events_end = &item->next;
    return true;
}

bool trace_run_settle(trace *traffic)
{
    witness *w = usable(traffic);
    if (!w)
        return false;
    if (w->peer)
        peer_settle(w);
    else
        server_settle(w);
    traffic->packet = w->newest_packet;
    empty_step(w);
    return usable(traffic);
}

told_event *told_peek(const witness *w, ghost_event_kind kind, ghost_peer_id peer)
{
    told_event *told = w->events;
    while (told && (told->matched || told->event.kind != kind || told->event.peer != peer))
        told = told->next;
    return told;
}
