/* How every function of the library reports failure. */
#ifndef VECBERG_ERROR_H
#define VECBERG_ERROR_H

#ifdef __cplusplus
extern "C" {
#endif

#define VB_API __attribute__((visibility("default")))

typedef enum vb_status {
    VB_OK = 0,
    VB_INVALID_INPUT,     /* the caller's arguments or rows are wrong */
    VB_NO_SUCH_TABLE,     /* the catalog has no table of that name */
    VB_TABLE_EXISTS,      /* the catalog already has a table of that name */
    VB_NOT_FOUND,         /* a file or another named thing does not exist */
    VB_CORRUPT,           /* stored bytes are cut short or break their format */
    VB_UNSUPPORTED,       /* valid, but uses a feature that Vecberg lacks */
    VB_IO,                /* the file system or the catalog failed */
    VB_NO_MEMORY,         /* an allocation failed */
    VB_CANCELLED,         /* the progress callback asked to stop */
    VB_COMMIT_FAILED,     /* other writers kept winning; nothing changed, so try again */
    VB_COMMIT_UNKNOWN,    /* the commit may or may not have landed */
    VB_CONFLICT,          /* what the write depends on has changed; read again */
    VB_INDEX_UNAVAILABLE, /* the search would have to scan, and was told not to */
    VB_DENIED,            /* a restricted handle may not do that */
} vb_status;

enum {
    VB_ERROR_MESSAGE_SIZE = 1024,
};

/* Owned by the caller, who passes one to every call that can fail. It is written only on failure
 * and needs no release. */
typedef struct vb_error {
    vb_status status;
    char message[VB_ERROR_MESSAGE_SIZE];
} vb_error;

#ifdef __cplusplus
}
#endif

#endif
