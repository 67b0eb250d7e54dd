/* spec/pipeline.md, "One scoreboard" and "State digests". A capture shows only the order of digests. */
#include "ghost/sections.h"

/* ---- PIPELINE-15: the answer to a question ---- */

static const char *const answer_names[] = {[GHOST_TOGETHER_PENDING] = "pending",
                                           [GHOST_TOGETHER_YES] = "yes",
                                           [GHOST_TOGETHER_NO] = "no",
                                           [GHOST_TOGETHER_UNKNOWN] = "unknown"};

static words words_for_answers(unsigned answers)
{
    words list = {""};
    for (unsigned answer = 0; answer <= GHOST_TOGETHER_UNKNOWN; answer++)
        if (answers & WORD_BIT(answer))
            list = words_of("%s%s%s", list.text, list.text[0] ? " or " : "", answer_names[answer]);
    return list;
}

void pipeline_judge_answer(ghost_run *run, const trace_command *question, unsigned lawful)
{
    const ghost_peer_id *ids = question->peers.ids;
    bool has_answer = question->answered && !question->rejected && question->answer <= GHOST_TOGETHER_UNKNOWN;
    if (ids[0] == WIRE_SERVER || ids[1] > WIRE_MAX_ID)
        return;
    REQUIRE(run->subject, REQ_PIPELINE_15,
            has_answer && lawful & WORD_BIT(question->answer) ? known_if(lawful != ANY_WORD, true) : NO, 0,
            "asked whether peers %u and %u played frame %u together, it answers %s; its records give %s",
            ids[0], ids[1], question->frame, has_answer ? answer_names[question->answer] : "nothing",
            words_for_answers(lawful).text);
}

/* ---- PIPELINE-16: a peer's own digests ---- */

void pipeline_judge_digest_given(ghost_run *run, const trace_command *digest, uint32_t before, span opened)
{
    fact is_lawful = digest->frame <= opened.low ? YES : known_if(digest->frame > opened.high, false);
    if (digest->frame <= before)
        is_lawful = NO;
    REQUIRE(run->subject, REQ_PIPELINE_16, same(is_lawful, known(!digest->rejected)), 0,
            "%s a digest for frame %u; the one before was for frame %u, and it has opened frame %s",
            digest->rejected ? "refused" : "took", digest->frame, before, words_for_span(opened).text);
}

void pipeline_judge_digest_order(const issuer_state *issuer, const issued_message *now,
                                 const wire_ghost_message *ghost)
{
    if (!ghost->digest_frame)
        return;
    if (ghost->digest_frame > ghost->frame)
        judge_violated(now->peer, REQ_PIPELINE_16, 0,
                       "message %u has a DIGEST for frame %u; the last frame that it has opened is %u",
                       now->number, ghost->digest_frame, ghost->frame);
    else
        REQUIRE(now->peer, REQ_PIPELINE_16, known(ghost->digest_frame > issuer->digest_frame), issuer->packet,
                "message %u has a DIGEST for frame %u, after one for frame %u", now->number,
                ghost->digest_frame, issuer->digest_frame);
}

void pipeline_judge_digest_issued(ghost_run *run, const issued_message *now, const wire_ghost_message *ghost)
{
    const given_digest *next = run->unissued;
    while (next && next->may_be_issued && next->digest.frame < ghost->digest_frame)
        next = next->next;
    REQUIRE(now->peer, REQ_PIPELINE_16,
            known(next && next->digest.frame == ghost->digest_frame &&
                  !memcmp(next->digest.bytes, ghost->digest, GHOST_DIGEST_SIZE)),
            now->packet, "the DIGEST for frame %u in message %u is not the next that its application gave",
            ghost->digest_frame, now->number);
}

void pipeline_judge_digest_deadline(ghost_run *run, ghost_time time)
{
    const given_digest *next = run->unissued;
    while (next && next->may_be_issued)
        next = next->next;
    if (!next)
        return;
    timed_duty issue = {next->time + run->game->ping_deadline, time, false};
    REQUIRE_IN_TIME(run->subject, REQ_PIPELINE_16, issue, run->issuer.packet,
                    "had not issued its digest for frame %u %s after it was given; ping_deadline is %s",
                    next->digest.frame, words_for_time(time - next->time).text,
                    words_for_time(run->game->ping_deadline).text);
}

/* ---- PIPELINE-17: a difference is told ---- */

void pipeline_judge_divergence(ghost_run *run, const instant *at, const run_member *other, uint32_t frame)
{
    const ghost_event *told = instant_match(at, GHOST_EVENT_DIVERGED, other->base.id);
    if (is_uncertain(other, at->time))
        return;
    REQUIRE(run->subject, REQ_PIPELINE_17, known(told && told->frame == frame), other->live.packet,
            "the digest of peer %u for frame %u differs from its own, and it told the application %s",
            other->base.id, frame, told ? words_of("frame %u", told->frame).text : "nothing");
}

void pipeline_judge_stray_divergence(ghost_run *run, const ghost_event *told)
{
    if (run->frames->flight)
        judge_violated(
            run->subject, REQ_PIPELINE_17, 0,
            "told the application that the digest of peer %u differs for frame %u, which is no new "
            "difference",
            told->peer, told->frame);
}
