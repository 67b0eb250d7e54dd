/* spec/pipeline.md, "Parameters": how a game and its peers come to agree that it is pipelined. */
#include "i3p.h"
#include "trace/server.h"

/* ---- PIPELINE-1: the server, which only a run shows ---- */

bool pipeline_must_deny(const trace_run *run, const step_datagram *request)
{
    return run->self->game->is_pipelined && request->kind == WIRE_JOIN &&
           request->handshake.application == run->subject.game.application &&
           !step_has_signal(request, WIRE_PIPELINE);
}

void pipeline_judge_denial(trace_run *run, const step_datagram *request, const step_datagram *sent)
{
    bool gives_reason = sent->handshake.reason == WIRE_DENY_PIPELINED;
    if (pipeline_must_deny(run, request))
        JUDGE_REQUIRE(run->self, REQ_PIPELINE_1, gives_reason, request->packet.number,
                      "it denies a JOIN that has no PIPELINE signal with reason %u, not 3",
                      sent->handshake.reason);
    else if (gives_reason && run->self->game->is_pipelined)
        judge_violated(run->self, REQ_PIPELINE_1, request->packet.number, "it gives reason 3 for a JOIN %s",
                       request->handshake.application == run->subject.game.application
                           ? "that has a PIPELINE signal"
                           : "for another application");
}

void pipeline_judge_challenge(trace_run *run, const step_datagram *request, const step_datagram *sent)
{
    bool has_signal = step_has_signal(sent, WIRE_PIPELINE);
    if (request->kind != WIRE_JOIN)
        return;
    if (run->self->game->is_pipelined)
        JUDGE_REQUIRE(run->self, REQ_PIPELINE_1, has_signal, request->packet.number,
                      "its game is pipelined, and its CHALLENGE has no PIPELINE signal");
    else if (has_signal)
        judge_violated(run->self, REQ_PIPELINE_1, request->packet.number,
                       "its game is plain, and its CHALLENGE has a PIPELINE signal");
}

/* PIPELINE-2. A JOIN of the step that brought the CHALLENGE may have been sent before it was taken in. */
void pipeline_judge_join(trace_run *run, const step_datagram *sent)
{
    const subject_peer *model = run->peer;
    bool has_new_cookie = memcmp(sent->handshake.cookie, model->cookie_before, WIRE_COOKIE_SIZE) != 0 &&
                          !memcmp(sent->handshake.cookie, model->cookie, WIRE_COOKIE_SIZE);
    if (model->told_pipelined_before || (model->told_pipelined && has_new_cookie))
        JUDGE_REQUIRE(run->self, REQ_PIPELINE_2, step_has_signal(sent, WIRE_PIPELINE), model->answer_packet,
                      "a CHALLENGE has had a PIPELINE signal, and its JOIN has none");
}

/* PIPELINE-3. False if that is broken. */
bool pipeline_judge_status(trace_peer *peer, const wire_status_record *status)
{
    if (!peer->game->is_pipelined || !status->plays_ghost)
        return true;
    const wire_ghost_parameters *given = &status->ghost;
    const wire_ghost_parameters *due = &peer->ghost;
    const wire_ghost_parameters *chosen = peer->is_subject ? &peer->game->trace->run->subject.ghost : NULL;
    if (!given->reveal_wait) {
        judge_violated(peer, REQ_PIPELINE_3, 0, "its STATUS %" PRIu32 " has no pipeline extension",
                       status->serial);
        return false;
    }
    return JUDGE_REQUIRE(peer, REQ_PIPELINE_3,
                         !chosen || (given->reveal_wait == due->reveal_wait &&
                                     (chosen->threshold || given->threshold == due->threshold) &&
                                     (chosen->max_wait || given->max_wait == due->max_wait)),
                         0,
                         "its STATUS has threshold %" PRIu32 ", max_wait %" PRIu32 " and reveal_wait %" PRIu32
                         "; its application and the game's defaults give %" PRIu32 ", %" PRIu32
                         " and %" PRIu32,
                         given->threshold, given->max_wait, given->reveal_wait, due->threshold, due->max_wait,
                         due->reveal_wait);
}
