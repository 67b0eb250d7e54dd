foreach(name wire link matrix deliver forward bootstrap member keyed signed cell evidence)
  ghost_add_test(rules_${name} SOURCES test_${name}.c scene.c LIBRARIES ghost_rules)
endforeach()
