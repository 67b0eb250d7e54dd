/* What each recorded peer has had from the implementation, and so what it can acknowledge and echo. */
#include "play/player.h"

#include <stdlib.h>

counterpart *player_counterpart(player *game, ghost_peer_id id)
{
    for (counterpart *peer = game->counterparts; peer; peer = peer->next)
        if (peer->id == id)
            return peer;
    counterpart *added = player_allocated(game, arena_allocate(&game->memory, sizeof *added));
    if (!added)
        return NULL;
    *added = (counterpart){.next = game->counterparts, .id = id, .condition.lag = CASE_DEFAULT_LAG};
    return game->counterparts = added;
}

void player_free_counterparts(player *game)
{
    for (counterpart *peer = game->counterparts; peer; peer = peer->next) {
        free(peer->inbox.items);
        free(peer->received.items);
    }
}

static void raise_entry(counterpart *peer, uint32_t number)
{
    if (number > peer->entry)
        peer->entry = number;
    while (peer->entry + 1 < peer->received.capacity && peer->received.items[peer->entry + 1])
        peer->entry++;
}

static bool read_own_message(const player *game, ghost_trust trust, const wire_item *item,
                             wire_message *message)
{
    wire_reader body = wire_reader_of(item->body);
    return item->type == WIRE_MESSAGE && ghost_wire_read_message(&body, trust, message) &&
           message->origin == game->test->id && message->number < PLAYER_MAX_NUMBER;
}

void counterpart_catch_up(player *game, counterpart *peer, ghost_time lag)
{
    for (; peer->taken < peer->inbox.count; peer->taken++) {
        const play_packet *packet = &game->result->exchange.items[peer->inbox.items[peer->taken]];
        if (packet->time + lag > game->now)
            break;
        wire_datagram datagram;
        ghost_wire_open(packet->bytes, &datagram);
        wire_reader signals = wire_reader_of(datagram.rest);
        wire_message message;
        for (wire_item item; wire_next_item(&signals, &item);) {
            if (!read_own_message(game, datagram.header.trust, &item, &message))
                continue;
            if (list_reserve(&peer->received.items, &peer->received.capacity, message.number + 1,
                             sizeof(bool)))
                peer->received.items[message.number] = true;
            else
                player_allocated(game, NULL);
        }
        raise_entry(peer, 0);
    }
}

/* A peer whose row goes on lacking a message must have lost each datagram that carried it. */
static bool was_lost(const wire_datagram *datagram, const wire_row *row)
{
    wire_reader signals = wire_reader_of(datagram->rest);
    for (wire_item item; row && wire_next_item(&signals, &item);) {
        wire_reader body = wire_reader_of(item.body);
        wire_message message;
        if (item.type != WIRE_MESSAGE || !ghost_wire_read_message(&body, datagram->header.trust, &message))
            continue;
        int column = ghost_wire_row_column(row, message.origin);
        if (column >= 0 && row->entries[column] < message.number)
            return true;
    }
    return false;
}

void counterpart_echo(const player *game, const counterpart *peer, const wire_row *row, ghost_time time,
                      ghost_time lag, wire_header *header)
{
    for (size_t i = peer->taken; i--;) {
        const play_packet *packet = &game->result->exchange.items[peer->inbox.items[i]];
        ghost_time held = time - packet->time - lag;
        wire_datagram echoed;
        if (held < 0 || ghost_wire_open(packet->bytes, &echoed) != WIRE_OK || was_lost(&echoed, row))
            continue;
        header->echo_number = echoed.header.number;
        header->echo_timestamp = echoed.header.timestamp;
        header->echo_held = (uint32_t)(held < INT32_MAX ? held : INT32_MAX);
        return;
    }
}

void player_set_condition(player *game, const case_condition *condition)
{
    counterpart *peer = player_counterpart(game, condition->peer);
    if (!peer)
        return;
    counterpart_catch_up(game, peer, peer->condition.lag);
    if (peer->condition.ack != CASE_ACK_HOLD)
        peer->held_entry = peer->entry;
    peer->condition = *condition;
}

uint32_t counterpart_entry(const player *game, counterpart *peer, uint32_t recorded)
{
    const case_condition *condition = &peer->condition;
    if (recorded == WIRE_NO_ENTRY || condition->ack == CASE_ACK_KEEP)
        return recorded;
    uint32_t entry = condition->ack == CASE_ACK_HOLD ? peer->held_entry : peer->entry;
    if (condition->ack == CASE_ACK_NEWEST)
        entry = game->newest > condition->below ? game->newest - condition->below : 0;
    else if (!peer->started)
        return WIRE_NO_ENTRY;
    /* MATRIX-3 */
    if (entry > peer->shown_entry)
        peer->shown_entry = entry;
    return peer->shown_entry;
}

/* The others would pass a STATUS on (MEMBER-7), so its marks count whoever got it. */
static void learn_marks(player *game, ghost_trust trust, const wire_item *item)
{
    wire_reader body = wire_reader_of(item->body);
    wire_status_record status;
    if (!ghost_wire_read_status(&body, trust, &status) || status.owner != game->test->id)
        return;
    for (const wire_mark *mark = status.marks; mark < status.marks + status.mark_count; mark++) {
        counterpart *peer = player_counterpart(game, mark->peer);
        if (!peer)
            return;
        if (!peer->started && mark->number > peer->held_entry)
            peer->held_entry = mark->number;
        peer->started = true;
        raise_entry(peer, mark->number);
    }
}

static void learn_message(player *game, const wire_message *message)
{
    if (!list_reserve(&game->issued.items, &game->issued.capacity, message->number + 1,
                      sizeof(issued_message))) {
        player_allocated(game, NULL);
        return;
    }
    if (message->number >= game->issued.count)
        game->issued.count = message->number + 1;
    issued_message *issued = &game->issued.items[message->number];
    wire_reader payload = wire_reader_of(message->payload);
    issued->timestamp = wire_read_u32(&payload, "timestamp");
    uint32_t frame = wire_read_var32(&payload, 0, UINT32_MAX, "frame");
    issued->is_ghost = message->channel == WIRE_CHANNEL_GHOST && wire_ok(&payload);
    if (issued->is_ghost && frame > game->frame)
        game->frame = frame;
}

void player_learn(player *game, size_t index)
{
    const play_packet *packet = &game->result->exchange.items[index];
    wire_datagram datagram;
    if (ghost_wire_open(packet->bytes, &datagram) != WIRE_OK)
        return;
    if (datagram.kind != WIRE_MATRIX)
        player_learn_handshake(game, &packet->destination, &datagram);
    if (game->test->subject.is_server || !datagram.header.number)
        return;
    game->clock_offset = datagram.header.timestamp - (uint32_t)packet->time;
    if (datagram.kind == WIRE_MATRIX && datagram.matrix.row.entries[datagram.matrix.row.own] > game->newest)
        game->newest = datagram.matrix.row.entries[datagram.matrix.row.own];

    counterpart *peer = player_counterpart(game, datagram.header.recipient);
    bool arrives = peer && !peer->condition.deaf;
    size_t *slot = arrives ? player_allocated(game, list_add(&peer->inbox)) : NULL;
    if (slot)
        *slot = index;
    wire_reader signals = wire_reader_of(datagram.rest);
    wire_message message;
    for (wire_item item; wire_next_item(&signals, &item);) {
        if (read_own_message(game, datagram.header.trust, &item, &message))
            learn_message(game, &message);
        else if (item.type == WIRE_STATUS && arrives)
            learn_marks(game, datagram.header.trust, &item);
    }
}
