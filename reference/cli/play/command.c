#include "commands.h"
#include "common/memory.h"
#include "common/minmax.h"
#include "hosting/names.h"
#include "hosting/sockets.h"
#include "hosting/trust_options.h"
#include "play/screen.h"
#include "recording.h"
#include "support/options.h"
#include "support/output_guard.h"
#include "support/signals.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

enum {
    DRAW_PERIOD = 40000,
    LOOK_PERIOD = 100000,
    JOIN_TIMEOUT = 5000000
};

typedef struct session {
    const char *server_text, *name;
    ghost_address local;
    int64_t application, team, threshold, max_wait, window, status_period;
    int policy, preset;
    double seconds;
    bool headless;
    trust_options trust;
    handicap added;

    ghost_udp *udp;
    recording capture;
    uint64_t saves_told;
    ghost_address server;
    arena game;
} session;

static ghost_time impair(void *context, const ghost_udp_packet *packet)
{
    (void)packet;
    session *self = context;
    return prng_chance(&self->game.random, self->added.loss) ? GHOST_NEVER : self->added.lag / 2;
}

static bool create_peer(session *self, error_line *error)
{
    const key_file *keys = &self->trust.keys;
    ghost_i3p_settings network;
    ghost_i3p_settings_init(&network);
    network.bootstrap = self->server;
    network.application = (uint32_t)self->application;
    network.trust = (ghost_trust)self->trust.trust;
    network.has_server_key = keys->has_server_key && network.trust == GHOST_TRUST_SIGNED;
    memcpy(network.game_key, keys->game_key, GHOST_KEY_SIZE);
    memcpy(network.server_key, keys->server_key, GHOST_KEY_SIZE);
    network.key_log = key_log_to(self->trust.log);
    network.policy = (ghost_policy)self->policy;
    network.join_timeout = JOIN_TIMEOUT;
    network.has_cell = true; /* the arena's corner, should the game have cells */
    ghost_settings settings;
    ghost_settings_init(&settings);
    ghost_game preset;
    ghost_game_init(&preset);
    ghost_game_set_preset(&preset, (ghost_preset)self->preset);
    settings.threshold = self->threshold ? (uint32_t)self->threshold : preset.default_threshold;
    settings.keep_threshold = self->threshold;
    settings.max_wait = (uint32_t)self->max_wait;
    settings.window = (uint32_t)self->window;
    ghost_result result = ghost_create(&network, &settings, ghost_udp_now(), &self->game.peer);
    sodium_memzero(&network, sizeof network);
    return result == GHOST_OK || error_set(error, "cannot start: %s", ghost_result_text(result));
}

static bool start(session *self, error_line *error)
{
    arena *game = &self->game;
    if (self->name && !arena_name_is_valid(self->name, strlen(self->name)))
        return error_set(error, "--name: expected 1 to %d ASCII characters and no space", ARENA_NAME_LENGTH);
    if (!self->headless && self->status_period)
        return error_set(error, "--status needs --headless");
    if (!self->headless && self->capture.path && strcmp(self->capture.path, "-") == 0)
        return error_set(
            error, "--write -: the arena takes standard output; name a file or FIFO, or use --headless");
    if (self->capture.keep && (!self->capture.path || strcmp(self->capture.path, "-") == 0))
        return error_set(error, "--last needs --write with a file");
    if (self->capture.keep && !output_can_write(self->capture.path, error))
        return false;
    if (!ghost_crypto_ready())
        return error_set(error, "libsodium cannot start");
    snprintf(game->own.name, sizeof game->own.name, "%s", self->name ? self->name : "");
    game->is_bot |= self->headless;
    randombytes_buf(&game->random, sizeof game->random);
    arena_set_team(game, (uint8_t)self->team);

    ghost_udp_settings settings;
    ghost_udp_settings_init(&settings);
    settings.local = self->local;
    settings.impair = impair;
    settings.context = self;
    if (!trust_options_load(&self->trust, error) || !(self->headless || screen_check(error)))
        return false;
    if (ghost_udp_resolve(self->server_text, &self->server) != GHOST_OK || !self->server.port)
        return error_set(error, "cannot find '%s': expected HOST, HOST:PORT or [IPV6]:PORT",
                         self->server_text);
    self->udp = open_udp(&settings, error);
    return self->udp && create_peer(self, error) &&
           recording_open(&self->capture, "ghost play", self->udp, error);
}

static void tell_status(arena *game, ghost_time now)
{
    arena_member members[GHOST_MAX_MEMBERS];
    size_t count = arena_members(game, now, members);
    narrate(&game->voice, "status frame=%" PRIu32 " members=%zu tags=%d", ghost_frame(game->peer), count,
            game->own.tags);
    for (const arena_member *member = members; member < members + count; member++)
        narrate(&game->voice,
                "member peer=%d state=%s profile=%s delay_ms=%.1f deviation_ms=%.1f behind=%" PRId64
                " heard=%d relay=%d loss=%.2f bytes_in_s=%" PRIu32 " bytes_out_s=%" PRIu32 " name=%s",
                member->card->id, member->standing, member->profile, (double)member->player.mean / 1e3,
                (double)member->player.deviation / 1e3, member->player.frames_behind, member->link.heard,
                member->link.relay, member->link.loss_in, member->link.bytes_per_second_in,
                member->link.bytes_per_second_out, member->card->name);
}

/* Returns when it is next due. */
static ghost_time show(session *self, ghost_time now)
{
    if (!self->headless) {
        screen_read_keys(&self->game, &self->added, now);
        screen_draw(&self->game, &self->added, now);
        return now + DRAW_PERIOD;
    }
    if (self->status_period && self->game.state == ARENA_PLAYING)
        tell_status(&self->game, now);
    return self->status_period ? now + self->status_period : GHOST_NEVER;
}

static void tell_saves(session *self)
{
    ghost_udp_stats stats;
    ghost_udp_get_stats(self->udp, &stats);
    if (stats.recordings_saved > self->saves_told)
        arena_note(&self->game, "the boot is recorded in %s", self->capture.path);
    self->saves_told = stats.recordings_saved;
}

/* MEMBER-21 */
static bool join_again(session *self, error_line *error)
{
    ghost_destroy(self->game.peer);
    arena_start_again(&self->game);
    return create_peer(self, error);
}

static bool play(session *self, error_line *error)
{
    arena *game = &self->game;
    ghost_time end = self->seconds > 0 ? ghost_udp_now() + (ghost_time)(self->seconds * 1e6) : GHOST_NEVER;
    for (ghost_time next_show = 0; game->state != ARENA_OVER;) {
        ghost_time now = ghost_udp_now();
        if (now >= end && game->state == ARENA_JOINING && !game->own.id)
            return error_set(error, "%s: no answer before --seconds ran out", self->server_text);
        if (now >= end || signals_stop_requested() || recording_has_failed(&self->capture) ||
            !narrator_is_heard(&game->voice, NULL))
            arena_leave(game, now);
        if (now >= next_show)
            next_show = show(self, now);
        now = ghost_udp_now();
        ghost_time until = min_of(min_of(arena_act(game, now), next_show), now + LOOK_PERIOD);
        if (game->state != ARENA_OVER &&
            ghost_udp_run(self->udp, ghost_peer_endpoint(game->peer), until) != GHOST_OK)
            return error_set_errno(error, "cannot receive");
        arena_read_events(game, ghost_udp_now());
        tell_saves(self);
        if (game->state == ARENA_OVER && game->joins_again && !join_again(self, error))
            return false;
    }
    if (!game->failed)
        return true;
    ghost_udp_stats stats;
    ghost_udp_get_stats(self->udp, &stats);
    if (!stats.sent && stats.send_failures)
        return error_set(error, "cannot send to %s: %s", self->server_text, strerror(stats.last_send_error));
    return error_set(error, "%s: %s", self->server_text, game->failure.text);
}

static void sum_up(const session *self)
{
    ghost_stats stats;
    ghost_i3p_stats network;
    char causes[256];
    ghost_get_stats(self->game.peer, &stats);
    ghost_i3p_get_stats(ghost_network(self->game.peer), &network);
    narrator voice = narrator_start(self->capture.path, false);
    voice.start = self->game.voice.start;
    narrate(&voice, "left: %" PRIu64 " frames, %" PRIu64 " commitments, longest wait %.1f ms, %d tags",
            stats.frames_played, stats.commitments, (double)stats.longest_wait / 1e3, self->game.own.tags);
    if (describe_drops(network.received, causes, sizeof causes))
        narrate(&voice, "datagrams dropped: %s", causes);
}

static bool run(session *self, error_line *error)
{
    if (!start(self, error))
        return false;
    signals_catch_stop();
    self->game.voice = narrator_start(self->capture.path, !self->headless);
    if (!self->headless)
        screen_open();
    bool ok = play(self, error);
    if (!self->headless)
        screen_close();
    if (ok && self->game.own.id && !recording_has_failed(&self->capture))
        sum_up(self);
    return ok;
}

int play_command(int argc, char **argv)
{
    static session self = {.window = 50}; /* too large for the stack */
    int64_t port = 0;
    const option_spec options[] = {
        {"name", 'n', "NAME", "what the others see, up to 8 characters", .text = &self.name},
        {"team", 't', "N", "play in team 1, 2 or 3", .integer = &self.team, .min = 1, .max = ARENA_TEAMS},
        {"bot", 'b', NULL, "let a bot play, until you press a key to walk", .flag = &self.game.is_bot},
        {"headless", 0, NULL, "a bot plays with no screen, and events are printed", .flag = &self.headless},
        {"status", 0, "TIME", "with --headless: print each member's state and statistics this often",
         .duration_us = &self.status_period, .min = 10000, .max = 3600e6},
        {"seconds", 's', "S", "leave after this long", .decimal = &self.seconds, .min = 0.1, .max = 1e9},
        {"write", 'w', "FILE", "record this player's traffic as pcapng", .text = &self.capture.path,
         .output = OUTPUT_REPLACED},
        {"last", 0, "TIME",
         "with --write: keep only this much, in memory, and write it after each time that you are booted",
         .duration_us = &self.capture.keep, .min = 1e6, .max = 3600e6},
        {"lag", 0, "TIME", "add this to each round trip", .duration_us = &self.added.lag,
         .max = HANDICAP_MAX_LAG},
        {"loss", 0, "PERCENT", "lose this share of datagrams in each direction, as in 10%",
         .percentage = &self.added.loss},
        {"preset", 0, "NAME", "take the threshold of lan or internet, and not that of the server's game",
         .choice = &self.preset, .choices = preset_names},
        {"threshold", 0, "TIME",
         "boot players whose round trips are slower (default: the game's, which with no preset is 25ms)",
         .duration_us = &self.threshold, .min = 1, .max = 4e6},
        {"max-wait", 0, "TIME", "the longest wait for a move (default: the threshold)",
         .duration_us = &self.max_wait, .min = 1, .max = 4e6},
        {"window", 0, "N", "how many round trips a delay profile holds (default 50)", .integer = &self.window,
         .min = 1, .max = UINT8_MAX},
        TRUST_OPTIONS(self.trust),
        {"application", 0, "N", "the server's application id (default 0)", .integer = &self.application,
         .max = UINT32_MAX},
        {"port", 'p', "PORT", "play from this UDP port (default: any free one)", .integer = &port,
         .max = UINT16_MAX},
        {"listen", 0, "HOST:PORT", "play from this address alone", .address = &self.local},
        {"policy", 0, "NAME",
         "how signals are selected: scored (default), or naive, which cannot drain a backlog",
         .choice = &self.policy, .choices = policy_names},
        {0},
    };
    const command_spec spec = {
        .name = "ghost play",
        .operands = "[SERVER]",
        .summary =
            "Plays tag in a terminal, in the game of the bootstrap server at SERVER: HOST, HOST:PORT or\n"
            "[IPV6]:PORT (default 127.0.0.1:27474). The screen lists the keys.",
        .options = options,
        .max_operands = 1,
        .operands_are_no_inputs = true,
        .epilogue = "A TIME is written as 250us, 16ms or 1.5s.\n\nExample:\n"
                    "  ghost bootstrap --preset lan --quiet &\n"
                    "  ghost play --headless >/dev/null &\n"
                    "  ghost play --name alice"};
    command_arguments arguments;
    if (!options_parse(&spec, argc, argv, &arguments))
        return arguments.exit_status;
    self.server_text = arguments.operand_count ? arguments.operands[0] : "127.0.0.1:27474";
    if (port)
        self.local.port = (uint16_t)port;
    error_line error;
    bool ok = run(&self, &error);
    ok = recording_close(&self.capture, ok, &error);
    ok = trust_options_finish(&self.trust, ok, &error);
    ghost_destroy(self.game.peer);
    ghost_udp_close(self.udp);
    return ok ? 0 : error_report(spec.name, &error);
}
