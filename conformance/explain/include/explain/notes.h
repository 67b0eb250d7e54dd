/* Notes on the datagrams of a kept trace: what is wrong with each, and what it shows to have been decided. */
#ifndef EXPLAIN_NOTES_H
#define EXPLAIN_NOTES_H

#include "explain/incidents.h"
#include "trace/kept_play.h"

typedef enum note_kind {
    NOTE_MALFORMED,
    NOTE_FOREIGN,
    NOTE_TRUNCATED,
    NOTE_DAMAGED,
    NOTE_GLUED,
    NOTE_CRITICAL,
    NOTE_DUPLICATE,
    NOTE_MISSING,
    NOTE_LOST,
    NOTE_RETRANSMISSION,
    NOTE_REORDERED,
    NOTE_ALTERED,
    NOTE_BAD_MAC,
    NOTE_BAD_SIGNATURE,
    NOTE_MEMBERSHIP,
    NOTE_RELAYING,
    NOTE_GAP,
    NOTE_VIOLATION,
    NOTE_ENGINE_STOPPED,
    NOTE_SCRIPTED,
    NOTE_UNREADABLE,
    NOTE_MISMATCH,
    NOTE_BOOT,
    NOTE_DROP,
    NOTE_RESPAWN,
    NOTE_BAN,
    NOTE_SKIP,
    NOTE_TEAM,
    NOTE_REFUSAL,
    NOTE_LONG_WAIT,
    NOTE_DIVERGED,
    NOTE_CAUSE,
    NOTE_KIND_COUNT,
    FIRST_GHOST_NOTE = NOTE_UNREADABLE /* those before it are of I3P */
} note_kind;

/* Wireshark's filters hold these numbers, so they never change. */
typedef enum note_event {
    EVENT_NONE,
    EVENT_JOIN,
    EVENT_LEAVE,
    EVENT_REMOVE,
    EVENT_GAP,
    EVENT_RELAY,
    EVENT_BOOT,
    EVENT_DROP,
    EVENT_RESPAWN,
    EVENT_BAN,
    EVENT_SKIP,
    EVENT_BOND,
    EVENT_UNBOND,
    EVENT_REFUSE,
    EVENT_UNREFUSE,
    EVENT_DIVERGE
} note_event;

typedef struct note {
    struct note *next;
    const char *text;
    const requirement *broken; /* or NULL */
    note_kind kind;
    note_event event;
    uint16_t offset, size;       /* of the bytes that it is about */
    ghost_peer_id peer, subject; /* of an event or violation */
    uint32_t evidence[JUDGE_MAX_EVIDENCE];
    uint32_t
        value; /* a divergence's frame, a long wait's microseconds, the datagrams lost, or an explain_cause */
} note;

static inline const note *first_note(const kept_datagram *datagram)
{
    return datagram->rare->notes;
}

/* Makes a whole kept trace and its notes. It also gives each play that has decisions its headline. */
typedef struct notebook notebook;

/* NULL if memory ran out. */
notebook *notebook_create(void);
void notebook_destroy(notebook *book);
kept_trace *notebook_trace(notebook *book);

/* As kept_add or kept_add_quoted, with `opened` set. `size` is the datagram's as it was sent. NULL once
 * memory has run out, here or in one of the functions below. */
kept_datagram *notebook_add_datagram(notebook *book, const trace_datagram *datagram, size_t size,
                                     bool is_quoted);

/* Each adds to the end of a datagram's notes. */
note *notebook_add_note(notebook *book, kept_datagram *on, note_kind kind, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* Like a quoted one it changes nothing, and its faults are nobody's. */
kept_datagram *notebook_add_damaged(notebook *book, const trace_datagram *datagram, size_t size,
                                    const char *cause);
void notebook_add_violation(notebook *book, kept_datagram *on, const judge_violation *violation);
/* Drops and respawns are passed over, since they are noted without a judge. */
void notebook_add_event(notebook *book, kept_datagram *on, const judge_event *event);
/* What a survey tells its listener. A cause goes on the datagram that first showed the drop. */
void notebook_add_wait(notebook *book, kept_datagram *on, const symptom *wait);
void notebook_add_cause(notebook *book, const symptom *drop);

#endif
