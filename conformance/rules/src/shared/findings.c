/* Violations, events and tallies on their way to the user. */
#include "shared/notes.h"

#include <stdio.h>

enum {
    MAX_DEFERRED = 8
};

typedef struct deferred_violation {
    struct deferred_violation *next;
    ghost_time time;
    trace_peer *blamed;
    requirement_id rule;
    uint64_t evidence[2];
    char message[JUDGE_MESSAGE_SIZE];
} deferred_violation;

void judge_cite(trace *traffic, uint64_t packet)
{
    rules *judging = traffic->notes.reader;
    for (size_t i = 0; i < judging->citation_count; i++)
        if (judging->citations[i] == packet)
            return;
    if (packet && packet != traffic->packet && judging->citation_count < JUDGE_MAX_EVIDENCE)
        judging->citations[judging->citation_count++] = packet;
}

void judge_violated(trace_peer *peer, requirement_id rule, uint64_t evidence, const char *format, ...)
{
    trace *traffic = peer->game->trace;
    rules *judging = traffic->notes.reader;
    judge_violation violation = {
        .requirement = rule, .packet = traffic->packet, .game = peer->game->id, .peer = peer->id};
    judge_cite(traffic, evidence);
    memcpy(violation.evidence, judging->citations, judging->citation_count * sizeof *judging->citations);
    judging->citation_count = 0;
    /* A failed trace has lost track of something. */
    if (!is_judged(peer) || traffic->failure[0])
        return;
    judged_tally(peer, rule)->violated++;
    if (!judging->output.on_violation)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(violation.message, sizeof violation.message, format, arguments);
    va_end(arguments);
    judging->output.on_violation(judging->output.context, &violation);
}

void judge_tell(trace_peer *peer, const judge_decision *decision, const char *format, ...)
{
    trace *traffic = peer->game->trace;
    rules *judging = traffic->notes.reader;
    if (!judging->output.on_event)
        return;
    judge_event event = {.kind = decision->kind,
                         .packet = traffic->packet,
                         .game = peer->game->id,
                         .peer = peer->id,
                         .subject = decision->subject,
                         .frame = decision->frame,
                         .reason = decision->reason};
    trace_game_time(peer, decision->time, &event.game_time);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(event.message, sizeof event.message, format, arguments);
    va_end(arguments);
    judging->output.on_event(judging->output.context, &event);
}

void report_if_staying(trace_peer *staying, ghost_time time, trace_peer *blamed, requirement_id rule,
                       uint64_t evidence, const char *format, ...)
{
    trace *traffic = staying->game->trace;
    deferred_violation found = {
        .time = time, .blamed = blamed, .rule = rule, .evidence = {evidence, traffic->packet}};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(found.message, sizeof found.message, format, arguments);
    va_end(arguments);
    if (traffic->run) {
        judge_violated(blamed, rule, evidence, "%s", found.message);
        return;
    }
    deferred_violation **end = &notes_of(staying)->deferred;
    size_t count = 0;
    for (; *end; end = &(*end)->next)
        count++;
    if (time > notes_of(staying)->staying_until)
        judge_undecidable(blamed, rule);
    *end = count < MAX_DEFERRED ? trace_allocate_spare(traffic, sizeof found) : NULL;
    if (!*end)
        return;
    **end = found;
    peer_stayed_until(staying, notes_of(staying)->staying_until);
}

void peer_stayed_until(trace_peer *peer, ghost_time time)
{
    notes_of(peer)->staying_until = max_of(notes_of(peer)->staying_until, time);
    for (deferred_violation **at = &notes_of(peer)->deferred; *at;) {
        deferred_violation *violation = *at;
        if (violation->time > notes_of(peer)->staying_until) {
            at = &violation->next;
            continue;
        }
        judge_cite(peer->game->trace, violation->evidence[0]);
        judge_violated(violation->blamed, violation->rule, violation->evidence[1], "%s", violation->message);
        *at = violation->next;
        trace_release(peer->game->trace, violation);
    }
}

void peer_drop_deferred(trace_peer *peer)
{
    while (notes_of(peer)->deferred) {
        deferred_violation *violation = notes_of(peer)->deferred;
        notes_of(peer)->deferred = violation->next;
        trace_release(peer->game->trace, violation);
    }
}
