add_subdirectory(binary)
add_subdirectory(instructions)
