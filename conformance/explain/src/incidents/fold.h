/* From diagnosed symptoms to incidents. */
#ifndef EXPLAIN_FOLD_H
#define EXPLAIN_FOLD_H

#include "explain/incidents.h"

/* fold.c. False if memory ran out. */
bool fold_symptoms(capture_survey *survey, const survey_settings *settings);
/* headline.c. Gives an incident its headline, and what its filter and command need.
 * `worst` is its first symptom of the worst kind. */
void word_incident(incident *which, const symptom *worst);
/* replayed.c. The symptom's own peer if the capture allows, else its subject or a bystander; or 0 if it has
 * nothing to replay. Ask while the symptom is recent. */
ghost_peer_id peer_to_replay(const recent_trace *recent, const symptom *seen);

#endif
