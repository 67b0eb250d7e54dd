#include "sim/game/report.h"

#include "support/output.h"

#include <inttypes.h>

enum {
    JSON_VERSION = 1
};

static double ratio(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static double bytes_per_peer_s(const sim_figures *figures)
{
    return ratio(figures->sampled_bytes, figures->samples) * 1e6 / SIM_SAMPLE_US;
}

static double wait_ms(const sim_figures *figures, double share)
{
    return (double)sim_wait_quantile_us(figures, share) / 1e3;
}

static json_t *count(uint64_t value)
{
    return json_integer((json_int_t)value);
}

static json_t *share(uint64_t part, uint64_t whole)
{
    return whole ? json_real(ratio(part, whole)) : json_null();
}

static json_t *boots_json(const sim_figures *figures)
{
    json_t *boots = json_object();
    for (uint32_t reason = GHOST_REASON_PROFILE; reason < SIM_REASONS; reason++)
        json_object_set_new(boots, ghost_reason_name(reason), count(figures->drops[reason]));
    return boots;
}

static json_t *warnings_json(const sim_figures *figures)
{
    json_t *warnings = json_object();
    for (uint32_t bit = 0; bit < SIM_WARNINGS; bit++)
        if (figures->warnings[bit])
            json_object_set_new(warnings, ghost_warning_name(1U << bit), count(figures->warnings[bit]));
    return warnings;
}

json_t *sim_report_json(const sim_batch *batch)
{
    const sim_figures *f = &batch->figures;
    char seed[24];
    snprintf(seed, sizeof seed, "%" PRIu64, batch->first_seed);
    const struct {
        const char *key;
        json_t *value;
    } entries[] = {
        {"version", count(JSON_VERSION)},
        {"scenario", output_json_text(batch->source)},
        {"first_seed", json_string(seed)},
        {"games", count(f->games)},
        {"game_seconds", json_real((double)f->game_us / 1e6)},
        {"joins", count(f->joins)},
        {"denials", count(f->denials)},
        {"warnings", warnings_json(f)},
        {"datagrams", count(f->datagrams)},
        {"bytes", count(f->bytes)},
        {"messages_delivered", count(f->messages_delivered)},
        {"gaps", count(f->gaps)},
        {"frames_played", count(f->frames_played)},
        {"frames_skipped", count(f->frames_skipped)},
        {"frames_apart_midway", share(f->frames_apart_midway, f->games)},
        {"commitments", count(f->commitments)},
        {"hold_share", share(f->hold_us, f->play_us)},
        {"proximity_share", share(f->proximity_us, f->play_us)},
        {"team_share", share(f->team_us, f->play_us)},
        {"max_wait_ms", json_real((double)f->max_wait_us / 1e3)},
        {"frames_per_s", f->playing_samples ? json_real(sim_frames_per_s(f)) : json_null()},
        {"wait_p50_ms", f->playing_samples ? json_real(wait_ms(f, 0.5)) : json_null()},
        {"wait_p99_ms", f->playing_samples ? json_real(wait_ms(f, 0.99)) : json_null()},
        {"boots", boots_json(f)},
        {"respawns", count(f->respawns)},
        {"bans", count(f->bans)},
        {"bonds", count(f->bonds)},
        {"close_frames", count(f->all.close)},
        {"together_share", share(f->all.together, f->all.close)},
        {"in_group_share", share(f->in_group.together, f->in_group.close)},
        {"cross_group_share", share(f->cross_group.together, f->cross_group.close)},
        {"cut_pair_share", share(f->cut_pair.together, f->cut_pair.close)},
        {"encounters", count(f->encounters)},
        {"missed_encounters", count(f->missed_encounters)},
        {"bytes_per_peer_s", f->samples ? json_real(bytes_per_peer_s(f)) : json_null()},
        {"memory_per_peer", share(f->sampled_memory, f->samples)},
        {"members_per_peer", share(f->sampled_members, f->samples)},
        {"games_with_a_breach", batch->check ? count(batch->breach_count) : json_null()},
    };
    json_t *report = json_object();
    bool whole = true;
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++)
        whole &= json_object_set_new(report, entries[i].key, entries[i].value) == 0;
    if (whole)
        return report;
    json_decref(report);
    return NULL;
}

static void print_closeness(FILE *out, const char *label, sim_closeness pairs)
{
    if (pairs.close)
        fprintf(out, "%-16s%.2f%% of %" PRIu64 " close frames\n", label,
                100 * ratio(pairs.together, pairs.close), pairs.close);
}

static void print_play(FILE *out, const sim_figures *f)
{
    fprintf(out, "%-16s%" PRIu64 " played, %" PRIu64 " skipped, %" PRIu64 " with a commitment\n", "frames",
            f->frames_played, f->frames_skipped, f->commitments);
    if (f->playing_samples)
        fprintf(out, "%-16s%.1f frames a second; median wait %.1f ms, 99th percentile %.1f ms\n", "pace",
                sim_frames_per_s(f), wait_ms(f, 0.5), wait_ms(f, 0.99));
    fprintf(out, "%-16shold %.3f%%, proximity %.3f%%, team %.3f%% of the time; longest %.1f ms\n", "waiting",
            100 * ratio(f->hold_us, f->play_us), 100 * ratio(f->proximity_us, f->play_us),
            100 * ratio(f->team_us, f->play_us), (double)f->max_wait_us / 1e3);
    fprintf(out, "%-16s", "boots");
    const char *separator = "";
    for (uint32_t reason = GHOST_REASON_PROFILE; reason < SIM_REASONS; reason++) {
        if (f->drops[reason]) {
            fprintf(out, "%s%s %" PRIu64, separator, ghost_reason_name(reason), f->drops[reason]);
            separator = ", ";
        }
    }
    fprintf(out, "%s; %" PRIu64 " respawns, %" PRIu64 " bans, %" PRIu64 " bonds\n", *separator ? "" : "none",
            f->respawns, f->bans, f->bonds);
    print_closeness(out, "together", f->all);
    print_closeness(out, "  in a group", f->in_group);
    print_closeness(out, "  across groups", f->cross_group);
    print_closeness(out, "  cut pairs", f->cut_pair);
    fprintf(out, "%-16s%" PRIu64 ", of which %" PRIu64 " missed\n", "encounters", f->encounters,
            f->missed_encounters);
}

static void print_warnings(FILE *out, const sim_batch *batch)
{
    const sim_figures *f = &batch->figures;
    if (f->denials)
        fprintf(out, "%-16s%" PRIu64 " of the joins denied: without cells a game holds %d peers\n", "warning",
                f->denials, GHOST_MAX_MEMBERS + 1);
    for (uint32_t bit = 0; bit < SIM_WARNINGS; bit++)
        if (f->warnings[bit])
            fprintf(out, "%-16sat %" PRIu64 " of %" PRIu64 " peers: %s\n", "warning", f->warnings[bit],
                    f->joins, ghost_warning_text(1U << bit));
    if (!f->samples)
        fprintf(out, "%-16snothing was measured: no peer ran for %d ms in the measured part of the game\n",
                "warning", SIM_SAMPLE_US / 1000);
    else if (batch->plan->measured < 1 && f->frames_played && !f->all.close)
        fprintf(out,
                "%-16splaying together was not measured: no two peers were close in the measured part of the "
                "game\n",
                "warning");
}

static void print_promises(FILE *out, const sim_batch *batch)
{
    if (batch->breach_count)
        fprintf(out, "%-16sbroken in %" PRIu64 " of the games\n", "promises", batch->breach_count);
    else
        fprintf(out, "%-16sall kept\n", "promises");
    for (size_t i = 0; i < SIM_PROMISE_COUNT; i++)
        fprintf(out, "  %-20sat stake %" PRIu64 " times\n", sim_promise_names[i], batch->tested[i]);
}

void sim_report_text(FILE *out, const sim_batch *batch)
{
    const sim_figures *f = &batch->figures;
    fprintf(out, "%-16s%" PRIu64 ", lasting %.1f s in all, with %" PRIu64 " joins\n", "games", f->games,
            (double)f->game_us / 1e6, f->joins);
    fprintf(out, "%-16s%" PRIu64 " datagrams; %" PRIu64 " broadcasts delivered, %" PRIu64 " gaps\n",
            "traffic", f->datagrams, f->messages_delivered, f->gaps);
    fprintf(out, "%-16s%.1f kB/s sent, %.1f kB of memory, %.1f members\n", "each peer",
            bytes_per_peer_s(f) / 1e3, ratio(f->sampled_memory, f->samples) / 1e3,
            ratio(f->sampled_members, f->samples));
    if (f->frames_played)
        print_play(out, f);
    if (batch->check)
        print_promises(out, batch);
    print_warnings(out, batch);
}

static void print_event(void *context, const sim_player *player, const ghost_event *event)
{
    static const char *const verbs[] = {
        [GHOST_EVENT_JOINED] = "joins as",  [GHOST_EVENT_REMOVED] = "removes",
        [GHOST_EVENT_GAP] = "has a gap of", [GHOST_EVENT_DROP] = "drops",
        [GHOST_EVENT_RESPAWN] = "respawns", [GHOST_EVENT_DROPPED_BY] = "is dropped by",
        [GHOST_EVENT_BAN] = "bans",         [GHOST_EVENT_BOND] = "bonds with",
        [GHOST_EVENT_UNBOND] = "parts from"};
    FILE *out = context;
    double seconds = (double)sim_game_now(player->game) / 1e6;
    if (event->kind == GHOST_EVENT_DENIED)
        fprintf(out, "%11.6f  host %u is denied: the game is full\n", seconds, player->node);
    if (event->kind == GHOST_EVENT_WARNING)
        fprintf(out, "%11.6f  peer %u is warned: %s\n", seconds, player->id,
                ghost_warning_name(event->detail));
    if ((size_t)event->kind >= sizeof verbs / sizeof *verbs || !verbs[event->kind])
        return;
    bool joins = event->kind == GHOST_EVENT_JOINED;
    fprintf(out, "%11.6f  %s %u %s peer %u", seconds, joins ? "host" : "peer",
            joins ? player->node : player->id, verbs[event->kind], event->peer);
    if (event->frame)
        fprintf(out, " at frame %" PRIu32, event->frame);
    if (event->in_range)
        fputs(", in range", out);
    if (event->reason)
        fprintf(out, ": %s", ghost_reason_name(event->reason));
    if (event->kind == GHOST_EVENT_BAN)
        fprintf(out, ": %s", ghost_ban_cause_name(event->detail));
    fputc('\n', out);
}

void sim_report_events(sim_game *game, FILE *out)
{
    sim_game_observe(game, &(sim_observer){.context = out, .event = print_event});
}
