/* Builds JSON with one check at the end. Both take `value`; if memory ran out they free the container and
 * leave NULL, which json_pack and output_json then report. */
#ifndef SUPPORT_JSON_BUILD_H
#define SUPPORT_JSON_BUILD_H

#include <jansson.h>

static inline void json_put(json_t **object, const char *key, json_t *value)
{
    if (json_object_set_new(*object, key, value) != 0) {
        json_decref(*object);
        *object = NULL;
    }
}

static inline void json_append(json_t **list, json_t *value)
{
    if (json_array_append_new(*list, value) != 0) {
        json_decref(*list);
        *list = NULL;
    }
}

#endif
