#ifndef SUPPORT_JSON_READ_H
#define SUPPORT_JSON_READ_H

#include <jansson.h>
#include <stdbool.h>

/* json_loadb, but NULL if any allocation failed: jansson would go on, and leave characters out of a token. */
json_t *json_read(const char *bytes, size_t size, json_error_t *error, bool *out_of_memory);

#endif
