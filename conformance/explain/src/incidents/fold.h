/* From diagnosed symptoms to incidents. */
#ifndef EXPLAIN_FOLD_H
#define EXPLAIN_FOLD_H

#include "explain/incidents.h"

/* fold.c. False if memory ran out. */
bool fold_symptoms(capture_survey *survey, const survey_settings *settings);
/* headline.c. Gives an incident its headline and filter. `worst` is its first symptom of the worst kind. */
void word_incident(incident *which, const symptom *worst);

#endif
