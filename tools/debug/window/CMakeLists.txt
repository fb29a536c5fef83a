find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)

set(page page.html icon.svg style.css lists.css breakpoints.js dom.js headings.js highlight.js
         lines.js link.js list.js main.js menu.js selection.js source.js splitters.js stack.js
         switcher.js table.js threads.js variables.js view.js)
list(JOIN page "," page_names)
list(TRANSFORM page PREPEND page/)
add_custom_command(
  OUTPUT page_files.cpp
  COMMAND ${CMAKE_COMMAND} -DNAMES=${page_names} -DOUTPUT=page_files.cpp -P
          ${CMAKE_CURRENT_SOURCE_DIR}/embed_page.cmake
  DEPENDS embed_page.cmake page_files.cpp.in ${page}
  VERBATIM)

set(plumbing answers.cpp server.cpp stop.cpp window.cpp)
add_library(heddle_window STATIC ${plumbing} ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp cells.cpp
                                 pieces.cpp rows.cpp table.cpp)
# Only the table takes longer as a GPU grows. The rest compiles much faster unoptimised.
set_source_files_properties(${plumbing} PROPERTIES COMPILE_OPTIONS -O0)
heddle_expose_folder(heddle_window tools/debug/window)
target_link_libraries(heddle_window PUBLIC heddle_debug_link
                      PRIVATE fmt::fmt nlohmann_json::nlohmann_json PkgConfig::HTTPLIB Threads::Threads)
