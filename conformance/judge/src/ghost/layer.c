#include "layer.h"

void layer_message(const judge_message *message)
{
    (void)message;
}

void layer_row(judge_peer *peer, ghost_time time, const wire_row *row)
{
    (void)peer;
    (void)time;
    (void)row;
}

void layer_change(const judge_change *change)
{
    (void)change;
}

void layer_step(judge_peer *subject, ghost_time now)
{
    (void)subject;
    (void)now;
}

void layer_deliver(judge_peer *subject, const judge_message *message, ghost_time earliest)
{
    (void)subject;
    (void)message;
    (void)earliest;
}

void layer_command(judge_peer *subject, const judge_command *command)
{
    (void)subject;
    (void)command;
}

void layer_event(judge_peer *subject, const ghost_event *event)
{
    (void)subject;
    (void)event;
}

void layer_settle(judge_peer *subject, ghost_time now)
{
    (void)subject;
    (void)now;
}

void layer_release_peer(judge_peer *peer)
{
    (void)peer;
}

void layer_release_game(judge_game *game)
{
    (void)game;
}
