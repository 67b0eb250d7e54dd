/* The words of one line of a case or script, taken one by one. The first failure stands, and after it every
 * function gives something harmless, so a parser checks once, with words_finish. */
#ifndef RUNNER_CASE_WORDS_H
#define RUNNER_CASE_WORDS_H

#include "runner/case.h"

typedef struct words {
    const char **items; /* each becomes NULL when it is taken */
    size_t count;
    arena *memory;
    error_line *error;
    bool failed;
} words;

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

bool words_fail(words *line, const char *format, ...) PRINTF_LIKE(2, 3);
/* Fails the line if `memory` is NULL, and returns it. */
void *words_allocated(words *line, void *memory);
/* Fails if a word is left. */
bool words_finish(words *line);

/* The first word that is left, or NULL. */
const char *words_peek(const words *line);
const char *words_optional(words *line);
/* Fails with "`what` is missing", and gives "". */
const char *words_next(words *line, const char *what);
/* All that are left, with spaces between. */
const char *words_rest(words *line);
bool words_flag(words *line, const char *name);
/* The value of the first NAME=VALUE, or NULL. */
const char *words_option(words *line, const char *name);
/* The same for NAME.ID=VALUE. */
const char *words_indexed_option(words *line, const char *name, ghost_peer_id *id);
/* The text before the first `separator`. Moves `text` past that, or sets it to NULL if there is none. */
const char *words_split(words *line, const char **text, const char *separator);

int64_t words_integer(words *line, const char *text, int64_t min, int64_t max);
uint32_t words_u32(words *line, const char *text);
ghost_peer_id words_id(words *line, const char *text);
ghost_time words_duration(words *line, const char *text, ghost_time min, ghost_time max);
/* An integer, or a duration in microseconds. */
int64_t words_quantity(words *line, const char *text, int64_t min, int64_t max);
int words_choice(words *line, const char *text, const char *const *choices);
bool words_yes(words *line, const char *text);
ghost_point words_point(words *line, const char *text);
wire_cell words_cell(words *line, const char *text);
ghost_address words_address(words *line, const char *text);
wire_bytes words_bytes(words *line, const char *text);
id_list words_ids(words *line, const char *text);
wire_set words_set(words *line, const char *text);
requirement_id words_requirement(words *line, const char *text);

/* These leave `value` as it is if the option is absent. */
bool words_u32_option(words *line, const char *name, uint32_t *value);
bool words_yes_option(words *line, const char *name, bool *value);

char *format_ids(const ghost_peer_id *ids, size_t count, char out[SET_TEXT_SIZE]);
char *format_point(ghost_point point, char out[POINT_TEXT_SIZE]);

#endif
