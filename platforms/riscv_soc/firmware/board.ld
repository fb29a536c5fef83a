/* picolibc's layout, in the SoC's 1 GiB of RAM. What it calls flash holds code and constants. */
__flash = 0x80000000;
__flash_size = 128M;
__ram = __flash + __flash_size;
__ram_size = 1024M - __flash_size;
__stack_size = 8M;

INCLUDE picolibc.ld
