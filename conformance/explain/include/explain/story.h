/* One peer's story: the events and violations that concern it, and the cause of each drop of it.
 *
 * It is made in one pass, from a judge's findings and the datagrams of that judge's trace. */
#ifndef EXPLAIN_STORY_H
#define EXPLAIN_STORY_H

#include "explain/incidents.h"

typedef struct story_entry {
    bool is_violation;
    union {
        judge_event event;
        judge_violation violation;
    };
    moment when;
    /* For a drop of the peer, after story_end. The grounds are zeros if they were not seen. */
    wire_grounds grounds;
    diagnosis diagnosis;
    uint64_t respawn_packet; /* 0 if no respawn follows */
    ghost_time respawned_after;
    ghost_time hold_off; /* the least that it must keep pace to rejoin in range; 0 if it cannot */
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
    const recent_game *game;
    ghost_peer_id by;
    standing_kind kind;
    wire_grounds grounds; /* its newest of any type, or zeros */
    uint32_t message_number, grounds_number;
} story_standing;

typedef struct peer_story {
    ghost_peer_id peer;
    LIST(story_entry) entries;
    LIST(story_standing) standings;
    capture_survey *survey; /* of what concerns the peer */
    uint64_t left_out;      /* entries beyond the limits */
} peer_story;

/* Of the settings' peer, in their span of time. NULL if memory ran out. */
peer_story *story_create(const survey_settings *settings);
void story_destroy(peer_story *story);

/* The judge's two callbacks, and the `datagram` of a listener to its trace. The context is the story. */
void story_add_violation(void *context, const judge_violation *violation);
void story_add_event(void *context, const judge_event *event);
void story_add_datagram(void *context, const trace_datagram *datagram);
/* As survey_end_packet and survey_end. */
bool story_end_packet(peer_story *story, uint64_t packet, int64_t time_ns, error_line *error);
bool story_end(peer_story *story, error_line *error);

/* Whether anything in the capture names the peer. */
bool story_has_peer(const peer_story *story);

static inline bool story_is_drop(const peer_story *story, const story_entry *entry)
{
    return !entry->is_violation && entry->event.kind == JUDGE_DROP && entry->event.subject == story->peer;
}

const char *standing_name(standing_kind kind);

#endif
