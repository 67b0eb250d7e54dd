/* Faults of a peer's process: it is frozen, or it keeps its messages to itself. */
#include "sim/game/game.h"

#include "sim/recorder.h"
#include "wire/datagram.h"

enum {
    SOCKET_DATAGRAMS = 1024
};

void sim_keep_unread(sim_player *player, const sim_datagram *datagram)
{
    if (player->unread.count == SOCKET_DATAGRAMS || datagram->size > GHOST_MAX_DATAGRAM)
        return;
    sim_unread *kept = list_add(&player->unread);
    player->game->out_of_memory |= !kept;
    if (!kept)
        return;
    kept->from = datagram->from;
    kept->size = datagram->size;
    memcpy(kept->data, datagram->data, datagram->size);
}

void sim_take_unread(sim_player *player)
{
    for (size_t i = 0; i < player->unread.count; i++) {
        const sim_unread *kept = &player->unread.items[i];
        ghost_address from = sim_address(kept->from, player->game->options.ipv6);
        player->endpoint.receive(player->endpoint.object, sim_player_clock(player), &from, kept->data,
                                 kept->size);
    }
    player->unread.count = 0;
}

void sim_send_hoarding(sim_game *game, unsigned node, unsigned to, const ghost_datagram *datagram)
{
    wire_datagram opened;
    if (ghost_wire_open((wire_bytes){datagram->data, datagram->size}, &opened) != WIRE_OK ||
        opened.kind != WIRE_MATRIX) {
        sim_network_send(game->network, node, to, datagram->data, datagram->size);
        return;
    }
    uint8_t buffer[GHOST_MAX_DATAGRAM];
    wire_writer writer = ghost_wire_begin_datagram(buffer, &opened.header);
    wire_write_bytes(&writer, opened.first_signal.data, opened.first_signal.size);
    wire_each_signal(signal, &opened)
        if (signal->type != WIRE_MESSAGE)
            wire_write_bytes(&writer, signal->whole.data, signal->whole.size);
    sim_network_send(game->network, node, to, buffer, ghost_wire_end_datagram(&writer, game->game_key));
}
