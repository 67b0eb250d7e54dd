# macOS 11 or later, with zig as the compiler and linker. GHOST_MACOS_PREFIX is where the libraries for macOS are.
set(GHOST_MACOS_PROCESSOR arm64 CACHE STRING "arm64 or x86_64")
set(GHOST_MACOS_PREFIX "" CACHE PATH "Prefix of the libraries for macOS")
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES GHOST_MACOS_PROCESSOR GHOST_MACOS_PREFIX)

set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_VERSION 20.0)
set(CMAKE_SYSTEM_PROCESSOR ${GHOST_MACOS_PROCESSOR})
string(REPLACE arm64 aarch64 zig_processor ${GHOST_MACOS_PROCESSOR})
find_program(GHOST_ZIG zig REQUIRED)
set(CMAKE_C_COMPILER ${GHOST_ZIG} cc -target ${zig_processor}-macos.11.0 -fno-sanitize=undefined)
set(CMAKE_C_ARCHIVE_CREATE "${GHOST_ZIG} ar --format=darwin qcs <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_APPEND "${GHOST_ZIG} ar --format=darwin qs <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_FINISH "")
# CMake asks for this tool of Apple's, but needs it only to install.
set(CMAKE_INSTALL_NAME_TOOL install_name_tool)

set(CMAKE_FIND_ROOT_PATH ${GHOST_MACOS_PREFIX})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(ENV{PKG_CONFIG_LIBDIR} ${GHOST_MACOS_PREFIX}/lib/pkgconfig)
