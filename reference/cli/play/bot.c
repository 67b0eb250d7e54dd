/* A bot strolls for a while, then chases the nearest opponent until it tags it or tires. */
#include "hosting/steering.h"
#include "play/arena.h"

enum {
    SHORTEST_STROLL = 1000000,
    LONGEST_STROLL = 4000000,
    LONGEST_CHASE = 4000000
};

static bool find_prey(arena *game, ghost_time now, ghost_point *prey)
{
    ghost_peer_id ids[GHOST_MAX_MEMBERS];
    size_t count = ghost_i3p_members(ghost_network(game->peer), ids);
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        ghost_player player;
        if (ghost_get_player(game->peer, now, ids[i], &player) != GHOST_OK || !player.active ||
            !player.plays_with_us || player.teammate || !player.has_position)
            continue;
        if (!found ||
            distance_between(game->position, player.position) < distance_between(game->position, *prey))
            *prey = player.position;
        found = true;
    }
    return found;
}

static int32_t inside(const arena *game, int32_t coordinate)
{
    if (coordinate < 0)
        return 0;
    return coordinate < arena_side(game) ? coordinate : arena_side(game);
}

void arena_bot_decide(arena *game, ghost_time now)
{
    ghost_point prey = {0};
    if (now >= game->bot_chases_until) {
        game->bot_chases_from = now + prng_range(&game->random, SHORTEST_STROLL, LONGEST_STROLL);
        game->bot_chases_until = game->bot_chases_from + LONGEST_CHASE;
        game->goal = arena_random_place(game);
    } else if (now >= game->bot_chases_from && find_prey(game, now, &prey)) {
        game->goal = (ghost_point){inside(game, prey.x), inside(game, prey.y), 0};
        game->wants_to_tag = distance_between(game->position, prey) <= arena_rules(game)->radius;
        if (game->wants_to_tag)
            game->bot_chases_until = now;
    } else if (game->position.x == game->goal.x && game->position.y == game->goal.y) {
        game->goal = arena_random_place(game);
    }
}
