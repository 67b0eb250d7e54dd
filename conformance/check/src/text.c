/* The terminal report of `check`. */
#include "check/result.h"
#include "support/address.h"
#include "support/safe_text.h"

#include <inttypes.h>
#include <string.h>

enum {
    PEERS_IN_A_TABLE = 16,
    PEERS_IN_THE_SUMMARY = 70,
    LINE_WIDTH = 100
};

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

const char *check_peer_name(ghost_peer_id peer, char out[CHECK_PEER_NAME_SIZE])
{
    if (peer == WIRE_SERVER || peer == WIRE_NOBODY)
        snprintf(out, CHECK_PEER_NAME_SIZE, "%s", peer == WIRE_SERVER ? "the server" : "a joiner");
    else
        snprintf(out, CHECK_PEER_NAME_SIZE, "peer %d", peer);
    return out;
}

static void print_wrapped(FILE *out, const char *text)
{
    while (*text) {
        size_t size = strlen(text);
        if (size > LINE_WIDTH) {
            size = LINE_WIDTH;
            while (size > 1 && text[size] != ' ')
                size--;
        }
        fprintf(out, "    | %.*s\n", (int)size, text);
        text += size + (text[size] == ' ');
    }
}

void check_print_violation(FILE *out, const check_result *result, const judge_violation *violation)
{
    const requirement *broken = &requirements[violation->requirement];
    uint64_t count = result->violations_of[violation->requirement];
    if (count == CHECK_MAX_SHOWN + 1)
        fprintf(out, "Further violations of %s are counted and not shown; --json lists them.\n", broken->id);
    if (count > CHECK_MAX_SHOWN)
        return;
    char name[CHECK_PEER_NAME_SIZE];
    fprintf(out, "packet %" PRIu64 ": %s violates %s: ", violation->packet,
            check_peer_name(violation->peer, name), broken->id);
    safe_text_write(out, violation->message, strlen(violation->message), false);
    size_t shown = 0;
    for (size_t i = 0; i < JUDGE_MAX_EVIDENCE; i++)
        if (violation->evidence[i])
            fprintf(out, "%s%" PRIu64, shown++ ? ", " : " (see packet ", violation->evidence[i]);
    fputs(shown ? ")\n" : "\n", out);
    if (count == 1)
        print_wrapped(out, broken->text);
}

void check_print_event(FILE *out, const check_result *result, const judge_event *event)
{
    moment when = {event->packet, result->input.capture_us, event->game_time};
    fprintf(out, "packet %" PRIu64 ": %s: ", event->packet, format_moment(when).text);
    safe_text_write(out, event->message, strlen(event->message), false);
    fputc('\n', out);
}

static void print_block(FILE *out, const judge_peer_report *peers, size_t count)
{
    static const char *const cells[] = {[JUDGE_NOT_EXERCISED] = "-",
                                        [JUDGE_UNDECIDABLE] = "?",
                                        [JUDGE_HELD] = "held",
                                        [JUDGE_VIOLATED] = "FAIL"};
    fprintf(out, "\nGame %08" PRIx32, peers->game);
    for (size_t i = 0; i < count; i++) {
        if (peers[i].peer == WIRE_SERVER || peers[i].peer == WIRE_NOBODY)
            fputs(peers[i].peer == WIRE_SERVER ? " server" : " joiner", out);
        else
            fprintf(out, " %6d", peers[i].peer);
    }
    for (size_t id = 0; id < REQUIREMENT_COUNT; id++) {
        if (!requirements[id].is_must)
            continue;
        fprintf(out, "\n%-13s", requirements[id].id);
        for (size_t i = 0; i < count; i++)
            fprintf(out, " %6s", cells[judge_outcome_of(&peers[i].tallies[id])]);
    }
    fputc('\n', out);
}

void check_print_table(FILE *out, const check_result *result)
{
    judge_peer_report peers[PEERS_IN_A_TABLE];
    judge_peer_report peer;
    size_t count = 0;
    for (size_t index = 0; judge_get_peer(result->input.engine, index, &peer); index++) {
        if (!check_judges_peer(result, peer.peer))
            continue;
        if (count == PEERS_IN_A_TABLE || (count && peer.game != peers->game)) {
            print_block(out, peers, count);
            count = 0;
        }
        peers[count++] = peer;
    }
    if (count)
        print_block(out, peers, count);
    fputs("FAIL violated    - not exercised    ? undecidable from this capture\n", out);
}

static void print_outcome_counts(FILE *out, const judge_tally *tallies)
{
    int counts[JUDGE_VIOLATED + 1] = {0};
    for (size_t id = 0; id < REQUIREMENT_COUNT; id++)
        counts[judge_outcome_of(&tallies[id])] += requirements[id].is_must;
    fprintf(out, " %5d %9d %12d %14d\n", counts[JUDGE_HELD], counts[JUDGE_VIOLATED],
            counts[JUDGE_UNDECIDABLE], counts[JUDGE_NOT_EXERCISED]);
}

static void print_peers(FILE *out, const check_result *result)
{
    fprintf(out, "\n%-9s %-11s %-24s %9s %5s %9s %12s %14s\n", "Game", "Peer", "Address", "Datagrams", "Held",
            "Violated", "Undecidable", "Not exercised");
    judge_peer_report peer;
    size_t shown = 0;
    for (size_t index = 0; shown < PEERS_IN_THE_SUMMARY && judge_get_peer(result->input.engine, index, &peer);
         index++) {
        if (!check_judges_peer(result, peer.peer))
            continue;
        char name[CHECK_PEER_NAME_SIZE];
        char address[ADDRESS_TEXT_SIZE];
        fprintf(out, "%08" PRIx32 "  %-11s %-24s %9" PRIu64, peer.game, check_peer_name(peer.peer, name),
                peer.datagrams ? address_format(&peer.address, address) : "-", peer.datagrams);
        print_outcome_counts(out, peer.tallies);
        shown++;
    }
    if (shown < result->peer_count)
        fprintf(out, "and %zu more, which --table and --json list\n", result->peer_count - shown);
    fprintf(out, "%-56s", "Requirements, over all of these");
    print_outcome_counts(out, result->tallies);
    fputc('\n', out);
}

static void print_gaps(FILE *out, const check_result *result)
{
    static const char *const causes[] = {[CHECK_NEEDS_RUN] = "only `ghost-conform run` can confirm them",
                                         [CHECK_NOT_EXERCISED] = "their situations did not arise",
                                         [CHECK_NOT_DECIDED] = "this capture does not decide them"};
    for (check_gap gap = CHECK_NEEDS_RUN; gap <= CHECK_NOT_DECIDED; gap++) {
        size_t shown = 0;
        for (requirement_id id = 0; id < REQUIREMENT_COUNT; id++) {
            if (check_gap_of(result, id) != gap)
                continue;
            if (!shown)
                fprintf(out, "Required and not judged, since %s:", causes[gap]);
            fprintf(out, "%s %s", shown++ ? "," : "", requirements[id].id);
        }
        if (shown)
            fputc('\n', out);
    }
}

static void print_verdict(FILE *out, const check_result *result)
{
    if (result->divergence_count)
        fprintf(out,
                "State digests came to differ %" PRIu64 " time%s, first for frame %" PRIu32
                " at packet %" PRIu64 "\n",
                result->divergence_count, plural(result->divergence_count), result->divergences[0].frame,
                result->divergences[0].packet);
    for (size_t i = 0; i < result->undecided_count; i++)
        fprintf(out, "%s: %s\n", result->verdict == CHECK_UNDECIDED ? "UNDECIDED" : "Too little evidence",
                result->undecided[i].text);
    if (result->violation_count) {
        fprintf(out, "FAIL: %" PRIu64 " violation%s:", result->violation_count,
                plural(result->violation_count));
        size_t shown = 0;
        for (size_t id = 0; id < REQUIREMENT_COUNT; id++)
            if (result->violations_of[id])
                fprintf(out, "%s %s (%" PRIu64 ")", shown++ ? "," : "", requirements[id].id,
                        result->violations_of[id]);
        fputc('\n', out);
    }
    for (size_t i = 0; i < result->unmet_count; i++)
        fprintf(out, "FAIL: %s\n", result->unmet[i].text);
    if (result->verdict == CHECK_PASS)
        fputs("PASS: no violation\n", out);
}

void check_print_summary(FILE *out, const check_result *result)
{
    const reading *input = &result->input;
    if (result->peer_count)
        print_peers(out, result);
    uint64_t packets = capture_get_totals(input->source).packets;
    judge_totals totals = judge_get_totals(input->engine);
    safe_text_write(out, reading_name(input), strlen(reading_name(input)), false);
    fprintf(out, ": %" PRIu64 " packet%s, ", packets, plural(packets));
    if (reading_found_traffic(input))
        fprintf(out, "%" PRIu64 " Ghost/I3P datagram%s in %zu game%s\n", totals.datagrams,
                plural(totals.datagrams), totals.games, plural(totals.games));
    else
        fputs("no Ghost/I3P traffic was found\n", out);
    char scripted[SCRIPTED_TEXT_SIZE];
    if (judge_tested(input->engine))
        fprintf(out, "%s; --peer ID judges one of them\n",
                scripted_describe(*judge_tested(input->engine), scripted));
    error_line line;
    for (size_t index = 0; reading_missing_evidence(input, index, &line); index++)
        fprintf(out, "Missing evidence: %s\n", line.text);
    if (reading_found_traffic(input))
        print_gaps(out, result);
    print_verdict(out, result);
}
