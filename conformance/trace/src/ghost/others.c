/* The table of the other peers that one peer knows. */
#include "trace/ghost/statement.h"

static size_t place_of(const other_peers *table, ghost_peer_id id)
{
    size_t low = 0;
    for (size_t high = table->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (table->items[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

other_peer *others_find(const other_peers *table, ghost_peer_id id)
{
    size_t place = place_of(table, id);
    return place < table->count && table->items[place]->id == id ? table->items[place] : NULL;
}

other_peer *others_get(other_peers *table, const trace_peer *owner, ghost_peer_id id)
{
    size_t place = place_of(table, id);
    if (place < table->count && table->items[place]->id == id)
        return table->items[place];
    other_peer *added =
        table->count < MOST_OTHERS ? trace_allocate(owner->game->trace, table->size_of_each) : NULL;
    if (!added)
        return NULL;
    added->id = id;
    added->dropped_at = added->grounds_at = added->withdrawn_at = TRACE_LONG_AGO;
    added->aggrieved = MAYBE;
    added->pace = (pace_record){.began_at = {TRACE_LONG_AGO, TRACE_FAR_OFF}, .tested_at = TRACE_LONG_AGO};
    profile_init(&added->profile, owner);
    for (size_t i = table->count++; i > place; i--)
        table->items[i] = table->items[i - 1];
    table->items[place] = added;
    return added;
}

void others_remove(other_peers *table, const trace_peer *owner, size_t index)
{
    trace_release(owner->game->trace, table->items[index]->profile.samples);
    trace_release(owner->game->trace, table->items[index]);
    for (table->count--; index < table->count; index++)
        table->items[index] = table->items[index + 1];
}

void other_start(other_peer *other, ghost_time time)
{
    profile_start(&other->profile, time);
    other->pace =
        (pace_record){.began_at = {TRACE_FAR_OFF, TRACE_FAR_OFF}, .tested_at = time, .drops_known = true};
    other->extended = 0;
    other->aggrieved = NO;
}

void other_forget(other_peer *other)
{
    profile_forget(&other->profile);
    other->extended = 0;
    other->aggrieved = MAYBE;
}

void other_miss(other_peer *other, span when)
{
    profile_miss(&other->profile, when);
    other->aggrieved = MAYBE;
}

void other_consume(other_peer *other, const trace_peer *peer, uint32_t own_newest, const ghost_history *past,
                   const past_message *message, span when)
{
    past_echo echo;
    fact echoes = history_echo(past, message, peer->id, &echo);
    profile_consume(&other->profile, echoes == YES ? &echo : NULL, own_newest, when);
    if (echoes == MAYBE)
        other_miss(other, when);
    if (message->extended)
        other->extended = message->number;
    const peer_sets *sets = message->after.sets;
    if (!sets || !ghost_wire_set_has(&sets->booted, peer->id))
        other->aggrieved = NO;
    else if (ghost_wire_set_has(&sets->timed_out, peer->id))
        other->aggrieved = YES;
}
