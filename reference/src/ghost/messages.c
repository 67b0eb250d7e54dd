#include "ghost/messages.h"

#include "common/minmax.h"
#include "ghost/application.h"
#include "ghost/boot.h"
#include "ghost/frames.h"
#include "ghost/peer.h"
#include "ghost/players.h"
#include "ghost/profile.h"
#include "i3p/upper.h"

typedef struct draft {
    wire_ghost_message message;
    uint8_t commitment[WIRE_COMMITMENT_SIZE];
    uint32_t change_frame;
    uint8_t grounds[MAX_PLAYERS]; /* the type for each player, or 0 */
    bool echoed[MAX_PLAYERS];
    uint8_t bytes[GHOST_MAX_PAYLOAD];
    wire_writer writer;
} draft;

static size_t count_changes(const ghost_peer *peer)
{
    size_t count = 0;
    for (size_t i = 0; i < peer->players.count; i++)
        count += peer->players.at[i]->active != peer->players.at[i]->listed;
    return count;
}

/* STATE-2: drops first. */
static void choose_changes(const ghost_peer *peer, draft *next, size_t count)
{
    static const uint8_t types[] = {WIRE_DROP, WIRE_RESPAWN};
    wire_ghost_message *message = &next->message;
    message->grounds_count = 0;
    memset(next->grounds, 0, sizeof next->grounds);
    for (size_t kind = 0; kind < sizeof types; kind++) {
        for (size_t i = 0; i < peer->players.count && message->grounds_count < count; i++) {
            const other_peer *other = peer->players.at[i];
            if (other->active == other->listed || other->active != (types[kind] == WIRE_RESPAWN))
                continue;
            next->grounds[i] = types[kind];
            message->grounds[message->grounds_count++] =
                ghost_grounds_for(peer, other, types[kind], next->change_frame);
        }
    }
}

static void append_id(wire_set *set, ghost_peer_id id, bool included)
{
    if (included && set->count < GHOST_MAX_MEMBERS)
        set->ids[set->count++] = id;
}

static bool changes_with(const ghost_peer *peer, const draft *next, size_t index)
{
    return next->grounds[index] == WIRE_DROP || next->grounds[index] == WIRE_RESPAWN ||
           next->message.frame > peer->frames.last_opened;
}

static void fill_sets(const ghost_peer *peer, draft *next)
{
    wire_ghost_message *message = &next->message;
    message->active.count = message->booted.count = message->aggrieved.count = message->banned.count = 0;
    message->team = peer->team.offers; /* TEAM-1 */
    for (size_t i = 0; i < peer->players.count; i++) {
        const other_peer *other = peer->players.at[i];
        bool changes = changes_with(peer, next, i);
        append_id(&message->active, other->id, changes ? other->active : other->listed);
        append_id(&message->booted, other->id, changes ? ghost_boot_is_booted(other) : other->booted);
        append_id(&message->aggrieved, other->id, other->aggrieved);
        append_id(&message->banned, other->id, other->banned && other->member); /* BAN-4 */
    }
}

/* Writes all but the echoes and VIEWs. False if that does not fit. */
static bool write_draft(const ghost_peer *peer, draft *next, uint8_t play, uint32_t frame, size_t changes)
{
    if (changes > GHOST_MAX_MEMBERS)
        return false;
    next->message.play = play;
    next->message.frame = frame;
    choose_changes(peer, next, changes);
    fill_sets(peer, next);
    next->writer = wire_writer_of(next->bytes, sizeof next->bytes);
    return ghost_wire_write_ghost_message(&next->writer, &next->message);
}

static void tell_change(ghost_peer *peer, other_peer *other, uint32_t frame)
{
    ghost_event event = {.kind = GHOST_EVENT_RESPAWN, .peer = other->id, .frame = frame};
    if (other->listed) {
        event.kind = GHOST_EVENT_DROP;
        event.reason = other->drop.reason;
        event.detail = other->drop.detail;
        event.last_shared = other->last_shared;
    }
    ghost_tell(peer, &event); /* STATE-2 */
}

static void apply_change(ghost_peer *peer, other_peer *other, uint32_t frame)
{
    tell_change(peer, other, frame);
    if (!other->active)
        ghost_show_moves(peer, other, UINT32_MAX);
    ghost_reason owed = other->owed_drop.reason;
    if (owed == GHOST_REASON_LEAVE || owed == GHOST_REASON_TIMEOUT || owed == GHOST_REASON_CELL)
        other->last_shared = 0;
    other->listed = other->active;
    other->drop = other->owed_drop = (drop_cause){0};
}

static void note_issued(ghost_peer *peer, const draft *next)
{
    for (size_t i = 0; i < peer->players.count; i++) {
        other_peer *other = peer->players.at[i];
        if (changes_with(peer, next, i)) {
            other->booted = ghost_boot_is_booted(other);
            other->fit = false;
            if (other->active != other->listed)
                apply_change(peer, other, next->change_frame);
        }
    }
    ghost_profile_note_issued(peer, next->message.frame > peer->frames.last_opened, next->grounds,
                              next->echoed);
    if (next->message.grounds_count)
        ghost_players_sweep(&peer->players, &peer->allocator);
    peer->messages.due_now = false;
    /* STATE-5, with a quarter to spare for a late wake-up. */
    peer->messages.ping_at = peer->now + peer->game.ping_deadline * 3 / 4;
}

static bool send_draft(ghost_peer *peer, draft *next)
{
    memset(next->echoed, 0, sizeof next->echoed);
    ghost_profile_append(peer, &next->writer, next->message.frame, next->grounds, next->echoed);
    uint32_t number;
    if (ghost_i3p_broadcast_on(peer->network, peer->now, WIRE_CHANNEL_GHOST, next->bytes, next->writer.size,
                               &number) != GHOST_OK)
        return false;
    peer->messages.newest_number = number;
    note_issued(peer, next);
    return true;
}

/* Each change is decided afresh at the next try, on what is true then. */
static bool take_changes_back(ghost_peer *peer)
{
    for (size_t i = 0; i < peer->players.count; i++) {
        other_peer *other = peer->players.at[i];
        other->active = other->listed;
        other->drop = (drop_cause){0};
        other->fit = false;
    }
    peer->booting.needs_review = true;
    return false;
}

static void put_move(const ghost_peer *peer, draft *next, uint8_t play, uint32_t frame, const own_move *move)
{
    wire_ghost_message *message = &next->message;
    message->move = (wire_move){.counter = move->counter,
                                .wait = move->wait,
                                .position = move->position,
                                .data = {move->data, move->data_size}};
    message->salt = move->salt;
    message->commitment = next->commitment;
    if (play == WIRE_COMMIT) /* LOCKSTEP-6 */
        ghost_wire_commitment(peer->game_id, peer->id, frame, move->salt, &message->move, next->commitment);
}

bool ghost_issue_play(ghost_peer *peer, uint8_t play, uint32_t frame, const own_move *move)
{
    draft next;
    next.change_frame = frame > peer->frames.last_opened ? frame : ghost_frames_current(&peer->frames);
    next.message.timestamp = (uint32_t)peer_game_time(peer, peer->now); /* STATE-1 */
    next.message.echo_count = 0;
    if (move)
        put_move(peer, &next, play, frame, move);

    size_t changes = count_changes(peer);
    while (!write_draft(peer, &next, play, frame, changes)) {
        /* STATE-2: as many as fit go ahead, in a message that keeps the old frame. */
        size_t ahead = changes;
        while (ahead && !write_draft(peer, &next, 0, peer->frames.last_opened, ahead))
            ahead--;
        if (!ahead || !send_draft(peer, &next))
            return take_changes_back(peer);
        changes -= ahead;
    }
    return send_draft(peer, &next) || take_changes_back(peer);
}

bool ghost_issue(ghost_peer *peer)
{
    return ghost_issue_play(peer, 0, peer->frames.last_opened, NULL);
}

void ghost_messages_ping_by(ghost_peer *peer, ghost_time time)
{
    peer->messages.ping_at = min_of(peer->messages.ping_at, time);
    peer_wake_by(peer, peer->messages.ping_at);
}
