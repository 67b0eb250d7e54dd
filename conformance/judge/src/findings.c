/* Violations, events and tallies on their way to the user. */
#include "engine.h"

#include <stdio.h>

enum {
    MAX_DEFERRED = 8
};

typedef struct deferred_violation {
    struct deferred_violation *next;
    ghost_time time;
    peer_record *blamed;
    requirement_id rule;
    uint64_t evidence[2];
    char message[JUDGE_MESSAGE_SIZE];
} deferred_violation;

static bool is_judged(const judge_peer *peer)
{
    return peer->is_subject || !peer->game->engine->witness;
}

static judge_tally *tally_of(judge_peer *peer, requirement_id rule)
{
    record_of(peer)->reported = true;
    return &record_of(peer)->tallies[rule];
}

void judge_held(judge_peer *peer, requirement_id rule)
{
    if (is_judged(peer))
        tally_of(peer, rule)->held++;
}

void judge_undecidable(judge_peer *peer, requirement_id rule)
{
    if (is_judged(peer))
        tally_of(peer, rule)->undecidable++;
}

void judge_cite(judge *engine, uint64_t packet)
{
    for (size_t i = 0; i < engine->citation_count; i++)
        if (engine->citations[i] == packet)
            return;
    if (packet && packet != engine->packet && engine->citation_count < JUDGE_MAX_EVIDENCE)
        engine->citations[engine->citation_count++] = packet;
}

void judge_violated(judge_peer *peer, requirement_id rule, uint64_t evidence, const char *format, ...)
{
    judge *engine = peer->game->engine;
    judge_violation violation = {
        .requirement = rule, .packet = engine->packet, .game = peer->game->id, .peer = peer->id};
    judge_cite(engine, evidence);
    memcpy(violation.evidence, engine->citations, engine->citation_count * sizeof *engine->citations);
    engine->citation_count = 0;
    /* A failed engine has lost track of something. */
    if (!is_judged(peer) || engine->failure[0])
        return;
    tally_of(peer, rule)->violated++;
    if (!engine->settings.on_violation)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(violation.message, sizeof violation.message, format, arguments);
    va_end(arguments);
    engine->settings.on_violation(engine->settings.context, &violation);
}

void judge_tell(judge_peer *peer, const judge_decision *decision, const char *format, ...)
{
    judge *engine = peer->game->engine;
    if (!engine->settings.on_event)
        return;
    judge_event event = {.kind = decision->kind,
                         .packet = engine->packet,
                         .game = peer->game->id,
                         .peer = peer->id,
                         .subject = decision->subject,
                         .frame = decision->frame,
                         .reason = decision->reason};
    judge_game_time(peer, decision->time, &event.game_time);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(event.message, sizeof event.message, format, arguments);
    va_end(arguments);
    engine->settings.on_event(engine->settings.context, &event);
}

void report_if_staying(peer_record *staying, ghost_time time, peer_record *blamed, requirement_id rule,
                       uint64_t evidence, const char *format, ...)
{
    judge *engine = engine_of(staying);
    deferred_violation **end = &staying->deferred;
    size_t count = 0;
    for (; *end; end = &(*end)->next)
        count++;
    if (time > staying->staying_until)
        judge_undecidable(&blamed->base, rule);
    deferred_violation *violation =
        count < MAX_DEFERRED ? judge_allocate_spare(engine, sizeof *violation) : NULL;
    if (!violation)
        return;
    *violation = (deferred_violation){
        .time = time, .blamed = blamed, .rule = rule, .evidence = {evidence, engine->packet}};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(violation->message, sizeof violation->message, format, arguments);
    va_end(arguments);
    *end = violation;
    peer_stayed_until(staying, staying->staying_until);
}

void peer_stayed_until(peer_record *peer, ghost_time time)
{
    peer->staying_until = max_of(peer->staying_until, time);
    for (deferred_violation **at = &peer->deferred; *at;) {
        deferred_violation *violation = *at;
        if (violation->time > peer->staying_until) {
            at = &violation->next;
            continue;
        }
        judge_cite(engine_of(peer), violation->evidence[0]);
        judge_violated(&violation->blamed->base, violation->rule, violation->evidence[1], "%s",
                       violation->message);
        *at = violation->next;
        judge_release(engine_of(peer), violation);
    }
}

void peer_drop_deferred(peer_record *peer)
{
    while (peer->deferred) {
        deferred_violation *violation = peer->deferred;
        peer->deferred = violation->next;
        judge_release(engine_of(peer), violation);
    }
}
