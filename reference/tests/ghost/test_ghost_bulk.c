/* DELIVER-5 and DELIVER-6: 500 kB of state, sent to a joiner in the middle of a fight. */
#include "sim/game/game.h"
#include "test_main.h"

#include <stdio.h>

enum {
    PARTS = 715,
    JOINER = 5,
    SENT_AT_US = 4000000
};

static const struct {
    const char *lines;
    uint64_t within_s;
} games[] = {
    {"preset internet\ngame range everywhere\nlink all delay 28ms to 32ms, loss 2%", 12},
    {"preset internet\ngame range everywhere\nlink all delay 73ms to 77ms, loss 2%", 20},
    {"preset internet\ngame range everywhere\nlink all delay 30ms\nlink 1 to all bandwidth 400kbit/s queue "
     "32kB",
     50},
    {"preset lan\ngame range everywhere\nlink all delay 1ms to 2ms", 7},
    {"world 12\nspeed 5%\nlink all delay 1ms to 2ms", 7},
    {"world 12\nspeed 5%\nset all threshold 150ms\nlink all delay 20ms to 22ms, loss 1%", 12},
    {"game queue_limit 64\nworld 12\nspeed 5%\nlink all delay 1ms to 2ms", 7},
};

static struct transfer {
    uint32_t sent, received, refusals, drops, drained;
} transfer;

static void send_parts(const sim_player *sender)
{
    uint8_t part[GHOST_MAX_PAYLOAD] = {0};
    for (; transfer.sent < PARTS; transfer.sent++) {
        wire_store_u32(part, transfer.sent);
        ghost_result result = ghost_broadcast(sender->peer, sim_player_clock(sender), part, sizeof part);
        if (result != GHOST_OK) {
            ck_assert_int_eq(result, GHOST_ERROR_QUEUE_FULL);
            transfer.refusals++;
            return;
        }
    }
}

static void take_event(void *context, const sim_player *player, const ghost_event *event)
{
    (void)context;
    transfer.drops += transfer.sent && event->kind == GHOST_EVENT_DROP && event->reason != GHOST_REASON_LEAVE;
    if (event->kind == GHOST_EVENT_MESSAGE && player->node == JOINER)
        ck_assert_uint_eq(wire_load_u32(event->data), transfer.received++);
    if (event->kind == GHOST_EVENT_DRAINED) {
        ck_assert_uint_eq(ghost_broadcasts_held(player->peer), 0);
        transfer.drained++;
        send_parts(player);
    }
}

static sim_game *start_transfer(sim_plan *plan, const char *lines)
{
    char text[512];
    error_line error;
    snprintf(text, sizeof text, "ghost-scenario 1\npeers 5\nat 3500ms join 5\n%s\n", lines);
    ck_assert_msg(sim_plan_parse(plan, "test", text, &error), "%s", error.text);
    sim_game *game = sim_game_create(plan, 1, NULL);
    transfer = (struct transfer){0};
    sim_game_observe(game, &(sim_observer){.event = take_event});
    ck_assert_int_eq(sim_game_run(game, SENT_AT_US), SIM_OK);
    send_parts(game->hosts[1].player);
    sim_network_reschedule(game->network, 1);
    return game;
}

START_TEST(bulk_data_arrives_whole_and_gets_nobody_booted)
{
    sim_plan plan;
    sim_game *game = start_transfer(&plan, games[_i].lines);
    ck_assert_uint_eq(transfer.refusals, plan.game.queue_limit < PARTS);
    ck_assert_uint_gt(ghost_broadcasts_held(game->hosts[1].player->peer), 0);
    while (transfer.received < PARTS && sim_game_now(game) < SENT_AT_US + games[_i].within_s * 1000000)
        ck_assert_int_eq(sim_game_run(game, sim_game_now(game) + 100000), SIM_OK);
    ck_assert_uint_eq(transfer.received, PARTS);
    ck_assert_uint_eq(transfer.drops, 0);
    ck_assert_uint_eq(transfer.drained, transfer.refusals + 1);
    sim_game_destroy(game);
    sim_plan_free(&plan);
}

START_TEST(leaving_sends_what_is_held)
{
    sim_plan plan;
    sim_game *game = start_transfer(&plan, "link all delay 1ms\nat 6s leave 1");
    ck_assert_int_eq(sim_game_run(game, 8000000), SIM_OK);
    ck_assert_uint_eq(transfer.received, PARTS);
    sim_game_destroy(game);
    sim_plan_free(&plan);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("bulk");
    TCase *tests = tcase_create("whole games");
    tcase_add_loop_test(tests, bulk_data_arrives_whole_and_gets_nobody_booted, 0,
                        sizeof games / sizeof *games);
    tcase_add_test(tests, leaving_sends_what_is_held);
    suite_add_tcase(suite, tests);
    return suite;
}
