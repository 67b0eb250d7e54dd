/* What went wrong in a capture, worst first. All that one cause led to is one incident.
 *
 * A survey is made in one pass, from a judge's findings and the datagrams of that judge's trace:
 *
 *     judge_settings settings = {survey, survey_add_violation, survey_add_event};
 *     trace_listen(judge_trace(engine), &(trace_listener){survey, .datagram = survey_add_datagram});
 *     survey_end_packet(...) after each packet, then survey_end(...) */
#ifndef EXPLAIN_INCIDENTS_H
#define EXPLAIN_INCIDENTS_H

#include "explain/cause.h"
#include "judge/judge.h"
#include "support/list.h"
#include "support/moment.h"
#include "support/path_list.h"
#include "trace/kept_recent.h"

/* From the mildest to the worst. */
typedef enum incident_kind {
    INCIDENT_STUTTER, /* long waits, and no drop */
    INCIDENT_VIOLATION,
    INCIDENT_DIVERGENCE, /* state digests differ */
    INCIDENT_GAP,
    INCIDENT_BOOT, /* or a drop for `clock`, `refusal` or `unreadable` */
    INCIDENT_TIMEOUT,
    INCIDENT_BAN
} incident_kind;

enum {
    SHORTEST_STUTTER = 100000, /* microseconds of waiting, in all */
    INCIDENT_MOST_VICTIMS = 64,
    INCIDENT_MOST_PACKETS = 16,
    INCIDENT_LINE_SIZE = 320
};

typedef struct incident {
    incident_kind kind; /* of the worst that happened in it */
    uint32_t game;
    diagnosis diagnosis; /* CAUSE_UNKNOWN: can't tell */
    char headline[INCIDENT_LINE_SIZE];
    moment start, end;
    size_t victim_count, packet_count;
    ghost_peer_id victims[INCIDENT_MOST_VICTIMS]; /* those who waited or were dropped, ascending */
    uint64_t packets[INCIDENT_MOST_PACKETS];      /* that show its first drops, violations and waits */
    uint64_t drops, violations, waits;            /* the waits are the long ones that ended with no drop */
    int64_t waited_us, longest_wait_us;
    ghost_peer_id shown_by;  /* the peer whose traffic shows it */
    ghost_peer_id replay_as; /* 0 if it has nothing to replay */
    uint64_t replay_at;
} incident;

typedef enum symptom_kind {
    SYMPTOM_WAIT, /* one peer's long waits for another, within half a second */
    SYMPTOM_DROP,
    SYMPTOM_BAN,
    SYMPTOM_GAP,
    SYMPTOM_TIMEOUT,
    SYMPTOM_VIOLATION,
    SYMPTOM_DIVERGENCE
} symptom_kind;

/* One thing that went wrong: `peer` waited for, dropped or lost `subject`, or broke a requirement. */
typedef struct symptom {
    symptom_kind kind;
    uint32_t game;
    ghost_peer_id peer, subject; /* the subject is 0 if it is unknown */
    moment start, at;            /* when the trouble behind it began, and when it showed */
    uint32_t frame, reason;      /* as in a judge_event; the frame is also that of a first wait */
    wire_grounds grounds;        /* of a drop; zeros if they were not seen */
    requirement_id requirement;
    uint64_t first_packet; /* that shows it */
    uint64_t count;        /* of waits or violations */
    int64_t waited_us, first_wait_us, longest_wait_us;
    ghost_peer_id replay_as; /* 0 if it has nothing to replay */
    diagnosis diagnosis;
    const incident
        *incident; /* NULL if it is routine, as a leave is, or outside the span that was asked for */
} symptom;

typedef struct survey_settings {
    ghost_peer_id peer;     /* only what concerns this peer; 0 for all */
    int64_t from_us, to_us; /* only incidents in this span of capture time; to_us is 0 for no end */
    recent_listener listener;
    /* Each may be NULL, and gets the listener's context. A wait is told of alone, as soon as it shows; a
     * drop once it has its diagnosis. */
    void (*on_wait)(void *context, const symptom *wait);
    void (*on_diagnosed_drop)(void *context, const symptom *drop);
    bool is_for_drops; /* keep and diagnose only drops and bans, which spares time and memory */
} survey_settings;

typedef struct capture_survey {
    /* Both are whole only after survey_end. */
    LIST(incident) incidents;
    LIST(symptom) symptoms; /* in the order of the capture */
    uint64_t left_out;      /* symptoms beyond the limit */
    moment now;             /* of the newest packet */
    recent_trace *recent;
    bool has_rows; /* some whole datagram went from one peer to another */
} capture_survey;

/* NULL if memory ran out. `settings` may be NULL. */
capture_survey *survey_create(const survey_settings *settings);
void survey_destroy(capture_survey *survey);

/* The context is the survey. */
void survey_add_violation(void *context, const judge_violation *violation);
void survey_add_event(void *context, const judge_event *event);
void survey_add_datagram(void *context, const trace_datagram *datagram);
/* Call it after each packet, of whatever protocol. Both are false if memory ran out. */
bool survey_end_packet(capture_survey *survey, uint64_t packet, int64_t time_ns, error_line *error);
bool survey_end(capture_survey *survey, error_line *error);
/* Diagnoses the symptoms that still wait for hindsight, as survey_end does. More packets may follow. */
void survey_diagnose_rest(capture_survey *survey);

/* Why the lack of an incident would not show a healthy game. Count `index` up from 0 until this is false. */
bool survey_too_little_evidence(const capture_survey *survey, judge *engine, size_t index, error_line *line);

const char *incident_kind_name(incident_kind kind);
typedef struct filter_text {
    char text[INCIDENT_LINE_SIZE];
} filter_text;

/* Wireshark's, for its traffic. Each of several files has its own packet numbers, so for them it goes by
 * time, from that of the first packet. */
filter_text incident_filter(const incident *which, path_list files, int64_t first_ns);
/* The `replay --save` command, with `path` quoted for a shell. The caller frees it. NULL if there is none. */
char *incident_replay_command(const incident *which, path_list files);

#endif
