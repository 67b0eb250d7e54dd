#include "ghost/knowledge.h"

/* Stands for a message that may or may not have given a sample. */
static const sample unsure = {0, UINT32_MAX};

void knowledge_init(knowledge *has, const trace_peer *peer)
{
    trace *traffic = peer->game->trace;
    size_t size = peer->ghost.window * sizeof(sample);
    *has = (knowledge){.window = peer->ghost.window};
    if (size)
        has->samples = peer->is_subject ? trace_allocate(traffic, size) : trace_allocate_spare(traffic, size);
    knowledge_forget(has);
}

void knowledge_release(knowledge *has, const trace_peer *peer)
{
    trace_release(peer->game->trace, has->samples);
}

void knowledge_start(knowledge *has, ghost_time time)
{
    *has = (knowledge){.samples = has->samples, .window = has->window, .newest_at = {time, time}};
    has->started_at = has->newest_at;
    has->whole = has->echoed_known = true;
}

void knowledge_forget(knowledge *has)
{
    *has = (knowledge){.samples = has->samples, .window = has->window, .aggrieved = MAYBE};
    has->started_at = has->newest_at = (span){TRACE_LONG_AGO, TRACE_FAR_OFF};
}

static void add(knowledge *has, sample taken)
{
    if (!has->samples)
        return;
    has->samples[has->next] = taken;
    has->next = has->next + 1 < has->window ? (uint8_t)(has->next + 1) : 0;
    has->count += has->count < has->window;
}

static void add_unsure(knowledge *has, span when)
{
    add(has, unsure);
    has->newest_at.high = when.high;
}

void knowledge_miss(knowledge *has, span when)
{
    add_unsure(has, when);
    has->echoed_known = false;
    has->aggrieved = MAYBE;
}

static uint32_t kept_in_range(int64_t delay)
{
    return (uint32_t)min_of(max_of(delay, 0), WIRE_MAX_DELAY);
}

static void take_sample(knowledge *has, const kept_echo *echo, span when)
{
    int64_t longest = (int32_t)((uint32_t)when.high - echo->base);
    /* A round trip that began before the start gives no sample. */
    if (when.high - longest < has->started_at.high) {
        if (when.high - longest >= has->started_at.low)
            add_unsure(has, when);
        return;
    }
    add(has, (sample){kept_in_range(longest - (when.high - when.low)), kept_in_range(longest)});
    has->newest_at = when;
}

static void note_grievance(knowledge *has, ghost_peer_id own, const peer_sets *sets)
{
    if (!sets || !ghost_wire_set_has(&sets->booted, own))
        has->aggrieved = NO;
    else if (ghost_wire_set_has(&sets->timed_out, own))
        has->aggrieved = YES;
}

void knowledge_consume(knowledge *has, const trace_peer *peer, uint32_t own_newest, const history *past,
                       const record *message, span when)
{
    has->started_at.high = min_of(has->started_at.high, when.high);
    kept_echo echo;
    fact echoes = history_echo(past, message, peer->id, &echo);
    if (echoes == MAYBE) {
        knowledge_miss(has, when);
    } else if (echoes == YES && echo.number > has->echoed && echo.number <= own_newest) {
        if (has->echoed_known)
            take_sample(has, &echo, when);
        else
            add_unsure(has, when);
        has->echoed = echo.number;
        has->echoed_known = true;
    }
    if (message->extended)
        has->extended = message->number;
    note_grievance(has, peer->id, message->after.sets);
}

profile_bounds knowledge_profile(const knowledge *has)
{
    profile_bounds bounds = {.is_known = has->samples != NULL, .newest_at = has->newest_at};
    if (!has->samples)
        return bounds;
    bounds.count.high = has->whole ? has->count : has->window;
    for (size_t i = 0; i < (size_t)bounds.count.high; i++) {
        sample taken = i < has->count ? has->samples[i] : unsure;
        int64_t high = min_of(taken.high, WIRE_MAX_DELAY);
        bounds.count.low += taken.high != unsure.high;
        bounds.sum.low += taken.low;
        bounds.sum.high += high;
        bounds.squares.low += (int64_t)taken.low * taken.low;
        bounds.squares.high += high * high;
    }
    return bounds;
}
