add_library(heddle_debug_data STATIC
  arithmetic.cpp
  data_type.cpp
  datum.cpp
  directives.cpp
  dwarf.cpp
  dwarf_types.cpp
  evaluator.cpp
  evaluator_names.cpp
  find.cpp
  inspect.cpp
  line_table.cpp
  location.cpp
  module.cpp
  names.cpp
  number_text.cpp
  outline.cpp
  passes.cpp
  ptx_names.cpp
  scanner.cpp
  stack_variables.cpp
  symbols.cpp
  syntax.cpp
  tables.cpp
  value_text.cpp
  variables.cpp
)
target_link_libraries(heddle_debug_data PUBLIC heddle_ptx PRIVATE fmt::fmt)
# Little of it is hot, and it compiles much sooner this way.
target_compile_options(heddle_debug_data PRIVATE $<$<CONFIG:Release>:-O1>)
