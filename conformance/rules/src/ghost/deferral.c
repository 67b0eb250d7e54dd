#include "ghost/deferral.h"

enum {
    MOST_DEFERRED = 32 /* for one tie */
};

typedef struct deferred {
    struct deferred *next;
    shared_moment *shared;
    claim said;
    column row;
    bool previewed;
} deferred;

void deferral_leave(shared_moment *shared, bool concludes)
{
    if (--shared->references)
        return;
    if (concludes)
        trial_conclude(&shared->now);
    trace_release(shared->now.peer->game->trace, shared);
}

static void take_deferred(tie *link, const history *past, bool judges)
{
    deferred *oldest = link->first_deferred;
    trace *traffic = oldest->shared->now.peer->game->trace;
    link->first_deferred = oldest->next;
    link->deferred_count--;
    if (judges)
        tie_judge(link, past, &oldest->shared->now, &oldest->said, &oldest->row, oldest->previewed);
    else
        oldest->shared->now.is_surveyed = false;
    deferral_leave(oldest->shared, judges);
    trace_release(traffic, oldest);
}

void deferral_wake(source *other)
{
    for (tie **at = &other->waiting; *at;) {
        tie *link = *at;
        for (const deferred *oldest;
             (oldest = link->first_deferred) &&
             tie_needs(&oldest->shared->now, &oldest->said, &oldest->row) <= other->past.newest;)
            take_deferred(link, &other->past, true);
        if (link->first_deferred)
            at = &link->next_waiting;
        else
            *at = link->next_waiting;
    }
}

void deferral_end(tie *link, bool judges)
{
    if (!link->first_deferred)
        return;
    source *other = link->awaited;
    while (link->first_deferred)
        take_deferred(link, &other->past, judges);
    tie **at = &other->waiting;
    while (*at != link)
        at = &(*at)->next_waiting;
    *at = link->next_waiting;
}

bool deferral_add(tie *link, source *other, shared_moment **shared, const moment *now, const claim *said,
                  const column *row)
{
    trace *traffic = now->peer->game->trace;
    if (!*shared && (*shared = trace_allocate_spare(traffic, sizeof **shared)))
        **shared = (shared_moment){1, *now};
    deferred *waiting = *shared ? trace_allocate_spare(traffic, sizeof *waiting) : NULL;
    if (!waiting)
        return false;
    *waiting = (deferred){NULL, *shared, *said, *row, said->grounds.type && trial_preview(now, said)};
    (*shared)->references++;
    if (link->first_deferred) {
        link->last_deferred->next = waiting;
    } else {
        link->first_deferred = waiting;
        link->awaited = other;
        link->next_waiting = other->waiting;
        other->waiting = link;
    }
    link->last_deferred = waiting;
    if (++link->deferred_count > MOST_DEFERRED)
        take_deferred(link, &other->past, true);
    return true;
}
