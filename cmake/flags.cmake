include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 TOKIOFS_VERSION="${PROJECT_VERSION}")

# Table rows name their first fields by position and leave the rest zero, hence the one exception.
add_compile_options(
    -Wall -Wextra -Wpedantic -Wno-missing-field-initializers
    -Wconversion -Wsign-conversion -Wcast-qual -Wwrite-strings
    -Wstrict-prototypes -Wmissing-prototypes -Wshadow -Wformat=2 -Wundef -Wvla)

# Sums must come out as the reference tools' do, on every processor.
add_compile_options(-ffp-contract=off)

if(TOKIOFS_WERROR)
    add_compile_options(-Werror)
endif()

if(TOKIOFS_SANITIZE)
    add_compile_definitions(TOKIOFS_SANITIZE)
    add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
    if(CMAKE_C_COMPILER_ID MATCHES "Clang")
        add_compile_options(-fsanitize-coverage=inline-8bit-counters,pc-table)
        # Some eighty programs are linked, and the tests start tokiofs thousands of times.
        add_compile_options(-fno-pie)
        add_link_options(-fuse-ld=lld -no-pie)
    endif()
else()
    add_compile_options(-fstack-protector-strong)
endif()
