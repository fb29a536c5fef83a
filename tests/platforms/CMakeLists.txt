add_subdirectory(driver)
add_subdirectory(standalone)
add_subdirectory(host)
add_subdirectory(riscv_soc)
