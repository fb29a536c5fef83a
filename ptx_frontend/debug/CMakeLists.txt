add_library(heddle_debug_data STATIC
  data_type.cpp
  directives.cpp
  dwarf.cpp
  dwarf_types.cpp
  find.cpp
  inspect.cpp
  line_table.cpp
  module.cpp
  names.cpp
  outline.cpp
  passes.cpp
  symbols.cpp
  tables.cpp
)
target_link_libraries(heddle_debug_data PUBLIC heddle_ptx PRIVATE fmt::fmt)
# It works at a person's pace, and compiles in half the time this way.
target_compile_options(heddle_debug_data PRIVATE $<$<CONFIG:Release>:-O1>)
