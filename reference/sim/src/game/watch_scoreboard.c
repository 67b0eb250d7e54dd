/* PIPELINE-15: each peer's answers, against whom the two players were told that they played with. */
#include "watch.h"

#include <inttypes.h>

enum {
    SETTLING_FRAMES = GHOST_MAX_DEPTH, /* after which most answers are no longer pending */
    OBSERVERS = 8                      /* for each frame; in a larger game they take turns */
};

static bool played_with(const sim_watch *watch, const sim_player *player, const sim_player *other,
                        uint32_t frame)
{
    const watched_frame *record = sim_watch_frame(watch, player, frame);
    return record && record->advanced && ghost_wire_set_has(&record->advanced_with, other->id);
}

static void compare_pair(sim_watch *watch, const sim_player *a, const sim_player *b, uint32_t frame)
{
    const sim_game *game = watch->game;
    bool together = played_with(watch, a, b, frame) && played_with(watch, b, a, frame);
    size_t stride = 1 + (game->player_count - 1) / OBSERVERS;
    for (size_t i = frame % stride; i < game->player_count; i += stride) {
        const sim_player *observer = &game->players[i];
        if (!observer->peer)
            continue;
        ghost_together answer = ghost_played_together(observer->peer, a->id, b->id, frame);
        if (answer == GHOST_TOGETHER_YES || answer == GHOST_TOGETHER_NO)
            sim_watch_expect(watch, SIM_ONE_SCOREBOARD, together == (answer == GHOST_TOGETHER_YES),
                             "peer %u is told that peers %u and %u %s frame %" PRIu32
                             " together, which is false",
                             observer->id, a->id, b->id, together ? "did not play" : "played", frame);
    }
}

/* A cheat's messages need not say what its application was told. */
static bool is_comparable(const sim_watch *watch, const sim_player *player, uint32_t frame)
{
    return player->id && !player->cheat.frame &&
           watch->players[player->index].wire_clock < frame + WATCHED_FRAMES;
}

void sim_watch_answers(sim_watch *watch)
{
    const sim_game *game = watch->game;
    const sim_player *end = game->players + game->player_count;
    uint64_t due = game->pipelined ? sim_game_now(game) / game->plan->game.frame_period : 0;
    while ((uint64_t)watch->compared_frame + SETTLING_FRAMES < due) {
        uint32_t frame = ++watch->compared_frame;
        for (const sim_player *a = game->players; a < end; a++)
            for (const sim_player *b = game->players; b < a && is_comparable(watch, a, frame); b++)
                if (is_comparable(watch, b, frame))
                    compare_pair(watch, a, b, frame);
    }
}

void sim_watch_divergence(sim_watch *watch, const sim_player *player, const sim_player *other, uint32_t frame)
{
    sim_watch_expect(watch, SIM_ONE_SCOREBOARD, false,
                     "peers %u and %u have different digests of frame %" PRIu32, player->id, other->id,
                     frame);
}
