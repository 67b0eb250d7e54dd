/* Start `ghost bootstrap --preset internet --range everywhere`, then this program in two or more terminals:
 * shootout [SERVER [SECONDS]] */
#include "shootout.h"

#include <ghost/udp.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    SHOWN_EVERY = 64 /* frames */
};

static void fail(const char *cause)
{
    fprintf(stderr, "shootout: %s\n", cause);
    exit(1);
}

static void require(ghost_result result)
{
    if (result != GHOST_OK)
        fail(ghost_result_text(result));
}

/* Every peer prints the same line for a frame. */
static void show(const scoreboard *board)
{
    if (board->frame % SHOWN_EVERY)
        return;
    printf("frame %u:", (unsigned)board->frame);
    for (const struct score *row = board->rows; row < board->rows + MAX_PLAYERS; row++)
        if (row->id)
            printf("  peer %d killed %d, died %d;", row->id, row->kills, row->deaths);
    printf("\n");
    fflush(stdout);
}

/* False once the peer has left. */
static bool read_events(shootout *game)
{
    for (const ghost_event *event; (event = ghost_next_event(game->peer));) {
        shootout_take_event(game, event);
        if (event->kind == GHOST_EVENT_JOINED &&
            !ghost_game_is_pipelined(ghost_i3p_game(ghost_network(game->peer))))
            fail("the server needs --preset");
        else if (event->kind == GHOST_EVENT_JOIN_FAILED || event->kind == GHOST_EVENT_DENIED)
            fail(event->kind == GHOST_EVENT_DENIED ? "the server refuses" : "the server does not answer");
        else if (event->kind == GHOST_EVENT_WARNING)
            fprintf(stderr, "shootout: %s\n", ghost_warning_text(event->detail));
        else if (event->kind == GHOST_EVENT_LEFT)
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    static shootout game = {.on_settled = show};
    char *rest = NULL;
    long seconds = argc > 2 ? strtol(argv[2], &rest, 10) : 60;
    if (argc > 3 || (rest && *rest) || seconds < 1 || seconds > 86400)
        fail("usage: shootout [SERVER [SECONDS]]");
    ghost_i3p_settings network;
    ghost_i3p_settings_init(&network);
    require(ghost_udp_resolve(argc > 1 ? argv[1] : "127.0.0.1", &network.bootstrap));
    ghost_udp *udp;
    require(ghost_udp_open(NULL, &udp));
    require(ghost_create(&network, NULL, ghost_udp_now(), &game.peer));

    ghost_time end = ghost_udp_now() + seconds * INT64_C(1000000);
    while (read_events(&game)) {
        ghost_time now = ghost_udp_now();
        if (now >= end)
            ghost_leave(game.peer, now); /* a second call does nothing */
        else
            require(shootout_act(&game, now));
        /* Until the next move, or an event. */
        require(ghost_udp_run(udp, ghost_peer_endpoint(game.peer), ghost_move_due(game.peer)));
    }
    ghost_destroy(game.peer);
    ghost_udp_close(udp);
    return 0;
}
