add_subdirectory(driver)
add_subdirectory(standalone)
add_subdirectory(host)
