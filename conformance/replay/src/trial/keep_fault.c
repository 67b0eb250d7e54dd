/* Keeps a case in which the implementation went wrong. The reference shows what is right. */
#include "trial/incident.h"

static bool is_passed_by(const replayer *trusted, const test_case *test, play_result *lawful)
{
    play_result_free(lawful);
    case_play(test, trusted->tested, &(play_settings){0}, lawful);
    return lawful->verdict == PLAY_PASS;
}

/* Leaves the case as it was, unless it then still tells the implementation from the reference. */
static bool try_fixed_samples(const replayer *replay, const replayer *trusted, fault *shown, trial *kept)
{
    test_case *test = &kept->test;
    size_t size = test->packets.count * sizeof *test->packets.items;
    const case_packet *before = arena_copy(&test->memory, test->packets.items, size);
    play_result lawful = {0};
    bool is_fixed = false;
    bool has_memory = before != NULL;
    for (sample_choice choice = 0; has_memory && !is_fixed && choice < SAMPLES_AS_RECORDED; choice++) {
        if (!is_passed_by(trusted, test, &lawful))
            break;
        has_memory = fix_samples(replay->game, test, &lawful, choice);
        free_samples_after(test, shown->time);
        trial_play_again(replay, kept);
        fault found;
        is_fixed = find_fault(kept, shown, &found) && is_passed_by(trusted, test, &lawful);
        if (is_fixed)
            *shown = found;
        else
            memcpy(test->packets.items, before, size);
    }
    play_result_free(&lawful);
    return has_memory;
}

static bool describe(trial *kept, const fault *shown)
{
    char text[TITLE_SIZE];
    if (shown->is_breakdown)
        snprintf(text, sizeof text, "Peer %u gets through what made an implementation break down",
                 kept->test.id);
    else
        snprintf(text, sizeof text, "Peer %u keeps %s where an implementation broke it", kept->test.id,
                 requirements[shown->requirement].id);
    /* A breakdown breaks no requirement, and an expectation needs one. */
    if (!name_case(&kept->test, text, shown->is_breakdown ? REQ_WIRE_1 : shown->requirement))
        return false;
    list_each(play_failure, each, &kept->result.failures) {
        if (shown->is_breakdown || each->requirement != shown->requirement)
            continue;
        snprintf(text, sizeof text, "What went wrong: %s", each->message);
        return case_add_note(&kept->test, text);
    }
    return true;
}

/* If the reference fails too, the rule engine is all that the case has. */
static bool expect_from_reference(const replayer *trusted, const fault *shown, trial *kept, error_line *error)
{
    play_result lawful = {0};
    is_passed_by(trusted, &kept->test, &lawful);
    bool is_lawful = !lawful.failures.count && !implementation_is_broken(trusted->tested);
    bool written =
        (is_lawful ? expect_unlike_fault(kept, shown, &lawful)
                   : case_add_note(&kept->test, "The reference fails this case too: please report it.")) ||
        error_set(error, "out of memory");
    if (written && is_lawful && !is_passed_by(trusted, &kept->test, &lawful))
        written = error_set(error, "the reference does not pass it: %s",
                            lawful.failures.count ? lawful.failures.items[0].message : lawful.reason.text);
    if (written && is_lawful)
        error_set(&kept->proof, "The reference passes it.");
    play_result_free(&lawful);
    return written;
}

bool keep_fault(const replayer *replay, const replayer *trusted, const incident *wanted, fault shown,
                trial *kept, error_line *error)
{
    if (wanted->thoroughly) {
        shrink_case(replay, &shown, kept);
        kept->test.notes.count = 0; /* they tell of a warm-up that is no longer whole */
    }
    bool is_of_ghost = !shown.is_breakdown && kept->test.subject.plays_ghost &&
                       strcmp(requirements[shown.requirement].level, "i3p") != 0;
    if (is_of_ghost && !try_fixed_samples(replay, trusted, &shown, kept))
        return error_set(error, "out of memory");
    trial_play_again(replay, kept);
    return describe(kept, &shown) ? expect_from_reference(trusted, &shown, kept, error)
                                  : error_set(error, "out of memory");
}
