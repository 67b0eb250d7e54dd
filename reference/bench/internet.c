/* The figures of docs/games/internet.md over real sockets: a server and eight peers on loopback, each in a
 * process of its own. The receiving driver delays and loses datagrams. */
#include "support/address.h"
#include "support/parse.h"
#include "support/prng.h"

#include <ghost/bootstrap.h>
#include <ghost/ghost.h>
#include <ghost/udp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PEERS = 8,
    JITTER = 4000,
    MOVE_SIZE = 16,
    HEADERS = 28, /* IPv4 and UDP */
    WARM_UP = 3000000,
    MEASURED_S = 10,
    END = WARM_UP + MEASURED_S * 1000000,
    MOST_FRAMES = 1024
};

static const double loss = 0.02;

typedef struct tally {
    uint64_t bytes, frames, moves; /* the last are those of others in its frames */
    ghost_time waits[MOST_FRAMES];
} tally;

typedef struct host {
    ghost_time began, one_way;
    prng random;
    tally *counts;
} host;

static bool is_measured(const host *self, ghost_time time)
{
    return time >= self->began + WARM_UP && time < self->began + END;
}

static void record(void *context, const ghost_udp_packet *packet)
{
    host *self = context;
    if (self->counts && packet->outgoing && is_measured(self, packet->time))
        self->counts->bytes += packet->size + HEADERS;
}

static ghost_time impair(void *context, const ghost_udp_packet *packet)
{
    host *self = context;
    if (packet->outgoing)
        return 0;
    return prng_chance(&self->random, loss)
               ? GHOST_NEVER
               : self->one_way + prng_range(&self->random, -JITTER / 2, JITTER / 2);
}

static void require(ghost_result result)
{
    if (result != GHOST_OK)
        exit(error_reportf("ghost-bench-internet", "%s", ghost_result_text(result)));
}

static ghost_udp *open_socket(host *self)
{
    ghost_udp_settings settings;
    ghost_udp_settings_init(&settings);
    settings.local = address_from_ipv4(0x7f000001, 0);
    settings.record = record;
    settings.impair = impair;
    settings.context = self;
    ghost_udp *udp;
    require(ghost_udp_open(&settings, &udp));
    return udp;
}

static void play(host *self, ghost_address server)
{
    static const uint8_t data[MOVE_SIZE];
    ghost_time submitted_at[2 * GHOST_MAX_DEPTH] = {0}; /* a ring */
    size_t ring = sizeof submitted_at / sizeof *submitted_at;
    size_t submitted = 0;
    size_t advanced = 0;
    ghost_i3p_settings network;
    ghost_i3p_settings_init(&network);
    network.bootstrap = server;
    ghost_udp *udp = open_socket(self);
    ghost_peer *peer;
    require(ghost_create(&network, NULL, ghost_udp_now(), &peer));
    for (ghost_time now, end = self->began + END; (now = ghost_udp_now()) < end;) {
        for (const ghost_event *event; (event = ghost_next_event(peer));) {
            if (event->kind != GHOST_EVENT_ADVANCED)
                continue;
            ghost_time wait = now - submitted_at[advanced++ % ring];
            if (is_measured(self, now) && self->counts->frames < MOST_FRAMES) {
                self->counts->waits[self->counts->frames++] = wait;
                self->counts->moves += event->move_count;
            }
        }
        if (now >= ghost_move_due(peer)) {
            require(ghost_submit_move(peer, now, (ghost_point){0}, data, sizeof data));
            submitted_at[submitted++ % ring] = now;
        }
        ghost_time due = ghost_move_due(peer);
        require(ghost_udp_run(udp, ghost_peer_endpoint(peer), due < end ? due : end));
    }
    ghost_destroy(peer);
    ghost_udp_close(udp);
}

static void serve(ghost_udp *udp, ghost_time end)
{
    ghost_game game;
    ghost_game_init(&game);
    require(ghost_game_set_preset(&game, GHOST_PRESET_INTERNET));
    game.range = GHOST_EVERYWHERE;
    ghost_bootstrap_settings settings;
    ghost_bootstrap_settings_init(&settings);
    settings.game = &game;
    ghost_bootstrap *server;
    require(ghost_bootstrap_create(&settings, ghost_udp_now(), &server));
    while (ghost_udp_now() < end)
        require(ghost_udp_run(udp, ghost_bootstrap_endpoint(server), end));
    ghost_bootstrap_destroy(server);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const ghost_time *)a > *(const ghost_time *)b) -
           (*(const ghost_time *)a < *(const ghost_time *)b);
}

static int report(const tally *counts)
{
    static ghost_time waits[PEERS * MOST_FRAMES];
    size_t frames = 0;
    double bytes = 0;
    double moves = 0;
    for (const tally *own = counts; own < counts + PEERS; own++) {
        for (size_t i = 0; i < own->frames; i++)
            waits[frames++] = own->waits[i];
        bytes += (double)own->bytes;
        moves += (double)own->moves;
    }
    if (!frames)
        return error_reportf("ghost-bench-internet", "no frame advanced");
    qsort(waits, frames, sizeof *waits, compare_times);
    ghost_time median = waits[frames / 2];
    ghost_time high = waits[frames * 99 / 100];
    printf("%.1f frames a second; median wait %.1f ms, 99th percentile %.1f ms; %.2f%% together; %.1f kB/s\n",
           (double)frames / PEERS / MEASURED_S, (double)median / 1e3, (double)high / 1e3,
           100 * moves / (double)frames / (PEERS - 1), bytes / PEERS / MEASURED_S / 1e3);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    int64_t round_trip = 0;
    error_line error;
    if (argc != 2 || !parse_duration(argv[1], JITTER, 1000000, &round_trip, &error))
        return error_reportf("ghost-bench-internet", "give a round trip from 4ms to 1s");
    tally *counts =
        mmap(NULL, PEERS * sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(counts == MAP_FAILED ? GHOST_ERROR_SYSTEM : GHOST_OK);
    host self = {ghost_udp_now(), round_trip / 2, prng_stream(1, PEERS), NULL};
    ghost_udp *udp = open_socket(&self);
    for (size_t i = 0; i < PEERS; i++) {
        pid_t child = fork();
        require(child < 0 ? GHOST_ERROR_SYSTEM : GHOST_OK);
        if (!child) {
            play(&(host){self.began, self.one_way, prng_stream(1, i), &counts[i]}, ghost_udp_address(udp));
            _exit(EXIT_SUCCESS);
        }
    }
    serve(udp, self.began + END);
    ghost_udp_close(udp);
    for (int status; wait(&status) > 0;)
        require(status ? GHOST_ERROR_SYSTEM : GHOST_OK);
    return report(counts);
}
