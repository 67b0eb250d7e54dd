#include "hosting/names.h"

#include <ghost/i3p.h>

const char *const trust_names[] = {
    [GHOST_TRUST_OPEN] = "open", [GHOST_TRUST_KEYED] = "keyed", [GHOST_TRUST_SIGNED] = "signed", NULL};
const char *const policy_names[] = {[GHOST_POLICY_SCORED] = "scored", [GHOST_POLICY_NAIVE] = "naive", NULL};
const char *const mode_names[] = {[GHOST_MODE_I3P] = "i3p",
                                  [GHOST_MODE_GHOST] = "ghost",
                                  [GHOST_MODE_FIXED] = "fixed",
                                  [GHOST_MODE_PLAIN_AS] = "plain-as",
                                  NULL};
const char *const preset_names[] = {
    [GHOST_PRESET_NONE] = "none", [GHOST_PRESET_LAN] = "lan", [GHOST_PRESET_INTERNET] = "internet", NULL};
