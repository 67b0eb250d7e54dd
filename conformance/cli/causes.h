/* The causes of drops, for `check --annotate`. A cause needs the traffic after its drop, so the files are
 * read once beforehand. */
#ifndef CONFORM_CAUSES_H
#define CONFORM_CAUSES_H

#include "check/annotate.h"
#include "check/reading.h"
#include "explain/incidents.h"

typedef struct drop_causes {
    capture_survey *survey;
    size_t next; /* symptom */
} drop_causes;

/* Finds none for a pipe or an interface. It says nothing of a bad file: the second reading does. */
void causes_find(drop_causes *causes, const reading_settings *input);
/* Notes those of this packet. With `only`, just the drops of that peer or by it. */
void causes_annotate(drop_causes *causes, annotator *output, uint64_t packet, const ghost_peer_id *only);
void causes_release(drop_causes *causes);

#endif
