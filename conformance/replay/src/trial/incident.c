/* Decides what a kept case is about. */
#include "trial/incident.h"

enum {
    LEAD = 1000000, /* of recorded play, before an incident that cannot be tested for */
    TITLE_SIZE = 512
};

static bool name_case(test_case *test, const char *title, requirement_id id)
{
    requirement_id *tested = list_add(&test->tests);
    if (tested)
        *tested = id;
    case_derive_needs(test);
    test->title = arena_text(&test->memory, title);
    return test->title && tested;
}

/* The implementation is wrong here, so the reference shows what is right. If that fails too, the rule engine
 * is all that the case has. */
static bool expect_from_reference(const incident *wanted, const fault *shown, trial *kept, error_line *error)
{
    implementation *reference =
        implementation_start(&(implementation_settings){.command = wanted->reference}, error);
    if (!reference)
        return error_prefix(error, "the reference");
    play_result lawful;
    case_play(&kept->test, reference, &(play_settings){0}, &lawful);
    bool is_lawful = !lawful.failures.count && !implementation_is_broken(reference);
    bool written = is_lawful
                       ? expect_unlike_fault(kept, shown, &lawful)
                       : case_add_note(&kept->test, "The reference fails this case too: please report it.");
    play_result_free(&lawful);
    implementation_stop(reference);
    return written || error_set(error, "out of memory");
}

static bool keep_fault(const replayer *replay, const incident *wanted, fault shown, trial *kept,
                       error_line *error)
{
    if (wanted->thoroughly) {
        shrink_case(replay, &shown, kept);
        kept->test.notes.count = 0; /* they tell of a warm-up that is no longer whole */
    }
    trial_play_again(replay, kept);
    char title[TITLE_SIZE];
    if (shown.is_breakdown)
        snprintf(title, sizeof title, "Peer %u gets through what made an implementation break down",
                 kept->test.id);
    else
        snprintf(title, sizeof title, "Peer %u keeps %s where an implementation broke it", kept->test.id,
                 requirements[shown.requirement].id);
    /* A breakdown breaks no requirement, and an expectation needs one. */
    if (!name_case(&kept->test, title, shown.is_breakdown ? REQ_WIRE_1 : shown.requirement))
        return error_set(error, "out of memory");
    list_each(play_failure, each, &kept->result.failures) {
        if (shown.is_breakdown || each->requirement != shown.requirement)
            continue;
        snprintf(title, sizeof title, "What went wrong: %s", each->message);
        if (!case_add_note(&kept->test, title))
            return error_set(error, "out of memory");
        break;
    }
    return expect_from_reference(wanted, &shown, kept, error);
}

static requirement_id requirement_behind(const decision *made, bool is_due)
{
    if (made->kind == GHOST_EVENT_RESPAWN)
        return is_due ? REQ_RESPAWN_1 : REQ_RESPAWN_2;
    if (made->kind == GHOST_EVENT_BAN)
        return is_due ? REQ_BAN_4 : REQ_BAN_3;
    if (made->kind != GHOST_EVENT_DROP)
        return REQ_DELIVER_1;
    if (made->reason == GHOST_REASON_PROFILE)
        return is_due ? REQ_BOOT_1 : REQ_BOOT_2;
    return made->reason == GHOST_REASON_WAIT ? (is_due ? REQ_BOOT_3 : REQ_BOOT_4) : REQ_STATE_2;
}

static bool keep_lawful_play(const replayer *replay, const incident *wanted, trial *kept, error_line *error)
{
    comparison compared;
    if (!trial_compare(replay, kept, &compared))
        return error_set(error, "out of memory");
    char title[TITLE_SIZE];
    requirement_id id = kept->test.subject.plays_ghost ? REQ_STATE_2 : REQ_DELIVER_1;
    if (wanted->has_requirement)
        id = wanted->requirement;
    else if (compared.differs)
        id = requirement_behind(compared.was_made ? &compared.as_made : &compared.as_recorded,
                                compared.was_made);
    if (wanted->has_requirement)
        snprintf(title, sizeof title, "Peer %u keeps %s where the recorded one broke it", kept->test.id,
                 requirements[id].id);
    else
        snprintf(title, sizeof title, "Peer %u of a recorded game", kept->test.id);
    return (name_case(&kept->test, title, id) && expect_as_played(kept, &compared)) ||
           error_set(error, "out of memory");
}

/* Where nothing went wrong: the first difference from the recording, or else the first boot. */
static bool find_point_of_interest(const replayer *replay, const trial *whole, ghost_time *time)
{
    comparison compared;
    if (trial_compare(replay, whole, &compared) && compared.differs) {
        *time = compared.time;
        return true;
    }
    list_each(play_note, each, &whole->result.notes) {
        ghost_reason reason = each->event.reason;
        *time = whole->test.elapsed + each->time;
        if (each->event.kind == GHOST_EVENT_DROP && *time >= whole->begin &&
            (reason == GHOST_REASON_PROFILE || reason == GHOST_REASON_WAIT || reason == GHOST_REASON_STALL))
            return true;
    }
    return false;
}

static bool cut(const replayer *replay, const trial *whole, const incident *wanted, trial *kept,
                error_line *error)
{
    fault shown;
    if (!wanted->is_chosen && find_fault(whole, NULL, &shown))
        return shrink_recording(replay, wanted, &shown, kept, error) &&
               keep_fault(replay, wanted, shown, kept, error);
    excerpt part = {.anonymous = !wanted->keeps_data};
    ghost_time time = wanted->time;
    if (wanted->is_chosen || wanted->is_suspected || find_point_of_interest(replay, whole, &time)) {
        ghost_time deadline = replay->game->parameters.forward_deadline;
        part.from = max_of(time - LEAD - deadline, 0);
        part.until = time + 2 * deadline;
    }
    if (!trial_play(replay, &part, &(play_settings){0}, kept, error))
        return false;
    if (find_fault(kept, NULL, &shown))
        return keep_fault(replay, wanted, shown, kept, error);
    if (kept->result.verdict != PLAY_PASS)
        return error_set(error, "%s", kept->result.reason.text);
    return keep_lawful_play(replay, wanted, kept, error);
}

bool cut_to_incident(const replayer *replay, const trial *whole, const incident *wanted, trial *kept,
                     error_line *error)
{
    if (!cut(replay, whole, wanted, kept, error))
        return false;
    if (!case_seal(&kept->test))
        return error_set(error, "out of memory");
    trial_play_again(replay, kept);
    return true;
}
