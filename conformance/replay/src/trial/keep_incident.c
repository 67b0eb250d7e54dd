/* Keeps a case of what the recorded peer did, and proves it: the reference passes, and fails once the
 * decision is taken out of its replies. */
#include "support/signals.h"
#include "trial/incident.h"

enum {
    MOST_INCIDENTS_TRIED = 8
};

/* Of recorded play before the incident. A longer one leaves less to the warm-up. A shorter one lets the
 * warm-up draw on more of a capture that starts in mid-game. */
static const ghost_time leads[] = {1250000, 4000000, 16000000, 500000, 150000, 30000};

/* What a case is to be about. */
typedef struct target {
    ghost_time time;          /* FAR_AHEAD for the whole game */
    const decision *recorded; /* or NULL */
    bool is_violation;        /* the recorded peer broke `requirement`, by that decision if there is one */
    requirement_id requirement;
} target;

typedef struct attempt {
    const replayer *trusted;
    target about;
    trial *kept;
    decision expected; /* of kind 0 if the rules alone are to judge */
    error_line *error;
} attempt;

static bool fits(const target *about, const decision *made)
{
    const decision *recorded = about->recorded;
    if (about->is_violation)
        return !recorded && requirement_of(made) == about->requirement;
    if (!recorded)
        return !made->to && (made->kind == GHOST_EVENT_MESSAGE || made->kind == GHOST_EVENT_ADVANCED);
    return made->kind == recorded->kind && made->peer == recorded->peer && made->to == recorded->to &&
           made->reason == recorded->reason;
}

/* The reference's decision that stands for the incident. It is never one of the warm-up, and leaves the rules
 * time to judge it. */
static bool find_expected(attempt *work)
{
    const trial *kept = work->kept;
    ghost_time deadline = kept->test.subject.game.forward_deadline;
    ghost_time end = kept->test.elapsed + kept->test.end;
    bool is_anywhere = !work->about.is_violation && !work->about.recorded;
    ghost_time time = is_anywhere ? min_of(work->about.time, end - deadline) : work->about.time;
    ghost_time least = is_anywhere ? FAR_AHEAD : 2 * deadline;
    decision_list made = {0};
    bool listed =
        list_decisions(&kept->test, &kept->result, &made) && list_forwards(&kept->test, &kept->result, &made);
    work->expected = (decision){0};
    list_each(decision, each, &made) {
        if (each->time >= kept->begin && fits(&work->about, each) && llabs(each->time - time) < least) {
            least = llabs(each->time - time);
            work->expected = *each;
        }
    }
    free(made.items);
    return listed || error_set(work->error, "out of memory");
}

static bool is_passed(const attempt *work)
{
    const play_result *result = &work->kept->result;
    return result->verdict == PLAY_PASS ||
           error_set(work->error, "the reference does not pass it: %s",
                     result->failures.count ? result->failures.items[0].message : result->reason.text);
}

static bool is_failed_without_decision(const attempt *work)
{
    const test_case *test = &work->kept->test;
    const decision *expected = &work->expected;
    play_settings settings = {.withheld = {expected->kind, expected->peer, expected->to,
                                           expected->to ? 0 : expected->time - test->elapsed}};
    play_result result;
    case_play(test, work->trusted->tested, &settings, &result);
    bool is_failed = false;
    list_each(play_failure, each, &result.failures)
        is_failed |= each->requirement == test->tests.items[0];
    play_result_free(&result);
    return is_failed || error_set(work->error, "a peer that does not make the decision does not fail");
}

static bool write_case(const attempt *work)
{
    const target *about = &work->about;
    test_case *test = &work->kept->test;
    char what[DIFFERENCE_TEXT_SIZE];
    char title[TITLE_SIZE];
    if (about->is_violation)
        snprintf(title, sizeof title, "Peer %u keeps %s where the recorded one broke it", test->id,
                 requirements[about->requirement].id);
    else
        snprintf(title, sizeof title, "Peer %u of a recorded game %s", test->id,
                 describe_decision(&work->expected, what, sizeof what));
    const decision *line = work->expected.kind ? &work->expected : about->recorded;
    return (name_case(test, title,
                      about->is_violation ? about->requirement : requirement_of(&work->expected)) &&
            (!line || expect_decision(test, &work->kept->result, line, work->expected.kind != 0))) ||
           error_set(work->error, "out of memory");
}

static bool prove(const attempt *work)
{
    trial *kept = work->kept;
    const char *id = requirements[kept->test.tests.items[0]].id;
    char what[DIFFERENCE_TEXT_SIZE];
    trial_play_again(work->trusted, kept);
    if (!is_passed(work))
        return false;
    if (!work->expected.kind) {
        error_set(&kept->proof, "The reference passes it, and %s is put to the test.", id);
        return kept->result.tallies[kept->test.tests.items[0]].held ||
               error_set(work->error, "the replay does not put %s to the test", id);
    }
    error_set(&kept->proof, "The reference %s and passes it; a peer that does not fails %s.",
              describe_decision(&work->expected, what, sizeof what), id);
    return is_failed_without_decision(work);
}

static bool calls_for_decision(const target *about)
{
    requirement_id id = about->requirement;
    return !about->is_violation || id == REQ_BOOT_1 || id == REQ_BOOT_3 || id == REQ_RESPAWN_1 ||
           id == REQ_BAN_1 || id == REQ_BAN_2;
}

/* Other samples can move a decision, and with it the messages that later samples need, so it takes two
 * rounds. */
static bool settle_samples(attempt *work, sample_choice choice)
{
    for (int round = 0; round < 2; round++) {
        if (!fix_samples(work->trusted->game, &work->kept->test, &work->kept->result, choice))
            return error_set(work->error, "out of memory");
        trial_play_again(work->trusted, work->kept);
    }
    if (!find_expected(work))
        return false;
    const decision *expected = &work->expected;
    free_samples_after(&work->kept->test,
                       expected->kind ? expected->time - latitude_of(expected) : work->about.time);
    trial_play_again(work->trusted, work->kept);
    return find_expected(work);
}

static bool try_excerpt(attempt *work, const excerpt *part, sample_choice choice)
{
    trial *kept = work->kept;
    trial_free(kept);
    if (!trial_play(work->trusted, part, &(play_settings){0}, kept, work->error) || !is_passed(work) ||
        !find_expected(work))
        return false;
    const decision *line = work->about.recorded ? work->about.recorded : &work->expected;
    bool fixes = line->kind && turns_on_samples(line);
    if (fixes && !settle_samples(work, choice))
        return false;
    if (!work->expected.kind && calls_for_decision(&work->about))
        return error_set(work->error, "the replay does not bring it about");
    if (fixes && choice != SAMPLES_FOR_ANY_PACE &&
        !case_add_note(&kept->test, choice == SAMPLES_AS_RECORDED
                                        ? "A peer that pings less often than the reference may not be judged."
                                        : "A peer that holds its messages back may not be judged."))
        return error_set(work->error, "out of memory");
    return write_case(work) && prove(work);
}

static bool try_leads(attempt *work, excerpt part, sample_choice choice)
{
    ghost_time time = work->about.time;
    ghost_time tried = FAR_AHEAD;
    for (size_t i = 0; i < sizeof leads / sizeof *leads; i++) {
        if (signals_stop_requested())
            return error_set(work->error, "interrupted");
        part.from = time == FAR_AHEAD || time - leads[i] <= work->trusted->game->begin ? 0 : time - leads[i];
        if (part.from != tried && try_excerpt(work, &part, choice))
            return true;
        tried = part.from;
    }
    return false;
}

/* Implementations differ on when a member that moves away is removed (CELL-3), so a case is better without
 * it. */
static bool try_without_bystanders(attempt *work, excerpt part)
{
    const recording *game = work->trusted->game;
    const decision *recorded = work->about.recorded;
    ghost_peer_id *absent =
        recorded && game->parameters.cell_size ? calloc(game->peers.count, sizeof *absent) : NULL;
    if (!absent)
        return false;
    part.absent = absent;
    list_each(peer_slot, slot, &game->peers)
        if (is_other(game, slot->peer) && slot->id != recorded->peer && slot->id != recorded->to)
            absent[part.absent_count++] = slot->peer->id;
    bool is_kept = try_leads(work, part, SAMPLES_FOR_ANY_PACE);
    free(absent);
    return is_kept;
}

static bool keep_target(attempt *work, bool keeps_data)
{
    const target *about = &work->about;
    ghost_time after = 2 * (ghost_time)work->trusted->game->parameters.forward_deadline +
                       (about->recorded ? latitude_of(about->recorded) : 0);
    excerpt part = {.anonymous = !keeps_data, .until = about->time == FAR_AHEAD ? 0 : about->time + after};
    bool is_kept = try_without_bystanders(work, part);
    for (sample_choice choice = 0; !is_kept && choice < SAMPLE_CHOICE_COUNT; choice++)
        is_kept = try_leads(work, part, choice);
    return is_kept;
}

static target target_of_violation(const recorded_incident *found, ghost_time reach)
{
    target about = {.time = found->time, .is_violation = true, .requirement = found->requirement};
    list_each(decision, each, &found->decisions) {
        if (is_forbidden_by(each, found->requirement) && llabs(each->time - found->time) < reach) {
            reach = llabs(each->time - found->time);
            about.recorded = each;
        }
    }
    return about;
}

bool keep_incident(const replayer *trusted, const incident *wanted, const recorded_incident *found,
                   trial *kept, error_line *error)
{
    attempt work = {.trusted = trusted, .about.time = found->time, .kept = kept, .error = error};
    if (found->is_violation) {
        work.about = target_of_violation(found, trusted->game->parameters.forward_deadline);
        return keep_target(&work, wanted->keeps_data) ||
               error_prefix(error, "the recorded peer breaks %s", requirements[found->requirement].id);
    }
    if (!found->decisions.count)
        return keep_target(&work, wanted->keeps_data) ||
               error_prefix(error, "nothing happens that a case could expect");
    error_line later;
    for (size_t i = 0; i < found->decisions.count && i < MOST_INCIDENTS_TRIED; i++) {
        work.about = (target){.time = found->decisions.items[i].time, .recorded = &found->decisions.items[i]};
        work.error = i ? &later : error;
        if (keep_target(&work, wanted->keeps_data))
            return true;
    }
    char what[DIFFERENCE_TEXT_SIZE];
    return error_prefix(error, "the recorded peer %s",
                        describe_decision(found->decisions.items, what, sizeof what));
}
