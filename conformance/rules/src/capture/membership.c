/* spec/membership.md, Members, and spec/cells.md: GAME, MEMBER, and who is in a row. */
#include "capture/rules.h"

void membership_judge_game(sighting *s, wire_bytes body)
{
    trace_game *game = s->game;
    trace_peer *sender = s->sender;
    bool from_server = s->header->sender == WIRE_SERVER;
    requirement_id rule = from_server ? REQ_BOOTSTRAP_2 : REQ_MEMBER_4;
    bool same = game->body && game->body_size == body.size && !memcmp(game->body, body.data, body.size);
    uint64_t digest = bytes_digest(body);
    CONTENTS(s)->game = true;
    if (!same && game->body_from_server) {
        judge_violated(sender, rule, game->body_packet,
                       "its GAME of %zu bytes differs from the server's of %zu bytes", body.size,
                       game->body_size);
    } else if (sender->game_packet && sender->game_digest != digest) {
        judge_violated(sender, rule, sender->game_packet, "its GAME differs from its earlier one");
    } else if (!game->body || (from_server && !game->body_from_server)) {
        wire_reader reader = wire_reader_of(body);
        wire_game signal;
        ghost_wire_read_game(&reader, s->header->trust, &signal);
        game->body_from_server = game_adopt_parameters(game, body, &signal) && from_server;
    } else if (!same) {
        /* Two peers disagree, and only the server could say which is right. */
        game->has_parameters = false;
        judge_undecidable(sender, rule);
    }
    sender->game_digest = digest;
    sender->game_packet = s->trace->packet;
}

void membership_judge_member(sighting *s, const wire_member *member)
{
    CONTENTS(s)->own_member |= member->peer == s->header->sender;
    if (s->row && ghost_wire_row_column(s->row, member->peer) < 0)
        judge_violated(s->sender, REQ_MEMBER_7, 0, "it introduces %u, which is not in its row", member->peer);
    if (member->certificate)
        trust_judge_certificate(s, member);
    if (s->row && member->has_cell && !s->trace->witness)
        judge_undecidable(s->sender, REQ_CELL_4);
}

/* A removal so soon after news is lawful only if the member had left. That it had not is proven once it is
 * seen to stay until a time that, by a round trip, is later than the removal. */
static void infer_early_removal(const sighting *s, trace_peer *other, ghost_time arrival)
{
    const trace_link *back = link_find(other, s->header->sender);
    if (!back || back->lead == TRACE_FAR_OFF || back->lead_at > s->time) {
        judge_undecidable(s->sender, REQ_MEMBER_9);
        return;
    }
    ghost_time drift = (s->time - back->lead_at) / 5000;
    report_if_staying(other, s->time + back->lead + drift + TRACE_SLACK, s->sender, REQ_MEMBER_9,
                      s->sender->history->newest_packet,
                      "it removed %u, which had not left, within %.3f ms of accepting its datagram; "
                      "member_timeout is %.3f ms",
                      other->id, in_ms(s->time - arrival), in_ms(s->game->parameters.member_timeout));
}

static ghost_reason infer_removal(const sighting *s, trace_peer *other)
{
    const trace_game *game = s->game;
    const trace_link *link = link_find(s->sender, other->id);
    const link_head *head = link == s->link ? &s->previous : link ? &link->newest : NULL;
    bool lately_heard = game->has_parameters && head && head->echo_number && head->to_member &&
                        head->time <= s->time &&
                        s->time - head->arrival < (ghost_time)game->parameters.member_timeout - TRACE_SLACK;
    bool cells = !game->has_parameters || game->parameters.cell_size;
    bool left = other->leaving_at != TRACE_FAR_OFF;
    if (left)
        judge_undecidable(s->sender, REQ_MEMBER_8);
    else if (lately_heard && !cells)
        infer_early_removal(s, other, head->arrival);
    else
        judge_undecidable(s->sender, game->parameters.cell_size ? REQ_CELL_3 : REQ_MEMBER_9);

    ghost_reason likely = GHOST_REASON_UNKNOWN;
    const char *story = "for a reason that the capture does not show";
    if (left) {
        likely = GHOST_REASON_LEAVE;
        story = "which has left";
    } else if (lately_heard && cells) {
        likely = GHOST_REASON_CELL;
        story = "whose cell is no longer a neighbour";
    } else if (!lately_heard && !cells) {
        likely = GHOST_REASON_TIMEOUT;
        story = "which has timed out";
    }
    judge_decision decision = {
        .kind = JUDGE_REMOVED, .subject = other->id, .time = s->time, .reason = likely};
    judge_tell(s->sender, &decision, "peer %u removes peer %u, %s", s->header->sender, other->id, story);
    return left && lately_heard && !cells ? GHOST_REASON_LEAVE : GHOST_REASON_UNKNOWN;
}

static void infer_change(const sighting *s, trace_change_kind kind, ghost_peer_id id, uint32_t entry)
{
    trace_peer *other = peer_obtain(s->game, id);
    if (!other)
        return;
    trace_change change = {.kind = kind,
                           .peer = s->sender,
                           .other = other,
                           .earliest = s->sender->history->newest_time,
                           .latest = s->time,
                           .first = entry};
    if (kind == TRACE_CHANGE_REMOVED)
        change.reason = infer_removal(s, other);
    else if (kind == TRACE_CHANGE_STARTED)
        judge_undecidable(change.peer, REQ_MEMBER_6);
    else
        judge_undecidable(change.peer, s->game->parameters.cell_size ? REQ_CELL_2 : REQ_MEMBER_3);
    TRACE_TELL(s->trace, change, &change);
}

void membership_infer_changes(const sighting *s)
{
    const wire_row *earlier = &s->sender->history->newest;
    for (size_t column = 0; column < earlier->count; column++) {
        int now = ghost_wire_row_column(s->row, earlier->peers[column]);
        bool asks_again =
            now >= 0 && s->row->entries[now] == WIRE_NO_ENTRY && earlier->entries[column] != WIRE_NO_ENTRY;
        if (now < 0 || asks_again)
            infer_change(s, TRACE_CHANGE_REMOVED, earlier->peers[column], 0);
        if (asks_again)
            infer_change(s, TRACE_CHANGE_ADMITTED, earlier->peers[column], 0);
    }
    for (size_t column = 0; column < s->row->count; column++) {
        ghost_peer_id id = s->row->peers[column];
        if (ghost_wire_row_column(earlier, id) < 0)
            infer_change(s, TRACE_CHANGE_ADMITTED, id, 0);
        if (s->row->entries[column] != WIRE_NO_ENTRY && wire_row_entry(earlier, id) == WIRE_NO_ENTRY)
            infer_change(s, TRACE_CHANGE_STARTED, id, s->row->entries[column]);
    }
}

static void infer_every_second(const sighting *s, duty *owed, bool done, requirement_id rule,
                               const char *what)
{
    duty missed;
    if (duty_missed(s, owed, SECOND, done, rule, &missed))
        report_if_staying(s->sender, s->time, s->sender, rule, missed.packet,
                          "it has not sent %u %s for %.3f ms; the limit is 1 s", s->header->recipient, what,
                          in_ms(s->time - missed.since));
}

void membership_infer(const sighting *s)
{
    trace_link *link = s->link;
    infer_every_second(s, &link->game, CONTENTS(s)->game, REQ_MEMBER_4, "a GAME");
    infer_every_second(s, &link->status, CONTENTS(s)->newer_status, REQ_MEMBER_4, "a newer STATUS");
    if (s->header->trust == GHOST_TRUST_SIGNED)
        infer_every_second(s, &link->introduction, CONTENTS(s)->own_member, REQ_SIGNED_4, "its own MEMBER");
    /* A NAT may stand between the capture and the peer. */
    if (CONTENTS(s)->newer_status)
        judge_undecidable(s->sender, REQ_MEMBER_11);
}
