/* The sub-commands of ghost. Each returns the exit status. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

int key_command(int argc, char **argv);
int sim_command(int argc, char **argv);

#endif
