/* What the bots do to the client. A scene ends when the client's datagrams show that it has done its work, so
 * a slow machine makes the game longer and no different. */
#include "common/minmax.h"
#include "hosted_game.h"

enum {
    LOCKSTEP_FRAMES = 20,
    /* An observer needs this many deadlines to be sure that one was missed. */
    DEADLINES = 4,
    LAG_IN_THRESHOLDS = 2,
    LEAST_LAG = 20000,
    FAR_RADII = 24, /* beyond the boot radius */
    LINGER_FRAMES = 30,
    HEAD_START_FRAMES = 4
};

enum {
    NEEDS_GHOST = 1,
    NEEDS_BOOTS = 2,
    NEEDS_ACTIVE_RIVAL = 4,
    NEEDS_PROFILES = 8,
    ON_PROFILES = NEEDS_GHOST | NEEDS_BOOTS | NEEDS_PROFILES
};

static const struct {
    const char *name, *goal;
    unsigned needs;
    interop_scene boot; /* the one that makes the rival a ghost for it, if any */
} scenes[SCENE_COUNT] = {
    [SCENE_JOIN] = {"join", "joins, and follows both bots", .needs = 0},
    [SCENE_FORWARD] = {"forward", "forwards between two bots whose link is cut", .needs = 0},
    [SCENE_FORWARD_LATE] = {"forward-late", "forwards between two bots that hear each other late",
                            .needs = 0},
    [SCENE_RELAY] = {"relay", "takes a bot's messages from the other bot", .needs = 0},
    [SCENE_ACTIVATE] = {"activate", "starts to play with a bot", .needs = NEEDS_GHOST},
    [SCENE_LOCKSTEP] = {"lockstep", "commits and reveals beside that bot",
                        .needs = NEEDS_GHOST | NEEDS_ACTIVE_RIVAL},
    [SCENE_BOOT_BY_WAIT] = {"boot-by-wait", "drops it when it stops moving",
                            .needs = NEEDS_GHOST | NEEDS_BOOTS | NEEDS_ACTIVE_RIVAL},
    [SCENE_GHOST_NEARBY] = {"ghost-nearby", "plays on while its ghost stays inside the boot radius",
                            NEEDS_GHOST | NEEDS_BOOTS, SCENE_BOOT_BY_WAIT},
    [SCENE_RESPAWN] = {"respawn", "respawns it when it has moved away", NEEDS_GHOST | NEEDS_BOOTS,
                       SCENE_BOOT_BY_WAIT},
    [SCENE_SLOW_AFAR] = {"slow-afar", "plays on while it is slow and far away",
                         .needs = ON_PROFILES | NEEDS_ACTIVE_RIVAL},
    [SCENE_BOOT_BY_PROFILE] = {"boot-by-profile", "drops it when it turns slow",
                               .needs = ON_PROFILES | NEEDS_ACTIVE_RIVAL},
    [SCENE_SLOW_GHOST] = {"slow-ghost", "plays on while its ghost is far away and slow", ON_PROFILES,
                          SCENE_BOOT_BY_PROFILE},
    [SCENE_RECOVER] = {"recover", "respawns it when it is fast again", ON_PROFILES, SCENE_BOOT_BY_PROFILE},
    [SCENE_BOOT_BY_SPREAD] = {"boot-by-spread", "drops it when its delay turns uneven",
                              .needs = ON_PROFILES | NEEDS_ACTIVE_RIVAL},
    [SCENE_STEADY] = {"steady", "respawns it when its delay is even again", ON_PROFILES,
                      SCENE_BOOT_BY_SPREAD},
    [SCENE_LEAVE] = {"leave", "removes it when it leaves", .needs = 0},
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

static ghost_time frames(const hosted_game *hosted, int64_t count)
{
    return count * hosted->settings->game.frame_period;
}

/* Until the client's profile of the rival holds only samples of the new delay. */
static ghost_time time_to_sample(const hosted_game *hosted)
{
    return 2 * lag_of(hosted) + frames(hosted, hosted->client.ghost.window);
}

/* Datagrams leave in bursts, which spreads the samples evenly from nothing to 1.6 thresholds. Their mean is
 * then 0.8 of the threshold, and with their deviation 1.26. */
static ghost_time time_to_burst(const hosted_game *hosted)
{
    ghost_time period = (ghost_time)hosted->client.ghost.threshold * 8 / 5 + 1;
    return period - ghost_udp_now() % period;
}

ghost_time scenes_delay(const hosted_game *hosted, role sender, ghost_peer_id recipient)
{
    bool is_for_client = recipient == hosted->client.id;
    if (sender == SERVER || recipient == WIRE_SERVER)
        return 0;
    if (hosted->scene == SCENE_FORWARD && !is_for_client)
        return GHOST_NEVER;
    if (hosted->scene == SCENE_FORWARD_LATE && sender == RIVAL && !is_for_client)
        return (ghost_time)DEADLINES * hosted->settings->game.forward_deadline;
    if (hosted->scene == SCENE_RELAY && sender == RIVAL && is_for_client)
        return GHOST_NEVER;
    /* To the bystander too, which would relay otherwise. */
    if (sender != RIVAL)
        return 0;
    if (hosted->scene == SCENE_BOOT_BY_SPREAD && hosted->provoked_at)
        return time_to_burst(hosted);
    bool turns_slow = hosted->scene == SCENE_SLOW_AFAR || hosted->scene == SCENE_BOOT_BY_PROFILE;
    return (turns_slow && hosted->provoked_at) || hosted->scene == SCENE_SLOW_GHOST ? lag_of(hosted) : 0;
}

/* One that the client has dropped by the way goes off to be respawned. */
bool scenes_rival_is_near(const hosted_game *hosted)
{
    return (hosted->scene == SCENE_LOCKSTEP || hosted->scene == SCENE_BOOT_BY_WAIT) &&
           hosted->client.plays_with_rival;
}

/* A late rival's sphere is larger by a radius for each frame of its lag, and is to stay far even so. */
static int64_t far_radii(const hosted_game *hosted)
{
    return FAR_RADII + lag_of(hosted) / frames(hosted, 1);
}

int64_t scenes_distance(const hosted_game *hosted, role part)
{
    const ghost_game *game = &hosted->settings->game;
    if (part == RIVAL && scenes_rival_is_near(hosted))
        return game->radius / 2;
    int64_t beyond = part == RIVAL && hosted->scene == SCENE_GHOST_NEARBY ? game->radius / 2
                                                                          : far_radii(hosted) * game->radius;
    return min_of((int64_t)game->boot_radius + game->range + beyond, WIRE_MAX_COORDINATE / 2);
}

/* The rival's sphere then grows until it reaches the client, from any distance. For a profile, slow samples
 * come first. The bystander stops briefly, so that it too is behind when the client's wait runs out. */
bool scenes_stands_still(const hosted_game *hosted, role part)
{
    ghost_time age = ghost_udp_now() - hosted->provoked_at;
    if (!hosted->provoked_at)
        return false;
    if (hosted->scene == SCENE_BOOT_BY_WAIT)
        return part == RIVAL ? age > frames(hosted, HEAD_START_FRAMES)
                             : age < frames(hosted, FAR_RADII / 2) + hosted->client.ghost.max_wait;
    return part == RIVAL &&
           (hosted->scene == SCENE_BOOT_BY_PROFILE || hosted->scene == SCENE_BOOT_BY_SPREAD) &&
           age > time_to_sample(hosted);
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
    case SCENE_FORWARD_LATE:
        return client->forwards && age >= (ghost_time)2 * DEADLINES * hosted->settings->game.forward_deadline;
    case SCENE_GHOST_NEARBY:
        return client->moves >= LINGER_FRAMES;
    case SCENE_SLOW_AFAR:
        return hosted->provoked_at && client->moves >= LINGER_FRAMES &&
               ghost_udp_now() > hosted->provoked_at + time_to_sample(hosted);
    case SCENE_SLOW_GHOST:
        return client->moves >= LINGER_FRAMES + far_radii(hosted);
    case SCENE_RELAY:
        return hosted->provoked_at && client->rival_entry > hosted->entry_at_cut && has_lasted;
    case SCENE_LOCKSTEP:
        return client->reveals >= LOCKSTEP_FRAMES;
    case SCENE_BOOT_BY_WAIT:
        return hosted->provoked_at && client->wait_boots;
    case SCENE_BOOT_BY_PROFILE:
    case SCENE_BOOT_BY_SPREAD:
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
        (mode == GHOST_MODE_PLAIN_AS || (mode == GHOST_MODE_FIXED && needs(scene, NEEDS_PROFILES))))
        return "the game's mode has no such boot";
    if (needs(scene, NEEDS_GHOST) && scene != SCENE_ACTIVATE && !outcome->scenes[SCENE_ACTIVATE].is_exercised)
        return "the client never played with a bot";
    if (scenes[scene].boot && !outcome->scenes[scenes[scene].boot].is_exercised)
        return "the bot was not booted";
    if (needs(scene, NEEDS_PROFILES) && outcome->scenes[SCENE_BOOT_BY_WAIT].is_exercised &&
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
    hosted->client.forwards = hosted->client.reveals = hosted->client.moves = 0;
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
    /* It turns slow only once it has had the frames to get away. */
    if (hosted->scene == SCENE_SLOW_AFAR && !hosted->provoked_at && client->moves < far_radii(hosted))
        return;
    if (!client->plays_with_rival) {
        hosted->provoked_at = 0;
    } else if (!hosted->provoked_at) {
        hosted->provoked_at = now;
        client->wait_boots = client->profile_boots = client->moves = 0;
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
