/* Games, their peers, and the peers' clocks. */
#include "internal.h"

trace_game *game_find(trace *traffic, uint32_t id, ghost_trust trust)
{
    trace_game *game = traffic->last_game;
    for (size_t i = 0; !game || game->id != id || game->trust != trust; game = traffic->games[i++])
        if (i == traffic->game_count)
            return NULL;
    return traffic->last_game = game;
}

trace_game *game_obtain(trace *traffic, uint32_t id, ghost_trust trust)
{
    trace_game *game = game_find(traffic, id, trust);
    if (game)
        return game;
    if (traffic->game_count == TRACE_MAX_GAMES) {
        trace_fail(traffic, "the capture holds more than the limit of %d games", TRACE_MAX_GAMES);
        return NULL;
    }
    game = trace_allocate(traffic, sizeof *game);
    if (!game)
        return NULL;
    *game = (trace_game){.trace = traffic, .id = id, .trust = trust};
    return traffic->games[traffic->game_count++] = game;
}

bool game_adopt_parameters(trace_game *game, wire_bytes body, const wire_game *signal)
{
    trace *traffic = game->trace;
    uint8_t *copy = trace_allocate(traffic, body.size);
    if (!copy)
        return false;
    trace_release(traffic, game->body);
    game->body = memcpy(copy, body.data, body.size);
    game->body_size = body.size;
    game->body_packet = traffic->packet;
    game->parameters = signal->parameters;
    game->has_parameters = true;
    game->is_pipelined = ghost_game_is_pipelined(&game->parameters);
    if (signal->server_key)
        memcpy(game->server_key, signal->server_key, GHOST_KEY_SIZE);
    return true;
}

trace_peer *peer_add(trace_game *game, ghost_peer_id id)
{
    trace *traffic = game->trace;
    if (traffic->peer_count == TRACE_MAX_PEERS) {
        trace_fail(traffic, "the capture holds more than the limit of %d peers", TRACE_MAX_PEERS);
        return NULL;
    }
    trace_peer *peer = id_map_obtain(traffic, &game->peers, id, sizeof *peer + traffic->notes.peer_size);
    if (!peer)
        return NULL;
    traffic->peer_count++;
    *peer = (trace_peer){.game = game, .id = id, .joined_at = TRACE_LONG_AGO, .leaving_at = TRACE_FAR_OFF};

    peer->notes = peer + 1;
    if (traffic->notes.peer_size)
        memcpy(peer->notes, traffic->notes.new_peer, traffic->notes.peer_size);
    return peer;
}

void peer_adopt_parameters(trace_peer *peer, const wire_status_record *status)
{
    peer->has_parameters = true;
    peer->plays_ghost = status->plays_ghost;
    peer->supports_teams = status->capabilities & WIRE_CAN_TEAMS;
    peer->ghost = status->plays_ghost ? status->ghost : (wire_ghost_parameters){0};
}

ghost_time trace_unwrap(const trace_peer *peer, uint32_t timestamp)
{
    const trace_game *game = peer->game;
    if (!peer->has_clock && !game->has_clock)
        return timestamp;
    ghost_time near = peer->has_clock ? peer->clock : game->latest;
    return near + wire_signed(timestamp - (uint32_t)near);
}

void peer_reach(trace_peer *peer, ghost_time time)
{
    if (peer->has_clock && time <= peer->clock)
        return;
    trace_game *game = peer->game;
    peer->has_clock = game->has_clock = true;
    peer->clock = game->latest = time;
}

void peer_learn_game_time(trace_peer *peer, ghost_time game_time)
{
    trace_game *game = peer->game;
    ghost_time time = trace_unwrap(peer, (uint32_t)game_time);
    peer_reach(peer, time);
    peer->has_epoch = game->has_epoch = true;
    peer->epoch = game->epoch = game_time - time;
}

bool trace_game_time(const trace_peer *peer, ghost_time time, ghost_time *game_time)
{
    const trace_game *game = peer->game;
    bool exact = peer->game->trace->run;
    *game_time = exact ? time : time + (peer->has_epoch ? peer->epoch : game->epoch);
    return exact || game->has_epoch;
}

void games_release(trace *traffic)
{
    for (size_t i = 0; i < traffic->game_count; i++) {
        trace_game *game = traffic->games[i];
        trace_peer *peer;
        for (uint32_t at = 0; (peer = id_map_next(&game->peers, &at));) {
            TRACE_TELL(traffic, release_peer, peer);
            id_map_clear(traffic, &peer->links, false);
            id_map_clear(traffic, &peer->cut_links, false);
            number_set_clear(traffic, &peer->messages);
        }
        TRACE_TELL(traffic, release_game, game);
        id_map_clear(traffic, &game->nonces, true);
        id_map_clear(traffic, &game->peers, true);
        trace_release(traffic, game->body);
        trace_release(traffic, game);
    }
}
