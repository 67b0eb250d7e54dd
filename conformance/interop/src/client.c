/* What the client's datagrams show of it, for the scenes to go by. */
#include "hosted_game.h"
#include "support/address.h"

static void watch_row(hosted_game *hosted, const wire_datagram *datagram)
{
    client_state *client = &hosted->client;
    if (client->heard_at && wire_signed(datagram->header.timestamp - client->timestamp) < 0)
        return;
    client->timestamp = datagram->header.timestamp;
    client->heard_at = ghost_udp_now();
    const wire_row *row = &datagram->matrix.row;
    for (role part = RIVAL; part < ROLE_COUNT; part++) {
        int column = ghost_wire_row_column(row, hosted->nodes[part].id);
        client->has_column[part] = column >= 0;
        client->follows[part] = column >= 0 && row->entries[column] != WIRE_NO_ENTRY;
        if (part == RIVAL && client->follows[part])
            client->rival_entry = row->entries[column];
    }
}

static void watch_message(hosted_game *hosted, const ghost_address *to, const wire_message *message)
{
    client_state *client = &hosted->client;
    ghost_peer_id rival = hosted->nodes[RIVAL].id;
    ghost_address bystander = ghost_udp_address(hosted->nodes[BYSTANDER].udp);
    client->forwards += address_equal(to, &bystander) && message->origin == rival;
    wire_ghost_message ghost;
    if (message->origin != client->id || message->number <= client->message ||
        message->channel != WIRE_CHANNEL_GHOST ||
        ghost_wire_read_game_message(message->payload, message->origin,
                                     ghost_game_is_pipelined(&hosted->settings->game), &ghost) != WIRE_OK)
        return;
    client->message = message->number;
    client->has_moved |= ghost.play != 0;
    unsigned reveals = ghost.reveal_count + (ghost.play == WIRE_REVEAL);
    client->moves += reveals + (ghost.play == WIRE_MOVE);
    client->plays_with_rival = ghost_wire_set_has(&ghost.active, rival);
    client->reveals += client->plays_with_rival ? reveals : 0;
    const wire_grounds *grounds = ghost_wire_grounds_for(&ghost, rival);
    if (grounds && grounds->type == WIRE_DROP) {
        client->wait_boots += grounds->reason == GHOST_REASON_WAIT || grounds->reason == GHOST_REASON_STALL;
        client->profile_boots += grounds->reason == GHOST_REASON_PROFILE;
    }
}

static void on_datagram(void *context, const trace_datagram *seen)
{
    hosted_game *hosted = context;
    client_state *client = &hosted->client;
    if (!seen->row || seen->header->sender != client->id ||
        seen->header->game != ghost_bootstrap_game_id(hosted->server))
        return;
    watch_row(hosted, seen->opened);
    wire_each_signal(signal, seen->opened) {
        if (signal->type == WIRE_MESSAGE)
            watch_message(hosted, &seen->packet->destination, &signal->message);
        if (signal->type == WIRE_STATUS && signal->status.owner == client->id) {
            wire_status_record status;
            ghost_wire_get_status(seen->opened, signal, &status);
            client->has_status = true;
            client->is_leaving |= status.leaving;
            client->plays_ghost = status.plays_ghost;
            client->ghost = status.ghost;
        }
    }
}

void client_listen(hosted_game *hosted)
{
    trace_listen(hosted->traffic, &(trace_listener){.context = hosted, .datagram = on_datagram});
}
