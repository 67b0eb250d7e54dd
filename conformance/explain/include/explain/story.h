/* One peer's story: the events and violations that concern it, and the cause of each drop of it.
 *
 * It is made in one pass, from a judge's findings and the datagrams of that judge's trace. */
#ifndef EXPLAIN_STORY_H
#define EXPLAIN_STORY_H

#include "rules/findings.h"
#include "support/list.h"
#include "trace/kept.h"

typedef enum explain_cause {
    CAUSE_UNKNOWN,
    CAUSE_SLOW_LINK,
    CAUSE_LOSSY_LINK,
    CAUSE_DEAD_LINK,
    CAUSE_SILENT_PEER,
    CAUSE_SLOW_APPLICATION,
    CAUSE_HELD_UP,
    CAUSE_WITHHELD_REVEAL,
    CAUSE_NO_ECHOES,
    CAUSE_CHEAT,
    CAUSE_RACING_CLOCK,
    CAUSE_FAR_AHEAD,
    CAUSE_UNREADABLE_MESSAGE,
    CAUSE_REFUSAL,
    CAUSE_LEFT,
    CAUSE_MOVED_AWAY,
    CAUSE_DROPPER_FAULT,
    CAUSE_COUNT
} explain_cause;

/* How far a fault of the network reaches. */
typedef enum explain_place {
    PLACE_NONE, /* it is not the network's, or no third peer tells */
    PLACE_LINK,
    PLACE_PEER,
    PLACE_DROPPER
} explain_place;

typedef struct diagnosis {
    explain_cause cause;
    explain_place place;
    char text[2 * JUDGE_MESSAGE_SIZE];
} diagnosis;

typedef struct story_entry {
    bool is_violation;
    union {
        judge_event event;
        judge_violation violation;
    };
    /* For a drop of the peer. */
    const kept_game *game; /* set with the grounds, which are zeros until they are seen */
    wire_grounds grounds;
    bool is_diagnosed;
    diagnosis diagnosis;
} story_entry;

typedef enum standing_kind {
    STANDING_ACTIVE,
    STANDING_GHOST,
    STANDING_BOOTED,
    STANDING_BANNED
} standing_kind;

/* How another peer's newest message treats the peer. */
typedef struct story_standing {
    int64_t key; /* for the order of game and id */
    const kept_game *game;
    ghost_peer_id by;
    standing_kind kind;
    wire_grounds grounds; /* its newest of any type, or zeros */
    uint32_t message_number, grounds_number;
} story_standing;

typedef struct peer_story {
    ghost_peer_id peer;
    LIST(story_entry) entries;
    LIST(story_standing) standings;
    uint64_t left_out; /* entries beyond the limits */
} peer_story;

/* NULL if memory ran out. */
peer_story *story_create(ghost_peer_id peer);
void story_destroy(peer_story *story);

/* The judge's two callbacks, and the `datagram` of a listener to its trace. The context is the story. */
void story_add_violation(void *context, const judge_violation *violation);
void story_add_event(void *context, const judge_event *event);
void story_add_datagram(void *context, const trace_datagram *datagram);
/* Call it after each packet of the capture. False if memory ran out or passed its limit. */
bool story_end_packet(peer_story *story, uint64_t packet, error_line *error);
/* After this every drop has its diagnosis. */
void story_end(peer_story *story);

/* Whether anything in the capture names the peer. */
bool story_has_peer(const peer_story *story);
/* The respawn that ends a drop, or NULL. */
const judge_event *story_respawn_after(const peer_story *story, const story_entry *drop);

static inline bool story_is_drop(const peer_story *story, const story_entry *entry)
{
    return !entry->is_violation && entry->event.kind == JUDGE_DROP && entry->event.subject == story->peer;
}

/* As reports give them. PLACE_NONE has NULL. */
const char *cause_name(explain_cause cause);
const char *place_name(explain_place place);
const char *standing_name(standing_kind kind);

#endif
