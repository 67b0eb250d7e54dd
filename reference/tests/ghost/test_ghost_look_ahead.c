/* What a peer gains by committing late in a pipelined game. spec/trust.md states these figures. */
#include "sim/game/game.h"
#include "test_main.h"

#include <stdio.h>

/* The least age is the frame that host 1 opens, less the newest whose moves it has then. */
static const struct {
    unsigned one_way_ms, late_ms;
    uint32_t least_age;
    bool is_booted;
} games[] = {
    {30, 0, 4, false},  {30, 100, 1, false}, {30, 370, 1, false}, {30, 400, 1, true},
    {75, 0, 10, false}, {75, 200, 1, false}, {75, 325, 1, false}, {75, 360, 1, true},
};

typedef struct outcome {
    uint32_t least_age;
    bool is_booted;
} outcome;

static void take_event(void *context, const sim_player *player, const ghost_event *event)
{
    outcome *seen = context;
    if (player->node != 1 || sim_game_now(player->game) < 3000000)
        return;
    if (event->kind == GHOST_EVENT_OPENED && event->frame - player->last_frame < seen->least_age)
        seen->least_age = event->frame - player->last_frame;
    seen->is_booted |= event->kind == GHOST_EVENT_DROPPED_BY;
}

START_TEST(a_late_peer_knows_fresher_moves_but_none_of_its_own_frame)
{
    char text[256];
    sim_plan plan;
    error_line error;
    snprintf(text, sizeof text,
             "ghost-scenario 1\npeers 2\npreset internet\ngame range everywhere\nlink all delay %ums\n"
             "at 3500ms for %uus pause 1\n",
             games[_i].one_way_ms, games[_i].late_ms * 1000 + 1);
    ck_assert_msg(sim_plan_parse(&plan, "test", text, &error), "%s", error.text);
    sim_game *game = sim_game_create(&plan, 1, NULL);
    outcome seen = {.least_age = UINT32_MAX};
    sim_game_observe(game, &(sim_observer){.context = &seen, .event = take_event});
    ck_assert_int_eq(sim_game_run(game, 4500000), SIM_OK);
    ck_assert_uint_eq(seen.least_age, games[_i].least_age);
    ck_assert_int_eq(seen.is_booted, games[_i].is_booted);
    sim_game_destroy(game);
    sim_plan_free(&plan);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("look-ahead");
    TCase *tests = tcase_create("whole games");
    tcase_add_loop_test(tests, a_late_peer_knows_fresher_moves_but_none_of_its_own_frame, 0,
                        sizeof games / sizeof *games);
    suite_add_tcase(suite, tests);
    return suite;
}
