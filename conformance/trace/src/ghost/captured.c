#include "captured.h"

#include "decisions.h"
#include "postponed.h"
#include "trace/ghost/digests.h"
#include "trace/ghost/listener.h"

#include <string.h>

enum {
    MOST_HELD = 192, /* messages of one peer that wait for its parameters */
    CROWD = 96,      /* with more peers than this, histories are short */
    RETIRED_AFTER = 30 * SECOND
};

/* A message that waits for the row of its datagram, or for the parameters of its game and peer. */
typedef struct held_message {
    struct held_message *next;
    trace_message message;
    uint8_t bytes[];
} held_message;

typedef struct captured_peer {
    struct captured_peer *next;
    trace_peer *peer;
    awaited_origin messages;
    issuer_state issuer;
    other_peers others;
    decisions_told told;
    digest_log *digests;
    wire_set diverged; /* the peers with higher ids whose digest, when last compared, was another */
    held_message *first_held, *last_held;
    size_t held_count;
    uint32_t version, newest_timestamp;
    ghost_time version_since;
    dated_entry newest_row; /* its own entry there */
    bool has_version;
} captured_peer;

typedef struct captured_game {
    captured_peer *peers;
    size_t peer_count;
    const held_message *decoded; /* whose fields `ghost` has */
    bool as_pipelined;
    wire_status status;
    wire_ghost_message ghost;
    statement statements[MOST_OTHERS];
    offered_peer offered[MOST_OTHERS];
} captured_game;

static const ghost_history *history_of(trace_peer *peer, ghost_peer_id id)
{
    const trace_peer *other = trace_find_peer(peer->game, id);
    return other && other->ghost_state ? &((const captured_peer *)other->ghost_state)->messages.past : NULL;
}

static captured_peer *other_of(const trace_peer *peer, inferred_peer *inferred)
{
    if (!inferred->other)
        inferred->other = trace_find_peer(peer->game, inferred->base.id);
    return inferred->other ? inferred->other->ghost_state : NULL;
}

static const ghost_history *past_of(const captured_peer *other)
{
    return other ? &other->messages.past : NULL;
}

static void remove_other(other_peers *others, const trace_peer *owner, size_t index, bool tells)
{
    inferred_peer *inferred = (inferred_peer *)others->items[index];
    end_postponed(inferred, tells);
    trace_release(owner->game->trace, inferred->notes);
    others_remove(others, owner, index);
}

static held_message *take_held(captured_peer *own)
{
    held_message *oldest = own->first_held;
    own->first_held = oldest->next;
    own->held_count--;
    return oldest;
}

static void release_held(captured_game *all, held_message *message)
{
    if (all->decoded == message)
        all->decoded = NULL;
    trace_release(message->message.origin->game->trace, message);
}

void captured_release_peer(trace_peer *peer)
{
    captured_peer *own = peer->ghost_state;
    captured_game *all = peer->game->ghost_state;
    while (own->messages.waiting)
        end_postponed(own->messages.waiting, false);
    while (own->others.count)
        remove_other(&own->others, peer, own->others.count - 1, false);
    while (own->first_held)
        release_held(all, take_held(own));
    history_release(&own->messages.past);
    issuer_release(&own->issuer);
    trace_release(peer->game->trace, own->digests);
    captured_peer **at = &all->peers;
    while (*at != own)
        at = &(*at)->next;
    *at = own->next;
    all->peer_count--;
    trace_release(peer->game->trace, own);
    peer->ghost_state = NULL;
}

/* Memory follows the peers that are playing, not all that ever have. */
static void retire_the_silent(captured_game *all, uint32_t timestamp)
{
    for (captured_peer *own = all->peers, *next; own; own = next) {
        next = own->next;
        if ((int32_t)(timestamp - own->newest_timestamp) > RETIRED_AFTER)
            captured_release_peer(own->peer);
    }
}

static captured_peer *add_peer(const trace_message *message)
{
    trace_peer *peer = message->origin;
    trace_game *game = peer->game;
    if (!game->ghost_state)
        game->ghost_state = trace_allocate(game->trace, sizeof(captured_game));
    captured_game *all = game->ghost_state;
    if (!all)
        return NULL;
    wire_reader reader = wire_reader_of(message->payload);
    uint32_t timestamp = wire_read_u32(&reader, "timestamp");
    retire_the_silent(all, timestamp);
    captured_peer *own = trace_allocate(game->trace, sizeof *own);
    if (!own || !history_init(&own->messages.past, peer, all->peer_count < CROWD ? 256 : 64)) {
        trace_release(game->trace, own);
        return NULL;
    }
    own->peer = peer;
    own->newest_timestamp = timestamp;
    own->others.size_of_each = sizeof(inferred_peer);
    issuer_init(&own->issuer, peer, &own->messages.past);
    own->next = all->peers;
    all->peers = own;
    all->peer_count++;
    return peer->ghost_state = own;
}

/* NULL unless it is a readable Ghost message. */
static const wire_ghost_message *decode(captured_game *all, const held_message *kept)
{
    if (kept->message.channel != WIRE_CHANNEL_GHOST)
        return NULL;
    const trace_peer *origin = kept->message.origin;
    wire_bytes payload = kept->message.payload;
    bool pipelined =
        origin->game->has_parameters ? origin->game->is_pipelined : ghost_wire_message_is_pipelined(payload);
    if (all->decoded != kept || all->as_pipelined != pipelined)
        all->status = ghost_wire_read_game_message(payload, origin->id, pipelined, &all->ghost);
    all->decoded = kept;
    all->as_pipelined = pipelined;
    return all->status == WIRE_OK ? &all->ghost : NULL;
}

/* An own row of the origin, sent no earlier than the message. */
typedef struct later_row {
    const wire_row *row; /* NULL if there is none */
    ghost_time time, unchanged_since;
} later_row;

static row_column column_for(const later_row *later, const issued_message *now, ghost_peer_id id,
                             size_t *place)
{
    const wire_row *row = later->row;
    row_column found = {
        .has_row = row != NULL, .time = later->time, .unchanged_since = later->unchanged_since};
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

/* Whether the other's clock is known to be past the frame that is opened. */
static bool is_ahead(const inferred_peer *inferred, const ghost_history *past, const issued_message *now,
                     const statement *said)
{
    if (!said->active && !said->grounds.type)
        return false;
    const past_message *newest =
        message_at(past, names_message(said) ? named_number(said) : inferred->floor.entry);
    return newest && newest->after.clock > now->own.frame;
}

/* The due frame is at least that of the game time. A higher one came from a member, or from a peer that has
 * been removed since it could first have opened that frame without racing. */
static void bound_due_frame(issued_message *now, const later_row *later)
{
    const ghost_game *game = now->game;
    combined_facts *all = &now->combined;
    ghost_time begins = (ghost_time)now->own.frame * game->frame_period;
    ghost_time window = racing_limit(game, now->game_time) - now->game_time + TRACE_SLACK;
    if (now->game_time < 0 || !later->row || later->unchanged_since > now->time - window)
        all->reaches = MAYBE;
    if (now->game_time >= begins || now->own.frame == 1)
        all->reaches = YES;
    /* A real peer may read its clock again for the timestamp. */
    all->reaches_next = known_if(now->game_time - TRACE_SLACK >= begins + game->frame_period, true);
    now->is_combined |= all->reaches == NO || all->reaches_next == YES;
}

/* Looking at every other peer is dear, so it is done only where a rule may turn on it. */
static void plan_combining(captured_game *all, const other_peers *others, issued_message *now,
                           const later_row *later)
{
    size_t offered_count = 0;
    now->is_combined = now->has_team;
    if (now->opens)
        now->is_combined |= now->first == YES || skips_frames(now);
    if (now->play == WIRE_REVEAL)
        now->is_combined |= now->time - now->own.opened_at > TRACE_SLACK;
    bool may_be_behind = now->opens && !now->is_pipelined;
    for (size_t i = 0; i < others->count && (now->has_team || (may_be_behind && !now->is_combined)); i++) {
        inferred_peer *inferred = (inferred_peer *)others->items[i];
        const statement *said = &all->statements[i];
        const ghost_history *past = past_of(other_of(now->peer, inferred));
        now->is_combined |= !now->is_pipelined && is_ahead(inferred, past, now, said);
        if (said->offered || said->was_offered == YES)
            all->offered[offered_count++] = inferred_as_offered(inferred, past, now, said);
    }
    for (size_t i = 0; offered_count && i < others->count; i++)
        find_refusals(&all->statements[i], all->offered, offered_count);
    if (now->is_pipelined && now->opens)
        bound_due_frame(now, later);
    else if (!later->row)
        now->combined.reaches = now->combined.reaches_next = MAYBE;
}

static bool is_named(const statement *said)
{
    return said->active || said->offered || said->booted || said->aggrieved || said->banned ||
           said->has_echo || said->grounds.type;
}

/* Takes or postpones each statement of a message, and forgets the peers that have gone. */
static void take_statements(captured_game *all, other_peers *others, issued_message *now,
                            const later_row *later, bool may_postpone)
{
    shared_message *shared = NULL;
    size_t place = 0;
    size_t count = others->count;
    bool is_gone[MOST_OTHERS];
    plan_combining(all, others, now, later);
    for (size_t i = 0; i < count; i++) {
        inferred_peer *inferred = (inferred_peer *)others->items[i];
        const statement *said = &all->statements[i];
        captured_peer *other = other_of(now->peer, inferred);
        row_column row = column_for(later, now, inferred->base.id, &place);
        is_gone[i] = row.has_row && !row.is_member && !is_named(said);
        bool must_wait =
            may_postpone && other &&
            (inferred->first_postponed || number_needed(now, said, &row) > other->messages.past.newest);
        if (must_wait && postpone(inferred, &other->messages, &shared, now, said, &row))
            continue;
        if (inferred->first_postponed)
            end_postponed(inferred, true);
        infer_statement(inferred, past_of(other), shared ? &shared->now : now, said, &row, false);
    }
    if (shared)
        shared_message_leave(shared, true);
    else
        listener_of(now->peer)->combined(now);
    while (count--)
        if (is_gone[count] ||
            (!later->row && others->count > 2 * GHOST_MAX_MEMBERS && !is_named(&all->statements[count])))
            remove_other(others, now->peer, count, true);
}

static void add_members(other_peers *others, const trace_peer *peer, const wire_row *row)
{
    size_t place = 0;
    for (size_t i = 0; i < row->count; i++) {
        while (place < others->count && others->items[place]->id < row->peers[i])
            place++;
        if (i != row->own && (place == others->count || others->items[place]->id != row->peers[i]))
            others_get(others, peer, row->peers[i]);
    }
}

/* One that comes after a later one is taken on its own. */
static void take_straggler(captured_game *all, captured_peer *own, const trace_message *message,
                           const wire_ghost_message *ghost)
{
    issuer_state issuer;
    issuer_init(&issuer, own->peer, &own->messages.past);
    issuer_reach(&issuer, message->number);
    issued_message now = issuer_describe(&issuer, message, ghost, trace_unwrap(own->peer, ghost->timestamp));
    listener_of(own->peer)->issued(&issuer, &now, ghost);
    if (!ghost->grounds_count)
        return;
    other_peers others = {.size_of_each = sizeof(inferred_peer)};
    find_statements(&issuer, &now, ghost, &others, all->statements);
    take_statements(all, &others, &now, &(later_row){NULL, TRACE_FAR_OFF, TRACE_FAR_OFF}, false);
    while (others.count)
        remove_other(&others, own->peer, others.count - 1, false);
}

static void take_message(captured_game *all, captured_peer *own, const held_message *kept, later_row later)
{
    const trace_message *message = &kept->message;
    const wire_ghost_message *ghost = decode(all, kept);
    if (message->number <= own->issuer.number) {
        if (ghost)
            take_straggler(all, own, message, ghost);
        return;
    }
    issuer_reach(&own->issuer, message->number);
    if (!ghost) {
        own->issuer.in_sequence &= message->channel != WIRE_CHANNEL_GHOST;
        return;
    }
    if (ghost->pipelined && !issuer_keep_flight(&own->issuer))
        return;
    issued_message now =
        issuer_describe(&own->issuer, message, ghost, trace_unwrap(own->peer, ghost->timestamp));
    if (!later.row || later.row->entries[later.row->own] < message->number)
        later = (later_row){NULL, TRACE_FAR_OFF, TRACE_FAR_OFF};
    listener_of(own->peer)->between_rows(&now, own->newest_row, later.time);
    if (later.row)
        add_members(&own->others, own->peer, later.row);
    listener_of(own->peer)->issued(&own->issuer, &now, ghost);
    find_statements(&own->issuer, &now, ghost, &own->others, all->statements);
    take_statements(all, &own->others, &now, &later, true);
    issuer_take(&own->issuer, &now, ghost);
}

static void take_all_held(captured_peer *own, later_row later)
{
    trace_peer *peer = own->peer;
    captured_game *all = peer->game->ghost_state;
    bool has_parameters = peer->has_parameters && peer->game->has_parameters;
    while (own->first_held && (has_parameters || own->held_count > MOST_HELD)) {
        held_message *oldest = take_held(own);
        if (has_parameters && peer->plays_ghost && peer->game->parameters.mode != GHOST_MODE_I3P)
            take_message(all, own, oldest, later);
        release_held(all, oldest);
    }
}

static held_message *hold(captured_peer *own, const trace_message *message)
{
    trace *traffic = own->peer->game->trace;
    size_t size = message->channel == WIRE_CHANNEL_GHOST ? message->payload.size : 0;
    held_message *kept = own->held_count < 2 ? trace_allocate(traffic, sizeof *kept + size)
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

static void compare_digests(captured_game *all, captured_peer *own, const wire_ghost_message *ghost)
{
    state_digest digest = digest_of(ghost->digest_frame, ghost->digest);
    if (!digests_add(own->peer->game->trace, &own->digests, &digest))
        return;
    for (captured_peer *other = all->peers; other; other = other->next) {
        fact differ = other == own ? MAYBE : digests_differ(other->digests, &digest);
        bool is_lower = own->peer->id < other->peer->id;
        wire_set *diverged = is_lower ? &own->diverged : &other->diverged;
        ghost_peer_id higher = (is_lower ? other : own)->peer->id;
        if (differ == NO)
            ghost_wire_set_remove(diverged, higher);
        else if (differ == YES && !ghost_wire_set_has(diverged, higher) &&
                 ghost_wire_set_add(diverged, higher))
            tell_divergence(own->peer, other->peer->id, ghost);
    }
}

void captured_message(const trace_message *message)
{
    trace_peer *peer = message->origin;
    captured_peer *own = peer->ghost_state;
    if (peer->game->has_parameters && peer->game->parameters.mode == GHOST_MODE_I3P)
        return;
    if (!own && (message->channel != WIRE_CHANNEL_GHOST || !(own = add_peer(message))))
        return;
    captured_game *all = peer->game->ghost_state;
    const held_message *kept = hold(own, message);
    if (!kept)
        return;
    const wire_ghost_message *ghost = decode(all, kept);
    if (!ghost && message->channel == WIRE_CHANNEL_GHOST && peer->plays_ghost)
        listener_of(peer)->unreadable(message, &all->ghost);
    history_observe(&own->messages.past, &kept->message, ghost);
    if (ghost) {
        own->newest_timestamp = ghost->timestamp;
        tell_decisions(&own->told, &own->messages.past, message, ghost, history_of);
        if (ghost->digest_frame)
            compare_digests(all, own, ghost);
    }
    resume_postponed(&own->messages);
    if (message->sender != peer->id || own->held_count > MOST_HELD)
        take_all_held(own, (later_row){0});
}

void captured_row(trace_peer *peer, ghost_time time, const wire_row *row)
{
    captured_peer *own = peer->ghost_state;
    if (!own)
        return;
    if (!own->has_version || row->version > own->version) {
        own->has_version = true;
        own->version = row->version;
        own->version_since = time;
    }
    if (own->first_held)
        take_all_held(own, (later_row){row, time, row->version == own->version ? own->version_since : time});
    else if (time > own->issuer.time + peer->game->parameters.ping_deadline &&
             row->entries[row->own] == own->issuer.number)
        listener_of(peer)->silent(&own->issuer, time);
    own->newest_row = (dated_entry){row->entries[row->own], time};
}

void captured_change(const trace_change *change)
{
    captured_peer *own = change->peer->ghost_state;
    inferred_peer *inferred = own && change->kind == TRACE_CHANGE_GAP
                                  ? (inferred_peer *)others_find(&own->others, change->other->id)
                                  : NULL;
    if (inferred && change->last > inferred->gap_mark)
        inferred->gap_mark = change->last;
}
