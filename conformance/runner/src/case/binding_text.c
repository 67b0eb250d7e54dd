/* A packet's binding as a comment, such as "bind mac=bad forged=2". */
#include "case/lines.h"
#include "support/parse.h"

const char *const case_mac_names[] = {"correct", "bad", "game", "other", NULL};
static const char *const cookie_names[] = {"given", "keep", "moved", "other", NULL};

typedef struct named_member {
    const char *name;
    size_t offset;
} named_member;

#define MEMBER(name) #name, offsetof(case_binding, name)
static const named_member flags[] = {{MEMBER(verbatim)},    {MEMBER(keep_nonce)},    {MEMBER(keep_rows)},
                                     {MEMBER(no_needless)}, {MEMBER(fixed_samples)}, {0}};
static const named_member masks[] = {{MEMBER(forged)}, {MEMBER(other_key)}, {MEMBER(now)},
                                     {MEMBER(sample)}, {MEMBER(keep_echo)}, {0}};

void case_read_flip(words *line, const char *name, case_flip *flip)
{
    const char *text = words_option(line, name);
    if (!text)
        return;
    flip->offset = (int16_t)words_integer(line, words_split(line, &text, ":"), -GHOST_MAX_DATAGRAM,
                                          GHOST_MAX_DATAGRAM - 1);
    flip->bits = text ? (uint8_t)words_integer(line, text, 1, UINT8_MAX) : 1;
}

void case_read_flips(words *line, case_binding *binding)
{
    case_read_flip(line, "alter_key", &binding->alter_key);
    case_read_flip(line, "alter", &binding->alter);
    case_read_flip(line, "corrupt", &binding->corrupt);
}

void case_read_binding(words *line, case_binding *binding)
{
    for (const named_member *flag = flags; flag->name; flag++) {
        bool value = words_flag(line, flag->name);
        memcpy((char *)binding + flag->offset, &value, sizeof value);
    }
    for (const named_member *mask = masks; mask->name; mask++) {
        uint64_t value = 0;
        for (const char *list = words_option(line, mask->name); list;)
            value |= UINT64_C(1) << (words_integer(line, words_split(line, &list, ","), 1, 64) - 1);
        memcpy((char *)binding + mask->offset, &value, sizeof value);
    }
    const char *text = words_option(line, "mac");
    if (text)
        binding->mac = (case_mac)words_choice(line, text, case_mac_names);
    if ((text = words_option(line, "cookie")))
        binding->cookie = (case_cookie)words_choice(line, text, cookie_names);
    if ((text = words_option(line, "client")))
        binding->client = words_id(line, text);
    if ((text = words_option(line, "lag")))
        binding->lag = words_duration(line, text, 0, CASE_MAX_TIME);
    case_read_flips(line, binding);
}

/* BINDING_TEXT_SIZE holds the longest. */
static void append(char *out, const char *name, const char *value)
{
    size_t used = strlen(out);
    snprintf(out + used, BINDING_TEXT_SIZE - used, " %s%s%s", name, value ? "=" : "", value ? value : "");
}

static void append_flip(char *out, const char *name, case_flip flip)
{
    char text[sizeof "-32768:0xff"];
    snprintf(text, sizeof text, "%d:0x%02x", flip.offset, flip.bits);
    if (flip.bits)
        append(out, name, text);
}

char *case_format_binding(const case_binding *binding, char out[BINDING_TEXT_SIZE])
{
    char text[SET_TEXT_SIZE];
    int empty = snprintf(out, BINDING_TEXT_SIZE, "bind");
    for (const named_member *flag = flags; flag->name; flag++)
        if (*((const char *)binding + flag->offset))
            append(out, flag->name, NULL);
    for (const named_member *mask = masks; mask->name; mask++) {
        uint64_t value;
        memcpy(&value, (const char *)binding + mask->offset, sizeof value);
        ghost_peer_id signals[64];
        size_t count = 0;
        for (ghost_peer_id signal = 1; value; value >>= 1, signal++)
            if (value & 1)
                signals[count++] = signal;
        if (count)
            append(out, mask->name, format_ids(signals, count, text));
    }
    if (binding->mac)
        append(out, "mac", case_mac_names[binding->mac]);
    if (binding->cookie)
        append(out, "cookie", cookie_names[binding->cookie]);
    if (binding->client)
        append(out, "client", format_ids(&binding->client, 1, text));
    if (binding->lag)
        append(out, "lag", format_duration(binding->lag, text));
    append_flip(out, "alter_key", binding->alter_key);
    append_flip(out, "alter", binding->alter);
    append_flip(out, "corrupt", binding->corrupt);
    return out[empty] ? out : NULL;
}
