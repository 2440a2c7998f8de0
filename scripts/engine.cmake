# Included by llama.cpp's own project, for build_engine.py.

# llama.cpp makes its core depend on every CPU variant, though it only loads one at run time.
macro(add_dependencies)
endmacro()

function(lsr_adjust_targets)
    # The arithmetic is all in ggml. The rest compiles much faster with less optimization.
    if(NOT MSVC)
        target_compile_options(llama PRIVATE -O1)
    endif()
    target_precompile_headers(llama PRIVATE
        <algorithm> <array> <cmath> <functional> <map> <memory> <regex> <set> <sstream>
        <string> <unordered_map> <unordered_set> <vector>)

    # Older GCCs take `ldtilecfg` to read only eight bytes, and drop the stores to the rest. Each
    # batch then ends in an illegal instruction on a CPU with AMX.
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
        set_property(SOURCE ggml/src/ggml-cpu/amx/mmq.cpp DIRECTORY ggml/src
            APPEND PROPERTY COMPILE_OPTIONS -fno-tree-dse -fno-dse)
    endif()

    # A Windows without Visual Studio may lack its runtime, so that goes beside the libraries.
    if(MSVC)
        set(CMAKE_INSTALL_SYSTEM_RUNTIME_LIBS_SKIP TRUE)
        include(InstallRequiredSystemLibraries)
        file(COPY ${CMAKE_INSTALL_SYSTEM_RUNTIME_LIBS} DESTINATION ${CMAKE_BINARY_DIR}/bin)
    endif()

    # A variant's test of the CPU, alone, tells whether the variant is worth compiling.
    get_directory_property(targets DIRECTORY ggml/src BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
        if(target MATCHES "^(ggml-cpu-.+)-feats$")
            add_library(${CMAKE_MATCH_1}-score MODULE $<TARGET_OBJECTS:${target}>)
            set_target_properties(${CMAKE_MATCH_1}-score PROPERTIES
                PREFIX "" SUFFIX .score OUTPUT_NAME ${CMAKE_MATCH_1} LINKER_LANGUAGE CXX
                LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/scores)
            list(APPEND scores ${CMAKE_MATCH_1}-score)
        endif()
    endforeach()
    add_custom_target(scores DEPENDS ${scores})
endfunction()

cmake_language(DEFER CALL lsr_adjust_targets)
