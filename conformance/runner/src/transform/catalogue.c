#include "transform/catalogue.h"

#include <stdio.h>

#define POWER(n) (INT64_C(1) << (n))

/* A long case gets only a few neighbouring turns, so these alternate between large and small, or colliding
 * and not. */
const transformation transformations[] = {{"large-ids", ASPECT_IDS, 0x02, IDS_AROUND_2_15, 0},
                                          {"ids-256", ASPECT_IDS, 0x08, IDS_AROUND_2_8, 0},
                                          {"colliding-ids", ASPECT_IDS, 0x11, IDS_256_APART, 0},
                                          {"ids-64-apart", ASPECT_IDS, 0x20, IDS_64_APART, 0},
                                          {"reversed-ids", ASPECT_IDS, 0x80, IDS_REVERSED, 0},
                                          {"spread-ids", ASPECT_IDS, 0x44, IDS_SPREAD, 0},

                                          {"numbers-7", ASPECT_NUMBERS, 0x01, POWER(7), MOMENT_MIDDLE},
                                          {"numbers-8", ASPECT_NUMBERS, 0x04, POWER(8), MOMENT_FIRST},
                                          {"numbers-14", ASPECT_NUMBERS, 0x10, POWER(14), MOMENT_LAST},
                                          {"numbers-15", ASPECT_NUMBERS, 0x40, POWER(15), MOMENT_MIDDLE},
                                          {"numbers-16", ASPECT_NUMBERS, 0x02, POWER(16), MOMENT_LAST},
                                          {"numbers-24", ASPECT_NUMBERS, 0x08, POWER(24), MOMENT_MIDDLE},
                                          {"numbers-31", ASPECT_NUMBERS, 0x20, POWER(31), MOMENT_FIRST},
                                          {"last-numbers", ASPECT_NUMBERS, 0x80, POWER(33), MOMENT_LAST},

                                          {"frames-7", ASPECT_FRAMES, 0x01, POWER(7), MOMENT_MIDDLE},
                                          {"frames-8", ASPECT_FRAMES, 0x04, POWER(8), MOMENT_FIRST},
                                          {"frames-14", ASPECT_FRAMES, 0x10, POWER(14), MOMENT_LAST},
                                          {"frames-15", ASPECT_FRAMES, 0x40, POWER(15), MOMENT_MIDDLE},
                                          {"frames-16", ASPECT_FRAMES, 0x02, POWER(16), MOMENT_LAST},
                                          {"frames-24", ASPECT_FRAMES, 0x08, POWER(24), MOMENT_MIDDLE},
                                          {"frames-31", ASPECT_FRAMES, 0x20, POWER(31), MOMENT_FIRST},
                                          {"last-frames", ASPECT_FRAMES, 0x80, POWER(33), MOMENT_LAST},

                                          {"sign", ASPECT_TIME, 0x11, POWER(31), MOMENT_MIDDLE},
                                          {"wrap", ASPECT_TIME, 0x22, POWER(32), MOMENT_LAST},
                                          {"early-wrap", ASPECT_TIME, 0x44, POWER(32), MOMENT_FIRST},
                                          {"old-game", ASPECT_TIME, 0x88, 11 * POWER(32), MOMENT_MIDDLE},

                                          {"zero-clock", ASPECT_CLOCK, 0x11, 0, 0},
                                          {"clock-31", ASPECT_CLOCK, 0x88, POWER(31), MOMENT_LAST},
                                          {"clock-32", ASPECT_CLOCK, 0x22, POWER(32), MOMENT_LAST},
                                          {"large-clock", ASPECT_CLOCK, 0x44, POWER(52), MOMENT_MIDDLE},

                                          {"large-radius", ASPECT_SCALE, 0x49, 0, 0},

                                          {"y-axis", ASPECT_AXES, 0x49, 1, 0},
                                          {"z-axis", ASPECT_AXES, 0x92, 2, 0},

                                          {"far", ASPECT_ORIGIN, 0x11, 1, 0},
                                          {"negative", ASPECT_ORIGIN, 0x22, -1, 0},
                                          {"across-zero", ASPECT_ORIGIN, 0x44, 0, 0},

                                          {"high-game-id", ASPECT_GAME_ID, 0x55, 0, 0},

                                          {"ipv6-prefix", ASPECT_ADDRESSES, 0x92, ADDRESSES_BY_PREFIX, 0},
                                          {"ipv6-host", ASPECT_ADDRESSES, 0x49, ADDRESSES_BY_LAST_BYTE, 0},
                                          {"one-host", ASPECT_ADDRESSES, 0x24, ADDRESSES_BY_PORT, 0},

                                          {"reversed-roster", ASPECT_ROSTER, 0x33, 0, 0},

                                          {"bystanders", ASPECT_BYSTANDERS, 0x01, 7, 0},
                                          {"crowd", ASPECT_BYSTANDERS, 0x02, 31, 0},
                                          {"full-game", ASPECT_BYSTANDERS, 0x04, GHOST_MAX_MEMBERS, 0},

                                          {"keyed", ASPECT_TRUST, 0x08, GHOST_TRUST_KEYED, 0},
                                          {"signed", ASPECT_TRUST, 0x10, GHOST_TRUST_SIGNED, 0},
                                          {0}};

_Static_assert(sizeof transformations / sizeof *transformations <= 64, "a form has a bit for each");

const transformation *form_part(case_form form, case_aspect aspect)
{
    for (size_t i = 0; transformations[i].name; i++)
        if (form >> i & 1 && transformations[i].aspect == aspect)
            return &transformations[i];
    return NULL;
}

case_form form_usual(unsigned turn, uint64_t rotation)
{
    case_form form = 0;
    for (size_t i = 0; transformations[i].name; i++) {
        /* A WELCOME has no room for a crowd's certificates, so those two aspects turn together. */
        case_aspect aspect = transformations[i].aspect;
        unsigned wheel = aspect == ASPECT_TRUST ? ASPECT_BYSTANDERS : aspect;
        uint64_t place = (turn + (rotation >> 3 * wheel)) % USUAL_FORMS;
        form |= (case_form)(transformations[i].turns >> place & 1) << i;
    }
    return form;
}

bool form_parse(const char *text, case_form *form, error_line *error)
{
    *form = 0;
    for (const char *word = text; word; word = strchr(word, '+'), word += word != NULL) {
        size_t size = strcspn(word, "+");
        const transformation *found = transformations;
        while (found->name && (strlen(found->name) != size || strncmp(found->name, word, size) != 0))
            found++;
        if (!found->name)
            return error_set(error, "there is no transformation '%.*s'", (int)size, word);
        const transformation *rival = form_part(*form, found->aspect);
        if (rival)
            return error_set(error, "'%s' and '%s' both change the %s", rival->name, found->name,
                             case_aspect_names[found->aspect]);
        *form |= (case_form)1 << (found - transformations);
    }
    return true;
}

char *form_format(case_form form, char out[FORM_TEXT_SIZE])
{
    size_t used = 0;
    *out = 0;
    for (size_t i = 0; transformations[i].name && used < FORM_TEXT_SIZE; i++)
        if (form >> i & 1)
            used += (size_t)snprintf(out + used, FORM_TEXT_SIZE - used, "%s%s", used ? "+" : "",
                                     transformations[i].name);
    return out;
}
