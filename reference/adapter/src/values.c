/* The protocol's types, from and to JSON. */
#include "state.h"
#include "support/address.h"
#include "support/parse.h"

#include <inttypes.h>

const json_t *optional_value(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static bool is_integer_within(const json_t *value, int64_t min, int64_t max)
{
    return json_is_integer(value) && json_integer_value(value) >= min && json_integer_value(value) <= max;
}

bool read_integer(const json_t *object, const char *key, int64_t min, int64_t max, int64_t *value,
                  error_line *error)
{
    const json_t *found = json_object_get(object, key);
    if (!is_integer_within(found, min, max))
        return error_set(error, "%s: expected an integer from %" PRId64 " to %" PRId64, key, min, max);
    *value = json_integer_value(found);
    return true;
}

bool read_optional_u32(const json_t *object, const char *key, uint32_t *value, error_line *error)
{
    int64_t wide = *value;
    if (optional_value(object, key) && !read_integer(object, key, 0, UINT32_MAX, &wide, error))
        return false;
    *value = (uint32_t)wide;
    return true;
}

static const char *read_text(const json_t *object, const char *key, error_line *error)
{
    const char *text = json_string_value(json_object_get(object, key));
    if (!text)
        error_set(error, "%s: expected a string", key);
    return text;
}

bool read_choice(const json_t *object, const char *key, const char *const *choices, int *index,
                 error_line *error)
{
    const char *text = read_text(object, key, error);
    return text && (parse_choice(text, choices, index, error) || error_prefix(error, "%s", key));
}

bool read_bytes(const json_t *object, const char *key, uint8_t *bytes, size_t capacity, size_t *size,
                error_line *error)
{
    const char *text = read_text(object, key, error);
    return text && (parse_hex(text, bytes, capacity, size, error) || error_prefix(error, "%s", key));
}

bool read_address(const json_t *object, const char *key, ghost_address *address, error_line *error)
{
    const char *text = read_text(object, key, error);
    return text && (address_parse(text, address, error) || error_prefix(error, "%s", key));
}

bool read_point(const json_t *object, const char *key, ghost_point *point, error_line *error)
{
    const json_t *list = json_object_get(object, key);
    int32_t *axes[] = {&point->x, &point->y, &point->z};
    for (size_t i = 0; i < 3; i++) {
        const json_t *value = json_array_get(list, i);
        if (json_array_size(list) != 3 || !is_integer_within(value, INT32_MIN, INT32_MAX))
            return error_set(error, "%s: expected [x, y, z], each a 32-bit integer", key);
        *axes[i] = (int32_t)json_integer_value(value);
    }
    return true;
}

bool read_list(const json_t *object, const char *key, const json_t **list, error_line *error)
{
    *list = optional_value(object, key);
    return !*list || json_is_array(*list) || error_set(error, "%s: expected a list", key);
}

json_t *bytes_value(const uint8_t *bytes, size_t size)
{
    char hex[2 * GHOST_MAX_DATAGRAM + 1];
    return json_stringn_nocheck(format_hex(bytes, size, hex), 2 * size);
}

json_t *address_value(const ghost_address *address)
{
    char text[ADDRESS_TEXT_SIZE];
    return json_string_nocheck(address_format(address, text));
}
