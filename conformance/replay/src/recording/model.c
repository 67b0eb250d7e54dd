/* Looking things up in a recording. */
#include "recording/model.h"

#include <math.h>

recorded_peer *find_peer(const recording *game, ghost_peer_id id)
{
    size_t rank = list_rank(&game->peers, id, id);
    return rank && game->peers.items[rank - 1].id == id ? game->peers.items[rank - 1].peer : NULL;
}

recorded_peer *obtain_peer(recording *game, ghost_peer_id id, error_line *error)
{
    recorded_peer *peer = find_peer(game, id);
    if (peer)
        return peer;
    if (game->peers.count == RECORDING_MAX_PEERS + 2) {
        error_set(error, "the peer meets more than %d others, which is the limit", RECORDING_MAX_PEERS);
        return NULL;
    }
    size_t at = list_rank(&game->peers, id, id);
    peer = arena_allocate(&game->memory, sizeof *peer);
    const peer_slot *room = peer ? list_add(&game->peers) : NULL;
    if (!room) {
        error_set(error, "out of memory");
        return NULL;
    }
    peer_slot *slots = game->peers.items;
    memmove(slots + at + 1, slots + at, (game->peers.count - 1 - at) * sizeof *slots);
    slots[at] = (peer_slot){id, peer};
    *peer = (recorded_peer){.id = id,
                            .is_pipelined = game->subject && is_pipelined(game),
                            .introduced = FAR_AHEAD,
                            .heard_from = FAR_AHEAD,
                            .heard_until = LONG_AGO};
    return peer;
}

recorded_message *find_message(const recorded_peer *origin, int64_t number)
{
    size_t rank = origin ? list_rank(&origin->messages, number, number) : 0;
    return rank && origin->messages.items[rank - 1].number == number ? &origin->messages.items[rank - 1]
                                                                     : NULL;
}

recorded_datagram *find_datagram(const datagram_list *link, int64_t number)
{
    size_t rank = list_rank(link, number, number);
    return rank && link->items[rank - 1].number == number ? &link->items[rank - 1] : NULL;
}

void recording_free(recording *game)
{
    list_each(peer_slot, slot, &game->peers) {
        recorded_peer *peer = slot->peer;
        free(peer->incoming.items);
        free(peer->outgoing.items);
        free(peer->messages.items);
        free(peer->statuses.items);
        free(peer->spans.items);
        free(peer->marks.items);
        free(peer->samples.items);
    }
    free(game->peers.items);
    free(game->strays.items);
    free(game->sent.items);
    free(game->sent_in_file.items);
    free(game->copies.items);
    free(game->members.items);
    free(game->supplements.items);
    free(game->commands.items);
    free(game->forwardings.items);
    arena_free(&game->memory);
    free(game);
}

static int by_number(const void *left, const void *right)
{
    const recorded_message *a = left;
    const recorded_message *b = right;
    return a->number != b->number ? order_of(a->number, b->number) : order_of(a->seen, b->seen);
}

/* Keeps the earliest copy of each. */
void sort_messages(recorded_peer *origin)
{
    list_sort(&origin->messages, by_number);
    size_t kept = 0;
    list_each(recorded_message, each, &origin->messages)
        if (!kept || origin->messages.items[kept - 1].number != each->number)
            origin->messages.items[kept++] = *each;
    origin->messages.count = kept;
}

wire_header header_of(const recorded_datagram *datagram)
{
    wire_header header = {0};
    wire_fault fault;
    ghost_wire_read_header(datagram->bytes, &header, &fault);
    return header;
}

bool matrix_of(const recorded_datagram *datagram, wire_matrix *matrix)
{
    wire_datagram opened;
    if (ghost_wire_open(datagram->bytes, &opened) != WIRE_OK || opened.kind != WIRE_MATRIX)
        return false;
    *matrix = opened.matrix;
    return true;
}

bool read_ghost(const recorded_peer *origin, const recorded_message *message, wire_ghost_message *ghost)
{
    return message->payload.data && message->channel == WIRE_CHANNEL_GHOST &&
           ghost_wire_read_game_message(message->payload, origin->id, origin->is_pipelined, ghost) == WIRE_OK;
}

bool find_move_from(const recorded_peer *origin, int64_t after, uint32_t frame, wire_reveal *move)
{
    size_t first = list_rank(&origin->messages, number, after);
    for (size_t i = first; i < origin->messages.count && i < first + LOOK_AHEAD; i++) {
        wire_ghost_message ghost;
        if (!read_ghost(origin, &origin->messages.items[i], &ghost))
            continue;
        for (size_t at = 0; move_at(&ghost, at, move); at++)
            if (move->frame >= frame)
                return true;
    }
    return false;
}

bool respawn_is_in_range(const recording *game, const wire_grounds *respawn, ghost_time time)
{
    const ghost_game *rules = &game->parameters;
    if (!is_pipelined(game) || rules->range == GHOST_EVERYWHERE)
        return is_pipelined(game);
    size_t rank = list_rank(&game->commands, time, time - 1);
    while (rank && game->commands.items[rank - 1].command.kind != JUDGE_DO_MOVE)
        rank--;
    const recorded_peer *other = find_peer(game, respawn->peer);
    wire_reveal basis;
    if (!rank || !other ||
        !find_move_from(other, (int64_t)respawn->consumed - LOOK_AHEAD / 4, respawn->basis, &basis))
        return false;
    double sphere = (double)rules->radius * (double)max_of((int64_t)respawn->frame - respawn->basis, 1);
    return point_distance(game->commands.items[rank - 1].command.point, basis.move.position) <=
           sphere + rules->boot_radius + rules->range;
}

double point_distance(ghost_point a, ghost_point b)
{
    double x = (double)a.x - b.x;
    double y = (double)a.y - b.y;
    double z = (double)a.z - b.z;
    return sqrt(x * x + y * y + z * z);
}

bool status_at(const recording *game, const recorded_peer *owner, ghost_time time, wire_status_record *status)
{
    if (!owner->statuses.count)
        return false;
    size_t rank = list_rank(&owner->statuses, time, time);
    wire_reader body = wire_reader_of(owner->statuses.items[rank ? rank - 1 : 0].body);
    return ghost_wire_read_status(&body, game->trust, status);
}

int64_t entry_at(const recorded_peer *origin, ghost_time time)
{
    size_t rank = list_rank(&origin->spans, first, time);
    return origin->spans.count ? origin->spans.items[rank ? rank - 1 : 0].entry : ENTRY_ABSENT;
}

recording_outline recording_get_outline(const recording *game)
{
    return (recording_outline){game->id, game->subject->id, game->begin, game->end};
}

ghost_time recording_time_of_packet(const recording *game, uint64_t packet)
{
    size_t rank = list_rank(&game->sent_in_file, packet, (int64_t)packet);
    return game->sent.count ? game->sent_in_file.items[rank ? rank - 1 : 0].sent : game->begin;
}

uint64_t recording_packet_at(const recording *game, ghost_time time)
{
    size_t rank = list_rank(&game->sent, sent, time - 1);
    return game->sent.count ? (uint64_t)game->sent.items[rank - (rank == game->sent.count)].packet : 0;
}

moment recording_moment_at(const recording *game, ghost_time time, int64_t first_ns)
{
    if (!game->sent.count)
        return (moment){.game_us = time};
    size_t rank = list_rank(&game->sent, sent, time - 1);
    const recorded_datagram *near = &game->sent.items[rank - (rank == game->sent.count)];
    return (moment){(uint64_t)near->packet, max_of(near->seen - first_ns / 1000 + time - near->sent, 0),
                    time};
}
