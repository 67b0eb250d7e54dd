/* PIPELINE-15 in whole games: every peer's answer, against what the two peers' applications were given. */
#include "sim/game/game.h"
#include "test_main.h"

enum {
    PEERS = 5,
    FRAMES = 400
};

static const char scenario[] =
    "ghost-scenario 1\npeers 5\npreset lan\ngame range everywhere, member_timeout 2s\n"
    "link all delay 10ms to 20ms, loss 10%\nat 1500ms for 300ms cut 1 and all\n"
    "at 2500ms for 400ms pause 2\nat 3s join 4\nat 5s crash 5\n";

/* By node: whether the first advanced the frame with the second's move. */
static bool played[PEERS + 1][PEERS + 1][FRAMES];

static void note_advance(void *context, const sim_player *player, const ghost_event *event)
{
    (void)context;
    for (size_t i = 0; event->kind == GHOST_EVENT_ADVANCED && event->frame < FRAMES && i < event->move_count;
         i++)
        played[player->node][sim_game_player(player->game, event->moves[i].peer)->node][event->frame] = true;
}

static ghost_together ask(const sim_game *game, unsigned observer, unsigned a, unsigned b, uint32_t frame)
{
    return ghost_played_together(game->hosts[observer].player->peer, game->hosts[a].player->id,
                                 game->hosts[b].player->id, frame);
}

static ghost_together check_frame(const sim_game *game, unsigned a, unsigned b, uint32_t frame)
{
    ghost_together answer = ask(game, 1, a, b, frame);
    ghost_together late = ask(game, 4, a, b, frame);
    ghost_together truth =
        played[a][b][frame] && played[b][a][frame] ? GHOST_TOGETHER_YES : GHOST_TOGETHER_NO;
    bool right = answer == truth || (answer == GHOST_TOGETHER_UNKNOWN && b == 5);
    bool agreed = ask(game, 2, a, b, frame) == answer && ask(game, 3, b, a, frame) == answer &&
                  (late == answer || (late == GHOST_TOGETHER_UNKNOWN && frame < 260));
    if (!right || !agreed)
        ck_abort_msg("hosts %u and %u in frame %u: %d, and truly %d", a, b, frame, answer, truth);
    return answer;
}

START_TEST(all_peers_give_the_true_answer_under_loss_boots_and_a_crash)
{
    sim_plan plan;
    error_line error;
    ck_assert_msg(sim_plan_parse(&plan, "test", scenario, &error), "%s", error.text);
    sim_game *game = sim_game_create(&plan, (uint64_t)_i, NULL);
    memset(played, 0, sizeof played);
    sim_game_observe(game, &(sim_observer){.event = note_advance});
    ck_assert_int_eq(sim_game_run(game, 8000000), SIM_OK);
    size_t answers[GHOST_TOGETHER_UNKNOWN + 1] = {0};
    for (uint32_t frame = 60; frame < FRAMES; frame++)
        for (unsigned a = 1; a < PEERS; a++)
            for (unsigned b = a + 1; b <= PEERS; b++)
                answers[check_frame(game, a, b, frame)]++;
    ck_assert_uint_gt(answers[GHOST_TOGETHER_YES], 500);
    ck_assert_uint_gt(answers[GHOST_TOGETHER_NO], 500);
    ck_assert_uint_gt(answers[GHOST_TOGETHER_UNKNOWN], 0);
    sim_game_destroy(game);
    sim_plan_free(&plan);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("scoreboard");
    TCase *tests = tcase_create("whole games");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, all_peers_give_the_true_answer_under_loss_boots_and_a_crash, 1, 5);
    suite_add_tcase(suite, tests);
    return suite;
}
