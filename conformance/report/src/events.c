#include "events.h"

#include "support/json_build.h"
#include "support/output.h"

#include <inttypes.h>

enum {
    MOST_OF_KIND = 1500,
    MOST_OF_REQUIREMENT = 100,
    MOST_NEAR_INCIDENT = 150,
    NEAR_US = 1000000
};

json_t *game_id_json(uint32_t id)
{
    return json_sprintf("%08" PRIx32, id);
}

static bool has_room(page_events *events, event_tally *tally, uint64_t most, uint32_t game, int64_t now_us)
{
    bool is_sampled = tally->offered++ % (tally->total / (most + 1) + 1) == 0;
    for (size_t i = 0; i < MOST_INCIDENTS && !is_sampled; i++) {
        const symptom *key = events->keys[i];
        if (key && key->game == game && llabs(now_us - key_time_us(key)) <= NEAR_US &&
            events->kept_near[i] < MOST_NEAR_INCIDENT) {
            events->kept_near[i]++;
            return true;
        }
    }
    events->left_out += !is_sampled;
    return is_sampled;
}

/* The page marks boots and timeouts apart from the routine drops and removals. */
static const char *kind_of(const judge_event *event)
{
    static const char *const names[] = {
        [JUDGE_JOINED] = "join",     [JUDGE_LEFT] = "leave",  [JUDGE_REMOVED] = "removal",
        [JUDGE_GAP] = "gap",         [JUDGE_DROP] = "drop",   [JUDGE_RELAYING] = "relay",
        [JUDGE_RESPAWN] = "respawn", [JUDGE_BAN] = "ban",     [JUDGE_SKIP] = "skip",
        [JUDGE_BOND] = "team",       [JUDGE_UNBOND] = "team", [JUDGE_REFUSE] = "refusal",
        [JUDGE_UNREFUSE] = "refusal"};
    if (event->kind == JUDGE_DROP && wire_reason_is_boot(event->reason))
        return "boot";
    if (event->kind == JUDGE_DROP &&
        (event->reason == GHOST_REASON_LEAVE || event->reason == GHOST_REASON_CELL))
        return names[JUDGE_REMOVED];
    if (event->kind == JUDGE_REMOVED && event->reason == GHOST_REASON_TIMEOUT)
        return "timeout";
    return event->kind < sizeof names / sizeof *names ? names[event->kind] : "other";
}

event_tally *events_tally(page_events *events, const judge_event *event)
{
    return &events->of_kind[min_of(event->kind, EVENT_KINDS - 1)];
}

void events_add(page_events *events, const judge_event *event, int64_t now_us)
{
    if (has_room(events, events_tally(events, event), MOST_OF_KIND, event->game, now_us))
        json_append(&events->list,
                    json_pack("{ss so sI si si so s[I]}", "kind", kind_of(event), "game",
                              game_id_json(event->game), "time", (json_int_t)now_us, "peer", event->peer,
                              "subject", event->subject, "text", output_json_text(event->message), "packets",
                              (json_int_t)event->packet));
}

void events_add_violation(page_events *events, const judge_violation *violation, int64_t now_us)
{
    if (!has_room(events, &events->of_requirement[violation->requirement], MOST_OF_REQUIREMENT,
                  violation->game, now_us))
        return;
    json_t *packets = json_pack("[I]", (json_int_t)violation->packet);
    for (size_t i = 0; i < JUDGE_MAX_EVIDENCE; i++)
        if (violation->evidence[i] && violation->evidence[i] != violation->packet)
            json_append(&packets, json_integer((json_int_t)violation->evidence[i]));
    json_append(&events->list,
                json_pack("{ss so sI si si ss so so}", "kind", "violation", "game",
                          game_id_json(violation->game), "time", (json_int_t)now_us, "peer", violation->peer,
                          "subject", 0, "requirement", requirements[violation->requirement].id, "text",
                          output_json_text(violation->message), "packets", packets));
}

static json_t *wait_text(const symptom *wait)
{
    const diagnosis *found = &wait->incident->diagnosis;
    /* A wait goes on while the waiter's own process is stopped. */
    bool was_frozen = found->culprit == wait->peer &&
                      (found->cause == CAUSE_FROZEN_PEER || found->cause == CAUSE_FROZEN_DROPPER);
    error_line text;
    int64_t longest_ms = (wait->longest_wait_us + 500) / 1000;
    if (wait->count == 1)
        error_set(&text, "peer %u waited %" PRId64 " ms", wait->peer, longest_ms);
    else
        error_set(&text, "peer %u had %" PRIu64 " waits of up to %" PRId64 " ms", wait->peer, wait->count,
                  longest_ms);
    if (wait->subject && !was_frozen)
        error_set(&text, "%s for peer %u", text.text, wait->subject);
    return json_string(text.text);
}

void events_add_waits(page_events *events, const capture_survey *survey)
{
    list_each(const symptom, each, &survey->symptoms)
        events->of_waits.total += each->kind == SYMPTOM_WAIT && each->incident;
    list_each(const symptom, each, &survey->symptoms)
        if (each->kind == SYMPTOM_WAIT && each->incident &&
            has_room(events, &events->of_waits, MOST_OF_KIND, each->game, each->at.capture_us))
            json_append(&events->list,
                        json_pack("{ss so sI si si so s[I]}", "kind", "stutter", "game",
                                  game_id_json(each->game), "time", (json_int_t)each->at.capture_us, "peer",
                                  each->peer, "subject", each->subject, "text", wait_text(each), "packets",
                                  (json_int_t)each->at.packet));
}
