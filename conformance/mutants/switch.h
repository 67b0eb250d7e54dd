/* Lets one program hold every generated mutant. GHOST_MUTANT names the one that is on, by its number. */
#ifndef GHOST_MUTANTS_SWITCH_H
#define GHOST_MUTANTS_SWITCH_H

enum {
    MUTANT_REACHED = 1,
    MUTANT_DIFFERS = 2 /* it would have changed a value, or what was executed */
};

extern long mutant_chosen;

/* A byte for each mutant, in the file GHOST_MUTANT_COVERAGE. With it, no mutant is on. */
extern unsigned char *mutant_coverage;

#define MUTANT_IS_ON(number, differs)                                                                        \
    (mutant_coverage ? (mutant_coverage[number] |= MUTANT_REACHED | ((differs) ? MUTANT_DIFFERS : 0), 0)     \
                     : mutant_chosen == (number))

#endif
