#include "ghost/observer.h"

#include "ghost/deferral.h"
#include "ghost/rules.h"
#include "ghost/story.h"

#include <string.h>

enum {
    MOST_HELD = 192, /* messages of one peer that wait for its parameters */
    CROWD = 96,      /* with more players than this, histories are short */
    RETIRED_AFTER = 30 * ONE_SECOND,
    /* MEMBER-10: a peer that is told to leave owes nothing, and may go on sending for this long. */
    LONGEST_LEAVING = 4 * ONE_SECOND
};

/* A message that waits for the row of its datagram, or for the parameters that it is judged by. */
typedef struct held {
    struct held *next;
    trace_message message;
    uint8_t bytes[];
} held;

typedef struct player {
    struct player *next;
    trace_peer *peer;
    source messages;
    course run;
    pair_table ties;
    story told;
    held *first_held, *last_held;
    size_t held_count;
    uint32_t version, newest_timestamp;
    ghost_time version_since;
    ghost_time overdue_at; /* when it was first plainly late with its next message, or 0 */
    bound newest_row;      /* its own entry there */
    bool has_version, silence_reported;
} player;

typedef struct arena {
    player *players;
    size_t player_count;
    const held *decoded; /* whose fields `ghost` has */
    wire_status status;
    wire_ghost_message ghost;
    claim claims[MOST_PAIRS];
    mate mates[MOST_PAIRS];
} arena;

static const history *history_of(trace_peer *peer, ghost_peer_id id)
{
    const trace_peer *other = trace_find_peer(peer->game, id);
    return other && other->layer ? &((const player *)other->layer)->messages.past : NULL;
}

static player *other_of(const trace_peer *peer, tie *link)
{
    if (!link->other)
        link->other = trace_find_peer(peer->game, link->pair.id);
    return link->other ? link->other->layer : NULL;
}

static const history *past_of(const player *other)
{
    return other ? &other->messages.past : NULL;
}

static void remove_tie(pair_table *ties, const trace_peer *owner, size_t index, bool judges)
{
    tie *link = (tie *)ties->items[index];
    deferral_end(link, judges);
    trace_release(owner->game->trace, link->owed);
    pairs_remove(ties, owner, index);
}

static held *take_held(player *own)
{
    held *oldest = own->first_held;
    own->first_held = oldest->next;
    own->held_count--;
    return oldest;
}

static void release_held(arena *all, held *message)
{
    if (all->decoded == message)
        all->decoded = NULL;
    trace_release(message->message.origin->game->trace, message);
}

void observer_release_peer(trace_peer *peer)
{
    player *own = peer->layer;
    arena *all = peer->game->layer;
    while (own->messages.waiting)
        deferral_end(own->messages.waiting, false);
    while (own->ties.count)
        remove_tie(&own->ties, peer, own->ties.count - 1, false);
    while (own->first_held)
        release_held(all, take_held(own));
    history_release(&own->messages.past);
    player **at = &all->players;
    while (*at != own)
        at = &(*at)->next;
    *at = own->next;
    all->player_count--;
    trace_release(peer->game->trace, own);
    peer->layer = NULL;
}

void observer_release_game(trace_game *game)
{
    trace_release(game->trace, game->layer);
}

/* Memory follows the peers that are playing, not all that ever have. */
static void retire_the_silent(arena *all, uint32_t timestamp)
{
    for (player *own = all->players, *next; own; own = next) {
        next = own->next;
        if ((int32_t)(timestamp - own->newest_timestamp) > RETIRED_AFTER)
            observer_release_peer(own->peer);
    }
}

static player *add_player(const trace_message *message)
{
    trace_peer *peer = message->origin;
    trace_game *game = peer->game;
    if (!game->layer)
        game->layer = trace_allocate(game->trace, sizeof(arena));
    arena *all = game->layer;
    if (!all)
        return NULL;
    wire_reader reader = wire_reader_of(message->payload);
    uint32_t timestamp = wire_read_u32(&reader, "timestamp");
    retire_the_silent(all, timestamp);
    player *own = trace_allocate(game->trace, sizeof *own);
    if (!own || !history_init(&own->messages.past, peer, all->player_count < CROWD ? 256 : 64)) {
        trace_release(game->trace, own);
        return NULL;
    }
    own->peer = peer;
    own->newest_timestamp = timestamp;
    own->ties.size_of_each = sizeof(tie);
    course_init(&own->run, peer, &own->messages.past);
    own->next = all->players;
    all->players = own;
    all->player_count++;
    return peer->layer = own;
}

/* NULL unless it is a readable Ghost message. */
static const wire_ghost_message *decode(arena *all, const held *kept)
{
    if (kept->message.channel != WIRE_CHANNEL_GHOST)
        return NULL;
    if (all->decoded != kept)
        all->status =
            ghost_wire_read_ghost_message(kept->message.payload, kept->message.origin->id, &all->ghost);
    all->decoded = kept;
    return all->status == WIRE_OK ? &all->ghost : NULL;
}

/* An own row of the origin, sent no earlier than the message. */
typedef struct later_row {
    const wire_row *row; /* NULL if there is none */
    ghost_time time, unchanged_since;
} later_row;

static column column_for(const later_row *later, const moment *now, ghost_peer_id id, size_t *place)
{
    const wire_row *row = later->row;
    column found = {.has_row = row != NULL, .time = later->time, .unchanged_since = later->unchanged_since};
    while (row && *place < row->count && row->peers[*place] < id)
        ++*place;
    if (row && *place < row->count && row->peers[*place] == id) {
        found.is_member = true;
        found.entry = row->entries[*place];
        found.follows = found.entry != WIRE_NO_ENTRY;
        found.is_prompt = row->entries[row->own] == now->number;
    }
    return found;
}

static void plan_survey(arena *all, const pair_table *ties, moment *now, bool has_row)
{
    size_t mate_count = 0;
    now->is_surveyed = now->has_team;
    if (now->opens)
        now->is_surveyed |=
            now->first == YES || (now->before.frame && now->own.frame - now->before.frame > 1);
    if (now->play == WIRE_REVEAL)
        now->is_surveyed |= now->time - now->own.opened_at > TRACE_SLACK;
    for (size_t i = 0; i < ties->count && (now->has_team || (now->opens && !now->is_surveyed)); i++) {
        tie *link = (tie *)ties->items[i];
        const claim *said = &all->claims[i];
        const history *past = past_of(other_of(now->peer, link));
        now->is_surveyed |= tie_is_ahead(link, past, now, said);
        if (said->offered || said->was_offered == YES)
            all->mates[mate_count++] = tie_as_mate(link, past, now, said);
    }
    for (size_t i = 0; mate_count && i < ties->count; i++)
        team_bar(&all->claims[i], all->mates, mate_count);
    if (!has_row)
        now->survey.reaches = now->survey.reaches_next = MAYBE;
}

static bool is_named(const claim *said)
{
    return said->active || said->offered || said->booted || said->aggrieved || said->banned ||
           said->has_echo || said->grounds.type;
}

static void judge_claims(arena *all, pair_table *ties, moment *now, const later_row *later, bool may_defer)
{
    shared_moment *shared = NULL;
    size_t place = 0;
    size_t count = ties->count;
    bool is_gone[MOST_PAIRS];
    plan_survey(all, ties, now, later->row);
    for (size_t i = 0; i < count; i++) {
        tie *link = (tie *)ties->items[i];
        const claim *said = &all->claims[i];
        player *other = other_of(now->peer, link);
        column row = column_for(later, now, link->pair.id, &place);
        is_gone[i] = row.has_row && !row.is_member && !is_named(said);
        bool must_wait = may_defer && other &&
                         (link->first_deferred || tie_needs(now, said, &row) > other->messages.past.newest);
        if (must_wait && deferral_add(link, &other->messages, &shared, now, said, &row))
            continue;
        deferral_end(link, true);
        tie_judge(link, past_of(other), shared ? &shared->now : now, said, &row, false);
    }
    if (shared)
        deferral_leave(shared, true);
    else
        trial_conclude(now);
    while (count--)
        if (is_gone[count] ||
            (!later->row && ties->count > 2 * GHOST_MAX_MEMBERS && !is_named(&all->claims[count])))
            remove_tie(ties, now->peer, count, true);
}

static void add_members(pair_table *ties, const trace_peer *peer, const wire_row *row)
{
    size_t place = 0;
    for (size_t i = 0; i < row->count; i++) {
        while (place < ties->count && ties->items[place]->id < row->peers[i])
            place++;
        if (i != row->own && (place == ties->count || ties->items[place]->id != row->peers[i]))
            pairs_get(ties, peer, row->peers[i]);
    }
}

/* One that comes after a later one is judged on its own. */
static void judge_straggler(arena *all, player *own, const trace_message *message,
                            const wire_ghost_message *ghost)
{
    course run;
    course_init(&run, own->peer, &own->messages.past);
    course_reach(&run, message->number);
    moment now = course_moment(&run, message, ghost, trace_unwrap(own->peer, ghost->timestamp));
    rules_judge_message(&run, &now, ghost);
    if (!ghost->grounds_count)
        return;
    pair_table ties = {.size_of_each = sizeof(tie)};
    course_claims(&run, &now, ghost, &ties, all->claims);
    judge_claims(all, &ties, &now, &(later_row){NULL, TRACE_FAR_OFF, TRACE_FAR_OFF}, false);
    while (ties.count)
        remove_tie(&ties, own->peer, ties.count - 1, false);
}

static void judge_held_message(arena *all, player *own, const held *kept, later_row later)
{
    const trace_message *message = &kept->message;
    const wire_ghost_message *ghost = decode(all, kept);
    if (message->number <= own->run.number) {
        if (ghost)
            judge_straggler(all, own, message, ghost);
        return;
    }
    course_reach(&own->run, message->number);
    if (!ghost) {
        own->run.linked &= message->channel != WIRE_CHANNEL_GHOST;
        return;
    }
    moment now = course_moment(&own->run, message, ghost, trace_unwrap(own->peer, ghost->timestamp));
    if (!later.row || later.row->entries[later.row->own] < message->number)
        later = (later_row){NULL, TRACE_FAR_OFF, TRACE_FAR_OFF};
    else if (now.time > later.time + TRACE_SLACK)
        judge_violated(own->peer, REQ_STATE_1, now.packet,
                       "message %u has a timestamp %s after that of a datagram whose row covers it",
                       now.number, words_for_time(now.time - later.time).text);
    if (own->newest_row.entry && own->newest_row.entry < now.number &&
        now.time < own->newest_row.time - TRACE_SLACK)
        judge_violated(
            own->peer, REQ_STATE_1, now.packet,
            "message %u has a timestamp %s before that of a datagram whose row does not yet cover it",
            now.number, words_for_time(own->newest_row.time - now.time).text);
    if (later.row)
        add_members(&own->ties, own->peer, later.row);
    rules_judge_message(&own->run, &now, ghost);
    course_claims(&own->run, &now, ghost, &own->ties, all->claims);
    judge_claims(all, &own->ties, &now, &later, true);
    course_advance(&own->run, &now, ghost);
    own->overdue_at = 0;
    own->silence_reported = false;
}

static void judge_all_held(player *own, later_row later)
{
    trace_peer *peer = own->peer;
    arena *all = peer->game->layer;
    bool has_parameters = peer->has_parameters && peer->game->has_parameters;
    while (own->first_held && (has_parameters || own->held_count > MOST_HELD)) {
        held *oldest = take_held(own);
        if (has_parameters && peer->plays_ghost && peer->game->parameters.mode != GHOST_MODE_I3P)
            judge_held_message(all, own, oldest, later);
        release_held(all, oldest);
    }
}

static held *hold(player *own, const trace_message *message)
{
    trace *traffic = own->peer->game->trace;
    size_t size = message->channel == WIRE_CHANNEL_GHOST ? message->payload.size : 0;
    held *kept = own->held_count < 2 ? trace_allocate(traffic, sizeof *kept + size)
                                     : trace_allocate_spare(traffic, sizeof *kept + size);
    if (!kept)
        return NULL;
    kept->message = *message;
    kept->message.payload = (wire_bytes){kept->bytes, size};
    if (size)
        memcpy(kept->bytes, message->payload.data, size);
    *(own->first_held ? &own->last_held->next : &own->first_held) = kept;
    own->last_held = kept;
    own->held_count++;
    return kept;
}

void observer_message(const trace_message *message)
{
    trace_peer *peer = message->origin;
    player *own = peer->layer;
    if (peer->game->has_parameters && peer->game->parameters.mode == GHOST_MODE_I3P)
        return;
    if (!own && (message->channel != WIRE_CHANNEL_GHOST || !(own = add_player(message))))
        return;
    arena *all = peer->game->layer;
    const held *kept = hold(own, message);
    if (!kept)
        return;
    const wire_ghost_message *ghost = decode(all, kept);
    if (!ghost && message->channel == WIRE_CHANNEL_GHOST && peer->plays_ghost)
        state_judge_unreadable(message, &all->ghost);
    history_observe(&own->messages.past, &kept->message, ghost);
    if (ghost) {
        own->newest_timestamp = ghost->timestamp;
        story_tell(&own->told, &own->messages.past, message, ghost, history_of);
    }
    deferral_wake(&own->messages);
    if (message->sender != peer->id || own->held_count > MOST_HELD)
        judge_all_held(own, (later_row){0});
}

/* STATE-5 for a peer that never issues another message. */
static void judge_silence(player *own, ghost_time time, const wire_row *row)
{
    trace_peer *peer = own->peer;
    const course *run = &own->run;
    if (!run->linked || run->time == TRACE_LONG_AGO || own->silence_reported ||
        row->entries[row->own] != run->number || peer->leaving_at != TRACE_FAR_OFF)
        return;
    /* A process that was held up may be told to leave only as it wakes, long after the deadline. */
    if (!own->overdue_at && trace_plainly_late(peer, run->time + peer->game->parameters.ping_deadline, time))
        own->overdue_at = time;
    if (!own->overdue_at || !trace_plainly_late(peer, own->overdue_at + LONGEST_LEAVING, time))
        return;
    own->silence_reported = true;
    judge_violated(peer, REQ_STATE_5, run->packet, "has issued no Ghost message for %s; ping_deadline is %s",
                   words_for_time(time - run->time).text,
                   words_for_time(peer->game->parameters.ping_deadline).text);
}

void observer_row(trace_peer *peer, ghost_time time, const wire_row *row)
{
    player *own = peer->layer;
    if (!own)
        return;
    if (!own->has_version || row->version > own->version) {
        own->has_version = true;
        own->version = row->version;
        own->version_since = time;
    }
    if (own->first_held)
        judge_all_held(own, (later_row){row, time, row->version == own->version ? own->version_since : time});
    else
        judge_silence(own, time, row);
    own->newest_row = (bound){row->entries[row->own], time};
}

void observer_change(const trace_change *change)
{
    player *own = change->peer->layer;
    tie *link =
        own && change->kind == TRACE_CHANGE_GAP ? (tie *)pairs_find(&own->ties, change->other->id) : NULL;
    if (link && change->last > link->gap_mark)
        link->gap_mark = change->last;
}
