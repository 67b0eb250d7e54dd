# 64-bit Windows with MinGW-w64. GHOST_MINGW_PREFIX is where the libraries for Windows are, besides Debian's own.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
set(CMAKE_CROSSCOMPILING_EMULATOR wine)

set(GHOST_MINGW_PREFIX /usr/x86_64-w64-mingw32 CACHE PATH "Prefix of the libraries for Windows")
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES GHOST_MINGW_PREFIX)
set(CMAKE_FIND_ROOT_PATH ${GHOST_MINGW_PREFIX} /usr/x86_64-w64-mingw32)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(ENV{PKG_CONFIG_LIBDIR} ${GHOST_MINGW_PREFIX}/lib/pkgconfig:/usr/x86_64-w64-mingw32/lib/pkgconfig)
