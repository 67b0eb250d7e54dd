/* Collects a step of a run, and hands it to the model of a peer or a server. */
#include "run/model.h"

static void empty_step(trace_run *run)
{
    step_datagram *lists[] = {run->arrived, run->sent};
    for (size_t i = 0; i < 2; i++) {
        for (step_datagram *item = lists[i], *next; item; item = next) {
            next = item->next;
            trace_release(run->trace, item->signals);
            trace_release(run->trace, item);
        }
    }
    for (given_command *item = run->commands, *next; item; item = next) {
        next = item->next;
        trace_release(run->trace, item);
    }
    for (reported_event *item = run->events, *next; item; item = next) {
        next = item->next;
        trace_release(run->trace, item);
    }
    run->arrived = run->sent = NULL;
    run->commands = NULL;
    run->events = NULL;
    run->arrived_end = &run->arrived;
    run->sent_end = &run->sent;
    run->commands_end = &run->commands;
    run->events_end = &run->events;
}

void run_release(trace *traffic)
{
    trace_run *run = traffic->run;
    if (!run)
        return;
    empty_step(run);
    if (run->peer)
        peer_release(run);
    if (run->server)
        server_release(run);
    id_map_clear(traffic, &run->sent_numbers, true);
    trace_release(traffic, run);
}

bool trace_run_begin(trace *traffic, const trace_subject *subject)
{
    if (traffic->run || traffic->game_count)
        trace_fail(traffic, "a witness needs a new judge");
    trace_run *run = traffic->failure[0] ? NULL : trace_allocate(traffic, sizeof *run);
    if (!run)
        return false;
    traffic->run = run;
    run->trace = traffic;
    run->subject = *subject;
    run->local = subject->now;
    run->offset = -subject->now;
    empty_step(run);
    trace_game *game = game_obtain(traffic, subject->is_server ? subject->game_id : 0, subject->trust);
    run->self = game ? peer_obtain(game, subject->is_server ? WIRE_SERVER : WIRE_NOBODY) : NULL;
    if (!run->self)
        return false;
    run->self->is_subject = true;
    run->self->address = subject->address;
    return subject->is_server ? server_begin(run) : peer_begin(run);
}

static trace_run *usable(trace *traffic)
{
    if (!traffic->run)
        trace_fail(traffic, "the witness has not begun");
    return traffic->failure[0] ? NULL : traffic->run;
}

bool trace_run_step(trace *traffic, ghost_time now)
{
    trace_run *run = usable(traffic);
    if (!run)
        return false;
    if (now < run->local || now > WIRE_MAX_GAME_TIME) {
        trace_fail(traffic, "a witness's clock must go forward, and stay under 2^53");
        return false;
    }
    /* What fell due since the last step is late, whatever this one brings. */
    if (run->peer && now > run->local) {
        run->now = now - 1 + run->offset;
        peer_review_pause(run);
    }
    run->local = now;
    run->now = now + run->offset;
    return usable(traffic);
}

static bool keep_opened(trace *traffic, step_datagram *kept)
{
    const wire_datagram *opened = &traffic->opened;
    kept->status = ghost_wire_open(kept->bytes, &traffic->opened);
    if (kept->status == WIRE_MALFORMED || kept->status == WIRE_FOREIGN)
        return true;
    kept->header = opened->header;
    kept->kind = opened->kind;
    if (kept->kind == WIRE_MATRIX)
        kept->matrix = opened->matrix;
    else
        kept->handshake = opened->handshake;
    kept->signals = trace_allocate(traffic, opened->signal_count * sizeof(wire_signal));
    if (!kept->signals)
        return false;
    kept->signal_count = opened->signal_count;
    memcpy(kept->signals, opened->signals, opened->signal_count * sizeof(wire_signal));
    return true;
}

static bool keep_datagram(trace *traffic, const trace_packet *packet, bool sent)
{
    trace_run *run = usable(traffic);
    size_t size = packet->captured_size;
    step_datagram *item = run ? trace_allocate(traffic, sizeof *item + size) : NULL;
    if (!item)
        return false;
    if (size)
        memcpy(item->data, packet->payload, size);
    item->packet = *packet;
    item->packet.payload = item->data;
    item->bytes = (wire_bytes){item->data, size};
    step_datagram ***end = sent ? &run->sent_end : &run->arrived_end;
    **end = item;
    *end = &item->next;
    run->newest_packet = packet->number;
    return keep_opened(traffic, item);
}

bool trace_run_arrived(trace *traffic, const trace_packet *packet)
{
    return keep_datagram(traffic, packet, false);
}

bool trace_run_sent(trace *traffic, const trace_packet *packet)
{
    return keep_datagram(traffic, packet, true);
}

bool trace_run_command(trace *traffic, const trace_command *command)
{
    trace_run *run = usable(traffic);
    given_command *item = run ? trace_allocate(traffic, sizeof *item + command->data.size) : NULL;
    if (!item)
        return false;
    item->command = *command;
    item->command.data.data = item->bytes;
    if (command->data.size)
        memcpy(item->bytes, command->data.data, command->data.size);
    *run->commands_end = item;
    run->commands_end = &item->next;
    return true;
}

bool trace_run_event(trace *traffic, const ghost_event *event)
{
    trace_run *run = usable(traffic);
    size_t moves_size = event->move_count * sizeof(ghost_move);
    reported_event *item = run ? trace_allocate(traffic, sizeof *item + moves_size + event->data_size) : NULL;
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
    *run->events_end = item;
    run->events_end = &item->next;
    return true;
}

bool trace_run_settle(trace *traffic)
{
    trace_run *run = usable(traffic);
    if (!run)
        return false;
    if (run->peer)
        peer_settle(run);
    else
        server_settle(run);
    traffic->packet = run->newest_packet;
    empty_step(run);
    return usable(traffic);
}

reported_event *run_find_event(const trace_run *run, ghost_event_kind kind, ghost_peer_id peer)
{
    reported_event *reported = run->events;
    while (reported && (reported->matched || reported->event.kind != kind || reported->event.peer != peer))
        reported = reported->next;
    return reported;
}

reported_event *run_find_event_of_kind(const trace_run *run, ghost_event_kind kind)
{
    reported_event *reported = run->events;
    while (reported && (reported->matched || reported->event.kind != kind))
        reported = reported->next;
    return reported;
}

const ghost_event *event_match(reported_event *reported)
{
    if (!reported)
        return NULL;
    reported->matched = true;
    return &reported->event;
}

void step_get_status(const step_datagram *datagram, const wire_signal *signal, wire_status_record *status)
{
    wire_reader body = wire_reader_of(signal->body);
    ghost_wire_read_status(&body, datagram->header.trust, status);
}

static void get_game(const step_datagram *datagram, const wire_signal *signal, wire_game *game)
{
    wire_reader body = wire_reader_of(signal->body);
    ghost_wire_read_game(&body, datagram->header.trust, game);
}

wire_bytes step_get_game(const step_datagram *welcome, wire_game *game)
{
    const wire_signal *signal = welcome->signals;
    while (signal->type != WIRE_GAME)
        signal++;
    get_game(welcome, signal, game);
    return signal->body;
}

static bool is_extended(const step_datagram *datagram, const wire_signal *signal)
{
    if (signal->type == WIRE_STATUS) {
        wire_status_record status;
        step_get_status(datagram, signal, &status);
        return status.extension.size;
    }
    if (signal->type == WIRE_GAME) {
        wire_game game;
        get_game(datagram, signal, &game);
        return game.extension.size;
    }
    if (signal->type == WIRE_PIPELINE && (datagram->kind == WIRE_JOIN || datagram->kind == WIRE_CHALLENGE))
        return false;
    return !ghost_wire_signal_name(signal->type);
}

bool has_extension(const step_datagram *datagram)
{
    wire_each_signal(signal, datagram)
        if (is_extended(datagram, signal))
            return true;
    return false;
}
