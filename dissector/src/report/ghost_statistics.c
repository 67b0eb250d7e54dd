/* SPDX-License-Identifier: GPL-2.0-or-later */
/* -z ghost,tree: who plays with whom, boots and respawns, waits and profiles. Each message counts once. */
#include "report/report.h"
#include "report/tally.h"

static void count_opening(tally game, ghost_peer_id origin, const wire_ghost_message *read)
{
    tally frames = tally_add(tally_add(game, 0, "Who plays with whom (frames)"), 1, "Peer %u", origin);
    for (size_t i = 0; i < read->active.count; i++)
        tally_add(frames, 1, "With peer %u", read->active.ids[i]);
    if (!read->active.count)
        tally_add(frames, 1, "Alone");
}

static void count_wait(tally game, const kept_datagram *record, const kept_message *message, uint32_t wait)
{
    static const char *const waits[] = {[KEPT_DELAY_PROXIMITY] = "Proximity delays",
                                        [KEPT_DELAY_HOLD] = "Hold delays",
                                        [KEPT_DELAY_UNKNOWN] = "Of unknown kind"};
    const char *kind =
        message->play->is_pipelined ? "Of frames in flight" : waits[kept_wait_kind(record, message)];
    if (wait)
        tally_sample(tally_sample(tally_sample(game, wait / 1000.0, "Waits (ms)"), wait / 1000.0, "%s", kind),
                     wait / 1000.0, "Peer %u", message->origin);
}

static void count_moves(tally game, const kept_datagram *record, const kept_message *message,
                        const wire_ghost_message *read)
{
    static const char *const verdicts[] = {[KEPT_PROOF_BAD] = "Not as committed",
                                           [KEPT_PROOF_GOOD] = "As committed",
                                           [KEPT_PROOF_UNVERIFIED] = "Commitment not seen first"};
    for (size_t i = 0; i < kept_count_reveals(read); i++) {
        kept_reveal reveal = kept_test_reveal(record, message, read, i);
        tally_add(tally_add(tally_add(game, 1, "Moves"), 1, "Revealed"), 1, "%s", verdicts[reveal.proof]);
        count_wait(game, record, message, reveal.wait);
    }
    if (read->play == WIRE_MOVE) {
        tally_add(tally_add(game, 1, "Moves"), 1, "Open");
        count_wait(game, record, message, read->move.wait);
    }
}

static void count_grounds(tally game, const kept_datagram *record, const kept_message *message,
                          const wire_grounds *grounds)
{
    if (grounds->type == WIRE_RESPAWN) {
        tally_add(tally_add(game, 1, "Respawns"), 1, "%u respawns %u", message->origin, grounds->peer);
    } else if (grounds->type == WIRE_DROP) {
        bool is_boot = wire_grounds_are_boot(grounds);
        tally drops = tally_add(game, 1, "%s", is_boot ? "Boots" : "Other drops");
        tally_add(tally_add(drops, 1, "For %s", ghost_reason_name(grounds->reason)), 1, "%u %s %u",
                  message->origin, is_boot ? "boots" : "drops", grounds->peer);
    }
    if (!grounds->count)
        return;
    kept_grounds facts = kept_weigh(record, message, grounds);
    tally pair =
        tally_sample(tally_add(game, 0, "Profiles (mean + sd, ms)"), (facts.mean + facts.sd) / 1000.0,
                     "Peer %u, seen by peer %u", grounds->peer, message->origin);
    if (facts.profile == KEPT_PROFILE_SLOW || facts.profile == KEPT_PROFILE_STALE)
        tally_add(pair, 1, "Slow or stale");
}

static tap_packet_status count_datagram(stats_tree *tree, packet_info *pinfo G_GNUC_UNUSED,
                                        epan_dissect_t *edt G_GNUC_UNUSED, const void *data,
                                        tap_flags_t flags G_GNUC_UNUSED)
{
    const datagram *self = data;
    kept_each_copy(copy, self->record) {
        const kept_message *message = copy->message;
        wire_ghost_message read;
        if (!copy->is_first || self->record->rare->original || !datagram_read_ghost(self, copy, &read))
            continue;
        tally game = tally_game(tree, self);
        if (read.play == WIRE_MOVE || read.play == WIRE_COMMIT)
            count_opening(game, message->origin, &read);
        count_moves(game, self->record, message, &read);
        for (size_t i = 0; i < read.grounds_count; i++)
            count_grounds(game, self->record, message, &read.grounds[i]);
    }
    return TAP_PACKET_REDRAW;
}

void ghost_statistics_register(void)
{
    tally_register("ghost", "Play", count_datagram);
}
