/* What one game's peers and pairs of peers did over time. page/data.js says what each measure means. */
#ifndef REPORT_MEASURES_H
#define REPORT_MEASURES_H

#include "table.h"

typedef struct game_measures game_measures;

/* `plan` has the room for the whole game, and no series. NULL if memory ran out. */
game_measures *measures_create(const census_game *game, const table_plan *plan);
void measures_destroy(game_measures *measures);

/* For a datagram that has a link and is no copy. */
void measures_add_datagram(game_measures *measures, const trace_datagram *datagram, int64_t now_us);
void measures_add_signal(game_measures *measures, const trace_datagram *datagram, const trace_signal *signal,
                         int64_t now_us);

/* Appends the values, and describes them. NULL if memory ran out. */
json_t *measures_encode(const game_measures *measures, byte_list *values);

/* False unless it is a readable Ghost message, of a plain game or a pipelined one. */
bool read_ghost_message(const wire_message *message, wire_ghost_message *ghost);

#endif
