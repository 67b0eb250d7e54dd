/* Gathers symptoms, and has each diagnosed once the seconds after it have been seen. */
#include "cause/flight.h"
#include "incidents/fold.h"
#include "trace/trace.h"

#include <stdio.h>

enum {
    /* Messages that an outage has held up still have this long to show what their origin was doing. */
    HINDSIGHT = 7 * SECOND,
    KEPT_SPAN = HINDSIGHT + LOOK_BACK + 2 * SECOND,
    WAITS_JOIN_WITHIN = SECOND / 2,
    VIOLATIONS_JOIN_WITHIN = 3 * SECOND,
    PACKETS_BETWEEN_REVIEWS = 2048,
    MOST_SYMPTOMS = 50000,
    MOST_SEARCHED = 512, /* symptoms, for one to join */
    MOST_VIOLATIONS = 2048,
    MOST_RECORDS = 4000000
};

typedef struct surveyor {
    capture_survey survey; /* first, so that each is the other's address */
    survey_settings settings;
    recent_trace recent;
    timed_violations violations;
    size_t diagnosed, packets;
    int64_t first_ns;
    bool has_begun, out_of_memory;
} surveyor;

static void set_clock(surveyor *self, uint64_t packet, int64_t time_ns)
{
    if (!self->has_begun)
        self->first_ns = time_ns;
    self->has_begun = true;
    self->survey.now.packet = packet;
    self->survey.now.capture_us = moment_capture_us(time_ns, self->first_ns);
}

static symptom *add_symptom(surveyor *self, const symptom *seen)
{
    ghost_peer_id only = self->settings.peer;
    if (only && seen->peer != only && seen->subject != only)
        return NULL;
    if (self->settings.is_for_drops && seen->kind != SYMPTOM_DROP && seen->kind != SYMPTOM_BAN)
        return NULL;
    /* Waits are the most, and must not crowd out the drops. */
    if (self->survey.symptoms.count >= MOST_SYMPTOMS / (seen->kind == SYMPTOM_WAIT ? 2 : 1)) {
        self->survey.left_out++;
        return NULL;
    }
    symptom *added = list_add(&self->survey.symptoms);
    self->out_of_memory |= !added;
    if (added) {
        *added = *seen;
        added->first_packet = seen->at.packet;
        added->replay_as = peer_to_replay(&self->recent, seen);
    }
    return added;
}

/* The newest symptom of the same kind and parties, or NULL. */
static symptom *find_like(surveyor *self, const symptom *seen)
{
    size_t count = self->survey.symptoms.count;
    for (size_t i = count; i-- > 0 && count - i <= MOST_SEARCHED;) {
        symptom *known = &self->survey.symptoms.items[i];
        if (known->kind == seen->kind && known->game == seen->game && known->peer == seen->peer &&
            known->subject == seen->subject && known->requirement == seen->requirement)
            return known;
    }
    return NULL;
}

static moment now_at(const surveyor *self, ghost_time game_time)
{
    return (moment){self->survey.now.packet, self->survey.now.capture_us, game_time};
}

static void add_wait(surveyor *self, const recent_game *game, ghost_peer_id waiter, ghost_peer_id awaited,
                     standstill wait)
{
    ghost_time length = wait.to - wait.from;
    symptom seen = {.kind = SYMPTOM_WAIT,
                    .game = game->id,
                    .peer = waiter,
                    .subject = awaited,
                    .start = recent_moment(game, wait.from),
                    .at = now_at(self, wait.to + game->epoch),
                    .frame = wait.frame,
                    .first_wait_us = length};
    seen.start.game_us = wait.from + game->epoch;
    if (self->settings.on_wait)
        self->settings.on_wait(self->settings.listener.context, &seen);
    symptom *known = find_like(self, &seen);
    if (!known || (size_t)(known - self->survey.symptoms.items) < self->diagnosed ||
        seen.start.game_us - known->start.game_us > WAITS_JOIN_WITHIN)
        known = add_symptom(self, &seen);
    if (!known)
        return;
    known->at = seen.at;
    known->count++;
    known->waited_us += length;
    known->longest_wait_us = max_of(known->longest_wait_us, length);
}

/* A move reports the wait of the frame before it. */
static void add_plain_wait(surveyor *self, const recent_game *game, ghost_peer_id origin,
                           const recent_message *move)
{
    const recent_peer *peer = recent_find_peer(game, origin);
    const recent_message *opening = opening_of(peer, move->frame);
    ghost_time opened = opening ? opening->time : move->time;
    played_frame frame = frame_at(peer, opened - 1);
    bool is_shown = frame.has_wait && frame.next_opening == opening;
    ghost_time advanced = is_shown ? frame.advanced : opened;
    bool was_dropped;
    ghost_peer_id awaited = awaited_until(peer, advanced, &was_dropped);
    if (!was_dropped)
        add_wait(self, game, origin, awaited,
                 (standstill){is_shown ? frame.opening->frame : 0, advanced - move->wait, advanced});
}

static void add_pipelined_waits(surveyor *self, const recent_game *game, ghost_peer_id origin,
                                const recent_message *message)
{
    const recent_peer *peer = recent_find_peer(game, origin);
    /* A message that comes late may be all that the next one lacked. */
    const recent_message *end = peer->messages.items + peer->messages.count;
    for (const recent_message *at = message; at < end && at <= message + 1; at++) {
        standstill wait = standstill_before(game, peer, at);
        wait = wait.frame ? wait : lag_before(game, peer, at);
        if (!wait.frame)
            continue;
        frame_step step = slowest_step(game, peer, wait.frame, wait.to);
        add_wait(self, game, origin, step.peer == origin ? step.waiter : step.peer, wait);
    }
    /* That makes every wait longer, and none of them stands out. */
    ghost_peer_id waiter = 0;
    ghost_time late = steady_lateness(game, peer, message, &waiter);
    if (late)
        add_wait(self, game, waiter, origin,
                 (standstill){message->frame, message->time - late, message->time});
}

static void on_message(void *context, const recent_game *game, ghost_peer_id origin,
                       const recent_message *message, const wire_ghost_message *ghost)
{
    surveyor *self = context;
    if (ghost->pipelined)
        add_pipelined_waits(self, game, origin, message);
    else if (message->wait >= LONG_WAIT_FRAMES * (ghost_time)game->parameters.frame_period)
        add_plain_wait(self, game, origin, message);
    moment when = now_at(self, message->time + game->epoch);
    for (const wire_grounds *grounds = ghost->grounds; grounds < ghost->grounds + ghost->grounds_count;
         grounds++)
        if (grounds->type == WIRE_DROP)
            add_symptom(self, &(symptom){SYMPTOM_DROP, game->id, origin, grounds->peer, when, when,
                                         grounds->frame, grounds->reason, .grounds = *grounds});
    const recent_listener *listener = &self->settings.listener;
    if (listener->on_message)
        listener->on_message(listener->context, game, origin, message, ghost);
}

void survey_add_datagram(void *context, const trace_datagram *datagram)
{
    surveyor *self = context;
    set_clock(self, datagram->packet->number, datagram->packet->time_ns);
    const recent_game *game = recent_add(&self->recent, datagram, self->survey.now);
    self->survey.now.game_us = game ? datagram->time + game->epoch : MOMENT_NO_GAME_TIME;
    self->survey.has_rows |= datagram->link && datagram->row;
}

bool survey_too_little_evidence(const capture_survey *survey, judge *engine, size_t index, error_line *line)
{
    char reason[TRACE_LINE_SIZE];
    if (trace_too_little_evidence(judge_trace(engine), NULL, index, reason))
        error_set(line, "%s", reason);
    else if (!index && !survey->has_rows)
        error_set(line,
                  "no whole datagram from one peer to another was captured; capture at a player's host");
    else
        return false;
    return true;
}

static void add_divergence(surveyor *self, const judge_event *event)
{
    moment when = now_at(self, event->game_time);
    symptom seen = {SYMPTOM_DIVERGENCE,   event->game, event->peer, event->subject, when, when,
                    .frame = event->frame};
    seen.diagnosis = (diagnosis){.cause = CAUSE_DIVERGED, .culprit = event->peer, .other = event->subject};
    snprintf(seen.diagnosis.text, sizeof seen.diagnosis.text,
             "The digests of peers %u and %u first differ after frame %u. Their games computed different "
             "states, or "
             "one of them missed a move.",
             event->peer, event->subject, event->frame);
    add_symptom(self, &seen);
}

void survey_add_event(void *context, const judge_event *event)
{
    surveyor *self = context;
    if (event->kind == JUDGE_DIVERGED)
        add_divergence(self, event);
    bool is_timeout = event->kind == JUDGE_REMOVED && event->reason == GHOST_REASON_TIMEOUT;
    if (!is_timeout && event->kind != JUDGE_BAN && event->kind != JUDGE_GAP)
        return;
    moment when = now_at(self, event->game_time);
    symptom_kind kind = event->kind == JUDGE_BAN ? SYMPTOM_BAN : SYMPTOM_GAP;
    add_symptom(self, &(symptom){is_timeout ? SYMPTOM_TIMEOUT : kind, event->game, event->peer,
                                 event->subject, when, when, event->frame, .reason = event->reason});
}

/* One fault can be proved in every frame. A few proofs a second are enough to blame a drop on. */
static void keep_proof(surveyor *self, const judge_violation *violation, ghost_time time)
{
    size_t alike = 0;
    for (size_t i = self->violations.count; i-- > 0 && self->violations.items[i].time > time - SECOND / 4;)
        alike += self->violations.items[i].violation.requirement == violation->requirement &&
                 self->violations.items[i].violation.peer == violation->peer;
    if (self->violations.count == MOST_VIOLATIONS ||
        (alike >= 8 && !is_permission_to_drop(violation->requirement)))
        return;
    timed_violation *kept = list_add(&self->violations);
    self->out_of_memory |= !kept;
    if (kept)
        *kept = (timed_violation){time, *violation};
}

/* Some rules forbid just what a cause describes, whether or not anybody waits or drops the peer for it. */
static explain_cause cause_proved_by(requirement_id rule)
{
    if (rule == REQ_LOCKSTEP_3 || rule == REQ_PIPELINE_7)
        return CAUSE_WITHHELD_REVEAL;
    return rule == REQ_CATCHUP_3 ? CAUSE_RACING_CLOCK : CAUSE_VIOLATION;
}

void survey_add_violation(void *context, const judge_violation *violation)
{
    surveyor *self = context;
    const recent_game *game = recent_find_game(&self->recent, violation->game);
    if (game)
        keep_proof(self, violation, game->newest);
    moment when = now_at(self, game ? game->newest + game->epoch : MOMENT_NO_GAME_TIME);
    symptom seen = {SYMPTOM_VIOLATION, violation->game, violation->peer,
                    .start = when,     .at = when,      .requirement = violation->requirement};
    symptom *known = find_like(self, &seen);
    if (!known || when.capture_us - known->at.capture_us > VIOLATIONS_JOIN_WITHIN) {
        seen.diagnosis =
            (diagnosis){.cause = cause_proved_by(violation->requirement), .culprit = violation->peer};
        snprintf(seen.diagnosis.text, sizeof seen.diagnosis.text, "Packet %llu shows a violation of %s: %s.",
                 (unsigned long long)violation->packet, requirements[violation->requirement].id,
                 violation->message);
        known = add_symptom(self, &seen);
    }
    if (known) {
        known->at = when;
        known->count++;
    }
}

/* A capture's first second may not tell how often the timestamps have wrapped. */
static void unwrap(const recent_game *game, moment *when)
{
    ghost_time now = game->newest + game->epoch;
    when->game_us = now + wire_signed((uint32_t)when->game_us - (uint32_t)now);
}

/* Diagnoses the symptoms that have had this much hindsight. */
static void diagnose(surveyor *self, ghost_time hindsight)
{
    bool is_waiting = false;
    for (size_t i = self->diagnosed; i < self->survey.symptoms.count; i++) {
        symptom *effect = &self->survey.symptoms.items[i];
        const recent_game *game =
            effect->diagnosis.text[0] ? NULL : recent_find_game(&self->recent, effect->game);
        if (game) {
            unwrap(game, &effect->start);
            unwrap(game, &effect->at);
        }
        if (game && hindsight && game->newest + game->epoch - effect->at.game_us < hindsight) {
            is_waiting = true;
        } else if (game) {
            cause_diagnose(&self->survey, game, &self->violations, effect);
            if (effect->kind == SYMPTOM_DROP && self->settings.on_diagnosed_drop)
                self->settings.on_diagnosed_drop(self->settings.listener.context, effect);
        }
        if (!is_waiting)
            self->diagnosed = i + 1;
    }
}

static void forget_violations(surveyor *self)
{
    size_t kept = 0;
    list_each(const timed_violation, proof, &self->violations) {
        const recent_game *game = recent_find_game(&self->recent, proof->violation.game);
        if (game && llabs(game->newest - proof->time) <= KEPT_SPAN)
            self->violations.items[kept++] = *proof;
    }
    self->violations.count = kept;
}

/* Where the traffic is too dense to keep it all, it makes do with less time on both sides of a symptom. */
static void review(surveyor *self)
{
    for (ghost_time share = 1; share == 1 || self->recent.records > MOST_RECORDS * 3 / 4; share *= 2) {
        diagnose(self, HINDSIGHT / share);
        recent_forget(&self->recent, KEPT_SPAN / share - 1);
    }
    forget_violations(self);
    self->packets = 0;
}

static bool has_memory(const surveyor *self, error_line *error)
{
    return (!self->out_of_memory && !self->recent.out_of_memory) || error_set(error, "out of memory");
}

bool survey_end_packet(capture_survey *survey, uint64_t packet, int64_t time_ns, error_line *error)
{
    surveyor *self = (surveyor *)survey;
    set_clock(self, packet, time_ns);
    /* Forgetting takes time for each record, so the more there are, the less often. */
    if (++self->packets > PACKETS_BETWEEN_REVIEWS + self->recent.records / 64 ||
        self->recent.records > MOST_RECORDS)
        review(self);
    return has_memory(self, error);
}

void survey_diagnose_rest(capture_survey *survey)
{
    diagnose((surveyor *)survey, 0);
}

bool survey_end(capture_survey *survey, error_line *error)
{
    surveyor *self = (surveyor *)survey;
    diagnose(self, 0);
    self->out_of_memory |= !fold_symptoms(survey, &self->settings);
    return has_memory(self, error);
}

capture_survey *survey_create(const survey_settings *settings)
{
    surveyor *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    if (settings)
        self->settings = *settings;
    self->recent.listener = (recent_listener){self, on_message};
    self->survey.recent = &self->recent;
    return &self->survey;
}

void survey_destroy(capture_survey *survey)
{
    surveyor *self = (surveyor *)survey;
    if (!self)
        return;
    recent_release(&self->recent);
    free(self->violations.items);
    free(survey->symptoms.items);
    free(survey->incidents.items);
    free(self);
}
