#include "scoreboard.h"

#include "trace/ghost/listener.h"

static trace *run_engine(const ghost_run *run)
{
    return run->subject->game->trace;
}

static void compare(ghost_run *run, const instant *at, run_member *other, const digest_log *log,
                    const state_digest *digest)
{
    fact differ = digests_differ(log, digest);
    if (differ == YES && !other->digests_differed)
        listener_of(run->subject)->diverged(run, at, other, digest->frame);
    if (differ != MAYBE)
        other->digests_differed = differ == YES;
}

void scoreboard_take_message(ghost_run *run, const instant *at, run_member *other,
                             const wire_ghost_message *ghost)
{
    bool races = (ghost_time)ghost->frame * run->game->frame_period > racing_limit(run->game, at->time);
    records_take(run_engine(run), &run->records, other->past.origin, ghost, newest_frame(run->frames)->frame,
                 races);
    if (!ghost->digest_frame)
        return;
    state_digest digest = digest_of(ghost->digest_frame, ghost->digest);
    if (digests_add(run_engine(run), &other->digests, &digest))
        compare(run, at, other, run->digests, &digest);
}

static void release_oldest_unissued(ghost_run *run)
{
    given_digest *oldest = run->unissued;
    run->unissued = oldest->next;
    trace_release(run_engine(run), oldest);
}

void scoreboard_take_own_message(ghost_run *run, const issued_message *now, const wire_ghost_message *ghost)
{
    if (!now->in_sequence)
        run->records.own_doubt = ghost->frame;
    records_take(run_engine(run), &run->records, run->subject, ghost, 0, false);
    while (run->unissued && run->unissued->digest.frame <= ghost->digest_frame)
        release_oldest_unissued(run);
}

void scoreboard_pass_unseen(ghost_run *run)
{
    for (given_digest *each = run->unissued; each; each = each->next)
        each->may_be_issued = true;
}

void scoreboard_empty_evidence(ghost_run *run, run_member *other)
{
    records_end(&run->records, other->base.id);
    trace_release(run_engine(run), other->digests);
    other->digests = NULL;
    other->digests_differed = false;
}

static bool is_taken_digest(const trace_command *command)
{
    return command->kind == TRACE_DO_DIGEST && !command->rejected && command->data.size == GHOST_DIGEST_SIZE;
}

static void take_digest(ghost_run *run, const instant *at, const trace_command *command)
{
    state_digest digest = digest_of(command->frame, command->data.data);
    if (!digests_add(run_engine(run), &run->digests, &digest))
        return;
    given_digest **end = &run->unissued;
    while (*end)
        end = &(*end)->next;
    *end = trace_allocate(run_engine(run), sizeof **end);
    if (*end)
        **end = (given_digest){.digest = digest, .time = at->time};
    for (size_t i = 0; i < run->members.count; i++)
        compare(run, at, member_at(run, i), member_at(run, i)->digests, &digest);
}

static bool is_question(const trace_command *command)
{
    return command->kind == TRACE_DO_TOGETHER && command->peers.count == 2 && command->frame;
}

/* The words of the one of the question's two peers that has this index. */
static unsigned words_now(const ghost_run *run, const trace_command *question, size_t index, ghost_time time)
{
    ghost_peer_id id = question->peers.ids[index];
    const run_member *other = member_find(run, id);
    bool is_own = id == run->subject->id;
    if (is_own ? !run->issuer.in_sequence || question->frame <= run->records.own_doubt
               : other && is_uncertain(other, time))
        return ANY_WORD;
    if (is_own && !id_map_get(&run->records.newest, id))
        return WORD_BIT(GHOST_TOGETHER_PENDING);
    /* It may open a frame in this instant, before it is asked. */
    uint32_t opened =
        (uint32_t)min_of(max_of(newest_frame(run->frames)->frame, run_due_frame(run, time).high), UINT32_MAX);
    return records_words(&run->records, id, question->peers.ids[!index], question->frame, opened);
}

void scoreboard_take_command(ghost_run *run, const instant *at, timeline_item *command)
{
    if (is_taken_digest(&command->command))
        take_digest(run, at, &command->command);
    for (size_t i = 0; i < 2 && is_question(&command->command); i++)
        command->words[i] = words_now(run, &command->command, i, at->time);
}

static unsigned lawful_answers(const ghost_run *run, const timeline_item *item, span opened, bool is_complete)
{
    const trace_command *question = &item->command;
    unsigned words[2] = {item->words[0], item->words[1]};
    for (size_t i = 0; i < 2; i++)
        if (question->peers.ids[i] == run->subject->id)
            words[i] |= is_complete ? words_now(run, question, i, item->time) : ANY_WORD;
    return (question->frame > opened.low ? WORD_BIT(GHOST_TOGETHER_PENDING) : 0) |
           (question->frame <= opened.high ? answers_from(words[0], words[1]) : 0);
}

void scoreboard_end_instant(ghost_run *run, const instant *at, uint32_t digest_before, bool is_complete)
{
    const ghost_listener *listener = listener_of(run->subject);
    span opened = {newest_frame(&run->at_start)->frame, newest_frame(run->frames)->frame};
    records_settle(&run->records, (uint32_t)opened.high);
    for (const timeline_item *item = at->items; item; item = item->next) {
        const trace_command *command = &item->command;
        if (item->kind != ITEM_COMMAND)
            continue;
        if (command->kind == TRACE_DO_DIGEST && command->data.size == GHOST_DIGEST_SIZE)
            listener->digest_given(run, command, digest_before, opened);
        if (is_taken_digest(command))
            digest_before = (uint32_t)max_of(digest_before, command->frame);
        if (is_question(command))
            listener->asked(run, command, lawful_answers(run, item, opened, is_complete));
    }
}

void scoreboard_release(ghost_run *run)
{
    while (run->unissued)
        release_oldest_unissued(run);
    trace_release(run_engine(run), run->digests);
    records_release(run_engine(run), &run->records);
}
