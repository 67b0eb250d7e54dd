/* The words for the library's enumerations, as NULL-terminated lists indexed by value. */
#ifndef HOSTING_NAMES_H
#define HOSTING_NAMES_H

extern const char *const trust_names[];
extern const char *const policy_names[];
extern const char *const mode_names[];
extern const char *const preset_names[];

#endif
