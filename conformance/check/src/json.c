/* The JSON report of `check`. Its long lists are written an item at a time, so memory does not grow with
 * them. */
#include "check/result.h"
#include "support/address.h"
#include "support/output.h"

#include <inttypes.h>

enum {
    REPORT_VERSION = 1
};

typedef struct json_stream {
    FILE *out;
    size_t members, items;
    bool out_of_memory;
} json_stream;

/* Takes the reference. */
static void put(json_stream *stream, json_t *value)
{
    if (!value || (json_dumpf(value, stream->out, JSON_ENCODE_ANY) != 0 && !ferror(stream->out)))
        stream->out_of_memory = true;
    json_decref(value);
}

static void put_key(json_stream *stream, const char *key)
{
    fprintf(stream->out, "%s\n  \"%s\": ", stream->members++ ? "," : "{", key);
}

static void put_member(json_stream *stream, const char *key, json_t *value)
{
    put_key(stream, key);
    put(stream, value);
}

static void put_count(json_stream *stream, const char *key, uint64_t count)
{
    put_member(stream, key, json_integer((json_int_t)count));
}

static void begin_list(json_stream *stream, const char *key)
{
    put_key(stream, key);
    fputc('[', stream->out);
    stream->items = 0;
}

static void put_item(json_stream *stream, json_t *value)
{
    fputs(stream->items++ ? ",\n    " : "\n    ", stream->out);
    put(stream, value);
}

static void end_list(json_stream *stream)
{
    fputs(stream->items ? "\n  ]" : "]", stream->out);
}

static json_t *game_json(uint32_t game)
{
    return json_sprintf("%08" PRIx32, game);
}

static json_t *violation_json(const judge_violation *violation)
{
    json_t *evidence = json_array();
    for (size_t i = 0; i < JUDGE_MAX_EVIDENCE; i++) {
        if (violation->evidence[i] &&
            json_array_append_new(evidence, json_integer((json_int_t)violation->evidence[i])) != 0) {
            json_decref(evidence);
            return NULL;
        }
    }
    return json_pack("{ss sI si so so so}", "requirement", requirements[violation->requirement].id, "packet",
                     (json_int_t)violation->packet, "peer", violation->peer, "game",
                     game_json(violation->game), "message", output_json_text(violation->message), "evidence",
                     evidence);
}

static json_t *divergence_json(const judge_event *event)
{
    return json_pack("{sI so s[ii] sI}", "packet", (json_int_t)event->packet, "game", game_json(event->game),
                     "peers", event->peer, event->subject, "frame", (json_int_t)event->frame);
}

static json_t *requirement_json(size_t id, const judge_tally *tally)
{
    return json_pack("{ss ss ss sI sI sI ss}", "id", requirements[id].id, "level", requirements[id].level,
                     "outcome", check_outcome_name(judge_outcome_of(tally)), "held", (json_int_t)tally->held,
                     "violated", (json_int_t)tally->violated, "undecidable", (json_int_t)tally->undecidable,
                     "text", requirements[id].text);
}

static json_t *peer_json(const judge_peer_report *peer)
{
    static const char *const modes[] = {"open", "keyed", "signed"};
    json_t *outcomes = json_object();
    for (size_t id = 0; id < REQUIREMENT_COUNT; id++) {
        const char *outcome = check_outcome_name(judge_outcome_of(&peer->tallies[id]));
        if (requirements[id].is_must &&
            json_object_set_new(outcomes, requirements[id].id, json_string(outcome))) {
            json_decref(outcomes);
            return NULL;
        }
    }
    char address[ADDRESS_TEXT_SIZE];
    return json_pack("{so si ss so sI so}", "game", game_json(peer->game), "peer", peer->peer, "trust",
                     modes[peer->trust], "address",
                     peer->datagrams ? json_string(address_format(&peer->address, address)) : json_null(),
                     "datagrams", (json_int_t)peer->datagrams, "outcomes", outcomes);
}

static void put_totals(json_stream *stream, const check_result *result)
{
    judge_totals totals = judge_get_totals(result->input.engine);
    put_count(stream, "report_version", REPORT_VERSION);
    put_count(stream, "spec_version", WIRE_VERSION);
    put_member(stream, "suite_version", json_string(GHOST_VERSION_STRING));
    put_member(stream, "source", output_json_text(reading_name(&result->input)));
    put_member(stream, "verdict", json_string(check_verdict_name(result)));
    put_member(stream, "error", result->failed ? json_string(result->failure.text) : json_null());
    put_count(stream, "packets", capture_get_totals(result->input.source).packets);
    put_count(stream, "datagrams", totals.datagrams);
    put_count(stream, "games", totals.games);
    put_count(stream, "copies", totals.copies);
    put_count(stream, "truncated", totals.truncated);
    put_count(stream, "malformed", totals.malformed);
    put_count(stream, "unauthentic", totals.unauthentic);
    put_count(stream, "unverified", totals.unverified);
    put_count(stream, "missing", totals.missing);
    put_member(stream, "set_aside",
               json_pack("{sI sI sI sI}", "cut", (json_int_t)totals.set_aside[SET_ASIDE_CUT], "wrong_mac",
                         (json_int_t)totals.set_aside[SET_ASIDE_WRONG_MAC], "stray",
                         (json_int_t)totals.set_aside[SET_ASIDE_STRAY], "unknown_critical",
                         (json_int_t)totals.set_aside[SET_ASIDE_UNKNOWN_CRITICAL]));
    const ghost_peer_id *tested = judge_tested(result->input.engine);
    put_member(stream, "scripted_but", tested ? json_integer(*tested) : json_null());
    put_count(stream, "violation_count", result->violation_count);
}

static void put_findings(json_stream *stream, const check_result *result)
{
    begin_list(stream, "violations");
    for (size_t i = 0; i < result->kept_count; i++)
        put_item(stream, violation_json(&result->kept[i]));
    end_list(stream);

    put_count(stream, "divergence_count", result->divergence_count);
    begin_list(stream, "divergences");
    for (size_t i = 0; i < result->divergence_count && i < CHECK_MAX_DIVERGENCES; i++)
        put_item(stream, divergence_json(&result->divergences[i]));
    end_list(stream);

    begin_list(stream, "unmet");
    for (size_t i = 0; i < result->unmet_count; i++)
        put_item(stream, json_string(result->unmet[i].text));
    end_list(stream);

    begin_list(stream, "undecided");
    for (size_t i = 0; i < result->undecided_count; i++)
        put_item(stream, json_string(result->undecided[i].text));
    end_list(stream);

    static const char *const gaps[] = {[CHECK_NEEDS_RUN] = "needs-run",
                                       [CHECK_NOT_EXERCISED] = "not-exercised",
                                       [CHECK_NOT_DECIDED] = "undecidable"};
    begin_list(stream, "not_judged");
    for (requirement_id id = 0; id < REQUIREMENT_COUNT; id++)
        if (check_gap_of(result, id))
            put_item(stream,
                     json_pack("{ss ss}", "id", requirements[id].id, "why", gaps[check_gap_of(result, id)]));
    end_list(stream);

    begin_list(stream, "missing_evidence");
    error_line line;
    for (size_t index = 0; reading_missing_evidence(&result->input, index, &line); index++)
        put_item(stream, json_string(line.text));
    end_list(stream);
}

static void put_outcomes(json_stream *stream, const check_result *result)
{
    begin_list(stream, "requirements");
    for (size_t id = 0; id < REQUIREMENT_COUNT; id++)
        if (requirements[id].is_must)
            put_item(stream, requirement_json(id, &result->tallies[id]));
    end_list(stream);

    begin_list(stream, "peers");
    judge_peer_report peer;
    for (size_t index = 0; judge_get_peer(result->input.engine, index, &peer); index++)
        if (check_judges_peer(result, peer.peer))
            put_item(stream, peer_json(&peer));
    stream->out_of_memory |= stream->items != result->peer_count;
    end_list(stream);
}

bool check_write_json(const char *path, const check_result *result, error_line *error)
{
    json_stream stream = {.out = output_open(path, error)};
    if (!stream.out)
        return false;
    put_totals(&stream, result);
    put_findings(&stream, result);
    put_outcomes(&stream, result);
    const char *key;
    json_t *value;
    json_object_foreach(result->request ? result->request->extra : NULL, key, value)
        put_member(&stream, key, json_incref(value));
    fputs("\n}\n", stream.out);
    return output_close(stream.out, path, error) &&
           (!stream.out_of_memory || error_set(error, "out of memory"));
}
