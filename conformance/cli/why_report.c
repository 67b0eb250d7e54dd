#include "why_report.h"

#include "support/output.h"

#include <inttypes.h>
#include <math.h>

static uint32_t game_of(const story_entry *entry)
{
    return entry->is_violation ? entry->violation.game : entry->event.game;
}

static void print_entry(FILE *out, const peer_story *story, const story_entry *entry)
{
    if (entry->is_violation) {
        const judge_violation *violation = &entry->violation;
        fprintf(out, "packet %" PRIu64 ": %s: VIOLATION of %s by peer %u: %s\n", violation->packet,
                format_moment(entry->when).text, requirements[violation->requirement].id, violation->peer,
                violation->message);
        return;
    }
    fprintf(out, "packet %" PRIu64 ": %s: %s\n", entry->event.packet, format_moment(entry->when).text,
            entry->event.message);
    if (!story_is_drop(story, entry))
        return;
    fprintf(out, "    CAUSE %s: %s\n", cause_name(entry->diagnosis.cause), entry->diagnosis.text);
    if (entry->hold_off)
        fprintf(out, "    To rejoin in range, it had to be fast again and keep pace for at least %g s.\n",
                (double)entry->hold_off / 1e6);
    if (entry->respawn_packet)
        fprintf(out, "    It was respawned %.3f s later.\n", (double)entry->respawned_after / 1e6);
}

static void print_summary(FILE *out, const peer_story *story)
{
    size_t by_cause[CAUSE_COUNT] = {0};
    size_t drops = 0;
    size_t lasting = 0;
    list_each(const story_entry, entry, &story->entries) {
        if (!story_is_drop(story, entry))
            continue;
        by_cause[entry->diagnosis.cause]++;
        drops++;
        lasting += !entry->respawn_packet;
    }
    if (!drops) {
        fprintf(out, "No peer drops peer %u in this capture.\n", story->peer);
        return;
    }
    fprintf(out, "Peer %u was dropped %zu time%s:", story->peer, drops, drops == 1 ? "" : "s");
    for (size_t cause = 0, listed = 0; cause < CAUSE_COUNT; cause++)
        if (by_cause[cause])
            fprintf(out, "%s %zu %s", listed++ ? "," : "", by_cause[cause], cause_name(cause));
    if (lasting)
        fprintf(out, ". No respawn follows %zu of them.\n", lasting);
    else
        fprintf(out, ". It was respawned each time.\n");
}

/* A capture that starts after the drop still shows why the peer is kept out. */
static void print_standing(FILE *out, const story_standing *standing)
{
    const recent_peer *by = recent_find_peer(standing->game, standing->by);
    const wire_grounds *view = &standing->grounds;
    fprintf(out, "At the end, peer %u does not play with it (%s)", standing->by,
            standing_name(standing->kind));
    if (view->age > standing->game->parameters.stale_limit) {
        fprintf(out, "; its newest profile of it is stale");
    } else if (view->count && standing->kind != STANDING_BANNED && by && by->parameters.threshold) {
        double mean = (double)view->sum / view->count / 1e3;
        double deviation = sqrt(fmax((double)view->squares / view->count / 1e6 - mean * mean, 0));
        fprintf(out, "; its newest profile of it is mean %.1f + sd %.1f ms, for a threshold of %g ms", mean,
                deviation, by->parameters.threshold / 1e3);
    }
    fprintf(out, ".\n");
}

void why_print(const why_output *output, const peer_story *story)
{
    FILE *out = output->text;
    list_each(const story_entry, entry, &story->entries) {
        if (output->names_games && (entry == story->entries.items || game_of(entry) != game_of(entry - 1)))
            fprintf(out, "Game %08" PRIx32 "\n", game_of(entry));
        print_entry(out, story, entry);
    }
    if (story->entries.count)
        fputc('\n', out);
    if (story->left_out)
        fprintf(out,
                "Left out: %" PRIu64
                " more events and violations; `ghost-conform check --events` has them all.\n",
                story->left_out);
    print_summary(out, story);
    list_each(const story_standing, standing, &story->standings)
        if (standing->kind != STANDING_ACTIVE)
            print_standing(out, standing);
    if (story->survey->incidents.count) {
        fputc('\n', out);
        why_print_ranking(output, story->survey);
    }
}

static json_t *grounds_json(const wire_grounds *grounds)
{
    if (!grounds->type)
        return json_null();
    return json_pack("{sI sI sI sI sI sI sI sI}", "consumed", (json_int_t)grounds->consumed, "basis",
                     (json_int_t)grounds->basis, "count", (json_int_t)grounds->count, "sum",
                     (json_int_t)grounds->sum, "squares", (json_int_t)grounds->squares, "age",
                     (json_int_t)grounds->age, "detail", (json_int_t)grounds->detail, "last_shared",
                     (json_int_t)grounds->last_shared);
}

static json_t *drop_json(const story_entry *entry)
{
    const judge_event *drop = &entry->event;
    return json_pack(
        "{so sI sI si sI ss ss ss ss ss? ss so so so sI so}", "game", why_game_json(drop->game), "packet",
        (json_int_t)drop->packet, "game_time_us", (json_int_t)drop->game_time, "by", drop->peer, "frame",
        (json_int_t)drop->frame, "reason", ghost_reason_name(drop->reason), "message", drop->message, "cause",
        cause_name(cause_family(entry->diagnosis.cause)), "exact_cause", cause_name(entry->diagnosis.cause),
        "where", place_name(entry->diagnosis.place), "explanation", entry->diagnosis.text, "grounds",
        grounds_json(&entry->grounds), "respawn_packet",
        entry->respawn_packet ? json_integer((json_int_t)entry->respawn_packet) : json_null(), "culprit",
        why_peer_json(entry->diagnosis.culprit), "capture_time_us", (json_int_t)entry->when.capture_us,
        "hold_off_us", entry->hold_off ? json_integer(entry->hold_off) : json_null());
}

static json_t *event_json(const story_entry *entry)
{
    const judge_event *event = &entry->event;
    static const char *const kinds[] = {
        [JUDGE_JOINED] = "joined",     [JUDGE_LEFT] = "left",         [JUDGE_REMOVED] = "removed",
        [JUDGE_GAP] = "gap",           [JUDGE_RELAYING] = "relaying", [JUDGE_DROP] = "drop",
        [JUDGE_RESPAWN] = "respawn",   [JUDGE_BAN] = "ban",           [JUDGE_SKIP] = "skip",
        [JUDGE_BOND] = "bond",         [JUDGE_UNBOND] = "unbond",     [JUDGE_REFUSE] = "refuse",
        [JUDGE_UNREFUSE] = "unrefuse", [JUDGE_DIVERGED] = "diverged",
    };
    return json_pack("{so sI sI ss si si ss sI}", "game", why_game_json(event->game), "packet",
                     (json_int_t)event->packet, "game_time_us", (json_int_t)event->game_time, "event",
                     kinds[event->kind], "peer", event->peer, "subject", event->subject, "message",
                     event->message, "capture_time_us", (json_int_t)entry->when.capture_us);
}

static json_t *violation_json(const story_entry *entry)
{
    const judge_violation *violation = &entry->violation;
    return json_pack("{so ss sI si ss sI}", "game", why_game_json(violation->game), "requirement",
                     requirements[violation->requirement].id, "packet", (json_int_t)violation->packet, "peer",
                     violation->peer, "message", violation->message, "capture_time_us",
                     (json_int_t)entry->when.capture_us);
}

static json_t *standing_json(const story_standing *standing)
{
    return json_pack("{so si ss so}", "game", why_game_json(standing->game->id), "by", standing->by,
                     "standing", standing_name(standing->kind), "grounds", grounds_json(&standing->grounds));
}

/* Takes over `item`, which may be NULL. */
static bool append(json_t *report, const char *key, json_t *item)
{
    return json_array_append_new(json_object_get(report, key), item) == 0;
}

bool why_write_json(const char *path, const why_output *output, const peer_story *story, error_line *error)
{
    json_t *report =
        json_pack("{si si s[] s[] s[] s[] sI so}", "version", WHY_JSON_VERSION, "peer", story->peer, "drops",
                  "events", "violations", "standings", "left_out", (json_int_t)story->left_out, "incidents",
                  why_incidents_json(output, story->survey));
    bool is_whole = report;
    list_each(const story_entry, entry, &story->entries) {
        if (entry->is_violation)
            is_whole &= append(report, "violations", violation_json(entry));
        else
            is_whole &= append(report, "events", event_json(entry));
        if (story_is_drop(story, entry))
            is_whole &= append(report, "drops", drop_json(entry));
    }
    list_each(const story_standing, standing, &story->standings)
        is_whole &= append(report, "standings", standing_json(standing));
    bool is_written = output_json(path, is_whole ? report : NULL, error);
    json_decref(report);
    return is_written;
}
