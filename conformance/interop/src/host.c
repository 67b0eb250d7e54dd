/* The sockets, the capture and the client's process. */
#include "common/minmax.h"
#include "hosted_game.h"
#include "hosting/sockets.h"
#include "support/address.h"
#include "support/clock.h"
#include "support/process.h"
#include "support/signals.h"
#include "support/socket.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    POLL_PERIOD = 10000,
    BOTS_PATIENCE = 30000000,
    TIME_AFTER_LEAVING = 300000, /* the client's last answers need later datagrams to be judged by */
    LAST_READS = 32,             /* of the client's output, which may be growing still */
    MOST_PACKETS = 2000000
};

typedef struct host {
    hosted_game hosted;
    process client;
    bool has_process;
    process_log log;
} host;

static bool is_ours(const hosted_game *hosted, const ghost_address *address)
{
    for (role part = SERVER; part < ROLE_COUNT; part++) {
        ghost_address own = ghost_udp_address(hosted->nodes[part].udp);
        if (address_equal(&own, address))
            return true;
    }
    return false;
}

static void record(void *context, const ghost_udp_packet *packet)
{
    const node *self = context;
    hosted_game *hosted = self->hosted;
    /* After a pause of ours, a datagram's time is not when it came. */
    if ((!packet->outgoing && is_ours(hosted, &packet->remote)) || !machine_watch_look(&hosted->machine))
        return;
    ghost_address own = ghost_udp_address(self->udp);
    udp_datagram datagram = {packet->outgoing ? own : packet->remote, packet->outgoing ? packet->remote : own,
                             packet->data, packet->size};
    pcapng_writer_add_datagram(hosted->capture, packet->time + hosted->wall_offset, &datagram, NULL);
    if (!packet->outgoing && hosted->client.id)
        trace_observe(hosted->traffic, &(trace_packet){.number = pcapng_writer_packet_count(hosted->capture),
                                                       .source = packet->remote,
                                                       .destination = own,
                                                       .payload = packet->data,
                                                       .captured_size = packet->size,
                                                       .size = packet->size});
}

/* Only on the way out, so the capture holds all that the client sent. */
static ghost_time impair(void *context, const ghost_udp_packet *packet)
{
    const node *self = context;
    wire_header header;
    wire_fault fault;
    if (!packet->outgoing || !self->hosted->client.id ||
        ghost_wire_read_header((wire_bytes){packet->data, packet->size}, &header, &fault) != WIRE_OK)
        return 0;
    return scenes_delay(self->hosted, self->part, header.recipient);
}

static bool start_server(hosted_game *hosted, error_line *error)
{
    const trust_options *trust = hosted->settings->trust;
    ghost_bootstrap_settings settings;
    ghost_bootstrap_settings_init(&settings);
    settings.game = &hosted->settings->game;
    settings.trust = (ghost_trust)trust->trust;
    memcpy(settings.game_key, trust->keys.game_key, GHOST_KEY_SIZE);
    settings.has_seed = trust->keys.has_server_seed;
    memcpy(settings.seed, trust->keys.server_seed, GHOST_KEY_SIZE);
    settings.key_log = key_log_to(trust->log);
    ghost_result result = ghost_bootstrap_create(&settings, ghost_udp_now(), &hosted->server);
    if (result != GHOST_OK)
        return error_set(error, "cannot make the server: %s", ghost_result_text(result));
    hosted->nodes[SERVER].endpoint = ghost_bootstrap_endpoint(hosted->server);
    return true;
}

static bool open_game(hosted_game *hosted, error_line *error)
{
    hosted->traffic = trace_create(&(trace_settings){0});
    if (!hosted->traffic)
        return error_set(error, "out of memory");
    client_listen(hosted);
    for (role part = SERVER; part < ROLE_COUNT; part++) {
        node *each = &hosted->nodes[part];
        *each = (node){.hosted = hosted, .part = part};
        ghost_udp_settings settings;
        ghost_udp_settings_init(&settings);
        settings.local = hosted->settings->address;
        settings.local.port = part == SERVER ? settings.local.port : 0;
        settings.record = record;
        settings.impair = impair;
        settings.context = each;
        each->udp = open_udp(&settings, error);
        if (!each->udp)
            return false;
    }
    if (!machine_watch_start(&hosted->machine, &hosted->settings->address))
        return error_set(error, "%s", hosted->machine.trouble.text);
    hosted->wall_offset = clock_wall_us() - ghost_udp_now();
    hosted->capture =
        pcapng_writer_open(hosted->settings->capture_path,
                           &(pcapng_writer_settings){.application = "ghost-conform interop"}, error);
    return hosted->capture && start_server(hosted, error) && bot_start(&hosted->nodes[RIVAL], error) &&
           bot_start(&hosted->nodes[BYSTANDER], error);
}

static void close_game(hosted_game *hosted)
{
    machine_watch_stop(&hosted->machine);
    trace_destroy(hosted->traffic);
    ghost_bootstrap_destroy(hosted->server);
    for (role part = SERVER; part < ROLE_COUNT; part++) {
        ghost_destroy(hosted->nodes[part].peer);
        ghost_i3p_destroy(hosted->nodes[part].i3p);
        ghost_udp_close(hosted->nodes[part].udp);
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
    char *const *command = self->hosted.settings->command;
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

/* Does all that is due, then waits for more, but not for long. */
static bool poll_once(host *self, error_line *error)
{
    hosted_game *hosted = &self->hosted;
    machine_watch_probe(&hosted->machine);
    ghost_time until = ghost_udp_now() + POLL_PERIOD;
    descriptor_wait waits[ROLE_COUNT + 1] = {[ROLE_COUNT] = {.descriptor = self->client.log}};
    for (role part = SERVER; part < ROLE_COUNT; part++) {
        node *each = &hosted->nodes[part];
        if (ghost_udp_run(each->udp, each->endpoint, 0) != GHOST_OK)
            return error_set_errno(error, "cannot receive");
        ghost_time next = part == SERVER ? GHOST_NEVER : bot_act(each);
        ghost_time deadline = ghost_udp_deadline(each->udp, each->endpoint);
        until = min_of(until, min_of(next, deadline));
        waits[part].descriptor = socket_descriptor(ghost_udp_socket(each->udp));
    }
    process_read_log(&self->client, &self->log);
    ghost_time now = ghost_udp_now();
    descriptors_wait(waits, ROLE_COUNT + 1, until > now ? (int64_t)(until - now) : 0);
    return pcapng_writer_packet_count(hosted->capture) <= MOST_PACKETS ||
           error_set(error, "the game has passed the limit of %d datagrams", MOST_PACKETS);
}

static bool machine_is_well(hosted_game *hosted, error_line *error)
{
    return machine_watch_look(&hosted->machine) || error_set(error, "%s", hosted->machine.trouble.text);
}

static void show_log(host *self)
{
    for (int reads = 0; reads < LAST_READS && process_read_log(&self->client, &self->log); reads++)
        continue;
    if (self->log.size)
        fputs("The client's output ended with:\n", stderr);
    process_print_log(&self->log);
}

/* What the server made of the datagrams that it dropped often says why a client never got in. */
static bool explain_absence(const hosted_game *hosted, error_line *error)
{
    ghost_bootstrap_stats stats;
    ghost_bootstrap_get_stats(hosted->server, &stats);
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

static ghost_peer_id find_client(const hosted_game *hosted)
{
    ghost_bootstrap_stats stats;
    ghost_bootstrap_get_stats(hosted->server, &stats);
    for (uint32_t id = 1; id <= stats.ids_given; id++)
        if (id != hosted->nodes[RIVAL].id && id != hosted->nodes[BYSTANDER].id)
            return (ghost_peer_id)id;
    return 0;
}

static bool wait_for_client(host *self, error_line *error)
{
    hosted_game *hosted = &self->hosted;
    const interop_settings *settings = hosted->settings;
    for (ghost_time end = ghost_udp_now() + BOTS_PATIENCE;
         !hosted->nodes[RIVAL].id || !hosted->nodes[BYSTANDER].id;)
        if (!poll_once(self, error) || !machine_is_well(hosted, error) ||
            (ghost_udp_now() > end && !error_set(error, "the bots cannot reach the server")))
            return false;
    char address[ADDRESS_TEXT_SIZE];
    ghost_address server = ghost_udp_address(hosted->nodes[SERVER].udp);
    fprintf(settings->out, "Hosting %s game for application %" PRIu32 " on %s%s\n",
            (const char *[]){"an open", "a keyed", "a signed"}[settings->trust->trust],
            settings->game.application, address_format(&server, address),
            settings->command ? "" : "; start the client now");
    fflush(settings->out);
    if (settings->command && !start_client(self, address, error))
        return false;
    error_line how;
    for (ghost_time began = ghost_udp_now(); !(hosted->client.id = find_client(hosted));) {
        if (!poll_once(self, error) || !machine_is_well(hosted, error))
            return false;
        if (signals_stop_requested() || (settings->wait && ghost_udp_now() - began > settings->wait))
            return error_set(error, "no client joined") || explain_absence(hosted, error);
        if (self->has_process && process_has_ended(&self->client, &how) && !find_client(hosted))
            return error_set(error, "the client %s before it joined", how.text) ||
                   explain_absence(hosted, error);
    }
    return true;
}

static bool play_scenes(host *self, error_line *error)
{
    hosted_game *hosted = &self->hosted;
    interop_outcome *outcome = hosted->outcome;
    outcome->client = hosted->client.id;
    hosted->began = hosted->scene_began = ghost_udp_now();
    fprintf(hosted->settings->out, "The client is peer %u.\n", outcome->client);
    while (hosted->scene < SCENE_COUNT) {
        if (!poll_once(self, error))
            return false;
        if (!machine_is_well(hosted, &outcome->trouble)) {
            scenes_abandon(hosted, "this machine spoilt the game");
            return true;
        }
        scenes_advance(hosted);
        if (signals_stop_requested())
            scenes_abandon(hosted, "interrupted");
        if (trace_failure(hosted->traffic))
            scenes_abandon(hosted, "the traffic is more than can be followed");
        if (hosted->scene < SCENE_COUNT && self->has_process &&
            process_has_ended(&self->client, &outcome->how)) {
            outcome->is_cut_short = strcmp(outcome->how.text, "exited with status 0") != 0;
            scenes_abandon(hosted, "the client ended");
        }
    }
    bot_leave(&hosted->nodes[RIVAL]);
    for (ghost_time end = ghost_udp_now() + 2 * TIME_AFTER_LEAVING; ghost_udp_now() < end;) {
        if (ghost_udp_now() > end - TIME_AFTER_LEAVING)
            bot_leave(&hosted->nodes[BYSTANDER]);
        if (!poll_once(self, error))
            return false;
    }
    machine_is_well(hosted, &outcome->trouble);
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
    host self = {.hosted = {.settings = settings, .outcome = outcome}, .client.log = -1};
    signals_catch_stop();
    bool played =
        open_game(&self.hosted, error) && wait_for_client(&self, error) && play_scenes(&self, error);
    if (self.has_process && (!played || outcome->is_cut_short))
        show_log(&self);
    if (self.has_process)
        process_stop(&self.client);
    close_game(&self.hosted);
    return pcapng_writer_close(self.hosted.capture, played ? error : NULL) && played;
}
