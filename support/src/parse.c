#include "support/parse.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char hex_digits[] = "0123456789abcdefABCDEF";
static const char decimal_digits[] = "0123456789";

static unsigned digit_value(char digit)
{
    return (unsigned)(digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10);
}

static bool read_magnitude(const char *text, uint64_t *value)
{
    bool hex = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    unsigned base = hex ? 16 : 10;
    text += hex ? 2 : 0;
    if (!*text || text[strspn(text, hex ? hex_digits : decimal_digits)])
        return false;
    for (*value = 0; *text; text++) {
        if (*value > (UINT64_MAX - digit_value(*text)) / base)
            return false;
        *value = *value * base + digit_value(*text);
    }
    return true;
}

bool parse_unsigned(const char *text, uint64_t min, uint64_t max, uint64_t *value, error_line *error)
{
    uint64_t read = 0;
    if (!read_magnitude(text, &read) || read < min || read > max)
        return error_set(error, "'%s' is not a whole number from %" PRIu64 " to %" PRIu64, text, min, max);
    *value = read;
    return true;
}

bool parse_integer(const char *text, int64_t min, int64_t max, int64_t *value, error_line *error)
{
    bool negative = text[0] == '-';
    uint64_t magnitude = 0;
    if (read_magnitude(text + negative, &magnitude) && magnitude <= (uint64_t)INT64_MAX + negative) {
        int64_t read = negative && magnitude ? -(int64_t)(magnitude - 1) - 1 : (int64_t)magnitude;
        if (read >= min && read <= max) {
            *value = read;
            return true;
        }
    }
    return error_set(error, "'%s' is not a whole number from %" PRId64 " to %" PRId64, text, min, max);
}

/* The number digits / scale, and the text that follows it. */
typedef struct fraction {
    int64_t digits;
    int64_t scale;
    const char *suffix;
} fraction;

static bool read_fraction(const char *text, fraction *number)
{
    const int64_t limit = INT64_MAX / 10 - 1;
    bool negative = *text == '-';
    bool point = false;
    bool any = false;
    *number = (fraction){.scale = 1};
    for (text += negative; (*text >= '0' && *text <= '9') || (*text == '.' && !point); text++) {
        if (*text == '.') {
            point = true;
        } else if (number->digits <= limit && number->scale <= limit) {
            number->digits = number->digits * 10 + (*text - '0');
            number->scale *= point ? 10 : 1;
            any = true;
        } else if (!point) {
            return false;
        }
    }
    number->digits *= negative ? -1 : 1;
    number->suffix = text;
    return any;
}

bool parse_decimal(const char *text, double min, double max, double *value, error_line *error)
{
    fraction number;
    if (read_fraction(text, &number) && !*number.suffix) {
        double read = (double)number.digits / (double)number.scale;
        if (read >= min && read <= max) {
            *value = read;
            return true;
        }
    }
    return error_set(error, "'%s' is not a number from %g to %g", text, min, max);
}

bool parse_percentage(const char *text, double *share, error_line *error)
{
    fraction number;
    if (read_fraction(text, &number) && strcmp(number.suffix, "%") == 0) {
        double read = (double)number.digits / ((double)number.scale * 100);
        if (read >= 0 && read <= 1) {
            *share = read;
            return true;
        }
    }
    return error_set(error, "'%s' is not a percentage from 0%% to 100%%", text);
}

static int64_t unit_in_microseconds(const char *name)
{
    static const struct {
        const char *name;
        int64_t us;
    } units[] = {{"us", 1},      {"\xc2\xb5s", 1},  {"ms", 1000},
                 {"s", 1000000}, {"min", 60000000}, {"h", 3600000000}};
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strcmp(name, units[i].name) == 0)
            return units[i].us;
    return 0;
}

bool parse_duration(const char *text, int64_t min_us, int64_t max_us, int64_t *us, error_line *error)
{
    fraction number;
    int64_t unit = 0;
    if (read_fraction(text, &number))
        unit = number.digits == 0 && !*number.suffix ? 1 : unit_in_microseconds(number.suffix);
    if (unit == 0)
        return error_set(error, "'%s' is not a duration such as 250us, 16ms or 1.5s", text);
    for (; number.scale > 1 && unit % 10 == 0; number.scale /= 10)
        unit /= 10;
    int64_t scaled = 0;
    bool overflow = __builtin_mul_overflow(number.digits, unit, &scaled);
    if (!overflow && scaled % number.scale != 0)
        return error_set(error, "'%s' is not a whole number of microseconds", text);
    scaled /= number.scale;
    if (overflow || scaled < min_us || scaled > max_us) {
        char low[DURATION_TEXT_SIZE];
        char high[DURATION_TEXT_SIZE];
        return error_set(error, "'%s' is not a duration from %s to %s", text, format_duration(min_us, low),
                         format_duration(max_us, high));
    }
    *us = scaled;
    return true;
}

bool parse_hex(const char *text, uint8_t *bytes, size_t capacity, size_t *size, error_line *error)
{
    /* The text may be a key, so these errors do not quote it. */
    size_t digits = strspn(text, hex_digits);
    if (text[digits])
        return error_set(error, "character %zu is not a hex digit", digits + 1);
    if (!size && digits != 2 * capacity)
        return error_set(error, "expected %zu hex digits, found %zu", 2 * capacity, digits);
    if (digits % 2 || digits / 2 > capacity)
        return error_set(error, "expected an even number of hex digits, at most %zu, found %zu", 2 * capacity,
                         digits);
    for (size_t i = 0; i < digits / 2; i++)
        bytes[i] = (uint8_t)(digit_value(text[2 * i]) << 4 | digit_value(text[2 * i + 1]));
    if (size)
        *size = digits / 2;
    return true;
}

bool parse_choice(const char *text, const char *const *choices, int *index, error_line *error)
{
    for (int i = 0; choices[i]; i++) {
        if (strcmp(text, choices[i]) == 0) {
            *index = i;
            return true;
        }
    }
    error_set(error, "'%s' is not one of", text);
    for (int i = 0; error && choices[i]; i++)
        error_set(error, "%s%s %s", error->text, i ? "," : "", choices[i]);
    return false;
}

char *format_duration(int64_t us, char out[DURATION_TEXT_SIZE])
{
    if (us % 1000000 == 0)
        (void)snprintf(out, DURATION_TEXT_SIZE, "%" PRId64 "s", us / 1000000);
    else if (us % 1000 == 0)
        (void)snprintf(out, DURATION_TEXT_SIZE, "%" PRId64 "ms", us / 1000);
    else
        (void)snprintf(out, DURATION_TEXT_SIZE, "%" PRId64 "us", us);
    return out;
}

char *format_hex(const uint8_t *bytes, size_t size, char *out)
{
    for (size_t i = 0; i < size; i++) {
        out[2 * i] = hex_digits[bytes[i] >> 4];
        out[2 * i + 1] = hex_digits[bytes[i] & 15];
    }
    out[2 * size] = '\0';
    return out;
}
