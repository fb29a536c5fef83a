# cmake -DCHART_JS=FILE -DCHART_JS_LICENCE=FILE -DSCRIPTS=NAME,NAME... -DOUTPUT=FILE -P embed_page.cmake
# Joins the page, its styles, its scripts and Chart.js into one C++ file.
set(folder ${CMAKE_CURRENT_LIST_DIR})
file(READ ${CHART_JS} chart_js)
file(READ ${CHART_JS_LICENCE} chart_js_licence)
string(REGEX REPLACE "//# sourceMappingURL=[^\n]*" "" chart_js "${chart_js}")
string(REPLACE "-->" "-- >" chart_js_licence "${chart_js_licence}")
file(READ ${folder}/page/style.css style)

# A page that is one file cannot import, so the modules become one, in which names must not clash.
set(script "")
string(REPLACE "," ";" SCRIPTS ${SCRIPTS})
foreach(name IN LISTS SCRIPTS)
  file(READ ${folder}/${name} module)
  string(REGEX REPLACE "\nimport [^;]*;" "" module "\n${module}")
  string(REPLACE "\nexport " "\n" module "${module}")
  string(APPEND script "${module}")
endforeach()

file(READ ${folder}/page/page.html page)
string(FIND "${page}" "@data@" data)
string(SUBSTRING "${page}" 0 ${data} page_start)
math(EXPR data "${data} + 6")
string(SUBSTRING "${page}" ${data} -1 page_end)
string(CONFIGURE "${page_start}" page_start @ONLY)
string(CONFIGURE "${page_end}" page_end @ONLY)
file(READ ${folder}/write/page_text.cpp.in text)
string(CONFIGURE "${text}" text @ONLY)
file(WRITE ${OUTPUT} "${text}")
