/* What the linker puts in place of some of the library's calls, so that the library itself has no
 * mode for fuzzing. */
#include <unistd.h>

#include "avro/container.h"
#include "base/checksum.h"
#include "base/clock.h"
#include "base/library.h"
#include "base/pairs.h"
#include "base/random.h"
#include "support/wrap.h"

enum {
    LONGEST_HASHED =
        48, /* every blob is longer, and most values that are only hashed are shorter */
};

/* All checksums are equal, in the seeds and in whatever is made of them. */
WRAP(uint32_t, vb_crc32, uint32_t crc, vb_bytes bytes)
{
    (void)crc, (void)bytes;
    return 0;
}

WRAP(uint64_t, vb_hash, vb_bytes bytes)
{
    return bytes.size > LONGEST_HASHED ? 1 : real_vb_hash(bytes);
}

/* Hardly any change to a compressed manifest would survive its decompression. */
WRAP(vb_status, vb_avro_writer_new, vb_avro_writer **out, vb_arena *arena, vb_buffer *file,
     vb_bytes schema, vb_pairs metadata, vb_codec codec, vb_error *error)
{
    codec = vb_pairs_get(metadata, "format-version") ? VB_CODEC_NONE : codec;
    return real_vb_avro_writer_new(out, arena, file, schema, metadata, codec, error);
}

/* Without libcurl, libpq and librdkafka, no address in an input can be reached. */
WRAP(vb_status, vb_library_load, vb_library *library, vb_error *error)
{
    return VB_FAIL(error, VB_UNSUPPORTED, "the fuzzer does not load %s", library->file);
}

/* With the same ids, the same times and one thread, a saved input fails again in a later run. */
WRAP(int, getentropy, void *out, size_t size)
{
    static vb_random random;
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)out)[i] = (uint8_t)vb_random_next(&random);
    return 0;
}

WRAP(int64_t, vb_clock_now_ms, void)
{
    return INT64_C(1800000000000);
}

/* SQLite's library binds to these too. */
int fsync(int descriptor) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
    return descriptor < 0 ? -1 : 0;
}

int fdatasync(int descriptor) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
    return fsync(descriptor);
}
