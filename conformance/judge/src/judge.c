/* Feeds a trace to the rules, and reports what they found. */
#include "judge/witness.h"
#include "rules/rules.h"
#include "support/address.h"

#include <stdlib.h>

struct judge {
    trace *trace;
    rules *rules;
    trace_peer **listing; /* for judge_get_peer */
    size_t listed;
    judge_settings settings;
    bool has_scripted;
    ghost_peer_id tested;
    bool has_first_source;
    ghost_address first_source, source; /* of the first packet, and of the one at hand */
};

static bool is_scripted(const judge *engine, ghost_peer_id peer, const ghost_address *address)
{
    if (!engine->has_scripted || peer == engine->tested)
        return false;
    /* A joiner has no id yet. A tested peer's JOIN is the first packet, so its address tells. */
    return peer != WIRE_NOBODY || engine->tested == WIRE_SERVER ||
           !address_equal(address, &engine->first_source);
}

static void pass_on_violation(void *context, const judge_violation *violation)
{
    const judge *engine = context;
    if (!is_scripted(engine, violation->peer, &engine->source))
        engine->settings.on_violation(engine->settings.context, violation);
}

static void pass_on_event(void *context, const judge_event *event)
{
    const judge *engine = context;
    engine->settings.on_event(engine->settings.context, event);
}

judge *judge_create(const judge_settings *settings)
{
    judge *engine = calloc(1, sizeof *engine);
    if (!engine)
        return NULL;
    engine->trace =
        trace_create(&(trace_settings){settings->keys, settings->verify_mac, settings->verify_signature});
    engine->settings = *settings;
    rules_output output = {engine, settings->on_violation ? pass_on_violation : NULL,
                           settings->on_event ? pass_on_event : NULL};
    engine->rules = engine->trace ? rules_create(engine->trace, &output) : NULL;
    if (engine->rules)
        return engine;
    trace_destroy(engine->trace);
    free(engine);
    return NULL;
}

void judge_destroy(judge *engine)
{
    if (!engine)
        return;
    trace_release(engine->trace, (void *)engine->listing);
    rules_destroy(engine->rules);
    free(engine);
}

trace *judge_trace(judge *engine)
{
    return engine->trace;
}

bool judge_take_comment(judge *engine, const char *text, size_t size)
{
    if (engine->has_scripted)
        return false;
    engine->has_scripted = scripted_read_comment(text, size, &engine->tested);
    return engine->has_scripted;
}

const ghost_peer_id *judge_tested(const judge *engine)
{
    return engine->has_scripted ? &engine->tested : NULL;
}

bool judge_observe(judge *engine, const judge_packet *packet)
{
    engine->source = packet->source;
    if (!engine->has_first_source)
        engine->first_source = packet->source;
    engine->has_first_source = true;
    return trace_observe(engine->trace, packet);
}

const char *judge_failure(const judge *engine)
{
    return trace_failure(engine->trace);
}

size_t judge_first_datagram_size(const uint8_t *data, size_t captured, size_t size)
{
    return trace_first_datagram_size(data, captured, size);
}

judge_totals judge_get_totals(const judge *engine)
{
    return trace_get_totals(engine->trace);
}

bool judge_missing_evidence(const judge *engine, size_t index, char line[JUDGE_MESSAGE_SIZE])
{
    return trace_missing_evidence(engine->trace, index, line);
}

bool judge_witness_begin(judge *engine, const judge_subject *subject)
{
    return trace_run_begin(engine->trace, subject);
}

bool judge_witness_step(judge *engine, ghost_time now)
{
    return trace_run_step(engine->trace, now);
}

bool judge_witness_arrived(judge *engine, const judge_packet *packet)
{
    return trace_run_arrived(engine->trace, packet);
}

bool judge_witness_command(judge *engine, const judge_command *command)
{
    return trace_run_command(engine->trace, command);
}

bool judge_witness_sent(judge *engine, const judge_packet *packet)
{
    return trace_run_sent(engine->trace, packet);
}

bool judge_witness_event(judge *engine, const ghost_event *event)
{
    return trace_run_event(engine->trace, event);
}

bool judge_witness_settle(judge *engine)
{
    return trace_run_settle(engine->trace);
}

judge_outcome judge_outcome_of(const judge_tally *tally)
{
    if (tally->violated)
        return JUDGE_VIOLATED;
    if (tally->held)
        return JUDGE_HELD;
    return tally->undecidable ? JUDGE_UNDECIDABLE : JUDGE_NOT_EXERCISED;
}

bool judge_capture_can_confirm(requirement_id rule)
{
    /* They turn on what a peer did not receive, or on what it told its application. */
    static const requirement_id hidden[] = {
        REQ_WIRE_2,      REQ_WIRE_3,      REQ_WIRE_4,     REQ_WIRE_5,    REQ_LINK_4,     REQ_MATRIX_1,
        REQ_MATRIX_4,    REQ_DELIVER_1,   REQ_DELIVER_4,  REQ_DELIVER_5, REQ_FORWARD_4,  REQ_BOOTSTRAP_1,
        REQ_BOOTSTRAP_4, REQ_BOOTSTRAP_5, REQ_MEMBER_1,   REQ_MEMBER_3,  REQ_MEMBER_6,   REQ_MEMBER_8,
        REQ_MEMBER_9,    REQ_MEMBER_11,   REQ_KEYED_2,    REQ_SIGNED_2,  REQ_SIGNED_3,   REQ_SIGNED_5,
        REQ_CELL_2,      REQ_CELL_3,      REQ_CELL_4,     REQ_CELL_5,    REQ_LOCKSTEP_5, REQ_BOOT_7,
        REQ_RESPAWN_4,   REQ_DELIVER_6,   REQ_FORWARD_9,  REQ_MEMBER_15, REQ_STATE_7,    REQ_PIPELINE_1,
        REQ_PIPELINE_2,  REQ_PIPELINE_15, REQ_PIPELINE_17};
    for (size_t i = 0; i < sizeof hidden / sizeof *hidden; i++)
        if (hidden[i] == rule)
            return false;
    return true;
}

static uint64_t rank_of(const trace_peer *peer)
{
    return (uint64_t)peer->game->id << 32 | (uint64_t)peer->game->trust << 16 | peer->id;
}

static int compare_peers(const void *a, const void *b)
{
    uint64_t first = rank_of(*(trace_peer *const *)a);
    uint64_t second = rank_of(*(trace_peer *const *)b);
    return (first > second) - (first < second);
}

static void list_peers(judge *engine)
{
    trace *traffic = engine->trace;
    trace_release(traffic, (void *)engine->listing);
    engine->listed = 0;
    engine->listing = memory_allocate(traffic, POOL_LISTING, traffic->peer_count * sizeof(trace_peer *));
    if (!engine->listing)
        return;
    for (size_t i = 0; i < traffic->game_count; i++) {
        trace_peer *peer;
        for (uint32_t at = 0; (peer = id_map_next(&traffic->games[i]->peers, &at));)
            if (peer->is_subject ||
                (rules_have_judged(peer) && !is_scripted(engine, peer->id, &peer->address)))
                engine->listing[engine->listed++] = peer;
    }
    qsort((void *)engine->listing, engine->listed, sizeof(trace_peer *), compare_peers);
}

bool judge_get_peer(judge *engine, size_t index, judge_peer_report *report)
{
    if (!index || !engine->listing)
        list_peers(engine);
    if (index >= engine->listed)
        return false;
    const trace_peer *peer = engine->listing[index];
    *report = (judge_peer_report){.game = peer->game->id,
                                  .peer = peer->id,
                                  .trust = peer->game->trust,
                                  .address = peer->address,
                                  .datagrams = peer->datagrams,
                                  .tallies = rules_tallies(peer)};
    return true;
}
