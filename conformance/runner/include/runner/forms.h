/* Plays the transformed forms of a case, and finds the transformation that a failure turns on. */
#ifndef RUNNER_FORMS_H
#define RUNNER_FORMS_H

#include "runner/play.h"
#include "runner/transform.h"

typedef struct forms_outcome {
    LIST(case_form) passed;
    case_form failed; /* with no transformation that it can do without; or 0 */
    bool broke_down;  /* the implementation did, in that form */
} forms_outcome;

/* It stops at the first form that goes wrong, and `result` is that of `failed`; otherwise it is a pass. Free
 * both afterwards. */
void forms_play(const test_case *plain, implementation *tested, const form_choice *choice,
                forms_outcome *outcome, play_result *result);

#endif
