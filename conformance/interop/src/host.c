/* The sockets, the capture and the client's process. */
#include "adapter/process.h"
#include "arena.h"
#include "hosting/sockets.h"
#include "support/address.h"
#include "support/clock.h"
#include "support/safe_text.h"
#include "support/signals.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    LOOK_PERIOD = 10000,
    BOTS_PATIENCE = 30000000,
    FAREWELL = 300000, /* the client's last answers need later datagrams to be judged by */
    LOG_SIZE = 2048,
    MOST_PACKETS = 2000000
};

typedef struct host {
    arena_state arena;
    process client;
    bool has_process;
    size_t log_size;
    char log[LOG_SIZE]; /* the end of what the client has printed */
} host;

static bool is_ours(const arena_state *arena, const ghost_address *address)
{
    for (role part = SERVER; part < ROLE_COUNT; part++) {
        ghost_address own = ghost_udp_address(arena->actors[part].udp);
        if (address_equal(&own, address))
            return true;
    }
    return false;
}

static void record(void *context, const ghost_udp_packet *packet)
{
    const actor *self = context;
    arena_state *arena = self->arena;
    if (!packet->outgoing && is_ours(arena, &packet->remote))
        return;
    ghost_address own = ghost_udp_address(self->udp);
    udp_datagram datagram = {packet->outgoing ? own : packet->remote, packet->outgoing ? packet->remote : own,
                             packet->data, packet->size};
    pcapng_writer_add_datagram(arena->capture, packet->time + arena->wall_offset, &datagram, NULL);
    if (!packet->outgoing && arena->client.id)
        scenes_watch(arena, self, (wire_bytes){packet->data, packet->size});
}

/* Only on the way out, so the capture holds all that the client sent. */
static ghost_time impair(void *context, const ghost_udp_packet *packet)
{
    const actor *self = context;
    wire_header header;
    wire_fault fault;
    if (!packet->outgoing || !self->arena->client.id ||
        ghost_wire_read_header((wire_bytes){packet->data, packet->size}, &header, &fault) != WIRE_OK)
        return 0;
    return scenes_delay(self->arena, self->part, header.recipient);
}

static bool start_server(arena_state *arena, error_line *error)
{
    const trust_options *trust = arena->settings->trust;
    ghost_bootstrap_settings settings;
    ghost_bootstrap_settings_init(&settings);
    settings.game = &arena->settings->game;
    settings.trust = (ghost_trust)trust->trust;
    memcpy(settings.game_key, trust->keys.game_key, GHOST_KEY_SIZE);
    settings.has_seed = trust->keys.has_server_seed;
    memcpy(settings.seed, trust->keys.server_seed, GHOST_KEY_SIZE);
    settings.key_log = key_log_to(trust->log);
    ghost_result result = ghost_bootstrap_create(&settings, ghost_udp_now(), &arena->server);
    if (result != GHOST_OK)
        return error_set(error, "cannot make the server: %s", ghost_result_text(result));
    arena->actors[SERVER].endpoint = ghost_bootstrap_endpoint(arena->server);
    return true;
}

static bool open_arena(arena_state *arena, error_line *error)
{
    for (role part = SERVER; part < ROLE_COUNT; part++) {
        actor *each = &arena->actors[part];
        *each = (actor){.arena = arena, .part = part};
        ghost_udp_settings settings;
        ghost_udp_settings_init(&settings);
        settings.local = arena->settings->address;
        settings.local.port = part == SERVER ? settings.local.port : 0;
        settings.record = record;
        settings.impair = impair;
        settings.context = each;
        each->udp = open_udp(&settings, error);
        if (!each->udp)
            return false;
    }
    arena->wall_offset = clock_wall_us() - ghost_udp_now();
    arena->capture =
        pcapng_writer_open(arena->settings->capture_path,
                           &(pcapng_writer_settings){.application = "ghost-conform interop"}, error);
    return arena->capture && start_server(arena, error) && bot_start(&arena->actors[RIVAL], error) &&
           bot_start(&arena->actors[BYSTANDER], error);
}

static void close_arena(arena_state *arena)
{
    ghost_bootstrap_destroy(arena->server);
    for (role part = SERVER; part < ROLE_COUNT; part++) {
        ghost_destroy(arena->actors[part].peer);
        ghost_i3p_destroy(arena->actors[part].i3p);
        ghost_udp_close(arena->actors[part].udp);
    }
}

static char *with_address(const char *word, const char *address)
{
    static const char placeholder[] = "{server}";
    const char *at = strstr(word, placeholder);
    size_t size = strlen(word) + strlen(address) + 1;
    char *whole = malloc(size);
    if (whole && at)
        snprintf(whole, size, "%.*s%s%s", (int)(at - word), word, address, at + strlen(placeholder));
    else if (whole)
        snprintf(whole, size, "%s", word);
    return whole;
}

static bool start_client(host *self, const char *address, error_line *error)
{
    char *const *command = self->arena.settings->command;
    size_t count = 0;
    while (command[count])
        count++;
    char **words = calloc(count + 1, sizeof *words);
    bool is_ready = words && setenv("GHOST_BOOTSTRAP", address, 1) == 0;
    for (size_t i = 0; is_ready && i < count; i++) {
        words[i] = with_address(command[i], address);
        is_ready = words[i];
    }
    self->has_process =
        is_ready ? process_start(&self->client, words, true, error) : error_set(error, "out of memory");
    for (size_t i = 0; words && i < count; i++)
        free(words[i]);
    free(words);
    return self->has_process;
}

static void read_log(host *self)
{
    char more[LOG_SIZE / 2];
    ssize_t size =
        self->has_process && self->client.log >= 0 ? read(self->client.log, more, sizeof more) : -1;
    if (size == 0)
        close_descriptor(&self->client.log);
    if (size <= 0)
        return;
    size_t kept = self->log_size < LOG_SIZE / 2 ? self->log_size : LOG_SIZE / 2;
    memmove(self->log, self->log + self->log_size - kept, kept);
    memcpy(self->log + kept, more, (size_t)size);
    self->log_size = kept + (size_t)size;
}

/* Does all that is due, then waits for more, but not for long. */
static bool turn(host *self, error_line *error)
{
    arena_state *arena = &self->arena;
    ghost_time until = ghost_udp_now() + LOOK_PERIOD;
    struct pollfd waits[ROLE_COUNT + 1] = {
        [ROLE_COUNT] = {self->has_process ? self->client.log : -1, POLLIN, 0}};
    for (role part = SERVER; part < ROLE_COUNT; part++) {
        actor *each = &arena->actors[part];
        if (ghost_udp_run(each->udp, each->endpoint, 0) != GHOST_OK)
            return error_set_errno(error, "cannot receive");
        ghost_time next = part == SERVER ? GHOST_NEVER : bot_act(each);
        ghost_time deadline = ghost_udp_deadline(each->udp, each->endpoint);
        until = next < until ? next : until;
        until = deadline < until ? deadline : until;
        waits[part] = (struct pollfd){(int)ghost_udp_socket(each->udp), POLLIN, 0};
    }
    read_log(self);
    ghost_time now = ghost_udp_now();
    poll(waits, ROLE_COUNT + 1, until > now ? (int)((until - now + 999) / 1000) : 0);
    return pcapng_writer_packet_count(arena->capture) <= MOST_PACKETS ||
           error_set(error, "the game has passed the limit of %d datagrams", MOST_PACKETS);
}

static void show_log(host *self)
{
    for (int i = 0; i < LOG_SIZE; i++)
        read_log(self);
    if (!self->log_size)
        return;
    fputs("The client's output ended with:\n", stderr);
    safe_text_write(stderr, self->log, self->log_size, true);
    fputs(self->log[self->log_size - 1] == '\n' ? "" : "\n", stderr);
}

/* What the server made of the datagrams that it dropped often says why a client never got in. */
static bool explain_absence(const arena_state *arena, error_line *error)
{
    ghost_bootstrap_stats stats;
    ghost_bootstrap_get_stats(arena->server, &stats);
    const char *before = "; the server dropped datagrams as ";
    for (ghost_reception kind = GHOST_DROPPED_MALFORMED; kind <= GHOST_DROPPED_NO_MEMORY; kind++) {
        if (stats.received[kind]) {
            error_set(error, "%s%s%s (%" PRIu64 ")", error->text, before, ghost_reception_name(kind),
                      stats.received[kind]);
            before = ", ";
        }
    }
    return false;
}

static ghost_peer_id find_client(const arena_state *arena)
{
    ghost_bootstrap_stats stats;
    ghost_bootstrap_get_stats(arena->server, &stats);
    for (uint32_t id = 1; id <= stats.ids_given; id++)
        if (id != arena->actors[RIVAL].id && id != arena->actors[BYSTANDER].id)
            return (ghost_peer_id)id;
    return 0;
}

static bool wait_for_client(host *self, error_line *error)
{
    arena_state *arena = &self->arena;
    const interop_settings *settings = arena->settings;
    for (ghost_time end = ghost_udp_now() + BOTS_PATIENCE;
         !arena->actors[RIVAL].id || !arena->actors[BYSTANDER].id;)
        if (!turn(self, error) ||
            (ghost_udp_now() > end && !error_set(error, "the bots cannot reach the server")))
            return false;
    char address[ADDRESS_TEXT_SIZE];
    ghost_address server = ghost_udp_address(arena->actors[SERVER].udp);
    fprintf(settings->out, "Hosting %s game for application %" PRIu32 " on %s%s\n",
            (const char *[]){"an open", "a keyed", "a signed"}[settings->trust->trust],
            settings->game.application, address_format(&server, address),
            settings->command ? "" : "; start the client now");
    fflush(settings->out);
    if (settings->command && !start_client(self, address, error))
        return false;
    error_line how;
    for (ghost_time began = ghost_udp_now(); !(arena->client.id = find_client(arena));) {
        if (!turn(self, error))
            return false;
        if (signals_stop_requested() || (settings->wait && ghost_udp_now() - began > settings->wait))
            return error_set(error, "no client joined") || explain_absence(arena, error);
        if (self->has_process && process_has_ended(&self->client, &how) && !find_client(arena))
            return error_set(error, "the client %s before it joined", how.text) ||
                   explain_absence(arena, error);
    }
    return true;
}

static bool play_scenes(host *self, error_line *error)
{
    arena_state *arena = &self->arena;
    interop_outcome *outcome = arena->outcome;
    outcome->client = arena->client.id;
    arena->began = arena->scene_began = ghost_udp_now();
    fprintf(arena->settings->out, "The client is peer %u.\n", outcome->client);
    while (arena->scene < SCENE_COUNT) {
        if (!turn(self, error))
            return false;
        scenes_direct(arena);
        if (signals_stop_requested())
            scenes_abandon(arena, "interrupted");
        if (arena->scene < SCENE_COUNT && self->has_process &&
            process_has_ended(&self->client, &outcome->how)) {
            outcome->is_cut_short = strcmp(outcome->how.text, "exited with status 0") != 0;
            scenes_abandon(arena, "the client ended");
        }
    }
    bot_leave(&arena->actors[RIVAL]);
    for (ghost_time end = ghost_udp_now() + 2 * FAREWELL; ghost_udp_now() < end;) {
        if (ghost_udp_now() > end - FAREWELL)
            bot_leave(&arena->actors[BYSTANDER]);
        if (!turn(self, error))
            return false;
    }
    return true;
}

bool interop_host(const interop_settings *settings, interop_outcome *outcome, error_line *error)
{
    *outcome = (interop_outcome){0};
    if (is_every_address(&settings->address))
        return error_set(error,
                         "--listen needs one address of this host, since the bots are introduced by it");
    if (settings->game.cell_size)
        return error_set(error, "games with cells are not hosted");
    host self = {.arena = {.settings = settings, .outcome = outcome}};
    signals_catch_stop();
    bool played =
        open_arena(&self.arena, error) && wait_for_client(&self, error) && play_scenes(&self, error);
    if (self.has_process && (!played || outcome->is_cut_short))
        show_log(&self);
    if (self.has_process)
        process_stop(&self.client);
    close_arena(&self.arena);
    return pcapng_writer_close(self.arena.capture, played ? error : NULL) && played;
}
