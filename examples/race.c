/* A whole Ghost game: runners race down a track, and bounce back when they run into each other.
 * Start `ghost bootstrap`, then this program in two or more terminals: race [SERVER] */
#include <ghost/ghost.h>
#include <ghost/udp.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    FINISH = 30000,
    STRIDE = 200,
    REACH = 300
};

static void require(ghost_result result)
{
    if (result != GHOST_OK) {
        fprintf(stderr, "race: %s\n", ghost_result_text(result));
        exit(1);
    }
}

/* Runners this close are in lockstep. While each plays with the other, both see the same two moves. The one
 * behind gives way. */
static bool runs_into_someone(const ghost_peer *peer, ghost_point self)
{
    ghost_player_move move;
    for (size_t i = 0; ghost_get_move(peer, i, &move); i++) {
        ghost_point other = move.position;
        if (other.x > self.x && other.x - self.x < REACH && abs(other.y - self.y) < REACH)
            return true;
    }
    return false;
}

int main(int argc, char **argv)
{
    ghost_i3p_settings network;
    ghost_i3p_settings_init(&network);
    require(ghost_udp_resolve(argc > 1 ? argv[1] : "127.0.0.1", &network.bootstrap));
    ghost_udp *udp;
    ghost_peer *peer;
    require(ghost_udp_open(NULL, &udp));
    require(ghost_create(&network, NULL, ghost_udp_now(), &peer));

    ghost_point self = {0, 0, 0};
    ghost_time next_move = GHOST_NEVER;
    for (bool running = true; running;) {
        require(ghost_udp_run(udp, ghost_peer_endpoint(peer), next_move)); /* until then, or an event */
        ghost_time now = ghost_udp_now();
        for (const ghost_event *event; (event = ghost_next_event(peer));) {
            if (event->kind == GHOST_EVENT_READY) {
                self.y = ghost_i3p_id(ghost_network(peer)) % 4 * 4000; /* two may start at once */
                while (!ghost_place_is_free(peer, self))
                    self.y += 1000;
                next_move = now;
            } else if (event->kind == GHOST_EVENT_ADVANCED && self.x < FINISH) {
                self.x += runs_into_someone(peer, self) ? -STRIDE : STRIDE;
                self.y -= self.y > 0 ? 100 : 0; /* everyone makes for the inside lane */
                next_move = ghost_move_due(peer);
            } else if (event->kind == GHOST_EVENT_ADVANCED) {
                printf("finished in frame %u\n", (unsigned)event->frame);
                require(ghost_leave(peer, now));
            } else if (event->kind == GHOST_EVENT_RESPAWN) {
                printf("racing peer %d\n", event->peer);
            } else if (event->kind == GHOST_EVENT_DROP) {
                printf("peer %d is out: %s\n", event->peer, ghost_reason_name(event->reason));
            } else if (event->kind == GHOST_EVENT_JOIN_FAILED || event->kind == GHOST_EVENT_DENIED) {
                require(GHOST_ERROR_NOT_JOINED);
            } else if (event->kind == GHOST_EVENT_LEFT) {
                running = false;
            }
        }
        if (now >= next_move) {
            ghost_player_move move;
            ghost_player_move_init(&move);
            move.position = self;
            require(ghost_submit(peer, now, &move));
            next_move = GHOST_NEVER; /* until this frame advances */
        }
    }
    ghost_destroy(peer);
    ghost_udp_close(udp);
    return 0;
}
