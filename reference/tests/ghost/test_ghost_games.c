/* Seeded properties of whole games. `ghost sim random --seeds 2000 --check` is the long run. */
#include "ghost/peer.h"
#include "sim/game/batch.h"
#include "test_main.h"

#include <stdio.h>

#define HEADING "ghost-scenario 1\npeers 4\nworld 12\nlink all delay 2ms\n"

static sim_batch batch;
static sim_plan plan;

static void parse(const char *text)
{
    error_line error;
    ck_assert_msg(sim_plan_parse(&plan, "test", text, &error), "%s", error.text);
}

static void play_checked(const char *source, uint64_t games, unsigned jobs)
{
    error_line error;
    batch = (sim_batch){
        .source = source, .plan = &plan, .first_seed = 1, .games = games, .jobs = jobs, .check = true};
    ck_assert_msg(sim_play_batch(&batch, &error), "%s", error.text);
    ck_assert_msg(!batch.breach_count, "%s", batch.breaches[0].text.text);
}

static void tear_down(void)
{
    sim_plan_free(&plan);
}

START_TEST(random_games_keep_every_promise)
{
    play_checked(_i ? SIM_RANDOM_CHEAT : SIM_RANDOM, _i ? 10 : 30, 1);
    for (size_t i = 0; i < SIM_CHEATS_FAIL + (size_t)_i; i++)
        ck_assert_msg(batch.tested[i], "\"%s\" was never at stake", sim_promise_names[i]);
}

START_TEST(each_cheat_is_banned_or_gains_nothing)
{
    char text[256];
    snprintf(text, sizeof text, HEADING "duration 3s\nat 500ms cheat 1 %s\n", sim_cheat_names[_i]);
    parse(text);
    play_checked("test", 1, 1);
    bool provable = _i != SIM_LOOK_AHEAD && _i != SIM_RACE && _i != SIM_WITHHOLD;
    ck_assert_uint_eq(batch.figures.bans, provable ? 3 : 0);
    ck_assert_uint_gt(batch.figures.drops[provable         ? GHOST_REASON_BAN
                                          : _i == SIM_RACE ? GHOST_REASON_CLOCK
                                                           : GHOST_REASON_WAIT],
                      0);
}

START_TEST(gaps_get_no_honest_peer_banned)
{
    parse(HEADING "duration 8s\nsettle 30s\ngame queue_limit 16, member_timeout 30s\nteam 1-2\n"
                  "at 1s for 5s partition 1\n");
    play_checked("test", 1, 1);
    ck_assert_uint_ge(batch.figures.gaps, 6);
    ck_assert_uint_eq(batch.figures.bans, 0);
}

START_TEST(threads_do_not_change_the_result)
{
    static sim_figures alone;
    parse(HEADING "duration 1s\nlink all loss 10%\n");
    play_checked("test", 4, 1);
    alone = batch.figures;
    play_checked("test", 4, 3);
    ck_assert(memcmp(&alone, &batch.figures, sizeof alone) == 0);
    ck_assert_uint_eq(alone.games, 4);
}

static void shrink_the_radius(ghost_peer *peer)
{
    peer->game.radius = 900;
}

static void forget_wait_limit(ghost_peer *peer)
{
    peer->settings.max_wait = 1000000;
}

static void forget_last_shared(ghost_peer *peer)
{
    for (size_t i = 0; i < peer->players.count; i++)
        peer->players.at[i]->last_shared = 1;
}

static void ignore_teammates(ghost_peer *peer)
{
    peer->team.teammate_count = 0;
}

static void ignore_commitments(ghost_peer *peer)
{
    for (size_t i = 0; i < peer->players.count; i++)
        peer->players.at[i]->evidence.commitments.count = 0;
}

static void reveal_at_once(ghost_peer *peer)
{
    open_frame *frame = ghost_frames_oldest(&peer->frames);
    if (frame && !frame->move_issued && ghost_issue_play(peer, WIRE_REVEAL, frame->number, &frame->move))
        ghost_frames_note_move_issued(&peer->frames, frame);
}

static void refuse_for_ever(ghost_peer *peer)
{
    for (size_t i = 0; i < peer->players.count; i++)
        peer->players.at[i]->booted = true;
    peer->game.stale_limit = 0;
    peer->settings.threshold = 1;
}

START_TEST(the_watch_notices_a_peer_that_breaks_a_promise)
{
    static const struct {
        void (*meddle)(ghost_peer *peer);
        const char *lines;
        sim_promise promise;
    } faults[] = {
        {shrink_the_radius, "", SIM_NO_FALSE_BAN},
        {forget_wait_limit, "at 1s pause 2\n", SIM_BOUNDED_WAIT},
        {forget_last_shared, "at 1s pause 2\n", SIM_LAST_SHARED},
        {ignore_teammates, "team 1-2\nat 1s link 2 and 3 delay 80ms\nset all relaying off\n",
         SIM_REFUSALS_HONOURED},
        {ignore_commitments, "at 600ms cheat 2 change-reveal\n", SIM_CHEATS_FAIL},
        {reveal_at_once, "", SIM_NO_EARLY_REVEAL},
        {refuse_for_ever, "", SIM_REFUSALS_END},
    };
    char text[256];
    snprintf(text, sizeof text, HEADING "%s", faults[_i].lines);
    parse(text);
    sim_verdict verdict = {0};
    sim_game *game = sim_game_create(&plan, 1, NULL);
    sim_watch *watch = sim_watch_create(game, &verdict);
    for (uint64_t now_us = 500000; now_us < 4000000 && !verdict.broken; now_us += 250) {
        if (sim_game_run(game, now_us) != SIM_OK)
            ck_abort();
        faults[_i].meddle(game->players[0].peer);
        sim_network_reschedule(game->network, 1);
        if (faults[_i].promise == SIM_REFUSALS_END && now_us >= 3000000)
            sim_watch_has_settled(watch, false);
    }
    sim_watch_has_settled(watch, faults[_i].promise == SIM_REFUSALS_END);
    ck_assert(verdict.broken);
    ck_assert_msg(verdict.promise == faults[_i].promise, "%s", verdict.breach.text);
    sim_watch_destroy(watch);
    sim_game_destroy(game);
}

static uint64_t count_allocations(const sim_game *game)
{
    uint64_t count = 0;
    for (size_t i = 0; i < game->player_count; i++)
        count += game->players[i].allocations;
    return count;
}

START_TEST(steady_play_allocates_nothing)
{
    parse(HEADING "team 1-2\nbroadcast 50 bytes every 100ms\n");
    sim_game *game = sim_game_create(&plan, 1, NULL);
    ck_assert_int_eq(sim_game_run(game, 20000000), SIM_OK);
    uint64_t before = count_allocations(game);
    ck_assert_int_eq(sim_game_run(game, 30000000), SIM_OK);
    /* A pool may still meet a new high-water mark, but 2,500 frames are played. */
    ck_assert_uint_lt(count_allocations(game) - before, 25);
    sim_game_destroy(game);
}

static void refuse_bans(void *context, const sim_player *player, const ghost_event *event)
{
    (void)context, (void)player;
    if (event->kind == GHOST_EVENT_BAN)
        ck_abort_msg("a failed allocation led to a ban");
}

START_TEST(play_goes_on_when_allocations_fail)
{
    parse(HEADING "team 1-2\nbroadcast 300 bytes every 50ms\nat 1s for 1s pause 3\nat 1500ms restart 4\n");
    sim_game *game = sim_game_create(&plan, (uint64_t)_i, &(sim_game_options){.allocation_failures = 0.3});
    sim_game_observe(game, &(sim_observer){.event = refuse_bans});
    ck_assert_int_eq(sim_game_run(game, 3000000), SIM_OK);
    game->options.allocation_failures = 0;
    ck_assert_int_eq(sim_game_run(game, 10000000), SIM_OK);
    for (unsigned node = 1; node <= 4; node++) {
        sim_player *player = game->hosts[node].player;
        ghost_peer_id members[GHOST_MAX_MEMBERS];
        ck_assert_uint_gt(ghost_frame(player->peer), 400);
        ck_assert_uint_eq(ghost_i3p_members(sim_player_network(player), members), 3);
        sim_player_stop(player);
        ck_assert_uint_eq(player->memory, 0);
    }
    sim_game_destroy(game);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("ghost games");
    TCase *tests = tcase_create("games");
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_loop_test(tests, random_games_keep_every_promise, 0, 2);
    tcase_add_loop_test(tests, each_cheat_is_banned_or_gains_nothing, SIM_LOOK_AHEAD, SIM_WITHHOLD + 1);
    tcase_add_test(tests, gaps_get_no_honest_peer_banned);
    tcase_add_test(tests, threads_do_not_change_the_result);
    tcase_add_loop_test(tests, the_watch_notices_a_peer_that_breaks_a_promise, 0, 7);
    tcase_add_test(tests, steady_play_allocates_nothing);
    tcase_add_loop_test(tests, play_goes_on_when_allocations_fail, 1, 6);
    suite_add_tcase(suite, tests);
    return suite;
}
