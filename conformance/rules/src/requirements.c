#include "rules/requirements.h"

#include <strings.h>

bool requirement_find(const char *id, requirement_id *found)
{
    for (int index = 0; index < REQUIREMENT_COUNT; index++) {
        if (strcasecmp(requirements[index].id, id) == 0) {
            *found = (requirement_id)index;
            return true;
        }
    }
    return false;
}
