/* Games, their peers, and the peers' clocks. */
#include "engine.h"

game_record *game_find(judge *engine, uint32_t id, ghost_trust trust)
{
    game_record *game = engine->last_game;
    for (size_t i = 0; !game || game->base.id != id || game->base.trust != trust; game = engine->games[i++])
        if (i == engine->game_count)
            return NULL;
    return engine->last_game = game;
}

game_record *game_obtain(judge *engine, uint32_t id, ghost_trust trust)
{
    game_record *game = game_find(engine, id, trust);
    if (game)
        return game;
    if (engine->game_count == JUDGE_MAX_GAMES) {
        engine_fail(engine, "the capture holds more than the limit of %d games", JUDGE_MAX_GAMES);
        return NULL;
    }
    game = judge_allocate(engine, sizeof *game);
    if (!game)
        return NULL;
    game->base = (judge_game){.engine = engine, .id = id, .trust = trust};
    return engine->games[engine->game_count++] = game;
}

bool game_adopt_parameters(game_record *game, wire_bytes body, const wire_game *signal)
{
    judge *engine = game->base.engine;
    uint8_t *copy = judge_allocate(engine, body.size);
    if (!copy)
        return false;
    judge_release(engine, game->body);
    game->body = memcpy(copy, body.data, body.size);
    game->body_size = body.size;
    game->body_packet = engine->packet;
    game->base.parameters = signal->parameters;
    game->base.has_parameters = true;
    if (signal->server_key)
        memcpy(game->server_key, signal->server_key, GHOST_KEY_SIZE);
    return true;
}

judge_peer *judge_find_peer(judge_game *game, ghost_peer_id id)
{
    return id_map_get(&((game_record *)game)->peers, id);
}

peer_record *peer_obtain(game_record *game, ghost_peer_id id)
{
    peer_record *peer = id_map_get(&game->peers, id);
    if (peer)
        return peer;
    judge *engine = game->base.engine;
    if (engine->peer_count == JUDGE_MAX_PEERS) {
        engine_fail(engine, "the capture holds more than the limit of %d peers", JUDGE_MAX_PEERS);
        return NULL;
    }
    peer = id_map_obtain(engine, &game->peers, id, sizeof *peer);
    if (!peer)
        return NULL;
    engine->peer_count++;
    peer->base =
        (judge_peer){.game = &game->base, .id = id, .joined_at = JUDGE_LONG_AGO, .leaving_at = JUDGE_FAR_OFF};
    peer->leaving_sent_at = JUDGE_FAR_OFF;
    peer->staying_until = JUDGE_LONG_AGO;
    return peer;
}

ghost_time judge_unwrap(const judge_peer *peer, uint32_t timestamp)
{
    const peer_record *record = (const peer_record *)peer;
    const game_record *game = game_of(record);
    if (!record->has_clock && !game->has_clock)
        return timestamp;
    ghost_time near = record->has_clock ? record->clock : game->latest;
    return near + wire_signed(timestamp - (uint32_t)near);
}

void peer_reach(peer_record *peer, ghost_time time)
{
    if (peer->has_clock && time <= peer->clock)
        return;
    game_record *game = game_of(peer);
    peer->has_clock = game->has_clock = true;
    peer->clock = game->latest = time;
}

void peer_learn_game_time(peer_record *peer, ghost_time game_time)
{
    game_record *game = game_of(peer);
    ghost_time time = judge_unwrap(&peer->base, (uint32_t)game_time);
    peer_reach(peer, time);
    peer->has_epoch = game->has_epoch = true;
    peer->epoch = game->epoch = game_time - time;
}

bool judge_game_time(const judge_peer *peer, ghost_time time, ghost_time *game_time)
{
    const peer_record *record = (const peer_record *)peer;
    const game_record *game = game_of(record);
    bool exact = peer->game->engine->witness;
    *game_time = exact ? time : time + (record->has_epoch ? record->epoch : game->epoch);
    return exact || game->has_epoch;
}

static void release_peer(judge *engine, peer_record *peer)
{
    peer_drop_deferred(peer);
    id_map_clear(engine, &peer->links, false);
    number_set_clear(engine, &peer->messages);
}

void games_release(judge *engine)
{
    for (size_t i = 0; i < engine->game_count; i++) {
        game_record *game = engine->games[i];
        peer_record *peer;
        for (uint32_t at = 0; (peer = id_map_next(&game->peers, &at));) {
            if (peer->base.layer)
                layer_release_peer(&peer->base);
            release_peer(engine, peer);
        }
        if (game->base.layer)
            layer_release_game(&game->base);
        id_map_clear(engine, &game->nonces, false);
        id_map_clear(engine, &game->peers, true);
        judge_release(engine, game->body);
        judge_release(engine, game);
    }
}
