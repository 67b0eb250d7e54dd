#include "flight.h"

#include <string.h>

enum {
    MOST_FRAMES = 80
};

typedef struct flying_peer {
    uint32_t counter, moved, advanced;
    wire_move moves[MOST_FRAMES];
    uint8_t salts[MOST_FRAMES][WIRE_PIPELINED_SALT_SIZE];
    uint8_t commitment[WIRE_PIPELINED_COMMITMENT_SIZE];
} flying_peer;

static struct {
    flying_peer peers[3];
    ghost_peer_id author;
    wire_ghost_message *draft;
    uint32_t opened_at[MOST_FRAMES], wait, active_from;
    uint8_t digest[GHOST_DIGEST_SIZE];
} the;

void begin_pipelined(int variant)
{
    ghost_game game;
    ghost_game_init(&game);
    game.depth = 4;
    game.clock_lead = 10 * MS;
    game.range = GHOST_EVERYWHERE;
    game.rejoin_after = 2 * game.frame_period;
    memset(&the, 0, sizeof the);
    begin_with(variant, 2, &game);
}

static wire_ghost_message *take_draft(ghost_peer_id peer, wire_ghost_message *draft)
{
    const flying_peer *author = &the.peers[peer];
    uint32_t oldest = author->advanced + 1;
    while (oldest <= draft->frame && !author->moves[oldest].counter)
        oldest++;
    draft->advanced = oldest - 1;
    the.author = peer;
    return the.draft = draft;
}

wire_ghost_message *draft_ping(ghost_peer_id peer)
{
    return take_draft(peer, ping(peer));
}

wire_ghost_message *draft_opening(ghost_peer_id peer, uint32_t frame, uint8_t play)
{
    flying_peer *author = &the.peers[peer];
    wire_ghost_message *draft = move(peer, frame, 0);
    author->moves[frame] = (wire_move){.counter = ++author->counter};
    author->salts[frame][0] = (uint8_t)frame;
    wire_reveal hidden = {frame, author->salts[frame], author->moves[frame]};
    ghost_wire_pipelined_commitment(GAME, peer, &hidden, author->commitment);
    draft->play = play;
    draft->commitment = author->commitment;
    draft->move = (wire_move){.counter = author->counter, .wait = peer == 1 ? the.wait : 0};
    if (peer == 1) {
        the.opened_at[frame] = draft->timestamp;
        tell((ghost_event){.kind = GHOST_EVENT_OPENED, .frame = frame});
    }
    return take_draft(peer, draft);
}

wire_reveal *add_reveal(uint32_t frame)
{
    const flying_peer *author = &the.peers[the.author];
    wire_reveal *added = &the.draft->reveals[the.draft->reveal_count++];
    *added = (wire_reveal){frame, author->salts[frame], author->moves[frame]};
    added->move.wait = the.author == 1 ? the.wait : 0;
    return added;
}

wire_grounds *add_drop(ghost_reason reason)
{
    wire_grounds *added = drop(2, reason);
    added->frame = the.draft->advanced + 1;
    return added;
}

void add_respawn(bool told_in_range)
{
    the.active_from = respawn(2)->frame;
    tell((ghost_event){
        .kind = GHOST_EVENT_RESPAWN, .peer = 2, .frame = the.active_from, .in_range = told_in_range});
}

void add_digest(uint32_t frame, uint8_t value)
{
    the.digest[0] = value;
    the.draft->digest_frame = frame;
    the.draft->digest = the.digest;
}

void give_digest(uint32_t frame, uint8_t value, bool rejected)
{
    uint8_t digest[GHOST_DIGEST_SIZE] = {value};
    command((trace_command){
        .kind = TRACE_DO_DIGEST, .frame = frame, .data = {digest, sizeof digest}, .rejected = rejected});
}

void issue_draft(void)
{
    wire_ghost_message *draft = the.draft;
    flying_peer *author = &the.peers[the.author];
    for (size_t i = 0; i < draft->grounds_count; i++) {
        wire_grounds *grounds = &draft->grounds[i];
        grounds->basis = the.peers[2].moved < grounds->frame ? the.peers[2].moved : grounds->frame - 1;
    }
    if (draft->reveal_count)
        author->moved = draft->reveals[draft->reveal_count - 1].frame;
    if (draft->play == WIRE_MOVE)
        author->moved = draft->frame;
    if (the.author == 2)
        author->advanced = author->moved;
    (draft->grounds_count && draft->grounds[0].type == WIRE_DROP ? issue : issue_untold)();
}

void advance_frame(uint32_t frame)
{
    ghost_move other = {.peer = 2};
    const wire_ghost_message *now = ping(1);
    the.wait = now->timestamp - the.opened_at[frame];
    the.peers[1].advanced = frame;
    tell((ghost_event){.kind = GHOST_EVENT_ADVANCED,
                       .frame = frame,
                       .wait = the.wait,
                       .moves = &other,
                       .move_count = now->active.count && frame >= the.active_from &&
                                     the.peers[2].moves[frame].counter});
}

/* Peer 2 plays a frame a millisecond before peer 1's next is due. */
static void hear(uint32_t frame, uint8_t play)
{
    pass(15 * MS);
    draft_opening(2, frame, play);
    issue_draft();
    pass(MS);
}

void keep_pace(void)
{
    draft_ping(1);
    issue_draft();
    hear(62, WIRE_MOVE);
    for (uint32_t frame = 63; frame <= 64; frame++) {
        draft_opening(1, frame, WIRE_MOVE);
        issue_draft();
        advance_frame(frame);
        hear(frame, WIRE_MOVE);
    }
}

void await_answer(void)
{
    keep_pace();
    draft_opening(1, 65, WIRE_COMMIT);
    add_respawn(true);
    issue_draft();
}

void await_move(void)
{
    await_answer();
    hear(65, WIRE_COMMIT);
    draft_opening(1, 66, WIRE_COMMIT);
    add_reveal(65);
    issue_draft();
}
