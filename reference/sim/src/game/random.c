/* Draws a scenario from a seed, as text, so that any game can be printed, edited and played again. */
#include "sim/game/plan.h"

#include "support/prng.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    STREAM = 0x72616e64,
    PIPELINE_STREAM,
    FAULTS_END_MS = 4000,
    TAIL_MS = 500,
    LONG_PARTITION_MS = 2600 /* past the shortest member_timeout */
};

typedef struct {
    prng random;
    char *text;
    size_t size;
    int peers;
    bool ghost;
} author;

static void say(author *a, const char *format, ...) PRINTF_LIKE(2, 3);
static void say(author *a, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(a->text + a->size, SIM_RANDOM_TEXT_SIZE - a->size, format, arguments);
    va_end(arguments);
    if (size > 0 && (size_t)size < SIM_RANDOM_TEXT_SIZE - a->size)
        a->size += (size_t)size;
}

/* One draw to a statement, since the order in which arguments are evaluated differs between compilers. */
static int draw(author *a, int low, int high)
{
    return (int)prng_range(&a->random, low, high);
}

static bool chance(author *a, int percent)
{
    return draw(a, 1, 100) <= percent;
}

static int another_peer(author *a, int peer)
{
    return (peer - 1 + draw(a, 1, a->peers - 1)) % a->peers + 1;
}

static void draw_game(author *a, bool with_cheat)
{
    int mode = chance(a, 75) || with_cheat ? GHOST_MODE_GHOST : draw(a, GHOST_MODE_I3P, GHOST_MODE_PLAIN_AS);
    a->ghost = mode != GHOST_MODE_I3P;
    say(a, "game mode %s, member_timeout 2s", sim_mode_names[mode]);
    if (a->ghost)
        say(a, ", stall_limit %dms", draw(a, 2, 10) * 100);
    if (chance(a, 15))
        say(a, ", queue_limit %d", draw(a, 16, 300));
    bool cells = !with_cheat && chance(a, 10);
    if (cells)
        say(a, ", cell_size 24000");
    say(a, "\nworld %d\n", cells ? draw(a, 50, 90) : draw(a, 10, with_cheat ? 16 : 30));
    say(a, "speed %d%%\n", chance(a, 50) ? 100 : draw(a, 30, 99));
    int trust = chance(a, 5) ? GHOST_TRUST_SIGNED : chance(a, 25);
    say(a, "trust %s\n", sim_trust_names[trust]);
    if (!a->ghost || chance(a, 40)) {
        say(a, "broadcast %d bytes", chance(a, 20) ? GHOST_MAX_PAYLOAD : draw(a, 4, 200));
        say(a, " every %dms\n", draw(a, a->ghost ? 100 : 16, 300));
    }
}

static void draw_settings(author *a)
{
    bool all_naive = chance(a, 10);
    for (int peer = 1; peer <= a->peers; peer++) {
        say(a, "set %d policy %s", peer, all_naive || chance(a, 10) ? "naive" : "scored");
        if (chance(a, 10))
            say(a, ", relaying off");
        if (a->ghost && chance(a, 60))
            say(a, ", threshold %dms", draw(a, 20, 120));
        if (a->ghost && chance(a, 30))
            say(a, ", max_wait %dms", draw(a, 20, 150));
        if (a->ghost && chance(a, 60))
            say(a, ", window %d", draw(a, 1, 30));

        say(a, "\n");
    }
}

static void say_span(author *a, int length_ms)
{
    say(a, "at %dms for %dms ", draw(a, 200, FAULTS_END_MS - length_ms), length_ms);
}

static void draw_condition(author *a)
{
    switch (draw(a, 0, 6)) {
    case 0:
        say(a, "loss %d%%\n", draw(a, 5, 40));
        break;
    case 1:
        say(a, "delay exponential %dms\n", draw(a, 5, 60));
        break;
    case 2:
        say(a, "delay %dms\n", draw(a, 15, 150));
        break;
    case 3:
        say(a, "bursts start %d%% end 20%%\n", draw(a, 1, 8));
        break;
    case 4:
        say(a, "reorder 20%% by %dms, duplicate 10%%\n", draw(a, 5, 80));
        break;
    case 5:
        say(a, "outages %dms every 1s\n", draw(a, 50, 400));
        break;
    default:
        say(a, "bandwidth %dkbit/s queue 8kB\n", draw(a, 60, 400));
    }
}

static void draw_fault(author *a)
{
    int kind = draw(a, 0, 10);
    int peer = draw(a, 1, a->peers);
    say_span(a, kind == 0 ? LONG_PARTITION_MS : draw(a, 100, 2000));
    if (kind <= 1) {
        say(a, "partition 1-%d\n", draw(a, 1, a->peers - 1));
    } else if (kind <= 3) {
        say(a, "cut %d %s %d\n", peer, kind == 2 ? "and" : "to", another_peer(a, peer));
    } else if (kind == 4 && a->ghost) {
        say(a, "pause %d\n", peer);
    } else if (kind == 10 && a->ghost) {
        say(a, "pace %d %dms\n", peer, draw(a, 17, 60));
    } else {
        if (kind == 5)
            say(a, "link all ");
        else
            say(a, "link %d %s all ", peer, kind == 6 ? "to" : "and");
        draw_condition(a);
    }
}

static void draw_network(author *a)
{
    say(a, "link all delay 1ms to 2ms\n");
    say(a, "at 0 for %dms link all delay 1ms to %dms", FAULTS_END_MS, draw(a, 2, 12));
    say(a, ", loss %d%%\n", chance(a, 30) ? 0 : draw(a, 1, 8));
    for (int faults = draw(a, 1, 5); faults; faults--)
        draw_fault(a);
}

/* Peers 1 and 2 stay from first to last, so that there is always a game. */
static void draw_membership(author *a)
{
    static const char *const changes[] = {"join", "join", "leave", "crash", "restart"};
    for (int peer = 3; peer <= a->peers; peer++) {
        if (!chance(a, 40))
            continue;
        say(a, "at %dms ", draw(a, 300, FAULTS_END_MS - 500));
        say(a, "%s %d\n", changes[draw(a, 0, 4)], peer);
    }
    if (chance(a, 10))
        say(a, "at %dms crash server\n", draw(a, 2000, FAULTS_END_MS));
}

static void draw_teams(author *a)
{
    if (!a->ghost || a->peers < 3 || !chance(a, 50))
        return;
    int first_team = draw(a, 2, (a->peers + 1) / 2);
    say(a, "at %dms team 1-%d\n", draw(a, 0, 1000), first_team);
    if (a->peers >= first_team + 2 && chance(a, 70))
        say(a, "at %dms team %d-%d\n", draw(a, 0, 1000), first_team + 1, a->peers);
    if (chance(a, 20))
        say(a, "at %dms disband 1\n", draw(a, 1500, FAULTS_END_MS));
}

void sim_random_scenario(uint64_t seed, bool with_cheat, char text[SIM_RANDOM_TEXT_SIZE])
{
    author a = {.random = prng_stream(seed, STREAM), .text = text};
    text[0] = '\0';
    a.peers = chance(&a, 10) ? draw(&a, 7, 10) : draw(&a, with_cheat ? 3 : 2, 6);
    say(&a, "ghost-scenario 1\nabout A short game drawn from the seed%s\n",
        with_cheat ? ", in which peer 1 cheats" : ": size, faults, joins, teams, policies and trust");
    say(&a, "seed %" PRIu64 "\npeers %d\nduration %dms\nsettle 10min\n", seed, a.peers,
        FAULTS_END_MS + TAIL_MS);
    draw_game(&a, with_cheat);
    draw_settings(&a);
    draw_network(&a);
    draw_membership(&a);
    draw_teams(&a);
    if (with_cheat) {
        say(&a, "at %dms ", draw(&a, 500, FAULTS_END_MS));
        say(&a, "cheat 1 %s\n", sim_cheat_names[draw(&a, SIM_LOOK_AHEAD, SIM_WITHHOLD)]);
    }
}

void sim_random_pipeline(uint64_t seed, ghost_preset preset, char text[SIM_RANDOM_TEXT_SIZE])
{
    author a = {.random = prng_stream(seed, PIPELINE_STREAM), .size = strlen(text)};
    a.text = text;
    say(&a, "preset %s\n", sim_preset_names[preset]);
    if (chance(&a, 40))
        say(&a, "game depth %d\n", chance(&a, 50) ? draw(&a, 1, 4) : draw(&a, 5, GHOST_MAX_DEPTH));
    if (chance(&a, 40))
        say(&a, "game range everywhere\n");
    else if (chance(&a, 50))
        say(&a, "game range %d\n", draw(&a, 1, 6000));
    if (chance(&a, 50))
        say(&a, "game rejoin_after %dms\n", draw(&a, 50, 400));
    if (chance(&a, 40))
        say(&a, "move %d bytes\n", draw(&a, 4, GHOST_MAX_MOVE_DATA));
}
