/* From a capture: chooses the histories in which a statement is checked, and keeps the drops that are due. */
#ifndef RULES_GHOST_BOUNDS_H
#define RULES_GHOST_BOUNDS_H

#include "check.h"

void judge_before_inference(inferred_peer *inferred, const ghost_history *past, const issued_message *now,
                            const statement *said, const row_column *row);
void judge_named_statement(inferred_peer *inferred, issued_message *now, const statement *said,
                           const row_column *row, const knowledge *knows, bool previewed);
void judge_bounded_statement(inferred_peer *inferred, const ghost_history *past, issued_message *now,
                             const statement *said, const row_column *row);

#endif
