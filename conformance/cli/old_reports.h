#ifndef CONFORM_OLD_REPORTS_H
#define CONFORM_OLD_REPORTS_H

/* Removes the earlier reports that this call is to replace, so that none outlives a call that ends early,
 * even a wrong or a killed one. Any other file stays: it may be an input that was named by a slip. */
void remove_old_reports(int argc, char **argv);

#endif
