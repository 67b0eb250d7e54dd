#include "census.h"

int census_find_game(const capture_census *census, uint32_t id)
{
    size_t rank = list_rank(&census->games, id, id);
    return rank && census->games.items[rank - 1].id == id ? (int)rank - 1 : -1;
}

int census_find_peer(const census_game *game, ghost_peer_id id)
{
    size_t rank = list_rank(&game->peers, id, id);
    return rank && game->peers.items[rank - 1].id == id ? (int)rank - 1 : -1;
}

/* Games and peers both begin with their id. */
static int by_id(const void *a, const void *b)
{
    return order_of(*(const int64_t *)a, *(const int64_t *)b);
}

static void widen(time_span *span, int64_t now_us)
{
    span->from_us = min_of(span->from_us, now_us);
    span->to_us = max_of(span->to_us, now_us);
}

static census_game *note_game(capture_census *census, const trace_game *seen, int64_t now_us)
{
    int place = census_find_game(census, seen->id);
    if (place < 0) {
        census_game *added = list_add(&census->games);
        census->out_of_memory |= !added;
        if (!added)
            return NULL;
        *added = (census_game){.id = seen->id, .span = {now_us, now_us}, .rank = SIZE_MAX};
        list_sort(&census->games, by_id);
        place = census_find_game(census, seen->id);
    }
    census_game *game = &census->games.items[place];
    widen(&game->span, now_us);
    game->trust = game->trust > seen->trust ? game->trust : seen->trust;
    if (seen->has_parameters) {
        game->has_parameters = true;
        game->parameters = seen->parameters;
    }
    return game;
}

/* NULL for the server. */
static census_peer *note_peer(capture_census *census, census_game *game, const trace_peer *seen,
                              int64_t now_us)
{
    if (!seen || seen->id == WIRE_SERVER || seen->id == WIRE_NOBODY)
        return NULL;
    int place = census_find_peer(game, seen->id);
    if (place < 0) {
        census_peer *added = list_add(&game->peers);
        census->out_of_memory |= !added;
        if (!added)
            return NULL;
        *added = (census_peer){.id = seen->id, .span = {now_us, now_us}, .rank = SIZE_MAX};
        list_sort(&game->peers, by_id);
        place = census_find_peer(game, seen->id);
    }
    census_peer *peer = &game->peers.items[place];
    widen(&peer->span, now_us);
    if (seen->has_parameters && seen->plays_ghost)
        peer->parameters = seen->ghost;
    return peer;
}

void census_add_datagram(capture_census *census, const trace_datagram *datagram, int64_t now_us)
{
    if (!datagram->link || !datagram->sender || datagram->is_copy)
        return;
    census_game *game = note_game(census, datagram->game, now_us);
    if (!game)
        return;
    game->datagrams++;
    ghost_time game_time;
    if (!game->has_epoch && trace_game_time(datagram->sender, datagram->time, &game_time)) {
        game->has_epoch = true;
        game->epoch_us = game_time - now_us;
    }
    census_peer *peer = note_peer(census, game, datagram->sender, now_us);
    if (peer) {
        peer->datagrams++;
        peer->address = datagram->packet->source;
    }
    peer = note_peer(census, game, datagram->recipient, now_us);
    if (peer && datagram->is_readable && datagram->opened->kind == WIRE_WELCOME)
        peer->was_welcomed = true;
}

void census_add_message(capture_census *census, const trace_message *message, int64_t now_us)
{
    census_game *game = note_game(census, message->origin->game, now_us);
    if (game)
        note_peer(census, game, message->origin, now_us);
}

const symptom *key_symptom(const capture_survey *survey, const incident *which)
{
    const symptom *key = NULL;
    list_each(const symptom, each, &survey->symptoms) {
        if (each->incident != which)
            continue;
        if (each->first_packet == which->replay_at && each->replay_as == which->replay_as &&
            each->kind != SYMPTOM_WAIT)
            return each;
        if (!key || each->first_wait_us > key->first_wait_us)
            key = each;
    }
    return key;
}

static void rank_peer(census_game *game, ghost_peer_id id, size_t rank)
{
    int place = census_find_peer(game, id);
    if (place >= 0 && rank < game->peers.items[place].rank)
        game->peers.items[place].rank = rank;
}

static void rank_parties(capture_census *census, const capture_survey *survey, size_t rank)
{
    const incident *which = &survey->incidents.items[rank];
    int place = census_find_game(census, which->game);
    if (place < 0)
        return;
    census_game *game = &census->games.items[place];
    game->rank = rank < game->rank ? rank : game->rank;
    const symptom *key = key_symptom(survey, which);
    rank_peer(game, key ? key->peer : 0, rank);
    rank_peer(game, key ? key->subject : 0, rank);
    rank_peer(game, which->diagnosis.culprit, rank);
    for (size_t i = 0; i < which->victim_count; i++)
        rank_peer(game, which->victims[i], MOST_INCIDENTS + rank);
}

static int game_by_interest(const void *left, const void *right)
{
    const census_game *a = left;
    const census_game *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return a->datagrams != b->datagrams ? order_of((int64_t)b->datagrams, (int64_t)a->datagrams)
                                        : by_id(a, b);
}

static int peer_by_interest(const void *left, const void *right)
{
    const census_peer *a = left;
    const census_peer *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return a->datagrams != b->datagrams ? order_of((int64_t)b->datagrams, (int64_t)a->datagrams)
                                        : by_id(a, b);
}

void census_choose(capture_census *census, const capture_survey *survey)
{
    for (size_t rank = 0; rank < survey->incidents.count && rank < MOST_INCIDENTS; rank++)
        rank_parties(census, survey, rank);
    list_sort(&census->games, game_by_interest);
    for (; census->games.count > MOST_GAMES; census->games_left_out++)
        free(census->games.items[--census->games.count].peers.items);
    list_sort(&census->games, by_id);
    list_each(census_game, game, &census->games) {
        if (game->peers.count <= MOST_PEERS)
            continue;
        list_sort(&game->peers, peer_by_interest);
        game->peers_left_out = game->peers.count - MOST_PEERS;
        game->peers.count = MOST_PEERS;
        list_sort(&game->peers, by_id);
    }
}

void census_release(capture_census *census)
{
    list_each(census_game, game, &census->games)
        free(game->peers.items);
    free(census->games.items);
}
