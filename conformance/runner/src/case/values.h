/* The values of cases and scripts that are the protocol's own: ids, sets, points and bytes. The readers fail
 * a line as those of support/words.h do. */
#ifndef RUNNER_CASE_VALUES_H
#define RUNNER_CASE_VALUES_H

#include "runner/case.h"
#include "support/words.h"

enum {
    ID_LIST_MAX = 256,
    SET_TEXT_SIZE = ID_LIST_MAX * 6 + 1,
    POINT_TEXT_SIZE = 40
};

/* Ascending. */
typedef struct id_list {
    size_t count;
    ghost_peer_id ids[ID_LIST_MAX];
} id_list;

ghost_peer_id words_id(words *line, const char *text);
uint32_t words_u32(words *line, const char *text);
ghost_point words_point(words *line, const char *text);
wire_cell words_cell(words *line, const char *text);
wire_bytes words_bytes(words *line, const char *text);
wire_bytes words_digest(words *line, const char *text);
id_list words_ids(words *line, const char *text);
wire_set words_set(words *line, const char *text);
requirement_id words_requirement(words *line, const char *text);

/* The value of the first NAME.ID=VALUE, or NULL. */
const char *words_indexed_option(words *line, const char *name, ghost_peer_id *id);
/* It leaves `value` as it is if the option is absent. */
bool words_u32_option(words *line, const char *name, uint32_t *value);

char *format_ids(const ghost_peer_id *ids, size_t count, char out[SET_TEXT_SIZE]);
char *format_point(ghost_point point, char out[POINT_TEXT_SIZE]);

#endif
