heddle_add_firmware(test_firmware atomics devices gpu_access instructions library overrun
                    spinning_kernel traps unhandled)
