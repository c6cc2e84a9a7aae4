/* Files that are built into the program. CMake must list each in the source's OBJECT_DEPENDS, as
 * the compiler's own list of dependencies misses what the assembler reads. */
#ifndef SERVER_EMBED_H
#define SERVER_EMBED_H

/* Defines `name` as the terminated text of the file at `path`. */
#define SERVER_EMBED(name, path)                                                                   \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection");       \
    extern const char(name)[] __attribute__((visibility("hidden")))

#endif
