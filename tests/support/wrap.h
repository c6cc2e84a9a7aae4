/* Defines what the linker's `--wrap=name` calls in place of `name`, which stays within reach as
 * `real_name`. Calls within the file that defines `name` are not diverted. */
#ifndef TEST_SUPPORT_WRAP_H
#define TEST_SUPPORT_WRAP_H

#define WRAP(type, name, ...)                                                                      \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);                                        \
    type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                        \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), __typeof__(real_##name)),        \
                   #name " has changed");                                                          \
    type wrap_##name(__VA_ARGS__)

#endif
