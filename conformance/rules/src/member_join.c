/* spec/membership.md, a peer's requests: MEMBER-1, which only a run can decide, and MEMBER-16. */
#include "i3p.h"

/* A datagram that its sender has no right to send, whatever it holds. */
void join_judge_identity(const trace_datagram *d)
{
    trace_run *run = d->run;
    if (d->sent->flaw == SENT_AFTER_DENY)
        judge_violated(run->self, REQ_MEMBER_1, run->peer->answer_packet,
                       "it sends a datagram after it was denied");
    else if (d->sent->flaw == SENT_BEFORE_WELCOME)
        judge_violated(run->self,
                       blame_effect(run, WIRE_MATRIX, WIRE_SERVER, 0, TRACE_LONG_AGO, REQ_MEMBER_1), 0,
                       "it sends as peer %u before any WELCOME that it may accept", d->header->sender);
    else if (d->sent->flaw == SENT_UNDER_WRONG_ID)
        judge_violated(run->self, run->server ? REQ_WIRE_1 : REQ_MEMBER_1, 0,
                       "it sends as %u of game %08" PRIx32 ", but is %u of game %08" PRIx32,
                       d->header->sender, d->header->game, run->self->id, d->game->id);
}

void join_judge_answer(trace_run *run, const due_event *due)
{
    const ghost_event *reported = due->reported;
    if (due->kind == GHOST_EVENT_JOINED)
        JUDGE_REQUIRE(run->self, blame_omission(run, REQ_MEMBER_1),
                      reported && reported->peer == run->self->id, 0,
                      "it does not tell its application that it has joined as peer %u", run->self->id);
    else
        JUDGE_REQUIRE(run->self, REQ_MEMBER_1,
                      reported ? reported->detail == due->number : run_may_have_given_up(run), 0,
                      "it does not tell its application of the DENY with reason %" PRIu32, due->number);
}

static bool is_cookie_of_this_step(const trace_run *run, const uint8_t *cookie)
{
    for (const step_datagram *arrival = run->arrived; arrival; arrival = arrival->next)
        if (arrival->accepted && arrival->kind == WIRE_CHALLENGE &&
            !memcmp(arrival->handshake.cookie, cookie, WIRE_COOKIE_SIZE))
            return true;
    return !memcmp(run->peer->cookie_before, cookie, WIRE_COOKIE_SIZE);
}

static void judge_join(trace_run *run, const step_datagram *sent)
{
    subject_peer *model = run->peer;
    const wire_handshake *request = &sent->handshake;
    if (model->phase != PHASE_JOINING && !model->joined_now && !model->stopped_now) {
        judge_violated(run->self, REQ_MEMBER_1, model->answer_packet, "it sends JOIN after its WELCOME");
        return;
    }
    if (request->application != run->subject.application)
        judge_violated(run->self, REQ_MEMBER_1, 0, "its JOIN is for application %" PRIu32 ", not %" PRIu32,
                       request->application, run->subject.application);
    if (!is_cookie_of_this_step(run, request->cookie))
        judge_violated(run->self,
                       blame_effect(run, WIRE_MATRIX, WIRE_SERVER, 0, TRACE_LONG_AGO, REQ_MEMBER_1),
                       model->answer_packet, "its JOIN does not have the newest cookie that it was given");
    duty_met(run, &model->request, NULL, REQ_MEMBER_1);
    pipeline_judge_join(run, sent);
}

/* MEMBER-16. */
static void report_no_refresh(const missed_duty *missed)
{
    REPORT_MISSED(missed, REQ_MEMBER_16, "it has sent no REFRESH for %.3f ms; member_timeout is %.3f ms",
                  missed_ms(missed), in_ms(missed->peer->game->parameters.member_timeout));
}

static void judge_known_set(trace_run *run, const wire_set *known)
{
    for (size_t i = 0; i < known->count; i++) {
        const known_peer *peer = run_find_peer(run, known->ids[i]);
        if (peer && (peer->now.member || peer->removed_now))
            continue;
        judge_violated(run->self, REQ_MEMBER_16, 0, "its REFRESH says that it knows %u, which is no member",
                       known->ids[i]);
        return;
    }
}

static void judge_refresh(trace_run *run, const wire_handshake *refresh)
{
    if (!is_cookie_of_this_step(run, refresh->cookie))
        judge_violated(
            run->self, blame_effect(run, WIRE_MATRIX, WIRE_SERVER, 0, TRACE_LONG_AGO, REQ_MEMBER_16),
            run->peer->answer_packet, "its REFRESH does not have the newest cookie that it was given");
    if (refresh->leaving && run->self->leaving_at == TRACE_FAR_OFF)
        judge_violated(run->self, REQ_MEMBER_16, 0,
                       "its REFRESH has the leaving flag, but it was not told to leave");
    judge_known_set(run, &refresh->known);
    duty_met(run, &run->peer->refresh, NULL, REQ_MEMBER_16);
    cell_judge_refresh(run, refresh);
}

/* A capture may lack the link to the server, so only the next REFRESH on it shows a long pause. */
void join_judge_captured_refresh(const trace_datagram *d)
{
    const link_head *previous = &d->previous;
    if (d->opened->handshake.has_cell)
        judge_undecidable(d->sender, REQ_CELL_1);
    if (!previous->number || d->header->number != previous->number + 1 || !d->game->has_parameters)
        return;
    ghost_time deadline = previous->time + d->game->parameters.member_timeout;
    if (d->time <= deadline)
        judge_held(d->sender, REQ_MEMBER_16);
    else if (trace_plainly_late(d->sender, deadline, d->time - 1))
        report_no_refresh(&(missed_duty){d->sender, WIRE_SERVER, previous->time, d->time, previous->packet});
}

void join_judge_request(trace_run *run, const step_datagram *sent)
{
    subject_peer *model = run->peer;
    const wire_handshake *request = &sent->handshake;
    if (model->has_nonce && memcmp(model->nonce, request->nonce, WIRE_NONCE_SIZE) != 0)
        judge_violated(run->self, REQ_MEMBER_1, 0, "its %s has another nonce than its first JOIN",
                       ghost_wire_signal_name(request->type));
    if (!same_address(&sent->packet.destination, &run->subject.bootstrap))
        judge_violated(run->self, REQ_MEMBER_1, 0, "it sends %s to another address than the server's",
                       ghost_wire_signal_name(request->type));
    if (request->type == WIRE_JOIN)
        judge_join(run, sent);
    else if (model->phase == PHASE_JOINED)
        judge_refresh(run, request);
}

void join_review_run(trace_run *run, bool settling)
{
    subject_peer *model = run->peer;
    const reported_event *reported = run_find_event_of_kind(run, GHOST_EVENT_JOINED);
    reported = reported ? reported : run_find_event_of_kind(run, GHOST_EVENT_DENIED);
    if (reported)
        judge_violated(run->self,
                       blame_effect(run, WIRE_MATRIX, WIRE_SERVER, 0, TRACE_LONG_AGO, REQ_MEMBER_1), 0,
                       "it tells its application that it %s, with no answer that it may accept",
                       reported->event.kind == GHOST_EVENT_JOINED ? "has joined" : "is denied");
    missed_duty missed;
    duty_terms listed = {model->phase == PHASE_JOINED, TRACE_FAR_OFF, model->game->member_timeout};
    if (duty_missed_in_run(run, &model->refresh, NULL, listed, &missed))
        report_no_refresh(&missed);
    if (model->phase != PHASE_JOINING)
        return;
    if (settling && model->challenged_now && !run_may_have_given_up(run))
        judge_violated(run->self, REQ_MEMBER_1, model->answer_packet,
                       "it does not answer a CHALLENGE at once with its cookie");
    if (duty_missed_in_run(run, &model->request, NULL, (duty_terms){true, MAY_GIVE_UP, SECOND}, NULL))
        judge_violated(run->self, REQ_MEMBER_1, 0, "it has sent no JOIN for 1 s");
}
