/* Witness mode: an exact model of what the subject knows, taken through its journal one instant at a time.
 *
 * The subject may act after any message of an instant. So each member has a list of the states that it passes
 * through, and a cursor that moves on only as far as the subject's own messages prove. */
#ifndef JUDGE_GHOST_SEAT_H
#define JUDGE_GHOST_SEAT_H

#include "ghost/journal.h"
#include "ghost/rules.h"
#include "ghost/story.h"

typedef struct member {
    pair pair;
    history past;
    sight live;       /* after all that has been taken in */
    sight unknown;    /* stands in while it is blurred */
    sight *states;    /* in this instant; the first is how it began */
    unsigned *arisen; /* for each state, the REASON_BITs that led to it */
    size_t count, capacity;
    size_t cursor, cursor_at_move;
    size_t on_time; /* the last state that comes from a message of the instant's first step */
    span blurred;   /* through these times it is not known what the subject has consumed */
    bool is_heard;  /* RESPAWN-4 */
    uint32_t last_shared;
    unsigned breaks;  /* since it became active, up to the cursor */
    bool was_removed; /* since the subject's last message, up to the cursor */
    uint32_t echoed, unechoed;
    ghost_time unechoed_since;
    bool bond_told, ban_told;
    bool may_have_stalled; /* its bond ended in an instant whose messages were not seen */
    ghost_time dropped_us_at, stalled_at;
} member;

typedef struct submitted_move {
    struct submitted_move *next;
    ghost_point position;
    uint32_t data;
} submitted_move;

typedef struct seat {
    trace_peer *subject;
    const ghost_game *game;
    journal log;
    history past;
    course run;
    story told;
    pair_table members;
    bool was_clear;                             /* all the messages of the instant before are known */
    bool has_acted;                             /* the application has submitted a move or an offer */
    bool may_be_ready, is_ready;                /* RESPAWN-4 */
    submitted_move *submitted, *last_submitted; /* not yet advanced, oldest first */
    size_t submitted_count;
    bool has_position;
    ghost_point position; /* of the newest move submitted */
    uint32_t frames_played, advanced, moved;
    bool may_have_moved;  /* in a message that was never seen, since the last play that was */
    ghost_time last_wait; /* negative if it is not known */
    bool was_held_back;   /* by the frame limit */
    ghost_time issued_at;
    wire_set offers;
    ghost_time offered_at;              /* the newest request that changed them */
    bool is_overdue[REQUIREMENT_COUNT]; /* a missed deadline is reported once */
    wire_ghost_message ghost;
    claim claims[MOST_PAIRS];
    mate mates[MOST_PAIRS];
} seat;

static inline member *member_at(const seat *witness, size_t index)
{
    return (member *)witness->members.items[index];
}

static inline bool is_open(const seat *witness)
{
    return witness->run.playing.frame > witness->advanced;
}

static inline bool lacks_own_move(const seat *witness)
{
    return witness->moved != witness->run.playing.frame && !witness->may_have_moved;
}

static inline bool is_blurred(const member *other, ghost_time time)
{
    return span_has(other->blurred, time);
}

/* seat.c */
seat *seat_create(trace_peer *subject);
void seat_destroy(seat *witness);
void seat_judge(seat *witness, const instant *at);
/* Reports a missed deadline, unless one has been for that requirement. */
#define OVERDUE(witness, rule, ...)                                                                          \
    ((witness)->is_overdue[rule]                                                                             \
         ? (void)0                                                                                           \
         : ((witness)->is_overdue[rule] = true,                                                              \
            judge_violated((witness)->subject, rule, (witness)->run.packet, __VA_ARGS__)))

/* member.c */
/* NULL if memory ran out, or there are too many. */
member *member_get(seat *witness, ghost_peer_id id);
void member_release(seat *witness, member *other);
void member_change(seat *witness, const entry *change);
void member_consume(seat *witness, const instant *at, const entry *delivery, bool is_on_time);
/* The states from the cursor on, made ready for a trial. */
sight *member_sights(member *other, ghost_time time, size_t *count);
void member_move_cursor(member *other, size_t by, const claim *said);
void member_end_instant(seat *witness, member *other, ghost_time time);
/* What is agreed between the states from `first` on, for a peer that is offered a bond. */
mate member_as_mate(const seat *witness, const member *other, size_t first, uint32_t echoed, ghost_time time);

/* application.c: what the subject is asked by its application, and what it tells it. */
void application_command(seat *witness, const entry *asked);
void application_judge_move(seat *witness, const moment *now, const wire_move *move);
void application_judge_change(seat *witness, const instant *at, const wire_grounds *change);
/* `moved_before` is the frame of its newest move as the instant began; negative if that is not known. */
void application_judge_rest(seat *witness, const instant *at, bool is_clear, int64_t moved_before);

/* advance.c */
/* `next` is the message that follows the advance in this instant, or NULL. False if no advance was told. */
bool advance_judge(seat *witness, const instant *at, const wire_ghost_message *next);
/* Takes an advance of a frame below `before` on trust, where messages are missing. False if there is none. */
bool advance_on_trust(seat *witness, const instant *at, uint32_t before);
void advance_untold(seat *witness, uint32_t frame);

/* deadline.c: what is due by `time`, and is not done. */
void deadlines_judge(seat *witness, ghost_time time);
/* `waiting` is the frame that was open when the instant began; frame 0 if none was. */
void deadlines_judge_publishing(seat *witness, ghost_time time, const stance *waiting, const stance *before);
/* Whether that state of a teammate keeps the subject from advancing if an opponent is near. */
fact holds_back(const seat *witness, const sight *seen, const stance *own, const stance *before);

#endif
