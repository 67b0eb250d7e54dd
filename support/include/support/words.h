/* The words of one line, taken one by one. The first failure stands, and after it every function gives
 * something harmless, so a parser checks once, with words_finish. */
#ifndef SUPPORT_WORDS_H
#define SUPPORT_WORDS_H

#include "support/address.h"
#include "support/list.h"
#include "support/text_file.h"

typedef struct words {
    const char **items; /* each becomes NULL when it is taken */
    size_t count;
    arena *memory; /* for the texts that are made from them */
    error_line *error;
    bool failed;
} words;

words words_of_line(const text_line *text, arena *memory, error_line *error);
/* The words that are left, to be taken a second time. */
words words_copy(words *line);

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
/* Takes the first word that starts with `name` and `separator`, and gives the rest of it; or NULL. */
const char *words_take_after(words *line, const char *name, char separator);
/* The value of the first NAME=VALUE, or NULL. */
const char *words_option(words *line, const char *name);
/* It leaves `value` as it is if the option is absent. */
bool words_yes_option(words *line, const char *name, bool *value);
/* The text before the first `separator`. Moves `text` past that, or sets it to NULL if there is none. */
const char *words_split(words *line, const char **text, const char *separator);

int64_t words_integer(words *line, const char *text, int64_t min, int64_t max);
/* In microseconds. */
int64_t words_duration(words *line, const char *text, int64_t min, int64_t max);
/* An integer, or a duration. */
int64_t words_quantity(words *line, const char *text, int64_t min, int64_t max);
int words_choice(words *line, const char *text, const char *const *choices);
bool words_yes(words *line, const char *text);
ghost_address words_address(words *line, const char *text);

#endif
