/* A bot keeps a chosen distance from the client, wherever that goes. */
#include "hosted_game.h"
#include "hosting/steering.h"

enum {
    CHAT_PERIOD = 20000,
    /* The bots put up with a slow client: it is the client's decisions that are wanted. */
    THRESHOLD = 1000000,
    MAX_WAIT = 200000
};

bool bot_start(node *bot, error_line *error)
{
    const interop_settings *settings = bot->hosted->settings;
    ghost_i3p_settings network;
    ghost_i3p_settings_init(&network);
    network.bootstrap = ghost_udp_address(bot->hosted->nodes[SERVER].udp);
    network.application = settings->game.application;
    network.trust = (ghost_trust)settings->trust->trust;
    memcpy(network.game_key, settings->trust->keys.game_key, GHOST_KEY_SIZE);
    network.key_log = key_log_to(settings->trust->log);
    network.join_timeout = GHOST_NEVER;
    ghost_settings ghost;
    ghost_settings_init(&ghost);
    ghost.threshold = THRESHOLD;
    ghost.max_wait = MAX_WAIT;
    ghost_result result = settings->game.mode == GHOST_MODE_I3P
                              ? ghost_i3p_create(&network, ghost_udp_now(), &bot->i3p)
                              : ghost_create(&network, &ghost, ghost_udp_now(), &bot->peer);
    if (result != GHOST_OK)
        return error_set(error, "cannot make a bot: %s", ghost_result_text(result));
    bot->endpoint = bot->peer ? ghost_peer_endpoint(bot->peer) : ghost_i3p_endpoint(bot->i3p);
    return true;
}

void bot_leave(node *bot)
{
    if (!bot->has_left)
        (void)(bot->peer ? ghost_leave(bot->peer, ghost_udp_now())
                         : ghost_i3p_leave(bot->i3p, ghost_udp_now()));
    bot->has_left = true;
}

static void take_events(node *bot)
{
    for (const ghost_event *event;
         (event = bot->peer ? ghost_next_event(bot->peer) : ghost_i3p_next_event(bot->i3p));) {
        if (event->kind == GHOST_EVENT_JOINED)
            bot->id = event->peer;
        if (event->kind == GHOST_EVENT_ADVANCED)
            bot->is_waiting = false;
    }
}

static ghost_point destination(const node *bot, ghost_point client)
{
    int64_t distance = scenes_distance(bot->hosted, bot->part);
    /* Each has an axis of its own, and stays inside the world. */
    int32_t *axis = bot->part == RIVAL ? &client.x : &client.y;
    *axis = (int32_t)(*axis + (*axis > WIRE_MAX_COORDINATE / 2 ? -distance : distance));
    return client;
}

static void move(node *bot, ghost_time now)
{
    const hosted_game *hosted = bot->hosted;
    ghost_player client;
    bool is_seen =
        ghost_get_player(bot->peer, now, hosted->client.id, &client) == GHOST_OK && client.has_position;
    /* It takes its place only once it knows the client's. */
    if ((!is_seen && !bot->is_placed) || scenes_stands_still(hosted, bot->part))
        return;
    /* The client has to commit only if it opens the frame first. */
    if (is_seen && bot->part == RIVAL && scenes_rival_is_near(hosted) &&
        client.clock <= ghost_frame(bot->peer))
        return;
    ghost_point next = is_seen ? destination(bot, client.position) : bot->position;
    if (bot->is_placed)
        next = step_towards(bot->position, next, hosted->settings->game.radius);
    if (ghost_submit_move(bot->peer, now, next, NULL, 0) != GHOST_OK)
        return;
    bot->position = next;
    bot->is_placed = bot->is_waiting = true;
    /* CATCHUP-5. One that follows the client has the client's pace. */
    bot->next_move =
        now + (scenes_rival_is_near(hosted) && bot->part == RIVAL ? 0 : hosted->settings->game.frame_period);
}

/* PIPELINE-9 */
static ghost_time keep_pace(node *bot, ghost_time now)
{
    if (ghost_move_due(bot->peer) <= now)
        move(bot, now);
    ghost_time due = ghost_move_due(bot->peer);
    return due <= now ? GHOST_NEVER : due;
}

ghost_time bot_act(node *bot)
{
    take_events(bot);
    ghost_time now = ghost_udp_now();
    if (!bot->id || bot->has_left)
        return GHOST_NEVER;
    if (bot->i3p && now >= bot->next_chat) {
        static const char chat[] = "ghost-conform interop";
        ghost_i3p_broadcast(bot->i3p, now, chat, sizeof chat - 1);
        bot->next_chat = now + CHAT_PERIOD;
    }
    if (bot->i3p)
        return bot->next_chat;
    if (ghost_game_is_pipelined(&bot->hosted->settings->game))
        return keep_pace(bot, now);
    if (!bot->is_waiting && now >= bot->next_move)
        move(bot, now);
    return bot->is_waiting || bot->next_move <= now ? GHOST_NEVER : bot->next_move;
}
