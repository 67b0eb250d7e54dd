/* The story of `why`, for a terminal and as JSON. */
#include "support/output.h"
#include "why.h"

#include <inttypes.h>
#include <math.h>

enum {
    REPORT_VERSION = 1
};

static const char *const cause_names[WHY_CAUSE_COUNT] = {
    [WHY_UNKNOWN] = "unknown",
    [WHY_SLOW_LINK] = "slow-link",
    [WHY_LOSSY_LINK] = "lossy-link",
    [WHY_DEAD_LINK] = "dead-link",
    [WHY_SILENT_PEER] = "silent-peer",
    [WHY_SLOW_APPLICATION] = "slow-application",
    [WHY_HELD_UP] = "held-up",
    [WHY_WITHHELD_REVEAL] = "withheld-reveal",
    [WHY_NO_ECHOES] = "no-echoes",
    [WHY_CHEAT] = "cheat",
    [WHY_RACING_CLOCK] = "racing-clock",
    [WHY_FAR_AHEAD] = "far-ahead",
    [WHY_UNREADABLE_MESSAGE] = "unreadable-message",
    [WHY_REFUSAL] = "refusal",
    [WHY_LEFT] = "left",
    [WHY_MOVED_AWAY] = "moved-away",
    [WHY_DROPPER_FAULT] = "dropper-fault",
};

static const char *const place_names[] = {
    [WHY_AT_LINK] = "link", [WHY_AT_PEER] = "peer", [WHY_AT_DROPPER] = "dropper"};

static const char *const standing_names[] = {
    [WHY_ACTIVE] = "active", [WHY_GHOST] = "ghost", [WHY_BOOTED] = "booted", [WHY_BANNED] = "banned"};

static uint32_t game_of(const why_entry *entry)
{
    return entry->is_violation ? entry->violation.game : entry->event.game;
}

/* The respawn that ends a drop, or NULL. */
static const judge_event *return_after(const why_story *story, size_t index)
{
    const judge_event *drop = &story->entries[index]->event;
    for (size_t i = index + 1; i < story->count; i++) {
        const judge_event *event = &story->entries[i]->event;
        if (!story->entries[i]->is_violation && event->kind == JUDGE_RESPAWN && event->game == drop->game &&
            event->peer == drop->peer && event->subject == drop->subject &&
            event->game_time >= drop->game_time)
            return event;
    }
    return NULL;
}

static void print_entry(FILE *out, const why_story *story, size_t index)
{
    const why_entry *entry = story->entries[index];
    if (entry->is_violation) {
        const judge_violation *violation = &entry->violation;
        fprintf(out, "packet %" PRIu64 ": VIOLATION of %s by peer %u: %s\n", violation->packet,
                requirements[violation->requirement].id, violation->peer, violation->message);
        return;
    }
    fprintf(out, "packet %" PRIu64 ": %.3f s: %s\n", entry->event.packet,
            (double)entry->event.game_time / 1e6, entry->event.message);
    if (!why_is_drop(story, entry))
        return;
    fprintf(out, "    CAUSE %s: %s\n", cause_names[entry->diagnosis.cause], entry->diagnosis.text);
    const judge_event *back = return_after(story, index);
    if (back)
        fprintf(out, "    It was respawned %.3f s later.\n",
                (double)(back->game_time - entry->event.game_time) / 1e6);
}

static void print_summary(FILE *out, const why_story *story)
{
    size_t by_cause[WHY_CAUSE_COUNT] = {0};
    size_t drops = 0;
    size_t lasting = 0;
    for (size_t i = 0; i < story->count; i++) {
        if (!why_is_drop(story, story->entries[i]))
            continue;
        by_cause[story->entries[i]->diagnosis.cause]++;
        drops++;
        lasting += !return_after(story, i);
    }
    if (!drops) {
        fprintf(out, "No peer drops peer %u in this capture.\n", story->peer);
        return;
    }
    fprintf(out, "Peer %u was dropped %zu time%s:", story->peer, drops, drops == 1 ? "" : "s");
    for (size_t cause = 0, listed = 0; cause < WHY_CAUSE_COUNT; cause++)
        if (by_cause[cause])
            fprintf(out, "%s %zu %s", listed++ ? "," : "", by_cause[cause], cause_names[cause]);
    if (lasting)
        fprintf(out, ". No respawn follows %zu of them.\n", lasting);
    else
        fprintf(out, ". It was respawned each time.\n");
}

/* The peers that have a standing towards the one in the story, by ascending id. Start with NULL. */
static const why_link *next_standing(const why_game *game, const why_link *after)
{
    const why_link *next = NULL;
    for (const why_link *link = game->links; link; link = link->next_in_game)
        if (link->standing && (!after || link->listener > after->listener) &&
            (!next || link->listener < next->listener))
            next = link;
    return next;
}

/* A capture that starts after the drop still shows why the peer is kept out. */
static void print_standing(FILE *out, const why_game *game, const why_link *link)
{
    const wire_grounds *view = &link->view;
    fprintf(out, "At the end, peer %u does not play with it (%s)", link->listener,
            standing_names[link->standing]);
    if (view->age > game->parameters.stale_limit) {
        fprintf(out, "; its newest profile of it is stale");
    } else if (view->count && link->standing != WHY_BANNED && link->settings.threshold) {
        double mean = (double)view->sum / view->count / 1e3;
        double deviation = sqrt(fmax((double)view->squares / view->count / 1e6 - mean * mean, 0));
        fprintf(out, "; its newest profile of it is mean %.1f + sd %.1f ms, for a threshold of %g ms", mean,
                deviation, link->settings.threshold / 1e3);
    }
    fprintf(out, ".\n");
}

void why_print(FILE *out, const why_story *story)
{
    bool has_games = judge_get_totals(story->input.engine).games > 1;
    for (size_t i = 0; i < story->count; i++) {
        if (has_games && (!i || game_of(story->entries[i]) != game_of(story->entries[i - 1])))
            fprintf(out, "Game %08" PRIx32 "\n", game_of(story->entries[i]));
        print_entry(out, story, i);
    }
    if (story->count)
        fputc('\n', out);
    if (story->left_out)
        fprintf(out,
                "Left out: %" PRIu64
                " more events and violations; `ghost-conform check --events` has them all.\n",
                story->left_out);
    print_summary(out, story);
    for (size_t i = 0; i < story->traffic.game_count; i++) {
        const why_game *game = story->traffic.games[i];
        for (const why_link *link = next_standing(game, NULL); link; link = next_standing(game, link))
            if (link->standing != WHY_ACTIVE)
                print_standing(out, game, link);
    }
}

static json_t *game_json(uint32_t game)
{
    return json_sprintf("%08" PRIx32, game);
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

static json_t *drop_json(const why_story *story, size_t index)
{
    const why_entry *entry = story->entries[index];
    const judge_event *drop = &entry->event;
    const judge_event *back = return_after(story, index);
    return json_pack("{so sI sI si sI ss ss ss ss? ss so so}", "game", game_json(drop->game), "packet",
                     (json_int_t)drop->packet, "game_time_us", (json_int_t)drop->game_time, "by", drop->peer,
                     "frame", (json_int_t)drop->frame, "reason", ghost_reason_name(drop->reason), "message",
                     drop->message, "cause", cause_names[entry->diagnosis.cause], "where",
                     place_names[entry->diagnosis.place], "explanation", entry->diagnosis.text, "grounds",
                     grounds_json(&entry->grounds), "respawn_packet",
                     back ? json_integer((json_int_t)back->packet) : json_null());
}

static json_t *event_json(const judge_event *event)
{
    static const char *const kinds[] = {
        [JUDGE_JOINED] = "joined",     [JUDGE_LEFT] = "left",         [JUDGE_REMOVED] = "removed",
        [JUDGE_GAP] = "gap",           [JUDGE_RELAYING] = "relaying", [JUDGE_DROP] = "drop",
        [JUDGE_RESPAWN] = "respawn",   [JUDGE_BAN] = "ban",           [JUDGE_SKIP] = "skip",
        [JUDGE_BOND] = "bond",         [JUDGE_UNBOND] = "unbond",     [JUDGE_REFUSE] = "refuse",
        [JUDGE_UNREFUSE] = "unrefuse",
    };
    return json_pack("{so sI sI ss si si ss}", "game", game_json(event->game), "packet",
                     (json_int_t)event->packet, "game_time_us", (json_int_t)event->game_time, "event",
                     kinds[event->kind], "peer", event->peer, "subject", event->subject, "message",
                     event->message);
}

static json_t *violation_json(const judge_violation *violation)
{
    return json_pack("{so ss sI si ss}", "game", game_json(violation->game), "requirement",
                     requirements[violation->requirement].id, "packet", (json_int_t)violation->packet, "peer",
                     violation->peer, "message", violation->message);
}

bool why_write_json(const char *path, const why_story *story, error_line *error)
{
    json_t *report =
        json_pack("{si si s[] s[] s[] s[] sI}", "version", REPORT_VERSION, "peer", story->peer, "drops",
                  "events", "violations", "standings", "left_out", (json_int_t)story->left_out);
    bool is_whole = report;
    for (size_t i = 0; is_whole && i < story->count; i++) {
        const why_entry *entry = story->entries[i];
        if (entry->is_violation)
            is_whole = !json_array_append_new(json_object_get(report, "violations"),
                                              violation_json(&entry->violation));
        else
            is_whole = !json_array_append_new(json_object_get(report, "events"), event_json(&entry->event));
        if (is_whole && why_is_drop(story, entry))
            is_whole = !json_array_append_new(json_object_get(report, "drops"), drop_json(story, i));
    }
    for (size_t i = 0; i < story->traffic.game_count; i++) {
        const why_game *game = story->traffic.games[i];
        for (const why_link *link = next_standing(game, NULL); is_whole && link;
             link = next_standing(game, link))
            is_whole = !json_array_append_new(
                json_object_get(report, "standings"),
                json_pack("{so si ss so}", "game", game_json(game->id), "by", link->listener, "standing",
                          standing_names[link->standing], "grounds", grounds_json(&link->view)));
    }
    bool is_written = output_json(path, is_whole ? report : NULL, error);
    json_decref(report);
    return is_written;
}
