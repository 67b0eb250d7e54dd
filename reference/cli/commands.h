/* The sub-commands of ghost. Each returns the exit status. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

int bootstrap_command(int argc, char **argv);
int demo_command(int argc, char **argv);
int key_command(int argc, char **argv);
int sim_command(int argc, char **argv);
int play_command(int argc, char **argv);

#endif
