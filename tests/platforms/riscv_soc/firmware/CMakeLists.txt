heddle_add_firmware(test_firmware atomics devices gpu_access instructions library spinning_kernel
                    traps unhandled)
