/* Turns an implementation into one that leaves a decision unmade, by taking that out of its replies. */
#include "play/player.h"

static bool is_drop_or_ban(const play_withheld *withheld)
{
    return withheld->kind == GHOST_EVENT_DROP || withheld->kind == GHOST_EVENT_BAN;
}

static void undo_in(const play_withheld *withheld, wire_ghost_message *ghost)
{
    uint8_t kept = 0;
    for (size_t i = 0; i < ghost->grounds_count; i++)
        if (ghost->grounds[i].peer != withheld->peer)
            ghost->grounds[kept++] = ghost->grounds[i];
    ghost->grounds_count = kept;
    if (withheld->kind == GHOST_EVENT_RESPAWN)
        ghost_wire_set_remove(&ghost->active, withheld->peer);
    if (withheld->kind == GHOST_EVENT_BAN)
        ghost_wire_set_remove(&ghost->banned, withheld->peer);
    if (withheld->kind == GHOST_EVENT_DROP) {
        ghost_wire_set_add(&ghost->active, withheld->peer);
        ghost_wire_set_remove(&ghost->booted, withheld->peer);
    }
}

/* False if the message is to stay as it is. */
static bool write_undone(const player *game, wire_message message, wire_writer *out)
{
    const play_withheld *withheld = &game->settings.withheld;
    wire_ghost_message ghost;
    if ((!is_drop_or_ban(withheld) && withheld->kind != GHOST_EVENT_RESPAWN) ||
        message.origin != game->test->id || !player_read_ghost(game, &message, &ghost) ||
        wire_signed(ghost.timestamp - game->clock_offset - (uint32_t)withheld->from) < 0)
        return false;
    uint8_t payload[GHOST_MAX_PAYLOAD];
    wire_writer writer = wire_writer_of(payload, sizeof payload);
    undo_in(withheld, &ghost);
    if (!ghost_wire_write_ghost_message(&writer, &ghost))
        return false;
    message.payload = (wire_bytes){payload, writer.size};
    return ghost_wire_write_message(out, &message);
}

static wire_bytes without_decision(player *game, wire_bytes bytes)
{
    const play_withheld *withheld = &game->settings.withheld;
    wire_datagram datagram;
    if (ghost_wire_open(bytes, &datagram) != WIRE_OK || datagram.kind != WIRE_MATRIX)
        return bytes;
    uint8_t *buffer = player_allocated(game, arena_allocate(&game->memory, GHOST_MAX_DATAGRAM));
    if (!buffer)
        return bytes;
    wire_writer out = ghost_wire_begin_datagram(buffer, &datagram.header);
    wire_write_bytes(&out, datagram.first_signal.data, datagram.first_signal.size);
    wire_each_signal(signal, &datagram) {
        bool is_message = signal->type == WIRE_MESSAGE;
        if (is_message && withheld->to == datagram.header.recipient &&
            signal->message.origin == withheld->peer)
            continue;
        if (!is_message || !write_undone(game, signal->message, &out))
            wire_write_bytes(&out, signal->whole.data, signal->whole.size);
    }
    uint8_t key[GHOST_KEY_SIZE];
    case_game_key(key);
    return (wire_bytes){buffer, ghost_wire_end_datagram(&out, key)};
}

const adapter_reply *player_withhold(player *game, const adapter_reply *reply)
{
    const play_withheld *withheld = &game->settings.withheld;
    if (!withheld->kind || game->now < withheld->from)
        return reply;
    adapter_reply *made = player_allocated(game, arena_copy(&game->memory, reply, sizeof *reply));
    adapter_datagram *datagrams =
        player_allocated(game, arena_allocate(&game->memory, reply->datagrams.count * sizeof *datagrams));
    adapter_event *events =
        player_allocated(game, arena_allocate(&game->memory, reply->events.count * sizeof *events));
    if (!made || !datagrams || !events)
        return reply;
    made->datagrams.items = datagrams;
    list_each(const adapter_datagram, each, &reply->datagrams)
        *datagrams++ = (adapter_datagram){each->address, without_decision(game, each->bytes)};
    made->events.items = events;
    made->events.count = 0;
    list_each(const adapter_event, each, &reply->events)
        if (withheld->to || each->event.kind != withheld->kind ||
            (withheld->peer && each->event.peer != withheld->peer))
            events[made->events.count++] = *each;
    return made;
}
