/* What each recorded peer has had from the implementation, and so what it can acknowledge and echo. */
#include "play/player.h"

#include <stdlib.h>

enum {
    PROMPT = 20000
};

remote_peer *player_remote_peer(player *game, ghost_peer_id id)
{
    for (remote_peer *peer = game->remote_peers; peer; peer = peer->next)
        if (peer->id == id)
            return peer;
    remote_peer *added = player_allocated(game, arena_allocate(&game->memory, sizeof *added));
    if (!added)
        return NULL;
    *added = (remote_peer){.next = game->remote_peers, .id = id, .condition.lag = CASE_DEFAULT_LAG};
    remote_peer_find_queues(game, added);
    return game->remote_peers = added;
}

void player_free_remote_peers(player *game)
{
    for (remote_peer *peer = game->remote_peers; peer; peer = peer->next) {
        free(peer->inbox.items);
        free(peer->messages.items);
        free(peer->received.items);
        free(peer->sent.items);
        list_each(forwarded_queue, each, &peer->queues) {
            free(each->early.items);
            free(each->shown.items);
        }
        free(peer->queues.items);
    }
}

static void raise_entry(remote_peer *peer, uint32_t number)
{
    if (number > peer->entry)
        peer->entry = number;
    while (peer->entry + 1 < peer->received.capacity && peer->received.items[peer->entry + 1])
        peer->entry++;
}

static bool is_followed(const player *game, ghost_peer_id origin, uint32_t number)
{
    return origin == game->test->id && number < PLAYER_MAX_NUMBER;
}

void remote_peer_catch_up(player *game, remote_peer *peer, ghost_time lag)
{
    for (; peer->taken < peer->inbox.count; peer->taken++) {
        const inbox_entry *datagram = &peer->inbox.items[peer->taken];
        if (datagram->time + lag > game->now)
            break;
        for (size_t i = datagram->first_message; i < datagram->end_message; i++) {
            message_id message = peer->messages.items[i];
            remote_peer_take_forwarded(game, peer, message);
            if (!is_followed(game, message.origin, message.number))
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

void player_set_condition(player *game, const case_condition *condition)
{
    remote_peer *peer = player_remote_peer(game, condition->peer);
    if (!peer)
        return;
    forwarded_queue *queue = remote_peer_queue(peer, condition->origin);
    if (queue) {
        queue->ack = condition->ack;
        return;
    }
    remote_peer_catch_up(game, peer, max_of(peer->condition.lag, peer->lag));
    if (peer->condition.ack != CASE_ACK_HOLD)
        peer->held_entry = peer->entry;
    peer->condition = *condition;
}

uint32_t remote_peer_entry(const player *game, remote_peer *peer, uint32_t recorded)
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
static void learn_marks(player *game, const wire_datagram *datagram, const wire_signal *signal)
{
    wire_status_record status;
    ghost_wire_get_status(datagram, signal, &status);
    for (const wire_mark *mark = status.marks; mark < status.marks + status.mark_count; mark++) {
        remote_peer *peer = player_remote_peer(game, mark->peer);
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

static void add_to_inbox(player *game, remote_peer *peer, ghost_time time, const wire_datagram *datagram)
{
    size_t first = peer->messages.count;
    wire_each_signal(signal, datagram) {
        message_id *carried =
            signal->type == WIRE_MESSAGE ? player_allocated(game, list_add(&peer->messages)) : NULL;
        if (carried)
            *carried = (message_id){signal->message.origin, signal->message.number};
    }
    inbox_entry *added = player_allocated(game, list_add(&peer->inbox));
    if (added)
        *added = (inbox_entry){time,  datagram->header.number, datagram->header.timestamp,
                               first, peer->messages.count,    datagram->bytes};
}

static void learn_pace(player *game, remote_peer *peer, const wire_datagram *datagram)
{
    wire_each_signal(signal, datagram)
        if (signal->type == WIRE_MESSAGE && signal->message.origin == game->test->id &&
            signal->message.number > peer->newest_sent)
            peer->newest_sent = signal->message.number;
    if (!peer->started || peer->condition.deaf || peer->newest_sent >= game->newest ||
        peer->entry >= game->newest)
        peer->unsent_since = 0;
    else if (!peer->unsent_since)
        peer->unsent_since = game->now;
    else
        game->holds_messages_back |= game->now - peer->unsent_since > PROMPT;
}

void player_learn(player *game, const play_packet *packet, const wire_datagram *datagram)
{
    const wire_row *row = &datagram->matrix.row;
    if (datagram->kind != WIRE_MATRIX)
        player_learn_handshake(game, &packet->destination, datagram);
    if (!datagram->header.number)
        return;
    game->clock_offset = datagram->header.timestamp - (uint32_t)packet->time;
    if (datagram->kind == WIRE_MATRIX && row->entries[row->own] > game->newest)
        game->newest = row->entries[row->own];

    remote_peer *peer = player_remote_peer(game, datagram->header.recipient);
    bool arrives = peer && !peer->condition.deaf;
    if (peer && datagram->kind == WIRE_MATRIX)
        learn_pace(game, peer, datagram);
    if (arrives)
        add_to_inbox(game, peer, packet->time, datagram);
    wire_each_signal(signal, datagram) {
        if (signal->type == WIRE_MESSAGE && is_followed(game, signal->message.origin, signal->message.number))
            learn_message(game, &signal->message);
        else if (signal->type == WIRE_STATUS && signal->status.owner == game->test->id && arrives)
            learn_marks(game, datagram, signal);
    }
}
