#include "ghost/messages.h"

#include "common/minmax.h"
#include "ghost/application.h"
#include "ghost/boot.h"
#include "ghost/frames.h"
#include "ghost/peer.h"
#include "ghost/players.h"
#include "ghost/profile.h"
#include "ghost/sphere.h"
#include "i3p/upper.h"

typedef struct draft {
    wire_ghost_message message;
    uint8_t commitment[WIRE_COMMITMENT_SIZE];
    uint32_t change_frame;
    uint32_t drop_frame;          /* a drop holds for every frame in flight */
    uint8_t grounds[MAX_PLAYERS]; /* the type for each player, or 0 */
    bool echoed[MAX_PLAYERS];
    uint8_t bytes[GHOST_MAX_PAYLOAD];
    wire_writer writer;
} draft;

static uint32_t frame_of_change(const draft *next, const other_peer *other)
{
    return other->active ? next->change_frame : next->drop_frame;
}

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
                ghost_grounds_for(peer, other, types[kind], frame_of_change(next, other));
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

static wire_move wire_move_of(const ghost_peer *peer, const own_move *move)
{
    /* STATE-4: frames may have advanced since the move was submitted. */
    uint32_t wait = peer->pipelined ? (uint32_t)min_of(peer->frames.last_wait, UINT32_MAX) : move->wait;
    return (wire_move){move->counter, wait, move->position, {move->data, move->data_size}};
}

/* LOCKSTEP-6 */
static void choose_reveals(const ghost_peer *peer, draft *next, size_t count)
{
    size_t first = ghost_frames_first_hidden(&peer->frames);
    next->message.reveal_count = (uint8_t)min_size(count, WIRE_MAX_REVEALS);
    for (size_t i = 0; i < next->message.reveal_count; i++) {
        const open_frame *frame = ghost_frames_view(&peer->frames, first + i);
        next->message.reveals[i] =
            (wire_reveal){frame->number, frame->move.salt, wire_move_of(peer, &frame->move)};
    }
}

/* PIPELINE-6 */
static uint32_t advanced_frame(const ghost_peer *peer, uint32_t frame)
{
    if (ghost_frames_any_open(&peer->frames))
        return ghost_frames_current(&peer->frames) - 1;
    return frame > peer->frames.last_opened ? frame - 1 : frame;
}

/* Writes all but the echoes and VIEWs. False if that does not fit. */
static bool write_draft(const ghost_peer *peer, draft *next, uint8_t play, uint32_t frame, size_t changes)
{
    if (changes > GHOST_MAX_MEMBERS)
        return false;
    next->message.play = play;
    next->message.frame = frame;
    next->message.advanced = advanced_frame(peer, frame);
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
    } else {
        event.in_range = ghost_sphere_is_inside(peer, other, frame, SPHERE_BOOT); /* PIPELINE-13 */
    }
    ghost_tell(peer, &event); /* STATE-2 */
}

static bool was_removed(const other_peer *other)
{
    ghost_reason owed = other->owed_drop.reason;
    return owed == GHOST_REASON_LEAVE || owed == GHOST_REASON_TIMEOUT || owed == GHOST_REASON_CELL;
}

static void apply_change(ghost_peer *peer, other_peer *other, uint32_t frame)
{
    tell_change(peer, other, frame);
    if (!other->active)
        ghost_show_moves(peer, other, UINT32_MAX);
    ghost_rejoin_end_run(&other->rejoin);
    if (!other->active && other->drop.reason != GHOST_REASON_REFUSAL && !was_removed(other))
        ghost_rejoin_count_drop(&other->rejoin, peer->now);
    if (was_removed(other))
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
                apply_change(peer, other, frame_of_change(next, other));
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

static void note_pipelined_issued(ghost_peer *peer, const wire_ghost_message *message)
{
    size_t first = ghost_frames_first_hidden(&peer->frames);
    for (size_t i = 0; i < message->reveal_count; i++) {
        open_frame *frame = ghost_frames_at(&peer->frames, first + i);
        ghost_frames_note_move_issued(&peer->frames, frame);
        ghost_cell_follow_move(peer, frame->move.position, frame->number);
        peer->reveals.due_at = GHOST_NEVER;
    }
    ghost_record_take(&peer->records.own, &peer->allocator, message); /* PIPELINE-15 */
}

static bool send_draft(ghost_peer *peer, draft *next)
{
    bool has_digest = ghost_digest_append(peer, &next->writer);
    memset(next->echoed, 0, sizeof next->echoed);
    ghost_profile_append(peer, &next->writer, next->message.frame, next->grounds, next->echoed);
    uint32_t number;
    if (ghost_i3p_broadcast_on(peer->network, peer->now, WIRE_CHANNEL_GHOST, next->bytes, next->writer.size,
                               &number) != GHOST_OK)
        return false;
    peer->messages.newest_number = number;
    note_issued(peer, next);
    peer->digests.unissued &= !has_digest;
    if (peer->pipelined)
        note_pipelined_issued(peer, &next->message);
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
    message->move = wire_move_of(peer, move);
    message->salt = move->salt;
    message->commitment = next->commitment;
    if (play == WIRE_COMMIT && peer->pipelined)
        ghost_wire_pipelined_commitment(peer->game_id, peer->id,
                                        &(wire_reveal){frame, move->salt, message->move}, next->commitment);
    else if (play == WIRE_COMMIT) /* LOCKSTEP-6 */
        ghost_wire_commitment(peer->game_id, peer->id, frame, move->salt, &message->move, next->commitment);
}

/* STATE-2: as many changes as fit go ahead, in a message that keeps the old frame. 0 if none could. */
static size_t send_changes_ahead(ghost_peer *peer, draft *next, size_t ahead)
{
    choose_reveals(peer, next, 0);
    while (ahead && !write_draft(peer, next, 0, peer->frames.last_opened, ahead))
        ahead--;
    return ahead && send_draft(peer, next) ? ahead : 0;
}

/* The same for REVEALs, which may rest on the drops, and so follow them. */
static size_t send_reveals_ahead(ghost_peer *peer, draft *next)
{
    while (next->message.reveal_count && !write_draft(peer, next, 0, peer->frames.last_opened, 0))
        next->message.reveal_count--;
    return next->message.reveal_count && send_draft(peer, next) ? next->message.reveal_count : 0;
}

bool ghost_issue_with_reveals(ghost_peer *peer, uint8_t play, uint32_t frame, const own_move *move,
                              size_t reveals)
{
    draft next;
    next.change_frame = frame > peer->frames.last_opened ? frame : ghost_frames_current(&peer->frames);
    next.drop_frame =
        ghost_frames_any_open(&peer->frames) ? ghost_frames_current(&peer->frames) : next.change_frame;
    next.message.pipelined = peer->pipelined; /* PIPELINE-4 */
    next.message.digest_frame = 0;
    next.message.timestamp = (uint32_t)peer_game_time(peer, peer->now); /* STATE-1 */
    next.message.echo_count = 0;
    if (move)
        put_move(peer, &next, play, frame, move);

    size_t changes = count_changes(peer);
    choose_reveals(peer, &next, reveals);
    while (reveals > WIRE_MAX_REVEALS || !write_draft(peer, &next, play, frame, changes)) {
        size_t ahead = changes ? send_changes_ahead(peer, &next, changes) : send_reveals_ahead(peer, &next);
        if (!ahead)
            return take_changes_back(peer);
        *(changes ? &changes : &reveals) -= ahead;
        choose_reveals(peer, &next, reveals);
    }
    return send_draft(peer, &next) || take_changes_back(peer);
}

bool ghost_issue_play(ghost_peer *peer, uint8_t play, uint32_t frame, const own_move *move)
{
    return ghost_issue_with_reveals(peer, play, frame, move, 0);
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
