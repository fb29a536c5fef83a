# cmake -DNAMES=NAME,NAME... -DOUTPUT=FILE -P embed_page.cmake
# Puts those files of page/ into one C++ file.
string(REPLACE "," ";" NAMES ${NAMES})
set(files "")
foreach(name IN LISTS NAMES)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/page/${name} text)
  string(APPEND files "    {\"${name}\", R\"heddle_page(${text})heddle_page\"},\n")
endforeach()
file(READ ${CMAKE_CURRENT_LIST_DIR}/page_files.cpp.in text)
string(CONFIGURE "${text}" text @ONLY)
file(WRITE ${OUTPUT} "${text}")
