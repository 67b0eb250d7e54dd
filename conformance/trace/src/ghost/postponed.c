#include "postponed.h"

#include "trace/ghost/listener.h"

enum {
    MOST_POSTPONED = 32 /* of one peer about one other */
};

typedef struct postponed {
    struct postponed *next;
    shared_message *shared;
    statement said;
    row_column row;
    bool previewed;
} postponed;

void shared_message_leave(shared_message *shared, bool tells)
{
    if (--shared->references)
        return;
    if (tells)
        listener_of(shared->now.peer)->combined(&shared->now);
    trace_release(shared->now.peer->game->trace, shared);
}

static void take_postponed(inferred_peer *inferred, const ghost_history *past, bool tells)
{
    postponed *oldest = inferred->first_postponed;
    trace *traffic = oldest->shared->now.peer->game->trace;
    inferred->first_postponed = oldest->next;
    inferred->postponed_count--;
    if (tells)
        infer_statement(inferred, past, &oldest->shared->now, &oldest->said, &oldest->row, oldest->previewed);
    else
        oldest->shared->now.is_combined = false;
    shared_message_leave(oldest->shared, tells);
    trace_release(traffic, oldest);
}

void resume_postponed(awaited_origin *other)
{
    for (inferred_peer **at = &other->waiting; *at;) {
        inferred_peer *inferred = *at;
        for (const postponed *oldest;
             (oldest = inferred->first_postponed) &&
             number_needed(&oldest->shared->now, &oldest->said, &oldest->row) <= other->past.newest;)
            take_postponed(inferred, &other->past, true);
        if (inferred->first_postponed)
            at = &inferred->next_waiting;
        else
            *at = inferred->next_waiting;
    }
}

void end_postponed(inferred_peer *inferred, bool tells)
{
    if (!inferred->first_postponed)
        return;
    awaited_origin *other = inferred->awaited;
    while (inferred->first_postponed)
        take_postponed(inferred, &other->past, tells);
    inferred_peer **at = &other->waiting;
    while (*at != inferred)
        at = &(*at)->next_waiting;
    *at = inferred->next_waiting;
}

bool postpone(inferred_peer *inferred, awaited_origin *other, shared_message **shared,
              const issued_message *now, const statement *said, const row_column *row)
{
    trace *traffic = now->peer->game->trace;
    if (!*shared && (*shared = trace_allocate_spare(traffic, sizeof **shared)))
        **shared = (shared_message){1, *now};
    postponed *waiting = *shared ? trace_allocate_spare(traffic, sizeof *waiting) : NULL;
    if (!waiting)
        return false;
    *waiting = (postponed){NULL, *shared, *said, *row,
                           said->grounds.type && listener_of(now->peer)->postponed(now, said)};
    (*shared)->references++;
    if (inferred->first_postponed) {
        inferred->last_postponed->next = waiting;
    } else {
        inferred->first_postponed = waiting;
        inferred->awaited = other;
        inferred->next_waiting = other->waiting;
        other->waiting = inferred;
    }
    inferred->last_postponed = waiting;
    if (++inferred->postponed_count > MOST_POSTPONED)
        take_postponed(inferred, &other->past, true);
    return true;
}
