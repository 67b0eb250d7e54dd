/* What the bots do to the client. A scene ends when the client's datagrams show that it has done its work, so
 * a slow machine makes the game longer and no different. */
#include "hosted_game.h"

enum {
    LOCKSTEP_FRAMES = 20,
    /* An observer needs this many deadlines to be sure that one was missed. */
    DEADLINES = 4,
    LAG_IN_THRESHOLDS = 2,
    LEAST_LAG = 20000
};

enum {
    NEEDS_GHOST = 1,
    NEEDS_BOOTS = 2,
    NEEDS_ACTIVE_RIVAL = 4
};

static const struct {
    const char *name, *goal;
    unsigned needs;
} scenes[SCENE_COUNT] = {
    [SCENE_JOIN] = {"join", "joins, and follows both bots", 0},
    [SCENE_FORWARD] = {"forward", "forwards between two bots whose link is cut", 0},
    [SCENE_RELAY] = {"relay", "takes a bot's messages from the other bot", 0},
    [SCENE_ACTIVATE] = {"activate", "starts to play with a bot", NEEDS_GHOST},
    [SCENE_LOCKSTEP] = {"lockstep", "commits and reveals beside that bot", NEEDS_GHOST | NEEDS_ACTIVE_RIVAL},
    [SCENE_BOOT_BY_WAIT] = {"boot-by-wait", "drops it when it stops moving",
                            NEEDS_GHOST | NEEDS_BOOTS | NEEDS_ACTIVE_RIVAL},
    [SCENE_RESPAWN] = {"respawn", "respawns it when it has moved away", NEEDS_GHOST | NEEDS_BOOTS},
    [SCENE_BOOT_BY_PROFILE] = {"boot-by-profile", "drops it when it turns slow",
                               NEEDS_GHOST | NEEDS_BOOTS | NEEDS_ACTIVE_RIVAL},
    [SCENE_RECOVER] = {"recover", "respawns it when it is fast again", NEEDS_GHOST | NEEDS_BOOTS},
    [SCENE_LEAVE] = {"leave", "removes it when it leaves", 0},
};

static bool needs(interop_scene scene, unsigned what)
{
    return scenes[scene].needs & what;
}

const char *interop_scene_name(interop_scene scene)
{
    return scenes[scene].name;
}

const char *interop_scene_goal(interop_scene scene)
{
    return scenes[scene].goal;
}

static ghost_time lag_of(const hosted_game *hosted)
{
    return (ghost_time)LAG_IN_THRESHOLDS * hosted->client.ghost.threshold + LEAST_LAG;
}

ghost_time scenes_delay(const hosted_game *hosted, role sender, ghost_peer_id recipient)
{
    bool is_for_client = recipient == hosted->client.id;
    if (sender == SERVER || recipient == WIRE_SERVER)
        return 0;
    if (hosted->scene == SCENE_FORWARD && !is_for_client)
        return GHOST_NEVER;
    if (hosted->scene == SCENE_RELAY && sender == RIVAL && is_for_client)
        return GHOST_NEVER;
    /* To the bystander too, which would relay otherwise. */
    bool lags = hosted->scene == SCENE_BOOT_BY_PROFILE && hosted->provoked_at && sender == RIVAL;
    return lags ? lag_of(hosted) : 0;
}

/* One that the client has dropped by the way goes off to be respawned. */
bool scenes_rival_is_near(const hosted_game *hosted)
{
    return hosted->scene == SCENE_LOCKSTEP && hosted->client.plays_with_rival;
}

/* Its sphere then grows until it reaches the client, from any distance. For a profile, slow samples come
 * first. */
bool scenes_rival_stands_still(const hosted_game *hosted)
{
    if (!hosted->provoked_at)
        return false;
    return hosted->scene == SCENE_BOOT_BY_WAIT ||
           (hosted->scene == SCENE_BOOT_BY_PROFILE &&
            ghost_udp_now() >
                hosted->provoked_at + 2 * lag_of(hosted) +
                    (ghost_time)hosted->client.ghost.window * hosted->settings->game.frame_period);
}

static bool is_achieved(const hosted_game *hosted)
{
    const client_state *client = &hosted->client;
    ghost_time age = ghost_udp_now() - hosted->scene_began;
    bool has_lasted = age >= (ghost_time)DEADLINES * hosted->settings->game.forward_deadline;
    switch (hosted->scene) {
    case SCENE_JOIN:
        return client->has_status && client->follows[RIVAL] && client->follows[BYSTANDER];
    case SCENE_FORWARD:
        return client->forwards && has_lasted;
    case SCENE_RELAY:
        return hosted->provoked_at && client->rival_entry > hosted->entry_at_cut && has_lasted;
    case SCENE_LOCKSTEP:
        return client->reveals >= LOCKSTEP_FRAMES;
    case SCENE_BOOT_BY_WAIT:
        return hosted->provoked_at && client->wait_boots;
    case SCENE_BOOT_BY_PROFILE:
        return hosted->provoked_at && client->profile_boots;
    case SCENE_LEAVE:
        return !client->has_column[RIVAL];
    default:
        return client->plays_with_rival;
    }
}

static const char *obstacle(const hosted_game *hosted)
{
    interop_scene scene = hosted->scene;
    ghost_mode mode = (ghost_mode)hosted->settings->game.mode;
    const interop_outcome *outcome = hosted->outcome;
    if (scene != SCENE_JOIN && !outcome->scenes[SCENE_JOIN].is_exercised)
        return "the client did not follow both bots";
    if (needs(scene, NEEDS_GHOST) && (mode == GHOST_MODE_I3P || !hosted->client.plays_ghost))
        return mode == GHOST_MODE_I3P ? "the game is I3P alone" : "the client does not play Ghost";
    if (needs(scene, NEEDS_BOOTS) &&
        (mode == GHOST_MODE_PLAIN_AS || (mode == GHOST_MODE_FIXED && scene >= SCENE_BOOT_BY_PROFILE)))
        return "the game's mode has no such boot";
    if (needs(scene, NEEDS_GHOST) && scene != SCENE_ACTIVATE && !outcome->scenes[SCENE_ACTIVATE].is_exercised)
        return "the client never played with a bot";
    if ((scene == SCENE_RESPAWN || scene == SCENE_RECOVER) && !outcome->scenes[scene - 1].is_exercised)
        return "the bot was not booted";
    if (scene == SCENE_BOOT_BY_PROFILE && outcome->scenes[SCENE_BOOT_BY_WAIT].is_exercised &&
        !outcome->scenes[SCENE_RESPAWN].is_exercised)
        return "the bot was not respawned";
    return NULL;
}

static const char *reason_for_delay(const hosted_game *hosted)
{
    const client_state *client = &hosted->client;
    if (needs(hosted->scene, NEEDS_GHOST) && !client->has_moved)
        return "the client made no move";
    if (needs(hosted->scene, NEEDS_ACTIVE_RIVAL) && !client->plays_with_rival)
        return "the client had dropped the bot for another reason";
    return "the client did not do so in time";
}

static void end_scene(hosted_game *hosted, const char *why_not)
{
    interop_scene scene = hosted->scene++;
    hosted->outcome->scenes[scene].is_exercised = !why_not;
    hosted->outcome->scenes[scene].why_not = why_not;
    hosted->scene_began = ghost_udp_now();
    hosted->provoked_at = 0;
    hosted->client.forwards = hosted->client.reveals = 0;
    fprintf(hosted->settings->out, "%6.1f s  %-13s  %-15s  %s%s%s%s\n",
            (double)(hosted->scene_began - hosted->began) / 1e6, why_not ? "NOT exercised" : "exercised",
            scenes[scene].name, scenes[scene].goal, why_not ? " (" : "", why_not ? why_not : "",
            why_not ? ")" : "");
    fflush(hosted->settings->out);
}

void scenes_abandon(hosted_game *hosted, const char *why)
{
    while (hosted->scene < SCENE_COUNT)
        end_scene(hosted, why);
}

/* A provocation waits until the client plays with the rival, and begins again if it was dropped for another
 * reason. */
static void provoke(hosted_game *hosted)
{
    client_state *client = &hosted->client;
    ghost_time now = ghost_udp_now();
    if (hosted->scene == SCENE_LEAVE)
        bot_leave(&hosted->nodes[RIVAL]);
    if (hosted->scene == SCENE_RELAY && !hosted->provoked_at &&
        now > hosted->scene_began + 2 * (ghost_time)hosted->settings->game.forward_deadline) {
        hosted->provoked_at = now; /* what was sent directly has been acknowledged by now */
        hosted->entry_at_cut = client->rival_entry;
    }
    if (!needs(hosted->scene, NEEDS_ACTIVE_RIVAL))
        return;
    if (!client->plays_with_rival) {
        hosted->provoked_at = 0;
    } else if (!hosted->provoked_at) {
        hosted->provoked_at = now;
        client->wait_boots = client->profile_boots = 0;
    }
}

void scenes_advance(hosted_game *hosted)
{
    ghost_time now = ghost_udp_now();
    if (hosted->client.is_leaving)
        scenes_abandon(hosted, "the client left");
    if (now - (hosted->client.heard_at ? hosted->client.heard_at : hosted->began) >
        hosted->settings->game.member_timeout)
        scenes_abandon(hosted, hosted->client.heard_at ? "the client fell silent"
                                                       : "the client sent the bots nothing");
    if (hosted->scene == SCENE_COUNT)
        return;
    const char *why_not = obstacle(hosted);
    if (why_not || is_achieved(hosted))
        end_scene(hosted, why_not);
    else if (now - hosted->scene_began > hosted->settings->patience)
        end_scene(hosted, reason_for_delay(hosted));
    else
        provoke(hosted);
}
