ghost_add_test(shootout SOURCES test_shootout.c ../shootout.c LIBRARIES ghost_simnet ghost_core)
