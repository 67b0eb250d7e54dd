#include "runner/forms.h"

#include "support/signals.h"

static const play_settings virtual_time;

/* Tries the form without each of its transformations in turn. An error gives way to a failure. */
static void narrow(const transformer *forms, implementation *tested, forms_outcome *outcome,
                   play_result *result)
{
    for (case_form rest = outcome->failed; rest && !signals_stop_requested(); rest &= rest - 1) {
        case_form smaller = outcome->failed & ~(rest & -rest);
        test_case made;
        error_line why;
        if (!smaller || !transformer_apply(forms, smaller, &made, &why))
            continue;
        play_result again;
        case_play(&made, tested, &virtual_time, &again);
        case_free(&made);
        if (again.verdict != PLAY_FAIL && (again.verdict != result->verdict || signals_stop_requested())) {
            play_result_free(&again);
            continue;
        }
        play_result_free(result);
        *result = again;
        outcome->failed = smaller;
    }
}

void forms_play(const test_case *plain, implementation *tested, const form_choice *choice,
                forms_outcome *outcome, play_result *result)
{
    *outcome = (forms_outcome){0};
    transformer *forms = transformer_create(plain);
    bool has_memory = forms != NULL;
    test_case made;
    for (case_form form; has_memory && (form = transformer_next(forms, choice, &made));) {
        case_play(&made, tested, &virtual_time, result);
        case_free(&made);
        if (result->verdict == PLAY_FAIL || result->verdict == PLAY_ERROR) {
            outcome->failed = form;
            outcome->broke_down = implementation_is_broken(tested);
            narrow(forms, tested, outcome, result);
            break;
        }
        if (result->verdict == PLAY_PASS) {
            case_form *passed = list_add(&outcome->passed);
            has_memory = passed != NULL;
            if (passed)
                *passed = form;
        }
        play_result_free(result);
    }
    transformer_destroy(forms);
    if (!outcome->failed)
        *result = has_memory ? (play_result){.verdict = PLAY_PASS}
                             : (play_result){.verdict = PLAY_ERROR, .reason = {"out of memory"}};
}
